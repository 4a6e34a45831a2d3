"""Find regressors that predict some outcomes perfectly, so that no maximum exists.

A row's log density may rise for ever as its index moves to one side. That `rising_side` is +1 for a
yes, −1 for a no or a count of zero, and 0 for a positive count, which has none. The likelihood has
no maximum exactly when some direction d moves every row's index xᵀd to its rising side, or not at
all. Looking for d is a linear programme.
"""

from typing import Any

import numpy as np
from scipy.optimize import linprog

from mlecourse.common import Array, NoMaximumError, listing

_ROWS_AT_A_TIME = 500


def refuse_separation(model: Any, free: list[int], stalled: Array) -> None:
    """Raise an error if there is such a direction. It names the columns to blame."""
    rows = slice(None) if model.weights is None else model.weights > 0
    X, y = model.design.X[:, free][rows], model.y[rows]
    rising_side = np.select([y == model.mean(np.inf), y == model.mean(-np.inf)], [1, -1])
    intercept = model.design.intercept and 0 in free
    Z = _standardised(X, intercept)
    # The point where Newton's method stalled is often such a direction itself.
    if not ((rising_side * (X @ stalled[free]) > 0).all() or _has_direction(Z, rising_side)):
        return
    if (y == y[0]).all():
        raise NoMaximumError(
            f"{model.outcome!r} is {y[0]:g} in every row, so the likelihood has no maximum: it "
            "keeps rising as the coefficients run off to infinity.\n"
            "A regression needs an outcome that varies."
        )
    # A simulation or a bootstrap has a start. It only counts its failures, and needs no names.
    columns = _columns_to_blame(Z, rising_side, intercept) if model.start is None else []
    power = f"single out rows in which {model.outcome!r} is always zero"
    if (rising_side > 0).any():
        power = f"predict {model.outcome!r} perfectly, in all rows or in some"
    raise NoMaximumError(
        f"Separation: {listing(model.names[free[j]] for j in columns)} can {power}, so the "
        "likelihood has no maximum: it keeps rising as a coefficient runs off to infinity.\n"
        "Drop or merge what is named, or collect more data."
    )


def _columns_to_blame(Z: Array, rising_side: Array, intercept: bool) -> list[int]:
    """Return the columns that separate. The constant is never to blame for a y that varies."""
    always = [0] if intercept else []

    def separates(columns: list[int]) -> bool:
        return bool(always + columns) and _has_direction(Z[:, always + columns], rising_side)

    suspects = list(range(intercept, Z.shape[1]))
    if alone := [j for j in suspects if separates([j])]:
        return alone
    for j in suspects.copy():
        if separates([i for i in suspects if i != j]):
            suspects.remove(j)
    return suspects


def _standardised(X: Array, intercept: bool) -> Array:
    """Centre and scale by medians, so that an outlier cannot flatten the rest of its column."""
    Z = X.copy(order="F")
    for column in Z.T[int(intercept) :]:
        if intercept:
            column -= np.median(column)
        column /= np.median(np.abs(column[column != 0]))
    return Z


def _has_direction(Z: Array, rising_side: Array) -> bool:
    # Turn each row to face its rising side and give it length 1.
    lengths = np.sqrt(np.vecdot(Z, Z))
    Z = Z * (np.where(rising_side < 0, -1, 1) / np.where(lengths > 0, lengths, 1))[:, None]
    pinned = rising_side == 0
    total_movement = (~pinned) @ Z

    # A few rows usually settle the matter. Add those that the answer offends, until none does.
    rows = np.arange(0, len(Z), max(1, len(Z) // _ROWS_AT_A_TIME))
    while True:
        constraints = np.vstack([-Z[rows], Z[rows[pinned[rows]]]])
        result = linprog(
            -total_movement,
            A_ub=constraints,
            b_ub=np.zeros(len(constraints)),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": 1e-10},
        )
        if not result.success:
            return False
        movement = Z @ result.x
        offence = np.where(pinned, np.abs(movement), -movement)
        offenders = np.setdiff1d(np.flatnonzero(offence > 1e-11), rows)
        if not len(offenders):
            return bool(movement.max() > 1e-7 and offence.max() < 1e-9)
        worst = offenders[np.argsort(-offence[offenders])[:_ROWS_AT_A_TIME]]
        rows = np.concatenate([rows, worst])
