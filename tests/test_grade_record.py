"""The gradebook as a record: what a person changed is theirs, and goes back to the student."""

import csv
import re
import shutil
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
    notebook,
    read_csv,
    save,
    stand_in,
)

from mletutor.checking import Result
from mletutor.cli import main
from mletutor.grading import Gradebook, Graded, Row, syllabus
from mletutor.sheets import from_book
from mletutor.workbook import Book

OTHER = "geometric-table"
WEEKS = {
    "week2.toml": f'title = "Week 2"\nexercises = ["{ID}", "{OTHER}"]\npoints.{OTHER} = 3',
    "week3.toml": 'title = "Week 3"\nexercises = ["exponential-qq"]\npoints.exponential-qq = 2',
}
RIGHT, SLIPPED = notebook("PASS"), notebook("PASS", f"FAIL {OTHER}")
UPLOADS = {
    "s/onestudent_101_1_w.ipynb": RIGHT,
    "s/twostudent_102_2_w.ipynb": SLIPPED,
    "s/othreezoe_103_3_w.pdf": "",
}
LATE = {"late/fourstudent_LATE_104_4_w.ipynb": RIGHT}


@pytest.fixture(autouse=True)
def jobs(monkeypatch, tmp_path):
    return stand_in(monkeypatch, tmp_path)


@pytest.fixture
def run(tmp_path, capsys):
    """Grade a folder, and give what was printed."""
    save(tmp_path, WEEKS | UPLOADS | LATE | {"r.csv": ROSTER})

    def run(folder="s", week="week2", roster="r.csv"):
        options = f"--sheet {week}.toml --roster {roster} --csv m.csv --feedback {week}"
        assert main(["grade", folder, *options.split()]) in (0, 1), capsys.readouterr().err
        return " ".join(capsys.readouterr().out.split())

    return run


