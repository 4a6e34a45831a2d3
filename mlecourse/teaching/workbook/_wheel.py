"""Pack the installed package as a wheel: a student's workflow has nowhere to fetch it from."""

import base64
import hashlib
import io
import json
import re
import zipfile
from importlib.metadata import distribution

from mlecourse.teaching.workbook._book import CHAPTERS_IN_WHEEL, PACKAGE, Book
from mlecourse.teaching.workbook._notebook import without_solutions

WHEEL = "Wheel-Version: 1.0\nGenerator: mlecourse\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
NOT_PACKED = {CHAPTERS_IN_WHEEL.name, "__pycache__", ".ipynb_checkpoints"}


def dependencies() -> list[str]:
    """The names of the packages that mlecourse needs."""
    needs = distribution("mlecourse").requires or []
    return [re.split(r"[^\w.-]", need)[0] for need in needs if ";" not in need]


def build_wheel(book: Book) -> tuple[str, bytes]:
    """The wheel's file name and content. Its chapters have no solutions."""
    installed = distribution("mlecourse")
    name = f"mlecourse-{installed.version}"
    files = {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE.rglob("*"))
        if path.is_file() and NOT_PACKED.isdisjoint(path.relative_to(PACKAGE).parts)
    }
    chapters = book.pages | {
        f"{stem}.ipynb": json.dumps(without_solutions(notebook))
        for stem, notebook in book.notebooks.items()
    }
    for file, text in chapters.items():
        files[f"mlecourse/{CHAPTERS_IN_WHEEL.name}/{file}"] = text.encode()
    for file in ("METADATA", "entry_points.txt"):
        files[f"{name}.dist-info/{file}"] = (installed.read_text(file) or "").encode()
    files[f"{name}.dist-info/WHEEL"] = WHEEL.encode()
    record = f"{name}.dist-info/RECORD"
    rows = [f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        for path, data in files.items():
            # A ZipInfo has a fixed date, so the same package always gives the same bytes.
            wheel.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return f"{name}-py3-none-any.whl", content.getvalue()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
