"""The last part of a problem: numbers from a small sample."""

import math

import numpy as np
import sympy as sp

from mletutor.algebra import Values
from mletutor.algebra.key import Follows
from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.estimator_slips import SAMPLE_MEAN
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.layout import Line, equation, figures, three_figures, working
from mletutor.symbolic.question import AS_TYPED, shown_sample
from mletutor.symbolic.sampling import Sample, is_the_maximum
from mletutor.symbolic.slips import EXTRA_N
from mletutor.symbolic.sums import Expr, Exprs, Mean, statistics, totals
from mletutor.symbolic.work import Words, Work
from mletutor.wording import join_words, paragraphs

Z = 1.96
LIKELIEST = 8


def _facts(work: Work, values: Values, formulas: Exprs) -> list[str]:
    return [f"${work.tex(a, hats=True)} = {figures(number(a, values), 5)}$" for a in formulas]


def add_estimate(work: Work, sample: Sample) -> None:
    """Ask for the estimate, from the estimator's formula if that gives it, or else by search."""
    unknown, values = work.focus, sample.at({})
    hat, estimator = unknown.hat, work.named("estimator", unknown)
    estimate, root = sample.estimate[unknown.name], work.roots.get(unknown.name)
    shown = "" if work.is_given else shown_sample(work, sample)  # the question shows its own
    if root is None or estimator not in work.lines or not is_the_maximum(root, unknown, [sample]):
        _add_search(work, sample, shown)
        return
    # One number can match a slip by chance, so only the likeliest are looked for.
    every = [slip.worked_out(values) for slip in work.slips[estimator]]
    slips = every[:LIKELIEST]
    if root.has(sp.log):
        wrong = number(root.replace(sp.log, lambda inside: sp.log(inside) / math.log(10)), values)
        if not math.isclose(wrong, estimate):
            slips.append(Slip("the base of the logarithm", "Use `ln`, and not base 10.", wrong))
    sums = _facts(work, values, [*statistics(root), *root.atoms(sp.polygamma)])
    words = Words(
        "Estimate",
        prompt=paragraphs(shown, f"Calculate ${hat}$, to three significant figures."),
        hint="Work out each part of the estimator for this sample. Keep four figures as you go.",
        solution=paragraphs(
            f"**The sample.** Here {join_words([f'$n = {sample.size}$', *sums])}. So",
            equation(hat, f"{work.tex(root, hats=True)} = {figures(estimate)}"),
        ),
    )
    answer = AnswerKey("number", hat, estimate, slips)
    step = work.add("estimate", words, answer, follows=estimator)
    step["near_misses"] += answer.near_misses(every)


def _add_search(work: Work, sample: Sample, shown: str) -> None:
    unknown, values = work.focus, sample.at({})
    hat, estimate, loglik = unknown.hat, values[unknown.name], work.density.log(values).sum()
    slips = []
    if not work.density.categories:
        mean = number(Mean(work.density.outcome), values)
        slips.append(Slip("the sample mean", SAMPLE_MEAN, mean))
    there = rf", where $\ell = {figures(loglik, 6)}$" if math.isfinite(loglik) else ""
    words = Words(
        "Estimate",
        prompt=paragraphs(shown, f"Find ${hat}$ for this sample, to three significant figures."),
        hint=rf"Put the data into $\ell$ and its score. If you cannot solve for ${unknown.tex}$, "
        "try values, and narrow the range in which the likelihood stops rising.",
        solution="**The sample.** A search over the range finds the maximum at "
        f"${hat} = {figures(estimate)}${there}.",
    )
    work.add("estimate", words, AnswerKey("number", hat, estimate, slips))


def add_newton(work: Work, sample: Sample) -> None:
    """Ask for one step of Newton's method, from a round number."""
    unknown, score, terms = work.focus, totals(work.score), totals(work.curvature)
    name, estimate = unknown.tex, sample.estimate[unknown.name]
    start = 0.0 if unknown.low < 0 < unknown.high else max(math.floor(1.4 * estimate) / 2, 0.5)
    if not unknown.low < start < unknown.high or not 0.1 < unknown.width < 20:
        start = float(figures(estimate + 0.2 * (unknown.typical[0] - estimate), 2))
    values = sample.at({unknown.name: start})
    slope, curvature = number(score, values), number(terms, values)
    first, second = f"{name}_0", f"{name}_1"
    slips = [
        Slip("the sign", "This adds the ratio. Subtract it.", start + slope / curvature),
        Slip("the reciprocal", "The ratio is upside down.", start - curvature / slope),
        Slip("no curvature", "Divide the score by the second derivative.", start + slope),
    ]
    if start:
        slips.append(
            Slip("the step alone", "This is the step. Add it to the start.", -slope / curvature)
        )
    lines = [
        Line(second, rf"{first} - \frac{{\ell'({first})}}{{\ell''({first})}}"),
        Line("", rf"{figures(start)} - \frac{{{figures(slope)}}}{{{figures(curvature)}}}"),
        Line("", figures(start - slope / curvature)),
    ]
    words = Words(
        "One Newton step",
        prompt=paragraphs(
            shown_sample(work, sample),
            f"Take one step of Newton's method from ${first} = {figures(start)}$, and give "
            f"${second}$ to three significant figures. {_tables(work, values, *score, *terms)}",
        ),
        hint=f"Find the score and the second derivative at ${first}$, and subtract their ratio.",
        solution=paragraphs(
            f"**The small sample.** At ${first} = {figures(start)}$ the score is "
            f"${figures(slope)}$ and the second derivative is ${figures(curvature)}$. Newton's "
            "method moves to the point where the score's tangent crosses zero:",
            working(lines),
        ),
    )
    follows = Follows(rule="formula", of=f"{start} - score_at/curvature_at", at=start)
    answer = AnswerKey("number", second, start - slope / curvature, slips)
    work.add("newton", words, answer, follows=follows)


