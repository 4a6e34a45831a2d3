"""Steps 1 to 3, from the density to the log-likelihood."""

import sympy as sp

from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.layout import Line, equation, working
from mletutor.symbolic.question import density_label
from mletutor.symbolic.reading import Factors
from mletutor.symbolic.slips import (
    AVERAGED,
    LOST_N,
    changed,
    in_another_parameter,
    in_sums,
    in_terms,
    replaced,
    with_n_for_a_sum,
)
from mletutor.symbolic.sums import (
    ColumnSymbol,
    Product,
    Total,
    is_negative,
    n,
    negated,
    total,
    totals,
)
from mletutor.symbolic.typed import typed
from mletutor.symbolic.work import Words, Work
from mletutor.wording import join_words, paragraphs


def add_loglik(work: Work, proviso: str = "") -> None:
    """Add the log-likelihood. `proviso` says where it holds, if the support moves."""
    tex, density, index = work.tex, work.density, work.tex.index
    one, collected = tex.powers(density.factors), _collected(work)
    is_long = len(density.unknowns) > 1
    big, small = ("L", r"\ell") if is_long else (f"L({work.arguments})", rf"\ell({work.arguments})")
    has_exponents = any(exponent.has(ColumnSymbol) for _, exponent in density.factors)
    has_constants = any(not sp.Tuple(*factor).has(ColumnSymbol) for factor in density.factors)
    reasons = ["collect equal factors"] if has_constants else []
    if has_exponents:
        reasons.append("add the exponents")
    if any(
        b is sp.E and len(density.log_of(b, a)) > len(sp.Add.make_args(a))
        for b, a in density.factors
    ):
        reasons[-1] = "multiply out the exponent"
    multiplying = [Line(big, rf"\prod_{{{index}=1}}^{{n}} {one}")]
    if reasons:
        multiplying.append(Line("", tex.powers(collected, over=False), ", and ".join(reasons)))
    terms = totals(density.logs)
    logs = " + ".join(tex.logarithm(*factor) for factor in collected).replace("+ -", "- ")
    rules = []
    if any(base is not sp.E and abs(power) != 1 for base, power in collected):
        rules.append("log of a power")
    if any(isinstance(base, Product) for base, _ in collected):
        rules.append(r"$\ln\prod = \sum\ln$")
    if any(base is sp.E for base, _ in collected):
        rules.append(r"$\ln e^u = u$")
    reason = "log of a product" if len(collected) > 1 else "take the logarithm"
    taking = [Line(small, logs or r"\ln 1", reason), Line("", tex(terms), join_words(rules))]
    where = ""
    if proviso:
        where = f", for values of ${work.arguments}$ at which the likelihood is not zero"
    words = Words(
        "Log-likelihood",
        prompt=rf"Write down the log-likelihood $\ell({work.arguments})$ of the sample{where}.",
        hint="Take the logarithm of one observation's density, and then add over the sample. "
        "A term with no observation in it appears $n$ times.",
        solution=paragraphs(
            f"**Step 1. The density.** Observation ${index}$ contributes",
            equation(density_label(work, indexed=True), one),
            f"**Step 2. The likelihood.** {work.recipe.why_multiply} {proviso}",
            working(multiplying),
            r"**Step 3. The log-likelihood.** The logarithm is increasing, so $\ell = \ln L$ "
            "peaks where $L$ does.",
            working(taking),
        ),
    )
    slips = _slips(work)
    typed_lines = [f"sum({typed(density.logs)})", f"= {typed(terms)}"]
    work.add("loglik", words, AnswerKey("loglik", small, terms, slips, typed_lines))


def _collected(work: Work) -> Factors:
    """The likelihood's factors: the product over the sample of each of the density's."""
    collected = []
    for base, exponent in work.density.factors:
        if base is sp.E:
            collected.append((base, sp.Add(*totals(work.density.log_of(base, exponent)))))
        elif not base.has(ColumnSymbol):
            collected.append((base, total(exponent)))
        elif exponent.has(ColumnSymbol):
            collected.append((Product(base**exponent), sp.S.One))
        else:
            collected.append((Product(base), exponent))
    return collected


def _slips(work: Work) -> list[Slip]:
    """Slips on the way from the density to the log-likelihood."""
    density = work.density
    terms, sources = [], []
    for base, exponent in density.factors:
        for term in totals(density.log_of(base, exponent)):
            if term.has(*density.symbols):
                terms.append(term)
                source = f"the factor with {work.quoted(base)}"
                sources.append("the exponential" if base is sp.E else source)
    one = sp.Mul(*[base**exponent for base, exponent in density.factors])
    no_log = "No logarithm has been taken. The log-likelihood adds up the log of each density."
    slips = [
        Slip("the lost n", LOST_N, replaced(terms, n, sp.S.One)),
        *in_sums(work, terms),
        Slip("one observation for the sample", AVERAGED, [term / n for term in terms]),
        Slip("the sign", "This is minus the log-likelihood.", negated(terms)),
        *in_terms(work, terms, sources),
        *in_another_parameter(work, terms),
        Slip("no logarithm", no_log, Total(one)),
        Slip("the log of a sum", "This adds the densities. Multiply them.", sp.log(Total(one))),
    ]
    for place, term in enumerate(terms):
        for log in sorted(term.atoms(sp.log), key=str):
            inside = log.args[0]
            message = f"The logarithm of {work.quoted(inside)} has not been taken."
            wrong = changed(terms, place, term.xreplace({log: inside}))
            slips.append(Slip("no logarithm", message, wrong))
            if inside.is_Add:
                split = sp.Add(*[-sp.log(-a) if is_negative(a) else sp.log(a) for a in inside.args])
                message = f"{work.quoted(log)} cannot be split. Only a product's logarithm can."
                slips.append(Slip("the log of a sum", message, replaced(terms, log, split)))
            if log in sp.Mul.make_args(term) and (term / log).has(Total):
                message = f"The exponent of {work.quoted(inside)} comes down in front of its log."
                slips.append(Slip("a lost exponent", message, changed(terms, place, n * log)))
    return [*slips, *with_n_for_a_sum(work, terms)]
