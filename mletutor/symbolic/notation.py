"""Write a formula in TeX, as the book would."""

import re

import sympy as sp

from mletutor.algebra.spellings import GREEK
from mletutor.symbolic.reading import Factors
from mletutor.symbolic.sums import (
    ColumnSymbol,
    Expr,
    Exprs,
    Larger,
    Mean,
    Median,
    Smaller,
    Statistic,
    Total,
    holds_a_parameter,
    is_negative,
    memoized,
    n,
    product,
    totals,
)
from mletutor.symbolic.typed import added


def letter(name: str, hat: bool = False) -> str:
    """The TeX of a name such as "theta", "beta1" or "sigma2"."""
    stem, digits = re.fullmatch(r"(.*?)_?(\d*)", name).groups()  # type: ignore[union-attr]
    if stem in GREEK:
        stem = f"\\{stem}"
    elif len(stem) > 1:
        stem = r"\mathit{" + stem.replace("_", r"\_") + "}"
    stem = rf"\hat{{{stem}}}" if hat else stem
    return f"{stem}^2" if name == "sigma2" else f"{stem}_{{{digits}}}" if digits else stem


def bracket(tex: str) -> str:
    """Round brackets, which grow only if they must."""
    is_tall = r"\frac" in tex or r"\binom" in tex
    return rf"\left({tex}\right)" if is_tall else f"({tex})"


