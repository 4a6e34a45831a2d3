"""Turn a chapter into the student's copy."""

import copy
from collections.abc import Iterator
from typing import Any

from mlecourse.teaching.workbook._book import Book, Cell, Notebook, figure, source, tags
from mlecourse.teaching.workbook._markdown import rewrite

LEFT_OUT = {"solution", "remove-cell"}
# The other tags direct the site. In JupyterLab they would hide feedback from the student.
KEPT_TAGS = {"exercise", "starter", "check", "hint"}


def student_notebook(notebook: Notebook, stem: str, book: Book | None = None) -> Notebook:
    """Make the student's copy of a chapter: starters, checks and hints, and no solutions.

    Parameters
    ----------
    notebook : dict
        The chapter, as read from its file. It is not changed.
    stem : str
        Its file name without ``.ipynb``, such as ``"02-geometric"``.
    book : Book, optional
        Where references to other chapters are looked up; by default, the installed book.

    Returns
    -------
    dict
        A notebook, ready for `json.dump`.
    """
    if book is None:
        book = Book(Book.installed().notebooks | {stem: notebook}, {})
    student = without_solutions(notebook)
    student["cells"] = [new for cell in student["cells"] for new in _student_cells(cell, book)]
    student["metadata"]["mlecourse"] = {"chapter": stem}
    return student


def without_solutions(notebook: Notebook) -> Notebook:
    """Copy a chapter's source without its solutions and assertions.

    Only what is known to be harmless is copied, so nothing rides along in metadata or outputs.
    """
    cells = [
        _cell(cell["cell_type"], cell["id"], source(cell), _only(cell, "tags", "mystnb"))
        for cell in notebook["cells"]
        if not LEFT_OUT.intersection(tags(cell))
    ]
    return {
        "cells": cells,
        "metadata": _only(notebook, "kernelspec", "language_info"),
        "nbformat": notebook["nbformat"],
        "nbformat_minor": notebook["nbformat_minor"],
    }


def _only(owner: Notebook | Cell, *keys: str) -> dict[str, Any]:
    return {key: copy.deepcopy(value) for key, value in owner["metadata"].items() if key in keys}


def _student_cells(cell: Cell, book: Book) -> Iterator[Cell]:
    kept = [tag for tag in tags(cell) if tag in KEPT_TAGS]
    metadata: dict[str, Any] = {"tags": kept} if kept else {}
    if cell["cell_type"] == "markdown":
        yield _cell("markdown", cell["id"], rewrite(source(cell), book), metadata)
        return
    if "remove-input" in tags(cell) and "hint" not in kept:
        metadata["jupyter"] = {"source_hidden": True}
    # The code stays just as the book has it, which is how the grader knows that it may skip it.
    yield cell | {"metadata": metadata}
    if details := figure(cell):
        caption = f"**{' '.join(book.numbers[details['name']])}.** {details['caption']}"
        yield _cell("markdown", f"{cell['id']}-caption", rewrite(caption, book), {})


def _cell(kind: str, id: str, text: str, metadata: dict[str, Any]) -> Cell:
    cell = {"cell_type": kind, "id": id, "metadata": metadata, "source": text.splitlines(True)}
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell
