"""Turn a chapter into the student's copy."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count

from mletutor.workbook import cells as make
from mletutor.workbook.book import (
    HEADING,
    Book,
    CellJson,
    NotebookJson,
    all_markdown,
    figure,
    heading_id,
    public,
    source,
    tags,
)
from mletutor.workbook.citations import references
from mletutor.workbook.markdown import rewrite

# The other tags direct the site. In JupyterLab they would hide feedback from the student.
KEPT_TAGS = {"exercise", "starter", "check", "hint"}
PRACTICE = re.compile(r"`{3,}\{practice\} *([\w-]+)[^`]*`{3,}")
# A heading or a problem is cut out of the text around it.
OWN_CELL = re.compile(r"^(##+ .*\}$|`{3,}\{practice\}[^`]*`{3,})", re.MULTILINE)
# Each problem has its own variable and a seed, so that an answer still fits after Run All.
PROBLEM = """\
# Another seed gives other letters and numbers.
{variable} = mle.practice("{name}", seed=0)
{variable}\
"""
ATTEMPT = """\
# Type your answer between the quotes, and add a line for each later step.
{variable}.check("loglik", "")
# If you are stuck, try .hint("loglik") or .solution("loglik").\
"""


def student_notebook(notebook: NotebookJson, stem: str, book: Book | None = None) -> NotebookJson:
    """Make the student's copy of a chapter: starters, checks and hints, and no solutions.

    Parameters
    ----------
    notebook : dict
        The chapter, as read from its file. It is not changed.
    stem : str
        Its file name without ``.ipynb``, such as ``"02-geometric"``.
    book : Book, optional
        Where references are looked up, and where links lead; by default, the installed book.

    Returns
    -------
    dict
        A notebook, ready for `json.dump`.
    """
    book = book or Book.installed()
    if book.notebooks.get(stem) is not notebook:
        book = replace(book, notebooks=book.notebooks | {stem: notebook})
    kept = public(notebook)
    cells = [new for cell in kept for new in _student_cells(cell, stem, book)]
    if cited := references(all_markdown({"cells": kept}), book.works):
        cells.append(make.cell("markdown", "references", f"## References\n\n{cited}"))
    exercises = book.exercises(stem)
    ending = [make.progress_cell(stem)] if exercises else []
    return make.notebook(cells + ending, book, chapter=stem, exercises=exercises)


def _student_cells(cell: CellJson, stem: str, book: Book) -> Iterator[CellJson]:
    id, kept = cell["id"], [tag for tag in tags(cell) if tag in KEPT_TAGS]
    if cell["cell_type"] == "markdown":
        ids = chain([id], (f"{id}-{number}" for number in count(2)))
        for part in OWN_CELL.split(source(cell)):
            if heading := HEADING.fullmatch(part):
                yield _heading(heading["anchor"], stem, book)
            elif problem := PRACTICE.fullmatch(part):
                yield from _problem(problem[1], next(ids))
            elif text := rewrite(part, book).strip("\n"):
                yield make.cell("markdown", next(ids), text, *kept)
        return
    is_hidden = "remove-input" in tags(cell) and "hint" not in kept
    # The second key is Colab's.
    hidden = {"jupyter": {"source_hidden": True}, "cellView": "form"} if is_hidden else {}
    yield make.cell("code", id, source(cell), *kept, **hidden)
    if details := figure(cell):
        caption = f"**{book.labels[details['name']]}.** {details['caption']}"
        yield make.cell("markdown", f"{id}-caption", rewrite(caption, book))


def _heading(anchor: str, stem: str, book: Book) -> CellJson:
    """A section's heading, numbered as in the book, in a cell that a link can name."""
    section = book.sections[f"{stem}.ipynb"][anchor]
    start = "###" if section.is_subsection else f"## {section.number}".strip()
    return make.cell("markdown", heading_id(anchor), f"{start} {section.title}")


def _problem(name: str, id: str) -> Iterator[CellJson]:
    names = {"name": name, "variable": f"{name.replace('-', '_')}_problem"}
    yield make.cell("code", id, PROBLEM.format(**names))
    yield make.cell("code", f"{id}-attempt", ATTEMPT.format(**names))
