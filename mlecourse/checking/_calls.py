"""Call a student's function so that nothing it does, short of an interrupt, escapes."""

import contextlib
import copy
import dis
import inspect
import io
import linecache
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

Case = Mapping[str, Any]


@dataclass(frozen=True)
class Outcome:
    """What one call returned or raised, and whether it printed."""

    value: Any = None
    error: BaseException | None = None
    printed: bool = False


def call(function: Callable[..., Any], case: Case) -> Outcome:
    """Call quietly on a copy of the arguments, by position, since students rename them."""
    arguments = copy.deepcopy(list(case.values()))
    printed = io.StringIO()
    with (
        contextlib.redirect_stdout(printed),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            value = function(*arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Outcome(error=error)
    return Outcome(value, printed=bool(printed.getvalue()))


def error_text(error: BaseException) -> str:
    """An error's type and message, on one line."""
    text = " ".join(traceback.format_exception_only(error)[0].split())
    return text if len(text) <= 300 else text[:300] + "…"


def error_line(error: BaseException) -> str | None:
    """The student's own last line before an error, or None if their code was never entered."""
    # The first frame is `call`. Library frames are told from the student's by their globals.
    frames = list(traceback.walk_tb(error.__traceback__))[1:]
    if not frames:
        return None
    own = [(frame, line) for frame, line in frames if frame.f_globals is frames[0][0].f_globals]
    frame, line = own[-1]
    source = linecache.getline(frame.f_code.co_filename, line).strip()
    return f"line {line}, in {frame.f_code.co_name}" + (f": {source}" if source else "")


def outside_data(function: Callable[..., Any]) -> list[str]:
    """The notebook's numbers and arrays that a function reads, such as a chapter's `n`."""
    if not inspect.isfunction(function):
        return []
    read = {op.argval for op in dis.get_instructions(function) if op.opname == "LOAD_GLOBAL"}
    data = int | float | np.number | np.ndarray | pd.Series | pd.DataFrame
    return sorted(name for name in read if isinstance(function.__globals__.get(name), data))
