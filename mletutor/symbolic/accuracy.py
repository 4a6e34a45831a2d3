"""An estimator's exact bias and mean squared error, where its distribution is known."""

from dataclasses import dataclass

import numpy as np
import sympy as sp

from mletutor.algebra import Values
from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.edges import reciprocal_score
from mletutor.symbolic.evaluation import number, value
from mletutor.symbolic.expectations import from_the_score, with_means
from mletutor.symbolic.layout import Line, equation, working
from mletutor.symbolic.sums import (
    ColumnSymbol,
    Expr,
    factored,
    in_totals,
    is_negative,
    n,
    separate,
    simplest,
    statistics,
    totals,
)
from mletutor.symbolic.work import NotOfferedError, Words, Work
from mletutor.wording import paragraphs

SIMULATED = (20_000, 10)  # samples, and observations in each


@dataclass(frozen=True)
class Accuracy:
    """An estimator's mean and variance, the `fact` that is given, and how each follows from it."""

    mean: Expr
    variance: Expr
    fact: str
    to_the_mean: str
    to_the_variance: str


def add_bias(work: Work) -> None:
    """Ask for the bias."""
    known, unknown, tex = _accuracy(work), work.density.unknowns[-1], work.tex
    p, name, hat = unknown.symbol, unknown.tex, unknown.hat
    bias, label = factored(known.mean - p), rf"\operatorname{{E}}[{hat}] - {name}"
    ending = "The bias vanishes as $n$ grows." if bias != 0 else "The estimator is unbiased."
    zero = "This estimator is biased. Work out its expectation for a sample of size n."
    words = Words(
        "Bias",
        prompt=f"Find the exact bias, ${label}$. {known.fact}".strip(),
        hint=f"Find the expectation of ${hat}$ first, and then subtract ${name}$.",
        solution=paragraphs(
            f"**The bias.** {known.to_the_mean}",
            equation(rf"\operatorname{{E}}[{hat}]", tex(known.mean)),
            f"Subtract ${name}$:",
            equation(r"\text{bias}", tex(bias)),
            ending,
        ),
    )
    slips = [
        Slip("the expectation", "This is the expectation. Subtract the parameter.", known.mean),
        Slip("the sign", "Subtract the parameter from the expectation, in that order.", -bias),
        Slip("taken for unbiased", zero, sp.S.Zero),
        Slip("the relative bias", "This is the bias divided by the parameter.", bias / p),
    ]
    work.add(work.named("bias", unknown), words, AnswerKey("formula", label, bias, slips), unknown)


def add_mse(work: Work) -> None:
    """Ask for the mean squared error."""
    known, unknown, tex = _accuracy(work), work.density.unknowns[-1], work.tex
    p, name, hat = unknown.symbol, unknown.tex, unknown.hat
    bias = factored(known.mean - p)
    mse = factored(known.variance + bias**2)
    has_bias = work.named("bias", unknown) in work.lines
    prompt = rf"Find the exact mean squared error, $\operatorname{{E}}[({hat} - {name})^2]$."
    lines = [Line(r"\text{MSE}", r"\text{variance} + \text{bias}^2"), Line("", tex(mse))]
    slips = [
        Slip("the variance alone", "This is the variance. Add the squared bias.", known.variance),
        Slip("the bias alone", "This is the squared bias. Add the variance.", bias**2),
        Slip("the bias not squared", "Square the bias before you add it.", known.variance + bias),
        Slip("the sign", "The squared bias is added to the variance.", known.variance - bias**2),
        Slip("the root for its square", "This is the root of what is asked.", sp.sqrt(mse)),
        Slip("the lost n", "This is n times too large.", n * mse),
        Slip("an extra n", "This is n times too small.", mse / n),
    ]
    if work.information is not None and not work.has_several:
        message = "This is the Cramér-Rao bound. The exact mean squared error differs from it."
        slips.append(Slip("the large-sample variance", message, 1 / work.information))
    words = Words(
        "Mean squared error",
        prompt=f"{prompt} {known.fact}".strip(),
        hint=f"It is the variance of ${hat}$ plus the square of its bias.",
        solution=paragraphs(
            "**The mean squared error.** " + ("" if has_bias else known.to_the_mean),
            "" if has_bias else equation(rf"\operatorname{{E}}[{hat}]", tex(known.mean)),
            known.to_the_variance,
            equation(rf"\operatorname{{var}}({hat})", tex(factored(known.variance))),
            f"The bias is ${tex.inline(bias)}$, so",
            working(lines),
        ),
    )
    slips = [slip for slip in slips if slip.answer != 0]
    answer = AnswerKey("formula", r"\text{MSE}", mse, slips)
    work.add(work.named("mse", unknown), words, answer, unknown)


