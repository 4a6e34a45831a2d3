"""The likelihoods that the book types, each fitted to what `load` returns."""

import numpy as np
import pandas as pd
from scipy import signal, special, stats

import mlecourse as mle

POSITIVE = (0, None)
WORK = "nwifeinc + educ + exper + expersq + age + kidslt6 + kidsge6"
HEALTH = "lncoins + idp + lpi + fmde + physlm + disea + hlthg + hlthf + hlthp"


def normal(x, mu=0, sigma=1):
    return -(((x - mu) / sigma) ** 2) / 2 - np.log(sigma * np.sqrt(2 * np.pi))


def tobit(load):
    def logpdf(hours, mu, sigma):
        return np.where(hours > 0, normal(hours, mu, sigma), special.log_ndtr(-mu / sigma))

    start, bounds = {"sigma": 1000}, {"sigma": POSITIVE}
    return mle.Model(logpdf, start, bounds, data=load("mroz"), equations={"mu": WORK}).fit()


def selection(load):
    def logpdf(inlf, lwage, z, mu, sigma, rho):  # lwage is missing where inlf is 0
        e = (lwage - mu) / sigma
        works = normal(e) - np.log(sigma) + special.log_ndtr((z + rho * e) / np.sqrt(1 - rho**2))
        return np.where(inlf == 1, works, special.log_ndtr(-z))

    start, bounds = {"sigma": 1, "rho": 0}, {"sigma": POSITIVE, "rho": (-1, 1)}
    equations = {"z": WORK, "mu": "educ + exper + expersq"}
    return mle.Model(logpdf, start, bounds, data=load("mroz"), equations=equations).fit()


def ordered(load, cdf):
    def logpdf(happy, eta, cut1, cut2):
        low, middle = cdf(cut1 - eta), cdf(cut2 - eta)
        answers = [happy == "not too happy", happy == "pretty happy"]
        return np.log(np.select(answers, [low, middle - low], 1 - middle))

    equation = "educ + female + regattend + C(workstat, contr.treatment('working fulltime'))"
    model = mle.Model(
        logpdf, {"cut1": -1, "cut2": 1}, data=load("happiness"), equations={"eta": equation}
    )
    return model.fit(fixed={"eta.const": 0})


def choice(mode, utilities):
    chosen = np.select([mode == name for name in utilities], list(utilities.values()))
    return chosen - np.log(sum(np.exp(v) for v in utilities.values()))


def conditional_logit(load):
    travel = {name: column.to_numpy() for name, column in load("travel").items()}

    def logpdf(mode, income, air, train, bus, cost, wait, air_income):
        constants = {"air": air + air_income * income, "train": train, "bus": bus, "car": 0}
        return choice(
            mode,
            {
                m: c + cost * travel[f"cost_{m}"] + wait * travel[f"wait_{m}"]
                for m, c in constants.items()
            },
        )

    names = ["air", "train", "bus", "cost", "wait", "air_income"]
    return mle.Model(logpdf, dict.fromkeys(names, 0), data=travel).fit()


def multinomial(load):
    def logpdf(mode, air, bus, train):
        return choice(mode, {"air": air, "bus": bus, "train": train, "car": 0})

    equations = dict.fromkeys(["air", "bus", "train"], "income + party")
    return mle.Model(logpdf, data=load("travel"), equations=equations).fit()


def zero_inflated(load):
    def logpdf(visits, count, zero):
        poisson = visits * count - np.exp(count) - special.gammaln(visits + 1)
        return np.where(visits == 0, np.logaddexp(zero, poisson), poisson) - np.logaddexp(0, zero)

    equations = {"count": HEALTH, "zero": HEALTH}
    return mle.Model(logpdf, data=load("rand_hie"), equations=equations).fit()


def negative_binomial(load):
    def logpdf(visits, eta, alpha):
        r, mu = 1 / alpha, np.exp(eta)
        ways = special.gammaln(visits + r) - special.gammaln(r) - special.gammaln(visits + 1)
        return ways + r * np.log(r / (r + mu)) + visits * np.log(mu / (r + mu))

    start, bounds = {"alpha": 1}, {"alpha": POSITIVE}
    return mle.Model(logpdf, start, bounds, data=load("rand_hie"), equations={"eta": HEALTH}).fit()


