"""What must hold on every page.

Typesetting and laying out a chapter are slow. So each page is loaded once, from disk and from a
server by turns, and all its tests on a laptop come before those on a phone.
"""

import re
from dataclasses import dataclass

import nbformat
import pytest
from accessibility import COLOUR_RULES, violations
from built_site import CHAPTERS, LAPTOP, PAGES, PHONE, ROOT, Watch, source_cells, tagged
from playwright.sync_api import Page, expect

from booktools import chromium

# A command, a display's dollars, or dollars round something other than a price.
RAW_TEX = re.compile(r"\\[a-zA-Z(\[]+|\$\$|\$[^\s\d$][^$\n]*\$")
SCROLLING = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)"
PIXELS = """async image => {
    await image.decode();
    const canvas = document.createElement("canvas");
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL();
}"""
# The other chapters are made of the same elements as the one that is kept here.
EACH_KIND = {*PAGES, "search"} - set(CHAPTERS) | {"chapters/09-own-likelihood"}


@dataclass
class Visit:
    name: str
    tab: Page
    watch: Watch


@pytest.fixture(scope="module", params=[*PAGES, "search"])
def loaded(request, new_tab, server, disk):
    with new_tab(LAPTOP) as tab:
        watch = Watch(server if request.param_index % 2 else disk).attach(tab)
        chromium.open_page(tab, f"{watch.base}{request.param}.html")
        assert tab.locator("article details[open]").count() == 0
        chromium.unfold(tab)
        yield Visit(request.param, tab, watch)


@pytest.fixture
def visit(loaded):
    """The page with its folds open. No test may leave a script error or a stray request."""
    yield loaded
    faults, loaded.watch.faults = loaded.watch.faults, []
    assert faults == []


def show(tab, viewport):
    """A laptop has the light theme, and a phone the dark."""
    if tab.viewport_size == viewport:
        return
    theme = "dark" if viewport == PHONE else "light"
    tab.set_viewport_size(viewport)
    tab.emulate_media(color_scheme=theme)
    expect(tab.locator("html")).to_have_attribute("data-theme", theme)
    chromium.settle(tab)


def assert_maths_is_typeset(tab):
    errors = tab.locator("mjx-merror").evaluate_all("all => all.map(e => e.dataset.mjxError)")
    assert errors == []
    assert tab.locator(".math:not(:has(mjx-assistive-mml > math))").all_text_contents() == []
    prose = tab.evaluate(
        """() => {
            const body = document.body.cloneNode(true);
            body.querySelectorAll("pre, code, script, style, .math").forEach(e => e.remove());
            return document.title + body.textContent;
        }"""
    )
    assert RAW_TEX.findall(prose) == []


def test_maths_is_typeset_with_mathml(visit):
    assert_maths_is_typeset(visit.tab)
    if visit.name in CHAPTERS:
        assert visit.tab.locator("article math").count() > 0


def test_no_code_scrolls_sideways_on_a_laptop(visit):
    show(visit.tab, LAPTOP)
    assert visit.tab.locator("article pre").evaluate_all(SCROLLING) == []


def test_figures_have_numbered_captions_and_their_alt_text(visit):
    assert visit.tab.locator("article .cell_output img:not(figure img)").count() == 0
    cells = [cell for cell in source_cells(visit.name) if "mystnb" in cell.metadata]
    assert visit.tab.locator("article .cell_output figure").count() == len(cells)
    for number, cell in enumerate(cells, start=1):
        figure = visit.tab.locator(f"figure#{cell.id}")
        picture = figure.locator("[role=img], img").first
        alt = picture.get_attribute("aria-label") or picture.get_attribute("alt")
        assert alt == cell.metadata.mystnb.image.alt
        assert not RAW_TEX.search(alt)
        assert figure.locator("img").evaluate("image => image.naturalWidth") > 0
        assert figure.locator(".caption-text").text_content().strip()
        chapter = f"{CHAPTERS.index(visit.name) + 1}." if visit.name in CHAPTERS else ""
        label = figure.locator(".caption-number").text_content()
        assert label.strip() == f"Figure {chapter}{number}"


def test_sliders_move_by_keyboard(visit):
    show(visit.tab, LAPTOP)
    sliders = visit.tab.locator(".mle-slider").all()
    assert sliders or visit.name not in CHAPTERS
    for slider in sliders:
        assert len(slider.evaluate("e => e.outerHTML").encode()) < 150_000
        control, image = slider.get_by_role("slider"), slider.locator("img")
        readout = slider.locator("output")
        at_end = control.input_value() == control.get_attribute("max")
        text, source = readout.text_content(), image.get_attribute("src")
        picture = image.evaluate(PIXELS)
        control.press("ArrowLeft" if at_end else "ArrowRight")
        expect(image).not_to_have_attribute("src", source)
        assert readout.text_content() != text
        assert image.evaluate(PIXELS) != picture


