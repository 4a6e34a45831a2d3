"""Every way to add, move or remove a pair of brackets in a program's arithmetic."""

import io
import itertools
import keyword
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, field

from mletutor.checking.program import Edit, Program, Replacement
from mletutor.checking.slips import BRACKETS, SIGN

_BINARY = {"+", "-", "*", "/", "**", "@", "//", "&", "|"}
LAYOUT = {tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT}


@dataclass
class Expression:
    """Operands joined by operators at one depth of brackets, as positions in the text."""

    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    operators: list[tuple[int, str]] = field(default_factory=list)


@dataclass
class Pair:
    """Round brackets, the last formula inside them, and the formula that they stand in."""

    opening: int
    closing: int
    is_call: bool
    inner: Expression
    outer: Expression


def bracket_edits(program: Program) -> Iterator[tuple[str, Edit]]:
    """Each edit, after the name of the slip that it undoes."""
    formulas, pairs = _read(program)
    for formula in formulas:
        yield from _added(program, formula)
    for pair in pairs:
        # len(x - 1) is len(x), so moving that bracket would only hide a term.
        if not program.text.endswith("len", 0, pair.opening):
            yield from ((BRACKETS, edit) for edit in _moved(pair))


def _added(program: Program, formula: Expression) -> Iterator[tuple[str, Edit]]:
    spans = list(itertools.product(formula.starts, formula.ends))
    for start, end in spans:
        before = [sign for at, sign in formula.operators if at < start][-1:]
        after = [sign for at, sign in formula.operators if at >= end][:1]
        # Brackets that change nothing but signs are better described as a wrong sign.
        is_term = set(before + after) <= {"+", "-"} and program.text[end] != "."
        if any(start <= at < end for at, _ in formula.operators):
            yield SIGN if is_term else BRACKETS, _round(start, end)
    for bar in (at for at, sign in formula.operators if sign == "/"):
        for start, end in spans:
            if start < bar < end:
                yield BRACKETS, _round(start, bar) + _round(bar + 1, end)


def _moved(pair: Pair) -> Iterator[Edit]:
    opening, closing = (Replacement(at, at + 1, "") for at in (pair.opening, pair.closing))
    for end in pair.inner.ends + [end for end in pair.outer.ends if end > pair.closing + 1]:
        yield closing, Replacement(end, end, ")")
        if pair.is_call and end > pair.closing:  # sum(a - b)**2 for sum((a - b)**2)
            yield _round(pair.opening, end)
    if not pair.is_call:
        for start in pair.inner.starts + [at for at in pair.outer.starts if at < pair.opening]:
            yield opening, Replacement(start, start, "(")


def _round(start: int, end: int) -> Edit:
    return Replacement(start, start, "("), Replacement(end, end, ")")


def _read(program: Program) -> tuple[list[Expression], list[Pair]]:
    formulas, pairs = [Expression()], []
    current, after_operand = formulas[0], False
    enclosing: list[tuple[int, bool, Expression]] = []
    for token in tokenize.generate_tokens(io.StringIO(program.text).readline):
        if token.type in LAYOUT or token.type == tokenize.ENDMARKER:
            continue
        text, at, end = token.string, program.offset(*token.start), program.offset(*token.end)
        is_word = token.type in (tokenize.NAME, tokenize.NUMBER) and not keyword.iskeyword(text)
        begins = not after_operand and program.text[at - 1] != "."
        if begins and (is_word or text in ("(", "[", "-")):
            current.starts.append(at)
        if text in _BINARY:
            current.operators.append((at, text))
        elif text in (")", "]", "}"):
            opening, is_call, outer = enclosing.pop()
            if text == ")":
                pairs.append(Pair(opening, at, is_call, current, outer))
            current = outer
        elif not is_word and text != ".":
            if text in ("(", "[", "{"):
                enclosing.append((at, after_operand, current))
            formulas.append(current := Expression())
        after_operand = is_word or text in (")", "]", "}")
        if after_operand and program.text[end] not in "([":
            current.ends.append(end)
    return formulas, pairs
