"""Read which category or cluster each row belongs to."""

import re
from contextlib import suppress
from datetime import datetime
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array
from mlecourse.inputs.columns import Column, align, column_of, refuse_gaps


def read_categories(data: Any, name: str) -> Array:
    """Return a column of categories, which must have no gaps and one way to write each."""
    series = pd.Series(data)
    distinct = series.dropna().unique().tolist() if series.dtype.kind == "O" else []
    blanks = [value for value in distinct if str(value).strip() in ("", ".")]
    column = Column(name, series.to_numpy(), series.index)
    refuse_gaps(column, (series.isna() | series.isin(blanks)).to_numpy())
    # Whether a date is "1/2/2020", or a spreadsheet's day 43832, cannot be known.
    for value in distinct:
        if _kind(value) is not _kind(distinct[0]):
            raise ValueError(
                f"{name!r} holds values of different types, such as {distinct[0]!r} and {value!r}, "
                "so one thing could count as two categories.\nGive them one type, with "
                f"pd.to_numeric(data[{name!r}]), pd.to_datetime or, for codes, .astype(str)."
            )
    seen: dict[str, Any] = {}
    for value in distinct:
        if (earlier := seen.setdefault(_meaning(value), value)) is not value:
            raise ValueError(
                f"{name!r} holds both {earlier!r} and {value!r}, which would be two categories.\n"
                f"To make them one, use pd.to_numeric(data[{name!r}]) for numbers, pd.to_datetime "
                "for dates, or .str.strip().str.lower() for words. If they do differ, use "
                f"data[{name!r}].factorize()[0]."
            )
    return column.values


def _kind(value: Any) -> type:
    """Return the widest type within which two spellings of one thing can be recognised."""
    if isinstance(value, Number | str):  # a spreadsheet gives codes such as 101 and "A7" together
        return str
    return datetime if isinstance(value, datetime) else type(value)


def _meaning(value: Any) -> str:
    """Spell a category in one way: "007" as "7", "Farm " as "farm", and a day as its midnight."""
    word = str(value).strip()
    if whole_number := re.fullmatch(r"(-?)0*(\d+)(?:\.0*)?", word):
        return "".join(whole_number.groups())
    if word[4:5] == word[7:8] == "-":  # or Python would read a code such as "20200101a12" as a time
        with suppress(ValueError):
            return str(datetime.fromisoformat(word)).removesuffix("+00:00")
    # Codes such as "a1" and "A1" may well differ, but words do not.
    return word.casefold() if len(word) > 2 and word.replace(" ", "").isalpha() else word


def read_clusters(
    groups: Any,
    data: pd.DataFrame | None,
    rows: int,
    row_labels: pd.Index | None,
    weights: Array | None,
    coefficients: int,
) -> Array:
    """Number each row's cluster from 0."""
    groups = column_of(data, groups) if isinstance(groups, str) else groups
    if np.ndim(groups) != 1 or (len(groups) < 3 and isinstance(next(iter(groups), 0), str)):
        raise ValueError(
            "groups must be one column, or its name. Two-way clusters are not offered."
        )
    name = str(getattr(groups, "name", None) or "groups")
    labels = groups.index if isinstance(groups, pd.Series) else None
    sample = Column("the sample", np.arange(rows), row_labels)
    values = align([sample, Column(name, read_categories(groups, name), labels)])[1].values
    observed = slice(None) if weights is None else weights > 0
    clusters = np.zeros(rows, int)
    clusters[observed], distinct = pd.factorize(values[observed])
    # The clusters' scores add up to zero, so G of them vary in only G − 1 directions. That is
    # tolerable with a dummy for each of many clusters, but not with a handful.
    if len(distinct) < (fewest := min(max(coefficients, 1) + 1, 10)):
        raise ValueError(
            f"Too few clusters: {name!r} has {len(distinct)}, and this model needs at least "
            f"{fewest}.\nClustered errors are trustworthy only with some dozens."
        )
    return clusters
