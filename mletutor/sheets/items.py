"""The things that a sheet can set."""

import inspect
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from mletutor import exercises
from mletutor.checking import Exercise, NumberExercise
from mletutor.derivations import DerivationExercise, Problem
from mletutor.workbook import Book

LOAD = re.compile(r"""(datasets\.load\(\s*["'](\w+)["'])\s*\)""")
IN_WORDS = "Give in words whatever the question asks you to show, compare or explain."


@dataclass(frozen=True)
class Item:
    """One answer: to an exercise, to a step of a derivation, or to a written question.

    Attributes
    ----------
    id : str
        As in `mlecourse.check`. A part of a question has the question's id, a dot and its name.
    name : str
        The variable that holds the answer.
    title, statement : str
        Plain text, and Markdown. A step's statement only adds to its problem's words.
    starter : str
        The code that the student begins from.
    chapter : str or None
        The stem of the book's chapter, if it comes from one.
    varies : bool
        Whether each student can have a version of it.
    points : float
    problem, step : str
        If it is a derivation, its name; and if it is one step of it, that step.
    solution : str
        Markdown for the marker, and never for a notebook.
    own : Path or None
        The instructor's file, if its checker is there.
    is_written : bool
        Whether it is answered in words and marked by hand. It then has no checker.
    """

    id: str
    name: str
    title: str
    statement: str
    starter: str
    chapter: str | None = None
    varies: bool = False
    points: float = 1
    problem: str = ""
    step: str = ""
    solution: str = field(default="", repr=False)
    own: Path | None = None
    is_written: bool = False

    @property
    def part(self) -> str:
        """Its name within its question, by which a sheet gives it points."""
        return self.id.partition(".")[2] or "code"

    def exercise(self, version: int | None) -> Any:
        """Its checker, for that version."""
        return exercises.get(self.id, version, self.own)

    def derivation(self, version: int | None) -> tuple[Problem, tuple[str, ...]]:
        """That version of its problem, and the steps that it asks for."""
        exercise = self.exercise(version)
        return exercise.problem(), exercise.steps

    def starter_in(self, version: int | None) -> str:
        """The starter for that version, which has its own data or its own letters."""
        if version and self.problem and not self.step:
            return _blank_steps(self.name, self.derivation(version)[1])
        return LOAD.sub(rf"\1, version={version})", self.starter) if version else self.starter


@dataclass(frozen=True)
class Entry:
    """One name in a sheet's lists, which becomes one numbered question.

    `opening` is the instructor's Markdown that comes before all of its items.
    """

    name: str
    title: str
    items: tuple[Item, ...]
    opening: str = ""

    @property
    def letters(self) -> list[str]:
        """The label of each item, such as "(b)", or "" unless several of them carry points."""
        letters = iter(ascii_lowercase)
        has_parts = sum(item.points > 0 for item in self.items) > 1
        return [f"({next(letters)})" if has_parts and item.points else "" for item in self.items]


@cache
def installed_book(site: str | None = None, beside: bool = True) -> Book:
    """The book, read once, as its exercises' checks are."""
    return Book.installed(site, beside)


def from_book(id: str, book: Book) -> Item:
    exercise = exercises.get(id)
    title, statement = book.statement(exercise.chapter, id)
    item = from_exercise(exercise, title, statement, book.text(exercise.chapter, f"{id}-starter"))
    item = replace(item, chapter=exercise.chapter, solution=book.solution(exercise.chapter, id))
    return replace(item, varies=False) if "published-data" in _tags(item, book) else item


def words_for(item: Item, book: Book) -> list[Item]:
    """A place for the words that an exercise of the book asks for, if any. It carries no points."""
    if "written" not in _tags(item, book):
        return []
    place = written(f"{item.id}.words", item.title, IN_WORDS, item.solution)
    return [replace(place, points=0)]


def from_exercise(exercise: Exercise, title: str, statement: str, starter: str | None) -> Item:
    item = Item(exercise.id, exercise.name, title, statement, starter or _blank(exercise))
    if isinstance(exercise, DerivationExercise):
        return replace(item, varies=True, problem=exercise.id)
    return replace(item, varies=is_on_data(exercise, item.starter))


def from_steps(name: str, title: str, steps: Collection[str], own: Path | None) -> list[Item]:
    """An item for each of these steps of a derivation, in the derivation's order."""
    chosen: dict[str, Any] = {step: exercises.get(f"{name}.{step}", own=own) for step in steps}
    every = next(iter(chosen.values())).problem().key["steps"]
    # The first step with a number for its answer shows the sample.
    numeric = [step["name"] for step in every if step["kind"] in ("number", "interval")]
    if chosen.keys() & numeric and numeric[0] not in chosen:
        raise ValueError(f"The steps of {name} need {numeric[0]!r} too, which gives the sample.")
    return [
        Item(
            exercise.id,
            exercise.name,
            f"{title}: {step['title']}",
            statement="",
            starter=f'{exercise.name} = ""',
            varies=True,
            problem=name,
            step=step["name"],
            own=own,
        )
        for step in every
        if (exercise := chosen.get(step["name"]))
    ]


def written(id: str, title: str, statement: str, solution: str) -> Item:
    return Item(id, id, title, statement, "", solution=solution, is_written=True)


def is_on_data(exercise: Exercise, starter: str) -> bool:
    """Whether its answer is a number, found from one of the book's data sets."""
    return isinstance(exercise, NumberExercise) and bool(LOAD.search(starter))


def _tags(item: Item, book: Book) -> list[str]:
    cells = book.notebooks[str(item.chapter)]["cells"]
    return next(cell["metadata"]["tags"] for cell in cells if cell["id"] == f"{item.id}-statement")


def _blank_steps(name: str, steps: tuple[str, ...]) -> str:
    return "\n".join([f"{name} = {{", *(f'    "{step}": "",' for step in steps), "}"])


def _blank(exercise: Exercise) -> str:
    if isinstance(exercise, DerivationExercise):
        return _blank_steps(exercise.name, exercise.steps)
    if isinstance(exercise, NumberExercise):
        return f"{exercise.name} = ..."
    arguments = ", ".join(inspect.signature(exercise.solution).parameters)
    return f"def {exercise.name}({arguments}):\n    ..."
