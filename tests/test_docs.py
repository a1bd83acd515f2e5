import re
import tomllib
from pathlib import Path

import pytest

from amble.analysis.comparison.methods import new_plan
from amble.creatures.files import from_json
from amble.encodings import ENCODINGS
from amble.encodings.bit_strings import DirectBits
from amble.encodings.brains.ctrnn import Ctrnn
from amble.encodings.brains.fixed import DirectBrain
from amble.encodings.brains.jakobi import Jakobi
from amble.encodings.brains.kitano import Kitano
from amble.encodings.codings import CODINGS
from amble.runs.defaults import resolve
from amble.search import SEARCHES
from amble.worlds import JointedWorld, get_world

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{n}.md" for n in ("commands", "gymnasium", "runs")),
        *(pytest.param(f"docs/{n}.md", marks=pytest.mark.slow) for n in ("learning", "analysis")),
        *(f"docs/{n}.md" for n in ("jointed", "contests", "robot-files")),
        *(f"docs/{n}.md" for n in ("known-answers", "searches", "breeding")),
    ],
)
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_example_files_load():
    assert get_world(tomllib.loads(*blocks("docs/worlds.md", "toml"))).gravity == 1.62
    assert from_json(*blocks("docs/runs.md", "json")).world.cycles == 10
    assert resolve(tomllib.loads(*blocks("docs/evolution.md", "toml"))).search == "ga"
    assert resolve(tomllib.loads(*blocks("docs/learning.md", "toml"))).rounds == 3
    assert from_json(*blocks("docs/jointed.md", "json")).world.water_drag == 200
    method = tomllib.loads(*blocks("docs/comparing.md", "toml"))
    assert new_plan(method, 1, {}, False, {}).arms[0].method == method["name"]


def test_the_jointed_worlds_values_are_listed():
    page = (ROOT / "docs/worlds.md").read_text("utf-8")
    assert [name for name, value in JointedWorld() if f"| `{name}` | {value} |" not in page] == []


BRAINS = (DirectBrain, Ctrnn, Kitano, Jakobi)
COLUMNS = [
    [kind for kind in kinds if kind not in (*BRAINS, DirectBits)]
    for name, kinds in ENCODINGS.items()
    if name not in CODINGS
]


@pytest.mark.parametrize(
    "owners",
    [
        *(kinds[:1] if kinds[0].makes_brains else kinds for kinds in COLUMNS if kinds),
        BRAINS,
        *zip([DirectBits, *CODINGS.values(), *SEARCHES.values()]),
    ],
)
def test_every_option_is_listed_with_its_default_in_each_column(owners):
    pages = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    defaults = [dict(owner.options_type()) for owner in owners]
    for name in set().union(*defaults):
        cells = " | ".join(str(each.get(name, "-")) for each in defaults)
        assert f"| `{name}` | {cells} |" in pages
