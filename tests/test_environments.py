"""The package beside other versions of its libraries: Colab's, and the oldest that it allows.

Each test downloads those versions into an environment of its own.
"""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import venv
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from mletutor.workbook import downloads, wheel_path, workbook_files
from mletutor.workbook.cells import cell as new_cell

ROOT = Path(__file__).parents[1]
# From pip-freeze.txt in googlecolab/backend-info.
COLAB = (
    "numpy==2.1.3 scipy==1.16.3 pandas==2.2.3 matplotlib==3.10.0 sympy==1.14.0 formulaic==1.2.2 "
    "tqdm==4.67.3 psutil==5.9.5 ipython==7.34.0 ipykernel==6.17.1 jupyter_client==7.4.9 "
    "traitlets==5.7.1 nbclient==0.10.4"
)


def index_settings():
    """Point uv, which reads none of pip's settings, at the index that pip is set to use."""
    command = [sys.executable, "-m", "pip", "config", "list"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    pips = dict(line.split("=", 1) for line in listing.splitlines())
    return {
        variable: ast.literal_eval(pips[f"{section}.{name}"])
        for section in ("global", "install", ":env:")  # the last one counts
        for name, variable in [("index-url", "UV_DEFAULT_INDEX"), ("cert", "SSL_CERT_FILE")]
        if f"{section}.{name}" in pips
    }


def environment(folder, requirements):
    """Make an environment, and return a function that runs a command in it, in `folder`."""
    venv.create(folder / ".venv", symlinks=True)
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", folder / ".venv"]
    subprocess.run([*install, *requirements], env=os.environ | index_settings(), check=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env |= {"PATH": f"{folder / '.venv/bin'}{os.pathsep}{os.defpath}", "MPLBACKEND": "agg"}
    env["no_proxy"] = ",".join(filter(None, [env.get("no_proxy"), "127.0.0.1"]))

    def run(*command, status=0):
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout[-4000:] + done.stderr[-4000:]
        return done.stdout

    return run


def one_after_another(notebooks):
    """One notebook that runs them all, to spare a kernel for each. No names carry over.

    A loop that only repeats is cut short: its first rounds call all that the rest would.
    """
    cells = []
    for name, content in notebooks.items():
        notebook = json.loads(
            re.sub(rb"for _ in range\(\d+_\d00\)", b"for _ in range(50)", content)
        )
        forget = new_cell("code", "forget", "%reset -f")
        cells += [one | {"id": f"{name[:2]}-{one['id']}"} for one in [forget, *notebook["cells"]]]
    return notebook | {"cells": cells}


def assert_nothing_is_passed(notebook):
    """After Run All on a fresh notebook, each check has spoken, and none says "Correct"."""
    for cell in notebook["cells"]:
        if "check" in cell["metadata"].get("tags", []):
            (feedback,) = cell["outputs"]
            assert not "".join(feedback["data"]["text/plain"]).startswith("Correct"), cell["id"]


def test_with_colabs_versions_a_notebook_installs_the_sites_wheel_and_runs(tmp_path):
    if sys.version_info >= (3, 14):
        pytest.skip("Colab's versions have no wheels for Python 3.14.")
    wheel = tmp_path / ".site" / wheel_path()
    wheel.parent.mkdir(parents=True)
    wheel.write_bytes(workbook_files()[wheel_path()])
    run = environment(tmp_path, ["pip", *COLAB.split()])
    before, requests = set(run("pip", "freeze").splitlines()), []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *arguments):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        notebooks = downloads(f"http://127.0.0.1:{server.server_port}/.site")
        (tmp_path / "all.ipynb").write_text(json.dumps(one_after_another(notebooks)))
        run("jupyter", "execute", "--inplace", "all.ipynb")
        server.shutdown()
    assert_nothing_is_passed(json.loads((tmp_path / "all.ipynb").read_bytes()))
    assert requests == [f"/.site/{wheel_path()}"]
    changed = before ^ set(run("pip", "freeze").splitlines())
    assert [line.split()[0] for line in changed] == ["mlecourse"]

    path = tmp_path / "02-geometric.ipynb"
    notebook = json.loads(notebooks[path.name])
    starter = next(c for c in notebook["cells"] if c["id"] == "geometric-estimator-starter")
    starter["source"] = "def theta_hat(x):\n    return x.mean() / (1 + x.mean())"
    path.write_text(json.dumps(notebook))
    run("mlecourse", "grade", path.name, "--csv", "marks.csv", status=1)
    assert (tmp_path / "marks.csv").read_text("utf-8").splitlines()[1].split(",")[1] == "1"


def test_at_the_lower_bounds_the_examples_and_the_reference_figures_hold(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert all(">=" in requirement for requirement in project["dependencies"])
    oldest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    if sys.version_info >= (3, 13):
        pytest.skip("The oldest versions have wheels only for Python 3.11 and 3.12.")
    run = environment(tmp_path, [*oldest, "pytest"])
    tests = [
        "mlecourse",
        "mletutor",
        "tests/test_plots.py",
        "tests/statistics/test_reference_regressions.py",
    ]
    tests += ["tests/test_pinned_versions.py"]
    options = ["-q", "-o", "addopts=--doctest-modules", "-p", "no:cacheprovider"]
    run("env", f"PYTHONPATH={ROOT}", "pytest", *options, *(ROOT / name for name in tests))
