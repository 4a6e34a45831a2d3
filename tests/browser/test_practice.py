"""Derivations typed into the page, as a student meets them.

The checker takes seconds to start. So tests share a page where they can, and go without the checker
where they ask it nothing.
"""

import json
import random
from pathlib import Path

import pytest
from accessibility import violations
from built_site import CHAPTERS, PHONE, Watch, skip_typesetting
from playwright.sync_api import expect

from booktools import chromium
from mletutor.algebra import Marker
from mletutor.exercises.problems import bank, practice

CHAPTER, PRACTICE = "chapters/03-exponential.html", "chapters/practice.html"
STORED = Path(__file__).parents[1] / "fixtures" / "browser-storage-1.json"
CHECKER = "**/practice/python.js"


def open_problem(tab, name):
    problem = tab.locator(f"#practice-{name}")
    problem.locator("summary, .practice-start").first.click()
    expect(problem.get_by_role("textbox").first).to_be_visible()
    return problem


def start(tab, address, name):
    chromium.open_page(tab, address)
    return open_problem(tab, name)


def withhold_checker(tab):
    tab.route(CHECKER, lambda route: route.abort())
    return tab


def published_key(site, name, seed):
    """A version's key as the site gives it to the page."""
    script = (site / "_static" / "practice" / f"{name}.js").read_text(encoding="utf-8")
    return json.loads(script.partition(" = ")[2].removesuffix(";\n"))[seed]


def check(problem, name, text):
    step = problem.locator(f"[data-step={name}]")
    step.get_by_role("textbox").fill(text)
    step.get_by_role("button", name="Check").click()
    expect(step.locator("[role=status] strong")).to_be_visible()
    return step


def test_a_student_on_a_phone_is_told_the_mistake_and_prints_a_plain_question(new_tab, disk):
    with new_tab(PHONE) as tab:
        watch = Watch(disk).attach(tab)
        tab.emulate_media(color_scheme="dark")
        problem = start(tab, disk + CHAPTER, "exponential")
        expect(check(problem, "loglik", "ln θ - θ Σx")).to_contain_text("factor n")
        expect(check(problem, "score", "1/θ - Σx")).to_contain_text("follows rightly")
        expect(check(problem, "loglik", "n ln theta - theta S")).to_contain_text("Correct.")
        expect(problem.locator("[data-step=score]")).to_contain_text("Not yet.")
        step = check(problem, "estimator", "n/θ = S\nθ = S/n")
        expect(step.locator("[data-state=true]")).to_contain_text("Line 1")
        expect(step.locator("[data-state=false]")).to_contain_text("Answer")
        expect(step.locator("[data-state=false] mjx-assistive-mml mfrac")).to_have_text("Sn")
        step = check(problem, "curvature", "-n/b<b>θ")
        expect(step.get_by_role("status")).to_contain_text("not counted as wrong")
        expect(step.locator("[role=status] mark")).to_have_text("b")
        assert step.locator("b").count() == 0

        for name in ("Hint", "Solution"):
            step.get_by_role("button", name=name).click()
        expect(step.locator(".practice-solution")).to_contain_text("strictly concave")
        expect(step.locator(".practice-solution mjx-container").first).to_be_visible()
        chromium.settle(tab)
        assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

        # On paper, a problem is a plain question, whether or not it has been worked on.
        tab.evaluate("dispatchEvent(new Event('beforeprint'))")
        tab.emulate_media(media="print")
        for printed in (problem, tab.locator("#practice-exponential-mean")):
            expect(printed.get_by_text("Find the score")).to_be_visible()
            assert printed.locator(":is(button, textarea, [role=status]):visible").count() == 0
            assert printed.locator(".math:visible:not(:has(mjx-container))").count() == 0
        tab.emulate_media(media="screen")
        assert violations(tab, "#practice-exponential") == []
        assert watch.faults == []


@pytest.fixture(scope="class")
def context(browser):
    """For tabs that share their storage."""
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(120_000)  # as for one tab, so that a busy machine fails nothing
        context.on("dialog", lambda dialog: dialog.accept())
        yield context


