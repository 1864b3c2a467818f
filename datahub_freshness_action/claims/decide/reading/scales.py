"""Reads the range that a scale implies, so that a supported rule does not vouch for a wrong scale.

A percentage that is called a fraction misleads by a factor of 100. But a rate of growth may pass 1,
so these ranges are never sure.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from datahub_freshness_action.claims.decide.propositions import InRange, Proposition
from datahub_freshness_action.claims.decide.reading.cues import EXAMPLES, HEDGE
from datahub_freshness_action.claims.decide.reading.marks import any_word, number, pattern
from datahub_freshness_action.claims.decide.reading.parsed import ParsedSentence

_FRACTION = pattern(
    r"\bas an? (?:decimal )?fraction\b"
    r"|\b0\.\d{1,4} (?:=|means|is|represents) \d\d?(?:\.\d{1,2})? ?%"
)
_COUNTED_FROM = any_word(r"(zero|one|[01])-(?:based|indexed)(?! budget)")
_OF_SOMETHING_ELSE = pattern(
    r"\b(?:not|unlike|source|upstream|shown|convert\w{0,2}|divide|multiply|add|subtract)\b"
    r"[^,;]{0,200}+|\b(?:rather than|instead of) (?:as )?an? \w{2,20}"
)


def implied_range(
    parsed: Sequence[ParsedSentence], found: Sequence[Proposition], column: str
) -> list[InRange]:
    """That of the first scale that is named. Stated ends say more than a scale, and replace it."""
    if any(isinstance(each, InRange) and None not in (each.low, each.high) for each in found):
        return []
    for sentence in parsed:
        text = _OF_SOMETHING_ELSE.sub("", EXAMPLES.sub("", sentence.text))
        if HEDGE.search(text):
            continue
        unsure = InRange(quote=sentence.quote, column=column, is_sure=False)
        if _FRACTION.search(text):
            return [replace(unsure, low=Decimal(-1), high=Decimal(1))]
        if first := _COUNTED_FROM.search(text):
            return [replace(unsure, low=number(first[1]), starts_at_low=True)]
    return []
