"""What release 0.2.0 wrote is graded as it was then."""

import json
import zipfile

import pytest
from grading_class import SECOND_RELEASE, exercises_only, read_csv, save, shared_worker

from mletutor.cli import main
from mletutor.grading import grade

STUDENTS = {
    "01-101": "Participant_850",
    "02-412301": "Stuedent 02_851",
    "03-ab103": "Student 03_852",
}


@pytest.fixture(scope="module")
def regraded(tmp_path_factory):
    """Its class, through Colab and Moodle, graded again into its gradebook and its feedback."""
    root = tmp_path_factory.mktemp("class")
    with zipfile.ZipFile(SECOND_RELEASE / "class.zip") as archive:
        archive.extractall(root)
    for student, account in STUDENTS.items():
        cells = json.loads((root / f"answered/week-Student-{student}.ipynb").read_bytes())["cells"]
        cells = [{"cell_type": cell["cell_type"], "source": cell["source"]} for cell in cells]
        save(root / "s", {f"{account}_assignsubmission_file/w.ipynb": json.dumps({"cells": cells})})
    before = read_csv(root / "marks.csv")
    options = {"sheet": "week.toml", "csv": "marks.csv", "feedback": "returned"}
    options = [f"--{option}={root / name}" for option, name in options.items()]
    with shared_worker():
        assert main(["grade", str(root / "s"), "--jobs=1", *options]) == 1
    return root, before


def test_its_class_gets_the_same_marks_and_keeps_the_instructors_edit(regraded):
    root, before = regraded
    after = read_csv(root / "marks.csv")
    assert [row["id"] for row in after] == ["101", "00412301", "ab103"]
    for old, new in zip(before, after, strict=True):
        assert old["notes"] in new["notes"]
        assert new | {"id": "", "notes": ""} == old | {"id": "", "notes": ""}
    assert (after[1]["geometric-strikes"], after[1]["comment"]) == ("2", "appeal upheld")
    assert "marked by hand: geometric-strikes" in after[1]["notes"]


def test_its_pages_are_brought_up_to_date_in_place(regraded):
    root, _ = regraded
    assert len(list(root.glob("returned/*.html"))) == 4
    assert "<strong>16</strong>" in (root / "returned/Student-02-412301.html").read_text("utf-8")
    assert "3 handed in" in (root / "returned/class-summary.html").read_text("utf-8")
    assert {
        row["Identifier"][-3:]: row["Grade"] for row in read_csv(root / "marks-moodle.csv")
    } == {"850": "17", "851": "16", "852": "15"}


def test_its_workbook_with_its_answers_has_full_marks(tmp_path):
    answers = json.loads((SECOND_RELEASE / "answers.json").read_bytes())
    with zipfile.ZipFile(SECOND_RELEASE / "workbook.zip") as archive:
        for name in archive.namelist():
            if name.endswith(".ipynb"):
                content = json.loads(exercises_only(archive.read(name), tuple(answers)))
                for cell in content["cells"]:
                    if cell["id"].endswith("-starter"):
                        cell["source"] += ["\n", answers[cell["id"].removesuffix("-starter")]]
                save(tmp_path, {name: json.dumps(content)})
    with shared_worker():
        (row,) = grade([tmp_path], jobs=1).rows
    assert {id: result.message for id, result in row.results.items() if not result.passed} == {}
    assert row.score == row.possible == len(answers)
