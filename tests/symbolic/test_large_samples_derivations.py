"""The equations of the chapter on large samples, held against what follows from the densities."""

import sympy as sp
from equations import Notation, same

theta, theta0, mu, n, S, a, t, v, r = sp.symbols("theta theta0 mu n S a t v r", positive=True)
x = sp.Symbol("x", positive=True)

EXPONENTIAL = theta * sp.exp(-theta * x)
GEOMETRIC_LOG = sp.log(1 - theta) + x * sp.log(theta)


def log(density):
    return sp.expand_log(sp.log(density), force=True)


def exponential_mean(term, rate=theta):
    return sp.integrate(sp.expand(term * EXPONENTIAL.subs(theta, rate)), (x, 0, sp.oo))


def mean_from_generator(polynomial, generator):
    """The mean of a polynomial in x, from the moment generating function of x."""
    terms = sp.Poly(polynomial, x).terms()
    return sum(weight * generator.diff(t, power).subs(t, 0) for (power,), weight in terms)


def geometric_mean(polynomial, parameter=theta):
    return mean_from_generator(polynomial, (1 - parameter) / (1 - parameter * sp.exp(t)))


def slopes(function, parameters):
    return sp.Matrix([function.diff(parameter) for parameter in parameters])


def sample_of_three(log_density, mean_of_one):
    """The chapter's names for three independent observations."""
    observations = sp.symbols("x1:4", positive=True)
    loglik = sum(log_density.subs(x, observation) for observation in observations)

    def mean(term):
        for observation in observations:
            term = mean_of_one(sp.expand(term.subs(observation, x)))
        return term

    def variance(term):
        return mean(term**2) - mean(term) ** 2

    information = mean_of_one(sp.expand(log_density.diff(theta) ** 2))
    return book.where(
        {"n": 3, "S": sum(observations), "x_": observations, "E": mean, "Var": variance},
        {"g": sp.Lambda(theta, loglik.diff(theta)), "H": sp.Lambda(theta, loglik.diff(theta, 2))},
        {"I": sp.Lambda(theta, 3 * information), "I_1": sp.Lambda(theta, information)},
    )


book = Notation(
    theta, theta0, n, x, {"f": sp.Lambda((x, theta), EXPONENTIAL), "support": (0, sp.oo)}
)
exponential = sample_of_three(
    log(EXPONENTIAL), lambda p: mean_from_generator(p, theta / (theta - t))
)


def test_exponential_score_and_information():
    score = log(EXPONENTIAL).diff(theta)
    book.confirm("eq-large-identity", {"g_i": score})
    book.confirm("eq-large-zero-mean", {"g_i": score, "E": exponential_mean})
    exponential.confirm("eq-large-information")
    exponential.confirm("eq-large-equality")
    exponential.confirm("eq-large-exponential")
    assert same(score, 1 / theta - x)


def test_geometric_score_and_information():
    geometric = sample_of_three(GEOMETRIC_LOG, geometric_mean)
    geometric.confirm("eq-large-equality")
    geometric.confirm("eq-large-geometric")
    # At the estimate the sample mean is the fitted mean, so observed equals expected.
    observed = -GEOMETRIC_LOG.diff(theta, 2).subs(x, theta / (1 - theta))
    assert same(3 * observed, geometric.read("eq-large-geometric"))


def test_sample_mean_reaches_the_bound():
    observations, mean = sp.symbols("x1:4", positive=True), exponential_mean(x)
    unbiased = exponential.where({"m": sp.Lambda(theta, mean), r"\mu": mean})
    for label in ("eq-large-bound", "eq-large-mean-bound"):
        unbiased.confirm(label, {"T": sum(observations) / 3, r"\ge": same})
        unbiased.confirm(label, {"T": observations[0]})


def test_shrinking_lowers_the_mean_squared_error():
    bias, variance = n * mu / (n + 1) - mu, n * mu**2 / (n + 1) ** 2
    assert same(variance + bias**2, mu**2 / (n + 1))


