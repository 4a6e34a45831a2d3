"""Run code that nobody wrote, in a copy of this process that can change nothing outside itself.

It guards against accidents, such as an edit that asks for all the memory, and not against attack.
Only Linux can both copy a process safely and hold it to these limits. Elsewhere nothing is run.
"""

import gc
import io
import json
import os
import select
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import psutil

AVAILABLE = sys.platform == "linux"
SECONDS = 2
MEGABYTES = 250
POLL_SECONDS = 0.1

# Python announces whatever it does to files, processes and sockets. Arithmetic announces no more
# than these events, and every other is refused.
HARMLESS_EVENTS = (
    *("compile", "exec", "builtins.id", "sys._getframe", "array.__new__"),
    *("object.", "function.", "code.", "_thread.", "time.sleep", "ctypes.call_function"),
)


def confined(work: Callable[[], Any]) -> Any:
    """Return what `work` does, by way of JSON, or None if it cannot run or meets a limit."""
    if not AVAILABLE:
        return None
    try:
        return _in_a_child(work)
    except (OSError, psutil.Error):  # no room for another process, or no way to watch it
        return None


def _in_a_child(work: Callable[[], Any]) -> Any:
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe:
        try:
            # The warning is of locks that other threads hold. A child that meets one is killed.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                child = os.fork()
            if child == 0:
                _run(work, writing)
        finally:
            os.close(writing)
        try:
            reply = pipe.read() if _has_replied(psutil.Process(child), reading) else b""
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    return json.loads(reply) if reply else None


def _has_replied(child: psutil.Process, pipe: int) -> bool:
    """Wait for the reply. Time spent queueing for a busy processor does not count."""
    poll, asleep = select.poll(), 0.0
    poll.register(pipe)
    while not poll.poll(1000 * POLL_SECONDS):
        if child.status() != psutil.STATUS_RUNNING:
            asleep += POLL_SECONDS
        # Unlike the child's own limit, this counts the notebook's arrays that it has overwritten.
        is_too_large = child.memory_full_info().uss > MEGABYTES * 2**20
        if is_too_large or sum(child.cpu_times()[:2]) + asleep > SECONDS:
            return False
    return True


def _run(work: Callable[[], Any], pipe: int) -> NoReturn:
    try:
        if not _maps_a_file_for_writing():
            _confine(pipe)
            os.write(pipe, json.dumps(work()).encode())
    finally:
        os._exit(0)


def _maps_a_file_for_writing() -> bool:
    """Whether there is an array, such as `np.memmap`'s, whose changes would reach a file."""
    with open("/proc/self/maps", "rb") as maps:
        return any(b" rw-s " in line and not line.endswith(b"(deleted)\n") for line in maps)


def _confine(pipe: int) -> None:
    import resource

    gc.freeze()  # the collector would otherwise copy every page that holds an object
    sys.stdout = sys.stderr = io.StringIO()
    size = psutil.Process().memory_info().vms
    last = max(map(int, os.listdir("/proc/self/fd")))
    os.closerange(0, pipe)
    os.closerange(pipe + 1, last + 1)
    limits = {
        resource.RLIMIT_NOFILE: 0,  # so that not even compiled code can open anything
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_AS: size + MEGABYTES * 2**20,
        resource.RLIMIT_CPU: SECONDS + 1,  # in case the parent is killed while it waits
    }
    for kind, limit in limits.items():
        resource.setrlimit(kind, (limit, limit))
    sys.addaudithook(_refuse_effects)


def _refuse_effects(event: str, arguments: tuple[Any, ...]) -> None:
    if not event.startswith(HARMLESS_EVENTS):
        raise PermissionError(event)
