"""Mark one step of a derivation. The answer decides, and the working is advice."""

import math
from typing import Any

from .cases import is_cut_wrongly, is_right_by_cases, is_right_in_range
from .constants import note_on_constant, wrong_constant
from .following import is_an_attempt, source_of
from .key import Key, Step
from .offers import Offer
from .reading import Reading, read_step
from .sides import Side
from .slips import NamedSlip, name_slip
from .spellings import in_letters
from .trials import Trials, near
from .truth import Claim, claims_of
from .values import Tree


class Verdict:
    """What was found in one step.

    Attributes
    ----------
    status : {"passed", "wrong", "unreadable", "blank", "read"}
        ``"read"`` is an answer that has been found, and not yet marked.
    message : str
        Plain text, with code between backticks.
    line, position : int or None
        The line taken as the answer, from 1; or the line and the place, from 0, that is not read.
    lines : list of dict
        For each line that is not empty: its `number`, its `text`, the `tex` of its algebra as it
        was read, and its `state`, which is "true", "false" or "not checked".
    mistake : str or None
        The name of the mistake.
    follows : bool
        Whether a wrong answer follows rightly from the student's own earlier attempt.
    """

    def __init__(self, status: str, message: str = "", mistake: str | None = None) -> None:
        self.status, self.message, self.mistake = status, message, mistake
        self.line: int | None = None
        self.position: int | None = None
        self.lines: list[dict[str, Any]] = []
        self.follows = False

    def __repr__(self) -> str:
        return f"<{self.status}: {self.message}>"


