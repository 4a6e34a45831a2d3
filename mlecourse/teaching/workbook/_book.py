"""The book's sources, and the numbers by which its pages refer to one another."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Notebook = dict[str, Any]
Cell = dict[str, Any]

PACKAGE = Path(__file__).parents[2]
CHAPTERS_IN_WHEEL = PACKAGE / "_chapters"
# The front page and the package reference are put together by Sphinx, and mean nothing without it.
SITE_ONLY = {"index.md", "reference.md"}

EQUATION_LABEL = re.compile(r"\$\$ *\((eq-[\w-]+)\)")
INCLUDE = re.compile(r"```\{include\} \.\./mlecourse/(\S+)\n```\n")


def chapters_directory() -> Path:
    """The folder of the book's sources: inside the package in a wheel, beside it in a checkout."""
    return CHAPTERS_IN_WHEEL if CHAPTERS_IN_WHEEL.is_dir() else PACKAGE.parent / "chapters"


def source(cell: Cell) -> str:
    return "".join(cell["source"])


def tags(cell: Cell) -> list[str]:
    return cell["metadata"].get("tags", [])


def figure(cell: Cell) -> dict[str, str] | None:
    return cell["metadata"].get("mystnb", {}).get("figure")


@dataclass(frozen=True)
class Book:
    """The notebooks by stem, and the Markdown pages that the workbook carries, by file name."""

    notebooks: dict[str, Notebook]
    pages: dict[str, str]

    @classmethod
    def installed(cls) -> "Book":
        folder = chapters_directory()
        notebooks = {
            path.stem: json.loads(path.read_bytes()) for path in sorted(folder.glob("*.ipynb"))
        }
        pages = [path for path in sorted(folder.glob("*.md")) if path.name not in SITE_ONLY]
        return cls(notebooks, {path.name: _read_page(path) for path in pages})

    def titles(self) -> dict[str, str]:
        """The title of each file, numbered as in the book."""
        texts = {f"{stem}.ipynb": source(nb["cells"][0]) for stem, nb in self.notebooks.items()}
        return {
            name: f"{_prefix(name)} {re.findall(r'(?m)^# (.+)', text)[0]}".strip()
            for name, text in (texts | self.pages).items()
        }

    def text(self, id: str) -> str:
        """The source of the cell with this id."""
        cells = (cell for notebook in self.notebooks.values() for cell in notebook["cells"])
        return next((source(cell) for cell in cells if cell["id"] == id), "")

    def statement(self, id: str) -> tuple[str, str]:
        """An exercise's title and text."""
        opening, _label, *lines, _fence = self.text(f"{id}-statement").strip().splitlines()
        return opening.partition("}")[2].strip(), "\n".join(lines).strip()

    @cached_property
    def numbers(self) -> dict[str, tuple[str, str]]:
        """The kind and number, such as ("Figure", "2.1"), of everything that has a label."""
        numbers = {}
        for stem, notebook in self.notebooks.items():
            cells = notebook["cells"]
            text = "\n".join(source(cell) for cell in cells if cell["cell_type"] == "markdown")
            labels = {
                "Equation": EQUATION_LABEL.findall(text),
                "Figure": [details["name"] for details in map(figure, cells) if details],
                "Exercise": [
                    cell["id"].removesuffix("-statement")
                    for cell in cells
                    if "exercise" in tags(cell)
                ],
            }
            for kind, names in labels.items():
                for count, name in enumerate(names, 1):
                    numbers[name] = (kind, f"{_prefix(stem)}{count}")
        return numbers


def _read_page(path: Path) -> str:
    """A Markdown page, with any file that it includes from the package written out."""
    return INCLUDE.sub(lambda file: (PACKAGE / file[1]).read_text("utf-8"), path.read_text("utf-8"))


def _prefix(name: str) -> str:
    """What goes before a number in this file: "2." in chapter 2, and nothing outside a chapter."""
    return f"{int(name[:2])}." if name[:2].isdigit() else ""
