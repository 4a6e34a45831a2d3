"""Write the student's workbook: the chapters without solutions, ready to be a repository."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from mletutor.workbook import upgrade
from mletutor.workbook.book import Book, CellJson
from mletutor.workbook.cells import cell, notebook, saved
from mletutor.workbook.chapter import student_notebook
from mletutor.workbook.files import check_folder, create, replace, unused
from mletutor.workbook.markdown import fold, rewrite
from mletutor.workbook.selection import background, conventions, setup_cell
from mletutor.workbook.wheel import build_wheel, pins, wheel_path

__all__ = [
    "Book",
    "CellJson",
    "Workbook",
    "background",
    "cell",
    "check_folder",
    "conventions",
    "create",
    "downloads",
    "fold",
    "notebook",
    "replace",
    "rewrite",
    "saved",
    "setup_cell",
    "student_notebook",
    "unused",
    "wheel_path",
    "workbook_files",
    "write_workbook",
]

TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Workbook:
    """What `write_workbook` did.

    Attributes
    ----------
    written : list of Path
        The new files.
    kept : list of Path
        The files that were there already, and were left alone.
    updated : list of Path
        The package, its requirements and the list of contents, if they were out of date.
    """

    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)
    updated: list[Path] = field(default_factory=list)


def write_workbook(directory: str | Path, site: str | None = None) -> Workbook:
    """Write whatever the workbook lacks. No notebook is ever changed.

    Exercises that a chapter has gained go in a new notebook beside it.

    Parameters
    ----------
    directory : str or Path
        The folder to write in. It is made if need be.
    site : str, optional
        The address of the published book. Each notebook then installs the package from there,
        if it is missing.

    Returns
    -------
    Workbook
        The paths that were ``written``, ``kept`` and ``updated``.
    """
    directory = Path(directory)
    check_folder(directory)
    if upgrade.is_newer(directory):
        raise ValueError(
            f"The workbook in {directory} is from a later release than this package. "
            "Install its own first: python -m pip install -r requirements.txt"
        )
    book = Book.installed(site)
    files = _files(book) | dict(upgrade.new_exercises(directory, book))
    newer = dict(upgrade.replacements(directory, book, files[wheel_path()]))
    workbook = Workbook()
    for name, content in files.items():
        path = directory / name
        if create(path, content):
            workbook.written.append(path)
        elif name in newer and replace(path, newer[name]):
            workbook.updated.append(path)
        else:
            workbook.kept.append(path)
    upgrade.remove_old_wheels(directory)
    return workbook


def workbook_files(site: str | None = None) -> dict[str, bytes]:
    """Every file of a new workbook, by its path in the workbook's folder."""
    return _files(Book.installed(site))


def downloads(site: str | None = None) -> dict[str, bytes]:
    """Each notebook as it is downloaded alone, by file name: its links lead to the site."""
    return _notebooks(Book.installed(site, beside=False))


def _notebooks(book: Book) -> dict[str, bytes]:
    return {
        f"{stem}.ipynb": saved(student_notebook(chapter, stem, book))
        for stem, chapter in book.notebooks.items()
    }


def _files(book: Book) -> dict[str, bytes]:
    """The chapters and pages, and what GitHub needs to check them with no copy of the book."""
    fields = {
        "wheel": wheel_path(),
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "pins": "\n".join(f"{name}=={version}" for name, version in pins().items()),
        "contents": "\n".join(f"- [{title}]({name})" for name, title in book.titles().items()),
    }
    templates = {
        "README.md": "README.md",
        "requirements.txt": "requirements.txt",
        ".gitignore": "gitignore",
        ".github/workflows/check.yml": "check.yml",
    }
    texts = {name: rewrite(text, book) for name, text in book.pages.items()} | {
        name: Template((TEMPLATES / template).read_text("utf-8")).substitute(fields)
        for name, template in templates.items()
    }
    # The wheel comes first, so that the requirements never name one that is not there.
    files = _notebooks(book) | {wheel_path(): build_wheel(book)}
    return files | {name: text.encode() for name, text in texts.items()}
