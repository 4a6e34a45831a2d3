"""Choose the answer among a step's offers. Where two could be meant and they differ, ask."""

from __future__ import annotations

from .offers import FIRM, LOOSE, MENTIONED, Offer, Offers
from .syntax import leaves
from .tokens import UnreadableError


def choose(offers: Offers) -> Offer | None:
    """The last firm offer, or else the last of the others that is right, or else the last."""
    firm = [offer for offer in offers.found if offer.how == FIRM][-1:]
    later = offers.found[offers.found.index(firm[0]) + 1 :] if firm else offers.found
    right = [one for one in later if offers.has_the_form(one.side) and offers.is_right(one.side)]
    candidates = [offer for offer in later if offer.how != MENTIONED]
    if firm and not (candidates and _leads_up(offers, firm[0], candidates[-1])):
        candidates = firm
    if not candidates:
        return None
    chosen = ([offer for offer in candidates if offer in right] or candidates)[-1]
    if offers.is_right(chosen.side):
        after = later[later.index(chosen) + 1 :] if chosen in later else later
        rivals = [one for one in after if one not in right and _may_replace(offers, one, chosen)]
    else:
        rivals = right if chosen.side.trees else []
    if rivals:
        reason = "Two lines could be the answer, and they differ. End with the one you mean."
        raise UnreadableError(reason, rivals[-1].side.start)
    return chosen


def _leads_up(offers: Offers, offer: Offer, last: Offer) -> bool:
    """Whether this is one observation's part, an earlier step, or a recipe such as se = 1/√I."""
    trials, trees = offers.trials, offer.side.trees
    if not trees:
        return last.how == LOOSE and offer.clause not in last.clause.earlier
    if offers.is_right(offer.side):
        return False
    earlier = [] if offer.clause.subject else trials.steps_before(offers.step)
    is_restated = any(trials.is_right(other, trees) for other in earlier)
    return is_restated or trials.is_for_one(offers.step, trees[0])


def _may_replace(offers: Offers, later: Offer, chosen: Offer) -> bool:
    """Whether a later offer could be meant in place of one before it."""
    if later.how == LOOSE:
        return True
    if not offers.has_the_form(later.side):
        return False
    if later.how == MENTIONED:  # "which can be written as ...", but not "compare with 3.84"
        return not later.clause.rest and len(leaves(("+", *later.side.trees))) > 2
    if chosen.how == FIRM:
        return False
    if not later.clause.subject:  # a further calculation, but not a formula that is set to zero
        return later.side is not later.clause.sides[0]
    names = [[token[1] for token in offer.clause.head] for offer in (later, chosen)]
    return names[0] == names[1]
