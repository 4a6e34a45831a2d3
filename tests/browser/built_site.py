"""Where the built site is, and which pages it should have."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import nbformat
import yaml

ROOT = Path(__file__).parents[2]
SITE = Path(os.environ.get("MLECOURSE_SITE", ROOT / "_build" / "html")).resolve()

TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]
CHAPTERS = [
    entry["file"] for part in TOC["parts"] if part.get("numbered") for entry in part["chapters"]
]
DECKS = [f"slides/{source.stem}" for source in sorted((ROOT / "slides").glob("*.md"))]

DESKTOP = {"width": 1400, "height": 900}
LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 800}


def skip_typesetting(tab):
    """Leave a page's own formulas as TeX, which more than halves the work of opening a chapter.

    It is for tests in which layout plays no part. What the page adds later is still typeset.
    """
    tab.add_init_script(
        """document.addEventListener("readystatechange", () => {
            if (window.MathJax) MathJax.startup ??= { typeset: false };
        })"""
    )
    return tab


@cache
def source_cells(page):
    """The cells of the notebook behind a page; none for a Markdown page."""
    notebook = ROOT / f"{page}.ipynb"
    return nbformat.read(notebook, as_version=4).cells if notebook.exists() else []


def tagged(page, tag):
    return [cell for cell in source_cells(page) if tag in cell.metadata.get("tags", [])]


@dataclass
class Watch:
    """Records whatever goes wrong in a tab, and each request that leaves the site."""

    base: str
    faults: list = field(default_factory=list)
    loaded: set = field(default_factory=set)

    def attach(self, tab):
        tab.on("pageerror", lambda error: self.faults.append(f"script error: {error}"))
        tab.on("console", self.note_message)
        tab.on("request", self.note_request)
        return self

    def note_message(self, message):
        if message.type == "error":  # Chromium reports a missing file here too
            self.faults.append(f"{message.text} {message.location['url']}")

    def note_request(self, request):
        if request.url.startswith(self.base):
            self.loaded.add(request.url.removeprefix(self.base).partition("?")[0])
        elif not request.url.startswith(("data:", "blob:")):
            self.faults.append(f"request to {request.url}")
