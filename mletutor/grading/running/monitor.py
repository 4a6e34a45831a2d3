"""Follow a kernel's log and hold it to the limits, so that a bad task costs only itself."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mletutor.checking import Result
from mletutor.grading.running.jobs import Execution, ResourceLimits, Task, supersedes
from mletutor.grading.running.processes import ProcessTree, alive

_GRACE_SECONDS = 3


class Monitor:
    """What is known about a notebook so far, which outlives any one kernel."""

    def __init__(self, limits: ResourceLimits, stop_if_asked: Callable[[], None]) -> None:
        self.execution = Execution()
        self.left_out: set[Task] = set()
        self._limits, self._stop_if_asked = limits, stop_if_asked
        self._spent = 0.0

    def follow(self, processes: ProcessTree, scratch: Path) -> bool:
        """Follow one kernel, and tell whether it reached the end. If not, a task is left out."""
        self._done = False
        self._between = 0.0
        self._active: dict[Task, float] = {}  # the time taken by a cell, and by a check within it
        self._grew: dict[Task, float] = {}
        self._interrupted: dict[Task, float] = {}
        with (scratch / "log").open() as log:
            unread = ""
            while True:
                if self._spent >= self._limits.notebook_seconds:
                    self._skip_remaining_cells(scratch)
                seconds = processes.wait()
                self._stop_if_asked()
                running = alive(processes.kernel)
                *lines, unread = (unread + log.read()).split("\n")
                for line in lines:
                    self._note(json.loads(line))
                if self._done:
                    return True
                if not running and not self._grew:
                    raise ChildProcessError("Python stopped before it could run a notebook.")
                if self._must_end(processes, seconds, running):
                    return False

    def _note(self, event: Any) -> None:
        match event:
            case "fault", error:
                raise ChildProcessError(error)
            case "ready", size:
                self._base = size
                if size > self._limits.megabytes * 2**20:
                    raise ChildProcessError(
                        f"The memory limit of {self._limits.megabytes:g} MB is too low: "
                        f"Python and its libraries take {size / 2**20:.0f} MB."
                    )
            case "begin", task:
                self._active[task] = 0.0
                self._grew.setdefault(task, 0)
            case "end", task, growth:
                self._active.pop(task, None)
                self._interrupted.pop(task, None)
                self._grew[task] = growth
            case "problem", task, problem:
                self.execution.problems.setdefault(task, problem)
            case "result", fields, cell:
                result = Result(**fields)
                if supersedes(result, self.execution.results.get(result.id)):
                    self.execution.results[result.id] = result
                    self.execution.checked_after[result.id] = cell
            case ("done",):
                self._done = True

    def _must_end(self, processes: ProcessTree, seconds: float, running: bool) -> bool:
        limits = self._limits
        # Between tasks, what goes wrong is the last one's doing: a thread that it started, say.
        task = next(reversed(self._active or self._grew), None)
        if task is None:
            return False
        if not running:
            return self._leave_out(task, "killed the kernel")
        if processes.uses_more_than(limits.notebook_megabytes):
            # The task that tipped the balance need not be the one that holds the memory.
            rest = limits.notebook_megabytes * 2**20 - self._base - sum(self._grew.values())
            held = self._grew | {task: self._grew[task] + rest}
            return self._leave_out(
                max(held, key=held.__getitem__), "used more than the memory limit"
            )
        self._spent += seconds
        if task not in self._active:
            self._between += seconds
            return self._between > limits.seconds and self._leave_out(task, "left the kernel stuck")
        self._active[task] += seconds
        for late in self._interrupted:
            self._interrupted[late] += seconds
            if self._interrupted[late] > _GRACE_SECONDS:
                return self._leave_out(late, self.execution.problems[late])
        outer = next(iter(self._active))
        if self._active[task] > limits.seconds:
            self._interrupt(processes, task, limits.seconds)
        elif self._spent > limits.notebook_seconds and isinstance(outer, int):
            self._interrupt(processes, outer, limits.notebook_seconds)
        return False

    def _interrupt(self, processes: ProcessTree, task: Task, seconds: float) -> None:
        if task not in self._interrupted:
            self._interrupted[task] = 0.0
            self._record_stop(task, f"timed out after {seconds:g} s")
            processes.interrupt()

    def _skip_remaining_cells(self, scratch: Path) -> None:
        (scratch / "out-of-time").touch()
        note = f"timed out after {self._limits.notebook_seconds:g} s; later cells did not run"
        self.execution.notes = [note]
        self.execution.is_out_of_time = True

    def _record_stop(self, task: Task, problem: str) -> None:
        self.execution.problems[task] = problem
        self.execution.stopped.add(task)

    def _leave_out(self, task: Task, problem: str) -> bool:
        self._record_stop(task, problem)
        self.left_out.add(task)
        return True
