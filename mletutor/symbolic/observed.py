"""Read a question's own sample into columns."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from mletutor.algebra import Values
from mletutor.symbolic.density import Array, Density
from mletutor.symbolic.recipe import Recipe

MOST_OBSERVATIONS = 1_000_000
MOST_WRITTEN_OUT = 10_000


def size_of(recipe: Recipe, columns: Values | None) -> int | None:
    """The sample's size, if the question fixes it."""
    n = recipe.n
    if columns:
        size = len(next(iter(columns.values())))
        if n is not None and n != size:
            raise ValueError(f"n is {n!r}, but the sample has {size} observations.")
        return size
    if n is not None and not (isinstance(n, Integral) and 1 <= n <= MOST_WRITTEN_OUT):
        raise ValueError(f"n is the sample size: a whole number from 1 to {MOST_WRITTEN_OUT:,}.")
    return n


def columns_of(recipe: Recipe, density: Density) -> Values | None:
    """The sample that `data` and `counts` give, or a `ValueError` that says what is amiss."""
    if recipe.data is None and recipe.counts is None:
        return None
    if density.categories:
        return density.indicators(_rows_of_a_table(recipe, len(density.categories)))
    if recipe.data is None:
        raise ValueError("counts needs a table of probabilities, or data with a value for each.")
    names = [*recipe.given, *recipe.columns, recipe.outcome]
    data = recipe.data if isinstance(recipe.data, Mapping) else {recipe.outcome: recipe.data}
    if missing := [name for name in names if name not in data]:
        example = ", ".join(f'"{name}": [...]' for name in names)
        raise ValueError(f"data has no column {missing[0]}. Give it as {{{example}}}.")
    columns = {name: _numbers("data", data[name]) for name in names}
    if len({len(column) for column in columns.values()}) > 1:
        raise ValueError("The columns of data have different lengths.")
    _require_in_the_support(density, columns[recipe.outcome])
    if recipe.counts is None:
        return columns
    counts = _counts(recipe.counts, len(columns[recipe.outcome]))
    return {name: np.repeat(column, counts) for name, column in columns.items()}


def _numbers(name: str, given: Any) -> Array:
    try:
        numbers = np.atleast_1d(np.array(given, float))
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a list of numbers.") from None
    if numbers.ndim > 1 or not 0 < numbers.size <= MOST_WRITTEN_OUT:
        raise ValueError(f"{name} must be a list of 1 to {MOST_WRITTEN_OUT:,} numbers.")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} has a value that is missing or infinite.")
    return numbers


def _counts(given: Any, length: int) -> Array:
    counts = _numbers("counts", given)
    if len(counts) != length:
        raise ValueError(f"There are {length} outcomes, but {len(counts)} counts.")
    if np.any(counts < 0) or np.any(counts % 1) or not 0 < counts.sum() <= MOST_OBSERVATIONS:
        raise ValueError(f"counts must be whole numbers that add up to 1 to {MOST_OBSERVATIONS:,}.")
    return counts.astype(int)


def _rows_of_a_table(recipe: Recipe, length: int) -> Array:
    outcomes, counts = list(recipe.table.values()), recipe.counts
    if recipe.data is not None:
        if counts is not None or not isinstance(recipe.data, list | tuple):
            raise ValueError("A table takes either counts, or data as a list of its outcomes.")
        counts = {one: recipe.data.count(one) for one in recipe.data}
    if isinstance(counts, Mapping):
        if unlisted := [one for one in counts if one not in outcomes]:
            raise ValueError(f"{unlisted[0]!r} is not an outcome of the table.")
        counts = [counts.get(one, 0) for one in outcomes]
    return np.repeat(np.arange(length), _counts(counts, length))


def _require_in_the_support(density: Density, x: Array) -> None:
    low, high = density.support
    is_bad = x < float(low) if low.is_number else np.zeros(len(x), bool)
    if high.is_number:
        is_bad |= x > float(high)
    if density.discrete:
        is_bad |= x % 1 != 0
    if is_bad.any():
        raise ValueError(f"The data hold {x[is_bad][0]:g}, which this density cannot give.")
