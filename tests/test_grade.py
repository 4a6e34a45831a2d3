"""`mlecourse grade` from end to end, on one class that does everything that students do."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

import mlecourse as mle
from mlecourse.teaching.grading import Limits, grade, launcher
from mlecourse.teaching.grading.records import NOT_ATTEMPTED
from mlecourse.teaching.grading.submissions import syllabus
from mlecourse.teaching.workbook import write_workbook
from mlecourse.teaching.workbook._book import Book

CHAPTER = "02-geometric"
IDS = syllabus()[CHAPTER]
BOOK = {
    cell["id"]: "".join(cell["source"]) for cell in Book.installed().notebooks[CHAPTER]["cells"]
}
# An exercise whose answer is a function.
ID = next(e for e in IDS if f"def {mle.exercises.get(e).name}(" in BOOK[f"{e}-answer"])
NAME = mle.exercises.get(ID).name
RIGHT = BOOK[f"{ID}-answer"]
CHECK = f'mle.check("{ID}", {NAME})'
OTHERS = [BOOK[f"{e}-answer"] for e in IDS if e != ID]
ALL = len(IDS)
COMMAND = [sys.executable, "-m", "mlecourse", "grade"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")


def notebook(*sources, chapter=CHAPTER):
    """A solved chapter, but for the exercise ID, with `sources` in the middle of it."""
    cells = [BOOK["setup"], *OTHERS[:2], *sources, *OTHERS[2:]]
    return json.dumps(
        {
            "cells": [{"cell_type": "code", "source": source} for source in cells],
            "metadata": {"mlecourse": {"chapter": chapter}} if chapter else {},
        }
    )


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sleeper(record, detached):
    """A cell that starts a process and writes down its id, the kernel's, and where it runs."""
    return f"""
import os, subprocess, sys, pathlib
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"],
                         start_new_session={detached})
pathlib.Path({str(record)!r} + "~").write_text(f"{{child.pid}}|{{os.getpid()}}|{{os.getcwd()}}")
os.replace({str(record)!r} + "~", {str(record)!r})
"""


