"""Migrate a gradebook's row whose marks no ledger accounts for.

Releases up to 0.2.0 kept no marks of their own, and a later ledger can be lost. Then only the notes
tell the grader's zero from a person's penalty. Nowhere else does their wording decide anything:
what is matched here is a stored format, so add to it if the notes change, and take nothing away.
"""

import math
import re
from collections.abc import Collection
from itertools import takewhile

from mletutor.grading.ledger import LedgerEntry, LedgerPart, is_same, total_heading
from mletutor.grading.records import as_cell, as_mark
from mletutor.tables import Cells

OTHER_HOMEWORK = "other homework"  # the part for columns that nothing accounts for
_ABSENT = "nothing was handed in"
_ALL_ZERO = re.compile(
    rf"{_ABSENT}|no (readable )?notebook|.* could not be |not attempted: \d+ exercises"
)
_BLANK = "not attempted"
_UNMARKED = "still to mark: "


def entry_from_points(saved: dict[str, dict[str, float]]) -> LedgerEntry:
    """Read what release 0.2.0 kept of a student, which was each part's points alone."""
    return LedgerEntry(
        {name: LedgerPart(points, is_unverified=True) for name, points in saved.items()}
    )


def adopt_marks(entry: LedgerEntry, cells: Cells, graded: dict[str, dict[str, float]]) -> None:
    """Make unverified parts of the marks that the entry lacks. `graded` has this run's points."""
    had_other = bool(entry.parts.pop(OTHER_HOMEWORK, None))
    for name, points in graded.items():
        if name not in entry.parts and any(map(cells.get, points)):
            entry.parts[name] = LedgerPart(points, is_unverified=True)
            if OTHER_HOMEWORK in entry.covered:
                entry.covered.append(name)
    for part in entry.parts.values():
        if part.is_unverified:
            part.points = {e: points for e, points in part.points.items() if cells.get(e)}
    if cells and (had_other or not entry.cells):
        _adopt_other_columns(entry, cells)
        _adopt_totals(entry, cells)
    entry.covered = [name for name in entry.covered if name in entry.parts]
    for part in entry.parts.values():
        if part.is_unverified:
            _read_marks(part, cells)


def _adopt_other_columns(entry: LedgerEntry, cells: Cells) -> None:
    known = {"id"}.union(*(part.points for part in entry.parts.values()))
    after = list(cells)[list(cells).index("possible") + 1 :] if "possible" in cells else []
    columns = [
        heading
        for heading in takewhile(lambda heading: heading != "notes", after)
        if heading not in known and as_mark(cells[heading]) is not None
    ]
    counted = math.fsum(part.possible for part in entry.parts.values())
    rest = (as_mark(cells.get("possible", "")) or 0) - counted
    if columns and rest > 0.001:
        points = dict.fromkeys(columns, rest / len(columns))
        entry.parts[OTHER_HOMEWORK] = LedgerPart(points, is_unverified=True)


def _adopt_totals(entry: LedgerEntry, cells: Cells) -> None:
    """Where each sheet has a column for its own score, those say what the ledger would have."""
    totals = {h: as_mark(c) or 0 for h, c in cells.items() if h.startswith(total_heading(""))}
    if not totals:
        return
    entry.cells.setdefault("score", as_cell(math.fsum(totals.values())))
    for name in entry.parts:
        totals.pop(total_heading(name), None)
    if totals and OTHER_HOMEWORK in entry.parts:
        entry.parts[OTHER_HOMEWORK].total = as_cell(math.fsum(totals.values()))


def _read_marks(part: LedgerPart, cells: Cells) -> None:
    for exercise in part.points:
        if (mark := as_mark(cells[exercise])) is not None:
            part.checked[exercise] = mark
            part.by_hand.pop(exercise, None)
    part.has_notebook = any(part.checked.values()) or _ABSENT not in cells.get("notes", "")


def separate_hand_marks(name: str, old: LedgerPart, new: LedgerPart, notes: list[str]) -> list[str]:
    """Take as a person's any old mark that the grader does not give now, and no note explains.

    Returns the `notes` without those that the grader wrote on this part.
    """
    untitled = {note: note.removeprefix(f"{name}: ") for note in notes}
    if is_same(old.total, as_cell(new.score)):
        old.total = ""  # the grader's own, left as it was when a mark was changed
    for exercise, mark in old.checked.items():
        if mark is None or exercise not in new.points:
            continue
        now = new.checked[exercise]
        is_still_full = mark == old.points[exercise] and now == new.points[exercise]
        is_explained = mark == 0 and any(_explains(n, [exercise]) for n in untitled.values())
        is_unchanged = now is not None and is_same(as_cell(mark), as_cell(now))
        if not (is_unchanged or is_still_full or is_explained):
            old.by_hand[exercise] = as_cell(mark)

    def is_ours(note: str) -> bool:
        # A person who changed a mark may have added to its note.
        is_stale = not old.by_hand and _explains(note, old.points)
        return is_stale or note.startswith(_UNMARKED) or note in new.notes

    return [note for note in untitled if not is_ours(untitled[note])]


def _explains(note: str, exercises: Collection[str]) -> bool:
    """Tell whether a note gives the grader's reason for a zero in any of these exercises."""
    head, _, rest = note.partition(": ")
    named = rest.split(", ") if head == _BLANK else [head]
    return bool(_ALL_ZERO.match(note)) or not set(named).isdisjoint(exercises)
