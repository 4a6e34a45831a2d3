"""Grade a class: collect the work, run the notebooks, and gather a row for each student."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePosixPath

from mletutor.grading import causes
from mletutor.grading.collecting import Collector, Submission
from mletutor.grading.homework import Chapters, Homework, ProblemSheet, has_exercise, syllabus
from mletutor.grading.matching import Matcher
from mletutor.grading.notebooks import Notebook
from mletutor.grading.records import Graded, Row
from mletutor.grading.running import launcher
from mletutor.grading.running.jobs import Execution, Job, ResourceLimits
from mletutor.grading.spreadsheets import is_gradebook
from mletutor.roster import Student, as_issued, has_same_ids
from mletutor.sheets import Item, Sheet

# Each number of a copy follows from the one before, but not from a slip of the student's own.
_NOT_YOUR_VERSION = "This is not the answer for your version of the question."


@dataclass
class _Coursework:
    """One student's notebooks on their way to a row, with what was `assigned` in each part."""

    row: Row
    notebooks: list[Notebook] = field(default_factory=list)
    assigned: dict[str, list[Item]] = field(default_factory=dict)
    versions: dict[str, int | None] = field(default_factory=dict)
    is_copy: bool = False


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
        _mark(work, parts, ran, homework)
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


def _works(submissions: list[Submission], matcher: Matcher) -> list[_Coursework]:
    """Gather each student's work, however many submissions turn out to be theirs."""
    works: dict[Student | Submission, _Coursework] = {}
    for submission in submissions:
        upload, student = submission.upload, matcher.found.get(submission)
        row = Row(submission.name, upload.id if upload else "", source=submission.name)
        if student:
            row.student, row.id, row.listed = student.name, student.id, student
        work = works.setdefault(student or submission, _Coursework(row))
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


def _absent(student: Student, is_waiting: bool) -> _Coursework:
    row = Row(student.name, student.id, handed_in=False, listed=student, is_waiting=is_waiting)
    row.notes.append(
        "work that may be theirs is not marked yet" if is_waiting else "nothing was handed in"
    )
    return _Coursework(row)


def _jobs(works: list[_Coursework], to_run: set[Notebook], homework: Homework) -> Iterator[Job]:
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


def _mark(
    work: _Coursework,
    parts: dict[str, list[Item]],
    executions: dict[Notebook, Execution],
    homework: Homework,
) -> None:
    row = work.row
    held = {notebook: homework.parts_of(notebook) for notebook in work.notebooks}
    problems = [n.problem for n in held if n.problem and (held[n] & parts.keys() or not held[n])]
    row.notes += problems
    row.readable = not problems
    missing, newer = [], []
    for part, items in work.assigned.items():
        row.points |= {item.id: item.points for item in items}
        newer += [item.id for item in parts[part] if item not in items]
        copies = [notebook for notebook in held if part in held[notebook]]
        if ran := {notebook: executions[notebook] for notebook in copies if notebook in executions}:
            _mark_part(work, part, ran)
        elif copies:
            row.unreadable |= {item.id for item in items}
        elif items:
            row.missing |= {item.id for item in items}
            missing.append(part)
    if missing and held:
        kind = "notebook" if row.readable else "readable notebook"
        row.notes.append(f"no {kind} for {', '.join(missing)}")
    unknown = [n.name for n in held if not held[n] and not n.problem]
    if unknown and (missing or not parts):
        row.notes.append(f"no exercise that was set was found in {', '.join(unknown)}")
    if newer:
        some = ", ".join(newer) if len(newer) <= 3 else f"{len(newer)} exercises"
        row.notes.append(f"newer than this work, and so not counted: {some}")


def _mark_part(work: _Coursework, part: str, ran: dict[Notebook, Execution]) -> None:
    """Take the best copy, and from other notebooks the exercises that it does not answer."""
    row, items = work.row, [item for item in work.assigned[part] if not item.is_written]
    starters = {item.id: item.starter_in(work.versions.get(item.id)) for item in items}
    results = {
        notebook: {i.id: causes.explain(i, starters[i.id], notebook, execution) for i in items}
        for notebook, execution in ran.items()
    }

    def merit(notebook: Notebook) -> tuple[float, int]:
        marks = results[notebook].values()
        attempted = sum(mark.status != "blank" for mark in marks)
        return sum(row.points[mark.id] * mark.credit for mark in marks), attempted

    ranked = sorted(ran, key=merit)[::-1]  # the later of equals comes first
    used = {ranked[0]: None}
    for item in items:
        answered = [n for n in ranked if (r := results[n][item.id]).passed or r.answer]
        notebook = (answered or [n for n in ranked if has_exercise(n, item.id)] or ranked)[0]
        used[notebook] = None
        result = results[notebook][item.id]
        if result.follows and work.is_copy and _has_other_versions(notebook, work.versions):
            result = replace(result, explanation=_NOT_YOUR_VERSION, follows=False, credit=0)
        row.results[item.id] = result
    for notebook in reversed(ranked):
        row.written |= {id: text for id, text in notebook.written.items() if text}
    if len(used) < len(ran):
        row.notes.append(f"{len(ran)} notebooks hold {part}; the best, {ranked[0].name}, counts")
        if not row.upload and not row.listed:
            row.private.append("if they belong to different students, name each one separately")
    for notebook in used:
        notes = causes.cell_notes(notebook, ran[notebook], list(starters.values()))
        row.notes += [note for note in notes if note not in row.notes]
    if not work.is_copy and any(_has_other_versions(n, work.versions) for n in used):
        row.private.append("the notebook is from another seed or student, so its version differs")


def _has_other_versions(notebook: Notebook, versions: dict[str, int | None]) -> bool:
    asked = notebook.versions
    return bool(asked) and any(versions.values()) and asked.isdisjoint(versions.values())
