"""The breeding page, used in Chromium by mouse and by keyboard."""

import json
import threading
from base64 import b64decode
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import BRIEF_WORLD
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import amble

PICTURES = "return [...document.querySelectorAll('.litter canvas.playing')].map(c => c.toDataURL())"


@pytest.fixture
def opened(browser, tmp_path):
    breedings = []

    def open_page(**settings):
        breedings.append(amble.breed(out=tmp_path / "b", browser=False, wait=False, **settings))
        browser.set_window_size(1300, 800)
        browser.get_log("browser")
        browser.get(breedings[0].url)
        return breedings[0]

    yield open_page
    browser.get("about:blank")
    breedings[0].close()


def until(browser, condition):
    """A page that is being replaced cannot be read."""
    return WebDriverWait(browser, 180, 0.05, [WebDriverException]).until(lambda _: condition())


def then(browser, deed):
    """Do something that loads a page, and return that page's heading."""
    browser.execute_script("window.old = true")
    deed()
    loaded = "return !window.old && document.readyState == 'complete'"
    until(browser, lambda: browser.execute_script(loaded))
    return browser.find_element(By.TAG_NAME, "h1").text


def click(browser, id_):
    return then(browser, browser.find_element(By.ID, id_).click)


def press(browser, *keys):
    return then(browser, ActionChains(browser).send_keys(*keys).perform)


def litter(breeding, number):
    return json.loads((breeding.folder / f"litters/{number}.json").read_text())


def test_nine_walkers_move_and_a_click_breeds_from_one(browser, opened):
    breeding = opened(size=4)
    assert click(browser, "breed-4").startswith("Litter 2 generation 2")
    assert litter(breeding, 2)["parent"] == litter(breeding, 1)["children"][3]
    until(browser, lambda: len(browser.find_elements(By.CSS_SELECTOR, ".litter .playing")) == 9)
    first = browser.execute_script(PICTURES)
    assert len(set(first)) == 9
    until(browser, lambda: not set(first) & set(browser.execute_script(PICTURES)))
    fetched = browser.execute_script("return performance.getEntriesByType('resource')")
    assert {each["name"].startswith(breeding.url) for each in fetched} == {True}
    assert browser.get_log("browser") == []
    browser.set_window_size(500, 800)
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_it_works_by_keyboard_and_survives_a_reload(browser, opened):
    breeding = opened(encoding="biomorph15")
    assert press(browser, "+", "+", Keys.RIGHT, Keys.RIGHT, Keys.DOWN, Keys.ENTER)[:8] == "Litter 2"
    assert litter(breeding, 2)["parent"] == litter(breeding, 1)["children"][4]
    focused = browser.switch_to.active_element
    assert focused.accessible_name == "Breed from child 5"
    assert focused.value_of_css_property("outline-style") == "solid"
    press(browser, Keys.TAB, Keys.SPACE)
    assert browser.switch_to.active_element.accessible_name == "Saved child 5"
    assert (breeding.folder / "saved/litter-2-child-5.svg").exists()
    assert press(browser, "7").startswith("Litter 3 generation 3")
    assert press(browser, "n").startswith("Litter 4 generation 3")
    assert [press(browser, key)[:8] for key in "bbf"] == ["Litter 3", "Litter 2", "Litter 3"]
    ActionChains(browser).send_keys("+").perform()
    until(browser, lambda: '"strength":4' in (breeding.folder / "controls.json").read_text())
    assert then(browser, browser.refresh).startswith("Litter 3")
    assert browser.find_element(By.ID, "strength").get_property("value") == "4"
    assert browser.execute_script("return [...document.images].every(i => i.naturalWidth)")
    controls = browser.find_elements(By.CSS_SELECTOR, "a, input, button:not([hidden])")
    assert all(control.accessible_name for control in controls)


def test_a_creature_is_handed_to_a_run_whose_champion_can_be_bred_from(browser, opened):
    breeding = opened(encoding="biomorph", size=4, world=BRIEF_WORLD, evaluations=40, video=False)
    name = "litter-1-child-2"
    click(browser, "evolve-2")
    assert str(breeding.folder / "runs" / name) in browser.find_element(By.ID, "runs").text
    click(browser, name)
    assert browser.find_element(By.ID, "runs").text.startswith("Stopped.")
    click(browser, name)
    until(browser, lambda: browser.find_element(By.ID, "runs").text.startswith("Finished."))
    run = amble.resume(breeding.folder / "runs" / name, 41, workers=1, progress=False)
    assert run.individuals[0].genome == b64decode(litter(breeding, 1)["children"][1])
    assert click(browser, name).startswith("Litter 2")
    assert b64decode(litter(breeding, 2)["parent"]) == run.individuals[run.champion.id].genome


def test_a_page_from_another_server_can_neither_read_nor_breed(browser, opened, tmp_path):
    breeding = opened(encoding="biomorph")
    (tmp_path / "index.html").write_text(
        f'<img src="{breeding.url}litters/1/1/picture">'
        f'<form method="post" action="{breeding.url}litters/1/1/breed"><button id="go">Go</button>'
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        browser.get(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert browser.find_element(By.TAG_NAME, "img").get_property("naturalWidth") == 0
    click(browser, "go")
    assert "Other sites may not" in browser.page_source
    assert not (breeding.folder / "litters/2.json").exists()
