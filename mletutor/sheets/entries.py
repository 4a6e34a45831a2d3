"""Turn the names that a sheet lists into its questions, with their steps and points."""

import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from mletutor import exercises
from mletutor.derivations import version_of
from mletutor.exercises.problems import bank
from mletutor.sheets.items import (
    Entry,
    Item,
    from_book,
    from_exercise,
    from_steps,
    installed_book,
    words_for,
    written,
)
from mletutor.sheets.own import Own
from mletutor.wording import did_you_mean
from mletutor.workbook import Book


def read_entries(keys: dict[str, Any], own_file: Path | None) -> tuple[Entry, ...]:
    """The questions that the keys of a sheet's file select."""
    names = [*keys.get("derivations", []), *keys.get("exercises", [])]
    if not names:
        raise ValueError("It sets nothing. List some exercises or derivations.")
    points, steps = keys.get("points", {}), keys.get("steps", {})
    for table in ("points", "steps"):
        for name in keys.get(table, {}).keys() - names:
            raise ValueError(f"It gives {table} for {name!r}, but does not set it.")
    book, own = installed_book(), Own.read(own_file) if own_file else Own()
    entries = []
    for name in names:
        entry = _entry(name, steps.get(name), own, book)
        if name in steps or isinstance(points.get(name), dict):
            entry = step_by_step(entry, steps.get(name))
        entries.append(_with_points(_with_own_parts(entry, own), points.get(name)))
    _check_names([item for entry in entries for item in entry.items])
    return tuple(entries)


def step_by_step(entry: Entry, steps: Collection[str] | None) -> Entry:
    """Split a derivation that is one item into an item for each step, by default its own."""
    whole, *others = entry.items
    if steps and not whole.problem:
        raise ValueError(f"It gives steps for {entry.name!r}, which is not a derivation.")
    if whole.step or not whole.problem:
        return entry
    parts = from_steps(entry.name, entry.title, steps or whole.derivation(None)[1], whole.own)
    return replace(entry, items=(*parts, *(item for item in others if item.points)))


def _entry(name: str, steps: list[str] | None, own: Own, book: Book) -> Entry:
    if recipe := own.recipes.get(name) or bank().get(name):
        file = own.file if name in own.recipes else None
        parts = from_steps(name, recipe.title, steps or version_of(recipe, 0).usual_steps, file)
        return Entry(name, recipe.title, tuple(parts))
    if name in exercises.ids():
        item = from_book(name, book)
        return Entry(name, item.title, (item, *words_for(item, book)))
    if name not in own.names:
        raise ValueError(_unknown(name, [*exercises.ids(), *bank(), *own.names]))
    title, statement = own.titled(name, name)
    solution = own.solutions.get(name, "")
    if name in own.checkers:
        item = from_exercise(own.checkers[name], title, statement, own.starters.get(name))
        return Entry(name, title, (replace(item, solution=solution, own=own.file),), statement)
    if parts := _own_parts(name, title, own):
        return Entry(name, title, tuple(parts), statement)
    return Entry(name, title, (written(name, title, statement, solution),))


def _own_parts(name: str, title: str, own: Own) -> list[Item]:
    ids = [id for id in own.statements if id.startswith(f"{name}.")]
    return [written(id, *own.titled(id, title), own.solutions.get(id, "")) for id in ids]


def _with_own_parts(entry: Entry, own: Own) -> Entry:
    """Add the instructor's written parts, and their words for each step."""
    items = {item.id: item for item in entry.items}
    for item in entry.items:
        if item.step:
            statement, solution = own.statements.get(item.id, ""), own.solutions.get(item.id, "")
            items[item.id] = replace(item, statement=statement, solution=solution)
    first, parts = entry.items[0], _own_parts(entry.name, entry.title, own)
    steps = first.derivation(None)[0].steps if first.problem and parts else []
    items |= {part.id: part for part in parts if part.part not in steps}
    return replace(entry, items=tuple(items.values()))


def _with_points(entry: Entry, points: Any) -> Entry:
    """Share a number equally among the parts that carry points, or follow a table by part."""
    if points is None:
        return entry
    if isinstance(points, dict):
        shares = {part: _positive(value, f"{entry.name}.{part}") for part, value in points.items()}
    else:
        marked = [item.part for item in entry.items if item.points]
        points = _positive(points, entry.name)
        shares = dict.fromkeys(marked, points if len(marked) == 1 else points / len(marked))
    parts = [item.part for item in entry.items]
    for unknown in shares.keys() - parts:
        raise ValueError(
            f"{unknown!r} is not a step or part that it sets of {entry.name}: {', '.join(parts)}."
        )
    items = [replace(item, points=shares.get(item.part, item.points)) for item in entry.items]
    return replace(entry, items=tuple(items))


def _positive(points: Any, id: str) -> float:
    if type(points) not in (int, float) or not 0 < points < math.inf:
        raise ValueError(f"The points for {id} must be a positive number, not {points!r}.")
    return points


def _check_names(items: list[Item]) -> None:
    seen: dict[str, Item] = {}
    for item in items:
        other = seen.setdefault(item.name, item)
        if other is not item and other.id == item.id:
            raise ValueError(f"It sets {item.id.partition('.')[0]} twice.")
        if other is not item:
            raise ValueError(f"{other.id} and {item.id} both keep their answer in `{item.name}`.")


def _unknown(name: str, known: list[str]) -> str:
    where = f"An exercise's id is in its check cell, and the bank has {', '.join(bank())}."
    return f"There is no exercise or derivation {name!r}. {did_you_mean(name, known) or where}"
