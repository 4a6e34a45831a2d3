"""Write CSV files that a spreadsheet opens safely, without losing what was there."""

import csv
import io
import re
import shutil
from contextlib import suppress
from pathlib import Path

from mletutor.grading.report import printable
from mletutor.tables import Table
from mletutor.workbook import create, replace, unused

_OUR_HEADINGS = (
    {"student", "score", "possible", "notes"},
    {"Student", "SIS", "Section"},
    {"Identifier", "Grade", "modified"},
)


def is_gradebook(path: Path) -> bool:
    """Tell whether a file is one that the grader wrote, and so no student's work."""
    if path.suffix.lower() != ".csv":
        return False
    with suppress(OSError), path.open("rb") as file:
        headings = set(re.findall(r"\w+", file.readline(100_000).decode(errors="replace")))
        return any(map(headings.issuperset, _OUR_HEADINGS))
    return False


def save(path: Path, table: Table, keep_copy: bool) -> str:
    """Write a file whole or not at all, and say so."""
    text = io.StringIO()
    csv.writer(text, delimiter=table.delimiter).writerows(table.rows)
    content = text.getvalue().encode(table.encoding)
    if create(path.resolve(), content):
        return f"Wrote {path}."
    message = f"Updated {path}."
    if keep_copy and path.read_bytes() != content:
        message = f"Updated {path}, and kept the earlier file as {back_up(path).name}."
    replace(path.resolve(), content)
    return message


def back_up(path: Path) -> Path:
    return Path(shutil.copy2(path, unused(path.with_stem(f"{path.stem}-backup"))))


def literal(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could take what follows for a formula.

    That includes after a semicolon, which starts a new cell in much of Europe.

    >>> print(literal("=1+1"), literal("Ann;@SUM(A1)"), literal("Ann-Marie"))
    '=1+1 Ann;'@SUM(A1) Ann-Marie
    """
    return re.sub(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""", r"\1'", printable(text)).strip()
