"""Report a search that confirmed no maximum: its best point, and any cause that can be shown."""

from collections.abc import Callable

import numpy as np

from mlecourse.common import Array, assignments, listing
from mlecourse.numerics.ascent import Iterate
from mlecourse.numerics.coordinates import Reparametrised
from mlecourse.numerics.differences import differentiate
from mlecourse.numerics.objective import Function, Holding, Objective
from mlecourse.numerics.ridge import equivalent_point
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
    plain = Holding(Function(rows), f.theta(found.point), list(f.held))
    theta, free = f.theta(found.point)[plain.free], np.array(names)[plain.free]
    other = equivalent_point(f, found.point)
    other = None if other is None else f.theta(other)[plain.free]
    return (
        "The optimiser did not converge to a maximum that it could confirm. The best point found "
        f"is {assignments(zip(free, theta, strict=True))}, where the log-likelihood is "
        f"{plain(theta):.8g}.\n{_cause(plain, theta, free, start[plain.free], other)}"
    )


def _cause(f: Objective, theta: Array, names: Array, start: Array, equivalent: Array | None) -> str:
    loglik = f(theta)
    if is_spike(f, theta, loglik):
        return (
            "The log-likelihood grows without limit, or its formula breaks down at such extreme "
            "values. Is the log density negated, or a term such as -np.log(sigma) missing? Can a "
            "scale shrink to zero around a single point? Can one parameter make up for another? "
            "Does a parameter need bounds?"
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
    if equivalent is not None:
        moved = np.abs(equivalent - theta) > 1e-3 * np.abs(theta)
        point = assignments(zip(names[moved], equivalent[moved], strict=True))
        return (
            f"Every row has the same density at {point}, so {blame(moved)} are "
            "not identified. Fix or drop one of them."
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
