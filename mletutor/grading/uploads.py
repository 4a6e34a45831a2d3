"""Write the file of marks that Canvas or Moodle imports.

Canvas takes a blank for a change, so the file holds one homework and the students just graded.
Neither system takes a maximum from it, so marks are scaled to the one that its own export shows.
"""

import math
import re
from pathlib import Path
from typing import Any

from mletutor.grading import spreadsheets
from mletutor.grading.records import Graded, Row, as_cell, as_mark
from mletutor.grading.spreadsheets import literal
from mletutor.students import id_key, name_words
from mletutor.tables import Table, read_table


def write(
    graded: Graded, gradebook: Path, roster: Path | None, maxima: dict[str, Any]
) -> list[str]:
    """Write a file beside the gradebook for each system, and remember any maximum in `maxima`."""
    known = maxima.setdefault(graded.title, {})
    points = math.fsum(item.points for items in graded.parts.values() for item in items)
    messages = []
    for system in (_Canvas(graded, roster, known), _Moodle(graded, known)):
        rows = [row for row in graded.returned if row.possible]
        ids = {row.who: system.id_of(row) for row in rows}
        path = gradebook.with_name(f"{gradebook.stem}-{system.name.lower()}.csv")
        if not any(ids.values()) and not (rows and path.exists()):
            continue
        marks = []
        left_out: dict[str, list[str]] = {}
        for row in rows:
            if reason := _reason_to_leave_out(row, ids[row.who], system):
                left_out.setdefault(reason, []).append(row.who)
            else:
                mark = row.score / row.possible * (system.maximum or points)
                marks.append((literal(row.student), ids[row.who], as_cell(mark)))
        if marks:
            table = Table(system.rows(marks, as_cell(system.maximum or points)))
            saved = spreadsheets.save(path, table, keep_copy=True)
            messages.append(f"{saved} {system.advice(as_cell(points))}")
        elif path.exists():  # it must not be imported in place of this one
            messages.append(f"Moved the last run's {path} to {spreadsheets.back_up(path).name}.")
            path.unlink()
        messages += [
            f"Left out of the marks for {system.name}, as {reason}: {'; '.join(names)}."
            for reason, names in left_out.items()
        ]
    return messages


def _reason_to_leave_out(row: Row, id: str, system: "_Canvas | _Moodle") -> str:
    if not id:
        return "the work did not come from there"
    if id in system.excused:
        return "they are excused there"
    return row.doubt or ("written answers are still to be marked" if row.unmarked else "")


class _Canvas:
    name = "Canvas"

    def __init__(self, graded: Graded, roster: Path | None, known: dict[str, Any]) -> None:
        self._title = graded.title
        self.excused: set[str] = set()
        export = read_table(roster, {"ID", "Section"}.issubset) if roster else None
        if export and (heading := self._heading(export)):
            for record in export.records().values():
                cell = record.get(heading, "")
                if "Points Possible" in record.values() and as_mark(cell):
                    known[self.name] = [heading, as_mark(cell)]
                elif cell.upper() == "EX":
                    self.excused.add(id_key(record["ID"]))
        self._column, self.maximum = known.get(self.name, (self._title, None))

    def _heading(self, export: Table) -> str:
        """An export heads each assignment's column with its name and number: Week 3 (1234)."""
        found = [
            heading
            for heading in export.headings
            if (match := re.fullmatch(r"(.+) \(\d+\)", heading))
            and name_words(match[1]) == name_words(self._title)
        ]
        return found[0] if len(found) == 1 else ""

    def id_of(self, row: Row) -> str:
        cells = row.listed.cells if row.listed else {}
        if row.upload:
            return (
                row.upload.id if row.upload.system == "canvas" and row.upload.id.isdigit() else ""
            )
        return id_key(cells["id"]) if cells.keys() >= {"student", "id", "section"} else ""

    def rows(self, marks: list[tuple[str, str, str]], maximum: str) -> list[list[str]]:
        return [
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", literal(self._column)],
            ["Points Possible", "", "", "", "", maximum],
            *([name, id, "", "", "", mark] for name, id, mark in marks),
        ]

    def advice(self, points: str) -> str:
        if self.maximum:
            return (
                f"Import it in Canvas's Gradebook. It is out of {as_cell(self.maximum)}, as "
                f"{self._column!r} is in Canvas's export."
            )
        return (
            f"In Canvas, first set the assignment {self._title!r} to {points} points, for an "
            "import does not change them. Then import it in the Gradebook."
        )


class _Moodle:
    name = "Moodle"

    def __init__(self, graded: Graded, known: dict[str, Any]) -> None:
        self._title = graded.title
        self.excused: set[str] = set()
        # A participant's number differs in each assignment, which shows whose worksheet this is.
        agreeing = [
            row.upload.id == row.listed.participant
            for row in graded.rows
            if row.upload and row.listed and row.listed.participant
        ]
        self._is_other_worksheet = not all(agreeing)
        cells = (row.listed.cells.get("maximumgrade", "") for row in graded.rows if row.listed)
        self._given = next(filter(None, map(as_mark, cells)), None)
        if agreeing and all(agreeing) and self._given:
            known[self.name] = self._given
        self.maximum = known.get(self.name)
        self._is_unconfirmed = not agreeing and not self.maximum
        if self._is_unconfirmed:
            self.maximum = self._given

    def id_of(self, row: Row) -> str:
        if row.upload:
            return row.upload.id if row.upload.system == "moodle" else ""
        return row.listed.participant if row.listed and not self._is_other_worksheet else ""

    def rows(self, marks: list[tuple[str, str, str]], maximum: str) -> list[list[str]]:
        title = literal(self._title)
        return [
            [
                "Identifier",
                "Full name",
                "Grade",
                "Maximum Grade",
                "Last modified (grade)",
                "Homework",
            ],
            *([f"Participant {id}", name, mark, maximum, "-", title] for name, id, mark in marks),
        ]

    def advice(self, points: str) -> str:
        if not self.maximum:
            other = "The roster is another assignment's worksheet. " if self._given else ""
            return (
                f"{other}In Moodle, first set the assignment's maximum grade to {points}. "
                "Then upload it as a grading worksheet."
            )
        scale = f"It is out of {as_cell(self.maximum)}, as the assignment's worksheet is."
        if self._is_unconfirmed:
            scale = (
                f"Its participants, and its maximum of {as_cell(self.maximum)}, are the roster's: "
                "check that the roster is this assignment's worksheet."
            )
        return f"Upload it to Moodle as a grading worksheet. {scale}"
