"""Rules for the columns that a table has."""

import re

from datahub_freshness_action.claims.decide.propositions import ColumnExists, Proposition
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import NAME, bare, pattern
from datahub_freshness_action.claims.decide.reading.name_lists import listed_names
from datahub_freshness_action.claims.decide.reading.names import is_marked

RULES = Grammar()

_ELSEWHERE = pattern(r" (?:of|in|from|on|was|were|is|are|has|have|will)\b")


@RULES.about_table(r"(?:partitioned|clustered|sorted) (?:by|on) (?=`|[a-z]{1,40}_)")
@RULES.about_table(
    r"(?:the |its )?(?:following |key |main )?(?:columns?|fields?|attributes)(?: are| include"
    r"| for)?:? "
    r"(?=`|\w{1,64}(?:[_,]| and \w{1,64}_))"
    rf"|(?:(?<=has )|(?<=includes )|(?<=contains )|(?<=with )|(?<=have ))(?:an? )?"
    rf"(?=(?:the )?(?:{NAME},? (?:and )?){{1,12}}(?:column|field)s?\b)",
    Tail.PROSE,
)
def _has_columns(match: re.Match[str], at: Setting) -> Said | None:
    named, end = listed_names(match.string, match.end())
    if _ELSEWHERE.match(match.string, end):
        return None
    found: list[Proposition] = [
        ColumnExists(quote="", column=at.names.column(name) or bare(name))
        for name in (each["name"] for each in named)
        if at.names.column(name) or (is_marked(name) and bare(name).isidentifier())
    ]
    return Said(found, end) if found else None


@RULES.about_table(
    r"(?:(?<=has )|(?<=includes )|(?<=contains )|(?<=holds )|(?<=with )(?:their|its) "
    r"|(?:the )?(?:\w{2,20} )?mapping between )(?=`)"
)
def _lists_columns(match: re.Match[str], at: Setting) -> Said | None:
    """Names in a list are columns if one of them is."""
    named, _ = listed_names(match.string, match.end())
    is_list = len(named) > 1 and any(at.names.column(each["name"]) for each in named)
    return _has_columns(match, at) if is_list else None
