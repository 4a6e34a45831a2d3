"""Checkers for the chapter on large samples."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import special

from mlecourse import datasets
from mlecourse.exercises import Chapter, Parameter

chapter = Chapter("07-large-samples")

Cases = Iterator[dict[str, Any]]
Pair = tuple[float, float]


def incomes(rng: np.random.Generator) -> Cases:
    yield {"x": np.round(rng.uniform(1.1, 2.2, size=6), 1), "level": 0.95}
    yield {"x": 1 + rng.pareto(rng.uniform(1.5, 3), size=400), "level": 0.9}
    yield {"x": np.append(1, 1 + rng.pareto(0.8, size=30)), "level": 0.99}


def wald(estimate: float, se: float, level: float) -> Pair:
    margin = special.ndtri((1 + level) / 2) * se
    return estimate - margin, estimate + margin


def pareto_index(x: np.ndarray) -> float:
    return 1 / np.log(x).mean()


def pareto_interval(x: np.ndarray, level: float) -> Pair:
    return wald(pareto_index(x), pareto_index(x) / np.sqrt(len(x)), level)


chapter.function(
    "large-pareto",
    "pareto_interval",
    solution=pareto_interval,
    cases=incomes,
    hint=(
        "Take the log of the density, add over the sample and differentiate twice. "
        "`stats.norm.ppf` gives normal quantiles; how much probability belongs in each tail?"
    ),
    mistakes={
        "This is the interval for an exponential rate. Look at how x enters the log density.": (
            lambda x, level: wald(1 / x.mean(), 1 / x.mean() / np.sqrt(len(x)), level)
        ),
        "This is centred on 1/θ̂. Solve the first-order condition again.": (
            lambda x, level: wald(1 / pareto_index(x), 1 / pareto_index(x) / np.sqrt(len(x)), level)
        ),
        "This uses the information in one observation. The sample has n times as much.": (
            lambda x, level: wald(pareto_index(x), pareto_index(x), level)
        ),
        "One over the information is a variance. The interval needs a standard error.": (
            lambda x, level: wald(pareto_index(x), pareto_index(x) ** 2 / len(x), level)
        ),
        "This is the standard error of x̄. That of θ̂ comes from the information.": (
            lambda x, level: wald(pareto_index(x), x.std() / np.sqrt(len(x)), level)
        ),
        "This takes the log of the sum. The log-likelihood holds the sum of the logs.": (
            lambda x, level: pareto_interval(np.full(len(x), x.sum() ** (1 / len(x))), level)
        ),
        "This quantile leaves all of 1 − level in one tail. Share it between the two.": (
            lambda x, level: pareto_interval(x, 2 * level - 1)
        ),
        "This is a 95% interval whatever the level. Compute the quantile from `level`.": (
            lambda x, level: pareto_interval(x, 0.95)
        ),
    },
    rtol=1e-4,
    atol=1e-4,  # lets 1.96 stand for the quantile, so that its own message is the one shown
)


def means_and_sizes(rng: np.random.Generator) -> Cases:
    yield {"mu": round(rng.uniform(1.3, 2), 1), "n": int(rng.integers(4, 12))}
    yield {"mu": round(rng.uniform(0.1, 0.6), 2), "n": 200}
    yield {"mu": round(rng.uniform(2.5, 3.5), 1), "n": 1}


chapter.function(
    "large-zeros",
    "zero_bound",
    solution=lambda mu, n: mu * np.exp(-2 * mu) / n,
    cases=means_and_sizes,
    hint=(
        "Find the score of one count, and then its variance. The estimator's mean is not μ, so "
        "you need the form of the bound that has m′ in it."
    ),
    mistakes={
        "This is the bound for estimating μ itself. The target is a function of μ.": (
            lambda mu, n: mu / n
        ),
        "This uses n/μ², an exponential's information. Find the variance of the Poisson score.": (
            lambda mu, n: mu**2 * np.exp(-2 * mu) / n
        ),
        "The slope of the function enters the bound squared.": lambda mu, n: mu * np.exp(-mu) / n,
        "This squares the exponent. To square exp(−μ), double the exponent.": (
            lambda mu, n: mu * np.exp(-(mu**2)) / n
        ),
        "This multiplies by the information. More information should lower the bound.": (
            lambda mu, n: np.exp(-2 * mu) * n / mu
        ),
        "This is the variance of the share of zeros, which does not reach the bound.": (
            lambda mu, n: np.exp(-mu) * (1 - np.exp(-mu)) / n
        ),
        "This is the bound for one count. Information adds up over the sample.": (
            lambda mu, n: mu * np.exp(-2 * mu)
        ),
        "This bounds the standard deviation. The question asks about the variance.": (
            lambda mu, n: np.exp(-mu) * np.sqrt(mu / n)
        ),
        "This puts exp(−μ) into the bound for μ. A function of μ brings in its slope.": (
            lambda mu, n: np.exp(-mu) / n
        ),
    },
)


def aircraft_ratio(se: Callable[[float, np.ndarray, np.ndarray], float]) -> Pair:
    """Return the ratio of the mean gaps, and `se` of that ratio and the two samples."""
    failures = datasets.load("aircondit")
    nine, seven = (failures["hours"][failures["aircraft"] == a].to_numpy() for a in (9, 7))
    ratio = nine.mean() / seven.mean()
    return ratio, se(ratio, nine, seven)


def ratio_se(ratio: float, nine: np.ndarray, seven: np.ndarray) -> float:
    return ratio * np.sqrt(1 / len(nine) + 1 / len(seven))


def empirical_se(ratio: float, nine: np.ndarray, seven: np.ndarray) -> float:
    return ratio * np.sqrt(sum(x.var() / len(x) / x.mean() ** 2 for x in (nine, seven)))


def inverted_ratio() -> Pair:
    ratio, se = aircraft_ratio(ratio_se)
    return 1 / ratio, se / ratio**2


chapter.number(
    "large-aircraft",
    "aircraft_ratio",
    solution=lambda: aircraft_ratio(ratio_se),
    hint=(
        "The chapter gives the standard error of one exponential mean. The ratio is a function "
        "of two such means. What is the covariance of estimates from independent samples?"
    ),
    mistakes={
        "This is the ratio of the rates, or aircraft 7 over aircraft 9.": inverted_ratio,
        "This uses each sample's own variance. The exponential model ties it to the mean.": (
            lambda: aircraft_ratio(empirical_se)
        ),
        "This treats the mean of aircraft 7 as known. Both means are estimates.": (
            lambda: aircraft_ratio(lambda ratio, nine, seven: ratio / np.sqrt(len(nine)))
        ),
        "This adds two standard errors. For independent errors, it is the variances that add.": (
            lambda: aircraft_ratio(
                lambda ratio, nine, seven: ratio * (len(nine) ** -0.5 + len(seven) ** -0.5)
            )
        ),
        "The standard error of a ratio is not the ratio of the standard errors.": (
            lambda: aircraft_ratio(
                lambda ratio, nine, seven: ratio * np.sqrt(len(seven) / len(nine))
            )
        ),
        "This is the standard error of the log of the ratio. Carry it back to the ratio.": (
            lambda: aircraft_ratio(lambda ratio, nine, seven: ratio_se(1, nine, seven))
        ),
        "The second number is the variance. Take its square root.": (
            lambda: aircraft_ratio(lambda ratio, nine, seven: ratio_se(ratio, nine, seven) ** 2)
        ),
        "This treats the mean of aircraft 9 as known. Both means are estimates.": (
            lambda: aircraft_ratio(lambda ratio, nine, seven: ratio / np.sqrt(len(seven)))
        ),
        "This pools the two samples. Each mean has a standard error of its own.": (
            lambda: aircraft_ratio(
                lambda ratio, nine, seven: ratio / np.sqrt(len(nine) + len(seven))
            )
        ),
        "This is the standard error of the difference of the means, not of their ratio.": (
            lambda: aircraft_ratio(
                lambda ratio, nine, seven: np.sqrt(
                    sum(x.mean() ** 2 / len(x) for x in (nine, seven))
                )
            )
        ),
        "The slopes enter the variance squared.": (
            lambda: aircraft_ratio(lambda ratio, nine, seven: ratio_se(np.sqrt(ratio), nine, seven))
        ),
        "One variance is subtracted. A slope's sign vanishes when it is squared.": (
            lambda: aircraft_ratio(
                lambda ratio, nine, seven: ratio * np.sqrt(1 / len(nine) - 1 / len(seven))
            )
        ),
        "This takes the variance of a gap to be its mean, as for a Poisson count.": (
            lambda: aircraft_ratio(
                lambda ratio, nine, seven: (
                    ratio * np.sqrt(sum(1 / x.mean() / len(x) for x in (nine, seven)))
                )
            )
        ),
        "The slope for the denominator is wrong. The derivative of 1/b is −1/b².": (
            lambda: aircraft_ratio(
                lambda ratio, nine, seven: (
                    ratio * np.sqrt(1 / len(nine) + seven.mean() ** 2 / len(seven))
                )
            )
        ),
    },
    atol=(0, 0.0025),  # the standard error may be worked out from the rounded ratio
)


def truths_and_candidates(rng: np.random.Generator) -> Cases:
    low, high = round(rng.uniform(0.2, 0.35), 2), round(rng.uniform(0.82, 0.9), 2)
    yield {"theta0": low, "theta": high}
    yield {"theta0": high, "theta": round(rng.uniform(0.4, 0.6), 2)}
    yield {"theta0": low, "theta": low}


def average_loglik(theta: float, mean: float) -> float:
    return np.log(1 - theta) + mean * np.log(theta)


def shortfall(theta0: float, theta: float, mean: float) -> float:
    return average_loglik(theta0, mean) - average_loglik(theta, mean)


def mean_count(theta: float) -> float:
    return theta / (1 - theta)


chapter.function(
    "large-divergence",
    "divergence",
    solution=lambda theta0, theta: shortfall(theta0, theta, mean_count(theta0)),
    cases=truths_and_candidates,
    hint=(
        "The log density is linear in x, so its expectation needs only the mean of X. "
        "Which of the two parameter values decides that mean?"
    ),
    mistakes={
        "The two arguments have changed places. The expectation is taken under θ₀.": (
            lambda theta0, theta: shortfall(theta, theta0, mean_count(theta))
        ),
        "This is the expected log-likelihood M(θ). The divergence compares it with M(θ₀).": (
            lambda theta0, theta: average_loglik(theta, mean_count(theta0))
        ),
        "Each term uses its own mean, but the data come from θ₀ whichever value is tried.": (
            lambda theta0, theta: (
                average_loglik(theta0, mean_count(theta0))
                - average_loglik(theta, mean_count(theta))
            )
        ),
        "This takes θ₀ for the mean count. What is the mean of a geometric?": (
            lambda theta0, theta: shortfall(theta0, theta, theta0)
        ),
        "This uses the mean of counts that start at 1. Ours start at 0.": (
            lambda theta0, theta: shortfall(theta0, theta, 1 / (1 - theta0))
        ),
        "This is the divergence of a single yes or no. A count is a whole run of them.": (
            lambda theta0, theta: (1 - theta0) * shortfall(theta0, theta, mean_count(theta0))
        ),
    },
)


def dynamic_fits(rng: np.random.Generator) -> Cases:
    beta, rho = round(rng.uniform(0.6, 0.9), 1), round(rng.uniform(0.5, 0.8), 1)
    yield {"beta": beta, "rho": rho, "cov": np.array([[0.04, -0.01], [-0.01, 0.01]])}
    root = rng.normal(scale=0.1, size=(2, 4))
    yield {"beta": -2 * beta, "rho": rho - 1, "cov": root @ root.T}
    yield {"beta": beta, "rho": 0.0, "cov": np.diag([0.09, 0.01])}


def long_run_variance(beta: float, rho: float, cov: np.ndarray, cross_terms: int = 2) -> float:
    first, second = 1 / (1 - rho), beta / (1 - rho) ** 2
    return first**2 * cov[0, 0] + second**2 * cov[1, 1] + cross_terms * first * second * cov[0, 1]


chapter.function(
    "large-long-run",
    "long_run_se",
    solution=lambda beta, rho, cov: np.sqrt(long_run_variance(beta, rho, cov)),
    cases=dynamic_fits,
    hint=(
        "Which entries of `cov` does the function never read? Then check each slope by nudging "
        "one parameter and seeing which way the long-run effect moves."
    ),
    mistakes={
        "This treats the two estimates as uncorrelated. Use the whole of `cov`.": (
            lambda beta, rho, cov: np.sqrt(long_run_variance(beta, rho, cov, cross_terms=0))
        ),
        "The covariance is in, but it pulls the wrong way. Check the signs of the slopes.": (
            lambda beta, rho, cov: np.sqrt(long_run_variance(beta, rho, cov, cross_terms=-2))
        ),
        "The covariance is counted once, but it appears twice in the matrix.": (
            lambda beta, rho, cov: np.sqrt(long_run_variance(beta, rho, cov, cross_terms=1))
        ),
        "This is the variance. Take its square root.": long_run_variance,
    },
)


def tail_designs(rng: np.random.Generator) -> Cases:
    # With a large t, several different mistakes all give a coverage of nearly zero.
    for n, means_out, typical_rate in [(6, 4, 0.035), (20, 6, 1.5)]:
        rate = round(typical_rate * rng.uniform(0.9, 1.1), 3)
        yield {"rate": rate, "n": n, "t": round(means_out / rate), "reps": 10_000, "rng": rng}


@cache
def estimated_rates(rate: float, n: int) -> np.ndarray:
    """Return evenly spaced quantiles of the estimator, whose shares are its probabilities."""
    return n * rate / special.gammaincinv(n, (np.arange(4_000) + 0.5) / 4_000)


def delta_se(rate: Any, n: int, t: float) -> Any:
    return t * np.exp(-rate * t) * rate / np.sqrt(n)


def coverage(
    rate: float, n: int, t: float, se: Callable[[np.ndarray], Any], drawn_at: float | None = None
) -> float:
    """Return the coverage of the interval for the tail, when `se` maps estimates to its error."""
    estimates = estimated_rates(drawn_at or rate, n)
    misses = np.abs(np.exp(-estimates * t) - np.exp(-rate * t))
    return float(np.mean(misses <= 1.96 * se(estimates)))


def tail_coverage(rate: float, n: int, t: float, reps: int, rng: np.random.Generator) -> float:
    return coverage(rate, n, t, lambda estimates: delta_se(estimates, n, t))


def coverage_se(rate: float, n: int, t: float, reps: int, rng: np.random.Generator) -> float:
    share = tail_coverage(rate, n, t, reps, rng)
    return np.sqrt(share * (1 - share) / reps)


chapter.simulation(
    "large-coverage",
    "tail_coverage",
    exact=tail_coverage,
    se=coverage_se,
    cases=tail_designs,
    hint=(
        "Put one sample in each row, and estimate the rate along the rows. The true rate should "
        "appear only twice: in drawing the samples, and in the value to be covered. "
        "NumPy's `exponential` takes the mean."
    ),
    mistakes={
        "This standard error uses the true rate. Each sample has only its own estimate.": (
            lambda rate, n, t, reps, rng: coverage(rate, n, t, lambda _: delta_se(rate, n, t))
        ),
        "The samples have the wrong rate. NumPy's `exponential` takes the mean.": (
            lambda rate, n, t, reps, rng: coverage(
                rate, n, t, lambda r: delta_se(r, n, t), drawn_at=1 / rate
            )
        ),
        "No interval covers. The slope is negative: has its sign got into the standard error?": (
            lambda rate, n, t, reps, rng: coverage(rate, n, t, lambda r: -delta_se(r, n, t))
        ),
        "The slope has lost its factor t. Apply the chain rule to exp(−θt).": (
            lambda rate, n, t, reps, rng: coverage(rate, n, t, lambda r: delta_se(r, n, t) / t)
        ),
        "These intervals are too wide. The standard error of the rate has √n in it.": (
            lambda rate, n, t, reps, rng: coverage(rate, n, t, lambda r: delta_se(r, 1, t))
        ),
        "This is the coverage of the interval for the rate. Build the interval around exp(−θt).": (
            lambda rate, n, t, reps, rng: np.mean(
                np.abs(1 - rate / estimated_rates(rate, n)) <= 1.96 / np.sqrt(n)
            )
        ),
        "This is the standard error of a sample proportion. Use the delta method's.": (
            lambda rate, n, t, reps, rng: coverage(
                rate, n, t, lambda r: np.sqrt(np.exp(-r * t) * -np.expm1(-r * t) / n)
            )
        ),
        "This is the standard error of the rate. Carry it over to exp(−θt).": (
            lambda rate, n, t, reps, rng: coverage(rate, n, t, lambda r: r / np.sqrt(n))
        ),
    },
)


def gamma_designs(rng: np.random.Generator) -> Cases:
    yield {"shape": int(rng.integers(2, 5)), "rate": round(rng.uniform(0.3, 0.7), 1), "n": 100}
    yield {"shape": 1, "rate": round(rng.uniform(0.02, 0.03), 3), "n": 62}
    yield {"shape": round(rng.uniform(0.3, 0.8), 2), "rate": 4.0, "n": 1_000}


def gamma_information(shape: float, rate: float, n: int) -> np.ndarray:
    return n * np.array([[special.polygamma(1, shape), -1 / rate], [-1 / rate, shape / rate**2]])


def gamma_errors(
    shape: float, rate: float, n: int, invert: Callable[[np.ndarray], np.ndarray] = np.linalg.inv
) -> tuple:
    cov = invert(gamma_information(shape, rate, n))
    slopes = np.array([1 / rate, -shape / rate**2])
    return tuple(np.sqrt([cov[0, 0], cov[1, 1], slopes @ cov @ slopes]))


chapter.function(
    "large-gamma",
    "gamma_errors",
    solution=gamma_errors,
    cases=gamma_designs,
    hint=(
        "Take all the second derivatives of ln f, the mixed one included, and see whether x is "
        "left in any. The mean is a function of both parameters, so it needs the delta method."
    ),
    mistakes={
        "This inverts only the diagonal, as though the other parameter were known.": (
            partial(gamma_errors, invert=lambda matrix: np.diag(1 / np.diag(matrix)))
        ),
        "The mean's is right. The others need the inverse of the whole matrix, not of an entry.": (
            lambda shape, rate, n: (
                *np.diag(gamma_information(shape, rate, n)) ** -0.5,
                gamma_errors(shape, rate, n)[2],
            )
        ),
        "This takes the reciprocal of each entry. `np.linalg.inv` inverts a matrix.": (
            partial(gamma_errors, invert=np.reciprocal)
        ),
        "The first two are right. The mean's also needs the covariance of the two estimates.": (
            partial(gamma_errors, invert=lambda matrix: np.linalg.inv(matrix) * np.eye(2))
        ),
        "The first two are right. Check the signs of the mixed derivative and of the slopes.": (
            partial(gamma_errors, invert=lambda matrix: np.linalg.inv(np.abs(matrix)))
        ),
        "These are for one observation. The sample has n times the information.": (
            lambda shape, rate, n: gamma_errors(shape, rate, 1)
        ),
        "These are variances. Take their square roots.": (
            lambda shape, rate, n: tuple(np.square(gamma_errors(shape, rate, n)))
        ),
        "The standard error of a ratio is not the ratio of the standard errors.": (
            lambda shape, rate, n: (*(se := gamma_errors(shape, rate, n))[:2], se[0] / se[1])
        ),
    },
)

chapter.derivation(
    "large-derive",
    "capacity_shares",
    density="x^(1 / theta - 1) / theta",
    support=(0, 1),
    parameters=[Parameter("theta", (0, None), typical=(0.3, 0.9))],
    steps=["score", "estimator", "curvature", "information"],
    hint="The second derivative holds Σ ln x, so you need the expectation of ln x. The score has "
    "mean zero.",
)
