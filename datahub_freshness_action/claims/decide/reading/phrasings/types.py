"""Rules for a column's type."""

import re
from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import HasType, TypeFamily
from datahub_freshness_action.claims.decide.reading.cues import DESCRIBES
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import pattern

RULES = Grammar()

_TYPES: dict[TypeFamily, str] = {
    "integer": r"(?:\d\d-bit )?integers?|(?:big|small|tiny)?int(?:32|64)?|whole numbers?",
    "number": r"(?:decimal|numeric|number)(?! (?:string|text|code))(?: ?\([\d, ]{1,8}\))?"
    r"(?: number)?|float(?:64)?|double(?: precision)?|floating[ -]point(?: number)?",
    "timestamp": r"timestamps?(?:tz|_ntz|_tz)?|datetime",
    "date": r"dates?",
    "text": r"strings?|text|(?:var)?char(?: ?\(\d{1,6}\))?",
}
_REASON = pattern(r" (?:to (?:avoid|keep|preserve|prevent|retain)|so that) ")
_TYPED_NOUN = pattern(
    r" (?!(?:part|portion|component|division|overflow|point|places?|separator|prefix|suffix"
    r"|or|for|in|when|if)\b)"
    r"[a-z]{2,20}\b"
)


@RULES.about_column(
    r"(?P<cue>(?:(?:data ?)?type(?::| is)?|of type|typed(?: as)?|as"
    r"|in(?= whole| an? \S{1,20} column)) )?(?:an? |the )?"
    r"(?:free[ -]form |text (?=string))?"
    r"`?(?:"
    + "|".join(f"(?P<{name}>{source})" for name, source in _TYPES.items())
    + r")`?(?P<after> (?:column|field|type))?(?: values?)?"
)
def _type(match: re.Match[str], at: Setting) -> Said | None:
    family = next(name for name in _TYPES if match[name])
    word = match[family]
    is_declared = bool(match["cue"] or match["after"]) or word.isupper() or "`" in match[0]
    is_set_off = match.string.endswith("(", 0, match.start()) or " value" in match[0]
    # A date may be kept as text, and "number" or "text" may only say what the column is for.
    is_plain = word.lower().rstrip("s") in ("date", "timestamp", "number", "text")
    if is_plain and not (is_declared or is_set_off or at.has_verb):
        return None
    found = HasType(quote="", column=at.column, family=family, is_sure=is_declared or not is_plain)
    has_reason = match["cue"] and _REASON.match(match.string, match.end())
    is_adjective = family == "integer" or (family == "number" and not is_plain)
    if has_reason or (is_adjective and _TYPED_NOUN.match(match.string, match.end())):
        # As in "double room rate".
        is_a_word = word.lower() in ("double", "float") and not is_declared
        return Said([replace(found, may_be_of_another=is_a_word)], tail=Tail.PROSE)
    is_named = not is_plain or is_set_off or match["after"]
    if not (is_named and DESCRIBES.match(match.string, match.end())):
        return Said([found])
    is_sure = found.is_sure and (family != "text" or " value" in match[0] or is_declared)
    return Said([replace(found, is_sure=is_sure)], tail=Tail.PROSE)
