"""The process in which a student's code runs. It logs its tasks and verdicts for the worker."""

import dataclasses
import gc
import json
import os
import pickle
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from mlecourse import exercises
from mletutor.checking import Result, seeded
from mletutor.exercises.problems import practice
from mletutor.grading.running.jobs import Job, ResourceLimits, Task, supersedes
from mletutor.grading.running.shell import Shell

if sys.platform != "win32":
    import resource

_LONGEST_TEXT = 5000


def preload() -> Shell:
    """Do what every notebook needs done, so that the kernels forked from here need not."""
    for module in ("scipy.stats", "scipy.optimize", "mlecourse.plots", "formulaic"):
        import_module(module)
    exercises.ids()
    practice("exponential", 0)  # SymPy imports much of itself only when it is used
    shell = Shell.start()
    shell.run("pass")
    return shell


def main(scratch: Path, shell: Shell | None = None) -> None:
    """Run the job that waits in `scratch`. An error here is the grader's, never a student's."""
    log = _Log(scratch / "log")
    try:
        job, limits, left_out = pickle.loads((scratch / "job").read_bytes())
        run = _Run(job, limits, left_out, log, shell or Shell.start())
        _isolate(scratch, job, limits)
    except BaseException:
        log.write("fault", traceback.format_exc())
        return
    log.write("ready", psutil.Process().memory_info().rss)
    with seeded({}):
        for number in job.code:
            if number not in left_out and not (scratch / "out-of-time").exists():
                run.cell(number)
        run.check_by_name()
    log.write("done")


def _isolate(scratch: Path, job: Job, limits: ResourceLimits) -> None:
    """Cut this process off from the worker, and from the instructor's folders."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    sys.stdin = open(os.devnull)  # noqa: SIM115
    if sys.platform != "win32":
        os.setsid()
        # A loop that writes to a file must not fill the disk, nor a crash dump its core there.
        _limit(resource.RLIMIT_FSIZE, limits.megabytes * 2**20)
        _limit(resource.RLIMIT_CORE, 0)
    os.chdir((scratch / "work" / "here" / job.name).parent)
    sys.path.insert(0, os.getcwd())
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE"), str(scratch / "home")))
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch / "tmp")))
    tempfile.tempdir = None


def _limit(kind: int, size: float) -> None:
    with suppress(ValueError, OverflowError):  # a stricter limit is in force already
        resource.setrlimit(kind, (int(size), resource.getrlimit(kind)[1]))


class _Log:
    def __init__(self, path: Path) -> None:
        self._path, self._pid = path, os.getpid()

    def write(self, *event: Any) -> None:
        if os.getpid() == self._pid:  # not in a process that the student forked
            with self._path.open("a") as file:
                file.write(json.dumps(event) + "\n")


class _Run:
    """One pass through a notebook, with `mle.check` replaced by one that is recorded."""

    def __init__(
        self, job: Job, limits: ResourceLimits, left_out: set[Task], log: _Log, shell: Shell
    ) -> None:
        self._job, self._limits, self._left_out = job, limits, left_out
        self._log, self._shell = log, shell
        # Bound before any student's code runs, so rebinding mle.check has no effect on marks.
        self._checkers = {id: exercises.get(id, v, job.own) for id, v in job.versions.items()}
        self._results: dict[str, Result] = {}
        self._interrupted: dict[str, Any] = {}  # answers that are not worth waiting for twice
        self._cell = 0
        self._usual_check = exercises.check
        vars(exercises).update(check=self._check, progress=lambda *names, **options: None)

    @contextmanager
    def _task(self, task: Task) -> Iterator[None]:
        process = psutil.Process()
        before = process.memory_info()
        if sys.platform == "linux":
            _limit(resource.RLIMIT_DATA, before.data + self._limits.megabytes * 2**20)
        self._log.write("begin", task)
        try:
            yield
        finally:
            if sys.platform == "linux":  # a task that met the limit must leave us room to go on
                _limit(resource.RLIMIT_DATA, resource.getrlimit(resource.RLIMIT_DATA)[1])
            self._log.write("end", task, process.memory_info().rss - before.rss)

    def cell(self, number: int) -> None:
        self._cell = number
        with self._task(number):
            if problem := self._shell.run(self._job.code[number], number in self._job.ran_through):
                self._log.write("problem", number, problem)

    def _check(self, id: str, answer: Any, version: int | None = None) -> Result:
        if not isinstance(id, str) or id not in self._checkers or id in self._job.concealed:
            return self._usual_check(id, answer, version)
        result = self._judge(id, answer)
        if result.status != "blank" or id not in self._results:
            self._record(result)
        return result

    def check_by_name(self) -> None:
        """Give a last chance to those who deleted a check, or wrote the answer below it."""
        for id, checker in self._checkers.items():
            seen = self._results.get(id)
            if (seen is None or not seen.passed) and checker.name in self._shell.user_ns:
                result = self._judge(id, self._shell.user_ns[checker.name])
                # Otherwise keep the reason that the student saw.
                if seen is None or seen.status == "blank" or result.credit > seen.credit:
                    self._record(result)

    def _judge(self, id: str, answer: Any) -> Result:
        result = Result(id, "error", "It was stopped.", headline="Too slow.")
        if id in self._left_out or (id in self._interrupted and self._interrupted[id] is answer):
            return self._results.get(id, result)
        out_of_memory = False
        with self._task(id):
            try:
                result = self._checkers[id].check(answer)
            except KeyboardInterrupt:  # from the worker, which will say why
                self._interrupted[id] = answer
            except MemoryError:
                out_of_memory = True
            except Exception as error:
                result = Result(id, "error", f"It could not be checked: {error!r}")
            if not result.passed:
                gc.collect()  # an error's traceback holds on to the answer's arrays
        if out_of_memory:
            self._log.write("problem", id, "used more than the memory limit")
        return result

    def _record(self, result: Result) -> None:
        """Log a result, unless an earlier one passed or earned more."""
        if supersedes(result, self._results.get(result.id)):
            self._results[result.id] = result
            fields = dataclasses.asdict(result).items()
            self._log.write("result", {key: _short(value) for key, value in fields}, self._cell)


def _short(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return value[:_LONGEST_TEXT].encode(errors="replace").decode()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)
