import base64
import io
import json
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from robot_samples import layers, structure, vxa, written

import amble
from amble import InputError

# Each file is read with 400 MiB to spare, and gets its CPU time and its error.
CAPPED = """
import json, resource, sys, time, psutil, amble
load = amble.load
cap = psutil.Process().memory_info().vms + 400 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        load(path)
    except amble.InputError as error:
        print(json.dumps([time.process_time() - start, str(error)]))
"""


def npy_header(shape):
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


def zipped(data, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        archive.writestr("arr_0.npy", data)
    return file.getvalue()


def gigabyte_of_zeros():
    stream = zlib.compressobj()
    first, again = (stream.compress(bytes(2**20)) + stream.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return base64.b64encode(first + again * 1023).decode()


def evogym(side=3, indices=(0,), types=(3,), neighbors=None):
    robot = {"indices": indices, "types": types, "neighbors": neighbors}
    return json.dumps({"grid_width": side, "grid_height": side, "objects": {"robot": robot}})


def bad_files():
    def body(coding="ASCII_READABLE", **changes):
        return vxa(body=structure(coding=coding, **changes))

    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    laughs = f'<!DOCTYPE VXA [<!ENTITY e0 "ha">{entities}]><VXA>&e10;</VXA>'
    spaces = f'<VXA xmlns="{"a" * 2**20}">{"".join(f"<a{n}/>" for n in range(5000))}</VXA>'
    return [
        (".vxa", "", "cut short"),
        (".vxa", vxa()[:-40], "cut short"),
        (".vxa", "<html/>", "expected a VXA"),
        (".vxa", laughs, "DOCTYPE"),
        (".vxa", spaces, "no body"),
        (".vxa", "<a>" * 20_000 + "</a>" * 20_000, "nested too deeply"),
        (".vxa", "<a/>" * 600_000, "limit of 500,000"),
        (".vxa", " " * (33 * 2**20), "limit of 32 MiB"),
        (".vxa", body(Data=layers("121")), "layer 1 of Data: has 3 cells"),
        (".vxa", body(Data=layers("19")), "material 9, but the palette has 2"),
        (".vxa", body(Z_Voxels=2), "1 layers, but Z_Voxels is 2"),
        (".vxa", body(X_Voxels=10**9, Y_Voxels=10**9, Z_Voxels=10**9), "4,194,304 cells"),
        (".vxa", body(X_Voxels=-2, Y_Voxels=-1), "from 1 to"),
        (".vxa", body(PhaseOffset=layers("0.1")), "PhaseOffset: has 1 cells"),
        (".vxa", body(PhaseOffset=layers("0.1, nan")), "not a finite number"),
        (".vxa", body("ZLIB", Data=layers(gigabyte_of_zeros())), "inflates past"),
        (".vxa", body("ZLIB", Data=layers("eJxjZAIA")), "cut short"),
        (".vxa", vxa(thermal={"TempPeriod": "0,25"}), "TempPeriod must be a number"),
        (".npy", npy_header((10**4,) * 3), "file size"),
        (".npz", zipped(npy_header((10**4,) * 3)), "at most 4,194,304"),
        (".npz", zipped(npy_header((2, 2, 2))), "EOF"),
        (".npz", zipped(bytes(33 * 2**20)), "32 MiB unpacked"),
        (".npz", zipped(b"", zipfile.ZIP_BZIP2), "not compressed as NumPy"),
        (".npz", zipped(b"")[:-9], "not a zip"),
        (".json", evogym(side=10**6), "grid_width"),
        (".json", evogym(indices=[9]), "index 9 is outside"),
        (".json", evogym(types=[3, 3]), "as many types"),
        (".json", "[" + "[]," * 2**20 + "0]", "JSON values"),
        (".txt", "mm\nm\n", "line 2 has 1 cells"),
        (".txt", "mm\nmm\n\nmm\n", "layer at line 4 has 1 rows"),
        (".txt", "mm\n##\n", "line 2: '#' is no material"),
        (".txt", "3,,3\n", "line 1: '' is no material"),
        (".txt", "mm ss\n", "line 1: 'mm' is no material"),
        (".txt", "m\n" * 65, "64 voxels a side"),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_broken_and_hostile_files_get_a_quick_clear_error_in_little_memory(tmp_path):
    cases = bad_files()
    paths = [written(tmp_path, data, f"{n}{suffix}") for n, (suffix, data, _) in enumerate(cases)]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert not done.stderr
    results = map(json.loads, done.stdout.splitlines())
    for path, (*_, cause), (seconds, error) in zip(paths, cases, results, strict=True):
        assert error.startswith(str(path))
        assert cause in error
        assert seconds < 2


def good_files():
    array = npy_header((1, 1, 2)) + np.array([3.0, 1.0]).tobytes()
    return {
        ".vxa": vxa(body=structure(coding="ZLIB", PhaseOffset=layers("0, 0.5"))).encode(),
        ".json": evogym(indices=[0, 1], types=[3, 4], neighbors={0: [1]}).encode(),
        ".npy": array,
        ".npz": zipped(array),
        ".txt": b"# legs\nm.\nsh\n\n..\n.c\n",
    }


def assert_read_or_refused(path):
    try:
        json.dumps(amble.inspect(path), allow_nan=False)
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017


@pytest.mark.parametrize(("suffix", "good"), good_files().items(), ids=good_files())
@settings(max_examples=100)
@given(data=st.data(), cut=st.integers(0, 4), patch=st.binary(max_size=3))
def test_a_damaged_file_is_read_or_refused_in_a_line(
    tmp_path_factory, suffix, good, data, cut, patch
):
    at = data.draw(st.integers(0, len(good)))
    damaged = good[:at] + patch + good[at + cut :]
    assert_read_or_refused(written(tmp_path_factory.getbasetemp(), damaged, f"damaged{suffix}"))


values = (
    st.sampled_from(["", "0", "-1", "1e308", "-1e308", "1e-320", "True", "9" * 30]) | st.floats()
)


def some(*names):
    return st.dictionaries(st.sampled_from(names), values, max_size=2)


@settings(max_examples=150)
@given(
    simulator=some("EnableExpansion", "MinTempFact"),
    environment=some("GrowthAmplitude", "FluidEnvironment", "AggregateDragCoefficient"),
    thermal=some("TempAmp", "TempBase", "TempPeriod"),
    stop=some("StopConditionType", "StopConditionValue", "InitCmTime"),
    material=some("CTE", "Density", "Elastic_Mod", "MaterialTempPhase", "uStatic"),
)
def test_any_value_in_a_tag_is_read_or_refused_in_a_line(tmp_path_factory, **changes):
    assert_read_or_refused(written(tmp_path_factory.getbasetemp(), vxa(**changes)))
