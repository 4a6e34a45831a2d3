"""The exponential chapter's equations, held against what follows from its density."""

import pytest
import sympy as sp
from equations import Notation, same

theta, theta0, mu, xbar, n, S = sp.symbols("theta theta0 mu xbar n S", positive=True)
x, s, u, t, a, c, p, delta = sp.symbols("x s u t a c p delta", positive=True)
j = sp.Symbol("j", integer=True, positive=True)
GAPS = sp.symbols("x1:5", positive=True)

DENSITY = theta * sp.exp(-theta * x)
SURVIVAL = sp.integrate(DENSITY.subs(x, u), (u, x, sp.oo))
# The log density is linear in x, so n observations act as n copies of their mean.
LOGLIK = sp.expand(n * sp.expand_log(sp.log(DENSITY)).subs(x, S / n))
(ESTIMATOR,) = sp.solve(LOGLIK.diff(theta), theta)

book = Notation(
    *(theta, theta0, n, S, x, s, u, t, a, c, p, j, delta),
    {"f": sp.Lambda((x, theta), DENSITY), r"\ell": sp.Lambda(theta, LOGLIK), r"\bar x": S / n},
)
sample = book.where({"x_": GAPS, "n": len(GAPS), "S": sum(GAPS)})


def mean(function):
    return sp.integrate(function * DENSITY, (x, 0, sp.oo))


def survival(time):
    return SURVIVAL.subs(x, time)


def sum_density(shape):
    return book.read("eq-exponential-gamma", {"n": shape, r"\theta_0": theta})


def mean_over_sum(function, shape):
    return sp.gammasimp(sp.integrate(sp.powsimp(function * sum_density(shape)), (s, 0, sp.oo)))


def test_density_distribution_survival_and_quantile_functions():
    book.confirm("eq-exponential-density")
    book.confirm("eq-exponential-density", {"x": -x, r"f(x;\theta)": 0})
    book.confirm("eq-exponential-cdf", {"F(x)": 1 - SURVIVAL, "variable": u})
    book.confirm("eq-exponential-survival", {r"\Pr(X > x)": SURVIVAL})
    assert same(1 - survival(book.read("eq-exponential-quantile")), p)
    assert same(survival(sp.log(2) / theta), sp.S.Half)


def test_integrating_from_minus_infinity_diverges():
    assert sp.limit(sp.integrate(DENSITY, (x, -a, t)), a, sp.oo) == sp.oo


def test_total_mean_and_variance():
    book.confirm("eq-exponential-mean", {r"\mu": mean(x), "EX": mean(x), "variable": x})
    assert [mean(1), mean(x**2)] == [1, 2 / theta**2]


def test_probability_of_a_short_interval():
    probability = sp.integrate(DENSITY.subs(x, u), (u, x - delta / 2, x + delta / 2))
    assert probability.subs(delta, 0) == 0
    assert same(probability.diff(delta).subs(delta, 0), DENSITY)


def test_likelihood_and_its_logarithm():
    likelihood = {r"L(\theta)": sp.prod(DENSITY.subs(x, gap) for gap in GAPS)}
    factors = {r"\cdots": sp.prod(sp.exp(-theta * gap) for gap in GAPS[1:-1])}
    sample.confirm("eq-exponential-product", likelihood)
    sample.confirm("eq-exponential-likelihood", likelihood, factors)
    book.confirm("eq-exponential-loglik")


def test_score_estimator_curvature_and_standard_error():
    se = 1 / sp.sqrt(-LOGLIK.diff(theta, 2).subs(theta, ESTIMATOR))
    book.confirm("eq-exponential-score")
    book.confirm("eq-exponential-mle", {r"\hat\theta": ESTIMATOR})
    book.confirm("eq-exponential-curvature")
    book.confirm("eq-exponential-se", {r"\hat\theta": ESTIMATOR, r"se(\hat\theta)": se})
    assert same(LOGLIK.subs(theta, 1 / xbar), -n * sp.log(xbar) - S / xbar)


def test_ends_of_the_range():
    assert sp.limit(LOGLIK, theta, 0) == sp.limit(LOGLIK, theta, sp.oo) == -sp.oo
    assert sp.limit(LOGLIK.subs(S, 0), theta, sp.oo) == sp.oo


def test_change_of_units_adds_a_constant():
    rescaled = LOGLIK.subs({theta: c * theta, S: S / c}, simultaneous=True)
    book.confirm("eq-exponential-units")
    assert same(book.read("eq-exponential-units"), rescaled)


