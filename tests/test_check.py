"""What a student is told, on small exercises made for the purpose."""

import contextlib
import re
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest

import mlecourse as mle
from mlecourse.exercises import Chapter, Result, described
from mletutor.exercises import registry

OWN_RNG = np.random.default_rng()


def function_exercise(solution, cases, mistakes=None, **tolerance):
    chapter = Chapter("00-test")
    chapter.function(
        "test", "f", solution=solution, cases=cases, hint="", mistakes=mistakes or {}, **tolerance
    )
    return chapter.exercises["test"]


def number_exercise(right, mistakes=None, **tolerance):
    chapter = Chapter("00-test")
    mistakes = {message: lambda v=value: v for message, value in (mistakes or {}).items()}
    chapter.number("test", "value", solution=lambda: right, hint="", mistakes=mistakes, **tolerance)
    return chapter.exercises["test"]


def durations(rng):
    yield {"rate": 0.5, "x": rng.integers(1, 9, size=3).astype(float)}
    yield {"rate": 2.0, "x": rng.exponential(1, size=20)}
    yield {"rate": 0.1, "x": rng.exponential(10, size=2000)}


LOGLIK = function_exercise(
    lambda rate, x: len(x) * np.log(rate) - rate * x.sum(),
    durations,
    {
        "A mean, not a sum.": lambda rate, x: np.log(rate) - rate * x.mean(),
        "The product underflows.": lambda rate, x: np.log(np.prod(rate * np.exp(-rate * x))),
    },
)


