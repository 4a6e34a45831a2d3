"""Join words and paragraphs."""

import difflib
from collections.abc import Iterable, Sequence


def join_words(items: Sequence[str], conjunction: str = "and") -> str:
    """Join as a, b and c."""
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def paragraphs(*parts: str) -> str:
    """Join the parts that are not empty."""
    return "\n\n".join(part.strip() for part in parts if part.strip())


def counted(number: float, noun: str) -> str:
    """Write a number of things.

    >>> counted(1, "point"), counted(2 / 3, "mark")
    ('1 point', '0.67 marks')
    """
    number = round(number, 2)
    return f"1 {noun}" if number == 1 else f"{number:.10g} {noun}s"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A question that offers the known names which are like this one, or "" if none is."""
    similar = " or ".join(map(repr, difflib.get_close_matches(name, known)))
    return f"Did you mean {similar}?" if similar else ""
