"""The wrong estimators that students give, the likelier first."""

from collections.abc import Iterator

import sympy as sp

from mletutor.symbolic.answers import Slip
from mletutor.symbolic.density import Unknown
from mletutor.symbolic.moments import moment_and_root
from mletutor.symbolic.slips import changed, in_a_bracket, in_sums
from mletutor.symbolic.solving import solve
from mletutor.symbolic.sums import (
    ColumnSymbol,
    Expr,
    Mean,
    Total,
    factored,
    in_means,
    in_totals,
    n,
    negated,
    product,
    statistics,
    totals,
)
from mletutor.symbolic.work import Work

SAMPLE_MEAN = "This is the sample mean, which is not where this likelihood is highest."


def slips_in_estimator(
    work: Work, unknown: Unknown, root: Expr, power: Expr = sp.S.One
) -> list[Slip]:
    """Slips in solving for one parameter. `power` is the power of it that was found first."""
    density, summed = work.density, in_totals(root)
    slips = [
        *out_of_range(work, root),
        Slip("the reciprocal", "This is upside down.", 1 / root),
        Slip("the sign", "The sign of the whole formula is wrong.", -root),
        *_in_the_last_move(work, unknown, root, power),
    ]
    if not work.is_plain:
        slips += _in_a_ratio(summed) + _in_regression(work, unknown) + _by_moments(work)
    elif density.discrete and density.support[1] == sp.oo:
        message = (
            "One over the mean estimates the chance of stopping, when trials are counted from 1. "
            "This problem's likelihood is highest somewhere else."
        )
        slips.append(Slip("another model's estimator", message, 1 / Mean(density.outcome)))
    slips.append(Slip("the lost n", "A factor n is missing.", summed.xreplace({n: sp.S.One})))
    slips += in_sums(work, [summed])
    if work.is_plain:
        slips += _by_moments(work)
    if not density.moves:
        slips += _from_wrong_scores(work, unknown)
    message = "n − 1 stands where n belongs. Maximum likelihood makes no correction for bias."
    return [*slips, Slip("n − 1 for n", message, summed.xreplace({n: n - 1}))]


def out_of_range(work: Work, root: Expr) -> list[Slip]:
    """The root as it stands, where an end of the range can stop the estimator."""
    message = (
        f"This is right while it lies in the range of {work.quoted(work.focus.symbol)}, but for "
        "some samples it does not. Say what the estimator is then, with min or max."
    )
    return [Slip("the range ignored", message, root)] if work.at_ends else []


def _in_the_last_move(work: Work, unknown: Unknown, root: Expr, power: Expr) -> Iterator[Slip]:
    """A function of the parameter, taken for the parameter."""
    p, name = unknown.symbol, work.quoted(unknown.symbol)
    if power != 1:
        message = f"This is {work.quoted(p**power)}. One more step gives {name} itself."
        yield Slip("the square for its root", message, root**power)
    elif unknown.name == "sigma2":
        yield Slip("σ for σ²", "This estimates σ, and σ² is asked for.", sp.sqrt(root))
    else:
        for inner in (found.args[0] for found in statistics(root)):
            if inner.is_Pow and inner.exp.is_Integer and inner.exp > 1:
                message = f"The condition gives {name} itself, so there is no root to take."
                yield Slip("the root for its square", message, root ** (1 / inner.exp))
    *line, last = work.density.unknowns
    if line and unknown is last:
        message = "This divisor removes the bias, but maximum likelihood does not give it."
        yield Slip("the unbiased divisor", message, root.xreplace({n: n - len(line)}))
    if (unknown.low, unknown.high) == (0, 1):
        yield Slip("the complement", f"This estimates 1 − {name}.", 1 - root)
        message = f"This is the odds, {name}/(1 − {name}). Solve for {name} itself."
        yield Slip("the odds", message, factored(root / (1 - root)))
    for surd in sorted(root.atoms(sp.Pow), key=str):
        if surd.exp == sp.S.Half and surd.base.is_Add:
            message = "This takes the square root with the other sign, which is not the maximum."
            yield Slip("the wrong root", message, root.xreplace({surd: -surd}))


