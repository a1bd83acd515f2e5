"""Quantities as people read them."""


def speed_text(speed_m_s: float) -> str:
    return f"{speed_m_s:.3g} m/s" if speed_m_s >= 0.9995 else f"{speed_m_s * 1000:.3g} mm/s"
