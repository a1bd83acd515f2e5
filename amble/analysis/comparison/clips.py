"""The report's films: each method's median and best champion, alone and in a race."""

from pathlib import Path
from typing import NamedTuple

from amble.analysis.comparison.findings import Contender, Contest
from amble.envs.tasks import find_task
from amble.render.scene import Frame
from amble.runs.films import champion_trial
from amble.runs.races import MOST_ROWS, race
from amble.runs.reel import film_options, write_film
from amble.runs.run import Run
from amble.runs.takes import scene_of

RANKS = ("median", "best")
_CLIP = {"width": 320, "height": 240}
_CLIP_CYCLES = 4


class Clip(NamedTuple):
    rank: str
    run: Run
    path: Path | None  # None if there is no creature to film.


def _clip(run: Run, path: Path, workers: int) -> Path | None:
    if run.champion is None or not run.experiment.simulated:
        return None
    world, whole = run.experiment.world, not find_task(run.experiment.task).raced
    options = film_options(
        path, world, _CLIP, world.cycles if whole else min(_CLIP_CYCLES, world.cycles)
    )
    scene, _ = scene_of(champion_trial(run), options.cycles, precise=True)

    def shot(progress: float) -> Frame:
        return scene.picture(scene.time_at(progress), options.width, options.height)

    return write_film(path, [shot], 1, options, world, workers)


def clips_of(contender: Contender, folder: Path, moving: bool, workers: int) -> list[Clip]:
    ranked = dict(zip(contender.median_and_best, RANKS, strict=True))
    suffix = ".mp4" if moving else ".png"
    return [
        Clip(rank, run, _clip(run, folder / f"{run.folder.name}{suffix}", workers))
        for run, rank in ranked.items()
    ]


def race_of(contest: Contest, out: Path, workers: int) -> Path | None:
    """Medians on the left and bests on the right, a row for each method."""
    field = [
        (f"{each.name}, {rank}", champion_trial(run) if run.champion else None)
        for each in contest.contenders[:MOST_ROWS]
        for rank, run in zip(RANKS, each.median_and_best, strict=True)
    ]
    if not any(trial and trial.task.raced for _, trial in field):
        return None
    return race(field, out, {}, workers, columns=len(RANKS))
