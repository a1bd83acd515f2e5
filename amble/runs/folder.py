"""The files of a run or comparison folder, and the lock that keeps it to one writer."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from os import PathLike
from pathlib import Path

from filelock import FileLock, Timeout

from amble.errors import InputError
from amble.files import DRAFT_PREFIX, unused_path

EXPERIMENT, STORE, HISTORY, SUMMARY = "experiment.toml", "run.sqlite", "history.csv", "summary.json"
CHAMPION, CHAMPION_VXA, CHAMPION_VIDEO = "champion.json", "champion.vxa", "champion.mp4"
CHAMPION_MJCF, CHAMPION_URDF, RIVAL = "champion.xml", "champion.urdf", "rival.json"
PROGRESS, GENOME, GENOME_PICTURE = "progress.png", "genome.json", "genome.png"
ARCHIVE = "archive.png"
COMPARISON, RESULTS = "comparison.toml", "results.csv"
REPORT, FIGURES, EVOLVABILITY = "report.html", "report", "evolvability.json"
_LOCK = ".lock"


def map_name(number: int) -> str:
    return "map.safetensors" if number == 1 else f"map-{number}.safetensors"


def map_at(place: str | PathLike[str]) -> Path:
    """A map's file, or the last map in a run's folder."""
    if not (path := Path(place)).is_dir():
        return path
    number = 1
    while (path / map_name(number + 1)).exists():
        number += 1
    return path / map_name(number)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. The system lets go of the lock if the process dies."""
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder} is in use: another amble process is writing to it") from None
    try:
        yield
    finally:
        lock.release()


def _locked_to_read(folder: Path) -> AbstractContextManager[None]:
    return locked(folder) if os.access(folder, os.W_OK) else nullcontext()


def check_idle(folder: Path) -> None:
    with _locked_to_read(folder):
        pass


def copy_run(source: Path, target: Path) -> None:
    """Its own files only: a link in a stranger's run could lead to ours."""
    with _locked_to_read(source):
        target.mkdir()
        for file in source.iterdir():
            if file.is_file() and not file.is_symlink() and not file.name.startswith("."):
                shutil.copyfile(file, target / file.name)


def _check_vacant(folder: Path) -> None:
    if not folder.is_dir():
        return
    names = {path.name for path in folder.iterdir() if not path.name.startswith(DRAFT_PREFIX)}
    if names & {EXPERIMENT, COMPARISON} and names - {EXPERIMENT, COMPARISON}:
        raise InputError(
            f"{folder} already holds a run: use `amble resume`, or choose another folder"
        )
    if names - {_LOCK}:
        raise InputError(f"{folder} is not empty: choose a new or empty folder")


def vacant_folder(out: str | PathLike[str] | None, usual: Path) -> Path:
    """`out`, if it is new or empty; left out, an unused name like `usual`. Nothing is made."""
    folder = unused_path(usual) if out is None else Path(out)
    _check_vacant(folder)
    return folder


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make or take an empty folder, and hold its lock."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    _check_vacant(folder)  # Before the lock, so as to leave no file in somebody's folder.
    with locked(folder):
        _check_vacant(folder)
        yield
