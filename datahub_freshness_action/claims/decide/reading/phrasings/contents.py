"""Rules for "contains only" and its like."""

import re
from collections.abc import Sequence
from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import (
    ContainsOnly,
    NoneOf,
    OneOf,
    Proposition,
    Unread,
)
from datahub_freshness_action.claims.decide.reading.conditions import COMMON_STATES, condition
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting
from datahub_freshness_action.claims.decide.reading.marks import HERE, QUOTED, WORD, bare, pattern
from datahub_freshness_action.claims.decide.reading.names import TableNames, holds_states

RULES = Grammar()

_NO_STATE = (
    r"the|an?|one|of|and|or|for|with|not|no|non|all|those|is|are|has|\w{2,12}(?:ude|ain|old)s"
    r"|lists|covers|tracks|keeps|stores|shows"
)
_STATE = rf"(?:{QUOTED}|(?!(?:{_NO_STATE})\b)[\w-]{{1,40}}+)"
_STATES = rf"(?P<words>{_STATE}(?:(?:,? (?:and|or) |, |/| ){_STATE}){{0,8}}?)"
_ONLY = (
    r"(?:only|(?:consists )?(?:exclusively|solely|entirely)(?: of)?|nothing but"
    r"|(?:limited|restricted|filtered|scoped) to(?: only)?)"
)
_KEPT = r"(?: (?:are|is) (?:included|kept|present|stored|retained|loaded|listed|here)| appear)?"


_IS_KEPT = pattern(_KEPT)
_BETWEEN_STATES = pattern(r",? (?:and|or) |, |/")


@RULES.about_table(
    rf"(?:{_ONLY}(?: (?:contains|includes|holds|keeps|lists))?|filtered(?: on)?|filters?"
    rf"(?: applied)?:|scope:|(?:an? |the )?subset of)"
    rf"(?: (?P<noun>{WORD})(?= wh| with| that ha))? "
)
def _only_where(match: re.Match[str], at: Setting) -> Said | None:
    found = condition(match.string, match.end(), at.names)
    if not found or found[0].is_negated or not found[0].values:
        return None
    # In "only customers whose `status` is", the status may be that of the customer.
    is_sure = not match["noun"] or at.names.is_listed(match["noun"])
    (column, stated, _), end = found
    end = kept.end() if (kept := _IS_KEPT.match(match.string, end)) else end
    is_literal = any(mark in match.string[match.end() : end] for mark in '"=')
    is_literal |= all("_" in value for value in stated)
    if is_literal and all(value.lower() not in at.meanings for value in stated):
        return Said([OneOf(quote="", column=column, values=stated, is_sure=is_sure)], end)
    words = _allowed(stated, at)
    return Said([ContainsOnly(quote="", words=words, columns=(column,), is_sure=is_sure)], end)


def _states_in(match: re.Match[str]) -> tuple[str, ...]:
    return tuple(map(bare, _BETWEEN_STATES.split(match["words"])))


def _allowed(words: Sequence[str], at: Setting) -> tuple[str, ...]:
    """A word that is defined stands for the values that it allows."""
    allowed: list[str] = []
    for word in words:
        meant = [each for each in at.meanings.get(word.lower(), ()) if isinstance(each, OneOf)]
        allowed += meant[0].values if meant else [word]
    return tuple(allowed)


def _contains_only(match: re.Match[str], at: Setting, *, is_plain: bool = False) -> Said | None:
    noun, names = match["noun"] or "rows", at.names
    if not names.is_listed(noun) and noun.lower() not in ("transactions", "ones"):
        return None
    words = _states_in(match)
    if len(words) == 1 and words[0].lower() in at.meanings:
        return Said(at.meanings[words[0].lower()])
    if is_plain or any(word[:1].isdigit() or "`" in word for word in words):
        return None
    if len(words) == 1 and (flag := names.column(f"is {words[0]}")):
        values = ("true", "1", "t", "y", "yes")
        return Said([OneOf(quote="", column=flag, values=values, is_sure=False)])
    if not names.states:
        return None
    # An order that has been delivered may since have been returned.
    is_sure = not match.groupdict().get("past")
    allowed = _allowed(words, at)
    return Said([ContainsOnly(quote="", words=allowed, columns=names.states, is_sure=is_sure)])