def _in_a_ratio(root: Expr) -> list[Slip]:
    """Slips in one sum over another."""
    top, bottom = ([a.args[0] for a in statistics(part)] for part in root.as_numer_denom())
    if len(top) != 1 or len(bottom) != 1:
        return []
    (a,), (b,) = top, bottom
    constant = root * Total(b) / Total(a)
    if statistics(constant):
        return []
    cancelled = totals((a / b).as_numer_denom())
    cancel = "A factor that varies cannot be cancelled between two sums. Add first, then divide."
    ratios = "A ratio of sums is not the mean of the ratios. Add first, then divide."
    return [
        Slip("cancelling inside sums", cancel, constant * cancelled[0] / cancelled[1]),
        Slip("a mean of ratios", ratios, constant * Total(a / b) / n),
    ]


def _by_moments(work: Work) -> list[Slip]:
    """The value at which the model's mean is the sample's, and the sample mean itself."""
    density, x = work.density, work.density.outcome
    slips = []
    if work.is_plain and not work.has_several:
        message = (
            "This makes the model's mean equal the sample's, which is the method of moments. "
            "Here the likelihood is highest somewhere else."
        )
        if (root := moment_and_root(work, x)[1]) is not None:
            slips.append(Slip("the moment estimator", message, root))
    if not density.categories:
        slips.append(Slip("the sample mean", SAMPLE_MEAN, Mean(x)))
    return slips


def _from_wrong_scores(work: Work, unknown: Unknown) -> list[Slip]:
    """What a term that is lost, or changes sides with the wrong sign, leads to."""
    score = totals(work.density.derivative(unknown.symbol))
    sign = "the sign", "one sign wrong. Check each term that changed sides"
    dropped = "a dropped term", "one of its terms left out"
    factor = "a wrong factor", "a constant factor lost"
    first = 0 if len(score) > 2 else 1  # of two terms, either sign gives the same root
    changes = [(*sign, at, negated([score[at]])) for at in range(first, len(score))]
    if len(score) > 2:
        changes += [(*dropped, at, []) for at in range(len(score))]
    for at, term in enumerate(score):
        for name, words, wrong in in_a_bracket(term):
            changes.append((name, f"a slip in it: {words}", at, [wrong]))
        if (size := abs(term.as_coeff_Mul()[0])) != 1:
            changes.append((*factor, at, [product(term, 1 / size)]))
    return [
        Slip(name, f"This solves the condition with {fault}.", root)
        for name, fault, at, new in changes
        for root in solve(changed(score, at, *new), unknown.symbol).roots[:1]
    ]


def _in_regression(work: Work, unknown: Unknown) -> list[Slip]:
    """Estimators of a slope that belong to other models."""
    y, symbols = work.density.outcome, sp.Tuple(*work.density.logs).atoms(ColumnSymbol)
    is_a_pair = len(work.simulated[0].columns) == len(symbols) == 2 and not work.density.categories
    if not is_a_pair or unknown is not work.focus:
        return []
    (x,) = symbols - {y}
    if y.name == "d" and work.recipe.draw:
        message = "This counts every spell as if it had ended. Only those that did are events."
        dropped = "This leaves out the spells that have not ended. Their time counts too."
        return [
            Slip("censoring ignored", message, n / Total(x)),
            Slip("censored spells dropped", dropped, Total(y) / Total(x * y)),
        ]
    sxy, sxx, syy = (
        in_means(Total(a * b) - Total(a) * Total(b) / n) for a, b in ((x, y), (x, x), (y, y))
    )
    others = {
        "least squares through the origin": Total(x * y) / Total(x**2),
        "the least squares slope of a line with an intercept": sxy / sxx,
        "the slope of the regression the other way round": sxy / syy,
        "the ratio of the totals": Total(y) / Total(x),
        "the mean of the ratios": Total(y / x) / n,
    }
    message = "This is {}, which does not solve this condition."
    return [Slip("another model's estimator", message.format(a), b) for a, b in others.items()]
