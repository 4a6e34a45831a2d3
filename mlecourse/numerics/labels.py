"""The one rule for a mixture's labels: its components stay in the order that the fit has.

Two arguments of a log density are exchangeable if, with their values swapped and the rest fitted
again, every row has the density that it had. Nothing is guessed from their names.
"""

from itertools import combinations

import numpy as np

from mlecourse.common import Array, Held, row_lengths
from mlecourse.inputs.options import Bounds
from mlecourse.numerics.ascent import ascend_roughly
from mlecourse.numerics.maximum import Maximum
from mlecourse.numerics.multistart import are_alike
from mlecourse.numerics.numerical import NumericalLikelihood
from mlecourse.numerics.space import Space

# An argument is the positions of an equation's coefficients, or of one other parameter.
Argument = list[int]


class Labels:
    """The part of the parameter space that holds the fit, and none of its mirror images."""

    def __init__(
        self, likelihood: NumericalLikelihood, fit: Maximum, held: Held, mirrors: list[Array]
    ) -> None:
        self._likelihood, self._fit, self._held = likelihood, fit, held
        self._factor = fit.factor([j for j in range(len(fit.theta)) if j not in held])
        self._components, self._key = self._exchangeable()
        increasing = [argument[self._key] for argument in self._components]
        self.space = Space(likelihood.space.bounds, increasing)
        for rough in mirrors:
            if self.space.allows(rough) and self._distances(rough).max() > 2:
                mirror = self._refitted(held, rough)
                if self._distances(mirror).max() > 2 and self._is_mirror(mirror):
                    self.space.bounds = self._short_of(mirror)

    def relabelled(self, theta: Array) -> Array:
        """Return another maximum's mirror image that has its components in order."""
        in_order = sorted(self._components, key=lambda argument: theta[argument[self._key]])
        if in_order == self._components:
            return theta
        return self._after_moving(theta, np.ravel(in_order), np.ravel(self._components))

    def _exchangeable(self) -> tuple[list[Argument], int]:
        """Return such arguments in order, and which of their coefficients tells them apart best."""
        likelihood, theta = self._likelihood, self._fit.theta
        positions = list(range(len(theta)))
        arguments = [positions[equation.place] for equation in likelihood.equations.values()]
        arguments += [[j] for j in positions[sum(map(len, arguments)) :]]
        pairs = [(a, b) for a, b in combinations(arguments, 2) if self._may_be_exchanged(a, b)]
        for a, b in sorted(pairs, key=lambda pair: -self._separation(*pair).max()):
            if self._are_exchangeable(a, b):
                others = [c for c in arguments if c not in (a, b) and self._may_be_exchanged(a, c)]
                components = [a, b, *(c for c in others if self._are_exchangeable(a, c))]
                least = np.min([self._separation(*p) for p in combinations(components, 2)], axis=0)
                key = int(least.argmax())
                return sorted(components, key=lambda argument: theta[argument[key]]), key
        return [], 0

    def _may_be_exchanged(self, a: Argument, b: Argument) -> bool:
        bounds, held = self._likelihood.space.bounds, self._held
        if [(bounds[j], held.get(j)) for j in a] != [(bounds[j], held.get(j)) for j in b]:
            return False
        # Any two estimates that nearly coincide can be swapped, which shows nothing.
        return bool(self._separation(a, b).max() > 0.3)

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
        return self._refitted(self._held | {int(j): moved[j] for j in target}, moved)

    def _refitted(self, held: Held, theta: Array) -> Array:
        f, start = self._likelihood.prepare(held, theta)
        return f.theta(ascend_roughly(f, start, 1e-8).point)

    def _is_mirror(self, theta: Array) -> bool:
        rows, weights = self._likelihood.rows, self._likelihood.weights
        return are_alike(
            rows(self._fit.theta), rows(theta), 1 if weights is None else weights, 1e-3
        )

    def _short_of(self, mirror: Array) -> Bounds:
        """Return bounds that stop halfway to a mirror image that no order rules out.

        That keeps the sign of a difference between two means, say, or an angle within one turn.
        """
        theta, bounds = self._fit.theta, list(self.space.bounds)
        j = int(self._distances(mirror).argmax())
        (low, high), halfway = bounds[j], float(theta[j] + mirror[j]) / 2
        if abs(halfway) < 1e-4 * abs(theta[j]):  # a change of sign, but for rounding
            halfway = 0.0
        bounds[j] = (low, halfway) if mirror[j] > theta[j] else (halfway, high)
        return bounds

    def _distances(self, theta: Array) -> Array:
        """Return how many standard errors each parameter is from its estimate."""
        return np.nan_to_num(np.abs(theta - self._fit.theta) / row_lengths(self._factor), posinf=0)
