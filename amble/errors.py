"""The error that bad input raises, and helpers that word it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")
_MOST_LISTED, _NEAREST_LISTED = 30, 5


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line that names the cause."""


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Begin the message of any InputError in the block with what it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, suggest the nearest that is, and list some or all."""
    choices, typed = sorted(known), str(name).lower()
    nearest = get_close_matches(typed, choices, n=1, cutoff=0.5)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else "."
    if len(choices) > _MOST_LISTED:
        few = ", ".join(get_close_matches(typed, choices, n=_NEAREST_LISTED, cutoff=0))
        return f"unknown {kind} {name!r}{hint} The nearest of {len(choices)} choices: {few}"
    return f"unknown {kind} {name!r}{hint} Choices: {', '.join(choices) or 'none'}"


def canonical(name: object) -> str:
    """A name without the letter case and stray spaces that people type."""
    return str(name).strip().lower()


def look_up(kind: str, name: object, table: Mapping[str, T]) -> T:
    if canonical(name) not in table:
        raise InputError(unknown_name(kind, name, table))
    return table[canonical(name)]
