"""Bring an older workbook up to date, leaving every notebook in it just as it is."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from mletutor.workbook import cells as make
from mletutor.workbook.book import Book
from mletutor.workbook.chapter import student_notebook
from mletutor.workbook.files import unused
from mletutor.workbook.wheel import WHEEL_PATH, pins, wheel_path

NEW_EXERCISES = """\
# New exercises for chapter {title}

The book has gained these since your copy of [the chapter]({stem}.ipynb) was written. Keep both \
notebooks: `mlecourse grade .` marks them together.\
"""


def new_exercises(directory: Path, book: Book) -> Iterator[tuple[str, bytes]]:
    """For each chapter that has gained exercises, a notebook of them to go beside it."""
    for stem, chapter in book.notebooks.items():
        if not (directory / f"{stem}.ipynb").is_file():
            continue
        # Searched as bytes, so that a notebook which will not open just now still counts.
        held = b"".join(p.read_bytes() for p in directory.glob(f"{stem}*.ipynb") if p.is_file())
        missing = [
            id
            for id in book.exercises(stem)
            if not re.search(rf"""["']{id}(?:-starter)?\\?["']""".encode(), held)
        ]
        if len(missing) in (0, len(book.exercises(stem))):  # the latter is no copy of the chapter
            continue
        title = NEW_EXERCISES.format(title=book.titles()[f"{stem}.ipynb"], stem=stem)
        wanted = {"setup", "exercises"} | {
            f"{id}-{part}" for id in missing for part in ("statement", "starter", "check", "hint")
        }
        cells = [c for c in student_notebook(chapter, stem, book)["cells"] if c["id"] in wanted]
        cells = [make.cell("markdown", "title", title), *cells, make.progress_cell(*missing)]
        name = unused(directory / f"{stem}-new.ipynb").name
        yield name, make.saved(make.notebook(cells, book, chapter=stem, exercises=missing))


def is_newer(directory: Path) -> bool:
    """Whether the workbook holds a later release of the package than this one."""
    names = [f"package/{path.name}" for path in directory.glob("package/mlecourse-*.whl")]
    return any(_release(name) > _release(wheel_path()) for name in names)


def remove_old_wheels(directory: Path) -> None:
    """Remove earlier releases, once the requirements name this one."""
    requirements = directory / "requirements.txt"
    if requirements.is_file() and wheel_path().encode() in requirements.read_bytes():
        for path in directory.glob("package/mlecourse-*.whl"):
            if path != directory / wheel_path():
                path.unlink()


def replacements(directory: Path, book: Book, wheel: bytes) -> Iterator[tuple[str, bytes]]:
    """The package, and the lines of other files that name it or list the chapters."""
    if zipfile.is_zipfile(directory / wheel_path()):
        yield wheel_path(), wheel
    for name, revise in (("requirements.txt", _requirements), ("README.md", _contents)):
        if (directory / name).is_file():
            # Whatever the student has added comes back byte for byte, in any encoding.
            text = (directory / name).read_bytes().decode(errors="surrogateescape")
            yield name, revise(text, book).encode(errors="surrogateescape")


def _release(path: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", path.split("-")[1])]


def _requirements(text: str, book: Book) -> str:
    if not WHEEL_PATH.search(text):
        return text
    is_new_release = wheel_path() not in text
    text = WHEEL_PATH.sub(wheel_path(), text)
    for name, version in pins().items():
        if is_new_release:  # otherwise the pins may be the student's choice
            text = re.sub(rf"(?m)^{name}==[\w.+]+", f"{name}=={version}", text)
        if not re.search(rf"(?mi)^{name}(?![\w-])", text):
            text = text.removesuffix("\n") + f"\n{name}=={version}\n"
    return text


def _contents(text: str, book: Book) -> str:
    """Add each file that the list of contents lacks, after the one that comes before it."""
    place = None
    for name, title in book.titles().items():
        if line := re.search(rf"(?m)^- \[.*\]\({re.escape(name)}\)(\r?\n)", text):
            place, newline = line.end(), line[1]
        elif place and f"({name})" not in text:
            entry = f"- [{title}]({name}){newline}"
            text, place = text[:place] + entry + text[place:], place + len(entry)
    return text