def test_one_key_opens_each_numbered_exercises_solution_and_code(visit):
    show(visit.tab, LAPTOP)
    statements = tagged(visit.name, "exercise")
    assert statements or visit.name not in CHAPTERS
    labels = visit.tab.locator(".exercise .caption-number").all_text_contents()
    assert [label.strip() for label in labels] == [
        f"Exercise {CHAPTERS.index(visit.name) + 1}.{number + 1}"
        for number in range(len(statements))
    ]
    solutions = visit.tab.locator("details.solution").all()
    assert len(solutions) == visit.tab.locator(".tag_hint details").count() == len(statements)
    assert visit.tab.locator(".tag_solution:not(details.solution > *)").count() == 0
    assert visit.tab.locator("details.solution:not(:has(.tag_solution .cell_input))").count() == 0
    for solution in solutions[:1]:
        code = solution.locator(".tag_solution .cell_input").first
        solution.locator("summary").press("Enter")
        expect(code).to_be_hidden()
        solution.locator("summary").press("Enter")
        expect(code).to_be_visible()


def test_a_notebooks_page_offers_the_students_notebook(visit):
    source = ROOT / f"{visit.name}.ipynb"
    link = visit.tab.locator("a", has_text="Download notebook")
    assert link.count() == source.exists()
    if source.exists():
        with visit.tab.expect_download() as download:
            link.click()
        cells = nbformat.read(download.value.path(), as_version=4).cells
        hidden = {
            cell.id for tag in ("solution", "remove-cell") for cell in tagged(visit.name, tag)
        }
        assert not hidden & {cell.id for cell in cells}
        assert not re.search(r"```\{|:::|\{eq\}", "".join(cell.source for cell in cells))
    if visit.name in CHAPTERS:
        expect(visit.tab.locator("#exercises > p").first).to_contain_text(source.name)


def test_only_boxes_scroll_sideways_on_a_phone(visit):
    show(visit.tab, PHONE)
    assert visit.tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    cut_off = visit.tab.evaluate(
        """() => [...document.querySelectorAll("main, main *:not(mjx-container *)")]
            .filter(e => e.clientWidth > 1 && e.scrollWidth > e.clientWidth + 1)
            .filter(e => getComputedStyle(e).overflowX !== "visible")
            .filter(e => !(e.tabIndex === 0 && (
                e.matches("pre, .sig, .math, mjx-container") || e.querySelector("table"))))
            .map(e => e.outerHTML.slice(0, 200))"""
    )
    assert cut_off == []


def test_no_output_or_written_table_is_cut_off_on_a_phone(visit):
    show(visit.tab, PHONE)
    boxes = "article :is(.cell_output pre, .pst-scrollable-table-container:has(> table.table))"
    assert visit.tab.locator(boxes).evaluate_all(SCROLLING) == []
    unmarked = visit.tab.locator("article .text_html:has(table)").evaluate_all(
        """all => all.filter(e => e.scrollWidth > e.clientWidth + 1)
            .filter(e => !getComputedStyle(e, "::after").content.includes("Scroll"))
            .map(e => e.innerText)"""
    )
    assert unmarked == []


def test_the_page_comes_to_rest_on_a_phone(visit):
    show(visit.tab, PHONE)
    chromium.settle(visit.tab)
    heights = visit.tab.evaluate(
        """async () => {
            const heights = [];
            while (heights.length < 6) {
                await new Promise(requestAnimationFrame);
                heights.push(document.querySelector("article").offsetHeight);
            }
            return heights;
        }"""
    )
    assert len(set(heights)) == 1


def test_figures_keep_their_shape_on_a_phone(visit):
    show(visit.tab, PHONE)
    stretches = visit.tab.locator("article figure img:visible").evaluate_all(
        "images => images.map(i => (i.height / i.width) / (i.naturalHeight / i.naturalWidth))"
    )
    assert stretches == pytest.approx([1] * len(stretches), abs=0.02)


def test_contents_menu_opens_on_a_phone(visit):
    show(visit.tab, PHONE)
    last_entry = visit.tab.locator(".bd-docs-nav li.toctree-l1 > a").last
    expect(last_entry).to_be_hidden()
    visit.tab.locator("button.primary-toggle").click()
    expect(last_entry).to_be_visible()
    visit.tab.keyboard.press("Escape")
    expect(last_entry).to_be_hidden()
    # Leave the button, or its tooltip would stay on the page.
    visit.tab.mouse.move(0, PHONE["height"] / 2)
    visit.tab.evaluate("document.activeElement.blur()")
    visit.tab.locator(".tooltip").wait_for(state="detached")


def test_axe_finds_nothing(visit):
    """This comes last, since it thins the page."""
    show(visit.tab, PHONE)
    assert violations(visit.tab) == []
    show(visit.tab, LAPTOP)
    assert violations(visit.tab, rules=None if visit.name in EACH_KIND else COLOUR_RULES) == []
