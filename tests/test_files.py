import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import amble
from amble import InputError, VoxelCreature
from amble.creatures.files import from_json, to_json
from amble.creatures.robots.vxa import to_vxa
from amble.runs.defaults import read_experiment
from amble.worlds import WORLDS, get_world

bodies = arrays(
    np.int8, array_shapes(min_dims=3, max_dims=3, max_side=5), elements=st.integers(0, 4)
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("gravity"), inner),
)


@given(body=bodies, seed=st.integers(0, 99), world=st.sampled_from([None, *WORLDS.values()]))
def test_a_creature_survives_json(body, seed, world):
    rng = np.random.default_rng(seed)
    creature = VoxelCreature(body, phase=rng.random(body.shape), density=2e6, world=world)
    back = from_json(to_json(creature))
    assert back.world == world
    np.testing.assert_equal((back.materials, back.properties), (body, creature.properties))


@pytest.mark.parametrize("key", ["materials", "phase", "world", "version"])
@given(value=json_values)
def test_any_json_gives_a_creature_or_an_input_error(key, value):
    try:
        assert isinstance(from_json(json.dumps({"materials": [[[3]]], key: value})), VoxelCreature)
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017


def test_files_as_people_save_them_give_the_clean_result(tmp_path):
    def saved(name, text):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        return tmp_path / name

    moon = saved("Moon.TOML", '\n  Base = " Sprint "\n\nGRAVITY=1.62  \n')
    assert get_world(moon) == WORLDS["sprint"].replace(gravity=1.62)
    experiment = read_experiment(saved("e.toml", 'Encoding = "Direct "\nworld = "Moon.TOML"\n'))
    assert (experiment.encoding, experiment.search) == ("direct", "ga")
    assert experiment.world == get_world(moon)
    creature = amble.load(saved("a.JSON", '{\n"Materials": [[[3, 1.0]]],\n"world": "Cheney"}\n'))
    assert (creature.materials.tolist(), creature.world) == ([[[3, 1]]], WORLDS["cheney"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b"", "Expecting value"),
        ("a.json", b'{"materials": [[[3', "line 1"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.json", b'{"evaluations": 3}', "not a creature"),
        ("a.json", b'{"materials": [[[3]]], "version": 4}', "version 4"),
        ("a.json", b'{"materials": [[[3]]], "stifness": 1}', "did you mean 'stiffness'"),
        ("a.json", b'{"materials": [[[3]]], "phase": NaN}', "phase.*nan"),
        ("a.json", b'{"materials": [[[3]]], "materials": [[[4]]]}', "given twice"),
        ("a.json", b'{"materials": [[[3]]], "world": "other.toml"}', "unknown world"),
        ("a.json", '{"materials": [[[3]]]}'.encode("utf-16"), "UTF-8"),
        ("a.npy", b"", "a.npy"),
        ("a.npy", b"\x93NUMPY\x01\x00\x04\x00{'a'", "a.npy"),
        ("a.stl", b"solid", r"\.json, \.vxa"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_creature_file_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        amble.load(tmp_path / name)


def test_arrays_load_but_pickles_and_huge_files_do_not(tmp_path, lopsided):
    np.save(tmp_path / "body.npy", np.asfortranarray(lopsided, float))
    assert np.array_equal(amble.load(tmp_path / "body.npy").materials, lopsided)
    np.save(tmp_path / "pickle.npy", lopsided.astype(object))
    with pytest.raises(InputError, match="objects"):
        amble.load(tmp_path / "pickle.npy")
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(65 * 2**20)
    with pytest.raises(InputError, match="limit of 64 MiB"):
        amble.load(tmp_path / "huge.json")


@given(body=bodies.filter(np.any))
def test_a_vxa_holds_the_body_in_layers_of_x_then_y(body):
    structure = ElementTree.fromstring(to_vxa(VoxelCreature(body))[0]).find("VXC/Structure")
    width, layers = int(structure.findtext("X_Voxels")), structure.findall("Data/Layer")
    assert [len(layer.text) for layer in layers] == [body[..., 0].size] * body.shape[2]
    for (x, y, z), material in np.ndenumerate(body):
        assert layers[z].text[x + y * width] == str(material)


def test_a_vxa_holds_the_world(walker):
    root = ElementTree.fromstring(to_vxa(VoxelCreature(walker, world="evosoro"))[0])

    def numbers(tag):
        return [float(node.text) for node in root.iter(tag)]

    assert np.multiply(numbers("CTE"), numbers("TempAmplitude")) == pytest.approx(
        [0, 0, 0.14, -0.14]
    )
    assert numbers("Elastic_Mod") == [5e6, 5e8, 5e6, 5e6]
    assert numbers("StopConditionValue") == numbers("mtCONST") == [5]
    singles = ("InitCmTime", "TempPeriod", "Lattice_Dim", "GravAcc", "GrowthAmplitude")
    assert [numbers(tag)[0] for tag in singles] == [1, 0.25, 0.01, -9.81, 0.14]
