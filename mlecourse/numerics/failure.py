"""Report a search that confirmed no maximum: its best point, and any cause that can be shown."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from mlecourse.common import Array, assignments, listing
from mlecourse.numerics.ascent import Iterate
from mlecourse.numerics.bounds import best_of_the_rest
from mlecourse.numerics.coordinates import Reparametrised
from mlecourse.numerics.differences import differentiate
from mlecourse.numerics.objective import Function, Holding, Objective
from mlecourse.numerics.ridge import Profile, equivalent_point
from mlecourse.numerics.search import is_spike


def describe_failure(
    f: Reparametrised,
    found: Iterate,
    rows: Callable[[Array], Array],
    names: tuple[str, ...],
    start: Array,
) -> str:
    """Return the message. `rows` gives the log densities from the model's own parameters."""
    at_start = f.density.at_start
    is_impossible = f(found.point) == -np.inf
    if is_impossible and (bad := ~np.isfinite(at_start.values)).any():
        return (
            f"logpdf is missing (NaN) or infinite at the start {at_start.where(bad)}, "
            "and no nearby values mend that.\nLook in that row for a missing or impossible "
            "value, and check the start. Use a log density directly, not np.log of a density."
        )
    if is_impossible:
        return f"The data are impossible with these values of {listing(names)}."
    if not is_spike(f, found.point, found.loglik):
        found = _up_to_an_edge(f, found)
    own = Holding(Function(rows), f.theta(found.point), list(f.held))  # in the model's own terms
    theta, free = f.theta(found.point)[own.free], np.array(names)[own.free]
    other = equivalent_point(f, found.point)
    other = None if other is None else f.theta(other)[own.free]
    drifting = [names[f.order[j]] for j in _levelling_off(f, found, f.point(start))]
    return (
        "The optimiser did not converge to a maximum that it could confirm. The best point found "
        f"is {assignments(zip(free, theta, strict=True))}, where the log-likelihood is "
        f"{own(theta):.8g}.\n{_cause(own, theta, free, start[own.free], other, drifting)}"
    )


def _up_to_an_edge(f: Objective, found: Iterate) -> Iterate:
    """If logpdf ends nearby, which halts Newton's method, go to that edge and fit the rest."""
    point, edges = found.point, {}
    for j, side in product(range(len(point)), (-1, 1)):
        move = np.where(np.arange(len(point)) == j, side * abs(point[j]) / 2, 0)
        if not np.isfinite(point[j]) or f(point + move) > -np.inf:
            continue
        for _ in range(20):
            move = move / 2
            point = max(point, point + move, key=f)
        if f(point + 2 * move) == -np.inf:
            edges[j] = side
    return best_of_the_rest(f, point, edges) if edges else found


def _levelling_off(f: Objective, found: Iterate, start: Array) -> Iterator[int]:
    """Yield each coordinate whose profile is lower at its start, and no lower further away."""
    for j in range(f.coefficients, len(start)):
        profile = Profile(f, found.point, j)
        further = profile.at(found.point[j] + (found.point[j] - start[j]) / 5)
        if further and abs(further.loglik - found.loglik) < 1e-5:
            at_start = profile.at(start[j])
            if at_start and at_start.loglik < found.loglik - 1e-3:
                yield j


def _cause(
    f: Objective,
    theta: Array,
    names: Array,
    start: Array,
    equivalent: Array | None,
    drifting: list[str],
) -> str:
    loglik = f(theta)
    if is_spike(f, theta, loglik):
        return (
            "That value is huge, or rests on the last digits of the parameters. The log-likelihood "
            "may grow without limit: is the log density negated, or a term such as -np.log(sigma) "
            "missing, or can a scale shrink to zero around a single point? Or its formula may have "
            "broken down: does a simpler model, with a parameter at infinity, fit as well, or are "
            "the data in units that put them far from 1?"
        )

    def blame(guilty: Array) -> str:
        return listing(names[guilty].tolist())

    moves = np.diag(np.where(theta == 0, 1, theta))
    nudged = np.array([[f(theta + 1e-4 * move), f(theta - 1e-4 * move)] for move in moves])
    doubled = np.array([f(theta + move) for move in moves])
    halved = np.array([f(theta - move / 2) for move in moves])
    restarted = [f(np.where(mask, start, theta)) for mask in np.eye(len(theta), dtype=bool)]
    if (unused := (doubled == loglik) & (halved == loglik) & (np.array(restarted) == loglik)).any():
        return f"The log-likelihood there does not depend on {blame(unused)}."
    if (undefined := np.isinf(nudged).any(axis=1)).any():
        return (
            f"A little further in {blame(undefined)}, logpdf is undefined. If that is the edge of "
            "the parameter's range, it needs bounds, and may have no regular maximum within them. "
            "If the range of the data depends on it, the usual theory does not apply."
        )
    runaway = (doubled > loglik - 1e-6) | (halved > loglik - 1e-6)
    if runaway.any() or (equivalent is None and f(2 * theta) > loglik - 1e-6 > f(theta / 2)):
        which = blame(runaway) if runaway.any() else "all the parameters"
        return (
            f"Doubling or halving {which} does not lower the log-likelihood, so there may be no "
            "maximum. Check the sign of the log density, and whether a simpler model fits as well."
        )
    if drifting:
        return (
            f"The log-likelihood rises as {listing(drifting)} moves from its start, and then "
            "levels off, so its maximum may lie at infinity. If that is the logarithm of "
            "something that can be zero, use the thing itself, with bounds."
        )
    if equivalent is not None and (moved := ~np.isclose(equivalent, theta, 1e-3, 0)).any():
        point = assignments(zip(names[moved], equivalent[moved], strict=True))
        return (
            f"Every row has the same density at {point}, so the model is not identified. "
            f"Fix or drop one of {blame(moved)}."
        )
    if (kinked := _has_kink(f, theta)).any():
        return (
            f"The log-likelihood has a kink or a jump in {blame(kinked)} there, as from abs() or a "
            "threshold, and so has no curvature to give a standard error."
        )
    return "No cause was found. Try starting from that point, or from another."


def _has_kink(f: Objective, theta: Array) -> Array:
    """Say where the second difference grows only as fast as the step, and not as its square."""
    loglik, steps = f(theta), differentiate(f, theta).steps
    lengths = np.array([1.0, 10, 100])
    bends = np.array(
        [[2 * loglik - f(theta + t * s) - f(theta - t * s) for t in lengths] for s in steps]
    )
    growth = bends[:, 1:] / bends[:, :-1]
    return (bends[:, 0] > 1e-6) & ((growth > 0.9) & (growth < 12)).all(axis=1)