def test_sum_is_gamma_by_induction():
    assert same(sum_density(1), DENSITY.subs(x, s))
    integrand = sp.simplify(sum_density(j).subs(s, u) * DENSITY.subs(x, s - u))
    next_density = {"n": j + 1, r"\theta_0": theta, "f_n(s)": sp.integrate(integrand, (u, 0, s))}
    book.confirm("eq-exponential-gamma", next_density)


def test_rate_times_sum_is_free_of_the_rate():
    scaled = sum_density(j).subs(s, u / theta) / theta
    assert same(scaled, sum_density(j).subs({theta: 1, s: u}))


def test_mean_of_the_estimator():
    size = j + 1  # any n of 2 or more
    expectation = mean_over_sum(ESTIMATOR.subs({n: size, S: s}), size).subs(theta, theta0)
    book.confirm("eq-exponential-expectation", {"n": size, r"E\hat\theta": expectation})


def test_one_observation_gives_an_infinite_mean():
    # The density falls, so up to the mean it is at least its value there.
    floor = DENSITY.subs(x, 1 / theta)
    assert DENSITY.diff(x).is_negative and floor == theta / sp.E
    assert floor * sp.integrate(1 / x, (x, 0, 1 / theta)).subs(theta, 1) == sp.oo * theta


def test_no_memory_and_constant_hazard():
    conditional = {r"\Pr(X > a+t \mid X > a)": survival(a + t) / survival(a)}
    hazard = {"h(t)": -sp.log(survival(t)).diff(t), r"\Pr(X > t)": survival(t)}
    book.confirm("eq-exponential-memoryless", conditional)
    book.confirm("eq-exponential-hazard", hazard, {"f": sp.Lambda(x, DENSITY)})


def test_two_shock_hazard_rises_from_zero():
    tail = sp.integrate(sum_density(2), (s, t, sp.oo))
    hazard = sp.simplify(sum_density(2).subs(s, t) / tail)
    assert hazard.subs(t, 0) == 0
    assert sp.simplify(hazard.diff(t)).is_positive


def test_limit_of_the_geometric():
    def tends_to(left, right):
        return same(sp.limit(left, delta, 0), right)

    book.confirm("eq-exponential-limit", {r"\to": tends_to})
    rate = n / (S / delta + n) / delta
    assert same(rate, n / (S + n * delta))
    assert tends_to(rate, ESTIMATOR)


def test_counts_are_poisson():
    integrand = sp.simplify(sum_density(j) * survival(t - s))
    book.confirm("eq-exponential-poisson", {r"\Pr(N = j)": sp.integrate(integrand, (s, 0, t))})


@pytest.mark.parametrize(
    ("order", "displayed"),
    [
        (0, -n * sp.log(mu) - n * xbar / mu),
        (1, n * (xbar - mu) / mu**2),
        (2, n * (mu - 2 * xbar) / mu**3),
    ],
)
def test_likelihood_in_terms_of_the_mean(order, displayed):
    loglik = sp.expand_log(LOGLIK.subs({theta: 1 / mu, S: n * xbar}))
    assert same(loglik.diff(mu, order), displayed)


def test_mean_of_the_inspected_gap():
    age = sp.integrate(x * DENSITY, (x, 0, t)) + t * SURVIVAL.subs(x, t)
    assert same(age, (1 - sp.exp(-theta * t)) / theta)
    assert same(age, sp.integrate(SURVIVAL, (x, 0, t)))
    assert same(age + mean(x), (2 - sp.exp(-theta * t)) / theta)


def test_shifted_model():
    loglik = n * sp.expand_log(sp.log(DENSITY.subs(x, S / n - a)))  # the log density is linear in x
    assert same(loglik, n * sp.log(theta) - theta * (S - n * a))
    assert same(loglik.diff(a), n * theta)
    (root,) = sp.solve(loglik.diff(theta), theta)
    assert same(root, n / (S - n * a))


def test_smallest_mean_squared_error():
    size = j + 2  # any n of 3 or more
    first, second = mean_over_sum(1 / s, size), mean_over_sum(1 / s**2, size)
    assert same(second, theta**2 / ((size - 1) * (size - 2)))
    error = (c**2 * second - 2 * c * theta * first + theta**2) / theta**2
    assert same(error, c**2 / ((size - 1) * (size - 2)) - 2 * c / (size - 1) + 1)
    assert same(error.diff(c).subs(c, size - 2), 0)
    assert same(error.subs(c, size - 2), 1 / (size - 1))
