"""Every model in reference_regressions.json, which R, statsmodels and arch computed."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal, special
from scipy.stats import norm

import mlecourse as mle

REFERENCE = json.loads(Path(__file__).with_name("reference_regressions.json").read_text())
POSITIVE = (0, None)
WORK = "nwifeinc + educ + exper + expersq + age + kidslt6 + kidsge6"
HEALTH = "lncoins + idp + lpi + fmde + physlm + disea + hlthg + hlthf + hlthp"
load = mle.datasets.load


def tobit():
    def logpdf(hours, mu, sigma):
        return np.where(hours > 0, norm.logpdf(hours, mu, sigma), norm.logcdf(-mu / sigma))

    start, bounds = {"sigma": 1000}, {"sigma": POSITIVE}
    return mle.Model(logpdf, start, bounds, data=load("mroz"), equations={"mu": WORK}).fit()


def selection():
    def logpdf(inlf, lwage, z, mu, sigma, rho):  # lwage is missing where inlf is 0
        e = (lwage - mu) / sigma
        works = norm.logpdf(e) - np.log(sigma) + norm.logcdf((z + rho * e) / np.sqrt(1 - rho**2))
        return np.where(inlf == 1, works, norm.logcdf(-z))

    start, bounds = {"sigma": 1, "rho": 0}, {"sigma": POSITIVE, "rho": (-1, 1)}
    equations = {"z": WORK, "mu": "educ + exper + expersq"}
    return mle.Model(logpdf, start, bounds, data=load("mroz"), equations=equations).fit()


def ordered(cdf):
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


def conditional_logit():
    travel = load("travel")

    def logpdf(mode, income, air, train, bus, cost, wait, air_income):
        constants = {"air": air + air_income * income, "train": train, "bus": bus, "car": 0}
        return choice(
            mode,
            {
                m: c + cost * travel[f"cost_{m}"].to_numpy() + wait * travel[f"wait_{m}"].to_numpy()
                for m, c in constants.items()
            },
        )

    names = ["air", "train", "bus", "cost", "wait", "air_income"]
    return mle.Model(logpdf, dict.fromkeys(names, 0), data=travel).fit()


def multinomial():
    def logpdf(mode, air, bus, train):
        return choice(mode, {"air": air, "bus": bus, "train": train, "car": 0})

    equations = dict.fromkeys(["air", "bus", "train"], "income + party")
    return mle.Model(logpdf, data=load("travel"), equations=equations).fit()


def zero_inflated():
    def logpdf(visits, count, zero):
        poisson = visits * count - np.exp(count) - special.gammaln(visits + 1)
        return np.where(visits == 0, np.logaddexp(zero, poisson), poisson) - np.logaddexp(0, zero)

    equations = {"count": HEALTH, "zero": HEALTH}
    return mle.Model(logpdf, data=load("rand_hie"), equations=equations).fit()


def negative_binomial():
    def logpdf(visits, eta, alpha):
        r, mu = 1 / alpha, np.exp(eta)
        ways = special.gammaln(visits + r) - special.gammaln(r) - special.gammaln(visits + 1)
        return ways + r * np.log(r / (r + mu)) + visits * np.log(mu / (r + mu))

    start, bounds = {"alpha": 1}, {"alpha": POSITIVE}
    return mle.Model(logpdf, start, bounds, data=load("rand_hie"), equations={"eta": HEALTH}).fit()


def autoregression():
    def logpdf(y, phi, mu, sigma2):
        first = norm.logpdf(y[0], mu, np.sqrt(sigma2 / (1 - phi**2)))
        return np.r_[first, norm.logpdf(y[1:], mu + phi * (y[:-1] - mu), np.sqrt(sigma2))]

    data = pd.DataFrame({"y": 400 * np.diff(np.log(load("us_macro")["realgdp"]))})
    bounds = {"phi": (-1, 1), "sigma2": POSITIVE}
    return mle.Model(logpdf, {"phi": 0, "mu": 0, "sigma2": 1}, bounds, data=data).fit()


def garch():
    y = 100 * load("nyse")["price"].pct_change().dropna().to_numpy()

    def logpdf(mu, omega, alpha, beta):
        news = omega + alpha * np.r_[y.var(), (y[:-1] - mu) ** 2]
        variance = signal.lfilter([1], [1, -beta], news, zi=[beta * y.var()])[0]
        return norm.logpdf(y, mu, np.sqrt(variance))

    bounds = {"omega": POSITIVE, "alpha": (0, 1), "beta": (0, 1)}
    return mle.Model(logpdf, {"mu": 0, "omega": 1, "alpha": 0.1, "beta": 0.8}, bounds).fit()


def clustered(model, formula):
    return model(formula, load("young_men")).fit(cov="cluster", groups="man")


FITS = {
    "tobit": tobit,
    "selection": selection,
    "ordered probit": lambda: ordered(special.ndtr),
    "ordered logistic": lambda: ordered(special.expit),
    "conditional logit": conditional_logit,
    "multinomial logit": multinomial,
    "zero-inflated": zero_inflated,
    "negative binomial": negative_binomial,
    "exact AR(1)": autoregression,
    "GARCH": garch,
    "linear young_men": lambda: clustered(mle.Linear, "lwage ~ educ + exper + union + married"),
    "logit young_men": lambda: clustered(mle.Logit, "union ~ educ + exper + married"),
    "linear engel": lambda: mle.Linear("foodexp ~ income", load("engel")).fit(cov="HC3"),
}


@pytest.mark.parametrize("title", REFERENCE)
def test_entry(title):
    (make,) = [make for start, make in FITS.items() if title.startswith(start)]
    fit, entry = make(), REFERENCE[title]
    params, se = (np.array(list(entry[key].values())) for key in ("params", "se"))
    free = [name for name in fit.params.index if name not in fit.fixed][: len(params)]
    assert_allclose(fit.loglik, entry["loglik"], rtol=0, atol=1e-5)
    assert_allclose((fit.params[free] - params) / se, 0, atol=1e-3)
    # These three references take their Hessians from coarse differences.
    rough = title.startswith(("GARCH", "exact", "zero"))
    assert_allclose(fit.se[free], se, rtol=2e-3 if rough else 1e-4)
