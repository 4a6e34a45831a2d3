"""Step 5: the second-order condition and the boundary."""

import math

import numpy as np
import sympy as sp

from mlecourse.checking.derivations._symbolic import mistakes
from mlecourse.checking.derivations._symbolic.density import Unknown, spread
from mlecourse.checking.derivations._symbolic.layout import equation, figures, paragraphs
from mlecourse.checking.derivations._symbolic.likelihood import hint_for, rules_used, slope_sign
from mlecourse.checking.derivations._symbolic.notation import letter
from mlecourse.checking.derivations._symbolic.sums import (
    Expr,
    Terms,
    derivative,
    factored,
    masked,
    number,
    opened,
    statistics,
    totals,
    value,
)
from mlecourse.checking.derivations._symbolic.work import Work


def add_curvature(work: Work, argument: str) -> Terms:
    """Add the second derivative, followed by the `argument` that the peak is the highest."""
    unknown = work.focus
    slopes = derivative(work.density.logs, unknown.symbol)
    curvature, sign = totals(derivative(slopes, unknown.symbol)), slope_sign(work, unknown, 2)
    work.add(
        "curvature",
        "formula",
        "Second derivative",
        prompt=f"Find the second derivative, ${sign}$.",
        hint=f"Differentiate the score. {hint_for(work, slopes, unknown.symbol)}",
        solution=paragraphs(
            "**Step 5. The second-order condition and the boundary.** A slope of zero could also "
            f"mark a minimum, so differentiate again. {rules_used(work, slopes, unknown)}",
            equation(sign, work.tex(curvature)),
            argument,
        ),
        answer=curvature,
        slips=mistakes.in_derivative(work, slopes, unknown, "score"),
        unknown=unknown,
        follows={"rule": "derivative", "of": work.named("score", unknown)},
    )
    return curvature


def argument_for(work: Work, roots: Terms) -> str:
    """Why a stationary point is the maximum. `roots` are all the condition's, if it has any."""
    unknown = work.focus
    name, hat = letter(unknown.name), letter(unknown.name, hat=True)
    slopes = derivative(work.density.logs, unknown.symbol)
    bends = derivative(slopes, unknown.symbol)
    if _is_concave(work, bends):
        shape = (
            rf"This is negative at *every* ${name}$ in its range, so $\ell$ is strictly concave. "
            f"It climbs to ${hat}$ and never rises again."
        )
    elif len(roots) == 1:
        shape = paragraphs(
            _at_the_estimate(work, totals(slopes), totals(bends)),
            rf"So ${hat}$ is a peak. The condition has no other solution, so $\ell$ rises all the "
            "way to it and falls ever after.",
        )
    else:
        shape = (
            f"This need not be negative at every ${name}$, so there may be more than one peak. "
            r"For your own sample, check its sign at the estimate, and plot $\ell$."
        )
    ends = [_at_an_end(work, unknown, side) for side in (-1, 1)]
    if None in ends:
        verdict = (
            r"Where $\ell$ stays finite at an end, some samples have no peak inside the range. "
            "The likelihood is then highest at that end."
        )
    elif "more than one peak" in shape:
        verdict = "Neither end can compete."
    else:
        verdict = f"Neither end can compete, so ${hat}$ is the global maximum."
    boundary = " ".join(["That leaves the ends of the range.", *filter(None, ends), verdict])
    return paragraphs(shape, boundary, *_extreme_samples(work, slopes, roots), work.recipe.caveat)


def _is_concave(work: Work, bends: Terms) -> bool:
    """Whether no observation, however far out, bends the log-likelihood upwards anywhere."""
    density, unknown = work.density, work.focus
    trials = [sample.at({}) for sample in work.samples]
    if len(work.samples[0].columns) == 1:
        trials.append({density.outcome.name: density.grid(trials[0], 241)[0]})
    for values in trials:
        parts = [value(bend, {**values, unknown.name: unknown.across()}) for bend in bends]
        if np.any(sum(parts) > 1e-12 * sum(map(np.abs, parts))):
            return False
    return True


