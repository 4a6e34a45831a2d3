"""Say why an exercise has no answer, when the cause lies in the notebook and not in the answer."""

import ast
import re
import warnings
from dataclasses import replace
from functools import lru_cache

from mletutor.checking import Result
from mletutor.grading.homework import has_exercise
from mletutor.grading.notebooks import Cell, Notebook
from mletutor.grading.running.jobs import Execution
from mletutor.sheets import Item

_MOST_CELL_NOTES = 5
_LONGEST_ANSWER = 5000


def explain(item: Item, starter: str, notebook: Notebook, execution: Execution) -> Result:
    """Give an exercise's result, with the student's code as its answer where that is clearer."""
    result = execution.results.get(item.id)
    own = _own_cells(item, notebook)
    written = [cell for cell in own if _bare(cell.source) != _bare(starter)]
    code = [cell for cell in written if cell.is_code]
    answer = _attempt(code or written, execution.checked_after.get(item.id))
    if result is not None and result.passed:
        return replace(result, answer=answer or result.answer)

    def failed(headline: str, explanation: str, mistake: str) -> Result:
        return Result(item.id, "error", explanation, mistake, headline, answer)

    if problem := execution.problems.get(item.id):
        return failed("Stopped.", f"The answer {problem}.", f"an answer that {problem}")
    crashed = next((cell for cell in reversed(code) if cell.number in execution.problems), None)
    judged = result if result is not None and result.status != "blank" else None
    # An answer may be whole although its cell went on to fail, and then the check has more to say.
    if crashed and (judged is None or not _is_of(judged, crashed, starter)):
        problem, answer = execution.problems[crashed.number], _attempt(code, crashed.number)
        return failed(
            "The cell stopped.",
            f"Cell {crashed.number}, with the answer, {problem}",
            "a cell that stopped with an error",
        )
    if written and not code:
        return failed(
            "Not run.",
            f"Cell {written[-1].number} holds the answer, but it is a text cell, so it never runs. "
            "Change its type to Code.",
            "an answer in a text cell",
        )
    # A starter with faults to find is wrong as it stands, which is no mistake of a student's.
    if own and not written and (judged is None or not _checks_another(item, notebook)):
        return Result(item.id, "blank", "")
    if result is not None:
        return replace(result, answer=answer or result.answer)
    if execution.is_out_of_time:
        return failed(
            "Not run.",
            "The notebook ran out of time before it came to this answer.",
            "a notebook that ran out of time",
        )
    if not written and not has_exercise(notebook, item.id):
        return Result(item.id, "blank", "")
    return failed(
        "Not found.",
        f"Nothing is called `{item.name}` once the notebook has run. Keep the starter's name.",
        "an answer under another name",
    )


def _attempt(cells: list[Cell], last: int | None) -> str:
    """Give the latest cell that had run by the `last`, and say so if there are others."""
    if not cells:
        return ""
    marked = ([cell for cell in cells if last is None or cell.number <= last] or cells)[-1]
    source = marked.source.strip()[:_LONGEST_ANSWER]
    if len(cells) == 1:
        return source
    return (
        f"# Of your {len(cells)} attempts, this one in cell {marked.number} was marked.\n{source}"
    )


def _own_cells(item: Item, notebook: Notebook) -> list[Cell]:
    """Find the exercise's starter, and any later cell that sets its name.

    Earlier cells are left out, for a chapter's text may use the same name.
    """
    stem, name = item.id.replace(".", "_"), re.escape(item.name)
    sets = re.compile(rf"(?m)^[ \t`]*(?:def {name}\s*\(|(?:\w+, *)*{name}(?:, *\w+)* *=(?!=))")
    ids = [cell.id for cell in notebook.cells]
    start = next((ids.index(i) for i in (f"{stem}-statement", f"{stem}-starter") if i in ids), 0)
    return [
        cell
        for cell in notebook.cells[start:]
        if cell.id == f"{stem}-starter"
        or (sets.search(cell.source) and not cell.id.endswith(("-statement", "-starter")))
    ]


@lru_cache(maxsize=4096)  # most cells are the same throughout a class
def _bare(source: str) -> str:
    """Strip code of its layout, comments and docstrings, which differ between editions."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the student's syntax, not ours
            tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
                del node.body[0]
        return ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source


def _is_of(result: Result, cell: Cell, starter: str) -> bool:
    """Tell whether what was checked came from this cell, not from an earlier use of its name."""
    if "def " not in starter:
        return True
    return any(
        part.startswith("def ") and part.strip() in cell.source
        for part in result.answer.split("\n\n")
    )


def _checks_another(item: Item, notebook: Notebook) -> bool:
    """Tell whether the student has changed the check, to give it an answer of another name."""
    call = rf"""check\(\s*["']{re.escape(item.id)}["']\s*,(?!\s*{re.escape(item.name)}\s*[,)])"""
    return any(re.search(call, source) for source in notebook.code.values())


def cell_notes(notebook: Notebook, execution: Execution, starters: list[str]) -> list[str]:
    """List what went wrong. One error often sets off many, so only the first few are named."""
    untouched = list(map(_bare, starters))
    code = notebook.code
    failed = [n for n in code if n in execution.problems and _bare(code[n]) not in untouched]
    failed.sort(key=lambda number: number not in execution.stopped)
    notes = [f"cell {number} {execution.problems[number]}" for number in failed[:_MOST_CELL_NOTES]]
    if len(failed) > len(notes):
        notes.append(f"{len(failed) - len(notes)} more of its cells failed")
    return [f"{notebook.name}: {note}" for note in execution.notes + notes]
