"""Quantities as people read them."""


def length_text(length_m: float) -> str:
    return f"{length_m:.3g} m" if abs(length_m) >= 0.9995 else f"{length_m * 1000:.3g} mm"


def speed_text(speed_m_s: float) -> str:
    return f"{length_text(speed_m_s)}/s"


def score_text(score: float, is_speed: bool) -> str:
    return speed_text(score) if is_speed else f"{score:.4g}"
