import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from built_site import DESKTOP, SITE, skip_typesetting
from playwright.sync_api import expect, sync_playwright

from booktools import chromium

PATIENCE = 120_000  # milliseconds; long, so that a busy machine fails nothing
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def chromium_installed():
    if not chromium.find():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(chromium.NOT_FOUND)


@pytest.fixture(scope="session")
def site():
    if not (SITE / "index.html").exists():
        pytest.fail(f"There is no built book in {SITE}. Run `make book` first.")
    return SITE


# Not for the whole session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser(chromium_installed):
    with sync_playwright() as playwright:
        yield chromium.launch(playwright)


@pytest.fixture(scope="module")
def new_tab(browser):
    def new_tab(viewport=DESKTOP):
        tab = browser.new_page(viewport=viewport, reduced_motion="reduce")
        tab.set_default_timeout(PATIENCE)
        return tab

    return new_tab


@pytest.fixture
def tab(new_tab):
    with new_tab() as tab:
        yield tab


@pytest.fixture
def untypeset_tab(tab):
    return skip_typesetting(tab)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def server(site):
    """The site's address, below the server's root as it is on GitHub Pages."""
    handler = partial(QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}/{site.name}/"
        httpd.shutdown()


@pytest.fixture(scope="session")
def disk(site):
    """The site's address when it is read with no server."""
    return f"{site.as_uri()}/"


@pytest.fixture(params=["server", "disk"])
def base(request):
    """The site's address, for each of the two ways to read it."""
    return request.getfixturevalue(request.param)
