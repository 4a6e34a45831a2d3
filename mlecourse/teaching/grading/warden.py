"""A process that starts kernels one at a time, watches their memory and clears up after them.

It reads a request from standard input and starts a kernel; at the next line it kills all that the
kernel started, and answers with a line. The end of input counts as that line, so nothing is left
running even if the grader is killed outright.

On Linux each kernel is forked from this process, with the scientific libraries already imported.
Elsewhere forking is unsafe or impossible, and each kernel is a new interpreter.
"""

import ctypes
import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path

import psutil

_LINUX = sys.platform == "linux"
_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.05
_POLLS_PER_CENSUS = 10  # listing descendants reads the whole process table


def main(megabytes: float, fork: bool) -> None:
    """Serve requests until the grader goes away, then remove the working directory."""
    if _LINUX:
        # Adopt orphans, so that even a daemon stays among our descendants.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        if fork:
            from mlecourse.teaching.grading.kernel import preload

            preload()
            gc.freeze()  # or each kernel's collector would touch, and so copy, every page
        while request := sys.stdin.readline():
            scratch, folder = map(Path, json.loads(request))
            _guard(psutil.Process(_start(scratch, folder, megabytes, fork)), scratch, megabytes)
            print(flush=True)
    finally:
        shutil.rmtree(Path.cwd(), ignore_errors=True)


def _start(scratch: Path, folder: Path, megabytes: float, fork: bool) -> int:
    if not fork:
        code = f"import sys, {__spec__.name} as w; w.become_kernel(*sys.argv[1:])"
        command = [sys.executable, "-P", "-c", code, str(scratch), str(folder), str(megabytes)]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL).pid
    if pid := os.fork():
        return pid
    try:
        become_kernel(str(scratch), str(folder), str(megabytes))
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def become_kernel(scratch: str, folder: str, megabytes: str) -> None:
    """Cut this process off from the warden's pipes, and run a kernel in it."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if sys.platform != "win32":
        import resource

        os.setsid()
        # A loop that writes to a file must not fill the disk, nor a crash dump its core there.
        with suppress(ValueError, OverflowError):  # a stricter limit is in force already
            resource.setrlimit(resource.RLIMIT_FSIZE, (int(float(megabytes) * 2**20),) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    from mlecourse.teaching.grading.kernel import serve

    serve(Path(scratch), Path(folder))


def _guard(kernel: psutil.Process, scratch: Path, megabytes: float) -> None:
    """Watch a kernel until the grader has finished with it."""
    finished = threading.Event()
    family = {kernel}

    def watch() -> None:
        polls, reason = 0, ""
        while not reason and not finished.wait(_POLL_SECONDS):
            polls += 1
            if polls % _POLLS_PER_CENSUS == 0:
                family.update(psutil.Process().children(recursive=True))
                family.difference_update([p for p in family if not p.is_running()])
            if not _alive(kernel):
                reason = "killed the kernel"
            elif _uses_more_than(megabytes, family):
                reason = f"used more than the memory limit of {megabytes:g} MB"
        _kill(kernel, family)
        with suppress(OSError):
            (scratch / "ended").write_text(reason)

    watcher = threading.Thread(target=watch)
    watcher.start()
    sys.stdin.readline()
    finished.set()
    watcher.join()  # so that the next fork finds a single thread


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _uses_more_than(megabytes: float, family: set[psutil.Process]) -> bool:
    # Resident size is quick to read but counts shared pages once for each process, so on Linux
    # the slower proportional size has the last word.
    for measure in ("rss", "pss") if _LINUX else ("rss",):
        used = 0
        for process in family:
            with suppress(psutil.Error):
                memory = process.memory_info() if measure == "rss" else process.memory_full_info()
                used += getattr(memory, measure)
        if used <= megabytes * 2**20:
            return False
    return True


def _kill(kernel: psutil.Process, family: set[psutil.Process]) -> None:
    """Kill the kernel and all that it started, again and again until no more appear."""
    doomed = family | set(psutil.Process().children(recursive=True))
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(kernel.pid, signal.SIGKILL)
    for _ in range(20):  # not for ever: a process may be beyond our power to kill
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(doomed, timeout=0.5)
        if not (doomed := set(psutil.Process().children(recursive=True))):
            return


if __name__ == "__main__":
    main(float(sys.argv[1]), fork=sys.argv[2] == "fork")
