"""The Sphinx extensions that turn the chapters into the site. ``_config.yml`` loads them."""

import gc

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

EXTENSIONS = (
    "assets",
    "bibliography",
    "definitions",
    "docstrings",
    "downloads",
    "execution",
    "folds",
    "outputs",
    "practice",
    "punctuation",
    "search",
    "sections",
    "slides",
)


def setup(app: Sphinx) -> ExtensionMetadata:
    """Load each of the book's extensions."""
    gc.set_threshold(100_000)  # by default, a quarter of the build goes on looking for garbage
    for name in EXTENSIONS:
        app.setup_extension(f"{__name__}.{name}")
    return {"parallel_read_safe": True}
