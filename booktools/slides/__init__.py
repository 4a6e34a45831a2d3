"""A lecture deck for each chapter that has a file of the same name in ``slides/``."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from booktools.slides.deck import PAGE, DeckError, render_deck

logger = logging.getLogger(__name__)

# The few files of reveal.js that a deck loads, and the notice that must travel with them.
REVEAL_FILES = ("dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js", "LICENSE")


def deck_source(app: Sphinx, page: str) -> Path | None:
    folder, _, name = page.partition("/")
    source = Path(app.srcdir) / "slides" / f"{name}.md"
    return source if folder == "chapters" and source.exists() else None


def link_to_deck(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    if source := deck_source(app, page):
        context["deck"] = f"slides/{source.stem}.html"


def copy_shared_files(folder: Path) -> None:
    """Give the decks in `folder` their styles and scripts."""
    reveal = Path(str(files("sphinx_revealjs"))) / "_static" / "revealjs"
    (folder / "reveal").mkdir(parents=True, exist_ok=True)
    for name in REVEAL_FILES:
        shutil.copy(reveal / name, folder / "reveal")
    for name in ("deck.css", "deck.js"):
        shutil.copy(PAGE / name, folder)


def write_decks(app: Sphinx, error: Exception | None) -> None:
    """Write the decks last, since they draw on the finished pages."""
    if error:
        return
    site = Path(app.outdir)
    copy_shared_files(site / "slides")
    for page in sorted(app.env.found_docs):
        if source := deck_source(app, page):
            chapter = (site / f"{page}.html").read_text(encoding="utf-8")
            try:
                deck = render_deck(source.stem, chapter, source.read_text(encoding="utf-8-sig"))
            except DeckError as fault:
                logger.warning("%s: %s", source, fault)
            else:
                (site / "slides" / f"{source.stem}.html").write_text(deck, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", link_to_deck)
    app.connect("build-finished", write_decks)
