"""A workbook exercise whose answer is a dict of typed steps."""

from mlecourse.exercises import Chapter, Parameter

chapter = Chapter("00-example")
chapter.derivation(
    "example-derive",
    "lifetimes",
    density="theta^2 * x * exp(-theta * x)",
    support=(0, None),
    parameters=[Parameter("theta", (0, None))],
    steps=["loglik", "score", "estimator"],
    hint="Take logs first.",
)
check = chapter.exercises["example-derive"].check
RIGHT = {"loglik": "2n ln θ - θS", "score": "2n/θ - Σx", "estimator": "2n/θ = S\nθ = 2/xbar"}


def test_it_passes_only_when_every_step_does():
    assert "All 3 steps are right" in check(RIGHT).message
    unfinished = check(RIGHT | {"estimator": "..."})
    assert unfinished.status == "wrong"
    assert unfinished.advice == "2 of 3 steps are right. Go on to `estimator`."


def test_each_step_is_marked_and_the_first_fault_explained():
    result = check({"loglik": RIGHT["loglik"], "score": "2/θ - S", "estimator": "2/S"})
    assert result.mistake == "score: the lost n"
    assert result.evidence.splitlines()[-3:] == [
        "loglik     right",
        "score      not yet: the lost n",
        "estimator  not yet: an earlier slip carried forward",
    ]


def test_an_untouched_starter_is_not_attempted():
    for blank in ("...", ..., ""):
        assert check(dict.fromkeys(RIGHT, blank)).status == "blank"


def test_what_cannot_be_read_is_not_called_wrong():
    assert "no step `Score`" in check({"Score": "1"}).message
    for answer in ("2/xbar", {"Score": "1"}, RIGHT | {"score": "2n/(θ"}, RIGHT | {"score": len}):
        assert (check(answer).status, check(answer).headline) == ("error", "Not read.")
