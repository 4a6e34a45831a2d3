"""The equations of the chapter on tests and profiles, held against the densities."""

import sympy as sp
from equations import Notation, same

mu, null, xbar, n, rho, u, z = sp.symbols("mu null xbar n rho u z", positive=True)
n9, n7, S9, S7, S, x, a, theta, p = sp.symbols("n9 n7 S9 S7 S x a theta p", positive=True)


def sample_loglik(density):
    """Each log density here is linear in x, apart from a constant, so the mean is sufficient."""
    return n * sp.expand_log(sp.log(density), force=True).subs(x, xbar)


def three_statistics(loglik, parameter, estimate, value):
    """Return W, LR and LM, given that the sample mean has expectation `null` under the null."""
    score, hessian = loglik.diff(parameter), loglik.diff(parameter, 2)
    assert same(score.subs(parameter, estimate), 0)
    return (
        -hessian.subs(parameter, estimate) * (estimate - value) ** 2,
        2 * (loglik.subs(parameter, estimate) - loglik.subs(parameter, value)),
        (score**2 / -hessian.subs(xbar, null)).subs(parameter, value),
    )


EXPONENTIAL = sample_loglik(sp.exp(-x / mu) / mu)
TWO_AIRCRAFT = EXPONENTIAL.subs({n: n9, xbar: S9 / n9}).subs(mu, rho * mu) + EXPONENTIAL.subs(
    {n: n7, xbar: S7 / n7}
)

book = Notation(mu, n, rho, n9, n7, S9, S7, {r"\bar x": xbar, r"\tilde\mu": null, "r": xbar / null})


def named(statistics):
    return dict(zip(("W", "LR", "LM"), statistics, strict=True))


def test_exponential_score_and_information():
    hessian = EXPONENTIAL.diff(mu, 2)
    book.confirm("eq-tests-loglik", {r"\ell(\mu)": EXPONENTIAL})
    assert same(EXPONENTIAL.diff(mu), n * (xbar - mu) / mu**2)
    assert same(hessian, n / mu**2 - 2 * n * xbar / mu**3)
    assert same(-hessian.subs(mu, xbar), n / xbar**2)
    assert same(-hessian.subs(xbar, mu), n / mu**2)


def test_the_three_statistics():
    hessian = sp.Lambda(mu, EXPONENTIAL.diff(mu, 2))
    statistics = named(three_statistics(EXPONENTIAL, mu, xbar, null))
    one = book.where(
        statistics,
        {r"\hat\theta": xbar, r"\tilde\theta": null, r"se(\hat\theta)": xbar / sp.sqrt(n)},
        {r"\ell": sp.Lambda(mu, EXPONENTIAL), "g": sp.Lambda(mu, EXPONENTIAL.diff(mu))},
        {"H": hessian, "I": sp.Lambda(mu, -hessian(mu).subs(xbar, mu))},
    )
    one.confirm("eq-tests-wald")
    one.confirm("eq-tests-lr")
    one.confirm("eq-tests-score")
    one.confirm("eq-tests-exponential")
    # Taylor's remainder is an average of the curvature between the estimate and the null.
    between = sp.Integral(2 * (1 - u) * hessian(xbar + u * (null - xbar)), (u, 0, 1))
    one.confirm("eq-tests-wilks", {r"H(\xi)": between})


def test_only_wald_depends_on_the_scale():
    _, *invariant = three_statistics(EXPONENTIAL, mu, xbar, null)
    log = three_statistics(EXPONENTIAL.subs(mu, sp.exp(theta)), theta, sp.log(xbar), sp.log(null))
    rate = three_statistics(EXPONENTIAL.subs(mu, 1 / theta), theta, 1 / xbar, 1 / null)
    book.confirm("eq-tests-scales", {r"W_{\text{log}}": log[0], r"W_{\text{rate}}": rate[0]})
    assert same(log[1:], tuple(invariant)) and same(rate[1:], tuple(invariant))


