"""Read the words and conditions round an answer: all of them, or else the answer is not read."""

from . import english
from .cases import IMPOSSIBLE, Case, chosen, is_the_support, limits_the_size, samples_for_cases
from .clauses import Clause, Sentence
from .labels import UNKNOWN, names_of
from .offers import MENTIONED, Offer, Offers
from .tokens import UnreadableError, not_understood
from .trials import near
from .values import ZERO, evaluate


class Passage:
    """The answer's sentence, with any beside it that give cases or conditions."""

    def __init__(self, offers: Offers, offer: Offer, sentences: list[Sentence]) -> None:
        self.offers, self.offer = offers, offer
        self.values = {one.clause: one for one in offers.found if self._is_a_value(one)}
        first = last = next(at for at, one in enumerate(sentences) if offer.clause in one)
        while first and self._goes_on_from(sentences[first], sentences[first - 1]):
            first -= 1
        while last + 1 < len(sentences) and self._qualifies(sentences[last + 1]):
            last += 1
        self.cases: list[tuple[Offer, list[Clause]]] = []
        self.clauses = [clause for one in sentences[first : last + 1] for clause in one]
        self._pair()

    def _is_a_value(self, offer: Offer) -> bool:
        """Whether this could be one of the answer's cases."""
        clause = offer.clause
        if offer is self.offer or _is_impossible(offer):
            return True
        is_bare = not clause.subject and len(clause.sides) == 1
        if self.offers.kind == "interval" and len(offer.side.trees) == 1:
            return False  # the 95% before an interval
        return offer.how != MENTIONED and (is_bare or clause.subject in names_of(self.offers.step))

    def _gives_a_value(self, sentence: Sentence) -> bool:
        formulas = [one for one in sentence if one.sides and not one.is_a_condition()]
        return bool(formulas) and formulas[0] in self.values

    def _gives_a_case(self, sentence: Sentence) -> bool:
        has_condition = any(one.is_a_condition() or _says_otherwise(one) for one in sentence)
        return has_condition and self._gives_a_value(sentence)

    def _qualifies(self, sentence: Sentence) -> bool:
        """Whether it starts as "unless ..." does, is just "for θ ≥ max x", or gives a case."""
        for clause in sentence:
            words = [word for word in clause.words if word.isalpha()]
            if words and words[0] in english.QUALIFIERS:
                return True
            if words or clause.sides:
                break
        others = [one for one in sentence if not one.is_a_condition()]
        is_condition = others != sentence and not any(a.sides or a.unclear() for a in others)
        if is_condition and sentence[0].words[0] not in english.BREAKS - english.CONDITIONS:
            return True
        return self._gives_a_case(sentence)

    def _goes_on_from(self, sentence: Sentence, previous: Sentence) -> bool:
        if not self._qualifies(sentence) or not self._gives_a_value(previous):
            return False
        return self._gives_a_case(previous) or bool({"but", "or"} & set(sentence[0].words))

    def _pair(self) -> None:
        """Give each value its conditions, and require all else after the first to say nothing."""
        waiting: list[Clause] = []  # an "if ..." that comes before its value
        is_open = False  # to conditions that follow the last value
        for clause in self.clauses:
            is_open = is_open and bool(clause.earlier) and "but" not in clause.words
            if clause.is_a_condition():
                (self.cases[-1][1] if is_open else waiting).append(clause)
            elif clause in self.values:
                self._require_clear(clause, english.QUALIFIERS - english.HARMLESS)
                self.cases.append((self.values[clause], waiting))
                is_open, waiting = not waiting, []
            elif not self.cases:
                waiting = [] if clause.sides else waiting
            elif clause.subject not in ("", UNKNOWN) or (clause.sides[1:] and not clause.unclear()):
                # This is about something else, and so are the words after it.
                for other in [clause, *clause.rest]:
                    self._require_clear(other, english.QUALIFIERS - english.HARMLESS)
                if self.offer in [offer for offer, _ in self.cases]:
                    break
            elif token := clause.unclear():
                raise not_understood(token)
        self.cases[-1][1].extend(waiting)

    def _require_clear(self, clause: Clause, qualifiers: set[str]) -> None:
        for token in clause.before if self.cases else []:
            if token[1].lower() in qualifiers:
                raise not_understood(token)

    def require_no_other_support(self, rest_of_line: list[Clause]) -> None:
        """Raise if the rest of the line may say where this holds, and is not the support."""
        trials = self.offers.trials
        read = [one for offer, conditions in self.cases for one in [offer.clause, *conditions]]
        rest = [one for one in rest_of_line if one not in read and len(one.chain()) == 1]
        inputs = trials.inputs(*[a for one in rest for b in one.sides for a in b.trees])
        is_condition = any(english.CONDITIONS & set(one.words[:1]) for one in rest)
        is_a_range = "parameter" in inputs and ("data" in inputs or is_condition)
        if is_a_range and not is_the_support(trials, rest):
            reason = "Say where this holds with `for` and an inequality, or leave that out."
            raise UnreadableError(reason, rest[0].sides[0].start)

    def read(self) -> list[Case]:
        """The answer's cases, or none if it has no condition."""
        if any(conditions for _, conditions in self.cases):
            return self._with_conditions()
        for offer, _ in self.cases:
            if not self._is_the_same(offer):
                raise UnreadableError("This gives more than one answer.", offer.side.start)
        for clause in self.clauses:
            self._require_clear(clause, english.OTHERWISE)
        if not self.offers.is_right(self.offer.side):
            self._require_no_other_case()
        return []

    def _require_no_other_case(self) -> None:
        """Raise if an end of the range is also given as the estimate, with no condition read."""
        trials, step = self.offers.trials, self.offers.step
        reached = [[end] for end in step.get("ends", []) if end in trials.right(step)]
        for offer in [one for one in self.values.values() if one is not self.offer]:
            if [evaluate(tree, trials.away[0]) for tree in offer.side.trees] in reached:
                reason = "Give each case with `if` and an inequality, or use `min` or `max`."
                raise UnreadableError(reason, offer.side.start)

    def _is_the_same(self, offer: Offer) -> bool:
        offers, side = self.offers, self.offer.side
        if offer is self.offer or (offers.is_right(offer.side) and offers.is_right(side)):
            return True
        first, second = (offers.trials.traces(one.trees, offers.kind) for one in (offer.side, side))
        return near(first, second)

    def _with_conditions(self) -> list[Case]:
        cases: list[Case] = []
        for offer, conditions in self.cases:
            for side in [offer.side, *[side for one in conditions for side in one.sides]]:
                if not side.trees:
                    raise side.error
            for one in conditions:
                if limits_the_size(self.offers.trials, one):
                    reason = "The answer is for a sample of any size. Put a note after a `#`."
                    raise UnreadableError(reason, one.sides[0].start)
            tree = IMPOSSIBLE if _is_impossible(offer) else offer.side.trees[0]
            cases.insert(0, (tree, conditions))
        cases.sort(key=lambda case: not case[1])  # the latest first, but "otherwise" last
        if self.offers.kind == "estimator" and len(cases) > 1:
            samples = samples_for_cases(self.offers.trials, self.offers.step)
            arising = [chosen(cases, values) for values in samples]
            for offer, _ in self.cases:
                if offer.side.trees[0] not in arising and None not in arising:
                    reason = "This case arises in no sample that was tried. Give one formula."
                    raise UnreadableError(reason, offer.side.start)
        return cases


def _says_otherwise(clause: Clause) -> bool:
    return bool(english.OTHERWISE & set(clause.words))


def _is_impossible(offer: Offer) -> bool:
    """Whether this says that the likelihood is zero."""
    return offer.clause.subject == "likelihood" and offer.side.trees == [ZERO]
