"""Write a formula in the syntax that a student types, or for NumPy."""

import re
from typing import ClassVar

import sympy as sp
from sympy.printing.str import StrPrinter

from mletutor.symbolic.sums import (
    Expr,
    Exprs,
    Statistic,
    memoized,
)


class _Typed(StrPrinter):
    names: ClassVar = {
        "log": "ln",
        "Abs": "abs",
        "gamma": "Gamma",  # since a parameter may be called gamma
        "loggamma": "lngamma",
        "binomial": "binom",
        "Total": "sum",
        "Mean": "mean",
        "Product": "prod",
        "Largest": "max",
        "Smallest": "min",
        "Larger": "max",
        "Smaller": "min",
        "Median": "median",
    }

    def _print(self, expr: Expr, **settings: object) -> str:
        if isinstance(expr, sp.polygamma):
            return f"{('digamma', 'trigamma')[expr.args[0]]}({self._print(expr.args[1])})"
        if isinstance(expr, sp.Function):
            name = type(expr).__name__
            return f"{self.names.get(name, name)}({self.stringify(expr.args, ', ')})"
        return "exp(1)" if expr is sp.E else super()._print(expr, **settings)

    def _print_Pow(self, expr: Expr, rational: bool = False) -> str:
        # Brackets leave no doubt whether the sum is squared or its terms are.
        if isinstance(expr.base, Statistic) and expr.exp not in (-1, sp.S.Half, -sp.S.Half):
            return f"({self._print(expr.base)})**({self._print(expr.exp)})"
        return super()._print_Pow(expr, rational)


def typed(formula: Expr | Exprs) -> str:
    """A formula as a student could type it."""
    terms = formula if isinstance(formula, list) else [formula]
    return added([_typed_term(term) for term in terms])


@memoized
def _typed_term(term: Expr) -> str:
    return _Typed().doprint(term).replace("**", "^")


_NUMPY = {
    "ln": "np.log",
    "exp": "np.exp",
    "sqrt": "np.sqrt",
    "abs": "np.abs",
    "max": "np.max",
    "min": "np.min",
    "Gamma": "special.gamma",
    "lngamma": "special.gammaln",
    "factorial": "special.factorial",
    "binom": "special.binom",
}


def for_numpy(term: Expr) -> str:
    """One observation's term as Python."""
    term = term.replace(sp.log, _log_that_cannot_overflow).xreplace({sp.pi: sp.Symbol("np.pi")})
    code = re.sub(r"(\w+)\(", lambda call: f"{_NUMPY[call[1]]}(", typed(term))
    return re.sub(r"\blambda\b", "lambda_", code).replace("^", "**")


def _log_that_cannot_overflow(argument: Expr) -> Expr:
    if isinstance(argument, sp.factorial | sp.gamma):
        return sp.loggamma(argument.args[0] + int(isinstance(argument, sp.factorial)))
    return sp.log(argument)


def added(terms: list[str]) -> str:
    """Join terms that are already written, each with its sign."""
    rest = [f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in terms[1:]]
    return "".join([*terms[:1], *rest]) or "0"
