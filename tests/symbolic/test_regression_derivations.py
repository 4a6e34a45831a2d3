"""The simple regression chapter's equations, held against what follows from its density."""

import pytest
import sympy as sp
from equations import Notation, same

alpha, beta, c, x, y, z = sp.symbols("alpha beta c x y z", real=True)
sigma, v, v_hat, tau, n, ssr = sp.symbols("sigma v v_hat tau n ssr", positive=True)

N = 4
XS = sp.symbols("x1:5", real=True)
YS = sp.symbols("y1:5", real=True)
ERRORS = sp.symbols("epsilon1:5", real=True)
# Identities that divide by Sxx are slow with symbolic regressors, so they take these.
DESIGNS = [(1, 2, 4, 9), (-3, 0, 0, 5)]

PHI = sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)
DENSITY = sp.exp(-((y - alpha - beta * x) ** 2) / (2 * v)) / sp.sqrt(2 * sp.pi * v)
AT_BEST_LINE = -n / 2 * sp.log(2 * sp.pi) - n / 2 * sp.log(v) - ssr / (2 * v)

book = Notation(
    alpha, beta, c, n, {r"\sigma": sp.sqrt(v), r"\sigma_0": sp.sqrt(v), r"\beta_0": beta}
)


def mean(values):
    return sp.Add(*values) / N


def products(first, second):
    return [a * b for a, b in zip(first, second, strict=True)]


def centred_sum(first, second):
    return sum(products([a - mean(first) for a in first], [b - mean(second) for b in second]))


def gaps(intercept, slope, xs=XS, ys=YS):
    return [yi - intercept - slope * xi for xi, yi in zip(xs, ys, strict=True)]


def squares(intercept, slope, xs=XS, ys=YS):
    return sum(gap**2 for gap in gaps(intercept, slope, xs, ys))


def estimates(xs, ys):
    slope = sp.expand(centred_sum(xs, ys) / centred_sum(xs, xs))
    return mean(ys) - slope * mean(xs), slope


def loglik(density, xs=XS, ys=YS):
    term = sp.expand_log(sp.log(density))
    return sum(term.subs({x: xi, y: yi}) for xi, yi in zip(xs, ys, strict=True))


def normal_cdf(point):
    return sp.integrate(PHI, (z, -sp.oo, c)).subs(c, point)


def expectation(polynomial, errors=ERRORS):
    """For a polynomial of degree two in independent errors with mean 0 and variance v."""
    polynomial = sp.Poly(polynomial, *errors)
    assert polynomial.total_degree() <= 2
    return polynomial.coeff_monomial(1) + v * sum(polynomial.coeff_monomial(e**2) for e in errors)


def outcomes(xs):
    return [alpha + beta * xi + error for xi, error in zip(xs, ERRORS, strict=True)]


def sample(xs=XS, ys=YS):
    """The chapter's names, for a sample of four."""
    intercept, slope = estimates(xs, ys)
    least = squares(intercept, slope, xs, ys)
    data = {"n": N, "x_": xs, "y_": ys, r"\varepsilon_": ERRORS, r"\bar\varepsilon": mean(ERRORS)}
    means = {r"\bar x": mean(xs), r"\bar y": mean(ys), r"\overline{x^2}": mean(products(xs, xs))}
    sums = {"S_{xx}": centred_sum(xs, xs), "S_{xy}": centred_sum(xs, ys), "SSR": least}
    fit = {r"\hat\alpha": intercept, r"\hat\beta": slope, r"\hat\sigma": sp.sqrt(least / N)}
    functions = {
        r"\overline{xy}": mean(products(xs, ys)),
        "e_": gaps(intercept, slope, xs, ys),
        "Q": sp.Lambda((alpha, beta), squares(alpha, beta, xs, ys)),
        r"\ell": sp.Lambda((alpha, beta, v), loglik(DENSITY, xs, ys)),
    }
    return book.where(data, means, sums, fit, functions)


