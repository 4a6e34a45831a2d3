"""Time `mlecourse grade` against `otter run` on the same class, and then on larger classes.

    python -m benchmarks.grading [--students 30] [--scaling 30 100 300] [--otter PATH]

Both graders get the same workbook chapter, the same checks and libraries, and the same number of
notebooks at once, and their marks must agree. Otter is installed in a scratch environment unless
--otter names its executable.
"""

import argparse
import copy
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import mlecourse as mle
from mlecourse.teaching.grading.homework import chapter_called, syllabus
from mlecourse.teaching.workbook import write_workbook
from mlecourse.teaching.workbook._book import Book

OTTER = "otter-grader==7.0.0"
OTTER_TEST = """\
from otter.test_files import test_case

OK_FORMAT = False
name = {id!r}

@test_case(points=1)
def test_answer(env):
    import mlecourse as mle
    assert mle.exercises.get({id!r}).check(env[{name!r}]).passed
"""
# The grader leaves out the book's own cells where it can, so its time depends on what students do.
HABITS = {
    "answers": "answer the exercises",
    "tinkers": "also change one cell of the text",
    "worst": "make the whole text run",
}

Json = dict[str, Any]
Marks = dict[str, dict[str, int]]


@dataclass(frozen=True)
class Timing:
    """Seconds by the clock and of all processors, and the marks that were given."""

    wall: float
    cpu: float
    marks: Marks


def timed(grader: Callable[[], Marks]) -> Timing:
    """Time a grader, with all its child processes."""
    before, start = os.times(), time.perf_counter()
    marks = grader()
    wall, after = time.perf_counter() - start, os.times()
    return Timing(wall, sum(after[:4]) - sum(before[:4]), marks)


def make_class(blank: Json, chapter: str, size: int, habit: str) -> dict[str, Json]:
    """Fill in a workbook for each student: most answers right, some wrong and some blank."""
    book = Book.installed().notebooks[chapter]
    sources = {cell["id"]: cell["source"] for cell in book["cells"]}
    rng = random.Random(size)
    notebooks = {}
    for number in range(size):
        notebook = notebooks[f"student{number:03}"] = copy.deepcopy(blank)
        code = {cell["id"]: cell for cell in notebook["cells"] if cell["cell_type"] == "code"}
        for exercise in syllabus()[chapter]:
            right = "".join(sources[f"{exercise}-answer"])
            wrong = f"{right}\n{mle.exercises.get(exercise).name} = lambda *arguments: 0.5"
            starter = code[f"{exercise}-starter"]
            starter["source"] = rng.choices([right, wrong, starter["source"]], [8, 1, 1])[0]
        text = [
            cell
            for name, cell in code.items()
            if name != "setup" and not name.startswith(tuple(syllabus()[chapter]))
        ]
        if habit != "answers":
            changed = text[-1] if habit == "worst" else rng.choice(text)
            changed["source"] = "".join(changed["source"]) + f"\nprint({number})"
    return notebooks


def write_class(notebooks: dict[str, Json], folder: Path) -> list[Path]:
    """Save each student's notebook under their name."""
    folder.mkdir()
    for student, notebook in notebooks.items():
        (folder / f"{student}.ipynb").write_text(json.dumps(notebook))
    return sorted(folder.iterdir())


