"""One step's text as it is read: its clauses, its answer, and its lines for showing."""

from typing import Any

from .answers import find_answer
from .clauses import Clause
from .key import Step
from .offers import Offer
from .sides import Side
from .spellings import with_backslashes
from .tokens import UnreadableError
from .trials import Trials
from .truth import claims_of
from .typeset import tex, tex_of_tokens
from .working import read_working

LONGEST_STEP = 4000  # characters
_RELATIONS = {"": r",\quad ", "≠": r" \ne ", "∈": r" \in ", "∝": r" \propto ", "~": r" \sim "}


class Reading:
    """A step's text, its clauses, and its `answer` or else the `error` that hides it."""

    def __init__(self, trials: Trials, step: Step, text: str, join: bool) -> None:
        self.text = with_backslashes(text)
        self.index = "t" if any(a.endswith("lag") for a in trials.vocabulary.columns) else "i"
        self.clauses: list[Clause] = []
        self.answer: Offer | None = None
        self.error: UnreadableError | None = None
        try:
            if len(self.text) > LONGEST_STEP:
                raise UnreadableError(f"A step can hold {LONGEST_STEP} characters.", LONGEST_STEP)
            vocabulary = trials.vocabulary_of(step)
            sentences = read_working(self.text, vocabulary, step["kind"], join)
            self.clauses = [clause for sentence in sentences for clause in sentence]
            if sentences:
                self.answer = find_answer(trials, step, sentences)
        except UnreadableError as error:
            self.error = error
        self.is_right = bool(self.answer and trials.is_right(step, self.answer.side.trees))

    def line_at(self, position: int) -> int:
        """The number of the line that holds a position in the text."""
        return self.text.count("\n", 0, position) + 1

    def lines(self) -> list[dict[str, Any]]:
        """Each line that is not empty, with the TeX of its algebra, and not yet checked."""
        shown: dict[int, str] = {}
        for clause in self.clauses:
            is_answer = self.answer and clause is self.answer.clause
            is_in_sentence = len(clause.sides) == 1 and clause.before and not is_answer
            for side in [] if is_in_sentence else clause.sides:
                number = self.line_at(side.start)
                joint = _RELATIONS.get(side.relation, f" {side.relation} ")
                shown[number] = shown.get(number, "") + joint + self._tex(side)
        lines = []
        for number, text in enumerate(self.text.split("\n"), 1):
            read = shown.get(number, "").removeprefix(_RELATIONS[""]).strip()
            if text.strip():
                lines.append({"number": number, "text": text, "tex": read, "state": "not checked"})
        return lines

    def _tex(self, side: Side) -> str:
        if not side.trees:
            return tex_of_tokens(side.tokens)
        return r" \text{ to } ".join([tex(tree, self.index) for tree in side.trees])


def read_step(trials: Trials, step: Step, text: str) -> Reading:
    """Read a step. A line that starts with a minus may be a new formula, or the rest of the last.

    It is the rest if it is indented, or if that mends the answer and makes a true equation.
    """
    apart = Reading(trials, step, text, join=False)
    may_run_on = any(clause.may_run_on for clause in apart.clauses)
    if apart.is_right or not may_run_on or step["kind"] == "number":
        return apart
    joined = Reading(trials, step, text, join=True)
    if "\n " in text:
        return joined
    if not (joined.is_right and joined.answer and apart.answer):
        return apart
    claims = claims_of(trials, step, joined.answer.clause)
    is_true = all(holds for side, other, holds in claims if other is not side)
    is_mended = joined.answer.side.tokens[-1][3] >= apart.answer.side.start
    return joined if is_true and is_mended else apart
