"""A problem as an exercise: several steps in a dict, or one step with an id of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

import numpy as np

from mletutor.checking.exercise import Exercise
from mletutor.checking.feedback import Result
from mletutor.derivations.problem import Problem, answer_text, version_of
from mletutor.symbolic.recipe import Recipe

_LETTERS = ("alpha", "beta", "delta", "kappa", "lambda", "mu", "nu", "phi", "tau")
_MARKS = {"passed": "right", "wrong": "not yet", "error": "not read", "blank": "not attempted"}


@dataclass(frozen=True)
class DerivationExercise(Exercise):
    """Passes when every one of its `steps` does. Each step earns an equal share of the credit."""

    recipe: Recipe
    seed: int
    steps: tuple[str, ...]

    def problem(self) -> Problem:
        """The problem, which is made when it is first needed."""
        return version_of(self.recipe, self.seed)

    @cached_property
    def _judging(self) -> Problem:
        """A copy that is never handed out, so that its key is parsed only once."""
        return self.problem()

    def in_version(self, version: int) -> "DerivationExercise":
        """Give the first parameter another letter, and ask for a number from a new sample."""
        first, *others = self.recipe.parameters
        taken = {parameter.name for parameter in self.recipe.parameters} | {*self.recipe.constants}
        letters = " ".join([first.name, *(letter for letter in _LETTERS if letter not in taken)])
        recipe = replace(self.recipe, parameters=[replace(first, letters=letters), *others])
        every = self.problem().key["steps"]
        numeric = [step["name"] for step in every if step["kind"] == "number"][:1]
        steps = [step["name"] for step in every if step["name"] in (*self.steps, *numeric)]
        return dict_exercise(recipe, version, steps, self.chapter, self.name, self.hint)

    def _judge(self, answer: Any, rng: np.random.Generator) -> Result:
        names = ", ".join(f"`{step}`" for step in self.steps)
        if not isinstance(answer, Mapping):
            advice = f"Give a dict, with text for each of {names}."
            return Result(self.id, "error", advice, None, "Not read.")
        if unknown := [step for step in answer if step not in self.steps]:
            advice = f"There is no step `{unknown[0]}`. The steps are {names}."
            return Result(self.id, "error", advice, None, "Not read.")
        texts = [answer_text(answer.get(step, ...)) for step in self.steps]
        if all(text is not None and not text.strip() for text in texts):
            advice = f"Replace each ... in `{self.name}` with a formula, in quotes."
            return Result(self.id, "blank", advice)
        judge = self._judging.judge
        results = {step: judge(step, answer.get(step, ...), answer) for step in self.steps}
        if all(results.values()):
            # The log-likelihood passes with a wrong constant, and its advice then says so.
            note = f"\n{results['loglik'].advice}" if "loglik" in results else ""
            return Result(self.id, "passed", f"All {len(results)} steps are right.{note}")
        return self._first_fault(results)

    def _first_fault(self, results: dict[str, Result]) -> Result:
        width = max(map(len, results))
        table = "\n".join(f"{step:<{width}}  {_mark(result)}" for step, result in results.items())
        count = f"{sum(map(bool, results.values()))} of {len(results)} steps are right."
        credit = fmean(result.credit for result in results.values())
        for step, result in results.items():
            if result.status in ("wrong", "error"):
                explanation = f"{count} In `{step}`: {result.explanation}\n\n{table}"
                mistake = result.mistake and f"{step}: {result.mistake}"
                return Result(
                    self.id, result.status, explanation, mistake, result.headline, credit=credit
                )
        following = next(step for step, result in results.items() if not result)
        explanation = f"{count} Go on to `{following}`.\n{table}"
        return Result(self.id, "wrong", explanation, "not finished", credit=credit)


@dataclass(frozen=True)
class StepExercise(DerivationExercise):
    """One step, with an id such as "pareto.score". Its answer is the text alone."""

    def _judge(self, answer: Any, rng: np.random.Generator) -> Result:
        (step,) = self.steps
        answers = _latest_answers(self.recipe, self.seed)
        answers[step] = answer
        return self._judging.judge(step, answer, answers)


@lru_cache(maxsize=64)
def _latest_answers(recipe: Recipe, seed: int) -> dict[str, Any]:
    """Shared by a problem's steps, so that a slip carried forward is told apart."""
    return {}


def dict_exercise(
    recipe: Recipe, seed: int, steps: Sequence[str], chapter: str, name: str, hint: str
) -> DerivationExercise:
    """Those steps as one exercise, whose id is the recipe's name."""

    def solution() -> dict[str, str]:
        problem = version_of(recipe, seed)
        return {step: problem.working[problem.step(step)["name"]] for step in steps}

    return DerivationExercise(
        recipe.name, chapter, name, hint, solution, {}, recipe, seed, tuple(steps)
    )


def step_exercise(recipe: Recipe, seed: int, step: str) -> StepExercise:
    """One step as an exercise."""
    problem = version_of(recipe, seed)
    id, name = f"{recipe.name}.{step}", f"{recipe.name}_{step}".replace("-", "_")
    hint = problem.step(step)["hint"]
    return StepExercise(
        id, "", name, hint, lambda: problem.working[step], {}, recipe, seed, (step,)
    )


def _mark(result: Result) -> str:
    return _MARKS[result.status] + (f": {result.mistake}" if result.mistake else "")
