"""State a problem."""

import math
import re

import numpy as np
import sympy as sp

from mletutor.symbolic.density import NOT_NORMAL, Density, Unknown
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.layout import display, equation, figures
from mletutor.symbolic.notation import letter
from mletutor.symbolic.sampling import Sample
from mletutor.symbolic.sums import ColumnSymbol, Expr, Mean, Total, statistics, totals
from mletutor.symbolic.work import Work
from mletutor.wording import join_words, paragraphs

MOST_LISTED = 30
AS_TYPED = ", as `low to high`"
DIGAMMA = (
    r" The derivative of $\ln\Gamma$ is written $\psi$ and typed `digamma`, and its own derivative "
    r"$\psi'$ is typed `trigamma`."
)


def density_label(work: Work, indexed: bool) -> str:
    """f(x; θ), or f with a subscript if the observations' densities differ."""
    density = work.density
    if not work.is_plain:
        return f"f_{work.tex.index}"
    outcome = work.tex(density.outcome) if indexed else work.tex.bare(density.outcome)
    return f"f({outcome};{work.arguments})" if len(density.unknowns) == 1 else f"f({outcome})"


def question_text(work: Work, story: str) -> str:
    """The story, the density with its ranges, and the symbols that may be used."""
    density, tex = work.density, work.tex
    shown = tex.powers(density.factors)
    ranges = [_support(work), *map(_range, density.unknowns)]
    where = f"where {join_words(list(filter(None, ranges)))}. " if any(ranges) else ""
    hats = join_words([f"${unknown.tex}$" for unknown in density.unknowns])
    what = "probability" if density.discrete else "density"
    if work.is_plain:
        x = letter(density.outcome.name)
        lead = rf"The observations ${x}_1, \ldots, {x}_n$ are independent, each with {what}"
        shown = shown.replace("_i", "")
    else:
        what = "contributes" if work.recipe.draw and density.discrete else f"has {what}"
        lead = rf"Observation ${tex.index} = 1, \ldots, n$ {what}"
    gammas = sp.Tuple(*density.logs).atoms(sp.gamma, sp.loggamma, sp.factorial, sp.binomial)
    return paragraphs(
        story if work.recipe.table else f"{story} {lead}",
        f"{_table(work)} {lead}" if work.recipe.table else "",
        equation(density_label(work, indexed=False), shown),
        f"{where}Estimate {hats} by maximum likelihood."
        + (DIGAMMA if any(a.has(*density.symbols) for a in gammas) else "")
        + may_type(work),
        shown_sample(work, work.sample) if work.sample and work.is_given else "",
        f"The sample has $n = {work.recipe.n}$." if work.recipe.n and not work.is_given else "",
    )


def may_type(work: Work) -> str:
    """The sentence that offers the abbreviations, if there are any."""
    sums = {name: expr for name, expr in work.defined.items() if statistics(expr)}
    symbols = [f"`{name}` for ${work.tex.unnamed(expr)}$" for name, expr in sums.items()]
    return f" You may type {join_words(symbols)}." if symbols else ""


def abbreviations(density: Density) -> dict[str, Expr]:
    """The abbreviations that the book would use for this density."""
    x, names = density.outcome, [unknown.name for unknown in density.unknowns]
    defined = {f"n{column.name[1:]}": Total(column) for column in density.categories}
    if statistics(*totals(density.derivative(density.symbols[0]))) == [Total(x)]:
        defined["S"] = Total(x)
    if len(names) == 3:
        other, *more = sp.Tuple(*density.logs).atoms(ColumnSymbol) - {x} or [None]
        if other is None or more:
            raise ValueError(NOT_NORMAL)
        defined["Sxx"] = Total((other - Mean(other)) ** 2)
        defined["Sxy"] = Total((other - Mean(other)) * (x - Mean(x)))
        (defined["SSR"],) = statistics(*totals(density.derivative(density.symbols[2])))
    if "sigma2" in names:
        defined["sigma"] = sp.sqrt(density.symbols[names.index("sigma2")])
    return {name: expr for name, expr in defined.items() if name not in names}


