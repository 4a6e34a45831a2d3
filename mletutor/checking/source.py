"""Find the code behind a student's function."""

import ast
import dis
import inspect
import linecache
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

EMPTY_BODY = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST"}

PACKAGES = ("mlecourse.", "mletutor.")


@dataclass(frozen=True)
class Source:
    """A function, its syntax tree, and the cell or file that holds it."""

    function: FunctionType
    tree: ast.FunctionDef | ast.Lambda
    cell: str

    @property
    def text(self) -> str:
        return (
            ast.get_source_segment(self.cell, self.tree, padded=isinstance(self.tree, ast.stmt))
            or ""
        )

    def line(self, number: int) -> str:
        """One line, numbered as in the cell."""
        name = self.function.__name__
        return f"line {number}, in {name}: {self.cell.split(chr(10))[number - 1].strip()}"


def is_empty(function: Any) -> bool:
    """Whether a function that returned None does nothing else either, like a starter."""
    return inspect.isfunction(function) and all(
        op.opname in EMPTY_BODY for op in dis.get_instructions(function)
    )


def has_a_blank(function: Any) -> bool:
    """Whether ``...`` stands for a value in its code, and not for a statement or in an index."""
    waiting: list[ast.AST] = [source.tree for source in sources(function)]
    for node in waiting:
        if isinstance(node, ast.Constant) and node.value is ...:
            return True
        if isinstance(node, ast.Subscript):
            waiting.append(node.value)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            waiting += ast.iter_child_nodes(node)
    return False


def sources(function: Any) -> list[Source]:
    """The function, and then those of the notebook that it calls, as far as they can be found."""
    found: list[Source] = []
    waiting = [function]
    for each in waiting:
        if source := _find(each):
            found.append(source)
            for node in ast.walk(source.tree):
                helper = each.__globals__.get(node.id) if isinstance(node, ast.Name) else None
                is_own = inspect.isfunction(helper) and helper.__globals__ is each.__globals__
                if is_own and helper not in waiting:
                    waiting.append(helper)
    return found


def _find(function: Any) -> Source | None:
    if not inspect.isfunction(function) or str(function.__module__).startswith(PACKAGES):
        return None
    code = function.__code__
    for cell in _cells(code):
        trees = [node for node in _functions_in(cell) if _defines(node, code)]
        if len(trees) == 1:
            return Source(function, trees[0], cell)
    return None


@lru_cache(maxsize=64)
def _functions_in(cell: str) -> list[ast.FunctionDef | ast.Lambda]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(cell)
    except (SyntaxError, ValueError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]


def _cells(code: CodeType) -> Iterator[str]:
    yield "".join(linecache.getlines(code.co_filename))
    # `%%time` compiles its cell without a file name, so look among the cells that were run.
    shell = running_shell()
    if shell and code.co_filename.startswith("<timed"):
        for cell in reversed(shell.history_manager.input_hist_raw):
            if cell.lstrip().startswith("%%"):
                yield shell.transform_cell(cell.lstrip().partition("\n")[2])


def _defines(node: ast.FunctionDef | ast.Lambda, code: CodeType) -> bool:
    name = node.name if isinstance(node, ast.FunctionDef) else "<lambda>"
    return (name, node.lineno) == (code.co_name, code.co_firstlineno)


def running_shell() -> Any:
    """The running IPython shell, if there is one."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()
