"""Lift exercises out of their chapters, with whatever they need in order to stand alone."""

import ast
import re
from collections.abc import Iterable, Iterator

from mletutor.workbook import cells as make
from mletutor.workbook.book import Book, CellJson
from mletutor.workbook.markdown import DISPLAY, ROLE

# The opening of a paragraph that makes no sense without the one before it.
NEEDS_CONTEXT = re.compile(r"\$\$|[a-z]|(?:This|These|That|It|Its|Here|So|Then|Now)\b")
USUAL_SETUP = """\
import numpy as np
import pandas as pd
from scipy import stats
import mlecourse as mle
"""


def setup_cell(book: Book, stems: Iterable[str]) -> CellJson:
    """One cell that does all that these chapters' set-up cells do."""
    imports: dict[str, set[str]] = {}
    others: dict[str, None] = {}
    for code in [USUAL_SETUP, *(book.text(stem, "setup") for stem in stems)]:
        for node in ast.parse(code).body:
            if isinstance(node, ast.ImportFrom):
                imports.setdefault(f"from {node.module} import ", set()).update(
                    map(ast.unparse, node.names)
                )
            elif isinstance(node, ast.Import):
                imports[ast.unparse(node)] = set()
            else:
                others[str(ast.get_source_segment(code, node))] = None
    lines = [start + ", ".join(sorted(names)) for start, names in imports.items()]
    lines.sort(key=lambda line: ("mlecourse" in line, line.startswith("from"), line))
    return make.cell("code", "setup", "\n".join([*lines, "", *others]).strip())


def conventions(book: Book, stem: str) -> str:
    """The notation that a chapter's exercises share: the second paragraph under their heading."""
    return book.sections[f"{stem}.ipynb"]["exercises"].text.split("\n\n")[1]


def background(book: Book, statement: str) -> Iterator[tuple[str, str]]:
    """The title and text of each thing in the book that a statement refers to."""
    texts, seen = [statement], set()
    for text in texts:  # which grows, since one passage may refer to another
        for role in ROLE.finditer(text):
            name, label = role["label"], book.labels.get(role["label"])
            if name in seen or not label or label.name not in ("Equation", "Exercise"):
                continue
            seen.add(name)
            if label.name == "Equation":
                texts.append(_passage(book.texts[label.file], name))
                yield f"Equation ({label.number})", texts[-1]
            else:
                title, other = book.statement(label.file.removesuffix(".ipynb"), name)
                texts.append(other)
                yield f"{label}: {title}", other


def _passage(text: str, label: str) -> str:
    """A displayed equation, with the words that lead to it and the rest of its sentence."""
    display = next(found for found in DISPLAY.finditer(text) if found["label"] == label)
    passage = [display[0]]
    for block in reversed(text[: display.start()].rstrip().split("\n\n")[-5:]):
        if re.match(r"\s*(?:#|```|:)", block):
            break
        passage.insert(0, block)
        if not NEEDS_CONTEXT.match(block):
            break
    after = text[display.end() :].lstrip().partition("\n\n")[0]
    if after[:1].islower():
        passage.append(after)
    return "\n\n".join(passage)
