"""Turn a notebook into steps: the cells to run, and the points at which to check answers."""

import ast
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import mlecourse as mle
from mlecourse.teaching.grading import chapter_text
from mlecourse.teaching.grading.submissions import Notebook


@dataclass(frozen=True)
class Cell:
    """Run the student's cell, which is the `number`-th of the notebook."""

    number: int
    source: str


@dataclass(frozen=True)
class Check:
    """Check the value of the expression `answer`."""

    exercise: str
    answer: str


def steps(notebook: Notebook, exercises: Sequence[str]) -> list[Cell | Check]:
    """List the steps that mark `exercises`.

    An answer is checked where the student last checks it, since a later cell may reuse a name that
    it relies on. Then each is checked at the end under its usual name, for those who deleted the
    check or wrote the answer below it. The runner leaves out a check that has already passed.
    """
    names = {exercise: mle.exercises.get(exercise).name for exercise in exercises}
    planned: list[Cell | Check] = []
    with warnings.catch_warnings(action="ignore"):  # about the student's syntax, not ours
        unused = chapter_text.unused_cells(notebook, set(names.values()))
        for number, source in notebook.code.items():
            statements = _statements(source)
            only_asks = statements and all(_asked(s, "check", "hint") for s in statements)
            if number not in unused and not only_asks:
                planned.append(Cell(number, source))
            for statement in statements:
                match _asked(statement, "check"):
                    case [ast.Constant(str(exercise)), answer] if exercise in exercises:
                        planned = [s for s in planned if getattr(s, "exercise", "") != exercise]
                        planned.append(Check(exercise, ast.unparse(answer)))
    return planned + [Check(exercise, name) for exercise, name in names.items()]


def _statements(source: str) -> list[ast.stmt]:
    with suppress(*chapter_text.NOT_PYTHON):
        tree = ast.parse(source)
        ast.unparse(tree)  # fails on an expression nested too deeply to pass on
        return tree.body
    return []


def _asked(statement: ast.stmt, *functions: str) -> list[ast.expr]:
    """Give the arguments, if the statement is just a call to one of these functions of `mle`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("mle"), called), arguments, [])):
            return arguments if called in functions else []
    return []
