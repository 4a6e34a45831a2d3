"""The steps for a log-likelihood with absolute values, whose maximum is at a corner."""

from mletutor.symbolic import calculator
from mletutor.symbolic.answers import Slip
from mletutor.symbolic.estimator import add_argued_estimator
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.likelihood import add_loglik
from mletutor.symbolic.sampling import Sample
from mletutor.symbolic.sums import (
    Mean,
    Median,
)
from mletutor.symbolic.work import Words, Work


def derive_with_corners(work: Work) -> None:
    """Add the steps for a log-likelihood with a corner at each observation."""
    unknown, x = work.focus, work.density.outcome
    name, hat, median = unknown.tex, unknown.hat, Median(x)
    add_loglik(work)
    opening = (
        "**Steps 4 and 5. The maximum.** An absolute value has a corner, where it has no "
        "derivative, so we cannot simply set the score to zero."
    )
    if not all(_is_as_high(work, number(median, a.at({})), a) for a in work.simulated):
        ending = r"Compare $\ell$ at each corner, and wherever the score is zero between them."
        work.remark(f"{opening} {ending}")
        return
    for sample in work.every_sample:
        middle = number(median, sample.at({}))
        sample.estimate[unknown.name] = min(max(middle, unknown.low), unknown.high)
    mean = "The mean makes the sum of squared distances least. Here they are not squared."
    words = Words(
        "Estimator",
        prompt=f"Find the estimator ${hat}$. If several values tie, take the middle one.",
        hint=rf"Raise ${name}$ a little. How many distances grow, and how many shrink?",
        solution=f"{opening} Raising ${name}$ brings it nearer to the observations above it, and "
        r"takes it as far from those below. So $\ell$ rises while more lie above than below, and "
        "falls after:",
    )
    add_argued_estimator(work, median, words, [Slip("the sample mean", mean, Mean(x))])
    work.remark(
        "If $n$ is even, any value between the middle two is a maximum. The second derivative is "
        "no guide to precision here. The information is still the variance of the score."
    )
    if work.sample:
        calculator.add_estimate(work, work.sample)


def _is_as_high(work: Work, at: float, sample: Sample) -> bool:
    """Whether the likelihood is as high there as at the numerical maximum."""
    there, peak = (work.density.log(sample.at(a)).sum() for a in ({work.focus.name: at}, {}))
    return bool(there > peak - 1e-6)
