"""The steps for a support that moves with the parameter, whose maximum may be at its edge."""

import math
from collections.abc import Iterator
from functools import reduce

import sympy as sp

from mletutor.algebra import Values
from mletutor.symbolic import calculator
from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.derivatives import add_score
from mletutor.symbolic.estimator import (
    add_argued_estimator,
    model_call,
)
from mletutor.symbolic.estimator_slips import slips_in_estimator
from mletutor.symbolic.evaluation import number, signs_of
from mletutor.symbolic.layout import figures, three_figures
from mletutor.symbolic.likelihood import add_loglik
from mletutor.symbolic.question import AS_TYPED
from mletutor.symbolic.sampling import Sample, is_the_maximum
from mletutor.symbolic.sums import (
    ColumnSymbol,
    Expr,
    Larger,
    Largest,
    Smaller,
    Smallest,
    factored,
    totals,
)
from mletutor.symbolic.typed import typed
from mletutor.symbolic.work import Words, Work
from mletutor.wording import join_words, paragraphs

NO_WALD = (
    "The peak is not rounded, so the second derivative and the information say nothing about "
    "precision, and the usual standard error does not apply."
)


def derive_moving(work: Work) -> None:
    """Add the steps for a support that moves with the parameter."""
    unknown, tex, limits = work.focus, work.tex, work.density.limits(work.simulated[0].at({}))
    name, signs = unknown.tex, {True: r"\ge", False: r"\le"}
    needs = join_words([f"${name} {signs[least]} {tex(limit)}$" for limit, least in limits])
    work.support = [f"{unknown.name} {'>=' if least else '<='} {typed(a)}" for a, least in limits]
    add_loglik(
        work,
        "One observation outside the support would make the whole product zero. To keep them all "
        f"inside we need {needs}, and then:",
    )
    slopes = work.score
    if not slopes:
        work.remark(
            f"**Steps 4 and 5. The maximum.** This does not depend on ${name}$. So every value "
            f"with {needs} is a maximum, and the estimator is not unique."
        )
        work.decline("The maximum is not unique.", "score", "estimator", "estimate")
        return
    found = {sign for values in _possible(work) for sign in signs_of(slopes, values)}
    falls = found == {-1}
    binding = [limit for limit, least in limits if least == falls]
    root = reduce(Larger if falls else Smaller, binding) if binding and len(found) == 1 else None
    if root is not None and is_the_maximum(root, unknown, work.simulated):
        sign = "negative" if falls else "positive"
        add_score(work, unknown, f"This is {sign} throughout, so the condition has no solution.")
        _add_edge(work, root, limits, falls, needs)
    else:
        closing = (
            "**Step 5. The boundary.** The score does not keep one sign. So the maximum may be "
            r"where the score is zero or on an edge. Compare $\ell$ at both, among the values "
            f"with {needs}. No one formula was found to give it for every sample."
        )
        add_score(work, unknown, paragraphs(closing, model_call(work, limits)))
        if work.sample and work.density.discrete:
            _round_the_estimate(work, work.sample)
    if work.sample:
        calculator.add_estimate(work, work.sample)
        if (reciprocal := reciprocal_score(work)) is not None:
            _add_exact_interval(work, work.sample, reciprocal)


def _add_edge(
    work: Work, root: Expr, limits: list[tuple[Expr, bool]], falls: bool, needs: str
) -> None:
    unknown = work.focus
    name, hat = unknown.tex, unknown.hat
    way, best = ("falls", "smallest") if falls else ("rises", "largest")
    binding = [limit for limit, least in limits if least == falls]
    for limit in binding if len(binding) > 1 else ():
        _include_where_it_binds(work, limit)
    swap = {a: Smallest(*a.args) for a in root.atoms(Largest)}
    swap |= {a: Largest(*a.args) for a in root.atoms(Smallest)}
    outside = "At this value some observations lie outside the support, so the likelihood is zero."
    lowest = f"The likelihood is lowest at this limit, since it {way} as the parameter grows."
    one_end = "Both ends of the support move, and either of them may be the limit."
    slips = [Slip("the wrong extreme", outside, root.xreplace(swap))]
    slips += [Slip("the wrong extreme", lowest, a) for a, least in limits if least != falls]
    for limit in binding:
        slips.append(Slip("one end of the support", one_end, limit.replace(sp.Abs, lambda a: a)))
    words = Words(
        "Estimator",
        prompt=f"Find the estimator ${hat}$.",
        hint=f"Can the score be zero? Look at its sign, and ask which values of ${name}$ the "
        "sample rules out.",
        solution=f"**Step 5. The boundary.** The likelihood {way} as ${name}$ grows, so we want "
        f"the {best} ${name}$ that the data allow. They require {needs}; beyond that the "
        "likelihood is zero. So",
    )
    add_argued_estimator(work, root, words, slips + slips_in_estimator(work, unknown, root))
    work.remark(NO_WALD)


