"""Drive the Chromium on PATH, for the PDF and for the browser tests."""

import shutil

from playwright.sync_api import Browser, Page, Playwright

# The headless shell draws no window frame and tabs, and so takes half the work to open a page.
COMMANDS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
NOT_FOUND = f"Chromium is not installed: none of {', '.join(COMMANDS)} is on PATH."


def find() -> str | None:
    """Return the path of Chromium, if there is one."""
    return next(filter(None, map(shutil.which, COMMANDS)), None)


def launch(playwright: Playwright) -> Browser:
    """Start Chromium without a window."""
    return playwright.chromium.launch(executable_path=find())


def open_page(page: Page, url: str) -> None:
    """Go to a page of the book, and wait until its formulas are typeset and its fonts loaded."""
    page.goto(url)
    wait_for_formulas(page)


def wait_for_formulas(page: Page) -> None:
    """Wait until the page that is loading has been typeset."""
    page.wait_for_load_state()
    page.evaluate("async () => { await window.MathJax?.startup?.promise; }")
    settle(page)


def unfold(page: Page) -> None:
    """Open every solution, answer and hint."""
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    settle(page)


def settle(page: Page) -> None:
    """Wait until the page has been laid out and its scripts have answered the last change."""
    page.evaluate(
        """async () => {
            await new Promise(requestAnimationFrame);
            await document.fonts.ready;
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
        }"""
    )
