"""Find, unpack and copy the files that make up a student's work."""

import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

Files = dict[str, Path]  # by the name under which a notebook finds each

STUDENT_MB = 100
CLASS_MB = 2000
MOST_FILES = 20_000
_NOT_COURSEWORK = {"__MACOSX", "__pycache__", "_build", "node_modules", "site-packages"}
# In a clone of the book's repository, these hold its own notebooks and answers.
_THE_BOOKS = {"mlecourse", "mletutor", "tests", "benchmarks", "booktools", "docs"}


def is_notebook(name: str) -> bool:
    """Go by the name. A browser may add an ending of its own to a download."""
    return bool(re.search(r"\.ipynb(\.txt|\.json)?$", name, re.IGNORECASE))


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _NOT_COURSEWORK


def coursework(folder: Path) -> Files:
    """List a folder's files, leaving out checkpoints, environments and other hidden things."""
    found = {}
    for parent, folders, names in os.walk(folder):
        is_clone = os.path.isfile(Path(parent, "mlecourse", "__init__.py"))
        folders[:] = sorted(
            name
            for name in folders
            if not is_clutter(name)
            and not (is_clone and name in _THE_BOOKS)
            and not any(os.path.exists(Path(parent, name, s)) for s in ("pyvenv.cfg", "conda-meta"))
        )
        for path in sorted(Path(parent, name) for name in names if not is_clutter(name)):
            if os.path.isfile(path):
                found[path.relative_to(folder).as_posix()] = path
    return found


def named_beside(notebook: Path, code: str, allowed: Callable[[Path], bool]) -> Files:
    """List the files and folders by a lone notebook that it names, or that its modules do.

    It lies among other people's files, so it does not get them all.
    """
    words, found = _naming_words(code), {}
    places = {"": notebook.parent} | ({"../": notebook.parent.parent} if ".." in words else {})
    waiting = {
        prefix + name: (place / name, set(re.findall(r"\w+", os.path.splitext(name)[0])))
        for prefix, place in places.items()
        for name in os.listdir(place)
        if not is_clutter(name) and not is_notebook(name) and place / name != notebook.parent
    }
    while named := [name for name, (_, needs) in waiting.items() if needs and needs <= words]:
        for name in named:
            path = waiting.pop(name)[0]
            inside = coursework(path) if allowed(path) else {}
            files = {f"{name}/{n}": p for n, p in inside.items()} if path.is_dir() else {name: path}
            for target, file in files.items():
                if file.is_file() and not is_notebook(target) and allowed(file):
                    found[target] = file
                    if file.suffix == ".py":
                        words |= _naming_words(file.read_text("utf-8", errors="replace"))
    return found


def _naming_words(code: str) -> set[str]:
    """The words that could name a file: those of imports, magics and strings on one line."""
    naming = r"""(?m)\b(?:import|from)\s.*|^\s*[%!].*|"[^"\n]*"|'[^'\n]*'"""
    return set(re.findall(r"\w+|(?<!\.)\.\.(?!\.)", " ".join(re.findall(naming, code))))


def names_in_zip(archive: Path) -> set[str] | None:
    """The names of the files and folders in a zip file, or None if it is broken."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            return {part for name in zipped.namelist() for part in name.split("/")}
    except (zipfile.BadZipFile, OSError, ValueError):
        return None


def _open(archive: Path) -> zipfile.ZipFile:
    """A Mac writes names in UTF-8, and does not say so."""
    try:
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(archive)


def unpack(archive: Path, scratch: Path, megabytes: float) -> Path:
    """Unpack a zip file into a new folder within `scratch`, or say why it cannot be."""
    folder = Path(tempfile.mkdtemp(dir=scratch), archive.stem.strip(".") or "zip")
    folder.mkdir()
    try:
        with _open(archive) as zipped:
            members = []
            for member in zipped.infolist():
                member.filename = member.filename.replace("\\", "/")
                parts = PurePosixPath(member.filename).parts
                # ".." is clutter too, and `extract` keeps any other name inside the folder.
                if parts and not any(map(is_clutter, parts)):
                    members.append(member)
            size = sum(member.file_size for member in members)
            if size > megabytes * 2**20 or len(members) > MOST_FILES:
                raise ValueError(
                    f"it holds {len(members):,} files of {size / 2**20:,.0f} MB in all, "
                    f"and the limits are {MOST_FILES:,} files and {megabytes:,g} MB"
                )
            zipped.extractall(folder, members)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise ValueError(f"{archive.name} could not be unpacked: {error}") from None
    return folder


def copy_files(files: Files, destination: Path) -> list[str]:
    """Copy the student's files, smallest first while there is room, and report any left out."""
    room = STUDENT_MB * 2**20
    sizes = {name: os.path.getsize(path) for name, path in files.items() if os.path.isfile(path)}
    left_out = []
    for name in sorted(sizes, key=sizes.__getitem__):
        try:
            if (room := room - sizes[name]) < 0:
                raise OSError
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(files[name], destination / name)
        except OSError:
            left_out.append(name)
    if not left_out:
        return []
    return [f"ran without {', '.join(left_out)} (unreadable, or over {STUDENT_MB} MB in all)"]
