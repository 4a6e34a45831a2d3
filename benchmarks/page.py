"""What a reader waits for in the built site: a page, and the verdict on a typed step."""

import os
import statistics
import time
from pathlib import Path

from playwright.sync_api import Browser, Locator, sync_playwright

from benchmarks.timing import heading, row, show
from booktools import chromium
from mletutor.exercises.problems import practice

SITE = Path(os.environ.get("MLECOURSE_SITE", "_build/html")).resolve()
PROBLEMS = ("exponential", "geometric", "line", "inverse-gaussian", "gamma-shape")
LEAD_IN = ("First we write down what we know.", "let T = sum(x)", "so T = n xbar, as usual")
PAUSE = 300  # milliseconds from pasting the text to pressing Check: less than anyone takes

# Timed inside the page, from the press of Check to the verdict's arrival.
CHECK = """(step) => new Promise((resolve) => {
    const status = step.querySelector("[role=status]");
    const start = performance.now();
    new MutationObserver(() => status.querySelector("strong") && resolve(performance.now() - start))
        .observe(status, { childList: true });
    step.querySelector("button.primary").click();
})"""


def feedback() -> None:
    """Time the first verdict from the first touch, and then every later one."""
    heading("problem", "first verdict", "later: median", "later: slowest", "answers")
    with sync_playwright() as playwright:
        browser = chromium.launch(playwright)
        for name in PROBLEMS:
            with browser.new_page() as tab:
                chromium.open_page(tab, (SITE / "chapters" / "practice.html").as_uri())
                problem = tab.locator(f"#practice-{name}")
                problem.scroll_into_view_if_needed()
                start = time.perf_counter()
                problem.locator("summary").click()
                _check(problem, "loglik", "n", pause=0)
                first = time.perf_counter() - start
                later = [_check(problem, step, text, PAUSE) for step, text in _answers(name)]
            row(
                name, show(first), show(statistics.median(later)), show(max(later)), f"{len(later)}"
            )


def _answers(name: str) -> list[tuple[str, str]]:
    """Right working, a known mistake, and a wrong answer with no name, alone and after working."""
    problem = practice(name, seed=0)
    answers = []
    for step in problem.key["steps"]:
        texts = [problem.working[step["name"]], f"{step['answer']} + 1/n"]
        texts.append(
            "\n".join([*LEAD_IN, problem.working[step["name"]], f"{step['answer']} + 1/n"])
        )
        texts += [mistake["answer"] for mistake in step["mistakes"][-1:]]
        answers += [(step["name"], text) for text in texts]
    return answers


def _check(problem: Locator, step: str, text: str, pause: int) -> float:
    place = problem.locator(f"[data-step={step}]")
    place.locator("textarea").fill(text)
    problem.page.wait_for_timeout(pause)
    return place.evaluate(CHECK) / 1000


def loading() -> None:
    """Time a chapter until its formulas are typeset. MLECOURSE_SITE names another build."""
    heading("page", "typeset after")
    with sync_playwright() as playwright:
        browser = chromium.launch(playwright)
        for stem in ("01-likelihood", "03-exponential", "04-regression", "07-large-samples"):
            row(stem, show(statistics.median(_load(browser, stem) for _ in range(5))))


def _load(browser: Browser, stem: str) -> float:
    with browser.new_page() as tab:
        start = time.perf_counter()
        chromium.open_page(tab, (SITE / "chapters" / f"{stem}.html").as_uri())
        return time.perf_counter() - start
