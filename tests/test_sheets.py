"""Problem sheets, from the instructor's file through the student's notebook to the feedback."""

import csv
import json
import math
import re
import shutil
import subprocess
import tomllib
import zipfile
from pathlib import Path

import nbclient
import nbformat
import pytest
from grading_class import shared_worker

import mlecourse as mle
from mletutor.checking import NumberExercise
from mletutor.cli import main
from mletutor.sheets import Sheet, from_book, written_answers
from mletutor.workbook import Book

ROOT = Path(__file__).parents[1]
BOOK = Book.installed()
MANUAL = (ROOT / "docs/sheets.md").read_text("utf-8")
EXAMPLE, PRIVATE_SHEET = re.findall(r"(?s)```toml\n(.*?)```", MANUAL)
DOCUMENTED, PRIVATE, _ = re.findall(r"(?s)```python\n(.*?)```", MANUAL)
OURS = f"""{DOCUMENTED}
from mlecourse import datasets
from mlecourse.exercises import Parameter

chapter.number(
    "ours-month",
    "over_a_month",
    solution=lambda: np.exp(-30 / datasets.load("strikes")["duration"].mean()),
    hint="Use the survival function.",
    mistakes={{}},
)
chapter.derivation(
    "ours-share",
    "share",
    density="theta * x^(theta - 1)",
    support=(0, 1),
    parameters=[Parameter("theta", (0, None))],
    steps=["loglik", "score", "estimator", "curvature"],
    hint="Take logarithms.",
)
statements |= {{
    "ours-month": "# A long strike\\n\\nFind the chance that one lasts a month.",
    "ours-share": "# A share\\n\\nIts density rises as a power.",
    "ours-output": "# Output\\n\\nRead this table.",
    "ours-output.sign": "Explain the sign.",
    "ours-output.size": "Explain the size.",
    "pareto.why": "Why is the interval rough?",
}}
starters = {{"ours-month": 'days = mle.datasets.load("strikes")["duration"]'}}
"""
ROSTER = "id,name\n101,Student 01\n102,Student 02\n103,Student 03\n"
ONE_STUDENT = "id,name\n101,Student 01\n"
WEEKS = sorted((ROOT / "term").glob("week*.toml"))
OWN_ANSWERS = {
    "ours-median": "def median_wait(x):\n    return x.mean() * np.log(2)",
    "ours-month": 'days = mle.datasets.load("strikes")["duration"]\n'
    "over_a_month = np.exp(-30 / days.mean())",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class.csv").write_text(ROSTER)
    Path("ours.py").write_text(OURS, encoding="utf-8")
    with shared_worker():
        yield


def assign(text, *options):
    Path("sheet.toml").write_text(text, encoding="utf-8")
    assert main(["assign", "sheet.toml", "handout", *options]) == 0
    return [nbformat.read(path, 4) for path in sorted(Path("handout").glob("*.ipynb"))]


def sheet_of(*names, more=""):
    return f'title = "Week 3"\nexercises = {json.dumps(names)}\n{more}'


def exercises_of(path):
    return tomllib.loads(path.read_text("utf-8"))["exercises"]


def text_of(notebook):
    return "\n".join(cell.source for cell in notebook.cells)


def solved(notebook, own_data=True):
    """Answer as a student can: by the book's code, and the problem that the notebook shows."""
    notebook = nbformat.from_dict(json.loads(json.dumps(notebook)))
    cells = {cell.id: cell for cell in notebook.cells}
    for id in notebook.metadata.mlecourse.exercises:
        stem = id.replace(".", "_")
        if not (starter := cells.get(f"{stem}-starter")):
            continue
        check = cells.get(f"{stem}-check", starter).source
        version = int(found[1]) if (found := re.search(r"version=(\d+)", check)) else 0
        if "." in id:
            name, step = id.split(".")
            problem = mle.practice(name, version)
            assert problem.key["question"] in text_of(notebook)
            starter.source = starter.source.replace('""', repr(problem.working[step]))
            continue
        code = OWN_ANSWERS.get(id) or BOOK.text(mle.exercises.get(id).chapter, f"{id}-answer")
        if version and own_data:
            code = re.sub(r'(load\("\w+")', rf"\1, version={version}", code)
        starter.source = code
    return notebook


def grade(notebooks, *options):
    """Hand the notebooks in through Canvas, as students 101 and so on, and read the gradebook."""
    with zipfile.ZipFile("submissions.zip", "w") as archive:
        for n, notebook in enumerate(notebooks, 1):
            archive.writestr(f"student0{n}_10{n}_900{n}_sheet.ipynb", json.dumps(notebook))
    command = "grade submissions.zip --sheet sheet.toml --csv marks.csv --feedback returned"
    assert main([*command.split(), *options]) in (0, 1)
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def feedback(student):
    (page,) = Path("returned").glob(f"*{student}.html")
    return page.read_text("utf-8")


@pytest.mark.parametrize("path", WEEKS, ids=lambda path: path.stem)
def test_each_week_of_the_term_goes_from_assign_to_feedback(path):
    Path("class.csv").write_text(ONE_STUDENT)
    (notebook,) = assign(path.read_text("utf-8"), "--roster", "class.csv")
    nbformat.validate(notebook)
    (row,) = grade([solved(notebook)])
    assert (row["score"], row["possible"]) == ("20", "20")
    assert "Correct" in feedback(101)


def test_the_term_covers_every_chapter_and_its_guide_names_every_file():
    chapters = {item.chapter for path in WEEKS for item in Sheet.read(path).items}
    assert chapters - {None} == {stem for stem in BOOK.notebooks if BOOK.exercises(stem)}
    guide = (ROOT / "docs/instructors.md").read_text("utf-8")
    assert all(f"`{path.name}`" in guide for path in (ROOT / "term").glob("*.toml"))


@pytest.mark.parametrize("page", ["README.md", "docs/instructors.md", "docs/grading.md"])
def test_git_leaves_out_the_class_files_of_the_documented_commands(page):
    commands = re.findall(r"(?m)^mlecourse \w+ (.+)", (ROOT / page).read_text("utf-8"))
    words = re.sub(r"#.*|\S+\.toml|--\S+", "", "\n".join(commands)).split()
    names = {word.removesuffix("/*") for word in words if word[0].isalpha()}
    private = sorted(name if "." in name else f"{name}/page.html" for name in names)
    shutil.copy(ROOT / ".gitignore", ".")
    subprocess.run(["git", "init", "--quiet"], check=True)
    ignored = subprocess.check_output(["git", "check-ignore", *private], text=True)
    assert ignored.split() == private


def test_two_keys_are_enough_and_only_what_was_set_counts():
    (notebook,) = assign(sheet_of("exponential-loglik", "exponential-fleet", "regression-fan"))
    assert [(row["score"], row["possible"]) for row in grade([solved(notebook)])] == [("3", "3")]
    assert not Path("sheet.seed").exists()


def test_a_students_version_checks_itself_in_a_kernel_with_nothing_beside_it(tmp_path):
    Path("class.csv").write_text(ONE_STUDENT)
    notebook = solved(assign(EXAMPLE, "--roster", "class.csv")[0])
    (tmp_path / "empty").mkdir()
    nbclient.execute(notebook, cwd=tmp_path / "empty")
    checks = [cell for cell in notebook.cells if cell.id.endswith("-check")]
    assert [cell.outputs[0].data["text/plain"][:7] for cell in checks] == ["Correct"] * 6
    assert "6 of 6" in notebook.cells[-1].outputs[0].data["text/plain"]


class TestVersions:
    SHEET = sheet_of(
        "poisson", "geometric-strikes", "ours-month", more='own="ours.py"\nseed="moth"'
    )

    def test_neither_the_books_solution_nor_a_classmates_notebook_passes(self):
        first, _, third = assign(self.SHEET, "--roster", "class.csv")
        handed_in = [solved(first), solved(first), solved(third, own_data=False)]
        own, copied, pasted = grade(handed_in, "--roster", "class.csv")
        # The estimator is the mean in every version.
        assert (own["score"], copied["score"], pasted["score"]) == ("10", "1", "8")
        assert "published data" in feedback(103)

    def test_the_secret_and_the_own_answers_stay_at_home(self):
        assign(self.SHEET, "--roster", "class.csv")
        everything = "".join(path.read_text("utf-8") for path in Path("handout").iterdir())
        assert "A long strike" in everything
        for secret in ("moth", "np.exp(-30", "ours.py", 'check(\\"ours-month'):
            assert secret not in everything

    def test_a_version_outlasts_changes_to_the_roster_and_the_sheet(self):
        before = assign(sheet_of("geometric-strikes"), "--roster", "class.csv")[2]
        Path("class.csv").write_text("id,name\n0103,Student 03\n104,Student 04\n")
        after = assign(sheet_of("poisson", "geometric-strikes"), "--roster", "class.csv")[2]
        assert before.cells[-2] == after.cells[-2]
        assert "version=" in after.cells[-2].source

    def test_a_sheet_with_a_seed_is_not_given_out_without_versions(self, capsys):
        assign(sheet_of("geometric-strikes"), "--roster", "class.csv")
        assert main(["assign", "sheet.toml", "plain"]) == 2
        assert "--roster" in capsys.readouterr().err

    @pytest.mark.parametrize("roster", [(), ("--roster", "class.csv")])
    def test_notebooks_are_not_marked_by_a_later_seed(self, roster, capsys):
        assign(sheet_of("geometric-strikes"), *roster)
        Path("sheet.seed").write_text("another")
        assert main(["grade", "handout", "--sheet", "sheet.toml", "--roster", "class.csv"]) == 2
        assert "changed its seed" in capsys.readouterr().err

    def test_any_name_stays_text_and_inside_the_folder(self):
        Path("class.csv").write_text("id,name\n../a,<img src=x> *A*\na/..,<img src=x> *A*\n")
        notebooks = assign(sheet_of("geometric-strikes"), "--roster", "class.csv")
        assert len(notebooks) == 2
        assert r"**&lt;img src=x> \*A\***" in notebooks[0].cells[0].source

    @pytest.mark.parametrize("id", mle.exercises.ids())
    def test_every_exercise_on_data_varies_and_the_books_method_still_works(self, id):
        item = from_book(id, BOOK)
        answer = BOOK.text(item.chapter, f"{id}-answer")
        if not isinstance(mle.exercises.get(id), NumberExercise) or "load(" not in answer:
            assert item.varies == bool(item.problem)
            return
        if not item.varies:  # it is about the published data
            return
        Path("sheet.toml").write_text(sheet_of(id, more="seed = 1"))
        version = Sheet.read("sheet.toml").versions("101")[id]
        exercise, names = mle.exercises.get(id, version), {}
        code = re.sub(r'(load\("\w+")', rf"\1, version={version}", answer)
        exec(BOOK.text(item.chapter, "setup").replace("mle.plots.use_style()", "") + code, names)
        assert exercise.check(names[item.name]).passed
        book = mle.exercises.get(id)
        for published in (book.solution, *book.alternatives):
            assert not exercise.is_right(published(), exercise.solution())

    @pytest.mark.parametrize(
        "id", [id for id in mle.exercises.ids() if from_book(id, BOOK).problem]
    )
    def test_a_chapters_derivation_has_new_letters_and_a_sample(self, id):
        Path("class.csv").write_text(ONE_STUDENT)
        (notebook,) = assign(sheet_of(id, more="seed = 1"), "--roster", "class.csv")
        mine = mle.exercises.get(id, int(re.search(r"version=(\d+)", text_of(notebook))[1]))
        assert mine.problem().key["question"] in text_of(notebook)
        assert all(f'"{step}": ""' in text_of(notebook) for step in mine.steps)
        assert any(mine.problem().step(step)["kind"] == "number" for step in mine.steps)
        assert mine.check(mine.solution()).passed
        assert not mine.check(mine.solution() | mle.exercises.get(id).solution()).passed

    @pytest.mark.parametrize("name", mle.datasets.names())
    def test_a_version_of_the_data_has_their_shape_and_other_values(self, name):
        published, version = mle.datasets.load(name), mle.datasets.load(name, version=7)
        assert version.dtypes.equals(published.dtypes)
        assert version.count().equals(published.count())
        assert version.equals(mle.datasets.load(name, version=7))
        assert not version.equals(published)
        assert not version.equals(mle.datasets.load(name, version=8))


class TestFitVersions:
    SHEET = sheet_of("origin", more='seed = 1\nsteps.origin = ["estimator", "estimate"]')

    @pytest.fixture
    def unlucky(self):
        """A student whose first draw lets a known mistake pass, and that draw."""
        Path("sheet.toml").write_text(self.SHEET)
        sheet = Sheet.read("sheet.toml")
        draws = ((str(id), sheet.draw(str(id), "origin")) for id in range(1, 60))
        return next(d for d in draws if not mle.practice("origin", d[1]).is_fit(["estimate"]))

    def test_a_new_student_is_given_another_and_keeps_it_without_the_record(self, unlucky):
        id, first = unlucky
        Path("class.csv").write_text(f"id,name\n{id},A\n")
        (notebook,) = assign(self.SHEET, "--roster", "class.csv")
        version = int(re.search(r"version=(\d+)", text_of(notebook))[1])
        assert version != first
        assert mle.practice("origin", version).is_fit(["estimate"])
        assert Sheet.read("sheet.toml").versions(id)["origin.estimate"] == version
        Path("sheet.roster").unlink()
        texts = [cell.source for cell in notebook.cells]
        assert Sheet.read("sheet.toml").versions(id, texts)["origin.estimate"] == version

    def test_a_student_whom_the_last_release_served_keeps_it(self, unlucky):
        id, first = unlucky
        sheet = Sheet.read("sheet.toml")
        assert sheet.versions(id, ["# Week 3"])["origin.estimate"] == first
        served = {sheet.issue: [{"id": id, "name": "A", "cells": {}}]}
        Path("sheet.roster").write_text(json.dumps(served))
        Path("class.csv").write_text(f"id,name\n{id},A\n")
        (notebook,) = assign(self.SHEET, "--roster", "class.csv")
        assert f"version={first}" in text_of(notebook)
        assert sheet.versions(id)["origin.estimate"] == first


def test_a_sheet_set_by_the_second_release_keeps_its_ids_points_and_versions():
    zipfile.ZipFile(ROOT / "tests/fixtures/second_release/class.zip").extractall("old")
    sheet = Sheet.read("old/week.toml")
    with Path("old/marks.csv").open(encoding="utf-8-sig", newline="") as file:
        perfect = next(csv.DictReader(file))
    assert [(item.id, f"{item.points:g}") for item in sheet.items] == list(perfect.items())[4:-2]
    assert main(["assign", "old/week.toml", "again", "--roster", "old/class.csv"]) == 0
    before, after = (
        [re.findall(r"version=\d+", path.read_text("utf-8")) for path in sorted(folder.glob("w*"))]
        for folder in (Path("old/handout"), Path("again"))
    )
    assert after == before
    assert len(before) == 3
    assert sheet.versions("101")["ours-derive"] is None


class TestOwnDerivations:
    def test_a_recipe_has_versions_and_a_mark_for_each_step(self):
        Path("private.py").write_text(PRIVATE, encoding="utf-8")
        notebooks = assign(f"seed = 1\n{PRIVATE_SHEET}", "--roster", "class.csv")
        assert len({notebook.cells[3].source for notebook in notebooks}) > 1
        assert "mle.check" not in text_of(notebooks[0])
        sheet = Sheet.read("sheet.toml")
        cells = {cell.id: cell for cell in notebooks[0].cells}
        for id in ("claims.loglik", "claims.score"):
            exercise = mle.exercises.get(id, sheet.versions("101")[id], sheet.own)
            cells[f"{exercise.name}-starter"].source = f"{exercise.name} = {exercise.solution()!r}"
        assert grade(notebooks[:1])[0]["score"] == "4"

    def test_one_exercise_keeps_the_instructors_words_in_a_version(self):
        Path("class.csv").write_text(ONE_STUDENT)
        text = sheet_of("ours-share", more='own = "ours.py"\nseed = 1')
        notebook = assign(text, "--roster", "class.csv")[0]
        sheet = Sheet.read("sheet.toml")
        exercise = mle.exercises.get("ours-share", sheet.versions("101")["ours-share"], sheet.own)
        assert "rises as a power" in text_of(notebook)
        assert exercise.problem().key["question"] in text_of(notebook)
        assert exercise.problem().key["parameters"] != ["theta"]

    def test_a_table_of_points_splits_it_into_steps(self):
        assign(sheet_of("ours-share", more='own = "ours.py"\npoints.ours-share = {score = 2}'))
        points = {item.part: item.points for item in Sheet.read("sheet.toml").items}
        assert points == {"loglik": 1, "score": 2, "estimator": 1, "curvature": 1}


class TestWrittenQuestions:
    SHEET = sheet_of(
        "ours-why",
        "pareto",
        "exponential-fleet",
        "ours-output",
        more='own = "ours.py"\nsteps.pareto = ["score"]\npoints.ours-output = {size = 3}',
    )

    @staticmethod
    def texts(notebook):
        return [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]

    def test_each_has_a_label_points_and_a_blank_place_but_no_solution(self):
        (notebook,) = assign(self.SHEET)
        nbformat.validate(notebook)
        sheet = Sheet.read("sheet.toml")
        assert [(item.id, sheet.labels()[item.id], item.points) for item in sheet.written] == [
            ("ours-why", "1", 1),
            ("pareto.why", "2(b)", 1),
            ("exponential-fleet.words", "3", 0),
            ("ours-output.sign", "4(a)", 1),
            ("ours-output.size", "4(b)", 3),
        ]
        assert sheet.possible == 8
        assert written_answers(self.texts(notebook)) == {item.id: "" for item in sheet.written}
        assert "consistent even if" not in text_of(notebook)

    def test_an_answer_is_found_wherever_near_its_place_it_was_typed(self):
        (notebook,) = assign(self.SHEET)
        cells = {cell.id: cell for cell in notebook.cells}
        cells["ours-why-written"].source = "Overwritten."
        cells["pareto_why-written"].source += "\nBelow the line."
        cells["exponential-fleet_words-statement"].source += "\nIn the question."
        notebook.cells.remove(cells["ours-output_sign-statement"])
        cells[
            "ours-output_sign-written"
        ].source = f"Above. {cells['ours-output_sign-written'].source}"
        assert written_answers([*self.texts(notebook), "A new cell."]) == {
            "ours-why": "Overwritten.",
            "pareto.why": "Below the line.",
            "exponential-fleet.words": "In the question.",
            "ours-output.sign": "Above.",
            "ours-output.size": "A new cell.",
        }

    def test_an_interpretation_can_be_given_points(self):
        assign(sheet_of("exponential-fleet", more="points.exponential-fleet = {code=2, words=1}"))
        assert [item.points for item in Sheet.read("sheet.toml").items] == [2, 1]

    def test_every_exercise_that_ends_in_a_question_has_a_place_for_the_answer(self):
        Path("sheet.toml").write_text(sheet_of(*(id for w in WEEKS for id in exercises_of(w))))
        entries = Sheet.read("sheet.toml").entries
        asking = [entry for entry in entries if entry.items[0].statement.endswith("?")]
        assert len(asking) > 10
        assert [entry.name for entry in asking if not entry.items[-1].is_written] == []


def test_own_exercises_are_marked_with_their_mistakes_and_points():
    Path("ours.py").write_text(DOCUMENTED, encoding="utf-8")
    (notebook,) = assign(EXAMPLE)
    slipped = solved(notebook)
    (starter,) = [cell for cell in slipped.cells if cell.id == "ours-median-starter"]
    starter.source = "def median_wait(x):\n    return np.median(x)"
    assert [row["score"] for row in grade([solved(notebook), slipped])] == ["11", "10"]
    assert "median, not the model" in feedback(102)


def test_the_sheets_files_are_handed_out_and_there_when_it_is_graded():
    Path("prices.csv").write_text("price\n1\n")
    (notebook,) = assign(sheet_of("geometric-range", more='files = ["prices.csv"]'))
    assert Path("handout/prices.csv").read_text() == "price\n1\n"
    notebook = solved(notebook)
    (starter,) = [cell for cell in notebook.cells if cell.id.endswith("-starter")]
    starter.source = f'pd.read_csv("prices.csv")\n{starter.source}'
    assert grade([notebook])[0]["score"] == "1"


def test_every_exercise_stands_alone_without_its_solution():
    for stem in filter(BOOK.exercises, BOOK.notebooks):
        (notebook,) = assign(sheet_of(*BOOK.exercises(stem)))
        nbformat.validate(notebook)
        cells = {cell.id: cell.source for cell in notebook.cells}
        assert not re.findall(r"\]\([\w-]+\.(?:ipynb|md)|\{\w+\}`|```\{", text_of(notebook))
        for id in BOOK.exercises(stem):
            assert BOOK.text(stem, f"{id}-answer") not in text_of(notebook)
            statement = BOOK.statement(stem, id)[1]
            assert not re.search(r"\b(the|this) chapter\b|\bour (fit|estimates)\b", statement, re.I)
            for name in re.findall(r'load\("(\w+)"', cells[f"{id}-starter"]):
                assert f"The {name} data" in cells[f"{id}-statement"]
            for label in re.findall(r"\{eq\}`(.+?)`", statement):
                assert rf"\tag{{{BOOK.labels[label].number}}}" in cells[f"{id}-statement"]


def test_with_a_site_it_links_and_installs():
    (notebook,) = assign(sheet_of("regression-weighted"), "--site", "https://book.example/")
    assert "(https://book.example/chapters/04-regression.html)" in text_of(notebook)
    assert '%pip install --quiet "https://book.example/package/' in notebook.cells[1].source
    assert "A likelihood for the fan" in text_of(notebook)


def test_it_replaces_its_own_files_and_never_changed_ones(capsys):
    assign(sheet_of("geometric-range"))
    assert "geometric-table" in text_of(assign(sheet_of("geometric-table"))[0])
    Path("handout/sheet.ipynb").write_text("edited")
    assert main(["assign", "sheet.toml", "handout"]) == 2
    assert "would be lost" in capsys.readouterr().err
    assert Path("handout/sheet.ipynb").read_text() == "edited"


def test_a_sheet_saved_by_notepad_is_the_same_sheet():
    Path("a.toml").write_text(EXAMPLE)
    Path("b.toml").write_text(EXAMPLE, encoding="utf-8-sig", newline="\r\n")
    assert Sheet.read("a.toml").items == Sheet.read("b.toml").items


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('title = "A"', "sets nothing"),
        ('exercises = ["geometric-range"]', "needs a title"),
        ("title = “A”", "not valid TOML.*line 1"),
        ('title = "A"\nexercises = "geometric-range"', "must be a list"),
        ('title = "A"\nexercise = []', "'exercise' is not one of"),
        (sheet_of("geometric-rang"), "Did you mean 'geometric-range'"),
        (sheet_of("geometric-range", "geometric-range"), "twice"),
        (sheet_of("pareto", more="points = {poisson = 1}"), "'poisson', but does not set it"),
        (sheet_of("pareto", more="[points]\nseed = 1"), "above the .points. line"),
        (sheet_of("pareto", more="points = {pareto = -1}"), "positive number"),
        (sheet_of("pareto", more="points = {pareto = nan}"), "positive number"),
        (sheet_of("pareto", more="points = {pareto = {scor = 1}}"), "'scor' is not a step"),
        (sheet_of("pareto", more='steps = {pareto = ["scor"]}'), "no step 'scor'"),
        (sheet_of("pareto", more='steps = {pareto = ["se"]}'), "'estimate' too"),
        (sheet_of("geometric-range", more='steps.geometric-range = ["a"]'), "not a derivation"),
        (sheet_of("pareto", more='seed = ""'), "empty"),
        (sheet_of("pareto", more='own = "gone.py"'), "no file of exercises"),
        (sheet_of("pareto", more='own = "class.csv"'), "SyntaxError.*line"),
        (sheet_of("pareto", more='own = "ours.py"\nfiles = ["./ours.py"]'), "stay with you"),
        (sheet_of("pareto", more='files = ["../class.csv"]'), "no file"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_cause(text, cause):
    Path("sheet.toml").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=cause):
        Sheet.read("sheet.toml")


def test_a_sheet_remembers_its_class_until_the_seed_changes():
    Path("sheet.toml").write_text(sheet_of("pareto", more='steps.pareto = ["score"]'))
    for student in ("1,A", "2,B"):
        Path("class.csv").write_text(f"id,name\n{student}\n")
        assert main(["assign", "sheet.toml", "handout", "--roster", "class.csv"]) == 0
    assert [student.name for student in Sheet.read("sheet.toml").roster] == ["A", "B"]
    Path("sheet.seed").write_text("next year")
    assert Sheet.read("sheet.toml").roster == []


def test_an_own_exercise_cannot_take_a_column_of_the_gradebook():
    Path("ours.py").write_text(Path("ours.py").read_text().replace("ours-median", "score"))
    Path("sheet.toml").write_text(sheet_of("score", more='own = "ours.py"'))
    with pytest.raises(ValueError, match="'score' cannot be an id"):
        Sheet.read("sheet.toml")


class TestExam:
    def papers(self, versions):
        Path("final.toml").write_text(sheet_of("pareto", "table", more="points = {pareto = 16}"))
        assert main(["exam", "final.toml", "papers", "--versions", str(versions)]) == 0
        return {
            path.name: path.read_text("utf-8").partition("<script>")[0]
            for path in Path("papers").rglob("*.html")
        }

    def test_versions_differ_and_each_scheme_works_its_own_paper(self):
        pages = self.papers(3)
        samples = set()
        for n in (1, 2, 3):
            paper, scheme = pages[f"final-{n}.html"], pages[f"final-{n}-scheme.html"]
            assert "24 marks" in paper
            assert "Follow-through" in scheme
            assert "Takes the logarithm" not in paper
            assert "You may type" not in paper
            asked = paper.partition("<section>")[2].partition('<section class="tables">')[0]
            assert all(line in scheme for line in asked.splitlines())
            sample = re.search(r"A sample of \d+ gives (.*)", paper)[1]
            x = [float(number) for number in re.findall(r"\\\(([\d.]+)\\\)", sample)]
            least = float(re.search(r"x &gt; ([\d.]+)", paper)[1])
            assert f"= {len(x) / sum(math.log(v / least) for v in x):.4g}" in scheme
            samples.add(sample)
        assert len(samples) == 3

    def test_the_manuals_private_paper_is_written_with_its_scheme(self):
        Path("private.py").write_text(PRIVATE, encoding="utf-8")
        Path("private.toml").write_text(PRIVATE_SHEET)
        assert main(re.search(r"mlecourse (exam private.*)", MANUAL)[1].split()) == 0
        paper = Path("papers/private-4.html").read_text("utf-8").partition("<script>")[0]
        scheme = Path("papers/mark-schemes/private-4-scheme.html").read_text("utf-8")
        assert all(text in paper for text in ("An insurer", "true level", "14 marks", "3.841"))
        assert "assumes a large sample" in scheme
        assert "assumes a large sample" not in paper

    def test_an_own_derivation_has_parts_and_a_scheme_and_no_code(self):
        Path("a.toml").write_text(sheet_of("ours-share", more='own="ours.py"\npoints.ours-share=8'))
        assert main(["exam", "a.toml", "papers"]) == 0
        scheme = Path("papers/mark-schemes/a-1-scheme.html").read_text("utf-8")
        scheme = scheme.partition("<script>")[0]
        assert "rises as a power" in scheme
        assert scheme.count("<span>[2]</span>") == 4
        assert r"-\frac{n}{\theta^{2}}" in scheme
        assert "<pre>" not in scheme

    def test_a_number_has_its_figures_and_prose_in_the_scheme_and_a_function_its_code(self):
        Path("a.toml").write_text(sheet_of("tests-corps", "geometric-range"))
        assert main(["exam", "a.toml", "papers"]) == 0
        scheme = Path("papers/mark-schemes/a-1-scheme.html").read_text("utf-8")
        _, number, function = scheme.partition("<script>")[0].split("<section>")
        assert r"Answer: \(26.1\), \(0.0163\)" in re.sub("<.*?>", "", number)
        assert "each corps is fitted by its own sample mean" in number
        assert "<pre>" not in number
        assert "return" in function

    def test_the_last_releases_seed_gives_its_papers_again(self):
        Path("final.papers.seed").write_text("7")
        paper = self.papers(2)["final-2.html"]
        assert all(value in paper for value in ("(12.5", "(17.3", "sample of 64", "= 43"))

    def test_more_versions_leave_the_earlier_ones_as_they_were(self):
        assert self.papers(1).items() <= self.papers(2).items()
        assert not Sheet.read("final.toml").versioned

    def test_versions_that_would_be_the_same_are_refused(self, capsys):
        Path("final.toml").write_text(sheet_of("geometric-range"))
        assert main(["exam", "final.toml", "papers", "--versions", "2"]) == 2
        assert "only derivations vary" in capsys.readouterr().err
