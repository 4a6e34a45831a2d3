"""The geometric chapter's equations, held against what follows from its density."""

import pytest
import sympy as sp
from equations import Notation, same

theta, mu, xbar, n, S = sp.symbols("theta mu xbar n S", positive=True)
x, m, j, s = sp.symbols("x m j s", integer=True, nonnegative=True)
t = sp.Symbol("t")

DENSITY = (1 - theta) * theta**x
# The log density is linear in x, so n observations act as n copies of their mean.
LOGLIK = sp.expand(n * sp.expand_log(sp.log(DENSITY), force=True).subs(x, S / n))
(ESTIMATOR,) = sp.solve(LOGLIK.diff(theta), theta)
MEAN = theta / (1 - theta)

book = Notation(theta, n, S, x, m, j, s, {r"\theta_0": theta, r"\mu": MEAN, r"\bar x": S / n})
book = book.where({r"\ell": sp.Lambda(theta, LOGLIK), r"\hat\theta": ESTIMATOR})


def series_sum(term, start=0):
    """Sum over x for theta < 1, which SymPy has no way to assume."""
    total = sp.piecewise_fold(sp.summation(term, (x, start, sp.oo)))
    convergent = total.args[0].expr if isinstance(total, sp.Piecewise) else total
    return convergent.xreplace({theta**sp.oo: 0})


def sum_density(total, size):
    return book.read("eq-geometric-sum", {"s": total, "n": size})


def test_geometric_series_and_its_derivatives():
    series = series_sum(theta**x)
    assert same(series, 1 / (1 - theta))
    assert same(series.diff(theta), 1 / (1 - theta) ** 2)
    assert same(series.diff(theta, 2), 2 / (1 - theta) ** 3)


def test_total_mean_and_variance():
    mean, square = series_sum(x * DENSITY), series_sum(x**2 * DENSITY)
    book.confirm("eq-geometric-density", {r"p(x;\theta)": DENSITY})
    book.confirm("eq-geometric-mean", {"EX": mean})
    book.confirm("eq-geometric-variance", {"Var X": square - mean**2})
    assert same(series_sum(DENSITY), 1)
    assert same(square - mean, 2 * MEAN**2)


def test_tail_range_and_lack_of_memory():
    tail = series_sum(DENSITY, start=m)
    conditional = {r"\Pr(X \ge m+j \mid X \ge m)": tail.subs(m, m + j) / tail}
    book.confirm("eq-geometric-tail", {r"\Pr(X \ge m)": tail, r"\cdots": series_sum(theta**x, 3)})
    book.confirm("eq-geometric-memoryless", conditional)
    assert same(sum(DENSITY.subs(x, count) for count in range(5, 10)), theta**5 - theta**10)


def test_likelihood_and_its_logarithm():
    counts = sp.symbols("x1:5", integer=True, nonnegative=True)
    sample = book.where({"x_": counts, "n": len(counts), "S": sum(counts)})
    product = sp.prod(DENSITY.subs(x, count) for count in counts)
    sample.confirm(
        "eq-geometric-likelihood", {r"L(\theta)": product, r"\cdots": theta ** counts[2]}
    )
    sample.confirm("eq-geometric-loglik", {r"\ell(\theta)": sp.log(product)})


def test_score_has_one_root():
    book.confirm("eq-geometric-score")
    book.confirm("eq-geometric-mle")
    assert same(MEAN.subs(theta, ESTIMATOR), S / n)


def test_loglikelihood_is_strictly_concave():
    curvature = LOGLIK.diff(theta, 2)
    book.confirm("eq-geometric-curvature")
    # As mu runs over the positive numbers, theta runs over (0, 1).
    assert sp.factor(curvature.subs(theta, mu / (1 + mu))).is_negative


def test_all_zero_sample_has_no_stationary_point():
    score = LOGLIK.subs(S, 0).diff(theta)
    assert same(score, -n / (1 - theta))
    assert sp.solve(score, theta) == []
    assert score.subs(theta, 0) == -n


