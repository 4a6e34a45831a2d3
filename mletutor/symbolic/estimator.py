"""The rest of step 4: the estimator, or the call that finds it if there is no formula."""

import math
from collections.abc import Sequence

import numpy as np
import sympy as sp

from mletutor.algebra.key import Follows
from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.density import Unknown
from mletutor.symbolic.estimator_slips import out_of_range, slips_in_estimator
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.layout import Line, boxed, equation, figures, working
from mletutor.symbolic.notation import letter
from mletutor.symbolic.sampling import is_the_maximum
from mletutor.symbolic.solving import Solving
from mletutor.symbolic.sums import Expr, Exprs, Larger, Smaller, factored, in_means, statistics
from mletutor.symbolic.typed import for_numpy, typed
from mletutor.symbolic.work import Words, Work
from mletutor.wording import join_words, paragraphs


def keep_estimator(work: Work, unknown: Unknown, estimator: Expr) -> None:
    """Keep the estimator, and take its values for the less exact ones of the search."""
    work.roots[unknown.name] = estimator
    for sample in work.every_sample:
        if is_the_maximum(estimator, unknown, [sample]):
            sample.estimate[unknown.name] = number(estimator, sample.at({}))


def within_the_range(work: Work, root: Expr) -> Expr:
    """The estimator, held at each end of the parameter's range that some sample carries it past."""
    unknown, usual, estimator = work.focus, work.simulated[0], root
    for end, held in ((unknown.low, Larger), (unknown.high, Smaller)):
        is_reached = np.isfinite(work.density.log(usual.at({unknown.name: end}))).all()
        if not math.isfinite(end) or not (is_reached or work.density.moves):
            continue
        if sample := work.sampler.beyond(end, root, usual.size):
            work.is_constrained = True
            if not work.recipe.interior:
                work.at_ends.append(sample)
                estimator = held(estimator, sp.nsimplify(end, rational=True))
    return estimator


def held_at_the_ends(work: Work, estimator: Expr) -> str:
    """The last of the solution, where the range cuts the estimator short."""
    name = work.focus.tex
    ends = [sample.estimate[work.focus.name] for sample in work.at_ends]
    sides = [f"{'below' if end == work.focus.low else 'above'} {figures(end)}" for end in ends]
    return paragraphs(
        f"For some samples this is {join_words(sides, 'or')}, outside the range of ${name}$. The "
        "likelihood then rises all the way to that end of the range, and is highest there. So",
        boxed(work.focus.hat, work.tex(estimator)),
    )


def add_estimator(
    work: Work, unknown: Unknown, solving: Solving, root: Expr, closing: str = ""
) -> None:
    """Add the solution of one first-order condition."""
    tex, hat = work.tex, unknown.hat

    def reason(text: str, formulas: Exprs) -> str:
        return text.format(*(f"${tex.inline(formula, hats=True)}$" for formula in formulas))

    lines = [
        Line(tex(left, hats=True), tex(right, hats=True), reason(text, formulas))
        for left, right, text, formulas in solving.lines
    ]
    forms = _forms(work, solving, root)
    last = reason(*solving.last)
    last = f"{last[:1].upper()}{last[1:]}"
    if len(set(forms)) > 1:
        means = "means" if len(statistics(root)) > 1 else "the mean"
        last += f", and write the result with {means}"
    estimator, shown = work.roots[unknown.name], [tex(form, hats=True) for form in forms]
    result = boxed(hat, *shown)
    if work.at_ends:
        estimator = estimator.xreplace({root: forms[-1]})
        result = equation(hat, " = ".join(dict.fromkeys(shown)))
        closing = held_at_the_ends(work, estimator)
        forms = [estimator]
    others = [other for other in work.density.unknowns if other is not unknown]
    may_use = [other.name for other in others if root.has(other.symbol)]
    title, prompt = "Estimator", f"Solve the first-order condition for the estimator ${hat}$."
    opening = f"At a peak inside the range the slope is zero. Call that point ${hat}$."
    if others:
        title, opening = f"Estimator of the {unknown.role}", f"**The {unknown.role}.**"
        if unknown is work.density.unknowns[0]:
            opening += " Every part of the score is zero at the estimates."
    elif work.at_ends:
        prompt = f"Find the estimator ${hat}$, which must lie in the range for every sample."
    elif work.is_constrained:
        prompt += " Take the solution to lie inside the range."
    if may_use:
        uses = join_words([f"${letter(name, hat=True)}$" for name in may_use])
        prompt += f" You may leave {uses} in the answer."
    elif len(others) > 1:
        prompt += " Give it in terms of the data alone."
    solution = paragraphs(opening, working(lines), f"{last}:", result, closing)
    words = Words(title, prompt, _hint(work, solving, unknown.tex), solution)
    slips = slips_in_estimator(work, unknown, root, solving.power)
    typed_lines = [f"{typed(left)} = {typed(right)}" for left, right, *_ in solving.lines]
    typed_lines += [f"{unknown.name} = {typed(form)}" for form in dict.fromkeys(forms)]
    answer = AnswerKey("estimator", hat, estimator, slips, typed_lines)
    follows = Follows(rule="root", of=work.named("score", unknown))
    step = work.add(work.named("estimator", unknown), words, answer, unknown, follows)
    if may_use:
        step["may_use"] = may_use


