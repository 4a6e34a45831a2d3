"""Find the answer in a step's working, or say why none can be read."""

from . import english
from .choosing import choose_answer
from .clauses import Clause, Sentence
from .key import Step
from .offers import Offer, Offers
from .passage import Passage
from .spellings import in_letters
from .tokens import UnreadableError, not_understood
from .trials import Trials, near


def find_answer(trials: Trials, step: Step, sentences: list[Sentence]) -> Offer:
    """The last clause that gives the thing asked for, or else `UnreadableError`."""
    clauses = [clause for sentence in sentences for clause in sentence]
    offers = Offers(trials, step, clauses)
    offer = choose_answer(offers)
    if not offer:
        raise _no_answer(step, clauses)
    if not offer.side.trees:
        raise offer.side.error
    if step["kind"] == "interval" and len(offer.side.trees) != 2:
        raise UnreadableError("Give both limits, as in `1.2 to 3.4`.", offer.side.start)
    _require_usual_meanings(trials, offer, clauses)
    later = clauses[clauses.index(offer.clause) + 1 :]
    _require_no_withdrawal(step, later)
    for clause in [one for one in later if one.sides][:1]:
        if clause.is_an_operation():
            raise not_understood(clause.head[0])
    if offer.clause.chain() != offer.clause.sides:
        return offer  # after ℓ″ = ... < 0, the words are about the sign
    passage = Passage(offers, offer, sentences)
    if step["kind"] == "loglik" and trials.key.get("support"):
        passage.require_no_other_support(offer.clause.later)
    offer.cases = passage.read()
    return offer


def _require_no_withdrawal(step: Step, later: list[Clause]) -> None:
    """Raise at a "that is wrong" that comes straight after the answer, or that names it."""
    names = {"answer", "mle"} if step["name"].startswith("estimat") else {"answer"}
    known = english.DENIALS | english.ABOUT_AN_ANSWER | names
    is_next = True
    for clause in later:
        words = {token[1].lower() for token in clause.before + clause.head}
        is_next = is_next and words <= known
        if words <= known and words & english.DENIALS and (is_next or words & names):
            reason = "This seems to withdraw the answer. End with the one you mean."
            raise UnreadableError(reason, (clause.before + clause.head)[0][2])


def _require_usual_meanings(trials: Trials, offer: Offer, clauses: list[Clause]) -> None:
    """Raise if the working gives one of the answer's symbols a new meaning, as S = Σx² would."""
    used = [token[:2] for token in offer.side.tokens]
    for clause in [one for one in clauses if one is not offer.clause and len(one.chain()) > 1]:
        symbol, meaning = clause.sides[:2]
        if len(clause.head) != 1 or clause.head[0][:2] not in used or not symbol.trees:
            continue
        # An estimate that is wrong on an earlier line is only a false line.
        is_fixed = "data" in trials.inputs(symbol.trees[0]) or offer.clause in clause.earlier
        is_defined = trials.inputs(*meaning.trees) - {"n"} == {"data"}
        usual, given = (trials.traces(side.trees, "estimator") for side in (symbol, meaning))
        if is_fixed and is_defined and not near(given, usual):
            reason = "Your answer uses this symbol, and the problem gives it another meaning."
            raise UnreadableError(f"{reason} Mend it, or choose a new letter.", symbol.start)


def _no_answer(step: Step, clauses: list[Clause]) -> UnreadableError:
    last = ([clause for clause in clauses if clause.sides] or clauses)[-1]
    for side in [] if last.subject else last.sides:
        if not side.trees:
            return side.error
    for clause in clauses if clauses[0] in [last, *last.earlier] else []:
        for token in clause.before:
            if token[0] == "word" and token[1].lower() not in english.HARMLESS:
                return not_understood(token)
    ending = "it on a line by itself"
    if step["kind"] == "estimator" and "parameter" in step:
        ending = f"`{in_letters(step['parameter'])} = ...`"
    start = last.sides[0].start if last.sides else last.before[0][2]
    return UnreadableError(f"No line gives the answer yet. End with {ending}.", start)
