"""The likelihood chapter's equations, held against what follows from its densities."""

from itertools import product

import sympy as sp
from equations import Notation, same

p, mu, theta, c, n, S, T = sp.symbols("p mu theta c n S T", positive=True)
x = sp.Symbol("x", integer=True, nonnegative=True)
COUNTS = sp.symbols("x1:5", integer=True, nonnegative=True)
SAMPLE = {n: len(COUNTS), S: sum(COUNTS)}

BERNOULLI = p**x * (1 - p) ** (1 - x)
# The log density is linear in x, so n observations act as n copies of their mean.
BERNOULLI_LOGLIK = sp.expand(n * sp.expand_log(sp.log(BERNOULLI), force=True).subs(x, S / n))
POISSON = sp.exp(-mu) * mu**x / sp.factorial(x)
POISSON_LOGLIK = sp.expand(n * sp.expand_log(sp.log(POISSON * sp.factorial(x))).subs(x, S / n))
FACTORIALS = sp.prod(sp.factorial(count) for count in COUNTS)

book = Notation(p, mu, x, n, S, {r"\bar x": S / n})
bernoulli = book.where({r"\ell": sp.Lambda(p, BERNOULLI_LOGLIK)})
poisson = book.where({r"\ell": sp.Lambda(mu, POISSON_LOGLIK)})  # without the factorials
sample = book.where({"x_": COUNTS, "n": len(COUNTS), "S": sum(COUNTS)})


def likelihood(density, sample=COUNTS):
    return sp.prod(density.subs(x, value) for value in sample)


def standard_error(loglik, parameter):
    return 1 / sp.sqrt(-loglik.diff(parameter, 2).subs(parameter, S / n))


def test_bernoulli_density_and_variance():
    book.confirm("eq-likelihood-bernoulli-density", {"f(x;p)": BERNOULLI})
    no, yes = BERNOULLI.subs(x, 0), BERNOULLI.subs(x, 1)
    assert (no, yes) == (1 - p, p)
    assert same(no * (0 - p) ** 2 + yes * (1 - p) ** 2, p * (1 - p))


def test_likelihood_of_the_ten_women():
    answers = [1, 1, 0, 1, 0, 1, 1, 1, 0, 1]
    book.confirm("eq-likelihood-ten", {"L(p)": likelihood(BERNOULLI, answers)})


def test_lists_with_the_same_total_add_up_to_the_binomial():
    for s in (0, 2, 9):
        lists = (answers for answers in product([0, 1], repeat=10) if sum(answers) == s)
        total = sum(likelihood(BERNOULLI, answers) for answers in lists)
        book.confirm("eq-likelihood-binomial", {"s": s, r"\Pr(S = s)": total})


def test_bernoulli_likelihood_and_its_logarithm():
    sample.confirm("eq-likelihood-bernoulli", {"L(p)": likelihood(BERNOULLI)})
    bernoulli.confirm("eq-likelihood-bernoulli-loglik")
    assert same(sp.log(likelihood(BERNOULLI)), BERNOULLI_LOGLIK.subs(SAMPLE))


def test_bernoulli_score_has_one_root():
    (root,) = sp.solve(BERNOULLI_LOGLIK.diff(p), p)
    bernoulli.confirm("eq-likelihood-bernoulli-score")
    bernoulli.confirm("eq-likelihood-bernoulli-mle", {r"\hat p": root})


def test_bernoulli_curvature_and_standard_error():
    loglik = sp.Lambda(p, BERNOULLI_LOGLIK.subs(n, S + T))  # T failures
    se = standard_error(BERNOULLI_LOGLIK, p).subs(S, n * p)
    book.confirm("eq-likelihood-bernoulli-curvature", {r"\ell": loglik, "n": S + T})
    book.confirm("eq-likelihood-bernoulli-se", {r"\hat p": p, r"se(\hat p)": se})
    assert same(se**-2, n / p + n / (1 - p))


def test_unanimous_samples_have_no_stationary_point():
    score = BERNOULLI_LOGLIK.diff(p)
    assert same(score.subs({S: 0, n: 3}), -3 / (1 - p))
    assert sp.solve(score.subs(S, 0), p) == sp.solve(score.subs(S, n), p) == []


