"""Rules for what one row stands for."""

import re

from datahub_freshness_action.claims.decide.propositions import OneRowPer, Proposition, Unread
from datahub_freshness_action.claims.decide.reading.conditions import STATE
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import ASIDE, WORD, any_word, pattern
from datahub_freshness_action.claims.decide.reading.names import TableNames, stems
from datahub_freshness_action.claims.decide.reading.nouns import missing_columns, parts, spelt_out

RULES = Grammar()

_FINER = any_word(r"per|each|every|versions?|times?|and|or|snapshots?|changes?")
_CLAUSE = pattern(rf"(?:{ASIDE}|(?! and (?:is|has|it|are|\w{{2,20}}(?:ed|s)) )[^,;:()]){{0,200}}+")
_ROW = r"(?:row|record|entry|line)"


@RULES.about_table(
    rf"(?:(?:exactly|only|at most|just|at) )?(?:(?:one|1|a single|a) {_ROW}|one (?P<row>{WORD}))"
    r"(?:(?: (?:per|for each|for every|for any given)| =(?: 1| one)?) |/)"
    rf"|at (?:the|a) grain of (?:one {_ROW} per )?"
    r"|(?:the |its )?(?:table(?:'s)? )?(?:grain|granularity)"
    r"(?: of (?:this|the) (?:table|model))?"
    rf"(?::| is| -| =)"
    rf" (?:per |one (?!{_ROW}))?"
    rf"(?:one {_ROW} per |(?!(?:exactly )?(?:one|1|a|a single) {_ROW}))"
    rf"|(?P<loose>(?:each|every|a|one) {_ROW}(?: in (?:this|the) table| here)? "
    rf"(?:is|represent(?:s|ing)|describ(?:es|ing)|correspond(?:s|ing) to) )"
    r"(?P<one>(?:exactly )?one |a single |a unique |a distinct )?"
    r"|(?P<unique>unique )?at (?:the |an? )?(?=[^,;]{1,120}[ -](?:grain|granularity|level)\b)",
    Tail.ANYTHING,
)
def _grain(match: re.Match[str], at: Setting) -> Said | None:
    text, names = match.string, at.names
    nouns, end = parts(text, match.end(), names)
    nouns, end = spelt_out(text, end, names) or (nouns, end)
    if not nouns or (
        match["row"] and (names.subject.column or not names.is_nearly_own(match["row"]))
    ):
        return None
    keys, is_sure = _keys_of(nouns, names)
    if _AT_LEVEL.match(match[0]):
        if not _GRAIN.match(text, end):
            return None
        is_sure &= bool(match["unique"]) or " grain" in text[end : end + 7].lower()
    if not all(keys):
        unread = [Unread(quote="", is_sure=not match["loose"])] if any(keys) else []
        found = missing_columns(nouns, names) or unread
        return Said(found, end) if found else None
    rest = _CLAUSE.match(text, end)
    goes_on = _RESTATED.sub("", rest[0]) if rest else ""
    is_own = keys == [names.own_key()]
    if _FINER.search(goes_on) and not (is_own and " per " not in goes_on):
        return Said([Unread(quote="", is_sure=False)], end)
    # "Each row is a customer who ordered" does not say that a customer has only one.
    if match["loose"] and not is_own:
        if goes_on.strip() and not match["one"]:
            return None
        is_sure = bool(match["one"]) and not goes_on.strip()
    is_sure &= is_own or not (_OF_PART.match(goes_on) or any(map(names.column, goes_on.split())))
    is_sure &= not (match["loose"] and names.keeps_versions)
    columns = tuple(dict.fromkeys(filter(None, keys)))
    if _GOES_ON_TO_SAY.match(goes_on):
        return None
    return Said([OneRowPer(quote="", columns=columns, is_sure=is_sure)], end, Tail.PROSE)


def _keys_of(nouns: list[str], names: TableNames) -> tuple[list[str | None], bool]:
    """The column for each noun, and whether they are surely the ones that are meant."""
    keys = [names.key_of(noun) for noun in nouns]
    if len(nouns) > 1 or keys[0]:
        return keys, True
    if names.is_nearly_own(nouns[0]):
        return [names.own_key()], stems(nouns[0])[-len(names.noun) :] == names.noun
    stated = _IN_A_STATE.fullmatch(nouns[0])
    return [stated and names.key_of(stated[1])], True


@RULES.about_table(r"(?:aggregated|grouped|rolled up|summari[sz]ed) by ")
def _grouped_by(match: re.Match[str], at: Setting) -> Said | None:
    """It may be grouped by further columns, which go without saying."""
    nouns, end = parts(match.string, match.end(), at.names)
    keys = tuple(dict.fromkeys(filter(None, map(at.names.key_of, nouns))))
    is_known = nouns and len(keys) == len(nouns)
    return Said([OneRowPer(quote="", columns=keys, is_sure=False)], end) if is_known else None


@RULES.about_table(rf"(?:exactly )?one {_ROW} (?:each|apiece)")
def _one_each(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """The words before it name the things, which may not be those of the table's own key."""
    key, before = at.names.own_key(), match.string[max(match.start() - 120, 0) : match.start()]
    is_sure = any(map(at.names.is_own, before.replace(",", " ").split()))
    return [OneRowPer(quote="", columns=(key,), is_sure=is_sure)] if key else None


_IN_A_STATE = pattern(rf"{STATE} ({WORD})")
_RESTATED = pattern(rf" \(one {_ROW} per [^() ]{{1,120}}+\)")
_GOES_ON_TO_SAY = pattern(r" (?:is|are|was|can|will|does) ")
_AT_LEVEL = pattern(r"(?:unique )?at (?!most|one |\w{1,3} grain of)")
_GRAIN = pattern(r"[ -](?:grain|granularity|level)\b")
_OF_PART = pattern(r" (?:in an?|of an?|on an?|within|at|for|by)\b")
