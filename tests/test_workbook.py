"""The student's workbook: complete, free of solutions, and safe to write twice."""

import copy
import json
import re
import zipfile

import nbclient
import nbformat
import pytest

import mlecourse as mle
from mlecourse.teaching.workbook import chapters_directory, student_notebook, write_workbook
from mlecourse.teaching.workbook._book import Book
from mlecourse.teaching.workbook._markdown import rewrite

STEMS = sorted(path.stem for path in chapters_directory().glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("stem", STEMS)


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    directory = tmp_path_factory.mktemp("workbook")
    write_workbook(directory)
    return directory


def read(directory, stem):
    return nbformat.read(directory / f"{stem}.ipynb", as_version=4)


def tagged(notebook, *tags):
    return [cell for cell in notebook.cells if set(tags) & set(cell.metadata.get("tags", []))]


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@every_notebook
def test_it_has_everything_but_the_solutions_and_assertions(workbook, stem):
    chapter, student = read(chapters_directory(), stem), read(workbook, stem)
    nbformat.validate(student)
    assert student.metadata.mlecourse == {"chapter": stem}
    left_out = {cell.id for cell in tagged(chapter, "solution", "remove-cell")}
    captions = {f"{cell.id}-caption" for cell in chapter.cells if "mystnb" in cell.metadata}
    assert [cell.id for cell in student.cells if cell.id not in captions] == [
        cell.id for cell in chapter.cells if cell.id not in left_out
    ]
    assert captions <= {cell.id for cell in student.cells}


@every_notebook
def test_no_solution_is_in_the_notebook_or_in_the_wheels_copy(workbook, stem):
    (wheel,) = workbook.glob("package/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = archive.read(f"mlecourse/_chapters/{stem}.ipynb")
    chapter = read(chapters_directory(), stem)
    solutions = tagged(chapter, "solution")
    public = "\n".join(cell.source for cell in chapter.cells if cell not in solutions)
    lines = {line.strip() for cell in solutions for line in cell.source.splitlines()}
    secrets = [line for line in lines if len(line) > 20 and line not in public]
    assert secrets or not solutions
    for text in ((workbook / f"{stem}.ipynb").read_bytes(), packed):
        everything = json.dumps(json.loads(text))
        assert [line for line in secrets if json.dumps(line)[1:-1] in everything] == []


@every_notebook
def test_run_all_reaches_the_end_with_nothing_passed(workbook, stem, tmp_path):
    notebook = read(workbook, stem)
    nbclient.execute(notebook, cwd=tmp_path)
    checks = tagged(notebook, "check")
    assert len(checks) == len(tagged(notebook, "starter"))
    for cell in checks:
        (feedback,) = cell.outputs
        assert not feedback.data["text/plain"].startswith("Correct"), cell.id


def test_every_exercise_is_there(workbook):
    checks = [cell.id for stem in STEMS for cell in tagged(read(workbook, stem), "check")]
    assert checks == [f"{id}-check" for id in mle.exercises.ids()]


def test_links_lead_somewhere_and_nothing_needs_sphinx(workbook):
    texts = {path.name: path.read_text(encoding="utf-8") for path in workbook.glob("*.md")}
    for stem in STEMS:
        cells = [cell for cell in read(workbook, stem).cells if cell.cell_type == "markdown"]
        texts |= {f"{stem}: {cell.id}": cell.source for cell in cells}
    for place, text in texts.items():
        for target in re.findall(r"\]\(([\w./#-]+)\)", text):
            assert (workbook / target).is_file(), place
        assert not re.findall(r"```\{|\{[a-z:]+\}`|\beq-[a-z]+-|(?m:^ *:\w+: )", text), place


def test_the_credits_are_written_out_with_every_data_set_and_column(workbook):
    credits = (workbook / "data.md").read_text(encoding="utf-8")
    for name in mle.datasets.names():
        data = mle.datasets.load(name)
        assert f"| `{name}` | {len(data):,} |" in credits
        (entry,) = [part for part in credits.split("\n## ") if f"\n\n`{name}` " in part]
        assert re.findall(r"(?m)^\| `(\w+)` ", entry) == list(data.columns)
        assert "**Source.**" in entry


def test_a_second_run_adds_only_what_is_missing(tmp_path):
    first = write_workbook(tmp_path / "new" / "folder")
    assert first.kept == []
    missing, *others = first.written
    original = missing.read_bytes()
    missing.unlink()
    for path in others:
        path.write_text("my own work")

    second = write_workbook(tmp_path / "new" / "folder")
    assert (second.written, second.kept) == ([missing], others)
    assert contents(tmp_path) == {missing: original} | dict.fromkeys(others, b"my own work")


def test_it_does_not_write_through_a_link(tmp_path):
    (tmp_path / "README.md").symlink_to(tmp_path / "elsewhere")
    assert write_workbook(tmp_path).kept == [tmp_path / "README.md"]
    assert not (tmp_path / "elsewhere").exists()


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(NotADirectoryError, match="needs a folder"):
        write_workbook(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


class TestOneChapter:
    @pytest.fixture
    def chapter(self):
        def cell(kind, id, source, **metadata):
            return {"cell_type": kind, "id": id, "source": source, "metadata": metadata}

        figure = {"figure": {"name": "fig-a", "caption": "See {eq}`eq-a`."}}
        statement = "````{exercise} Sums\n:label: a-sum\n\nAdd.\n\n```python\n1 + 1\n```\n````"
        review = "1. Why?\n\n   ```{admonition} Answer\n   :class: dropdown\n   Because.\n   ```"
        cells = [
            cell("markdown", "text", "$$\nx = 1\n$$ (eq-a)", note="SECRET"),
            cell("code", "fig-a", "draw()", tags=["remove-input"], mystnb=figure),
            cell("markdown", "review", review),
            cell("markdown", "a-sum-statement", statement, tags=["exercise"]),
            cell("code", "a-sum-check", "check()", tags=["check", "remove-output"]),
            cell("code", "a-sum-answer", "SECRET", tags=["solution"]),
        ]
        cells[4]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "SECRET"}]
        return {"cells": cells, "metadata": {"key": "SECRET"}, "nbformat": 4, "nbformat_minor": 5}

    @pytest.fixture
    def cells(self, chapter):
        return {cell["id"]: cell for cell in student_notebook(chapter, "42-a")["cells"]}

    def test_nothing_rides_along_and_the_chapter_is_unchanged(self, chapter):
        before = copy.deepcopy(chapter)
        assert "SECRET" not in json.dumps(student_notebook(chapter, "42-a"))
        assert chapter == before

    def test_figure_code_is_collapsed_and_feedback_is_not_hidden(self, cells):
        assert cells["fig-a"]["metadata"] == {"jupyter": {"source_hidden": True}}
        assert cells["a-sum-check"]["metadata"] == {"tags": ["check"]}

    @pytest.mark.parametrize(
        ("id", "text"),
        [
            ("text", "$$\n\\begin{equation*}\nx = 1\n\\tag{42.1}\n\\end{equation*}\n$$"),
            ("fig-a-caption", "**Figure 42.1.** See (42.1)."),
            ("review", "1. Why?\n\n   :::{dropdown} **Answer**\n\n   Because.\n\n   :::"),
            (
                "a-sum-statement",
                ":::{note} **Exercise 42.1: Sums**\n\nAdd.\n\n```python\n1 + 1\n```\n\n:::",
            ),
        ],
    )
    def test_numbers_and_boxes_are_written_out(self, cells, id, text):
        assert "".join(cells[id]["source"]) == text

    def test_references_reach_other_chapters(self, chapter):
        text = "{numref}`fig-a`, {ref}`a-sum`, [one](42-a.ipynb#sums), [the API](reference.md)"
        assert rewrite(text, Book({"42-a": chapter}, {})) == (
            "Figure 42.1, Exercise 42.1, [one](42-a.ipynb), the API"
        )
