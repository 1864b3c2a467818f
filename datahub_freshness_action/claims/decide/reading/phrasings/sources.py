"""Rules for the tables that a table is built from."""

import re
from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import BuiltFrom, Proposition
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import bare, pattern
from datahub_freshness_action.claims.decide.reading.name_lists import GOES_ON, listed_names
from datahub_freshness_action.claims.decide.reading.names import is_marked, looks_like_table

RULES = Grammar()

_NOT_A_NAME = pattern(
    r"source|upstream|raw|staging|other|several|multiple|two|three|same|these|base|this|main|many"
    r"|\S{1,120}\.(?:csv|json|parquet|sql|py|xlsx?|ya?ml|com|io|gov|edu)|\S{0,120}/\S{0,120}"
    r"|www\.\S{1,120}"
)


@RULES.about_table(
    r"(?:(?:(?:re)?built|derived|sourced|created|generated|populated|produced|aggregated|computed"
    r"|originates|calculated"
    r"|(?P<loose>loaded|comes|reads|selects|pulls|copied))(?: \w{2,12}ly| by dbt| in dbt)?"
    r" (?:from|on top of|on|by \w{2,20}ing):?|(?P<bare>from)"
    r"|(?P<label>sources?|source tables?|upstreams?"
    r"(?: tables?| sources?| models?| dependenc(?:y|ies))?"
    r"|lineage|inputs?):|(?:enriched|combined) with (?:\w{2,20} ){1,2}from"
    r"|based on|depends on:?|joins|combines|aggregates|fed by|rolls up|downstream of|on top of"
    r"|(?:its|the) (?:only |main |direct )?(?:source|upstream|parent)s?(?: tables?| models?)?"
    r" (?:is|are)"
    r"|(?:an? )?(?:\w{2,20}ed )?(?:join|aggregation|rollup|view|copy|version|subset|extract) "
    r"(?:of|over|on top of|on)) "
    r"(?:the (?:tables|models) )?",
    Tail.PROSE,
)
def _built_from(match: re.Match[str], at: Setting) -> Said | None:
    named, end = listed_names(match.string, match.end())
    are_tables = (
        "table" in match[0].lower()
        or "model" in match[0].lower()
        or any(
            (each["word"] or "").endswith(("tables", "models")) or "_" in each["name"]
            for each in named
        )
    )
    goes_on = bool(GOES_ON.match(match.string, end))
    found: list[Proposition] = []
    for each in named:
        name, word = each["name"], each["word"] or ""
        # `raw.orders` may be the source of `mart.orders`.
        is_itself = at.names.is_table(name) and "." not in name
        if _NOT_A_NAME.fullmatch(bare(name)) or at.names.column(name) or is_itself:
            continue
        if word.startswith((" column", " field")) or _NOT_A_TABLE.match(match.string, each.end()):
            continue
        is_plain = not is_marked(name)
        is_table = bool(word) or (are_tables and not (is_plain and goes_on))
        # "Built from orders" may name a table, or only say what the rows are about.
        is_guess = is_plain and not is_table
        if is_plain and (not name.islower() or name.endswith("ed")):
            continue
        if is_guess and (goes_on or not looks_like_table(name) or each[0] != name):
            continue
        if match["bare"] and not (word or (not is_plain and looks_like_table(name))):
            continue
        is_sure = bool(word) or looks_like_table(name) or not (match["loose"] or match["label"])
        # In "copied from `a` to `b`", the second is no source.
        is_sure &= "join" in match[0].lower() or not match.string.endswith(" to ", 0, each.start())
        found.append(BuiltFrom(quote="", table=bare(name), is_sure=is_sure and not is_guess))
    # "Joins `customers` on its id" may tell the reader how to join it.
    is_advice = match[0].lower().startswith(("joins", "combines")) and (
        len(found) < max(len(named), 2) or _JOIN_KEY.match(match.string, end)
    )
    # In "built from `a`, and `b` joins to it", the last name starts something else.
    if found and goes_on and not _HOW.match(match.string, end):
        found[-1] = replace(found[-1], is_sure=False)
    if is_advice or _RESEMBLES.match(match[0]):
        found = [replace(each, is_sure=False) for each in found]
    return Said(found, end) if found else None


_HOW = pattern(r" (?:by|on|via|using|after|through|into|where|in dbt|\w{2,12}ly|every|each)\b")
_JOIN_KEY = pattern(r" (?:on|via|by|using|through) ")
_RESEMBLES = pattern(
    r"based on|(?:an? )?(?:(?!cleaned|deduplicated|filtered)\w{2,20}ed )?"
    r"(?:copy|version|subset|extract) "
)
"""A table may be like another without being built from it."""
_NOT_A_TABLE = pattern(
    r"://| (?:api|topic|bucket|job|dag|pipeline|service|system|schema|database|files?|connector"
    r"|macro|endpoint|script|stream|queue|app|package|project)\b"
)