class TestInAChapter:
    """Each test has a problem of its own."""

    @pytest.fixture(scope="class")
    @staticmethod
    def tab(context, server):
        tab = skip_typesetting(context).new_page()
        chromium.open_page(tab, server + CHAPTER)
        return tab

    def test_it_works_by_keyboard_alone(self, tab):
        problem = tab.locator("#practice-exponential")
        problem.get_by_role("button", name="Work it here").press("Enter")
        expect(problem.get_by_role("textbox", name="Log-likelihood")).to_be_focused()
        tab.keyboard.type("nln(theta)-theta*n*xbar")
        for key in ("Tab", "Enter", "Tab", "Tab", "Tab"):
            tab.keyboard.press(key)
        expect(problem.get_by_role("textbox", name="Score")).to_be_focused()
        tab.keyboard.type("n/theta-S")
        tab.keyboard.press("Control+Enter")
        expect(problem.locator("[data-status=passed]")).to_have_count(2)

    def test_a_problem_solved_here_stays_ticked(self, tab, context, server):
        problem = open_problem(tab, "exponential-mean")
        seed = int(problem.get_attribute("data-seeds").split()[0])
        working = practice("exponential-mean", seed).working
        for step in problem.get_attribute("data-steps").split():
            check(problem, step, working[step])
        problem.get_by_role("textbox").first.fill("n")
        expect(problem).to_contain_text("✓ 1 solved")
        with context.new_page() as other:
            other.goto(server + PRACTICE)
            summary = other.locator("#practice-exponential-mean summary")
            expect(summary).to_contain_text("✓ 1 solved")

    def test_a_page_that_back_restores_shows_what_was_typed_since(self, tab):
        """Playwright turns the back-forward cache off, so the test stands in for it."""
        problem = open_problem(tab, "gamma")
        seed = problem.get_attribute("data-seeds").split()[0]
        tab.evaluate(
            """record => {
                localStorage["mlecourse/1/problem/gamma"] = JSON.stringify(record);
                dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }));
            }""",
            {"answers": {seed: {"score": {"text": "n/θ"}}}},
        )
        expect(problem.get_by_role("textbox", name="Score")).to_have_value("n/θ")


class TestOnThePracticePage:
    """Each test has a problem of its own."""

    @pytest.fixture(scope="class")
    @staticmethod
    def tab(context, disk):
        tab = context.new_page()
        chromium.open_page(tab, disk + PRACTICE)
        return tab

    def test_a_short_line_is_not_said_to_scroll(self, tab):
        step = open_problem(tab, "line").locator("[data-step=estimator_slope]")
        step.get_by_role("textbox").fill("β(Σx² - n xbar²) = Σxy + n xbar ybar\nβ = ybar\nβ = xbar")
        formulas = step.locator(".practice-line .math > mjx-container")
        expect(formulas).to_have_count(3)
        chromium.settle(tab)
        assert formulas.evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")

    def test_another_tab_shows_what_is_typed_here(self, tab, context, disk):
        with withhold_checker(skip_typesetting(context.new_page())) as other:
            in_chapter = start(other, disk + CHAPTER, "exponential-mean")
            check(open_problem(tab, "exponential-mean"), "score", "-n/μ + S/μ^2")
            expect(in_chapter.get_by_role("textbox", name="Score")).to_have_value("-n/μ + S/μ^2")
            expect(in_chapter.locator("[data-step=score]")).to_contain_text("Correct.")

    def test_a_reload_keeps_the_place_and_the_work_on_each_version(self, tab):
        problem = open_problem(tab, "exponential")
        first = problem.locator(".practice-question").text_content()
        check(problem, "loglik", "n ln θ - θS")
        problem.get_by_role("textbox", name="Score").fill("n/")
        problem.get_by_role("button", name="θ", exact=True).click()
        problem.get_by_role("button", name="Another one").click()
        expect(problem.get_by_role("textbox").first).to_be_empty()
        assert problem.locator(".practice-question").text_content() != first

        # The lines of this working are drawn late, and push what is below them down.
        check(open_problem(tab, "geometric"), "score", "ℓ = n ln(1-θ) + S ln θ\nn/θ")
        box = open_problem(tab, "pareto").locator("[data-step=information] textarea")
        box.evaluate("box => box.scrollIntoView({ block: 'center', behavior: 'instant' })")
        top = box.bounding_box()["y"]
        tab.reload()
        expect(tab.locator("#practice-geometric .practice-line")).to_have_count(2)
        tab.wait_for_function(
            """() => [...document.querySelectorAll(".practice-step")].every(step =>
                !step.querySelector("textarea").value || step.querySelector(".practice-line"))"""
        )
        chromium.settle(tab)
        assert box.bounding_box()["y"] == pytest.approx(top, abs=10)

        expect(problem).to_contain_text("Version 2 of")
        problem.get_by_role("button", name="The one before").click()
        expect(problem.get_by_role("textbox", name="Score")).to_have_value("n/θ")
        expect(problem.locator("[data-step=loglik]")).to_contain_text("Correct.")
        expect(problem.locator("summary")).to_contain_text("1 of ")


def test_a_page_opened_from_a_file_always_reaches_its_storage(tab, site, tmp_path):
    """Unguarded, a few loads in a hundred do not. The page's first lines load fast and show it."""
    opening, _, _ = (site / PRACTICE).read_text(encoding="utf-8").partition("<link")
    assert "localStorage" in opening
    page = tmp_path / "opening.html"
    page.write_text(opening, encoding="utf-8")
    tab.goto(page.as_uri())
    for load in range(300):
        assert tab.evaluate("Number(localStorage.loads ?? 0)") == load
        tab.evaluate("loads => localStorage.loads = loads", load + 1)
        tab.reload()


