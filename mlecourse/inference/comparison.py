"""Several fits side by side, as in a paper."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlecourse.inference import table
from mlecourse.inference.fit import Fit
from mlecourse.inputs.options import compact, read_count, spellings

_STARS = (0.1, 0.05, 0.01)
# Plain LaTeX has these only in mathematics, and parameters and categories are often named in them.
_SYMBOLS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩϵϕ≤≥≠"
_SYMBOL_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega epsilon phi "
    "leq geq neq"
)
_LATEX = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[]*"}  # or the \\ before them would swallow them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "²": "$^2$", "\n": " "}
    | {symbol: f"$\\{name}$" for symbol, name in zip(_SYMBOLS, _SYMBOL_NAMES.split(), strict=True)}
    | {symbol: f"$_{digit}$" for digit, symbol in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {"−": "$-$"}
)


class _Entry(NamedTuple):
    is_fixed: bool
    estimate: float
    se: float
    pvalue: float


class Comparison:
    """The table that `compare` returns. It prints as text, and shows as HTML in a notebook."""

    def __init__(self, fits: Mapping[str, Fit], digits: int, stars: bool) -> None:
        self._head = ["", *fits]
        rows = _rows(list(fits.values()))
        self._body = []
        # Coefficients first, and parameters such as a variance after them.
        for name in sorted(rows, key=lambda name: not any(map(_is_coefficient, rows[name]))):
            least = min((entry.se for entry in rows[name] if entry and entry.se > 0), default=1)
            places = max(digits, 1 - int(np.floor(np.log10(least))))
            style = f".{places}f" if places < 10 + digits else f".{digits}e"
            estimates, errors = zip(*(_cells(e, style, stars) for e in rows[name]), strict=True)
            self._body += [[name, *estimates], ["", *errors]]
        facts = [_facts(fit) for fit in fits.values()]
        self._foot = [
            [label, *(fact.get(label, "") for fact in facts)]
            for label in ["n", "clusters", "log-likelihood", *table.MEASURES.values(), "errors"]
            if any(label in fact for fact in facts)
        ]
        self._notes = ["Standard errors in brackets."]
        if stars:
            self._notes.append("* p < 0.1, ** p < 0.05, *** p < 0.01.")
        if any(fit.se.isna().any() for fit in fits.values()):
            self._notes.append("(none): an estimate that rests on one cluster has no error.")
        titles: dict[str, list[str]] = {}
        for label, fit in fits.items():
            titles.setdefault(fit.model.title, []).append(label)
        # A regression's title names its outcome, which the table does not show.
        self._notes += [
            f"{', '.join(labels)}: {title}." for title, labels in titles.items() if " of " in title
        ]

    def to_frame(self) -> pd.DataFrame:
        """Return the cells as text, with each standard error in the row below its estimate."""
        rows = self._body + self._foot
        return pd.DataFrame([row[1:] for row in rows], [row[0] for row in rows], self._head[1:])

    def to_latex(self) -> str:
        """Return a LaTeX `tabular`, as text to print or to save.

        It needs no package, unless a name has letters that plain LaTeX lacks, such as ą or Д.
        """

        def line(row: list[str], numbers: bool = True) -> str:
            name, *cells = [cell.translate(_LATEX) for cell in row]
            if numbers:
                cells = [cell.replace("-", "$-$").replace("{*}", "*") for cell in cells]
            return " & ".join([name, *cells]) + r" \\"

        columns, rule = len(self._head), r"\hline"
        notes = [
            rf"\multicolumn{{{columns}}}{{l}}{{{n.translate(_LATEX)}}} \\" for n in self._notes
        ]
        begin = rf"\begin{{tabular}}{{l{'c' * (columns - 1)}}}"
        lines = [begin, rule, line(self._head, False), rule, *map(line, self._body), rule]
        return "\n".join([*lines, *map(line, self._foot), rule, *notes, r"\end{tabular}", ""])

    def __repr__(self) -> str:
        rows = [self._head, *self._body, [""] * len(self._head), *self._foot]
        return "\n".join([*table.aligned(rows), "", *self._notes])

    def _repr_html_(self) -> str:
        # An estimate and its error share a cell, which keeps the table short.
        pairs = zip(self._body[::2], self._body[1::2], strict=True)
        body = [[a[0], *map("{}\n{}".format, a[1:], b[1:])] for a, b in pairs]
        return table.html([], [self._head, *body, *self._foot], self._notes)


def compare(
    *fits: Any, names: Sequence[str] | None = None, digits: int = 3, stars: bool = False
) -> Comparison:
    """Set fits side by side, with standard errors in brackets.

    Parameters
    ----------
    *fits : Fit
        The fits, or one dict of them by heading.
    names : list of str, optional
        The headings. The default is (1), (2), ...
    digits : int
        Decimal places. A row gets more if it needs them to show two digits of a standard error.
    stars : bool
        Whether to mark p-values below 0.1, 0.05 and 0.01.

    Examples
    --------
    >>> workers = mle.datasets.load("mroz").dropna()
    >>> short = mle.Linear("lwage ~ educ", workers).fit()
    >>> long = mle.Linear("lwage ~ educ + exper", workers).fit()
    >>> mle.compare(short, long).to_frame().iloc[2:6]
               (1)       (2)
    educ     0.109     0.109
           (0.014)   (0.014)
    exper             0.0157
                    (0.0040)
    """
    if len(fits) == 1 and isinstance(fits[0], Mapping):
        fits, names = tuple(fits[0].values()), names or list(fits[0])
    elif len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = tuple(fits[0])
    if not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise ValueError("compare takes one or more results of model.fit(). Is a .fit() missing?")
    headings = [f"({i + 1})" for i in range(len(fits))] if names is None else [*map(str, names)]
    if len(headings) != len(fits) or len(set(headings)) < len(fits):
        raise ValueError(f"names must give a different heading to each of the {len(fits)} fits.")
    digits = read_count(digits, "digits", most=15)
    return Comparison(dict(zip(headings, fits, strict=True)), digits, bool(stars))


def _rows(fits: list[Fit]) -> dict[str, list[_Entry | None]]:
    """Return each parameter's entry in each fit, under its first name, so that b:a joins a:b."""
    rows: dict[str, list[_Entry | None]] = {}
    first_names: dict[str, str] = {}  # of the interactions so far, by each of their spellings
    for i, fit in enumerate(fits):
        for name, *numbers in zip(fit.model.names, fit.params, fit.se, fit.pvalues, strict=True):
            first = first_names.get(compact(name), name)
            if ":" in name:
                first_names |= dict.fromkeys(spellings(name), first)
            row = rows.setdefault(name if first in fit.model.names else first, [None] * len(fits))
            row[i] = _Entry(name in fit.fixed, *numbers)
    return rows


def _is_coefficient(entry: _Entry | None) -> bool:
    """Say whether a parameter has a p-value, or lacks one only for want of a clustered error."""
    return entry is not None and (np.isnan(entry.se) or not np.isnan(entry.pvalue))


def _cells(entry: _Entry | None, style: str, stars: bool) -> tuple[str, str]:
    if entry is None:
        return "", ""
    if entry.se == 0:
        return f"{entry.estimate:.6g}", "(fixed)" if entry.is_fixed else "(none)"
    marks = "".join("*" for level in _STARS if stars and entry.pvalue < level)
    return f"{entry.estimate:{style}}{marks}", f"({entry.se:{style}})" if entry.se > 0 else "(none)"


def _facts(fit: Fit) -> dict[str, str]:
    facts = {"n": f"{fit.nobs:,}", "log-likelihood": f"{fit.loglik:.2f}", "errors": fit.cov_type}
    if fit.clusters:
        facts["clusters"] = f"{fit.clusters:,}"
    for name, label in table.MEASURES.items():
        if hasattr(fit, name):
            facts[label] = f"{getattr(fit, name):.3f}"
    return facts
