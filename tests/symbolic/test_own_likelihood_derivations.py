"""The equations of chapter 9, held against what follows from the survival function."""

import sympy as sp
from equations import Notation, same

lam, a, x, t, b, delta, D, S = sp.symbols("lambda a x t b delta D S", positive=True)
theta = sp.Symbol("theta", real=True)
SAMPLE = sp.symbols("x1:4", positive=True)
n = len(SAMPLE)

SURVIVAL = sp.exp(-((lam * x) ** a))
DENSITY = -SURVIVAL.diff(x)
HAZARD = DENSITY / SURVIVAL


def log(expression):
    return sp.expand_log(sp.log(expression))


def total(term):
    return sum(term.subs(x, value) for value in SAMPLE)


u, z = sp.log(lam * x), (lam * x) ** a
LOGLIK = total(log(DENSITY))

book = Notation(lam, a, x, delta, D, S, theta)
sample = book.where(
    {"n": n, "x_": SAMPLE, r"\ell": sp.Lambda((lam, a), LOGLIK)},
    {"u_": [u.subs(x, value) for value in SAMPLE], "z_": [z.subs(x, value) for value in SAMPLE]},
)


def test_density_and_hazard():
    book.confirm("eq-own-survival", {r"\Pr(X > x)": SURVIVAL})
    book.confirm("eq-own-density", {r"f(x;\lambda,a)": DENSITY})
    book.confirm("eq-own-hazard", {"h(x)": HAZARD})
    assert same(HAZARD.subs(a, 1), lam)
    assert same(HAZARD.subs(x, 2 * x) / HAZARD, 2 ** (a - 1))
    assert same(SURVIVAL.subs(x, t ** (1 / a) / lam), sp.exp(-t))


def test_loglikelihood_score_and_hessian():
    sample.confirm("eq-own-loglik")
    sample.confirm("eq-own-score")
    sample.confirm("eq-own-hessian")


def test_best_rate_and_profile():
    best = sample.read("eq-own-rate")
    sample.confirm("eq-own-rate", {r"\tilde\lambda(a)": best})
    assert same(LOGLIK.diff(lam).subs(lam, best), 0)

    profile = LOGLIK.subs(lam, best)
    weights = [value**a / total(x**a) for value in SAMPLE]
    logs = [sp.log(value) for value in SAMPLE]
    m = sp.Matrix(weights).dot(logs)
    v = sp.Matrix(weights).dot([(value - m) ** 2 for value in logs])
    profiled = sample.where({r"\ell_p": sp.Lambda(a, profile), "m(a)": m, "v(a)": v})
    profiled.confirm("eq-own-profile")
    profiled.confirm("eq-own-profile-score")
    profiled.confirm("eq-own-profile-curvature")
    assert same(profile.diff(a).subs(dict.fromkeys(SAMPLE, x)), n / a)


def test_newton_step_and_its_gain():
    g, s = sp.Matrix(sp.symbols("g1:3")), sp.Matrix(sp.symbols("s1:3"))
    first, cross, second = sp.symbols("h1:4")
    H = sp.Matrix([[first, cross], [cross, second]])
    gain = g.dot(s) + s.dot(H * s) / 2
    top = sp.solve(gain.diff(s), list(s))
    assert same(gain.subs(top), g.dot(s.subs(top)) / 2)

    def step(start, to, score, hessian):
        here = {r"\theta_r": start, r"g(\theta_r)": score, r"H(\theta_r)": hessian}
        return here | {r"\theta_{r+1}": start + to}

    (along,) = sp.solve(gain.subs(s[1], 0).diff(s[0]), s[0])
    book.confirm("eq-own-newton", step(theta, along, g[0], first))
    book.confirm("eq-own-newton-vector", step(sp.Matrix([lam, a]), s.subs(top), g, H))


def test_central_differences():
    quartic = sum(c * theta**power for power, c in enumerate(sp.symbols("c0:5")))
    book.confirm("eq-own-difference", {r"\ell": sp.Lambda(theta, quartic), r"\approx": same})

    surface = sp.Lambda((x, t), x**2 * t**2 + 3 * x * t + x**3)
    signs = {"+": 1, "-": -1}
    corners = {
        rf"\ell_{{{one}{other}}}": surface(x + signs[one] * delta, t + signs[other] * b)
        for one in signs
        for other in signs
    }
    steps = {r"\delta_j": delta, r"\delta_l": b, r"\approx": same}
    book.confirm("eq-own-cross", {"H_{jl}": surface(x, t).diff(x, t)}, corners, steps)


# The second spell is censored.
CENSORED = sp.prod(f.subs(x, v) for f, v in zip((DENSITY, SURVIVAL, DENSITY), SAMPLE, strict=True))


def test_censored_likelihood():
    spells = sample.where(
        {"t_": SAMPLE, "d_": (1, 0, 1), r"L(\theta)": CENSORED, r"\ell(\theta)": log(CENSORED)},
        {"f": sp.Lambda((x, theta), DENSITY), "h": sp.Lambda((x, theta), HAZARD)},
        {"X": x, r"\Pr": lambda event, _: SURVIVAL.subs(x, event.lts) if event.gts == x else 0},
    )
    spells.confirm("eq-own-censored")
    spells.confirm("eq-own-censored-loglik")
    for d in (0, 1):
        contribution = log(DENSITY**d * SURVIVAL ** (1 - d))
        assert same(contribution, d * (sp.log(a * lam) + (a - 1) * u) - z)


def test_censored_exponential():
    loglik = D * sp.log(lam) - lam * S
    assert same(log(CENSORED.subs(a, 1)), loglik.subs({D: 2, S: sum(SAMPLE)}))
    assert same(loglik.diff(lam), D / lam - S)
    assert same(loglik.diff(lam, 2), -D / lam**2)
    (root,) = sp.solve(loglik.diff(lam), lam)
    se = 1 / sp.sqrt(-loglik.diff(lam, 2).subs(lam, root))
    book.confirm("eq-own-censored-mle", {r"\hat\lambda": root, r"se(\hat\lambda)": se})
    assert same(loglik.subs(lam, D / S), D * sp.log(D / S) - D)


def test_median_remaining_duration():
    end = ((lam * t) ** a + sp.log(2)) ** (1 / a) / lam
    assert same(SURVIVAL.subs(x, end) / SURVIVAL.subs(x, t), sp.S.Half)


def test_cauchy_derivatives():
    e = x - theta
    log_density = -sp.log(sp.pi * (1 + e**2))
    assert sp.cancel(log_density.diff(theta) - 2 * e / (1 + e**2)) == 0
    assert sp.cancel(log_density.diff(theta, 2) - 2 * (e**2 - 1) / (1 + e**2) ** 2) == 0


def test_late_entry():
    log_ends = sp.Symbol("log_ends")
    loglik = D * sp.log(a) + D * a * sp.log(lam) + (a - 1) * log_ends - lam**a * S
    one_spell = {D: 1, log_ends: sp.log(x), S: x**a - b**a}
    assert same(log(DENSITY) - log(SURVIVAL.subs(x, b)), loglik.subs(one_spell))
    best = (D / S) ** (1 / a)
    assert same(loglik.diff(lam), D * a / lam - a * lam ** (a - 1) * S)
    assert same(loglik.diff(lam).subs(lam, best), 0)
    assert same(loglik.subs(lam, best), D * sp.log(a) + D * sp.log(D / S) + (a - 1) * log_ends - D)
