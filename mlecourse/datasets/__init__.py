"""The data sets of the book. CREDITS.md, beside them, says where each comes from."""

from pathlib import Path

import numpy as np
import pandas as pd

from mlecourse.datasets.versions import CHANGES, current, in_version

__all__ = ["in_version", "load", "names"]


def names() -> list[str]:
    """Return the names that `load` accepts.

    Examples
    --------
    >>> mle.datasets.names()[:3]
    ['aircondit', 'engel', 'happiness']
    """
    return list(CHANGES)


def load(name: str, version: int | None = None) -> pd.DataFrame:
    """Return a fresh copy of a bundled data set.

    Parameters
    ----------
    name : str
        One of `names`.
    version : int, optional
        For problem sheets: gives the data altered at random, the same for the same number. They
        are no longer the published data, and say nothing about the world.

    Examples
    --------
    >>> mle.datasets.load("engel").shape
    (235, 2)
    """
    if name not in CHANGES:
        raise ValueError(f"There is no data set {name!r}. Choose from: {', '.join(CHANGES)}.")
    data = pd.read_csv(next(Path(__file__).parent.glob(f"{name}.csv*")))  # some are compressed
    version = current.get() if version is None else version
    return data if version is None else CHANGES[name](data, np.random.RandomState(version))