class Notation:
    """Writes TeX for one problem.

    `brackets` are the sums that the density's `factors` hold: 1 − θ is never turned into θ − 1.
    `named` are the counts of its `categories`, which have letters of their own.
    """

    def __init__(self, factors: Factors, categories: Exprs, index: str) -> None:
        self.brackets, self.index = set(_brackets(factors)), index
        self.named = {Total(column): f"n_{{{column.name[1:]}}}" for column in categories}
        self._hats = False
        self._whole: Expr = None  # the formula being written, if it is one term

    def __call__(self, formula: Expr | Exprs, hats: bool = False) -> str:
        """The TeX of a formula. With `hats`, each parameter stands at its estimate."""
        self._hats = hats
        terms = formula if isinstance(formula, list) else [formula]
        self._whole = formula.args[0] if isinstance(formula, sp.log) else formula
        return added([self._tex(sp.S(term)) for term in terms])

    def inline(self, expr: Expr, hats: bool = False) -> str:
        """The TeX of a formula in a sentence, where a slash stands for a fraction."""
        self._hats = hats
        slashed = self._tex(expr) if expr.is_Add else self._term(expr, inline=True)
        return self._tex(expr) if r"\frac" in slashed else slashed

    def unnamed(self, statistic: Expr) -> str:
        """What a letter such as S stands for."""
        self._hats = False
        return self._statistic(statistic)

    def bare(self, formula: Expr | Exprs) -> str:
        """The TeX of a formula whose observation has no subscript."""
        return self(formula).replace("_i", "")

    def powers(self, factors: Factors, over: bool = True) -> str:
        """A product of powers in the order given. With `over`, negative ones go below a line."""
        self._hats = False
        top, bottom, after = [], [], []
        for base, exponent in factors:
            if base is sp.E:
                after.append(self._exponential(exponent))
            elif over and all(map(is_negative, sp.Add.make_args(exponent))):
                bottom.append((base, -exponent))
            else:
                top.append((base, exponent))
        above, below = self._run(top, bool(bottom), bool(after)), self._run(bottom, True)
        if bottom and not top and len(after) == 1 and "/" not in after[0] and "exp" not in after[0]:
            return rf"\frac{{{after[0]}}}{{{below}}}"
        if bottom:
            return r"\,".join([rf"\frac{{{above or 1}}}{{{below}}}", *after])
        return r"\,".join(filter(None, [above, *after])) or "1"

    def logarithm(self, base: Expr, exponent: Expr) -> str:
        """The logarithm of a power, before it is simplified."""
        self._hats = False
        if base is not sp.E and all(map(is_negative, sp.Add.make_args(exponent))):
            return "-" + self.logarithm(base, -exponent)
        if exponent == 1 and base is not sp.E:
            return rf"\ln {self._power(base, exponent)}"
        power = self.powers([(base, exponent)], over=False)
        return r"\ln\exp(\cdots)" if power.startswith(r"\exp") else rf"\ln\left[{power}\right]"

    def _run(self, powers: list[tuple[Expr, Expr]], alone: bool, more: bool = False) -> str:
        """Factors side by side. One that is `alone` above or below a line needs no brackets.

        A sum or a product needs them if another factor, here or `more`, comes after it.
        """
        if alone and len(powers) == 1 and powers[0][1] == 1:
            return self._tex(powers[0][0])
        tex = ""
        for place, (base, exponent) in enumerate(powers):
            part = self._power(base, exponent)
            is_open = isinstance(base, Statistic) and not isinstance(base, Mean)
            is_followed = more or place + 1 < len(powers)
            if is_open and is_followed and exponent == 1 and base not in self.named:
                part = bracket(part)
            if tex and part[0].isdigit():
                tex += r"\cdot"
            elif tex and (isinstance(base, Statistic) or "^" in tex[-9:]) and part[0] != "(":
                tex += r"\,"
            tex = f"{tex} {part}".strip()
        return tex

    def _tex(self, expr: Expr) -> str:
        if expr in self.named:
            return self.named[expr]
        if expr.is_Add:
            return added([self._tex(term) for term in sorted(expr.args, key=_place_in_sum)])
        if isinstance(expr, ColumnSymbol):
            return self.column(expr.name)
        if expr.is_Symbol:
            return letter(expr.name, self._hats and expr != n)
        if expr.is_Mul or expr.is_Pow or (expr.is_Rational and not expr.is_Integer):
            return self._term(expr)
        if isinstance(expr, Statistic):
            return self._statistic(expr)
        return self._function(expr) if expr.args else sp.latex(expr)

    def column(self, name: str) -> str:
        """One observation of a column."""
        if name.endswith("lag"):
            return f"{name[:-3]}_{{{self.index}-1}}"
        stem = name.rstrip("0123456789")
        if stem != name:
            return f"{stem}_{{{name[len(stem) :]}{self.index}}}"
        return f"{letter(name)}_{self.index}"

    def _term(self, expr: Expr, inline: bool = False) -> str:
        coefficient, powers = self._oriented(expr)
        top, bottom, after = [], [], []
        for base, exponent in sorted(powers, key=_place_in_product):
            if is_negative(exponent) and exponent.is_Number:
                bottom.append((base, -exponent))
            else:
                top.append((base, exponent))
        numerator, denominator = abs(coefficient).as_numer_denom()
        if denominator != 1:
            bottom.insert(0, (denominator, sp.S.One))
        if bottom and not inline and not any(base.has(sp.log, sp.exp) for base, _ in bottom):
            after = [power for power in top if _is_long(power[0])]
            top = [power for power in top if power not in after]
        if numerator != 1:
            top.insert(0, (numerator, sp.S.One))
        sign = "-" if coefficient < 0 else ""
        if not bottom:
            return sign + (self._run(top, False) or "1")
        if inline:
            below = self._run(bottom, False)
            below = bracket(below) if len(bottom) > 1 else below
            return f"{sign}{self._run(top, False) or 1}/{below}"
        fraction = rf"\frac{{{self._run(top, True) or 1}}}{{{self._run(bottom, True)}}}"
        return sign + fraction + self._run(after, False)

    def _oriented(self, expr: Expr) -> tuple[Expr, list[tuple[Expr, Expr]]]:
        """A term's number and its powers, with each bracket turned the way that reads best."""
        powers: list[tuple[Expr, Expr]] = []
        coefficient, free = sp.S.One, None
        for factor in sp.Mul.make_args(expr):
            base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
            if factor.is_Number:
                coefficient *= factor
                continue
            if base.is_Add and exponent.is_Integer and base not in self.brackets:
                signs = set(map(is_negative, base.args))
                if -base in self.brackets or signs == {True}:
                    base, coefficient = -base, coefficient * (-1) ** exponent
                elif len(signs) == 2 and exponent % 2 and expr is self._whole:
                    free = len(powers)
            powers.append((base, exponent))
        if coefficient < 0 and free is not None:
            coefficient, powers[free] = -coefficient, (-powers[free][0], powers[free][1])
        return coefficient, powers

    def _power(self, base: Expr, exponent: Expr) -> str:
        if base.is_Symbol and base.name == "sigma2" and exponent.is_Number and exponent != 1:
            root = letter("sigma", self._hats)
            return root if 2 * exponent == 1 else f"{root}^{{{self._exponent(2 * exponent)}}}"
        tex = self._tex(base)
        if exponent == sp.S.Half:
            return rf"\sqrt{{{tex}}}"
        if exponent == 1:
            return bracket(tex) if base.is_Add or tex.startswith("-") else tex
        is_simple = base.is_Symbol or base.is_Integer or base is sp.pi or base in self.named
        is_closed = isinstance(base, sp.Abs | sp.gamma) or (
            isinstance(base, Mean) and base.args[0].is_Symbol
        )
        tex = tex if (is_simple and "^" not in tex) or is_closed else bracket(tex)
        return f"{tex}^{{{self._exponent(exponent)}}}"

    def _exponent(self, exponent: Expr) -> str:
        terms = sorted(sp.Add.make_args(exponent), key=_place_in_sum)
        tex = added([self._term(term, inline=True) for term in terms])
        return tex.replace(r"\textstyle", "")

    def _exponential(self, exponent: Expr) -> str:
        is_long = any(power.base.is_Add for power in exponent.atoms(sp.Pow))
        if (
            is_long
            or r"\frac" in self._exponent(exponent)
            or (exponent.is_Add and "/" in self._exponent(exponent))  # n/Σx − 1 could be misread
            or (exponent.has(sp.Pow) and len(self._exponent(exponent)) > 26)
        ):
            return rf"\exp\left({self._tex(exponent)}\right)"
        return f"e^{{{self._exponent(exponent)}}}"

    def _statistic(self, expr: Expr) -> str:
        inner = expr.args[0]
        tex = self._tex(inner)
        if isinstance(expr, Median):
            return rf"\operatorname{{median}}({tex})"
        if isinstance(expr, Mean):
            tex = tex.replace(f"_{self.index}", "").replace(r"\,", "")
            return rf"\bar{{{tex}}}" if inner.is_Symbol else rf"\overline{{{tex}}}"
        tex = bracket(tex) if inner.is_Add else tex
        sign = {"Total": "sum", "Product": "prod", "Largest": "max", "Smallest": "min"}
        tex = rf"\{sign[type(expr).__name__]} {tex}"
        return tex if r"\frac" in tex or tex.startswith(r"\m") else rf"{{\textstyle{tex}}}"

    def _function(self, expr: Expr) -> str:
        argument = expr.args[-1]
        if isinstance(expr, sp.exp):
            return self._exponential(argument)
        tex = self._tex(argument)
        if isinstance(expr, sp.Abs):
            return rf"\lvert {tex}\rvert "
        if isinstance(expr, Larger | Smaller):
            name = r"\max" if isinstance(expr, Larger) else r"\min"
            return name + bracket(rf"{self._tex(expr.args[0])},\, {tex}")
        if isinstance(expr, sp.binomial):
            return rf"\binom{{{self._tex(expr.args[0])}}}{{{tex}}}"
        if isinstance(expr, sp.factorial):
            return f"{tex if argument.is_Atom else bracket(tex)}!"
        if isinstance(expr, sp.log):
            is_plain = argument.is_Atom or isinstance(argument, sp.gamma | sp.binomial | sp.Abs)
            return rf"\ln {tex}" if is_plain else rf"\ln{bracket(tex)}"
        if isinstance(expr, sp.polygamma):
            return r"\psi" + "'" * int(expr.args[0]) + bracket(tex)
        names = {sp.gamma: r"\Gamma", sp.loggamma: r"\ln\Gamma"}
        return names.get(expr.func, rf"\operatorname{{{expr.func}}}") + bracket(tex)


