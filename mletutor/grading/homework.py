"""What was set: chapters of the workbook, or a sheet. Both are parts, each a list of items."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from mletutor import exercises
from mletutor.grading.first_edition import FIRST_EDITION, is_first_edition
from mletutor.grading.notebooks import Notebook
from mletutor.sheets import Item, Sheet, from_book
from mletutor.sheets.items import installed_book


@cache
def syllabus() -> dict[str, list[str]]:
    """Map each chapter to its exercises, in the book's order."""
    chapters: dict[str, list[str]] = {}
    for exercise in exercises.ids():
        chapters.setdefault(exercises.get(exercise).chapter, []).append(exercise)
    return chapters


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


def has_exercise(notebook: Notebook, exercise: str) -> bool:
    """Tell whether a notebook has an exercise, or was handed out with it."""
    listed = notebook.metadata.get("exercises")
    in_list = isinstance(listed, list) and exercise in listed
    is_mentioned = not notebook.mentions.isdisjoint((exercise, exercise.replace(".", "_")))
    return in_list or is_mentioned or exercise in notebook.written


class Chapters:
    """The workbook's chapters that are `named`, or else all that anyone hands in."""

    own: Path | None = None
    private: tuple[Path, ...] = ()

    def __init__(self, named: Sequence[str] = ()) -> None:
        self.files: dict[str, Path] = {}
        self._named = {chapter_called(name) for name in named}

    def parts_of(self, notebook: Notebook) -> set[str]:
        """Recognise chapters by any mention of them."""
        if "sheet" in notebook.metadata:
            return set()
        found = {
            chapter
            for chapter, ids in syllabus().items()
            if notebook.metadata.get("chapter") == chapter or not notebook.mentions.isdisjoint(ids)
        }
        return found or {chapter for chapter in syllabus() if chapter in Path(notebook.name).name}

    def parts(self, notebooks: Sequence[Notebook]) -> dict[str, list[Item]]:
        found = {chapter for notebook in notebooks for chapter in self.parts_of(notebook)}
        # A sheet that has lost its metadata passes for a chapter, so go by the greater number.
        others = sum(bool(self.parts_of(notebook)) for notebook in notebooks)
        sheets = Counter(str(n.metadata["sheet"]) for n in notebooks if "sheet" in n.metadata)
        for title, copies in sheets.most_common(1):
            if copies > others and not (found and self._named):
                raise ValueError(
                    f"This work is the problem sheet {title!r}, so it needs --sheet. "
                    "A student can see their marks by running the notebook."
                )
        book = installed_book()
        chapters = sorted(self._named or found)
        return {chapter: [from_book(e, book) for e in syllabus()[chapter]] for chapter in chapters}

    def title_of(self, parts: Collection[str]) -> str:
        numbers = ", ".join(str(int(chapter[:2])) for chapter in parts)
        if len(parts) > 4:
            return "Workbook"
        return f"Chapters {numbers}" if len(parts) > 1 else f"Chapter {numbers}"

    def labels(self) -> dict[str, str]:
        return exercises.numbers()

    def assigned(self, part: str, items: list[Item], notebooks: Sequence[Notebook]) -> list[Item]:
        """Give the items that a student was handed, whatever they have deleted since."""
        chapters = [notebook for notebook in notebooks if self.parts_of(notebook)]
        copies = [notebook for notebook in chapters if part in self.parts_of(notebook)]
        if copies and all(is_first_edition(n) or "exercises" in n.metadata for n in copies):
            return [
                i
                for i in items
                if i.id in FIRST_EDITION or any(has_exercise(n, i.id) for n in copies)
            ]
        if not copies and chapters and all(map(is_first_edition, chapters)):
            older = [item for item in items if item.id in FIRST_EDITION]
            return older or (items if self._named else [])
        return items

    def versions(self, student: str, notebooks: Sequence[Notebook]) -> dict[str, int | None]:
        return {}


class ProblemSheet:
    """A problem sheet, which is one part."""

    def __init__(self, sheet: Sheet, has_roster: bool) -> None:
        self._sheet = sheet
        self.title, self.own, self.files = sheet.title, sheet.own, sheet.files
        self.private = (sheet.path, sheet.seed_file, sheet.roster_file, *filter(None, [sheet.own]))
        if not has_roster:
            sheet.versions(None)  # refused if each student has a version

    def parts_of(self, notebook: Notebook) -> set[str]:
        """Take any notebook for the sheet, unless it shows itself to be other homework."""
        is_other = notebook.metadata or not notebook.mentions.isdisjoint(exercises.ids())
        return {self.title} if self._is_ours(notebook) or not is_other else set()

    def _is_ours(self, notebook: Notebook) -> bool:
        return notebook.metadata.get("sheet") == self.title or any(
            has_exercise(notebook, item.id) for item in self._sheet.items
        )

    def parts(self, notebooks: Sequence[Notebook]) -> dict[str, list[Item]]:
        other = next((notebook for notebook in notebooks if "sheet" in notebook.metadata), None)
        if other and not any(map(self._is_ours, notebooks)):
            raise ValueError(
                f"None of this work is on {self.title!r}: {other.name} is the problem sheet "
                f"{other.metadata['sheet']!r}. Check the submissions and --sheet."
            )
        ours = [notebook for notebook in notebooks if self._is_ours(notebook)]
        if ours and not self._sheet.versioned and all(n.issued_ids or n.issued_name for n in ours):
            raise ValueError(
                f"These notebooks were handed out in versions, but {self._sheet.path} has no seed. "
                f"Put {self._sheet.seed_file.name} back beside it."
            )
        issues = [
            n.metadata["issue"] for n in notebooks if self.parts_of(n) and "issue" in n.metadata
        ]
        if issues.count(self._sheet.issue) < len(issues) / 2:
            raise ValueError(
                f"{self._sheet.path} has gained, lost or changed its seed since these notebooks "
                f"were handed out. Put it, and {self._sheet.seed_file.name}, back as they were."
            )
        return {self.title: list(self._sheet.items)}

    def title_of(self, parts: Collection[str]) -> str:
        return self.title

    def assigned(self, part: str, items: list[Item], notebooks: Sequence[Notebook]) -> list[Item]:
        """Leave out questions that the sheet gained after a student's copy was written."""
        copies = [notebook for notebook in notebooks if self.parts_of(notebook)]
        if all(
            n.metadata.get("seal") == self._sheet.signature(n.metadata.get("exercises"))
            for n in copies
        ):
            return [
                item for item in items if any(has_exercise(n, item.id) for n in copies)
            ] or items
        return items

    def versions(self, student: str, notebooks: Sequence[Notebook]) -> dict[str, int | None]:
        texts = [cell.source for notebook in notebooks for cell in notebook.cells]
        return self._sheet.versions(student, texts)

    def labels(self) -> dict[str, str]:
        return {id: f"Question {label}" for id, label in self._sheet.labels().items()}


Homework = Chapters | ProblemSheet
