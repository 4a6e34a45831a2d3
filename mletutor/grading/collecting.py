"""Work out whose files are whose, in what was named on the command line or exported by an LMS."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from mletutor.grading import files, notebooks
from mletutor.grading.files import Files, is_clutter, is_notebook
from mletutor.grading.notebooks import Notebook
from mletutor.grading.records import Upload
from mletutor.students import Student

_SYSTEMS = {
    # Full Name_55_assignsubmission_file is a folder, or the start of a file's name.
    # The default group has no number.
    "moodle": r"(?P<prefix>(?P<name>.+?)_?(?P<id>(?<=_)\d+|))"
    r"_assignsubmission_[a-z]+_?(?P<file>.*)",
    # lastfirst_LATE_101_9001_week3.ipynb has the student's id, and then the file's.
    "canvas": r"(?P<prefix>(?:(?P<name>.+?)_)??(?P<late>LATE_|late_)?(?P<id>[1-9]\d*|anon_[^_]{5})"
    r"_(?:(?P<order>[1-9]\d*)(?=_)|(?=(?:text|link)\.html$)))_?(?P<file>.+)",
}

# Canvas adds -1 to -7, and then a UUID, to a name that the student has uploaded before.
_CANVAS_SUFFIX = re.compile(r"-([1-7]|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=(\.\w+)*$)")


@dataclass(eq=False)
class Submission:
    """What one student handed in. Of two copies of a notebook, the later comes later."""

    name: str
    place: Path
    notebooks: list[Notebook] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    upload: Upload | None = None
    is_late: bool = False

    @property
    def account(self) -> str:
        """What it is known by from one run to the next: an account, or a file's name."""
        return self.upload.account if self.upload else self.name

    @property
    def person(self) -> str:
        """The name that Canvas or Moodle shows, unless grading is anonymous."""
        return self.upload.person if self.upload else ""


@dataclass
class Collector:
    """Gathers submissions.

    Zip files are unpacked in `scratch`. No notebook is given a file that `is_private`. `owner`
    finds whom on the roster a place is named after. With a sheet, a student has one
    notebook; otherwise they may have one for each chapter, which `parts_of` tells apart.
    """

    scratch: Path
    is_private: Callable[[Path], bool]
    owner: Callable[[Path], Student | None]
    parts_of: Callable[[Notebook], set[str]]
    expect_class: bool
    ignored: list[str] = field(default_factory=list)

    def collect(self, patterns: Sequence[str | Path]) -> list[Submission]:
        places = [place for place in _expand(patterns) if not self.is_private(place)]
        places = [place for place in places if place.name != "__MACOSX"]
        entries: list[Path] = []
        for place in places:
            zipped = _is_zip(place) and not _upload(place.name)
            if zipped and (len(places) == 1 or any(map(_upload, files.names_in_zip(place) or ()))):
                place = files.unpack(place, self.scratch, files.CLASS_MB)
            entries += self._students_in(place, len(places) == 1 and (zipped or self.expect_class))
        found = self._submissions(entries)
        if not found:
            raise ValueError("There is nothing to grade: no notebook, folder or zip file is named.")
        return found

    def _students_in(self, place: Path, may_be_class: bool) -> list[Path]:
        """Give the entries of a folder that holds a class, or else the one student's place."""
        if not place.is_dir() or _upload(place.name):
            return [place]
        entries = self._entries(place)
        work = [entry for entry in entries if _may_hold_work(entry)]
        uploads = _uploads(entries)
        if any(entry in uploads for entry in work) and len(uploads) >= len(work) / 2:
            return self._keep_only(entries, uploads)
        if may_be_class and len(set(map(self.owner, work)) - {None}) > 1:
            return self._keep_only(entries, work)
        if len(work) == 1 and (inner := work[0]).is_dir():  # a folder round the class
            students = self._students_in(inner, may_be_class and not self.owner(place))
            if students != [inner]:
                return students
        if may_be_class and not self.owner(place) and self._are_students(work):
            return self._keep_only(entries, work)
        return [place]

    def _keep_only(self, entries: list[Path], wanted: Container[Path]) -> list[Path]:
        others = [e for e in entries if e not in wanted and not self.owner(e)]
        self.ignored += [other.name for other in others]
        return [entry for entry in entries if entry not in others]

    def _entries(self, folder: Path) -> list[Path]:
        paths = sorted(path for path in folder.iterdir() if not is_clutter(path.name))
        return [path for path in paths if not self.is_private(path)]

    def _are_students(self, work: list[Path]) -> bool:
        """Tell whether some are on the roster, or several hold the same homework."""
        if any(map(self.owner, work)):
            return True
        seen: set[str] = set()
        for entry in work:
            if re.search(r"-(new(-\d+)?|Copy\d+)\.ipynb$", entry.name):
                continue  # a chapter's new exercises, or Jupyter's duplicate
            held = {part for n in self._plain(entry, "").notebooks for part in self.parts_of(n)}
            if held & seen:
                return True
            seen |= held
        return False

    def _submissions(self, entries: list[Path]) -> list[Submission]:
        uploads = _uploads(entries)
        groups: dict[tuple[str, str], list[Path]] = {}
        for entry, (system, match) in uploads.items():
            groups.setdefault((system, match["id"]), []).append(entry)
        plain = [entry for entry in entries if entry not in uploads]
        plain = self._keep_only(plain, {e for e in plain if e.is_dir() or _may_hold_work(e)})
        return [
            *(self._uploaded({e: uploads[e][1] for e in es}, key[0]) for key, es in groups.items()),
            *map(self._plain, plain, _names(plain)),
        ]

    def _uploaded(self, entries: dict[Path, re.Match[str]], system: str) -> Submission:
        """Give a student's uploads back the names that they had."""
        found: Files = {}
        in_order = sorted(entries, key=lambda e: int(entries[e].groupdict().get("order") or 0))
        for entry in in_order:
            match = entries[entry]
            name = match["file"].lstrip(".") or entry.name
            _add(found, files.coursework(entry) if entry.is_dir() else {name: entry})
        if system == "canvas":
            data = {n: p for n, p in found.items() if not is_notebook(n) and not _is_zip(p)}
            found = {_CANVAS_SUFFIX.sub("", name): path for name, path in data.items()} | found
        match = entries[entry := max(reversed(in_order), key=_may_hold_work)]
        submission = Submission(match["name"] or match["id"], entry)
        submission.upload = _described(system, match)
        submission.is_late = bool(match.groupdict().get("late"))
        return self._fill(submission, found)

    def _plain(self, place: Path, name: str) -> Submission:
        submission = Submission(name, place)
        if place.is_dir():
            return self._fill(submission, files.coursework(place))
        self._fill(submission, {place.name: place})
        if is_notebook(place.name):
            for notebook in submission.notebooks:
                code = "\n".join(notebook.code.values())
                notebook.files = files.named_beside(place, code, lambda p: not self.is_private(p))
        return submission

    def _fill(self, submission: Submission, found: Files) -> Submission:
        found = {name: path for name, path in found.items() if not self.is_private(path)}
        for name, path in list(found.items()):
            if _is_zipped_work(path):
                try:
                    inner = files.coursework(files.unpack(path, self.scratch, files.STUDENT_MB))
                    _add(found, {f"{name[:-4]}/{n}": file for n, file in inner.items()})
                except ValueError as error:
                    submission.notes.append(str(error))
                del found[name]
        read = [
            notebooks.read_notebook(path, name) for name, path in found.items() if is_notebook(name)
        ]
        books = [notebook for notebook in read if notebook.is_books]
        for notebook in books:
            del found[notebook.name]
        submission.notebooks = [notebook for notebook in read if not notebook.is_unchanged]
        for notebook in submission.notebooks:
            notebook.files = found
        if books and not any(not n.is_books and self.parts_of(n) for n in read):
            submission.notes.append(
                f"{books[0].name} is one of the book's own sources, and their solutions do not "
                "count; hand in the workbook folder, which git leaves out of the book's repository"
            )
        elif not read:
            names = ", ".join(list(found)[:3])
            only = f", only {names}" if names else ""
            submission.notes.append(f"no notebook was handed in{only}")
        return submission