def test_exponential_divergence():
    expected = exponential_mean(log(EXPONENTIAL), rate=theta0)
    assert same(expected, sp.log(theta) - theta / theta0)
    assert sp.solve(expected.diff(theta), theta) == [theta0]
    divergence = expected.subs(theta, theta0) - expected.subs(theta, r * theta0)
    assert same(divergence, r - 1 - sp.log(r))

    def true_mean(term):
        return sp.Integral(term * EXPONENTIAL.subs(theta, theta0), (x, 0, sp.oo))

    def has_this_mean(average, limit):
        return same(true_mean(average), limit)

    truth = book.where({"M": sp.Lambda(theta, expected), "E": true_mean, "X": x})
    truth = truth.where({r"KL(\theta_0, \theta)": divergence.subs(r, theta / theta0)})
    truth.confirm(
        "eq-large-expected", {r"\ell(\theta)": n * log(EXPONENTIAL), r"\to": has_this_mean}
    )
    truth.confirm("eq-large-divergence")
    truth.confirm("eq-large-jensen", {"R": EXPONENTIAL / EXPONENTIAL.subs(theta, theta0)})


LOGLIK = sp.expand(n * log(EXPONENTIAL).subs(x, S / n))
SCORE = sp.Lambda(theta, LOGLIK.diff(theta))
(ESTIMATE,) = sp.solve(SCORE(theta), theta)


def large_sample_moments(statistic):
    """The mean and variance of the tangent to a function of the exponential sample's sum."""
    centre = {S: n * exponential_mean(x, theta0)}
    variance = n * exponential_mean((x - 1 / theta0) ** 2, theta0)
    return statistic.subs(centre), statistic.diff(S).subs(centre) ** 2 * variance


def standard_error(statistic):
    return sp.sqrt(large_sample_moments(statistic)[1].subs(theta0, ESTIMATE))


fitted = book.where(
    {r"\hat\theta": ESTIMATE, r"se(\hat\theta)": standard_error(ESTIMATE), "g": SCORE},
    {r"\ell": sp.Lambda(theta, LOGLIK), "H": sp.Lambda(theta, LOGLIK.diff(theta, 2))},
)


def test_expansion_and_normal_limit():
    def tends_to(statistic, moments):
        return same(large_sample_moments(statistic), moments)

    mean_slope = (SCORE(ESTIMATE) - SCORE(theta0)) / (ESTIMATE - theta0)
    information = sp.Lambda(theta, -LOGLIK.diff(theta, 2) / n)
    fitted.confirm("eq-large-expansion", {r"H(\xi)": mean_slope})
    fitted.confirm("eq-large-normal", {"I_1": information, "N": sp.Tuple, r"\sim": tends_to})


def test_parabola_and_delta_method_for_the_exponential():
    def agree_to_second_order(left, right):
        gaps = ((left - right).diff(theta, order).subs(theta, ESTIMATE) for order in range(3))
        return all(same(gap, 0) for gap in gaps)

    fitted.confirm("eq-large-se")
    fitted.confirm("eq-large-parabola", {r"\approx": agree_to_second_order})
    upper = fitted.read("eq-large-wald", {r"z_{1-\gamma/2}": t})
    assert same((upper - ESTIMATE) / standard_error(ESTIMATE), t)
    mean = {"h": sp.Lambda(theta, 1 / theta), r"se(h(\hat\theta))": standard_error(1 / ESTIMATE)}
    fitted.confirm("eq-large-delta", mean)
    assert same(standard_error(1 / ESTIMATE), S / n / sp.sqrt(n))


def test_cauchy_observed_and_expected_information():
    y, centre = sp.symbols("y centre", real=True)
    density = 1 / (sp.pi * (1 + (y - centre) ** 2))
    score = sp.log(density).diff(centre)
    weighted = sp.factor((score**2 * density).subs(centre, 0))
    assert sp.integrate(weighted, (y, -sp.oo, sp.oo)) == sp.S.Half
    pair = score.subs(y, a) + score.subs(y, -a)
    assert same(-pair.diff(centre).subs(centre, 0), 4 * (1 - a**2) / (1 + a**2) ** 2)
    # For a < 1 the last factor is positive, so zero is the only root.
    numerator = sp.fraction(sp.factor(pair))[0]
    assert sp.cancel(numerator / (centre * (centre**2 + 1 - a**2))).is_number


