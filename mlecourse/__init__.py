"""Maximum likelihood, small enough to read: the package behind the book."""

from importlib import import_module
from typing import Any

from mlecourse import datasets
from mlecourse.statistics import (
    Bernoulli,
    BoundaryWarning,
    Comparison,
    Estimate,
    Exponential,
    Fit,
    Geometric,
    Linear,
    Logit,
    Model,
    NoMaximumError,
    Normal,
    Poisson,
    PoissonRegression,
    Probit,
    Study,
    TestResult,
    compare,
    verify,
)

__all__ = [
    "Bernoulli",
    "BoundaryWarning",
    "Comparison",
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
    "compare",
    "datasets",
    "derive",
    "exercises",
    "hint",
    "plots",
    "practice",
    "progress",
    "verify",
]


def __getattr__(name: str) -> Any:
    """Import plots and exercises on first use, so that a fit does not wait for them."""
    if name in ("plots", "exercises"):
        return import_module(f"mlecourse.{name}")
    if name in ("check", "hint", "progress"):
        return getattr(import_module("mlecourse.exercises"), name)
    if name == "derive":
        return import_module("mlecourse.checking.derivations").derive
    if name == "practice":
        return import_module("mlecourse.exercises.problems").practice
    raise AttributeError(f"module 'mlecourse' has no attribute {name!r}")
