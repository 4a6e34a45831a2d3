"""The multiple regression chapter's equations, held against what follows from its density.

The design is a fixed matrix of integers. The outcomes, errors and parameters are symbols.
"""

from pathlib import Path

import sympy as sp
from equations import Notation, same

from mlecourse import datasets

X = sp.Matrix([[1, 0, 0], [1, 1, 2], [1, 2, 1], [1, 3, 5], [1, 4, 2]])
n, k = X.shape
y = sp.Matrix(sp.symbols("y1:6", real=True))
z = sp.Matrix(sp.symbols("z1:6", real=True))
beta = sp.Matrix(sp.symbols("beta1:4", real=True))
c = sp.Matrix(sp.symbols("c1:4", real=True))
sigma, sigma2, ssr = sp.symbols("sigma sigma2 ssr", positive=True)

INVERSE = (X.T * X).inv()
BETA_HAT = INVERSE * X.T * y
RESIDUALS = y - X * BETA_HAT
Q1, R = X.QRdecomposition()
Q2 = sp.Matrix.hstack(*sp.GramSchmidt(X.T.nullspace(), orthonormal=True))
Q = Q1.row_join(Q2)


def squared(vector):
    return vector.dot(vector)


def log_density(value, mean, variance):
    density = sp.exp(-((value - mean) ** 2) / (2 * variance)) / sp.sqrt(2 * sp.pi * variance)
    return sp.expand_log(sp.log(density), force=True)


def displayed_loglik(sum_of_squares):
    return -n * sp.log(2 * sp.pi) / 2 - n * sp.log(sigma2) / 2 - sum_of_squares / (2 * sigma2)


def gradient(function, variables=beta):
    return sp.Matrix([function.diff(variable) for variable in variables])


def at(expression, variables, values):
    return expression.xreplace(dict(zip(variables, values, strict=True)))


SSR = squared(y - X * beta)
LOGLIK = sum(log_density(y[i], X.row(i).dot(beta), sigma2) for i in range(n))

book = Notation(
    {"n": n, "k": k, "X": X, "y": y, r"\beta": beta, r"\sigma": sp.sqrt(sigma2), "S_": INVERSE},
    {r"\hat\beta": BETA_HAT, "e": RESIDUALS, r"SSR(\beta)": SSR, "Q_1": Q1, "Q_2": Q2, "R": R},
    {r"\ell": sp.Lambda((*beta, sigma2), LOGLIK)},
)


def variance(linear):
    return sigma2 * squared(gradient(linear, y))


def test_loglikelihood_and_its_derivatives():
    book.confirm("eq-multiple-loglik")
    book.confirm("eq-multiple-score")
    book.confirm("eq-multiple-definite", {"v": c})
    assert same(LOGLIK, displayed_loglik(SSR))
    assert same(LOGLIK.diff(sigma2), n / (2 * sigma2**2) * (SSR / n - sigma2))
    assert same(gradient(LOGLIK).jacobian(beta), -X.T * X / sigma2)
    assert (X.T * X).is_positive_definite
    step = sp.Symbol("step")
    assert same(at(LOGLIK, beta, beta + step * c).diff(step, 2), -c.dot(X.T * X * c) / sigma2)


def test_first_order_conditions():
    (root,) = sp.linsolve(list((sigma2 * gradient(LOGLIK)).expand()), list(beta))
    (best,) = sp.solve(displayed_loglik(ssr).diff(sigma2), sigma2)
    book.confirm("eq-multiple-normal", {r"\hat\beta": sp.Matrix(root)})
    book.confirm("eq-multiple-beta", {r"\hat\beta": sp.Matrix(root)})
    book.confirm("eq-multiple-sigma", {r"\hat\sigma^2": best.subs(ssr, at(SSR, beta, root))})


def test_normal_equations_of_a_line():
    line = sp.ones(n, 1).row_join(z)
    assert same(line.T * line, sp.Matrix([[n, sum(z)], [sum(z), squared(z)]]))
    assert same(line.T * y, sp.Matrix([sum(y), z.dot(y)]))


def test_pythagoras():
    book.confirm("eq-multiple-pythagoras", {"v": BETA_HAT - beta})


def test_concentrated_loglikelihood():
    concentrated = displayed_loglik(ssr).subs(sigma2, ssr / n)
    book.confirm("eq-multiple-concentrated", {r"\ell_c(\beta)": concentrated.subs(ssr, SSR)})
    assert concentrated.diff(ssr).is_negative


def test_mean_and_variance_of_a_squared_normal():
    t = sp.Symbol("t", real=True)
    density = sp.exp(-(t**2) / 2) / sp.sqrt(2 * sp.pi)
    assert [sp.integrate(t**power * density, (t, -sp.oo, sp.oo)) for power in (2, 4)] == [1, 3]
    terms = {"z_": z, r"\nu": n, r"\cdots": squared(z[2:-1, :])}
    assert same(book.read("eq-multiple-chi-squared", terms), squared(z))


def test_new_coordinates_are_independent_standard_normals():
    assert same(Q.T * Q, sp.eye(n)) and same(Q * Q.T, sp.eye(n))
    errors = sigma * Q * z
    jacobian = sp.sqrt((errors.jacobian(z).T * errors.jacobian(z)).expand().det())
    assert jacobian == sigma**n
    transformed = sum(log_density(error, 0, sigma**2) for error in errors) + sp.log(jacobian)
    assert same(transformed, sum(log_density(coordinate, 0, 1) for coordinate in z))