def _at_the_estimate(work: Work, score: Terms, curvature: Terms) -> str:
    """Use the first-order condition to take a sum out of the second derivative."""
    unknown, tex = work.focus, work.tex
    opening = f"This is not negative at every ${letter(unknown.name)}$, so look at the estimate."
    condition = opened(sp.Add(*score), unknown.symbol)
    bend = opened(sp.Add(*curvature), unknown.symbol)
    for statistic in statistics(bend):
        stand_in = sp.Symbol("_")
        linear = condition.xreplace({statistic: stand_in})
        slope = masked(lambda a: a.diff(stand_in), linear)  # noqa: B023
        if slope == 0 or slope.has(stand_in):
            continue
        there = factored(-linear.xreplace({stand_in: 0}) / slope)
        simpler = factored(bend.xreplace({statistic: there}))
        sign = rf"\ell''({letter(unknown.name, hat=True)})"
        return paragraphs(
            f"{opening} There the first-order condition gives "
            f"${tex(statistic)} = {tex.inline(there, hats=True)}$, and so",
            equation(sign, f"{tex(simpler, hats=True)} < 0"),
        )
    return f"{opening} There it is negative."


def _limit(end: float) -> str:
    return figures(end) if math.isfinite(end) else r"\infty" if end > 0 else r"-\infty"


def _at_an_end(work: Work, unknown: Unknown, side: int) -> str | None:
    """Which term drags the log-likelihood down at one end. None if it stays finite."""
    terms, sample = totals(work.density.logs), work.samples[-1]
    for reach in (24, 12, 6, 3):  # as far out as the terms can be worked
        near, nearer = spread(unknown.low, unknown.high, side * np.array([reach / 2, reach]))[0]
        changes = [
            number(term, sample.at({unknown.name: nearer}))
            - number(term, sample.at({unknown.name: near}))
            for term in terms
        ]
        if np.isfinite(changes).all():
            break
    if not sum(changes) < -1:
        return None
    end = _limit(unknown.high if side > 0 else unknown.low)
    falling = work.tex.inline(terms[int(np.argmin(changes))])
    race = ", faster than the rest can rise" if max(changes) > 1 else ""
    return rf"As ${letter(unknown.name)} \to {end}$, the term ${falling}$ goes to $-\infty${race}."


def _extreme_samples(work: Work, slopes: Terms, roots: Terms) -> list[str]:
    """What happens when every count is at one end of the support."""
    density, unknown, sample = work.density, work.focus, work.samples[0]
    found = []
    for end in density.ends({}) if density.discrete else ():
        values = {**sample.at({}), density.outcome.name: np.full(sample.size, end)}
        across = {**values, unknown.name: unknown.across()}
        score = sum(value(term, across) for term in totals(slopes))
        if math.isfinite(end) and (np.all(score < 0) or np.all(score > 0)):
            sign, edge = (
                ("negative", unknown.low) if np.all(score < 0) else ("positive", unknown.high)
            )
            found.append(
                f"If every ${work.tex(density.outcome)}$ is {figures(end)}, the score is {sign} "
                f"throughout, and the condition has no solution. "
                + _edge(unknown, edge, roots, values)
            )
    if len(found) == 2:
        found[1] = found[1].replace(" throughout, and the condition has no solution", "")
    return [" ".join(["One kind of sample needs its own argument." * (len(found) == 1), *found])]


def _edge(unknown: Unknown, edge: float, roots: list[Expr], values: dict[str, object]) -> str:
    name = letter(unknown.name)
    if not math.isfinite(edge):
        return rf"The likelihood rises for ever as ${name} \to {_limit(edge)}$, with no maximum."
    agrees = len(roots) == 1 and math.isclose(number(roots[0], values), edge, abs_tol=1e-12)
    return f"The likelihood is then highest on the boundary, at ${name} = {figures(edge)}$" + (
        ", which the formula also gives." if agrees else "."
    )
