"""The sides of an equation or an inequality, and the formulas that they hold."""

from .syntax import MOST_TOKENS, parse_formula, parse_interval
from .tokens import Token, UnreadableError, Vocabulary
from .values import Tree


class Side:
    """What stands between two signs such as = or <, after the first of them, its `relation`.

    `trees` has one member for a formula and two for an interval. If it has none, `error` says why.
    """

    def __init__(self, relation: str, tokens: list[Token], start: int) -> None:
        self.relation, self.tokens = relation, tokens
        self.start = tokens[0][2] if tokens else start
        self.trees: list[Tree] = []
        self.error = UnreadableError("A formula is missing.", self.start)


def sides_of(tokens: list[Token], kind: str) -> list[Side]:
    """Cut a run of algebra at each sign such as = or < that stands outside all brackets."""
    sides, depth = [Side("", [], tokens[0][2])], 0
    for token in tokens:
        depth += (token[0] == "open") - (token[0] == "close")
        is_in_interval = kind == "interval" and token[1] == "<"
        if token[0] == "relation" and depth <= 0 and not is_in_interval:
            relation = "=" if kind == "interval" and token[1] == "∈" else token[1]
            sides.append(Side(relation, [], token[3]))
        else:
            sides[-1].start = sides[-1].start if sides[-1].tokens else token[2]
            sides[-1].tokens.append(token)
    return sides if sides[0].tokens or len(sides) == 1 or sides[1].relation != "=" else sides[1:]


def parse_side(
    side: Side, vocabulary: Vocabulary, kind: str, names: dict[str, list[Token]]
) -> None:
    """Give a side its trees, with each of the student's own `names` written out."""
    tokens: list[Token] = []
    for at, token in enumerate(side.tokens):
        place = (token[2], token[3])
        if token[0] == "abbreviation" and token[1] in names and len(tokens) <= MOST_TOKENS:
            inside = [(*one[:2], *place) for one in names[token[1]]]
            tokens += [("open", "(", *place), *inside, ("close", ")", *place)]
        elif _is_constant(side.tokens, at):
            tokens.append(("name" if kind == "loglik" else "word", "const", *place))
        else:
            tokens.append(("word", *token[1:]) if token[0] == "abbreviation" else token)
    side.tokens = tokens
    try:
        if kind == "interval" or side.relation == "∈":
            side.trees = parse_interval(tokens, vocabulary, side.start)
        else:
            side.trees = [parse_formula(tokens, vocabulary, side.start)]
    except UnreadableError as error:
        side.error = error


def _is_constant(tokens: list[Token], at: int) -> bool:
    """C(m, x) is a binomial coefficient, and a C by itself is the constant of a log-likelihood."""
    kind, _, start, end = tokens[at]
    is_term = at == 0 or tokens[at - 1][0] == "sign"
    is_called = at + 1 < len(tokens) and tokens[at + 1][0] == "open"
    return kind == "pair" and end - start == 1 and is_term and not is_called
