"""The equations of the chapter on binary outcomes and counts, held against their densities."""

import pytest
import sympy as sp
from equations import Notation, Phi, phi, same

eta, z, v, y = sp.symbols("eta z v y", real=True)
t, mu, c = sp.symbols("t mu c", positive=True)
BETA = sp.Matrix(sp.symbols("beta1:3", real=True))
X = sp.Matrix(3, 2, sp.symbols("x:3:2", real=True))

book = Notation(eta, {r"\eta_i": eta, "y_i": y})
rows = Notation({"n": 3, "X": X, "x_": X, r"\beta": BETA, r"\eta_": X * BETA})


def logistic(index):
    return sp.exp(index) / (1 + sp.exp(index))


def bernoulli_logpdf(outcome, p):
    return outcome * sp.log(p) + (1 - outcome) * sp.log(1 - p)


def residual_and_weight(logpdf):
    return logpdf.diff(eta), -logpdf.diff(eta, 2)


def terms(logpdf):
    residual, weight = residual_and_weight(logpdf)
    return {r"\ell_i": logpdf, "u_i": residual, "w_i": weight}


def test_a_latent_variable_gives_the_model():
    def probability(event):
        excess = event.gts - event.lts
        assert excess.diff(z).is_positive
        return 1 - Phi(*sp.solve(excess, z))

    latent = X.row(0).dot(c * BETA) + c * z
    story = rows.where(
        {"i": 1, "F": Phi, "b": c * BETA, r"\sigma": c, r"\Pr": probability},
        {"y_i^*": latent, r"\varepsilon_i": z},
    )
    works = probability(latent > 0)
    story.confirm("eq-binary-latent")
    story.confirm("eq-binary-model", {"p_i": works, r"\Pr(y_i = 1 \mid x_i)": works})
    book.confirm("eq-binary-loglik", {"F": Phi}, terms(bernoulli_logpdf(y, Phi(eta))))


def test_logistic_density_symmetry_and_odds():
    p = logistic(eta)
    book.confirm("eq-binary-logistic", {r"\Lambda": sp.Lambda(eta, p)})
    assert same(p.diff(eta, 2), p * (1 - p) * (1 - 2 * p))
    assert same(1 - p, logistic(-eta))
    assert same(p / (1 - p), sp.exp(eta))
    assert same(logistic(eta + v), p * sp.exp(v) / (1 - p + p * sp.exp(v)))


def test_logistic_variance_from_its_moment_generating_function():
    # With p = Λ(ε), which is uniform, E exp(vε) = E[p^v (1 − p)^(−v)] is a beta function.
    generating = sp.gamma(1 + v) * sp.gamma(1 - v)
    assert same(generating.diff(v, 2).subs(v, 0), sp.pi**2 / 3)


def test_score_hessian_and_newton_step_of_any_index_model():
    # A quadratic with free coefficients can match any residual and weight at one point.
    u, w = sp.Matrix(sp.symbols("u:3")), sp.symbols("w:3", positive=True)
    step = sp.Matrix(sp.symbols("s:2", real=True))
    loglik = sum(u[i] * move - w[i] * move**2 / 2 for i, move in enumerate(X * step))
    score, hessian = loglik.diff(step).subs(dict.fromkeys(step, 0)), sp.hessian(loglik, step)
    index = rows.where({"u": u, "w_": w, "W": sp.diag(*w), "H": hessian, "v": step})
    index.confirm("eq-binary-index", {r"g(\beta)": score, r"H(\beta)": hessian})
    index.confirm("eq-binary-concave")
    index.confirm("eq-binary-newton", {r"\beta_{\text{new}}": BETA - hessian.LUsolve(score)})


def test_no_term_falls_along_a_separating_direction():
    design, outcomes, direction = sp.Matrix([[1, 2], [1, 3], [1, 7]]), (0, 1, 1), sp.Matrix([-3, 1])
    for i, outcome in enumerate(outcomes):
        moved = bernoulli_logpdf(outcome, logistic(eta + t * design.row(i).dot(direction)))
        row = {"i": i + 1, "x_": design, "v": direction, "q_i": 2 * outcome - 1}
        rows.confirm("eq-binary-separation", row)
        assert sp.sign(moved.diff(t).subs({t: 0, eta: 0})) == sp.sign(
            rows.read("eq-binary-separation", row, member=0)
        )


