"""Show a fit as a table, in a terminal or a notebook."""

from html import escape

import numpy as np

from mlecourse.statistics._common import Array, listing
from mlecourse.statistics._inference import intervals
from mlecourse.statistics._inference.solution import Solution

_COLUMNS = ["", "estimate", "std. error", "95% low", "95% high"]
_COVARIANCES = {
    "classical": "classical, from s²",
    "hessian": "Hessian",
    "opg": "outer product of the scores",
    "sandwich": "sandwich",
}


def as_text(solution: Solution) -> str:
    """Return the table as aligned text."""
    rows, note = _contents(solution)
    widths = [max(len(row[i]) for row in [_COLUMNS, *rows]) for i in range(len(_COLUMNS))]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in [_COLUMNS, *rows]
    ]
    return "\n".join([solution.model.title, _summary(solution), "", *lines, "", note])


def as_html(solution: Solution) -> str:
    """Return the table as HTML."""
    rows, note = _contents(solution)
    head = "".join(f'<th scope="col">{name or "parameter"}</th>' for name in _COLUMNS)
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th><td>{"</td><td>".join(cells)}</td></tr>'
        for name, *cells in rows
    )
    # The classes stop MathJax from reading dollar signs in a column's name as mathematics.
    return (
        '<div class="mle-fit tex2jax_ignore mathjax_ignore">'
        f"<p><strong>{escape(solution.model.title)}</strong><br>{_summary(solution)}</p>"
        f'<table class="dataframe"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
        f"<p>{note}</p></div>"
    )


def describe_boundary(solution: Solution) -> str:
    """Return the warning for an estimate on the edge of the parameter space."""
    if np.isinf(solution.loglik):
        return (
            "The fit is perfect: every residual is zero, so the estimate of 'sigma2' is on the "
            "boundary, 0, and the likelihood is infinite. Is y constant, or computed from X?"
        )
    return (
        f"The estimate of {listing(solution.boundary_names())} is on the boundary of the parameter "
        "space, where a standard error means nothing. Use confint() to see the uncertainty."
    )


def _summary(solution: Solution) -> str:
    return f"n = {solution.model.nobs:,}, log-likelihood = {solution.loglik:,.3f}"


def _contents(solution: Solution) -> tuple[list[list[str]], str]:
    method, low, high = _quick_intervals(solution)
    rows = []
    for j, name in enumerate(solution.model.names):
        estimate, se = solution.theta[j], solution.se[j]
        # Enough digits to tell the limits from the estimate.
        digits = 5 if se == 0 else int(np.clip(np.log10(abs(estimate) / se + 1) + 3, 5, 15))
        if j in solution.held:
            rows.append([name, _number(estimate, digits), "fixed", "", ""])
            continue
        i = solution.free.index(j)
        error = "boundary" if solution.on_boundary[i] else _number(se, 5)
        limits = [_number(limit[i], digits) for limit in (low, high)]
        rows.append([name, _number(estimate, digits), error, *limits])
    return rows, f"Standard errors: {_COVARIANCES[solution.cov]}. Intervals: {method}."


def _quick_intervals(solution: Solution) -> tuple[str, Array, Array]:
    """Return the default intervals, but spare the many refits of a profile if Wald's will serve."""
    method = intervals.choose_method(solution, None)
    if method == "profile":
        low, high = intervals.limits(solution, 0.025, "wald")
        least, most = np.array(solution.model.bounds)[solution.free].T
        if np.all((least < low) & (high < most)):
            return "Wald (confint() gives profile intervals)", low, high
    try:
        return method.replace("wald", "Wald"), *intervals.limits(solution, 0.025, method)
    except ValueError:
        absent = np.full(len(solution.free), np.nan)
        return "not available (confint() says why)", absent, absent


def _number(value: float, digits: int) -> str:
    if np.isnan(value):
        return ""
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".rstrip(".") if value else "0"
