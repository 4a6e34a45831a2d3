"""A process that runs jobs one at a time, each in a new kernel, and clears up after them.

It reads pickled jobs from standard input and writes their executions to standard output. It notices
if the grader goes away, so nothing is left running even when the grader is killed outright.

On Linux each kernel is forked from this process, with the scientific libraries already imported.
Elsewhere forking is unsafe or impossible, and each kernel is a new interpreter.
"""

import ctypes
import gc
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from mletutor.grading.files import copy_files
from mletutor.grading.running.jobs import Execution, Job, ResourceLimits
from mletutor.grading.running.monitor import Monitor
from mletutor.grading.running.processes import ProcessTree, alive

_PR_SET_CHILD_SUBREAPER = 36


class Worker:
    def __init__(self, limits: ResourceLimits, fork: bool, grader: int) -> None:
        self._limits, self._grader = limits, psutil.Process(grader)
        if sys.platform == "linux":
            # Adopt orphans, so that even a daemon stays among our descendants.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        # A grader that runs in the background ignores interrupts, and kernels would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self._shell = None
        if fork:
            from mletutor.grading.running import kernel

            self._shell = kernel.preload()
            gc.freeze()  # or each kernel's collector would touch, and so copy, every page

    def run(self, job: Job) -> Execution:
        """Run a notebook. If a task ends the kernel, start again without that task."""
        monitor, finished = Monitor(self._limits, self._stop_if_asked), False
        while not finished:
            with tempfile.TemporaryDirectory(dir=".", ignore_cleanup_errors=True) as name:
                scratch = Path(name).absolute()
                for folder in (Path("work", "here", job.name).parent, "home", "tmp"):
                    (scratch / folder).mkdir(parents=True)
                notes = copy_files(job.files, scratch / "work" / "here")
                (scratch / "job").write_bytes(pickle.dumps((job, self._limits, monitor.left_out)))
                (scratch / "log").touch()
                processes = ProcessTree(self._start(scratch))
                try:
                    finished = monitor.follow(processes, scratch)
                finally:
                    processes.kill()
        monitor.execution.notes += notes
        return monitor.execution

    def _start(self, scratch: Path) -> int:
        if self._shell is None:
            command = [sys.executable, "-P", "-m", f"{__package__}.kernel", str(scratch)]
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).pid
        if pid := os.fork():
            return pid
        try:
            from mletutor.grading.running import kernel

            kernel.main(scratch, self._shell)
        finally:
            os._exit(0)

    def _stop_if_asked(self) -> None:
        if os.path.exists("stop") or not alive(self._grader):
            raise EOFError


def main() -> None:
    """Serve the grader until it has finished or gone, then remove the working directory."""
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        with suppress(EOFError, BrokenPipeError):
            worker = Worker(*pickle.load(sys.stdin.buffer))
            while True:
                pickle.dump(worker.run(pickle.load(sys.stdin.buffer)), replies)
                replies.flush()
    except ChildProcessError as error:
        sys.exit(str(error))
    finally:
        root = Path.cwd()
        os.chdir(root.parent)  # IPython looks at the working directory as Python exits
        shutil.rmtree(root, ignore_errors=True)


if __name__ == "__main__":
    main()
