"""Read a sheet's file, and work out each student's version of it."""

import hmac
import json
import math
import secrets
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from mletutor.sheets.entries import read_entries
from mletutor.sheets.items import Entry, Item
from mletutor.sheets.versions import new_version, version_in_0_2
from mletutor.sheets.written import MARK
from mletutor.students import Student, id_key

SEED = ".seed"
MADE_SINCE_0_2 = "2-"  # how a seed begins, unless that release or the instructor made it
Versions = dict[str, int | None]  # by an item's id
Drawn = dict[str, int | None]  # by an entry's name

KEYS: dict[str, tuple[Any, str]] = {
    "title": (str, 'text, as in title = "Week 3"'),
    "instructions": (str, "text"),
    "exercises": (list, 'a list of ids, as in exercises = ["exponential-loglik"]'),
    "derivations": (list, 'a list of names, as in derivations = ["pareto"]'),
    "own": (str, 'the name of a file, as in own = "ours.py"'),
    "files": (list, 'a list of files, as in files = ["prices.csv"]'),
    "seed": (str | int, "text or a whole number"),
    "points": (dict, "a table, as in points = {exponential-loglik = 3}"),
    "steps": (dict, 'a table of lists, as in steps = {pareto = ["loglik", "score"]}'),
}


@dataclass(frozen=True)
class Sheet:
    """A selection of exercises, as an instructor's TOML file gives it.

    Attributes
    ----------
    path : Path
        That file.
    title, instructions : str
    entries : tuple of Entry
        Its questions, in order.
    own : Path or None
        The file of the instructor's own exercises.
    files : dict
        The data that go out with the notebook, by the name under which it finds each.
    seed : str or None
        The secret from which versions are drawn: the file's `seed`, or the text of `seed_file`.
    """

    path: Path
    title: str
    instructions: str
    entries: tuple[Entry, ...]
    own: Path | None
    files: dict[str, Path]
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
            entries = read_entries(keys, own)
            files = _files(keys, path, own)
            seed = _seed(keys, path)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        return cls(path, keys["title"], keys.get("instructions", ""), entries, own, files, seed)

    @property
    def items(self) -> tuple[Item, ...]:
        """All that carries points, in order."""
        return tuple(item for entry in self.entries for item in entry.items if item.points)

    @property
    def written(self) -> tuple[Item, ...]:
        """All that is answered in words, whether it carries points or not."""
        return tuple(item for entry in self.entries for item in entry.items if item.is_written)

    def labels(self) -> dict[str, str]:
        """The number under which each item is shown, such as "3" or "1(b)", by id."""
        return {
            item.id: f"{number}{letter}"
            for number, entry in enumerate(self.entries, 1)
            for item, letter in zip(entry.items, entry.letters, strict=True)
        }

    @property
    def possible(self) -> float:
        """The points for a perfect answer."""
        return round(math.fsum(item.points for item in self.items), 9)

    @property
    def seed_file(self) -> Path:
        return self.path.with_suffix(SEED)

    @property
    def roster_file(self) -> Path:
        return self.path.with_suffix(".roster")

    @property
    def roster(self) -> list[Student]:
        """The students who have been given a version, since the seed was last changed."""
        return [student for student, _ in self._issued.values()]

    @property
    def recorded_versions(self) -> dict[str, set[int | None]]:
        """The versions that `roster_file` records, by each student's key."""
        return {key: set(drawn.values()) for key, (_, drawn) in self._issued.items() if drawn}

    @property
    def _issued(self) -> dict[str, tuple[Student, Drawn | None]]:
        """Each of those students by key, with their versions unless release 0.2.0 gave them."""
        saved = json.loads(self.roster_file.read_bytes()) if self.roster_file.exists() else {}
        issued = {}
        for fields in saved.get(str(self.issue), []):
            drawn = fields.pop("versions", None)
            student = Student.restored(**fields)
            issued[student.key] = student, drawn
        return issued

    def enrol(self, students: Mapping[Student, Versions]) -> None:
        """Record who was given which versions, so that grading needs no class list."""
        everyone = self._issued
        for student, versions in students.items():
            _, before = everyone.get(student.key, (student, None))
            drawn = {entry.name: versions[entry.items[0].id] for entry in self.entries}
            everyone[student.key] = student, (before or {}) | drawn
        records = [asdict(student) | {"versions": drawn} for student, drawn in everyone.values()]
        self.roster_file.touch(mode=0o600)
        self.roster_file.write_text(json.dumps({self.issue: records}))

    @property
    def versioned(self) -> bool:
        """Whether each student has a version of their own."""
        return self.seed is not None

    @property
    def issue(self) -> int:
        """A mark for notebooks to carry, which shows whether the seed has changed since."""
        return self.draw("issue") if self.versioned else 0

    def signature(self, ids: object) -> int:
        """A mark that shows a notebook's list of questions to be the one that was handed out."""
        return self.draw("seal", self.title, ids)

    def with_seed(self, file: Path) -> "Sheet":
        """The sheet with the seed in that file. If neither has one, it is made and saved there."""
        if not file.exists():
            if self.versioned:
                return self
            file.touch(mode=0o600)
            file.write_text(f"{MADE_SINCE_0_2}{secrets.token_hex(16)}\n")
        return replace(self, seed=file.read_text("utf-8-sig").strip())

    def versions(self, student: str | None, texts: Sequence[str] = ()) -> Versions:
        """The version of each item for the student with this roster id, or None if it has none.

        A student keeps the versions that `roster_file` records, so others may join or leave, and
        the rest of the sheet may change. If it has no record of them, the `texts` of the cells
        that they handed in show which release drew their versions. An id's case and leading zeros
        make no difference.
        """
        if not self.versioned:
            return dict.fromkeys(item.id for item in self.items)
        if student is None:
            raise ValueError(
                f"{self.path} has a version for each student, so it needs the class's --roster."
            )
        key = id_key(student)
        listed, recorded = self._issued.get(key, (None, None))
        if listed:
            is_earlier = recorded is None
        else:
            is_earlier = bool(texts) and not any(map(MARK.search, texts))
        choose = version_in_0_2 if is_earlier else new_version
        versions: Versions = {}
        for entry in self.entries:
            if recorded and entry.name in recorded:
                version = recorded[entry.name]
            else:
                version = choose(entry, partial(self.draw, key, entry.name))
            versions |= {item.id: None if item.is_written else version for item in entry.items}
        return {item.id: versions[item.id] for item in self.items}

    def draw(self, *names: object) -> int:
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
        if not isinstance(value, kind) or (kind is list and not _is_words(value)):
            raise ValueError(f"{key} must be {wanted}.")
    for table in ("points", "steps"):
        for name in keys.get(table, {}).keys() & KEYS.keys():
            raise ValueError(f"It gives {table} for {name!r}. Put it above the [{table}] line.")
    if not all(_is_words(chosen) and chosen for chosen in keys.get("steps", {}).values()):
        raise ValueError(f"steps must be {KEYS['steps'][1]}.")
    if not keys.get("title", "").strip():
        raise ValueError('It needs a title, as in title = "Week 3".')
    return keys


def _files(keys: dict[str, Any], path: Path, own: Path | None) -> dict[str, Path]:
    files = {name: (path.parent / name).resolve() for name in keys.get("files", [])}
    for name, file in files.items():
        if Path(name).anchor or ".." in Path(name).parts or not file.is_file():
            raise ValueError(f"There is no file {name!r} in the sheet's folder to hand out.")
        if file in (own, path.resolve(), path.with_suffix(SEED).resolve()):
            raise ValueError(f"{name} must stay with you, so it cannot be among the files.")
    return files


def _seed(keys: dict[str, Any], path: Path) -> str | None:
    file = path.with_suffix(SEED)
    seeds = {str(keys["seed"]).strip()} if "seed" in keys else set()
    if file.exists():
        seeds.add(file.read_text("utf-8-sig").strip())
    if len(seeds) > 1:
        raise ValueError(f"Its seed differs from {file}. Keep the one that it was set with.")
    if "" in seeds:
        raise ValueError(f"Its seed, or the file {file}, is empty.")
    return min(seeds, default=None)


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)
