"""Share jobs out among workers, each with a scratch folder and a clean environment."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue

import psutil
from tqdm import tqdm

import mlecourse
from mletutor.grading.running.jobs import Execution, Job, ResourceLimits

FORK = sys.platform == "linux"
# Some Pythons cannot start without these. No other variable of the instructor's is passed on.
_NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH")
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def run_all(
    jobs: Iterable[Job], count: int, limits: ResourceLimits, at_once: int | None
) -> list[Execution]:
    """Run `count` jobs, with a progress bar. By default, as many at once as the machine allows."""
    if not count:
        return []
    at_once = min(count, at_once or _capacity(limits))
    idle: SimpleQueue[Connection] = SimpleQueue()
    with ExitStack() as stack:
        bar = stack.enter_context(tqdm(desc="Grading", total=count, unit="notebook", leave=False))
        threads = ThreadPoolExecutor(at_once)
        # Undone in reverse: on Ctrl-C the kernels die first, which frees the threads.
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(at_once):
            connection = Connection(limits)
            stack.callback(connection.close)
            idle.put(connection)

        def run(job: Job) -> Execution:
            connection = idle.get()
            try:
                return connection.run(job)
            finally:
                idle.put(connection)
                bar.update()

        return list(threads.map(run, jobs))


def _capacity(limits: ResourceLimits) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    room = int(psutil.virtual_memory().available / 2**20 / limits.megabytes)
    return max(1, min(cores or 1, room))


class Connection:
    """The grader's handle on one worker."""

    def __init__(self, limits: ResourceLimits) -> None:
        self._root = Path(tempfile.mkdtemp(prefix="mlecourse-"))
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._worker = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            cwd=self._root,
            env=_environment(self._root),
            # Ctrl-C must reach only the grader, or no one would be left to clear up.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._send((limits, FORK, os.getpid()))

    def run(self, job: Job) -> Execution:
        """Run a job. If the worker fails no student is to blame, so no one is given a zero."""
        assert self._worker.stdout
        self._send(job)
        try:
            return pickle.load(self._worker.stdout)
        except EOFError:
            status = self._worker.wait()
            self._errors.seek(0)
            error = self._errors.read().decode(errors="replace").strip()
            raise ChildProcessError(
                f"The notebooks could not be run.\n{error or f'Python ended with status {status}.'}"
            ) from None

    def _send(self, message: object) -> None:
        assert self._worker.stdin
        with suppress(OSError):  # the worker has gone, which `run` will report
            pickle.dump(message, self._worker.stdin)
            self._worker.stdin.flush()

    def close(self) -> None:
        """Kill any kernel, and end the worker. Another thread may call this."""
        assert self._worker.stdin and self._worker.stdout
        with suppress(OSError):
            (self._root / "stop").touch()
        with suppress(OSError):
            self._worker.stdin.close()
        self._worker.wait()
        self._worker.stdout.close()
        self._errors.close()
        shutil.rmtree(self._root, ignore_errors=True)


def _environment(root: Path) -> dict[str, str]:
    import matplotlib

    # Without a list of the fonts, matplotlib spends seconds making one.
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        shutil.copy(fonts, root)
    # The same libraries as ours, but not the current folder, which may be a student's.
    libraries = [os.path.abspath(entry) for entry in sys.path]
    libraries = [entry for entry in libraries if entry != os.getcwd()]
    return {
        **{name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "MPLCONFIGDIR", "TEMP"), str(root)),
        **dict.fromkeys(_THREAD_COUNTS, "1"),  # the cores are shared out among the students
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join([*libraries, str(Path(mlecourse.__file__).parents[1])]),
        "PYTHONUTF8": "1",
        "MPLBACKEND": "agg",
        "PYTHONHASHSEED": "0",  # so that a set keeps its order from run to run
        # A "%pip install" left in a notebook must not change the instructor's Python.
        "PIP_DRY_RUN": "1",
        "PIP_NO_INDEX": "1",
    }