def _include_where_it_binds(work: Work, limit: Expr) -> None:
    """Otherwise the other limit alone might pass."""

    def binds(sample: Sample) -> bool:
        return is_the_maximum(limit, work.focus, [sample])

    if not any(map(binds, work.simulated)):
        work.simulated += filter(None, [work.sampler.such_that(binds, work.simulated[0].size)])


def _round_the_estimate(work: Work, sample: Sample) -> None:
    """A parameter that ends a support of whole numbers is a whole number too."""
    name = work.focus.name
    either = [float(whole(sample.estimate[name])) for whole in (math.floor, math.ceil)]
    sample.estimate[name] = max(either, key=lambda a: work.density.log(sample.at({name: a})).sum())


def _possible(work: Work) -> Iterator[Values]:
    """Values across the parameter's range, each with observations across the support there.

    A few samples would not do: the score may change sign only for one that is far out in a tail.
    """
    density, unknown = work.density, work.focus
    for one in [*unknown.across(49).ravel(), *unknown.typical]:
        values = {**work.simulated[0].at({}), unknown.name: one}
        x = density.grid(values, 241)[0]
        given = {name: values[name][:, None] for name in density.given}
        yield {**values, **given, density.outcome.name: x}


def reciprocal_score(work: Work) -> Expr | None:
    """One over the score, if it is linear in the parameter and the supports are nested.

    The density is then g(x)h(θ), and L(θ)/L(θ̂) is uniform between 0 and 1.
    """
    density, p = work.density, work.focus.symbol
    if not density.moves or density.discrete or work.is_constrained or p.name not in work.roots:
        return None
    reciprocal = factored(1 / sp.Add(*totals(work.score)))
    is_nested = len({least for _, least in work.density.limits(work.simulated[0].at({}))}) == 1
    is_linear = not reciprocal.has(ColumnSymbol) and not reciprocal.diff(p).has(p)
    return reciprocal if is_nested and is_linear else None


def _add_exact_interval(work: Work, sample: Sample, reciprocal: Expr) -> None:
    unknown, values = work.focus, sample.at({})
    estimate, name, hat = values[unknown.name], unknown.tex, unknown.hat
    length, slope = number(reciprocal, values), number(reciprocal.diff(unknown.symbol), values)
    if slope == 0:
        end, other = (estimate + math.log(chance) * length for chance in (0.05, 20))
        ratio = rf"e^{{{figures(1 / length)}({name} - {hat})}}"
        formula = f"estimate + ({end - estimate:.8g})"
    else:
        origin = round(estimate - length / slope, 9)
        end, other = (origin + (estimate - origin) * chance**slope for chance in (0.05, 20))
        shift = f" {'-' if origin > 0 else '+'} {figures(abs(origin), 9)}"
        base = f"({name}{shift})/({hat}{shift})" if origin else f"{name}/{hat}"
        ratio = rf"({base})^{{{figures(1 / slope)}}}"
        formula = f"{origin} + (estimate - ({origin}))*{0.05**slope:.8g}"
    low, high = sorted([estimate, end])
    wrong_side = "The sample rules out every value on that side of the estimate."
    words = Words(
        "95% interval",
        prompt=f"The usual standard error does not apply. Here the values of ${name}$ whose "
        "likelihood is at least 5% of the maximum form an exact 95% interval. "
        f"Give it{AS_TYPED}.",
        hint=rf"One end is ${hat}$. At the other, $L({name})/L({hat}) = 0.05$.",
        solution=f"On one side of ${hat}$ the likelihood is zero. On the other, "
        f"$L({name})/L({hat}) = {ratio}$, which is 0.05 at ${name} = {figures(end)}$. The interval "
        f"runs from ${three_figures(low)}$ to ${three_figures(high)}$.",
    )
    slips = [Slip("the wrong side", wrong_side, sorted([estimate, other]))]
    follows = f"estimate, {formula}" if end > estimate else f"{formula}, estimate"
    work.add("interval", words, AnswerKey("interval", name, (low, high), slips), follows=follows)
