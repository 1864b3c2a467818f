"""Whether a model's readings fit their sentence well enough to support it.

One that does not is still tested, since counterexamples only hold a text for review.
"""

from collections.abc import Sequence
from dataclasses import astuple, replace
from decimal import Decimal

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.propositions import Proposition, Subject
from datahub_freshness_action.claims.decide.reading.marks import COUNT, number, pattern, tidy

_COUNT = pattern(rf"(?<![\w.]){COUNT}")
# It is no bound where a key is described, as in "more than one entry".
_ONE = pattern(r"\bone\b")
_STRICT = pattern(r"than|under|below|above|over|before|after|positive|negative|[<>]")
_SIGN = pattern(r"negative|positive")
_PERIOD = pattern(
    r"(?<![a-z])min(?:ute)?s?\b|hour|\dh\b|da(?:y|ily)|night|morning|evening|week|month|quarter|year|annual"
)
_WORD = pattern(r"\w{1,120}+")


def is_guess(reading: Proposition) -> bool:
    """Its ends are not in the sentence. One that is tighter by one is, as 2 for "under 3"."""
    if isinstance(reading, said.Refreshed):
        return not _PERIOD.search(reading.quote)
    low, high = _ends(reading)
    stated = _numbers_in(reading.quote) | ({Decimal(0)} if _SIGN.search(reading.quote) else set())
    step = int(bool(_STRICT.search(reading.quote)))
    has_low = low is None or not stated.isdisjoint({low, low - step})
    return not (has_low and (high is None or not stated.isdisjoint({high, high + step})))


def account_for(readings: Sequence[Proposition], sentence: str, subject: Subject) -> bool:
    """Whether they use each column and number that it names, and so can be all that it says."""
    parts = (field for each in readings for field in astuple(replace(each, quote="")))
    used = " ".join(map(str, parts)).lower()
    named = {each.lower() for each in subject.columns} & set(_WORD.findall(sentence.lower()))
    has_key = any(isinstance(each, said.Unique | said.OneRowPer) for each in readings)
    stated, read = _numbers_in(_ONE.sub("", sentence) if has_key else sentence), _numbers_in(used)
    near = {each + step for each in read - stated for step in (-1, 1)}
    is_about_time = any(isinstance(each, said.CoversDates | said.Refreshed) for each in readings)
    has_numbers = is_about_time or stated <= read | near
    return bool(readings) and has_numbers and named <= set(_WORD.findall(used))


def _ends(reading: Proposition) -> Sequence[Decimal | int | None]:
    match reading:
        case said.InRange():
            return reading.low, reading.high
        case said.HasLength():
            return reading.shortest, reading.longest
        case said.RowCount():
            return reading.least, reading.most
        case said.CoversDates():
            return [day.year if day else None for day in (reading.first, reading.last)]
    return None, None


def _numbers_in(text: str) -> set[Decimal]:
    return set(map(number, _COUNT.findall(tidy(text))))
