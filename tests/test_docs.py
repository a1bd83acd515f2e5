import re
import tomllib
from pathlib import Path

import pytest

from amble.creatures.files import from_json
from amble.encodings import ENCODINGS
from amble.runs.experiment import Experiment
from amble.search import SEARCHES
from amble.worlds import get_world

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/commands.md", "docs/gymnasium.md", "docs/runs.md"]
)
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_example_files_load():
    assert get_world(tomllib.loads(*blocks("docs/worlds.md", "toml"))).gravity == 1.62
    assert from_json(*blocks("docs/runs.md", "json")).world.cycles == 10
    assert Experiment(**tomllib.loads(*blocks("docs/evolution.md", "toml"))).search == "ga"


@pytest.mark.parametrize("owner", [*ENCODINGS.values(), *SEARCHES.values()])
def test_every_option_is_listed_with_its_default(owner):
    page = (ROOT / "docs/evolution.md").read_text("utf-8")
    for name, default in owner.options_type():
        assert f"| `{name}` | {default} |" in page
