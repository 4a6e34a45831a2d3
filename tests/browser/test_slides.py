"""The lecture decks: what each holds, that every slide fits, and how a lecturer drives them."""

import re

import pytest
from bs4 import BeautifulSoup
from built_site import CHAPTERS, DECKS, Watch
from playwright.sync_api import expect

from booktools import chromium

DECK = "slides/02-geometric.html"
SCREEN = {"width": 1280, "height": 720}
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")

# Measures each slide as it is shown, and so does not rely on the deck's own fitting.
FAULTS = """async () => {
    const faults = [];
    for (const [index, slide] of Reveal.getSlides().entries()) {
        Reveal.slide(index);
        const report = (fault) => faults.push(`slide ${index + 1}: ${fault}`);
        const sheet = slide.querySelector(".sheet");
        await Promise.all([...sheet.querySelectorAll("img")].map((image) => image.decode()));
        const parts = [...sheet.querySelectorAll("h1, h2, p, li, td, pre, mjx-math, img, output")];
        const isOutside = (part) => {
            const { left, top, right, bottom } = part.getBoundingClientRect();
            return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight - 16;
        };
        if (sheet.matches(".overfull") || parts.some(isOutside)) report("does not fit");
        if (parts.some((part) => parseFloat(getComputedStyle(part).fontSize) < 28)) {
            report("small type");
        }
        if (slide.querySelector("mjx-merror, .math:not(:has(mjx-math))")) report("bad formula");
        const data = sheet.querySelector("script[type='application/json']");
        for (const readout of data ? JSON.parse(data.textContent).readouts : []) {
            sheet.querySelector("output").textContent = readout;
            if (parts.some(isOutside)) report(`no room for "${readout}"`);
        }
    }
    return faults;
}"""


def parse(site, page):
    return BeautifulSoup((site / f"{page}.html").read_text(encoding="utf-8"), "html.parser")


def numbers(text):
    text = re.sub(r"[Cc]hapters? \d+", "", text.replace("{,}", ","))
    return {number.replace(",", "") for number in NUMBER.findall(text)}


def bare_tex(block):
    tex = "".join(block.find_all(string=True, recursive=False))
    return re.sub(r"\\(begin|end)\{split\}|\\[\[\],;]|[\s.,]", "", tex)


@pytest.fixture(scope="module")
def loaded_deck(new_tab, disk):
    with new_tab(SCREEN) as tab:
        chromium.open_page(tab, disk + DECK)
        yield tab


@pytest.fixture
def deck(loaded_deck):
    loaded_deck.evaluate("document.activeElement.blur(); Reveal.slide(0)")
    return loaded_deck


def go_to(tab, selector):
    """Show the first slide that holds `selector`."""
    slide = tab.locator(".slides > section", has=tab.locator(selector)).first
    slide.evaluate("slide => Reveal.slide(Reveal.getIndices(slide).h)")
    return slide


def position(tab):
    return tab.evaluate("Reveal.getIndices().h")


def test_every_chapter_has_a_deck_and_every_deck_a_chapter():
    assert [deck.replace("slides/", "chapters/") for deck in DECKS] == CHAPTERS


@pytest.mark.parametrize("name", DECKS)
def test_deck_is_a_lecture_on_its_chapter(site, name):
    deck, page = parse(site, name), parse(site, name.replace("slides/", "chapters/"))
    chapter = page.article
    slides = deck.select(".slides > section")
    assert 16 <= len(slides) <= 26
    assert all(slide.select_one(".notes").text.strip() for slide in slides)
    assert deck.select(".question .answer")
    assert page.select(f"a[href='../{name}.html']")
    assert len(deck.select(".mle-slider")) >= len(chapter.select(".mle-slider"))

    labelled = {bare_tex(block) for block in chapter.select("div.math[id]")}
    assert labelled.isdisjoint(map(bare_tex, deck.select(".math.block:not([data-number])")))

    descriptions = [tag.get("alt") or tag.get("aria-label", "") for tag in chapter.find_all()]
    known = numbers(" ".join([chapter.get_text(" "), *descriptions]))
    assert numbers(deck.main.get_text(" ")) - known == set()


