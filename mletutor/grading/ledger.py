"""What the grader last wrote in a student's row, by which it knows what a person has changed.

A part is a sheet or a chapter. Marks entered by hand are kept as the text of their cells.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from mletutor.grading.records import as_cell, as_mark
from mletutor.tables import Cells


@dataclass
class LedgerPart:
    """A student's marks in one part. If `is_unverified`, `migration` has read `checked`."""

    points: dict[str, float]
    checked: dict[str, float | None] = field(default_factory=dict)
    by_hand: Cells = field(default_factory=dict)
    total: str = ""
    out_of: str = ""
    notes: list[str] = field(default_factory=list)
    account: str = ""
    has_notebook: bool = False
    is_unverified: bool = False

    def cell(self, exercise: str) -> str:
        mark = self.checked.get(exercise)
        return self.by_hand.get(exercise, "" if mark is None else as_cell(mark))

    @property
    def is_waiting(self) -> bool:
        """Whether it has no marks, since work that may be theirs was left unmarked."""
        return not self.account and set(self.checked.values()) == {None}

    @property
    def score(self) -> float:
        if self.total:
            return as_mark(self.total) or 0
        marks = self.checked | {exercise: as_mark(cell) for exercise, cell in self.by_hand.items()}
        return math.fsum(marks.get(exercise) or 0 for exercise in self.points)

    @property
    def possible(self) -> float:
        return as_mark(self.out_of) or math.fsum(self.points.values())

    def read(self, cells: Cells) -> None:
        """Take in the exercises' cells. An emptied one goes back to the grader."""
        for exercise in self.points:
            cell = cells.get(exercise, "")
            if not is_same(cell, self.cell(exercise)):
                self.by_hand.pop(exercise, None)
                if cell and not is_same(cell, self.cell(exercise)):
                    self.by_hand[exercise] = cell

    def set_total(self, cell: str) -> None:
        """Take in a score, unless it only adds up the marks."""
        self.total = ""
        if not any(map(self.cell, self.points)) or not is_same(cell, as_cell(self.score)):
            self.total = cell


@dataclass
class LedgerEntry:
    """A student's parts, and the other `cells` of their row as the grader last wrote them.

    `overall` is a score entered by hand for several parts together, which are `covered`.
    `extra_possible` is a change by hand to what they are out of together.
    """

    parts: dict[str, LedgerPart] = field(default_factory=dict)
    cells: Cells = field(default_factory=dict)
    overall: str = ""
    covered: list[str] = field(default_factory=list)
    extra_possible: float = 0

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "LedgerEntry":
        parts = {name: LedgerPart(**part) for name, part in saved.pop("parts").items()}
        return cls(parts, **saved)

    def score(self, names: Collection[str]) -> float | None:
        """Add up these parts, unless a score was entered for some of them together with others."""
        covered = set(self.covered)
        if covered.isdisjoint(names):
            return math.fsum(self.parts[name].score for name in names)
        if not covered.issubset(names):
            return None
        rest = math.fsum(self.parts[name].score for name in names if name not in covered)
        return (as_mark(self.overall) or 0) + rest

    def has_changed(self, cells: Cells, heading: str) -> bool:
        return heading not in self.cells or not is_same(cells.get(heading, ""), self.cells[heading])

    def read(self, cells: Cells) -> None:
        """Take in whatever a person has changed in the row."""
        for name, part in self.parts.items():
            part.read(cells)
            heading = total_heading(name)
            if (heading in self.cells or cells.get(heading)) and self.has_changed(cells, heading):
                part.set_total(cells.get(heading, ""))
        score, possible = cells.get("score", ""), cells.get("possible", "")
        if len(self.parts) == 1:
            (part,) = self.parts.values()
            if self.has_changed(cells, "score"):
                part.set_total(score)
            if self.has_changed(cells, "possible"):
                is_usual = is_same(possible, as_cell(math.fsum(part.points.values())))
                part.out_of = "" if is_usual else possible
        else:
            if self.has_changed(cells, "score"):
                self.overall, self.covered = score, list(self.parts)
            if self.has_changed(cells, "possible"):
                usual = math.fsum(part.possible for part in self.parts.values())
                self.extra_possible = (as_mark(possible) or usual) - usual
        added = math.fsum(self.parts[name].score for name in self.covered)
        if not self.overall or is_same(self.overall, as_cell(added)):
            self.overall, self.covered = "", []


def total_heading(part: str) -> str:
    """The column with a sheet's own score, in a gradebook that holds several."""
    return f"score: {part}"


def is_same(first: str, second: str) -> bool:
    """Compare cells, which a spreadsheet may have rounded or written in its own way."""
    a, b = as_mark(first), as_mark(second)
    return first == second if a is None or b is None else abs(a - b) < 0.001
