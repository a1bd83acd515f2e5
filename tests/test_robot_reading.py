import json

import numpy as np
import pytest
from conftest import run_amble
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from robot_samples import CODINGS, SHARED, layers, structure, tags, vxa, written

import amble
from amble import InputError
from amble.creatures.spaces import BodySpace
from amble.runs.examples import read_examples

PHASES = structure(PhaseOffset=layers("0.25, 0.125, "))
FORMULA = {"StopConditionFormula": {"mtSUB": {"mtVAR": "t", "mtCONST": 3}}}
SLOPE = {"FloorSlope": -45, "FloorSlopeEnabled": 1}
WAKING = "TurnOnThermalExpansionAfterThisManySeconds"


def assert_figures(found, expected, where):
    for key, value in expected.items():
        if isinstance(value, dict):
            assert found[key].keys() == value.keys(), (where, key)
            assert_figures(found[key], value, where)
        else:
            wanted = pytest.approx(value, rel=1e-8) if isinstance(value, float) else value
            assert found[key] == wanted, (where, key)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/robots")
def test_every_public_sample_gives_its_figures():
    for name, expected in json.loads((SHARED / "expected.json").read_text())["files"].items():
        found = json.loads(json.dumps(amble.inspect(SHARED / name)))
        assert found["shape"] == expected.get("shape_xyz", expected.get("shape_xy"))
        assert_figures(
            found, {k: v for k, v in expected.items() if k not in ("sha256", "base")}, name
        )
        family = {"voxcad": "classic", "evosoro": "main", "evogym": None}
        folder = name.split("/")[0].replace("_", "-")
        assert found["dialect"] == family.get(folder, folder)


@pytest.mark.parametrize("coding", CODINGS)
@given(arrays(np.int8, array_shapes(min_dims=3, max_dims=3), elements=st.integers(0, 12)))
def test_every_coding_gives_the_cells(tmp_path_factory, coding, cells):
    cells[0, 0, 0] = 12
    text = vxa(body=structure(cells, coding), materials=12)
    creature = amble.load(written(tmp_path_factory.getbasetemp(), text))
    assert np.array_equal(creature.materials, np.where(cells, 4 - cells % 2, 0))


def wave(creature):
    """The two voxels' strain through a cycle, from when the muscles start."""
    values = {k: v.ravel() for k, v in creature.resolved(creature.world).items()}
    full = values["amplitude"] * np.sin(2 * np.pi * (np.arange(16)[:, None] / 16 + values["phase"]))
    return full.clip(-values["max_shrink"], values["max_swell"])


@pytest.mark.parametrize("swing", [10, -10])
@pytest.mark.parametrize("dialect", ["classic", "main", "land/water", "voxcraft"])
def test_each_dialect_actuates_by_its_own_formula(tmp_path, dialect, swing):
    material = {"MaterialTempPhase": 1.0, WAKING: 0.1}
    text = vxa((), (), {"TempAmplitude": swing}, {"InitCmTime": 0.3}, material, PHASES)
    start = {"classic": 0, "voxcraft": 0.1}.get(dialect, 0.3)
    turns, cte = start / 0.25 + np.arange(16)[:, None] / 16, np.array([0.01, -0.01])
    heat = swing * np.sin(2 * np.pi * (turns + np.array([0.25, 0.125])))
    expected = {
        "classic": cte * swing * np.sin(2 * np.pi * turns + 1.0),
        "land/water": cte * heat,
        "main": np.minimum(cte * heat, 0),
        "voxcraft": cte * np.minimum(heat, 0),
    }
    creature = amble.load(written(tmp_path, text), dialect=dialect)
    np.testing.assert_allclose(wave(creature), expected[dialect], atol=1e-8)


@pytest.mark.parametrize(
    ("changes", "dialect", "cycles"),
    [
        ({}, "classic", (0, 0, 8)),
        ({"stop": {"InitCmTime": 0.5}}, "classic", (0, 2, 6)),
        ({"stop": {"StopConditionType": "3.0", "StopConditionValue": 2.5}}, "classic", (0, 0, 2.5)),
        ({"stop": {"StopConditionType": 0}}, "classic", (0, 0, 20)),
        ({"stop": {"InitCmTime": 0.5}, "body": PHASES}, "main", (2, 0, 6)),
        ({"stop": {"AfterlifeTime": 1}}, "main", (0, 0, 12)),
        (
            {"stop": {"AfterlifeTime": 1}, "environment": {"FluidEnvironment": 0}},
            "land-water",
            (0, 0, 8),
        ),
        ({"stop": FORMULA | {"InitCmTime": 1}, "material": {WAKING: 0.25}}, "voxcraft", (1, 0, 11)),
    ],
)
def test_the_dialect_and_the_timing_are_told_from_the_file(tmp_path, changes, dialect, cycles):
    found = amble.inspect(written(tmp_path, vxa(**changes)))
    assert found["dialect"] == dialect
    assert tuple(found["world"][f"{part}cycles"] for part in ("settle_", "warmup_", "")) == cycles


