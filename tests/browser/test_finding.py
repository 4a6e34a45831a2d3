"""Looking things up and finding the way back, tested by what ends up in the window."""

import re

import pytest
from built_site import CHAPTERS, LAPTOP, PHONE, Watch
from playwright.sync_api import expect

from booktools import chromium


def results(tab, base, query):
    tab.goto(f"{base}search.html?q={query}")
    expect(tab.locator("#search-count")).not_to_be_empty()
    return tab.locator("#search-results li")


def test_a_search_from_a_late_chapter_ends_with_the_word_in_view(new_tab, disk):
    with new_tab(LAPTOP) as tab:
        watch = Watch(disk).attach(tab)
        chromium.open_page(tab, f"{disk}{CHAPTERS[-1]}.html")
        expect(tab.locator("button.search-button-field")).to_be_in_viewport(ratio=1)
        tab.locator("button.search-button-field").click()
        box = tab.get_by_role("searchbox")
        box.fill("Jensen")
        icon = tab.locator("#pst-search-dialog .fa-magnifying-glass").bounding_box()
        indent = box.evaluate("box => parseFloat(getComputedStyle(box).paddingLeft)")
        assert icon["x"] + icon["width"] <= box.bounding_box()["x"] + indent
        tab.keyboard.press("Enter")
        result = tab.locator("#search-results li:has(a[href*='02-geometric'])").first
        expect(result.locator(".search-excerpt")).to_contain_text("Jensen")
        result.get_by_role("link").click()
        tab.wait_for_url("**/02-geometric.html*")
        chromium.wait_for_formulas(tab)
        expect(tab.locator("article mark").first).to_have_text("Jensen")
        expect(tab.locator("article mark").first).to_be_in_viewport()
        assert watch.faults == []


@pytest.fixture(scope="module")
def search_page(new_tab, server):
    """One page for many queries, since reading the index takes longer than searching it."""
    with new_tab() as tab:
        chromium.open_page(tab, f"{server}search.html")
        yield tab


@pytest.mark.parametrize(
    ("query", "page", "words"),
    [
        ("Cramer-Rao", "07-large-samples", "Cramér-Rao"),
        ("t interval", "06-confidence-intervals", "interval"),
        ("heteroscedasticity", "", "eteroskedastic"),
        ("1.96", "", "1.96"),
        ("what is the inverse mills ratio", "12-censoring", "Mills"),
        ("memoryles", "", "emoryless"),
        ("boostrap", "08-tests", "ootstrap"),
        ("mle.Model", "reference", "mlecourse.Model"),
        ("Model", "reference", "mlecourse.Model"),
        ("fit.pvalues", "reference", "mlecourse.Fit.pvalues"),
        ("logistic regression", "10-binary", "ogit"),
        ("t test", "08-tests", "statistic"),
        ("CLT", "07-large-samples", "entral limit theorem"),
        ("(9.4)", "09-own-likelihood", "Equation 9.4"),
        ("exercise 2.3", "02-geometric", "Exercise 2.3"),
        ("Fig. 3.2", "03-exponential", "Figure 3.2"),
    ],
)
def test_the_best_results_are_the_right_ones(search_page, query, page, words):
    search_page.evaluate("query => listResults(query)", query)
    found = search_page.locator("#search-results li")
    best = [found.nth(place) for place in range(min(3, found.count()))]
    assert any(page in one.get_by_role("link").get_attribute("href") for one in best)
    expect(best[0]).to_contain_text(words)
    assert found.count() < 25 or query != "t interval"


def test_a_word_of_javascripts_own_is_searched_like_any_other(search_page):
    search_page.evaluate("listResults('constructor')")
    expect(search_page.locator("#search-count")).to_contain_text(re.compile("Found|constructor"))


def test_a_query_stays_text(tab, server):
    assert results(tab, server, "<img src=x> \\(x\\) zzzz").count() == 0
    expect(tab.locator("#search-count")).to_contain_text("<img src=x>")


