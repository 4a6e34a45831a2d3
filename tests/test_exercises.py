"""Every exercise in the book: its solution passes, and what is wrong fails for the right reason."""

import json
import linecache
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

import mlecourse as mle
from mletutor.checking import NumberExercise, Result, functions, sandbox
from mletutor.checking.values import flatten

CHAPTERS = Path(__file__).parents[1] / "chapters"
STEMS = sorted(path.stem for path in CHAPTERS.glob("[0-9]*.ipynb"))


@cache
def sources(stem):
    cells = json.loads((CHAPTERS / f"{stem}.ipynb").read_text(encoding="utf-8"))["cells"]
    return {cell["id"]: "".join(cell["source"]) for cell in cells}


def ids_in(stem):
    return [id.removesuffix("-statement") for id in sources(stem) if id.endswith("-statement")]


# Taken from the notebooks, so that a faulty checker file fails only its own chapter's tests.
@pytest.fixture(params=[f"{stem}/{id}" for stem in STEMS for id in ids_in(stem)])
def exercise(request):
    return checker(request.param.partition("/")[2])


@cache
def checker(id):
    exercise = mle.exercises.get(id)
    if not isinstance(exercise, NumberExercise):
        return exercise
    # Each check computes the solution and every mistake again, and some of them fit models.
    return replace(
        exercise,
        solution=cache(exercise.solution),
        alternatives=[cache(other) for other in exercise.alternatives],
        mistakes={message: cache(mistake) for message, mistake in exercise.mistakes.items()},
    )


def answer_from(exercise, part):
    """Run the chapter's setup cell and one cell of the exercise, and nothing else."""
    namespace = {}
    with mpl.rc_context():
        plt.switch_backend("agg")
        for id in ("setup", f"{exercise.id}-{part}"):
            source = sources(exercise.chapter)[id]
            linecache.cache[id] = (len(source), None, source.splitlines(True), id)
            exec(compile(source, id, "exec"), namespace)
    plt.close("all")
    return namespace[exercise.name]


def takes_a_function(exercise):
    return hasattr(exercise, "cases")


def seeds(exercise, others=1):
    """The seed that students meet, and others for a function, which is tried on random cases."""
    own = zlib.crc32(exercise.id.encode())
    return [own, *range(others)] if takes_a_function(exercise) else [own]


def takes_steps(exercise):
    return hasattr(exercise, "steps")


def test_the_solution_passes(exercise):
    answer = answer_from(exercise, "answer")
    for seed in seeds(exercise, others=2):
        result = exercise.check(answer, seed)
        assert result.passed, result.message


def test_the_starter_runs_and_does_not_pass(exercise):
    answer = answer_from(exercise, "starter")
    for seed in seeds(exercise):
        assert not exercise.check(answer, seed).passed


class Undiagnosed:
    def __init__(self, exercise, answer, trials):
        self.result = lambda: Result(exercise.id, "wrong", "")


def test_a_constant_does_not_pass(exercise, monkeypatch):
    monkeypatch.setattr(sandbox, "AVAILABLE", False)  # edits have no say in a verdict
    if takes_steps(exercise):
        problem, right = exercise.problem(), exercise.solution()
        for step in exercise.steps:
            assert not exercise.check(right | {step: "..."}).passed, step
            for constant in ("0", "1", "n", 0.5):
                assert not problem.judge(step, constant, right).passed, step
        return
    if not takes_a_function(exercise):
        size = flatten(exercise.solution()).size
        for constant in (0, 1, -1, 0.5, 100, np.nan, np.inf):
            assert not exercise.check([constant] * size).passed, constant
        return
    for seed in seeds(exercise):
        # The hardest constants to refuse are the right answers to the check's own cases.
        cases = list(exercise.cases(np.random.default_rng(seed)))
        with np.errstate(all="ignore"):
            constants = [0, 1, *(exercise.solution(*case.values()) for case in cases)]
        for constant in constants:
            assert not exercise.check(lambda *_, c=constant: c, seed).passed, constant
        # A diagnosis has no say in it either, and one seed shows that it copes with constants.
        monkeypatch.setattr(functions, "Diagnosis", Undiagnosed)


def test_each_mistake_fails_with_its_own_message(exercise):
    if takes_steps(exercise):
        steps = [step for step in exercise.problem().key["steps"] if step["name"] in exercise.steps]
        for step in steps:
            assert len(step["mistakes"]) >= 2
            for mistake in step["mistakes"]:
                result = exercise.check({step["name"]: mistake["answer"]})
                assert result.mistake == f"{step['name']}: {mistake['name']}"
                assert mistake["message"] in result.message
        return
    assert len(exercise.mistakes) >= 2
    for message, mistake in exercise.mistakes.items():
        for seed in seeds(exercise):
            result = exercise.check(mistake if takes_a_function(exercise) else mistake(), seed)
            assert not result.passed, message
            assert message in result.message, f"seed {seed}"
            assert "np.float64" not in result.message


def test_hints_and_messages_are_one_paragraph_of_plain_text(exercise):
    for text in (exercise.hint, *exercise.mistakes):
        assert text.strip()
        assert "\\" not in text
        assert "\n" not in text


@pytest.mark.parametrize("stem", STEMS)
def test_a_chapter_has_six_exercises_or_more(stem):
    assert len(ids_in(stem)) >= 6


@pytest.mark.parametrize("stem", STEMS)
def test_the_cells_name_what_the_checker_names(stem):
    for id in ids_in(stem):
        exercise = mle.exercises.get(id)
        assert exercise.chapter == stem
        assert sources(stem)[f"{id}-check"] == f'mle.check("{id}", {exercise.name})'


def test_the_registry_lists_the_books_exercises_once_and_in_order():
    in_book = [id for stem in STEMS for id in ids_in(stem)]
    assert in_book
    assert mle.exercises.ids() == in_book
    assert len(set(in_book)) == len(in_book)