@pytest.mark.parametrize(
    ("environment", "task", "settings"),
    [
        ({}, None, {"gravity": 9.81, "voxel_size": 0.01, "density": 1000, "drop_height": 0.01}),
        ({"FluidEnvironment": 1, "AggregateDragCoefficient": 600}, "swim", {"water_drag": 600}),
        ({"Gravity": {"GravEnabled": "True"}}, "swim", {"water_drag": 0}),
        ({"Gravity": {"FloorEnabled": 1}}, None, {"gravity": 0}),
        ({"Gravity": {"FloorEnabled": 1} | SLOPE}, None, {"terrain_height": -12}),
        ({"Gravity": {"FloorEnabled": 1, "FloorSlope": 9}}, None, {"terrain": "flat"}),
        ({}, None, {"model": "voxcad", "kin_links": 3}),
    ],
)
def test_a_file_brings_its_world(tmp_path, environment, task, settings):
    raised = structure(np.array([[[0, 1]], [[0, 2]]]))
    creature = amble.load(written(tmp_path, vxa(environment=environment, body=raised)))
    assert (creature.task, creature.properties) == (task, {})
    assert {key: getattr(creature.world, key) for key in settings} == pytest.approx(settings)


def test_a_stiffness_layer_counts_only_in_evosoro(tmp_path):
    path = written(tmp_path, vxa(body=structure(Stiffness=layers("1e5, 2e5"))))
    for dialect, moduli in (("land-water", [1e5, 2e5]), ("voxcraft", [5e6, 5e6])):
        creature = amble.load(path, dialect=dialect)
        assert creature.resolved(creature.world)["stiffness"].ravel().tolist() == moduli
    assert "voxcraft ignores Stiffness" in amble.inspect(path, dialect="voxcraft")["notes"]


def test_a_small_body_is_cut_out_of_a_large_grid(tmp_path):
    cells, phases = np.zeros((100, 1, 1), int), layers(",".join(map(str, range(100))))
    cells[70:72] = 1
    creature = amble.load(written(tmp_path, vxa(body=structure(cells, PhaseOffset=phases))))
    assert creature.properties["phase"].ravel().tolist() == [70, 71]


def region(**changes):
    box = {"PrimType": 0, "dX": 0.1, "dY": 1, "dZ": 1} | changes
    return {"environment": {"Boundary_Conditions": {"NumBCs": 1, "FRegion": box}}}


CILIA = {"material": {"Cilia": 1}, "body": structure(BaseCiliaForce=layers("0,1,0,0,0,0"))}
ATTACH = {"simulator": {"AttachDetach": {"EnableAttach": 1}}}


@pytest.mark.parametrize(
    ("name", "idle", "active"),
    [
        ("cilia", CILIA, {"simulator": {"EnableCilia": 1}}),
        ("attachment", ATTACH, {"material": {"Sticky": 1}}),
        ("fixed voxels", {"material": {"Fixed": 0}}, {"material": {"Fixed": 1}}),
        ("fixed regions", region(X=1.0, DofFixed=63), region(X=0.9, DofFixed=63)),
        ("forced regions", region(), region(ForceZ=-1)),
        ("sticky floor", {"environment": {"StickyFloor": 0}}, {"environment": {"StickyFloor": 1}}),
        (
            "growth",
            {"body": structure(FinalVoxelSize=layers("0, 0"))},
            {"body": structure(FinalVoxelSize=layers("0, 0.5"))},
        ),
        (
            "force field",
            {"simulator": {"ForceField": {"x_forcefield": {"mtCONST": "0.0e+01"}}}},
            {"simulator": {"ForceField": {"x_forcefield": {"mtVAR": "y"}}}},
        ),
        ("failure", {"material": {"MatModel": 1}}, {"material": {"MatModel": 1, "Fail_Stress": 9}}),
        ("constant heating", {}, {"thermal": {"VaryTempEnabled": 0}}),
        ("without a floor", {}, {"environment": {"Gravity": {"GravEnabled": 1}}}),
        ("stopping by", {}, {"stop": {"StopConditionType": 5}}),
        ("layers Synapses", {}, {"body": structure(Synapses=layers("1, 2"))}),
        ("amplitude", {}, {"thermal": {"TempAmplitude": 80}}),
    ],
)
def test_a_feature_is_refused_by_name_only_when_in_effect(tmp_path, name, idle, active):
    assert amble.inspect(written(tmp_path, vxa(**idle)))["unsupported"] == []
    path = written(tmp_path, vxa(**idle | active))
    assert name in amble.inspect(path)["unsupported"][0]
    with pytest.raises(InputError, match=f"not supported: .*{name}"):
        amble.load(path)
    body = amble.load(path, body_only=True)
    assert (body.materials.ravel().tolist(), body.world) == ([3, 4], None)


