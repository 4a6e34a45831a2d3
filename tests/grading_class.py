"""Notebooks for the tests of grading."""

import atexit
import csv
import json
import zipfile
from functools import cache
from pathlib import Path
from unittest import mock

import mlecourse as mle
from mletutor.checking import Result
from mletutor.grading import grade, syllabus
from mletutor.grading.running import launcher
from mletutor.grading.running.jobs import Execution, ResourceLimits
from mletutor.roster import read_roster
from mletutor.sheets import Sheet
from mletutor.workbook import Book

FIRST_RELEASE = Path(__file__).parent / "fixtures" / "first_release"
SECOND_RELEASE = FIRST_RELEASE.with_name("second_release")
CHAPTER = "02-geometric"
IDS = syllabus()[CHAPTER]
BOOK = {c["id"]: "".join(c["source"]) for c in Book.installed().notebooks[CHAPTER]["cells"]}
ID = "geometric-estimator"
NAME = mle.exercises.get(ID).name
RIGHT = f"def {NAME}(x):\n    return np.mean(x) / (1 + np.mean(x))"
WRONG = f"def {NAME}(x):\n    return 1 / (1 + np.mean(x))"
CHECK = f'mle.check("{ID}", {NAME})'
SETUP = "import numpy as np\nimport mlecourse as mle"
SHEET = f'title = "Week 2"\nexercises = ["{ID}"]\n'


def notebook(*cells, setup=SETUP, **metadata):
    """A notebook of these cells after the set-up. A string is a code cell."""
    cells = [
        {"cell_type": "code", "source": c} if isinstance(c, str) else c for c in (setup, *cells)
    ]
    return json.dumps({"cells": cells, "metadata": {"mlecourse": metadata} if metadata else {}})


def solved(text, exercises=IDS):
    """A workbook's chapter with the book's answers written in its starters."""
    content = json.loads(text)
    for cell in content["cells"]:
        if (exercise := cell["id"].removesuffix("-starter")) in exercises:
            cell["source"] = BOOK[f"{exercise}-answer"]
    return json.dumps(content)


def exercises_only(text, ids=tuple(IDS)):
    """A chapter without the code of its text, which takes most of its time."""
    content = json.loads(text)
    content["cells"] = [
        cell
        for cell in content["cells"]
        if cell["cell_type"] != "code" or cell["id"] == "setup" or cell["id"].startswith(ids)
    ]
    return json.dumps(content)


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def read_csv(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


WORK = notebook(CHECK)
ROSTER = "id,name\n101,Student One\n102,Student Two\n103,Zoë O'Three\n104,Student Four\n"


def stand_in(monkeypatch, folder):
    """Work in a folder with no kernels: PASS in a cell passes all but those named after FAIL."""
    seen = []

    def results(job):
        code = " ".join(job.code.values())
        for id in job.versions if "PASS" in code else []:
            wrong = f"FAIL {id}" in code
            yield id, Result(id, "wrong", "It is too small.") if wrong else Result(id, "passed", "")

    def run_all(jobs, *options):
        jobs = list(jobs)
        seen.extend(jobs)
        return [Execution(dict(results(job))) for job in jobs]

    monkeypatch.setattr(launcher, "run_all", run_all)
    monkeypatch.chdir(folder)
    save(folder, {"week2.toml": SHEET})
    return seen


@cache
def worker():
    connection = launcher.Connection(ResourceLimits())
    atexit.register(connection.close)
    return connection


def shared_worker():
    """Run notebooks in real kernels, but spare each test the seconds in which a worker starts."""
    return mock.patch.object(launcher, "run_all", lambda jobs, *_: list(map(worker().run, jobs)))


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in entries.items():
            archive.writestr(name, text)
    return path


def collect(*paths, roster=""):
    Path("roster.csv").write_text(roster, "utf-8")
    students = read_roster("roster.csv") if roster else []
    return grade(paths, sheet=Sheet.read("week2.toml"), roster=students)


def who(graded):
    return [(row.student, row.id) for row in graded.rows if row.handed_in]
