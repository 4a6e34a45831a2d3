"""Install the package as its users do, and use it far from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
CHAPTERS = sorted((ROOT / "chapters").glob("*.ipynb"))
GIT = "git -c user.name=test -c user.email=test -c commit.gpgsign=false"


def run(command, cwd, env=None, status=0):
    done = subprocess.run(command, shell=True, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def commit_all(directory):
    run(f"git init -q . && git add -A && {GIT} commit -q -m Test", directory)


def new_environment(directory):
    """Make an environment that borrows every library but mlecourse, to save downloading them."""
    borrowed = directory.with_name("borrowed")
    borrowed.mkdir()
    for path in Path(pytest.__file__).parents[1].iterdir():
        if "mlecourse" not in path.name and path.name != "mletutor":
            (borrowed / path.name).symlink_to(path)
    venv.create(directory, symlinks=True)
    site_packages = sysconfig.get_path("purelib", "venv", {"base": directory})
    Path(site_packages, "borrowed.pth").write_text(str(borrowed))
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return env | {"PATH": f"{directory / 'bin'}{os.pathsep}{os.defpath}"}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    directory = tmp_path_factory.mktemp("repository")
    for name in ("mlecourse", "mletutor", "chapters"):
        shutil.copytree(ROOT / name, directory / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, directory)
    commit_all(directory)
    return directory


def test_an_install_has_the_package_its_data_and_the_workbook(repository, tmp_path):
    """To install from git, pip builds a wheel and installs that, so this tries both routes."""
    env = new_environment(tmp_path / "env")
    run(f"python -m pip wheel --no-deps 'git+{repository.as_uri()}'", tmp_path, env)
    run("python -m pip install mlecourse-*.whl", tmp_path, env)

    (tmp_path / "use.py").write_text(
        "import mlecourse as mle\n"
        "visits = mle.datasets.load('rand_hie')['visits']\n"
        "print(mle.__file__, mle.Geometric(visits).fit().params['theta'], sep='\\n')\n"
        "assert mle.plots.slider\n"
    )
    location, theta = run("python use.py", tmp_path, env).splitlines()
    assert Path(location).is_relative_to(tmp_path / "env")
    assert float(theta) == pytest.approx(57_752 / (57_752 + 20_190))

    run("mlecourse workbook mine", tmp_path, env)
    written = sorted((tmp_path / "mine").glob("*.ipynb"))
    assert [path.name for path in written] == [path.name for path in CHAPTERS]


def test_the_workbooks_workflow_checks_a_students_repository(tmp_path):
    run(f"'{sys.executable}' -m mlecourse workbook mine", tmp_path)
    # One chapter is enough to show the way, and keeps the test quick.
    chapter = CHAPTERS[0]
    for path in (tmp_path / "mine").glob("*.ipynb"):
        if path.name != chapter.name:
            path.unlink()
    commit_all(tmp_path / "mine")
    run("git clone -q mine runner", tmp_path)
    runner = tmp_path / "runner"

    workflow = yaml.safe_load((runner / ".github/workflows/check.yml").read_text())
    assert "push" in workflow[True]  # YAML reads the key `on` as true
    install, grade = (step["run"] for step in workflow["jobs"]["check"]["steps"] if "run" in step)
    env = new_environment(tmp_path / "env")
    run(install, runner, env | {"PIP_NO_INDEX": "1"})
    assert "not attempted" in run(grade, runner, env, status=1)

    solved = {cell["id"]: cell["source"] for cell in json.loads(chapter.read_bytes())["cells"]}
    notebook = json.loads((runner / chapter.name).read_bytes())
    for cell in notebook["cells"]:
        if cell["id"].endswith("-starter"):
            cell["source"] = solved[cell["id"].removesuffix("starter") + "answer"]
    (runner / chapter.name).write_text(json.dumps(notebook))
    run(grade, runner, env)