class TestFunctions:
    def test_any_right_method_passes(self):
        def by_loop(theta, data):
            return sum(np.log(theta) - theta * value for value in data)

        assert LOGLIK.check(by_loop, 0).passed

    def test_a_mistake_is_named_beside_a_small_input(self):
        result = LOGLIK.check(lambda rate, x: np.mean(np.log(rate) - rate * x), 0)
        assert result.message.splitlines() == [
            "Not yet. A mean, not a sum.",
            "  rate = 0.5",
            "  x = [7, 6, 5]",
            "  yours: -3.69315",
            "  right: -11.0794",
        ]

    def test_a_mistake_on_an_edge_is_named_whether_it_raises_or_not(self):
        from math import log

        for logarithm in (np.log, log):
            result = LOGLIK.check(lambda r, x, f=logarithm: f(np.prod(r * np.exp(-r * x))), 0)
            assert "The product underflows." in result.message
            assert "2,000 in all" in result.message

    @pytest.mark.parametrize(
        ("answer", "words"),
        [
            (lambda rate, x: -11.0794415, "never uses `rate`"),
            (lambda rate, x: rate * x.sum() - len(x) * np.log(rate), "sign is wrong"),
            (lambda rate, x: np.log(rate) - rate * x, "not added up"),
            (lambda rate, x: f"{x.sum()}", "returns text"),
            (lambda rate, x: (v for v in x), "type generator"),
            (lambda rate, x: (1, [2, 3]), "a tuple of 2 values"),
            (lambda rate, x: 1j, "a complex number"),
            (lambda rate, x: 10**400, "where the exercise asks"),
            (lambda rate, x: np.log(-rate * x.sum()), "logarithm of a negative"),
            (lambda rate, x: round(LOGLIK.solution(rate, x), 2), "rounded"),
            (lambda rate, x: 3 * np.log(rate) - rate * x.sum(), "A fixed number"),
            (lambda rate, x: print(x.sum()), "`return` in place of `print`"),
            (lambda rate, x: x.sort(), "returns nothing"),
            (-11.08, "needs the function itself"),
        ],
    )
    def test_other_wrong_answers_are_explained(self, answer, words):
        result = LOGLIK.check(answer, 0)
        assert result.status == "wrong"
        assert words in result.message
        assert "np.float" not in result.message

    @pytest.mark.parametrize(
        "answer",
        [
            ...,
            lambda rate, x: None,
            lambda rate, x: ...,
            lambda rate, x: 2 * ...,
            lambda rate, x: np.log(...),
        ],
    )
    def test_a_blank_is_not_attempted(self, answer):
        result = LOGLIK.check(answer)
        assert (result.status, result.passed) == ("blank", False)
        assert result.message.startswith("Not attempted.")

    def test_dots_that_stand_for_no_value_do_not_hide_a_crash(self):
        def loglik(rate, x):
            ...
            return x[..., 0].ellipsis

        assert LOGLIK.check(loglik).status == "error"

    def test_a_crash_shows_the_students_line_and_not_the_librarys(self):
        def loglik(rate, x):
            return np.linalg.inv(x)

        result = LOGLIK.check(loglik)
        assert result.status == "error"
        line = loglik.__code__.co_firstlineno + 1
        assert f"line {line}, in loglik: return np.linalg.inv(x)" in result.message
        assert "LinAlgError: 1-dimensional array" in result.message

    def test_a_wrong_signature_is_told_the_right_one(self):
        assert "`f(rate, x)`" in LOGLIK.check(lambda x: 0).message

    def test_exit_and_recursion_are_caught_but_an_interrupt_is_not(self):
        def forever(rate, x):
            return forever(rate, x)

        def interrupted(rate, x):
            raise KeyboardInterrupt

        assert "SystemExit" in LOGLIK.check(lambda rate, x: sys.exit(1)).message
        assert "RecursionError" in LOGLIK.check(forever).message
        with pytest.raises(KeyboardInterrupt):
            LOGLIK.check(interrupted)

    def test_changing_the_input_neither_helps_nor_hurts(self):
        def in_place(rate, x):
            x *= rate
            return len(x) * np.log(rate) - x.sum()

        def wipes(rate, x):
            x[:] = 0
            return len(x) * np.log(rate)

        assert LOGLIK.check(in_place).passed
        assert not LOGLIK.check(wipes).passed

    def test_the_students_prints_and_warnings_are_not_repeated(self, capsys, recwarn):
        LOGLIK.check(lambda rate, x: print("debugging") or np.log(-x.sum()))
        assert capsys.readouterr().out == ""
        assert not recwarn

    def test_a_function_argument_is_shown_and_the_tolerance_is_the_exercises(self):
        def cases(rng):
            return [{"g": described("t ↦ exp(t)", np.exp), "t": t} for t in rng.uniform(size=2)]

        def forward(g, t):
            return (g(t + 1e-4) - g(t)) / 1e-4

        strict = function_exercise(lambda g, t: np.exp(t), cases)
        assert "g = t ↦ exp(t)" in strict.check(forward).message
        assert function_exercise(strict.solution, cases, rtol=1e-3).check(forward).passed


@pytest.mark.parametrize(
    ("right", "same", "different"),
    [
        ((1.0, 2.0), np.array([1, 2]), (2, 1)),
        ((1.0, 2.0), (np.array([1.0]), 2), (1, None)),
        (np.array([1.0, 2.0]), np.array([[1], [2]]), 1.0),
        (np.array([[1.0, 2], [3, 4]]), pd.DataFrame([[1, 2], [3, 4]]), [1, 2, 3, 4]),
        ((np.array([1.0, 2.0]), 3.0), [[1, 2], 3], (1, 2, 3)),
        (pd.Series({"a": 1.0, "b": 2.0}), {"b": 2, "a": 1}, pd.Series({"b": 1, "a": 2})),
        ({"a": 1.0, "b": 2.0}, (1, 2), {"a": 1}),
        (0.5, Fraction(1, 2), "0.5"),
        (-np.inf, float("-inf"), np.inf),
        (True, np.True_, False),
    ],
)
def test_values_are_compared_whatever_holds_them(right, same, different):
    exercise = function_exercise(lambda: right, lambda rng: [{}])
    assert exercise.check(lambda: same).passed
    assert exercise.check(lambda: different).status == "wrong"