def test_what_a_named_dialect_ignores_is_said(tmp_path, caplog):
    amble.load(written(tmp_path, vxa(environment={"StickyFloor": 1, "Wind": 3})), dialect="VoxCad")
    assert "dialect classic" in caplog.text
    assert "classic ignores a sticky floor (StickyFloor), Wind" in caplog.text


def test_an_overlay_replaces_whole_nodes_of_its_base(tmp_path):
    body = structure(np.array([[[2, 2]]]), "ZLIB", 'replace="VXA.VXC.Structure"')
    added = '<Any replace="VXA.Simulator.EnableExpansion">1</Any><TempPeriod>9</TempPeriod>'
    overlay = written(tmp_path, tags(VXD=body + added), "robot.vxd")
    with pytest.raises(InputError, match=r"base\.vxa"):
        amble.load(overlay)
    written(tmp_path, vxa(body=PHASES), "base.vxa")
    creature = amble.load(overlay)
    assert (creature.materials.tolist(), creature.properties) == ([[[4, 4]]], {})
    assert creature.world.period == 0.25


def evogym_world(folder, **objects):
    listed = {
        name: {"indices": [*cells], "types": [*cells.values()]} for name, cells in objects.items()
    }
    return written(
        folder, json.dumps({"grid_width": 4, "grid_height": 3, "objects": listed}), "w.json"
    )


def test_evogym_bodies_stand_upright_and_are_extruded(tmp_path):
    upright = [[[3, 2]] * 2, [[4, 0]] * 2, [[1, 0]] * 2]
    world = evogym_world(tmp_path, ground={0: 5}, walker={9: 1, 5: 3, 6: 4, 7: 2})
    assert amble.load(world, depth=2).materials.tolist() == upright
    rows, joins = np.array([[1.0, 0, 0], [3, 4, 2]]), np.array([[0, 3, 5], [3, 4, 4]])
    np.savez(tmp_path / "robot.npz", rows, joins)
    assert amble.load(tmp_path / "robot.npz", depth=2).materials.tolist() == upright
    np.savez(tmp_path / "cut.npz", rows, joins[:, 1:])
    with pytest.raises(InputError, match="not joined"):
        amble.load(tmp_path / "cut.npz")


def test_an_evogym_world_of_two_robots_needs_one_named(tmp_path):
    world = evogym_world(tmp_path, ground={0: 5}, left={4: 3}, right={7: 4})
    with pytest.raises(InputError, match="--object: ground, left, right"):
        amble.load(world)
    assert amble.load(world, object_name="Right").materials.ravel().tolist() == [4] * 4
    with pytest.raises(InputError, match="fixed voxels"):
        amble.load(world, object_name="ground")


def test_a_drawing_is_seen_from_above_however_it_is_typed(tmp_path):
    clean = amble.load(written(tmp_path, "m.\nsh\n\n..\n.c\n", "a.txt")).materials
    assert clean.tolist() == [[[1, 0], [3, 0]], [[2, 4], [0, 0]]]
    typed = "\ufeff# legs\r\n  M 0  # far row\r\n1.0,\t2e+0,\r\n# back\r\n. .\r\n0 4\r\n\r\n\r\n"
    assert np.array_equal(amble.load(written(tmp_path, typed, "b.TXT")).materials, clean)


def test_a_map_trains_on_the_bodies_of_a_folder_of_robot_files(tmp_path):
    cells = np.full((2, 2, 2), 2)
    written(tmp_path, vxa(environment={"StickyFloor": 1}), "base.vxa")
    written(tmp_path, tags(VXD=structure(cells, attributes='replace="VXA.VXC.Structure"')), "a.vxd")
    written(tmp_path, "mm\nmm\n\nmm\nmm\n", "b.txt")
    written(tmp_path, "Robots from the lab", "notes.txt")
    found = read_examples([tmp_path, tmp_path / "b.txt"], BodySpace(2), 10).phenotypes
    assert [np.unique(each.materials).tolist() for each in found] == [[4], [3]]


def test_the_commands_say_which_dialect_they_used(tmp_path):
    path = written(tmp_path, vxa(material={"Density": 1e6}, stop={"StopConditionValue": 0.25}))
    done = run_amble("simulate", path, "--dialect", "main", "--json", "--quick")
    assert json.loads(done.stdout).items() >= {"dialect": "main", "status": "ok"}.items()
    assert "dialect main" in done.stderr
    lines = run_amble("inspect", path, "arch", "snake", "--json").stdout.splitlines()
    file, arch, snake = map(json.loads, lines)
    assert (file["dialect"], arch["shape"], snake["parts"]) == ("classic", [6, 4, 4], 7)
