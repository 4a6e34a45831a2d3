"""What a reader of the book waits for: chapters, intervals, checks and plots."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import nbformat
import numpy as np
from nbclient import NotebookClient
from scipy import stats

import mlecourse as mle
from benchmarks.timing import heading, median_seconds, row, seconds, show

ROOT = Path(__file__).parent.parent
IMPORTS = "import numpy, scipy.stats, pandas, matplotlib.pyplot"


def chapters() -> None:
    """Run All once on each notebook, against one that only imports."""
    heading("notebook", "Run All", "imports only", "ratio")
    baseline = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(IMPORTS)])
    (imports,) = median_seconds(partial(_run_all, baseline))
    for path in sorted((ROOT / "chapters").glob("*.ipynb")):
        ours = seconds(partial(_run_all, nbformat.read(path, as_version=4)))
        row(path.stem, show(ours), show(imports), f"{ours / imports:.1f}")


def _run_all(notebook: Any) -> None:
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()


def calls() -> None:
    """Time the slower calls of the package on the book's data."""
    heading("call", "time")
    mroz, rand, engel = map(mle.datasets.load, ["mroz", "rand_hie", "engel"])
    days = mle.datasets.load("strikes")["duration"].to_numpy()
    regressors = mroz[["nwifeinc", "educ", "exper", "expersq", "age", "kidslt6", "kidsge6"]]

    def weibull(rate: float, shape: float) -> Any:
        return np.log(rate * shape) + (shape - 1) * np.log(rate * days) - (rate * days) ** shape

    start = {"rate": 1, "shape": 1}
    fits = {
        "Exponential, strikes": mle.Exponential(days).fit(),
        "Linear, Engel": mle.Linear(engel["foodexp"], engel[["income"]]).fit(),
        "Probit, Mroz": mle.Probit(mroz["inlf"], regressors).fit(),
        "PoissonRegression, RAND": mle.PoissonRegression(rand["visits"], rand.iloc[:, 1:]).fit(),
        "Model, Weibull": mle.Model(weibull, start, dict.fromkeys(start, (0, None))).fit(),
    }
    for method in ("profile", "bootstrap"):
        for name, fit in fits.items():
            row(f"{method} intervals, {name}", _typical(partial(fit.confint, method=method)))

    exponential, linear, _, _, own = fits.values()
    study = mle.Exponential.simulate({"rate": 1}, n=10, rng=1)
    for name, arguments in {
        "loglik": (exponential,),
        "profile": (own, "shape"),
        "contour": (own, "rate", "shape"),
        "intervals": (study,),
        "sampling": (study,),
        "qq": (days, stats.expon(scale=days.mean()).ppf),
        "frequencies": (rand["visits"], {"Poisson": stats.poisson(2.86).pmf}),
        "residuals": (linear,),
    }.items():
        row(f"plots.{name}, drawn to PNG", _typical(partial(_draw, name, arguments)))

    checks = {id: _check_time(id) for id in mle.exercises.ids()}
    slowest = max(checks, key=lambda id: checks[id])
    row("check of a wrong answer, median exercise", show(float(np.median(list(checks.values())))))
    row(f"check of a wrong answer, slowest ({slowest})", show(checks[slowest]))


def _typical(work: Callable[[], Any]) -> str:
    return show(median_seconds(work, budget=0.5)[0])


def _draw(name: str, arguments: tuple[Any, ...]) -> None:
    figure = getattr(mle.plots, name)(*arguments).figure
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def _check_time(id: str) -> float:
    # A wrong answer is the slow case, since it is compared with every known mistake.
    return min(seconds(lambda: mle.exercises.get(id).check(lambda *_: 0.123)) for _ in range(2))


def book() -> None:
    """Build the book from nothing."""
    heading("work", "time")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(sys.executable).with_name("jupyter-book")
        command = [str(program), "build", str(ROOT), "--path-output", folder]
        elapsed = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    row("cold build of the book", show(elapsed))
