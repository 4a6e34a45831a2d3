"""Maximum likelihood, small enough to read: the package behind the book."""

from importlib import import_module
from typing import Any

from mlecourse import datasets
from mlecourse.statistics._common import BoundaryWarning, NoMaximumError
from mlecourse.statistics._inference.delta import Estimate
from mlecourse.statistics._inference.fit import Fit
from mlecourse.statistics._inference.hypotheses import TestResult
from mlecourse.statistics._inference.study import Study
from mlecourse.statistics._models.bernoulli import Bernoulli
from mlecourse.statistics._models.binary import Logit, Probit
from mlecourse.statistics._models.counts import PoissonRegression
from mlecourse.statistics._models.custom import Model
from mlecourse.statistics._models.exponential import Exponential
from mlecourse.statistics._models.geometric import Geometric
from mlecourse.statistics._models.linear import Linear, Normal
from mlecourse.statistics._models.poisson import Poisson

__all__ = [
    "Bernoulli",
    "BoundaryWarning",
    "Estimate",
    "Exponential",
    "Fit",
    "Geometric",
    "Linear",
    "Logit",
    "Model",
    "NoMaximumError",
    "Normal",
    "Poisson",
    "PoissonRegression",
    "Probit",
    "Study",
    "TestResult",
    "check",
    "datasets",
    "exercises",
    "hint",
    "plots",
]


def __getattr__(name: str) -> Any:
    """Import plots and exercises on first use, so that a fit does not wait for them."""
    if name in ("plots", "exercises"):
        return import_module(f"mlecourse.{name}")
    if name in ("check", "hint"):
        return getattr(import_module("mlecourse.exercises"), name)
    raise AttributeError(f"module 'mlecourse' has no attribute {name!r}")
