"""Explain why a column holds something other than numbers."""

import re
from typing import Any

import pandas as pd

_MISSING_MARKERS = {"", ".", "..", "...", "-", "--", "–", "—", "?", ":", "*", "missing", "none"}
_MISSING_MARKERS |= {"na", "n/a", "n.a.", "#n/a", "nan", "null", "#null!", "#div/0!", "#value!"}
_YES_AND_NO = [("yes", "no"), ("y", "n"), ("true", "false")]
_SUMMARY_ROWS = {"total", "totals", "subtotal", "grand total", "sum", "mean", "average"}
_DECORATED_NUMBER = r"[-+−($€£\s]*[.,]?\d[\d\s.,'’]*(e[-+]?\d+)?[%$€£)\s]*"
WRITTEN_NUMBER = r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*"
# The first pattern that fits is taken.
_COMMAS = {
    r"[1-9]\d{0,2},\d{3}": 'either a decimal comma (read the file with decimal=",") or a comma '
    'between thousands (read it with thousands=",")',
    r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?": 'a comma between thousands: read the file with thousands=","',
    r"\d*,\d+(e[-+]?\d+)?": 'a decimal comma: read the file with decimal=","',
    r"\d{1,3}(\.\d{3})+,\d+": 'a decimal comma: read the file with decimal="," and thousands="."',
}


def holds_words(values: pd.Series) -> bool:
    """Say whether a column is text that names categories, rather than numbers gone wrong."""
    if values.dtype.kind not in "OUS":
        return False
    entries = [
        v for v in values.dropna().unique() if str(v).strip().lower() not in _MISSING_MARKERS
    ]
    words = sum(isinstance(v, str) and not re.fullmatch(_DECORATED_NUMBER, v) for v in entries)
    return words > len(entries) / 2


def advice(name: str, value: Any, otherwise: str = "") -> str:
    """Return the likely cause of a value that is not a number and its mend, or `otherwise`."""
    if not isinstance(value, str):
        return (
            "Each entry must be one real number. Turn dates and time spans into numbers first, "
            "for example with (end - start) / pd.Timedelta(days=1)."
        )
    word, column = value.strip().lower(), f"data[{name!r}]"
    if word in _MISSING_MARKERS:
        return (
            "That looks like a missing-value marker. Read the file with "
            f"na_values=[{value!r}], then drop the incomplete rows."
        )
    if word == name.strip().lower() or word.rstrip(":") in _SUMMARY_ROWS:
        return "That row looks like a header or a total, not an observation. Remove it."
    if re.fullmatch(WRITTEN_NUMBER, word):
        # pd.to_numeric would turn 1.234, written for 1234, into a wrong number without a word.
        return (
            "The numbers are stored as text. If a point separates thousands (1.234 for 1234), read "
            f'the file with thousands="." and decimal=",". If not, use pd.to_numeric({column}).'
        )
    for pattern, cause in _COMMAS.items():
        if re.fullmatch(f"[-+]?{pattern}", word):
            return (
                f"That looks like {cause}.\nIf you did, some other entry has kept the whole column "
                'as text. Look for a marker such as "." and add it to na_values.'
            )
    for yes, no in _YES_AND_NO:
        if word in (yes, no):
            return (
                "Code the answers as 1 and 0, for example with "
                f'{column}.str.strip().str.lower().map({{"{yes}": 1, "{no}": 0}}).\n'
                "Any other spelling would become missing, so look at .value_counts() first."
            )
    if not re.fullmatch(_DECORATED_NUMBER, word):
        return otherwise or (
            f"If the column holds categories, write C({name}) in a formula, or make dummies with "
            f"pd.get_dummies(data, columns=[{name!r}], drop_first=True). For an outcome of 0 or 1, "
            f"use {column} == {value!r}. Otherwise correct that entry."
        )
    symbols = "".join(sorted(set(re.sub(r"[-+\de.,]", "", word))))
    if not symbols or set(symbols) & set("(−"):
        return (
            "That looks like a number with an unusual sign or separator. Rewrite those with "
            f"{column}.str.replace, then convert with pd.to_numeric."
        )
    return (
        "That is a number with a symbol in it. Remove the symbol after reading the file:\n"
        f"{column} = pd.to_numeric({column}.replace({f'[{symbols}]'!r}, '', regex=True))\n"
        "Put any separator of thousands in the square brackets too, and turn a decimal comma "
        "into a point. This leaves 5% as 5, where a spreadsheet's sum takes 0.05."
    )
