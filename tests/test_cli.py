import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import amble
from amble.cli.main import main
from amble.search import SEARCHES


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
    assert cli("render runs/cppn-seed1 runs/cppn-seed1 --width 160 --cycles 1")[1] == "race.mp4\n"

    assert cli("train runs/cppn-seed1 --encoding denoiser")[1] == "map.safetensors\n"
    line = "evolve --map map.safetensors --world sprint --evaluations 40 --polish --no-video --json"
    assert json.loads(cli(line)[1])["outside_evaluations"] == 50
    for line in ("evolvability --mutants 3 --walks 1", "landscape --points 3 --radii 1,2,"):
        assert "stage: polish" in cli(f"analyze {line} runs/denoiser-seed1")[1]
    line = "analyze interpolate runs/cppn-seed1 runs/denoiser-seed1 --steps 2 --no-video"
    assert "map error at the ends" in cli(line)[1]


def test_a_comparison_through_every_command(cli):
    line = "compare --runs 1 --size 3 --world sprint --evaluations 5 --no-video --workers 1"
    status, out, err = cli(f"{line} --out a")
    assert (status, "direct: median" in out, "fewer than 5 runs" in err) == (0, True, True)
    cli(f"{line} --seed 2 --encodings cppn --no-baseline --out b")
    assert len(cli("merge a b --out both --workers 1 --json")[1].splitlines()) == 4
    lines = cli("resume both --runs 2 --encodings cppn+ga --workers 1 --json")[1].splitlines()
    rows = [json.loads(line) for line in lines]
    assert list(rows[0]) == ["method", "seed", "evaluations", "audited_speed_m_s", "champion"]
    assert len(rows) == 8


def test_a_jointed_creature_through_every_command(cli):
    Path("brief.toml").write_text("cycles = 1")
    status, out, _ = cli("evolve --task swim --world brief.toml --evaluations 9 --no-video --out r")
    assert (status, "lengths a second" in out) == (0, True)
    replay = json.loads(cli("simulate r/genome.json --quick --json")[1])
    assert replay["fitness"] == amble.open_run("r").champion.fitness
    assert "fitness" in cli("simulate r snake --task cube --rival quadruped --engine mujoco")[1]
    assert cli("convert r r.urdf")[1] == "r.urdf\n"
    assert Path("r.urdf").read_text() == Path("r/champion.urdf").read_text()
    assert cli("render r --genome")[1] == "r-genome.png\n"
    assert cli("render r snake --task cube --world brief.toml -o c.png")[0] == 0
    assert cli("evolve --body r --encoding neat --evaluations 4 --no-video")[0] == 0


def test_list_shows_every_choice(cli):
    listing, text = json.loads(cli("list --json")[1]), cli("list")[1]
    assert set(listing["searches"]) == set(SEARCHES)
    assert max(map(len, text.splitlines())) <= 110
    assert all(name in text for names in listing.values() for name in names)


def test_options_override_the_file(cli):
    Path("e.toml").write_text("size = 3\nseed = 7\nevaluations = 900\nvideo = false")
    cli("evolve e.toml --evaluations 4 --out here")
    experiment = amble.open_run("here").experiment
    assert (experiment.size, experiment.seed, experiment.evaluations) == (3, 7, 4)


def test_set_changes_any_option_and_keeps_the_rest_of_the_file(cli):
    Path("e.toml").write_text("size = 3\nworld = 'sprint'\n[search_options]\npopulation = 4")
    line = "--set Selection=rank --set fill=0.5 --set world.gravity=3 --evaluations 4 --no-video"
    assert cli(f"evolve e.toml --encoding direct {line}")[0] == 0
    chosen = amble.open_run("runs/direct-seed1").experiment
    assert (chosen.search_options["selection"], chosen.search_options["population"]) == ("rank", 4)
    assert (chosen.encoding_options["fill"], chosen.size) == (0.5, 3)
    assert (chosen.world.gravity, chosen.world.cycles) == (3, 10)


