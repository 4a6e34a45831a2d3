"""Alter a data set at random, so that each student has numbers of their own.

A version has the rows, columns and group sizes that the book's statements speak of. Draws come from
`RandomState`, whose stream never changes, since student and grader may have different NumPys.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd
from numpy.random import RandomState

Change = Callable[[pd.DataFrame, RandomState], pd.DataFrame]

current: ContextVar[int | None] = ContextVar("version", default=None)


@contextmanager
def in_version(version: int) -> Iterator[None]:
    """Within this block or decorated function, `load` gives that version of every data set."""
    token = current.set(version)
    try:
        yield
    finally:
        current.reset(token)


def _resampled(within: str | None = None) -> Change:
    """Independent rows are drawn again with replacement, each from its own group."""

    def change(data: pd.DataFrame, random: RandomState) -> pd.DataFrame:
        groups = data[within].to_numpy() if within else np.zeros(len(data))
        rows = np.arange(len(data))
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            rows[members] = random.choice(members, len(members))
        return data.iloc[rows].reset_index(drop=True)

    return change


def _disturbed(*columns: str, by: float, drifting: bool = False) -> Change:
    """Where the rows must stay as they are, values are multiplied by noise of relative size `by`.

    Noise in the level of a series would reverse itself a period later, so there it accumulates.
    """

    def change(data: pd.DataFrame, random: RandomState) -> pd.DataFrame:
        for column in columns:
            noise = random.normal(0, by, len(data))
            values = data[column] * np.exp(noise.cumsum() if drifting else noise)
            whole = data[column].dtype.kind == "i"
            data[column] = np.ceil(values).astype(data[column].dtype) if whole else values.round(4)
        return data

    return change


def _more_kicks(data: pd.DataFrame, random: RandomState) -> pd.DataFrame:
    """Resampled counts this small have so few totals that classmates would share an answer."""
    return data.assign(deaths=data["deaths"] + random.poisson(random.uniform(0, 3), len(data)))


# Every data set of the book.
CHANGES: dict[str, Change] = {
    "aircondit": _resampled(within="aircraft"),
    "engel": _disturbed("foodexp", by=0.15),
    "happiness": _resampled(within="workstat"),
    "horse_kicks": _more_kicks,
    "leukaemia": _disturbed("weeks", by=0.2),
    "longley": _disturbed("totemp", by=0.005),
    "mroz": _resampled(within="inlf"),
    "nyse": _disturbed("price", by=0.007, drifting=True),
    "pensions": _disturbed("age", "educ", "wealth89", by=0.1),
    "rand_hie": _resampled(),
    "rand_people": _disturbed("visits", by=0.2),
    "recidivism": _resampled(within="cens"),
    "strikes": _resampled(),
    "travel": _resampled(within="mode"),
    "treasury_bills": _disturbed("r3", by=0.03, drifting=True),
    "us_macro": _disturbed("realgdp", "unemp", "cpi", by=0.003, drifting=True),
    "young_men": _disturbed("lwage", by=0.1),
}
