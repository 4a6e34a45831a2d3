"""The process in which a student's code runs: an IPython kernel that shows nothing."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from ipykernel.kernelapp import IPKernelApp
from traitlets.config import Config

from mlecourse import exercises

# Bound before any student's code runs, so rebinding mle.check has no effect on marks.
_CHECKERS = {exercise: exercises.get(exercise).check for exercise in exercises.ids()}
_LONGEST_REASON = 2000


def preload() -> None:
    """Import what every notebook will, so that the kernels forked from here need not."""
    for module in ("scipy.stats", "scipy.optimize", "mlecourse.plots", "ipykernel.debugger"):
        import_module(module)


def serve(scratch: Path, folder: Path) -> None:
    """Run a kernel in `folder`, until it is killed."""
    os.chdir(folder)
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE"), str(scratch / "home")))
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch / "tmp")))
    tempfile.tempdir = None
    np.random.seed()  # noqa: NPY002 (forked kernels would otherwise all draw the same numbers)

    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.xmode = "Minimal"
    app = IPKernelApp.instance(
        config=config,
        connection_file=str(scratch / "starting.json"),
        outstream_class=None,  # so that printing goes to the null device, however much there is
        parent_handle=0 if sys.platform == "win32" else os.getppid(),
    )
    app.initialize([])
    shell: Any = app.shell
    shell.display_formatter.format = lambda *args, **kwargs: ({}, {})
    shell.display_pub.publish = shell.display_pub.clear_output = lambda *args, **kwargs: None
    shell.ask_exit = lambda: None  # exit() would end the kernel during some later, innocent cell
    shell.events.register("post_run_cell", lambda result: plt.close("all"))
    sys.path.insert(0, str(folder))
    (scratch / "pid").write_text(str(os.getpid()))
    os.replace(app.connection_file, scratch / "connection.json")
    app.start()


def mark(exercise: str, answer: str) -> None:
    """Check an answer, and attach the verdict to the kernel's reply, where no output can reach."""
    shell: Any = IPKernelApp.instance().shell
    try:
        value = eval(answer, shell.user_ns)
    except NameError:
        status, reason = "blank", ""
    else:
        result = _CHECKERS[exercise](value)
        status, lines = result.status, result.explanation.splitlines()
        if status == "error":  # the error comes last, but a class's table shows only the first line
            lines.insert(0, lines.pop())
        reason = "\n".join(lines)[:_LONGEST_REASON].encode(errors="replace").decode()
    shell.payload_manager.write_payload({"source": "mlecourse", "status": status, "reason": reason})
