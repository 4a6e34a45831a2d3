"""Say of each clause whether it offers the thing that a step asks for, and how firmly."""

from . import english
from .cases import Case
from .clauses import Clause
from .key import Step
from .labels import EXPRESSION, OF_THE_PARAMETER, OTHER, QUALIFIED, UNKNOWN, names_of, subject_of
from .sides import Side
from .spellings import GREEK
from .syntax import is_a_number, leaves
from .trials import Trials, near
from .truth import claims_of
from .values import LEAVES, TOTALS, ZERO

FIRM = "firm"  # after the step's own name, or alone on its line
LOOSE = "loose"  # among words that may change what it is: "simplifying gives ..."
POSSIBLE = "possible"  # after a name that could mean anything, or at the end of a calculation
MENTIONED = "mentioned"  # inside a sentence. It is never the answer, but it may cast doubt on one

# Names that are often used for a step, though they are another's: L for ℓ, or −ℓ″ for I.
_NEAR_NAMES = {
    "loglik": "likelihood",
    "information": "observed",
    "function": "estimate",
    "function_variance": "variance",
    "score_test": "score",
}


class Offer:
    """A clause that may give the answer, the `side` of it that would, and its `cases` if any."""

    def __init__(self, clause: Clause, side: Side, how: str) -> None:
        self.clause, self.side, self.how = clause, side, how
        self.cases: list[Case] = []


