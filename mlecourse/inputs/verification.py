"""Hold a table that pandas has read against what is known about the file."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import listing
from mlecourse.inputs import text
from mlecourse.inputs.columns import Column, refuse_text


def verify(
    data: pd.DataFrame,
    *,
    rows: int,
    complete: int | None = None,
    numbers: Mapping[str, tuple[float, float, float]] | None = None,
    categories: Mapping[str, Sequence[Any] | int] | None = None,
) -> pd.DataFrame:
    """Check that a file was read correctly, and return the complete rows of the columns named.

    Take the facts from the codebook or the spreadsheet, and not from pandas. Column names and
    categories are matched without regard to capitals or spaces. Rows that are wholly blank are
    ignored. No text is ever turned into a number: a mismatch raises a `ValueError` with its cause.

    Parameters
    ----------
    data : DataFrame
    rows : int
        How many observations the file holds.
    complete : int, optional
        How many of them have a value in every column named. The default is all.
    numbers : dict, optional
        For each column of numbers, ``(lowest, highest, total)``: the possible range, and the
        sum of the entries that are not missing, to at least two decimals.
    categories : dict, optional
        For each column of categories, a list of them with the base first. One that is spelt in
        several ways is a tuple, such as ``("yes", "y")``. For a column that identifies groups,
        such as schools, give the number of groups instead.

    Examples
    --------
    >>> wages, members = [3.5, 4.25, None], ["Y", "no ", "yes"]
    >>> data = pd.DataFrame({"Wage": wages, "Union": members})
    >>> mle.verify(
    ...     data,
    ...     rows=3,
    ...     complete=2,
    ...     numbers={"wage": (0, 100, 7.75)},
    ...     categories={"union": ["no", ("yes", "y")]},
    ... )
       wage union
    0  3.50   yes
    1  4.25    no
    """
    numbers, categories = numbers or {}, categories or {}
    if not isinstance(data, pd.DataFrame):
        raise ValueError(f"verify takes a DataFrame, not a {type(data).__name__}.")
    is_named = isinstance(numbers, Mapping) and isinstance(categories, Mapping)
    if not (is_named and (numbers or categories)) or set(numbers) & set(categories):
        raise ValueError(
            'Name each column of the model once, as in numbers={"wage": (0, 100, 1788.05)} or '
            'categories={"union": ["no", "yes"]}.'
        )
    data = data.dropna(how="all")
    found = {name: _find(data, name) for name in [*numbers, *categories]}
    _require_aligned(data)
    if len(data) != rows:
        raise ValueError(
            f"The table has {len(data)} rows, not {rows}. Check skiprows and skipfooter, and look "
            f"for a total, a note or a second header:\n{data.to_string(max_rows=4, max_cols=8)}"
        )

    columns = {name: _numbers(found[name], name, facts) for name, facts in numbers.items()}
    columns |= {name: _categories(found[name], name, kinds) for name, kinds in categories.items()}
    table = pd.DataFrame(columns, data.index)
    kept, expected = table.dropna(), rows if complete is None else complete
    if len(kept) != expected:
        gaps = {name: count for name, count in table.isna().sum().items() if count}
        raise ValueError(
            f"{len(kept)} rows are complete, not {expected}. The numbers of gaps are {gaps}.\n"
            "If the gaps are real, say how many rows are left with complete=. If not, check "
            'na_values. A category called "None" or "NA" needs keep_default_na=False.'
        )
    return kept


def _normalised(label: Any) -> str:
    """Spell a name or a category in one way, so that 1.0 is "1" and " Young child" young_child."""
    if isinstance(label, float | np.floating) and label.is_integer():
        label = int(label)
    return "_".join(str(label).lower().split())


def _find(data: pd.DataFrame, name: str) -> pd.Series:
    # pandas calls the second of two columns with one name "wage.1".
    pattern = re.escape(_normalised(name)) + r"(_?\.1)?"
    matches = [i for i, column in enumerate(data) if re.fullmatch(pattern, _normalised(column))]
    if len(matches) > 1:
        raise ValueError(f"{name!r} could be {listing(data.columns[matches])}. Drop or rename one.")
    if not matches or _normalised(data.columns[matches[0]]) != _normalised(name):
        raise ValueError(
            f"There is no column {name!r} among {listing(data.columns[:20])}.\n"
            "If those are not the file's columns, check sep, skiprows and encoding."
        )
    return data.iloc[:, matches[0]]


def _require_aligned(data: pd.DataFrame) -> None:
    """Given one entry more than there are names, pandas takes the first for the row's label."""
    last = data.iloc[:, -1]
    if len(data) and last.isna().all() and not str(last.name).startswith("Unnamed"):
        raise ValueError(
            f"The last column, {last.name!r}, is empty. If each row of the file ends in a comma "
            "or another separator, every column has moved one place to the left: read the file "
            "with index_col=False.\nIf the column really is empty, drop it."
        )