def test_density_is_the_derivative_of_the_distribution_function():
    def probability(event):
        excess = event.lts - event.gts
        assert excess.diff(z).is_positive
        return normal_cdf(*sp.solve(excess, z))

    error = sp.sqrt(v) * z
    one = book.where({"x_i": x, "y_i": alpha + beta * x + error, "z_i": z, r"\Pr": probability})
    one.confirm("eq-regression-model", {r"\varepsilon_i": error})
    one.confirm("eq-regression-cdf")
    density = one.read("eq-regression-cdf").diff(c).subs(c, y)
    one.confirm("eq-regression-density", {"y_i": y, r"f(y_i;\alpha,\beta,\sigma^2)": density})
    assert same(density, DENSITY)


def test_likelihood_and_its_logarithm():
    product = sp.prod(DENSITY.subs({x: xi, y: yi}) for xi, yi in zip(XS, YS, strict=True))
    sample().confirm("eq-regression-likelihood", {r"L(\alpha,\beta,\sigma^2)": product})
    sample().confirm("eq-regression-loglik")
    sample().confirm("eq-regression-squares")
    assert same(loglik(DENSITY), AT_BEST_LINE.subs({n: N, ssr: squares(alpha, beta)}))


def test_score_and_its_sample_mean_form():
    sample().confirm("eq-regression-score")
    sample().confirm("eq-regression-conditions")
    sample().confirm("eq-regression-mle")
    # Away from the peak, each condition's left side is still an entry of the score.
    anywhere = {r"\hat\alpha": alpha, r"\hat\beta": beta, r"\hat\sigma": sp.sqrt(v)}
    elsewhere = sample().where(anywhere, {"SSR": squares(alpha, beta)})
    for row, parameter in enumerate((alpha, beta, v)):
        left = elsewhere.read("eq-regression-conditions", statement=row, member=0)
        assert same(left, loglik(DENSITY).diff(parameter))


def test_conditions_have_one_solution_in_the_five_means():
    mx, my, mxx, mxy, myy = sp.symbols("mx my mxx mxy myy")
    square = sp.expand((y - alpha - beta * x) ** 2)
    mean_square = square.subs({x**2: mxx, y**2: myy}).subs(x * y, mxy).subs({x: mx, y: my})
    ell = AT_BEST_LINE.subs(ssr, n * mean_square)
    (line,) = sp.solve([ell.diff(alpha), ell.diff(beta)], [alpha, beta], dict=True)
    (variance,) = sp.solve(ell.diff(v), v)
    slope = (mxy - mx * my) / (mxx - mx**2)
    assert same(line[beta], slope)
    assert same(line[alpha], my - slope * mx)
    assert sp.cancel(variance.subs(line) - (myy - my**2 - slope * (mxy - mx * my))) == 0


def test_centred_sums_in_terms_of_means():
    assert same(centred_sum(XS, YS), N * (mean(products(XS, YS)) - mean(XS) * mean(YS)))
    assert same(centred_sum(XS, XS), N * (mean(products(XS, XS)) - mean(XS) ** 2))


@pytest.mark.parametrize("xs", DESIGNS)
def test_normal_equations_and_the_completed_square(xs):
    intercept, slope = estimates(xs, YS)
    sample(xs).confirm("eq-regression-normal-equations")
    sample(xs).confirm("eq-regression-square")
    assert same(squares(intercept, slope, xs), centred_sum(YS, YS) - slope * centred_sum(xs, YS))


def test_variance_has_one_peak_but_is_not_concave():
    assert sp.solve(AT_BEST_LINE.diff(v), v) == [ssr / n]
    ell = AT_BEST_LINE.subs(ssr, n * v_hat)
    best_line = book.where({r"\ell": ell, r"\hat\sigma": sp.sqrt(v_hat), "SSR": n * v_hat})
    best_line.confirm("eq-regression-variance-score")
    best_line.confirm("eq-regression-curvature")
    sample().confirm("eq-regression-maximum")
    assert same(ell.diff(v, 2).subs(v, v_hat), -n / (2 * v_hat**2))


