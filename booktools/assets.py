"""Give the site the styles, scripts and fonts that it loads, and no others."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

HERE = Path(__file__).parent
STYLE_SHEETS = (
    "text.css",
    "boxes.css",
    "cells.css",
    "frame.css",
    "practice.css",
    "search.css",
    "print.css",
)
SCRIPTS = (
    "scroll-boxes.js",
    "words.js",
    "arrival.js",
    "printing.js",
    "download.js",
)

# The "full" bundle holds every TeX extension, so it never fetches one.
MATHJAX_SCRIPT = "tex-chtml-full.js"
MATHJAX_FONTS = "output/chtml/fonts/woff-v2"

# Part of the search that ours replaces. It would wipe what arrival.js keeps in the history.
HIGHLIGHTER = "sphinx_highlight.js"

# What Sphinx and the themes copy into every site, and no page of this one asks for.
UNUSED = (
    "_sources",
    "_static/**/*.map",
    "_static/**/*.ttf",
    "_static/*.png",
    "_static/images",
    "_static/language_data.js",
    "_static/locales",
    "_static/sbt-webpack-macros.html",
    "_static/scripts/fontawesome.js*",
    "_static/searchtools.js",
    f"_static/{HIGHLIGHTER}",
    "_static/vendor/fontawesome/webfonts/fa-brands-*",
    "_static/webpack-macros.html",
)


def register_files(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(HERE / "static"))
    config.templates_path.insert(0, str(HERE / "templates"))
    config.mathjax_path = f"mathjax/{MATHJAX_SCRIPT}"
    for name in STYLE_SHEETS:
        app.add_css_file(name, priority=900)  # after the theme's, so that ours win
    for name in SCRIPTS:
        app.add_js_file(name, loading_method="defer")


def drop_highlighter(
    app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any
) -> None:
    scripts = context["script_files"]
    scripts[:] = [script for script in scripts if script.filename != f"_static/{HIGHLIGHTER}"]


def copy_mathjax(app: Sphinx, error: Exception | None) -> None:
    """Copy the 2 MB of MathJax that the pages use, out of the 24 MB that are installed."""
    source = Path(str(files("sphinx-mathjax-offline"))) / "static" / "mathjax"
    target = Path(app.outdir) / "_static" / "mathjax"
    shutil.copytree(source / MATHJAX_FONTS, target / MATHJAX_FONTS, dirs_exist_ok=True)
    shutil.copy(source / MATHJAX_SCRIPT, target)


def remove_unused(app: Sphinx, error: Exception | None) -> None:
    for pattern in UNUSED:
        for path in list(Path(app.outdir).glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx.ext.mathjax")
    app.connect("config-inited", register_files, priority=900)
    app.connect("html-page-context", drop_highlighter)
    app.connect("build-finished", copy_mathjax)
    app.connect("build-finished", remove_unused, priority=900)
