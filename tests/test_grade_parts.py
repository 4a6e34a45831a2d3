"""The parts of the grader that need no kernel: reading notebooks, and collecting them."""

import json
import zipfile
from pathlib import Path

import pytest
from grading_class import (
    CHAPTER,
    CHECK,
    FIRST_RELEASE,
    ID,
    ROSTER,
    SHEET,
    WORK,
    collect,
    notebook,
    save,
    stand_in,
    who,
    zipped,
)

import mlecourse as mle
from mletutor.checking import Result
from mletutor.cli import main
from mletutor.grading import Graded, Row, files, grade, table
from mletutor.grading.first_edition import FIRST_EDITION
from mletutor.grading.homework import Chapters, syllabus
from mletutor.grading.notebooks import read_notebook
from mletutor.grading.running import launcher
from mletutor.grading.running.jobs import Execution
from mletutor.workbook import Book, write_workbook

UUID = "3f2b8c1e-9a4d-4e6f-8b7a-0c1d2e3f4a5b"
RELEASED = json.loads((FIRST_RELEASE / "answer_names.json").read_bytes())


@pytest.fixture(autouse=True)
def jobs(monkeypatch, tmp_path):
    return stand_in(monkeypatch, tmp_path)


def test_released_exercises_keep_their_ids_and_their_answers_names():
    assert len(RELEASED) == 78
    assert {id: mle.exercises.get(id).name for id in RELEASED} == RELEASED
    assert set(RELEASED) == FIRST_EDITION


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
    path = tmp_path / f"{name}.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": "code", **cell}], "metadata": metadata}))
    assert Chapters().parts_of(read_notebook(path, path.name)) == {CHAPTER}


def test_each_workbook_notebook_is_its_own_chapter_and_lists_its_exercises(tmp_path):
    write_workbook(tmp_path / "workbook")
    labels = Book.installed().labels
    assert Chapters().labels() == {id: str(labels[id]) for id in mle.exercises.ids()}
    for path in (tmp_path / "workbook").glob("*.ipynb"):
        found = read_notebook(path, path.name)
        assert Chapters().parts_of(found) == {path.stem} & set(syllabus())
        assert found.metadata.get("exercises", []) == syllabus().get(path.stem, [])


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
    assert main(["grade", "."]) == 1
    assert reason in " ".join(capsys.readouterr().out.split())


def test_checkpoints_and_environments_are_not_coursework(tmp_path):
    names = (".ipynb_checkpoints/a", ".venv/a", "env/a", "__MACOSX/a", "._a", "week1/a")
    save(tmp_path / "s", {f"{name}.ipynb": WORK for name in names} | {"env/pyvenv.cfg": ""})
    assert list(files.coursework(tmp_path / "s")) == ["week1/a.ipynb"]


def test_students_with_the_same_file_name_get_a_row_each(tmp_path):
    save(tmp_path, {f"{name}.ipynb": WORK for name in ("a/hw", "b/hw", "c", "c/x", "[d]")})
    graded = grade(["a/*", "b/hw.ipynb", "c.ipynb", "a/hw.ipynb", "c", "[d].ipynb"])
    assert [row.student for row in graded.rows] == [
        "a/hw.ipynb",
        "b/hw.ipynb",
        "c.ipynb",
        "c",
        "[d]",
    ]


def test_a_lone_notebook_gets_the_files_that_it_names_and_no_others(tmp_path, jobs):
    code = "import math, tools\npd.read_csv(Path('data') / f'{n}.csv'); open('../up.txt')"
    beside = ["tools.py", "data/a.csv", "data/b.ipynb", "other.py", "../up.txt", "../down.txt"]
    save(tmp_path / "class", dict.fromkeys(beside, "") | {"a.ipynb": notebook(code, CHECK)})
    grade(["class/a.ipynb"])
    assert set(jobs[0].files) == {"tools.py", "data/a.csv", "../up.txt"}


def test_possible_is_what_anyone_handed_in_unless_chapters_are_named(tmp_path):
    first, second, *_ = syllabus()
    save(tmp_path, {f"a/{first}.ipynb": "", f"b/{second}.ipynb": ""})
    a, b = grade(["a", "b"]).rows
    assert list(a.points) == list(b.points) == syllabus()[first] + syllabus()[second]
    (a,) = grade(["a"], chapters=[second]).rows
    assert (list(a.points), a.notes) == (syllabus()[second], [f"no notebook for {second}"])


