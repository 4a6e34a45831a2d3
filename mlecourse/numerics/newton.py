"""Newton's method for a stack of concave log-likelihoods that depend on a linear index."""

from collections.abc import Callable

import numpy as np

from mlecourse.common import Array

# Given points and the replicates they belong to: the scores and the informations.
ScoreAndInformation = Callable[[Array, Array], tuple[Array, Array]]


def newton(
    evaluate: ScoreAndInformation, start: Array, nobs: int, metric: Array | None = None
) -> tuple[Array, Array]:
    """Iterate from each start. Return the points and their informations.

    Under separation the log-likelihood settles while the index moves on, so convergence means that
    both stand still; the information is left at zero for a start that does not converge. A step u
    moves the index by the length of u, or of `metric @ u`. A metric is given only once separation
    has been ruled out, and then we wait for the index to stop.
    """
    count, k = start.shape
    ends, informations = start.copy(), np.zeros((count, k, k))
    active, point, trial = np.arange(count), start, start
    least_rise = np.full(count, np.inf)

    def squared_length(u: Array) -> Array:
        u = u if metric is None else u @ metric.T
        return np.vecdot(u, u)

    for _ in range(60 if metric is None else 300):
        score, information = evaluate(trial, active)
        step = _solve(information, score)
        rise = np.abs(np.vecdot(score, step))  # twice what a quadratic has left to gain
        # A concave function that still climbs at the trial has climbed all the way there. A trial
        # beyond the crest is kept only if it is much the nearest yet to the maximum.
        kept = (np.vecdot(score, trial - point) >= 0) | (rise < least_rise / 2 + 1e-10)
        if not kept.all():  # halve the steps that overshot
            step = np.where(kept[:, None], step, (trial - point) / 2)
            trial, rise = np.where(kept[:, None], trial, point), np.where(kept, rise, np.inf)
        point, least_rise = trial, np.minimum(least_rise, rise)
        drift = squared_length(step) / (nobs + squared_length(point))
        if not drift.max() < 100:  # with next to no curvature, Newton's step is absurdly long
            step *= 10 / np.sqrt(np.maximum(drift, 100))[:, None]
        trial = point + step

        if (settled := rise < 1e-10).any():
            arrived = settled & (drift < 1e-17)
            done = arrived | (settled & (drift * nobs > 1e-6) & (metric is None))
            ends[active] = np.where(arrived[:, None], trial, point)
            informations[active[arrived]] = information[arrived]
            if done.all():
                return ends, informations
            active, point, trial, least_rise = (
                a[~done] for a in (active, point, trial, least_rise)
            )
    ends[active] = point
    return ends, informations


def _solve(information: Array, score: Array) -> Array:
    try:
        return np.linalg.solve(information, score[..., None])[..., 0]
    except np.linalg.LinAlgError:  # the curvature has underflowed in some direction
        ridge = 1e-14 * np.abs(information).max(axis=(1, 2), keepdims=True) + 1e-100
        return _solve(information + ridge * np.eye(score.shape[1]), score)
