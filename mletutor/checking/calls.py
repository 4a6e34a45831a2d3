"""Call a student's function so that it does the same every time, and nothing escapes."""

import builtins
import contextlib
import copy
import inspect
import io
import linecache
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mletutor.checking.deadline import cpu_clock, within
from mletutor.checking.seeding import seeded

Arguments = Mapping[str, Any]


@dataclass(frozen=True)
class Outcome:
    """What one call returned or raised, whether it printed, and the CPU time that it took."""

    value: Any = None
    error: BaseException | None = None
    printed: bool = False
    seconds: float = 0.0


def call(
    function: Callable[..., Any],
    case: Arguments,
    seconds: float,
    on_nan: Literal["ignore", "raise"] = "ignore",
) -> Outcome:
    """Call quietly on a copy of the arguments, with every random generator seeded."""
    with seeded(getattr(inspect.unwrap(function), "__globals__", {})):
        return call_unseeded(function, case, seconds, on_nan)


def call_unseeded(
    function: Callable[..., Any], case: Arguments, seconds: float, on_nan: Any = "ignore"
) -> Outcome:
    """The arguments are passed by position, since students rename them."""
    arguments = copy.deepcopy(list(case.values()))
    printed, clock = io.StringIO(), cpu_clock()
    with (
        contextlib.redirect_stdout(printed),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all=on_nan, under="ignore"),
        no_input(),
    ):
        start = clock()
        try:
            value = within(seconds, function, *arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Outcome(error=error, seconds=clock() - start)
    return Outcome(value, printed=bool(printed.getvalue()), seconds=clock() - start)


class NoInputError(EOFError):
    """The code asked for typing, and no one is there."""

    __module__ = "builtins"  # so that feedback gives its name alone


@contextlib.contextmanager
def no_input() -> Iterator[None]:
    """Make `input` raise, where it would wait for ever."""
    original, builtins.input = builtins.input, _refuse_input
    try:
        yield
    finally:
        builtins.input = original


def _refuse_input(prompt: object = "") -> str:
    raise NoInputError("Nobody is there to type during a check. Use the arguments, not input().")


def error_text(error: BaseException) -> str:
    """An error's type and message, on one line."""
    if isinstance(error, SyntaxError):  # whose first line is only its place
        return f"{type(error).__name__}: {error.msg}, in line {error.lineno}"
    text = " ".join(traceback.format_exception_only(error)[0].split())
    return text if len(text) <= 300 else text[:300] + "…"


def error_line(error: BaseException) -> str | None:
    """The student's own last line before an error, or None if their code was never entered."""
    # The first two frames are ours. A library's differ from the student's in their globals.
    frames = list(traceback.walk_tb(error.__traceback__))[2:]
    if not frames:
        return None
    own = [(frame, line) for frame, line in frames if frame.f_globals is frames[0][0].f_globals]
    frame, line = own[-1]
    source = linecache.getline(frame.f_code.co_filename, line).strip()
    return f"line {line}, in {frame.f_code.co_name}" + (f": {source}" if source else "")
