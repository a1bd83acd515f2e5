import json

import mujoco
import numpy as np
import pytest
from conftest import founders, waving
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation

import amble
from amble import InputError
from amble.creatures.boxes import any_overlap
from amble.creatures.files import from_json, to_document, to_json
from amble.creatures.mechanics import mechanics_of
from amble.creatures.stock import quadruped, snake

WORLD = amble.JointedWorld()


@pytest.fixture(scope="module")
def creatures():
    return [quadruped(), snake(), *founders(12)]


def test_a_saved_creature_comes_back_exactly(creatures, tmp_path):
    for creature in creatures:
        amble.save(
            placed := creature.in_world(WORLD.replace(cycles=1), "swim"), tmp_path / "a.json"
        )
        back = amble.load(tmp_path / "a.json")
        assert to_json(back) == to_json(placed)
        assert amble.evaluate([back]) == amble.evaluate([creature], "swim", {"cycles": 1})


def test_a_file_as_people_type_it_gives_the_same_creature(tmp_path):
    creature = waving(snake()).in_world(WORLD, "swim")
    typed = json.dumps(to_document(creature), indent=2).replace('"joint"', '" Joint"')
    for word in ("universal", "clock", "sum", "swim", "mujoco", "parts"):
        typed = typed.replace(f'"{word}"', f'"{word.upper()} "')
    (path := tmp_path / "A.JSON").write_bytes(f"\ufeff{typed}\n\n".replace("\n", "\r\n").encode())
    assert to_json(amble.load(path)) == to_json(creature)


@pytest.mark.parametrize("suffix", [".xml", ".urdf"])
def test_mujoco_loads_both_exports_with_the_same_shape_masses_and_limits(
    creatures, tmp_path, suffix
):
    for creature in creatures:
        amble.save(creature, path := tmp_path / f"a{suffix}")
        model = mujoco.MjModel.from_xml_path(str(path))
        data = mujoco.MjData(model)
        hinges = [model.joint(f"part{part}_{hinge}") for part, hinge in creature.hinges]
        limits = [creature.parts[part].limits[hinge] for part, hinge in creature.hinges]
        assert [joint.range[1] for joint in hinges] == pytest.approx(limits)
        mujoco.mj_forward(model, data)
        boxes = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_BOX)
        places = data.geom_xpos[boxes] - data.geom_xpos[boxes[0]]
        assert np.sort(places, axis=0) == pytest.approx(
            np.sort(creature.boxes[:, :3], axis=0), abs=1e-6
        )
        if suffix == ".xml":
            assert model.body_mass.sum() == pytest.approx(mechanics_of(creature, WORLD).mass.sum())
            data.ctrl[:] = 1
            mujoco.mj_step(model, data, 240)
            assert np.median([data.qpos[j.qposadr[0]] / j.range[1] for j in hinges]) > 0.5
            assert not data.warning.number.any()


def test_pybullet_loads_the_urdf_with_the_same_shape_masses_and_limits(creatures, tmp_path):
    pybullet = pytest.importorskip("pybullet")
    from amble.physics.rigid.bullet_engine import Client

    for creature in creatures:
        amble.save(creature, path := tmp_path / "a.urdf")
        client = Client()
        body = client.loadURDF(str(path), flags=pybullet.URDF_USE_INERTIA_FROM_FILE)
        infos = [client.getJointInfo(body, i) for i in range(client.getNumJoints(body))]
        links, limits = {i[12].decode(): i[0] for i in infos}, {i[1].decode(): i[9] for i in infos}
        for number, part in enumerate(creature.parts[1:], 1):
            place, (x, y, z, w), *_ = client.getLinkState(body, link := links[f"part{number}"])
            assert place == pytest.approx(creature.boxes[number, :3], abs=1e-6)
            assert abs(creature.boxes[number, 3:7] @ (w, x, y, z)) == pytest.approx(1)
            assert client.getDynamicsInfo(body, link)[0] == pytest.approx(500 * np.prod(part.size))
            assert [limits[f"part{number}_{i}"] for i in range(len(part.limits))] == pytest.approx(
                part.limits
            )


