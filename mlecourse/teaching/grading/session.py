"""Run cells in one kernel through nbclient, under the time limit."""

import asyncio
import logging
import signal
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty
from typing import Any

import psutil
import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient
from nbclient import NotebookClient
from nbformat import from_dict

from mlecourse.teaching.grading.launcher import Launcher

_STARTUP_SECONDS = 300  # generous: a busy machine is not the student's fault
_GRACE_SECONDS = 3
_POLL_SECONDS = 0.05
_SILENT = logging.Logger(__name__, level=logging.CRITICAL)


@dataclass(frozen=True)
class Reply:
    """How a cell ended."""

    problem: str = ""  # completes the sentence "cell 7 ..."
    stopped: bool = False  # by a limit or a dead kernel, not by an ordinary exception
    fatal: bool = False  # the kernel cannot be used again
    verdict: dict[str, Any] | None = None


class Session:
    """A connection to a running kernel."""

    def __init__(self, launcher: Launcher, scratch: Path, channels: AsyncKernelClient) -> None:
        self._launcher, self._scratch = launcher, scratch
        self._pid = int((scratch / "pid").read_text())
        self._content: dict[str, Any] = {}
        self._client = NotebookClient(
            from_dict({"cells": [None], "metadata": {}}),
            allow_errors=True,
            record_timing=False,
            on_cell_executed=self._keep_reply,
            log=_SILENT,
        )
        self._client.kc = channels

    def _keep_reply(self, execute_reply: dict[str, Any], **_: Any) -> None:
        self._content = execute_reply["content"]

    async def run(self, source: str) -> Reply:
        """Run one cell, interrupting it if it takes too long."""
        cell = from_dict({"cell_type": "code", "source": source, "metadata": {}, "outputs": []})
        running = asyncio.ensure_future(self._client.async_execute_cell(cell, 0))
        seconds = self._launcher.limits.seconds
        if await self._finishes(running, seconds):
            return _reply(self._content)
        if self._launcher.ended(self._scratch):
            reason = ""
            with suppress(OSError):
                await asyncio.sleep(_POLL_SECONDS)  # the warden may still be writing it
                reason = (self._scratch / "ended").read_text()
            return Reply(reason or "killed the kernel", stopped=True, fatal=True)
        # An interrupt keeps what the cell has defined so far. Windows has no such signal.
        if sys.platform != "win32":
            with suppress(psutil.Error):
                psutil.Process(self._pid).send_signal(signal.SIGINT)
        obeyed = await self._finishes(running, _GRACE_SECONDS)
        return Reply(f"timed out after {seconds:g} s", stopped=True, fatal=not obeyed)

    async def _finishes(self, running: asyncio.Future[Any], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not running.done():
            if time.monotonic() > deadline or self._launcher.ended(self._scratch):
                return False
            await asyncio.wait([running], timeout=_POLL_SECONDS)
        running.result()
        return True


def _reply(content: dict[str, Any]) -> Reply:
    if content.get("ename") == "StdinNotImplementedError":
        return Reply("called input(), which no one is there to answer")
    if content["status"] != "ok":
        return Reply(f"raised {content.get('ename')}: {content.get('evalue', '')[:300]}")
    verdicts = [item for item in content.get("payload", []) if item.get("source") == "mlecourse"]
    return Reply(verdict=verdicts[-1] if verdicts else None)


@asynccontextmanager
async def connect(launcher: Launcher, scratch: Path) -> AsyncIterator[Session]:
    """Wait for the kernel in `scratch` to listen, and connect to it."""
    deadline = time.monotonic() + _STARTUP_SECONDS

    def check_still_starting() -> None:
        if launcher.ended(scratch) or time.monotonic() > deadline:
            raise ChildProcessError(
                "Python could not be started to run the notebooks. Is the memory limit of "
                f"{launcher.limits.megabytes:g} MB too low?"
            )

    while not (scratch / "connection.json").exists():
        check_still_starting()
        await asyncio.sleep(0.01)
    context = zmq.asyncio.Context()
    channels = AsyncKernelClient(context=context, log=_SILENT)
    channels.allow_stdin = False
    try:
        channels.load_connection_file(str(scratch / "connection.json"))
        channels.start_channels(stdin=False, hb=False, control=False)
        # A cell's end is broadcast, so we must be hearing broadcasts before we send one.
        # wait_for_ready would see to that too, but idles for longer than most notebooks take.
        while True:
            check_still_starting()
            channels.kernel_info()
            with suppress(Empty):
                await channels.iopub_channel.get_msg(timeout=0.2)
                break
        yield Session(launcher, scratch, channels)
    finally:
        # nbclient leaves tasks waiting on a cell that never ended.
        waiting = asyncio.all_tasks() - {asyncio.current_task()}
        for task in waiting:
            task.cancel()
        await asyncio.gather(*waiting, return_exceptions=True)
        context.destroy(linger=0)
