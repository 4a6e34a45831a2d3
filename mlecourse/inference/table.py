"""Show a fit as a table, in a terminal or a notebook."""

import warnings
from html import escape

import numpy as np

from mlecourse.common import Array, listing
from mlecourse.inference import intervals
from mlecourse.inference.clustering import describe_one_cluster
from mlecourse.inference.hypotheses import tests_of_zero
from mlecourse.inference.methods import choose_method, needs_profile
from mlecourse.inference.solution import Solution

MEASURES = {"r2": "R²", "pseudo_r2": "pseudo-R²"}
_COVARIANCES = {
    "classical": "classical, from s²",
    "hessian": "Hessian",
    "opg": "outer product of the scores",
}


def as_text(solution: Solution) -> str:
    """Return the table as aligned text."""
    rows, notes = _contents(solution)
    return "\n".join([*_heading(solution), "", *aligned(rows), "", *notes])


def as_html(solution: Solution) -> str:
    """Return the table as HTML."""
    return html(_heading(solution), *_contents(solution))


def aligned(rows: list[list[str]]) -> list[str]:
    """Return lines of text, with names to the left and the other cells to the right."""
    first, *widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in rows
    ]


def html(heading: list[str], rows: list[list[str]], notes: list[str]) -> str:
    """Return a table whose first row and column are headings. Every string stays text."""
    head, *body = [[escape(cell).replace("\n", "<br>") for cell in row] for row in rows]
    top = "".join(f'<th scope="col">{name or "parameter"}</th>' for name in head)
    lines = "".join(
        f'<tr><th scope="row">{name}</th><td>{"</td><td>".join(cells)}</td></tr>'
        for name, *cells in body
    )
    title = "<p><strong>{}</strong><br>{}</p>".format(*map(escape, heading)) if heading else ""
    # The classes stop MathJax from reading dollar signs in a column's name as mathematics.
    return (
        f'<div class="mle-fit tex2jax_ignore mathjax_ignore">{title}'
        f'<table class="dataframe"><thead><tr>{top}</tr></thead><tbody>{lines}</tbody></table>'
        f"<p>{'<br>'.join(map(escape, notes))}</p></div>"
    )


def _heading(solution: Solution) -> list[str]:
    facts = [f"n = {solution.model.nobs:,}", f"log-likelihood = {solution.loglik:,.3f}"]
    summaries = solution.summaries
    facts += [f"{MEASURES[name]} = {summaries[name]:.4f}" for name in MEASURES if name in summaries]
    return [solution.model.title, ", ".join(facts)]


def _contents(solution: Solution) -> tuple[list[list[str]], list[str]]:
    method, low, high = _quick_intervals(solution)
    statistics, pvalues, letter = tests_of_zero(solution)
    rows = [["", "estimate", "std. error", letter, "p-value", "95% low", "95% high"]]
    for j, name in enumerate(solution.model.names):
        estimate, se = solution.theta[j], solution.covariance.se[j]
        # Enough digits to tell the limits from the estimate.
        digits = int(np.clip(np.log10(abs(estimate) / se + 1) + 3, 5, 15)) if se > 0 else 5
        if j in solution.held:
            rows.append([name, _number(estimate, digits), "fixed", "", "", "", ""])
            continue
        i = solution.free.index(j)
        error = "boundary" if solution.on_boundary[i] else _number(se, 5)
        limits = [_number(limit[i], digits) for limit in (low, high)]
        rows.append(
            [name, _number(estimate, digits), error, *_test(statistics[j], pvalues[j]), *limits]
        )
    if np.isnan(pvalues).all():
        rows = [row[:3] + row[5:] for row in rows]
    return rows, _notes(solution, method)


def _notes(solution: Solution, method: str) -> list[str]:
    errors = _COVARIANCES.get(solution.cov, solution.cov)
    if solution.cov == "cluster":
        errors = f"clustered, in {solution.cluster_count:,} groups"
    notes = [f"Standard errors: {errors}. Intervals: {method}."]
    if solution.clusters is not None:
        notes.append("t and the intervals use the jackknife, leaving out each cluster in turn.")
    if names := solution.covariance.names_on_one_cluster:
        subject = listing(names) if len(names) < 4 else f"{len(names)} coefficients"
        notes += describe_one_cluster(subject).splitlines()
    return notes + solution.maximum.note.splitlines()


def _quick_intervals(solution: Solution) -> tuple[str, Array, Array]:
    """Return the default intervals, but spare the many refits of a profile if Wald's will serve."""
    try:
        method = choose_method(solution, None, intervals.METHODS)
        if method == "profile" and not (needs_profile(solution) or solution.on_boundary.any()):
            label = "Wald (confint() gives profile intervals)"
            return label, *intervals.limits(solution, 0.025, "wald")
        with warnings.catch_warnings(action="ignore"):  # the table's own note tells of other peaks
            return method.replace("wald", "Wald"), *intervals.limits(solution, 0.025, method)
    except ValueError:
        absent = np.full(len(solution.free), np.nan)
        return "not available (confint() says why)", absent, absent


def _test(statistic: float, pvalue: float) -> list[str]:
    if np.isnan(pvalue):
        return ["", ""]
    shown = f"{statistic:.2f}" if abs(statistic) < 1e4 else f"{statistic:.2g}"
    return [shown, f"{pvalue:.3f}" if pvalue >= 0.001 else "<0.001"]


def _number(value: float, digits: int) -> str:
    if np.isnan(value):
        return ""
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".rstrip(".") if value else "0"
