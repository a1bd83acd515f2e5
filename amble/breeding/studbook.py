"""A breeding's folder. Each litter is on disk before it is shown, and never changes."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field

from amble.breeding.nursery import LITTER_SIZE
from amble.errors import InputError
from amble.files import write_text
from amble.runs.experiment import MAX_EVALUATIONS
from amble.settings import Settings, read_document

SETTINGS, CONTROLS = "breeding.toml", "controls.json"
LITTERS, SAVED, RUNS = "litters", "saved", "runs"
MAX_STRENGTH = 10
_MAX_FILE_BYTES = 32 * 2**20

Kind = TypeVar("Kind", bound=Settings)


def as_text(genome: bytes) -> str:
    return b64encode(genome).decode()


Genome = Annotated[str, AfterValidator(lambda text: as_text(b64decode(text, validate=True)))]


class Controls(Settings):
    """As the person last set them."""

    strength: int = Field(default=1, ge=1, le=MAX_STRENGTH)
    evaluations: int = Field(ge=1, le=MAX_EVALUATIONS)
    view: Literal["drawings", "bodies"] = "drawings"  # Of biomorphs.


class Litter(Settings):
    version: Literal[1] = 1
    previous: int = Field(default=0, ge=0)  # The litter that was on show when this one was bred.
    parent: Genome | None = None
    origin: str = Field(default="", max_length=200)  # Where the parent came from, in words.
    children: list[Genome] = Field(min_length=LITTER_SIZE, max_length=LITTER_SIZE)

    def genome(self, place: int) -> bytes:
        """Place 0 is the parent's."""
        if (text := [self.parent, *self.children][place]) is None:
            raise InputError("this litter has no parent")
        return b64decode(text)


def _read(path: Path, kind: type[Kind]) -> Kind:
    found: Kind = read_document(path, lambda text: kind.of(json.loads(text)), _MAX_FILE_BYTES)
    return found


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    write_text(path, text)


class Studbook:
    """Litters are numbered from 1."""

    def __init__(self, folder: Path, controls: Controls) -> None:
        self.folder, path = folder, folder / CONTROLS
        self.controls = _read(path, Controls) if path.exists() else controls
        self.litters: dict[int, Litter] = {}
        files = (folder / LITTERS).glob("*.json")
        numbers = (int(each.stem) for each in files if re.fullmatch(r"[1-9][0-9]{0,8}", each.stem))
        for number in sorted(numbers):
            litter = _read(self._path(number), Litter)
            if litter.previous and litter.previous not in self.litters:
                raise InputError(f"{self._path(number)} follows a litter that is missing")
            self.litters[number] = litter

    def _path(self, number: int) -> Path:
        return self.folder / LITTERS / f"{number}.json"

    @property
    def latest(self) -> int:
        return max(self.litters, default=0)

    def add(self, litter: Litter) -> int:
        _write(self._path(number := self.latest + 1), litter.model_dump_json())
        self.litters = self.litters | {number: litter}  # A copy, since other threads are reading.
        return number

    def set_controls(self, changes: Mapping[str, str]) -> None:
        if (controls := self.controls.replace(**changes)) != self.controls:
            _write(self.folder / CONTROLS, controls.model_dump_json())
            self.controls = controls

    def following(self, number: int) -> int:
        """The last litter that was bred from this one, or 0."""
        return max((n for n, each in self.litters.items() if each.previous == number), default=0)

    def lineage(self, number: int) -> list[int]:
        """The litters that lead to this one, itself last. Of those with one parent, the last."""
        line: list[int] = []
        while number:
            if not line or self.litters[number].parent != self.litters[line[-1]].parent:
                line.append(number)
            number = self.litters[number].previous
        return line[::-1]

    def save(self, stem: str, texts: Mapping[str, str]) -> None:
        """Write a file for each suffix. No other file is replaced."""
        for number in count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            files = {self.folder / SAVED / (name + suffix): text for suffix, text in texts.items()}
            if all(not p.exists() or p.read_bytes() == t.encode() for p, t in files.items()):
                break
        for path, text in files.items():
            _write(path, text)

    def saved(self) -> list[Path]:
        """Newest first."""
        files = (self.folder / SAVED).glob("litter-*")
        return sorted(files, key=lambda path: -path.lstat().st_mtime)