def test_work_stored_in_format_1_still_opens_and_is_still_right(untypeset_tab, server, site):
    tab = withhold_checker(untypeset_tab)
    tab.goto(server + PRACTICE)
    stored = json.loads(STORED.read_text(encoding="utf-8"))
    tab.evaluate("s => Object.keys(s).forEach(k => localStorage[k] = JSON.stringify(s[k]))", stored)
    tab.reload()
    problem = tab.locator("#practice-exponential")
    expect(problem.locator("summary")).to_contain_text("1 solved")
    expect(problem.get_by_role("textbox", name="Score")).not_to_be_empty()
    assert {name.rpartition("/")[2] for name in stored} == set(bank())
    for name, record in stored.items():
        for seed, answers in record["answers"].items():
            marker = Marker(published_key(site, name.rpartition("/")[2], int(seed)))
            for step, answer in answers.items():
                assert marker.mark(step, answer["text"]).status == "passed", (name, seed, step)


def test_a_browser_that_fails_to_load_and_will_not_save_says_so_and_recovers(untypeset_tab, server):
    tab = withhold_checker(untypeset_tab)
    tab.add_init_script(
        "const set = Storage.prototype.setItem; Storage.prototype.setItem = function (key, value)"
        "{ if (key.startsWith('mlecourse')) throw Error('full'); set.call(this, key, value) }"
    )
    problem = start(tab, server + CHAPTER, "exponential")
    problem.get_by_role("textbox").first.fill("n")
    problem.get_by_role("button", name="Check").first.click()
    expect(problem.get_by_text("could not be loaded")).to_have_count(2)
    tab.unroute(CHECKER)
    expect(check(problem, "score", "n/θ - S")).to_contain_text("Correct.")
    expect(problem).not_to_contain_text("could not be loaded")
    expect(problem.get_by_role("alert")).to_contain_text("reload will lose")


def test_a_mock_exam_is_marked_only_at_the_end(untypeset_tab, server):
    tab, warnings = withhold_checker(untypeset_tab), []
    tab.on("dialog", lambda dialog: (warnings.append(dialog.message), dialog.accept()))
    chromium.open_page(tab, server + PRACTICE)
    exam = tab.locator(".practice-exam")
    exam.get_by_role("button", name="Start a mock exam").click()
    expect(exam.locator(".practice")).to_have_count(4)
    drawn = tab.evaluate("JSON.parse(localStorage['mlecourse/1/exam']).problems")
    assert len({bank()[one["name"]].topic for one in drawn}) == 4
    problem = practice(drawn[0]["name"], drawn[0]["seed"])
    assert len({one["steps"][-1] for one in drawn}) == 4
    for step in drawn[0]["steps"]:
        exam.locator(f"[data-step={step}] textarea").first.fill(problem.working[step])
    exam.locator("[data-step=loglik] textarea").last.fill("n or so")
    tab.unroute(CHECKER)
    tab.reload()
    expect(exam.locator("[data-step=loglik] textarea").last).to_have_value("n or so")
    expect(exam.locator("[data-step=loglik]").last).to_contain_text("Not read.")
    expect(exam.get_by_role("button", name="Solution")).to_have_count(0)
    expect(exam).not_to_contain_text("Correct.")
    exam.get_by_role("button", name="Hand it in").click()
    first, possible = len(drawn[0]["steps"]), sum(len(one["steps"]) for one in drawn)
    expect(exam.get_by_text("Your mark is")).to_be_in_viewport()
    assert "Not read, so no mark: 4(a)." in warnings[0]
    for is_reloaded in (False, True):
        if is_reloaded:
            withhold_checker(tab).reload()
        expect(exam).to_contain_text(f"Your mark is {first} out of {possible}.")
        expect(exam).to_contain_text(f"Question 1, {problem.title}: {first} out of {first}")
        expect(exam.get_by_role("button", name="Solution")).to_have_count(possible)
        expect(exam).not_to_contain_text("Type your answer first")


def test_an_exam_stored_without_its_steps_keeps_the_usual_ones(untypeset_tab, server):
    tab = withhold_checker(untypeset_tab)
    tab.goto(server + PRACTICE)
    answers = {"pareto": {"se": {"text": "0.5"}}}
    record = {"problems": [{"name": "pareto", "seed": 3}], "answers": answers, "marked": False}
    tab.evaluate("record => localStorage['mlecourse/1/exam'] = JSON.stringify(record)", record)
    tab.reload()
    expect(tab.locator(".practice-exam [data-step=se] textarea")).to_have_value("0.5")
    expect(tab.locator(".practice-exam textarea")).to_have_count(8)


