"""Refuse a formula that is not a density."""

from dataclasses import replace

import numpy as np
import sympy as sp

from mletutor.algebra import Values
from mletutor.symbolic.density import Density, Unknown
from mletutor.symbolic.evaluation import value
from mletutor.symbolic.sums import product

TOLERANCE = 2e-4


def _tried(unknown: Unknown) -> list[float]:
    """Values across a parameter's range, and not only where samples are drawn."""
    low, high = unknown.typical
    tried = [(low + high) / 2, low, high]
    if np.isfinite(unknown.low):
        tried.append((low + 2 * unknown.low) / 3)
    if np.isfinite(unknown.high):
        tried.append((2 * high + unknown.high) / 3)
    return tried


def _trials(density: Density) -> list[Values]:
    middle = {unknown.name: sum(unknown.typical) / 2 for unknown in density.unknowns}
    middle |= {name: 0.6 * low + 0.4 * high for name, (low, high) in density.given.items()}
    is_whole = density.discrete and density.moves
    return [
        {**middle, unknown.name: float(np.ceil(one) if is_whole else one)}
        for unknown in density.unknowns
        for one in _tried(unknown)
    ]


def with_real_logarithms(density: Density) -> Density:
    """Turn each negative factor round, and merge any whose sign varies, as (x − 1)² has."""
    if density.categories:
        return density
    factors, merged = [], sp.S.One
    trials = [{**at, **density.outcomes(at, 2001)} for at in _trials(density)]
    for base, power in density.factors:
        values = np.concatenate([np.ravel(value(base, at)) for at in trials])
        if not np.any(values < 0):
            factors.append((base, power))
        elif not np.any(values > 0) and power.is_Integer:
            if base != -1:
                factors.append((product(-1, base), power))
            merged *= (-1) ** power
        else:
            merged *= base**power
    if merged != 1:
        factors.append((merged, sp.S.One))
    return replace(density, factors=factors)


def require_a_density(density: Density) -> None:
    """Raise a `ValueError` unless the formula is never negative and its area is one."""
    names = [unknown.name for unknown in density.unknowns]
    for symbol in density.symbols:
        if not sp.Tuple(*density.logs, *density.support).has(symbol):
            raise ValueError(
                f"This does not depend on {symbol}, so no sample could tell us about it."
            )
    for values in _trials(density):
        when = "when " + " and ".join(f"{name} = {one:.4g}" for name, one in values.items())
        if density.categories:
            _require_a_table(density, values, when)
            continue
        x, (low, high) = density.outcome.name, density.ends(values)
        if not low < high:
            raise ValueError(f"The support of {x} is empty {when}. Check the range of {names[0]}.")
        if (bad := _negative_at(density, values)) is not None:
            raise ValueError(
                f"This is not a density: it is negative or has no value at {x} = {bad:.3g} "
                f"{when}. Check the ranges of {x} and {names[0]}."
            )
        area = _area(density, values)
        if not abs(area - 1) < TOLERANCE:
            verb = "sums" if density.discrete else "integrates"
            amount = f"{area:.4g}" if area < 1e12 else "infinity"
            raise ValueError(
                f"This is not a density: {when} it {verb} to {amount} over the range of {x}, and "
                f"not to 1. {_advice(density, values)}"
            )


def _require_a_table(density: Density, values: Values, when: str) -> None:
    chances = density.masses(values, 0)[1]
    if not np.all(chances >= 0):
        raise ValueError(f"One of these probabilities is negative {when}. Check its range.")
    if not abs(chances.sum() - 1) < TOLERANCE:
        raise ValueError(
            f"These probabilities add up to {chances.sum():.4g} {when}, and not to 1. List every "
            "outcome, even one that was never seen."
        )


def _negative_at(density: Density, values: Values) -> float | None:
    points = density.grid(values, 2001)[0]
    points = points[np.abs(points) < max(30, 2 * np.abs(points).min())]
    for base, exponent in density.factors:
        at = {**values, density.outcome.name: points}
        is_bad = ~(np.power(value(base, at), value(exponent, at)) + 0 * points >= -1e-12)
        is_bad &= ~np.isinf(np.power(np.abs(value(base, at)), value(exponent, at)))
        if is_bad.any():
            bad = points[is_bad]
            return float(bad[np.abs(bad - (bad.min() + bad.max()) / 2).argmin()])
    return None


def _area(density: Density, values: Values) -> float:
    """A coarse grid nearly always does. A spike, a corner or a long tail needs a fine one."""
    area = density.masses(values, 2001)[1].sum()
    return area if abs(area - 1) < TOLERANCE else density.masses(values, 400_001, 0)[1].sum()


def _advice(density: Density, values: Values) -> str:
    other = replace(density, discrete=not density.discrete)
    if abs(_area(other, values) - 1) < TOLERANCE:
        if other.discrete:
            return "It does sum to 1 over the whole numbers: for counts, pass discrete=True."
        return "It does integrate to 1: leave out discrete=True."
    return "Check its constant factor, its brackets and both ranges."
