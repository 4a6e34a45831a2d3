"""Check answers to the book's exercises.

Each public module here holds the checkers of one chapter; docs/exercises.md shows how to add one.
"""

from typing import Any

from mlecourse.checking import Chapter, Exercise, Hint, Result, described
from mlecourse.exercises._registry import get, ids

__all__ = ["Chapter", "Exercise", "Hint", "Result", "check", "described", "get", "hint", "ids"]


def check(id: str, answer: Any) -> Result:
    """Check an answer and show feedback. Whatever the answer does, the notebook runs on.

    Parameters
    ----------
    id : str
        The exercise, as named in its check cell.
    answer : function, number or tuple
        A function is tried on fresh data each time. A number may be sensibly rounded.

    Returns
    -------
    Result
        With ``passed``, ``status`` and ``message``.

    Raises
    ------
    ValueError
        If there is no such exercise.
    """
    result = get(id).check(answer)
    result.show()
    return result


def hint(id: str) -> Hint:
    """Show an exercise's hint: folded in a notebook, as plain text elsewhere.

    Parameters
    ----------
    id : str
        The exercise, as named in its check cell.

    Returns
    -------
    Hint
        The text, as a string.
    """
    text = Hint(get(id).hint)
    text.show()
    return text
