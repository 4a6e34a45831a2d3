"""The Cramér-Rao bound, and a function of the parameters: its estimator and its variance."""

import math

import sympy as sp

from mletutor.symbolic.answers import AnswerKey, Slip
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.layout import Line, equation, figures, working
from mletutor.symbolic.slips import EXTRA_N
from mletutor.symbolic.sums import Expr, factored, n, simplest
from mletutor.symbolic.typed import typed
from mletutor.symbolic.work import NOT_REGULAR, NotOfferedError, Words, Work
from mletutor.wording import join_words, paragraphs

N_TIMES_TOO_LARGE = "This is n times too large. Use the information in the whole sample."


def add_variance(work: Work) -> None:
    """Ask for the Cramér-Rao bound."""
    p, name, hat = work.focus.symbol, work.focus.tex, work.focus.hat
    variance, is_expected = _variance_of(work, p)
    rule = rf"\frac{{1}}{{\mathcal{{I}}({name})}}"
    opening = "is the reciprocal of the information in the sample"
    if work.has_several:
        rule = rf"[\mathcal{{I}}^{{-1}}]_{{{name}{name}}}"
        opening = "is an entry of the inverse of the information matrix"
    hint, there = f"It {opening}.", _at_the_estimate(work, variance)
    if is_expected:
        kind, label = "formula", rule
        prompt = f"Find the Cramér-Rao bound for unbiased estimators of ${name}$ from the sample."
        solution = paragraphs(
            f"**The Cramér-Rao bound.** It {opening}:",
            equation(rule, work.tex(variance)),
            f"No unbiased estimator has a smaller variance. In large samples the variance of "
            f"${hat}$ is close to the bound. {there}",
        )
        words = Words("Cramér-Rao bound", prompt, hint, solution)
    else:
        kind, label = "number", rf"\operatorname{{var}}({hat})"
        prompt = f"Estimate the variance of ${hat}$ from the observed information."
        solution = f"**The variance.** Take 1 over minus the second derivative. {there}"
        words = Words("Variance", prompt, hint, solution)
    slips = [
        Slip("the reciprocal", "This is upside down: it is 1 over the variance.", 1 / variance),
        Slip("one observation for the sample", N_TIMES_TOO_LARGE, n * variance),
        Slip("an extra n", EXTRA_N, variance / n),
        Slip("the root for its square", "This is the root of the variance.", sp.sqrt(variance)),
        Slip("the sign", "A variance is positive.", -variance),
    ]
    answer = work.evaluated(AnswerKey(kind, label, variance, slips))
    work.add("variance", words, answer, work.focus, None if work.has_several else "1/information")


def add_function(work: Work) -> None:
    """Ask for the estimator of the function, or for its estimate if there is no formula."""
    function, tex, p = _function(work), work.tex, work.focus.symbol
    estimator = simplest(work.in_the_data(function))
    has_formula = not estimator.has(*work.density.symbols)
    if not has_formula and work.sample is None:
        raise NotOfferedError("There is no formula for the estimator, and no data.")
    if has_formula and not all(
        math.isclose(number(estimator, a.at({})), number(function, a.at({})), rel_tol=1e-6)
        for a in work.points
    ):
        raise NotOfferedError("The function has no value at some samples' estimates.")
    label, shown = tex(function, hats=True), tex.inline(function)
    hats = join_words([f"${a.hat}$" for a in work.density.unknowns if function.has(a.symbol)])
    unfinished = f"This estimates {work.quoted(p)} itself. Put it into the function."
    slips = [
        Slip("the parameter's estimator", unfinished, p),
        Slip("the reciprocal", "This is upside down: it is 1 over the answer.", 1 / function),
        Slip("the complement", "This is 1 minus the answer.", 1 - function),
    ]
    if has_formula:
        kind, earlier = "estimator", "estimator"
        prompt = f"Find the maximum likelihood estimator of ${shown}$, as a formula in the data."
    else:
        kind, earlier = "number", "estimate"
        prompt = f"Calculate the maximum likelihood estimate of ${shown}$."
    follows = None
    if earlier in work.lines and not work.has_several:
        follows = typed(function.xreplace({p: sp.Symbol(earlier)}))
    words = Words(
        "A function of the parameter",
        prompt=prompt,
        hint=f"There is nothing more to maximise. Put {hats} into the function.",
        solution=paragraphs(
            "**A function of the parameter.** By invariance, the estimator of a function is that "
            "function of the estimator:",
            equation(label, tex(estimator, hats=True)) if has_formula else f"${label}$.",
            _at_the_estimate(work, function, has_formula),
        ),
    )
    slips = [Slip(a.name, a.message, work.in_the_data(a.answer)) for a in slips]
    answer = work.evaluated(AnswerKey(kind, label, estimator, slips))
    step = work.add("function", words, answer, follows=follows)
    step["called"] = [typed(function), "h"]


