"""Find the section of the book that teaches what an exercise needs."""

import math
import re
from collections import Counter

from mlecourse.teaching.sheets import Item
from mlecourse.teaching.workbook import Book

_NOT_TEACHING = re.compile(r"exercises|summary|review|further reading|what we|notes", re.IGNORECASE)


def section(item: Item, book: Book) -> str:
    """Name the section with most words and equations in common with the exercise and its solution.

    >>> from mlecourse.teaching.sheets import from_book
    >>> book = Book.installed()
    >>> section(from_book("geometric-estimator", book), book)
    'Chapter 2, “Deriving the estimator”'
    """
    if item.chapter not in book.notebooks:
        return ""
    cells = book.notebooks[item.chapter]["cells"]
    text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    _, *pieces = re.split(r"(?m)^## +(.+)$", text.partition("\n## Exercises")[0])
    sections = zip(pieces[::2], pieces[1::2], strict=True)
    bodies = {heading: body for heading, body in sections if not _NOT_TEACHING.match(heading)}
    exercise = f"{item.title} {item.statement} {book.text(item.chapter, f'{item.id}-solution')}"
    terms = {heading: _terms(f"{heading} {body}") for heading, body in bodies.items()}
    spread = Counter(term for counts in terms.values() for term in counts)

    def weights(counts: Counter[str]) -> dict[str, float]:
        known = {term: n for term, n in counts.items() if spread[term]}
        raw = {t: (1 + math.log(n)) * math.log(len(terms) / spread[t]) for t, n in known.items()}
        size = math.hypot(*raw.values()) or 1
        return {term: weight / size for term, weight in raw.items()}

    wanted = weights(_terms(exercise))
    equations = set(re.findall(r"eq-[\w-]+", exercise))

    def likeness(heading: str) -> float:
        cited = sum(f"({equation})" in bodies[heading] for equation in equations)
        shared = sum(w * wanted.get(term, 0) for term, w in weights(terms[heading]).items())
        return shared + 0.1 * cited

    chapter = f"Chapter {int(item.chapter[:2])}"
    return f"{chapter}, “{max(bodies, key=likeness)}”" if bodies else chapter


def _terms(text: str) -> Counter[str]:
    return Counter(word[:7] for word in re.findall(r"[a-z]{3,}", text.lower()))
