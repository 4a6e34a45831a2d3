"""What a mark scheme says: the rules, and for each part its answer and what earns the marks."""

import re
from decimal import Decimal

from mletutor.algebra.key import Step
from mletutor.checking import NumberExercise
from mletutor.checking.values import flatten
from mletutor.sheets.items import Item
from mletutor.sheets.questions import Part
from mletutor.wording import paragraphs
from mletutor.workbook import Book, rewrite

RULES = """\
- Each line's mark, in square brackets, is earned separately. An answer with no working earns only \
the mark for the answer.
- Any equivalent form or valid method is right, and a log-likelihood may leave out its constants. \
Allow for ordinary rounding, in the working too.
- **Follow-through.** A wrong formula or number earns half of its line's marks if it follows \
rightly from the candidate's own wrong answer to an earlier line or part, provided that answer was \
a real attempt, and not 0 or a bare number in place of a formula. A method or a verdict that is \
right for the candidate's own figures earns its marks in full. Do not round half marks.
"""
METHOD_MARKS = {
    "loglik": "Takes the logarithm of the density, and adds over the sample.",
    "score": "Differentiates the log-likelihood with respect to the parameter.",
    "estimator": "Sets the score to zero and solves; or, if it is never zero, uses its sign.",
    "curvature": "Differentiates the score.",
    "information": "Takes minus the expected value of the second derivative.",
    "estimate": "Puts the sample into the estimator.",
    "newton": "Subtracts from the start the score over the second derivative, both taken there.",
    "se": "Takes the square root of the estimator's variance, at the estimate.",
    "interval": "Builds both limits by the method that the question names.",
    "bias": "Finds the estimator's expected value, and subtracts the parameter.",
    "mse": "Adds the variance to the square of the bias.",
    "variance": "Takes the reciprocal of the information in the sample.",
    "moments": "Sets the moment equal to the sample's, and solves.",
    "function": "Puts the estimator into the function, by invariance.",
    "function_variance": "Squares the function's derivative, and divides by the information.",
    "lr": "Doubles the fall in the log-likelihood from the estimate to the null.",
    "wald": "Squares the distance from the null, and divides by the estimated variance.",
    "score_test": "Squares the score at the null, and divides by the information there.",
}


def marking(part: Part, book: Book) -> str:
    """The scheme's Markdown for one part. An instructor's words replace the usual division."""
    item = part.item
    if is_number(item):
        # The book's solution ends with the code that finds the number.
        prose = item.solution.rpartition("```python")[0] if item.chapter else item.solution
        figures = _figures(item.exercise(part.version))
        return paragraphs(f"Answer: {figures}", rewrite(prose.strip(), book))
    if not item.step:
        return rewrite(item.solution, book) or "*No solution was given for this part.*"
    step = item.derivation(part.version)[0].step(item.step)
    answer = f"$\\displaystyle {step['result']}$"
    if item.solution:
        return paragraphs(f"Answer: {answer}", _working(step), rewrite(item.solution, book))
    if item.points <= 1:
        return paragraphs(f"- {answer} {_marks(item.points)}", _working(step))
    # A step about one of several parameters is named as in "score_slope".
    method = METHOD_MARKS.get(item.step) or METHOD_MARKS[item.step.partition("_")[0]]
    for_answer = max(item.points // 2, 1)
    division = f"- {method} {_marks(item.points - for_answer)}\n- {answer} {_marks(for_answer)}"
    return paragraphs(division, _working(step))


def is_number(item: Item) -> bool:
    """Whether it is an exercise whose answer is a number, or several."""
    return not (item.is_written or item.problem) and isinstance(item.exercise(None), NumberExercise)


def _figures(exercise: NumberExercise) -> str:
    """The right answer, to the figures that are asked for. A whole number is exact."""
    figures = []
    for value in flatten(exercise.solution()):
        if value.is_integer():
            figures.append(f"${value:.0f}$")
        else:
            rounded = Decimal(f"{value:#.{exercise.digits}g}")
            figures.append(f"${rounded:f}$")
    return ", ".join(figures)


def _working(step: Step) -> str:
    """For a number, the sums and substitutions by which a marker can trace a slip."""
    if step["kind"] not in ("number", "interval"):
        return ""
    return "*Working.* " + re.sub(r"^\*\*.*?\*\* ", "", step["solution"])


def _marks(count: float) -> str:
    return f"**[{round(count, 2):g}]**"
