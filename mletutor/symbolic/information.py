"""The information in the whole sample."""

import math

import sympy as sp

from mletutor.algebra.key import Follows
from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.derivatives import derivative_label
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.expectations import expectation, from_the_score, random_parts, with_means
from mletutor.symbolic.layout import PHONE, Line, equation, width, working
from mletutor.symbolic.slips import (
    in_another_parameter,
    in_sums,
    in_terms,
    replaced,
    with_n_for_a_sum,
)
from mletutor.symbolic.sums import Expr, Exprs, factored, n, negated, product, separate, totals
from mletutor.symbolic.typed import typed
from mletutor.symbolic.work import Words, Work
from mletutor.wording import join_words, paragraphs

_IN_A_MATRIX = {
    2: "This is one entry of the information matrix. The cross derivative has mean zero, so not "
    "knowing the variance costs no information about the mean.",
    3: "This is one entry of the information matrix. The cross derivative with the intercept is "
    "not zero, so the slope's variance comes from inverting the matrix, and not this entry alone.",
}


def add_information(work: Work) -> Expr:
    """Add the expected information, or the observed if the expectation has no simple formula."""
    observed = negated(work.curvature)
    follows = Follows(rule="expectation", of="curvature")
    means, source = ({}, "") if work.recipe.draw else _means(work, observed)
    expected = None if work.recipe.draw else _expected(work, observed, means)
    if expected is not None and _is_confirmed(work, expected):
        words, answer = _expected_step(work, expected, means, source)
        work.information = answer.right
    else:
        words, answer = _observed_step(work, observed)
    work.add("information", words, answer, follows=follows)
    return answer.right


def _observed_step(work: Work, observed: Exprs) -> tuple[Words, AnswerKey]:
    label, terms = f"-{derivative_label(work, work.focus, 2)}", totals(observed)
    words = Words(
        "Observed information",
        prompt=f"Find the observed information, ${label}$.",
        hint="It is the second derivative with its sign changed. No expectation is needed.",
        solution=paragraphs(
            "**The information.** The sharper the peak, the more the sample tells us. We measure "
            "that by the observed information, which needs no expectation:",
            equation(label, work.tex(terms)),
        ),
    )
    slips = _slips(work, sp.Add(*terms), observed, {})
    return words, AnswerKey("formula", label, sp.Add(*terms), slips, [typed(terms)])


def _expected_step(
    work: Work, expected: Exprs, means: dict[Expr, Expr], source: str
) -> tuple[Words, AnswerKey]:
    tex, name, observed = work.tex, work.focus.tex, negated(work.curvature)
    second = derivative_label(work, work.focus, 2)
    label = rf"\mathcal{{I}}_{{{name}{name}}}" if work.has_several else rf"\mathcal{{I}}({name})"
    information = factored(sp.Add(*totals(expected)))
    prompt = rf"Find the information in the sample, ${label} = -\operatorname{{E}}[{second}]$."
    then, fact = "Is anything left in it random?", "Nothing in it is random here."
    rows = [Line(label, tex(totals(observed)), "change the sign")]
    if means:
        facts = [rf"$\operatorname{{E}}[{tex(a)}] = {tex.inline(b)}$" for a, b in means.items()]
        prompt += f" You may use {join_words(facts)}."
        then, fact = "Then take the expectation.", f"{source} {join_words(facts)}."
        inside = rows[0].right if width(rows[0].right) < PHONE - 13 else f"-{second}"
        rows = [Line(label, rf"\operatorname{{E}}\left[{inside}\right]", "by definition")]
        rows.append(Line("", tex(totals(expected)), "take expectations"))
    if tex(information) != rows[-1].right:
        rows.append(Line("", tex(information), "simplify"))
    solution = paragraphs(
        "**The information.** This is minus the expected second derivative: how sharp a peak "
        f"we can expect. {fact}",
        working(rows),
        _IN_A_MATRIX.get(len(work.density.unknowns), ""),
    )
    hint = f"Change the sign of the second derivative. {then}"
    slips = _slips(work, information, observed, means)
    typed_lines = list(dict.fromkeys([typed(totals(expected)), typed(information)]))
    answer = AnswerKey("formula", label, information, slips, typed_lines)
    return Words("Information", prompt, hint, solution), answer


