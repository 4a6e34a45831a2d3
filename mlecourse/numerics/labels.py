"""The one rule for a mixture's labels: its components stay in the order that the fit has.

Two arguments of a log density are exchangeable if, with their values swapped and the rest fitted
again, every row has the density that it had. Nothing is guessed from their names.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from mlecourse.common import Array, Held, row_lengths
from mlecourse.numerics.ascent import ascend_roughly
from mlecourse.numerics.maximum import Maximum
from mlecourse.numerics.multistart import are_alike
from mlecourse.numerics.numerical import NumericalLikelihood
from mlecourse.numerics.space import Space

# An argument is the positions of an equation's coefficients, or of one other parameter.
Argument = list[int]


class Labels:
    """The part of the parameter space that holds the fit, and none of its mirror images."""

    def __init__(self, likelihood: NumericalLikelihood, fit: Maximum, held: Held) -> None:
        self._likelihood, self._fit, self._held = likelihood, fit, held
        self._factor = fit.factor([j for j in range(len(fit.theta)) if j not in held])
        positions = list(range(len(fit.theta)))
        arguments = [positions[equation.place] for equation in likelihood.equations.values()]
        arguments += [[j] for j in positions[sum(map(len, arguments)) :]]
        self._pairs = [pair for pair in combinations(arguments, 2) if self._can_swap(*pair)]
        self._components, self._key = self._exchangeable()
        increasing = [argument[self._key] for argument in self._components]
        self.space = Space(likelihood.space.bounds, increasing)

    def relabelled(self, theta: Array) -> Array:
        """Return another maximum's mirror image that has its components in order."""
        in_order = sorted(self._components, key=lambda argument: theta[argument[self._key]])
        if in_order == self._components:
            return theta
        return self._after_moving(theta, np.ravel(in_order), np.ravel(self._components))

    def _exchangeable(self) -> tuple[list[Argument], int]:
        """Return such arguments in order, and which of their coefficients tells them apart best."""
        # Any two estimates that nearly coincide can be swapped, which shows nothing.
        pairs = [pair for pair in self._pairs if self._separation(*pair).max() > 0.3]
        for a, b in sorted(pairs, key=lambda pair: -self._separation(*pair).max()):
            if self._are_exchangeable(a, b):
                others = [c if d == a else d for c, d in pairs if a in (c, d) and b not in (c, d)]
                components = [a, b, *(c for c in others if self._are_exchangeable(a, c))]
                least = np.min([self._separation(*p) for p in combinations(components, 2)], axis=0)
                key = int(least.argmax())
                return sorted(components, key=lambda argument: self._fit.theta[argument[key]]), key
        return [], 0

    def _can_swap(self, a: Argument, b: Argument) -> bool:
        if len(a) != len(b) or [*map(self._held.get, a)] != [*map(self._held.get, b)]:
            return False
        return self._likelihood.space.allows(_swapped(self._fit.theta, a, b))

    def _separation(self, a: Argument, b: Argument) -> Array:
        """Return the differences between two arguments' estimates, in standard errors."""
        gaps = np.abs(self._fit.theta[a] - self._fit.theta[b])
        return np.nan_to_num(gaps / row_lengths(self._factor[a] - self._factor[b]), posinf=0)

    def _are_exchangeable(self, a: Argument, b: Argument) -> bool:
        return self._is_mirror(self._after_moving(self._fit.theta, a + b, b + a))

    def _after_moving(self, theta: Array, source: Array | list, target: Array | list) -> Array:
        """Put some parameters' values in other places, and fit the rest to them."""
        moved = theta.copy()
        moved[target] = theta[source]
        held = self._held | {int(j): moved[j] for j in target}
        while (better := max(self._swaps(moved, held), key=self._likelihood)) is not moved:
            moved = better
        f, start = self._likelihood.prepare(held, moved)
        return f.theta(ascend_roughly(f, start, 1e-8).point)

    def _swaps(self, theta: Array, held: Held) -> Iterator[Array]:
        """Yield a point, and then the same with one free pair swapped or one share reversed."""
        yield theta
        for a, b in self._pairs:
            if not held.keys() & {*a, *b}:
                yield _swapped(theta, a, b)
        for j, (low, high) in enumerate(self._likelihood.space.bounds):
            if j not in held and high - low < np.inf:
                yield np.where(np.arange(len(theta)) == j, low + high - theta, theta)

    def _is_mirror(self, theta: Array) -> bool:
        rows, weights = self._likelihood.rows, self._likelihood.weights
        return are_alike(
            rows(self._fit.theta), rows(theta), 1 if weights is None else weights, 1e-3
        )


def _swapped(theta: Array, a: Argument, b: Argument) -> Array:
    swapped = theta.copy()
    swapped[a + b] = theta[b + a]
    return swapped
