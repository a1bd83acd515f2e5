"""The page, as a reader gets it: copied alone to another folder, and opened in Chromium."""

import csv
import shutil
from statistics import median
from xml.etree import ElementTree

import imageio_ffmpeg
import pytest
from conftest import BRIEF_TRAINING, BRIEF_WORLD
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import amble

NAME = '<img src=x onerror="document.title=1">$\\a$'


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    learned = {"name": NAME, "encoding": "bottleneck", "encoding_options": BRIEF_TRAINING}
    return amble.compare(
        ["direct", learned],
        runs=3,
        size=4,
        evaluations=90,
        world=BRIEF_WORLD,
        out=tmp_path_factory.mktemp("report") / "all",
        workers=1,
        progress=False,
    )


@pytest.fixture
def page(browser, done, tmp_path):
    browser.set_window_size(1100, 9000)
    browser.get(shutil.copy(done.folder / "report.html", tmp_path / "alone.html").as_uri())
    return browser


def numbers(folder, name):
    with (folder / "report" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def cells(page, table):
    rows = page.find_elements(By.CSS_SELECTOR, f"table.{table} tbody tr")
    return [[cell.text for cell in row.find_elements(By.TAG_NAME, "td")] for row in rows]


def test_the_page_is_whole_with_its_verdict_first_and_its_clips_playing(page, done):
    assert page.find_element(By.TAG_NAME, "h2").text == "Too few runs to tell."
    widths = page.execute_script("return [...document.images].map(i => i.naturalWidth)")
    assert (len(widths), all(widths)) == (6, True)
    playing = "return [...document.querySelectorAll('video')].filter(v => v.played.length).length"
    WebDriverWait(page, 30).until(lambda _: page.execute_script(playing) == 1 + 2 * 3)
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.get_log("browser") == []
    assert f"amble {amble.__version__}" in page.find_element(By.ID, "versions").text
    assert str(done.folder.parent) not in page.page_source


def test_the_page_shows_the_tables_numbers_and_names_as_text(page, done):
    shown = {(method, int(seed)): rest for method, seed, *rest in cells(page, "runs")}
    assert len(shown) == len(done.rows) == 9
    for row in done.rows:
        speed, lengths = map(float, shown[row.method, row.seed][:2])
        length_m = amble.load(done.folder / row.champion).extent.max() / 1000
        assert speed == pytest.approx(row.audited_speed_m_s, rel=0.006)
        assert lengths == pytest.approx(row.audited_speed_m_s / length_m, abs=0.006)
    for row, pair in zip(cells(page, "tests"), done.tests, strict=True):
        assert (row[:2], float(row[6])) == ([pair.first, pair.second], pytest.approx(pair.p_holm))
    assert NAME in [row[0] for row in cells(page, "evolvability")]
    assert page.title == "all: an amble comparison"


def test_the_page_fits_a_phone(page):
    page.set_window_size(500, 900)
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_the_saved_numbers_follow_from_the_runs(done):
    for row in numbers(done.folder, "medians"):
        own = [each for each in done.rows if each.method == row["method"]]
        speeds = [each.audited_speed_m_s for each in own]
        assert [float(row[key]) for key in ("low", "median", "high")] == sorted(speeds)
        runs = [amble.open_run((done.folder / each.champion).parent) for each in own]
        for point in numbers(done.folder, "curves"):
            if (point["method"], point["axis"]) == (row["method"], "evaluations"):
                known = [
                    [g for g in run.history if g.evaluations <= float(point["x"])] for run in runs
                ]
                assert float(point["median"]) == median(h[-1].best_speed_m_s for h in known)
    figures = {path.stem: ElementTree.parse(path) for path in done.folder.glob("report/*.svg")}
    assert set(figures) == {"scores", "evaluations", "time", "signature", "walks"}
    assert imageio_ffmpeg.count_frames_and_secs(done.folder / "race.mp4")[0] == 30


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"world": {**BRIEF_WORLD, "gravity": 1e30}, "size": 2}, "No body could be simulated"),
        ({"world": BRIEF_WORLD, "vary": "size=2,3", "video": False}, "Every condition together"),
        ({"task": "table", "size": 5, "baseline": False}, "nothing to test"),
    ],
)
def test_unusual_comparisons_get_a_page_too(tmp_path, settings, words):
    amble.compare("direct", runs=1, evaluations=8, out=tmp_path, workers=1, **settings)
    text = (tmp_path / "report.html").read_text("utf-8")
    assert (words in text, "<video" in text, " nan" in text) == (True, False, False)
