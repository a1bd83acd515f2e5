"""Litters, the breeding's folder, and the server's answers, with no browser."""

import io
import json
import signal
import socket
import subprocess
from http.client import HTTPConnection
from itertools import combinations
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from conftest import AMBLE, BRIEF_TRAINING, BRIEF_WORLD
from PIL import Image

import amble
from amble.breeding.guards import FORM
from amble.breeding.nursery import Nursery
from amble.runs.defaults import resolve


def start(folder, **settings):
    return amble.breed(out=folder, browser=False, wait=False, workers=1, **settings)


def ask(url, path, body=None, **headers):
    """A GET, or with a body a POST as the page makes it. A header that is None is left out."""
    usual = {} if body is None else {"Origin": url.rstrip("/"), "Content-Type": FORM}
    given = usual | {name.replace("_", "-"): value for name, value in headers.items()}
    connection = HTTPConnection(urlsplit(url).netloc, timeout=120)
    sent = {name: value for name, value in given.items() if value is not None}
    connection.request("GET" if body is None else "POST", path, body, sent)
    with connection.getresponse() as response:
        return response.status, response.read(), response.headers


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with start(tmp_path_factory.mktemp("served") / "<b>", encoding="biomorph", size=4) as breeding:
        yield breeding


class Stubborn(amble.Encoding):
    """Most of its mutations change nothing, or leave no muscle."""

    def random(self, rng):
        return rng.integers(3, 5, self.shape)

    def mutate(self, genome, rng):
        return [genome, genome * 0, self.random(rng)][rng.choice(3, p=[0.45, 0.45, 0.1])]

    def decode(self, genome):
        return genome


class Barren(Stubborn):
    def random(self, rng):
        return np.zeros(self.shape, int)


@pytest.mark.parametrize(
    "settings",
    [
        {"encoding": "cppn", "size": 4},
        {"encoding": Stubborn, "size": 3},
        {"encoding": "sims", "task": "swim", "size": 4},
        {"encoding": "ctrnn", "body": "arch"},
    ],
)
def test_children_are_usable_and_unlike_their_parent_and_each_other(settings):
    nursery, rng = Nursery(resolve(settings), workers=1), np.random.default_rng(0)
    parent = nursery.litter(None, 1, False, rng)[0]
    family = [nursery.creature(each) for each in (parent, *nursery.litter(parent, 1, False, rng))]
    assert [each.fault for each in family] == [None] * 10
    assert all(nursery.experiment.space.distance(*pair) for pair in combinations(family, 2))


def test_a_stronger_mutation_goes_further():
    nursery = Nursery(resolve({"encoding": "biomorph"}), workers=1)
    parent = np.array([2, 3, -2, 4, 5, 4, 5, 4, 5], np.int8)

    def steps(strength):
        litter = nursery.litter(parent.tobytes(), strength, True, np.random.default_rng(0))
        return np.median([abs(np.frombuffer(each, np.int8) - parent).sum() for each in litter])

    assert (steps(1), steps(10) > 4) == (1, True)


def test_an_encoding_that_makes_nothing_usable_says_so(tmp_path):
    with start(tmp_path, encoding=Barren, size=2) as breeding:
        assert ask(breeding.url, "/litters/1/1/strip-0")[:2] == (400, b"the body is empty")


def test_a_learned_map_is_bred_from_the_folders_own_copy(finished_run, tmp_path):
    path = tmp_path / "m.safetensors"
    amble.train([finished_run], path, encoding_options=BRIEF_TRAINING)
    start(tmp_path / "a", map=path, world=BRIEF_WORLD).close()
    start(tmp_path / "a", map=path, world=BRIEF_WORLD).close()
    path.unlink()
    with start((tmp_path / "a").rename(tmp_path / "b")) as breeding:
        assert ask(breeding.url, "/litters/1/1/breed", "")[0] == 303
        assert (
            Image.open(io.BytesIO(ask(breeding.url, "/litters/2/1/strip-11")[1])).format == "JPEG"
        )


