"""The confidence intervals chapter's equations, held against what follows from the models."""

import sympy as sp
from equations import Notation, Phi, same

import mlecourse as mle

theta, sigma, s, w, c, t = sp.symbols("theta sigma s w c t", positive=True)
n, nu = sp.symbols("n nu", integer=True, positive=True)
alpha, b, x0, r = sp.symbols("alpha b x_0 r", real=True)

# An uneven design, so that no identity holds by symmetry alone.
X = sp.Matrix([1, 2, 4, 9])
Y = sp.Matrix(sp.symbols("y1:5", real=True))
SIZE, ONES = len(X), sp.ones(len(X), 1)
DESIGN = ONES.row_join(X)
ALPHA_HAT, BETA_HAT = (DESIGN.T * DESIGN).inv() * DESIGN.T * Y
XBAR = sum(X) / SIZE
SXX = sum((value - XBAR) ** 2 for value in X)


def covariance(first, second):
    """For two linear functions of independent observations with variance sigma squared."""
    return sigma**2 * sum(first.diff(value) * second.diff(value) for value in Y)


def sum_of_squares(intercept, slope):
    residuals = Y - intercept * ONES - slope * X
    return sp.expand(residuals.dot(residuals))


def chi_squared_density(value, df):
    return value ** (df / 2 - 1) * sp.exp(-value / 2) / (2 ** (df / 2) * sp.gamma(df / 2))


SSR = sum_of_squares(ALPHA_HAT, BETA_HAT)
SD = sp.sqrt(covariance(BETA_HAT, BETA_HAT))
book = Notation(
    *(theta, sigma, s, nu, b, x0),
    {"n": SIZE, "k": 2, r"\bar x": XBAR, "S_{xx}": SXX, "S_{jj}": (DESIGN.T * DESIGN).inv()[1, 1]},
    {r"\hat\beta": BETA_HAT, r"\hat\beta_j": BETA_HAT, r"\beta_j": b, "SSR": SSR, "d": SD},
    {r"z_{1-\gamma/2}": t, r"t_{1-\gamma/2}(n-k)": t},
)


def at_the_true_line(linear):
    return linear.subs(zip(Y, alpha * ONES + b * X, strict=True))


def test_the_z_interval_ends_where_its_pivot_meets_the_quantile():
    def has_these_moments(pivot, moments):
        return same((at_the_true_line(pivot), covariance(pivot, pivot)), moments)

    pivot = (BETA_HAT - b) / SD
    book.confirm("eq-intervals-z-pivot", {"Z": pivot, "N": sp.Tuple, r"\sim": has_these_moments})
    assert same(pivot.subs(b, book.read("eq-intervals-z")), -t)
    coverage = {r"\Pr(A \le \theta_0 \le B)": Phi(t) - Phi(-t), r"\gamma": 2 * Phi(-t)}
    book.confirm("eq-intervals-definition", coverage)


def test_the_variance_pivot_has_as_many_squares_as_degrees_of_freedom():
    def has_this_many_squares(pivot, count):
        form = sp.hessian(pivot, list(Y)) * sigma**2 / 2
        return same(form * form, form) and same(form.trace(), count)

    law = {r"\chi^2": sp.Id, r"\sim": has_this_many_squares}
    book.confirm("eq-intervals-chi-pivot", {"V": SSR / sigma**2, "s^2": SSR / (SIZE - 2)}, law)


def test_limits_from_chi_squared_quantiles():
    def confirm_limits(label, pivot, lower, upper, *sources):
        # The inequalities hold between the quantiles (c and t are below 1), and are tight at them.
        book.confirm(label, {lower: c * pivot, upper: pivot / t}, *sources)
        book.confirm(label, {lower: pivot, upper: pivot, r"\le": same}, *sources)

    quantiles = r"\chi^2_{\gamma/2}(2n)", r"\chi^2_{1-\gamma/2}(2n)"
    confirm_limits("eq-intervals-variance", SSR / sigma**2, "c_1", "c_2")
    confirm_limits("eq-intervals-rate", 2 * theta * s, *quantiles, {"S": s})


def test_the_packages_limits_for_a_count_solve_the_tail_equations():
    low, high = mle.Bernoulli([1, 0, 1, 0, 0]).fit().confint(0.9).iloc[0]

    def chance(totals, p):
        return sum(sp.binomial(5, m) * p**m * (1 - p) ** (5 - m) for m in totals)

    tails = {
        r"\Pr(S \ge m; \theta_{\text{low}})": chance([2, 3, 4, 5], low),
        r"\Pr(S \le m; \theta_{\text{high}})": chance([0, 1, 2], high),
    }
    book.confirm("eq-intervals-tails", tails, {r"\gamma": 0.1, "=": lambda a, b: abs(a - b) < 1e-9})


