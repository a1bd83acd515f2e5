"""`--set KEY=VALUE`, which is a sweep of one value."""

from pathlib import Path
from typing import Any

from amble.errors import InputError, canonical, unknown_name

_OPTIONS_OF_THEIR_OWN = ("encoding", "task", "world", "body", "start", "seed", "video")


def checked(assignments: list[str] | None) -> list[str]:
    for text in assignments or []:
        key, _, value = text.partition("=")
        if not value.strip() or "," in value:
            raise InputError(f"--set takes KEY=VALUE, with one value; got {text!r:.60}")
        if (key := canonical(key)) in _OPTIONS_OF_THEIR_OWN:
            raise InputError(f"{key} has an option of its own: use --{key}")
    return assignments or []


def assigned(
    assignments: list[str] | None, settings: dict[str, Any], file: Path | None = None
) -> dict[str, Any]:
    """What to lay over `settings`, which themselves override the experiment in `file`."""
    if not checked(assignments):
        return {}
    from amble.analysis.comparison.sweeps import read_sweep, setting_names, variants
    from amble.runs.defaults import read_settings, resolve

    sweep, settings = read_sweep(assignments), (read_settings(file) if file else {}) | settings
    settings["world"] = resolve(settings).world.model_dump()  # A name has no values to set.
    [(applied, experiment)] = variants(settings, sweep, may_import=True)
    for key in sweep.keys() - applied:
        raise InputError(unknown_name("setting", key, setting_names(experiment)))
    # A recipe's name is kept, since the run's folder is called after it.
    return experiment.settings() | {"encoding": settings.get("encoding", experiment.encoding)}
