"""A student's page: their mark and, for each exercise, their answer and what was wrong with it."""

import textwrap

from mletutor.checking import Result
from mletutor.checking.feedback import mark_code
from mletutor.grading.pages.markup import page, text
from mletutor.grading.records import Graded, Row, as_cell
from mletutor.sheets import Item


def student_page(graded: Graded, row: Row, sections: dict[str, str]) -> str:
    body = [
        f"<h1>{text(graded.title)}</h1>",
        f'<p class="quiet">Feedback for {text(row.student)}</p>',
        *_mark(row),
    ]
    # With a score by hand and no notebook, a list of zeros would only contradict it.
    if row.total is None or row.results or row.by_hand:
        for item in graded.items:
            if item.id in row.points:
                body += _exercise(row, item, graded.label(item.id), sections[item.id])
    if row.notes and (row.results or not row.is_marked_by_hand):
        notes = "".join(f"<li>{text(note)}</li>" for note in row.notes)
        body.append(f"<h2>Notes on your files</h2><ul>{notes}</ul>")
    return page(f"{graded.title}: {row.student}", body)


def _mark(row: Row) -> list[str]:
    if row.doubt:
        return ['<p class="mark">Your instructor will give you your mark.</p>']
    mark = f"<strong>{as_cell(row.score)}</strong> out of {as_cell(row.possible)}"
    if row.unmarked:
        waiting = as_cell(sum(row.points[exercise] for exercise in row.unmarked))
        return [
            f'<p class="mark">Your mark so far is {mark}.</p>',
            f"<p>Written answers worth {waiting} are still to be marked.</p>",
        ]
    lines = [f'<p class="mark">Your mark is {mark}.</p>']
    if row.total is not None:
        lines.append("<p>Your instructor set this mark by hand.</p>")
    return lines


def _exercise(row: Row, item: Item, label: str, place: str) -> list[str]:
    result, earned = row.results.get(item.id), row.earned(item.id)
    is_full = earned is not None and earned >= item.points
    look = "passed" if is_full else "blank"
    if not is_full and (
        item.id in row.by_hand or (result is not None and result.status != "blank")
    ):
        look = "wrong"
    mark = "–" if earned is None else as_cell(earned)
    lines = [
        f'<section class="{look}" id="{text(item.id)}">'
        f"<header><h2>{text(label)}. {text(item.title)}</h2>"
        f"<span>{mark} / {as_cell(item.points)}</span></header>"
    ]
    if item.id in row.by_hand:
        lines.append("<p><strong>Marked by your instructor.</strong></p>")
    elif result is None:
        lines.append(f"<p><strong>{_without_result(row, item.id)}</strong></p>")
    if result is not None:
        lines += _verdict(item, result, is_overruled=item.id in row.by_hand)
    if answer := row.written.get(item.id):
        lines.append(f'<p class="label">Your answer</p><div class="words">{text(answer)}</div>')
    if place and not is_full:
        lines.append(f'<p class="quiet">Read again: {mark_code(text(place))}</p>')
    return [*lines, "</section>"]


def _without_result(row: Row, exercise: str) -> str:
    if row.earned(exercise) is None:
        return "Still to be marked."
    if exercise in row.earlier:
        return "Marked in your earlier work."
    return "Could not be read." if exercise in row.unreadable else "Not handed in."


def _verdict(item: Item, result: Result, is_overruled: bool) -> list[str]:
    """A verdict that the instructor has overruled is left out, and the answer alone is shown."""
    lines, blocks = [], {"Your answer": result.answer}
    if not is_overruled:
        advice = "" if result.status in ("passed", "blank") else result.advice
        headline = result.headline
        if result.status == "wrong":  # in the notebook there was still time to mend it
            headline = "Partly right." if result.credit else "Not right."
        lines.append(f"<p><strong>{text(headline)}</strong> {mark_code(text(advice))}</p>")
        # A derivation's mistake has a name apart from its advice.
        if item.problem and result.status == "wrong" and result.mistake:
            lines.append(f"<p>The mistake: {mark_code(text(result.mistake))}.</p>")
        if not result.passed:
            blocks["What the check found"] = textwrap.dedent(result.evidence)
    for label, content in blocks.items():
        if content:
            lines.append(f'<p class="label">{label}</p><pre>{text(content)}</pre>')
    return lines