def edit(id, **cells):
    """Change a row as a spreadsheet would."""
    rows = [row | cells if row["id"] == id else row for row in read_csv(Path("m.csv"))]
    with open("m.csv", "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0] | cells))
        writer.writeheader()
        writer.writerows(rows)


def column(heading="score"):
    return {row["id"]: row[heading] for row in read_csv(Path("m.csv"))}


def canvas():
    return {row["ID"]: list(row.values())[-1] for row in read_csv(Path("m-canvas.csv"))}


def page(id, week="week2"):
    (path,) = Path(week).glob(f"*{id}.html")
    return re.sub("<.*?>", "", path.read_text("utf-8").partition("<main>")[2])


def test_an_appeal_a_penalty_and_a_pdf_survive_and_go_back(run):
    run()
    edit("101", score="0", notes="copied")
    edit("102", **{OTHER: "2,5"})
    edit("103", score="3", student="Zoë")
    shutil.copytree("late", "s", dirs_exist_ok=True)
    said = run()
    assert re.findall(r"Changed: (.*?)\.", said) == ["Student Four (104), from 0 to 4"]
    assert "your mark of 2.5 stands, for the grader's 0" in said
    before = Path("m.csv").read_bytes()
    assert "Changed" not in run()
    assert Path("m.csv").read_bytes() == before
    marks = {"101": "0", "102": "3.5", "103": "3", "104": "4"}
    assert column() == marks
    assert canvas() == {"": "4"} | marks
    assert all(f"Your mark is {mark} out of 4" in page(id) for id, mark in marks.items())
    assert column("notes")["101"] == "score entered by hand | copied"
    assert column("student")["103"] == "Zoë"
    assert "copied" not in page(101) and "too small" not in page(102)
    assert main(["grade", "s", "--sheet", "week2.toml", "--feedback", "week2"]) == 2


def test_a_mark_by_hand_outlasts_new_work_until_its_cell_is_emptied(tmp_path, run):
    run()
    edit("102", **{OTHER: "2", "score": "3"})
    save(tmp_path, {"s/twostudent_102_2_w.ipynb": RIGHT})
    run()
    assert column()["102"] == "3"
    edit("102", **{OTHER: ""})
    run()
    assert column()["102"] == "4"


def test_late_work_alone_leaves_the_others_out_of_the_notices_and_the_upload(run):
    assert "Nothing handed in: Student Four (104)" in run()
    edit("102", score="2")
    said = run("late")
    assert "Nothing handed in" not in said and "Student One" not in said
    assert "grade their work again: Student Two" in said
    assert canvas() == {"": "4", "104": "4"}
    assert "4 handed in" in Path("week2/class-summary.html").read_text("utf-8")
    assert column() == {"101": "4", "102": "2", "103": "0", "104": "4"}


def test_no_archive_keeps_a_page_that_a_later_run_has_superseded(tmp_path, run):
    def archives():
        found = {}
        for path in Path("week2").glob("*.zip"):
            with zipfile.ZipFile(path) as archive:
                found[path.name] = [name.partition("_feedback")[0] for name in archive.namelist()]
        return found

    run()
    save(tmp_path, {"late/twostudent_LATE_102_5_w.ipynb": RIGHT})
    run("late")
    late = ["fourstudent_LATE_104_4", "twostudent_LATE_102_5"]
    assert archives() == {"upload.zip": ["onestudent_101_1"], "upload-2.zip": late}
    edit("101", score="excused")
    save(tmp_path, {"mail/104.ipynb": SLIPPED})
    run("mail")
    run()
    assert archives() == {"upload.zip": ["twostudent_102_2"]}


def test_work_that_never_came_as_a_file_can_be_marked_by_hand(tmp_path, run):
    export = ROSTER.replace("\n", ",\n").replace("id,name,", "ID,Student,Section")
    save(tmp_path, {"r.csv": export})
    run()
    edit("104", score="3")
    assert "Nothing handed in" not in run()
    assert canvas()["104"] == "3"
    assert "Your mark is 3" in page(104) and "handed in" not in page(104)


def test_a_word_in_place_of_a_mark_stays_and_is_not_uploaded(run):
    run()
    edit("101", score="excused")
    run()
    assert "you entered 'excused', which is not a number: Student One" in run()
    assert column()["101"] == "excused"
    assert "101" not in canvas()


def test_another_week_keeps_the_notes_and_marks_of_the_last(run):
    run()
    edit("101", score="1", notes="seen")
    run(week="week3")
    assert column() == {"101": "3", "102": "3", "103": "0", "104": "0"}
    assert f"Week 2: {OTHER}: It is too small." in column("notes")["102"]
    assert "seen" in column("notes")["101"]
    assert list(read_csv(Path("m-canvas.csv"))[0])[5:] == ["Week 3"]
    assert canvas() == {"": "2", "101": "2", "102": "2", "103": "0"}
    run()
    assert canvas()["101"] == "1"


def test_a_score_for_two_weeks_together_is_kept_but_given_to_neither(run):
    run()
    run(week="week3")
    edit("101", score="4")
    assert "Week 2 and Week 3 together" in run(week="week3")
    assert (column()["101"], "101" in canvas()) == ("4", False)
    edit("101", **{"score: Week 3": "0"})
    run(week="week3")
    assert (column()["101"], canvas()["101"]) == ("4", "0")


def test_marks_by_hand_survive_the_loss_of_the_ledger(tmp_path, run):
    run()
    edit("101", **{ID: "0", "score": "3"})
    edit("102", **{OTHER: "3", "score": "4"})
    edit("103", score="2")
    Path(".m.csv.json").unlink()
    shutil.copytree("late", "s", dirs_exist_ok=True)
    run()
    assert column() == {"101": "3", "102": "4", "103": "2", "104": "4"}


def test_without_the_ledger_a_score_left_alone_follows_its_marks(run):
    run()
    edit("102", **{OTHER: "2"})
    Path(".m.csv.json").unlink()
    run()
    assert (column()["102"], canvas()["102"]) == ("3", "3")


def test_without_the_ledger_each_weeks_score_and_notes_stay_as_they_were(run):
    run()
    edit("101", score="1", notes="Week 2: seen")
    run(week="week3")
    before = read_csv(Path("m.csv"))
    edit("102", **{"score: Week 3": "0.5", "score": "1.5"})
    Path(".m.csv.json").unlink()
    run(week="week3")
    assert canvas() == {"": "2", "101": "2", "102": "0.5", "103": "0"}
    run()
    assert canvas() == {"": "4", "101": "1", "102": "1", "103": "0"}
    assert column() == {"101": "3", "102": "1.5", "103": "0", "104": "0"}
    for old, new in zip(before, read_csv(Path("m.csv")), strict=True):
        if old["id"] != "102":
            assert sorted(new.pop("notes").split(" | ")) == sorted(old.pop("notes").split(" | "))
            assert new == old


def test_an_exercise_set_twice_does_not_overwrite_the_first_weeks_mark(tmp_path, run, capsys):
    run()
    save(tmp_path, {"again.toml": SHEET.replace("Week 2", "Revision")})
    assert main(["grade", "s", "--sheet", "again.toml", "--roster", "r.csv", "--csv", "m.csv"]) == 2
    assert "another file" in capsys.readouterr().err
    assert column()["101"] == "4"


def test_canvas_gets_marks_out_of_its_own_maximum(tmp_path, run):
    assert "set the assignment 'Week 2' to 4 points" in run()
    export = (
        "Student,ID,SIS User ID,Section,Week 20 (7),week 2 (8)\n    Points Possible,,,,50,100.00\n"
        '"One, Student",101,,A,,EX\n"Two, Student",102,,A,,\n"Four, Student",104,,A,,\n'
    )
    save(tmp_path, {"export.csv": export})
    assert "excused there: One, Student" in run(roster="export.csv")
    assert canvas() == {"": "100", "102": "25"}
    assert list(read_csv(Path("m-canvas.csv"))[0])[-1] == "week 2 (8)"
    run("late")
    assert canvas() == {"": "100", "104": "100"}


@pytest.mark.parametrize(
    ("number", "grade", "advice"),
    [(55, "100", "out of 100"), (31, "4", "another assignment's worksheet")],
)
def test_moodles_maximum_comes_only_from_this_assignment(tmp_path, run, number, grade, advice):
    worksheet = (
        f"Identifier,Full name,Grade,Maximum Grade\nParticipant {number},Student One,,100.00"
    )
    save(tmp_path, {"m/Student One_55_assignsubmission_file/w.ipynb": RIGHT, "w.csv": worksheet})
    assert advice in run("m", roster="w.csv")
    assert Path("m-moodle.csv").read_text().splitlines() == [
        "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Homework",
        f"Participant 55,Student One,{grade},{grade},-,Week 2",
    ]


def test_written_answers_are_gathered_and_wait_for_their_marks(tmp_path, run):
    own = 'statements = {"why": r"Why is $\\theta^2 \\ne 0$ in `t**2`?"}\n'
    own += 'solutions = {"why": "Because of the peak."}'
    sheet = f'title = "Week 2"\nexercises = ["{ID}", "why"]\nown = "own.py"\npoints.why = 2'
    save(tmp_path, {"own.py": own, "week2.toml": sheet})
    assert main(["assign", "week2.toml", "out"]) == 0
    blank = Path("out/week2.ipynb").read_text("utf-8").replace("import numpy", "PASS")
    answered = re.sub(r"\*Double-click.*?\*", "It is <b>flat</b>.", blank)
    work = {"s/onestudent_101_1_w.ipynb": answered, "s/twostudent_102_2_w.ipynb": blank}
    save(tmp_path, work | {"late/fourstudent_LATE_104_4_w.ipynb": answered})
    assert "still to be marked: Student One (101); Student Two (102)" in run()
    assert column("why") == {"101": "", "102": "", "103": "0", "104": "0"}
    assert canvas() == {"": "3", "103": "0"}
    assert "Your mark so far is 1" in page(101)
    assert not Path("week2/upload.zip").exists()
    assert "Why is θ² ≠ 0 in t**2?" in page("written-answers")
    assert r"$\theta^2 \ne 0$" in page("written-answers")

    edit("101", why="1.5")
    run()
    assert canvas() == {"": "3", "101": "2.5", "103": "0"}
    assert "Your mark is 2.5" in page(101) and "the peak" not in page(101)
    with zipfile.ZipFile("week2/upload.zip") as upload:
        assert upload.namelist() == ["onestudent_101_1_feedback.ipynb"]
    run("late")
    assert column("why")["104"] == "" and not Path("m-canvas.csv").exists()
    gathered = Path("week2/written-answers.html").read_text("utf-8")
    assert gathered.split("<h2>")[1].count("It is &lt;b&gt;flat") == 2
    assert all(words in gathered for words in ("the peak", "1.5 / 2", "Left blank"))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_formulas_stay_text(tmp_path, text):
    row = Row(text, text, {ID: Result(ID, "passed", "")}, {ID: 1}, [text])
    graded = Graded("", {CHAPTER: [from_book(ID, Book.installed())]}, [row])
    for _ in range(2):
        Gradebook(tmp_path / "grades.csv").write(graded)
    (row,) = read_csv(tmp_path / "grades.csv")
    assert {row["student"][0], row["id"][0]} <= {"'", "\\"}
    assert row["notes"] == "'" + text.strip()


@pytest.mark.parametrize(("delimiter", "mark"), [(",", ""), (";", "\ufeff")])
def test_a_late_student_joins_a_released_gradebook(tmp_path, delimiter, mark):
    rows = read_csv(FIRST_RELEASE / "grades.csv")
    rows = [{"tutor": f"T{n}"} | row | {"extra": "=B2*2"} for n, row in enumerate(rows)]
    lines = [rows[0], *(row.values() for row in rows)]
    text = "".join(delimiter.join(f'"{cell}"' for cell in line) + "\n" for line in lines)
    save(tmp_path, {"g.csv": mark + text, "late.ipynb": notebook("PASS", CHECK)})
    assert main(["grade", "late.ipynb", "--csv", "g.csv"]) == 0
    *kept, late = read_csv(tmp_path / "g.csv", delimiter=delimiter)
    assert [{key: row[key] for key in rows[0]} for row in kept] == rows
    assert (late["student"], late["score"]) == ("late", str(len(syllabus()[CHAPTER])))
    assert (tmp_path / "g.csv").read_text("utf-8").startswith(mark + "tutor")
    assert not list(tmp_path.glob("*backup*"))

    before = (tmp_path / "g.csv").read_bytes()
    shutil.copy("late.ipynb", "student03.ipynb")
    main(["grade", "student03.ipynb", "--csv", "g.csv"])
    again = read_csv(tmp_path / "g.csv", delimiter=delimiter)[2]
    assert (again["score"], again["tutor"], again["extra"]) == (late["score"], "T2", "=B2*2")
    assert (tmp_path / "g-backup.csv").read_bytes() == before


def test_a_released_gradebooks_notes_tell_its_own_zeros_from_penalties(tmp_path):
    text = (FIRST_RELEASE / "grades.csv").read_text("utf-8-sig")
    text = text.replace("student02,3,8,1,1", "student02,2,8,1,0")
    work = {f"student0{n}.ipynb": notebook("PASS", CHECK) for n in (2, 3)}
    save(tmp_path, work | {"g.csv": text})
    main(["grade", *work, "--csv", "g.csv"])
    _, penalised, blank = read_csv(tmp_path / "g.csv")
    assert (penalised[ID], penalised["geometric-strikes"]) == ("0", "1")
    assert f"marked by hand: {ID}" in penalised["notes"]
    assert (blank["score"], blank["notes"]) == (blank["possible"], "")


def test_another_chapter_adds_to_a_students_totals(tmp_path):
    shutil.copy(FIRST_RELEASE / "grades.csv", "g.csv")
    save(tmp_path, {"student02/03-exponential.ipynb": notebook("PASS")})
    for _ in range(2):
        main(["grade", "student02", "--csv", "g.csv"])
    row, more = read_csv(tmp_path / "g.csv")[1], len(syllabus()["03-exponential"])
    assert (row["score"], row["possible"], row[ID]) == (str(3 + more), str(8 + more), "1")


def test_a_week_that_was_missed_counts_in_the_totals(tmp_path):
    save(tmp_path, {"r.csv": ROSTER, "101.ipynb": notebook("PASS"), "102.ipynb": notebook("PASS")})
    save(tmp_path, {"week3.toml": 'title = "Week 3"\nexercises = ["exponential-loglik"]'})
    for sheet, work in (("week2.toml", "10?.ipynb"), ("week3.toml", "101.ipynb")):
        main(["grade", work, "--sheet", sheet, "--roster", "r.csv", "--csv", "m.csv"])
    totals = [(row["score"], row["possible"]) for row in read_csv(tmp_path / "m.csv")]
    assert totals == [("2", "2"), ("1", "2"), ("0", "2"), ("0", "2")]


def test_columns_with_names_alike_are_kept_apart(tmp_path):
    step = ID.replace("-", ".")
    more = f'derivations = ["geometric"]\nsteps.geometric = ["estimator"]\npoints.{ID} = 3'
    save(tmp_path, {"week2.toml": SHEET + more, "a.ipynb": notebook("PASS")})
    save(tmp_path, {"m.csv": "student,Notes,Score,score,possible,notes\na,was ill,B+,,,\n"})
    main(["grade", "a.ipynb", "--sheet", "week2.toml", "--csv", "m.csv"])
    (row,) = read_csv(tmp_path / "m.csv")
    expected = {step: "1", ID: "3", "score": "4", "Notes": "was ill", "Score": "B+"}
    assert {heading: row[heading] for heading in expected} == expected


def test_work_on_another_sheet_does_not_overwrite_marks_with_zeros(tmp_path, capsys):
    other = notebook(sheet="Week 3", exercises=["exponential-loglik"])
    save(tmp_path, {"s/a.ipynb": notebook("PASS", CHECK), "s/b.ipynb": other})
    save(tmp_path, {"next/a.ipynb": other, "next/c.ipynb": notebook()})
    options = ["--sheet", "week2.toml", "--csv", "m.csv"]
    assert main(["grade", "s/*", *options]) == 1
    assert main(["grade", "next/*", *options]) == 2
    assert "a.ipynb is the problem sheet 'Week 3'" in capsys.readouterr().err
    assert [row["score"] for row in read_csv(tmp_path / "m.csv")] == ["1", "0"]


@pytest.mark.parametrize("other_homework", [0, 1])
@pytest.mark.parametrize(
    ("edited", "total"),
    [
        (f'exercises = ["{ID}"]', 1),
        (f'exercises = ["{ID}", "geometric-table"]\npoints.geometric-table = 6', 7),
        (f'exercises = ["{ID}", "geometric-table"]', 2),
    ],
)
def test_totals_follow_a_sheet_that_is_edited_and_graded_again(
    tmp_path, edited, total, other_homework
):
    def run(title, text, *students):
        save(tmp_path, {"sheet.toml": f'title = "{title}"\n{text}'})
        main(["grade", *students, "--sheet", "sheet.toml", "--csv", "m.csv"])

    save(tmp_path, {"a.ipynb": notebook("PASS"), "b.ipynb": notebook()})
    run("Week 2", f'exercises = ["{ID}", "geometric-table"]\npoints.geometric-table = 3', "?.ipynb")
    if other_homework:
        run("Week 3", 'exercises = ["exponential-loglik"]', "?.ipynb")
    for student in ("a.ipynb", "b.ipynb", "a.ipynb"):
        run("Week 2", edited, student)
    a, b = read_csv(tmp_path / "m.csv")
    assert [a["score"], a["possible"], b["possible"]] == [str(total + other_homework)] * 3
    assert (b["score"], bool(a["geometric-table"])) == ("0", "table" in edited)


def test_a_chapter_handed_in_late_leaves_the_marks_for_one_that_was_on_time(tmp_path):
    names = [f"a_101_1_{CHAPTER}.ipynb", "a_LATE_101_2_03-exponential.ipynb"]
    save(tmp_path, dict.fromkeys(names, notebook("PASS")))
    for name in names:
        main(["grade", name, "--chapters", "2,3", "--csv", "m.csv", "--feedback", "back"])
    (row,) = read_csv(tmp_path / "m.csv")
    assert (
        row["score"] == row["possible"] == read_csv(tmp_path / "m-canvas.csv")[1]["Chapters 2, 3"]
    )
    assert f"<strong>{row['score']}</strong>" in (tmp_path / "back/a-101.html").read_text("utf-8")
