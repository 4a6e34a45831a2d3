"""Grade a class: decide what was set, run the notebooks in parallel and gather a row for each."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue

import psutil
from tqdm import tqdm

from mlecourse.teaching.grading import plan, starters, submissions
from mlecourse.teaching.grading.launcher import Launcher
from mlecourse.teaching.grading.records import NOT_ATTEMPTED, Limits, Mark, Outcome
from mlecourse.teaching.grading.submissions import Notebook, syllabus


@dataclass
class Row:
    """One student's `marks`, by exercise, and `notes` on anything else that went wrong."""

    student: str
    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    readable: bool = True

    @property
    def score(self) -> int:
        """The number of exercises passed."""
        return sum(mark.passed for mark in self.marks.values())

    @property
    def possible(self) -> int:
        """The number of exercises set, which is the same for the whole class."""
        return len(self.marks)

    @property
    def passed(self) -> bool:
        """Whether there was something to mark, and all of it was readable and right."""
        return self.readable and self.score == self.possible > 0


def grade(
    paths: Sequence[str | Path],
    chapters: Sequence[str] | None = None,
    limits: Limits | None = None,
    jobs: int | None = None,
) -> list[Row]:
    """Run each student's notebooks and check the answers afresh.

    Parameters
    ----------
    paths
        One for each student: a notebook, or a folder of them.
    chapters
        The chapters that were set, by number or name. By default, all that anyone handed in.
    limits
        The time and memory that a notebook may use.
    jobs
        How many notebooks to run at once. By default, as many as cores and memory allow.

    Returns
    -------
    list of Row
        One for each student, in the order given.
    """
    limits = limits or Limits()
    named = {submissions.chapter_called(name) for name in chapters or []}
    students = submissions.find(paths)
    notebooks = [notebook for handed_in in students.values() for notebook in handed_in]
    assigned = named or {chapter for notebook in notebooks for chapter in notebook.chapters}
    to_run = {
        notebook: [
            e for chapter in sorted(notebook.chapters & assigned) for e in syllabus()[chapter]
        ]
        for notebook in notebooks
        if notebook.chapters & assigned and not notebook.problem
    }
    outcomes = _run_all(to_run, limits, jobs or _default_jobs(limits))
    for notebook, outcome in outcomes.items():
        for exercise in starters.untouched(notebook) & outcome.marks.keys():
            if not outcome.marks[exercise].passed:
                outcome.marks[exercise] = NOT_ATTEMPTED
    return [_row(name, handed_in, assigned, outcomes) for name, handed_in in students.items()]


def _default_jobs(limits: Limits) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    room = int(psutil.virtual_memory().available / 2**20 / limits.megabytes)
    return max(1, min(cores or 1, room))


def _run_all(
    exercises: dict[Notebook, list[str]], limits: Limits, jobs: int
) -> dict[Notebook, Outcome]:
    if not exercises:
        return {}
    idle: SimpleQueue[Launcher] = SimpleQueue()
    with ExitStack() as stack:
        threads = ThreadPoolExecutor(jobs)
        # Undone in reverse: on Ctrl-C the kernels die first, which frees the threads.
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(min(jobs, len(exercises))):
            launcher = Launcher(limits)
            stack.callback(launcher.close)
            idle.put(launcher)
        from mlecourse.teaching.grading import (
            runner,  # slow to import, so do it as the wardens warm up
        )

        def run(notebook: Notebook, steps: list[plan.Cell | plan.Check]) -> Outcome:
            launcher = idle.get()
            try:
                return runner.run(notebook, steps, launcher)
            except (ChildProcessError, InterruptedError):
                raise  # no student is to blame, so no one should be given a zero
            except Exception as error:
                return Outcome(notes=[f"{notebook.name} could not be graded: {error!r}"])
            finally:
                idle.put(launcher)

        running = {
            threads.submit(run, notebook, plan.steps(notebook, ids)): notebook
            for notebook, ids in exercises.items()
        }
        done = tqdm(as_completed(running), "Grading", len(running), unit="notebook", leave=False)
        return {running[future]: future.result() for future in done}


def _row(
    student: str, notebooks: list[Notebook], assigned: set[str], outcomes: dict[Notebook, Outcome]
) -> Row:
    relevant = [n for n in notebooks if n.chapters & assigned or not n.chapters]
    row = Row(student, notes=[notebook.problem for notebook in relevant if notebook.problem])
    row.readable = not row.notes
    missing = []
    for chapter in sorted(assigned):
        ids = syllabus()[chapter]
        copies = [notebook for notebook in notebooks if chapter in notebook.chapters]
        if not copies:
            missing.append(chapter)
        outcome = Outcome()
        if graded := [notebook for notebook in copies if notebook in outcomes]:
            best = max(graded, key=lambda notebook: _merit(outcomes[notebook], ids))
            outcome = outcomes[best]
            if len(copies) > 1:
                row.notes.append(
                    f"{len(copies)} notebooks hold {chapter}; the best, {best.name}, counts "
                    "(if they belong to different students, name each one separately)"
                )
        row.marks |= {exercise: outcome.marks.get(exercise, Mark(False)) for exercise in ids}
        row.notes += [note for note in outcome.notes if note not in row.notes]
    if missing:
        kind = "notebook" if row.readable else "readable notebook"
        row.notes.append(f"no {kind} for {', '.join(missing)}")
    if missing or not assigned:
        unknown = [n.name for n in relevant if not n.chapters and not n.problem]
        if unknown:
            row.notes.append(f"no exercise of the course was found in {', '.join(unknown)}")
    if not notebooks:
        row.notes.insert(0, "the folder holds no notebook")
    return row


def _merit(outcome: Outcome, exercises: list[str]) -> tuple[int, int]:
    """Rank copies by their score and then, so that a blank one loses, by how much was tried."""
    marks = [outcome.marks.get(exercise, NOT_ATTEMPTED) for exercise in exercises]
    return sum(mark.passed for mark in marks), sum(mark != NOT_ATTEMPTED for mark in marks)
