import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import BRIEF_WORLD, run_amble, small_run

import amble
from amble import InputError

TUTORIAL = (Path(__file__).parents[1] / "docs/own-encoding.md").read_text("utf-8")
MODULE, *SCRIPT = re.findall(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)


class Sound(amble.Encoding):
    def random(self, rng):
        return rng.random(self.shape)

    def mutate(self, genome, rng):
        return genome + rng.normal(0, 0.1, self.shape)

    def decode(self, genome):
        return amble.central_piece((genome.clip(0, 0.99) * 5).astype(int))


def test_the_tutorial_runs_as_a_plain_script_and_from_the_command_line(tmp_path):
    assert len([line for line in MODULE.splitlines() if line]) <= 30
    (tmp_path / "blobs.py").write_text(MODULE)
    (tmp_path / "script.py").write_text("\n".join(SCRIPT))
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert "Blobs serialises, repeats from a seed and leaves parents unchanged." in done.stdout
    assert "Too few runs" in done.stdout
    assert "\nblobs,2,40," in (tmp_path / "runs/blobs/results.csv").read_text()

    run = next((tmp_path / "runs/blobs").glob("blobs*seed1"))
    (tmp_path / "blobs.py").write_text(MODULE + "\nopen('imported', 'w').close()\n")
    assert amble.open_run(run).individuals[3].creature.materials.shape == (4, 4, 4)
    refused = run_amble("resume", run, "--evaluations", 50, cwd=tmp_path)
    assert (refused.returncode, "--trust" in refused.stderr) == (2, True)
    assert not (tmp_path / "imported").exists()
    assert run_amble("resume", run, "--evaluations", 50, "--trust", cwd=tmp_path).returncode == 0
    assert amble.open_run(run).evaluations == 50
    sliced = run_amble("analyze", "landscape", run, "--points", 3, "--trust", cwd=tmp_path)
    assert sliced.returncode == 0, sliced.stderr


def test_a_class_from_inside_a_function_reaches_the_worker_processes(tmp_path):
    class Slab(amble.VectorEncoding):
        dimensions = 4
        default_search = "cmaes"

        def decode(self, genome):
            return np.broadcast_to(3 + (genome > 0)[:, None, None], (4, 2, 2))

    settings = {"size": 4, "world": BRIEF_WORLD, "evaluations": 70, "progress": False}
    done = amble.compare(
        Slab, runs=2, baseline=False, video=False, workers=2, out=tmp_path / "all", **settings
    )
    alone = amble.evolve(encoding=Slab, video=False, out=tmp_path / "one", **settings)
    assert [row.method for row in done.rows] == ["slab", "slab"]
    assert done.rows[0].audited_speed_m_s == alone.score > 0


@pytest.mark.slow
def test_a_fault_in_a_worker_names_its_run_and_leaves_the_comparison_resumable(tmp_path):
    def breaks(self, genome, rng):
        raise InputError("no mutation today")

    settings = {"runs": 1, "size": 3, "world": BRIEF_WORLD, "evaluations": 40, "video": False}
    with pytest.raises(InputError, match="faulty, seed 1: no mutation today"):
        amble.compare(faulty := fault(mutate=breaks), workers=2, out=tmp_path, **settings)
    del faulty.mutate
    assert len(amble.resume(tmp_path, workers=1).rows) == 2


def test_a_mutant_that_differs_in_phase_alone_is_novel(tmp_path):
    class Phases(Sound):
        def decode(self, genome):
            return amble.VoxelCreature(np.full(self.shape, 3), phase=genome)

    done = amble.evolvability(small_run(tmp_path, encoding=Phases), mutants=5, walks=1, steps=1)
    assert done.numbers["unchanged"] == 0


def fault(**methods):
    return type("Faulty", (Sound,), methods)


def shift_in_place(self, genome, *rest):
    genome += 0.01
    return genome


def counted(self, genome, rng):
    self.calls = getattr(self, "calls", 0) + 1
    return genome + self.calls / 100


@pytest.mark.parametrize(
    ("methods", "promise", "cause"),
    [
        ({"mutate": shift_in_place}, "leaves parents unchanged", "mutate changes"),
        ({"crossover": shift_in_place}, "leaves parents unchanged", "crossover changes"),
        (
            {"decode": lambda self, genome: Sound.decode(self, shift_in_place(self, genome))},
            "leaves parents unchanged",
            "decode changes",
        ),
        ({"mutate": counted}, "repeats from a seed", "mutate must"),
        (
            {"random": lambda self, rng: np.random.default_rng().random(self.shape)},
            "repeats from a seed",
            "random must",
        ),
        (
            {"decode": lambda self, genome: np.random.default_rng().integers(5, size=self.shape)},
            "repeats from a seed",
            "decode gives",
        ),
        (
            {"to_bytes": lambda self, genome: Sound.to_bytes(self, genome.astype(np.float32))},
            "serialises",
            "exactly",
        ),
        ({"to_bytes": lambda self, genome: pickle.dumps(genome)}, "serialises", "pickle"),
        ({"to_bytes": lambda self, genome: str(genome.tolist())}, "serialises", "not bytes"),
    ],
)
def test_check_encoding_names_the_one_promise_that_is_broken(methods, promise, cause):
    with pytest.raises(InputError, match=f"'{promise}'.*{cause}") as raised:
        amble.check_encoding(fault(**methods), size=3)
    assert str(raised.value).count("it fails") == 1


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [
        (fault(random=lambda self, rng: [1], mutate=lambda s, g, r: g), "must define to_bytes"),
        (fault(decode=lambda self, genome: genome), "no material"),
        (type("Half", (amble.Encoding,), {"random": Sound.random}), "must define decode, mutate"),
        (fault(decode=lambda self, genome: np.full((9, 1, 1), 3)), "does not fit size"),
        (dict, "not a subclass of Encoding"),
        ("no_such_module:Thing", "cannot import no_such_module"),
        ("json:Thing", "has no class Thing"),
        ("../up:Thing", "module:Class"),
    ],
)
def test_an_unusable_class_is_refused_by_name_before_a_run_begins(encoding, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        amble.check_encoding(encoding, size=3)
    with pytest.raises(InputError, match=cause):
        small_run(tmp_path, encoding=encoding)
    assert not list(tmp_path.iterdir())
