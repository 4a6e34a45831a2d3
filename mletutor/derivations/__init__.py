"""Derivations that are worked by SymPy and marked step by step. It holds none of the problems."""

from mletutor.derivations.deriving import derive
from mletutor.derivations.exercise import DerivationExercise, dict_exercise, step_exercise
from mletutor.derivations.problem import (
    MOST_VERSIONS_TRIED,
    Problem,
    first_fit,
    version_of,
)
from mletutor.symbolic.recipe import FURTHER_STEPS, Parameter, Recipe

__all__ = [
    "FURTHER_STEPS",
    "MOST_VERSIONS_TRIED",
    "DerivationExercise",
    "Parameter",
    "Problem",
    "Recipe",
    "derive",
    "dict_exercise",
    "first_fit",
    "step_exercise",
    "version_of",
]
