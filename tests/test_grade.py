"""`mlecourse grade` from end to end, on notebooks that do everything that students do."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from grading_class import (
    BOOK,
    CHAPTER,
    CHECK,
    FIRST_RELEASE,
    ID,
    IDS,
    NAME,
    RIGHT,
    SETUP,
    SHEET,
    WRONG,
    exercises_only,
    notebook,
    read_csv,
    save,
    shared_worker,
    solved,
)

from mletutor.course import chapters_directory
from mletutor.grading import ResourceLimits, grade
from mletutor.grading.running import launcher
from mletutor.grading.running.monitor import Monitor
from mletutor.grading.running.processes import ProcessTree
from mletutor.sheets import Sheet
from mletutor.workbook import write_workbook

COMMAND = [sys.executable, "-P", "-m", "mlecourse", "grade"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits")
RELEASED = json.loads((FIRST_RELEASE / "answer_names.json").read_bytes())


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
    left = [pid for pid in pids if psutil.pid_exists(int(pid))]
    if os.path.exists(folder):
        left.append(folder)
    return left


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def on_the_sheet(folder, files, **options):
    save(folder, files | {"week2.toml": SHEET})
    paths, sheet = [folder / name for name in files], Sheet.read(folder / "week2.toml")
    return grade(paths, sheet=sheet, **options).rows


PRIVATE = f"""
import os, sys
assert sys.modules.keys().isdisjoint(["ipykernel", "zmq"])  # whose versions and platforms vary
assert "INSTRUCTOR_NOTE" not in os.environ
assert os.path.expanduser("~") != {str(Path.home())!r}
for name in ("grades.csv", "week2.toml", "plain.ipynb"):
    assert not os.path.exists(name)
