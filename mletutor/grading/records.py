"""The results of grading, from which the gradebook and the pages are written."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field

from mletutor.checking import Result
from mletutor.sheets import Item
from mletutor.students import Student, id_key


@dataclass(frozen=True)
class Upload:
    """How Canvas or Moodle knows a submission, and the `prefix` and `name` of its main file."""

    system: str
    id: str
    person: str  # empty if grading is anonymous
    prefix: str
    name: str

    @property
    def account(self) -> str:
        return f"{self.person or 'Participant'}_{self.id}"


@dataclass(eq=False)
class Row:
    """One student's work on one homework.

    Attributes
    ----------
    results, points : dict
        By exercise. A written question has points and no result.
    notes, private : list of str
        What else went wrong. Only the instructor sees the private notes.
    listed : Student or None
        The student as the roster has them.
    source : str
        The name of the account, file or folder from which the work came.
    missing, unreadable : set of str
        The exercises of parts for which no notebook came, or none that could be read.
    written : dict
        The text of each written answer.
    is_waiting : bool
        Work that was left unmarked may be theirs.
    earlier, by_hand : dict
        The gradebook's marks for missing exercises, and those that the instructor entered.
    total, out_of : float or None
        A score and a possible score that the instructor entered.
    doubt : str
        Why the gradebook does not give their mark for this homework.
    was_graded : bool
        The gradebook has marks for work that they handed in before.
    is_amended : bool
        The instructor has changed their marks since the last run.
    """

    student: str
    id: str = ""
    results: dict[str, Result] = field(default_factory=dict)
    points: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)
    readable: bool = True
    handed_in: bool = True
    upload: Upload | None = None
    listed: Student | None = None
    source: str = ""
    missing: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    written: dict[str, str] = field(default_factory=dict)
    is_waiting: bool = False
    earlier: dict[str, float | None] = field(default_factory=dict)
    by_hand: dict[str, float] = field(default_factory=dict)
    total: float | None = None
    out_of: float | None = None
    doubt: str = ""
    was_graded: bool = False
    is_amended: bool = False

    @property
    def who(self) -> str:
        return self.student if self.id in ("", self.student) else f"{self.student} ({self.id})"

    @property
    def account(self) -> str:
        return self.upload.account if self.upload else self.source

    @property
    def unlisted_ids(self) -> set[str]:
        """The ids that a run with no roster, or release 0.2.0, gave to `source` as a student."""
        if self.upload:
            return {id_key(self.upload.id), id_key(f"{self.upload.system}-{self.upload.id}")}
        return {""}

    def checked(self, exercise: str) -> float | None:
        """The grader's own mark. It has none for a written answer."""
        if self.is_waiting:
            return None
        if exercise in self.results:
            return self.points[exercise] * self.results[exercise].credit
        if exercise in self.missing:
            return self.earlier.get(exercise, 0)
        return 0 if exercise in self.unreadable else None

    def earned(self, exercise: str) -> float | None:
        return self.by_hand.get(exercise, self.checked(exercise))

    @property
    def unmarked(self) -> list[str]:
        """The written questions that still need a mark."""
        if self.total is not None:
            return []
        return [exercise for exercise in self.points if self.earned(exercise) is None]

    @property
    def score(self) -> float:
        if self.total is not None:
            return self.total
        return math.fsum(self.earned(exercise) or 0 for exercise in self.points)

    @property
    def possible(self) -> float:
        return self.out_of or math.fsum(self.points.values())

    @property
    def is_marked_by_hand(self) -> bool:
        return bool(self.by_hand or self.doubt or self.out_of) or self.total is not None

    @property
    def is_final(self) -> bool:
        """Whether the mark can go to the student."""
        return not self.unmarked and not self.doubt

    @property
    def passed(self) -> bool:
        """Whether there was something to mark, and all of it was readable and right."""
        return self.readable and self.score >= self.possible > 0


@dataclass
class Graded:
    """A class's rows, and what was set in each part.

    `labels` give each item's number as the student saw it, `written` are the items with a place
    for words, `questions` ask whose the unmarked work is, and `ignored` are stray files.
    """

    title: str
    parts: dict[str, list[Item]]
    rows: list[Row]
    labels: dict[str, str] = field(default_factory=dict)
    written: list[Item] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)

    @property
    def items(self) -> list[Item]:
        """What was set for anyone."""
        held = {exercise for row in self.rows for exercise in row.points}
        return [item for items in self.parts.values() for item in items if item.id in held]

    @property
    def returned(self) -> list[Row]:
        """The students just graded. One marked wholly by hand counts, unless this is late work."""
        is_late_work = any(row.was_graded and not row.handed_in for row in self.rows)
        by_hand = [r for r in self.rows if r.is_marked_by_hand and not r.was_graded]
        return [
            row
            for row in self.rows
            if row.handed_in or (row in by_hand and (row.is_amended or not is_late_work))
        ]

    def label(self, exercise: str) -> str:
        return self.labels.get(exercise, exercise)


def as_cell(points: float) -> str:
    """Write points as a gradebook does.

    >>> as_cell(3.0), as_cell(2 / 3)
    ('3', '0.6667')
    """
    return f"{round(points, 4):.10g}"


def as_mark(cell: str) -> float | None:
    """Read points from a cell, with a decimal point or comma.

    >>> as_mark("2,5"), as_mark("excused")
    (2.5, None)
    """
    if re.fullmatch(r"[-+]?[\d.,]+", cell):
        with suppress(ValueError):
            return float(cell.replace(",", "."))
    return None
