"""Pack pages under the names by which Canvas or Moodle hands each to its student."""

import io
import re
import zipfile
from pathlib import Path

from mletutor.grading.collecting import account_of
from mletutor.grading.files import is_notebook
from mletutor.grading.records import Upload
from mletutor.workbook import Book, cell, notebook, replace, saved


def handed_back(upload: Upload, page: str) -> tuple[str, bytes] | None:
    """Name and wrap a page for its system, unless that cannot tell whose it is."""
    if upload.system == "moodle":
        return f"{upload.prefix}_assignsubmission_file_feedback.html", page.encode()
    # Canvas gives the file the name of the one that the student sent, so it must be of that kind.
    if not upload.id.isdigit():
        return None
    if upload.name.lower().endswith(".zip"):
        return f"{upload.prefix}_feedback.zip", zipped({"feedback.html": page.encode()})
    if not is_notebook(upload.name):
        return None
    body = page[page.index("<main>") : page.rindex("</body>")]
    shown = {"output_type": "display_data", "metadata": {}, "data": {"text/html": body}}
    only = cell("code", "feedback", "# Your feedback is below. Do not run this cell.")
    wrapped = notebook([only | {"outputs": [shown]}], Book({}, {}))
    return f"{upload.prefix}_feedback.ipynb", saved(wrapped)


def withdraw(folder: Path, accounts: set[str]) -> None:
    """Take these accounts' pages out of earlier archives, and remove any that is left empty."""
    for path in folder.glob("upload*.zip"):
        if not re.fullmatch(r"upload(-\d+)?", path.stem) or not zipfile.is_zipfile(path):
            continue
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            kept = {name: archive.read(name) for name in names if account_of(name) not in accounts}
        if not kept:
            path.unlink()
        elif len(kept) < len(names):
            replace(path, zipped(kept))


def zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    return content.getvalue()
