"""The things that a sheet can set."""

import inspect
import re
import traceback
from dataclasses import dataclass
from pathlib import Path

from mlecourse import exercises
from mlecourse.checking import NumberExercise
from mlecourse.teaching.workbook import Book

LOAD = re.compile(r"""(datasets\.load\(\s*["']\w+["'])\s*\)""")


@dataclass(frozen=True)
class Item:
    """One answer, which is right or wrong: an exercise, or a step of a derivation.

    Attributes
    ----------
    id : str
        As in `mlecourse.check`.
    name : str
        The variable that holds the answer.
    title, statement : str
        Plain text, and the book's Markdown.
    starter : str
        The code that the student begins from.
    chapter : str or None
        The stem of the book's chapter, if it comes from one.
    varies : bool
        Whether each student can have a version of it.
    points : float
    """

    id: str
    name: str
    title: str
    statement: str
    starter: str
    chapter: str | None = None
    varies: bool = False
    points: float = 1

    def starter_in(self, version: int | None) -> str:
        """The starter, loading that version of the data."""
        return LOAD.sub(rf"\1, version={version})", self.starter) if version else self.starter


def from_book(id: str, book: Book) -> Item:
    exercise = exercises.get(id)
    title, statement = book.statement(id)
    starter = book.text(f"{id}-starter")
    varies = _on_data(exercise, starter)
    return Item(id, exercise.name, title, statement, starter, exercise.chapter, varies)


def from_own(file: Path) -> dict[str, Item]:
    """Read an instructor's file: its `chapter`, its `statements` and any `starters`."""
    if not file.is_file():
        raise ValueError(f"There is no file of exercises at {file}.")
    try:
        module = exercises.run_afresh(file)
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(file)
        ]
        where = f", line {lines[-1]}," if lines else ""
        raise ValueError(f"{file}{where} stopped with {type(error).__name__}: {error}") from error
    if not isinstance(getattr(module, "chapter", None), exercises.Chapter):
        raise ValueError(f'{file} must define `chapter = Chapter("...")`.')
    statements, starters = getattr(module, "statements", {}), getattr(module, "starters", {})
    items = {}
    for id, exercise in module.chapter.exercises.items():
        if id in exercises.ids() or not re.fullmatch(r"[A-Za-z0-9_-]{1,50}", id):
            raise ValueError(
                f"{file}: {id!r} cannot be an id. Use up to 50 letters, digits and hyphens, "
                "and none of the book's ids."
            )
        if id not in statements:
            raise ValueError(f"{file} has no question for {id!r}. Add it to `statements`.")
        statement = inspect.cleandoc(statements[id])
        heading = re.match(r"#+ +(.+)\n+", statement)
        title, statement = (heading[1], statement[heading.end() :]) if heading else (id, statement)
        starter = inspect.cleandoc(starters[id]) if id in starters else _blank(exercise)
        items[id] = Item(
            id, exercise.name, title, statement, starter, None, _on_data(exercise, starter)
        )
    return items


def _on_data(exercise: exercises.Exercise, starter: str) -> bool:
    return isinstance(exercise, NumberExercise) and bool(LOAD.search(starter))


def _blank(exercise: exercises.Exercise) -> str:
    if isinstance(exercise, NumberExercise):
        return f"{exercise.name} = ..."
    arguments = ", ".join(inspect.signature(exercise.solution).parameters)
    return f"def {exercise.name}({arguments}):\n    ..."
