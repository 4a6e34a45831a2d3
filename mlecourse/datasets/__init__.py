"""The data sets of the book. CREDITS.md, beside them, says where each comes from."""

from importlib.resources import as_file, files

import pandas as pd

_FILES = {
    "aircondit": "aircondit.csv",
    "engel": "engel.csv",
    "happiness": "happiness.csv",
    "horse_kicks": "horse_kicks.csv",
    "leukaemia": "leukaemia.csv",
    "longley": "longley.csv",
    "mroz": "mroz.csv",
    "nyse": "nyse.csv",
    "rand_hie": "rand_hie.csv.gz",
    "strikes": "strikes.csv",
    "travel": "travel.csv",
    "us_macro": "us_macro.csv",
    "young_men": "young_men.csv",
}


def names() -> list[str]:
    """Return the names that `load` accepts.

    Examples
    --------
    >>> names()[:3]
    ['aircondit', 'engel', 'happiness']
    """
    return list(_FILES)


def load(name: str) -> pd.DataFrame:
    """Return a fresh copy of a bundled data set.

    Examples
    --------
    >>> load("engel").shape
    (235, 2)
    """
    if name not in _FILES:
        raise ValueError(f"There is no data set {name!r}. Choose from: {', '.join(_FILES)}.")
    with as_file(files(__name__) / _FILES[name]) as path:
        return pd.read_csv(path)
