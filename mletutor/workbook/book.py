"""The book's sources, and the numbers and addresses by which its pages refer to one another."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from mletutor.course import chapters_directory
from mletutor.workbook.citations import Publication, read_works

NotebookJson = dict[str, Any]
CellJson = dict[str, Any]

ROOT = Path(__file__).parents[2]  # holds both packages
# These pages are put together by Sphinx, and mean nothing without it.
SITE_ONLY = {"index.md", "practice.md", "reference.md"}
# The workbook has this section of the Practice page as a page of its own.
SYNTAX_PAGE, SYNTAX_SOURCE = "typing.md", ("practice.md", "what-you-can-type")
SYNTAX = re.compile(r"^#(# What you can type\n.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL)
LONGEST_CELL_ID = 64  # of a cell, in the notebook format

EQUATION_LABEL = re.compile(r"\$\$ *\((eq-[\w-]+)\)")
ANCHOR = re.compile(r" *\{#(?P<anchor>[\w-]+)\}$", re.MULTILINE)
HEADING = re.compile(rf"^(?P<marks>##+) (?P<title>.+?){ANCHOR.pattern}", re.MULTILINE)
NUMBERED_LINK = re.compile(r"%s\]\((?P<file>[\w.-]+)#(?P<anchor>[\w-]+)\)")
INCLUDE = re.compile(r"```\{include\} \.\./(mlecourse/\S+)\n```\n")


def source(cell: CellJson) -> str:
    return "".join(cell["source"])


def tags(cell: CellJson) -> list[str]:
    return cell["metadata"].get("tags", [])


def figure(cell: CellJson) -> dict[str, str] | None:
    return cell["metadata"].get("mystnb", {}).get("figure")


def all_markdown(notebook: NotebookJson) -> str:
    """A notebook's Markdown, with its figures' captions at the end."""
    cells = notebook["cells"]
    captions = [found["caption"] for found in map(figure, cells) if found]
    return "\n\n".join([source(c) for c in cells if c["cell_type"] == "markdown"] + captions)


def heading_id(anchor: str) -> str:
    """The id of the cell that holds a section's heading in a student's notebook."""
    return f"section-{anchor}"[:LONGEST_CELL_ID]


def public(notebook: NotebookJson) -> list[CellJson]:
    """A chapter's cells, without its solutions and assertions.

    Only what is known to be harmless is copied, so nothing rides along in metadata or outputs.
    """
    return [
        {key: cell[key] for key in ("cell_type", "id", "source")}
        | {"metadata": {k: v for k, v in cell["metadata"].items() if k in ("tags", "mystnb")}}
        for cell in notebook["cells"]
        if {"solution", "remove-cell"}.isdisjoint(tags(cell))
    ]


@dataclass(frozen=True)
class Book:
    """The book, as seen from a student's notebook.

    Attributes
    ----------
    notebooks : dict
        The notebooks, by stem.
    pages : dict
        The Markdown pages that the workbook carries, by file name.
    site : str or None
        The address of the published book, with no slash at its end.
    beside : bool
        Whether the student has the other files in the same folder, so that links can lead to them.
    bibtex : str
        The text of ``references.bib``.
    """

    notebooks: dict[str, NotebookJson]
    pages: dict[str, str]
    site: str | None = None
    beside: bool = True
    bibtex: str = ""

    @classmethod
    def installed(cls, site: str | None = None, beside: bool = True) -> "Book":
        folder = chapters_directory()
        notebooks = {
            path.stem: json.loads(path.read_bytes()) for path in sorted(folder.glob("*.ipynb"))
        }
        paths = [path for path in sorted(folder.glob("*.md")) if path.name not in SITE_ONLY]
        pages = {path.name: _read_page(path) for path in paths}
        if (folder / "practice.md").exists():  # a workbook's own wheel has only the finished page
            pages[SYNTAX_PAGE] = SYNTAX.findall(_read_page(folder / "practice.md"))[0]
        bibtex = (folder / "references.bib").read_text("utf-8")
        return cls(notebooks, pages, _address(site) if site else None, beside, bibtex)

    def address(self, file: str, anchor: str = "") -> str | None:
        """Where a link to this source file should lead, if the student can get there."""
        if self.beside and (file, anchor) == SYNTAX_SOURCE:
            return SYNTAX_PAGE
        if self.beside and anchor in self.sections.get(file, {}):
            return f"{file}#cell-id={heading_id(anchor)}"  # as JupyterLab names a cell
        if self.beside and file in self.texts:
            return file
        page = f"{self.site}/chapters/{Path(file).stem}.html#{anchor}".rstrip("#")
        return page if self.site else None

    @cached_property
    def texts(self) -> dict[str, str]:
        """All the Markdown of each file, by its name."""
        return {
            f"{stem}.ipynb": all_markdown(nb) for stem, nb in self.notebooks.items()
        } | self.pages

    @cached_property
    def works(self) -> dict[str, Publication]:
        """The works that can be cited, by key."""
        return read_works(self.bibtex)

    @cached_property
    def sections(self) -> dict[str, dict[str, "Section"]]:
        """The sections of each file, by their anchors."""
        return {file: dict(_sections(file, text)) for file, text in self.texts.items()}

    def section_of(self, stem: str, id: str) -> "Section | None":
        """The section that an exercise names as the one that teaches it."""
        named = re.search(r"(?m)^:section: *(\S+)", self.text(stem, f"{id}-statement"))
        return self.sections[f"{stem}.ipynb"].get(named[1]) if named else None

    def number_links(self, text: str) -> str:
        """Fill in the number of each link such as ``[Section %s](02-geometric.ipynb#summary)``."""

        def numbered(link: re.Match[str]) -> str:
            section = self.sections.get(link["file"], {}).get(link["anchor"])
            # The build reports a link that leads nowhere.
            return link[0].replace("%s", section.number) if section else link[0]

        return NUMBERED_LINK.sub(numbered, text)

    def titles(self) -> dict[str, str]:
        """The title of each file, numbered as in the book."""
        return {file: self.title(file) for file in self.texts}

    def title(self, file: str) -> str:
        return f"{_prefix(file)} {re.findall(r'(?m)^# (.+)', self.texts[file])[0]}".strip()

    def text(self, stem: str, id: str) -> str:
        """The source of a notebook's cell, or "" if it has no cell with that id."""
        cells = self.notebooks[stem]["cells"]
        return next((source(cell) for cell in cells if cell["id"] == id), "")

    def exercises(self, stem: str) -> list[str]:
        """The ids of a notebook's exercises."""
        cells = self.notebooks[stem]["cells"]
        return [cell["id"].removesuffix("-statement") for cell in cells if "exercise" in tags(cell)]

    def statement(self, stem: str, id: str) -> tuple[str, str]:
        """An exercise's title and text."""
        return _unboxed(self.text(stem, f"{id}-statement"))

    def solution(self, stem: str, id: str) -> str:
        """An exercise's worked solution and its code, or "" in a workbook's copy of the package."""
        prose, code = (
            _unboxed(self.text(stem, f"{id}-solution"))[1],
            self.text(stem, f"{id}-answer"),
        )
        return f"{prose}\n\n```python\n{code}\n```" if code else ""

    @cached_property
    def labels(self) -> dict[str, "Label"]:
        """Every equation, figure and exercise, by its label."""
        return dict(self._labels())

    def _labels(self) -> Iterator[tuple[str, "Label"]]:
        for stem, notebook in self.notebooks.items():
            file = f"{stem}.ipynb"
            numbered = {
                "Equation": EQUATION_LABEL.findall(self.texts[file]),
                "Figure": [found["name"] for found in map(figure, notebook["cells"]) if found],
                "Exercise": self.exercises(stem),
            }
            for kind, names in numbered.items():
                for count, name in enumerate(names, 1):
                    yield name, Label(file, kind, f"{_prefix(stem)}{count}")


@dataclass(frozen=True)
class Label:
    """A numbered thing, such as Figure 2.1."""

    file: str
    name: str
    number: str

    def __str__(self) -> str:
        return f"{self.name} {self.number}"


@dataclass(frozen=True)
class Section:
    """A heading and its text, as far as the next heading. A subsection has its section's number."""

    title: str
    number: str
    is_subsection: bool
    text: str


def _sections(file: str, text: str) -> Iterator[tuple[str, Section]]:
    count = 0
    for part in re.split(r"(?m)^(?=##+ )", text):
        if heading := HEADING.match(part):
            is_subsection = heading["marks"] != "##"
            if not is_subsection:
                count += 1
            number = f"{_prefix(file)}{count}" if _prefix(file) else ""
            body = part[heading.end() :].strip()
            yield heading["anchor"], Section(heading["title"], number, is_subsection, body)


def _unboxed(directive: str) -> tuple[str, str]:
    """The title and the body of a cell that is one directive."""
    found = re.fullmatch(r"(?s)\s*`+\{\w+\} *(.*?)\n(?::[^\n]*\n)*(.*)\n`+\s*", directive)
    return (found[1], found[2].strip()) if found else ("", "")


def _address(site: str) -> str:
    """Tidy the site's address, which goes into a line of code."""
    parts = urlsplit(site.strip())
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            f"{site!r} is not the address of a site. Give its folder, beginning with https://."
        )
    return quote(parts.geturl().rstrip("/"), safe=":/%[]")


def _read_page(path: Path) -> str:
    """A Markdown page, with any file that it includes from the package written out."""
    return INCLUDE.sub(lambda file: (ROOT / file[1]).read_text("utf-8"), path.read_text("utf-8"))


def _prefix(name: str) -> str:
    """What goes before a number in this file: "2." in chapter 2, and nothing outside a chapter."""
    return f"{int(name[:2])}." if name[:2].isdigit() else ""