@pytest.mark.parametrize(
    ("line", "toml", "cause"),
    [
        ("evolv", "", "Did you mean 'evolve'"),
        ("evolve --encodng cppn", "", "--encoding"),
        ("evolve --encoding cpn", "", "did you mean 'cppn'"),
        ("evolve --search neet", "", "did you mean 'neat'"),
        ("evolve --task wak", "", "did you mean 'walk'"),
        ("evolve --world cheny", "", "did you mean 'cheney'"),
        ("evolve --encoding direct --search neat", "", "which works with: ga, "),
        ("evolve --encoding cppn --task follow", "", "these can: hyperneat, team, sims"),
        ("evolve --encoding hyperneat --task track --cost faces", "", "cost is for"),
        ("evolve --encoding sims --body snake", "", "these can: direct, neat, hyperneat, ctrnn"),
        ("evolve --encoding sims --size 41", "", "from 2 to 40"),
        ("evolve --encoding sims --engine bullet", "", "did you mean 'pybullet'"),
        ("evolve --encoding sims --world cheney", "", "unknown world"),
        ("evolve --encoding sims --polish", "", "no place for the brains"),
        ("evolve --encoding hyperneat --polish", "", "no place for the brains"),
        ("evolve --encoding bottleneck --gather hyperneat", "", "cannot gather"),
        ("evolve --engine mujoco", "", "for jointed creatures"),
        ("evolve --body snak", "", "stock body or champion (quadruped, snake, arch"),
        ("evolve --body arch --task cube", "", "not for voxel creatures"),
        ("evolve --body snake --task table", "", "task with physics"),
        ("evolve --pairing all", "", "for a contest"),
        ("evolve --task cube --pairing swiss", "", "unknown pairing"),
        ("evolve --task cube --species 3", "", "species"),
        ("compare --encodings cppn,sims", "", "cannot make the jointed creatures"),
        ("compare --encodings sims --vary task=walk,jump", "", "separate comparisons"),
        ("simulate snake --rival snake", "", "for the task cube"),
        ("simulate snake --task table", "", "scores vectors"),
        ("convert arch a.urdf", "", "a jointed one also"),
        ("convert snake e.toml", "", "new file"),
        ("render e.toml --genome", "{}", "not a genome"),
        ("evolve --set populaton=9", "", "did you mean 'population'"),
        ("evolve --set population", "", "KEY=VALUE"),
        ("evolve --set population=4,5", "", "one value"),
        ("evolve --set population=1", "", "population"),
        ("evolve --set seed=3", "", "--seed"),
        ("evolve --set gravity=1 --set Gravity=2", "", "twice"),
        ("compare --set gravity=1,2", "", "one value"),
        ("breed --task table", "", "in motion"),
        ("breed --task cube", "", "in motion"),
        ("breed --encoding denoiser", "", "give a map"),
        ("breed --encoding hybrid", "", "several stages"),
        ("breed --search random", "", "would ignore"),
        ("breed --size 25", "", "from 2 to 24"),
        ("breed --port 80", "", "from 1024"),
        ("breed --out .", "", "not empty"),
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
        ("compare --encodings ,", "", "no method"),
        ("compare --encodings cppn,e.toml", "encoding = 'direct'\nevaluations = 9", "must share"),
        ("compare --encodings e.toml", "encodng = 'direct'", "did you mean 'encoding'"),
        ("compare --encodings bottleneck --evaluations 9", "", "too little training data"),
        ("compare --vary gravty=1,2", "", "did you mean 'gravity'"),
        ("compare --vary gravity", "", "no values"),
        ("compare --vary gravity=1,-2", "", "gravity"),
        ("compare --vary gravity=1,1.0", "", "same method"),
        ("compare --vary size=3 --vary Size=4", "", "twice"),
        ("compare --vary world=sprint,mars", "", "unknown world"),
        ("compare --vary seed=1,2", "", "use runs"),
        ("compare --vary search=ga,neat", "", "cannot evolve"),
        ("compare --encodings direct --vary task=walk,table", "", "separate comparisons"),
        ("compare --vary hard_modulus=1e7,1e15", "", "too stiff"),
        ("merge . .", "", "not a run"),
        ("train e.toml", "", "are read from .json, .vxa"),
        ("train . -o m.pt", "", ".safetensors"),
        ("evolve --map e.toml", "size = 3", "damaged"),
        ("evolve --encoding denoiser --train-on .", "", "holds no run"),
        ("analyze landscape .", "", "not a run"),
        ("resume . --runs 3", "", "not a comparison"),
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
    assert not loaded & {"numba", "scipy", "matplotlib", "neat", "torch"}


@pytest.mark.parametrize("line", ["evolve --set populaton=9", "compare --vary populaton=8,9"])
def test_an_unknown_setting_is_told_only_the_nearest(cli, line):
    said = cli(line)[2]
    assert "choices: population, " in said
    assert len(said) < 220
