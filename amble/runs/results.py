"""The files of a finished run."""

import json

import numpy as np

from amble.creatures.brains import Brain
from amble.creatures.files import save
from amble.creatures.jointed import JointedCreature
from amble.creatures.kinds import Creature
from amble.creatures.robots.vxa import obstacles, to_vxa
from amble.encodings.sims import graph
from amble.files import write_text
from amble.runs import folder as names
from amble.runs.archive_picture import draw_archive
from amble.runs.charts import save_progress
from amble.runs.films import film
from amble.runs.genome_picture import draw_genome
from amble.runs.run import Champion, Run


def _write_answer(run: Run, champion: Champion) -> None:
    phenotype = champion.phenotype
    plain = phenotype.document() if isinstance(phenotype, Brain) else np.asarray(phenotype).tolist()
    write_text(
        run.folder / names.CHAMPION, json.dumps({"fitness": run.score, "phenotype": plain}) + "\n"
    )


def _write_creature(run: Run, champion: Champion) -> None:
    folder, creature, experiment = run.folder, champion.creature, run.experiment
    save(creature, folder / names.CHAMPION)
    if isinstance(creature, JointedCreature):
        save(creature, folder / names.CHAMPION_MJCF)
        save(creature, folder / names.CHAMPION_URDF)
    elif not obstacles(creature):
        write_text(folder / names.CHAMPION_VXA, to_vxa(creature)[0])
    if rival := run.rival_of(champion.id):
        save(rival.creature, folder / names.RIVAL)
    if experiment.encoding == "sims":
        genome = run.encoding(run.stages[-1]).from_bytes(run.individuals[champion.id].genome)
        trial = {"task": experiment.task, "world": experiment.world.model_dump()}
        write_text(
            folder / names.GENOME, json.dumps(graph.to_document(genome) | trial, indent=1) + "\n"
        )
        draw_genome(run, folder / names.GENOME_PICTURE)


def write_results(run: Run, workers: int) -> None:
    """The summary comes last, and so marks a finished run."""
    save_progress(run, run.folder / names.PROGRESS)
    if archive := run.archive:
        draw_archive(archive, run.experiment, run.folder / names.ARCHIVE)
    if run.champion is not None and not isinstance(run.champion.phenotype, Creature):
        _write_answer(run, run.champion)
    elif run.champion is not None:
        _write_creature(run, run.champion)
        video = run.folder / names.CHAMPION_VIDEO
        # One that exists may show an earlier champion.
        if run.experiment.simulated and (run.experiment.video or video.exists()):
            film(run, video, workers=workers)
    write_text(run.folder / names.SUMMARY, json.dumps(run.summary, indent=2) + "\n")