def test_the_two_problems_at_twice_the_estimate():
    """The data enter through one mean, of x²/2 or of |x − centre|, whose expectation is θᵃ."""
    for power, stated in [(2, (4, 1.27, 0.56)), (1, (1, 0.39, 0.25))]:
        loglik = -n * (power * sp.log(theta) + xbar / theta**power)
        estimate, value = (mean ** sp.Rational(1, power) for mean in (xbar, null))
        statistics = three_statistics(loglik, theta, estimate, value)
        found = [sp.simplify(s.subs(null, 2**power * xbar) / n) for s in statistics]
        assert tuple(round(float(s), 2) for s in found) == stated


def test_the_interval_holds_the_values_that_the_likelihood_ratio_accepts():
    meanings = {r"\theta :": 1, r"\theta": null, r"\hat\theta": xbar, r"\chi^2_{1-\gamma}(1)": z}
    kept = book.read("eq-tests-interval", meanings, {r"\ell": sp.Lambda(mu, EXPONENTIAL)})
    _, lr, _ = three_statistics(EXPONENTIAL, mu, xbar, null)
    assert same(2 * (kept.gts - kept.lts), z - lr)


def test_the_statistics_agree_to_second_order():
    for statistic in three_statistics(EXPONENTIAL, mu, xbar, null):
        assert same(statistic.subs(xbar, (1 + u) * null).series(u, 0, 3).removeO(), n * u**2)


def test_the_statistics_are_equal_for_a_quadratic():
    covariance = sp.Matrix([[4, 1, 2], [1, 3, -1], [2, -1, u + 3]])
    gap, nuisance = sp.Matrix(sp.symbols("d1:3")), sp.Symbol("v")
    step = sp.Matrix([*gap, nuisance])
    loglik = -(step.T * covariance.inv() * step) / 2
    best = sp.solve(loglik[0].diff(nuisance), nuisance, dict=True)[0]
    score = loglik.jacobian(step).T.subs(best)
    peak = sp.Matrix(sp.symbols("p1:3"))
    quadratic = Notation(
        named([-2 * loglik[0].subs(best)] * 3),
        {r"\hat V": covariance, r"\hat V_\psi": covariance[:2, :2], "g": score},
        {r"\hat\psi": peak, r"\tilde\psi": peak + gap, r"\delta": gap, "v": step.subs(best)},
        {r"\ell(\hat\theta)": a, r"\ell(\tilde\theta)": a + loglik[0].subs(best)},
        {r"g(\tilde\theta)": score, r"g_\psi": score[:2, :], r"I(\tilde\theta)": covariance.inv()},
    )
    quadratic.confirm("eq-tests-general")
    quadratic.confirm("eq-tests-quadratic")


def test_profile_for_the_ratio():
    total, weighted = n9 + n7, S9 / rho + S7
    book.confirm("eq-tests-two", {"n": total, r"\ell(\rho,\mu)": TWO_AIRCRAFT})
    assert same(TWO_AIRCRAFT.diff(mu), -total / mu + weighted / mu**2)
    (best,) = sp.solve(TWO_AIRCRAFT.diff(mu), mu)
    assert same(best, weighted / total)
    profile = TWO_AIRCRAFT.subs(mu, best)
    book.confirm(
        "eq-tests-profile", {"n": total, r"\tilde\mu(\rho)": best, r"\ell_p(\rho)": profile}
    )
    assert sp.solve(profile.diff(rho), rho) == [(S9 / n9) / (S7 / n7)]


def test_likelihood_ratio_for_equal_means():
    pooled = (S9 + S7) / (n9 + n7)
    peak = TWO_AIRCRAFT.subs({rho: (S9 / n9) / (S7 / n7), mu: S7 / n7})
    drop = peak - TWO_AIRCRAFT.subs({rho: 1, mu: pooled})
    assert same(drop, n9 * sp.log(pooled * n9 / S9) + n7 * sp.log(pooled * n7 / S7))


