"""The score and the second derivative, with the rules that they need and the slips in those."""

from collections.abc import Iterator

import sympy as sp

from mletutor.algebra.key import Follows
from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.density import Unknown
from mletutor.symbolic.layout import equation
from mletutor.symbolic.slips import (
    AVERAGED,
    LOST_N,
    changed,
    in_sums,
    in_terms,
    replaced,
    with_n_for_a_sum,
)
from mletutor.symbolic.sums import (
    Expr,
    Exprs,
    Rule,
    chain_rule,
    derivative,
    is_negative,
    n,
    negated,
    product,
    separate,
    totals,
)
from mletutor.symbolic.work import Words, Work
from mletutor.wording import paragraphs


def derivative_label(work: Work, unknown: Unknown, order: int = 1) -> str:
    """ℓ′(θ) or ℓ″(θ), or a partial derivative if there are several parameters."""
    name = unknown.tex
    if not work.has_several:
        primes = "'" * order
        return rf"\ell{primes}({name})"
    if order == 1:
        return rf"\frac{{\partial\ell}}{{\partial {name}}}"
    return rf"\frac{{\partial^2\ell}}{{\partial {{{name}}}^2}}"


def _factors_with(p: Expr, terms: Exprs) -> Exprs:
    return list(dict.fromkeys(f for term in terms for f in sp.Mul.make_args(term) if f.has(p)))


def _rules_used(work: Work, terms: Exprs, unknown: Unknown) -> str:
    """A sentence for each derivative that is needed."""
    p, inline, name = unknown.symbol, work.tex.inline, unknown.tex
    sentences = []
    if unknown.name == "sigma2":
        sentences.append(f"Treat ${name}$ as a single symbol.")
    for factor in _factors_with(p, terms):
        outer, inner = chain_rule(factor, p)
        fact = f"derivative of ${inline(factor)}$ is ${inline(product(outer, inner))}$"
        if inner != 1:
            if inner == -1 and is_negative(product(outer, inner)):
                fact += "; that minus sign is easy to lose"
            elif inner == -1:
                fact += ": two minus signs cancel"
            sentences.append(f"By the chain rule, the {fact}.")
        elif outer != 1:
            sentences.append(f"The {fact}.")
    if any(sum(f.has(p) for f in sp.Mul.make_args(term)) > 1 for term in terms):
        sentences.append(f"Where two factors hold ${name}$, use the product rule.")
    if any(f.diff(p) == 1 for term in terms for f in sp.Mul.make_args(term)):
        sentences.append(f"A multiple of ${name}$ leaves its coefficient.")
    if not all(term.has(p) for term in terms):
        sentences.append(f"A term without ${name}$ is a constant, and drops out.")
    return " ".join(sentences)


def _hint_for(work: Work, terms: Exprs, p: Expr) -> str:
    """The likeliest difficulty in differentiating these terms."""
    factors = _factors_with(p, terms)
    if any(isinstance(f, sp.loggamma | sp.polygamma) or f.has(sp.gamma) for f in factors):
        return r"The derivative of $\ln\Gamma$ is $\psi$, typed `digamma`; its own is `trigamma`."
    for factor in factors:
        if product(*chain_rule(factor, p)) != 1 / p and chain_rule(factor, p)[1] != 1:
            return f"The term with ${work.tex.inline(factor)}$ needs the chain rule."
    if any(factor.is_Pow and is_negative(factor.exp) for factor in factors):
        return f"Write a division by ${work.tex(p)}$ as a negative power, and use the power rule."
    return "A sum of the data is just a number here."


def add_score(work: Work, unknown: Unknown, closing: str = "") -> Exprs:
    """Add the derivative of the log-likelihood by one parameter, and return its terms."""
    logs, p, name = work.density.logs, unknown.symbol, unknown.tex
    score = totals(derivative(logs, p))
    label = derivative_label(work, unknown)
    title, prompt = "Score", f"Find the score, ${label}$."
    opening = "**Step 4. The first-order condition.** Differentiate term by term."
    if work.has_several:
        title, prompt = f"Score for the {unknown.role}", rf"Find $\partial\ell/\partial {name}$."
        opening = f"Differentiate by ${name}$, holding the rest fixed."
        if unknown is work.density.unknowns[0]:
            flat = "A peak is flat in every direction, so each parameter has a condition."
            opening = f"**Step 4. The first-order conditions.** {flat}\n\n{opening}"
    hint = f"Differentiate the log-likelihood term by term. {_hint_for(work, logs, p)}"
    opening += f" {_rules_used(work, logs, unknown)}"
    solution = paragraphs(opening, equation(label, work.tex(score)), closing)
    words = Words(title, prompt, hint, solution)
    answer = AnswerKey("formula", label, score, _slips(work, logs, unknown, "log-likelihood"))
    follows = Follows(rule="derivative", of="loglik")
    work.add(work.named("score", unknown), words, answer, unknown, follows)
    return score


