"""Reads a list that no words introduce as a column's values, such as "A = active; I = inactive".

Its layout is the only sign. It may explain only some of the values, or be a list of something else,
so it is contradicted only if most of the rows hold one of its entries.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from datahub_freshness_action.claims.decide.propositions import OneOf, Proposition, Unread
from datahub_freshness_action.claims.decide.reading import prose
from datahub_freshness_action.claims.decide.reading.cues import HEDGE, OPEN_LIST
from datahub_freshness_action.claims.decide.reading.marks import (
    ASIDE,
    QUOTED,
    bare,
    is_quoted,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import TableNames, holds_states, stems
from datahub_freshness_action.claims.decide.reading.topics import Topic
from datahub_freshness_action.claims.decide.reading.value_lists import (
    NO_VALUE,
    looks_stored,
    words_for_no_value,
)

_VALUE = rf"{QUOTED}|-?\w[\w./+-]{{0,63}}+(?-i:(?: [A-Z]\w{{1,30}}+){{0,2}})"
_ENTRY = pattern(rf"({_VALUE})(?:,?$| {ASIDE}(?:$|[:,]| [-=] )|:| -| =)")
_GLOSSED = pattern(rf"(?:and |or )?({_VALUE})(?: {ASIDE}$|(?::| -| =) [^:=]{{1,200}}+$)")
_BETWEEN_ENTRIES = pattern(rf"{ASIDE}|(; |, | \| )")
_LEAD = pattern(r"([^:=;|]{1,200}+): ")
# A list of the column's properties or of its tests has these where another has values.
_PROPERTY = pattern(
    r"(?:data[ _])?type|format|pattern|length|units?|range|min(?:imum)?|max(?:imum)?|precision"
    r"|scale|nullable|nulls|not[ _-]null|non-null|required|optional|unique|indexed|immutable|[pf]k"
    r"|keys?|constraints?|tests?|relationships|accepted_values|values|examples?|defaults?|source"
    r"|owner|steward|pii|sensitivity|classification|description|definition|meaning|purpose|usage"
    r"|notes?|caveats?|formula|logic|refresh|updated|cadence|grain|time ?zone|currency|references"
    r"|integer|string|boolean|timestamp|lowercase|uppercase|positive|negative|non-negative"
    r"|uuid|primary key|mandatory|alphanumeric|nullability|uniqueness"
)
_OF_NO_VALUES = pattern(
    r"synonyms|aliases|aka|keywords|tags|components|parts|fields|sources|consumers|owners|lineage"
)
_OF_SOME = pattern(r"[,(]|\b(?:includ\w{1,3}|like|some|several|key|important|sentinels?)\b")
_GOES_ON = pattern(
    r"^(?:else|otherwise)\b|^\S{1,64}[+/]|\.\.|\b(?:exhaustive|up to|and (?:up|above))\b"
)
_RULE_WORD = pattern(r"\b(?:(?:never|not|always) null|unique|primary key)\b")
# "NPS = National Park Service" explains an abbreviation, and other values may need none.
_SPELLS_OUT_INITIALS = pattern(r"(?-i:([A-Z])[A-Z]{2,7}(?::| -| =) \1\w{1,30}+ .{0,20}?[A-Z])")
_FEWEST_IN_A_SENTENCE = 3


class Glossary(NamedTuple):
    column: str
    entries: tuple[str, ...]
    """The value that each starts with, as it is written."""
    lead: str
    """The words before the colon that leads into it, if there is one."""
    items: tuple[str, ...]
    """The entries with their glosses."""


def of_items(items: Sequence[str], lead: str, column: str, names: TableNames) -> Glossary | None:
    """The items of a list, or the first cells of a table's rows."""
    entries = [found[1] for item in items if (found := _ENTRY.match(item))]
    if len(entries) < len(items) or not _are_values(entries, column, names):
        return None
    if _OF_NO_VALUES.fullmatch(lead):
        return None
    return Glossary(column, tuple(entries), lead, tuple(items))


