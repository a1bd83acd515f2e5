"""The progress bar, on stderr. In a log file it is a line every few seconds instead."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from amble.runs.store import Generation
from amble.units import speed_text

_LOG_EVERY_S = 10


def _status(row: Generation, start: Generation, total: int) -> str:
    parts = [f"{row.evaluations}/{total}"]
    if row.best_speed_m_s is not None:
        parts.append(f"best {speed_text(row.best_speed_m_s)}")
    if row.evaluations > start.evaluations and row.wall_s > start.wall_s:
        rate = (row.evaluations - start.evaluations) / (row.wall_s - start.wall_s)
        left = timedelta(seconds=round((total - row.evaluations) / rate))
        parts += [f"{rate:.1f} evaluations/s", f"{left} left"]
    return "  ".join(parts)


def say(text: str) -> None:
    Console(stderr=True).print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


def with_progress(
    rows: Iterable[Generation], start: Generation, total: int
) -> Iterator[Generation]:
    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    columns = BarColumn(bar_width=None), TextColumn("{task.description}")
    with Progress(*columns, console=console, disable=not live, redirect_stdout=False) as bar:
        task = bar.add_task(_status(start, start, total), total=total, completed=start.evaluations)
        next_line = 0.0
        for row in rows:
            status = _status(row, start, total)
            bar.update(task, completed=row.evaluations, description=status)
            if not live and (time.monotonic() >= next_line or row.evaluations == total):
                say(status)
                next_line = time.monotonic() + _LOG_EVERY_S
            yield row
