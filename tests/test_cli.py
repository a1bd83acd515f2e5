import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import amble
from amble.cli.main import main


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["amble", *line.split()])
        with pytest.raises(SystemExit) as leaving:
            main()
        return leaving.value.code or 0, *capsys.readouterr()

    return call


def test_the_main_job_through_every_command(cli):
    status, out, err = cli("evolve --size 4 --world sprint --evaluations 40 --no-video --json")
    summary = json.loads(out)
    assert (status, summary["evaluations"]) == (0, 40)
    assert all(part in err for part in ("40/40", "mm/s", "evaluations/s", "left"))
    assert not list(Path("runs").rglob("*.mp4"))

    np.save("empty.npy", np.zeros((2, 2, 2)))
    lines = cli("simulate runs/cppn-seed1/champion.json empty.npy --json")[1].splitlines()
    replay, empty = map(json.loads, lines)
    assert replay["speed_m_s"] == pytest.approx(summary["champion"]["speed_m_s"])
    assert (empty["status"], empty["distance_m"]) == ("empty", 0)
    quick = json.loads(cli("simulate runs/cppn-seed1 --quick --json")[1])
    assert quick["fitness"] == summary["champion"]["fitness"]

    assert "audited" in cli("resume runs/cppn-seed1 --evaluations 50")[1]
    assert amble.open_run("runs/cppn-seed1").evaluations == 50
    films = [cli("render runs/cppn-seed1 --width 160 --cycles 1")[1].strip() for _ in range(2)]
    assert films == ["cppn-seed1.mp4", "cppn-seed1-2.mp4"]
    assert "direct: median" in cli("compare --runs 1 --size 3 --world sprint --evaluations 5")[1]


def test_list_shows_every_choice(cli):
    listing, text = json.loads(cli("list --json")[1]), cli("list")[1]
    assert set(listing["searches"]) == {"ga", "neat", "random"}
    assert all(name in text for names in listing.values() for name in names)


def test_options_override_the_file(cli):
    Path("e.toml").write_text("size = 3\nseed = 7\nevaluations = 900\nvideo = false")
    cli("evolve e.toml --evaluations 4 --out here")
    experiment = amble.open_run("here").experiment
    assert (experiment.size, experiment.seed, experiment.evaluations) == (3, 7, 4)


@pytest.mark.parametrize(
    ("line", "toml", "cause"),
    [
        ("evolv", "", "Did you mean 'evolve'"),
        ("evolve --encodng cppn", "", "--encoding"),
        ("evolve --encoding cpn", "", "did you mean 'cppn'"),
        ("evolve --search neet", "", "did you mean 'neat'"),
        ("evolve --task wak", "", "did you mean 'walk'"),
        ("evolve --world cheny", "", "did you mean 'cheney'"),
        ("evolve --encoding direct --search neat", "", "works with: ga, random"),
        ("evolve --size 500", "", "size"),
        ("evolve --size ten", "", "--size"),
        ("evolve --evaluations 0", "", "evaluations"),
        ("evolve --seed -1", "", "seed"),
        ("evolve --workers 0", "", "workers"),
        ("evolve --out .", "", "not empty"),
        ("evolve none.toml", "", "cannot read none.toml"),
        ("evolve --world e.toml", "", "no settings"),
        ("evolve e.toml", "size = ", "e.toml"),
        ("evolve e.toml", "evaluatons = 5", "did you mean 'evaluations'"),
        ("evolve e.toml", "seed = 1\nSeed = 2", "given twice"),
        ("evolve e.toml", "[search_options]\npopulaton = 5", "did you mean 'population'"),
        ("evolve e.toml", "search_options = 5", "must be a table"),
        ("evolve e.toml", "[world]\nperiod = nan", "period: input should be a finite number"),
        ("evolve e.toml", "world = 3", "a world is a name"),
        ("evolve --world e.toml", "hard_modulus = 1e15", "too stiff"),
        ("evolve --world e.toml", "gravity = -9.81", "gravity"),
        ("compare --encodings cppn,drect", "", "did you mean 'direct'"),
        ("compare --encodings cppn,cppn+neat", "", "same method"),
        ("compare --runs 0", "", "runs"),
        ("resume .", "", "not a run"),
        ("simulate none.json", "", "does not exist"),
        ("simulate .", "", "not a run folder"),
        ("render none", "", "does not exist"),
        ("render /", "", "not a run folder"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_writes_nothing(cli, line, toml, cause):
    Path("e.toml").write_text(toml)
    status, out, err = cli(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert list(Path().iterdir()) == [Path("e.toml")]


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "amble", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "scipy", "matplotlib", "neat"}
