"""What every model has in common, and what each must supply."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from mlecourse.statistics._common import Array, Held, NoMaximumError
from mlecourse.statistics._inference.fit import Fit
from mlecourse.statistics._inference.solution import Expansion, Maximum, Solution
from mlecourse.statistics._inputs.options import Bounds, over_grid, read_choice, read_parameters


class Likelihood(ABC):
    """A sample and a family of distributions for it.

    A model evaluates its log-likelihood, maximises it with some parameters held, and describes
    its shape near a point. Standard errors, intervals and tests all follow from those three.
    """

    names: tuple[str, ...]
    bounds: Bounds
    nobs: int
    title: str
    _covariances: tuple[str, ...] = ("hessian", "opg", "sandwich")  # the first is the default
    _has_exact_intervals = False

    def loglik(self, /, **params: Any) -> Any:
        """Return the log-likelihood, with every constant. Arrays of values give a curve.

        Examples
        --------
        >>> import mlecourse as mle
        >>> mle.Geometric([0, 2, 1]).loglik(theta=[0.25, 0.5]).round(3)
        array([-5.022, -4.159])
        """
        values = read_parameters(params, self.names, self.bounds, complete=True, arrays=True)
        with np.errstate(all="ignore"):
            height = over_grid(
                lambda piece: self._evaluate(np.stack(list(piece.values()), axis=-1)),
                values,
                len(values),
            )
        return height if np.ndim(height) else float(height)

    def fit(self, fixed: Mapping[str, float] | None = None, cov: str | None = None) -> Fit:
        """Maximise the likelihood.

        Parameters
        ----------
        fixed : dict, optional
            Parameters to hold at given values while the others are estimated.
        cov : {"hessian", "opg", "sandwich", "classical"}, optional
            How to estimate the covariance: from the curvature of the log-likelihood (the
            default), from the outer product of the scores, or from both, which stays valid when
            the model is wrong. `Linear` alone has "classical", its default, which uses s².

        Examples
        --------
        >>> import mlecourse as mle
        >>> mle.Normal([1, 2, 6]).fit(fixed={"sigma2": 4}).params.to_dict()
        {'mean': 3.0, 'sigma2': 4.0}
        """
        cov = self._covariances[0] if cov is None else read_choice(cov, "cov", self._covariances)
        held = {} if fixed is None else read_parameters(fixed, self.names, self.bounds)
        return Fit(Solution(self, held, cov))

    def __repr__(self) -> str:
        return f"<{self.title}, n = {self.nobs:,}; call .fit() to estimate {', '.join(self.names)}>"

    @abstractmethod
    def _evaluate(self, theta: Array) -> Array:
        """Return the log-likelihood at theta."""

    @abstractmethod
    def _maximise(self, held: Held, near: Array | None = None) -> Maximum:
        """Return the maximum over the parameters not held. A search may start from `near`."""

    @abstractmethod
    def _expand(self, theta: Array, free: list[int], expected: bool = False) -> Expansion:
        """Return the derivatives at theta, with the expected information if asked and known."""

    @abstractmethod
    def _take(self, rows: Array) -> Self:
        """Return the same model on these rows of the sample."""

    def _profile(self, held: Held, near: Array) -> Array:
        """Return the height of the maximum, for arrays of held values."""
        return self._maximise(held, near).loglik

    def _refit(self, resamples: Array, held: Held, near: Array) -> Array:
        """Return the estimate from each bootstrap resample, and NaN where there is none."""
        estimates = np.full((len(resamples), len(self.names)), np.nan)
        for b, rows in enumerate(resamples):
            try:
                estimates[b] = self._take(rows)._maximise(held, near).theta
            except NoMaximumError:
                continue
        return estimates

    def _exact_interval(self, solution: Solution, tail: float) -> tuple[Array, Array]:
        """Return limits for the free parameters, if `_has_exact_intervals`."""
        raise NotImplementedError

    def _draw(self, theta: Array, reps: int, rng: np.random.Generator) -> Self:
        """Return the same model on a stack of simulated samples, if it has `simulate`."""
        raise NotImplementedError

    def _replicate(self, index: int) -> Self:
        """Return the same model on one sample of a simulated stack."""
        raise NotImplementedError
