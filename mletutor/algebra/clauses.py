"""Cut lines into sentences, and sentences into clauses: some words, and then any algebra."""

from __future__ import annotations

from . import english
from .lines import NEED_AN_ARGUMENT, is_a_term
from .sides import Side, sides_of
from .tokens import NO_TOKEN, Token

LIKE = ("∝", "~")  # these give an answer as = does, but are not checked
EQUALS = ("=", *LIKE)
_LETTERS = ("name", "hat", "column", "label")


class Clause:
    """The `sides` of a chain such as a = b < c, if there is one, and the tokens `before` it."""

    def __init__(self, before: list[Token], sides: list[Side]) -> None:
        self.before, self.sides = before, sides
        self.words = [token[1].lower() for token in before]
        self.head = sides[0].tokens if sides else []  # the first side, read as a label
        self.earlier: list[Clause] = []  # on its line
        self.later: list[Clause] = []  # on its line
        self.rest: list[Clause] = []  # of its sentence
        self.may_run_on = False  # into a next line that starts with a minus
        self.subject = ""  # what it calls its formula, once the step is known

    def chain(self) -> list[Side]:
        """The sides that are said to be equal to the first."""
        for at, side in enumerate(self.sides):
            if at and side.relation not in EQUALS:
                return self.sides[:at]
        return self.sides

    def last_word(self) -> str:
        """The word that its algebra hangs on, such as "is", "so" or "since"."""
        words = [word for word in self.words if word not in english.FILLERS]
        return words[-1] if words else ""

    def words_after(self) -> list[str]:
        """The words that come next in its sentence."""
        return self.rest[0].words if self.rest else []

    def is_led_in(self) -> bool:
        """Whether its algebra starts afresh, and is not the end of a phrase such as "0 to θ"."""
        word = self.last_word()
        if not word:
            return not self.earlier
        return word in english.OPENERS or word in english.VERBS or word == "answer"

    def has_a_preface(self) -> bool:
        """Whether an earlier clause of its line says something, as "for the score," does."""
        return any(one.sides or not set(one.words) <= english.LISTED for one in self.earlier)

    def stands_alone(self) -> bool:
        """Whether nothing comes before it on its line, but for words that only lead in."""
        return not self.has_a_preface() and set(self.words) <= english.LISTED

    def is_a_letter(self) -> bool:
        """Whether its algebra is one symbol, as in "for all θ"."""
        return len(self.sides) == len(self.head) == 1 and self.head[0][0] in _LETTERS

    def is_an_inequality(self) -> bool:
        """Whether it has signs such as <, and no equals sign."""
        return len(self.sides) > 1 and all(side.relation not in EQUALS for side in self.sides)

    def is_a_condition(self) -> bool:
        """Whether it is an inequality after "if" or its like, or just after a comma."""
        if not self.is_an_inequality() or not self.words:
            return False
        if self.words[0] in (",", "and"):
            return len(self.words) == 1 and all(side.trees for side in self.sides)
        return self.words[0] in english.CONDITIONS and set(self.words[1:]) <= english.HARMLESS

    def is_an_operation(self) -> bool:
        """Whether it can only be something done to the formula before it, as "times 2" is."""
        if len(self.sides) != 1 or not self.head or self.last_word() in english.VERBS:
            return False
        if self.words[-1:] == ["the"]:  # which makes a noun of it, as in "the minus sign"
            return False
        is_arithmetic = self.head[0][1].lower() in english.ARITHMETIC or self.head[0][1] in "+*/^"
        return is_arithmetic and set(self.words) <= english.LISTED

    def unclear(self) -> Token | None:
        """Its first token that could change the meaning of a formula that it follows."""
        tokens = self.before + self.head if len(self.sides) == 1 else self.before
        if self.is_a_letter() and self.last_word() in english.BEFORE_A_LETTER:
            tokens = self.before[:-1]
        for token in tokens:
            if token in self.head or token[1].lower() not in english.HARMLESS:
                return token
        return None

    def unclear_ending(self) -> Token | None:
        """The first thing that may change it, up to the next formula of its sentence."""
        for clause in self.rest:
            if clause.sides or clause.unclear():
                return clause.unclear()
        return None


Sentence = list[Clause]


