"""Read a step's working: its lines, and the formulas between their equals signs."""

from __future__ import annotations

from .syntax import formula
from .tokens import Token, UnreadableError, Vocabulary
from .typeset import tex, tex_of_tokens
from .values import Tree

MOST_LINES = 20


class Side:
    """What stands between two equals signs.

    `trees` is empty for a label such as dℓ/dθ, and has two members for an interval.
    """

    def __init__(self, tokens: list[Token], trees: list[Tree], line: int) -> None:
        self.tokens, self.trees, self.line = tokens, trees, line


Statement = list[Side]


def read_working(text: str, vocabulary: Vocabulary, kind: str) -> list[Statement]:
    """The statements of a step of this `kind`. A line that starts with = continues the last."""
    statements: list[Statement] = []
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    for count, (number, line) in enumerate(lines):
        try:
            if count >= MOST_LINES:
                raise UnreadableError(f"A step can hold {MOST_LINES} lines.", 0)
            for tokens in _split(vocabulary.read(line), (";",)):
                is_continued = bool(tokens) and tokens[0][:2] == ("sign", "=")
                if tokens and not (is_continued and statements):
                    statements.append([])
                if tokens:
                    rest = tokens[1:] if is_continued else tokens
                    statements[-1] += _sides(rest, vocabulary, kind, number, tokens[-1][3])
        except UnreadableError as error:
            raise UnreadableError(error.reason, error.position, number) from None
    if lines and not statements:
        raise UnreadableError("A formula is missing.", 0, lines[0][0])
    return statements


def tex_of_working(statements: list[Statement], vocabulary: Vocabulary) -> list[tuple[int, str]]:
    """The number and the TeX of each line."""
    index = "t" if any(column.endswith("lag") for column in vocabulary.columns) else "i"
    lines: dict[int, str] = {}
    for statement in statements:
        for place, side in enumerate(statement):
            joint = " = " if place else r" \quad\Rightarrow\quad " if side.line in lines else ""
            shown = r" \text{ to } ".join([tex(tree, index) for tree in side.trees])
            shown = shown if side.trees else tex_of_tokens(side.tokens)
            lines[side.line] = lines.get(side.line, "") + joint + shown
    return list(lines.items())


def _split(tokens: list[Token], signs: tuple[str, ...]) -> list[list[Token]]:
    """Cut at each of `signs` that stands outside all brackets."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token[0] == "open") - (token[0] == "close")
        if token[0] == "sign" and token[1] in signs and (depth <= 0 or token[1] == "="):
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _sides(
    tokens: list[Token], vocabulary: Vocabulary, kind: str, line: int, end: int
) -> list[Side]:
    if kind == "formula" and [token[1] for token in tokens[-2:]] in (["<", "0"], [">", "0"]):
        tokens = tokens[:-2]  # a remark on the sign, as in ℓ″ = −n/θ² < 0
    parts = _split(tokens, ("=",))
    sides = []
    for place, part in enumerate(parts):
        part = [_as_constant(part, at, vocabulary) for at in range(len(part))]
        is_first_of_several = place == 0 and len(parts) > 1
        if _is_label(part) or (is_first_of_several and kind != "estimator" and _is_a_name(part)):
            trees = []
        elif kind == "interval":
            trees = limits(part, vocabulary, end)
        else:
            trees = [formula(part, vocabulary, end)]
        sides.append(Side(part, trees, line))
    return sides


def _is_label(tokens: list[Token]) -> bool:
    """Whether this is ℓ(θ), ln L, dℓ/dθ or the like, or holds an expectation."""
    words = [token for token in tokens if token[1] not in ("-", "(", "ln")]
    begins = bool(words) and words[0][0] == "label"
    return begins or any(token[0] == "label" and token[1] in ("E", "ℓ", "I") for token in tokens)


def _is_a_name(tokens: list[Token]) -> bool:
    """Whether this is S or S(θ), which before an equals sign can only be naming the score."""
    shape = [token[0] for token in tokens]
    return shape in (["name"], ["name", "open", "name", "close"]) and tokens[0][1] == "S"


def _as_constant(tokens: list[Token], at: int, vocabulary: Vocabulary) -> Token:
    """C(m, x) is a binomial coefficient, and a C by itself is the constant of a log-likelihood."""
    kind, _, start, end = tokens[at]
    is_alone = (
        kind == "pair" and end - start == 1 and [t[0] for t in tokens[at + 1 : at + 2]] != ["open"]
    )
    return ("name", "const", start, end) if is_alone and "const" in vocabulary.names else tokens[at]


def limits(tokens: list[Token], vocabulary: Vocabulary, end: int) -> list[Tree]:
    """The ends of "(a, b)", "a to b", "a < θ < b" or "c ± h"; or else one formula."""
    is_enclosed = len(tokens) > 2 and (tokens[0][0], tokens[-1][0]) == ("open", "close")
    for inner in (tokens, tokens[1:-1]) if is_enclosed else (tokens,):
        for signs in ((",", "to", ";"), ("<",), ("±",)):
            parts = _split(inner, signs)
            if len(parts) == (3 if signs == ("<",) else 2):
                a, b = formula(parts[0], vocabulary, end), formula(parts[-1], vocabulary, end)
                return [("-", a, b), ("+", a, b)] if signs == ("±",) else [a, b]
    return [formula(tokens, vocabulary, end)]