def autoregression(load):
    def logpdf(y, phi, mu, sigma2):
        first = normal(y[0], mu, np.sqrt(sigma2 / (1 - phi**2)))
        return np.r_[first, normal(y[1:], mu + phi * (y[:-1] - mu), np.sqrt(sigma2))]

    data = pd.DataFrame({"y": 400 * np.diff(np.log(load("us_macro")["realgdp"]))})
    bounds = {"phi": (-1, 1), "sigma2": POSITIVE}
    return mle.Model(logpdf, {"phi": 0, "mu": 0, "sigma2": 1}, bounds, data=data).fit()


def garch(load):
    y = 100 * load("nyse")["price"].pct_change().dropna().to_numpy()

    def logpdf(mu, omega, alpha, beta):
        news = omega + alpha * np.r_[y.var(), (y[:-1] - mu) ** 2]
        variance = signal.lfilter([1], [1, -beta], news, zi=[beta * y.var()])[0]
        return normal(y, mu, np.sqrt(variance))

    bounds = {"omega": POSITIVE, "alpha": (0, 1), "beta": (0, 1)}
    return mle.Model(logpdf, {"mu": 0, "omega": 1, "alpha": 0.1, "beta": 0.8}, bounds).fit()


def weibull(load):
    def logpdf(duration, rate, shape):
        z = rate * duration
        return np.log(shape * rate) + (shape - 1) * np.log(z) - z**shape

    start = {"rate": 1, "shape": 1}
    return mle.Model(logpdf, start, dict.fromkeys(start, POSITIVE), data=load("strikes")).fit()


def truncated(load):
    def logpdf(hours, mu, sigma):
        return normal(hours, mu, sigma) - special.log_ndtr(mu / sigma)

    data, equations = load("mroz").query("hours > 0"), {"mu": "educ + exper"}
    return mle.Model(
        logpdf, {"sigma": 1000}, {"sigma": POSITIVE}, data=data, equations=equations
    ).fit()


def nested_logit(load):
    travel = load("travel")
    modes = ["air", "train", "bus", "car"]
    costs, waits = (travel[[f"{x}_{m}" for m in modes]].to_numpy() for x in ("cost", "wait"))
    chosen = travel["mode"].to_numpy(str)[:, None] == modes

    def logpdf(air, train, bus, cost, wait, lam):
        v = np.array([air, train, bus, 0]) + cost * costs + wait * waits
        inclusive = np.logaddexp.reduce(v[:, 1:] / lam, axis=1)
        ground = v[:, 1:] / lam + ((lam - 1) * inclusive)[:, None]
        return np.c_[v[:, 0], ground][chosen] - np.logaddexp(v[:, 0], lam * inclusive)

    start = dict.fromkeys(["air", "train", "bus", "cost", "wait"], 0) | {"lam": 1}
    return mle.Model(logpdf, start, {"lam": POSITIVE}).fit()


def hurdle(load):
    def logpdf(visits, zero, count):
        mu = np.exp(count)
        positive = visits * count - mu - special.gammaln(visits + 1) - np.log(1 - np.exp(-mu))
        return np.where(visits == 0, zero, positive) - np.logaddexp(0, zero)

    equations = {"zero": "disea", "count": "disea"}
    return mle.Model(logpdf, data=load("rand_hie"), equations=equations).fit()


def cauchy(load):
    x = np.array([-5.2, -4.6, 1.9, 2.3, 2.4, 3.1, 3.5, 4.0])
    return mle.Model(lambda centre: stats.cauchy.logpdf(x, centre), {"centre": -5}).fit()


def two_kinds(load):
    def logpdf(visits, share, light, heavy):
        a, b = (1 - share) * (1 - light) * light**visits, share * (1 - heavy) * heavy**visits
        return np.log(a + b)

    table = load("rand_hie")["visits"].value_counts().reset_index()
    start = {"share": 0.5, "light": 0.5, "heavy": 0.9}
    return mle.Model(logpdf, start, dict.fromkeys(start, (0, 1)), data=table, weights="count").fit()
