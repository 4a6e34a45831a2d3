"""The English that the marker knows. Any other word beside an answer leaves it not read."""


def _words(text: str) -> set[str]:
    return set(text.split())


# These say nothing, wherever they stand.
FILLERS = _words(
    "the a an our we i it this that just simply approximately approx about roughly exactly now "
    "also still equivalently to by from between would will should must"
)
# A formula after one of these is offered as a result, as it is at the start of a line.
LINKS = _words(
    "so then thus hence therefore finally gives giving yields implies means get obtain have find "
    "becomes leaves leaving ie or otherwise else simplifies reduces which and , => ; ."
)
# These stand for an equals sign, so that the words before them say what the formula is.
VERBS = _words("is are be equals equal given :")
# A formula after one of these supports another, and is not the answer.
REASONS = _words("since because as where with using let define recall note not")
# These start a sentence of its own, which leaves the formula before it alone.
BREAKS = _words(
    "which where so thus hence therefore since because as ie implies gives giving => ; . "
    "rounded nearest ignoring dropping omitting up differentiating set setting"
)
# An inequality after one of these says when a formula holds.
CONDITIONS = _words("if when whenever for provided providing assuming where")
OTHERWISE = _words("otherwise else elsewhere")
# These could change the meaning of an answer that they follow, even from the next line.
QUALIFIERS = OTHERWISE | _words("if provided unless except but or")
ARITHMETIC = _words("plus minus times over divided squared cubed twice half")
PREPOSITIONS = _words("of in on at with")
BEFORE_A_LETTER = _words("all any every large for of on in when")  # as in "for all θ"
# A number before one of these belongs to a note: "3 s.f.", "1 df" or "95% confidence".
NOTES = _words("sf dp sig significant decimal decimals df degree degrees confidence level")
PRONOUNS = _words("it this that")

# These name another estimator than the one that maximises the likelihood.
OTHER_ESTIMATORS = _words(
    "unbiased bias bias-corrected bias-adjusted ols unconstrained unrestricted moments mom bayes"
)
# A clause withdraws the answer if it has one of the first, and no word but these and the second.
DENIALS = _words(
    "not isn't can't cannot wrong incorrect mistake ignore disregard forget scratch scrap withdraw"
)
ABOUT_AN_ANSWER = FILLERS | VERBS
ABOUT_AN_ANSWER |= _words(
    "answer above line last my right correct true think was made no wait actually oops sorry hmm "
    "please so but and which , ; ."
)
# Each of these is read as the words after it.
PHRASES = {
    "as long as": "if", "so long as": "if", "does not": "doesn't", "it's": "it is",
    "that's": "that is", "i mean": "means", "i meant": "wrong ;", "no wait": "wrong ;",
}  # fmt: skip

OPENERS = LINKS | BREAKS | {"but"}  # of a clause
LISTED = FILLERS | OPENERS | VERBS | REASONS | CONDITIONS | QUALIFIERS | PREPOSITIONS
# Every word between an answer and the end of its sentence must be one of these.
HARMLESS = (LISTED | BEFORE_A_LETTER) - _words("of not if provided unless except")
# None of these words of comment names an operation, a quantity or a retraction.
HARMLESS |= _words(
    """
    only valid always everywhere again very quite fairly rather really indeed clearly here there has
    does doesn't do can its their they them was were agrees agree matches match confirms shows
    says makes depend depends involve involves needs looks seems lies contains includes exists
    attains attained achieves achieved reached expected required desired stated shown claimed usual
    before done final qed ok fine good nice sensible reasonable plausible familiar obvious intuitive
    simple true correct same like equal compared comparison check checked sense notes lecture
    lectures class formula calculator wide narrow small big precise imprecise close near symmetric
    unique global local concave convex increasing decreasing monotone linear finite free independent
    interior exact asymptotic asymptotically approximate unbiased biased consistent efficient
    sufficient significant insignificant evidence strong weak null hypothesis test statistic max
    maximises maximizes maximum peak point stationary solution function value likelihood
    log-likelihood mle ml ols estimator estimate answer result crlb bound cramer-rao fisher
    information score interval ci parameter data sample population observations model slope
    intercept regression total whole terms const constant constants chain product quotient rule
    invariance property method delta theorem normal distribution per unit units time rate events
    claims dollars pounds second seconds minute minutes hour hours day days week weeks month months
    year years
    """
)
