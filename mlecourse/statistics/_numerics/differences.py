"""Derivatives by central differences, with steps that are fitted to the function.

No fixed step suits both a rate of 1e-8 and an income of 1e8. So each step is stretched or shrunk
until the log-likelihood bends by a set amount across it: enough to stand clear of rounding error,
and little enough that it is still a parabola. That is about 1/300 of a standard error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlecourse.statistics._common import Array

# A log-likelihood that returns −inf, never NaN, where it is not defined.
Height = Callable[[Array], float]


@dataclass
class Differences:
    """The slope and curvature of a function, measured in `steps`, one step a row."""

    steps: Array
    gradient: Array
    information: Array  # minus the Hessian


def restricted(f: Height, theta: Array, free: list[int]) -> Height:
    """Return f as a function of the free parameters alone, with the rest as they are in theta."""
    if len(free) == len(theta):
        return f
    theta, positions = theta.copy(), np.array(free, dtype=int)

    def height(values: Array) -> float:
        theta[positions] = values
        return f(theta)

    return height


def bend_for(height: float) -> float:
    """Return the second difference to aim for, on a log-likelihood of this size."""
    return max(1e-5, 1e-8 * abs(height))


def first_steps(point: Array) -> Array:
    """Return steps to begin from when nothing is known."""
    return np.diag(1e-3 * np.where(point == 0, 1, np.abs(point)))


def differentiate(f: Height, point: Array, height: float, steps: Array) -> Differences:
    """Return the derivatives at a point, after fitting the length of each step."""
    return sharpen(f, point, height, sketch(f, point, height, steps, bend_for(height)))


def sketch(f: Height, point: Array, height: float, steps: Array, bend: float) -> Differences:
    """Return derivatives whose cross terms are one-sided: half the work, and enough to steer by."""
    fitted, ups, downs = zip(
        *(_fit_step(f, point, height, step, bend) for step in steps), strict=True
    )
    steps, up, down = np.array(fitted), np.array(ups), np.array(downs)
    information = _cross_terms(f, point, height, steps, up)
    np.fill_diagonal(information, 2 * height - up - down)
    return Differences(steps, (up - down) / 2, information)


def sharpen(f: Height, point: Array, height: float, rough: Differences) -> Differences:
    """Average a sketch's cross terms with those on the other side, which cancels their error."""
    bends = rough.information.diagonal()
    down = height - rough.gradient - bends / 2
    information = (rough.information + _cross_terms(f, point, height, -rough.steps, down)) / 2
    np.fill_diagonal(information, bends)
    return Differences(rough.steps, rough.gradient, information)


def _cross_terms(f: Height, point: Array, height: float, steps: Array, singly: Array) -> Array:
    terms = np.zeros((len(steps), len(steps)))
    for i in range(len(steps)):
        for j in range(i):
            together = f(point + steps[i] + steps[j])
            terms[i, j] = terms[j, i] = (singly[i] - height) + (singly[j] - together)
    return terms


def _fit_step(
    f: Height, point: Array, height: float, step: Array, target: float
) -> tuple[Array, float, float]:
    """Return a step of the right length, and the heights one step up and down."""
    steepest = 0.1 + 1e-3 * abs(height)
    too_short, too_long, length = 0.0, math.inf, 1.0
    for _ in range(40):
        # Use the step that floating-point addition really takes.
        taken = (point + length * step) - point
        up, down = f(point + taken), f(point - taken)
        size = math.inf
        if math.isfinite(up + down):
            size = max(math.sqrt(abs(2 * height - up - down) / target), abs(up - down) / steepest)
        if 0.3 < size < 3 or too_long < 1.5 * too_short:
            break
        too_short, too_long = (length, too_long) if size < 1 else (too_short, length)
        length /= min(max(size, 1e-3), 1e3)
        if not too_short < length < too_long:
            length = math.sqrt(too_short * too_long)
    return taken, up, down
