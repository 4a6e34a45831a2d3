"""The parts of the grader that need no kernel."""

import csv
import json

import pytest

import mlecourse as mle
from mlecourse.teaching.cli import main
from mlecourse.teaching.grading import (
    Mark,
    Row,
    chapter_text,
    grade,
    plan,
    report,
    starters,
    submissions,
)
from mlecourse.teaching.grading.records import NOT_ATTEMPTED
from mlecourse.teaching.grading.submissions import Notebook, syllabus
from mlecourse.teaching.workbook import write_workbook

CHAPTER = "02-geometric"
ID = syllabus()[CHAPTER][0]
NAME = mle.exercises.get(ID).name


def save(path, *cells, **metadata):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": cells, "metadata": metadata}))
    return path


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbook")
    write_workbook(folder)
    return folder


@pytest.mark.parametrize(
    ("name", "cell", "metadata"),
    [
        ("a", {}, {"mlecourse": {"chapter": CHAPTER}}),
        ("a", {"source": [f"mle.check(\n'{ID}', f)"]}, {}),
        ("a", {"source": f'mle.hint("{ID}")'}, {}),
        ("a", {"source": f":label: {ID}\n", "cell_type": "markdown"}, {}),
        ("a", {"id": f"{ID}-starter"}, {}),
        (f"Copy of {CHAPTER} (1)", {}, {}),
    ],
)
def test_any_one_trace_identifies_a_chapter(tmp_path, name, cell, metadata):
    path = save(tmp_path / f"{name}.ipynb", {"cell_type": "code", **cell}, **metadata)
    assert submissions.read(path).chapters == {CHAPTER}


def test_each_workbook_notebook_is_its_own_chapter_and_no_other(workbook):
    for path in workbook.glob("*.ipynb"):
        assert submissions.read(path).chapters == {path.stem} & set(syllabus())


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"\xff\xd8\xff", "another kind of file"),
        (b"[]", "corrupt"),
        (b'{"cells": [{"cell_type": "code", "source": 3}]}', "corrupt"),
        (b"{\n<<<<<<< HEAD\n", "merge conflict"),
    ],
)
def test_an_unreadable_notebook_says_why_and_fails(tmp_path, capsys, content, reason):
    (tmp_path / "a.ipynb").write_bytes(content)
    assert main(["grade", str(tmp_path)]) == 1
    assert reason in " ".join(capsys.readouterr().out.split())


def test_checkpoints_and_environments_are_not_coursework(tmp_path):
    for name in (".ipynb_checkpoints/a", ".venv/a", "env/a", "__MACOSX/a", "._a", "week1/a"):
        save(tmp_path / f"{name}.ipynb")
    (tmp_path / "env" / "pyvenv.cfg").touch()
    (notebooks,) = submissions.find([tmp_path]).values()
    assert [notebook.name for notebook in notebooks] == ["week1/a.ipynb"]


def test_students_with_the_same_file_name_get_a_row_each(tmp_path):
    paths = [save(tmp_path / f"{name}.ipynb") for name in ("ann/hw", "bo/hw", "cy", "cy/x")]
    found = submissions.find([*paths[:3], paths[0], tmp_path / "cy"])
    assert list(found) == ["ann/hw.ipynb", "bo/hw.ipynb", "cy.ipynb", "cy"]


def test_wildcards_work_without_a_shell(tmp_path):
    paths = [save(tmp_path / name) for name in ("[a].ipynb", "a.ipynb")]
    assert submissions.expand([str(tmp_path / "*")]) == paths
    assert submissions.expand([str(paths[0])]) == paths[:1]


def test_possible_is_what_anyone_handed_in_unless_chapters_are_named(tmp_path):
    first, second, *_ = syllabus()
    for student, chapter in (("ann", first), ("bo", second)):
        (tmp_path / student).mkdir()
        (tmp_path / student / f"{chapter}.ipynb").touch()
    ann, bo = grade([tmp_path / "ann", tmp_path / "bo"])
    assert list(ann.marks) == list(bo.marks) == syllabus()[first] + syllabus()[second]
    (ann,) = grade([tmp_path / "ann"], chapters=[second])
    assert (list(ann.marks), ann.notes) == (syllabus()[second], [f"no notebook for {second}"])


@pytest.mark.parametrize("code", [f"{NAME} = len", f"mle.check('{ID}', mine)"])
def test_an_answer_outside_the_starter_is_an_attempt(workbook, code):
    notebook = submissions.read(workbook / f"{CHAPTER}.ipynb")
    notebook.code[max(notebook.code) + 1] = code
    assert set(syllabus()[CHAPTER]) - starters.untouched(notebook) == {ID}


