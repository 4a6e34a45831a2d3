"""The likelihood-ratio, Wald and score statistics for one value of the parameter."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from mletutor.algebra.key import Follows
from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.layout import equation, figures
from mletutor.symbolic.sampling import Sample
from mletutor.symbolic.sums import Expr, Total, n, simplest, total, totals, with_sums_split
from mletutor.symbolic.typed import typed
from mletutor.symbolic.work import NOT_REGULAR, NotOfferedError, Words, Work
from mletutor.wording import join_words, paragraphs

CRITICAL = 3.84
NOT_SQUARED = "This is the z form. Square it, to compare it with χ²."
PER_OBSERVATION = "This uses the information per observation. The sample has n of them."


@dataclass(frozen=True)
class _Parts:
    """What the statistics are made of. In each formula the parameter stands at its estimate."""

    null: Expr
    drop: Expr  # of the log-likelihood, from the estimate to the null
    distance: Expr
    score: Expr  # at the null
    observed: Expr
    information: Expr  # the expected one, if it has a formula
    at_null: Expr  # that information, at the null

    @property
    def shown(self) -> str:
        return figures(float(self.null), 6)

    @property
    def lr(self) -> Expr:
        return 2 * self.drop

    @property
    def wald(self) -> Expr:
        return self.observed * self.distance**2

    @property
    def lm(self) -> Expr:
        return self.score**2 / self.at_null


class _Test(NamedTuple):
    """One of the three. `pieces` are the formulas that the TeX in its `rule` stands for."""

    step: str
    rule: str
    hint: str
    pieces: dict[str, Expr]
    slips: list[Slip]


def _parts(work: Work) -> _Parts:
    if work.recipe.null is None:
        raise NotOfferedError("Give a value to test, such as null=1.")
    if work.has_several:
        raise NotOfferedError("The tests are worked only for a density with one parameter.")
    if "curvature" not in work.lines:
        raise NotOfferedError(NOT_REGULAR)
    if work.sample and not work.has_an_interior_maximum:
        raise NotOfferedError("This sample's estimate is at an end of the range.")
    p, null = work.focus.symbol, sp.nsimplify(work.recipe.null, rational=True)
    varying = [term for term in work.density.logs if term.has(p)]
    loglik, score, curvature = (sp.Add(*totals(a)) for a in (varying, work.score, work.curvature))

    def there(formula: Expr) -> Expr:
        return formula.xreplace({p: null}).replace(Total, total)

    information = -curvature if work.information is None else work.information
    drop, at_null = loglik - there(loglik), there(information)
    parts = _Parts(null, drop, p - null, there(score), -curvature, information, at_null)
    if not all(_is_confirmed(work, parts, a) for a in work.every_sample):
        raise NotOfferedError("The statistics could not be confirmed numerically at this value.")
    return parts


def _is_confirmed(work: Work, parts: _Parts, sample: Sample) -> bool:
    """Work the drop and the derivatives again, from heights of the log-likelihood alone."""
    name, values, null = work.focus.name, sample.at({}), float(parts.null)

    def height(at: float) -> float:
        return float(work.density.log(sample.at({name: at})).sum())

    peak, curvature = values[name], number(parts.observed, values)
    if not curvature > 0:
        return False
    h = 1e-3 / math.sqrt(curvature)
    small = min(h, 1e-4 * (null - work.focus.low), 1e-4 * (work.focus.high - null))
    pairs = [
        (number(parts.drop, values), height(peak) - height(null)),
        (
            number(parts.score, values) * h,
            (height(null + small) - height(null - small)) * h / small / 2,
        ),
        (curvature * h**2, 2 * height(peak) - height(peak + h) - height(peak - h)),
    ]
    return all(math.isclose(a, b, rel_tol=0.02, abs_tol=1e-8) for a, b in pairs)


def add_likelihood_ratio(work: Work) -> None:
    """Ask for the likelihood-ratio statistic."""
    parts, hat = _parts(work), work.focus.hat
    drop = rf"\ell({hat}) - \ell({parts.shown})"
    slips = [
        Slip("not doubled", "This is the drop in the log-likelihood. Double it.", parts.drop),
        Slip("the sign", "Subtract the log-likelihood at the null from the maximum.", -parts.lr),
        Slip("the base of the logarithm", "Use `ln`, and not base 10.", parts.lr / sp.log(10)),
        Slip("no logarithm", "This is a ratio of likelihoods.", sp.exp(-parts.drop)),
        Slip("no logarithm", "This is a ratio of likelihoods.", sp.exp(parts.drop)),
    ]
    top = sp.Add(*totals(work.density.logs))
    logliks = {rf"\ell({hat})": top, rf"\ell({parts.shown})": top - parts.drop}
    hint = f"Double the drop in the log-likelihood, ${drop}$. Its constants cancel."
    test = _Test("lr", rf"2\,[{drop}]", hint, {**logliks, drop: parts.drop}, slips)
    _add(work, parts, test, follows="2*(loglik - loglik_at)")


def add_wald(work: Work) -> None:
    """Ask for the Wald statistic, with the observed information at the estimate."""
    parts, p, hat = _parts(work), work.focus.symbol, work.focus.hat
    observed, distance = rf"-\ell''({hat})", f"{hat} - {parts.shown}".replace("- -", "+ ")
    at_null = "This takes the information at the null. The Wald test takes it at the estimate."
    slips = [
        Slip("not squared", NOT_SQUARED, parts.distance * sp.sqrt(parts.observed)),
        Slip("not squared", NOT_SQUARED, -parts.distance * sp.sqrt(parts.observed)),
        Slip("the information at the null", at_null, parts.at_null * parts.distance**2),
        Slip("one observation for the sample", PER_OBSERVATION, parts.wald / n),
        Slip("the reciprocal", "Multiply by the information.", parts.distance**2 / parts.observed),
    ]
    hint = f"Square the distance from the estimate to the null, and multiply by ${observed}$."
    pieces = {hat: p, observed: parts.observed}
    test = _Test("wald", rf"{observed}\,({distance})^2", hint, pieces, slips)
    _add(work, parts, test, follows=f"({typed(parts.distance)})^2*information")


def add_score_test(work: Work) -> None:
    """Ask for the score statistic."""
    parts = _parts(work)
    null = parts.shown
    score, information = rf"\ell'({null})", rf"\mathcal{{I}}({null})"
    if work.information is None:
        information = rf"-\ell''({null})"
        if work.sample and not number(parts.at_null, work.sample.at({})) > 0:
            raise NotOfferedError("The observed information is not positive at this value.")
    at_estimate = "This takes the information at the estimate. The score test takes it at the null."
    slips = [
        Slip("not squared", NOT_SQUARED, parts.score / sp.sqrt(parts.at_null)),
        Slip("not squared", NOT_SQUARED, -parts.score / sp.sqrt(parts.at_null)),
        Slip("the score not squared", "Square the score.", parts.score / parts.at_null),
        Slip("the information at the estimate", at_estimate, parts.score**2 / parts.information),
        Slip("one observation for the sample", PER_OBSERVATION, parts.lm * n),
        Slip("the reciprocal", "Divide by the information.", parts.score**2 * parts.at_null),
    ]
    hint = f"Square the score at the null, and divide by ${information}$. You need no estimate."
    pieces = {score: parts.score, information: parts.at_null}
    test = _Test("score_test", rf"\frac{{{score}^2}}{{{information}}}", hint, pieces, slips)
    _add(work, parts, test, follows="score_at^2/information_at")


def _add(work: Work, parts: _Parts, test: _Test, follows: str) -> None:
    """Ask for a number if there is a sample, and else for a formula."""
    p, tex = work.focus.symbol, work.tex
    statistics = {
        "lr": ("likelihood-ratio", r"\mathrm{LR}", parts.lr),
        "wald": ("Wald", "W", parts.wald),
        "score_test": ("score", r"\mathrm{LM}", parts.lm),
    }
    title, label, statistic = statistics[test.step]
    slips = list(test.slips)
    for other, _, formula in statistics.values():
        slips.append(Slip("another test", f"This is the {other} statistic.", formula))
    null = f"H_0: {work.focus.tex} = {parts.shown}"
    task = rf"the {title} statistic for ${null}$, in its $\chi^2$ form."
    if test.step == "score_test" and work.information is None:
        task += " Use the observed information."
    opening = paragraphs(f"**The {title} test.** The statistic is", equation(label, test.rule))
    if work.sample:
        values = work.sample.at({})
        found = number(statistic, values)
        facts = [f"${a} = {figures(number(b, values), 5)}$" for a, b in test.pieces.items()]
        verdict = "above" if found > CRITICAL else "below"
        ending = "we reject the null" if found > CRITICAL else "we do not reject the null"
        kind, prompt = "number", f"Calculate {task}"
        solution = (
            f"Here {join_words(facts)}, so ${label} = {figures(found)}$. This is {verdict} "
            rf"{CRITICAL}, the 95% point of $\chi^2(1)$, so at the 5% level {ending}."
        )
    else:
        statistic = simplest(work.in_the_data(with_sums_split(statistic, p)))
        kind, prompt = "estimator", f"Find {task}"
        solution = paragraphs(
            "Put in the formulas above:",
            equation(label, tex(statistic, hats=True)),
            rf"At the 5% level, reject if it is above {CRITICAL}, the 95% point of $\chi^2(1)$.",
        )
    words = Words(f"{title.capitalize()} test", prompt, test.hint, paragraphs(opening, solution))
    step = work.add(test.step, words, work.evaluated(AnswerKey(kind, label, statistic, slips)))
    if work.sample:
        step["follows"] = Follows(rule="formula", of=follows, at=float(parts.null))
    else:
        step["may_use"] = [p.name]
