"""Refuse a formula that is not a density."""

from dataclasses import replace

import numpy as np

from mlecourse.checking.derivations._symbolic.density import Density
from mlecourse.checking.derivations._symbolic.reading import Factors
from mlecourse.checking.derivations._symbolic.sums import Values, product, value

TOLERANCE = 2e-4
POINTS = 100_001


def _trials(density: Density) -> list[Values]:
    """Values of the parameter across its range, and not only where samples are drawn."""
    (unknown,) = density.unknowns
    low, high = unknown.typical
    tried = [(low + high) / 2, low, high]
    tried += [(low + 2 * unknown.low) / 3] if np.isfinite(unknown.low) else []
    tried += [(2 * high + unknown.high) / 3] if np.isfinite(unknown.high) else []
    is_whole = density.discrete and density.moves
    return [{unknown.name: float(np.ceil(one) if is_whole else one)} for one in tried]


def with_real_logarithms(density: Density) -> Density:
    """Merge the factors that can be negative, such as the two of (x − 1)(θ − 1)."""
    negative: Factors = []
    for values in _trials(density):
        values[density.outcome.name] = density.grid(values, 2001)[0]
        negative += [f for f in density.factors if np.any(value(f[0], values) < 0)]
    if not negative:
        return density
    merged = product(*[base**power for base, power in density.factors if (base, power) in negative])
    return replace(
        density, factors=[f for f in density.factors if f not in negative] + [(merged, merged**0)]
    )


def require_a_density(density: Density) -> None:
    """Raise a `ValueError` unless the formula is never negative and its area is one."""
    x, name = density.outcome.name, density.unknowns[0].name
    for values in _trials(density):
        when = f"when {name} = {values[name]:.4g}"
        low, high = density.ends(values)
        if not low < high:
            raise ValueError(f"The support of {x} is empty {when}. Check the range of {name}.")
        points = density.grid(values, 2001)[0]
        points = points[np.abs(points) < max(30, 2 * np.abs(points).min())]
        for base, exponent in density.factors:
            at = {**values, x: points}
            is_bad = ~(np.power(value(base, at), value(exponent, at)) + 0 * points >= -1e-12)
            is_bad &= ~np.isinf(np.power(np.abs(value(base, at)), value(exponent, at)))
            if is_bad.any():
                raise ValueError(
                    f"This is not a density: it is negative or has no value at {x} = "
                    f"{np.median(points[is_bad]):.4g} {when}. Check the ranges of {x} and {name}."
                )
        area = density.masses(values, POINTS)[1].sum()
        if not abs(area - 1) < TOLERANCE:
            verb = "sums" if density.discrete else "integrates"
            amount = f"{area:.4g}" if area < 1e6 else "infinity"
            raise ValueError(
                f"This is not a density: {when} it {verb} to {amount} over the range of {x}, and "
                f"not to 1. {_advice(density, values)}"
            )


def _advice(density: Density, values: Values) -> str:
    other = replace(density, discrete=not density.discrete)
    if abs(other.masses(values, POINTS)[1].sum() - 1) < TOLERANCE:
        if other.discrete:
            return "It does sum to 1 over the whole numbers: for counts, pass discrete=True."
        return "It does integrate to 1: leave out discrete=True."
    return "Check its constant factor, its brackets and both ranges."
