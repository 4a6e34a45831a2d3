"""Add marks to a gradebook. What a person has changed in it is theirs, and goes into the rows."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mletutor.grading import spreadsheets, uploads
from mletutor.grading.ledger import LedgerEntry, is_same
from mletutor.grading.merging import Merger
from mletutor.grading.migration import entry_from_points
from mletutor.grading.records import Graded, Row, as_cell, as_mark
from mletutor.grading.spreadsheets import literal
from mletutor.students import id_key
from mletutor.tables import Cells, Table, read_table
from mletutor.workbook import create, replace

_FORMAT = 2


class Gradebook:
    """A CSV file of marks. Making one refuses, before any grading, a path that will not do.

    Beside it lies a hidden ledger. That has an entry for each student, and what each homework is
    out of in Canvas or Moodle, which the `roster` shows if it is their export.
    """

    def __init__(self, path: Path, roster: Path | None = None) -> None:
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise ValueError(f"--csv needs a file name in a folder that exists, not '{path}'.")
        if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
            raise ValueError(f"You do not have permission to write '{path}'.")
        self.path, self._ledger = path, path.with_name(f".{path.name}.json")
        self._roster = roster
        self._load()
        saved = json.loads(self._ledger.read_bytes()) if self._ledger.is_file() else {}
        if not self._records:
            saved = {}  # the gradebook has been deleted, in order to start again
        self._maxima: dict[str, Any] = {}
        if saved.get("format") == _FORMAT:
            self._entries = {key: LedgerEntry.restored(e) for key, e in saved["students"].items()}
            self._maxima = saved["maxima"]
        else:
            self._entries = {key: entry_from_points(points) for key, points in saved.items()}

    def _load(self) -> None:
        table: Table | None = Table([[]])
        if self.path.is_file() and self.path.stat().st_size:
            table = read_table(self.path, {"student", "score", "possible"}.issubset)
        if table is None or self.path.suffix.lower() in (".ipynb", ".zip"):
            raise ValueError(
                f"'{self.path}' is not a gradebook of mlecourse's, and could be a student's work "
                "or your own. Give --csv a name of its own, such as grades.csv."
            )
        self._table, self._records = table, table.records()
        self._is_overwritten = False
        self._removed: set[int] = set()

    def accounts(self, part: str) -> dict[str, str]:
        """Say where each student's marks in a part came from, by their key."""
        parts = {key: entry.parts.get(part) for key, entry in self._entries.items()}
        return {key: found.account for key, found in parts.items() if found and found.account}

    def write(self, graded: Graded) -> list[str]:
        """Add the marks to those that are there, and say what changed."""
        self._load()  # it may have been saved again while the notebooks ran
        with_ids = ["id"] if any(row.id for row in graded.rows) else []
        exercises = [item.id for item in graded.items]
        self._add_columns(["student", *with_ids, "score", "possible", *exercises, "notes"])
        keys = {id_key(literal(row.id)) for row in graded.rows}
        accounts = {row.account for row in graded.rows if row.upload}
        absent = {id_key(literal(row.id)) for row in graded.rows if not row.handed_in}
        is_partial = any(
            key in absent and account not in accounts
            for part in graded.parts
            for key, account in self.accounts(part).items()
        )
        messages = []
        for row in graded.rows:
            place = self._find(row, keys)
            old = self._records.pop(place) if place else {}
            entry = self._entries.pop(_key(old), LedgerEntry()) if old else LedgerEntry()
            merger = Merger(entry, old, row, graded.parts)
            cells = merger.merge(accounts, is_partial)
            self._put(place, cells)
            self._entries[_key(old | cells)] = entry
            messages += merger.changes()
        for row in graded.rows:
            messages += self._remove_unlisted(row, keys, graded)
        for place in sorted(self._removed, reverse=True):
            del self._table.rows[place]
        messages.append(spreadsheets.save(self.path, self._table, self._is_overwritten))
        try:
            messages += uploads.write(graded, self.path, self._roster, self._maxima)
        finally:
            self._save_ledger()
        return messages

    def _save_ledger(self) -> None:
        students = {key: asdict(entry) for key, entry in self._entries.items()}
        content = json.dumps({"format": _FORMAT, "students": students, "maxima": self._maxima})
        if not create(self._ledger, content.encode()):
            replace(self._ledger, content.encode())

    def _find(self, row: Row, keys: set[str]) -> int | None:
        """Find a student's old row by id, or else by name if its id says nothing against that."""
        key, name, student = id_key(literal(row.id)), literal(row.student), row.listed
        by_name = []
        for place, old in self._records.items():
            old_key = id_key(old.get("id", ""))
            if key and old_key == key:
                return place
            if old.get("student") != name:
                continue
            # Moodle's numbers change with each assignment.
            is_former = student and (old_key in student.ids or student.participant == student.key)
            if not key or not old_key or (is_former and old_key not in keys):
                by_name.append(place)
        return by_name[0] if len(by_name) == 1 else None

    def _remove_unlisted(self, row: Row, keys: set[str], graded: Graded) -> list[str]:
        """Take out the marks that a listed student's work was once given under another name."""
        if not row.listed or not row.source:
            return []
        for place, old in self._records.items():
            key = id_key(old.get("id", ""))
            if old.get("student") != literal(row.source) or key not in row.unlisted_ids - keys:
                continue
            exercises = [item.id for item in graded.items]
            ours = {"student", "id", "score", "possible", "notes", *exercises}
            added = math.fsum(as_mark(old.get(exercise, "")) or 0 for exercise in exercises)
            is_amended = not is_same(old.get("score", ""), as_cell(added))
            if is_amended or any(cell for heading, cell in old.items() if heading not in ours):
                return [
                    f"The row for {row.source} holds more than the grader's marks for this "
                    f"homework. Move what you want to the row for {row.who}, and delete it."
                ]
            self._removed.add(place)
            self._entries.pop(_key(old), None)
            self._is_overwritten = True
            return [f"Removed the row for {row.source}, who is {row.who}."]
        return []

    def _add_columns(self, headings: Sequence[str]) -> None:
        """Add those that are missing, before the notes if there are any."""
        table = self._table
        for heading in headings:
            if heading not in table.headings:
                place = [*table.headings, "notes"].index("notes")
                for row in table.rows[table.top + 1 :]:
                    if len(row) > place:
                        row.insert(place, "")
                table.rows[table.top].insert(place, heading)

    def _put(self, place: int | None, cells: Cells) -> None:
        rows, headings = self._table.rows, self._table.headings
        if place is None:
            place = len(rows)
            rows.append([])
        new = [heading for heading in cells if heading not in headings]
        rows[self._table.top] += new
        headings += new
        row = rows[place]
        row.extend("" for _ in headings[len(row) :])
        for heading, cell in cells.items():
            column = headings.index(heading)
            self._is_overwritten |= row[column] != "" and not is_same(row[column], cell)
            row[column] = cell


def _key(cells: Cells) -> str:
    return id_key(cells.get("id", "")) or cells.get("student", "")
