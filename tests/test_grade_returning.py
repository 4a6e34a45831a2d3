"""A sheet in versions, from `assign` through Canvas's export to the pages that go back."""

import html
import json
import re
import zipfile

import nbformat
import pytest
from grading_class import ID, NAME, RIGHT, WRONG, read_csv, save, shared_worker

import mlecourse as mle
from mletutor.cli import main
from mletutor.grading import Graded, Pages, Row
from mletutor.grading.pages.folder import SUMMARY
from mletutor.grading.pages.sections import STEP_SECTIONS
from mletutor.sheets import Sheet
from mletutor.workbook import Book

ON_DATA = "exponential-fleet"
MARKUP = "<script>alert(1)</script>"
ROSTER = "id,name\n101,Student 01\n102,Student 02\n103,<b>Student 03</b>\n104,Student 04\n"
SHEET = f"""
title = "Week <3>"
exercises = ["{ID}", "{ON_DATA}"]
points = {{{ON_DATA} = 2.5}}
seed = "words"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Student 02 hands in a copy of 01's notebook, and 04 sends theirs outside Canvas."""
    root = tmp_path_factory.mktemp("week")
    save(root, {"week.toml": SHEET, "class.csv": ROSTER})
    sheet, roster = str(root / "week.toml"), ["--roster", str(root / "class.csv")]
    assert main(["assign", sheet, str(root / "handout"), *roster]) == 0

    def answered(student, function):
        (path,) = (root / "handout").glob(f"*-{student}.ipynb")
        exercise = mle.exercises.get(ON_DATA, Sheet.read(sheet).versions(student)[ON_DATA])
        number = f"{exercise.name} = {float(exercise.solution())}"
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            answers = {f"{ID}-starter": function, f"{ON_DATA}-starter": number}
            cell["source"] = answers.get(cell["id"], cell["source"])
        return json.dumps(notebook)

    with zipfile.ZipFile(root / "submissions.zip", "w") as export:
        export.writestr("01student_101_9001_week.ipynb", answered("101", RIGHT))
        export.writestr("02student_LATE_102_9002_week.ipynb", answered("101", WRONG))
        markup = f"def {NAME}(x):\n    raise ValueError('{MARKUP}')"
        export.writestr("03student_103_9003_week.ipynb", answered("103", markup))
    save(root, {"late/104.ipynb": answered("104", WRONG)})
    outputs = ["--csv", str(root / "marks.csv"), "--feedback", str(root / "returned"), "--jobs=1"]
    work = [str(root / "submissions.zip"), str(root / "late" / "104.ipynb")]
    with shared_worker():
        assert main(["grade", *work, "--sheet", sheet, *outputs]) == 1
    return root


def text(path):
    body = path.read_text("utf-8").partition("<main>")[2]
    return " ".join(html.unescape(re.sub(r"</?(strong|code)>", "", body)).split())


def test_each_student_is_marked_on_their_own_version(folder):
    rows = {row["id"]: row for row in read_csv(folder / "marks.csv")}
    scores = {id: row["score"] for id, row in rows.items()}
    assert scores == {"101": "3.5", "102": "0", "103": "2.5", "104": "2.5"}
    assert "handed out to the student with id 101" in rows["102"]["notes"]


def test_a_page_has_the_mark_the_answer_the_input_and_the_mistake(folder):
    namespace = {}
    exec(f"import numpy as np\n{WRONG}", namespace)
    result = mle.exercises.get(ID).check(namespace[NAME])
    page = text(folder / "returned" / "Student-02-102.html")
    assert "Your mark is 0 out of 3.5" in page
    for part in (WRONG, result.mistake.replace("`", ""), result.evidence.splitlines()[0]):
        assert " ".join(part.split()) in page
    assert "Chapter 2, “Deriving the estimator”" in page


def test_no_page_speaks_of_another_student(folder):
    found = sorted((folder / "returned").glob("*.html"))
    assert len(found) == 5
    for path in found:
        own = set(re.findall(r"\d+", path.name))
        assert set(re.findall(r"(?:Student|id) (\d+)", text(path))) <= own


def test_students_text_stays_text_on_the_pages(folder):
    (path,) = (folder / "returned").glob("*103.html")
    assert html.escape(MARKUP) in path.read_text("utf-8")
    for path in (folder / "returned").glob("*.html"):
        assert not re.search("<script|<b>|<3>", path.read_text("utf-8"))


def test_the_summary_has_pass_rates_and_the_commonest_mistakes(folder):
    summary = text(folder / "returned" / SUMMARY)
    assert "4 handed in" in summary
    assert 'aria-label="1 right, 3 wrong, 0 not attempted"' in summary
    assert summary.index("25% right") < summary.index("75% right")
    assert '<td class="count">2</td>' in summary  # the two who made the same mistake


def test_the_zip_has_the_names_by_which_canvas_hands_pages_back(folder):
    with zipfile.ZipFile(folder / "returned" / "upload.zip") as upload:
        assert upload.namelist()[1] == "02student_LATE_102_9002_feedback.ipynb"
        returned = nbformat.reads(upload.read(upload.namelist()[1]), 4)
    nbformat.validate(returned)
    shown = returned.cells[0].outputs[0].data["text/html"]
    assert "Your mark is" in shown
    assert shown in (folder / "returned" / "Student-02-102.html").read_text("utf-8")


def test_other_homework_does_not_overwrite_the_pages(folder):
    with pytest.raises(ValueError, match="holds the feedback on 'Week <3>'"):
        Pages(folder / "returned", "Week 4")


def test_names_cannot_clash_or_leave_the_folder(tmp_path):
    rows = [Row(name) for name in ("a b", "A-B", "../a/b", "class summary", "...")]
    Pages(tmp_path / "pages", "").write(Graded("", {}, rows))
    assert len({path.name.casefold() for path in tmp_path.glob("pages/*.html")}) == len(rows) + 1


def test_each_step_is_sent_to_a_section_that_exists():
    sections = Book.installed().sections
    for chapter, anchor in STEP_SECTIONS.values():
        assert anchor in sections[f"{chapter}.ipynb"]
