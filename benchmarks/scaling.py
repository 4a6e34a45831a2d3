"""Time and memory as the rows and the regressors grow."""

import tracemalloc
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import mlecourse as mle
from benchmarks.timing import heading, regression_data, row, seconds, show


def scaling(columns: int) -> None:
    """Fit 1 and 10 million rows. The peak counts the data and everything the fit allocates."""
    heading("model", "1 million rows", "10 million rows", "ratio", "peak memory / data")
    small, large = regression_data(1_000_000, columns), regression_data(10_000_000, columns)
    for model, outcome in [
        (mle.Linear, "real"),
        (mle.Logit, "binary"),
        (mle.Probit, "binary"),
        (mle.PoissonRegression, "count"),
    ]:
        times = [min(_time(model, y[outcome], X) for _ in range(2)) for y, X in (small, large)]
        y, X = large
        tracemalloc.start()
        _time(model, y[outcome], X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        data = X.memory_usage().sum() + y[outcome].nbytes
        ratios = f"{times[1] / times[0]:.1f}", f"{1 + peak / data:.1f}"
        row(model.__name__, *map(show, times), *ratios)


def _time(model: Any, y: pd.Series, X: pd.DataFrame) -> float:
    return seconds(lambda: model(y, X).fit().confint(method="wald"))


def equations() -> None:
    """Fit a typed Tobit at several sizes, and time what a user goes on to ask of it."""
    works = (
        "fit",
        "effects",
        "clustered fit",
        "LR test",
        "a point of a profile",
        "a bootstrap refit",
    )
    heading("rows × regressors", *works, "peak memory / data")
    for rows, columns in [(10_000, 5), (10_000, 50), (1_000_000, 5), (1_000_000, 50)]:
        row(f"{rows:,} × {columns}", *_tobit_costs(rows, columns))


def _tobit_costs(rows: int, columns: int) -> list[str]:
    y, X = regression_data(rows, columns)
    data = X.assign(y=y["real"].clip(lower=0), group=np.arange(rows) % 500)

    def logpdf(y: Any, mu: Any, sigma: Any) -> Any:
        z = (y - mu) / sigma
        return np.where(
            y > 0, -(z**2) / 2 - np.log(sigma * np.sqrt(2 * np.pi)), special.log_ndtr(z)
        )

    def tobit(**options: Any) -> mle.Fit:
        start, bounds, terms = {"sigma": 1}, {"sigma": (0, None)}, " + ".join(X)
        return mle.Model(logpdf, start, bounds, data=data, equations={"mu": terms}).fit(**options)

    tracemalloc.start()
    fit = tobit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    times = [
        seconds(tobit),
        seconds(lambda: fit.marginal_effects(of=lambda mu, sigma: special.ndtr(mu / sigma))),
        seconds(lambda: tobit(cov="cluster", groups="group")),
        seconds(lambda: fit.test("mu.x0 = 0")),
        seconds(lambda: fit.profile("sigma", fit.params["sigma"] + 2 * fit.se["sigma"])),
        seconds(lambda: fit.confint(0.2, "bootstrap", reps=2, rng=1)) / 2,
    ]
    return [*map(show, times), f"{1 + peak / data.memory_usage().sum():.1f}"]