def test_standard_errors_from_the_curvature():
    turning = loglik(DENSITY).subs(alpha, mean(YS) - beta * mean(XS))
    assert same(-turning.diff(beta, 2), centred_sum(XS, XS) / v)
    curvature = -AT_BEST_LINE.subs(ssr, n * v_hat).diff(v, 2).subs(v, v_hat)
    assert same(1 / sp.sqrt(curvature), v_hat * sp.sqrt(2 / n))


def test_differentiating_in_sigma():
    score = AT_BEST_LINE.subs(v, sigma**2).diff(sigma)
    assert same(score, -n / sigma + ssr / sigma**3)
    assert same(score, 2 * sigma * AT_BEST_LINE.diff(v).subs(v, sigma**2))


def test_constant_regressor_gives_a_ridge():
    ell = loglik(DENSITY, xs=[c] * N)
    assert same(ell.subs({alpha: alpha - z * c, beta: beta + z}, simultaneous=True), ell)


def test_perfect_fit_is_unbounded():
    ell = loglik(DENSITY, ys=[alpha + beta * xi for xi in XS])
    assert sp.limit(sp.expand(ell), v, 0, "+") == sp.oo


@pytest.mark.parametrize("xs", DESIGNS)
def test_mean_and_variance_of_the_slope(xs):
    _, slope = estimates(xs, outcomes(xs))
    weights, variance = [slope.diff(error) for error in ERRORS], expectation((slope - beta) ** 2)
    drawn = sample(xs, outcomes(xs)).where({"w_": weights, r"Var\hat\beta": variance})
    drawn.confirm("eq-regression-weights", {"i": 4})
    drawn.confirm("eq-regression-slope-variance", {r"Var\varepsilon_i": v})
    drawn.confirm("eq-regression-se", {"s^2": v, r"se(\hat\beta)": sp.sqrt(variance)})
    assert same(expectation(slope), beta)


@pytest.mark.parametrize("xs", DESIGNS)
def test_expected_squares_on_the_sample_and_on_fresh_data(xs):
    intercept, slope = estimates(xs, outcomes(xs))
    least = squares(intercept, slope, xs, outcomes(xs))
    drawn = sample(xs, outcomes(xs)).where({"E": expectation})
    drawn.confirm("eq-regression-ssr")
    drawn.confirm("eq-regression-bias")
    drawn.confirm("eq-regression-s2", {"s^2": least * v / expectation(least)})

    fresh = sp.symbols("fresh1:5", real=True)
    new = [outcome.subs(zip(ERRORS, fresh, strict=True)) for outcome in outcomes(xs)]
    assert same(expectation(squares(intercept, slope, xs, new), ERRORS + fresh), (N + 2) * v)


def test_log_model_in_francs():
    income, food = sp.symbols("income food", positive=True)
    density = normal_cdf((sp.log(food) - alpha - beta * sp.log(income)) / sigma).diff(food)
    assert same(density, DENSITY.subs({x: sp.log(income), y: sp.log(food), v: sigma**2}) / food)
    median = sp.exp(alpha) * income**beta
    assert same(median.diff(income), beta * median / income)
    book.confirm(
        "eq-regression-logs", {"x_i": income, "y_i": median * sp.exp(z), r"\varepsilon_i": z}
    )


def test_errors_proportional_to_the_regressor():
    income = sp.Symbol("income", positive=True)
    gap = y - alpha - beta * income
    density = normal_cdf(gap / (tau * income)).diff(y)
    constants = -sp.log(2 * sp.pi) / 2 - sp.log(tau**2) / 2 - sp.log(income)
    assert same(density, sp.exp(constants - gap**2 / (2 * tau**2 * income**2)))
    divided = {y: y / income, x: 1 / income, alpha: beta, beta: alpha, v: tau**2}
    assert same(density, DENSITY.subs(divided, simultaneous=True) / income)