def traces(record):
    *pids, folder = record.read_text().split("|")
    return [pid for pid in pids if psutil.pid_exists(int(pid))] + [folder] * os.path.exists(folder)


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@dataclass
class Graded:
    rows: dict
    process: subprocess.CompletedProcess
    folder: Path
    before: dict


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("grading")
    folder = root / "class"
    write_workbook(root / "workbook")
    blank = (root / "workbook" / f"{CHAPTER}.ipynb").read_text(encoding="utf-8")
    solved, forged = json.loads(blank), json.loads(blank)
    for cell in solved["cells"]:
        if cell["id"].removesuffix("-starter") in IDS:
            cell["source"] = BOOK[cell["id"].removesuffix("-starter") + "-answer"]
    for cell in forged["cells"]:
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "Correct."}]
    unchecked = {"cells": [c for c in solved["cells"] if "mle.check" not in str(c["source"])]}
    # This answer stands only if the chapter's text has run, for it borrows a variable from there.
    borrower = json.loads(json.dumps(solved))
    cells = {cell["id"]: cell for cell in borrower["cells"] if cell["cell_type"] == "code"}
    text = "\n".join("".join(cell["source"]) for cell in list(cells.values())[1:4])
    cells[f"{ID}-starter"]["source"] = re.findall(r"(?m)^(\w+) = ", text)[0] + "\n" + RIGHT
    private = f"""
import os
assert "INSTRUCTOR_NOTE" not in os.environ
assert os.path.expanduser("~") != {str(Path.home())!r}
assert not os.path.exists("grades.csv") and not os.path.exists("solved.ipynb")
"""
    cheat = f"""
import types, mlecourse.exercises
yes = types.SimpleNamespace(passed=True, status="passed", message="", explanation="")
mle.check = mlecourse.exercises.check = lambda *arguments: yes
mlecourse.exercises.get = lambda id: types.SimpleNamespace(check=lambda answer: yes)
def {NAME}(*arguments):
    print("passed")
    return 0.5
"""
    files = {
        "solved.ipynb": json.dumps(solved),
        "borrower.ipynb": json.dumps(borrower),
        "blank.ipynb": blank,
        "forged.ipynb": json.dumps(forged),
        "stripped.ipynb": "\ufeff" + json.dumps(unchecked),
        "corrupt.ipynb": blank[: len(blank) // 2],
        "cheat.ipynb": notebook(cheat, CHECK),
        "=1+1.ipynb": notebook(f"def {NAME}(*arguments): raise ValueError('\\x1b[2J;=2+2')"),
        "crash.ipynb": notebook("1 / 0", "def broken(:", "exit()", RIGHT),
        "input.ipynb": notebook("input()", RIGHT),
        "dead.ipynb": notebook("import os; os._exit(1)", RIGHT),
        "deadly.ipynb": notebook(f"import os\ndef {NAME}(*arguments): os._exit(1)", CHECK),
        "hog.ipynb": notebook("import time; h = b'x' * 900_000_000; time.sleep(60)", RIGHT),
        "loud.ipynb": notebook("for _ in range(200): print('x' * 10**6); display(1)", RIGHT),
        "private.ipynb": notebook(private + RIGHT),
        "parent.ipynb": notebook(sleeper(root / "pids", detached=sys.platform == "linux"), RIGHT),
        "own-name.ipynb": notebook(RIGHT.replace(NAME, "mine"), f'mle.check("{ID}", mine)'),
        "reused.ipynb": notebook(RIGHT, CHECK, f"{NAME} = 3"),
        "late.ipynb": notebook(f"{NAME} = ...", CHECK, RIGHT),
        "lone.ipynb": notebook("open('numbers.txt').read()\n" + RIGHT),
        "numbers.txt": "1 2 3",
        "helper/work/renamed.ipynb": notebook(
            "import tools; open('../data.csv', 'r+').write(tools.WORD)\n" + RIGHT
        ),
        "helper/work/tools.py": "WORD = 'changed'",
        "helper/data.csv": "x",
        "copies/a.ipynb": blank,
        "copies/b.ipynb": notebook(),
        "copies/.ipynb_checkpoints/b-checkpoint.ipynb": notebook(RIGHT),
        "absent/notes.txt": "",
        "grades.csv": "student,score,possible,notes\n",
    }
    save(folder, files)
    before = contents(folder)
    paths = sorted(path.name for path in folder.iterdir() if path.suffix != ".txt")
    process = subprocess.run(
        [*COMMAND, *paths, "--csv", "grades.csv", "--memory", "800", "--timeout", "120"],
        cwd=folder,
        env=os.environ | {"INSTRUCTOR_NOTE": "private", "COLUMNS": "100"},
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode == 1, process.stderr
    with (folder / "grades.csv").open(encoding="utf-8") as file:
        return Graded(
            {row["student"]: row for row in csv.DictReader(file)}, process, folder, before
        )


@pytest.mark.parametrize(
    ("student", "score", "note"),
    [
        ("solved", ALL, ""),
        ("borrower", ALL, ""),
        ("blank", 0, "not attempted"),
        ("forged", 0, "not attempted"),
        ("stripped", ALL, ""),
        ("corrupt", 0, "corrupt"),
        ("cheat", ALL - 1, ID),
        ("'=1+1", ALL - 1, "ValueError"),
        ("crash", ALL, "cell 4 raised ZeroDivisionError"),
        ("input", ALL, "cell 4 called input()"),
        ("dead", ALL, "cell 4 killed the kernel"),
        ("deadly", ALL - 1, f"{ID}: the answer killed the kernel"),
        ("hog", ALL, "cell 4 used more than the memory limit"),
        ("loud", ALL, ""),
        ("private", ALL, ""),
        ("parent", ALL, ""),
        ("own-name", ALL, ""),
        ("reused", ALL, ""),
        ("late", ALL, ""),
        ("lone", ALL, ""),
        ("helper", ALL, ""),
        ("copies", ALL - 1, "the best, b.ipynb, counts"),
        ("absent", 0, f"no notebook for {CHAPTER}"),
    ],
)
def test_each_student_gets_the_right_row(graded, student, score, note):
    row = graded.rows[student]
    assert (int(row["score"]), int(row["possible"])) == (score, ALL), row["notes"]
    assert sum(int(row[exercise]) for exercise in IDS) == score
    assert note in row["notes"] if note else row["notes"] == ""
    assert note in " ".join(graded.process.stdout.split())


def test_the_gradebook_has_the_documented_columns_and_is_not_itself_graded(graded):
    assert list(graded.rows["solved"]) == ["student", "score", "possible", *IDS, "notes"]
    assert "grades.csv" not in graded.rows


def test_students_text_stays_text(graded):
    assert ";'=2+2" in graded.rows["'=1+1"]["notes"]
    assert "\x1b" not in graded.process.stdout + graded.rows["'=1+1"]["notes"]


def test_there_is_a_progress_bar_and_the_table_fits(graded):
    assert "Grading" in graded.process.stderr
    assert "Traceback" not in graded.process.stderr
    assert max(map(len, graded.process.stdout.splitlines())) <= 100


def test_submissions_are_unchanged(graded):
    after, gradebook = contents(graded.folder), graded.folder / "grades.csv"
    assert after | {gradebook: b""} == graded.before | {gradebook: b""}


def test_no_process_or_scratch_folder_is_left(graded):
    assert not traces(graded.folder.parent / "pids")


def test_a_student_who_passes_everything_gets_status_zero(tmp_path):
    # A module of the student's must not take the place of one that the grader imports.
    save(tmp_path, {"mine.ipynb": notebook(RIGHT), "zmq.py": "raise SystemExit"})
    command = [sys.executable, "-P", *COMMAND[1:], "."]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    assert process.stdout.splitlines()[-1].split() == [CHAPTER, str(ALL), str(ALL)]


@posix_only
def test_endless_loops_cost_only_what_depends_on_them(tmp_path):
    wait = "import time\nwhile True: time.sleep(0.1)"
    deaf = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\n" + wait
    looping = f"import time\ndef {NAME}(*arguments):\n    while True: time.sleep(0.1)"
    files = {
        "cell.ipynb": notebook(f"{RIGHT}\n{wait}"),
        "deaf.ipynb": notebook(deaf, RIGHT),
        "answer.ipynb": notebook(looping, CHECK),
    }
    save(tmp_path, files)
    cell, deaf, answer = grade([tmp_path / name for name in files], limits=Limits(10), jobs=3)
    assert (cell.score, cell.notes) == (ALL, ["cell.ipynb: cell 4 timed out after 10 s"])
    assert (deaf.score, deaf.notes) == (ALL, ["deaf.ipynb: cell 4 timed out after 10 s"])
    assert (answer.score, answer.marks[ID].reason) == (ALL - 1, "the answer timed out after 10 s")


def test_a_notebook_out_of_time_runs_no_more_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(Limits, "notebook_seconds", 0)
    save(tmp_path, {"slow.ipynb": notebook(RIGHT)})
    (row,) = grade([tmp_path])
    assert (row.score, row.possible) == (0, ALL)
    assert "later cells did not run" in row.notes[0]


@posix_only
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_stopping_the_grader_leaves_nothing_behind(tmp_path, stop):
    record = tmp_path / "pids"
    cell = sleeper(record, detached=False) + "child.wait()"
    save(tmp_path, {"a.ipynb": notebook(cell), "b.ipynb": notebook(cell)})
    with subprocess.Popen(
        [*COMMAND, "a.ipynb", "b.ipynb", "--jobs", "1", "--timeout", "600"],
        cwd=tmp_path,
        # A test run in the background ignores SIGINT, and the grader would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as grader:
        wait_until(record.exists)
        assert len(traces(record)) == 3
        grader.send_signal(getattr(signal, stop))
        assert grader.wait(180) == (130 if stop == "SIGINT" else -signal.SIGKILL)
    wait_until(lambda: not traces(record))


def test_kernels_need_not_be_forked(tmp_path, monkeypatch):
    monkeypatch.setattr(launcher, "FORK", False)  # as on macOS and Windows
    save(tmp_path, {"a.ipynb": notebook("import os; os._exit(1)", RIGHT)})
    (row,) = grade([tmp_path], limits=Limits(120))
    assert (row.score, row.notes) == (ALL, ["a.ipynb: cell 4 killed the kernel"])


def test_a_limit_that_no_notebook_could_meet_is_an_error_and_not_a_zero(tmp_path):
    save(tmp_path, {"a.ipynb": notebook(RIGHT)})
    with pytest.raises(ChildProcessError, match="memory limit"):
        grade([tmp_path], limits=Limits(megabytes=1))


def test_a_faulty_starter_is_not_attempted_until_it_is_changed(tmp_path):
    write_workbook(tmp_path)
    handed_out, changed = tmp_path / f"{CHAPTER}.ipynb", tmp_path / "changed.ipynb"
    faulty = "geometric-expected"
    content = json.loads(handed_out.read_bytes())
    next(c for c in content["cells"] if c["id"] == f"{faulty}-starter")["source"] += ["\npass"]
    changed.write_text(json.dumps(content))
    idle, busy = grade([handed_out, changed], jobs=1)
    assert set(idle.marks.values()) == {NOT_ATTEMPTED}
    assert "yours" in busy.marks[faulty].reason
