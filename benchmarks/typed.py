"""Likelihoods that a student types, against the models that statsmodels wrote by hand.

Each side starts from the same DataFrame and its own default start, and ends with estimates and
standard errors. The peer has a row for each of its quick optimisers.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import mlecourse as mle
from benchmarks.timing import heading, median_seconds, regression_data, report, row

POSITIVE = (0, None)
# Estimates, then standard errors, in the same order on both sides.
Answer = Callable[..., Any]


def negative_binomial(y: Any, eta: Any, alpha: Any) -> Any:
    r, mu = 1 / alpha, np.exp(eta)
    ways = special.gammaln(y + r) - special.gammaln(r) - special.gammaln(y + 1)
    return ways + r * np.log(r / (r + mu)) + y * np.log(mu / (r + mu))


def zero_inflated(y: Any, zero: Any, count: Any) -> Any:
    pi, poisson = special.expit(zero), y * count - np.exp(count) - special.gammaln(y + 1)
    return np.where(y == 0, np.log(pi + (1 - pi) * np.exp(poisson)), np.log(1 - pi) + poisson)


def ordered_probit(y: Any, eta: Any, cut1: Any, cut2: Any) -> Any:
    cuts = np.array([-np.inf, cut1, cut2, np.inf])
    return np.log(special.ndtr(cuts[y + 1] - eta) - special.ndtr(cuts[y] - eta))


def multinomial(y: Any, b: Any, c: Any, d: Any) -> Any:
    return (
        (y == 1) * b + (y == 2) * c + (y == 3) * d - np.log(1 + np.exp(b) + np.exp(c) + np.exp(d))
    )


def logit(y: Any, eta: Any) -> Any:
    return y * eta - np.log(1 + np.exp(eta))


def poisson(y: Any, eta: Any) -> Any:
    return y * eta - np.exp(eta) - special.gammaln(y + 1)


def tobit(y: Any, mu: Any, sigma: Any) -> Any:
    return np.where(y > 0, stats.norm.logpdf(y, mu, sigma), stats.norm.logcdf(-mu / sigma))


# Each model's log density, equations, start and peer.
MODELS: dict[str, tuple[Any, list[str], dict[str, float], Any]] = {
    "negative binomial": (negative_binomial, ["eta"], {"alpha": 1}, sm.NegativeBinomial),
    "zero-inflated Poisson": (zero_inflated, ["zero", "count"], {}, sm.ZeroInflatedPoisson),
    "ordered probit": (ordered_probit, ["eta"], {"cut1": -1, "cut2": 1}, OrderedModel),
    "multinomial logit": (multinomial, ["b", "c", "d"], {}, sm.MNLogit),
    "logit": (logit, ["eta"], {}, sm.Logit),
    "Poisson": (poisson, ["eta"], {}, sm.Poisson),
}


def _typed(logpdf: Any, y: Any, X: pd.DataFrame, equations: list[str], **start: float) -> Any:
    formula = " + ".join(X)
    if logpdf is ordered_probit:
        formula = f"0 + {formula}"
    bounds = {name: POSITIVE for name in start if name in ("alpha", "sigma")}
    data, formulas = X.assign(y=y), dict.fromkeys(equations, formula)
    fit = mle.Model(logpdf, start, bounds, data=data, equations=formulas).fit()
    # The peer's last threshold is the logarithm of a gap.
    return np.array([fit.params, fit.se])[:, : -1 if logpdf is ordered_probit else None]


def _by_hand(peer: Any, y: Any, X: pd.DataFrame, method: str) -> Any:
    X = X if peer is OrderedModel else sm.add_constant(X)
    model = peer(y, X, exog_infl=X) if peer is sm.ZeroInflatedPoisson else peer(y, X)
    fit = model.fit(method=method, maxiter=1000, disp=0)
    answer = np.array([np.ravel(fit.params, "F"), np.ravel(fit.bse, "F")])
    return answer[:, : -1 if peer is OrderedModel else None]


def _spelled_out(y: Any, X: pd.DataFrame) -> Any:
    X = sm.add_constant(X)
    y, matrix = np.asarray(y), X.to_numpy()

    def logpdf(sigma: float, **beta: float) -> Any:
        return tobit(y, matrix @ list(beta.values()), sigma)

    start = dict.fromkeys(X, 0.0) | {"sigma": y.std()}
    fit = mle.Model(logpdf, start, {"sigma": POSITIVE}).fit()
    return np.array([fit.params, fit.se])


def _book_data() -> Iterator[tuple[str, Any, pd.DataFrame]]:
    rand, happiness, mroz = map(mle.datasets.load, ["rand_hie", "happiness", "mroz"])
    health = rand[["lncoins", "idp", "lpi", "fmde", "physlm", "disea", "hlthg", "hlthf", "hlthp"]]
    answers = happiness.pop("happy").map({"not too happy": 0, "pretty happy": 1, "very happy": 2})
    dummies = pd.get_dummies(happiness, drop_first=True, dtype=float)
    work = ["nwifeinc", "educ", "exper", "expersq", "age", "kidslt6", "kidsge6"]
    yield "negative binomial", rand["visits"], health
    yield "zero-inflated Poisson", rand["visits"], health
    yield (
        "ordered probit",
        answers,
        dummies.rename(columns=lambda n: "".join(filter(str.isalpha, n))),
    )
    yield "multinomial logit", pd.Series(np.digitize(rand["visits"], [1, 3, 6])), health
    yield "Tobit", mroz["hours"], mroz[work]


def _made_up_data(rows: int, columns: int) -> Iterator[tuple[str, Any, pd.DataFrame]]:
    (y, X), rng = regression_data(rows, columns), np.random.default_rng(0)
    X = (X - X.mean()) / X.std()  # the peer's optimisers need regressors of like size
    yield (
        "negative binomial",
        pd.Series(rng.poisson((y["count"] + 1) * rng.exponential(size=rows))),
        X,
    )
    yield "zero-inflated Poisson", (y["count"] + rng.poisson(1, rows)) * (rng.random(rows) < 0.7), X
    yield "ordered probit", pd.Series(np.digitize(y["real"], [-0.5, 1])), X
    yield "multinomial logit", pd.Series(np.digitize(y["real"], [-0.5, 0.2, 1])), X
    yield "logit", y["binary"], X
    yield "Poisson", y["count"], X
    yield "Tobit", y["real"].clip(lower=0), X


def _sides(name: str, y: Any, X: pd.DataFrame) -> tuple[Answer, dict[str, Answer]]:
    if name == "Tobit":
        ours = partial(_typed, tobit, y, X, ["mu"], sigma=y.std())
        return ours, {"every coefficient spelled out": partial(_spelled_out, y, X)}
    logpdf, equations, start, peer = MODELS[name]
    ours = partial(_typed, logpdf, y, X, equations, **start)
    # These two difference their Hessians, which makes Newton's method several times the slower.
    methods = ["bfgs"] if peer in (OrderedModel, sm.ZeroInflatedPoisson) else ["bfgs", "newton"]
    return ours, {method: partial(_by_hand, peer, y, X, method) for method in methods}


def typed_likelihoods(rows: Sequence[int] = (), columns: int = 5) -> None:
    """Time the models on the book's data, or on made-up data of the given sizes."""
    heading(
        "work",
        "mlecourse",
        "peer",
        "ratio",
        "target",
        "estimates agree to (std. errors)",
        "errors agree to",
    )
    made_up = (case for count in rows for case in _made_up_data(count, columns))
    for name, y, X in made_up if rows else _book_data():
        ours, peers = _sides(name, y, X)
        estimates, errors = ours()
        for setting, theirs in peers.items():
            label = f"{name}, {len(X):,} × {X.shape[1]} (peer: {setting})"
            try:
                answer = theirs()
            except np.linalg.LinAlgError:
                answer = np.full((2, len(errors)), np.nan)
            gap = np.abs((answer[0] - estimates) / errors).max()
            if not gap < 0.02:
                row(label, "", "does not reach the peak")
                continue
            our_time, their_time = median_seconds(ours, theirs)
            gaps = gap, np.abs(answer[1] / errors - 1).max()
            report(label, our_time, their_time, 1, *(f"{gap:.0e}" for gap in gaps))