def _accuracy(work: Work) -> Accuracy:
    if work.density.unknowns[-1].name not in work.roots:
        raise NotOfferedError("There is no formula for the estimator.")
    if not work.recipe.draw and not work.is_constrained:
        for method in (_of_a_variance, _on_an_edge, _attaining_the_bound, _of_a_gamma):
            known = method(work)
            if known and _is_confirmed(work, known):
                return known
    raise NotOfferedError("No exact formula was found for this estimator's mean and variance.")


def _of_a_variance(work: Work) -> Accuracy | None:
    """In a normal model the sum of squared residuals is σ² times a χ²."""
    *line, variance = work.density.unknowns
    if not line:
        return None
    p, hat, k = variance.symbol, variance.hat, len(line)
    return Accuracy(
        p * (n - k) / n,
        2 * p**2 * (n - k) / n**2,
        rf"You may use that $n{hat}/{work.tex(p)}$ is $\chi^2(n - {k})$, whose mean is $n - {k}$ "
        "and whose variance is twice that.",
        rf"The estimator is ${work.tex(p)}/n$ times a $\chi^2(n - {k})$ variable, so",
        rf"A $\chi^2(n - {k})$ variable has the variance $2(n - {k})$, and the factor is squared:",
    )


def _on_an_edge(work: Work) -> Accuracy | None:
    """The estimator stays short of t only if every observation lies in the support that t gives."""
    reciprocal, p, t = reciprocal_score(work), work.focus.symbol, sp.Symbol("t", positive=True)
    if reciprocal is None:
        return None
    slope, hat = reciprocal.diff(p), work.focus.hat
    is_above = number(reciprocal, work.simulated[0].at({})) > 0
    if slope == 0:
        chance = rf"e^{{{work.tex.inline(factored((p - t) / reciprocal))}}}"
    else:
        # The distance from the parameter to where the support would close up or begin at zero.
        gap, power = sp.expand(reciprocal / slope), -1 / slope
        if number(gap, work.simulated[0].at({})) < 0:
            gap = -gap
        top, bottom = work.tex(gap.xreplace({p: t})), work.tex(gap)
        if is_negative(power):
            top, bottom, power = bottom, top, -power
        chance = rf"\left(\frac{{{top}}}{{{bottom}}}\right)^{{{work.tex.inline(power)}}}"
    event = rf"{hat} \ge t" if is_above else rf"{hat} \le t"
    bias = reciprocal / (1 - slope)
    return Accuracy(
        factored(p + bias),
        factored(2 * reciprocal * bias / (1 - 2 * slope) - bias**2),
        rf"You may use $\Pr({event}) = {chance}$, for any value $t$ that ${hat}$ can take.",
        f"We have ${event}$ just when every observation lies in the support that $t$ would give, "
        f"which has the probability ${chance}$. The density of ${hat}$ is "
        f"{'minus ' if is_above else ''}its derivative by $t$. Integrate $t$ times that density:",
        f"Integrate $t^2$ times the density of ${hat}$, and subtract the square of the mean:",
    )


def _attaining_the_bound(work: Work) -> Accuracy | None:
    """If the score is I(θ)(θ̂ − θ), the estimator is unbiased and its variance is 1/I(θ)."""
    if work.information is None or work.has_several:
        return None
    p, tex, hat = work.focus.symbol, work.tex, work.focus.hat
    score = totals(work.score)
    scaled = work.information * (work.roots[p.name] - p)
    points = [sample.at(sample.away) for sample in work.simulated]
    if not all(np.isclose(number(score, at), number(scaled, at), 1e-7, 0) for at in points):
        return None
    if found := from_the_score(work.density, p):
        part, mean, variance = (tex.inline(one) for one in found)
        return Accuracy(
            p,
            1 / work.information,
            f"You may use that ${part}$ has the mean ${mean}$ and the variance ${variance}$.",
            f"The estimator is linear in ${part}$, so put the mean ${mean}$ in its place:",
            f"The terms are independent, so their variances add. Each ${part}$ has the variance "
            f"${variance}$, and its coefficient is squared:",
        )
    name = work.focus.tex
    return Accuracy(
        p,
        1 / work.information,
        rf"You may use that the score equals $\mathcal{{I}}({name})({hat} - {name})$.",
        rf"The score equals $\mathcal{{I}}({name})({hat} - {name})$, and has mean zero. So",
        rf"The score's variance is $\mathcal{{I}}({name})$. Divide by the square of that factor:",
    )