def test_standard_error_from_the_curvature():
    (sum_at_peak,) = sp.solve(LOGLIK.diff(theta), S)
    sharpness = -LOGLIK.diff(theta, 2).subs(S, sum_at_peak)
    assert same(sharpness, n / (1 - theta) ** 2 + n / (theta * (1 - theta)))
    book.confirm(
        "eq-geometric-se", {r"\hat\theta": theta, r"se(\hat\theta)": 1 / sp.sqrt(sharpness)}
    )


def test_error_is_a_tangent_less_a_gap():
    book.confirm("eq-geometric-gap")
    slope = ESTIMATOR.subs(S, n * xbar).diff(xbar).subs(xbar, mu)
    assert same(slope, 1 / (1 + mu) ** 2)


def test_approximate_bias():
    second_order = (mu / (1 + mu)).diff(mu, 2) / 2 * mu * (1 + mu) / n
    mean = theta + second_order.subs(mu, MEAN)
    book.confirm("eq-geometric-bias", {r"E\hat\theta": mean, r"\approx": same})


@pytest.mark.parametrize("size", [1, 2, 5])
def test_sum_is_negative_binomial(size):
    # Multiplying generating functions adds independent counts.
    one = sp.Poly(sum(DENSITY.subs(x, count) * t**count for count in range(6)), t)
    for total in range(6):
        probability = (one**size).nth(total)
        book.confirm("eq-geometric-sum", {"s": total, "n": size, r"\Pr(S = s)": probability})


def test_exact_mean_of_the_estimator():
    # n/(S + n) is the integral of n t^(S + n - 1), and the mean of t^S is a generating function.
    generating = series_sum(DENSITY.subs(theta, sp.S.Half) * t**x) ** 5
    mean = 1 - sp.Integral(5 * t**4 * generating, (t, 0, 1))
    probability = sum_density(s, 5).subs(theta, sp.S.Half)
    meanings = {"n": 5, r"E\hat\theta": mean, r"\Pr(S = s)": probability}
    book.confirm("eq-geometric-expectation", meanings)
    assert round(float(mean), 3) == 0.451


def test_likelihood_in_terms_of_the_mean():
    loglik = S * sp.log(mu) - (S + n) * sp.log(1 + mu)
    assert same(sp.expand_log(LOGLIK.subs(theta, mu / (1 + mu)).simplify()), loglik)
    assert same(loglik.diff(mu), (S - n * mu) / (mu * (1 + mu)))
    assert sp.solve(loglik.diff(mu), mu) == [S / n]


def test_likelihood_of_a_frequency_table():
    people = sp.symbols("f0:4", positive=True)
    loglik = sum(f * sp.log(DENSITY.subs(x, count)) for count, f in enumerate(people))
    totals = {n: sum(people), S: sum(count * f for count, f in enumerate(people))}
    assert same(sp.expand_log(loglik, force=True), LOGLIK.subs(totals))


def test_durations_that_start_at_one():
    days = sp.Symbol("days", positive=True)
    (root,) = sp.solve(LOGLIK.subs(S, days - n).diff(theta), theta)
    assert same(root, 1 - n / days)


def test_tail_estimate_is_convex_where_the_solution_says():
    curvature = ((xbar / (1 + xbar)) ** m).diff(xbar, 2)
    positive_part = m * (xbar / (1 + xbar)) ** m / (xbar * (1 + xbar)) ** 2
    assert same(curvature / positive_part, m - 1 - 2 * xbar)


def test_capped_counts():
    exact_counts, cap = [0, 2, 3], 4
    product = sp.prod(DENSITY.subs(x, count) for count in exact_counts)
    product *= series_sum(DENSITY, start=cap) ** 2
    total, stops = sum(exact_counts) + 2 * cap, len(exact_counts)
    assert same(product, (1 - theta) ** stops * theta**total)
    assert sp.solve(sp.cancel(product.diff(theta) / product), theta) == [
        sp.Rational(total, total + stops)
    ]


def test_unbiased_estimator():
    # Each term is theta times the probability before it, and those add up to one.
    term = S / (S + n - 1) * sum_density(S, n)
    assert same(sp.gammasimp(term / sum_density(S - 1, n)), theta)