def test_an_exercise_counts_only_for_those_who_were_handed_it(tmp_path, monkeypatch):
    monkeypatch.setattr("mletutor.grading.homework.FIRST_EDITION", {ID})
    other, last = syllabus()[CHAPTER][-1], list(syllabus())[-1]
    handed_in = {
        "first.ipynb": notebook(chapter=CHAPTER),
        "listed.ipynb": notebook(chapter=CHAPTER, exercises=[other]),
        "unknown.ipynb": WORK,
        "later.ipynb": notebook(chapter=last, exercises=syllabus()[last]),
    }
    save(tmp_path, handed_in)
    first, listed, unknown, _ = grade(list(handed_in)).rows
    assert list(first.points) == [ID]
    assert list(listed.points) == [ID, other, *syllabus()[last]]
    assert list(unknown.points) == syllabus()[CHAPTER] + syllabus()[last]
    assert "newer than this work" in first.notes[0]


def test_work_that_is_spread_over_two_copies_all_counts(tmp_path, monkeypatch):
    def run_all(jobs, *options):
        return [Execution({(id := Path(job.name).stem): Result(id, "passed", "")}) for job in jobs]

    monkeypatch.setattr(launcher, "run_all", run_all)
    ids = syllabus()[CHAPTER]
    copy = notebook(chapter=CHAPTER, exercises=ids)
    save(tmp_path, {f"a/{id}.ipynb": copy for id in ids[:2]})
    assert [row.score for row in grade(["a"]).rows] == [2]


def test_nothing_to_mark_is_not_a_pass():
    assert main(["grade", "."]) == 1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["nobody"], "no notebook or folder"),
        (["a", "--chapters", "2,99"], "no chapter '99'"),
        (["a", "--csv", "missing/grades.csv"], "folder that exists"),
        (["a", "--csv", "a/data.csv"], "not a gradebook"),
        (["a", "--csv", "roster.csv", "--roster", "roster.csv"], "not a gradebook"),
        (["--csv", "b.ipynb", "a"], "student's work"),
        (["a", "--feedback", "a"], "new or empty folder"),
        (["b.ipynb"], "needs --sheet"),
        (["b.ipynb", "--sheet", "week2.toml"], "has no seed"),
        (["b.ipynb", "--sheet", "seeded.toml"], "--roster"),
        (["b.ipynb", "--sheet", "seeded.toml", "--roster", "roster.csv"], "not this roster's"),
        (["broken.zip"], "broken.zip could not be unpacked"),
    ],
)
def test_mistakes_on_the_command_line_are_refused(tmp_path, capsys, jobs, arguments, reason):
    work = {
        "a/data.csv": "x,y\n",
        "b.ipynb": notebook(sheet="Week 2", student="7"),
        "roster.csv": "id\n101\n",
        "seeded.toml": SHEET + "seed = 1",
        "broken.zip": "PK",
    }
    save(tmp_path, work)
    assert main(["grade", *arguments]) == 2
    assert reason in capsys.readouterr().err
    assert not jobs
    assert work == {name: (tmp_path / name).read_text() for name in work}


def test_one_students_report_on_the_whole_book_fits_a_terminal(monkeypatch, tmp_path):
    monkeypatch.setenv("COLUMNS", "80")
    save(tmp_path, {f"a/{chapter}.ipynb": notebook() for chapter in syllabus()})
    graded = grade(["a"])
    graded.rows[0].student = "Zoë\x1b[2J\n"
    lines = table(graded).splitlines()
    assert len(lines) == 2 + len(syllabus())
    assert max(map(len, lines)) <= 80
    assert lines[1].startswith(r"Zoë\x1b[2J\n")


CANVAS = {
    "onestudent_101_9001_week2.ipynb": WORK,
    "onestudent_101_9007_week2-1.ipynb": WORK,
    "onestudent_101_9002_helpers-1.py": "",
    "two_student_LATE_102_9003_my_2_3_work.ipynb": WORK,
    "threestudent_103_text.html": "",
    "LATE_anon_a1B2c_9004_week2.ipynb": WORK,
    "__MACOSX/._onestudent_101_9001_week2.ipynb": "",
    ".DS_Store": "",
    "solutions.ipynb": WORK,
    "notes.txt": "",
}
IN_CANVAS = [
    ("anon_a1B2c", "anon_a1B2c"),
    ("onestudent", "101"),
    ("threestudent", "103"),
    ("two_student", "102"),
]


@pytest.mark.parametrize("form", ["zip", "folder", "wrapped"])
def test_canvas_files_belong_to_one_student_by_id(tmp_path, jobs, form):
    save(tmp_path / "folder", CANVAS)
    zipped(tmp_path / "zip.zip", CANVAS)
    zipped(tmp_path / "wrapped.zip", {f"submissions/{n}": text for n, text in CANVAS.items()})
    graded = collect(form if form == "folder" else f"{form}.zip")
    assert who(graded) == IN_CANVAS
    _, one, three, two = graded.rows
    assert "the best, week2-1.ipynb, counts" in one.notes[0]
    assert "only text.html" in three.notes[0]
    assert two.private == ["handed in late"]
    assert "helpers.py" in jobs[1].files
    assert graded.ignored == ["notes.txt", "solutions.ipynb"]


