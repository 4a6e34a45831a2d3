"""Choose the answer among a step's offers. Where two could be meant and they differ, ask."""

from . import english
from .offers import FIRM, LOOSE, MENTIONED, Offer, Offers
from .sides import Side
from .tokens import UnreadableError


def choose_answer(offers: Offers) -> Offer | None:
    """The last firm offer, or else the last of the others that is right, or else the last."""
    firm = [offer for offer in offers.found if offer.how == FIRM][-1:]
    later = offers.found[offers.found.index(firm[0]) + 1 :] if firm else offers.found
    candidates = [offer for offer in later if offer.how != MENTIONED]
    if firm and not (candidates and _leads_up(offers, firm[0], candidates[-1])):
        candidates = firm
    if not candidates:
        return None
    right = [offer for offer in candidates if _is_right(offers, offer.side)]
    chosen = (right or candidates)[-1]
    conflicts = (
        _conflicts_with_right(offers, chosen) if right else _conflicts_with_wrong(offers, chosen)
    )
    if conflicts:
        reason = "Two lines could be the answer, and they differ. End with the one you mean."
        raise UnreadableError(reason, max(chosen.side.start, conflicts[-1].start))
    return chosen


def _is_right(offers: Offers, side: Side) -> bool:
    return offers.has_the_form(side) and offers.is_right(side)


def _leads_up(offers: Offers, offer: Offer, last: Offer) -> bool:
    """Whether this is one observation's part, an earlier step, or a recipe such as se = 1/√I."""
    trials, trees = offers.trials, offer.side.trees
    if not trees:
        return last.how == LOOSE and offer.clause not in last.clause.earlier
    if offers.is_right(offer.side):
        return False
    is_restated = any(trials.is_right(other, trees) for other in trials.steps_before(offers.step))
    return is_restated or trials.is_for_one(offers.step, trees[0])


def _conflicts_with_wrong(offers: Offers, chosen: Offer) -> list[Side]:
    """The right formulas that could be meant. An earlier one is, unless it is plainly replaced."""
    clause, trees = chosen.clause, chosen.side.trees
    if not trees:
        return []
    others = [offer.side for offer in offers.found[offers.found.index(chosen) + 1 :]]
    is_only_a_phrase = len(clause.sides) == 1 and not clause.has_a_preface()
    is_plain = chosen.how == FIRM and (is_only_a_phrase or clause.stands_alone())
    if not is_plain or offers.trials.is_for_one(offers.step, trees[0]):
        others += [one.chain()[-1] for one in offers.clauses]
    return [side for side in others if _is_right(offers, side)]


def _conflicts_with_right(offers: Offers, chosen: Offer) -> list[Side]:
    """The later formulas that differ, and could be meant to replace it."""
    later = offers.found[offers.found.index(chosen) + 1 :]
    others = [offer for offer in later if not _is_right(offers, offer.side)]
    return [offer.side for offer in others if _may_replace(offers, offer, chosen)]


def _may_replace(offers: Offers, later: Offer, chosen: Offer) -> bool:
    clause, trees = later.clause, later.side.trees
    if later.how == LOOSE:  # but in "this is χ²(1)" it is a name
        return bool(trees) or any(token[0] in ("name", "column") for token in later.side.tokens)
    if not offers.has_the_form(later.side):
        return False
    if later.how == MENTIONED:  # "which can be written as ...", but not "a function of x̄"
        if clause.later or clause.last_word() in english.PREPOSITIONS or not trees:
            return False
        return bool(offers.trials.inputs(trees[0]) - {"n"})
    is_set_to_zero = later.side is clause.sides[0] and len(clause.sides) > 1
    return chosen.how != FIRM and not is_set_to_zero
