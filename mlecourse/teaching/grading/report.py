"""Show marks as a table and as a CSV gradebook. Names and reasons are the students' own text."""

import csv
import os
import re
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from mlecourse.teaching.grading.gradebook import Row
from mlecourse.teaching.grading.records import NOT_ATTEMPTED, Mark
from mlecourse.teaching.grading.submissions import is_gradebook, syllabus

_LONGEST_NOTE = 600
_WIDEST_NAME = 32


def printable(text: str) -> str:
    r"""Spell out control characters, so that text cannot move the cursor or hide a row.

    >>> print(printable("Zoë\x1b[2J"))
    Zoë\x1b[2J
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def table(rows: Sequence[Row]) -> str:
    """Lay out a line for each student or, for a single student, one for each chapter as well."""
    lines = [("student", "score", "possible", ["notes"])]
    for row in rows:
        # For a class, the first line of each reason is enough: the gradebook has the evidence.
        headlines = [reason.partition("\n")[0] for reason in _reasons(row.marks)]
        notes = row.notes + headlines if len(rows) > 1 else row.notes
        lines.append((printable(row.student), str(row.score), str(row.possible), notes))
    if len(rows) == 1:
        for chapter, ids in syllabus().items():
            part = Row(chapter, {e: mark for e, mark in rows[0].marks.items() if e in ids})
            if part.marks:
                line = (f"  {chapter}", str(part.score), str(part.possible), _reasons(part.marks))
                lines.append(line)

    name_width = min(max(len(line[0]) for line in lines), _WIDEST_NAME)
    margin = len(f"{'':{name_width}}  score  possible  ")
    room = max(shutil.get_terminal_size((100, 24)).columns - margin, 30)
    text = []
    for name, score, possible, notes in lines:
        wrapped = [part for note in notes for part in _wrap(note, room)]
        start = f"{name:{name_width}}  {score:>5}  {possible:>8}  "
        text.append((start + ("\n" + " " * margin).join(wrapped)).rstrip())
    return "\n".join(text)


def _wrap(note: str, width: int) -> list[str]:
    """Fit a note to the column, indenting all but its first line."""
    parts = [
        part
        for line in _lines(note)
        for part in textwrap.wrap(line, width - 2, break_on_hyphens=False)
    ]
    return parts[:1] + [f"  {part}" for part in parts[1:]]


def _reasons(marks: Mapping[str, Mark]) -> list[str]:
    """Say why each exercise failed, naming the blank ones together."""
    blank = [exercise for exercise, mark in marks.items() if mark == NOT_ATTEMPTED]
    reasons = [f"{e}: {mark.reason}" for e, mark in marks.items() if mark.reason and e not in blank]
    if blank:
        few = len(blank) < len(marks) and len(blank) <= 6
        reasons.append(f"not attempted: {', '.join(blank) if few else f'{len(blank)} exercises'}")
    return reasons


def _lines(note: str) -> list[str]:
    if len(note) > _LONGEST_NOTE:
        note = note[:_LONGEST_NOTE] + "..."
    return [printable(" ".join(line.split())) for line in note.splitlines() if line.strip()]


def write_csv(rows: Sequence[Row], path: Path) -> None:
    """Write the gradebook: student, score, possible, 1 or 0 for each exercise, and notes."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["student", "score", "possible", *rows[0].marks, "notes"])
        for row in rows:
            marks = [int(mark.passed) for mark in row.marks.values()]
            notes = " | ".join(" / ".join(_lines(note)) for note in row.notes + _reasons(row.marks))
            name = _as_text(printable(row.student))
            writer.writerow([name, row.score, row.possible, *marks, _as_text(notes)])


def _as_text(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could take what follows for a formula.

    That includes after a semicolon, which starts a new cell in much of Europe.

    >>> print(_as_text("=1+1"), _as_text("Ann;@SUM(A1)"), _as_text("Ann-Marie"))
    '=1+1 Ann;'@SUM(A1) Ann-Marie
    """
    return re.sub(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""", r"\1'", text)


def check_destination(destination: Path, paths: Sequence[Path]) -> list[Path]:
    """Refuse, before any grading, a gradebook that would replace work or could not be written.

    Returns `paths` without an earlier gradebook at `destination`, which a wildcard may have caught.
    """
    target = destination.resolve()
    if target.is_dir() or not target.parent.is_dir():
        raise ValueError(f"--csv needs a file name in a folder that exists, not '{destination}'.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise ValueError(f"You do not have permission to write '{destination}'.")
    handed_in = target.is_file() and any(
        spelling.is_relative_to(path.resolve())
        for spelling in (target, destination.parent.resolve() / destination.name)
        for path in paths
    )
    if target.suffix.lower() == ".ipynb" or (handed_in and not is_gradebook(target)):
        raise ValueError(
            f"--csv '{destination}' could overwrite a student's work. "
            "Give the gradebook a name of its own, such as grades.csv."
        )
    return [path for path in paths if path.resolve() != target]