def in_sentence(text: str, column: str, names: TableNames) -> Glossary | None:
    """The whole sentence, or all that follows its colon."""
    lead = _LEAD.match(text)
    for before, listed in ((lead[1], text[lead.end() :]) if lead else ("", text), ("", text)):
        mark = next((each for each in ("; ", " | ") if each in listed), ", ")
        items = _cut(listed, mark)
        is_bare = mark == " | " and all(" " not in item for item in items)
        entries = items if is_bare else [m[1] for item in items if (m := _GLOSSED.match(item))]
        if len(entries) == len(items) >= _FEWEST_IN_A_SENTENCE:
            found = of_items(entries, before, column, names)
            return found and found._replace(items=tuple(items))
    return None


def as_rules(
    glossary: Glossary, names: TableNames, *, follows_definition: bool
) -> list[Proposition]:
    """A rule in a gloss may be about the column or about one value, so it is held."""
    column, entries, lead, items = glossary
    listed = [each for each in entries if is_quoted(each) or each.lower() not in NO_VALUE]
    is_whole = _is_about_all(lead, Topic((column,)), names, is_first=follows_definition)
    values = tuple(dict.fromkeys(map(bare, listed)))
    # In "1 = low; 4 = middle; 7 = top", the numbers between those are values too.
    has_gaps = _are_numbers(values) and not _are_consecutive(values)
    is_sure = is_whole and not has_gaps and (len(listed) > 2 or all(map(is_quoted, listed)))
    is_sure &= not any(cue.search(item) for item in items for cue in (OPEN_LIST, _GOES_ON))
    is_sure &= not all(map(_SPELLS_OUT_INITIALS.match, items))
    found = OneOf(quote="", column=column, values=values, is_sure=is_sure, is_implied=True)
    found = replace(found, exceptions=words_for_no_value(entries))
    return [found, Unread(quote="")] if any(map(_RULE_WORD.search, items)) else [found]


def _is_about_all(lead: str, topic: Topic, names: TableNames, *, is_first: bool) -> bool:
    """After "three of them earn revenue" or "happy path:", a list is of some of the values."""
    if not lead:
        return is_first
    if prose.says_only_what_it_is(lead, topic):
        return True
    if " " not in lead and not any(map(_is_coded, (lead, *topic.columns))):
        return False
    is_plain = prose.only_defines(lead, topic, names) and not _OF_SOME.search(lead)
    is_named = _is_coded(lead) or prose.is_clear_label(lead, topic, names, is_first=True)
    return is_first and is_plain and is_named


def _cut(text: str, mark: str) -> list[str]:
    """At each such mark outside brackets."""
    cuts = [each for each in _BETWEEN_ENTRIES.finditer(text) if each[1] == mark]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _are_values(entries: Sequence[str], column: str, names: TableNames) -> bool:
    listed = [each for each in entries if each.lower() not in NO_VALUE]
    if len(listed) < 2 or any(cue.search(each) for each in listed for cue in (OPEN_LIST, HEDGE)):
        return False
    others = sum(bool(_PROPERTY.fullmatch(bare(each)) or names.column(each)) for each in listed)
    if others * 3 >= len(listed):
        return False
    if _are_numbers(values := [*map(bare, listed)]):
        # Others are likely to be sentinels, as in "-1: unknown; -9: refused".
        is_a_run = len(values) > 2 and _are_consecutive(values) and bool({"0", "1"} & {*values})
        return _is_coded(column) or is_a_run
    # Two plain words, or words with a capital as in "Origin: the gateway", are more often labels.
    plain = [each for each in listed if not looks_stored(each)]
    signs = _is_coded(column) + (len(listed) > 2) + (not any(map(str.istitle, plain)))
    return not plain or signs > 1


def _is_coded(column: str) -> bool:
    return holds_states(column) or stems(column)[-1:] in (("code",), ("cd",), ("flag",))


def _are_numbers(entries: Sequence[str]) -> bool:
    return all(each.removeprefix("-").isdecimal() for each in entries)


def _are_consecutive(entries: Sequence[str]) -> bool:
    numbers = set(map(int, entries))
    return max(numbers) - min(numbers) < len(numbers)