def test_nothing_to_mark_is_not_a_pass(tmp_path):
    assert main(["grade", str(tmp_path)]) == 1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["nobody"], "no notebook or folder"),
        (["ann", "--chapters", "2,99"], "no chapter '99'"),
        (["ann", "--csv", "missing/grades.csv"], "folder that exists"),
        (["ann", "--csv", "ann/data.csv"], "student's work"),
        (["ann/data.csv", "--csv", "ann/data.csv"], "student's work"),
        (["--csv", "bo.ipynb", "ann"], "student's work"),
    ],
)
def test_mistakes_on_the_command_line_are_refused(tmp_path, monkeypatch, capsys, arguments, reason):
    monkeypatch.chdir(tmp_path)
    work = {
        path: save(path).read_bytes() for path in (tmp_path / "ann/data.csv", tmp_path / "bo.ipynb")
    }
    assert main(["grade", *arguments]) == 2
    assert reason in capsys.readouterr().err
    assert work == {path: path.read_bytes() for path in work}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_formulas_stay_text(tmp_path, text):
    report.write_csv([Row(text, {ID: Mark(True)}, [text])], tmp_path / "grades.csv")
    with (tmp_path / "grades.csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["student"][0] in "'\\"
    assert row["notes"] == "'" + text.strip()


def test_one_students_report_on_the_whole_book_fits_a_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    marks = dict.fromkeys(mle.exercises.ids(), NOT_ATTEMPTED)
    lines = report.table([Row("Zoë\x1b[2J\n", marks)]).splitlines()
    assert len(lines) == 2 + len(syllabus())
    assert max(map(len, lines)) <= 80
    assert lines[1].startswith(r"Zoë\x1b[2J\n")


def test_only_the_last_check_of_an_exercise_counts(tmp_path):
    code = {1: f"mle.check('{ID}', 1)", 2: f"mle.check('{ID}', 2)", 3: "x = 1"}
    assert plan.steps(Notebook(tmp_path, code=code), [ID]) == [
        plan.Check(ID, "2"),
        plan.Cell(3, "x = 1"),
        plan.Check(ID, NAME),
    ]


TEXT = ["x = np.ones(3)", "for i in x:\n    rng.normal()", "y = x + 1"]


def unused(monkeypatch, *sources):
    monkeypatch.setattr(chapter_text, "_texts", lambda: {CHAPTER: set(TEXT)})
    notebook = Notebook(None, code=dict(enumerate(sources, start=1)), chapters={CHAPTER})
    return chapter_text.unused_cells(notebook, {"answer"})


@pytest.mark.parametrize(
    "answer",
    [
        "def answer(x): return np.mean(x)",
        "x = np.zeros(3)\nanswer = x.sum()",
        "answer = data.query('x > 1')",
        "answer = [x for x in range(3)]",
        "for i in range(3):\n    answer = i\n    if i: break",
    ],
)
def test_the_text_is_left_out_when_no_answer_can_see_it(monkeypatch, answer):
    assert unused(monkeypatch, "import numpy as np", *TEXT, answer) == {2, 3, 4}


@pytest.mark.parametrize(
    "answer",
    [
        "answer = y",
        "def answer(z): return lambda: x",
        "x += 1",
        "x = x.copy()",
        "del y",
        "if answer: x = 1\nanswer = x",
        "for x in []: pass\nanswer = x",
        "answer = rng.normal()",
        "answer = eval('x')",
        "answer = globals()['x']",
        "answer = data.query('a > @x')",
        "from __main__ import x",
        "%time answer = x",
    ],
)
def test_the_text_runs_when_an_answer_might_see_it(monkeypatch, answer):
    assert unused(monkeypatch, "rng = make()", *TEXT, answer) == set()


def test_the_text_runs_as_far_as_the_students_last_change(monkeypatch):
    assert unused(monkeypatch, TEXT[0], "print(x)", *TEXT[1:], "answer = 1") == {3, 4}
    assert unused(monkeypatch, TEXT[0], "answer = lambda: y", *TEXT[1:]) == set()


@pytest.mark.parametrize("chapter", syllabus())
def test_no_chapters_text_changes_a_setting_that_an_answer_could_inherit(chapter):
    # Leaving the text out relies on this.
    text = "\n".join(chapter_text._texts()[chapter])
    for setting in ("random.seed(", "seterr(", "set_option(", "pd.options", "chdir(", "sys.path"):
        assert setting not in text


@pytest.mark.parametrize("chapter", syllabus())
def test_a_blank_workbook_is_marked_without_its_text(workbook, chapter):
    notebook = submissions.read(workbook / f"{chapter}.ipynb")
    steps = plan.steps(notebook, syllabus()[chapter])
    run = {
        chapter_text._without_comments(step.source) for step in steps if isinstance(step, plan.Cell)
    }
    assert run
    assert not run & chapter_text._texts()[chapter]


def test_without_the_book_every_cell_runs(workbook, monkeypatch):
    # The package that a workbook carries for its workflow has no chapters.
    def no_book():
        raise FileNotFoundError

    monkeypatch.setattr(chapter_text.Book, "installed", no_book)
    monkeypatch.setattr(chapter_text, "_texts", chapter_text._texts.__wrapped__)
    assert not chapter_text.unused_cells(submissions.read(workbook / f"{CHAPTER}.ipynb"), set())
