"""Recognise exercises that were never begun.

A starter with faults to find gives a wrong answer as it stands, which is no mistake of a student's.
"""

from functools import cache

import mlecourse as mle
from mlecourse.teaching.grading.submissions import Notebook, syllabus
from mlecourse.teaching.workbook._book import Book, source, tags


def untouched(notebook: Notebook) -> set[str]:
    """Give the exercises whose starter is as handed out, and which no other new code mentions."""
    cells = set(notebook.code.values())
    found = set()
    for chapter in notebook.chapters:
        given = _handed_out().get(chapter, {})
        own_code = "\n".join(cells.difference(given.values()))
        for exercise in syllabus()[chapter]:
            mentioned = exercise in own_code or mle.exercises.get(exercise).name in own_code
            if given.get(f"{exercise}-starter") in cells and not mentioned:
                found.add(exercise)
    return found


@cache
def _handed_out() -> dict[str, dict[str, str]]:
    """Read each chapter's cells by their ids, leaving out the solutions."""
    return {
        chapter: {
            cell["id"]: source(cell) for cell in notebook["cells"] if "solution" not in tags(cell)
        }
        for chapter, notebook in Book.installed().notebooks.items()
    }
