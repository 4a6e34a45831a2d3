"""Write a folder of feedback on one homework, and keep it up to date as late work comes in."""

import json
import re
from itertools import count
from pathlib import Path
from typing import Any

from mletutor.grading.pages.archive import handed_back, withdraw, zipped
from mletutor.grading.pages.sections import section
from mletutor.grading.pages.student import student_page
from mletutor.grading.pages.summary import summary
from mletutor.grading.pages.written import written_answers_page
from mletutor.grading.records import Graded, Row
from mletutor.sheets.items import installed_book
from mletutor.students import id_key
from mletutor.wording import counted
from mletutor.workbook import unused

SUMMARY = "class-summary.html"
WRITTEN = "written-answers.html"
_RECORD = ".marks.json"  # so that those two still cover the class after one late student


class Pages:
    """A folder of feedback. Making one refuses, before any grading, a folder that will not do."""

    def __init__(self, folder: Path, sheet: str | None, has_gradebook: bool = True) -> None:
        self.folder = folder
        self._record: dict[str, Any] = {"sheet": sheet, "exercises": {}, "students": {}}
        if (folder / _RECORD).is_file():
            self._record = json.loads((folder / _RECORD).read_bytes())
            if self._record["sheet"] != sheet:
                raise self._other_homework()
        elif folder.exists() and (
            not folder.is_dir() or any(not p.name.startswith(".") for p in folder.iterdir())
        ):
            raise ValueError(f"'{folder}' is in use. Give --feedback a new or empty folder.")
        self._students: dict[str, dict[str, Any]] = self._record["students"]
        if not has_gradebook and any(s.get("is_by_hand") for s in self._students.values()):
            raise ValueError(
                f"The pages in '{folder}' show marks that you entered by hand. "
                "Name the gradebook that holds them, with --csv."
            )

    def _other_homework(self) -> ValueError:
        return ValueError(
            f"'{self.folder}' holds the feedback on {self._record['title']!r}. "
            "Give --feedback another folder."
        )

    def write(self, graded: Graded) -> list[str]:
        """Write the pages, and say what was written."""
        record, items, rows = self._record, graded.items, graded.returned
        if not rows:
            return []
        if record["exercises"] and record["exercises"].keys().isdisjoint(i.id for i in items):
            raise self._other_homework()
        self.folder.mkdir(parents=True, exist_ok=True)
        record.setdefault("title", graded.title)
        book = installed_book()
        sections = {item.id: section(item, book) for item in items}
        for item in items:
            title = f"{graded.label(item.id)}. {item.title}"
            record["exercises"][item.id] = [title, sections[item.id]]
        self._remove_misattributed(graded)
        # Their earlier work may have come from another account, or they may now have no mark.
        earlier = [self._students.get(_key(row.id, row.student), {}) for row in rows]
        accounts = {row.account for row in rows} | {s.get("account", "") for s in earlier}
        withdraw(self.folder, accounts)
        for row in rows:
            student = self._students.setdefault(_key(row.id, row.student), {})
            student.setdefault("page", self._new_name(row))
            student |= _facts(row, graded, student.get("results", {}))
            self._save(student["page"], student_page(graded, row, sections))
        self._save(_RECORD, json.dumps(record))
        self._save(SUMMARY, summary(record))
        pages = counted(len(rows), "page")
        messages = [f"Wrote {pages} of feedback, and {self.folder / SUMMARY}."]
        if any(student.get("written") for student in self._students.values()):
            self._save(WRITTEN, written_answers_page(graded, list(self._students.values())))
            messages.append(f"The written answers are in {self.folder / WRITTEN}.")
        return messages + self._zip([row for row in rows if row.is_final])

    def _save(self, name: str, content: str) -> None:
        (self.folder / name).write_text(content, "utf-8")

    def _remove_misattributed(self, graded: Graded) -> None:
        """Remove pages for work that has turned out to be someone else's."""
        listed = {_key(row.id, row.student) for row in graded.rows}
        returned = {_key(row.id, row.student) for row in graded.returned}
        matched = [row for row in graded.rows if row.listed and row.source]
        unlisted = {_key(id, row.source) for row in matched for id in row.unlisted_ids} - listed
        accounts = {row.account for row in matched if row.upload}
        for key in self._students.keys() - returned:
            if key in unlisted or self._students[key].get("account") in accounts:
                (self.folder / self._students.pop(key)["page"]).unlink(missing_ok=True)

    def _new_name(self, row: Row) -> str:
        """Name a page after its student, differently from any other even if case is ignored."""
        words = row.student if row.id in ("", row.student) else f"{row.student[:50]} {row.id}"
        stem = "-".join(re.findall(r"\w+", words))[:70] or "student"
        taken = {SUMMARY, WRITTEN, *(s.get("page", "").casefold() for s in self._students.values())}
        names = (f"{stem}.html" if n == 1 else f"{stem}-{n}.html" for n in count(1))
        return next(name for name in names if name.casefold() not in taken)

    def _zip(self, rows: list[Row]) -> list[str]:
        uploads, left_out = {}, []
        for row in rows:
            page = self.folder / self._students[_key(row.id, row.student)]["page"]
            if row.upload and (file := handed_back(row.upload, page.read_text("utf-8"))):
                uploads[file[0]] = file[1]
            else:
                left_out.append(page.name)
        messages = []
        if uploads:
            path = unused(self.folder / "upload.zip")
            path.write_bytes(zipped(uploads))
            messages.append(
                f"Upload {path} to the assignment, to hand back {len(uploads)} of them."
            )
        if left_out and any(row.upload for row in rows):
            messages.append(f"Send these yourself: {', '.join(left_out)}.")
        return messages


def _key(id: str, name: str) -> str:
    return f"id {id_key(id)}" if id else f"name {name}"


def _facts(row: Row, graded: Graded, earlier: dict[str, Any]) -> dict[str, Any]:
    """What the summary and the page of written answers need to know of a student."""
    results: dict[str, Any] = {}
    for id, points in row.points.items():
        result, earned = row.results.get(id), row.earned(id)
        if id in row.by_hand:
            mistake = None if result is None else result.mistake
            results[id] = ["passed" if row.by_hand[id] >= points else "wrong", mistake]
        elif result is not None:
            results[id] = [result.status, result.mistake]
        elif id in row.earlier and id in earlier:
            results[id] = earlier[id]
        elif earned is not None and row.total is None:
            results[id] = ["blank", None]
    facts: dict[str, Any] = {
        "who": row.who,
        "account": row.account,
        "share": row.score / row.possible if row.possible else 0,
        "results": results,
        "is_by_hand": row.is_marked_by_hand,
        "is_unmarked": bool(row.unmarked),
    }
    if not row.missing and not row.unreadable:
        facts["written"] = {
            item.id: [row.written.get(item.id, ""), row.earned(item.id)]
            for item in graded.written
            if item.id in row.points or row.written.get(item.id)
        }
    return facts