def test_a_wildcard_over_a_canvas_folder_finds_the_same_students(tmp_path):
    save(tmp_path / "s", {name: text for name, text in CANVAS.items() if "solutions" not in name})
    assert who(grade(["s/*"])) == IN_CANVAS


@pytest.mark.parametrize("ending", ["file/", "file_/", "file_"])
def test_moodle_is_read_in_each_of_its_layouts(tmp_path, jobs, ending):
    inner = zipped(tmp_path / "inner.zip", {"mine/week2.ipynb": WORK}).read_bytes()
    export = {
        f"Student One_55_assignsubmission_{ending}week2.ipynb": WORK,
        f"Student One_55_assignsubmission_{ending}helpers.py": "",
        "Student One_55_assignsubmission_onlinetext/onlinetext.html": "",
        f"Student One_56_assignsubmission_{ending}work.zip": inner,
    }
    graded = collect(zipped(tmp_path / "export.zip", export))
    assert who(graded) == [("Student One", "55"), ("Student One", "56")]
    assert [job.name for job in jobs] == ["week2.ipynb", "work/mine/week2.ipynb"]
    assert "helpers.py" in jobs[0].files and "helpers.py" not in jobs[1].files


def test_names_that_only_look_like_canvas_are_not_taken_for_it(tmp_path):
    save(tmp_path, {"hw_2026_10_a.ipynb": WORK, "hw_2026_10_b.ipynb": WORK})
    save(tmp_path, {"s/work.ipynb": WORK, "s/gdp_2020_12_raw.csv": ""})
    assert [row.student for row in grade(["hw*", "s"]).rows] == [
        "hw_2026_10_a",
        "hw_2026_10_b",
        "s",
    ]


def test_a_plain_folder_or_zip_is_a_class_if_several_entries_hold_the_homework(tmp_path):
    entries = {"a.ipynb": WORK, "b/week2.ipynb": WORK, "data/x.csv": ""}
    save(tmp_path / "class", entries)
    for place in ("class", zipped(tmp_path / "class.zip", entries)):
        assert who(collect(place)) == [("a", ""), ("b", "")]
    assert who(collect("class/b")) == [("b", "")]
    assert who(grade(["class"])) == [("class", "")]
    workbook = {f"{chapter}.ipynb": notebook() for chapter in syllabus()}
    assert who(grade([zipped(tmp_path / "c.zip", workbook)])) == [("c", "")]


def test_a_sheets_data_need_not_be_handed_back(tmp_path, jobs):
    save(tmp_path, {"week2.toml": SHEET + 'files = ["d.csv"]', "d.csv": "", "s/in/w.ipynb": WORK})
    collect("s")
    assert jobs[0].files["in/d.csv"].samefile("d.csv")


def test_namesakes_are_told_apart_by_the_ids_in_their_files_names(tmp_path):
    # The folder's name is an id too, but it holds several students.
    save(tmp_path, {f"1/week2-Student-A-{id}.ipynb": WORK for id in (1, 2)})
    graded = collect("1", roster="id,name\n1,Student A\n2,Student A\n")
    assert who(graded) == [("Student A", "1"), ("Student A", "2")]


def test_the_table_gives_the_reason_that_a_formula_was_not_read():
    result = mle.exercises.get("pareto.score", 1).check("n/omega")
    rows = [Row(name, "", {result.id: result}, {result.id: 1}) for name in "ab"]
    assert "pareto.score: `omega` is not a symbol" in table(Graded("", {}, rows))


def test_a_zip_stays_within_its_folder_and_its_limits(tmp_path):
    entries = {"../../out.txt": "", "..\\out.txt": "", "/top/a.ipynb": WORK, "b\\c.txt": ""}
    (tmp_path / "scratch").mkdir()
    folder = files.unpack(zipped(tmp_path / "a.zip", entries), tmp_path / "scratch", 1)
    assert set(files.coursework(folder)) == {"top/a.ipynb", "b/c.txt"}
    assert not list(tmp_path.rglob("*out.txt"))
    with pytest.raises(ValueError, match="the limits are 20,000 files and 1 MB"):
        files.unpack(zipped(tmp_path / "b.zip", {"a": "0" * 2**21}), tmp_path / "scratch", 1)
    save(tmp_path, {"s/one_101_9001_work.zip": "PK", "s/two_102_9002_a.ipynb": WORK})
    one, _ = collect("s").rows
    assert "could not be unpacked" in one.notes[0]