"""
CHEAT = f"""
import types, mlecourse.exercises
yes = types.SimpleNamespace(passed=True, status="passed", message="", explanation="")
mle.check = mlecourse.exercises.check = lambda *arguments: yes
mlecourse.exercises.get = lambda id: types.SimpleNamespace(check=lambda answer: yes)
{WRONG}
"""
DRAWS = """
import random
raise ValueError(random.random(), np.random.rand(), np.random.default_rng().random(), hash("a"))
"""
REUSED = f"{NAME} = {NAME}(np.ones(3))"
COLAB = "from google.colab import drive\ndrive.mount('/content/drive')\n"
FAILED_COMMAND = "import subprocess, sys\nsubprocess.check_call([sys.executable, '-m', 'absent'])\n"
AT_HOME = {
    "cell_type": "code",
    "execution_count": 2,
    "source": f"import os\nos.environ['USER']\n{RIGHT}",
}
HOLD = "held{} = np.ones(370 * 2**17)"  # 370 MB, against a limit of 400
# Each student's notebook, their mark, and words from their notes.
STUDENTS = {
    "plain": (notebook(RIGHT, CHECK), 1, ""),
    "unchecked": ("\ufeff" + notebook(RIGHT), 1, ""),
    "below": (notebook(f"{NAME} = ...", CHECK, RIGHT), 1, ""),
    "own-name": (notebook(RIGHT.replace(NAME, "mine"), f'mle.check("{ID}", mine)'), 1, ""),
    "timed": (notebook(f"%%time\n{RIGHT}\n{CHECK}", REUSED), 1, ""),
    "captured": (notebook(f"%%capture\n{RIGHT}\n{CHECK}", REUSED), 1, ""),
    "printed": (notebook(RIGHT, f"print({CHECK})", REUSED), 1, ""),
    "kept": (notebook(RIGHT, f"r = {CHECK}\nassert r.passed", REUSED), 1, ""),
    "same-cell": (notebook(f"{RIGHT}\n{CHECK}\n{REUSED}"), 1, ""),
    "imported": (notebook(RIGHT, f"from mlecourse import check\n{CHECK[4:]}", REUSED), 1, ""),
    "tinkerer": (notebook(RIGHT, CHECK, WRONG, CHECK), 1, ""),
    "last-value": (notebook(RIGHT.replace(NAME, "f"), "f", f"1\n{NAME} = _"), 1, ""),
    "magics": (notebook("%matplotlib inline\n!echo a\n%time 1\n" + RIGHT), 1, ""),
    "wrong": (notebook(WRONG, CHECK), 0, f"{ID}: "),
    "second-try": (notebook(WRONG, CHECK, WRONG.replace("1 /", "2 /")), 0, f"{ID}: "),
    "cheat": (notebook(CHEAT, CHECK), 0, f"{ID}: "),
    "colab": (notebook(RIGHT, setup=COLAB + SETUP), 1, "cell 1 raised ModuleNotFoundError"),
    "conda": (notebook(RIGHT, setup="%conda install scipy\n" + SETUP), 1, ""),
    "installer": (notebook(RIGHT, setup=FAILED_COMMAND + SETUP), 1, "CalledProcessError"),
    "absent-module": (
        notebook("absent.style()\n" + RIGHT, setup="import absent, numpy as np"),
        1,
        "cell 2 raised NameError",
    ),
    "absent-name": (
        notebook(RIGHT.replace("np.", ""), setup="from numpy import absent, mean"),
        1,
        "cell 1 raised ImportError",
    ),
    "ran-elsewhere": (notebook(AT_HOME | {"outputs": []}), 1, "cell 2 raised KeyError"),
    "crashed-elsewhere": (notebook(AT_HOME | {"outputs": [{"output_type": "error"}]}), 0, "KeyErr"),
    "absent-file": (notebook("open('/no/such.csv')\n" + RIGHT), 1, "raised FileNotFoundError"),
    "crash": (notebook("1 / 0", "def broken(:", "exit()", RIGHT), 1, "cell 2 raised ZeroDivision"),
    "crashed-answer": (
        notebook("1 / 0\n" + RIGHT, CHECK),
        0,
        f"{ID}: Cell 2, with the answer, rai",
    ),
    "misspelt": (notebook(RIGHT + ")", CHECK), 0, f"{ID}: Cell 2, with the answer, raised Syntax"),
    "markdown": (
        notebook({"cell_type": "markdown", "source": RIGHT}, CHECK),
        0,
        f"{ID}: Cell 2 holds the answer, but it is a text cell",
    ),
    "no-return": (notebook(RIGHT.replace("return", "t ="), CHECK), 0, "return"),
    "renamed": (
        notebook({"cell_type": "code", "id": f"{ID}-starter", "source": "def f(x): return 1"}),
        0,
        f"Nothing is called `{NAME}`",
    ),
    "blank": (notebook(BOOK[f"{ID}-starter"], CHECK), 0, "not attempted"),
    "corrupt": (notebook(RIGHT)[:60], 0, "corrupt"),
    "=1+1": (notebook(f"def {NAME}(x): raise ValueError('\\x1b[2J;=2+2', x[:0])"), 0, "ValueError"),
    "input": (notebook("input()", RIGHT), 1, "cell 2 called input()"),
    "dead": (notebook("import os; os._exit(1)", RIGHT), 1, "cell 2 killed the kernel"),
    "deadly": (notebook(f"import os\ndef {NAME}(x): os._exit(1)", CHECK), 0, "answer killed the"),
    "hog": (notebook("h = b'x' * 900_000_000", RIGHT), 1, "cell 2 used more than the mem"),
    "greedy": (notebook(f"def {NAME}(x): return x @ np.ones(10**9)", CHECK), 0, "MemoryError"),
    "scratch": (notebook(HOLD.format(1), "y = np.ones(80 * 2**17)\n" + RIGHT), 1, ""),
    "hoarder": (
        notebook(
            HOLD.format(1),
            "a = np.ones(200 * 2**17)",
            f"import time; b = a + 1; time.sleep(1)\n{RIGHT}",
        ),
        1,
        "cell 2 used more than the memory limit",
    ),
    "loud": (notebook("for _ in range(20): print('x' * 10**6); display(1)", RIGHT), 1, ""),
    "private": (notebook(PRIVATE + RIGHT), 1, ""),
    "runs": (notebook("%run helpers.py", f"{NAME} = estimate"), 1, ""),
    "imports": (notebook("import math, helpers", f"{NAME} = helpers.estimate"), 1, ""),
    "reads": (notebook("assert open('data/hours.csv').read()", RIGHT), 1, ""),
    "draws1": (notebook(DRAWS, RIGHT), 1, "raised ValueError"),
    "draws2": (notebook(DRAWS, RIGHT), 1, "raised ValueError"),
}
OTHER_FILES = {
    "helpers.py": "from deeper import estimate",
    "deeper.py": "def estimate(x): return sum(x) / (len(x) + sum(x))",
    "psutil.py": "raise SystemExit",  # must not take the place of what the grader imports
    "data/hours.csv": "1",
    "folder/work/a.ipynb": notebook("import tools; open('../d.csv', 'r+').write(tools.W)", RIGHT),
    "folder/work/tools.py": "W = 'changed'",
    "folder/d.csv": "x",
    "copies/a.ipynb": notebook(RIGHT),
    "copies/b.ipynb": notebook(WRONG),
    "checkpoint/.ipynb_checkpoints/a-checkpoint.ipynb": notebook(RIGHT),
    "week2.toml": SHEET,
    "grades.csv": "student,score,possible,notes\n",
}
EXPECTED = {name: expected for name, (_, *expected) in STUDENTS.items()} | {
    "parent": (1, ""),
    "folder": (1, ""),
    "copies": (1, "the best, a.ipynb, counts"),
    "checkpoint": (0, "no notebook was handed in"),
}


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
    parent = notebook(sleeper(root / "pids", detached=sys.platform == "linux"), RIGHT)
    files = {f"{name}.ipynb": text for name, (text, *_) in STUDENTS.items()}
    save(folder, files | OTHER_FILES | {"parent.ipynb": parent})
    before = contents(folder)
    paths = ["*.ipynb", "folder", "copies", "checkpoint", "grades.csv"]
    options = ["--sheet=week2.toml", "--csv=grades.csv", "--memory=400", "--jobs=1"]
    process = subprocess.run(
        [*COMMAND, *paths, *options, "--feedback", root / "back"],
        cwd=folder,
        env=os.environ | {"INSTRUCTOR_NOTE": "private", "COLUMNS": "100"},
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode == 1, process.stderr
    rows = {row["student"].lstrip("'"): row for row in read_csv(folder / "grades.csv")}
    return Graded(rows, process, folder, before)


@pytest.mark.parametrize("student", EXPECTED)
def test_each_student_gets_the_right_row(graded, student):
    row, (score, note) = graded.rows[student], EXPECTED[student]
    assert (row["score"], row["possible"], row[ID]) == (str(score), "1", str(score)), row["notes"]
    assert note in row["notes"] if note else row["notes"] == ""
    assert note.replace(ID, "Question 1") in " ".join(graded.process.stdout.split())
    assert ("not attempted" in row["notes"]) == (student == "blank")


def test_the_gradebook_has_the_documented_columns_and_is_not_itself_graded(graded):
    assert list(graded.rows["plain"]) == ["student", "score", "possible", ID, "notes"]
    assert graded.rows.keys() == EXPECTED.keys()


def test_a_students_own_randomness_is_the_same_on_every_run(graded):
    first, second = (graded.rows[name]["notes"].partition(":")[2] for name in ("draws1", "draws2"))
    assert first == second


def test_students_text_stays_text(graded):
    assert graded.rows["=1+1"]["student"] == "'=1+1"
    assert ";'=2+2" in graded.rows["=1+1"]["notes"]
    assert "\x1b" not in graded.process.stdout + graded.rows["=1+1"]["notes"]


def test_there_is_a_progress_bar_and_the_table_fits(graded):
    assert "Grading" in graded.process.stderr
    assert "Traceback" not in graded.process.stderr
    assert max(map(len, graded.process.stdout.split("\n\n")[0].splitlines())) <= 100


def test_a_page_says_which_of_two_attempts_was_marked(graded):
    page = (graded.folder.parent / "back" / "second-try.html").read_text("utf-8")
    assert f"Of your 2 attempts, this one in cell 2 was marked.\n{WRONG}</pre>" in page


def test_submissions_are_unchanged(graded):
    after, gradebook = contents(graded.folder), graded.folder / "grades.csv"
    ours = dict.fromkeys([gradebook, gradebook.with_name(".grades.csv.json")], b"")
    assert after | ours == graded.before | ours


def test_no_process_or_scratch_folder_is_left(graded):
    assert not traces(graded.folder.parent / "pids")


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory):
    """Rows for chapter 2, as this release and the first hand it out."""
    root = tmp_path_factory.mktemp("workbooks")
    write_workbook(root / "workbook")
    blank = (root / "workbook" / f"{CHAPTER}.ipynb").read_text("utf-8")
    with zipfile.ZipFile(FIRST_RELEASE / "workbook.zip") as archive:
        old = exercises_only(archive.read(f"{CHAPTER}.ipynb"))
    short = exercises_only(blank)

    def without(text, exercises):
        content = json.loads(text)
        cells = [c for c in content["cells"] if not c["id"].startswith(tuple(exercises))]
        return json.dumps(content | {"cells": cells})

    forged = json.loads(short)
    for cell in forged["cells"]:
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "Correct."}]
    files = {
        "solved.ipynb": solved(blank),
        "forged.ipynb": json.dumps(forged),
        "deleted.ipynb": without(solved(short), [ID, *(e for e in IDS if e not in RELEASED)]),
        "old.ipynb": solved(old),
        "old-blank.ipynb": old,
        "old-stripped.ipynb": json.dumps({"cells": json.loads(solved(old))["cells"]}),
        "old-deleted.ipynb": without(solved(old), [ID]),
        f"clone/workbook/{CHAPTER}.ipynb": solved(short, [ID]),
        "clone/mlecourse/__init__.py": "",
        "clone/tests/solved.ipynb": solved(short),
    }
    save(root / "class", files)
    for clone in ("clone", "bare-clone"):
        shutil.copytree(chapters_directory(), root / "class" / clone / "chapters")
    source = exercises_only((chapters_directory() / f"{CHAPTER}.ipynb").read_bytes())
    content = json.loads(source)
    next(c for c in content["cells"] if c["id"] == f"{ID}-starter")["source"] = RIGHT
    save(root / "class", {"in-the-source.ipynb": json.dumps(content)})
    with shared_worker():
        return {row.student: row for row in grade([root / "class" / "*"], jobs=1).rows}


OLD = sum(exercise in RELEASED for exercise in IDS)


@pytest.mark.parametrize(
    ("student", "score", "possible"),
    [
        ("solved", len(IDS), len(IDS)),
        ("forged", 0, len(IDS)),
        ("deleted", OLD - 1, len(IDS)),
        ("old", OLD, OLD),
        ("old-blank", 0, OLD),
        ("old-stripped", OLD, OLD),
        ("old-deleted", OLD - 1, OLD),
        ("clone", 1, len(IDS)),
        ("bare-clone", 0, len(IDS)),
        ("in-the-source", 1, len(IDS)),
    ],
)
def test_a_workbook_is_marked_on_what_it_was_handed(workbooks, student, score, possible):
    assert (workbooks[student].score, workbooks[student].possible) == (score, possible)


@pytest.mark.parametrize("student", ["forged", "old-blank"])
def test_untouched_starters_are_not_attempted_even_those_with_faults(workbooks, student):
    assert {result.status for result in workbooks[student].results.values()} == {"blank"}


def test_a_clone_without_its_workbook_is_told_so(workbooks):
    assert "solutions do not count" in workbooks["bare-clone"].notes[0]
    assert workbooks["clone"].notes == workbooks["solved"].notes == []


@linux_only
def test_time_spent_queueing_for_a_processor_is_not_the_students():
    # Four loops share one core, so each spends most of its time waiting for it.
    core = min(os.sched_getaffinity(0))
    loop = f"import os\nos.sched_setaffinity(0, [{core}])\nprint(flush=True)\nwhile True: pass"
    loops = [subprocess.Popen([sys.executable, "-c", loop], stdout=subprocess.PIPE) for _ in "abcd"]
    try:
        for process in loops:
            process.stdout.readline()
        processes = ProcessTree(loops[0].pid)
        before = processes.wait()
        counted = sum(processes.wait() for _ in range(20))
        used = sum(processes.kernel.cpu_times()[:2]) - before
    finally:
        for process in loops:
            process.kill()
            process.communicate()
    assert counted <= used + 1e-9


# The worker needs psutil at once. Unless kernels are forked from it, they alone need IPython.
@pytest.mark.parametrize(("fork", "module"), [(launcher.FORK, "psutil"), (False, "IPython")])
def test_a_kernel_that_cannot_start_shows_the_real_error(tmp_path, monkeypatch, fork, module):
    monkeypatch.setattr(launcher, "FORK", fork)
    save(tmp_path, {f"broken/{module}.py": "raise ImportError('a broken installation')"})
    monkeypatch.syspath_prepend(tmp_path / "broken")
    with pytest.raises(ChildProcessError, match="ImportError: a broken installation"):
        on_the_sheet(tmp_path, {"a.ipynb": notebook(RIGHT)})


@linux_only
def test_time_limits_cost_only_the_step_that_broke_them(tmp_path):
    wait = "import time\nwhile True: time.sleep(0.1)"
    deaf = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\n" + wait
    looping = f"import time\ndef {NAME}(*arguments):\n    while True: time.sleep(0.1)"
    files = {
        "cell.ipynb": notebook(f"{RIGHT}\nwhile True: pass"),
        "deaf.ipynb": notebook(deaf, RIGHT),
        "answer.ipynb": notebook(looping, CHECK),
        "long.ipynb": notebook(*["import time; time.sleep(0.15)"] * 60, RIGHT),
    }
    cell, deaf, answer, long = on_the_sheet(tmp_path, files, limits=ResourceLimits(0.2), jobs=1)
    assert (cell.score, cell.notes) == (1, ["cell.ipynb: cell 2 timed out after 0.2 s"])
    assert (deaf.score, deaf.notes) == (1, ["deaf.ipynb: cell 2 timed out after 0.2 s"])
    assert answer.results[ID].explanation == "The answer timed out after 0.2 s."
    assert "later cells did not run" in long.notes[0]
    assert "ran out of time" in long.results[ID].explanation


@posix_only
def test_stopping_the_grader_leaves_nothing_behind(tmp_path):
    graders = {}
    with ExitStack() as stack:
        for stop in (signal.SIGINT, signal.SIGKILL):
            folder = tmp_path / stop.name
            text = notebook(sleeper(folder / "pids", False) + "child.wait()", chapter=CHAPTER)
            save(folder, {"a.ipynb": text, "b.ipynb": text})
            graders[stop] = subprocess.Popen(
                [*COMMAND, "a.ipynb", "b.ipynb", "--jobs", "1", "--timeout", "600"],
                cwd=folder,
                # A test run in the background ignores SIGINT, and the grader would inherit that.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            stack.callback(graders[stop].kill)
        for stop, grader in graders.items():
            record = tmp_path / stop.name / "pids"
            wait_until(record.exists)
            assert len(traces(record)) == 3
            grader.send_signal(stop)
            assert grader.wait(180) == (130 if stop == signal.SIGINT else -stop)
            wait_until(lambda record=record: not traces(record))


def test_kernels_need_not_be_forked(tmp_path, monkeypatch):
    monkeypatch.setattr(launcher, "FORK", False)  # as on macOS and Windows
    (row,) = on_the_sheet(tmp_path, {"a.ipynb": notebook(RIGHT)})
    assert (row.score, row.notes) == (1, [])


def test_a_limit_that_no_notebook_could_meet_is_an_error_and_not_a_zero(tmp_path):
    save(tmp_path, {"log": json.dumps(["ready", 2**27]) + "\n"})
    with pytest.raises(ChildProcessError, match="memory limit of 1 MB is too low"):
        Monitor(ResourceLimits(megabytes=1), lambda: None).follow(
            ProcessTree(os.getpid()), tmp_path
        )
