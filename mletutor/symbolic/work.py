"""One derivation in progress: its density, its samples, and the steps found so far."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import sympy as sp

from mletutor.algebra.key import Follows, Mistake, Step
from mletutor.symbolic.answers import AnswerKey, Slip, can_be_typed
from mletutor.symbolic.density import Density, Unknown
from mletutor.symbolic.notation import Notation
from mletutor.symbolic.plain import plain_formula
from mletutor.symbolic.recipe import FURTHER_STEPS, Recipe
from mletutor.symbolic.sampling import Sample, Sampler
from mletutor.symbolic.sums import Expr, Exprs, totals
from mletutor.wording import paragraphs

NOT_REGULAR = "It needs a rounded peak, and here the support moves or the likelihood has corners."
_CHAPTERS = {"information": 6, "se": 6, "interval": 6, **FURTHER_STEPS}


class NotOfferedError(Exception):
    """A step does not apply to this problem. The message is the reason."""


class Words(NamedTuple):
    """What a student reads of a step."""

    title: str
    prompt: str
    hint: str
    solution: str


@dataclass
class Work:
    """What every stage of a derivation reads, and adds its steps to."""

    recipe: Recipe
    density: Density
    tex: Notation
    sampler: Sampler
    simulated: list[Sample]  # for comparing formulas, each with its maximum inside the range
    sample: Sample | None  # the one that numbers are asked about
    is_given: bool  # whether that is the question's own
    defined: dict[str, Expr]
    function: Expr | None  # the recipe's `of`
    # What has been found so far.
    roots: dict[str, Expr] = field(default_factory=dict)  # each parameter's estimator
    information: Expr | None = None  # the expected one
    is_constrained: bool = False  # whether an end of the range can stop the estimator
    at_ends: list[Sample] = field(default_factory=list)  # samples in which it does
    support: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    lines: dict[str, str] = field(default_factory=dict)  # each step's, as they are typed
    slips: dict[str, list[Slip]] = field(default_factory=dict)
    not_offered: dict[str, str] = field(default_factory=dict)

    @property
    def arguments(self) -> str:
        """The parameters, as they stand in ℓ(θ)."""
        return ",".join(unknown.tex for unknown in self.density.unknowns)

    @property
    def focus(self) -> Unknown:
        """The parameter that the later steps ask about: the last before any variance."""
        unknowns = self.density.unknowns
        return unknowns[-2] if len(unknowns) > 1 else unknowns[0]

    @property
    def points(self) -> list[Sample]:
        """Every sample on which the marker compares formulas."""
        return self.simulated + self.at_ends

    @property
    def every_sample(self) -> list[Sample]:
        """The simulated samples, and the question's if it has one."""
        return [*self.simulated, self.sample] if self.sample else self.simulated

    @property
    def is_plain(self) -> bool:
        """Whether the data are one column."""
        return len(self.simulated[0].columns) == 1

    @property
    def has_an_interior_maximum(self) -> bool:
        """Whether there is a `sample`, and its maximum lies inside the range."""
        unknown = self.focus
        return bool(self.sample and unknown.low < self.sample.estimate[unknown.name] < unknown.high)

    @property
    def has_several(self) -> bool:
        """Whether there is more than one parameter."""
        return len(self.density.unknowns) > 1

    @property
    def score(self) -> Exprs:
        """One observation's first derivative by the `focus`."""
        return self.density.derivative(self.focus.symbol)

    @property
    def curvature(self) -> Exprs:
        """One observation's second derivative by the `focus`."""
        return self.density.derivative(self.focus.symbol, self.focus.symbol)

    def hessian(self, *parameters: Expr) -> Expr:
        """The matrix of the log-likelihood's second derivatives by these parameters."""
        by = self.density.derivative
        return sp.Matrix([[sp.Add(*totals(by(a, b))) for b in parameters] for a in parameters])

    def in_the_data(self, formula: Expr) -> Expr:
        """Put each parameter's estimator in its place. One may be written with the others."""
        roots = {p: self.roots[p.name] for p in self.density.symbols if p.name in self.roots}
        for _ in roots:
            formula = formula.xreplace(roots)
        return formula

    def decline(self, reason: str, *names: str) -> None:
        """Give the reason for any of these steps that is missing and has none yet."""
        for name in names:
            if name not in self.lines:
                self.not_offered.setdefault(name, reason)

    def named(self, step: str, unknown: Unknown) -> str:
        """A step's name, which says whose it is if there are several parameters."""
        return f"{step}_{unknown.role}" if self.has_several else step

    def quoted(self, expr: Expr | Exprs) -> str:
        """A formula as it is quoted in a message."""
        return plain_formula(self.tex.bare(expr))

    def add(
        self,
        name: str,
        words: Words,
        answer: AnswerKey,
        unknown: Unknown | None = None,
        follows: Follows | str | None = None,
    ) -> Step:
        """Add a step. Text for `follows` is a formula in the names of earlier steps."""
        self.slips[name] = answer.distinct_slips(self.points)
        mistakes = [
            Mistake(name=slip.name, message=slip.message, answer=answer.typed(slip.answer))
            for slip in self.slips[name]
        ]
        step = Step(
            name=name,
            kind=answer.kind,
            title=words.title,
            prompt=words.prompt,
            hint=words.hint,
            solution=words.solution,
            answer=answer.typed(answer.right),
            result=answer.result(self.tex),
            chapter=_CHAPTERS.get(name, 1),
            mistakes=[mistake for mistake in mistakes if can_be_typed(mistake["answer"])],
        )
        if answer.is_numeric:
            step["near_misses"] = answer.near_misses(answer.slips)
        if unknown:
            step["parameter"] = unknown.name
            step["ends"] = [a if np.isfinite(a) else None for a in (unknown.low, unknown.high)]
        if isinstance(follows, str):
            follows = Follows(rule="formula", of=follows)
        if follows:
            step["follows"] = follows
        if can_be_typed(step["answer"]):
            self.steps.append(step)
            self.lines[name] = "\n".join(answer.lines) or step["answer"]
        else:
            self.remark(words.solution)
            self.not_offered[name] = "Its answer is too long to type."
        return step

    def evaluated(self, answer: AnswerKey) -> AnswerKey:
        """Work out a number's formulas on the `sample`, and refuse any answer with no value."""
        if answer.kind != "number":
            if not np.isfinite(answer.values(answer.right, self.points)).all():
                raise NotOfferedError("Its formula has no value for some samples of this size.")
            return answer
        if self.sample is None:
            raise NotOfferedError("It needs a sample.")
        answer = answer.worked_out(self.sample.at({}), self.points)
        if not np.isfinite(answer.right):
            raise NotOfferedError("It has no value for this sample.")
        return answer

    def remark(self, *parts: str) -> None:
        """Go on with the working, where there is nothing that could be marked."""
        if not self.steps:
            raise ValueError("This density is too long to work by hand. Use mle.Model.")
        self.steps[-1]["solution"] += f"\n\n{paragraphs(*parts)}"
