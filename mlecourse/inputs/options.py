"""Check arguments that are not data: levels, counts, choices and parameter values."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, Held, blocks, listing

MOST_REPLICATES = 10_000_000

_MOST_FACTORS = 5  # of an interaction, whose orders are listed

Bounds = Sequence[tuple[float, float]]


def tail_probability(level: Any) -> float:
    """Return the probability left in each tail by a confidence level."""
    is_number = isinstance(level, Real)
    if is_number and 0 < level < 1:
        return (1 - float(level)) / 2
    guess = level / 100 if is_number and 1 < level < 100 else 0.95
    raise ValueError(
        f"level must lie strictly between 0 and 1, but is {level!r}.\n"
        f"For a {100 * guess:g}% interval, write level={guess:g}."
    )


def read_count(value: Any, name: str, most: int = MOST_REPLICATES) -> int:
    """Return a whole number from 1 up to a limit that keeps memory in hand."""
    if isinstance(value, bool) or not isinstance(value, Real) or value < 1 or value % 1:
        raise ValueError(f"{name} must be a whole number, 1 or more, but is {value!r}.")
    if float(value) > most:
        raise ValueError(f"{name} is {value:,}, but the limit is {most:,}. Ask for fewer.")
    return int(float(value))


def read_choice(value: Any, name: str, choices: Sequence[str]) -> str:
    """Return the value if it is one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} cannot be {value!r}. The choices are {listing(choices)}.")
    return value


def read_rng(rng: Any) -> np.random.Generator:
    """Return a generator from a seed, a generator or None."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(
            f"rng must be a seed (a whole number, 0 or more) or a NumPy Generator, not {rng!r}."
        ) from None


def read_parameters(
    values: Any, names: Sequence[str], bounds: Bounds, complete: bool = False, arrays: bool = False
) -> Held:
    """Return values by position, given them by name. `complete` asks for every parameter."""
    if not isinstance(values, Mapping | pd.Series):
        raise ValueError(
            f"Give parameter values by name, as in {{{names[0]!r}: 0.5}}, not as {values!r}."
        )
    held = {}
    for name, value in values.items():
        j = position(name, names)
        if j in held:
            raise ValueError(f"{name!r} is another spelling of a name that already has a value.")
        held[j] = _within(name, value, *bounds[j])
        if held[j].ndim and not arrays:
            raise ValueError(f"{name!r} must be a single number, but has shape {held[j].shape}.")
    if complete and len(held) < len(names):
        absent = [name for j, name in enumerate(names) if j not in held]
        raise ValueError(
            f"Every parameter needs a value, but none was given for {listing(absent)}."
        )
    return dict(sorted(held.items()))


def compact(text: str) -> str:
    """Drop the spaces and backticks, which make no difference to a name."""
    return re.sub(r"[ `]", "", text)


def spellings(name: str) -> list[str]:
    """Return the ways to write a parameter's name, without spaces or backticks: a:b is b:a."""
    name = compact(name)
    found = [name]
    for equation in dict.fromkeys(["", *re.findall(r"^\w+\.", name)]):  # as in mu.a:b
        factors = re.split(r":(?![^(\[]*[)\]])", name.removeprefix(equation))
        if len(factors) <= _MOST_FACTORS:
            found += [equation + ":".join(order) for order in permutations(factors)]
    return found


def position(name: Any, names: Sequence[str]) -> int:
    """Find a parameter. A formula's I(x**2) is called I(x ** 2), and either spelling will do."""
    if name in names:
        return names.index(name)
    for j, candidate in enumerate(names):
        if compact(str(name)) in spellings(candidate):
            return j
    raise ValueError(f"There is no parameter {name!r}. This model has {listing(names)}.")


def _within(name: str, value: Any, low: float, high: float) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "fiub" or not np.isfinite(array).all():
        raise ValueError(f"{name!r} must be a finite number, but is {value!r}.")
    array = array.astype(float)
    outside = (array < low) | (array > high)
    if outside.any():
        raise ValueError(
            f"{name!r} must lie between its bounds, {low:g} and {high:g}, "
            f"but is {array[outside][0]:g}."
        )
    return array


def over_grid(function: Callable[[Held], Array], grid: Held, parameters: int) -> Array:
    """Apply a function at every point of a grid, in pieces that keep memory in hand."""
    try:
        shape = np.broadcast_shapes(*(values.shape for values in grid.values()))
    except ValueError:
        shapes = listing(values.shape for values in grid.values())
        raise ValueError(
            f"The parameters' shapes, {shapes}, do not match. For a grid, use np.meshgrid."
        ) from None
    result = np.empty(read_count(math.prod(shape), "The number of points"))
    flat = {j: np.broadcast_to(values, shape).flat for j, values in grid.items()}
    for block in blocks(len(result), 2**20 // parameters**2):
        result[block] = function({j: values[block] for j, values in flat.items()})
    return result.reshape(shape)