def _table(work: Work) -> str:
    """Each outcome with its indicator and its probability."""
    rows = []
    for column, outcome in zip(work.density.categories, work.recipe.table.values(), strict=True):
        label = re.sub(r"[`$]", "", " ".join(str(outcome).split()))
        chance = work.tex.inline(work.density.chance_of(column))
        rows.append(f"- `{label}`, marked by ${work.tex(column)} = 1$, has probability ${chance}$.")
    return paragraphs(
        "The observations are independent, and each has one of these outcomes:",
        "\n".join(rows),
        "Its other indicators are 0.",
    )


def shown_sample(work: Work, sample: Sample) -> str:
    """The sample, as the question gives it."""
    opening = f"A sample of {sample.size} gives"
    if work.density.categories:
        counts = [f"${b} = {number(a, sample.at({})):.0f}$" for a, b in work.tex.named.items()]
        return f"{opening} {join_words(counts)}."
    rows = {
        name: [figures(a, 12) for a in one[:MOST_LISTED]] for name, one in sample.columns.items()
    }
    if len(rows) == 1:
        (column,) = sample.columns.values()
        seen, repeats = np.unique(column, return_counts=True)
        if sample.size <= MOST_LISTED:
            return f"{opening} {join_words([f'${figures(a, 12)}$' for a in column])}."
        if len(seen) > MOST_LISTED:
            return f"The sample has the {sample.size} values that were given."
        pairs = zip(seen, repeats, strict=True)
        return f"{opening} {join_words([f'${figures(a, 12)}$ in {b} of them' for a, b in pairs])}."
    if sample.size > MOST_LISTED:
        return f"The sample has the {sample.size} observations that were given."
    lines = [" & ".join([work.tex.column(name), *row]) for name, row in rows.items()]
    table = rf"\begin{{array}}{{l|{'r' * sample.size}}}" + " \\\\\n".join(lines) + r"\end{array}"
    return paragraphs(opening, display(table))


def filled(story: str, symbols: dict[str, Expr]) -> str:
    """Put each letter and constant where the story has its <name>."""

    def shown(found: re.Match[str]) -> str:
        if found[1] not in symbols:
            raise ValueError(f"The story has {found[0]}, which is no parameter or constant.")
        symbol = symbols[found[1]]
        return letter(symbol.name) if symbol.is_Symbol else figures(float(symbol), 9)

    return re.sub(r"<(\w+)>", shown, story)


def _between(low: str, name: str, high: str, sign: str) -> str:
    if low and not high:
        return f"${name} " + {"<": ">", r"\le": r"\ge"}[sign] + f" {low}$"
    return "$" + f" {sign} ".join(filter(None, [low, name, high])) + "$" if high else ""


def _range(unknown: Unknown) -> str:
    low, high = (
        figures(end, 9) if math.isfinite(end) else "" for end in (unknown.low, unknown.high)
    )
    return _between(low, unknown.tex, high, "<")


def _support(work: Work) -> str:
    density = work.density
    x = work.tex.bare(density.outcome) if work.is_plain else work.tex(density.outcome)
    first, last = density.support
    low, high = (
        work.tex.inline(end) if not end.has(sp.oo, -sp.oo) else "" for end in density.support
    )
    if not density.discrete:
        return _between(low, x, high, r"\le" if density.moves else "<")
    if density.categories:
        return ""
    if not low:
        return f"${x}$ is a whole number up to ${high}$" if high else f"${x}$ is a whole number"
    if (last - first).is_Integer and last - first < 4:
        return f"${x} = {', '.join(str(first + k) for k in range(last - first + 1))}$"
    return rf"${x} = {low}, {work.tex(first + 1)}, \ldots{f', {high}' if high else ''}$"
