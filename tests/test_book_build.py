"""The build's own rules, tried on a small book with the real configuration.

Each build takes seconds to start, so the tests share them.
"""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from mletutor.workbook import Book
from mletutor.workbook.citations import cite

ROOT = Path(__file__).parents[1]
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}

CITED = "{cite:t}`tobin1958{p. 25}` and {cite:p}`tobin1958,dempster1977`"
WORKFLOW = yaml.safe_load((ROOT / ".github/workflows/book.yml").read_text(encoding="utf-8"))
PUBLISHING = WORKFLOW["jobs"]["publish"]["steps"]


class SmallBook:
    def __init__(self, folder):
        self.folder = folder
        for name in ("booktools", "mlecourse", "mletutor"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("_config.yml", "requirements.txt"):
            shutil.copy(ROOT / name, folder)
        (folder / "_toc.yml").write_text(
            "format: jb-book\nroot: chapters/01-small\nchapters:\n- file: chapters/02-other\n"
        )
        shutil.copytree(ROOT / "chapters/problems", folder / "chapters/problems")
        shutil.copy(ROOT / "chapters/references.bib", folder / "chapters")

    def write(self, name, *cells):
        notebook = new_notebook(cells=[new_markdown_cell("# Chapter"), *cells], metadata=KERNEL)
        nbformat.write(notebook, self.folder / f"chapters/{name}.ipynb")

    def build(self, **variables):
        program = Path(sys.executable).with_name("jupyter-book")
        return subprocess.run(
            [program, "build", self.folder, "--warningiserror", "--nitpick", "--keep-going"],
            env=os.environ | {"PYTHONPATH": str(self.folder)} | variables,
            capture_output=True,
            text=True,
        )

    def pages(self, **variables):
        result = self.build(**variables)
        assert result.returncode == 0, result.stderr
        pages = sorted((self.folder / "_build/html/chapters").glob("*.html"))
        return [page.read_text(encoding="utf-8") for page in pages]


@dataclass
class Builds:
    """A book's two pages as first built, and again after each of two changes."""

    folder: Path
    first: list
    with_new_checks: list
    with_new_package: list  # and with the addresses that the publishing workflow gives


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    book = SmallBook(tmp_path_factory.mktemp("book"))
    config = book.folder / "_config.yml"
    text = config.read_text("utf-8").replace('author: ""', 'author: "Name <b>"')
    config.write_text(text.replace('copyright: ""', 'copyright: "1999, Holder"'), "utf-8")
    code = new_code_cell("import uuid\nprint('run', uuid.uuid4())", id="setup")
    text = f"## New words {{#old-words}}\n\n[Here](01-small.ipynb#old-words), {CITED}."
    book.write("01-small", code, *map(new_markdown_cell, [text, "```{bibliography}\n```"]))
    book.write("02-other", code)
    first = book.pages()

    (book.folder / "chapters/01-small.py").write_text("# new checks")
    with_new_checks = book.pages()

    (book.folder / "mlecourse/word.py").write_text("# new in the package")
    site, repository = next(step["env"] for step in PUBLISHING if step.get("run") == "make book")
    addresses = {site: "https://book.example/mle", repository: "https://github.com/OWNER/NAME"}
    return Builds(book.folder, first, with_new_checks, book.pages(**addresses))


def test_a_chapter_runs_again_only_when_the_package_or_its_own_checks_change(builds):
    def runs(pages):
        return [re.search(r"run [0-9a-f-]{36}", page)[0] for page in pages]

    first, second = runs(builds.first), runs(builds.with_new_checks)
    assert second[0] != first[0] and second[1] == first[1]
    assert set(runs(builds.with_new_package)).isdisjoint(second)


def test_each_fault_fails_the_build_and_the_next_one_too(tmp_path):
    book = SmallBook(tmp_path)
    faults = {
        "stderr was found": new_code_cell("import warnings\nwarnings.warn('overflow')"),
        "must follow a solution": new_code_cell("1", metadata={"tags": ["solution"]}),
        "no-such-directive": new_markdown_cell("```{no-such-directive}\n```"),
        "no-such-section": new_markdown_cell("[There](01-small.ipynb#no-such-section)"),
    }
    book.write("01-small", *faults.values())
    book.write("02-other", new_code_cell("1 / 0"))
    (book.folder / "slides").mkdir()
    (book.folder / "slides/01-small.md").write_text("## A slide\n\n@eq-unknown\n")
    for _ in range(2):
        result = book.build()
        assert result.returncode != 0
        assert [complaint for complaint in faults if complaint not in result.stderr] == []
        assert '01-small.md: "@eq-unknown" names no equation or figure' in result.stderr
        assert re.search("02-other.ipynb: WARNING.*ZeroDivisionError", result.stderr, re.DOTALL)


def test_a_page_has_its_anchors_citations_and_credits(builds):
    page = BeautifulSoup(builds.first[0], "html.parser")
    assert not re.search("colab|binder", str(page), re.IGNORECASE)  # it has no address
    assert page.select_one("#old-words > h2").text == "New words#"
    assert page.select_one("#old-words > p a")["href"] == "#old-words"
    words = "Tobin (1958, p. 25) and (Dempster et al., 1977; Tobin, 1958)"
    assert page.select_one("#old-words > p").text == f"Here, {words}."
    assert cite(CITED, Book.installed().works) == words
    assert "Tobin, J. (1958). Estimation of relationships" in page.article.text
    assert [line.text for line in page.select("footer .credit")] == ["Name <b>", "© 1999, Holder"]


def test_an_address_turns_on_colab_and_binder_and_the_install_cell(builds):
    page = builds.with_new_package[0]

    # The workflow's last step, pushing to a repository on disk.
    remote = builds.folder / "remote.git"
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    step, env = PUBLISHING[-1], os.environ | {"REMOTE": str(remote)}
    folder = builds.folder / step["working-directory"]
    subprocess.run(["sh", "-ec", step["run"]], cwd=folder, env=env, check=True)
    branch, name = re.search(r'google.com/github/OWNER/NAME/blob/(.+?)/(.+?)"', page).groups()
    assert f"https://mybinder.org/v2/gh/OWNER/NAME/{branch}?labpath={name}" in page
    show = ["git", "-C", remote, "show", f"{branch}:{name}"]
    notebook = subprocess.run(show, capture_output=True, text=True, check=True).stdout
    (wheel,) = re.findall(r"https://book.example/mle/(\S+\.whl)", notebook)
    assert (builds.folder / "_build/html" / wheel).is_file()


def test_git_shows_a_notebooks_change_as_text_once_make_has_run(tmp_path):
    for name in ("Makefile", ".gitattributes", "pyproject.toml", "booktools/notebook_text.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "requirements.txt").touch()

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    def write(text):
        nbformat.write(new_notebook(cells=[new_markdown_cell(text, id="a")]), tmp_path / "a.ipynb")

    write("Same.\n$\\alpha$")
    run("git", "init")
    run("git", "add", "a.ipynb")
    run("make", ".venv/.installed", f"PYTHON={sys.executable}")
    write("Same.\n$\\beta$")
    assert "\n Same.\n-$\\alpha$\n+$\\beta$\n" in run("git", "diff").stdout
