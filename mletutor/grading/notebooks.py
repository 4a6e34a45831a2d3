"""Read a notebook that was handed in: its cells, and what it says about where it came from."""

import json
import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from mletutor.grading.files import STUDENT_MB, Files
from mletutor.sheets import written_answers
from mletutor.sheets.addressee import ADDRESSEE
from mletutor.sheets.items import installed_book
from mletutor.students import id_key

# An exercise leaves these in a notebook: its check, its hint, its label and the ids of its cells.
_MENTIONS = r"""(?:\b(?:check|hint)\(\s*(?:id\s*=\s*)?\\?["']|:label: |"id": ?")([\w.-]+)"""


@dataclass(frozen=True)
class Cell:
    number: int  # among all cells, from 1
    id: str
    source: str
    is_code: bool


@dataclass(eq=False)
class Notebook:
    """A notebook's cells, or the `problem` that kept it from being read.

    `metadata` is what the workbook or sheet wrote there, `mentions` are the ids of what may be
    exercises, and `files` are those that it runs with.
    """

    name: str
    cells: list[Cell] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    mentions: set[str] = field(default_factory=set)
    files: Files = field(default_factory=dict)
    ran_through: set[int] = field(default_factory=set)  # cells saved as run, with no error
    problem: str = ""
    is_books: bool = False  # a source of the book, whose solutions have been taken out
    is_unchanged: bool = False  # and in which nothing has been written
    issued_ids: set[str] = field(default_factory=set)  # as keys: the metadata's and the text's
    issued_name: str = ""

    @property
    def code(self) -> dict[int, str]:
        return {cell.number: cell.source for cell in self.cells if cell.is_code}

    @cached_property
    def versions(self) -> set[int]:
        """The versions that its checks and its data ask for."""
        return set(map(int, re.findall(r"\bversion=(\d{6})\b", "\n".join(self.code.values()))))

    @cached_property
    def written(self) -> dict[str, str]:
        return written_answers(cell.source for cell in self.cells if not cell.is_code)


def read_notebook(path: Path, name: str) -> Notebook:
    """Read a notebook, ignoring what its outputs say and the kernel that it asks for."""
    notebook = Notebook(name)
    raw = b""
    try:
        if not path.is_file() or path.stat().st_size > STUDENT_MB * 2**20:
            raise OSError(f"it is not an ordinary file of under {STUDENT_MB} MB")
        raw = path.read_bytes()
        content = json.loads(raw)
        cells = [
            Cell(number, _id(c), "".join(c.get("source", "")), c["cell_type"] == "code")
            for number, c in enumerate(content["cells"], start=1)
        ]
        evidence = "\n".join(f'"id": "{cell.id}"\n{cell.source}' for cell in cells)
        notebook.cells = [cell for cell in cells if cell.source.strip()]
        notebook.ran_through = {n for n, c in enumerate(content["cells"], 1) if _ran_through(c)}
        _take_out_solutions(notebook, content["cells"])
        metadata = (content.get("metadata") or {}).get("mlecourse")
        notebook.metadata = metadata if isinstance(metadata, dict) else {}
        _read_addressee(notebook)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        notebook.problem = f"{name} could not be read as a notebook: {_why(error, raw)}"
        evidence = raw.decode(errors="replace")
    found = re.findall(_MENTIONS, evidence)
    notebook.mentions = {re.sub(r"-(starter|statement)$", "", id) for id in found}
    return notebook


def _read_addressee(notebook: Notebook) -> None:
    ids = [str(notebook.metadata.get("student", ""))]
    if found := ADDRESSEE.search("\n".join(cell.source for cell in notebook.cells)):
        notebook.issued_name = found["name"]
        ids.append(found["id"] or "")
    notebook.issued_ids = set(map(id_key, ids)) - {""}


def _id(cell: dict[str, Any]) -> str:
    """Older notebook formats have no place for a cell's id but its metadata."""
    return str(cell.get("id") or (cell.get("metadata") or {}).get("id"))


def _ran_through(cell: dict[str, Any]) -> bool:
    kinds = [o.get("output_type") for o in cell.get("outputs") or [] if isinstance(o, dict)]
    return bool(cell.get("execution_count")) and "error" not in kinds


def _take_out_solutions(notebook: Notebook, cells: list[dict[str, Any]]) -> None:
    """Know a source of the book by its worked solutions, and leave it only the student's work."""
    worked = re.compile(r"\s*(`{3,}|:{3,})\{solution\}")
    notebook.is_books = any(worked.match(c.source) for c in notebook.cells if not c.is_code)
    if not notebook.is_books:
        return
    solutions, others = _books_code()
    notebook.cells = [
        cell
        for cell in notebook.cells
        if cell.source not in solutions
        and not cell.id.endswith(("-answer", "-solution"))
        and "solution" not in cells[cell.number - 1].get("metadata", {}).get("tags", [])
    ]
    notebook.is_unchanged = others.issuperset(notebook.code.values())


@cache
def _books_code() -> tuple[set[str], set[str]]:
    """The sources of the book's solution cells, and those of its other cells."""
    solutions: set[str] = set()
    others: set[str] = set()
    for notebook in installed_book().notebooks.values():
        for cell in notebook["cells"]:
            is_solution = "solution" in cell["metadata"].get("tags", [])
            (solutions if is_solution else others).add("".join(cell["source"]))
    return solutions, others


def _why(error: Exception, raw: bytes) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if not raw.strip():
        return "the file is empty"
    if b"\n<<<<<<< " in raw:
        return "it holds an unresolved git merge conflict"
    if isinstance(error, ValueError):
        return f"it is corrupt, or another kind of file ({error})"
    return "it is corrupt (its JSON has no proper list of cells)"
