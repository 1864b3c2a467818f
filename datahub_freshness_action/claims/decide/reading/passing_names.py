"""Names in code that stand among words that no rule read, as in "kept in `gross_pay`".

A made-up name is a model's commonest mistake. But the name may be of something outside the catalog,
and that it exists says nothing for the rest of its sentence. So it can only hold a text.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from datahub_freshness_action.claims.decide.propositions import (
    ColumnExists,
    Proposition,
    TableExists,
)
from datahub_freshness_action.claims.decide.reading.cues import HEDGE
from datahub_freshness_action.claims.decide.reading.marks import any_word, bare, pattern
from datahub_freshness_action.claims.decide.reading.mentions import IN_CODE, MAY_BE_ABSENT
from datahub_freshness_action.claims.decide.reading.names import (
    TableNames,
    holds_states,
    looks_like_column,
    looks_like_table,
)
from datahub_freshness_action.claims.decide.reading.parsed import ParsedSentence

# Each may cost a search of the catalog.
_MOST = 5
_NAMED = pattern(
    r"(?:\b(?P<pointer>in|into|prefer|add|alongside|with|see also:?)(?: the)?(?P<before> table)? )?"
    rf"(?<![^ (])(?P<name>{IN_CODE.pattern})(?:(?P<table> table| dataset)|(?P<column> column))?"
    r"(?=$|[,;:)]| (?:to|for|instead|and|of this|in|should)\b| \()"
)
# These hedge what is done with a thing, and not whether it exists.
_OF_ITS_USE = any_word(r"should|commonly|often|usually|typically")
_OF_NO_DATA = any_word(r"config\w{0,7}|settings?|schemas?|keys|dag|job|macro|topic|role|tag")


def named_in_passing(
    read: Sequence[ParsedSentence], found: Sequence[Proposition], names: TableNames
) -> list[Proposition]:
    """Those that are neither columns of the table nor named by a proposition in `found`."""
    tested = {getattr(each, key, None) for each in found for key in ("column", "table")}
    named = {
        name: proposition
        for sentence in read
        for each in islice(_unread_names(sentence), _MOST)
        if (name := bare(each["name"])) not in tested
        and (proposition := _that_it_exists(each, sentence.quote, names))
    }
    return list(named.values())[:_MOST]


def _unread_names(sentence: ParsedSentence) -> Iterator[re.Match[str]]:
    for part in sentence.text.split("; "):
        is_hedged = HEDGE.search(_OF_ITS_USE.sub("", part))
        if not (is_hedged or MAY_BE_ABSENT.search(part) or _OF_NO_DATA.search(part)):
            found = islice(_NAMED.finditer(part), _MOST)
            yield from (each for each in found if any(each["name"] in s for s in sentence.rest))


def _that_it_exists(found: re.Match[str], quote: str, names: TableNames) -> Proposition | None:
    name, own = bare(found["name"]), names.subject.column
    is_table = found["before"] or found["table"]
    if names.column(found["name"]) or names.is_table(name):
        return None
    # In a column's description, it may be one of its values.
    if own and not (is_table or found["column"] or found["pointer"]) and holds_states(own):
        return None
    if found["column"] or (looks_like_column(name) and not is_table):
        return ColumnExists(quote=quote, column=name, is_sure=False, is_in_passing=True)
    # A single word may be a value or a unit.
    signs = "_" in name, bool(found["pointer"]), not own
    if is_table or (sum(signs) > 1 and ("_" in name or looks_like_table(name))):
        return TableExists(quote=quote, table=name, is_sure=False, is_in_passing=True)
    return None