def sentences_of(lines: list[list[Token]], kind: str) -> list[Sentence]:
    """Every sentence, in order. Each line starts one, and so does a word such as "hence"."""
    sentences: list[Sentence] = []
    for tokens in lines:
        if sentences and is_a_term(tokens):
            sentences[-1][-1].may_run_on = True
        clauses = _clauses(tokens, kind)
        for at, clause in enumerate(clauses):
            clause.earlier, clause.later = clauses[:at], clauses[at + 1 :]
            if at == 0 or _starts_a_sentence(clause):
                sentences.append([])
            for other in sentences[-1]:
                other.rest.append(clause)
            sentences[-1].append(clause)
    return sentences


def _starts_a_sentence(clause: Clause) -> bool:
    words = [word for word in clause.words if word != ","]
    if not words or clause.is_a_condition():
        return False
    if clause.words[0] == "," and words[0] in ("the", "a", "an"):
        return True
    if {"negative", "positive"} & set(words[:4]) and "of" not in words:
        return not clause.earlier[-1].is_an_inequality()
    return words[0] in english.BREAKS


def _clauses(tokens: list[Token], kind: str) -> list[Clause]:
    clauses: list[Clause] = []
    before: list[Token] = []
    runs = [*_runs(tokens, kind), []]
    for at in range(0, len(runs), 2):
        clause = Clause([], sides_of(runs[at + 1], kind) if runs[at + 1] else [])
        for token in runs[at]:
            word = token[1].lower()
            is_condition = word in english.CONDITIONS and clause.is_an_inequality()
            if before and (is_condition or word in english.OPENERS):
                clauses.append(Clause(before, []))
                before = []
            before.append(token)
        if len(clause.sides) == 1 and _is_a_name(runs[at + 2], runs[at + 3]):
            before += runs[at + 1]
        elif before or clause.sides:
            clauses.append(Clause(before, clause.sides))
            before = []
    return clauses


def _is_a_name(words: list[Token], algebra: list[Token]) -> bool:
    """Whether the formula that these follow is the name in "ℓ′(θ) is n/θ − S"."""
    said = [token[1].lower() for token in words]
    return bool(algebra) and said[0] in english.VERBS and set(said) <= english.LISTED


def _runs(tokens: list[Token], kind: str) -> list[list[Token]]:
    """Runs of words and of algebra by turns, beginning and ending with words."""
    runs: list[list[Token]] = [[]]
    depth = 0
    for at, token in enumerate(tokens):
        is_in_algebra = len(runs) % 2 == 0
        is_a_filler = token[1] in english.FILLERS and len(token[1]) > 1  # "a" may be a symbol
        if is_in_algebra and is_a_filler and runs[-1][-1][1] == "=":
            continue  # θ = the sample mean
        if is_in_algebra and kind == "interval" and _separates_limits(tokens, at):
            runs[-1].append(("sign", ",", token[2], token[3]))
            continue
        if (depth > 0 or _is_algebra(tokens, at)) != is_in_algebra:
            runs.append([])
        runs[-1].append(token)
        if token[0] == "open":
            depth += 1
        elif token[0] == "close" and depth:
            depth -= 1
    return runs if len(runs) % 2 else [*runs, []]


def _separates_limits(tokens: list[Token], at: int) -> bool:
    """Whether this stands between the ends of an interval, as in "1.2 to 3.4"."""
    if tokens[at][1] not in (",", ";", "to", "and"):
        return False
    rest = []
    for token in tokens[at + 1 :]:
        if token[0] == "word" or token[1] == "," or (token[1] == "=" and tokens[at][1] == "to"):
            break
        rest.append(token[0])
    return bool(rest) and ("relation" not in rest or "close" in rest[: rest.index("relation")])


def _is_algebra(tokens: list[Token], at: int) -> bool:
    """An unknown word that touches algebra may be a misspelt symbol, and must not be dropped."""
    kind, value, start, end = tokens[at]
    if kind != "word" and value != ",":
        return True
    before = tokens[at - 1] if at else NO_TOKEN
    after = tokens[at + 1] if at + 1 < len(tokens) else NO_TOKEN
    if value == ",":
        return before[0] == after[0] == "number" and after[2] == end  # inside 1,997
    if value.lower() in english.ARITHMETIC:
        return True
    if not value[-1].isalpha() or (value.lower() in english.LISTED and len(value) > 1):
        return False
    for other in (before, after):
        is_touching = other[0] != "word" and (other[3] == start or other[2] == end)
        if other[1] not in (",", "%") and (other[0] in ("sign", "relation") or is_touching):
            return True
    return before[0] in NEED_AN_ARGUMENT
