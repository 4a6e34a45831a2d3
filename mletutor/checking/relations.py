"""Wrong values that are a simple function of the right ones."""

from collections.abc import Callable

import numpy as np

from mletutor.checking.values import Floats
from mletutor.wording import join_words

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")

# What is said of a value, and how it follows from the right one.
RELATIONS: dict[str, Callable[[Floats], Floats]] = {
    "has the right size, but its sign is wrong.": lambda right: -right,
    "looks like a percentage. Give a proportion: 0.25 for 25%.": lambda right: 100 * right,
    "is 100 times too small. Does the question ask for a percentage?": lambda right: right / 100,
    "is the probability of the opposite event.": lambda right: np.where(
        (right >= 0) & (right <= 1), 1 - right, np.nan
    ),
    "is a square, such as a variance. A square root is missing.": np.square,
    "has had a square root taken that it should not have.": np.sqrt,
    "is upside down, as when a rate is taken for a mean.": lambda right: 1 / right,
    "is upside down and squared, like the information for a standard error.": lambda right: (
        right**-2.0
    ),
    "is still a logarithm, or has had one taken that it should not have.": np.log,
    "lacks a logarithm, or has an exponential too many.": np.exp,
    "uses logarithms to base 10. The natural logarithm is `np.log`.": (
        lambda right: right / np.log(10)
    ),
    "has a factor of 2 too many, or lacks a half.": lambda right: 2 * right,
    "lacks a factor of 2, or has a half too many.": lambda right: right / 2,
    "is too large by exactly 1.": lambda right: right + 1,
    "is too small by exactly 1.": lambda right: right - 1,
}


def subject(wrong: list[bool]) -> str:
    """Name the wrong parts of a tuple, as the subject of a singular verb.

    Examples
    --------
    >>> subject([True]), subject([False, True]), subject([True, False, True])
    ('This', 'The second value', 'Each of the first and third values')
    """
    if len(wrong) == 1 or len(wrong) > len(ORDINALS):
        return "This" if all(wrong) else "Part of this"
    if all(wrong):
        return "Each value"
    places = join_words([ORDINALS[place] for place in np.flatnonzero(wrong)])
    return f"Each of the {places} values" if sum(wrong) > 1 else f"The {places} value"


def parts_advice(wrong: list[bool]) -> str:
    """Say which parts of a tuple are wrong, when others are right."""
    return f"{subject(wrong)} is wrong, and the rest is right."
