"""`report.html`: one page that holds everything, with its figures and numbers in `report/`."""

import base64
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jinja2
import tomli_w
from matplotlib.figure import Figure

from amble.analysis import mutants
from amble.analysis.comparison import significance
from amble.analysis.comparison.clips import clips_of, race_of
from amble.analysis.comparison.figures import (
    AXES,
    Styles,
    curve_of,
    curves_figure,
    scores_figure,
    styles_for,
)
from amble.analysis.comparison.findings import Contender, Contest
from amble.analysis.comparison.plan import SHARED
from amble.analysis.comparison.tables import Samples, tables_of, write_tables
from amble.analysis.comparison.verdict import Verdict
from amble.analysis.drawing import gallery, literal, new_figure, save_figure
from amble.analysis.evolvability import family, signature_figure, walks_figure
from amble.creatures.stock import STOCK
from amble.files import slug, write_text
from amble.runs.folder import FIGURES, REPORT
from amble.units import score_text


def _embedded(path: Path) -> str:
    kind = {".svg": "image/svg+xml", ".png": "image/png", ".mp4": "video/mp4"}[path.suffix]
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _saved(figure: Figure, stem: Path, suffix: str = ".svg") -> Path:
    save_figure(figure, stem, [suffix])
    return stem.with_name(stem.name + suffix)


def _samples(contest: Contest) -> Samples:
    every = {
        each.name: [
            (run, brood)
            for run in each.runs
            if (brood := mutants.stored_sample(run)) and brood.mutants
        ]
        for each in contest.contenders
    }
    return {name: pairs for name, pairs in every.items() if pairs}


def _galleries(samples: Samples) -> Figure:
    """A row for each method, from its median run."""
    families = {
        name: family(*sorted(pairs, key=lambda pair: pair[0].score)[(len(pairs) - 1) // 2])
        for name, pairs in samples.items()
    }
    columns = max(len(phenotypes) for phenotypes, _ in families.values())
    figure = new_figure(1.25 * columns, 1.6 * len(families))
    strips = figure.subfigures(len(families), 1, squeeze=False)[:, 0]
    for strip, (name, (phenotypes, titles)) in zip(strips, families.items(), strict=True):
        gallery(strip.subplots(1, columns), phenotypes, titles)
        strip.suptitle(literal(name), x=0.005, ha="left", size=10, weight="bold")
    return figure


def _own_settings(contender: Contender) -> str:
    """With the names of the user's files, but not where they lie on their machine."""
    own = contender.experiment.model_dump(exclude=SHARED | {"seed"}, exclude_none=True)
    if "map" in own:
        own["map"] = Path(own["map"]).name
    if "train_on" in own:
        own["train_on"] = [Path(path).name for path in own["train_on"]]
    return tomli_w.dumps(own)


def _section(contest: Contest, tag: str, styles: Styles, folder: Path) -> dict[str, Any]:
    def saved(figure: Figure, name: str, suffix: str = ".svg") -> Path:
        return _saved(figure, folder / FIGURES / f"{name}{tag}", suffix)

    experiment, samples = contest.experiment, _samples(contest)
    curves = {
        axis: {each.name: curve_of(each, axis) for each in contest.contenders} for axis in AXES
    }
    timed = {axis: curves[axis] for axis in ("wall_s", "cpu_s")}
    figures = {
        "scores": saved(scores_figure([contest], styles), "scores"),
        "evaluations": saved(
            curves_figure(contest, {"evaluations": curves["evaluations"]}, styles), "evaluations"
        ),
        "time": saved(curves_figure(contest, timed, styles), "time"),
    }
    if broods := {name: [brood for _, brood in pairs] for name, pairs in samples.items()}:
        figures["signature"] = saved(signature_figure(broods, experiment.space), "signature")
        figures["walks"] = saved(walks_figure(broods, experiment.space, styles), "walks")
        figures["gallery"] = saved(_galleries(samples), "gallery", ".png")
    left_out = {"video"} if experiment.simulated else {"video", "world"}
    shared = experiment.model_dump(include=SHARED - left_out, exclude_none=True)
    for key in shared.keys() & {"body", "start"}:
        shared[key] = shared[key] if shared[key] in STOCK else "the user's own"
    if experiment.body:
        del shared["size"]
    return {
        "contest": contest,
        "figures": figures,
        "tables": tables_of(contest, curves, samples),
        "shared": tomli_w.dumps(shared),
        "subject": f"body {shared['body']}" if experiment.body else f"size {experiment.size}",
        "settings": {each.name: _own_settings(each) for each in contest.contenders},
    }


def _versions(contests: Sequence[Contest]) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {}
    for run in (run for c in contests for each in c.contenders for run in each.runs):
        for name, version in run.versions.items():
            found.setdefault(name, set()).add(str(version))
    return {name: sorted(versions) for name, versions in found.items()}


def write_report(
    contests: Sequence[Contest],
    verdicts: Sequence[Verdict],
    folder: Path,
    clips: bool,
    workers: int,
) -> None:
    (folder / FIGURES).mkdir(exist_ok=True)
    styles, simulated = styles_for(contests), contests[0].experiment.simulated
    timed = contests[0].experiment.timed
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"embedded": _embedded, "score": lambda value: score_text(value, timed)}
    sections = []
    with TemporaryDirectory() as scratch:
        for number, contest in enumerate(contests, 1):
            tag = f"-{number}-{slug(contest.condition)}" if contest.condition else ""
            section = _section(contest, tag, styles, folder)
            section["clips"] = {
                each.name: clips_of(each, Path(scratch), clips, workers)
                for each in contest.contenders
            }
            racing = clips and simulated
            section["race"] = (
                race_of(contest, folder / f"race{tag}.mp4", workers) if racing else None
            )
            sections.append(section)
        write_tables(folder / FIGURES, {s["contest"].condition: s["tables"] for s in sections})
        overview = scores_figure(contests, styles) if len(contests) > 1 else None
        page = pages.get_template("report.html").render(
            title=folder.resolve().name,
            simulated=simulated,
            timed=timed,
            jointed=bool(contests[0].experiment.kind),
            contested=bool(contests[0].experiment.pairing),
            sections=sections,
            verdicts=verdicts,
            overview=overview and _saved(overview, folder / FIGURES / "overview"),
            tests=sum(len(contest.pairs) for contest in contests),
            versions=_versions(contests),
            significance=significance,
            mutants=mutants,
        )
    write_text(folder / REPORT, page)
