"""A problem as a student meets it: a question, a check for each step, and a solution."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from mletutor.algebra import Marker, Verdict
from mletutor.algebra.key import Key, Step
from mletutor.checking.feedback import Hint, Result
from mletutor.symbolic.plain import plain_formula, plain_sentence, plain_text
from mletutor.symbolic.recipe import FURTHER_STEPS, Recipe

MOST_VERSIONS_TRIED = 20


class Prose:
    """Text with mathematics in it: typeset in a notebook, and in plain letters elsewhere."""

    def __init__(self, markdown: str) -> None:
        self.markdown = markdown

    def __repr__(self) -> str:
        return plain_text(self.markdown)

    def _repr_markdown_(self) -> str:
        return self.markdown


class Problem(Prose):
    """One version of a derivation. Display it to see the question.

    Attributes
    ----------
    name : str
        What `practice` calls it.
    title : str
        Its heading.
    seed : int
        With `name`, it makes this version again.
    steps : list of str
        What `check` can be asked about, in order.
    usual_steps : list of str
        Those from the log-likelihood to the interval, which a sheet sets unless it names others.
    working : dict
        For each step, the lines of its solution as they would be typed.
    key : dict
        All that is needed to show and mark the problem, as plain data.
    """

    def __init__(self, key: Key, working: dict[str, str], typing_notes: list[str]) -> None:
        self.key, self.working, self._typing_notes = key, working, typing_notes
        self.name, self.title, self.seed = key["id"], key["title"], key["seed"]
        self.steps = [step["name"] for step in key["steps"]]
        self.usual_steps = [step for step in self.steps if step not in FURTHER_STEPS]
        self._answers: dict[str, str] = {}
        super().__init__(self._shown())

    @cached_property
    def _marker(self) -> Marker:
        return Marker(self.key)

    def _shown(self) -> str:
        parts = [f"**`{step['name']}`** {step['prompt']}" for step in self.key["steps"]]
        heading = f"**{self.title}** (`{self.name}`, seed {self.seed})"
        usage = f'Check a step with `.check("{self.steps[0]}", "your formula")`.'
        return "\n\n".join([heading, self.key["question"], *parts, usage])

    def check(self, step: str, text: str | float) -> Result:
        """Check one step and show feedback.

        Earlier answers are remembered, so a step that only carries a slip forward is told so.

        Parameters
        ----------
        step : str
            One of `steps`.
        text : str
            A formula, or several lines of working. A number may be given as a number.

        Returns
        -------
        Result
            Text that cannot be read has the status ``"error"``, and not ``"wrong"``.
        """
        result = self.judge(step, text, self._answers)
        if result.status in ("passed", "wrong"):
            self._answers[step] = result.answer = answer_text(text) or ""
        result.show()
        return result

    def judge(self, step: str, text: Any, earlier: Mapping[str, Any] | None = None) -> Result:
        """Mark one step, given the `earlier` ones. Nothing is shown or remembered."""
        id = f"{self.name}.{step}"
        title, typed = self.step(step)["title"], answer_text(text)
        if typed is None:
            advice = 'Give the answer as text, in quotes, such as `"n/theta - sum(x)"`.'
            return Result(id, "error", advice, None, "Not read.")
        before = {name: answer_text(answer) or "" for name, answer in (earlier or {}).items()}
        found = self._marker.mark(step, typed, before)
        if found.status == "blank":
            return Result(id, "blank", found.message)
        if found.status == "unreadable":
            return Result(id, "error", f"{found.message}\n{_as_read(found)}", None, "Not read.")
        advice = found.message or f"{title}: that is right."
        explanation = f"{advice}\n{_as_read(found)}"
        if found.status == "passed":
            return Result(id, "passed", explanation)
        headline = "Right method." if found.follows else ""
        return Result(id, "wrong", explanation, found.mistake, headline, follows=found.follows)

    def hint(self, step: str) -> Hint:
        """Show a hint for one step."""
        hint = Hint(plain_sentence(self.step(step)["hint"]))
        hint.show()
        return hint

    def solution(self, step: str | None = None) -> Prose:
        """The worked steps, or just one of them."""
        steps = self.key["steps"] if step is None else [self.step(step)]
        return Prose("\n\n".join(one["solution"] for one in steps))

    def step(self, name: str) -> Step:
        """One step's part of the key, or a `ValueError` that says why it is not offered."""
        if name not in self.steps:
            reason = self.key["not_offered"].get(name, "")
            parts = [f"This problem has no step {name!r}.", reason]
            parts.append(f"Its steps are {', '.join(map(repr, self.steps))}.")
            raise ValueError(" ".join(filter(None, parts)))
        return self.key["steps"][self.steps.index(name)]

    def for_paper(self, text: str) -> str:
        """Its question or a prompt, without what they say about typing the answer."""
        for note in self._typing_notes:
            text = text.replace(note, "")
        return text

    def is_fit(self, steps: Sequence[str] | None = None) -> bool:
        """Whether no known mistake gives a passing number, in these steps or else in any."""
        return not any(
            self.judge(step, number).passed
            for step in steps or self.steps
            for number in self.step(step).get("near_misses", [])
        )


class Derivation(Problem):
    """A problem that displays its worked steps."""

    def _shown(self) -> str:
        return f"{self.key['question']}\n\n{self.solution().markdown}"


def _as_read(verdict: Verdict) -> str:
    """Each line as it was read, with whether it is true, and which is the answer or is not read."""
    rows, is_one = [], len(verdict.lines) == 1
    for line in verdict.lines:
        label = "Read as: " if is_one else f"{line['number']:>2}  {line['state']:<11}  "
        shown = plain_formula(line["tex"]) or line["text"].strip()
        if line["number"] != verdict.line:
            rows.append(label + shown)
        elif verdict.position is None:
            rows.append(label + shown if is_one else f"{label}{shown}   <- your answer")
        else:
            label, start = "" if is_one else label, max(verdict.position - 40, 0)
            rows.append(label + line["text"][start : start + 70])
            rows.append(" " * (len(label) + verdict.position - start) + "^")
    return "\n".join(rows)


def answer_text(answer: Any) -> str | None:
    """An answer as the marker reads it, or None if it is not text, lines or numbers."""
    if answer is ... or isinstance(answer, str):
        return "" if answer is ... or answer.strip() == "..." else answer
    if isinstance(answer, list | tuple) and all(isinstance(line, str) for line in answer):
        return "\n".join(answer)
    try:
        numbers = answer if np.ndim(answer) else [answer]
        return ", ".join(repr(float(number)) for number in numbers)
    except (TypeError, ValueError, OverflowError):
        return None


def version_of(recipe: Recipe, seed: int) -> Problem:
    """Make one version of a problem. It is the same in every process."""
    from mletutor.symbolic.making import make

    return Problem(*deepcopy(make(recipe, seed)))  # what `make` gives is cached


def first_fit(recipe: Recipe, seeds: Iterable[int], steps: Sequence[str] | None = None) -> Problem:
    """The first version that is fit to set, or else the first of all, as with a given sample."""
    tried = []
    for seed in islice(seeds, MOST_VERSIONS_TRIED):
        tried.append(version_of(recipe, seed))
        if tried[-1].is_fit(steps):
            return tried[-1]
    return tried[0]