_NOUN = (
    rf"(?P<noun>{WORD})"
    r"(?=$|[,;:)]| [-(]| (?:are|is|and|only|exclusively|appear|from|in|placed|since)\b)"
)
for _source in (
    rf"{_ONLY} (?:(?:contains|includes|holds|has|keeps|lists) )?(?:the )?(?:currently )?"
    rf"{_STATES} {_NOUN}{_KEPT}",
    rf"(?:(?:lists|covers|tracks|keeps|shows) )?{_STATES} {_NOUN} (?:only|exclusively"
    rf"|and nothing else)",
    rf"{_ONLY} (?P<noun>{WORD}) (?:with|in) (?:an? |the )?{_STATES} stat(?:us|e){_KEPT}",
    rf"{_ONLY} (?:(?:contains|includes|holds|lists) )?(?P<noun>{WORD}) (?:that|which|who) "
    r"(?:are(?: currently)?|(?P<past>have been|were)) "
    rf"{_STATES}(?=$|[,;)] |\))",
):
    RULES.about_table(_source)(_contains_only)


@RULES.about_table(rf"(?:all|every|each) (?P<noun>{WORD}){HERE} (?:has|have) ")
def _all_have(match: re.Match[str], at: Setting) -> Said | None:
    """As in "every row has status 'paid'"."""
    found = condition(match.string, match.end(), at.names)
    return _only_where(match, at) if found and holds_states(found[0].column) else None


@RULES.about_table(rf"(?P<noun>{WORD}) (?=(?:with|where|whose) [^,;]{{1,200}} only(?:$|[,;]))")
def _where_only(match: re.Match[str], at: Setting) -> Said | None:
    return _only_where(match, at)


@RULES.about_table(
    rf"(?:(?:all|every|each) (?P<noun>{WORD})|everyone)(?P<here>{HERE}) (?:are|is) "
    rf"(?P<article>an? )?{_STATES}(?(article) {WORD})(?=$|[,;])"
)
def _all_are(match: re.Match[str], at: Setting) -> Said | None:
    """ "All orders are shipped" may tell what happens to orders, unless it adds "in this table"."""
    said = _contains_only(match, at)
    if said is None or not isinstance(found := said.propositions[0], ContainsOnly):
        return said
    if not all(word.endswith(("ed", "ive")) for word in found.words):
        return None
    return Said([replace(found, is_sure=bool(match["here"]))])


_KNOWN = pattern(rf"\"\w{{1,40}}+\"|{COMMON_STATES}|inactive|refunded|deleted|void(?:ed)?|draft")
_LEFT_OUT = rf"(?P<words>{_STATE}(?:(?:,? (?:and|or) |, |/){_STATE}){{0,8}}) (?P<noun>{WORD})"


@RULES.about_table(
    r"(?:excludes|excluding|omits|(?:does|do) not (?:include|contain)"
    r"|(?:(?<=has )|(?<=contains )|(?<=includes )|(?<=with )|(?<=are ))no)"
    rf" (?:all |any )?{_LEFT_OUT}"
)
@RULES.about_table(
    rf"(?:all )?{_LEFT_OUT} (?:are|have been) "
    r"(?:excluded|left out|omitted|filtered out|not included)"
    r"(?: from this (?:table|dataset|model|(?P<view>view)))?"
)
def _excludes(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    if not at.names.is_listed(match["noun"]) or at.names.subject.column:
        return None
    is_aside = match[0].lower().startswith("excluding")
    if is_aside and match.string[match.end() :][:1] not in ("", ";", ")"):
        return None  # It is a condition, as in "excluding test sales, it is never negative".
    # Either may be said of a report that is built on the table.
    is_sure = not (match.groupdict().get("view") or (is_aside and not match.start()))
    return _absent(_BETWEEN_STATES.split(match["words"]), at.names, is_sure=is_sure) or None


def _absent(words: Sequence[str], names: TableNames, *, is_sure: bool) -> list[Proposition]:
    """Such a row is shown by a flag, as `is_test` is, or by the table's one status."""
    flags = {word: names.column(f"is {bare(word).lower().removeprefix('soft-')}") for word in words}
    states = [word for word in words if len(names.statuses) == 1 and _KNOWN.fullmatch(word)]
    # The flag may mean something else, as `is_deleted` does where other rows are purged.
    found: list[Proposition] = [
        OneOf(quote="", column=flag, values=("false",), is_sure=False)
        for flag in filter(None, flags.values())
    ]
    if states:
        values = tuple(map(bare, states))
        found.append(NoneOf(quote="", column=names.statuses[0], values=values, is_sure=is_sure))
    if found and not all(flags[word] or word in states for word in words):
        found.append(Unread(quote="", is_sure=False))
    return found


@RULES.about_table(rf"(?:all |the |(?:a )?(?:table|list) of )?{_STATES} {_NOUN}")
def _defined_word(match: re.Match[str], at: Setting) -> Said | None:
    """ "Finalized orders." says as much as "only finalized orders", where that word is defined."""
    goes_on = match.string[match.end() : match.end() + 5].startswith((" and", " are", " is"))
    return None if goes_on else _contains_only(match, at, is_plain=True)
