"""Run the notebooks side by side, and reuse a run until something that it rests on changes."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from jupyter_cache.executors.utils import single_nb_execution
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

logger = logging.getLogger(__name__)

# What any chapter's outputs may depend on, besides its own code and checks.
SHARED = ("requirements.txt", "mlecourse/**/*", "mletutor/**/*", "chapters/problems/*.py")


def fingerprint(folder: Path, patterns: Iterable[str]) -> str:
    """Digest the names and contents of the files that match."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        if "__pycache__" not in path.parts and path.is_file():
            digest.update(path.relative_to(folder).as_posix().encode())
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def cache_in(folder: Path, name: str) -> Path:
    """The cache of this name. If it is new, those that it replaces are removed."""
    if folder.exists() and not (folder / name).exists():
        shutil.rmtree(folder)
    return folder / name


def choose_book_cache(app: Sphinx, config: Config) -> None:
    caches = Path(app.outdir).parent / "executed"
    config.nb_execution_cache_path = str(cache_in(caches, fingerprint(Path(app.srcdir), SHARED)))


def page_cache(app: Sphinx, page: str) -> Path:
    """Each page has a cache within the book's, which lasts as long as its own file of checks."""
    checks = fingerprint(Path(app.srcdir), [f"{page}.py"])
    return cache_in(Path(app.config.nb_execution_cache_path) / page, checks)


def use_page_cache(app: Sphinx, page: str, source: list[str]) -> None:
    env: Any = app.env
    env.mystnb_config = env.mystnb_config.copy(execution_cache_path=str(page_cache(app, page)))


def run_notebooks(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Fill the caches with every core, since MyST-NB would run one notebook at a time."""
    # A slow machine would print these notices, and a cell's stderr fails the build.
    import_module("matplotlib.font_manager")  # builds the font cache here and not in a cell
    os.environ["TQDM_DISABLE"] = "1"
    notebooks = [page for page in pages if env.doc2path(page).endswith(".ipynb")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda page: run_notebook(app, page), notebooks))


def run_notebook(app: Sphinx, page: str) -> None:
    """Run a notebook unless it is cached. If it fails, MyST-NB will run it again and say why."""
    path = app.env.doc2path(page)
    notebook, cache = nbformat.read(path, as_version=4), get_cache(page_cache(app, page))
    try:
        cache.match_cache_notebook(notebook)
    except KeyError:
        logger.info("Running %s", page)
        with TemporaryDirectory() as folder:
            run = single_nb_execution(notebook, folder, app.config.nb_execution_timeout, False)
        if run.err is None:
            cache.cache_notebook_bundle(CacheBundleIn(notebook, path), check_validity=False)


def reread_every_page(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> Iterable[str]:
    """Sphinx warns only as it reads a page, so a second build would pass what the first failed."""
    return env.found_docs


def setup(app: Sphinx) -> None:
    app.connect("config-inited", choose_book_cache)
    app.connect("env-get-outdated", reread_every_page)
    app.connect("env-before-read-docs", run_notebooks)
    app.connect("source-read", use_page_cache)