def test_linear_statistics_on_an_exact_example():
    X = sp.Matrix([[1, t, t**2] for t in range(6)])
    y, beta = sp.Matrix([1, 0, 4, 3, 9, 8]), sp.Matrix(sp.symbols("b1:4"))
    squares, parameters = (y - X * beta).dot(y - X * beta), [*beta, theta]
    loglik = -3 * sp.log(2 * sp.pi * theta) - squares / (2 * theta)

    def estimates(coefficients):
        point = dict(zip(beta, coefficients, strict=True))
        return point | {theta: squares.subs(point) / 6}

    full, restricted = estimates(X.solve_least_squares(y)), estimates([sum(y) / 6, 0, 0])
    rise = restricted[theta] / full[theta] - 1
    covariance = (-sp.hessian(loglik, parameters).subs(full)).inv()
    tested = beta[1:, :].subs(full)
    score = sp.Matrix([loglik]).jacobian(parameters).subs(restricted)
    information = sp.diag(X.T * X / theta, 3 / theta**2).subs(restricted)
    wald = (tested.T * covariance[1:3, 1:3].inv() * tested)[0]
    lr = 2 * (loglik.subs(full) - loglik.subs(restricted))
    linear = Notation(
        named([wald, lr, (score * information.inv() * score.T)[0]]),
        {"n": 6, "k": 3, "q": 2, "u": rise, "SSR": 6 * full[theta], "SSR_0": 6 * restricted[theta]},
    )
    linear.confirm("eq-tests-linear")
    linear.confirm("eq-tests-order")

    def is_a_ratio_of_mean_squares(statistic, df):
        return same(statistic, (restricted[theta] - full[theta]) / df[0] / (full[theta] / df[1]))

    # F is the Wald statistic for each restriction, with s² in place of the variance's estimate.
    law = {"F(q, n-k)": (2, 3), r"\sim": is_a_ratio_of_mean_squares}
    linear.confirm("eq-tests-f", {"F": wald * (6 - 3) / 6 / 2}, law)


def test_linear_statistics_are_ordered():
    for gap in (u - sp.log(1 + u), sp.log(1 + u) - u / (1 + u)):
        assert gap.subs(u, 0) == 0
        assert sp.factor(gap.diff(u)).is_positive


def test_thresholds_of_the_linear_tests():
    c = sp.Symbol("c", positive=True)
    assert sp.solve(n * sp.log(1 + u) - c, u) == [sp.exp(c / n) - 1]
    assert same(sp.solve(n * u / (1 + u) - c, u)[0], c / (n - c))


def test_bernoulli_statistics():
    loglik = sample_loglik(p**x * (1 - p) ** (1 - x))
    wald, _, score = three_statistics(loglik, p, xbar, null)
    assert same(loglik.diff(p), n * (xbar - p) / (p * (1 - p)))
    book.confirm("eq-tests-bernoulli", {"W": wald, "LM": score, r"\hat p": xbar, r"\tilde p": null})


def test_wilson_limits():
    quadratic = (n + z**2) * p**2 - (2 * S + z**2) * p + S**2 / n
    inside = S * (1 - S / n) + z**2 / 4
    assert same(quadratic, n * (S / n - p) ** 2 - z**2 * p * (1 - p))
    assert same(sp.discriminant(quadratic, p), 4 * z**2 * inside)
    for sign in (-1, 1):
        assert same(quadratic.subs(p, (S + z**2 / 2 + sign * z * sp.sqrt(inside)) / (n + z**2)), 0)


def test_poisson_statistics():
    loglik = sample_loglik(sp.exp(-mu) * mu**x / sp.factorial(x))
    wald, lr, score = three_statistics(loglik, mu, xbar, null)
    assert same(wald, n * (xbar - null) ** 2 / xbar)
    assert same(lr, 2 * n * (xbar * sp.log(xbar / null) - (xbar - null)))
    assert same(score, n * (xbar - null) ** 2 / null)


def test_best_gamma_rate_for_a_given_shape():
    density = theta**a * x ** (a - 1) * sp.exp(-theta * x) / sp.gamma(a)
    score = sample_loglik(density).diff(theta)
    assert same(score, n * a / theta - n * xbar)
    assert sp.solve(score, theta) == [a / xbar]
