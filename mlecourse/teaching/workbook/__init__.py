"""Write the student's workbook: the chapters without solutions, ready to be a repository."""

import json
import sys
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from string import Template

from mlecourse.teaching.workbook._book import Book, chapters_directory
from mlecourse.teaching.workbook._markdown import rewrite
from mlecourse.teaching.workbook._notebook import student_notebook
from mlecourse.teaching.workbook._wheel import build_wheel, dependencies

__all__ = ["Book", "Workbook", "chapters_directory", "student_notebook", "write_workbook"]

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
    """

    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)


def write_workbook(directory: str | Path) -> Workbook:
    """Write whichever of the workbook's files are missing. No file is ever overwritten.

    Parameters
    ----------
    directory : str or Path
        The folder to write in. It is made if need be.

    Returns
    -------
    Workbook
        The paths that were ``written`` and those that were ``kept``.
    """
    directory = Path(directory)
    if directory.exists() and not directory.is_dir():
        raise NotADirectoryError(f"{directory} is a file. The workbook needs a folder.")
    book = Book.installed()
    workbook = Workbook()
    for name, content in (_pages(book) | _repository_files(book)).items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        (workbook.written if _create(path, content) else workbook.kept).append(path)
    return workbook


def _create(path: Path, content: bytes) -> bool:
    """Write a file unless it exists, and say whether it was written."""
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except BaseException:
        # Half a file would be taken for the student's own, and kept, on the next run.
        path.unlink()
        raise
    return True


def _pages(book: Book) -> dict[str, bytes]:
    texts = {name: rewrite(text, book, directives=False) for name, text in book.pages.items()}
    for stem, notebook in book.notebooks.items():
        student = student_notebook(notebook, stem, book)
        # Jupyter's own layout, so that the first save makes a small diff.
        text = json.dumps(student, indent=1, sort_keys=True, ensure_ascii=False)
        texts[f"{stem}.ipynb"] = text + "\n"
    return {name: text.encode() for name, text in sorted(texts.items())}


def _repository_files(book: Book) -> dict[str, bytes]:
    """The README, and what GitHub needs to check the workbook with no copy of the book."""
    wheel_name, wheel = build_wheel(book)
    fields = {
        "wheel": f"package/{wheel_name}",
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "pins": "\n".join(f"{name}=={version(name)}" for name in dependencies()),
        "contents": "\n".join(f"- [{title}]({name})" for name, title in book.titles().items()),
    }
    templates = {
        "README.md": "README.md",
        "requirements.txt": "requirements.txt",
        ".gitignore": "gitignore",
        ".github/workflows/check.yml": "check.yml",
    }
    files = {
        name: Template((TEMPLATES / template).read_text("utf-8")).substitute(fields).encode()
        for name, template in templates.items()
    }
    return files | {fields["wheel"]: wheel}
