"""Models, and the inference that follows from a maximum."""

from mlecourse.statistics._common import Array, BoundaryWarning, NoMaximumError, listing
from mlecourse.statistics._inference.comparison import Comparison, compare
from mlecourse.statistics._inference.delta import Estimate
from mlecourse.statistics._inference.fit import Fit
from mlecourse.statistics._inference.likelihood import TestResult
from mlecourse.statistics._inference.study import Study
from mlecourse.statistics._inputs.columns import Column, read_column
from mlecourse.statistics._inputs.options import read_choice, read_count, tail_probability
from mlecourse.statistics._inputs.verification import verify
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
    "compare",
    "verify",
]
# For the other parts of the package, so that they read and refuse input as the models do.
__all__ += [
    "Array",
    "Column",
    "listing",
    "read_choice",
    "read_column",
    "read_count",
    "tail_probability",
]
