"""Say what is wrong with a function that has failed. Nothing here changes the verdict."""

import ast
import itertools
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from mletutor.checking.calls import Outcome, call, error_line, error_text
from mletutor.checking.errors import meaning
from mletutor.checking.feedback import Result, Status
from mletutor.checking.relations import RELATIONS, parts_advice, subject
from mletutor.checking.repairs import Finding, repair
from mletutor.checking.showing import MOST_SHOWN, show
from mletutor.checking.source import sources
from mletutor.checking.trials import CodedExercise, Trial
from mletutor.checking.values import Floats, ShapeError, flatten, numbers_in, parts


class Diagnosis:
    """One failed answer and its trials."""

    def __init__(
        self, exercise: CodedExercise, answer: Callable[..., Any], trials: list[Trial]
    ) -> None:
        self.exercise, self.answer, self.trials = exercise, answer, trials
        self.failed = next(trial for trial in trials if not exercise.agrees(trial, trial.right))
        self.name = f"`{exercise.name}`"
        found = sources(answer)
        self.code = found if found and found[0].function is answer else []

    def _finding(self) -> Finding | None:
        """The first of these that fits names the mistake."""
        causes = [self._listed_mistake, self._one_edit]
        if self._is_constant:  # many different slips give the same constant
            causes.reverse()
        symptoms = [self._error, self._shape, self._unused_argument, self._relation, self._nan]
        for rule in (self._signature, *causes, *symptoms):
            if finding := rule():
                return finding
        return None

    def result(self) -> Result:
        finding = self._finding()
        error = self.failed.outcome.error
        raised = error_text(error) if error else ""
        evidence = [f"{name} = {show(value)}" for name, value in self.failed.case.items()]
        lines = finding.lines if finding else ()
        if error:
            evidence += filter(None, [None if lines else error_line(error), raised])
        else:
            evidence += self._comparison()
        evidence += [f"look at {line}" for line in lines]
        mistake = finding.mistake if finding else None
        explanation = "\n  ".join([mistake or self._advice(), *evidence])
        status: Status = "error" if error else "wrong"
        return Result(self.exercise.id, status, explanation, mistake, raised=raised)

    def _advice(self) -> str:
        """What to say when no mistake has been found."""
        if not self.failed.outcome.error and not all(self._wrong_parts):
            return parts_advice(self._wrong_parts)
        if self.failed is not self.trials[0]:
            return f"{self.name} is right on the simplest input, but not on this one."
        if self.failed.outcome.error:
            return "Try it yourself on this input."
        if self.exercise.is_exact:
            return "Run it on this input, and compare each step with your derivation."
        return "Simulate a single sample, print each step, and compare it with the question."

    def _comparison(self) -> list[str]:
        """The two values, written so that the difference between them shows."""
        got, right = self.failed.outcome.value, self.failed.right
        yours, wanted = numbers_in(got, right), flatten(right)
        if yours is None:
            return [f"yours: {show(got)}", f"right: {self.exercise.expectation(self.failed, 6)}"]
        place = np.argmin(self.exercise.matches(self.failed, right))
        pair = yours[place], wanted[place]
        digits = next((d for d in (6, 9, 12) if show(pair[0], d) != show(pair[1], d)), 17)
        lines = [
            f"yours: {show(got, digits)}",
            f"right: {self.exercise.expectation(self.failed, digits)}",
        ]
        if wanted.size > MOST_SHOWN:
            lines.append(
                f"number {place + 1} is {show(pair[0], digits)}, not {show(pair[1], digits)}"
            )
        return lines

    @cached_property
    def _is_constant(self) -> bool:
        return len({show(trial.outcome.value, 17) for trial in self.trials}) == 1 < len(self.trials)

    @cached_property
    def _wrong_parts(self) -> list[bool]:
        """For each part of the result, whether it is wrong in any trial."""
        wrong = [
            [not part.all() for part in parts(self.exercise.matches(t, t.right), t.right)]
            for t in self.trials
        ]
        return [any(part) for part in zip(*wrong, strict=False)]

    def _signature(self) -> Finding | None:
        error = self.failed.outcome.error
        if not error or error_line(error):
            return None
        signature = self.exercise.signature(self.failed.case)
        return Finding(
            f"The check calls it as `{signature}`, so it must take just those arguments."
        )

    def _listed_mistake(self) -> Finding | None:
        """The author's mistake that behaves most like the function."""
        likeness = {
            message: like
            for message, mistake in self.exercise.mistakes.items()
            if (like := self._likeness(mistake))
        }
        return Finding(max(likeness, key=likeness.__getitem__)) if likeness else None

    def _likeness(self, mistake: Callable[..., Any]) -> tuple[int, float] | None:
        """On how many trials the two do the same and how closely, or None if they differ."""
        exercise, same, distance = self.exercise, 0, 0.0
        for trial in self.trials:
            theirs, ours = trial.outcome, exercise.run(mistake, trial.case, exercise.seconds)
            if theirs.error and ours.error:
                same += error_text(theirs.error) == error_text(ours.error)
            elif exercise.agrees(trial, ours.value):
                # Any number of wrong formulas give nan everywhere.
                same += not _broke(ours) or self.failed is not self.trials[0]
                gaps = flatten(theirs.value, ours.value) - flatten(ours.value)
                distance += np.nansum(
                    np.square(gaps / exercise.tolerance(trial, flatten(ours.value)))
                )
            elif _broke(theirs) and _broke(ours):
                # One slip can raise, or give inf or nan, according to how it is written.
                continue
            elif trial is self.failed or not (_broke(theirs) or _broke(ours)):
                return None
        return (same, -distance) if same else None

    def _one_edit(self) -> Finding | None:
        # An edit that brings a simulation within its noise of the answer proves nothing. Nor does
        # one that removes a misspelt name.
        is_misspelt = isinstance(self.failed.outcome.error, NameError | AttributeError)
        if not self.code or not self.exercise.is_exact or is_misspelt:
            return None
        return repair(self.exercise, self.code, self.trials)

    def _error(self) -> Finding | None:
        error = self.failed.outcome.error
        return Finding(words) if error and (words := meaning(error)) else None

    def _shape(self) -> Finding | None:
        if self.failed.outcome.error:
            return None
        if self.failed.outcome.value is None:
            return Finding(
                f"{self.name} returns nothing on this input. Every branch needs a `return`."
            )
        # Imported here, since it is slow to load and a right answer never needs it.
        from scipy.optimize import OptimizeResult

        if isinstance(self.failed.outcome.value, OptimizeResult):
            return Finding("This is the optimiser's whole report. The estimates are in its `.x`.")
        try:
            flatten(self.failed.outcome.value, self.failed.right)
        except ShapeError as error:
            return Finding(f"{self.name} returns {error}.")
        return None

    def _unused_argument(self) -> Finding | None:
        """An argument that the code never mentions, although the right answer depends on it."""
        if not self.code:
            return None
        tree, case = self.code[0].tree, self.failed.case
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        for own, given in zip(tree.args.args, case, strict=False):
            if own.arg not in used and given != "rng" and self._matters(given):
                return Finding(f"{self.name} never uses `{own.arg}`, but the result depends on it.")
        return None

    def _matters(self, argument: str) -> bool:
        exercise, failed = self.exercise, self.failed
        for trial in self.trials:
            case = {**failed.case, argument: trial.case[argument]}
            other = exercise.run(exercise.solution, case, exercise.seconds)
            if not other.error and show(other.value) != show(failed.right):
                return True
        return argument == "reps"

    def _relation(self) -> Finding | None:
        """The same simple relation between the wrong parts and the right ones, in every trial."""
        if self._is_reordered():
            return Finding("The values are right, but in the wrong order.")
        trials = [trial for trial in self.trials if not _broke(trial.outcome)]
        if self.failed not in trials or self._is_constant or 2 * len(trials) <= len(self.trials):
            return None
        wrong = self._wrong_parts

        def holds(change: Callable[[Floats], Floats], per: str = "") -> bool:
            for trial in trials:
                pieces = zip(parts(flatten(trial.right), trial.right), wrong, strict=False)
                target = np.concatenate([change(part) if bad else part for part, bad in pieces])
                got = numbers_in(trial.outcome.value, trial.right)
                if got is None or not np.all(
                    abs(got / trial.case.get(per, 1) - target)
                    <= self.exercise.tolerance(trial, target)
                ):
                    return False
            return True

        if "reps" in self.failed.case and holds(lambda right: right, per="reps"):
            return Finding("This is a total over the replicates. Divide by their number.")
        if self.exercise.is_exact:  # within a simulation's noise, these often hold by chance
            for words, change in RELATIONS.items():
                if holds(change):
                    return Finding(f"{subject(wrong)} {words}")
        return None

    def _is_reordered(self) -> bool:
        right = self.failed.right
        if not isinstance(right, tuple) or len(right) > 4:
            return False
        return any(
            all(self.exercise.agrees(t, tuple(t.right[i] for i in order)) for t in self.trials)
            for order in itertools.permutations(range(len(right)))
        )

    def _nan(self) -> Finding | None:
        """The first operation that gives inf or nan."""
        if self.failed.outcome.error or not _broke(self.failed.outcome):
            return None
        exercise = self.exercise
        error = call(self.answer, self.failed.case, exercise.seconds, on_nan="raise").error
        if error and (words := meaning(error)):
            return Finding(words, tuple(filter(None, [error_line(error)])))
        return Finding(
            f"{self.name} gives nan or inf here. Look for a division by zero, the log of zero, or "
            "a distribution that is given an impossible value."
        )


def _broke(outcome: Outcome) -> bool:
    numbers = numbers_in(outcome.value)
    return numbers is None or not np.isfinite(numbers).all()