def test_estimate_and_residuals_use_different_coordinates():
    outcome = X * beta + sp.sqrt(sigma2) * Q * z
    u, w = z[:k, :], z[k:, :]
    residuals = at(RESIDUALS, y, outcome)
    drawn = book.where({r"\hat\beta": at(BETA_HAT, y, outcome), "e": residuals, "u": u, "w": w})
    drawn.confirm("eq-multiple-split")

    def sum_of_squared_normals(count):
        return squared(z[n - count :, :])

    law = {r"\chi^2": sum_of_squared_normals, r"\sim": same}
    drawn.confirm("eq-multiple-s2-law", law, {"s^2": sigma2 * squared(w) / len(w)})


def test_distribution_and_standard_error_of_a_coefficient():
    def has_these_moments(estimate, moments):
        return same((at(estimate, y, X * beta), variance(estimate)), moments)

    law = {r"\hat\beta_j \mid X": BETA_HAT[1], "N": sp.Tuple, r"\sim": has_these_moments}
    se = {"s^2": sigma2, r"se(\hat\beta_j)": sp.sqrt(variance(BETA_HAT[1]))}
    book.confirm("eq-multiple-beta-law", {"j": 2}, law)
    book.confirm("eq-multiple-se", {"j": 2}, se)


def test_variance_of_a_combination():
    assert same(R.inv() * R.inv().T, INVERSE)
    assert same(squared(gradient(c.dot(BETA_HAT), y)), c.dot(INVERSE * c))


def test_expected_sum_of_squares():
    # For uncorrelated errors of variance 1, only the coefficients of the squares contribute.
    form = sp.Poly(squared(at(RESIDUALS, y, X * beta + z).expand()), *z)
    assert sum(form.coeff_monomial(error**2) for error in z) == n - k


def test_partialling_out_and_variance_inflation():
    for j in range(1, k):
        column, others = X.col(j), X[:, [i for i in range(k) if i != j]]
        r = column - others * others.solve_least_squares(column)
        variation = squared(column - sp.ones(n, 1) * sum(column) / n)
        r_squared = 1 - squared(r) / variation
        named = book.where({"j": j + 1, "r": r, "x_": X, r"\bar x_j": sum(column) / n})
        named.confirm("eq-multiple-partial")
        named.confirm("eq-multiple-inflation", {"Var": variance, "R_j^2": r_squared})
        named.confirm("eq-multiple-gauss-markov", {"Var": variance, "d": Q2 * c[: n - k, :]})
        assert INVERSE[j, j] == 1 / squared(r)


def test_qr_solves_the_normal_equations():
    assert R.is_upper
    book.confirm("eq-multiple-qr")
    book.confirm("eq-multiple-qr-solve")


def test_exact_longley_coefficient_is_the_one_quoted():
    longley = datasets.load("longley").astype(str).map(sp.Rational)
    design = sp.ones(16, 1).row_join(sp.Matrix(longley.drop(columns="totemp").to_numpy()))
    exact = (design.T * design).LUsolve(design.T * sp.Matrix(longley["totemp"].tolist()))
    notebook = Path(__file__).parents[2] / "chapters" / "05-multiple-regression.ipynb"
    assert f"exact = {exact[1].evalf(15)}" in notebook.read_text(encoding="utf-8")


def test_omitted_variable():
    h, delta = sp.Matrix(sp.symbols("h1:6")), sp.Symbol("delta")
    estimate = at(BETA_HAT, y, X * beta + delta * h + z)
    assert same(estimate, beta + delta * INVERSE * X.T * h + INVERSE * X.T * z)


def test_box_cox_change_of_variable():
    outcome, power = sp.Symbol("y", positive=True), sp.Symbol("lambda", real=True)
    transformed = (outcome**power - 1) / power
    log_derivative = sp.expand_log(sp.log(sp.simplify(transformed.diff(outcome))))
    assert same(log_derivative, (power - 1) * sp.log(outcome))
    assert sp.limit(transformed, power, 0) == sp.log(outcome)


def test_weighted_likelihood_and_its_maximum():
    m = [1, 2, 3, 5, 7]
    M = sp.diag(*m)
    loglik = sum(log_density(y[i], X.row(i).dot(beta), sigma2 / m[i]) for i in range(n))
    weighted_ssr = (y - X * beta).dot(M * (y - X * beta))
    displayed = displayed_loglik(weighted_ssr) + sum(map(sp.log, m)) / 2
    assert sp.expand_log((loglik - displayed).expand(), factor=True) == 0
    assert same(at(gradient(loglik), beta, (X.T * M * X).inv() * X.T * M * y), sp.zeros(k, 1))
    assert same(2 * sigma2**2 * loglik.diff(sigma2) / n, weighted_ssr / n - sigma2)


def test_r_squared_of_noise_in_the_new_coordinates():
    outcome = Q * z
    variation = squared(outcome - sp.ones(n, 1) * sum(outcome) / n)
    assert same(variation, squared(z[1:, :]))
    assert same(variation - squared(at(RESIDUALS, y, outcome).expand()), squared(z[1:k, :]))


def test_restricted_estimator():
    weights = sp.Matrix([0, 1, 2])
    d, multiplier = sp.symbols("d multiplier")
    conditions = [*(gradient(SSR) + multiplier * weights), weights.dot(beta) - d]
    (root,) = sp.linsolve(conditions, [*beta, multiplier])
    gap, V = weights.dot(BETA_HAT) - d, weights.dot(INVERSE * weights)
    assert same(sp.Matrix(root[:k]), BETA_HAT - gap / V * INVERSE * weights)
    assert same(at(SSR, beta, root[:k]), squared(RESIDUALS) + gap**2 / V)
