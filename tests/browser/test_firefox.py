"""The main paths again, in Firefox. Playwright cannot drive a stock one, so Marionette does."""

import os
import shutil
import socket

import pytest
from built_site import DECKS
from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

PATIENCE = 120  # seconds
IN_VIEW = """const box = document.querySelector(arguments[0])?.getBoundingClientRect();
    return Boolean(box && box.height && box.top >= 0 && box.bottom <= innerHeight);"""


class Firefox(Marionette):
    def until(self, script, *arguments):
        def holds(_):
            return self.execute_script(script, script_args=arguments, sandbox=None)

        return Wait(self, timeout=PATIENCE).until(holds, message=script)

    def open(self, address):
        self.navigate(address)
        self.until("return document.querySelector('mjx-container') !== null")

    def find(self, selector):
        self.until("return document.querySelector(arguments[0]) !== null", selector)
        return self.find_element("css selector", selector)

    def press(self, selector):
        element = self.find(selector)
        self.execute_script(
            "arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", [element]
        )
        element.click()


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory, downloads):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not on PATH.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = str(tmp_path_factory.mktemp("firefox") / "log")
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    browser = Firefox(bin=program, headless=True, port=port, gecko_log=log, prefs=prefs)
    browser.start_session()
    browser.set_window_rect(width=1280, height=900)
    yield browser
    browser.quit(in_app=False, clean=True)


def test_a_derivation_is_checked_and_survives_a_reload(firefox, disk):
    firefox.open(f"{disk}chapters/03-exponential.html")
    step = "#practice-exponential [data-step=estimator]"
    firefox.press("#practice-exponential .practice-start")
    firefox.find(f"{step} textarea").send_keys("n/θ = S" + Keys.ENTER + "θ = S/n")
    firefox.press(f"{step} button.primary")
    firefox.find(f"{step} .is-answer[data-state=false] mjx-container")
    firefox.refresh()
    assert "upside down" in firefox.find(f"{step}[data-status=wrong] [role=status]").text


def test_a_search_ends_with_the_word_in_view(firefox, server):
    firefox.open(f"{server}search.html?q=Jensen")
    firefox.press("#search-results a[href*='02-geometric']")
    firefox.find(".found mark")
    firefox.find("article .math mjx-container")
    assert firefox.until(IN_VIEW, ".found mark")


def test_a_reload_keeps_the_place_and_the_open_folds(firefox, server):
    firefox.open(f"{server}chapters/02-geometric.html")
    firefox.press("details.side-road > summary")
    firefox.press("details.solution > summary")
    # Marionette's own refresh is a forced one, which forgets the place.
    firefox.execute_script("document.body.id = 'before'; location.reload()")
    firefox.find("body:not(#before) details.side-road[open] mjx-container")
    assert firefox.until(IN_VIEW, "details.solution[open] > summary")


def test_from_disk_a_slider_moves_and_the_notebook_downloads(firefox, disk, site, downloads):
    firefox.open(f"{disk}chapters/02-geometric.html")
    before = firefox.find(".mle-slider img").get_attribute("src")
    firefox.find(".mle-slider input:enabled").send_keys(Keys.ARROW_RIGHT)
    assert firefox.until(
        "return document.querySelector('.mle-slider img').src !== arguments[0]", before
    )

    firefox.find("a[download]").click()
    saved, offered = downloads / "02-geometric.ipynb", site / "notebooks" / "02-geometric.ipynb"
    wait = Wait(firefox, timeout=PATIENCE)
    assert wait.until(lambda _: saved.exists() and saved.read_bytes() == offered.read_bytes())


def test_a_deck_turns_its_slides(firefox, disk):
    firefox.open(f"{disk}{DECKS[0]}.html")
    first = firefox.find(".reveal.ready section.present").text
    firefox.find("body").send_keys(Keys.ARROW_RIGHT)
    assert Wait(firefox, PATIENCE).until(lambda _: firefox.find("section.present").text != first)