def add_function_variance(work: Work) -> None:
    """Ask for the delta method's variance."""
    function, tex, p = _function(work), work.tex, work.focus.symbol
    variance, is_expected = _variance_of(work, function)
    own, slope, name = _variance_of(work, p)[0], factored(function.diff(p)), work.focus.tex
    square = "Square the derivative: a variance is in squared units."
    slips = [
        Slip("one observation for the sample", N_TIMES_TOO_LARGE, n * variance),
        Slip("the root for its square", "This is the root of the variance.", sp.sqrt(variance)),
    ]
    if not work.has_several:
        opening = f"Here $h'({name}) = {tex.inline(slope)}$."
        hint = f"Multiply the variance of ${work.focus.hat}$ by $h'({name})^2$."
        rule = rf"\frac{{h'({name})^2}}{{\mathcal{{I}}({name})}}"
        follows = f"({typed(slope)})^2/information"
        slips += [
            Slip("no derivative", f"This is the variance for {work.quoted(p)} itself.", own),
            Slip("the derivative not squared", square, slope * own),
            Slip("the derivative not squared", square, -slope * own),
            Slip("not differentiated", "Square the function's derivative.", function**2 * own),
            Slip("the reciprocal", "Multiply by the squared derivative.", own / slope**2),
        ]
    else:
        slopes = ", ".join(tex.inline(function.diff(a)) for a in work.density.symbols)
        opening = f"The gradient of $h$ is $G = ({slopes})$."
        hint = "Put the inverse of the information matrix between two gradients of $h$."
        rule, follows = r"G\,\mathcal{I}^{-1}G^\top", None
    kind, verb = ("formula", "find") if is_expected else ("number", "estimate")
    label = r"\operatorname{var}(\hat h)"
    words = Words(
        "The delta method",
        prompt=f"Use the delta method to {verb} the large-sample variance of the estimator of "
        f"$h = {tex.inline(function)}$, as a {kind}.",
        hint=hint,
        solution=paragraphs(
            "**The delta method.** Near the truth $h$ is almost a straight line, whose slope "
            f"stretches the estimator's errors. {opening}",
            working([Line(label, rule), Line("", tex(variance))])
            if is_expected
            else "Multiply its square by the variance from the observed information.",
            _at_the_estimate(work, variance, is_expected),
        ),
    )
    answer = work.evaluated(AnswerKey(kind, label, variance, slips))
    work.add("function_variance", words, answer, work.focus, follows)


def _function(work: Work) -> Expr:
    if work.function is None:
        raise NotOfferedError('Give a function of the parameter, such as of="1 / theta".')
    return work.function


def _at_the_estimate(work: Work, formula: Expr, is_an_aside: bool = False) -> str:
    """Its value for the question's own sample, or for a drawn one if that is what is asked."""
    is_wanted = work.is_given or (work.information is None and not is_an_aside)
    if work.sample is None or not (is_wanted or not work.roots):
        return ""
    found = number(formula, work.sample.at({}))
    return f"At the estimate it is ${figures(found)}$." if math.isfinite(found) else ""


def _variance_of(work: Work, function: Expr) -> tuple[Expr, bool]:
    """Its large-sample variance, and whether that is from the expected information."""
    if "curvature" not in work.lines:
        raise NotOfferedError(NOT_REGULAR)
    *line, last = work.density.symbols
    slope = function.diff(last)
    if line:  # a normal model, whose second derivatives by the mean's parameters are not random
        matrix = -work.hessian(*line)
        gradient = sp.Matrix([function.diff(p) for p in line])
        inverse = matrix.adjugate(method="laplace") / matrix.det(method="laplace")
        of_the_mean = (gradient.T * inverse * gradient)[0]
        return factored(of_the_mean + 2 * last**2 * slope**2 / n), True
    if work.information is not None:
        return factored(slope**2 / work.information), True
    if not work.has_an_interior_maximum:
        raise NotOfferedError("The information has no formula, and no sample to estimate it.")
    return -(slope**2) / work.hessian(last)[0], False