def add_argued_estimator(work: Work, root: Expr, words: Words, slips: list[Slip]) -> None:
    """Add the estimator to which an argument leads, and no first-order condition."""
    unknown, estimator = work.focus, within_the_range(work, root)
    keep_estimator(work, unknown, estimator)
    typed_lines = [f"{unknown.name} = {typed(estimator)}"]
    slips = out_of_range(work, root) + slips
    answer = AnswerKey("estimator", unknown.hat, estimator, slips, typed_lines)
    work.add("estimator", words, answer, unknown)
    if work.at_ends:
        work.remark(equation(unknown.hat, work.tex(root)), held_at_the_ends(work, estimator))
    else:
        work.remark(boxed(unknown.hat, work.tex(root)))


def _forms(work: Work, solving: Solving, root: Expr) -> Exprs:
    """The root, and then the same in means if it is made of plain sums."""
    if all(found.args[0].is_Symbol and found not in work.tex.named for found in statistics(root)):
        if isinstance(root, sp.log):
            return [root, sp.log(factored(in_means(root.args[0])))]
        if len(solving.roots) == 1 and solving.power == 1 and not root.has(sp.log, sp.exp):
            return [root, factored(in_means(root))]
    return [root]


def _hint(work: Work, solving: Solving, name: str) -> str:
    moves = ["Set the score to zero", *solving.moves, f"gather the terms in ${name}$ on one side"]
    ending = " Can the result fall outside the range?" if work.at_ends else ""
    return f"{join_words(moves)}.{ending}"


def without_a_formula(work: Work, score: Exprs) -> str:
    """The condition as it stands, and the code that solves it."""
    return paragraphs(
        "At a peak inside the range the slope is zero:",
        equation(work.tex(score, hats=True), "0"),
        f"We have found no formula for ${work.focus.hat}$ by rearranging this, "
        "so the algebra stops here, and we look for the maximum numerically.",
        model_call(work),
    )


def model_call(work: Work, limits: Sequence[tuple[Expr, bool]] = ()) -> str:
    """The `mle.Model` that maximises this likelihood, within any `limits` that the data set."""
    unknown, density = work.focus, work.density
    name = "lambda_" if unknown.name == "lambda" else unknown.name
    terms = [for_numpy(term) for term in density.logs]
    body = [terms[0], *(f"- {a[1:]}" if a[0] == "-" else f"+ {a}" for a in terms[1:])]
    formula = " ".join(body)
    if len(formula) > 60:
        formula = "(\n" + "".join(f"        {term}\n" for term in body) + "    )"
    start = figures(sum(unknown.typical) / 2, 2)
    ends = [
        figures(end, 12) if math.isfinite(end) else "None" for end in (unknown.low, unknown.high)
    ]
    for limit, is_least in limits:
        ends[0 if is_least else 1] = for_numpy(limit)
        start = f"{for_numpy(limit)} {'+' if is_least else '-'} 1"
    if limits and "None" not in ends:
        start = f"({' + '.join(ends)}) / 2"
    bounds = "" if ends == ["None", "None"] else f', bounds={{"{name}": ({", ".join(ends)})}}'
    code = ["from scipy import special", ""] if "special." in formula else []
    code += [
        f"def logpdf({name}):",
        f"    return {formula}",
        "",
        f'start = {{"{name}": {start}}}',
        f"mle.Model(logpdf, start{bounds}).fit()",
    ]
    columns = [f"`{column}`" for column in density.categories or work.simulated[0].columns]
    arrays = f"the NumPy {'arrays' if len(columns) > 1 else 'array'} {join_words(columns)}"
    return paragraphs(f"With the data in {arrays}:", "```python\n" + "\n".join(code) + "\n```")