def test_parabola_drops_by_a_half_at_one_standard_error():
    drop = POISSON_LOGLIK.subs(mu, S / n + c) - POISSON_LOGLIK.subs(mu, S / n)
    (step,) = sp.solve(drop.series(c, 0, 3).removeO() + sp.S.Half, c)
    poisson.confirm("eq-likelihood-se", {r"\hat\theta": S / n, r"se(\hat\theta)": step})


def test_poisson_mean_and_variance_are_both_mu():
    t = sp.Symbol("t", positive=True)
    generating = sp.summation(sp.exp(-mu) * (mu * t) ** x / sp.factorial(x), (x, 0, sp.oo))
    total, mean, falling = (generating.diff(t, order).subs(t, 1) for order in range(3))
    assert same(total, 1)
    assert same(mean, mu)
    assert same(falling + mean - mean**2, mu)


def test_poisson_likelihood_and_its_logarithm():
    joint = likelihood(POISSON)
    book.confirm("eq-likelihood-poisson-density", {r"f(x;\mu)": POISSON})
    sample.confirm("eq-likelihood-poisson", {r"L(\mu)": joint, r"\cdots": sp.factorial(COUNTS[2])})
    sample.confirm("eq-likelihood-poisson-loglik", {r"\ell(\mu)": sp.log(joint)})


def test_poisson_score_curvature_and_standard_error():
    (root,) = sp.solve(POISSON_LOGLIK.diff(mu), mu)
    at_peak = poisson.where({r"\hat\mu": root, r"se(\hat\mu)": standard_error(POISSON_LOGLIK, mu)})
    poisson.confirm("eq-likelihood-poisson-score")
    poisson.confirm("eq-likelihood-poisson-curvature")
    at_peak.confirm("eq-likelihood-poisson-mle")
    at_peak.confirm("eq-likelihood-poisson-se")


def test_poisson_likelihood_of_zeros_only_falls():
    assert likelihood(POISSON, [0] * 5) == sp.exp(-5 * mu)
    assert POISSON_LOGLIK.subs(S, 0).diff(mu) == -n


def test_maximising_over_the_probability_of_zero_agrees_with_invariance():
    q = sp.Symbol("q", positive=True)
    assert POISSON.subs(x, 0) == sp.exp(-mu)
    assert sp.solve(POISSON_LOGLIK.subs(mu, -sp.log(q)).diff(q), q) == [sp.exp(-S / n)]


def test_probability_of_two_or_more():
    assert same(sp.summation(POISSON, (x, 2, sp.oo)), 1 - sp.exp(-mu) - mu * sp.exp(-mu))


def test_town_totals_change_the_likelihood_only_by_a_constant():
    towns = [(1, 2), (9, 10), (0, 3)]
    joint = sp.prod(sp.binomial(m, s) * p**s * (1 - p) ** (m - s) for s, m in towns)
    constant = sum(sp.log(sp.binomial(m, s)) for s, m in towns)
    assert same(joint, sp.exp(constant + BERNOULLI_LOGLIK.subs({S: 10, n: 15})))


def test_unequal_exposures():
    years = sp.symbols("t1:5", positive=True)
    drivers = list(zip(COUNTS, years, strict=True))
    joint = sp.prod(POISSON.subs({x: count, mu: theta * t}) for count, t in drivers)
    constant = sum(count * sp.log(t) for count, t in drivers) - sp.log(FACTORIALS)
    loglik = -theta * T + S * sp.log(theta)
    assert same(joint / sp.exp(loglik.subs({T: sum(years), S: sum(COUNTS)}) + constant), 1)
    assert same(loglik.diff(theta), -T + S / theta)
    assert sp.solve(loglik.diff(theta), theta) == [S / T]
    assert same(1 / sp.sqrt(-loglik.diff(theta, 2).subs(theta, S / T)), sp.sqrt(S) / T)


def test_answers_that_may_be_lies():
    yes = c * theta + (1 - c) * (1 - theta)
    loglik = BERNOULLI_LOGLIK.subs(p, yes)
    assert same(yes, (1 - c) + (2 * c - 1) * theta)
    for order in (1, 2):
        by_chain_rule = (2 * c - 1) ** order * BERNOULLI_LOGLIK.diff(p, order).subs(p, yes)
        assert sp.cancel(loglik.diff(theta, order) - by_chain_rule) == 0
    (root,) = sp.solve(loglik.diff(theta), theta)
    assert same(root, (S / n - (1 - c)) / (2 * c - 1))
