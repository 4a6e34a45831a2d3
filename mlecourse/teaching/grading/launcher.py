"""The grader's handle on a warden: scratch folders, a clean environment, and kernels on demand."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import mlecourse
from mlecourse.teaching.grading.records import Limits
from mlecourse.teaching.grading.submissions import LARGEST_FILE_MB, Notebook

FORK = sys.platform == "linux"
# Some Pythons cannot start without these. No other variable of the instructor's is passed on.
_NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH")
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Launcher:
    """Provides one kernel at a time, each in a scratch copy of its submission."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._closed = False
        self._start_warden()

    def _start_warden(self) -> None:
        self._root = tempfile.TemporaryDirectory(prefix="mlecourse-", ignore_cleanup_errors=True)
        root = Path(self._root.name)
        arguments = [str(self.limits.megabytes), "fork" if FORK else "spawn"]
        self._warden = subprocess.Popen(
            [sys.executable, "-P", "-m", "mlecourse.teaching.grading.warden", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            cwd=root,
            env=_environment(root),
            # Ctrl-C must reach only the grader, or no one would be left to clear up.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    @contextmanager
    def kernel(self, notebook: Notebook, notes: list[str]) -> Iterator[Path]:
        """Start a kernel and give its scratch folder; afterwards, leave no trace of either."""
        if self._closed:
            raise InterruptedError("Grading was stopped.")
        if self._warden.poll() is not None:
            self._stop_warden()
            self._start_warden()
        with tempfile.TemporaryDirectory(dir=self._root.name, ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            folder = (scratch / "work" / notebook.name).parent
            for directory in (folder, scratch / "home", scratch / "tmp"):
                directory.mkdir(parents=True)
            notes += _copy_companions(notebook, scratch / "work")
            self._send(json.dumps([str(scratch), str(folder)]))
            try:
                yield scratch
            finally:
                self._send("")
                assert self._warden.stdout
                with suppress(ValueError):  # closed by an interrupt
                    self._warden.stdout.readline()

    def ended(self, scratch: Path) -> bool:
        """Tell whether the kernel in `scratch` has gone."""
        return self._closed or self._warden.poll() is not None or (scratch / "ended").exists()

    def _send(self, line: str) -> None:
        assert self._warden.stdin
        with suppress(OSError, ValueError):  # the warden has gone, which `ended` will report
            self._warden.stdin.write(line.encode() + b"\n")

    def close(self) -> None:
        """Kill any kernel, and refuse to start another. Another thread may call this."""
        self._closed = True
        self._stop_warden()

    def _stop_warden(self) -> None:
        assert self._warden.stdin and self._warden.stdout
        self._warden.stdin.close()
        self._warden.wait()
        self._warden.stdout.close()
        self._root.cleanup()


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
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
        # A "%pip install" left in a notebook must not change the instructor's Python.
        "PIP_DRY_RUN": "1",
        "PIP_NO_INDEX": "1",
    }


def _copy_companions(notebook: Notebook, destination: Path) -> list[str]:
    """Copy the student's files, smallest first while there is room, and report any left out."""
    room = LARGEST_FILE_MB * 2**20
    left_out = []
    for size, path in sorted((path.stat().st_size, path) for path in notebook.companions()):
        name = path.relative_to(notebook.folder or notebook.path.parent)
        try:
            if (room := room - size) < 0:
                raise OSError
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, destination / name)
        except OSError:
            left_out.append(name.as_posix())
    if not left_out:
        return []
    return [f"ran without {', '.join(left_out)} (unreadable, or over {LARGEST_FILE_MB} MB in all)"]
