"""Turn tokens into a tree, reading them as they would be read on paper.

A tree is a tuple: ("number", text), ("name", name), ("column", name), ("hat", name), or an
operation with its operands, such as ("+", a, b), ("neg", a), ("ln", a) or ("sum", a).
"""

from collections.abc import Callable

from .tokens import LONGEST_LINE, Token, UnreadableError, Vocabulary
from .values import LEAVES, TOTALS, Tree, evaluate

DEEPEST = 20
MOST_TOKENS = 200
LARGEST_POWER = 1000
MOST_DOUBLINGS = 4  # of functions that repeat their argument when they are written out

_CLOSER = {"(": ")", "[": "]", "{": "}"}
_OF_TWO = {"max": "larger", "min": "smaller"}
_SYMBOLS = ("name", "column", "hat", *TOTALS)
_STARTS = (*_SYMBOLS, "number", "fraction", "open", "function", "pair", "total")


def parse(text: str, names: list[str], columns: list[str] | None = None) -> Tree:
    """Read one formula in `names` and the data's `columns`, or raise `UnreadableError`."""
    if len(text) > LONGEST_LINE:
        raise UnreadableError(f"A line can hold {LONGEST_LINE} characters.", LONGEST_LINE)
    vocabulary = Vocabulary(names, columns or [])
    return parse_formula(vocabulary.read(text), vocabulary)


def parse_formula(tokens: list[Token], vocabulary: Vocabulary, at: int = 0) -> Tree:
    """Read all of `tokens`. If there are none, the complaint points to position `at`."""
    if len(tokens) > MOST_TOKENS:
        reason = f"A formula can hold {MOST_TOKENS} symbols and signs."
        raise UnreadableError(reason, tokens[MOST_TOKENS][2])
    for token in tokens:
        if token[0] in ("word", "unknown", "label"):
            raise vocabulary.complaint(token)
    reader = _Parser(tokens, tokens[-1][3] if tokens else at)
    tree = reader.terms()
    if reader.token[0] != "end":
        raise reader.unexpected()
    return tree


def parse_interval(tokens: list[Token], vocabulary: Vocabulary, at: int = 0) -> list[Tree]:
    """The ends of "(a, b)", "a < θ < b" or "c ± h"; or else one formula."""
    if [token[0] for token in tokens] == ["number", "sign", "number"] and tokens[1][1] == "-":
        return [tokens[0][:2], tokens[2][:2]]  # a dash, as in 1.2 – 3.4
    is_enclosed = len(tokens) > 2 and (tokens[0][0], tokens[-1][0]) == ("open", "close")
    for inner in (tokens, tokens[1:-1]) if is_enclosed else (tokens,):
        for sign, count in ((",", 2), ("<", 3), ("±", 2)):
            ends = _split(inner, sign)
            if len(ends) == count:
                a, b = (
                    parse_formula(ends[0], vocabulary, at),
                    parse_formula(ends[-1], vocabulary, at),
                )
                return [("-", a, b), ("+", a, b)] if sign == "±" else [a, b]
    return [parse_formula(tokens, vocabulary, at)]


def _split(tokens: list[Token], sign: str) -> list[list[Token]]:
    """Cut at each `sign` that stands outside all brackets."""
    pieces: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token[0] == "open") - (token[0] == "close")
        if token[1] == sign and depth <= 0:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def subtrees(tree: Tree) -> list[Tree]:
    """A tree, and every formula inside it."""
    found = [tree]
    for part in found:
        if part[0] not in LEAVES:
            found += part[1:]
    return found


def leaves(tree: Tree) -> list[Tree]:
    """The numbers and symbols in a tree."""
    return [part for part in subtrees(tree) if part[0] in LEAVES]


