"""Reads the range that a scale implies, so that a supported rule does not vouch for a wrong scale.

A percentage that is called a fraction misleads by a factor of 100. But a rate of growth may pass 1,
so these ranges are never sure.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from datahub_freshness_action.claims.decide.propositions import InRange, Proposition
from datahub_freshness_action.claims.decide.reading.cues import HEDGE
from datahub_freshness_action.claims.decide.reading.marks import any_word, number, pattern
from datahub_freshness_action.claims.decide.reading.parsed import ParsedSentence

_FRACTION = pattern(
    r"(?:(?:^|, |\()|(?:stored|expressed|given|held|kept|recorded) )as an? (?:decimal )?fraction\b"
    r"|\b0\.\d{1,4} (?:=|means|is|represents) \d\d?(?:\.\d{1,2})? ?%"
)
_COUNTED_FROM = any_word(r"(zero|one|[01])-(?:based|indexed)(?! budget)")
_OF_SOMETHING_ELSE = any_word(r"not|unlike|source|upstream|convert|divide|multiply|add|subtract")


def implied_ranges(
    parsed: Sequence[ParsedSentence], found: Sequence[Proposition], column: str
) -> Iterator[InRange]:
    """Stated ends say more than a scale, and replace it."""
    if any(isinstance(each, InRange) and None not in (each.low, each.high) for each in found):
        return
    for text, quote, *_ in parsed:
        if HEDGE.search(text) or _OF_SOMETHING_ELSE.search(text):
            continue
        if _FRACTION.search(text):
            yield InRange(
                quote=quote, column=column, low=Decimal(-1), high=Decimal(1), is_sure=False
            )
        elif first := _COUNTED_FROM.search(text):
            yield InRange(quote=quote, column=column, low=number(first[1]), is_sure=False)