def _tables(work: Work, values: Values, *formulas: Expr) -> str:
    """The values that a calculator cannot give."""
    at = figures(values[work.focus.name], 3)
    facts = [
        rf"$\psi{chr(39) * int(found.args[0])}({at}) = {figures(number(found, values), 5)}$"
        for found in sorted(sp.Tuple(*formulas).atoms(sp.polygamma), key=str)
    ]
    return f"You may use {join_words(facts)}." if facts else ""


def add_standard_error(work: Work, sample: Sample, information: Expr) -> float:
    """Ask for the standard error, giving the estimate if that has not been asked for."""
    unknown, values = work.focus, sample.at({})
    hat, amount = unknown.hat, number(information, values)
    se, given = 1 / math.sqrt(amount), ""
    if "estimate" not in work.lines:
        given = f"Further steps settle at ${hat} = {figures(values[unknown.name], 4)}$. "
        given += f"{_tables(work, values, information)} "
    others = [other for other in work.density.unknowns if information.has(other.symbol)]
    known = [f"${a.hat} = {figures(values[a.name])}$" for a in others]
    known += _facts(work, values, statistics(information))
    answer = standard_error(work, se, sample.size)
    words = Words(
        "Standard error",
        prompt=f"{given}Calculate the standard error of ${hat}$ from the information.",
        hint="Put the estimate into the information. The variance is its reciprocal.",
        solution=paragraphs(
            f"With {join_words([f'$n = {sample.size}$', *known])}, the information is "
            f"${figures(amount)}$. The variance is its reciprocal, so",
            equation(answer.label, rf"1/\sqrt{{{figures(amount)}}} = {figures(se)}"),
        ),
    )
    work.add("se", words, answer, follows="1/sqrt(information)")
    return se


def standard_error(work: Work, se: float, size: int) -> AnswerKey:
    """A standard error, and the numbers that are taken for it."""
    one = "This is √n times too large. Use the information in the whole sample."
    slips = [
        Slip("the square for its root", "This is the variance. Take its square root.", se**2),
        Slip("the reciprocal", "This is upside down: more information means less error.", 1 / se),
        Slip("the information", "This is 1 over the variance. Take 1 over its root.", se**-2),
        Slip("one observation for the sample", one, se * math.sqrt(size)),
        Slip("an extra n", EXTRA_N, se / math.sqrt(size)),
    ]
    if work.has_several:
        k = len(work.density.unknowns) - 1
        message = f"This divides the sum of squares by n − {k}. Maximum likelihood uses n."
        slips.insert(0, Slip("the unbiased divisor", message, se / math.sqrt(1 - k / size)))
    return AnswerKey("number", rf"\operatorname{{se}}({work.focus.hat})", se, slips)


def add_interval(work: Work, sample: Sample, se: float) -> None:
    """Ask for the Wald interval."""
    unknown = work.focus
    estimate, sides = sample.estimate[unknown.name], np.array([-1.0, 1.0])
    low, high = estimate + Z * se * sides
    remark = "This rests on a large-sample approximation."
    if sample.size < 100:
        remark = "This rests on a large-sample approximation, so here it is only a rough guide."
    if work.has_several:
        remark = (
            "This takes the estimated variance for the true one. The exact $t$ interval is wider."
        )
    elif not work.recipe.draw and not any(a.has(unknown.symbol) for a in work.curvature):
        remark = "The estimator is normal, with a known variance, so this interval is exact."
    if low < unknown.low or high > unknown.high:
        remark += f" It even strays outside the range of ${unknown.tex}$."
    halves = [
        ("one standard error", f"A 95% interval needs {Z} standard errors on each side.", se),
        ("the 90% value", "1.645 leaves 5% in each tail, and so covers 90%.", 1.645 * se),
        ("the square for its root", "This uses the variance, and not its root.", Z * se**2),
        ("an extra n", "The standard error is not divided by √n again.", Z * se / sample.size**0.5),
    ]
    words = Words(
        "95% interval",
        prompt=f"Give the 95% Wald interval for ${unknown.tex}${AS_TYPED}.",
        hint=f"Go {Z} standard errors to each side of the estimate.",
        solution=paragraphs(
            rf"The interval is ${figures(estimate)} \pm {Z} \times {figures(se)}$, which runs "
            f"from ${three_figures(low)}$ to ${three_figures(high)}$. {remark}"
        ),
    )
    slips = [Slip(name, message, estimate + half * sides) for name, message, half in halves]
    follows = f"estimate - {Z}*se, estimate + {Z}*se" if "estimate" in work.lines else None
    answer = AnswerKey("interval", unknown.tex, (low, high), slips)
    work.add("interval", words, answer, follows=follows)
