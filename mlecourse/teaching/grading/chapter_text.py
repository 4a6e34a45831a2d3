"""Decide whether a chapter's own figures and simulations have to be run to mark its answers.

They take most of a notebook's time, and the exercises need only the set-up cell. So they are left
out when they are just as the book has them and no other cell can see anything that they define.
In any doubt, they run.
"""

import ast
import dis
from collections.abc import Iterator
from functools import cache, lru_cache
from types import CodeType

from mlecourse.teaching.grading.submissions import Notebook
from mlecourse.teaching.workbook._book import Book

NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)

_EXERCISE_TAGS = {"starter", "check", "hint", "solution"}
# Ways to reach a variable without naming it in the code.
_INDIRECT = {
    *("globals", "locals", "vars", "dir", "eval", "exec", "get_ipython", "In", "Out"),
    *("__main__", "modules", "__globals__", "f_globals", "from_formula", "formula", "patsy"),
}
_READS = {"LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS", "DELETE_NAME", "DELETE_GLOBAL"}
_WRITES = {"STORE_NAME", "STORE_GLOBAL"}
_DEFINITIONS = (ast.Assign, ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def unused_cells(notebook: Notebook, answers: set[str]) -> set[int]:
    """Give the numbers of the cells that cannot affect the variables named in `answers`.

    They are the book's own cells, from the student's last change in the text to the text's end.
    """
    text = {source for chapter in notebook.chapters for source in _texts().get(chapter, ())}
    unchanged = {n for n, source in notebook.code.items() if _without_comments(source) in text}
    end = max(unchanged, default=0)
    last_change = max((n for n in notebook.code if n < end and n not in unchanged), default=0)
    unused = {number for number in unchanged if number > last_change}
    # The text may change any object made above it, not only its own, so all those names count.
    # Modules imported above it are the exception: the book leaves them as they are.
    at_risk, needed = set(), set(answers)
    try:
        for number, source in notebook.code.items():
            sets, imports, needs, indirect = _analyse(source)
            if number <= end:
                at_risk |= sets | imports if number in unused else sets
            elif indirect:
                return set()
            else:
                needed |= needs
    except NOT_PYTHON:
        return set()
    return set() if at_risk & needed else unused


@cache
def _texts() -> dict[str, set[str]]:
    """Read the code of each chapter's text: all but the set-up cell and the exercises."""
    try:
        notebooks = Book.installed().notebooks
    except FileNotFoundError:  # the package inside a workbook has no chapters, so every cell runs
        return {}
    return {
        chapter: {
            _without_comments("".join(cell["source"]))
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
            and cell["id"] != "setup"
            and not _EXERCISE_TAGS & set(cell["metadata"].get("tags", []))
        }
        for chapter, notebook in notebooks.items()
    }


@lru_cache(maxsize=4096)
def _without_comments(source: str) -> str:
    try:
        return ast.unparse(ast.parse(source))
    except NOT_PYTHON:
        return source


@lru_cache(maxsize=4096)  # most cells are the same throughout a class
def _analyse(source: str) -> tuple[set[str], set[str], set[str], bool]:
    """Give the names that a cell sets, imports and needs, and whether it may need others."""
    tree = ast.parse(source)
    sets: set[str] = set()
    imports: set[str] = set()
    for statement in tree.body:
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        (imports if is_import else sets).update(_names(statement, _WRITES))
    return sets, imports, _needs(tree.body, set()), _indirect(tree)


def _needs(statements: list[ast.stmt], known: set[str]) -> set[str]:
    """Find the global names that code may read before it has surely set them itself.

    >>> sorted(_needs(ast.parse("x = load(); mean = x.sum() / n").body, set()))
    ['load', 'n']
    """
    needed: set[str] = set()
    for statement in statements:
        if isinstance(statement, ast.For) and not statement.orelse:
            header = ast.copy_location(ast.Assign([statement.target], statement.iter), statement)
            needed |= _needs([header, *statement.body], known)
            continue
        needed |= _names(statement, _READS) - known
        if isinstance(statement, _DEFINITIONS):
            known = known | _names(statement, _WRITES, nested=False)
    return needed


def _indirect(tree: ast.Module) -> bool:
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        # pandas looks up variables named in a string, as in data.query("x > @limit").
        if isinstance(node, ast.Constant) and "@" in str(node.value) and node not in docstrings:
            return True
        names = [str(getattr(node, field, "")) for field in ("id", "attr", "name", "module")]
        if _INDIRECT.intersection(".".join(names).split(".")):
            return True
    return False


def _names(statement: ast.stmt, operations: set[str], nested: bool = True) -> set[str]:
    """Ask the compiler, which knows the scoping rules, for the globals read or written."""
    loop = ast.While(ast.Constant(True), [statement], [])  # so that a `break` compiles on its own
    code = compile(ast.fix_missing_locations(ast.Module([loop], [])), "<cell>", "exec")
    return {
        instruction.argval
        for block in (_with_inner(code) if nested else [code])
        for instruction in dis.get_instructions(block)
        if instruction.opname in operations
    }


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)