def test_sum_of_squares_and_log_likelihood_at_another_slope():
    (best_intercept,) = sp.solve(sum_of_squares(alpha, b).diff(alpha), alpha)
    least = sum_of_squares(best_intercept, b)
    assert same(best_intercept, sum(Y) / SIZE - b * XBAR)
    book.confirm("eq-intervals-ssr", {"SSR(b)": least})
    book.confirm("eq-intervals-drop", {r"\ell": sp.Lambda(b, -least / (2 * sigma**2))})


def test_sigma_cancels_from_the_t_pivot():
    parts = {"Z": (BETA_HAT - b) / SD, "V": nu * s**2 / sigma**2}
    pivot = book.read("eq-intervals-t-definition", parts)
    assert same(pivot.subs(b, book.read("eq-intervals-t")), -t)


def test_mean_and_variance_of_the_divisor():
    density = chi_squared_density(w, nu)
    mean, square = (sp.integrate((w / nu) ** power * density, (w, 0, sp.oo)) for power in (1, 2))
    assert same(mean, 1)
    assert same(square - 1, 2 / nu)


def test_the_rate_pivot_is_chi_squared():
    gamma_density = theta**n * s ** (n - 1) * sp.exp(-theta * s) / sp.factorial(n - 1)
    inverse = w / (2 * theta)
    density = gamma_density.subs(s, inverse) * inverse.diff(w)
    book.confirm(
        "eq-intervals-gamma", n, {"v": w, "f_V(v)": density, "f_S": sp.Lambda(s, gamma_density)}
    )

    def is_chi_squared(pivot, df):
        return same(chi_squared_density(pivot, df) * pivot.diff(s), gamma_density)

    book.confirm("eq-intervals-rate-pivot", n, {"S": s, r"\chi^2": sp.Id, r"\sim": is_chi_squared})

    rings = sp.integrate(2 * sp.pi * r * sp.exp(-(r**2) / 2) / (2 * sp.pi), (r, 0, sp.sqrt(w)))
    assert same(rings, 1 - sp.exp(-w / 2))
    assert same(rings.diff(w), density.subs(n, 1))


def test_variance_of_a_fitted_value_and_of_a_prediction_error():
    fitted, ybar = ALPHA_HAT + BETA_HAT * x0, sum(Y) / SIZE
    row = sp.Matrix([1, x0])
    point = book.where({r"\hat y_0": fitted, "h_0": row.dot((DESIGN.T * DESIGN).inv() * row)})
    assert same(fitted, ybar + BETA_HAT * (x0 - XBAR))
    assert covariance(ybar, BETA_HAT) == 0
    point.confirm("eq-intervals-leverage", {r"Var\hat y_0": covariance(fitted, fitted)})
    upper = point.read("eq-intervals-mean", {"s": sigma})
    assert same(upper, fitted + t * sp.sqrt(covariance(fitted, fitted)))

    new = sp.Symbol("y_0")
    variance = sigma**2 * sum((new - fitted).diff(value) ** 2 for value in [new, *Y])
    assert same(point.read("eq-intervals-prediction", {"s": sigma}), fitted + t * sp.sqrt(variance))


def test_log_likelihood_with_the_variance_free():
    ssr, v, Sxx = sp.symbols("SSR v S_xx", positive=True)
    loglik = -n / 2 * sp.log(2 * sp.pi * v) - ssr / (2 * v)
    best = loglik.subs(v, sp.solve(loglik.diff(v), v)[0])
    assert same(best, -n / 2 * (sp.log(2 * sp.pi) + sp.log(ssr / n) + 1))
    # The slope is t standard errors from its estimate, with nu = n - 2 degrees of freedom.
    distance = t * sp.sqrt(ssr / nu / Sxx)
    drop = best - best.subs(ssr, ssr + distance**2 * Sxx)
    assert same(sp.exp(sp.expand(2 * drop / n)), 1 + t**2 / nu)


def test_pivot_for_the_next_gap():
    factor = sp.integrate(sp.exp(-theta * c * s) * theta * sp.exp(-theta * s), (s, 0, sp.oo))
    assert same(factor, 1 / (1 + c))
    p = sp.Symbol("p", positive=True)
    assert same(((1 + c) ** -n).subs(c, p ** (-1 / n) - 1), p)


def test_quadratic_for_a_ratio():
    a, vaa, vab, vbb = sp.symbols("a v_aa v_ab v_bb", real=True)
    weights = sp.Matrix([1, -r])
    variance = weights.dot(sp.Matrix([[vaa, vab], [vab, vbb]]) * weights)
    assert same(variance, vaa - 2 * r * vab + r**2 * vbb)
    A, B, C = b**2 - t**2 * vbb, a * b - t**2 * vab, a**2 - t**2 * vaa
    assert sp.expand((a - r * b) ** 2 - t**2 * variance - (A * r**2 - 2 * B * r + C)) == 0
