"""A student's first sitting: `make lab`, a chapter run and answered, and the work marked."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys

import pytest
from built_site import ROOT, tagged
from playwright.sync_api import expect

from mletutor.grading import syllabus

CHAPTER = "02-geometric"
pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")

SETTINGS = {
    # Keep cells that are out of view in the page, where the test can find them.
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """As much of the repository as `make lab` needs."""
    clone = tmp_path_factory.mktemp("clone")
    shutil.copy(ROOT / "Makefile", clone)
    shutil.copytree(ROOT / "chapters", clone / "chapters")
    shutil.copytree(ROOT / "booktools/lab", clone / "booktools/lab")
    (clone / ".venv").symlink_to(sys.prefix)
    return clone


@pytest.fixture(scope="module")
def lab(chromium_installed, clone):
    """Start `make lab`, and give a function from a path in the lab to its address."""
    config, token = clone / "config", secrets.token_hex()
    for name, values in SETTINGS.items():
        file = config / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    settings = {
        "ServerApp": {"ip": "127.0.0.1", "port": 0, "allow_root": True},
        "LabApp": {"open_browser": False, "extension_manager": "readonly", "news_url": None},
    }
    settings["LabApp"]["check_for_updates_class"] = "jupyterlab.NeverCheckForUpdate"
    (config / "jupyter_server_config.json").write_text(json.dumps(settings))
    private = {"JUPYTER_CONFIG_DIR": str(config), "JUPYTER_DATA_DIR": str(clone / "data")}
    with subprocess.Popen(
        ["make", "--old-file=.venv/.installed", "lab"],
        cwd=clone,
        env=os.environ | private | {"JUPYTER_TOKEN": token},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as make:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:[1-9]\d*", line) for line in make.stderr)
            address = next(filter(None, addresses))[0]
            yield lambda path: f"{address}/{path}?token={token}"
        finally:
            os.killpg(make.pid, signal.SIGTERM)
            make.communicate()


def follow_the_glossary(tab, term):
    tab.get_by_role("tab", name="glossary.md").click()
    entry = tab.locator(".jp-MarkdownViewer p", has_text=re.compile(f"^{term}")).first
    link = entry.locator("a", has_text="Section").first
    number = link.text_content().split()[-1]
    link.click()
    expect(
        tab.locator(".jp-Notebook h2", has_text=re.compile(f"^{re.escape(number)} "))
    ).to_be_in_viewport()


def test_student_comes_from_the_glossary_runs_a_chapter_and_passes_a_check(tab, lab):
    starter = tagged(f"chapters/{CHAPTER}", "starter")[0]
    answer = next(c for c in tagged(f"chapters/{CHAPTER}", "solution") if c.cell_type == "code")

    tab.goto(lab("lab/workspaces/reading/tree/glossary.md"))
    follow_the_glossary(tab, "Sampling distribution")  # which opens the notebook
    follow_the_glossary(tab, "Geometric distribution")  # which finds it open
    expect(tab.locator(".jp-StatusBar-Widget")).to_contain_text("Idle")
    tab.get_by_role("menuitem", name="Run", exact=True).click()
    tab.locator(".lm-Menu [data-command='runmenu:run-all']").click()
    expect(tab.locator(".mle-progress")).to_contain_text(
        f"0 of {len(tagged(f'chapters/{CHAPTER}', 'check'))} correct"
    )
    expect(tab.locator(".mle-check").first).to_contain_text("Not attempted")
    expect(tab.locator(".mle-passed")).to_have_count(0)
    expect(tab.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    prose = tab.locator(".jp-MarkdownCell .jp-RenderedMarkdown:not(:has(.myst))")
    expect(prose).to_have_count(tab.locator(".jp-MarkdownCell").count())
    answer_fold = prose.locator("details:has(mjx-container)").first
    expect(answer_fold.locator("mjx-container").first).to_be_hidden()
    answer_fold.locator("summary").click()
    expect(answer_fold.locator("mjx-container").first).to_be_visible()
    expect(prose.filter(has_text="$$")).to_have_count(0)
    assert re.findall(r":::|```|\{\w+\}`|\$\$", "".join(prose.all_text_contents())) == []

    slider = tab.locator(".mle-slider").first
    readout = slider.locator("output").text_content()
    picture = slider.locator("img").get_attribute("src")
    slider.get_by_role("slider").press("ArrowRight")
    expect(slider.locator("output")).not_to_have_text(readout)
    expect(slider.locator("img")).not_to_have_attribute("src", picture)

    first_line = starter.source.splitlines()[0]
    tab.locator(".jp-CodeCell .cm-content", has_text=first_line).click()
    tab.keyboard.press("ControlOrMeta+a")
    tab.keyboard.insert_text(answer.source)
    tab.keyboard.press("Shift+Enter")  # runs the answer, and moves on to its check
    expect(tab.locator(".jp-Cell.jp-mod-active")).to_contain_text("mle.check")
    tab.keyboard.press("Shift+Enter")
    expect(tab.locator(".mle-passed")).to_contain_text("Correct")


def test_the_terminal_marks_the_workbook_and_not_the_book(tab, lab, clone):
    """This comes last, since it removes chapters."""
    # One chapter with one answer keeps the test quick. The solved book lies one folder up.
    for path in (clone / "workbook").glob("*.ipynb"):
        if path.stem != CHAPTER:
            path.unlink()
    path = clone / "workbook" / f"{CHAPTER}.ipynb"
    exercise = syllabus()[CHAPTER][0]
    answer = next(c for c in tagged(f"chapters/{CHAPTER}", "solution") if c.cell_type == "code")
    notebook = json.loads(path.read_bytes())
    next(c for c in notebook["cells"] if c["id"] == f"{exercise}-starter")["source"] = answer.source
    path.write_text(json.dumps(notebook))
    (command,) = re.findall(
        r"(?m)^mlecourse grade.*", path.with_name("README.md").read_text("utf-8")
    )

    tab.goto(lab("lab"))
    expect(tab.locator(".jp-Launcher")).to_be_visible()
    tab.get_by_role("menuitem", name="File", exact=True).click()
    tab.locator(".lm-Menu").get_by_text("New", exact=True).click()
    with tab.expect_websocket(lambda socket: "terminals" in socket.url) as opened:
        tab.locator(".lm-Menu [data-command='terminal:create-new']").click()
    frames = []
    opened.value.on("framereceived", lambda frame: frames.append(frame))
    tab.locator(".jp-Terminal").click()
    with opened.value.expect_event("framereceived", lambda frame: "status=" in frame):
        tab.keyboard.type(f"{command}; echo stat''us=$?\n")
    shown = "".join(message[1] for message in map(json.loads, frames) if message[0] == "stdout")
    assert re.search(rf"workbook +1 +{len(syllabus()[CHAPTER])}\b", shown), shown