class Offers:
    """The offers that a step's clauses make, in order, as `found`."""

    def __init__(self, trials: Trials, step: Step, clauses: list[Clause]) -> None:
        self.trials, self.step, self.kind = trials, step, step["kind"]
        self.found: list[Offer] = []
        self.ends: dict[str, Side] = {}  # of an interval, where they are given one at a time
        self.clauses = [clause for clause in clauses if clause.sides]
        for clause in self.clauses:
            clause.subject = subject_of(trials, step, clause)
            if offer := self._offer(clause):
                self.found.append(offer)

    def is_right(self, side: Side) -> bool:
        """Whether this side has the answer's values."""
        return bool(side.trees) and self.trials.is_right(self.step, side.trees)

    def has_the_form(self, side: Side) -> bool:
        """Whether this could be the kind of thing asked for: a formula, a number, or two."""
        if not side.trees:
            return True
        trials, tree = self.trials, side.trees[0]
        if self.kind in ("number", "interval"):
            count = 2 if self.kind == "interval" else 1
            return len(side.trees) == count and not trials.inputs(*side.trees)
        if self.kind == "estimator" and trials.is_unsolved(self.step, tree):
            return False
        answer = trials.answer(self.step)
        if is_a_number(tree) and not is_a_number(answer):
            return bool(trials.own) and tree != ZERO
        lacks_parameter = "parameter" in trials.inputs(answer) - trials.inputs(tree)
        return self.kind == "estimator" or not lacks_parameter

    def _offer(self, clause: Clause) -> Offer | None:
        chain, subject = clause.chain(), clause.subject
        is_a_reason = len(clause.sides) > 1 and clause.last_word() in english.REASONS
        if is_a_reason or clause.is_a_condition():
            return None
        if chain[1:] and not subject and self.trials.is_parameter(self.step, chain[-1].trees):
            return Offer(clause, chain[-2], FIRM)  # 1/x̄ = θ
        side = self._last_value(chain)
        if subject in ("low", "high") and self.kind == "interval":
            return self._both_ends(clause, side)
        is_a_remark = len(chain) == 1 and clause.words and self.found
        if is_a_remark and self._only_rounds(self.found[-1].side, side):
            return None
        if self._is_a_comparison(clause, side):
            clause.subject = OTHER
            return None
        how = self._how_alone(clause) if len(clause.sides) == 1 else self._how(clause, side)
        if how in (FIRM, LOOSE) and not self.has_the_form(side):
            # θ = n/Σx may be a step towards a number, but ℓ″ = −S² may be meant as the answer.
            is_named = subject in OF_THE_PARAMETER and clause.stands_alone()
            how = LOOSE if is_named and "data" in self.trials.inputs(side.trees[0]) else POSSIBLE
        return Offer(clause, side, how) if how else None

    def _is_a_comparison(self, clause: Clause, side: Side) -> bool:
        """Whether a right estimator is followed by "the unbiased estimator is ..." or its like."""
        words = set(clause.words)
        if set(clause.words_after()[:1]) & {"is", "would"}:
            words |= set(clause.words_after())
        if not self.step["name"].startswith("estimat") or not words & english.OTHER_ESTIMATORS:
            return False
        if self.is_right(side) or any("answer" in one.words for one in [clause, *clause.later]):
            return False
        return any(self.is_right(offer.side) for offer in self.found)

    def _may_be_the_parameter(self, clause: Clause) -> bool:
        """Whether this is a bare λ̂ = ..., where the problem's one parameter has another letter."""
        if "estimate" not in names_of(self.step) or len(self.trials.key["parameters"]) > 1:
            return False
        trees = [tree for side in clause.sides for tree in side.trees]
        has_comment = not set(clause.words_after()) <= english.LISTED
        if has_comment or "parameter" in self.trials.inputs(*trees):
            return False  # μ̂ = 1/θ̂ says what it is
        words = [word for word in clause.words if word not in english.LISTED]
        name = letter = "".join(words + [token[1] for token in clause.head])
        for mark in ("hat", "\u0302", "\\", "_", "{", "}"):
            letter = letter.replace(mark, "")
        is_greek = any(letter in (word, *letters) for word, letters in GREEK.items())
        is_hatted = letter != name and (is_greek or (len(letter) == 1 and letter.islower()))
        if self.kind == "estimator":
            return is_hatted or is_greek
        return is_hatted and len(trees) == 1  # α = 0.05 and μ̂ = 1/0.218 = 4.58 are other things

    def _how_named(self, clause: Clause, side: Side) -> str:
        name, subject = names_of(self.step)[0], clause.subject
        if subject in names_of(self.step):
            is_a_value = name in OF_THE_PARAMETER and self._is_at_the_estimate(clause, side)
            return POSSIBLE if is_a_value else FIRM
        if subject == UNKNOWN:
            is_meant = _is_said_to_be_the_answer(clause) or self._may_be_the_parameter(clause)
            return LOOSE if is_meant else POSSIBLE
        if subject == QUALIFIED:
            return LOOSE
        if subject == EXPRESSION:  # only the further steps are known by how they are worked out
            return "" if name in (*OF_THE_PARAMETER, "estimate") else POSSIBLE
        return POSSIBLE if subject == _NEAR_NAMES.get(self.step["name"]) else ""

    def _is_at_the_estimate(self, clause: Clause, side: Side) -> bool:
        """Whether this is ℓ″(θ̂), or its like, and not the formula for every θ."""
        if not side.trees or self.is_right(side):
            return False
        if any(token[0] == "hat" for token in clause.head + side.tokens):
            return True
        return self.trials.is_right_at_estimate(self.step, side.trees[0])

    def _how_alone(self, clause: Clause) -> str:
        """How a formula with no equals sign or inequality is offered."""
        tokens, word = clause.sides[0].tokens, clause.last_word()
        after = clause.words_after()
        if not any(token[0] in (*LEAVES, *TOTALS, "fraction") for token in tokens):
            return ""
        if clause.is_a_letter() and (after or (clause.words and word not in english.VERBS)):
            return ""
        is_led_in = clause.is_led_in() and word not in english.BREAKS - english.LINKS
        if not is_led_in and len(clause.sides[0].trees) < 2:
            return MENTIONED
        if clause.subject:
            return self._how_named(clause, clause.sides[0])
        kinds = [one[0] for one in [*tokens, clause.unclear_ending()] if one and one[1] != "%"]
        is_described = clause.later and set(clause.later[0].words[:1]) & english.VERBS
        if is_described and not _is_said_to_be_the_answer(clause):
            return POSSIBLE  # x̄ is positive
        if after[:1] == ["of"] or (kinds[:2] == ["number", "word"] and not is_described):
            return MENTIONED  # 45% of the estimate
        has_no_comment = set(after) <= english.LISTED
        return FIRM if clause.stands_alone() and has_no_comment else LOOSE

    def _how(self, clause: Clause, side: Side) -> str:
        """How the end of a chain is offered."""
        first = clause.sides[0]
        if clause.subject:
            is_label = side is first and not {*clause.words} & english.VERBS  # as in ℓ″ < 0
            return "" if is_label else self._how_named(clause, side)
        if not first.trees:
            return ""
        is_solving = self.kind == "estimator" and self.step["name"] != "function"
        if is_solving and self.trials.is_unsolved(self.step, first.trees[0]):
            return ""  # an equation on the way
        if side is first:  # it is set to zero, or worked out, or its sign is given
            is_compared = len(clause.chain()) == 1 and clause.sides[1].trees != [ZERO]
            return "" if is_compared or len(leaves(first.trees[0])) == 1 else POSSIBLE
        claims = claims_of(self.trials, self.step, clause) if self.is_right(first) else []
        if any(holds is False for _, _, holds in claims):
            return FIRM  # the answer, simplified wrongly
        return "" if self.kind == "formula" and self._is_equation(first, side) else POSSIBLE

    def _is_equation(self, left: Side, right: Side) -> bool:
        """Whether two sides are equal only at the estimate, as those of n/θ = S are."""
        trace = self.trials.trace
        traces = [(trace(a, "formula"), trace(a, "estimator")) for a in left.trees + right.trees]
        (away, there), (other_away, other_there) = traces[0], traces[-1]
        return near(there, other_there) and not near(away, other_away)

    def _last_value(self, chain: list[Side]) -> Side:
        """The end of a chain, but for the "= 0" or the number after a formula, or a rounding."""
        at = len(chain) - 1
        while at and self._only_rounds(chain[at - 1], chain[at]):
            at -= 1
        if self.kind in ("number", "interval"):
            return chain[at]
        if chain[at].trees == [ZERO] and names_of(self.step)[0] not in ("score", "curvature"):
            return chain[at]
        while at and chain[at].trees and is_a_number(chain[at].trees[0]):
            at -= 1
        side = chain[at]
        return side if side.trees and self.has_the_form(side) else chain[-1]

    def _both_ends(self, clause: Clause, side: Side) -> Offer:
        """Make an interval of "lower = ..." and "upper = ...", once both are given."""
        self.ends[clause.subject] = side
        if len(self.ends) < 2:
            return Offer(clause, side, POSSIBLE)
        both = Side("=", side.tokens, side.start)
        both.trees = self.ends["low"].trees + self.ends["high"].trees
        self.ends = {}
        return Offer(clause, both, FIRM)

    def _only_rounds(self, side: Side, later: Side) -> bool:
        """Whether a right answer is given again, to fewer places."""
        trees = side.trees + later.trees
        if len(trees) != 2 or not self.is_right(side):
            return False
        if trees[0][0] != "number" or trees[1][0] != "number":
            return self.trials.rounds(trees[1], trees[0])
        full, short = trees[0][1], trees[1][1]
        return full != short and round(float(full), len(short.partition(".")[2])) == float(short)


def _is_said_to_be_the_answer(clause: Clause) -> bool:
    return bool({"mle", "estimator", "answer"} & set(clause.words_after()))
