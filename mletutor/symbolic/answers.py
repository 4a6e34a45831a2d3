"""A step's answer and its slips, and how they are told apart and written down."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from mletutor.algebra import Values
from mletutor.algebra.syntax import MOST_TOKENS
from mletutor.algebra.tokens import LONGEST_LINE
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.layout import three_figures
from mletutor.symbolic.notation import Notation
from mletutor.symbolic.sampling import Sample
from mletutor.symbolic.typed import typed

# A number is marked to 1%, so its slips must lie well apart.
_APART = 0.025


class Slip(NamedTuple):
    """A wrong formula or number, with its name and what to tell the student."""

    name: str
    message: str
    answer: Any

    def worked_out(self, values: Values) -> "Slip":
        """The same slip, as a number."""
        return self._replace(answer=number(self.answer, values))


@dataclass(frozen=True)
class AnswerKey:
    """What a step finds. Of `slips` that give the same, the first is named."""

    kind: Any  # as a `Step` has it
    label: str  # the TeX before its equals sign
    right: Any
    slips: list[Slip]
    lines: Sequence[str] = ()  # its working as it would be typed, if that is more than the answer

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "interval")

    def typed(self, answer: Any) -> str:
        """The right answer or a wrong one, as a student would type it."""
        if self.is_numeric:
            return ", ".join(f"{value:.8g}" for value in np.atleast_1d(answer))
        return typed(answer)

    def result(self, tex: Notation) -> str:
        """The TeX for a mark scheme."""
        if self.kind == "interval":
            low, high = map(three_figures, self.right)
            return rf"{self.label} \in ({low},\ {high})"
        if self.kind == "number":
            return f"{self.label} = {three_figures(self.right)}"
        return f"{self.label} = {tex(self.right, hats=self.kind == 'estimator')}"

    def worked_out(self, values: Values, points: list[Sample]) -> "AnswerKey":
        """A number, from the formulas that give it and its slips."""
        slips = replace(self, kind="estimator").distinct_slips(points)
        numbers = [slip.worked_out(values) for slip in slips]
        return replace(self, right=number(self.right, values), slips=numbers)

    def distinct_slips(self, points: list[Sample]) -> list[Slip]:
        """The slips that differ from the answer and from those before them."""
        seen, kept = [self.values(self.right, points)], []
        tolerance = _APART if self.is_numeric else 1e-5
        size = max(map(abs, seen[0])) or 1.0
        for slip in self.slips:
            values = self.values(slip.answer, points)
            # What cancels to nothing is dropped, unless 0 is itself the slip.
            is_something = any(values) or (self.kind == "formula" and slip.answer is sp.S.Zero)
            is_moderate = all(1e-10 < abs(a) / size < 1e18 or a == 0 for a in values)
            is_new = not any(_near(values, other, tolerance, 1e-9 * size) for other in seen)
            if is_something and is_moderate and is_new:
                seen.append(values)
                kept.append(slip)
        return kept

    def near_misses(self, slips: list[Slip]) -> list[str]:
        """The numbers from these slips that are too near the right one to name."""
        right = self.values(self.right, [])
        return [self.typed(a) for *_, a in slips if _near(self.values(a, []), right, _APART)]

    def values(self, answer: Any, points: list[Sample]) -> list[float]:
        """The numbers by which the marker tells one answer from another."""
        if self.is_numeric:
            return list(np.atleast_1d(answer))
        terms = answer if isinstance(answer, list) else [answer]
        if any(term.has(sp.zoo, sp.nan) for term in terms):
            return [math.nan]
        values = []
        for sample in points:
            there = number(terms, sample.at({})) if self.kind != "formula" else 0.0
            away = number(terms, sample.at(sample.away)) if self.kind != "estimator" else 0.0
            values.append(there - away)
        return values


def _near(a: list[float], b: list[float], tolerance: float, floor: float = 0.0) -> bool:
    room = tolerance * max(map(abs, b)) if len(b) == 2 else floor
    pairs = zip(a, b, strict=False)
    return all(math.isclose(u, v, rel_tol=tolerance, abs_tol=room) for u, v in pairs)


def can_be_typed(text: str) -> bool:
    """Whether a formula is short enough for the marker to read."""
    return len(text) <= LONGEST_LINE and len(re.findall(r"\w+|\S", text)) <= MOST_TOKENS