def rewritten(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """A tree with a change made to each of its parts, from the inside out."""
    if tree[0] in LEAVES:
        return change(tree)
    return change((tree[0], *[rewritten(part, change) for part in tree[1:]]))


def terms_of(tree: Tree) -> list[Tree]:
    """What is added together in a formula, each with its sign."""
    if tree[0] not in ("+", "-"):
        return [tree]
    return [*terms_of(tree[1]), tree[2] if tree[0] == "+" else ("neg", tree[2])]


def is_a_number(tree: Tree) -> bool:
    """Whether a tree holds no symbol."""
    return all(leaf[0] == "number" for leaf in leaves(tree))


def has_a_decimal(tree: Tree) -> bool:
    """Whether a tree holds a number that may have been rounded."""
    return any(leaf[0] == "number" and "." in leaf[1] for leaf in leaves(tree))


def varies(tree: Tree) -> bool:
    """Whether a tree has a value for each observation, and not one for the sample."""
    if tree[0] in LEAVES:
        return tree[0] == "column"
    return tree[0] not in TOTALS and any(varies(part) for part in tree[1:])


def _applied(name: str, argument: Tree) -> Tree:
    """A function of `argument`. The rarer ones are written in terms of the others."""
    one = ("number", "1")
    if name == "logit":
        return ("ln", ("/", argument, ("-", one, argument)))
    if name == "logistic":
        return ("/", one, ("+", one, ("exp", ("neg", argument))))
    if name == "gamma'":
        return ("*", ("gamma", argument), ("digamma", argument))
    return (name, argument)


class _Parser:
    """Recursive descent, from the loosest binding to the tightest."""

    def __init__(self, tokens: list[Token], end: int) -> None:
        self.tokens = [*tokens, ("end", "", end, end)]
        self.move_to(0)
        self.depth = self.open_totals = self.open_bars = self.doublings = 0
        # A sum looks ahead to find where it ends. Without these, nested sums would take for ever.
        self.seen: dict[int, tuple[Tree, int]] = {}

    def move_to(self, index: int) -> None:
        self.index = index
        self.token = self.tokens[index]
        self.sign = self.token[1] if self.token[0] == "sign" else ""

    def take(self) -> Token:
        token = self.token
        self.move_to(self.index + 1)
        return token

    def terms(self) -> Tree:
        tree = self.factors()
        # Outside an interval, "+-" is a plus and then a minus, and "±" is two answers.
        while self.sign in ("+", "-") or (self.sign == "±" and self.token[3] - self.token[2] == 2):
            operation = "-" if self.take()[1] != "+" else "+"
            tree = (operation, tree, self.factors())
        return tree

    def factors(self) -> Tree:
        tree = self.factor()
        while operation := self.next_operation():
            tree = (operation, tree, self.factor())
        return tree

    def next_operation(self) -> str:
        """Take a * or a /, or find the * that is meant between two neighbours."""
        if self.sign in ("*", "/"):
            return self.take()[1]
        if self.at_choose():
            return ""
        before = self.tokens[self.index - 1]
        if self.token[0] == "number" and (
            before[0] == "number" or (before[0] in _SYMBOLS and self.is_tight())
        ):
            raise UnreadableError("A sign is missing before this number: * or ^?", self.token[2])
        return "*" if self.token[0] in _STARTS or self.at_opening_bar() else ""

    def at_choose(self) -> bool:
        """Whether this is the middle of "(m choose x)"."""
        return self.token[1] == "binom" and self.tokens[self.index + 1][0] != "open"

    def is_tight(self) -> bool:
        return self.tokens[self.index - 1][3] == self.token[2]

    def at_opening_bar(self) -> bool:
        return self.sign == "|" and not self.open_bars

    def factor(self) -> Tree:
        place = 2 * self.index + (self.open_totals > 0)
        if place not in self.seen:
            self.depth += 1
            if self.depth > DEEPEST:
                raise UnreadableError(f"This is nested more than {DEEPEST} deep.", self.token[2])
            if self.sign in ("+", "-"):
                tree = ("neg", self.factor()) if self.take()[1] == "-" else self.factor()
            else:
                tree = self.raised(self.atom())
            self.depth -= 1
            self.seen[place] = (tree, self.index)
        tree, end = self.seen[place]
        self.move_to(end)
        return tree

    def raised(self, tree: Tree) -> Tree:
        """Apply the factorials and powers that follow."""
        while self.sign in ("!", "^", "%") or self.token[0] == "power":
            kind, value, at, _ = self.take()
            if value == "!":
                tree = ("factorial", tree)
            elif value == "%":
                tree = ("/", tree, ("number", "100"))
            elif kind == "power":
                digit = ("name" if value[-1] == "n" else "number", value[-1])
                tree = ("^", tree, ("neg", digit) if value[0] == "-" else digit)
            else:
                # Nobody who types e^-θx means e^(-θ) times x.
                exponent = self.run() if tree == ("name", "e") else self.factor()
                is_number = is_a_number(exponent)
                if is_number and not abs(evaluate(exponent, {"n": 1.0})) <= LARGEST_POWER:
                    raise UnreadableError(f"A power must be a number up to {LARGEST_POWER}.", at)
                tree = ("^", tree, exponent)
        return tree

    def run(self) -> Tree:
        """A factor and the letters that touch it: the 2πθ of "ln 2πθ"."""
        tree = self.factor()
        while self.token[0] in _SYMBOLS and self.is_tight():
            if self.tokens[self.index - 1][0] == "close":
                break
            tree = ("*", tree, self.factor())
        return tree

    def atom(self) -> Tree:
        kind, value, _, _ = self.token
        if kind == "open":
            return self.bracket()
        if kind not in _STARTS and self.sign != "|":
            raise self.unexpected()
        start = self.take()[2]
        if kind in TOTALS:
            return (kind, ("column", value))
        if kind == "fraction":
            return ("/", ("number", "1"), ("number", value))
        if kind == "function":
            return self.function(value)
        if kind == "pair":
            return self.pair(value, start)
        if kind == "total":
            return self.total(value)
        if kind == "sign":
            self.open_bars += 1
            tree = self.terms()
            self.open_bars -= 1
            if self.sign != "|":
                raise UnreadableError("This `|` is never closed.", start)
            self.take()
            return ("abs", tree)
        return (kind, value)

    def bracket(self, after: str = "") -> Tree:
        """What stands in brackets: one formula, or perhaps two `after` max or min."""
        opener = self.take()
        bars, self.open_bars = self.open_bars, 0
        tree = self.terms()
        if self.at_choose():
            self.take()
            tree = ("binom", tree, self.terms())
        elif after in _OF_TWO and self.sign == ",":
            self.take()
            tree = (",", tree, self.terms())
        self.open_bars = bars
        self.close(opener)
        return tree

    def close(self, opener: Token) -> None:
        if self.token[0] == "end":
            raise UnreadableError(f"This `{opener[1]}` is never closed.", opener[2])
        if self.token[0] != "close":
            raise self.unexpected()
        if self.token[1] != _CLOSER[opener[1]]:
            raise UnreadableError(f"`{self.token[1]}` cannot close `{opener[1]}`.", self.token[2])
        self.take()

    def function(self, name: str) -> Tree:
        self.doublings += name in ("logit", "gamma'")
        if self.doublings > MOST_DOUBLINGS:
            raise UnreadableError(f"This holds `{name}` too many times.", self.token[2])
        if self.token[0] == "open":
            return _applied(name, self.bracket())
        if self.token[:2] == ("power", "2"):  # ln²x
            self.take()
            return ("^", self.function(name), ("number", "2"))
        return _applied(name, self.run())

    def pair(self, name: str, start: int) -> Tree:
        digits = self.token[1]
        if name == "frac" and len(digits) == 2 and digits.isdigit():  # TeX's \frac12
            self.take()
            return ("/", ("number", digits[0]), ("number", digits[1]))
        if self.token[1] == "{" or (name == "frac" and self.token[0] in (*_SYMBOLS, "number")):
            first = self.atom()
            return ("/" if name == "frac" else name, first, self.atom())
        if self.token[0] == "open":
            opener, first = self.take(), self.terms()
            if self.sign == ",":
                self.take()
                second = self.terms()
                self.close(opener)
                return ("/" if name == "frac" else name, first, second)
        raise UnreadableError(f"This needs two arguments, as in `{name}(a, b)`.", start)

    def total(self, name: str) -> Tree:
        """A sum, or its like. It runs to the last factor of its term that holds an observation."""
        is_sign = self.tokens[self.index - 1][3] - self.tokens[self.index - 1][2] == 1
        is_call, is_inner = self.token[0] == "open", self.open_totals > 0
        self.open_totals += 1
        tree = self.bracket(name) if is_call else self.factor()
        # Σ(x − μ)² is a sum of squares, as on paper, and sum(x)² is the square of a sum.
        if is_call and name in ("sum", "prod"):
            needs_its_bracket = tree[0] in ("+", "-") or (is_sign and tree[0] not in LEAVES)
            tree = self.raised(tree) if needs_its_bracket else tree
        if not is_call or (name in ("sum", "prod") and not is_inner):
            longer, end = tree, self.index
            while (operation := self.next_operation()) and self.token[0] != "total":
                factor = self.factor()
                longer = (operation, longer, factor)
                if varies(factor):
                    tree, end = longer, self.index
            self.move_to(end)
        self.open_totals -= 1
        return (_OF_TWO[name], *tree[1:]) if tree[0] == "," else (name, tree)

    def unexpected(self) -> UnreadableError:
        kind, value, at, _ = self.token
        before = self.tokens[self.index - 1][1] if self.index else ""
        if kind == "end":
            reason = f"Something must follow `{before}`." if before else "A formula is missing."
        elif kind == "close":
            is_early = self.tokens[self.index - 1][0] in ("open", "sign", "function", "total")
            reason = "Something is missing before" if is_early else "No bracket was opened for"
            reason += f" this `{value}`."
        elif value == ",":
            reason = "A comma has no place here. Decimals take a point, and a sum needs no limits."
        else:
            reason = f"`{value}` cannot stand here."
        return UnreadableError(reason, at)
