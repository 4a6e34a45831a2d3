"""Find each student's notebooks, and work out which chapters they hold. Nothing here writes."""

import glob
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import mlecourse as mle

LARGEST_FILE_MB = 100
_NOT_COURSEWORK = {"__MACOSX", "__pycache__", "_build", "node_modules", "site-packages"}


@dataclass(eq=False)
class Notebook:
    """A notebook's code and chapters, or the `problem` that kept it from being read."""

    path: Path
    folder: Path | None = None  # the student's own, if they handed one in
    code: dict[int, str] = field(default_factory=dict)  # by position among all cells, from 1
    chapters: set[str] = field(default_factory=set)
    problem: str = ""

    @property
    def name(self) -> str:
        """The notebook's path within the submission."""
        return self.path.relative_to(self.folder or self.path.parent).as_posix()

    def companions(self) -> list[Path]:
        """List the files that the notebook may need: data, and modules of the student's own."""
        if self.folder:
            return list(_coursework(self.folder))
        # A lone notebook lies among other people's files, so it gets only those that it names.
        code = "\n".join(self.code.values())
        modules = re.findall(r"\b(?:import|from)\s+(\w+)", code)
        quoted = re.findall(r"""["'](?:\./)?(\w[^"'/\\:\n]{0,60})(?=["'])""", code)
        named = {self.path.parent / name for name in [*quoted, *(f"{m}.py" for m in modules)]}
        files = [path for path in named if path.suffix != ".ipynb" and os.path.isfile(path)]
        return [path for path in files if not is_gradebook(path)]


def is_gradebook(path: Path) -> bool:
    """Tell whether a file is one that the grader wrote, and so no student's work."""
    with path.open("rb") as file:
        header = file.readline(100_000).rstrip()
    return header.startswith(b"student,score,possible,") and header.endswith(b",notes")


@cache
def syllabus() -> dict[str, list[str]]:
    """Map each chapter to its exercises, in the book's order."""
    chapters: dict[str, list[str]] = {}
    for exercise in mle.exercises.ids():
        chapters.setdefault(mle.exercises.get(exercise).chapter, []).append(exercise)
    return dict(sorted(chapters.items()))


def chapter_called(name: str) -> str:
    """Find a chapter from its number, its name or both.

    >>> chapter_called("2"), chapter_called("geometric")
    ('02-geometric', '02-geometric')
    """
    wanted = name.strip().removesuffix(".ipynb")
    for chapter in syllabus():
        if wanted.zfill(2) in (chapter, *chapter.split("-", 1)):
            return chapter
    raise ValueError(f"There is no chapter {name!r}. The chapters are {', '.join(syllabus())}.")


def expand(patterns: Sequence[str]) -> list[Path]:
    """Expand the wildcards that the shell did not, as on Windows."""
    return [
        Path(match)
        for pattern in patterns
        for match in ([] if os.path.lexists(pattern) else sorted(glob.glob(pattern))) or [pattern]
    ]


def find(paths: Sequence[str | Path]) -> dict[str, list[Notebook]]:
    """Read every submission, and give each student a name that no other has."""
    if not paths:
        raise ValueError("There is nothing to grade: name a notebook or a folder for each student.")
    for path in paths:
        if not os.path.lexists(path):
            raise ValueError(f"There is no notebook or folder at {str(path)!r}.")
    places = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
    return {name: _notebooks(place) for name, place in zip(_names(places), places, strict=True)}


def _names(places: list[Path]) -> list[str]:
    names = [place.name.removesuffix(".ipynb") for place in places]
    for depth in range(1, max(len(place.parts) for place in places) + 1):
        uses = Counter(names)
        names = [
            name if uses[name] == 1 else Path(*place.parts[-depth:]).as_posix()
            for name, place in zip(names, places, strict=True)
        ]
    return names


def _notebooks(place: Path) -> list[Notebook]:
    if not place.is_dir():
        return [read(place)]
    return [read(path, place) for path in _coursework(place) if path.suffix.lower() == ".ipynb"]


def _coursework(folder: Path) -> Iterator[Path]:
    """Walk a folder's files, leaving out checkpoints, environments and other hidden things."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in _NOT_COURSEWORK
            and not any(os.path.exists(Path(parent, name, s)) for s in ("pyvenv.cfg", "conda-meta"))
        )
        for name in sorted(files):
            if not name.startswith(".") and os.path.isfile(Path(parent, name)):
                yield Path(parent, name)


def read(path: Path, folder: Path | None = None) -> Notebook:
    """Read a notebook's code, ignoring its outputs and the kernel that it asks for."""
    notebook = Notebook(path, folder)
    raw = b""
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_FILE_MB * 2**20:
            raise OSError(f"it is not an ordinary file of under {LARGEST_FILE_MB} MB")
        raw = path.read_bytes()
        content = json.loads(raw)
        clues = [json.dumps(content.get("metadata"))]
        for number, cell in enumerate(content["cells"], start=1):
            source = "".join(cell.get("source", ""))
            if cell["cell_type"] == "code" and source.strip():
                notebook.code[number] = source
            clues += [f'"id": "{cell.get("id")}"', source]
        evidence = "\n".join(clues)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        notebook.problem = f"{notebook.name} could not be read as a notebook: {_why(error, raw)}"
        evidence = raw.decode(errors="replace")
    notebook.chapters = _chapters_in(evidence) or {c for c in syllabus() if c in path.stem}
    return notebook


def _why(error: Exception, raw: bytes) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if not raw.strip():
        return "the file is empty"
    if b"\n<<<<<<< " in raw:
        return "it holds an unresolved git merge conflict"
    if isinstance(error, ValueError):
        return f"it is corrupt, or another kind of file ({error})"
    return "it is corrupt (its JSON has no proper list of cells)"


def _chapters_in(text: str) -> set[str]:
    """Recognise chapters by any trace: metadata, or an exercise's check, hint, label or cell."""
    traces = r"""(?:"chapter": ?"|\b(?:check|hint)\(\s*\\?["']|:label: |"id": ?")([\w-]+)"""
    found = {re.sub(r"-(starter|statement)$", "", name) for name in re.findall(traces, text)}
    return {chapter for chapter, ids in syllabus().items() if found & {chapter, *ids}}
