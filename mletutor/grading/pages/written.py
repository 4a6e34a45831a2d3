"""The written answers on one page for the marker, question by question."""

import re
from typing import Any

from mletutor.checking.feedback import mark_code
from mletutor.grading.pages.markup import page, text
from mletutor.grading.records import Graded, as_cell
from mletutor.sheets import Item
from mletutor.sheets.items import installed_book
from mletutor.symbolic.plain import plain_text
from mletutor.workbook import rewrite


def written_answers_page(graded: Graded, students: list[dict[str, Any]]) -> str:
    """Draw on the record that `Pages` keeps of each student, so that late work joins the rest."""
    body = [
        f"<h1>{text(graded.title)}: written answers</h1>",
        '<p class="quiet">For the marker only: it names students, and gives the solutions.</p>',
    ]
    if any(item.points for item in graded.written):
        body.append("<p>Enter each mark in the gradebook, save it, and grade again.</p>")
    statements = {item.id: item.statement for item in graded.items}
    students = [student for student in students if "written" in student]
    for item in sorted(graded.written, key=lambda item: not item.points):
        # Words with no points belong to an exercise, whose statement asks for them.
        asked = item.id if item.points else item.id.partition(".")[0]
        body += _question(item, graded.label(item.id), statements.get(asked, item.statement))
        for student in students:
            if item.id in student["written"]:
                answer, mark = student["written"][item.id]
                body.append(_answer(student["who"], answer, mark, item))
    return page(f"{graded.title}: written answers", body)


def _question(item: Item, label: str, statement: str) -> list[str]:
    where = "These words carry no points of their own."
    if item.points:
        where = f"Out of {as_cell(item.points)}, in the column <code>{text(item.id)}</code>."
    opened = " open" if item.points else ""
    return [
        f"<h2>{text(label)}. {text(item.title)}</h2>",
        f'<p class="quiet">{where}</p>',
        _readable(statement),
        f"<details{opened}><summary>Solution</summary>{_readable(item.solution)}</details>",
    ]


def _readable(markdown: str) -> str:
    """Spell formulas in letters and signs, since a page with students' text runs no script."""
    book, pieces = installed_book(), []
    for place, piece in enumerate(re.split(r"(?m)^```.*\n?", markdown)):
        if place % 2:
            pieces.append(f"<pre>{text(piece)}</pre>")
        elif piece.strip():
            unlinked = re.sub(r"\[([^][]*)\]\(\S+?\.ipynb\S*?\)", r"\1", rewrite(piece, book))
            pieces.append(f'<div class="words">{mark_code(text(plain_text(unlinked)))}</div>')
    if "$" in markdown:  # a matrix, or a price in dollars, does not come through
        pieces.append(f"<details><summary>Source</summary><pre>{text(markdown)}</pre></details>")
    return "".join(pieces)


def _answer(who: str, answer: str, mark: float | None, item: Item) -> str:
    state = ""
    if item.points:
        state = "to mark" if mark is None else f"{as_cell(mark)} / {as_cell(item.points)}"
    words = f'<div class="words">{text(answer)}</div>' if answer else "<p><i>Left blank.</i></p>"
    return f"<section><header><h3>{text(who)}</h3><span>{state}</span></header>{words}</section>"
