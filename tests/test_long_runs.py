"""What must not grow with a run, counted and never timed; and what a shared commit must keep."""

import json
import math
import shutil
import sqlite3
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble.creatures.files import to_json
from amble.creatures.spaces import BodySpace
from amble.runs import digests, schema
from amble.runs.defaults import resolve
from amble.runs.history import evaluations_in, recording
from amble.runs.loop import generations
from amble.runs.paging import History, Individuals
from amble.runs.store import Store, open_store
from amble.search import SEARCHES

OLD = Path(__file__).parent / "data" / "format-4" / "table-map-elites"
BITS = {"task": "onemax", "size": 8, "search_options": {"population": 6}}


@contextmanager
def running(folder, **settings):
    """The store, and the run's generations, each made as it is asked for."""
    experiment = resolve(settings)
    folder.mkdir(exist_ok=True)
    with open_store(folder / "run.sqlite") as store:
        if not store.version:
            store.create(experiment=experiment.settings())
        with recording(store, folder / "history.csv") as record:
            rows = generations(experiment, store, folder, 1, print)
            yield store, ((record(), row)[1] for row in rows)


def finish(folder, **settings):
    with running(folder, **settings) as (_, rows):
        list(rows)
    return list(amble.open_run(folder).individuals), (folder / "history.csv").read_text()


@pytest.fixture
def _no_timed_commits(monkeypatch):
    monkeypatch.setattr("amble.runs.store.COMMIT_EVERY_S", math.inf)


def pages_of(path):
    return np.fromfile(path, np.uint8).reshape(-1, 4096)


@pytest.mark.usefixtures("_no_timed_commits")
def test_a_late_generation_takes_the_database_no_more_steps_or_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "BATCH", 1000)
    settings = {"task": "table", "size": 4, "search": "map-elites", "evaluations": 4000}
    with running(tmp_path, search_options={"population": 100}, **settings) as (store, rows):

        def cost_after(skipped):
            list(islice(rows, skipped))
            store.commit()
            before, steps = pages_of(tmp_path / "run.sqlite"), []
            store._db.set_progress_handler(lambda: steps.append(1), 10)
            next(rows)
            store._db.set_progress_handler(None, 0)
            store.commit()
            after = pages_of(tmp_path / "run.sqlite")[: len(before)]
            return len(steps), (before != after).any(axis=1).sum()

        (early_steps, early_pages), (late_steps, late_pages) = cost_after(3), cost_after(33)
        assert late_steps < 1.1 * early_steps
        assert late_pages <= early_pages + 4  # Each table's tree may have gained a level.
        assert store._db.execute("SELECT count(*) FROM recent").fetchone()[0] <= 1000


def test_a_repeat_is_known_whether_its_digest_is_filed_or_still_waiting(tmp_path, monkeypatch):
    whole = finish(tmp_path / "whole", evaluations=300, **BITS)
    monkeypatch.setattr(digests, "BATCH", 20)
    for budget in (45, 46, 131):
        finish(tmp_path / "pieces", evaluations=budget, **BITS)
    assert finish(tmp_path / "pieces", evaluations=300, **BITS) == whole
    distinct = {each.phenotype.tobytes() for each in whole[0]}
    assert amble.open_run(tmp_path / "pieces").history[-1].simulations == len(distinct) < 150


def test_digests_that_begin_alike_are_told_apart(tmp_path, monkeypatch):
    whole = finish(tmp_path / "whole", evaluations=60, **BITS)
    monkeypatch.setattr("amble.runs.judging.digest_of", lambda data: bytes(15) + data)
    assert finish(tmp_path / "alike", evaluations=60, **BITS) == whole


