"""Hold the chapters' labelled equations against what SymPy derives. See docs/chapters.md."""

import json
import random
import re
from functools import cache
from pathlib import Path

import mpmath
import sympy as sp
from tex import COMPARISONS, evaluate, split, tokens

CHAPTERS = Path(__file__).parents[2] / "chapters"
RELATIONS = [*COMPARISONS, r"\approx", r"\sim", r"\to"]

_z = sp.Dummy("z", real=True)
Phi = sp.Lambda(_z, (1 + sp.erf(_z / sp.sqrt(2))) / 2)
phi = sp.Lambda(_z, sp.exp(-(_z**2) / 2) / sp.sqrt(2 * sp.pi))
STANDARD = {
    "e": sp.E,
    "tr": sp.trace,
    r"\pi": sp.pi,
    r"\infty": sp.oo,
    r"\ln": sp.log,
    r"\exp": sp.exp,
    r"\Gamma": sp.gamma,
    r"\Phi": Phi,
    r"\phi": phi,
}


@cache
def labelled():
    """The TeX of every labelled equation in the book, by its label."""
    found = {}
    for path in sorted(CHAPTERS.glob("*.ipynb")):
        for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
            displays = re.findall(
                r"(?s)\$\$(.*?)\$\$(?: *\((eq-[\w-]+)\))?", "".join(cell["source"])
            )
            found |= {label: tex for tex, label in displays if label}
    return found


def chains(tex):
    """Each statement in a display, as its members and the relations between them."""
    run = tokens(tex)
    while r"\boxed" in run:
        start = run.index(r"\boxed")
        inside = split(run[start + 1 :], ["}"])[0][0][1:]
        run = run[:start] + inside + run[start + len(inside) + 3 :]
    statements = []
    for line in split(run, [r"\newline"])[0]:
        columns, _ = split(line, ["&"])
        # A third column is the reason for the step, unless it carries the chain on.
        kept = columns[:2] + [column for column in columns[2:] if column[:1] == ("=",)]
        if not columns[0] and statements:
            statements[-1] += tuple(token for token in sum(kept, ()) if token != r"\quad")
        else:
            statements.append(sum(kept, ()))
    for statement in statements:
        for clause in split(statement, [r"\quad"])[0]:
            while clause and clause[-1] in ",.;":
                clause = clause[:-1]
            is_words = clause and clause[0].startswith(r"\text")
            if clause and not is_words and not split(clause, [","])[1]:  # not x = 0, 1, 2, ...
                yield split(clause, RELATIONS)


def quadrature(integrand, limits):
    """Far quicker than SymPy's evalf, which labours over an integral of zero."""
    variable, *ends = limits
    with mpmath.workdps(30):
        function = sp.lambdify(variable, integrand, "mpmath")
        ends = [mpmath.mpf(end.evalf(30) if end.is_finite else float(end)) for end in ends]
        return sp.sympify(mpmath.quad(function, ends))


def value_at(expression, point):
    if expression.has(sp.Integral, sp.Sum, sp.Product):  # their own variables must be left alone
        return expression.subs(point).replace(sp.Integral, quadrature).evalf(25)
    # Exact powers of fractions are slow to simplify.
    inexact = {symbol: v if v.is_Integer else v.evalf(40) for symbol, v in point.items()}
    return expression.xreplace(inexact).evalf(25)


def values_at_points(*expressions):
    """Yield the expressions' values at a few fixed points, to 25 digits.

    A positive symbol lies between 0 and 1, so it can stand for a probability.
    """
    symbols = sorted(set().union(*(e.free_symbols for e in expressions)), key=sp.default_sort_key)
    rng = random.Random(0)
    for turn in range(4 if symbols else 1):
        point = {}
        for place, symbol in enumerate(symbols):
            sign = 1 if symbol.is_nonnegative else (-1) ** (turn >> place % 2)
            whole, fraction = sp.Integer(rng.randint(3, 9)), sp.Rational(rng.randint(100, 900), 997)
            point[symbol] = sign * (whole if symbol.is_integer else fraction)
        yield [value_at(expression, point) for expression in expressions]


def same(left, right):
    """Whether two expressions, or matrices or tuples of them, agree to 15 digits at each point."""
    left, right = sp.sympify(left), sp.sympify(right)
    if isinstance(left, sp.Tuple):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, sp.MatrixBase) or isinstance(right, sp.MatrixBase):
        shape = getattr(left, "shape", None) or right.shape
        left, right = (
            sp.zeros(*shape) if side == 0 else sp.Matrix([side]) for side in (left, right)
        )
        return left.shape == right.shape and all(map(same, left, right))
    return all(
        abs(complex(a - b)) <= 1e-15 * min(abs(complex(a)), abs(complex(b))) + 1e-24
        for a, b in values_at_points(left, right)
    )


class Notation:
    """What the names in some equations mean.

    Each source is a SymPy symbol, which stands for its own TeX, or a dict from TeX to meaning.
    """

    def __init__(self, *sources):
        self.sources = sources
        self.meanings = {}
        for source in (STANDARD, *sources):
            pairs = source.items() if isinstance(source, dict) else [(sp.latex(source), source)]
            self.meanings |= {tokens(tex): meaning for tex, meaning in pairs}

    def where(self, *sources):
        return Notation(*self.sources, *sources)

    def read(self, label, *sources, statement=0, member=-1):
        """One member of an equation: by default the last of its first statement."""
        members, _ = list(chains(labelled()[label]))[statement]
        return evaluate(members[member], self.where(*sources).meanings)

    def confirm(self, label, *sources):
        """Assert every relation in an equation, between each member and the next."""
        meanings = self.where(*sources).meanings
        statements = list(chains(labelled()[label]))
        assert any(signs for _, signs in statements), f"{label} states no relation: use read"
        for members, signs in statements:
            values = [evaluate(member, meanings) for member in members] if signs else []
            for i, sign in enumerate(signs):
                claim = " ".join((*members[i], sign, *members[i + 1]))
                assert holds(sign, values[i], values[i + 1], meanings), f"{label}: {claim}"


def holds(sign, left, right, meanings):
    if (sign,) in meanings:
        return meanings[sign,](left, right)
    if sign == "=":
        return same(left, right)
    if sign not in COMPARISONS:
        raise ValueError(f"give {sign} a meaning: a function of its two sides")
    return all(COMPARISONS[sign](a, b) for a, b in values_at_points(left, right))
