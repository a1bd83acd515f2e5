import re
import tomllib
from pathlib import Path

import pytest

from amble.analysis.comparison.methods import new_plan
from amble.creatures.files import from_json
from amble.encodings import ENCODINGS
from amble.runs.defaults import resolve
from amble.search import SEARCHES
from amble.worlds import get_world

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{n}.md" for n in ("commands", "gymnasium", "runs", "learning", "analysis")),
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
    method = tomllib.loads(*blocks("docs/comparing.md", "toml"))
    assert new_plan(method, 1, {}, False, {}).arms[0].method == method["name"]


@pytest.mark.parametrize("owners", [*ENCODINGS.values(), *zip(SEARCHES.values())])
def test_every_option_is_listed_with_its_default_for_bodies_vectors_and_strings(owners):
    pages = "".join(
        (ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("evolution", "learning")
    )
    defaults = [dict(owner.options_type()) for owner in owners]
    for name in set().union(*defaults):
        cells = " | ".join(str(each.get(name, "-")) for each in defaults)
        assert f"| `{name}` | {cells} |" in pages
