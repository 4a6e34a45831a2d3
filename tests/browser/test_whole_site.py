"""What concerns the site as a whole: its way in, search, links, downloads and weight."""

import re
from functools import cache
from html import unescape
from inspect import getdoc
from io import BytesIO
from pkgutil import resolve_name
from urllib.parse import unquote, urldefrag, urljoin
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup
from built_site import DECKS, PAGES, PHONE, SITE, Watch
from playwright.sync_api import expect
from pypdf import PdfReader

import mlecourse as mle
from booktools import chromium

CHAPTER = "chapters/02-geometric.html"


@cache
def parse(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


def test_the_sites_address_leads_to_the_front_page(tab, base):
    tab.goto(f"{base}index.html")
    expect(tab.locator("article h1")).to_contain_text("Maximum Likelihood for Econometrics")


def test_a_chapter_gives_its_notebook_and_the_whole_workbook(untypeset_tab, base):
    """tests/test_environments.py runs these notebooks."""
    tab = untypeset_tab
    tab.goto(base + CHAPTER)
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download notebook").click()
    assert download.value.suggested_filename == "02-geometric.ipynb"
    offered = SITE / "notebooks" / "02-geometric.ipynb"
    assert download.value.path().read_bytes() == offered.read_bytes()

    with tab.expect_download() as download:
        tab.locator("#exercises").get_by_role("link", name="the workbook").click()
    with ZipFile(download.value.path()) as archive:
        wheel = archive.read("workbook/requirements.txt").decode().split("./")[1].split()[0]
        assert {f"workbook/{wheel}", "workbook/02-geometric.ipynb"} <= set(archive.namelist())


@pytest.fixture(scope="module")
def dark_phone(new_tab, server):
    """A chapter in the dark theme on a phone, and the files that it has loaded."""
    with new_tab(PHONE) as tab:
        watch = Watch(server).attach(tab)
        tab.emulate_media(color_scheme="dark")
        chromium.open_page(tab, server + CHAPTER)
        yield tab, watch.loaded


def test_site_carries_little_that_is_never_loaded(dark_phone, site):
    _, loaded = dark_phone
    files = (path for path in (site / "_static").rglob("*") if path.is_file())
    idle = {path for path in files if path.relative_to(site).as_posix() not in loaded}
    # Fonts are fetched as formulas need them; a script's licence notice must travel with it.
    idle = {path for path in idle if path.suffix not in (".woff", ".woff2", ".txt")}
    idle = {path for path in idle if path.parent.name not in ("practice", "search")}  # on demand
    assert sum(path.stat().st_size for path in idle) < 10_000, idle


def test_only_the_listed_pages_are_built(site):
    built = {path.relative_to(site).with_suffix("").as_posix() for path in site.rglob("*.html")}
    assert built == {*PAGES, *DECKS, "index", "search"}


def attributes(page, tag, name):
    """Each value of an attribute in a page. Parsing every page would take ten times as long."""
    found = re.findall(rf'<{tag}\b[^<>]*?\s{name}="([^"]*)"', page.read_text(encoding="utf-8"))
    return set(map(unescape, found))


def test_every_link_within_the_site_arrives(site):
    pages = [site / f"{name}.html" for name in PAGES]
    places = {(page.as_uri(), place) for page in pages for place in attributes(page, r"\w+", "id")}
    places |= {(path.as_uri(), "") for path in site.rglob("*")}
    for page in pages:
        targets = {urljoin(page.as_uri(), link) for link in attributes(page, "a", "href")}
        local = [urldefrag(target) for target in targets if target.startswith("file:")]
        assert len(local) > len(PAGES)
        assert {(file, unquote(place)) for file, place in local} - places == set(), page.name


def test_reference_covers_the_public_names(site):
    ids = {tag["id"] for tag in parse(site / "chapters/reference.html").select("dt[id]")}
    for module in (mle, mle.plots):
        names = (name for name in module.__all__ if callable(getattr(module, name)))
        assert {f"{module.__name__}.{name}" for name in names} - ids == set()


def test_each_entry_of_the_reference_opens_with_its_docstrings_own_words(site):
    page = parse(site / "chapters/reference.html")
    for entry in page.select("dl.py.property > dt[id]"):
        opening = getdoc(resolve_name(entry["id"])).splitlines()[0]
        shown = entry.find_next_sibling("dd").p.text
        assert re.sub(r"\W", "", opening) in re.sub(r"\W", "", shown)
    # Two attributes on one line of a docstring come out as "title (name,)".
    fields = [field.text for field in page.select("dl.field-list li")]
    assert [text for text in fields if re.match(r"\w+ \(\w+,\)", text)] == []


def test_a_printed_chapter_has_dark_ink_open_folds_and_no_word_of_scrolling(dark_phone):
    tab, _ = dark_phone
    expect(tab.locator("div.math > mjx-container[tabindex='0']").first).to_be_attached()
    answer = tab.locator("details.answer > p").first
    words = answer.evaluate("p => p.firstChild.textContent").split()[:4]
    printed = "".join(page.extract_text() for page in PdfReader(BytesIO(tab.pdf())).pages)
    assert "".join(words) in "".join(printed.split())
    assert "Summary" in printed and "Scroll" not in printed
    expect(answer).to_be_hidden()
    tab.emulate_media(media="print")
    lightest = tab.locator("article :is(h1, h2, p, td, a, summary, pre, pre span)").evaluate_all(
        """all => Math.max(...all.map(e => getComputedStyle(e).color.match(/\\d+/g))
            .map(([r, g, b]) => 0.3 * r + 0.6 * g + 0.1 * b))"""
    )
    assert lightest < 110
