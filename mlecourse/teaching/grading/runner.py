"""Take a notebook through its steps, so that a bad cell costs only what depends on it."""

import asyncio
import time
from collections.abc import Sequence

from mlecourse.teaching.grading.launcher import Launcher
from mlecourse.teaching.grading.plan import Cell, Check
from mlecourse.teaching.grading.records import NOT_ATTEMPTED, Mark, Outcome
from mlecourse.teaching.grading.session import Reply, Session, connect
from mlecourse.teaching.grading.submissions import Notebook

_MOST_CELL_NOTES = 5


def run(notebook: Notebook, steps: Sequence[Cell | Check], launcher: Launcher) -> Outcome:
    """Run a notebook and mark it. If a step ends the kernel, start again without that step."""
    progress = _Progress(steps, launcher.limits.notebook_seconds)
    finished = False

    async def attempt() -> bool:
        with launcher.kernel(notebook, progress.notes) as scratch:
            async with connect(launcher, scratch) as session:
                return await progress.advance(session)

    while not finished:
        finished = asyncio.run(attempt())
    notes = [f"{notebook.name}: {note}" for note in progress.all_notes()]
    return Outcome(progress.marks, notes)


class _Progress:
    """What is known about a notebook so far, which outlives any one kernel."""

    def __init__(self, steps: Sequence[Cell | Check], seconds: float) -> None:
        self.marks: dict[str, Mark] = {}
        self.notes: list[str] = []
        self._steps = steps
        self._allowed = seconds
        self._deadline = 0.0  # set once a kernel is ready, since the wait is not the student's
        self._reached = 0  # steps before this one have been tried
        self._cells: dict[Cell, Reply] = {}
        self._settled: set[str] = set()

    async def advance(self, session: Session) -> bool:
        """Rebuild the notebook's state in a new kernel and go on. Tell whether it lasted."""
        self._deadline = self._deadline or time.monotonic() + self._allowed
        for position, step in enumerate(self._steps):
            new = position >= self._reached
            self._reached = max(self._reached, position + 1)
            if isinstance(step, Check):
                reply = await self._check(step, session) if new else Reply()
            elif new and time.monotonic() >= self._deadline:
                self.notes.append(f"timed out after {self._allowed:g} s; later cells did not run")
                continue
            elif new or (step in self._cells and not self._cells[step].fatal):
                reply = self._cells[step] = await session.run(step.source)
            else:
                continue
            if reply.fatal:
                return False
        return True

    async def _check(self, step: Check, session: Session) -> Reply:
        if step.exercise in self._settled:
            return Reply()
        kernel = "__import__('importlib').import_module('mlecourse.teaching.grading.kernel')"
        reply = await session.run(f"{kernel}.mark({step.exercise!r}, {step.answer!r})")
        if reply.verdict is None:
            mark = Mark(False, f"the answer {reply.problem or 'could not be checked'}")
        elif reply.verdict["status"] == "passed":
            mark = Mark(True)
        elif reply.verdict["status"] == "blank":
            mark = NOT_ATTEMPTED
        else:
            mark = Mark(False, reply.verdict["reason"])
        # Keep the first real reason: it is the one that the student saw.
        if mark.passed or self.marks.get(step.exercise, NOT_ATTEMPTED) == NOT_ATTEMPTED:
            self.marks[step.exercise] = mark
        if mark.passed or reply.stopped:
            self._settled.add(step.exercise)
        return reply

    def all_notes(self) -> list[str]:
        """List what went wrong. One error often sets off many, so only the first few are named."""
        failed = [(cell, reply) for cell, reply in self._cells.items() if reply.problem]
        failed.sort(key=lambda pair: not pair[1].stopped)
        notes = [f"cell {cell.number} {reply.problem}" for cell, reply in failed[:_MOST_CELL_NOTES]]
        if len(failed) > len(notes):
            notes.append(f"{len(failed) - len(notes)} more of its cells failed")
        return list(dict.fromkeys(self.notes + notes))