def test_regression_information():
    X = sp.Matrix([[1, 2], [1, 3], [1, 7]])
    beta, y = sp.Matrix(sp.symbols("b1:3")), sp.Matrix(sp.symbols("y1:4"))
    errors = y - X * beta
    squares = errors.dot(errors)
    loglik = sum(-sp.log(2 * sp.pi * v) / 2 - error**2 / (2 * v) for error in errors)
    parameters = [*beta, v]

    score = (X.T * errors / v).col_join(sp.Matrix([-3 / (2 * v) + squares / (2 * v**2)]))
    assert (slopes(loglik, parameters) - score).expand().is_zero_matrix
    corner = sp.Matrix([squares / v**3 - 3 / (2 * v**2)])
    displayed = sp.BlockMatrix([[X.T * X / v, X.T * errors / v**2], [errors.T * X / v**2, corner]])
    observed = -sp.hessian(loglik, parameters)
    assert (observed - displayed.as_explicit()).expand().is_zero_matrix

    def normal_mean(entry):
        for outcome, centre in zip(y, X * beta, strict=True):
            entry = mean_from_generator(entry.subs(outcome, centre + x), sp.exp(v * t**2 / 2))
        return sp.expand(entry)

    information = observed.applyfunc(normal_mean)
    regression = Notation({"n": 3, "X": X, r"\sigma": sp.sqrt(v), "I": information})
    regression.confirm("eq-large-regression")
    regression.confirm(
        "eq-large-matrix",
        {r"I(\theta)": information, "g": score, "H": -observed},
        {"E": lambda matrix: matrix.applyfunc(normal_mean)},
    )

    def covariance(linear):
        return v * linear.jacobian(y) * linear.jacobian(y).T

    def has_these_moments(linear, moments):
        return same((linear.applyfunc(normal_mean), covariance(linear)), moments)

    estimate, d = X.solve_least_squares(y), sp.Matrix([a, r])
    regression.confirm(
        "eq-large-vector-normal",
        {r"\hat\theta": estimate, r"\theta_0": beta, r"I(\theta_0)": information[:2, :2]},
        {"N": sp.Tuple, r"\sim": has_these_moments},
    )
    se = sp.sqrt(covariance(d.T * estimate)[0])
    delta = {"d": d, r"\hat V": covariance(estimate), r"se(h(\hat\theta))": se}
    regression.confirm("eq-large-vector-delta", delta)


def test_slopes_for_the_delta_method():
    b, c = sp.symbols("b c")
    (turn,) = sp.solve((b * x + c * x**2).diff(x), x)
    assert same(slopes(turn, [b, c]), sp.Matrix([-1 / (2 * c), b / (2 * c**2)]))
    assert same(slopes(b / (1 - c), [b, c]), sp.Matrix([1 / (1 - c), b / (1 - c) ** 2]))
    d = slopes(a / mu, [a, mu])
    variance = d.dot(sp.diag(a**2 / 12, mu**2 / 24) * d)
    assert same(variance, (a / mu) ** 2 * (sp.Rational(1, 12) + sp.Rational(1, 24)))


def test_pareto_score_and_hessian():
    score = log(theta * x ** (-theta - 1)).diff(theta)
    assert same(score, 1 / theta - sp.log(x))
    assert same(score.diff(theta), -1 / theta**2)


def test_bound_for_a_poisson_zero():
    score = (x * sp.log(mu) - mu - sp.loggamma(x + 1)).diff(mu)
    information = n * mean_from_generator(score**2, sp.exp(mu * (sp.exp(t) - 1)))
    zero = sp.exp(-mu)
    bound = zero.diff(mu) ** 2 / information
    assert same(information, n / mu)
    assert same(bound, mu * sp.exp(-2 * mu) / n)
    assert same(zero * (1 - zero) / n / bound, (sp.exp(mu) - 1) / mu)


def test_geometric_divergence_has_the_information_as_its_curvature():
    expected = geometric_mean(GEOMETRIC_LOG, theta0)
    assert same(expected, sp.log(1 - theta) + theta0 / (1 - theta0) * sp.log(theta))
    assert same(expected.diff(theta).subs(theta, theta0), 0)
    assert same(-expected.diff(theta, 2).subs(theta, theta0), 1 / (theta0 * (1 - theta0) ** 2))


def test_gamma_information_and_the_variance_of_the_mean():
    log_density = a * sp.log(theta) - sp.loggamma(a) + (a - 1) * sp.log(x) - theta * x
    trigamma = sp.polygamma(1, a)
    information = -n * sp.hessian(log_density, [a, theta])
    displayed = n * sp.Matrix([[trigamma, -1 / theta], [-1 / theta, a / theta**2]])
    inverse = sp.Matrix([[a, theta], [theta, theta**2 * trigamma]]) / (n * (a * trigamma - 1))
    d = slopes(a / theta, [a, theta])
    assert same(information, displayed)
    assert same(information * inverse, sp.eye(2))
    assert same(d.dot(inverse * d), a / (n * theta**2))
