"""Grade a class: collect the work, run the notebooks, and gather a row for each student."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from mletutor.grading.collecting import Collector, Submission
from mletutor.grading.homework import Chapters, Homework, ProblemSheet, syllabus
from mletutor.grading.marking import Coursework, mark_coursework
from mletutor.grading.matching import Matcher
from mletutor.grading.notebooks import Notebook
from mletutor.grading.records import Graded, Row
from mletutor.grading.running import launcher
from mletutor.grading.running.jobs import Job, ResourceLimits
from mletutor.grading.spreadsheets import is_gradebook
from mletutor.sheets import Sheet
from mletutor.students import Student, as_issued, has_same_ids


def grade(
    paths: Sequence[str | Path],
    chapters: Sequence[str] | None = None,
    limits: ResourceLimits | None = None,
    jobs: int | None = None,
    *,
    sheet: Sheet | None = None,
    roster: Sequence[Student] = (),
    private: Sequence[Path] = (),
    accounts: dict[str, str] | None = None,
) -> Graded:
    """Run each student's notebooks and check the answers afresh.

    Parameters
    ----------
    paths
        A notebook, folder or zip file for each student, or an export from Canvas or Moodle.
    chapters
        The chapters that were set, by number or name. By default, all that anyone handed in.
    limits
        The time and memory that a cell may use.
    jobs
        How many notebooks to run at once. By default, as many as cores and memory allow.
    sheet
        The problem sheet that was set, in place of chapters.
    roster
        The class. By default, those who were given versions of the sheet. Everyone on it gets a
        row, and no one else does.
    private
        The instructor's files and folders, which are no student's and which no notebook is given.
    accounts
        Where earlier work on this homework came from, by each student's key.
    """
    roster = _class(roster, sheet.roster if sheet else [])
    homework = ProblemSheet(sheet, bool(roster)) if sheet else Chapters(chapters or ())
    matcher = Matcher(roster, list(syllabus()), sheet.recorded_versions if sheet else {})
    with tempfile.TemporaryDirectory(prefix="mlecourse-") as scratch:
        collector = Collector(
            Path(scratch),
            is_private=_privacy([*private, *homework.private]),
            owner=matcher.of_place,
            parts_of=homework.parts_of,
            expect_class=bool(sheet or roster),
        )
        submissions = collector.collect(paths)
        matcher.match(submissions, accounts or {})
        parts = homework.parts([n for s in submissions for n in s.notebooks])
        if sheet and sheet.versioned:
            _check_ids(submissions, roster)
        unmatched = [s for s in submissions if roster and s not in matcher.found]
        waiting = {student for s in unmatched for student in matcher.possible_owners(s)}
        works = _works([s for s in submissions if s not in unmatched], matcher)
        works += [_absent(s, s in waiting) for s in roster if s not in matcher.found.values()]
        for work in works:
            work.assigned = {
                p: homework.assigned(p, items, work.notebooks) for p, items in parts.items()
            }
        to_run = [
            notebook
            for work in works
            for notebook in work.notebooks
            if not notebook.problem and homework.parts_of(notebook) & parts.keys()
        ]
        queue = _jobs(works, set(to_run), homework)
        executions = launcher.run_all(queue, len(to_run), limits or ResourceLimits(), jobs)
    ran = dict(zip(to_run, executions, strict=True))
    for work in works:
        mark_coursework(work, parts, ran, homework)
    return Graded(
        homework.title_of(parts),
        parts,
        [work.row for work in works],
        homework.labels(),
        list(sheet.written) if sheet else [],
        [matcher.question(submission) for submission in unmatched],
        collector.ignored,
    )


def _class(roster: Sequence[Student], issued: list[Student]) -> Sequence[Student]:
    """A roster with other ids than the versions' adds to what is known of those who have one."""
    if roster and has_same_ids(roster, issued):
        return as_issued(roster, issued)
    known = {student: student for student in as_issued(roster, issued)}
    return [known.get(student, student) for student in issued]


def _privacy(places: Sequence[Path]) -> Callable[[Path], bool]:
    resolved = [os.path.realpath(place) for place in places]

    @cache
    def is_private(path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(map(real.is_relative_to, resolved)) or is_gradebook(path)

    return is_private


def _check_ids(submissions: list[Submission], roster: Sequence[Student]) -> None:
    issued = {id for s in submissions for notebook in s.notebooks for id in notebook.issued_ids}
    if issued and issued.isdisjoint(student.key for student in roster):
        raise ValueError(
            f"The versions were handed out to ids such as {min(issued)!r}, which are not this "
            "roster's. Grade with the roster that you gave to `mlecourse assign`."
        )


def _works(submissions: list[Submission], matcher: Matcher) -> list[Coursework]:
    """Gather each student's work, however many submissions turn out to be theirs."""
    works: dict[Student | Submission, Coursework] = {}
    for submission in submissions:
        upload, student = submission.upload, matcher.found.get(submission)
        row = Row(submission.name, upload.id if upload else "", source=submission.name)
        if student:
            row.student, row.id, row.listed = student.name, student.id, student
        work = works.setdefault(student or submission, Coursework(row))
        work.notebooks += submission.notebooks
        work.row.notes += submission.notes
        work.row.upload = work.row.upload or upload
        if submission.is_late:
            work.row.private.append("handed in late")
        if student and matcher.is_under_another_name(submission):
            work.row.private.append(f"handed in as {submission.account}")
        if student and (others := matcher.other_addressees(submission)):
            work.is_copy = True
            for id in others:
                work.row.private.append(f"the notebook was handed out to the student with id {id}")
    return list(works.values())


def _absent(student: Student, is_waiting: bool) -> Coursework:
    row = Row(student.name, student.id, handed_in=False, listed=student, is_waiting=is_waiting)
    row.notes.append(
        "work that may be theirs is not marked yet" if is_waiting else "nothing was handed in"
    )
    return Coursework(row)


def _jobs(works: list[Coursework], to_run: set[Notebook], homework: Homework) -> Iterator[Job]:
    """Work out versions one student at a time, while earlier students' notebooks run."""
    for work in works:
        notebooks = [notebook for notebook in work.notebooks if notebook in to_run]
        if notebooks:
            work.versions = homework.versions(work.row.id or work.row.student, notebooks)
        for notebook in notebooks:
            parts = sorted(homework.parts_of(notebook) & work.assigned.keys())
            items = [item for part in parts for item in work.assigned[part] if not item.is_written]
            versions = {item.id: work.versions.get(item.id) for item in items}
            # The sheet's data went out beside the notebook, and need not be handed back.
            folder = PurePosixPath(notebook.name).parent
            files = notebook.files | {str(folder / n): path for n, path in homework.files.items()}
            yield Job(
                notebook.name,
                notebook.code,
                files,
                versions,
                homework.own,
                notebook.ran_through,
                {item.id for item in items if item.own},
            )
