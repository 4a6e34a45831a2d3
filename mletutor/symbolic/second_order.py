"""The argument of step 5, from the second-order condition and the boundary."""

import math

import numpy as np
import sympy as sp

from mletutor.symbolic.density import Array, Unknown
from mletutor.symbolic.evaluation import number, signs_of
from mletutor.symbolic.layout import equation, figures
from mletutor.symbolic.sampling import Sample
from mletutor.symbolic.sums import Exprs, factored, masked, statistics, totals, with_sums_split
from mletutor.symbolic.work import Work
from mletutor.wording import paragraphs


def argument_for(work: Work, roots: Exprs) -> str:
    """Why a stationary point is the maximum. `roots` are all the condition's, if it has any."""
    unknown = work.focus
    name, hat = unknown.tex, unknown.hat
    is_concave = _is_concave(work)
    if is_concave:
        shape = (
            rf"This is negative at *every* ${name}$ in its range, so $\ell$ is strictly concave. "
            f"It climbs to ${hat}$ and never rises again."
        )
    elif len(roots) == 1:
        shape = paragraphs(
            _at_the_estimate(work),
            rf"So ${hat}$ is a peak. The condition has no other solution in the range, so $\ell$ "
            "rises all the way to it and falls ever after.",
        )
    else:
        shape = (
            f"This need not be negative at every ${name}$, so there may be more than one peak. "
            r"For your own sample, check its sign at the estimate, and plot $\ell$."
        )
    low, high = (_at_an_end(work, unknown, side) for side in (-1, 1))
    is_finite = None in (low, high)
    low, high = (end or r"$\ell$ stays finite" for end in (low, high))
    ends = [
        rf"As ${name} \to {_limit(a)}$, {b}." for a, b in ((unknown.low, low), (unknown.high, high))
    ]
    ends = [f"Towards either of them, {low}."] if low == high else ends
    verdict = "Neither end can compete"
    if is_finite:
        verdict += " with a peak inside the range"
    verdict += f", so ${hat}$ is the global maximum." if is_concave or len(roots) == 1 else "."
    if is_finite and not roots:
        verdict += (
            " If a sample's condition has no solution inside the range, the likelihood is highest "
            "at the end that the score points to."
        )
    elif work.is_constrained and not work.at_ends:  # or else the estimator has said so
        verdict += (
            " But for some samples the condition has no solution inside the range. The likelihood "
            "is then highest at the end that the score points to."
        )
    boundary = " ".join(["That leaves the ends of the range.", *ends, verdict])
    return paragraphs(shape, boundary, *_extreme_samples(work, roots), work.recipe.caveat)


def _is_concave(work: Work) -> bool:
    """Whether no observation, however far out, curves the log-likelihood upwards anywhere."""
    density, unknown = work.density, work.focus
    trials = [sample.at({}) for sample in work.simulated]
    if work.is_plain or density.categories:
        trials.append(density.outcomes(trials[0], 241))
    for values in trials:
        if 1 in signs_of(work.curvature, {**values, unknown.name: unknown.across()}):
            return False
    return True


def _at_the_estimate(work: Work) -> str:
    """Use the first-order condition to take a sum out of the second derivative."""
    unknown, tex = work.focus, work.tex
    opening = f"This is not negative at every ${unknown.tex}$, so look at the estimate."
    condition = with_sums_split(sp.Add(*totals(work.score)), unknown.symbol)
    curvature = with_sums_split(sp.Add(*totals(work.curvature)), unknown.symbol)
    stand_in = sp.Symbol("_")
    for statistic in statistics(curvature):
        linear = condition.xreplace({statistic: stand_in})
        slope = masked(lambda a: a.diff(stand_in), linear)
        if slope == 0 or slope.has(stand_in):
            continue
        there = factored(-linear.xreplace({stand_in: 0}) / slope)
        simpler = factored(curvature.xreplace({statistic: there}))
        label = rf"\ell''({unknown.hat})"
        return paragraphs(
            f"{opening} There the first-order condition gives "
            f"${tex(statistic)} = {tex.inline(there, hats=True)}$, and so",
            equation(label, f"{tex(simpler, hats=True)} < 0"),
        )
    return f"{opening} There it is negative."


def _limit(end: float) -> str:
    return figures(end) if math.isfinite(end) else r"\infty" if end > 0 else r"-\infty"


def _at_an_end(work: Work, unknown: Unknown, side: int) -> str | None:
    """Which term takes the log-likelihood down to −∞ at one end. None if it stays finite."""
    terms = totals(work.density.logs)
    changes = np.array([_changes(terms, sample, unknown, side) for sample in work.simulated])
    if not np.all(changes.sum(axis=1) < -1):
        return None
    falling = set(changes.argmin(axis=1))
    if len(falling) > 1 or work.recipe.caveat:
        return r"$\ell$ goes to $-\infty$"
    outweighs = ", faster than the rest can rise" if changes.max() > 1 else ""
    return rf"the term ${work.tex.inline(terms[falling.pop()])}$ goes to $-\infty${outweighs}"


def _changes(terms: Exprs, sample: Sample, unknown: Unknown, side: int) -> Array:
    """How each term changes on the way to one end, as far out as they can all be worked."""
    for reach in (24, 12, 6, 3):
        at = unknown.along(side * np.array([reach / 2, reach]))
        heights = [[number(term, sample.at({unknown.name: a})) for a in at] for term in terms]
        if np.isfinite(heights).all():
            break
    return np.diff(heights).ravel()


def _extreme_samples(work: Work, roots: Exprs) -> list[str]:
    """What happens when every observation is at one end of the support."""
    density, unknown, usual = work.density, work.focus, work.simulated[0]
    found: list[str] = []
    low, high = density.ends({})
    for end in (low, 0, high) if density.discrete and low < 0 < high else (low, high):
        columns = {**usual.columns, density.outcome.name: np.full(usual.size, end)}
        sample = Sample(columns, usual.estimate)
        if not (density.discrete or end == 0) or not np.isfinite(density.log(sample.at({}))).all():
            continue
        signs = signs_of(totals(work.score), sample.at({unknown.name: unknown.across()}))
        if len(signs) == 1:
            (side,) = signs
            found.append(
                f"If every ${work.tex(density.outcome)}$ is {figures(end)}, the score is "
                f"{'positive' if side > 0 else 'negative'} throughout"
                + (". " if found else ", and the condition has no solution. ")
                + _at_the_edge(work, sample, side, roots)
            )
    if found and not density.discrete:
        found[-1] += " Such a sample has probability zero, unless the data are rounded."
    if len(found) == 1:
        found.insert(0, "One kind of sample needs its own argument.")
    return [" ".join(found)]


def _at_the_edge(work: Work, sample: Sample, side: int, roots: Exprs) -> str:
    unknown = work.focus
    name, edge = unknown.tex, unknown.high if side > 0 else unknown.low
    if math.isinf(edge) or _changes(totals(work.density.logs), sample, unknown, side).sum() > 1:
        return rf"The likelihood rises for ever as ${name} \to {_limit(edge)}$, with no maximum."
    agrees = len(roots) == 1 and math.isclose(number(roots[0], sample.at({})), edge, abs_tol=1e-12)
    ending = ", which the formula also gives." if agrees else "."
    return f"The likelihood is then highest on the boundary, at ${name} = {figures(edge)}${ending}"