def _of_a_gamma(work: Work) -> Accuracy | None:
    """The estimator is a + bT^k, and T adds terms whose sd is a fixed share of their mean."""
    density, p, tex = work.density, work.focus.symbol, work.tex
    found, root = from_the_score(density, p), in_totals(work.roots.get(p.name, p))
    sums = [one for one in statistics(root) if one.has(*density.random)]
    if not found or len(sums) != 1 or len(density.unknowns) > 1:
        return None
    (part, mean, variance), term = found, sums[0].args[0]
    mean = with_means(density, term, {part: mean})
    variance = factored(separate(term, *density.random)[0] ** 2 * variance)
    if sp.Tuple(mean, variance).has(ColumnSymbol, sp.nan) or not variance.has(p):
        return None
    shift = simplest(mean - 2 * variance * mean.diff(p) / variance.diff(p))
    if shift.has(p):
        return None
    side = 1 if number(mean - shift, work.simulated[0].at({})) > 0 else -1
    shape, scale = n * factored((mean - shift) ** 2 / variance), variance / (mean - shift)
    scale, gamma = factored(side * scale), sp.Symbol("T", positive=True)
    root = sp.expand(root.xreplace({sums[0]: side * gamma + n * shift}), log=False)
    constant, rest = root.as_independent(gamma, as_Add=True)
    factor, power = rest.as_coeff_exponent(gamma)
    if factor.has(gamma) or not power.is_Rational:
        return None
    # The mean squared error exists only if this is positive.
    if min(number(shape + 2 * power, sample.at({})) for sample in work.simulated) <= 0:
        return None
    first, second = (scale**k * _rising(shape, k) for k in (power, 2 * power))
    a = tex.inline(shape)
    fact = (
        f"$T = {tex.inline(side * (sums[0] - n * shift))}$ has a gamma distribution, of shape "
        f"${a}$ and scale ${tex.inline(scale)}$, so that "
        rf"$\operatorname{{E}}[T^j] = ({tex.inline(scale)})^j\,\Gamma({a} + j)/\Gamma({a})$ "
        f"if ${a} + j > 0$"
    )
    rule = r"Use $\Gamma(z) = (z - 1)\,\Gamma(z - 1)$. " if power.is_Integer else ""

    def moment(j: Expr, found: Expr) -> str:
        return rf"$\operatorname{{E}}[T^{{{tex.inline(j)}}}] = {tex.inline(factored(found))}$"

    return Accuracy(
        factored(constant + factor * first),
        factor**2 * (second - first**2),
        f"You may use that {fact}.",
        f"The sum {fact}. The estimator is ${tex.inline(root)}$. {rule}"
        f"Then {moment(power, first)}, and so",
        f"The formula for the moments of $T$ gives {moment(2 * power, second)}. Subtract the "
        f"square of {moment(power, first)}, and multiply by the square of ${tex.inline(factor)}$:",
    )


def _rising(shape: Expr, k: Expr) -> Expr:
    return sp.rf(shape, k) if k.is_Integer else sp.gamma(shape + k) / sp.gamma(shape)


def _is_confirmed(work: Work, known: Accuracy) -> bool:
    """Whether simulated estimates have this mean and mean squared error."""
    density, usual, size = work.density, work.simulated[0], SIMULATED[1]
    given = {name: np.resize(usual.columns[name], size) for name in density.given}
    truth: Values = {**given, **usual.away, "n": float(size)}
    values = {**truth, **density.simulate(usual.away, given, SIMULATED)}
    *line, last = density.unknowns
    for unknown in [*reversed(line), last]:
        values[unknown.name] = value(work.roots[unknown.name], values)
    errors = values[last.name].ravel() - truth[last.name]
    bias = number(known.mean, truth) - truth[last.name]
    claims = [(errors, bias), (errors**2, number(known.variance, truth) + bias**2)]
    return all(abs(a.mean() - claim) < 6 * a.std() / np.sqrt(len(a)) for a, claim in claims)