def test_a_second_tab_keeps_up_with_the_exam(context, server):
    skip_typesetting(context)
    tabs = withhold_checker(context.new_page()), context.new_page()
    exams = first, second = [tab.locator(".practice-exam") for tab in tabs]
    for tab in tabs:
        chromium.open_page(tab, server + PRACTICE)
    first.get_by_role("button", name="Start a mock exam").click()
    first.get_by_role("textbox").first.fill("2n")
    expect(second.get_by_role("textbox").first).to_have_value("2n")
    second.get_by_role("button", name="Hand it in").click()
    for exam in exams:
        expect(exam).to_contain_text("Your mark is 0")
        expect(exam.get_by_role("textbox").first).to_have_value("2n")
    second.get_by_role("button", name="Start a new exam").click()
    expect(first.get_by_role("button", name="Hand it in")).to_be_visible()
    expect(first.get_by_role("textbox").first).to_be_empty()


def test_reading_loads_no_checker(untypeset_tab, server):
    watch = Watch(server).attach(untypeset_tab)
    chromium.open_page(untypeset_tab, server + CHAPTER)
    assert [file for file in watch.loaded if "/practice/" in file] == [
        "_static/practice/practice.js"
    ]


def test_the_chapters_and_the_practice_page_hold_their_problems(site):
    def page(name):
        return (site / f"{name}.html").read_text(encoding="utf-8")

    assert {page(chapter).count("data-problem=") for chapter in CHAPTERS[:9]} <= {2, 3, 4}
    assert [
        name for name in bank() if f'data-problem="{name}"' not in page("chapters/practice")
    ] == []


def test_the_browsers_python_gives_cpythons_verdicts(untypeset_tab, server, site):
    """Brython is another implementation, so both mark answers that are right, wrong or mangled."""
    tab = untypeset_tab
    tab.goto(server + PRACTICE)
    tab.add_script_tag(url=f"{server}_static/practice/python.js")
    rng, requests, expected = random.Random(0), [], []
    for name in list(bank())[1::3]:
        made = practice(name, seed=1)
        marker = Marker(made.key)
        requests.append({"problem": name, "key": published_key(site, name, seed=1)})
        expected.append(None)
        earlier = {}
        for step in made.key["steps"]:
            right, at = made.working[step["name"]], rng.randrange(len(step["answer"]))
            junk = rng.choice(["", "²", "!", "-", "(", "x̄", "^0.5", "^999", "/0", "😀", "\\", '"'])
            mangled = step["answer"][:at] + junk + step["answer"][at + 1 :]
            wrong = [mistake["answer"] for mistake in step["mistakes"]]
            worded = f"Let T = Σ1\nT = 2n\nAnswer: {step['answer']} + T - n for n > 0 (as required)"
            constant = f"{step['answer']} + n ln 2"
            texts = [right, worded, constant, mangled, *rng.sample(wrong, min(1, len(wrong)))]
            for text in rng.sample(texts, 2):
                request = {"step": step["name"], "text": text, "earlier": dict(earlier)}
                requests.append({"problem": name, **request})
                expected.append(vars(marker.mark(**request)))
            earlier[step["name"]] = text
    request = {"step": "loglik", "text": "ln(gamma(α-1)) + lngamma(α-9) + (-α)!", "earlier": {}}
    key = practice("gamma-shape", seed=0).key
    requests += [{"problem": "pole", "key": key}, {"problem": "pole", **request}]
    expected += [None, vars(Marker(key).mark(**request))]
    key = practice("non-users", seed=0).key
    requests.append({"problem": "cases", "key": key})
    expected.append(None)
    for rest in ("if xbar > 1/5, otherwise 0", "if xbar > 0.21", "for n > 1", "for n < 90"):
        request = {"step": "estimator", "text": f"(5 xbar - 1)/4 {rest}", "earlier": {}}
        requests.append({"problem": "cases", **request})
        expected.append(vars(Marker(key).mark(**request)))
    for verdict in filter(None, expected):
        for line in verdict["lines"]:
            del line["text"]
    found = tab.evaluate(
        """async (requests) => {
            const worker = new Worker(URL.createObjectURL(new Blob([mlePractice.python])));
            const answers = [];
            for (const request of requests) {
                worker.postMessage(request);
                answers.push(await new Promise((resolve) => {
                    worker.onmessage = ({ data }) => resolve(JSON.parse(data));
                    worker.onerror = ({ message }) => resolve(message);
                }));
            }
            return answers;
        }""",
        [json.dumps(request, ensure_ascii=False) for request in requests],
    )
    differences = zip(requests, found, expected, strict=True)
    differences = [f"{r.get('text')}: {a} and {b}" for r, a, b in differences if a != b]
    assert not differences, "\n".join(differences)
