"""`--vary`: settings that take several values, and what each does to a method."""

import math
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from amble.analysis.comparison.plan import CONDITIONS, MAX_ARMS, is_condition
from amble.creatures.spaces import BodySpace
from amble.encodings import find_encoding
from amble.errors import InputError, canonical
from amble.plugins import name_of, short_name
from amble.runs.defaults import CONTEST_DEFAULTS, LEARNING_KEYS, anchored, gather_table, resolve
from amble.runs.experiment import Experiment
from amble.runs.folder import map_name
from amble.runs.subjects import VOXEL_RULES
from amble.search import find_search
from amble.settings import tidy_keys

Sweep: TypeAlias = dict[str, dict[str, Any]]  # Setting, label, value.
SweepLike: TypeAlias = Mapping[str, Any] | Iterable[str] | str

_NOT_VARIED = {
    "seed": "use runs",
    "encoding": "list the encodings",
    "start": "each brings its own world, task and size, so give each a comparison",
    "video": "it changes no result",
}


def _typed(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text.lower()}")["value"] if text[0] not in "[{" else text
    except tomllib.TOMLDecodeError:
        return text


def _labelled(key: str, values: Any) -> dict[str, Any]:
    if isinstance(values, str):
        values = [_typed(text.strip()) for text in values.split(",") if text.strip()]
    if isinstance(values, Mapping):
        pairs = [(str(label), value) for label, value in values.items()]
    elif isinstance(values, Iterable):
        plain = [value.item() if hasattr(value, "item") else value for value in values]
        pairs = [(_label(key, value), value) for value in plain]
    else:
        raise InputError(f"vary {key} needs a list of values, got {values!r}")
    if not pairs or any(value is None for _, value in pairs):
        raise InputError(f"vary {key} has no values: write {key}=A,B")
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"vary {key} has a value twice")
    return {label: anchored({key: value}, Path())[key] for label, value in pairs}


def _label(key: str, value: object) -> str:
    if isinstance(value, type):
        return short_name(name_of(value))
    if not isinstance(value, str | int | float | PathLike):
        raise InputError(f"name each value of {key}, as in {{'name': value}}; got {value!r:.60}")
    if key in ("world", "body", "map", "train_on") and isinstance(value, str | PathLike):
        path = Path(value).absolute()
        return path.parent.name if path.name == map_name(1) else path.stem
    return canonical(value)


def read_sweep(vary: SweepLike | None) -> Sweep:
    """From "KEY=A,B" texts, or a mapping to a list of values or to a mapping of named ones."""
    if not isinstance(vary, Mapping):
        texts = [vary] if isinstance(vary, str) else vary or []
        vary = tidy_keys(str(text).partition("=")[::2] for text in texts)
    given = tidy_keys(vary)
    for key in given.keys() & _NOT_VARIED:
        raise InputError(f"{key} cannot be varied: {_NOT_VARIED[key]}")
    sweep = {key: _labelled(key, values) for key, values in given.items()}
    if (count := math.prod(map(len, sweep.values()))) > MAX_ARMS:
        raise InputError(f"vary makes {count:,} combinations, over the limit of {MAX_ARMS}")
    return sweep


def setting_names(experiment: Experiment) -> dict[str, tuple[str, ...]]:
    """Each name that may be varied for this experiment, and its path in the settings."""
    own = {*CONDITIONS, "search", "polish", *(LEARNING_KEYS if experiment.rounds else ())}
    own |= CONTEST_DEFAULTS.keys() if experiment.pairing else set()
    own |= set(VOXEL_RULES if isinstance(experiment.space, BodySpace) else ())
    names: dict[str, tuple[str, ...]] = {key: (key,) for key in own}

    def add(table: Mapping[str, Any], *above: str) -> None:
        for key, value in table.items():
            if isinstance(value, Mapping):
                add(value, *above, key)
            elif above:
                names[".".join([*above, key])] = (*above, key)
                if above[0] not in ("gather", "polish"):
                    names.setdefault(key, (*above, key))

    add(experiment.settings())
    # Settings leave out an option that is unset.
    encoding = find_encoding(experiment.encoding, experiment.space, may_import=False)
    search = find_search(experiment.search, may_import=False)
    add(dict.fromkeys(encoding.options_type.model_fields), "encoding_options")
    add(dict.fromkeys(search.options_type.model_fields), "search_options")
    return names


def _with(table: Any, path: tuple[str, ...], value: Any) -> Any:
    if not path:
        return value
    table = tidy_keys(table) if isinstance(table, Mapping) else {}
    inner = table.get(path[0])
    if path[0] == "gather" and path[1:] and inner is not None:
        inner = gather_table(inner)
    return table | {path[0]: _with(inner, path[1:], value)}


def variants(
    settings: dict[str, Any], sweep: Sweep, may_import: bool
) -> Iterator[tuple[dict[str, str], Experiment]]:
    """Each experiment that the sweep makes of one method, with the labels that apply to it."""
    # Whole settings first: `search` decides which options exist, and `world` would undo gravity.
    order = sorted(
        sweep, key=lambda key: (key not in Experiment.model_fields, not is_condition(key))
    )
    seen = []
    for labels in product(*sweep.values()):
        chosen, changed, applied = dict(zip(sweep, labels, strict=True)), settings, set()
        for key in order:
            names = (
                {key: (key,)} if key in CONDITIONS else setting_names(resolve(changed, may_import))
            )
            if path := names.get(key):
                changed = _with(changed, path, sweep[key][chosen[key]])
                applied.add(key)
        if (varied := {key: chosen[key] for key in sweep if key in applied}) not in seen:
            seen.append(varied)
            yield varied, resolve(changed, may_import)
