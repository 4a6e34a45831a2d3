"""Read a sheet's file, and work out each student's version of it."""

import hmac
import math
import secrets
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mlecourse import exercises
from mlecourse.teaching.sheets._items import Item, from_book, from_own
from mlecourse.teaching.workbook import Book

KEYS: dict[str, tuple[Any, str]] = {
    "title": (str, 'text, as in title = "Week 3"'),
    "instructions": (str, "text"),
    "exercises": (list, 'a list of ids, as in exercises = ["exponential-loglik"]'),
    "derivations": (list, 'a list of names, as in derivations = ["pareto"]'),
    "own": (str, 'the name of a file, as in own = "ours.py"'),
    "seed": (str | int, "text or a whole number"),
    "points": (dict, "a table, as in points = {exponential-loglik = 3}"),
}
MOST_DRAWS = 20


@dataclass(frozen=True)
class Sheet:
    """A selection of exercises, as an instructor's TOML file gives it.

    Attributes
    ----------
    path : Path
        That file.
    title, instructions : str
    items : tuple of Item
        What is marked, in order.
    own : Path or None
        The file of the instructor's own exercises.
    seed : str or None
        The secret from which versions are drawn: the file's `seed`, or the text of `seed_file`.
    """

    path: Path
    title: str
    instructions: str
    items: tuple[Item, ...]
    own: Path | None
    seed: str | None = field(repr=False)

    @classmethod
    def read(cls, path: str | Path) -> "Sheet":
        """Read a sheet, or raise a ValueError that says what is wrong with it."""
        path = Path(path)
        if not path.is_file():
            raise ValueError(f"There is no sheet at {path}.")
        try:
            keys = _keys(path)
            own = (path.parent / keys["own"]).resolve() if "own" in keys else None
            items = _items(keys, own)
            seed = _seed(keys, path)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        return cls(path, keys["title"], keys.get("instructions", ""), items, own, seed)

    @property
    def possible(self) -> float:
        """The points for a perfect answer."""
        return round(math.fsum(item.points for item in self.items), 9)

    @property
    def seed_file(self) -> Path:
        return _seed_file(self.path)

    @property
    def versioned(self) -> bool:
        """Whether each student has a version of their own."""
        return self.seed is not None

    def with_seed(self) -> "Sheet":
        """The sheet with a seed. If it has none, one is made and saved beside it."""
        if self.versioned:
            return self
        self.seed_file.touch(mode=0o600, exist_ok=False)
        self.seed_file.write_text(secrets.token_hex(16) + "\n")
        return replace(self, seed=_seed({}, self.path))

    def versions(self, student: str | None) -> dict[str, int | None]:
        """The version of each item for the student with this roster id, or None if it has none.

        A version depends on the seed, the id and the item alone, so students may join or leave, and
        the rest of the sheet may change.
        """
        if self.versioned and student is None:
            raise ValueError(
                f"{self.path} has a version for each student, so it needs the class's --roster."
            )
        return {
            item.id: self._version(item, str(student)) if self.versioned and item.varies else None
            for item in self.items
        }

    def starters(self, student: str | None) -> dict[str, str]:
        """Each item's starter, as that student was given it."""
        versions = self.versions(student)
        return {item.id: item.starter_in(versions[item.id]) for item in self.items}

    def _version(self, item: Item, student: str) -> int:
        """Draw until the data have an answer, and the book's own answer is not it."""
        published = exercises.get(item.id, own=self.own).solution()
        problem = "the answer is the same on every version of the data"
        for draw in range(MOST_DRAWS):
            version = self._draw(student, item.id, draw)
            exercise = exercises.get(item.id, version, self.own)
            try:
                if exercise.check(exercise.solution()) and not exercise.check(published):
                    return version
            except (ValueError, ArithmeticError, RuntimeError) as error:
                problem = f"its solution stopped with {type(error).__name__}: {error}"
        raise ValueError(f"No version of {item.id} could be made: {problem}.")

    def _draw(self, *names: object) -> int:
        """A number that tells nothing about the seed, or about anyone else's number."""
        message = "\0".join(map(str, names)).encode()
        digest = hmac.digest(str(self.seed).encode(), message, "sha256")
        return 100_000 + int.from_bytes(digest) % 900_000


def _keys(path: Path) -> dict[str, Any]:
    try:
        keys = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError("It is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"It is not valid TOML: {error}.") from None
    for key, value in keys.items():
        if key not in KEYS:
            raise ValueError(f"{key!r} is not one of a sheet's keys: {', '.join(KEYS)}.")
        kind, wanted = KEYS[key]
        if not isinstance(value, kind) or (kind is list and {*map(type, value)} - {str}):
            raise ValueError(f"{key} must be {wanted}.")
    if not keys.get("title", "").strip():
        raise ValueError('It needs a title, as in title = "Week 3".')
    return keys


def _seed_file(path: Path) -> Path:
    return path.with_suffix(".seed")


def _seed(keys: dict[str, Any], path: Path) -> str | None:
    file = _seed_file(path)
    seeds = {str(keys["seed"]).strip()} if "seed" in keys else set()
    if file.exists():
        seeds.add(file.read_text("utf-8-sig").strip())
    if len(seeds) > 1:
        raise ValueError(f"Its seed differs from {file}. Keep the one that it was set with.")
    if "" in seeds:
        raise ValueError(f"Its seed, or the file {file}, is empty.")
    return min(seeds, default=None)


def _items(keys: dict[str, Any], own: Path | None) -> tuple[Item, ...]:
    names = [*keys.get("derivations", []), *keys.get("exercises", [])]
    if not names:
        raise ValueError("It sets nothing. List some exercises or derivations.")
    points = keys.get("points", {})
    for name, value in points.items():
        if name not in names:
            place = " Put it above the [points] line." if name in KEYS else ""
            raise ValueError(f"It gives points to {name!r}, which it does not set.{place}")
        if type(value) not in (int, float) or not 0 < value < math.inf:
            raise ValueError(f"The points for {name} must be a positive number, not {value!r}.")
    book, ours = Book.installed(), from_own(own) if own else {}
    items: dict[str, Item] = {}
    for name in names:
        parts = [ours[name] if name in ours else from_book(name, book)]
        for item in parts:
            if other := items.get(item.name):
                raise ValueError(
                    f"It sets {name} twice."
                    if other.id == item.id
                    else f"{other.id} and {item.id} both keep their answer in `{item.name}`."
                )
            items[item.name] = replace(item, points=points.get(name, len(parts)) / len(parts))
    return tuple(items.values())
