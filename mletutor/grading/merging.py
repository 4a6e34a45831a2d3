"""Merge a student's new marks with their old row of the gradebook, and what a person put there."""

import math

from mletutor.grading import report
from mletutor.grading.homework import syllabus
from mletutor.grading.ledger import LedgerEntry, LedgerPart, is_same, total_heading
from mletutor.grading.migration import OTHER_HOMEWORK, adopt_marks, separate_hand_marks
from mletutor.grading.records import Row, as_cell, as_mark
from mletutor.grading.spreadsheets import literal
from mletutor.sheets import Item
from mletutor.tables import Cells

_BETWEEN_NOTES = " | "


class Merger:
    """Brings a student's `entry` up to date, and gives their `row` the marks entered by hand."""

    def __init__(
        self, entry: LedgerEntry, old: Cells, row: Row, parts: dict[str, list[Item]]
    ) -> None:
        self._entry, self._old, self._row = entry, old, row
        self._points = {
            name: {item.id: item.points for item in items if item.id in row.points}
            for name, items in parts.items()
        }
        self._before: float | None = None
        self._withdrawn: list[str] = []
        self._their_notes = self._without_ours(old.get("notes", ""))

    def merge(self, accounts: set[str], is_partial: bool) -> Cells:
        """Give the cells to write. This run matched these `accounts`, and may lack earlier work."""
        entry, row = self._entry, self._row
        for name in self._points:
            self._make_room(name)
        adopt_marks(entry, self._old, self._points)
        names = [name for name in self._points if name in entry.parts]
        if not entry.parts:
            entry.parts = {name: LedgerPart(points) for name, points in self._points.items()}
        entered = self._entered()
        entry.read(self._old)
        row.is_amended = self._entered() != entered
        if any(mark is not None for name in names for mark in entry.parts[name].checked.values()):
            self._before = entry.score(names)
        for name, points in self._points.items():
            part = entry.parts.get(name)
            if part and part.is_waiting and is_partial and not row.handed_in:
                row.is_waiting = True  # for work that this run does not hold
            elif part and self._stands(part, points, accounts):
                row.earlier |= part.checked
                row.was_graded = True
            else:
                self._replace(name, points)
        self._amend_row()
        return self._cells()

    def changes(self) -> list[str]:
        """Say how the run has changed a mark that the student had."""
        before, after = self._before, self._entry.score(self._points)
        if before is None or after is None or is_same(as_cell(before), as_cell(after)):
            return []
        return [f"Changed: {self._row.who}, from {as_cell(before)} to {as_cell(after)}."]

    def _stands(self, part: LedgerPart, points: dict[str, float], accounts: set[str]) -> bool:
        """Earlier marks stand if nothing more comes in, unless that work was someone else's."""
        row = self._row
        if part.account in accounts - {row.account}:
            return False
        if row.handed_in:
            return part.has_notebook and row.missing.issuperset(points)
        return part.has_notebook or bool(part.account)

    def _entered(self) -> list[object]:
        parts = self._entry.parts.values()
        return [self._entry.overall, *((dict(p.by_hand), p.total, p.out_of) for p in parts)]

    def _make_room(self, name: str) -> None:
        """Tell a sheet that has a new title from another that has the same title or exercises."""
        parts, exercises = self._entry.parts, self._points[name].keys()
        if name in parts and exercises and exercises.isdisjoint(parts[name].points):
            self._rename(name, f"{name}, before")
        for other in parts.keys() - {name, OTHER_HOMEWORK}:
            shared = exercises & parts[other].points.keys()
            if shared and name not in parts and exercises == parts[other].points.keys():
                self._rename(other, name)
            elif shared and name not in parts:
                raise ValueError(
                    f"The gradebook has marks for {min(shared)} from {other!r}, which these would "
                    "replace, so nothing was written. Give --csv another file."
                )

    def _rename(self, name: str, new: str) -> None:
        entry = self._entry
        entry.parts[new] = entry.parts.pop(name)
        entry.covered = [new if covered == name else covered for covered in entry.covered]

    def _replace(self, name: str, points: dict[str, float]) -> None:
        row, old = self._row, self._entry.parts.get(name, LedgerPart({}))
        new = LedgerPart(points, {exercise: row.checked(exercise) for exercise in points})
        new.has_notebook, new.account = not row.missing.issuperset(points), row.account
        new.notes = report.reasons(row, points)
        if name == next(iter(self._points)):
            new.notes = row.notes + row.private + new.notes
        new.notes = [literal(report.on_one_line(note)) for note in new.notes]
        if old.is_unverified:
            self._their_notes = separate_hand_marks(name, old, new, self._their_notes)
        new.by_hand = {e: cell for e, cell in old.by_hand.items() if e in points}
        new.total, new.out_of = old.total, old.out_of
        self._withdrawn += old.points.keys() - points.keys() - old.by_hand.keys()
        self._entry.parts[name] = new

    def _amend_row(self) -> None:
        entry, row = self._entry, self._row
        parts = [entry.parts[name] for name in self._points]
        is_covered = not set(entry.covered).isdisjoint(self._points)
        entered = [entry.overall] if is_covered else []
        for part in parts:
            marks = {exercise: as_mark(cell) for exercise, cell in part.by_hand.items()}
            row.by_hand |= {exercise: mark for exercise, mark in marks.items() if mark is not None}
            entered += [part.total] if part.total else part.by_hand.values()
        if is_covered or any(part.total for part in parts):
            row.total = entry.score(self._points)
        if any(part.out_of for part in parts):
            row.out_of = math.fsum(part.possible for part in parts)
        if words := [cell for cell in entered if as_mark(cell) is None]:
            row.doubt = f"you entered {words[0]!r}, which is not a number"
        elif is_covered and row.total is None:
            row.doubt = (
                f"the score that you entered is for {' and '.join(entry.covered)} together; "
                "enter it under its own homework too"
            )

    def _cells(self) -> Cells:
        entry, row = self._entry, self._row
        marks = {e: part.cell(e) for part in entry.parts.values() for e in part.points}
        totals = [entry.overall] if entry.overall else [p.total for p in entry.parts.values()]
        score = as_cell(entry.score(entry.parts) or 0)
        if not any(marks.values()) and not any(totals):
            score = "" if row.is_waiting else score
        elif len(totals) == 1 and totals[0] and as_mark(totals[0]) is None:
            score = totals[0]  # a word, such as "excused"
        possible = math.fsum(part.possible for part in entry.parts.values()) + entry.extra_possible
        ours = {"student": literal(row.student), "score": score, "possible": as_cell(possible)}
        for name, part in entry.parts.items():
            is_sheet = name not in syllabus() and name != OTHER_HOMEWORK
            if is_sheet and (len(entry.parts) > 1 or total_heading(name) in self._old):
                ours[total_heading(name)] = part.total or as_cell(part.score)
        notes = self._our_notes()
        theirs = [note for note in self._their_notes if note not in notes]
        cells = dict.fromkeys(self._withdrawn, "") | marks | ours
        cells["notes"] = literal(_BETWEEN_NOTES.join(notes + theirs))
        if row.id:
            cells["id"] = literal(row.id)
        if "student" in entry.cells and entry.has_changed(self._old, "student"):
            del cells["student"]
        entry.cells = ours | {"notes": _BETWEEN_NOTES.join(notes)}
        return cells

    def _our_notes(self) -> list[str]:
        notes = []
        for name, part in self._entry.parts.items():
            if name == OTHER_HOMEWORK:
                continue
            found = list(part.notes)
            if part.total:
                found.append("score entered by hand")
            elif part.by_hand:
                found.append(f"marked by hand: {', '.join(part.by_hand)}")
            unmarked = [exercise for exercise in part.points if not part.cell(exercise)]
            if unmarked and part.has_notebook and not part.total:
                found.append(f"still to mark: {', '.join(unmarked)}")
            if found and len(self._entry.parts) > 1:
                found[0] = literal(f"{name}: {found[0]}")
            notes += found
        return notes

    def _without_ours(self, cell: str) -> list[str]:
        """Find what is in the notes besides what the grader last wrote there."""
        ours = self._entry.cells.get("notes", "")
        notes = (note.strip(" |") for note in cell.replace(ours, "", 1).split(_BETWEEN_NOTES))
        return [note for note in notes if note and note not in ours.split(_BETWEEN_NOTES)]
