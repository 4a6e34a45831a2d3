"""Derivations that are worked by SymPy and marked step by step. It holds none of the problems."""

from mlecourse.checking.derivations._derive import derive
from mlecourse.checking.derivations._exercise import DerivationExercise
from mlecourse.checking.derivations._problem import Derivation, Problem, Prose, version_of
from mlecourse.checking.derivations._recipe import Parameter, Recipe

__all__ = [
    "Derivation",
    "DerivationExercise",
    "Parameter",
    "Problem",
    "Prose",
    "Recipe",
    "derive",
    "version_of",
]