def _add(found: Files, more: Files) -> None:
    """Add files, so that none replaces another. Of two with one name, the later keeps it."""
    for name, path in more.items():
        if name in found and found[name].read_bytes() != path.read_bytes():
            place = PurePosixPath(name)
            _add(found, {str(place.with_name(f"earlier-{place.name}")): found.pop(name)})
        found[name] = path


def _expand(patterns: Sequence[str | Path]) -> list[Path]:
    """Expand the wildcards that the shell did not, as on Windows."""
    places = []
    for pattern in map(str, patterns):
        matches = [pattern] if os.path.lexists(pattern) else sorted(glob.glob(pattern))
        if not matches:
            raise ValueError(f"There is no notebook or folder at {pattern!r}.")
        places += [Path(os.path.abspath(match)) for match in matches]
    return list(dict.fromkeys(places))


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _is_zipped_work(path: Path) -> bool:
    """A broken zip file counts, so that its student is told."""
    if not _is_zip(path):
        return False
    names = files.names_in_zip(path)
    return names is None or any(map(is_notebook, names))


def _may_hold_work(entry: Path) -> bool:
    if entry.is_dir():
        return any(map(_may_hold_work, files.coursework(entry).values()))
    return is_notebook(entry.name) or _is_zipped_work(entry)


def _upload(name: str) -> tuple[str, re.Match[str]] | None:
    for system, pattern in _SYSTEMS.items():
        if match := re.fullmatch(pattern, name):
            return system, match
    return None


def _described(system: str, match: re.Match[str]) -> Upload:
    person = "" if match["name"] in (None, "Participant") else match["name"]
    return Upload(system, match["id"], person, match["prefix"].rstrip("_"), match["file"])


def account_of(name: str) -> str | None:
    """Tell whose a file is, if Canvas or Moodle would give it that name."""
    found = _upload(name)
    return _described(*found).account if found else None


def _uploads(entries: list[Path]) -> dict[Path, tuple[str, re.Match[str]]]:
    """Pick out the entries that an LMS named."""
    found = {entry: upload for entry in entries if (upload := _upload(entry.name))}
    # Canvas gives a file an id of its own, so hw_2026_10_a and hw_2026_10_b are not its names.
    canvas = {e: (m["id"], m["order"], m["file"]) for e, (s, m) in found.items() if s == "canvas"}
    uses = Counter(key[:2] for key in set(canvas.values()))
    others = {e for e, key in canvas.items() if e.is_dir() or (key[1] and uses[key[:2]] > 1)}
    return {entry: upload for entry, upload in found.items() if entry not in others}


def _names(places: list[Path]) -> list[str]:
    """Name each student after their file or folder, with enough of its path to tell them apart."""
    names = [re.sub(r"\.(ipynb|zip)$", "", place.name) for place in places]
    for depth in range(1, max((len(place.parts) for place in places), default=0) + 1):
        uses = Counter(names)
        names = [
            name if uses[name] == 1 else Path(*place.parts[-depth:]).as_posix()
            for name, place in zip(names, places, strict=True)
        ]
    return names