def for_otter(notebook: Json) -> Json:
    """Turn each check cell into Otter's, so that there too each check runs in its place."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook["cells"]:
        if cell["id"].endswith("-check") and cell["id"][:-6] in mle.exercises.ids():
            cell["source"] = ""
            cell["metadata"]["otter"] = {"tests": [cell["id"][:-6]]}
    return notebook


def ours(paths: list[Path], jobs: int) -> Marks:
    """Grade from the command line, as an instructor would."""
    gradebook = paths[0].with_name("grades.csv")
    command = [sys.executable, "-m", "mlecourse", "grade", *map(str, paths)]
    run = subprocess.run([*command, f"--csv={gradebook}", f"--jobs={jobs}"], capture_output=True)
    if not gradebook.exists():
        sys.exit(run.stderr.decode())
    with gradebook.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {row["student"]: {e: int(row[e]) for e in list(row)[3:-1]} for row in rows}


class Otter:
    """Otter, set up with a chapter's checks."""

    def __init__(self, executable: Path | None, chapter: str, folder: Path) -> None:
        if executable is None:
            print(f"Installing {OTTER} in a scratch environment", file=sys.stderr)
            venv.create(folder / "otter", with_pip=True)
            scripts = folder / "otter" / ("Scripts" if os.name == "nt" else "bin")
            install: list[str | Path] = [scripts / "pip", "install", "--quiet", OTTER, "ipykernel"]
            subprocess.run(install, check=True)
            executable = scripts / "otter"
        self.executable, self.folder = executable.absolute(), folder
        (folder / "tests").mkdir()
        for exercise in syllabus()[chapter]:
            test = OTTER_TEST.format(id=exercise, name=mle.exercises.get(exercise).name)
            (folder / "tests" / f"{exercise}.py").write_text(test)
        self._call("generate")

    def _call(self, *arguments: str) -> None:
        environment = os.environ | {
            "PATH": os.pathsep.join([str(self.executable.parent), os.environ["PATH"]]),
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [str(self.executable), *arguments]
        run = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True)
        if run.returncode:
            sys.exit(run.stderr.decode())

    def _grade_one(self, path: Path) -> dict[str, int]:
        output = path.with_suffix("")
        output.mkdir()
        self._call("run", "--no-logo", f"--output-dir={output}", str(path))
        tests = json.loads((output / "results.json").read_bytes())["tests"]
        return {test["name"]: int(test["score"]) for test in tests if "score" in test}

    def grade(self, paths: list[Path], jobs: int) -> Marks:
        """Call `otter run` for each student, `jobs` at a time."""
        with ThreadPoolExecutor(jobs) as threads:
            marks = threads.map(self._grade_one, paths)
            return dict(zip((path.stem for path in paths), marks, strict=True))


def compare(options: argparse.Namespace, blank: Json, folder: Path) -> None:
    """Print both graders' times on the same class."""
    otter = Otter(options.otter, options.chapter, folder)
    print(f"\n{options.students} submissions of {options.chapter}, {options.jobs} at a time\n")
    print("| students who | ours, s | Otter, s | ratio | ours, CPU s | Otter, CPU s | ratio |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for habit in options.habits:
        notebooks = make_class(blank, options.chapter, options.students, habit)
        paths = write_class(notebooks, folder / f"ours-{habit}")
        converted = {student: for_otter(notebook) for student, notebook in notebooks.items()}
        otter_paths = write_class(converted, folder / f"otter-{habit}")
        we = timed(partial(ours, paths, options.jobs))
        they = timed(partial(otter.grade, otter_paths, options.jobs))
        if we.marks != they.marks:
            sys.exit(f"The marks differ.\nOurs: {we.marks}\nOtter's: {they.marks}")
        wall = f"{we.wall:.1f} | {they.wall:.1f} | {they.wall / we.wall:.1f}"
        cpu = f"{we.cpu:.1f} | {they.cpu:.1f} | {they.cpu / we.cpu:.1f}"
        print(f"| {HABITS[habit]} | {wall} | {cpu} |", flush=True)


def scale(options: argparse.Namespace, blank: Json, folder: Path) -> None:
    """Print our time for classes of each size."""
    print("\n| class | s | s a student | CPU s a student |\n| --- | --- | --- | --- |")
    for size in options.scaling:
        notebooks = make_class(blank, options.chapter, size, "answers")
        we = timed(partial(ours, write_class(notebooks, folder / f"class{size}"), options.jobs))
        print(
            f"| {size} | {we.wall:.1f} | {we.wall / size:.2f} | {we.cpu / size:.2f} |", flush=True
        )


def main(argv: list[str] | None = None) -> None:
    """Run the comparison and the scaling test."""
    parser = argparse.ArgumentParser(description="Time mlecourse grade against otter run.")
    option = parser.add_argument
    option("--students", type=int, default=30, help="class size against Otter; 0 leaves Otter out")
    option(
        "--habits", nargs="+", choices=HABITS, default=list(HABITS), help="classes to compare on"
    )
    option("--scaling", type=int, nargs="*", default=[30, 100, 300], help="class sizes, ours alone")
    option("--chapter", type=chapter_called, default="02-geometric")
    option("--jobs", type=int, default=os.cpu_count() or 1, help="notebooks at once, on both sides")
    option("--otter", type=Path, help="an otter executable, to save installing one")
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_workbook(folder / "workbook")
        blank = json.loads((folder / "workbook" / f"{options.chapter}.ipynb").read_bytes())
        if options.students:
            compare(options, blank, folder)
        if options.scaling:
            scale(options, blank, folder)


if __name__ == "__main__":
    main()