def test_canvas_gets_a_page_of_the_kind_that_the_student_sent(tmp_path, capsys):
    save(tmp_path / "s", {"a_101_1_w.ipynb": WORK, "a_101_2_w.pdf": "", "c_103_text.html": ""})
    zipped(tmp_path / "s/b_102_3_w.zip", {"w.ipynb": WORK})
    main(["grade", "s", "--sheet", "week2.toml", "--feedback", "back"])
    assert "Send these yourself: c-103.html" in capsys.readouterr().out
    with zipfile.ZipFile("back/upload.zip") as upload:
        assert upload.namelist() == ["a_101_1_feedback.ipynb", "b_102_3_feedback.zip"]
        page = zipfile.ZipFile(upload.open("b_102_3_feedback.zip")).read("feedback.html")
    assert page == (tmp_path / "back/b-102.html").read_bytes()


def test_a_question_added_to_a_sheet_counts_only_for_those_who_were_handed_it(tmp_path):
    def handed_out(ids):
        save(tmp_path, {"week2.toml": f'title = "Week 2"\nexercises = {ids}'})
        main(["assign", "week2.toml", folder := f"out{len(ids)}"])
        return json.loads((tmp_path / folder / "week2.ipynb").read_bytes())["metadata"]["mlecourse"]

    before, after = handed_out([ID]), handed_out([ID, "exponential-loglik"])
    work = {
        "before.ipynb": notebook(**before),
        "after.ipynb": notebook(CHECK, **after),
        "shortened.ipynb": notebook(CHECK, **after | {"exercises": [ID]}),
        "unknown.ipynb": WORK,
        "other.ipynb": notebook(sheet="Week 1", exercises=[ID]),
    }
    save(tmp_path, work)
    assert [row.possible for row in collect(*work).rows] == [1, 2, 2, 2, 2]


@pytest.mark.parametrize("ending", ["-new", "-new-2", "-Copy1"])
def test_a_zip_of_a_chapter_and_its_companion_is_one_students(tmp_path, ending):
    entries = {f"{CHAPTER}.ipynb": WORK, f"{CHAPTER}{ending}.ipynb": WORK}
    assert who(grade([zipped(tmp_path / "a.zip", entries)])) == [("a", "")]


@pytest.mark.parametrize("name", ["Zoë".encode(), "Zoë".encode("cp437") + b" "])
def test_accents_survive_a_zip_that_does_not_declare_its_encoding(tmp_path, name):
    path = zipped(tmp_path / "s.zip", {"NAME OThree_7_assignsubmission_file/w.ipynb": WORK})
    path.write_bytes(path.read_bytes().replace(b"NAME", name))
    assert who(collect(path, roster=ROSTER)) == [("Zoë O'Three", "103")]


def test_a_class_on_a_sheet_needs_it_named_even_if_one_notebook_has_lost_its_metadata(tmp_path):
    save(tmp_path, {f"{name}.ipynb": notebook(sheet="Week 2") for name in "ab"})
    save(tmp_path, {"c.ipynb": WORK, "d.ipynb": notebook(sheet="Week 3")})
    with pytest.raises(ValueError, match="needs --sheet"):
        grade(["[abc].ipynb"])
    assert grade(["[acd].ipynb"]).title == grade(["*.ipynb"], ["2"]).title == "Chapter 2"


@pytest.mark.parametrize(
    ("uploaded", "found"),
    [
        (["prices.csv", "prices-2020.csv"], {}),
        (["prices.csv", "prices-1.csv"], {}),
        (["prices-2020.csv"], {}),
        (["prices-1.csv.gz"], {"prices.csv.gz": "prices-1.csv.gz"}),
        ([f"tools-{UUID}.py"], {"tools.py": f"tools-{UUID}.py"}),
    ],
)
def test_canvas_gives_a_file_its_name_back_but_never_anothers(tmp_path, jobs, uploaded, found):
    save(tmp_path / "s", {f"a_101_{n}_{name}": name for n, name in enumerate(uploaded, 2)})
    save(tmp_path / "s", {"a_101_1_w.ipynb": WORK})
    collect("s")
    contents = {name: path.read_text() for name, path in jobs[0].files.items() if name != "w.ipynb"}
    assert contents == {name: name for name in uploaded} | found


def test_two_uploads_of_one_name_are_both_marked(tmp_path):
    save(tmp_path / "s", {"a_101_1_w.ipynb": notebook("PASS"), "a_101_2_w.ipynb": WORK})
    assert [row.score for row in collect("s").rows] == [1]
