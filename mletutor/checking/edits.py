"""The small edits that might mend an answer, each with the name of the slip that it undoes."""

import ast
import builtins
import itertools
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from mletutor.checking import slips
from mletutor.checking.brackets import bracket_edits
from mletutor.checking.calls import Arguments
from mletutor.checking.program import Edit, Program, Replacement

Named = Iterator[tuple[str, Edit]]

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
REDUCTIONS = {"sum", "mean", "std", "var", "min", "max", "any", "all", "prod", "cumsum", "diff"}


def edits(program: Program, case: Arguments) -> Named:
    """Every edit. The first that works names the slip, so the more particular come first."""
    nodes = sorted(
        (node for node in ast.walk(program.tree) if isinstance(node, ast.expr | ast.stmt)),
        key=lambda node: (node.lineno, node.col_offset),
    )
    values = [node for node in nodes if _is_value(program, node)]
    answer = next(node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda))
    given = dict(zip([argument.arg for argument in answer.args.args], case, strict=False))
    arrays = [own for own, name in given.items() if isinstance(case[name], np.ndarray)]
    sizes = [own for own, name in given.items() if name == "n"] or [f"len({a})" for a in arrays]
    summaries = [f"_np.{how}({array})" for array in arrays for how in ("sum", "mean")]

    for node in nodes:
        yield from _python_slips(program, node)
    yield from bracket_edits(program)
    for node in values:
        yield from _notebook_variables(program, node, [*given, *sizes, *summaries])
    for node in nodes:
        if isinstance(node, ast.Call):
            yield from _other_functions(program, node)
            yield from _other_arguments(program, node)
    operators = [edit for node in nodes for edit in _other_operators(program, node)]
    yield from (edit for edit in operators if edit[0] != slips.OPERATOR)
    for node in values:
        yield from _removals(program, node, sizes)
        yield from _other_numbers(program, node, [*given, *sizes])
    yield from _other_variables(program, [node for node in values if isinstance(node, ast.Name)])
    yield from _missing_steps(program, values, sizes)
    yield from (edit for edit in operators if edit[0] == slips.OPERATOR)


def _python_slips(program: Program, node: ast.AST) -> Named:
    """Slips that have nothing to do with statistics."""
    match node:
        case ast.BinOp(left, ast.BitXor(), right):
            yield slips.CARET, _retype(program, left, right, "**")
        case ast.BinOp(left, ast.FloorDiv(), right):
            yield slips.FLOOR, _retype(program, left, right, "/")
        case ast.Call(function) if _name(function) in ("log10", "log2"):
            yield slips.BASE, program.replace(function, "_np.log")
        case ast.Assign([target], value) if _is_updated(program, target):
            floats = f"({program.code(value)}).astype(float, copy=False)"
            yield slips.INTEGERS, program.replace(value, floats)
        case ast.For() | ast.While():
            yield from _loop_slips(program, node)


def _loop_slips(program: Program, loop: ast.For | ast.While) -> Named:
    end = program.span(loop)[1]
    for statement in ast.walk(loop):
        if isinstance(statement, ast.Return):
            after = Replacement(end, end, f"\n{' ' * loop.col_offset}{program.code(statement)}\n")
            yield slips.EARLY_RETURN, (*program.replace(statement, "pass"), after)
        elif isinstance(statement, ast.Assign):
            target, value = statement.targets[0], statement.value
            yield slips.RUNNING_TOTAL, _retype(program, target, value, "+=")


def _notebook_variables(program: Program, node: ast.AST, stand_ins: list[str]) -> Named:
    """Put an argument in place of a variable that the function takes from the notebook."""
    if isinstance(node, ast.Name) and node.id in program.namespace:
        own = _variables(program, node)
        if node.id not in own:
            for text in stand_ins + own:
                yield slips.NOTEBOOK_VARIABLE.format(node.id), program.replace(node, text)


def _other_functions(program: Program, call: ast.Call) -> Named:
    function, end = _name(call.func), program.span(call.func)[1]
    for family, slip in slips.FAMILIES.items():
        if function not in family.split():
            continue
        for other in family.split():
            if isinstance(call.func, ast.Name) and not hasattr(builtins, other):
                other = f"_np.{other}"
            yield slip, (Replacement(end - len(function), end, other),)
            if other == "len" and call.args:
                yield slip, program.replace(call.func, other)
    kept = call.args[0] if call.args else getattr(call.func, "value", None)
    if function in slips.EXTRA_CALLS and kept:
        yield slips.EXTRA_CALLS[function], program.replace(call, f"({program.code(kept)})")


def _other_arguments(program: Program, call: ast.Call) -> Named:
    function = _name(call.func)
    if function in REDUCTIONS:
        for axis in ("0", "1", "None"):
            yield slips.AXIS, _with_keyword(program, call, "axis", axis)
        yield slips.AXIS, _with_keyword(program, call, "keepdims", "True")
    if function in ("var", "std", "cov", "sem"):
        for ddof in ("0", "1", "2"):
            yield slips.DIVISOR, _with_keyword(program, call, "ddof", ddof)
    if function in ("ppf", "isf", "interval") and call.args:
        level = f"({program.code(call.args[0])})"
        for text in ("(1 + {}) / 2", "2 * {} - 1", "1 - {}", "{} / 2", "{} * 2"):
            yield slips.TAILS, program.replace(call.args[0], text.format(level))
    if call.args and "stats" in program.code(call.func):
        last = call.args[-1]
        yield slips.SCALE, program.replace(last, f"scale={program.code(last)}")
    for one, other in itertools.pairwise(call.args):
        yield slips.ORDER, _swap(program, one, other)