def test_saving_writes_files_that_open_and_replaces_none(served):
    saved = served.folder / "saved"
    for _ in range(2):
        ask(served.url, "/litters/1/3/save", "")
    assert {path.name for path in saved.iterdir()} == {
        f"litter-1-child-3.{s}" for s in ("json", "svg")
    }
    assert (saved / "litter-1-child-3.svg").read_bytes() == ask(served.url, "/litters/1/3/picture")[
        1
    ]
    speed = amble.evaluate([amble.load(saved / "litter-1-child-3.json")])[0].speed_m_s
    assert ask(served.url, "/litters/1/3/caption")[1].startswith(b"%.3g mm/s" % (1000 * speed))
    (saved / "litter-1-child-3.svg").write_text("mine")
    ask(served.url, "/litters/1/3/save", "")
    assert (saved / "litter-1-child-3.svg").read_text() == "mine"
    assert (saved / "litter-1-child-3-2.svg").exists()
    page = ask(served.url, "/litters/1")[1]
    assert b"/&lt;b&gt;/saved" in page


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid"},
        {"Host": "other.invalid:{port}", "Origin": "http://other.invalid:{port}"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:{port}0"},
        {"Origin": "null"},
        {"Referer": "http://127.0.0.1:{port}.other.invalid/"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(served, headers):
    port, before = urlsplit(served.url).port, contents(served.folder)
    headers = {name: value.format(port=port) for name, value in headers.items()}
    assert ask(served.url, "/litters/1", **headers)[0] == 403
    assert ask(served.url, "/litters/1/1/breed", "strength=2", **headers)[0] == 403
    assert contents(served.folder) == before


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/litters/1/1/breed", "", {"Origin": None}, 403),
        ("/litters/1/1/breed", None, {}, 405),
        ("/litters/1/1/save?strength=3", None, {}, 405),
        ("/controls", "", {"Content-Length": "1025"}, 413),
        ("/controls", "", {"Content-Length": "-1"}, 411),
        ("/controls", "{}", {"Content-Type": "text/plain"}, 415),
        ("/litters/1/1/breed", "strength=11", {}, 400),
        ("/litters/1/1/evolve", "evaluations=nan", {}, 400),
        ("/controls", "strenght=2", {}, 400),
        ("/litters/1/0/save", "", {}, 400),
        ("/litters/99/1/breed", "", {}, 404),
        ("/litters/1/runs/litter-9/resume", "", {}, 404),
        ("/../breeding.toml", None, {}, 404),
        ("/litters/1/1/strip-12", None, {}, 404),
        ("/litter.html", None, {}, 404),
    ],
)
def test_a_bad_request_changes_nothing(served, path, body, headers, status):
    before = contents(served.folder)
    answer, _, sent = ask(served.url, path, body, **headers)
    assert (answer, contents(served.folder)) == (status, before)
    assert "frame-ancestors 'none'" in sent["Content-Security-Policy"]


def test_it_listens_on_loopback_alone_and_answers_to_localhost(served):
    port = urlsplit(served.url).port
    sockets = [each.laddr for each in psutil.Process().net_connections() if each.status == "LISTEN"]
    assert [each.ip for each in sockets if each.port == port] == ["127.0.0.1"]
    assert ask(served.url, "/litters/1", Host=f"localhost:{port}")[0] == 200


def test_a_folder_or_a_port_that_is_in_use_is_refused(served, tmp_path):
    with pytest.raises(amble.InputError, match="in use"):
        start(served.folder)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ValueError, match="listen"):
        start(tmp_path / "new", port=taken.getsockname()[1])
    assert not (tmp_path / "new").exists()


def test_a_breeding_goes_on_after_ctrl_c_as_if_it_had_not_stopped(tmp_path):
    command = [*AMBLE, "breed", "--encoding", "biomorph", "--no-browser", "--out", tmp_path / "a"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            ask(process.stdout.readline().strip(), "/litters/1/2/breed", "strength=3")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    with pytest.raises(amble.InputError, match="another size"):
        start(tmp_path / "a", encoding="biomorph", size=5)
    with start(tmp_path / "a") as again, start(tmp_path / "b", encoding="biomorph") as unbroken:
        assert ask(again.url, "/")[2]["Location"] == "/litters/2"
        ask(unbroken.url, "/litters/1/2/breed", "strength=3")
        for breeding in (again, unbroken):
            ask(breeding.url, "/litters/2/5/breed", "")
    first, second = ((tmp_path / name / "litters/3.json").read_text() for name in "ab")
    assert first == second


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"previous": 1}, "missing"),
        ({"children": ["?"] * 9}, "base64"),
        ({"version": 2}, "version"),
    ],
)
def test_a_damaged_litter_is_refused_by_name(tmp_path, change, cause):
    start(tmp_path, encoding="biomorph").close()
    path = tmp_path / "litters/1.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(amble.InputError, match=rf"1\.json.*{cause}"):
        start(tmp_path)


def test_a_folder_imports_nothing_unless_it_is_trusted(tmp_path):
    (tmp_path / "breeding.toml").write_text("encoding = 'stranger:Code'")
    with pytest.raises(amble.InputError, match="--trust"):
        start(tmp_path)
