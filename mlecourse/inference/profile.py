"""The profile log-likelihood, and the interval over which it stays near its peak."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import ndtri

from mlecourse.common import (
    EPSILON,
    Array,
    Held,
    NoMaximumError,
    assignments,
    row_lengths,
    with_progress,
)
from mlecourse.inference.methods import require_bounded, require_interior
from mlecourse.inference.solution import Solution
from mlecourse.numerics.maximum import Maximum, inverse_root
from mlecourse.numerics.objective import Function
from mlecourse.numerics.search import search

# In standard errors. A profile is taken never to fall far enough if it has levelled off beyond
# the first distance, or has still not done so at the second.
_REMOTE, _FARTHEST = 1e3, 1e12


def restricted_fit(solution: Solution, held: Held) -> Maximum:
    """Return the maximum with these further parameters held, for a test, a profile or a limit."""
    with np.errstate(all="ignore"):
        restricted: Maximum = solution.model.restricted(solution, held)
        excess = restricted.loglik - solution.loglik
    if np.any(excess > 1e-3 + 1e-9 * np.abs(solution.loglik)):
        theta = restricted.theta.reshape(-1, len(solution.model.names))[np.nanargmax(excess)]
        point = assignments(zip(solution.model.names, theta, strict=True))
        raise NoMaximumError(
            f"The fit is only a local maximum: the log-likelihood is higher at {point}.\n"
            "Fit again, starting from there."
        )
    return restricted


def tied_fit(solution: Solution, R: Array, r: Array) -> Maximum:
    """Return the maximum subject to Rθ = r, for a hypothesis that ties parameters together."""
    require_interior(solution, "A test that ties parameters together")
    # Measured in standard errors, the nearest such point is the maximum of a quadratic.
    F = solution.covariance.basis
    basis, triangle = np.linalg.qr((R @ F).T, mode="complete")
    across, along = np.split(F @ basis, [len(R)], axis=1)
    nearest = solution.theta + across @ np.linalg.solve(
        triangle[: len(R)].T, r - R @ solution.theta
    )

    with np.errstate(all="ignore"):
        if fits := solution.maximum.restricted_fits:  # of a likelihood that has to be searched
            tied: Maximum = fits.tied(R, r, nearest)
        else:
            tied = _maximum_in_plane(solution, nearest, along)
    if not np.isfinite(tied.loglik):
        raise NoMaximumError('No maximum was found under this hypothesis. Use method="wald".')
    return tied


def _maximum_in_plane(solution: Solution, nearest: Array, along: Array) -> Maximum:
    model = solution.model

    def loglik(step: Array) -> Array:
        theta = nearest + along @ step
        return model.evaluate(theta) if model.allows(solution, theta) else np.array(-np.inf)

    # Newton's method on the model's own derivatives nearly always arrives. If not, search.
    step, reached = np.zeros(along.shape[1]), -np.inf
    with suppress(np.linalg.LinAlgError):
        for _ in range(12):
            before, reached = reached, float(loglik(step))
            if not reached > before:
                break
            local = model.derivatives(nearest + along @ step, solution.free)
            directions = np.linalg.solve(local.axes, along[solution.free])
            root = inverse_root(directions.T @ local.information @ directions)
            slopes = model.add_up(local.scores().T) @ directions @ root
            if slopes @ slopes < 1e-10 and root.any():
                return Maximum(nearest + along @ step, np.array(reached))
            step = step + root @ slopes
    found = search(Function(loglik), np.zeros(len(step)))
    return Maximum(
        nearest + along @ found.point, np.array(found.loglik if found.settled else np.nan)
    )


def profile_interval(solution: Solution, tail: float) -> tuple[Array, Array]:
    """Return the values at which twice the fall of each profile equals the chi-squared quantile.

    If other peaks rise above that level, the limits take in the values around them too.
    """
    require_bounded(solution)
    z = -ndtri(tail)
    others = solution.model.other_maxima(solution)
    peaks = [solution.maximum, *(m for m in others if 2 * (solution.loglik - m.loglik) < z**2)]
    # A simulation shows its own progress.
    free = with_progress(solution.free, "Profiles") if solution.theta.ndim == 1 else solution.free
    ends = np.array(
        [[[_end(solution, peak, j, side, z) for side in (-1, 1)] for peak in peaks] for j in free]
    )
    if len(peaks) > 1:
        for j, pieces in zip(solution.free, ends, strict=True):
            _warn_of_gaps(solution.model.names[j], pieces)
    low, high = ends[:, :, 0].min(axis=1), ends[:, :, 1].max(axis=1)
    return np.moveaxis(low, 0, -1), np.moveaxis(high, 0, -1)


def _warn_of_gaps(name: str, overlapping: Array) -> None:
    pieces: list[list[float]] = []
    for low, high in sorted(overlapping.tolist()):
        if pieces and low <= pieces[-1][1]:
            pieces[-1][1] = max(high, pieces[-1][1])
        else:
            pieces.append([low, high])
    if len(pieces) > 1:
        spans = " and ".join(f"{low:.4g} to {high:.4g}" for low, high in pieces)
        warnings.warn(
            f"The likelihood has several peaks, and the interval for {name!r} is in "
            f"{len(pieces)} pieces: {spans}. The limits given span them all.",
            stacklevel=6,
        )


def _end(solution: Solution, peak: Maximum, j: int, side: int, z: float) -> Array:
    se = solution.covariance.se[..., j]
    if peak is not solution.maximum:  # part of the fall is used up
        z = float(np.sqrt(z**2 - 2 * (solution.loglik - peak.loglik)))
        se = row_lengths(peak.factor(solution.free)[j])

    def fall(value: Array) -> Array:
        return peak.loglik - restricted_fit(solution, {j: value}).loglik

    estimate = np.where(np.isfinite(solution.loglik), peak.theta[..., j], np.nan)
    return crossing(fall, estimate, se, solution.model.bounds[j][side > 0], z)


def crossing(fall: Callable[[Array], Array], estimate: Any, se: Any, bound: Any, z: Any) -> Array:
    """Return where √(2 fall) reaches z on the way from the estimate to a bound, or that bound.

    The root is nearly linear in the distance from the estimate, so the secant method needs only
    three or four values. A bracket, `inside` to `outside`, keeps it safe.
    """
    room, side = np.abs(bound - estimate), np.sign(bound - estimate)
    unit = np.where(se > 0, se, 1e138)  # without an error, go on until the numbers run out
    inside, outside, crossed = np.zeros_like(room), room, np.zeros(room.shape, bool)
    previous, previous_root = inside, inside
    distance = np.minimum(np.where(se > 0, z * se, 1.0), 0.9 * room)
    done, end = ~(room > 0), np.where(room == 0, estimate, np.nan)

    for attempt in range(300):
        if done.all():
            return end
        value = np.where(done, estimate, estimate + side * distance)
        with np.errstate(all="ignore"):
            root = np.sqrt(2 * np.maximum(fall(value), 0))
            beyond = root > z
            inside = np.where(beyond, inside, distance)
            outside = np.where(beyond, distance, outside)
            crossed = crossed | beyond
            secant = distance + (z - root) * (distance - previous) / (root - previous_root)
            in_bracket = (inside <= secant) & (secant <= outside)

            found = in_bracket & (np.abs(root - z) < 1e-7 * z)
            pinched = outside - inside < 1e-12 * inside + 4 * EPSILON * np.abs(estimate)
            # A profile jumps where the maximum that it has followed comes to an end.
            scale = np.minimum.reduce([inside, room - outside, np.abs(value)])
            is_narrow = outside - inside < 1e-4 * scale
            pinched |= is_narrow & (np.abs(root - z) > 0.01 * z)
            # Stop once the profile levels off: further out, a formula may dissolve into noise.
            remote = (room - distance < 2e-3 * room) | (distance > _REMOTE * unit)
            level = remote & (np.abs(root - previous_root) < 1e-3 * (z - root))
            never_falls = ~crossed & (pinched | level | (distance > _FARTHEST * unit))
            result = np.where(never_falls, bound, np.where(found, estimate + side * secant, value))
            stop = ~done & (found | pinched | never_falls | np.isnan(root))
            end, done = np.where(stop & ~np.isnan(root), result, end), done | stop

            onward = np.minimum(100 * distance, inside + 0.9 * (outside - inside))
            narrower = np.where(inside > 0, np.sqrt(inside * outside), outside / 100)
            trusted = in_bracket & (secant != distance) & (attempt < 10 or attempt % 2 == 0)
            trusted &= (secant > 0) & (crossed | (secant < onward))
            previous, previous_root = distance, root
            distance = np.where(trusted, secant, np.where(crossed, narrower, onward))
    raise NoMaximumError("The search for an end of the profile interval did not settle.")
