"""Normal models whose variance is unknown too: a mean or a line, and then σ²."""

import math

import sympy as sp

from mletutor.symbolic import calculator
from mletutor.symbolic.answers import Slip
from mletutor.symbolic.density import NOT_NORMAL
from mletutor.symbolic.derivatives import add_curvature, add_score, derivative_label
from mletutor.symbolic.estimator import add_estimator, keep_estimator
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.information import add_information
from mletutor.symbolic.layout import boxed, display, equation, figures
from mletutor.symbolic.likelihood import add_loglik
from mletutor.symbolic.sampling import Sample, is_the_maximum
from mletutor.symbolic.solving import solve
from mletutor.symbolic.sums import Expr, Exprs, factored, n, statistics, totals
from mletutor.symbolic.work import Words, Work
from mletutor.wording import join_words, paragraphs


def derive_several(work: Work) -> None:
    """Add every step. The parameters of the mean come first, and the variance last."""
    *line, variance = work.density.unknowns
    sample = work.sample
    add_loglik(work)
    scores = [add_score(work, unknown) for unknown in work.density.unknowns]
    solvings, usual = [], (sample or work.simulated[0]).at({})
    found: dict[Expr, Expr] = {}
    for unknown, score in zip(line, scores, strict=False):
        solvings.append(solve(score, unknown.symbol, usual, found, means=len(line) > 1))
        if not solvings[-1].roots:
            raise ValueError(NOT_NORMAL)
        found = {unknown.symbol: solvings[-1].roots[0]}
    solvings.append(solve(scores[-1], variance.symbol))
    if not solvings[-1].roots:
        raise ValueError(NOT_NORMAL)
    roots = {a.name: b.roots[0] for a, b in zip(work.density.unknowns, solvings, strict=True)}
    for unknown in [*reversed(line), variance]:
        if not is_the_maximum(roots[unknown.name], unknown, work.simulated):
            raise ValueError(NOT_NORMAL)
        keep_estimator(work, unknown, roots[unknown.name])
    for unknown, solving in zip(work.density.unknowns, solvings, strict=True):
        closing = _in_centred_sums(work) if len(line) > 1 and unknown is work.focus else ""
        add_estimator(work, unknown, solving, roots[unknown.name], closing)
    add_curvature(work, _two_stages(work, scores[-1], roots[variance.name]))
    information = add_information(work)
    if sample is None:
        return
    calculator.add_estimate(work, sample)
    if len(line) == 1:
        se = calculator.add_standard_error(work, sample, information)
    else:
        se = _add_standard_error_of_slope(work, sample)
    calculator.add_interval(work, sample, se)


def _in_centred_sums(work: Work) -> str:
    hat = work.focus.hat
    return paragraphs(
        r"The denominator is the variance of $x$, so we may divide by it provided that $x$ "
        r"varies. Multiplying out $S_{xx}$ and $S_{xy}$ shows that they are $n$ times the "
        "denominator and the numerator, so",
        boxed(hat, r"\frac{S_{xy}}{S_{xx}}"),
    )


def _two_stages(work: Work, score: Exprs, root: Expr) -> str:
    """No other mean does better at any variance, and then no other variance does."""
    *line, variance = work.density.unknowns
    if len(statistics(*score)) != 1:
        raise ValueError(NOT_NORMAL)
    tex, (squares,) = work.tex, statistics(*score)
    hats = join_words([f"${unknown.hat}$" for unknown in line])
    if len(line) == 1:
        first = (
            f"**No other {line[0].role}.** This is negative everywhere, and {hats} does not depend "
            r"on $\sigma^2$. So it is the best value at every variance."
        )
    else:
        a, b = (unknown.symbol for unknown in line)
        matrix = work.hessian(a, b)
        determinant = factored(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] ** 2)
        first = paragraphs(
            f"**No other line.** In the same way the second derivative by ${tex(a)}$ is "
            f"${tex.inline(matrix[0, 0])}$, and the cross derivative is "
            f"${tex.inline(matrix[0, 1])}$. The matrix of these has the determinant",
            display(rf"{tex(determinant)} = \frac{{n\,S_{{xx}}}}{{\sigma^4}} > 0"),
            rf"Its diagonal is negative too, so $\ell$ is strictly concave in ${tex(a)}$ and "
            rf"${tex(b)}$. As {hats} do not depend on $\sigma^2$, they give the best line at every "
            "variance.",
        )
    best = sp.Symbol("best")
    profile = factored(sp.Add(*score).xreplace({squares: best * squares / root}))
    if sp.expand(profile - n * (best - variance.symbol) / (2 * variance.symbol**2)) != 0:
        raise ValueError(NOT_NORMAL)
    return paragraphs(
        first,
        rf"**No other variance.** With {hats} in place, the sum of squares is $n\hat\sigma^2$, so",
        equation(derivative_label(work, variance), r"\frac{n}{2\sigma^4}(\hat\sigma^2 - \sigma^2)"),
        r"This is positive below $\hat\sigma^2$ and negative above it. So $\ell$ rises all the way "
        r"from the boundary at zero to $\hat\sigma^2$, and falls ever after: the estimates are the "
        r"global maximum. The exception is a perfect fit, with $\hat\sigma^2 = 0$. Then $\ell$ "
        r"grows without limit as $\sigma^2 \to 0$, and there is no maximum.",
    )


def _add_standard_error_of_slope(work: Work, sample: Sample) -> float:
    (intercept, slope, variance), values = work.density.unknowns, sample.at({})
    centred, hat = number(work.defined["Sxx"], values), slope.hat
    se, spread = math.sqrt(values[variance.name] / centred), figures(centred, 5)
    own = -number(totals(work.curvature), values)
    facts = [f"${u.hat} = {figures(values[u.name])}$" for u in (intercept, variance)]
    known = "This treats the intercept as known. Estimating it too makes the slope less certain."
    answer, top = calculator.standard_error(work, se, sample.size), figures(values[variance.name])
    answer.slips.insert(0, Slip("the intercept taken as known", known, 1 / math.sqrt(own)))
    words = Words(
        "Standard error",
        prompt=rf"Inverting the information matrix gives ${hat}$ the variance $\sigma^2/S_{{xx}}$. "
        r"Calculate its standard error, using $\hat\sigma^2$.",
        hint=r"Find the intercept, then the residuals, and from them $\hat\sigma^2$.",
        solution=paragraphs(
            f"The other estimates are {join_words(facts)}, and $S_{{xx}} = {spread}$. So",
            equation(answer.label, rf"\sqrt{{\frac{{{top}}}{{{spread}}}}} = {figures(se)}"),
        ),
    )
    work.add("se", words, answer)
    return se
