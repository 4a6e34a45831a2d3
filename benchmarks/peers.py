"""The package against statsmodels and SciPy, on the same inputs."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special, stats
from statsmodels.base.model import GenericLikelihoodModel

import mlecourse as mle
from benchmarks.timing import heading, median_seconds, regression_data, report, seconds

COLUMNS = ("work", "mlecourse", "peer", "ratio", "target")
REPLICATES = 10_000
PEER_SETTINGS: dict[str, dict[str, Any]] = {
    "Newton": {"method": "newton"},
    "BFGS": {"method": "bfgs"},
    "tight BFGS": {"method": "bfgs", "gtol": 1e-8},
    "Nelder-Mead": {"method": "nm"},
    "tight Nelder-Mead": {"method": "nm", "xtol": 1e-7, "ftol": 1e-12},
}


def fits(sizes: list[int], columns: int) -> None:
    """Fit and find intervals. Both sides start from the same DataFrame and add a constant."""
    heading(*COLUMNS, "ratio if the peer's constant is free")
    for rows in sizes:
        y, X = regression_data(rows, columns)
        for model, peer, outcome in [
            (mle.Linear, sm.OLS, y["real"]),
            (mle.Logit, sm.Logit, y["binary"]),
            (mle.Probit, sm.Probit, y["binary"]),
            (mle.PoissonRegression, sm.Poisson, y["count"]),
        ]:
            works = [
                partial(_our_intervals, model, outcome, X),
                partial(_their_intervals, peer, outcome, X, sm.add_constant),
                partial(_their_intervals, peer, outcome, sm.add_constant(X), lambda X: X),
            ]
            np.testing.assert_allclose(works[0](), works[1](), rtol=1e-6)
            ours, theirs, prepared = median_seconds(*works)
            target = 2 if rows >= 100_000 else 1
            report(
                f"{model.__name__}, {rows:,} rows", ours, theirs, target, f"{prepared / ours:.1f}x"
            )


def _our_intervals(model: Any, y: pd.Series, X: pd.DataFrame) -> Any:
    table = model(y, X).fit().confint(method="exact" if model is mle.Linear else "wald")
    return table.to_numpy()[: X.shape[1] + 1]


def _their_intervals(model: Any, y: pd.Series, X: pd.DataFrame, prepare: Any) -> Any:
    options = {} if model is sm.OLS else {"disp": 0}
    return model(y, prepare(X)).fit(**options).conf_int().to_numpy()


def papers() -> None:
    """Time what a term paper goes on to ask: formulas, clusters, effects and the bootstrap."""
    heading(*COLUMNS)
    men = mle.datasets.load("young_men")
    y, X = regression_data(100_000, 20)
    made_up = X.assign(y=y["binary"], man=np.arange(len(X)) % 1000, kind=np.arange(len(X)) % 7)
    for label, model, formula, data in [
        ("young men", mle.Linear, "lwage ~ educ + exper + I(exper**2) + C(year)", men),
        ("a dummy for each man", mle.Linear, "lwage ~ union + C(year) + C(man)", men),
        ("100,000 × 27", mle.Logit, f"y ~ {' + '.join(X)} + I(x0**2) + C(kind)", made_up),
    ]:
        name = "x1" if data is made_up else formula.split()[2]
        ours, theirs = (partial(f, model, formula, data, name) for f in (_our_error, _their_error))
        _versus(f"formula and clusters, {model.__name__}, {label}", ours, theirs)

    mroz = mle.datasets.load("mroz")
    work = mroz[["nwifeinc", "educ", "exper", "expersq", "age", "kidslt6", "kidsge6"]]
    _effects("Mroz", mroz["inlf"], work)
    _effects("100,000 × 20", y["binary"], X)

    outcome, design = mroz["inlf"].to_numpy(), sm.add_constant(work).to_numpy()
    fit, rng = mle.Probit(mroz["inlf"], work).fit(), np.random.default_rng(0)

    def loop() -> Any:
        samples, start = rng.integers(len(work), size=(999, len(work))), fit.params.to_numpy()
        refits = [sm.Probit(outcome[i], design[i]).fit(start, disp=0).params for i in samples]
        return np.ptp(np.quantile(refits, [0.025, 0.975], axis=0), axis=0)

    # The two sides draw different samples, so the widths agree to within simulation error.
    _versus(
        "bootstrap, Probit, Mroz",
        lambda: np.ptp(fit.confint(method="bootstrap", rng=1).to_numpy(), axis=1),
        loop,
        rtol=0.2,
    )


def _our_error(model: Any, formula: str, data: pd.DataFrame, name: str) -> float:
    return float(model(formula, data).fit(cov="cluster", groups="man").se[name])


def _their_error(model: Any, formula: str, data: pd.DataFrame, name: str) -> float:
    peer, options = (smf.ols, {}) if model is mle.Linear else (smf.logit, {"disp": 0})
    fit = peer(formula, data).fit(cov_type="cluster", cov_kwds={"groups": data["man"]}, **options)
    return float(fit.bse[name])


def _effects(label: str, y: pd.Series, X: pd.DataFrame) -> None:
    ours, theirs = mle.Probit(y, X).fit(), sm.Probit(y, sm.add_constant(X)).fit(disp=0)
    _versus(
        f"marginal effects, Probit, {label}",
        lambda: ours.marginal_effects()["se"],
        lambda: theirs.get_margeff().margeff_se,
    )


def _versus(label: str, ours: Any, theirs: Any, rtol: float = 1e-3) -> None:
    # A clustered logit of the peer's has a further factor of (n − 1)/(n − k), hence the tolerance.
    np.testing.assert_allclose(ours(), theirs(), rtol=rtol)
    our_time, their_time = median_seconds(ours, theirs, budget=1)
    report(label, our_time, their_time, target=1)


def studies(n: int) -> None:
    """Measure coverage. The peer loops over plain arrays, which is its quickest way."""
    heading(*COLUMNS)
    rng, x = np.random.default_rng(0), np.linspace(-1, 1, n)
    X = sm.add_constant(x)

    def exponential() -> Any:
        _, mean = stats.expon.fit(rng.exponential(0.5, n), floc=0)
        return stats.chi2.ppf([0.025, 0.975], 2 * n) / (2 * n * mean)

    _study(
        f"Linear, n = {n}",
        lambda: mle.Linear.simulate({"const": 1, "x1": 2, "sigma2": 1}, x, rng=1).coverage()["x1"],
        lambda: sm.OLS(1 + 2 * x + rng.standard_normal(n), X).fit().conf_int()[1],
        truth=2,
    )
    _study(
        f"Exponential, n = {n}",
        lambda: mle.Exponential.simulate({"rate": 2}, n=n, rng=1).coverage()["rate"],
        exponential,
        truth=2,
    )
    _study(
        f"Bernoulli, n = {n}",
        lambda: mle.Bernoulli.simulate({"p": 0.3}, n=n, rng=1).coverage()["p"],
        lambda: sm.stats.proportion_confint((rng.random(n) < 0.3).sum(), n, method="beta"),
        truth=0.3,
    )
    z = np.linspace(-1, 1, 4 * n)
    _newton_study(mle.Logit, sm.Logit, z, lambda: rng.random(4 * n) < special.expit(z))
    _newton_study(mle.Probit, sm.Probit, z, lambda: rng.random(4 * n) < special.ndtr(z))
    _newton_study(mle.PoissonRegression, sm.Poisson, z, lambda: rng.poisson(np.exp(z)))


def _newton_study(model: Any, peer: Any, x: Any, draw: Callable[[], Any]) -> None:
    X = sm.add_constant(x)
    _study(
        f"{model.__name__}, n = {len(x)}",
        lambda: model.simulate({"const": 0, "x1": 1}, x, rng=1).coverage(0.95, "wald")["x1"],
        lambda: peer(draw(), X).fit(disp=0).conf_int()[1],
        truth=1,
    )


def _study(
    label: str, ours: Callable[[], float], interval: Callable[[], Any], truth: float
) -> None:
    limits: list[Any] = []
    theirs = seconds(lambda: limits.extend(interval() for _ in range(REPLICATES)))
    low, high = np.transpose(limits)
    # The two sides draw different samples, so they agree to within simulation error.
    np.testing.assert_allclose(ours(), np.mean((low <= truth) & (truth <= high)), atol=0.015)
    report(f"coverage study, {label}", median_seconds(ours)[0], theirs, target=100)


def own_likelihoods() -> None:
    """Give both sides one log density and one start. The peer gets its quickest sound setting."""
    heading(*COLUMNS, "ratio if 3 digits will do")
    mroz, days = mle.datasets.load("mroz"), mle.datasets.load("strikes")["duration"].to_numpy()
    names = ["const", "nwifeinc", "educ", "exper", "expersq", "age", "kidslt6", "kidsge6"]
    X, signs = mroz.assign(const=1.0)[names].to_numpy(), 2 * mroz["inlf"].to_numpy() - 1

    def probit(beta: Any) -> Any:
        return special.log_ndtr(signs * (X @ beta))

    def weibull(theta: Any) -> Any:
        rate, shape = theta
        return np.log(rate * shape) + (shape - 1) * np.log(rate * days) - (rate * days) ** shape

    _own("Mroz probit", probit, dict.fromkeys(names, 0.0), None)
    positive = dict.fromkeys(["rate", "shape"], (0, None))
    _own("Weibull from (1, 1)", weibull, {"rate": 1.0, "shape": 1.0}, positive)
    _own("Weibull from the exponential", weibull, {"rate": 1 / days.mean(), "shape": 1.0}, positive)


def _own(label: str, logpdf: Any, start: dict[str, float], bounds: Any) -> None:
    observations = np.zeros(len(logpdf(np.array(list(start.values())))))

    class Peer(GenericLikelihoodModel):
        def loglikeobs(self, params: Any) -> Any:
            return logpdf(params)

    def ours() -> Any:
        fit = mle.Model(lambda **p: logpdf(np.array(list(p.values()))), start, bounds).fit()
        return [fit.params, fit.se]

    def theirs(setting: str) -> Any:
        peer = Peer(observations, extra_params_names=list(start))
        fit = peer.fit(list(start.values()), maxiter=5000, disp=0, **PEER_SETTINGS[setting])
        return [fit.params, fit.bse]

    def quickest(estimates: float, errors: float) -> str:
        """Return the peer's quickest setting among those that agree with us this closely."""
        sound = []
        for setting in PEER_SETTINGS:
            with suppress(ValueError):  # a singular Hessian, or none
                gaps = np.abs(np.divide(theirs(setting), ours()) - 1).max(axis=1)
                if (gaps < [estimates, errors]).all():
                    sound.append(setting)
        return sound[int(np.argmin(median_seconds(*(partial(theirs, s) for s in sound))))]

    close, rough = quickest(1e-6, 1e-4), quickest(1e-3, 1e-3)
    times = median_seconds(ours, partial(theirs, close), partial(theirs, rough))
    report(f"Model, {label} (peer: {close})", times[0], times[1], 1, f"{times[2] / times[0]:.1f}x")


def cold_start() -> None:
    """Start Python, import, and fit once."""
    heading(*COLUMNS)
    y, x = "[1, 3, 2, 5]", "[1, 2, 3, 4]"
    scripts = [
        f"import mlecourse as mle; mle.Linear({y}, {x}).fit().confint()",
        f"import statsmodels.api as sm; sm.OLS({y}, sm.add_constant({x})).fit().conf_int()",
    ]
    runs = [partial(subprocess.run, [sys.executable, "-c", code], check=True) for code in scripts]
    ours, theirs = median_seconds(*runs, budget=12)
    report("start Python, import, first fit", ours, theirs, target=2)