def _other_operators(program: Program, node: ast.AST) -> Named:
    match node:
        case ast.BinOp(left, _, right):
            old = _between(program, left, right)
            for new, slip in slips.OPERATORS.get(old, {}).items():
                yield slip, _retype(program, left, right, new)
            swapped = {"-": slips.SIGN, "/": slips.RECIPROCAL, "**": slips.ORDER, "@": slips.ORDER}
            if old in swapped:
                yield swapped[old], _swap(program, left, right)
        case ast.AugAssign(target, ast.Add() | ast.Sub() as operator, value):
            new = "-=" if isinstance(operator, ast.Add) else "+="
            yield slips.SIGN, _retype(program, target, value, new)
        case ast.Compare(left, _, comparators):
            for one, other in itertools.pairwise([left, *comparators]):
                for new in COMPARISONS:
                    yield slips.COMPARISON, _retype(program, one, other, new)


def _removals(program: Program, node: ast.AST, sizes: list[str]) -> Named:
    if not isinstance(node, ast.BinOp):
        return
    sign = _between(program, node.left, node.right)
    named = {"+1": slips.OUT_BY_ONE, "1+": slips.OUT_BY_ONE, "-1": slips.OUT_BY_ONE}
    named |= {"1-": slips.COMPLEMENT, "1/": slips.RECIPROCAL}
    named |= dict.fromkeys(("*2", "2*", "/2"), slips.FACTOR_OF_TWO)
    for kept, dropped in ((node.left, node.right), (node.right, node.left)):
        text = program.code(dropped)
        if sign == "**":
            slip = slips.POWER
        elif text in sizes:
            slip = slips.FACTOR_OF_N
        else:
            slip = named.get(sign + text if kept is node.left else text + sign, slips.EXTRA)
        yield slip, program.replace(node, f"({program.code(kept)})")


def _other_numbers(program: Program, node: Any, arguments: list[str]) -> Named:
    if not isinstance(node, ast.Constant):
        return
    value: Any = node.value
    if isinstance(value, int):
        for number in (value - 1, value + 1, 2 * value):
            yield slips.NUMBER, program.replace(node, f"({number})")
    elif 0.5 < value < 1 or 0 < value <= 0.1:
        for number in (1 - value, (1 + value) / 2, 2 * value - 1, value / 2, 2 * value):
            yield slips.TAILS, program.replace(node, f"({number})")
    for text in arguments:
        yield slips.FIXED_NUMBER, program.replace(node, text)


def _other_variables(program: Program, names: list[ast.Name]) -> Named:
    for node in names:
        for other in _variables(program, node):
            yield slips.TERM, program.replace(node, other)


def _missing_steps(program: Program, values: list[Any], sizes: list[str]) -> Named:
    for step, slip in slips.MISSING_STEPS.items():
        for size, node in itertools.product(sizes if "{n}" in step else [""], values):
            if not isinstance(node, ast.Constant) or slip in (slips.SIGN, slips.FACTOR_OF_N):
                text = step.format(x=f"({program.code(node)})", n=size)
                yield slip, program.replace(node, f"({text})")


def _name(function: ast.AST) -> str:
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _is_updated(program: Program, variable: ast.AST) -> bool:
    """Whether the code changes a variable in place, as in ``out[i] = 1`` or ``out += 1``."""
    updates = rf"\b{re.escape(program.code(variable))}(\[.*\] *[-+*/]?| *[-+*/])=[^=]"
    return bool(re.search(updates, program.text))


def _is_value(program: Program, node: ast.AST) -> bool:
    """Whether a node is a number or an array that the code works with."""
    parent = program.parents[node]
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    if not is_read or getattr(parent, "func", None) is node:
        return False
    if isinstance(node, ast.Constant):
        return type(node.value) in (int, float)
    if isinstance(node, ast.Name | ast.Attribute):
        root = program.namespace.get(program.code(node).partition(".")[0])
        return not (isinstance(root, ModuleType) and isinstance(parent, ast.Attribute))
    return isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call | ast.Subscript | ast.ListComp)


def _variables(program: Program, node: ast.AST) -> list[str]:
    """The arguments and variables of the function that holds a node."""
    while program.parents[node] is not program.tree:
        node = program.parents[node]
    names = []
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            names.append(part.arg)
        elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            names.append(part.id)
    return list(dict.fromkeys(names))


def _between(program: Program, left: ast.AST, right: ast.AST) -> str:
    gap = program.text[program.span(left)[1] : program.span(right)[0]]
    return re.sub(r"#.*|[\s()\\]", "", gap)


def _retype(program: Program, left: ast.AST, right: ast.AST, new: str) -> Edit:
    """Retype the operator after `left`, so that precedence is as the student would get it."""
    old = _between(program, left, right)
    at = program.text.find(old, program.span(left)[1])
    return (Replacement(at, at + len(old), new),)


def _swap(program: Program, one: ast.AST, other: ast.AST) -> Edit:
    first, second = (f"({program.code(node)})" for node in (one, other))
    return program.replace(one, second) + program.replace(other, first)


def _with_keyword(program: Program, call: ast.Call, word: str, value: str) -> Edit:
    for keyword in call.keywords:
        if keyword.arg == word:
            return program.replace(keyword.value, value)
    end = program.span(call)[1] - 1
    comma = ", " if call.args or call.keywords else ""
    return (Replacement(end, end, f"{comma}{word}={value}"),)