def _brackets(factors: Factors) -> list[Expr]:
    """The sums that the density holds, and what adding over the sample makes of them."""
    found = [a for factor in factors for part in factor for a in part.atoms(sp.Add)]
    bases = [a for a in found if any(a == base for base, _ in factors)]
    kept = bases + [a for a in found if not all(b.could_extract_minus_sign() for b in a.args)]
    return kept + totals([a for a in kept if a.has(ColumnSymbol) and not holds_a_parameter(a)])


def _is_long(base: Expr) -> bool:
    """Whether a factor reads better after a fraction than on top of it."""
    if isinstance(base, Total):
        inner = base.args[0]
        return inner.has(sp.Add) or inner.as_numer_denom()[1] != 1
    return isinstance(base, sp.log)


@memoized
def _place_in_sum(term: Expr) -> tuple[object, ...]:
    """Positive terms first, then the simplest: 1 − θ, θ + 1, 1 + x̄, y − α − βx."""
    unsigned = product(-1, term) if is_negative(term) else term
    rest = unsigned.as_coeff_Mul()[1]
    rank = 0 if rest.is_Symbol else 1 if rest == 1 else 2
    size = len(sp.Mul.make_args(rest))
    return is_negative(term), rank, term.has(ColumnSymbol), size, str(rest)


@memoized
def _place_in_product(power: tuple[Expr, Expr]) -> tuple[object, ...]:
    base, exponent = power
    if base.is_Symbol:
        rank = 1 if base == n else 3 if isinstance(base, ColumnSymbol) else 2
    elif base.is_Atom:
        rank = 0 if exponent.is_Number else 2
    elif isinstance(base, Statistic):
        rank = 3 if isinstance(base, Mean) else 5
    else:
        rank = 4 if base.is_Add else 6
    return rank, str(base)
