"""An IPython shell that shows nothing, and forgives a cell for what only this machine lacks."""

import ast
import copy
import sys
from collections.abc import Iterator
from subprocess import CalledProcessError
from typing import Any

import matplotlib.pyplot as plt
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mletutor.checking.calls import NoInputError, error_text, no_input

# A module, file, magic, installer or person to type: the student had it, and saw the cell run on.
_LACKING = (ImportError, OSError, UsageError, CalledProcessError, EOFError)


class Shell(InteractiveShell):
    """Runs cells as a notebook does, with its magics and shell commands."""

    _errors: list[BaseException]
    _last: BaseException | None
    _lacking = _ran_through = False

    @classmethod
    def start(cls) -> "Shell":
        config = Config()
        config.HistoryManager.enabled = False
        shell: Any = cls.instance(config=config)
        shell.display_formatter.format = lambda *args, **kwargs: ({}, {})
        shell.display_pub.publish = shell.display_pub.clear_output = lambda *args, **kwargs: None
        shell.register_magic_function(lambda line, cell: shell.run_cell(cell), "cell", "time")
        for installer in ("conda", "mamba", "micromamba"):
            shell.register_magic_function(lambda line: None, "line", installer)
        return shell

    def run(self, source: str, ran_through: bool = False) -> str:
        """Run a cell, and say what went wrong with it, if anything did.

        If it `ran_through` for the student, any error is put down to this machine.
        """
        self._errors, self._ran_through = [], ran_through
        with no_input():
            self.run_cell(source, store_history=True)
        plt.close("all")
        problem = _describe(self._errors[0]) if self._errors else ""
        self._errors, self._last = [], None  # their tracebacks hold the cell's arrays
        return problem

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        *args: Any,
        **kwargs: Any,
    ) -> bool:
        """Stop at an error, unless it comes of something that this machine lacks."""
        is_forgiven = self._ran_through
        for statement in _one_import_each(nodelist):
            self._last = None
            shown = interactivity if statement is nodelist[-1] else "none"
            if await super().run_ast_nodes([statement], cell_name, shown, *args, **kwargs):
                is_forgiven = is_forgiven or self._is_machines_fault(self._last)
                self._lacking |= is_forgiven
                if not is_forgiven or isinstance(self._last, KeyboardInterrupt):
                    return True
        return False

    def _is_machines_fault(self, error: BaseException | None) -> bool:
        if self._lacking and isinstance(error, NameError):
            return True
        return isinstance(error, _LACKING) or isinstance(error and error.__context__, _LACKING)

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        self._last = sys.exc_info()[1]
        if self._last is not None:
            self._errors.append(self._last)

    showsyntaxerror = showindentationerror = showtraceback

    def enable_matplotlib(self, gui: Any = None) -> tuple[str, str]:
        return "inline", "agg"

    def ask_exit(self) -> None:
        """Let exit() do nothing, so that the later cells run."""


def _one_import_each(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Split an import of several names, so that a missing one does not take the others with it."""
    for statement in statements:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for name in statement.names:
                single = copy.copy(statement)
                single.names = [name]
                yield single
        else:
            yield statement


def _describe(error: BaseException) -> str:
    if isinstance(error, NoInputError):
        return "called input(), which no one is there to answer"
    if isinstance(error, MemoryError):
        return "used more than the memory limit"
    return f"raised {error_text(error)}"
