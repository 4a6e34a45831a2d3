"""Read a null hypothesis, from values by name or from equations such as "exper = educ"."""

import ast
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from mlecourse.common import Array, listing
from mlecourse.inputs.options import Bounds, compact, read_parameters, spellings


def read_null(null: Any, names: Sequence[str], bounds: Bounds) -> tuple[Array, Array]:
    """Return R and r such that the hypothesis is Rθ = r."""
    parts = null if isinstance(null, list | tuple) else [null]
    if all(isinstance(part, str) for part in parts):
        null = ", ".join(_dummies_of(part, names) or part for part in parts)
        rows = _read_restrictions(null, names) if null.strip() else np.empty((0, len(names) + 1))
        R, r = rows[:, :-1], -rows[:, -1]
    else:
        held = read_parameters(null, names, bounds)
        R, r = np.eye(len(names))[list(held)], np.array(list(held.values()))
    if not len(R):
        raise ValueError(f"The null hypothesis is empty. Give one such as {{{names[0]!r}: 0}}.")
    if not R.any(axis=1).all() or np.linalg.matrix_rank(R / abs(R).max(axis=1)[:, None]) < len(R):
        raise ValueError(
            f"The restrictions in {null!r} repeat or contradict one another, or one of them "
            "involves no parameter."
        )
    return R, r


def _dummies_of(term: str, names: Sequence[str]) -> str:
    """Spell out "C(year)" or "C(year) = 0" as all of that term's coefficients, if it has any."""
    term = re.sub(r"=+0$", "", compact(term))
    dummies = [n for n in names if "[" in n and term in spellings(re.sub(r"\[.*?\]+", "", n))]
    return ", ".join(dummies)


def _read_restrictions(null: str, names: Sequence[str]) -> Array:
    """Return a row for each equation: the parameters' multipliers, and then the constant."""
    # A name such as C(job)[T.sales, retail] is no Python, so each becomes _0, _1, ...
    places = {spelling: j for j, name in enumerate(names) for spelling in spellings(name)}
    places |= {compact(name): j for j, name in enumerate(names)}
    longest_first = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    source = re.sub(
        rf"(?<![\w.])({longest_first})(?![\w.])",
        lambda match: f"_{places[match[0]]}",
        compact(null).replace("==", "="),
    )
    if unknown := re.search(r"(?<![\w.])(?!_\d)[^\W\d][\w.]*", source):
        raise ValueError(f"There is no parameter {unknown[0]!r}. This model has {listing(names)}.")
    rows = []
    try:
        for equation in source.split(","):
            sides = [ast.parse(side, mode="eval").body for side in equation.split("=")]
            vectors = [_linear(side, np.eye(len(names) + 1)) for side in sides]
            rows += [left - right for left, right in pairwise(vectors)] or vectors
    except (SyntaxError, IndexError):
        raise ValueError(
            f"The hypothesis {null!r} must be linear equations with commas between them, such as "
            "'a = b, a + 2*c = 1'.\nFor a ratio or a product of parameters, use delta()."
        ) from None
    return np.array(rows)


def _linear(node: ast.expr, units: Array) -> Array:
    match node:
        case ast.Constant(value=int() | float() as number):
            return number * units[-1]
        case ast.Name(id=name):
            return units[int(name[1:])]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return _linear(operand, units) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=op, right=right):
            a, b = _linear(left, units), _linear(right, units)
            if isinstance(op, ast.Add | ast.Sub):
                return a + b if isinstance(op, ast.Add) else a - b
            if isinstance(op, ast.Mult) and not (a[:-1].any() and b[:-1].any()):
                return a * b[-1] if a[:-1].any() else a[-1] * b
            if isinstance(op, ast.Div) and b[-1] and not b[:-1].any():
                return a / b[-1]
    raise SyntaxError