@pytest.mark.parametrize("name", DECKS)
def test_every_slide_fits_and_is_typeset_without_the_network(new_tab, server, disk, name):
    base = server if DECKS.index(name) % 2 else disk
    with new_tab(SCREEN) as screen:
        watch = Watch(base).attach(screen)
        chromium.open_page(screen, f"{base}{name}.html")
        assert screen.evaluate(FAULTS) == []
        assert watch.faults == []


def test_chapter_and_deck_link_to_each_other(untypeset_tab, server):
    tab = untypeset_tab
    watch = Watch(server).attach(tab)
    tab.goto(f"{server}chapters/02-geometric.html")
    tab.get_by_role("link", name="Slides", exact=True).click()
    expect(tab.locator(".present h1")).to_have_text("The geometric distribution")
    tab.get_by_role("link", name="Read the chapter").click()
    tab.wait_for_url("**/chapters/02-geometric.html")
    assert watch.faults == []


def test_keys_turn_the_slides_and_a_reload_keeps_the_place(deck):
    for key, expected in [("ArrowRight", 1), ("PageDown", 2), ("PageUp", 1)]:
        deck.keyboard.press(key)
        assert position(deck) == expected
    deck.wait_for_url("**#/2")
    deck.reload()
    expect(deck.locator(".present h2")).to_have_text("Doctor visits in a year")
    chromium.wait_for_formulas(deck)


def test_derivation_appears_a_line_at_a_time(deck):
    lines = go_to(deck, "h2:text('is a product')").locator("mjx-mtr")
    for shown in (1, 2, 3):
        assert [line.is_visible() for line in lines.all()] == [n < shown for n in range(3)]
        deck.keyboard.press("Space")


def test_answer_waits_for_a_key(deck):
    answer = go_to(deck, ".answer").locator(".answer")
    expect(answer).to_be_hidden()
    deck.keyboard.press("ArrowRight")
    expect(answer).to_be_visible()


def test_slider_moves_without_turning_the_slide(deck):
    slide = go_to(deck, ".mle-slider")
    place, picture = position(deck), slide.locator("img").get_attribute("src")
    slide.get_by_role("slider").press("ArrowRight")
    expect(slide.locator("output")).to_contain_text("θ = 0.47")
    expect(slide.locator("img")).not_to_have_attribute("src", picture)
    assert position(deck) == place
    deck.keyboard.press("PageDown")  # what a clicker sends
    assert position(deck) == place + 1


def test_arrows_turn_the_slide_again_after_the_mouse_has_moved_a_slider(deck):
    slide = go_to(deck, ".mle-slider")
    place = position(deck)
    slide.get_by_role("slider").click()
    expect(slide.locator("output")).to_contain_text("θ = 0.63")
    deck.keyboard.press("ArrowRight")
    assert position(deck) == place + 1


def test_notes_are_for_the_speaker_alone_and_leave_the_rooms_deck_where_it_was(new_tab, base):
    with new_tab(SCREEN) as screen:
        chromium.open_page(screen, base + DECK)
        expect(screen.get_by_text("Ask for guesses")).to_be_hidden()
        slide = go_to(screen, "h2:text('is a product')")
        screen.keyboard.press("Space")  # part of the way through a derivation
        before = screen.evaluate("Reveal.getIndices()")
        with screen.expect_popup() as popup:
            screen.keyboard.press("s")
        copy = popup.value.frame_locator("#current-slide iframe")
        expect(copy.locator(".ready .present h2")).to_have_text(slide.locator("h2").text_content())
        upcoming = popup.value.frame_locator("#upcoming-slide iframe")
        expect(upcoming.locator(".ready .present mjx-mtr.visible")).to_have_count(2)
        screen.wait_for_timeout(1000)  # for any message that the copies send back
        assert screen.evaluate("Reveal.getIndices()") == before
        assert screen.url.split("#/")[1].split("/")[0] == str(before["h"] + 1)

        notes = popup.value.locator(".speaker-controls-notes")
        screen.keyboard.press("Home")
        expect(notes).to_contain_text("Ask for guesses")
        screen.keyboard.press("ArrowRight")
        expect(notes).to_contain_text("RAND Health Insurance Experiment")
