"""Rules for the number of rows and of columns."""

import re

from datahub_freshness_action.claims.decide.propositions import Proposition, RowCount, Unread
from datahub_freshness_action.claims.decide.reading.bounds import BOUNDS, whole_bounds
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Setting
from datahub_freshness_action.claims.decide.reading.marks import COUNT, WORD, YEAR, number
from datahub_freshness_action.claims.decide.reading.names import stems

RULES = Grammar()

_ROUGHLY = r"(?P<rough>(?:about|around|roughly|approximately|approx\.?) |~ ?)?"


@RULES.about_table(rf"(?P<count>{COUNT}) (?:columns|fields)")
def _column_count(match: re.Match[str], at: Setting) -> list[Proposition]:
    return (
        []
        if number(match["count"]) == len(at.names.subject.columns)
        else [Unread(quote="", is_sure=False)]
    )


@RULES.about_table(
    rf"(?:a total of |(?:lists|covers) (?:all )?|our |only |records for )?{_ROUGHLY}{BOUNDS} "
    rf"(?:(?-i:[A-Z]{{2,4}}) )?(?P<noun>{WORD})"
    r"(?: records| rows)?(?: are (?:recorded|listed|stored|included))?(?: in (?:total|all|the "
    r"(?:registry|catalog|roster))"
    rf"| across {COUNT} {WORD})?"
)
@RULES.about_table(rf"(?:the )?(?:total )?(?P<noun>row)(?: count|s)(?::| is| =) {_ROUGHLY}{BOUNDS}")
def _row_count(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    noun = match["noun"]
    least, most = whole_bounds(match)
    is_rows = stems(noun) in (("row",), ("record",))
    is_year = not is_rows and bool(re.fullmatch(YEAR, match["exact"] or "")) and not at.has_verb
    if not at.names.is_own(noun) or is_year or (match["exact"] and least == 1):
        return None
    # "2 million rows" is rounded, as "about 2 million" is.
    is_rough = bool(match["rough"]) or (match["exact"] or "0")[-1].lower() in "kmnd"
    is_rough &= bool(match["rough"]) or (least == most and (least or 0) >= 1000)
    is_sure = is_rows or not at.names.keeps_versions
    if not is_rough:
        return [RowCount(quote="", least=least, most=most, is_sure=is_sure)]
    # A round figure is right within a quarter, and surely wrong only by a factor of four.
    return [
        RowCount(
            quote="", least=least and least * 4 // 5, most=most and most * 5 // 4, is_sure=False
        ),
        RowCount(quote="", least=least and least // 4, most=most and most * 4, is_sure=is_sure),
    ]
