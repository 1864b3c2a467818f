"""Rules for the number of rows, of columns and of distinct values."""

import re

from datahub_freshness_action.claims.decide.propositions import (
    DistinctCount,
    Proposition,
    RowCount,
    Unread,
)
from datahub_freshness_action.claims.decide.reading.bounds import BOUNDS, whole_bounds
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Setting
from datahub_freshness_action.claims.decide.reading.marks import COUNT, WORD, YEAR, number, pattern
from datahub_freshness_action.claims.decide.reading.names import stems

RULES = Grammar()

_WHOLE = rf"(?=[a-z]|\d[\d,]{{0,12}}+(?![.\w]| \w{{1,5}}(?:llion|sand))){COUNT}"
_SOME_OF_THEM = pattern(r" with (?!(?:exactly )?one (?:row|record) )")
_ROUGHLY = r"(?P<rough>(?:about|around|roughly|approximately|approx\.?) |~ ?)?"


@RULES.about_table(rf"(?P<count>{COUNT}) (?:columns|fields|variables)")
def _column_count(match: re.Match[str], at: Setting) -> list[Proposition]:
    return (
        []
        if number(match["count"]) == len(at.names.subject.columns)
        else [Unread(quote="", is_sure=False)]
    )


@RULES.about_table(
    r"(?:a total of |(?:lists|listing|cover(?:s|ing)|containing) (?:all )?|our |only "
    r"|records for "
    r"|n = "
    rf"|(?:at|with) (?=[^,]{{1,40}} rows, ))?{_ROUGHLY}{BOUNDS} "
    rf"(?:(?-i:[A-Z]{{2,4}}) )?(?P<noun>{WORD}"
    r"(?: (?:records|rows|lines|entries)| (?!across)[a-z]{3,20}s\b)?)"
    r"(?: are (?:recorded|listed|stored|included)"
    r"|(?<=records) of [\w, -]{1,80}(?:activity|telemetry|data|history)(?=$|;))?"
    r"(?: in (?:total|all|this (?:\w{2,20} )?(?:extract|snapshot|registry)|the "
    rf"(?:registry|catalog|roster))| across (?P<groups>{_WHOLE}) (?P<group>{WORD}))?"
)
@RULES.about_table(rf"(?:the )?(?:total )?(?P<noun>row)(?: count|s)(?::| is| =) {_ROUGHLY}{BOUNDS}")
def _row_count(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    noun = match["noun"]
    least, most = whole_bounds(match)
    is_rows = stems(noun) in (("row",), ("record",))
    is_year = not is_rows and bool(re.fullmatch(YEAR, match["exact"] or "")) and not at.has_verb
    if _SOME_OF_THEM.match(match.string, match.end()):
        return None
    is_own = at.names.is_own(noun) or (at.is_loose and at.names.is_nearly_own(noun))
    if not is_own or is_year or (match["exact"] and least == 1):
        return None
    # "2 million rows" is rounded, as "about 2 million" is.
    is_rough = bool(match["rough"]) or (match["exact"] or "0")[-1].lower() in "kmnd"
    is_rough &= bool(match["rough"]) or (least == most and (least or 0) >= 1000)
    # A row of `store_sales` may be a sum of sales, unless a sale has its key there.
    is_one_each = stems(noun) == at.names.noun or at.names.own_key() or " " in noun
    is_sure = is_rows or (bool(is_one_each) and not at.names.keeps_versions)
    groups = match.groupdict()
    across = [_distinct(groups["groups"], groups["group"], at)] if groups.get("group") else []
    if not is_rough:
        return [RowCount(quote="", least=least, most=most, is_sure=is_sure), *across]
    # A round figure is right within a quarter. Tables grow, so more rows are forgiven than fewer.
    return [
        RowCount(
            quote="", least=least and least * 4 // 5, most=most and most * 5 // 4, is_sure=False
        ),
        RowCount(quote="", least=least and least // 2, most=most and most * 4, is_sure=is_sure),
        *across,
    ]


def _distinct(count: str, noun: str, at: Setting) -> Proposition:
    if not (column := at.names.key_of(noun)):
        return Unread(quote="", is_sure=False)
    return DistinctCount(quote="", column=column, count=int(number(count)))


@RULES.about_column(rf"(?:exactly |only )?(?P<count>{_WHOLE}) (?:distinct|unique) values")
@RULES.about_column(rf"(?:distinct|unique) values: (?P<count>{_WHOLE})")
def _distinct_values(match: re.Match[str], at: Setting) -> list[Proposition]:
    return [DistinctCount(quote="", column=at.column, count=int(number(match["count"])))]
