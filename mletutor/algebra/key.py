"""A problem's marking key: plain data, which travels to the page as JSON.

Every formula in a key is text in the syntax that a student types, so one parser reads both.
Prose is Markdown, with TeX between dollar signs, except where it is said to be plain.
"""

from typing import Literal, NotRequired, TypedDict


class Point(TypedDict):
    """A sample and parameter values at which two formulas are compared."""

    # Each column of data as a list, and each parameter and lettered constant as a number. The
    # parameters lie inside their ranges, away from the estimate. `n` is a column's length.
    values: dict[str, float | list[float]]
    estimate: dict[str, float]  # where the likelihood of this sample is highest


class Mistake(TypedDict):
    """A wrong answer that has a name."""

    name: str  # a few plain words, the same in every problem, such as "the lost n"
    message: str  # plain text that says what went wrong, without giving the answer
    answer: str


class Follows(TypedDict):
    """How a step comes from earlier ones, so that a student's own slip can be carried forward."""

    # "derivative": of the step `of`, by `parameter`. "root": it makes the step `of` zero.
    # "expectation": it is minus the expected value of the step `of`.
    # "formula": `of` is a formula in the names of earlier steps, such as "1/sqrt(information)".
    # For a number, the parameter in it and in those steps stands at the student's own estimate.
    rule: Literal["derivative", "root", "expectation", "formula"]
    of: str
    at: NotRequired[float]  # in `of`, "score_at" is the step "score" with the parameter at this


class Step(TypedDict):
    """One thing to find."""

    name: str
    # "formula": equals `answer` at every point. "loglik": may also differ by a term free of the
    # parameters. "estimator": equals it with every parameter at its estimate, and its lines of
    # working may be equations. "number": is near it on the key's `sample`, at the estimate.
    # "interval": two such numbers, with `answer` written as "low, high".
    kind: Literal["formula", "loglik", "estimator", "number", "interval"]
    title: str  # plain, such as "Score"
    prompt: str
    hint: str
    solution: str  # the worked lines, each with its reason
    answer: str
    result: str  # the answer alone in TeX, for a mark scheme
    chapter: int  # the first of the book in which it can be done
    mistakes: list[Mistake]
    near_misses: NotRequired[list[str]]  # numbers from known mistakes, too near the answer to name
    parameter: NotRequired[str]  # the one that is estimated, or differentiated by
    ends: NotRequired[list[float | None]]  # of that parameter's range; None where it has none
    may_use: NotRequired[list[str]]  # other estimates that an estimator may be written in
    follows: NotRequired[Follows]
    # What may stand before its equals sign, such as "LR" or "Var(theta)". `labels.py` knows the
    # usual steps. An estimator is also called by its `parameter`.
    called: NotRequired[list[str]]


class Key(TypedDict):
    """All that is needed to show and mark one version of a problem."""

    id: str
    seed: int
    title: str  # plain
    question: str
    parameters: list[str]  # in ASCII, such as "theta", "beta1" or "sigma2"
    defined: dict[str, str]  # further symbols, such as {"S": "sum(x)", "sigma": "sqrt(sigma2)"}
    points: list[Point]  # samples of several sizes
    # Changes to the first point, on which conditions are tried: each takes the data, or one
    # parameter, almost to an end of its range.
    extremes: list[dict[str, float | list[float]]]
    sample: NotRequired[Point]  # the small sample of the last part
    sample_is_given: NotRequired[bool]  # from the start, so its numbers may stand in any step
    support: NotRequired[list[str]]  # where the likelihood is not zero, as "theta >= max(x)"
    steps: list[Step]
    # By step, what `Trials.mistakes` gives. A browser would be slow to work it out.
    traces: NotRequired[dict[str, list[list[float]]]]
    not_offered: dict[str, str]  # plain: why each of some other steps does not apply