def _with_known_brackets(work: Work, expr: Expr) -> Exprs:
    """The factors of a formula, with 1 − θ for θ − 1, so that they cancel with the density's."""
    factors = []
    for factor in sp.Mul.make_args(expr):
        base, power = factor.as_base_exp()
        is_backwards = base.is_Add and power.is_Integer and -base in work.tex.brackets
        factors += [(-1) ** power, (-base) ** power] if is_backwards else [factor]
    return factors


def _means(work: Work, observed: Exprs) -> tuple[dict[Expr, Expr], str]:
    """The expectations that are needed and can be found, and the words that bring them in."""
    density, needed = work.density, random_parts(work.density, observed)
    if density.categories:
        means = {part: density.chance_of(part) for part in sorted(needed, key=str)}
        return means, "The mean of an indicator is its probability:"
    found = from_the_score(density, work.focus.symbol)
    if found and needed == [found[0]]:
        return {found[0]: found[1]}, "The score has mean zero, and here that gives"
    if density.given or len(density.unknowns) > 1:
        return {}, ""
    means = {part: expectation(density, part) for part in needed}
    adding = "Summing" if density.discrete else "Integrating"
    return {a: b for a, b in means.items() if b is not None}, f"{adding} over the density gives"


def _expected(work: Work, observed: Exprs, means: dict[Expr, Expr]) -> Exprs | None:
    expected = []
    for term in observed:
        constant, part = separate(term, *work.density.random)
        expected.append(
            product(constant, *_with_known_brackets(work, with_means(work.density, part, means)))
        )
    expected = [term for term in expected if term != 0]
    return None if any(term.has(*work.density.random) for term in expected) else expected


def _is_confirmed(work: Work, expected: Exprs) -> bool:
    """Whether the information of one observation is the variance of its score, by quadrature."""
    density, sample = work.density, work.simulated[0]
    values = {name: one[:1] for name, one in sample.columns.items()} | sample.away
    slope = sp.Add(*work.score)
    one = number(expected, {**values, n.name: 1.0})
    return math.isclose(density.expectation(slope**2, values, 40_001), one, rel_tol=5e-3)


def _slips(work: Work, answer: Expr, observed: Exprs, means: dict[Expr, Expr]) -> list[Slip]:
    """Slips on the way from the second derivative to the information."""
    p = work.focus.symbol
    left = "Observations are still in this. Take its expectation."
    one = "This is the information per observation. The sample has n of them."
    se = "This is 1 over the root of the information. Give the information itself."
    slips = [
        Slip("the sign", "The information comes from minus the second derivative.", -answer),
        Slip("one observation for the sample", one, answer / n),
        Slip("the reciprocal", "This is upside down: it is 1 over the information.", 1 / answer),
        Slip("the standard error", se, 1 / sp.sqrt(answer)),
        Slip("no expectation", left, totals(observed)),
        Slip("no expectation", f"{left} Then change the sign.", negated(totals(observed))),
    ]
    if len(means) == 1:
        ((part, mean),) = means.items()
        message = f"Check the expectation of {work.quoted(part)}, which the question gives."
        for wrong in (p, 1 / mean, 1 / p):
            slips.append(
                Slip("the wrong expectation", message, totals(replaced(observed, part, wrong)))
            )
        message = f"The sum of {work.quoted(part)} has n terms, so n times the expectation of one."
        slips.append(Slip("the lost n", message, totals(replaced(observed, part, mean / n))))
    expected = totals([term.xreplace(means) for term in observed])
    sources = [
        f"{work.quoted(term)} in the second derivative" for term in negated(totals(observed))
    ]
    if p.name == "sigma":
        message = "This is the information about σ². Here the parameter is σ itself."
        slips.append(Slip("σ for σ²", message, answer / (2 * p) ** 2))
    if work.density.discrete and work.density.support == (0, 1) and len(means) == 1:
        chance, name = means[next(iter(means))], work.quoted(p)
        message = (
            f"This is the plain Bernoulli's information. Here the probability is a function of "
            f"{name}, so differentiate by {name}, with the chain rule."
        )
        for wrong in (p, chance):
            slips.append(Slip("another model's information", message, n / (wrong * (1 - wrong))))
    return [
        *slips,
        *in_sums(work, expected),
        *with_n_for_a_sum(work, expected),
        *in_another_parameter(work, [answer]),
        *in_terms(work, expected, sources),
    ]
