"""Show marks as a table. Names and reasons are the students' own text."""

import shutil
import textwrap
from collections.abc import Collection

from mletutor.checking import Result
from mletutor.grading.records import Graded, Row, as_cell

_LONGEST_NOTE = 600
_WIDEST_NAME = 32


def printable(text: str) -> str:
    r"""Spell out control characters, so that text cannot move the cursor or hide a row.

    >>> print(printable("Zoë\x1b[2J"))
    Zoë\x1b[2J
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def table(graded: Graded) -> str:
    """Lay out a line for each student or, for a single student, one for each part as well."""
    rows = graded.returned
    lines = [("student", "score", "possible", ["notes"])]
    for row in rows:
        notes = _by_hand(row, graded) + row.notes + row.private
        if len(rows) > 1:
            # For a class, the first line of each reason is enough: the gradebook has the evidence.
            notes += [r.partition("\n")[0] for r in reasons(row, row.points, graded.labels)]
        lines.append((printable(row.student), as_cell(row.score), as_cell(row.possible), notes))
    if len(rows) == 1:
        (row,) = rows
        for name, items in graded.parts.items():
            if ids := [item.id for item in items if item.id in row.points]:
                score = as_cell(sum(row.earned(id) or 0 for id in ids))
                possible = as_cell(sum(row.points[id] for id in ids))
                found = reasons(row, ids, graded.labels)
                lines.append((f"  {printable(name)}", score, possible, found))

    width = shutil.get_terminal_size((100, 24)).columns
    name_width = min(max(len(line[0]) for line in lines), _WIDEST_NAME)
    score_width = max(len(line[1]) for line in lines)
    margin = name_width + score_width + len("    possible  ")
    text = []
    for name, score, possible, notes in lines:
        wrapped = [part for note in notes for part in _wrap(note, max(width - margin, 30))]
        start = f"{name:{name_width}}  {score:>{score_width}}  {possible:>8}  "
        text.append((start + ("\n" + " " * margin).join(wrapped)).rstrip())
    return "\n".join(text if rows else ["Nothing was marked."])


def notices(graded: Graded) -> list[str]:
    """Say who and what was left out."""
    others = [row for row in graded.rows if not row.handed_in]
    absent = [r.who for r in others if not (r.was_graded or r.is_waiting or r.is_marked_by_hand)]
    amended = [row.who for row in others if row.was_graded and row.is_amended]
    lines = []
    if len(absent) > len(graded.rows) / 2:  # this is late work, or a part of the class
        lines.append(f"This run has no work from {len(absent)} of the {len(graded.rows)} students.")
        absent = []
    lists = {
        "Nothing handed in": absent,
        "To return the marks that you changed, grade their work again": amended,
        "Not graded, as no student's work": graded.ignored,
    }
    lines += [f"{label}: {'; '.join(names)}" for label, names in lists.items() if names]
    return lines + graded.questions


def _by_hand(row: Row, graded: Graded) -> list[str]:
    notes = []
    for exercise, mark in row.by_hand.items():
        note = f"{graded.label(exercise)}: your mark of {as_cell(mark)}"
        if (checked := row.checked(exercise)) is not None:
            note += f" stands, for the grader's {as_cell(checked)}"
        notes.append(note)
    if row.total is not None and not row.doubt:
        checked = sum(row.checked(exercise) or 0 for exercise in row.points)
        notes.append(f"your score stands, for the grader's {as_cell(checked)}")
    if row.unmarked:
        notes.append(f"still to mark: {', '.join(map(graded.label, row.unmarked))}")
    return [*notes, row.doubt] if row.doubt else notes


def on_one_line(note: str) -> str:
    return " / ".join(_lines(note))


def _wrap(note: str, width: int) -> list[str]:
    """Fit a note to the column, indenting all but its first line."""
    parts = [
        part
        for line in _lines(note)
        for part in textwrap.wrap(line, width - 2, break_on_hyphens=False)
    ]
    return parts[:1] + [f"  {part}" for part in parts[1:]]


def reasons(
    row: Row, exercises: Collection[str], labels: dict[str, str] | None = None
) -> list[str]:
    """Say why each exercise failed, naming the blank ones together, by label or else by id."""
    results = [row.results[id] for id in exercises if id in row.results]
    names = {id: id for id in exercises} | (labels or {})
    found = [f"{names[r.id]}: {_reason(r)}" for r in results if r.status in ("wrong", "error")]
    if blank := [names[result.id] for result in results if result.status == "blank"]:
        few = len(blank) < len(results) and len(blank) <= 6
        found.append(f"not attempted: {', '.join(blank) if few else f'{len(blank)} exercises'}")
    return found


def _reason(result: Result) -> str:
    if result.raised and not result.mistake:  # it comes last, but says the most
        return f"{result.raised}\n{result.explanation.removesuffix(result.raised)}".strip()
    return result.explanation.strip()


def _lines(note: str) -> list[str]:
    if len(note) > _LONGEST_NOTE:
        note = note[:_LONGEST_NOTE] + "..."
    return [printable(" ".join(line.split())) for line in note.splitlines() if line.strip()]