def test_logit_terms():
    p = logistic(eta)
    names = {"p_i": p, r"\Lambda": sp.Lambda(eta, p)}
    book.confirm("eq-binary-logit", names, terms(bernoulli_logpdf(y, p)))


@pytest.mark.parametrize("outcome", [0, 1])
def test_probit_terms(outcome):
    q = 2 * outcome - 1
    names = {"q_i": q, "z_i": q * eta, "r": sp.Lambda(z, phi(z) / Phi(z))}
    book.confirm("eq-binary-probit", names, terms(bernoulli_logpdf(outcome, Phi(eta))))


def test_probit_weight_is_the_integral_of_something_positive():
    integral = sp.integrate(sp.expand((z - v) * phi(v)), (v, -sp.oo, z))
    assert same(integral.rewrite(sp.erf), z * Phi(z) + phi(z))


def test_expected_probit_weight():
    p = Phi(eta)
    mean = -p * sp.log(p).diff(eta, 2) - (1 - p) * sp.log(1 - p).diff(eta, 2)
    assert same(mean, phi(eta) ** 2 / (p * (1 - p)))


def test_average_marginal_effect_and_its_gradient():
    probabilities = (X * BETA).applyfunc(Phi)
    average = sum(probabilities[i].diff(X[i, 1]) for i in range(3)) / 3
    effects = rows.where(
        {"j": 2, "f": phi, "p_": probabilities, "h_j": sp.Lambda(tuple(BETA), average)}
    )
    effects.confirm("eq-binary-effect", {"i": 3})
    effects.confirm("eq-binary-average")
    for column in (1, 2):
        effects.confirm("eq-binary-gradient", {"l": column})


def test_marginal_effect_of_a_variable_and_its_square():
    index = c + BETA[0] * t + BETA[1] * t**2
    assert same(Phi(index).diff(t), phi(index) * (BETA[0] + 2 * BETA[1] * t))


def test_poisson_terms_with_an_exposure():
    mean = t * sp.exp(eta)
    logpdf = sp.expand_log(sp.log(sp.exp(-mean) * mean**y / sp.factorial(y)), force=True)
    residual, weight = residual_and_weight(logpdf)
    book.confirm("eq-binary-poisson", {r"\mu_i": mean.subs(t, 1)}, terms(logpdf.subs(t, 1)))
    rows.confirm("eq-binary-exposure", {"i": 1, "t_i": t, r"\mu_i": mean.subs(eta, (X * BETA)[0])})
    assert same(residual, y - mean)
    assert same(weight, mean)


def test_logit_on_one_dummy():
    n00, n01, n10, n11 = sp.symbols("n00 n01 n10 n11", positive=True)
    alpha, beta = BETA
    loglik = sum(
        ones * index - (zeros + ones) * sp.log(1 + sp.exp(index))
        for zeros, ones, index in [(n00, n01, alpha), (n10, n11, alpha + beta)]
    )
    peak = {alpha: sp.log(n01 / n00), beta: sp.log(n11 / n10) - sp.log(n01 / n00)}
    assert all(same(entry.subs(peak), 0) for entry in loglik.diff(BETA))
    information = -sp.hessian(loglik, BETA).subs(peak).applyfunc(sp.factor)
    w0, w1 = n00 * n01 / (n00 + n01), n10 * n11 / (n10 + n11)
    displayed = sp.Matrix([[w0 + w1, w1], [w1, w1]])
    assert all(map(same, information, displayed))
    assert same(displayed[0, 0] / displayed.det(), 1 / n00 + 1 / n01 + 1 / n10 + 1 / n11)


def test_terms_of_a_count_seen_as_yes_or_no():
    p = 1 - sp.exp(-mu)
    for outcome, u, w in [
        (0, -mu, mu),
        (1, mu * sp.exp(-mu) / p, mu * sp.exp(-mu) / p * (mu / p - 1)),
    ]:
        residual, weight = residual_and_weight(bernoulli_logpdf(outcome, p).subs(mu, sp.exp(eta)))
        assert same(residual.subs(eta, sp.log(mu)), u)
        assert same(weight.subs(eta, sp.log(mu)), w)