@pytest.mark.usefixtures("_no_timed_commits")
def test_quick_generations_share_a_commit_and_lock_no_reader_out(tmp_path, monkeypatch):
    monkeypatch.setattr("amble.runs.store._WAIT_FOR_READERS_S", 0)
    large = {"task": "table", "size": 1000, "evaluations": 900}  # Several times the page cache.
    with running(tmp_path, search_options={"population": 30}, **large) as (store, rows):
        list(islice(rows, 20))
        assert (
            amble.open_run(tmp_path).evaluations == evaluations_in(tmp_path / "history.csv") == 30
        )
        monkeypatch.setattr(store, "_commit_due", 0)
        next(rows)
        assert (
            amble.open_run(tmp_path).evaluations == evaluations_in(tmp_path / "history.csv") == 630
        )
    assert {path.name for path in tmp_path.iterdir()} == {"run.sqlite", "history.csv"}


@pytest.mark.usefixtures("_no_timed_commits")
@pytest.mark.parametrize(("step", "kept"), [("known_result", 30), ("_set_facts", 6)])
def test_ctrl_c_keeps_whole_generations_only(tmp_path, monkeypatch, step, kept):
    def interrupt(*_):
        raise KeyboardInterrupt

    def stop_in_the_sixth():
        with monkeypatch.context() as patch, running(cut, evaluations=60, **BITS) as (_, rows):
            list(islice(rows, 5))
            patch.setattr(Store, step, interrupt)
            next(rows)

    cut = tmp_path / "cut"
    with pytest.raises(KeyboardInterrupt):
        stop_in_the_sixth()
    assert amble.open_run(cut).evaluations == evaluations_in(cut / "history.csv") == kept
    whole = finish(tmp_path / "whole", evaluations=60, **BITS)
    assert finish(cut, evaluations=60, **BITS) == whole


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:0],
        lambda lines: lines[:2],
        lambda lines: [*lines[:6], lines[6][:5]],
        lambda lines: lines[:3] + lines[4:],
        lambda lines: [*lines, "9,60,0,0,1,1,1,1\n"],
        lambda lines: [line.replace(",", ";") for line in lines],
    ],
    ids=["empty", "behind", "torn", "gap", "ahead", "edited"],
)
def test_history_csv_is_mended(tmp_path, damage):
    _, text = finish(tmp_path / "cut", evaluations=50, **BITS)
    (tmp_path / "cut" / "history.csv").write_text("".join(damage(text.splitlines(keepends=True))))
    whole = finish(tmp_path / "whole", evaluations=70, **BITS)
    assert finish(tmp_path / "cut", evaluations=70, **BITS) == whole


def test_history_csv_comes_back_if_it_is_deleted_under_a_live_run(tmp_path):
    with running(tmp_path / "cut", evaluations=70, **BITS) as (_, rows):
        list(islice(rows, 4))
        (tmp_path / "cut" / "history.csv").unlink()
        list(rows)
    _, whole = finish(tmp_path / "whole", evaluations=70, **BITS)
    assert (tmp_path / "cut" / "history.csv").read_text() == whole


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    finish(folder, task="table", size=4, search="one-plus-one", evaluations=300)
    with open_store(folder / "run.sqlite") as store:
        return folder, store.history()