@given(seed=st.integers(0, 9999))
def test_boxes_overlap_exactly_when_some_point_is_in_both(seed):
    rng = np.random.default_rng(seed)
    for _ in range(4):
        turns, centres, sizes = (
            Rotation.random(2, rng=rng),
            rng.uniform(0, 0.5, (2, 3)),
            rng.uniform(0.05, 0.8, (2, 3)),
        )
        faces = np.concatenate([turns.inv().as_matrix(), -turns.inv().as_matrix()], axis=1)
        room = np.tile(sizes, 2) / 2 + (faces @ centres[..., None])[..., 0]
        rows = np.column_stack([faces.reshape(12, 3), np.ones(12)])
        depth = -linprog([0, 0, 0, -1], rows, room.ravel(), bounds=(None, None)).fun
        boxes = np.hstack([centres, turns.as_quat(scalar_first=True), sizes])
        assert abs(depth) < 0.002 or any_overlap(boxes, np.array([-1, -1])) == (depth > 0)


def changed(path, value):
    document = inner = json.loads(to_json(waving(snake())))
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return json.dumps(document)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("version",), 2, "version 2"),
        (("parts",), [], "one or more parts"),
        (("parts",), [{"size": [1, 1, 1]}] * 100_000, "over the limit of 40"),
        (("parts", 1), {}, "parts.1.size is missing"),
        (("parts", 1, "size"), [0.1, 0.1], r"parts.1.size.2 is missing"),
        (("parts", 1, "size", 0), -1, "parts.1.size.0: input should be greater"),
        (("parts", 1, "size", 0), float("nan"), "finite"),
        (("parts", 1, "parent"), 3, "part 1: its parent must be an earlier part"),
        (("parts", 0, "parent"), 0, "the root has no parent"),
        (("parts", 1, "joint"), "revolut", "did you mean 'revolute'"),
        (("parts", 1, "limits"), [1], "takes 2 limits"),
        (("parts", 1, "limits"), [1, 45], "limits.1"),
        (("parts", 1, "anchor"), [5, 0, 0], "outside its parent"),
        (("parts", 1, "turn"), [0, 0, 0, 0], "unit quaternion"),
        (("parts", 1, "mass"), 3, "parts.1.mass has no meaning"),
        (("world",), "../moon.toml", "unknown world"),
        (("world",), {"voxel_size": 1}, "unknown setting"),
        (("task",), 5, "task"),
        (("brain",), 5, "brain"),
        (("brain", "neurons", 0), "relu", "unknown function"),
        (("brain", "neurons", 0), "leaky", "time_constants"),
        (("brain", "links", 0), [99, 0, 0, 1], "link 0"),
        (("brain", "links", 0), [0, 0, 3, 1], "link 0"),
        (("brain", "links", 1), [0, 0, 0, float("inf")], "link 1"),
        (("brain", "links", 0), [0, 0], "four numbers"),
        (("brain", "sensors", 0), ["angle", 0, 0], "no angle sensor"),
        (("brain", "sensors", 0), ["contact", 7, 0], "no contact sensor"),
        (("brain", "effectors", 0), [1, 2, 0], "hinge 2 of part 1"),
        (("brain", "effectors", 0), [1, 0, 99], "past the brain's 12"),
        (("brain", "effectors", 0), [1, 1, 0], "same muscle"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_file_is_refused_by_its_cause(tmp_path, path, value, cause):
    (file := tmp_path / "a.json").write_text(changed(path, value))
    with pytest.raises(InputError, match=f"a.json: .*{cause}"):
        amble.load(file)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 10**30) | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=5,
)


@pytest.mark.parametrize(
    "path",
    [
        *[(key,) for key in ("parts", "brain", "world", "task", "version", "unfinished")],
        *[("parts", 2, key) for key in amble.Part._fields],
        *[("brain", key) for key in ("sensors", "neurons", "links", "effectors", "time_constants")],
    ],
    ids=str,
)
@given(value=ANY_JSON)
def test_any_value_anywhere_is_refused_or_runs(path, value):
    try:
        results = amble.evaluate(
            [from_json(changed(path, value))], world={"cycles": 1, "warmup_cycles": 0}
        )
    except InputError:
        return
    assert np.isfinite(results[0].fitness)
