"""The progress bar, on stderr. In a log file it is a line every few seconds instead."""

import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from amble.runs.store import Generation
from amble.units import score_text

Item = TypeVar("Item")

_DRAW_EVERY_S, _LOG_EVERY_S = 0.02, 10
_console = Console(stderr=True)  # One, so that a line said while the bar runs goes above it.


def _status(row: Generation, start: Generation, total: int, timed: bool) -> str:
    parts = [f"{row.evaluations}/{total}"]
    if row.best_speed_m_s is not None:
        best = row.best_speed_m_s if timed else row.best_fitness
        parts.append(f"best {score_text(best or 0.0, timed)}")
    if row.evaluations > start.evaluations and row.wall_s > start.wall_s:
        rate = (row.evaluations - start.evaluations) / (row.wall_s - start.wall_s)
        left = timedelta(seconds=round((total - row.evaluations) / rate))
        parts += [f"{rate:.1f} evaluations/s", f"{left} left"]
    return "  ".join(parts)


def say(text: str) -> None:
    _console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


def with_progress(
    rows: Iterable[Generation], start: Generation, total: int, timed: bool = True
) -> Iterator[Generation]:
    live = _console.is_terminal or _console.is_jupyter
    columns = BarColumn(bar_width=None), TextColumn("{task.description}")
    with Progress(*columns, console=_console, disable=not live, redirect_stdout=False) as bar:
        status = _status(start, start, total, timed)
        task = bar.add_task(status, total=total, completed=start.evaluations)
        due, shown = 0.0, -1
        for row in rows:
            if (time.monotonic() >= due or row.evaluations == total) and row.evaluations != shown:
                status = _status(row, start, total, timed)
                bar.update(task, completed=row.evaluations, description=status)
                if not live:
                    say(status)
                due = time.monotonic() + (_DRAW_EVERY_S if live else _LOG_EVERY_S)
                shown = row.evaluations
            yield row


def counted(items: Sequence[Item], evaluations_each: int) -> Iterator[Item]:
    """Yield the items, and show the progress of the work that the caller does on them."""
    began, total = time.perf_counter(), len(items) * evaluations_each

    def rows() -> Iterator[Generation]:
        for done in range(len(items) + 1):
            yield Generation(
                evaluations=done * evaluations_each, wall_s=time.perf_counter() - began
            )

    for done, _ in enumerate(with_progress(rows(), Generation(), total)):
        if done < len(items):
            yield items[done]