def opened(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(History, "page", 20)
        return amble.open_run(folder)


@given(st.slices(271))
def test_a_history_on_disk_slices_as_a_list_does(long_run, part):
    folder, rows = long_run
    assert opened(folder).history[part] == rows[part]


def test_a_history_on_disk_answers_as_the_whole_list_would(long_run):
    folder, rows = long_run
    history = opened(folder).history
    assert history == rows != history[1:]
    assert (history[3], history[-1], [*reversed(history)]) == (rows[3], rows[-1], rows[::-1])
    assert history.outline(30) == [*rows[:-1:10], rows[-1]]
    assert history.outline(300) == rows
    assert [row.evaluations for row in history.at("evaluations", [29, 30, 99.5, 1e9])] == [
        *(0, 30, 99, 300)
    ]
    firsts = {row.best_id: row for row in rows[::-1]}
    assert history.records() == sorted(firsts.values())


def test_a_lineage_follows_first_parents_from_page_to_page(long_run, monkeypatch):
    monkeypatch.setattr(Individuals, "page", 4)
    everyone = amble.open_run(long_run[0]).individuals
    line = list(everyone.lineage(-1))
    assert (line[0].id, line[-1].parents) == (299, ())
    assert [everyone[each.parents[0]] for each in line[:-1]] == line[1:]
    assert len(line) > 9


def test_opening_and_resuming_read_only_the_end_of_the_history(long_run, tmp_path, monkeypatch):
    folder, read, history = shutil.copytree(long_run[0], tmp_path / "run"), [], Store.history

    def counted(*arguments):
        read.extend(rows := history(*arguments))
        return rows

    monkeypatch.setattr(Store, "history", counted)
    assert opened(folder).summary["generations"] == 271
    with running(folder, task="table", size=4, search="one-plus-one", evaluations=305) as (_, rows):
        list(rows)
    assert len(read) < 30


@pytest.mark.parametrize("search", sorted(SEARCHES.keys() - {"cooperative"}))
def test_a_search_stores_no_more_late_than_early(search):
    options = {"population": 6} | {"novelty": {"archive": 10}, "map-elites": {"cells": 2}}.get(
        search, {}
    )
    settings = {"task": "table", "size": 4}
    if search == "neat":
        settings = {"task": "voxels", "size": 3, "fitness": np.count_nonzero}
    experiment = resolve(settings | {"search": search, "search_options": options})
    with open_store(":memory:") as store:
        store.create()
        rows = islice(generations(experiment, store, Path(), 1, print), 80)
        sizes = [len(json.dumps(store.fact("search"))) for _ in rows]
    assert max(sizes[40:]) < 1.3 * max(sizes[:40])


def version_in(folder):
    with closing(sqlite3.connect(folder / "run.sqlite")) as database:
        return schema.version_of(database)


def test_an_earlier_format_changes_only_when_added_to_and_only_as_a_whole(tmp_path, monkeypatch):
    folder = shutil.copytree(OLD, tmp_path / "run")
    before = amble.open_run(folder)
    everyone, elites = list(before.individuals), dict(before.archive)
    assert (folder / "run.sqlite").read_bytes() == (OLD / "run.sqlite").read_bytes()
    settings = before.experiment.settings() | {"evaluations": 60}
    with monkeypatch.context() as patch:
        patch.setattr(schema, "create_tables", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            finish(folder, **settings)
    assert (version_in(folder), dict(amble.open_run(folder).archive)) == (4, elites)
    longer = finish(folder, **settings)
    assert (version_in(folder), longer[0][:24]) == (5, everyone[:24])
    fresh = finish(tmp_path / "fresh", **settings)
    assert [each.parents for each in longer[0]] == [each.parents for each in fresh[0]]
    assert amble.open_run(folder).summary["simulations"] == len({e._phenotype for e in longer[0]})


@pytest.mark.parametrize("encoding", ["direct", "biomorph"])
def test_a_run_decodes_no_genome_twice_running(encoding, monkeypatch):
    settings = {"task": "voxels", "fitness": np.count_nonzero, "size": 5, "evaluations": 90}
    experiment, decoded = resolve(settings | {"encoding": encoding}), []
    kind = type(experiment.new_encoding(experiment.space))
    decode = kind.decode
    monkeypatch.setattr(kind, "decode", lambda e, g: decoded.append(g.tobytes()) or decode(e, g))
    with open_store(":memory:") as store:
        store.create()
        list(generations(experiment, store, Path(), 1, print))
    assert len(decoded) == len(set(decoded)) > 60


@given(st.tuples(*[st.integers(1, 11)] * 3))
def test_a_stored_body_is_its_creature_file(shape):
    body = amble.VoxelCreature(np.random.default_rng(shape).integers(5, size=shape))
    assert BodySpace(11).to_bytes(body) == to_json(body).encode()
