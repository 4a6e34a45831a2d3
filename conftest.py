"""Give the docstrings' examples the four imports that the package reference assumes."""

import gc
from typing import Any

import numpy as np
import pandas as pd
import pytest

import mlecourse as mle

gc.set_threshold(100_000)  # SymPy and BeautifulSoup make objects by the million
collect_ignore_glob = ["chapters/*.py"]  # the checks, which tests/test_exercises.py tries


@pytest.fixture(autouse=True)
def _usual_imports(request: pytest.FixtureRequest, doctest_namespace: dict[str, Any]) -> None:
    if isinstance(request.node, pytest.DoctestItem):
        import matplotlib.pyplot as plt

        doctest_namespace.update(mle=mle, np=np, pd=pd, plt=plt)
