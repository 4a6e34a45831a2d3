"""Read a typed density as a product of powers, which is the form that a likelihood needs."""

import operator
from collections.abc import Callable

import sympy as sp

from mletutor.algebra import Tree, UnreadableError, parse
from mletutor.symbolic.sums import ColumnSymbol, Expr, masked, product, separate

Factors = list[tuple[Expr, Expr]]  # each base and its exponent

# SymPy works with whole numbers exactly, and cannot be interrupted in the middle of a vast one.
LARGEST_EXACT_POWER = 200
MOST_BITS = 2000

_OPERATIONS: dict[str, Callable[..., Expr]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": product,
    "/": lambda top, bottom: product(top, 1 / bottom),
    "^": operator.pow,
    "neg": lambda a: product(-1, a),
    "ln": sp.log,
    "log10": lambda a: sp.log(a) / sp.log(10),
    "exp": sp.exp,
    "sqrt": sp.sqrt,
    "abs": sp.Abs,
    "factorial": sp.factorial,
    "gamma": sp.gamma,
    "lngamma": sp.loggamma,
    "binom": sp.binomial,
}


class Reader:
    """Turn text into SymPy's formulas. `symbols` gives each name's symbol, or its known value."""

    def __init__(self, symbols: dict[str, Expr]) -> None:
        self.symbols = dict(symbols)
        if "sigma2" in symbols:
            self.symbols.setdefault("sigma", sp.sqrt(symbols["sigma2"]))

    def formula(self, text: str) -> Expr:
        """Read one formula."""
        return self._expr(self._tree(text))

    def factors(self, text: str) -> Factors:
        """Read a density. Its factors keep their order, and those with one base are merged."""
        return _merged(self._factors(self._tree(text), sp.S.One))

    def table(self, chances: dict[ColumnSymbol, str]) -> Factors:
        """Read a table as a density: each probability to the power of its indicator."""
        factors = []
        for indicator, text in chances.items():
            for base, exponent in self.factors(text):
                # p − p² is p(1 − p), whose logarithm splits.
                common = masked(sp.factor_terms, base)
                parts = [base] if common.as_coeff_Mul()[1].is_Add else sp.Mul.make_args(common)
                for part in parts:
                    factors += _powers(part, product(exponent, indicator))
        return _merged(factors)

    def _tree(self, text: str) -> Tree:
        columns = [
            name for name, symbol in self.symbols.items() if isinstance(symbol, ColumnSymbol)
        ]
        try:
            return parse(text, [name for name in self.symbols if name not in columns], columns)
        except UnreadableError as error:
            place = f"    {text[:400]}\n    {' ' * error.position}^"
            raise ValueError(f"{error.reason}\n{place}") from None

    def _factors(self, tree: Tree, exponent: Expr) -> Factors:
        if tree[0] in ("*", "/") and (exponent == 1 or _holds_a_power(tree)):
            second = exponent if tree[0] == "*" else -exponent
            return self._factors(tree[1], exponent) + self._factors(tree[2], second)
        if tree[0] == "neg" and exponent.is_Integer:
            return [(sp.S.NegativeOne, exponent), *self._factors(tree[1], exponent)]
        if tree[0] == "sqrt":
            return _powers(self._expr(tree[1]), exponent / 2)
        if tree[0] == "^":
            self._expr(tree)  # to refuse a vast power
            return _powers(self._expr(tree[1]), product(exponent, self._expr(tree[2])))
        return _powers(self._expr(tree), exponent)

    def _expr(self, tree: Tree) -> Expr:
        operation = tree[0]
        if operation == "number":
            if not (float(tree[1]) == 0 or 1e-30 < float(tree[1]) < 1e30):
                raise ValueError(f"The number {tree[1]} is too far from 1 to work with.")
            return sp.Rational(repr(float(tree[1])))
        if operation in ("name", "column", "hat"):
            if tree[1] == "n":
                raise ValueError(
                    "n is the sample size, so one observation's density cannot hold it."
                )
            return {"pi": sp.pi, "e": sp.E, **self.symbols}[tree[1]]
        if operation not in _OPERATIONS:
            raise ValueError(f"The density of one observation cannot hold `{operation}`.")
        operands = [self._expr(operand) for operand in tree[1:]]
        if operation == "^" and operands[0] is sp.E:
            operation, operands = "exp", operands[1:]
        if any(abs(size) > LARGEST_EXACT_POWER for size in _sizes(operation, operands)):
            raise ValueError(f"Powers and factorials of numbers stop at {LARGEST_EXACT_POWER}.")
        expr = _OPERATIONS[operation](*operands)
        if expr.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I):
            raise ValueError("Part of this formula has no value: is something divided by zero?")
        if any(max(abs(a.p), a.q).bit_length() > MOST_BITS for a in expr.atoms(sp.Rational)):
            raise ValueError("A number in this formula is too large to work with.")
        return expr


def _merged(factors: Factors) -> Factors:
    exponents: dict[Expr, Expr] = {}
    for base, exponent in factors:
        exponents[base] = exponents[base] + exponent if base in exponents else exponent
    kept = [(base, power) for base, power in exponents.items() if base != 1 and power != 0]
    return sorted(kept, key=_is_a_decay)


def _is_a_decay(factor: tuple[Expr, Expr]) -> bool:
    """Whether this is a factor such as exp(−x/θ), which custom puts last."""
    base, exponent = factor
    return base is sp.E and exponent.has(ColumnSymbol) and exponent.could_extract_minus_sign()


def _holds_a_power(tree: Tree) -> bool:
    """Whether SymPy would rewrite this product, as it takes the 2 out of √(2π)."""
    return tree[0] in ("sqrt", "^") or (
        tree[0] in ("*", "/") and any(map(_holds_a_power, tree[1:]))
    )


def _sizes(operation: str, operands: list[Expr]) -> list[Expr]:
    """The numbers that SymPy might raise something to, or take the factorial of."""
    first, last = operands[0], operands[-1]
    is_worked_out = {
        "^": first.is_number or last.is_number,
        "exp": last.has(sp.log),
        "binom": last.is_number or (first - last).is_number,
        **dict.fromkeys(("factorial", "gamma", "lngamma"), last.is_number),
    }.get(operation)
    parts = operands if operation == "binom" else [last]
    terms = [term for part in parts for term in sp.Add.make_args(part)]
    return [term.as_coeff_Mul()[0] for term in terms] if is_worked_out else []


def _powers(base: Expr, exponent: Expr) -> Factors:
    """Split a power until each base has a simple logarithm. 2θ and (1 − θ)/2 stay whole."""
    if isinstance(base, sp.exp):
        return [(sp.E, product(exponent, base.args[0]))]
    # (s²)^½ is not s where s is negative.
    if base.is_Pow and (exponent.is_Integer or not base.base.is_Symbol or base.base.is_positive):
        return _powers(base.base, product(exponent, base.exp))
    if base.is_Rational and base.p == 1 and base.q > 1:
        return [(sp.Integer(base.q), -exponent)]
    if base.is_Mul:
        constant, rest = separate(base, sp.Symbol)
        if constant.is_positive and rest != 1:
            if rest.is_Add and constant.is_Rational:
                return [(base, exponent)]
            plain = [a for a in sp.Mul.make_args(rest) if a.is_Symbol and not a.has(ColumnSymbol)][
                :1
            ]
            others = [a for a in sp.Mul.make_args(rest) if a not in plain]
            split = [factor for other in others for factor in _powers(other, exponent)]
            return [(product(constant, *plain), exponent), *split]
    return [(base, exponent)]