@pytest.mark.parametrize(
    "value",
    [
        (),
        {},
        pd.NA,
        pd.DataFrame(),
        np.ndarray,
        np.zeros((9,) * 4),
        1e308,
        [10**5000],
        [[1], [2, 3]],
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_strange_value_gets_a_short_message(value, recwarn):
    for right in (1.5, (np.ones(2), 3.0)):
        for result in (
            function_exercise(lambda r=right: r, lambda rng: [{}]).check(lambda: value),
            number_exercise(right).check(value),
        ):
            assert result.status == "wrong"
            assert len(result.message) < 300
    assert not recwarn


class TestSimulations:
    @pytest.fixture
    def exercise(self):
        chapter = Chapter("00-test")
        chapter.simulation(
            "test",
            "f",
            exact=lambda n, reps, rng: n**-0.5,
            se=lambda n, reps, rng: (2 * n * reps) ** -0.5,
            cases=lambda rng: [{"n": n, "reps": 2000, "rng": rng} for n in (4, 9)],
            hint="",
            mistakes={"A sum.": lambda n, reps, rng: rng.normal(size=(reps, n)).sum(axis=1)},
            summary=np.std,
        )
        return chapter.exercises["test"]

    @pytest.mark.parametrize(
        "answer",
        [
            lambda n, reps, rng: rng.normal(size=(reps, n)).mean(axis=1),
            lambda n, reps, rng: rng.normal(size=(n, reps)).mean(axis=0),
            lambda n, reps, rng: [sum(rng.normal(size=n)) / n for _ in range(reps)],
            lambda n, reps, rng: np.random.default_rng(7).normal(0, n**-0.5, reps),
        ],
    )
    def test_the_order_of_the_draws_does_not_matter(self, exercise, answer):
        assert all(exercise.check(answer, seed).passed for seed in range(20))

    def test_a_mistake_is_named_through_its_own_noise(self, exercise):
        for seed in range(20):
            result = exercise.check(lambda n, reps, rng: rng.normal(0, n**0.5, reps), seed)
            assert "A sum." in result.message
            assert "simulation error" in result.message

    def test_a_biased_simulation_fails(self, exercise):
        assert not exercise.check(lambda n, reps, rng: rng.normal(0, 1.2 * n**-0.5, reps), 0)


class TestSameVerdict:
    POWER = mle.exercises.get("tests-power")

    @staticmethod
    def power(draw, fixed_reps=None, bias=0.0):
        def aircraft_power(ratio, n9, n7, reps, rng):
            reps, rng = fixed_reps or reps, draw(rng)
            nine, seven = rng.gamma(n9, ratio / n9, reps), rng.gamma(n7, 1 / n7, reps)
            pooled = (n9 * nine + n7 * seven) / (n9 + n7)
            lr = 2 * (n9 * np.log(pooled / nine) + n7 * np.log(pooled / seven))
            return np.mean(lr > 3.8415) + bias

        return aircraft_power

    @pytest.mark.parametrize(
        "draw",
        [
            lambda rng: rng,
            lambda _: np.random.default_rng(),
            lambda _: np.random,
            lambda _: OWN_RNG,
        ],
    )
    def test_any_source_of_randomness_gives_one_result(self, draw):
        assert self.POWER.check(self.power(draw)).passed
        assert len({self.POWER.check(self.power(draw, bias=0.1)).message for _ in range(2)}) == 1

    def test_the_students_generators_are_left_as_they_were(self):
        before = OWN_RNG.bit_generator.state
        self.POWER.check(self.power(lambda _: OWN_RNG))
        assert OWN_RNG.bit_generator.state == before
        assert np.random.default_rng().random() != np.random.default_rng().random()

    @pytest.mark.parametrize("reps", [1_000, 20_000, 50_000])
    def test_a_fixed_number_of_replicates_never_passes(self, reps):
        for seed in range(5):
            result = self.POWER.check(self.power(lambda rng: rng, reps), seed)
            assert "whatever `reps` is" in result.mistake

    def test_a_formula_is_no_simulation(self):
        assert not self.POWER.check(lambda *case: self.POWER.solution(*case)).passed

    def test_pasted_outputs_do_not_pass(self):
        table = {}

        def recorder(rate, x):
            table[x.sum()] = LOGLIK.solution(rate, x)
            return table[x.sum()]

        assert LOGLIK.check(recorder).passed
        assert (
            "pasted"
            in LOGLIK.check(
                lambda rate, x: (
                    table.get(x.sum(), 0) * 1.0 if len(x) > 3 else LOGLIK.solution(rate, x)
                )
            ).mistake
        )


class TestTime:
    @pytest.fixture(autouse=True)
    def short_limit(self, monkeypatch):
        monkeypatch.setattr(type(LOGLIK), "seconds", 0.3)

    def test_an_endless_loop_is_stopped_even_if_it_catches_errors(self):
        def forever(rate, x):
            while True:
                with contextlib.suppress(Exception):
                    x.sum()

        result = LOGLIK.check(forever)
        assert (result.status, result.headline) == ("error", "Too slow.")
        assert "in forever" in result.evidence

    def test_waiting_for_the_processor_does_not_count(self):
        waits = [0.6]

        def held_up(rate, x):
            time.sleep(waits.pop() if waits else 0)
            return LOGLIK.solution(rate, x)

        assert LOGLIK.check(held_up).passed


class TestNumbers:
    SHARE = number_exercise(0.073149, {"The other share.": 0.926851})

    @pytest.mark.parametrize("answer", [0.073149, 0.07315, 0.0731, np.array([0.0731])])
    def test_right_rounding_passes(self, answer):
        assert self.SHARE.check(answer).passed

    @pytest.mark.parametrize(
        ("answer", "words"),
        [
            (0.073, "at least 3 significant figures"),
            (0.07, "at least 3 significant figures"),
            (0.0732, "close, but not close enough"),
            (7.31, "percentage"),
            (-0.0731, "sign"),
            (0.927, "The other share."),
            (0.93, "The other share."),
            (0.5, "not the right value"),
            (np.nan, "nan"),
            ("0.0731", "is text"),
            ((0, 731), "a tuple of 2 values"),
            (np.mean, "is a function"),
        ],
    )
    def test_a_wrong_number_is_explained_and_the_right_one_kept_back(self, answer, words):
        result = self.SHARE.check(answer)
        assert result.status == "wrong"
        assert words in result.message
        assert "0.07314" not in result.message

    def test_rounding_works_at_any_scale_and_on_ties(self):
        assert number_exercise(1.23456e-12).check(1.23e-12).passed
        assert not number_exercise(1.23456e-12).check(0).passed
        assert number_exercise(123456.0).check(123000).passed
        assert number_exercise(0.50004).check(0.5).passed
        assert number_exercise(0.1235).check(0.123).passed
        assert number_exercise(0.1235).check(0.124).passed

    def test_a_count_is_exact(self):
        assert number_exercise(20191).check(20191.0).passed
        assert not number_exercise(20191).check(20200).passed

    def test_tuples(self):
        interval = number_exercise((1.2345, 6.789))
        assert interval.check([1.23, 6.79]).passed
        assert interval.check((1.23, ...)).status == "blank"
        assert "reverse order" in interval.check((6.79, 1.23)).message
        assert "The second value is wrong" in interval.check((1.23, 5.0)).message

    def test_atol_allows_for_simulation_error(self):
        exercise = number_exercise((0.95, 10.0), atol=(0.01, 1))
        assert exercise.check((0.943, 10.8)).passed
        assert not exercise.check((0.9, 10.0)).passed


class TestRegistry:
    @pytest.fixture
    def folder(self, tmp_path, monkeypatch):
        """A folder of checks, in place of the book's."""
        for stem, word in [("01-zebra", "zebra"), ("02-ant", "ant")]:
            (tmp_path / f"{stem}.py").write_text(
                f"from mlecourse.exercises import Chapter\nchapter = Chapter('{stem}')\n"
                f"chapter.number('{word}-legs', 'legs', solution=int, hint='Count.', mistakes={{}})"
            )
        monkeypatch.setattr(registry, "chapters_directory", lambda: tmp_path)
        return tmp_path

    def test_files_are_found_and_listed_in_book_order(self, folder):
        assert mle.exercises.ids() == ["zebra-legs", "ant-legs"]

    def test_a_check_runs_only_its_own_chapter(self, folder):
        (folder / "00-ant.py").write_text("raise SystemExit")
        exercise = mle.exercises.get("zebra-legs")
        assert (exercise.id, exercise.chapter, exercise.name) == ("zebra-legs", "01-zebra", "legs")

    def test_a_faulty_file_stops_no_other_check_and_is_not_hidden(self, folder):
        (folder / "00-zebra-draft.py").write_text("def (")
        assert mle.check("zebra-legs", 0).passed
        with pytest.raises(SyntaxError):
            mle.exercises.ids()

    def test_an_unknown_id_gets_suggestions(self, folder):
        with pytest.raises(ValueError, match="Did you mean 'zebra-legs'"):
            mle.check("zebra_leg", 4)
        with pytest.raises(ValueError, match="id comes first"):
            mle.check(4, "zebra-legs")

    def test_a_terminal_gets_plain_text_once(self, folder, capsys):
        result, hint = mle.check("ant-legs", 0), mle.hint("ant-legs")
        assert capsys.readouterr().out == "Correct. `legs` is 0.\nHint: Count.\n"
        # The interactive prompt prints the repr as well.
        assert "Correct" not in repr(result)
        assert "Count" not in repr(hint)


def test_a_notebook_shows_feedback_once_wherever_the_check_is():
    id = mle.exercises.ids()[0]
    sources = [
        f"import mlecourse as mle\nmle.check({id!r}, ...)",
        f"result = mle.check({id!r}, ...)\npass",
        "result",
        f"mle.hint({id!r})",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(notebook)
    assert [len(cell.outputs) for cell in notebook.cells] == [1, 1, 1, 1]
    *checks, hint = (cell.outputs[0].data["text/html"] for cell in notebook.cells)
    assert all("Not attempted." in html for html in checks)
    assert re.match(r"<details(?![^>]* open)", hint)


@pytest.mark.parametrize(
    ("right", "digits", "answer"),
    [((3, 2, 5, 4), 3, (3, 2, 2, 5)), ((1, 2), 3, (2, 1)), (87989.55, 6, 87989.7)],
)
def test_a_chance_relation_to_the_right_number_is_not_named(right, digits, answer):
    assert number_exercise(right, digits=digits).check(answer).mistake is None


def test_a_shift_in_every_number_is_not_put_down_to_rounding():
    result = number_exercise((1039.4, 1035.1, 1036.6), digits=5).check((1035.4, 1031.1, 1032.6))
    assert "same amount" in result.mistake


def test_html_is_escaped():
    html = Result("test", "wrong", "`<i>` & <b>\n  x = <script>")._html()
    assert not re.search("<(i|b|script)>", html)
    assert "&lt;script&gt;" in html


def test_a_terminal_without_greek_letters_does_not_raise():
    code = (
        "import sys; sys.stdout.reconfigure(encoding='ascii')\n"
        "from mlecourse.exercises import Hint; Hint('Use θ.').show()"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Hint: Use ?.\n"


def test_the_examples_in_the_authors_guide_work():
    guide = (Path(__file__).parents[1] / "docs" / "exercises.md").read_text(encoding="utf-8")
    namespace = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), namespace)
    exercises = namespace["chapter"].exercises.values()
    assert len(exercises) == 3
    for exercise in exercises:
        for message, mistake in exercise.mistakes.items():
            answer = mistake if hasattr(exercise, "cases") else mistake()
            assert message in exercise.check(answer, 0).message
