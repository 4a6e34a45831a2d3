"""Make the cells and notebooks that a student is given."""

import json
from collections.abc import Iterable
from typing import Any

from mletutor.workbook.book import Book, CellJson, NotebookJson
from mletutor.workbook.wheel import wheel_path

KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
# By address and never by name: the package is in no index, so the name could be anyone's.
INSTALL = """\
# Fetch the book's package from the book's site, unless it is here already.
from importlib.util import find_spec

if find_spec("mlecourse") is None:
    %pip install --quiet "{}"\
"""
NEEDS_PACKAGE = (
    "*This notebook needs the book's package, `mlecourse`, which comes with the workbook. "
    "“Run it”, on the book's front page, gives the steps.*"
)


def cell(kind: str, id: str, text: str, *tags: str, **metadata: Any) -> CellJson:
    """A "markdown" or "code" cell."""
    metadata |= {"tags": list(tags)} if tags else {}
    made = {"cell_type": kind, "id": id, "metadata": metadata, "source": text.splitlines(True)}
    return made | {"execution_count": None, "outputs": []} if kind == "code" else made


def notebook(cells: Iterable[CellJson], book: Book, **about: Any) -> NotebookJson:
    """A notebook of these cells, whose metadata tells the grader `about` it."""
    first, *rest = cells
    if book.site:
        rest.insert(0, cell("code", "install", INSTALL.format(f"{book.site}/{wheel_path()}")))
    elif not book.beside:
        rest.insert(0, cell("markdown", "install", NEEDS_PACKAGE))
    return {
        "cells": [first, *rest],
        "metadata": {"kernelspec": KERNEL, "language_info": {"name": "python"}, "mlecourse": about},
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def progress_cell(*names: str) -> CellJson:
    """A last cell that shows how far the student is with these exercises or chapters."""
    quoted = [json.dumps(name) for name in names]
    arguments = "".join(f"\n    {name}," for name in quoted) + "\n" if names[1:] else quoted[0]
    return cell("code", "progress", f"mle.progress({arguments})")


def saved(notebook: NotebookJson) -> bytes:
    """The notebook in Jupyter's own layout, so that the first save makes a small diff."""
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()