def test_a_phone_shows_a_word_in_a_closed_fold_and_then_a_chosen_section(new_tab, server):
    with new_tab(PHONE) as tab:
        results(tab, server, "Add up the time first").first.get_by_role("link").click()
        tab.wait_for_url("**/03-exponential.html*")
        chromium.wait_for_formulas(tab)
        expect(tab.locator("details mark").first).to_be_in_viewport()

        tab.locator("button.secondary-toggle").click()
        tab.locator("dialog[open]").get_by_role("link", name="Summary").click()
        expect(tab.locator("dialog[open]")).to_have_count(0)
        chromium.settle(tab)
        expect(tab.locator("#summary > h2")).to_be_in_viewport()


def view(tab, passage):
    """Where a passage is in the window, and which folds are open, once the page is at rest."""
    chromium.wait_for_formulas(tab)
    previous, top = None, passage.bounding_box()["y"]
    while top != previous:
        tab.wait_for_timeout(300)
        previous, top = top, passage.bounding_box()["y"]
    folds = tab.locator("article details").evaluate_all("all => all.map(fold => fold.open)")
    return {"top": top, "folds": folds}


def assert_same_view(tab, passage, before):
    after = view(tab, passage)
    assert after["folds"] == before["folds"]
    assert after["top"] == pytest.approx(before["top"], abs=30)  # a line of text


def read_on(tab):
    """Open a side road and a solution, and stop at the solution, which is returned."""
    chromium.wait_for_formulas(tab)
    tab.locator("details.side-road > summary").first.click()
    summary = tab.locator("details.solution > summary").nth(2)
    summary.click()
    return summary


def test_an_equation_is_reached_by_its_number_or_in_a_closed_fold_and_back_returns(tab, server):
    results(tab, server, "equation 9.4").first.get_by_role("link").click()
    tab.wait_for_url("**/09-own-likelihood.html*")
    chromium.wait_for_formulas(tab)
    expect(tab.locator(".eqno", has_text="(9.4)")).to_be_in_viewport()

    # On any site, Chromium goes back to an address's fragment, and not to where the reader was.
    tab.evaluate("history.replaceState(history.state, '', location.pathname)")
    equation = tab.locator("details.side-road div.math[id]").first
    link = tab.locator("#exercises .exercise a[href^='#equation']").first
    link.evaluate("(link, id) => link.hash = id", equation.get_attribute("id"))
    link.scroll_into_view_if_needed()
    before = view(tab, link)
    link.click()
    expect(equation).to_be_in_viewport()
    there = view(tab, equation)
    tab.go_back()
    assert_same_view(tab, link, before)
    tab.go_forward()
    assert_same_view(tab, equation, there)


def test_back_and_reload_return_to_where_a_search_was_read_on_from(new_tab, disk):
    with new_tab(PHONE) as tab:
        results(tab, disk, "Jensen").locator("a[href*='02-geometric']").first.click()
        tab.wait_for_url("**/02-geometric.html*")
        passage = read_on(tab)
        before = view(tab, passage)
        tab.locator(".bd-docs-nav a[href$='index.html']").dispatch_event("click")
        tab.wait_for_url("**/index.html")
        tab.go_back()
        assert_same_view(tab, passage, before)
        tab.reload()
        assert_same_view(tab, passage, before)


def test_reload_and_back_return_to_an_open_solution_after_a_link_was_followed(tab, server):
    chromium.open_page(tab, f"{server}{CHAPTERS[1]}.html")
    tab.locator("article p a[href^='#equation']:visible").first.click()
    passage = read_on(tab)
    before = view(tab, passage)
    tab.reload()
    assert_same_view(tab, passage, before)

    last = tab.locator("details.solution[open] p").last
    last.evaluate("""p => p.insertAdjacentHTML("beforeend", '<a href="index.html">Away</a>')""")
    link = last.get_by_role("link", name="Away")
    link.click()
    tab.wait_for_url("**/index.html")
    tab.go_back()
    chromium.wait_for_formulas(tab)
    expect(last).to_be_in_viewport()