def _numbers(entries: pd.Series, name: str, facts: Any) -> Any:
    is_triple = np.shape(facts) == (3,) and all(isinstance(fact, Real) for fact in facts)
    if not (is_triple and np.isfinite(facts[2])):
        raise ValueError(f"Give three numbers for {name!r}: (lowest, highest, total).")
    low, high, total = facts
    refuse_text(Column(name, entries.to_numpy(object), entries.index), partial(_advice, entries))
    column = Column(name, entries.astype(float).to_numpy(), entries.index)
    column.refuse(
        (column.values < low) | (column.values > high),
        f"between {low} and {high}",
        "If that is a code for a missing value, add it to na_values. If not, check decimal and "
        "thousands, and that the row is an observation.",
    )
    found = np.nansum(column.values)
    decimals = max(2, -int(Decimal(str(total)).as_tuple().exponent))
    # The total was rounded, and so was each entry if it was stored in 4 bytes, as Stata's are.
    storage = 1e-7 if entries.dtype == np.float32 else 1e-14
    slack = 10.0**-decimals / 2 + storage * np.nansum(abs(column.values))
    if not abs(found - total) <= slack < np.inf:
        raise ValueError(
            f"{name!r} adds up to {found:.{decimals}f} over {entries.count()} entries, not {total}."
            "\nCheck decimal and thousands, then look for lost, rounded or altered entries."
        )
    return column.values


def _advice(entries: pd.Series, value: Any) -> str:
    if isinstance(entries.dtype, pd.CategoricalDtype):
        return "If those are Stata's value labels, read the file with convert_categoricals=False."
    otherwise = "If that means missing, add it to na_values. If not, correct the entry."
    return text.advice(str(entries.name), value, otherwise)


def _categories(entries: pd.Series, name: str, kinds: Any) -> pd.Categorical:
    spelt = pd.Series(
        [None if pd.isna(v) else _normalised(v) or None for v in entries], dtype=object
    )
    if isinstance(kinds, int | np.integer):
        if spelt.nunique() != kinds:
            raise ValueError(
                f"{name!r} has {spelt.nunique()} groups, not {kinds}. Look for a misspelt name or "
                f"a code for missing in data[{entries.name!r}].value_counts()."
            )
        return pd.Categorical(spelt)
    if isinstance(kinds, str) or not isinstance(kinds, Sequence):
        raise ValueError(f'List the categories of {name!r} in order, as in ["no", "yes"].')
    spellings = [kind if isinstance(kind, tuple | list) else (kind,) for kind in kinds]
    meaning = {_normalised(spelling): kind[0] for kind in spellings for spelling in kind}
    if len(meaning) < sum(len(set(map(_normalised, kind))) for kind in spellings):
        raise ValueError(f"Two categories of {name!r} differ at most in capitals or spaces.")
    Column(name, entries.to_numpy(object), entries.index).refuse(
        (spelt.notna() & ~spelt.isin(list(meaning))).to_numpy(),
        f"one of {listing([kind[0] for kind in spellings])}",
        'List it as a category, or as another spelling of one, as in ("yes", "y"). If it means '
        "missing, add it to na_values. If its letters look wrong, check encoding.",
    )
    return pd.Categorical([meaning.get(v) for v in spelt], [kind[0] for kind in spellings])