def add_curvature(work: Work, argument: str) -> None:
    """Add the second derivative, followed by the `argument` that the peak is the highest."""
    unknown, slopes = work.focus, work.score
    curvature, label = totals(work.curvature), derivative_label(work, unknown, 2)
    words = Words(
        "Second derivative",
        prompt=f"Find the second derivative, ${label}$.",
        hint=f"Differentiate the score. {_hint_for(work, slopes, unknown.symbol)}",
        solution=paragraphs(
            "**Step 5. The second-order condition and the boundary.** A slope of zero could also "
            f"mark a minimum, so differentiate again. {_rules_used(work, slopes, unknown)}",
            equation(label, work.tex(curvature)),
            argument,
        ),
    )
    answer = AnswerKey("formula", label, curvature, _slips(work, slopes, unknown, "score"))
    follows = Follows(rule="derivative", of=work.named("score", unknown))
    work.add("curvature", words, answer, unknown, follows)


def _faulty_rules(work: Work, factor: Expr, p: Expr) -> Iterator[tuple[str, str, Expr]]:
    """Wrong derivatives of one factor."""
    outer, inner = chain_rule(factor, p)
    shown, name = work.quoted(factor), work.quoted(p)
    if inner != 1:
        chain = (
            f"The derivative of {shown} needs the chain rule: multiply by the derivative of all "
            "that is inside"
        )
        parts = inner.args if inner.is_Add else ()
        if is_negative(inner):
            message = f"{chain}, which brings a minus sign."
            yield "the chain rule's sign", message, product(-1, outer, inner)
            parts = (-1,)
        for part in (1, inner.as_coeff_Mul()[0], *parts):
            yield "the chain rule's factor", f"{chain}.", product(outer, part)
    if factor.is_Pow and factor.exp.is_Number:
        base, power = factor.args
        rule = f"Check the derivative of {shown}: multiply by the power, then lower it by one."
        title = "the power rule"
        if power < 0:
            title = "the derivative of a reciprocal"
            rule = f"Check the derivative of {shown}. Write it with a negative power, multiply by "
            rule += "that power, and lower it by one."
            yield title, rule, product(-1, outer, inner)
        yield title, rule, product(outer, inner, 1 / abs(power))
        yield title, rule, product(power, base ** (power + 1), inner)
        yield title, rule, product(power, factor, inner)
        if power == -1:
            yield title, rule, product(sp.log(base), inner)
            yield title, rule, inner
    if isinstance(factor, sp.log):
        rule = f"Check the derivative of {shown}. That of ln u is 1/u, times the derivative of u."
        for wrong in (factor.args[0], 1, 1 / factor):
            yield "the derivative of a logarithm", rule, product(wrong, inner)
    message = f"The term with {shown} is not differentiated by {name}."
    yield "a term not differentiated", message, factor


def _rule_giving(wrong: Expr, at: Expr) -> Rule:
    return lambda factor, p: (wrong, sp.S.One) if factor == at else chain_rule(factor, p)


def _power_kept(factor: Expr, p: Expr) -> tuple[Expr, Expr]:
    outer, inner = chain_rule(factor, p)
    is_power = factor.is_Pow and factor.exp.is_Number
    return product(factor.exp, factor) if is_power else outer, inner


def _slips(work: Work, before: Exprs, unknown: Unknown, title: str) -> list[Slip]:
    """Slips in differentiating one observation's terms, `before`, of the step called `title`."""
    p = unknown.symbol
    terms, sources = [], []
    for term in before:
        for part in totals(derivative([term], p)):
            terms.append(part)
            source = totals([term]) if separate(term, p)[1] == p else separate(term, p)[1]
            sources.append(f"{work.quoted(source)} in the {title}")
    slips = [
        Slip("not differentiated", f"This is still the {title}. Differentiate it.", totals(before)),
        Slip("the sign", "The sign of the whole formula is wrong.", negated(terms)),
    ]
    for factor in _factors_with(p, before):
        for name, message, wrong in _faulty_rules(work, factor, p):
            rule = _rule_giving(wrong, factor)
            slips.append(Slip(name, message, totals(derivative(before, p, rule))))
    message = "In differentiating a power, multiply by it, and then lower it by one."
    slips.append(Slip("the power rule", message, totals(derivative(before, p, _power_kept))))
    slips.append(Slip("the lost n", LOST_N, replaced(terms, n, sp.S.One)))
    slips += in_sums(work, terms)
    slips.append(Slip("one observation for the sample", AVERAGED, [term / n for term in terms]))
    slips += [*in_terms(work, terms, sources), *with_n_for_a_sum(work, terms)]
    x, letter = work.density.outcome, work.quoted(p)
    message = f"A term is differentiated by {x}. The data are fixed numbers: only {letter} varies."
    for place, term in enumerate(before):
        is_smooth = not term.has(sp.Abs, sp.factorial, sp.binomial, sp.gamma)
        if term.has(x) and is_smooth and not work.density.categories:
            wrong = [*derivative(changed(before, place), p), *derivative([term], x)]
            slips.append(Slip("differentiated by the data", message, totals(wrong)))
    constants = [term for term in totals(before) if not term.has(p)]
    message = f"A term with no {letter} in it is a constant, so its derivative is zero."
    for kept in [constants, *([term] for term in constants)] if constants else ():
        slips.append(Slip("a constant kept", message, [*terms, *kept]))
    if unknown.name == "sigma2":
        message = "This is the derivative by σ. Treat σ² as a single symbol, and use that."
        slips.append(Slip("σ for σ²", message, [2 * sp.sqrt(p) * term for term in terms]))
    return slips
