"""The method of moments estimator."""

import math

import numpy as np
import sympy as sp
from scipy import optimize

from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.expectations import by_quadrature, expectation
from mletutor.symbolic.layout import Line, boxed, equation, figures, working
from mletutor.symbolic.sampling import is_the_maximum
from mletutor.symbolic.solving import solve
from mletutor.symbolic.sums import ColumnSymbol, Expr, Mean, Total, n, simplest
from mletutor.symbolic.typed import typed
from mletutor.symbolic.work import NotOfferedError, Words, Work
from mletutor.wording import paragraphs

HIGHEST = 4
UNSOLVED = "This is the sample's moment. Set the model's equal to it, and solve."
MLE = "This is the maximum likelihood estimator. Here the method of moments gives another."


def add_moments(work: Work) -> None:
    """Ask for the estimator, or for the estimate if it has no formula."""
    power, tex, unknown = _lowest_moment(work), work.tex, work.focus
    moment, root = moment_and_root(work, power)
    name, label = unknown.tex, unknown.hat + r"_{\mathrm{MM}}"
    expected, observed = rf"\operatorname{{E}}[{tex.bare(power)}]", tex(Mean(power))
    opening = "**The method of moments.** "
    if power.is_Pow:
        opening += f"The lower moments do not depend on ${name}$, so use ${expected}$. "
    hint = f"Find ${expected}$, set it equal to ${observed}$, and solve for ${name}$."
    if root is None:
        estimate, target = _searched(work, power)
        words = Words(
            "Method of moments",
            prompt=f"Calculate the method of moments estimate of ${name}$, from ${expected}$.",
            hint=hint,
            solution=f"{opening}The sample has ${observed} = {figures(target, 5)}$. A search "
            f"finds that ${expected}$ has this value at ${name} = {figures(estimate)}$.",
        )
        slips = [Slip("the sample moment", UNSOLVED, target)]
        work.add("moments", words, AnswerKey("number", label, estimate, slips))
        return
    also = "also" if is_the_maximum(root, unknown, work.points) else "not"
    ending = f"This is {also} the maximum likelihood estimator."
    if work.is_given and work.sample:
        ending += f" The sample gives ${figures(number(root, work.sample.at({})))}$."
    words = Words(
        "Method of moments",
        prompt=f"Find the method of moments estimator of ${name}$, from ${expected}$.",
        hint=f"Here ${expected} = {tex.inline(moment)}$. Set it equal to ${observed}$, and solve.",
        solution=paragraphs(
            f"{opening}{'Summing' if work.density.discrete else 'Integrating'} gives"
            + (", wherever it is finite," if moment.as_numer_denom()[1].is_Add else ""),
            equation(expected, tex(moment)),
            "Set the model's moment equal to the sample's, and solve:",
            working([Line(tex(moment), observed)]),
            boxed(label, tex(root)),
            ending,
        ),
    )
    slips = _slips(work, power, moment, root)
    typed_lines = [f"{typed(moment)} = {typed(Mean(power))}", f"{unknown.name} = {typed(root)}"]
    work.add("moments", words, AnswerKey("estimator", label, root, slips, typed_lines), unknown)


def _lowest_moment(work: Work) -> Expr:
    """The lowest power of an observation whose mean depends on the parameter."""
    density = work.density
    if density.given or work.recipe.draw or len(density.unknowns) > 1:
        raise NotOfferedError("It needs one parameter, and observations with one distribution.")
    if density.categories and not density.labels:
        raise NotOfferedError("The table's outcomes are not numbers, so they have no mean.")
    x = ColumnSymbol("x", real=True) if density.categories else density.outcome
    for order in range(1, HIGHEST + 1):
        means = by_quadrature(density, x**order)[1]
        if not np.isfinite(means).all():
            raise NotOfferedError("The moment that it needs does not exist.")
        if np.ptp(means) > 1e-7 * by_quadrature(density, sp.Abs(x) ** order)[1].max():
            return x**order
    raise NotOfferedError(f"None of the first {HIGHEST} moments depends on the parameter.")


def moment_and_root(work: Work, power: Expr) -> tuple[Expr, Expr]:
    """The mean of a `power` of an observation, and its estimator. Either is None with no formula.

    The estimator must give the parameter back from the moment that quadrature finds for it.
    """
    p, target, moment = work.focus.symbol, Mean(power), expectation(work.density, power)
    if moment is None:
        return None, None
    top, bottom = moment.as_numer_denom()
    at, means = by_quadrature(work.density, power)
    for root in solve([top, -bottom * target], p).roots:
        back = [number(root.xreplace({target: sp.Float(mean)}), {}) for mean in means]
        has_values = all(math.isfinite(number(root, a.at({}))) for a in work.points)
        if has_values and np.allclose(back, at, 0, 1e-6 * work.focus.width):
            return moment, simplest(root)
    return moment, None


def _searched(work: Work, power: Expr) -> tuple[float, float]:
    """The one value at which the model's moment is the sample's, and that moment."""
    if not (work.is_given and work.sample):
        raise NotOfferedError("No formula was found for it. With data, a search would find it.")
    unknown, target = work.focus, number(Mean(power), work.sample.at({}))

    def gap(one: float) -> float:
        return work.density.expectation(power, {unknown.name: one}) - target

    tried = unknown.along(np.linspace(-20, 20, 161))
    gaps = np.array([gap(one) for one in tried])
    gaps[gaps == -target] = np.nan  # the quadrature has missed the density altogether
    crossings = np.flatnonzero((gaps[:-1] * gaps[1:] < 0) | (gaps[:-1] == 0))
    if len(crossings) != 1:
        raise NotOfferedError("No single value of the parameter gives this sample's moment.")
    return optimize.brentq(gap, *tried[crossings[0] : crossings[0] + 2], xtol=1e-30), target


def _slips(work: Work, power: Expr, moment: Expr, root: Expr) -> list[Slip]:
    p, target, (x, order) = work.focus.symbol, Mean(power), power.as_base_exp()
    backwards = "This puts the sample's moment into the model's. Set the two equal, and solve."
    mean_first = "Raise each observation to the power, and then take the mean."
    slips = [
        Slip("the sample moment", UNSOLVED, target),
        Slip("the reciprocal", "This is upside down: it is 1 over the estimator.", 1 / root),
        Slip("the moment not inverted", backwards, moment.xreplace({p: target})),
        Slip("the sign", "This is minus the estimator.", -root),
        Slip("the lost n", "A sum stands for a mean.", root.xreplace({target: Total(power)})),
        Slip("the square of a sum", mean_first, root.xreplace({target: (Total(x) / n) ** order})),
    ]
    if p.name in work.roots:
        slips.insert(0, Slip("the likelihood's estimator", MLE, work.roots[p.name]))
    return slips
