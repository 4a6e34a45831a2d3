"""The values that a model's parameters may take, and the logs and logits that keep them there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit

from mlecourse.common import Array, Held
from mlecourse.inputs.options import Bounds


@dataclass
class Limits:
    """The range of one parameter, which a coordinate covers as it goes from −∞ to ∞."""

    low: float
    high: float
    above: int | None = None  # another parameter, whose value in theta takes the place of `low`

    @cached_property
    def has_both(self) -> bool:
        """Whether it has an end on each side."""
        return self.high < math.inf and (self.low > -math.inf or self.above is not None)

    def value(self, coordinate: float, theta: Array) -> float:
        """Return the parameter at a coordinate."""
        low = self.low if self.above is None else theta[self.above]
        if self.has_both:
            return low * expit(-coordinate) + self.high * expit(coordinate)
        distance = math.exp(coordinate) if coordinate < 350 else math.nan
        return self.high - distance if low == -math.inf else low + distance

    def coordinate(self, value: float, theta: Array) -> float:
        """Return the coordinate of a value. One that is out of range is reflected into it."""
        low = self.low if self.above is None else theta[self.above]
        up, down = np.log(abs(value - low)), np.log(abs(self.high - value))
        coordinate = up - down if self.has_both else min(up, down)
        return coordinate if math.isfinite(coordinate) else 0.0

    def slopes(self, value: float, theta: Array) -> tuple[float, float]:
        """Return the parameter's derivatives in its coordinate, and in its lower end."""
        low = self.low if self.above is None else theta[self.above]
        if self.has_both:
            share = np.nan_to_num((self.high - value) / (self.high - low))
            return (value - low) * share, share
        return (value - self.high if low == -math.inf else value - low), 1.0


@dataclass
class Space:
    """Bounds on the parameters, an order among some of them, and any ties between them."""

    bounds: Bounds
    increasing: Sequence[int] = ()
    # A held parameter that is tied to the free ones is its held value plus this row times theta.
    ties: dict[int, Array] = field(default_factory=dict)

    def allows(self, theta: Array) -> bool:
        """Say whether a point is within the bounds, and in order. NaN stands for any value."""
        low, high = np.transpose(self.bounds)
        ordered = theta[list(self.increasing)]
        is_out_of_order = (np.diff(ordered[~np.isnan(ordered)]) < 0).any()
        return not (is_out_of_order or (theta < low).any() or (theta > high).any())

    def limits(self, held: Held) -> dict[int, Limits]:
        """Return those of the free parameters that have any, each after the one below it."""
        limits = {j: Limits(*ends) for j, ends in enumerate(self.bounds) if j not in held}
        order, previous = [j for j in self.increasing if j not in self.ties], None
        for i, j in enumerate(order):
            if j not in held:
                low = max([limits[j].low, *(held[m] for m in order[:i] if m in held)])
                high = min([limits.pop(j).high, *(held[m] for m in order[i:] if m in held)])
                limits[j] = Limits(float(low), float(high), previous)
            previous = None if j in held else j
        unlimited = Limits(-math.inf, math.inf)
        return {j: ends for j, ends in limits.items() if ends != unlimited}