class Marker:
    """Marks the steps of one problem. Keep it, and later answers are marked sooner."""

    def __init__(self, key: Key) -> None:
        self.trials = Trials(key)
        self.steps = self.trials.steps
        self._readings: dict[str, tuple[str, Reading]] = {}  # the latest of each step

    def prepare(self, step: str) -> None:
        """Work out a step's own answer now, to shorten the wait for its first verdict."""
        self.trials.right(self.steps[step])

    def read(self, step: str, text: str) -> Verdict:
        """Show how `text` is read and which line is its answer, and mark nothing."""
        return self._shown(Verdict("read"), self._reading(step, text))

    def mark(self, step: str, text: str, earlier: dict[str, str] | None = None) -> Verdict:
        """Mark `text` as a step's answer. `earlier` holds the student's text for other steps."""
        asked, reading = self.steps[step], self._reading(step, text)
        answer, verdict = reading.answer, Verdict("read")
        if answer:
            verdict = self._judge(asked, answer, earlier or {})
        verdict = self._shown(verdict, reading)
        claims = [a for one in reading.clauses for a in claims_of(self.trials, asked, one)]
        if answer:
            claims.append((answer.side, asked, verdict.status == "passed"))
        for line in verdict.lines:
            found = [a[2] for a in claims if reading.line_at(a[0].start) == line["number"]]
            is_answer = answer and line["number"] == verdict.line
            if False in found:
                line["state"] = "false"
            elif found and (is_answer or None not in found):
                line["state"] = "true"
        faults = [a for a in claims if a[2] is False and not (answer and a[0] is answer.side)]
        if faults and not verdict.follows:
            self._point_out(verdict, faults[0], reading.line_at(faults[0][0].start))
        return verdict

    def _reading(self, name: str, text: str) -> Reading:
        if name not in self._readings or self._readings[name][0] != text:
            self._readings[name] = (text, read_step(self.trials, self.steps[name], text))
        return self._readings[name][1]

    def _shown(self, verdict: Verdict, reading: Reading) -> Verdict:
        """The verdict with its lines, or the one that says why there is no answer to mark."""
        if reading.answer:
            verdict.line = reading.line_at(reading.answer.side.start)
        elif reading.error:
            verdict, at = Verdict("unreadable", reading.error.reason), reading.error.position
            verdict.line = reading.line_at(at)
            verdict.position = at - reading.text.rfind("\n", 0, at) - 1
        else:
            return Verdict("blank", "Type your answer first.")
        verdict.lines = reading.lines()
        return verdict

    def _point_out(self, verdict: Verdict, fault: Claim, line: int) -> None:
        """Add the first false line to a message, with its slip unless the answer's is named."""
        side, other, _ = fault
        slip = None
        if not verdict.mistake and not isinstance(other, Side):  # it is said to be a step's answer
            slip = name_slip(self.trials, other, side)
        if verdict.status == "passed":
            note = f"The answer stands, but line {line} has a false statement."
        elif line == verdict.line and not slip:
            return
        else:
            note = f"The first false statement is in line {line}."
            verdict.mistake = slip[0] if slip else verdict.mistake
        verdict.message = " ".join(filter(None, [verdict.message, note, slip and slip[1]]))

    def _judge(self, step: Step, answer: Offer, earlier: dict[str, str]) -> Verdict:
        trees = answer.side.trees
        verdict = self._in_cases(step, answer) or self._in_form(step, trees)
        if verdict:
            return verdict
        if self.trials.is_right(step, trees):
            return self._as_right(step, trees[0])
        if source := source_of(self.trials, step, trees, self._attempts_before(step, earlier)):
            title = self.steps[source]["title"]
            message = f"This follows rightly from your own answer to “{title}”. The slip is there."
            verdict = Verdict("wrong", message, "an earlier slip carried forward")
            verdict.follows = True
            return verdict
        slip = self._slip(step, answer.side)
        return Verdict("wrong", slip[1], slip[0] or None)

    def _in_cases(self, step: Step, answer: Offer) -> Verdict | None:
        """The verdict on an answer's conditions, where they settle it."""
        trials, trees = self.trials, answer.side.trees
        if not answer.cases:
            return None
        is_right = trials.is_right(step, trees)
        if step["kind"] == "estimator" and (is_right or len(answer.cases) > 1):
            if is_right_by_cases(trials, step, answer.cases):
                return self._in_form(step, trees) or Verdict("passed")
            message = "For some samples these cases give the wrong value, or none."
            return Verdict("wrong", message, "a wrong case")
        both = [trials, trials.own] if trials.own else [trials]
        if is_right and not any(is_right_in_range(one, answer.cases, trees[0]) for one in both):
            message = "The formula is right, but not what you say of where it holds."
            return Verdict("wrong", message, "a wrong condition")
        return None

    def _in_form(self, step: Step, trees: list[Tree]) -> Verdict | None:
        """The verdict on an answer that is the wrong kind of thing."""
        trials, kind = self.trials, step["kind"]
        if kind == "estimator" and trials.is_unsolved(step, trees[0]):
            message = (
                "A parameter is still in the answer. An estimator is worked out from the data "
                f"alone, with no {in_letters(trials.parameter_of(step))} on the right."
            )
            return Verdict("wrong", message, "the parameter left in the estimator")
        is_formula = kind in ("number", "interval") and trials.inputs(*trees)
        if is_formula and trials.is_right(step, trees):
            message = "That is the formula. Now work it out for this sample."
            return Verdict("wrong", message, "a formula for a number")
        return None

    def _as_right(self, step: Step, tree: Tree) -> Verdict:
        """The verdict on a formula with the right values, whose limit or constant may be wrong."""
        trials, whole = self.trials, self.trials.answer(step)
        is_in_symbols = near(trials.trace(tree, step["kind"]), trials.right(step))
        if step["kind"] == "estimator" and is_in_symbols and is_cut_wrongly(trials, step, tree):
            message = "An estimate can be cut off only at an end of the parameter's range."
            return Verdict("wrong", message, "a wrong limit")
        is_whole = near(trials.trace(tree, "formula"), trials.trace(whole, "formula"))
        if step["kind"] != "loglik" or is_whole or not is_in_symbols:
            return Verdict("passed")
        if slip := wrong_constant(trials, tree, whole):
            return Verdict("wrong", slip[1], slip[0])
        return Verdict("passed", note_on_constant(trials, tree, whole))

    def _attempts_before(self, step: Step, earlier: dict[str, str]) -> dict[str, Tree]:
        """The student's real attempts at the steps before this one, where they are wrong."""
        own: dict[str, Tree] = {}
        for other in self.trials.steps_before(step) if "follows" in step else []:
            answer = self._reading(other["name"], earlier.get(other["name"], "")).answer
            trees = answer.side.trees if answer else []
            is_wrong = trees and not self.trials.is_right(other, trees)
            if is_wrong and is_an_attempt(self.trials, other, trees, own):
                own[other["name"]] = trees[0]
        return own

    def _slip(self, step: Step, side: Side) -> NamedSlip:
        """The name of a wrong answer's slip, which may be "", and what to say of it."""
        trials, answer = self.trials, self.trials.answer(step)
        if trials.own and trials.holds_numbers_for_symbols(side.trees[0], answer):
            trials = trials.own
        if slip := name_slip(trials, step, side):
            return slip
        if not any(map(math.isfinite, trials.traces(side.trees, step["kind"]))):
            return "", (
                "This has no value: it divides by zero, overflows, or takes the logarithm or root "
                "of a negative number."
            )
        if step["kind"] in ("number", "interval"):
            return "", "This is not what the sample gives."
        return "", "This does not equal the answer."
