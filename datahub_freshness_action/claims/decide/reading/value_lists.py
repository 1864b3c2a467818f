"""Reads a list of values, each of which may have a gloss."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from datahub_freshness_action.claims.decide.reading.cues import OPEN_LIST
from datahub_freshness_action.claims.decide.reading.marks import (
    ASIDE,
    QUOTED,
    WORD,
    is_quoted,
    pattern,
)

_SMALL_WORDS = (
    r"(?:an?|the|and|or|nor|but|if|when|where|which|that|for|with|is|are|it|this|of|to|by|as|from"
    r"|never|always|not|depending|unless|except|meaning|means|based|at|only|in|on|per|has|was|can"
    r"|required|unique|nullable|while|must|ranges|references|lies|because|so|although|though"
    r"|since"
    r"|be|occurs?|appears?|exists?|between|either|may|otherwise|stored|(?:en)?coded|defaults?"
    r"|all(?= )"
    r"|(?:ever|contains|holds|takes|after|before|above|below)(?= ))(?![\w+-])"
)
_PLAIN = r"-?\w[\w+&-]{0,63}+(?:\.\w{1,20}+)?"
_ITEM = pattern(
    rf"{QUOTED}|n/a\b|(?:(?:in|on|not) (?!the|this|which|an? |lower|upper|null)\w{{2,20}}+"
    rf"|(?-i:[A-Z]{{1,2}})(?=$|[,;)\]/|]| (?:or|and|for|if) | [=(|/-])"
    rf"|(?!{_SMALL_WORDS}){_PLAIN}(?: (?!{_SMALL_WORDS}){_PLAIN}){{0,2}})"
)
_GLOSS = pattern(
    rf" ?{ASIDE}| (?:for|if|when|meaning|=|-) "
    rf"(?:{ASIDE}|(?![,:] | or | and (?:[`\"]|(?-i:[A-Z\d]{{1,8}}) )|;)[^()]){{1,200}}+"
)
_LIMITS = pattern(r" (?:for|if|when) ")
_SEPARATOR = pattern(r",? (or|and) |,(?!\d{3}(?![\d,])) ?| ?[|/] ?")
_WORDS = rf"(?!or |and ){_PLAIN}(?: (?!or |and ){_PLAIN}){{0,2}}"
_SLASHED = pattern(rf"(?<![\w`\"/]){_WORDS}(?: ?/ ?{_WORDS}){{1,3}}")
_OPENING = pattern(r" ?[(\[{]")
_CLOSING = pattern(r" ?[)\]}]")
_DOTS = pattern(r",? ?(?:\.\.|(?:and|or) so\b|among\b|(?:and|or|plus) (?:a few|several|an?|the) )")
ARE_IN_USE = (
    r"are (?:used|allowed|present|valid|supported|permitted|possible|accepted|seen|found"
    r"|represented|in use|the only (?:options|values))"
)
NO_OTHER = r"no other (?:value|code|mode)s?(?: (?:occurs?|exists?|appears?|(?:is|are) \w{4,12}))?"
_NEXT_CLAUSE = pattern(
    rf" (?!{ARE_IN_USE})(?:otherwise|is|are|must|has|ranges|references|lies|never|always)\b"
)
_ENDS_WELL = pattern(
    r", (?:(?:and|but) )?(?:never|not|no|non|always|null|nullable|with|stored|in|default"
    r"|defaults|all"
    r"|which|where|while|required|unique|depending|it|this|is|so|because|since|otherwise|else|empty"
    rf"|{WORD} otherwise|(?:the )?(?:{QUOTED}|{WORD}(?: {WORD})?){_NEXT_CLAUSE.pattern})\b"
)
UNITS = ("second", "minute", "hour", "day", "week", "month", "year", "star")
_UNIT = pattern(rf"(?<=\d) ({'|'.join(UNITS)})s$")
_RELATIVE = pattern(r" which [^,;]{1,200}+")
NO_VALUE = ("null", "empty", "blank", "missing")
_MOST_VALUES = 300


class ValueList(NamedTuple):
    items: tuple[str, ...]
    end: int
    has_or: bool
    is_open: bool
    unit: str = ""
    """As in "3 or 5 years"."""
    slashed: tuple[str, ...] = ()
    """Items with a slash between them, which may be one value, as in "urban, small/mid, rural"."""


def looks_stored(item: str) -> bool:
    """Whether it is written as a stored value is, and not as a plain word."""
    return is_quoted(item) or "_" in item or item.isupper() or item.lstrip("-").isdigit()


def words_for_no_value(items: Iterable[str]) -> tuple[str, ...]:
    """In "yes, no or missing", the last may be a stored word too."""
    return tuple(each for each in items if each.lower() in NO_VALUE and each.lower() != "null")


def _continues_gloss(items: tuple[str, str], glosses: tuple[str, str]) -> bool:
    """Whether the second item may be part of the first one's gloss."""
    (first, second), (gloss, own_gloss) = items, glosses
    if own_gloss or not gloss or gloss.endswith(")") or second.lower() in NO_VALUE:
        return False
    # "1 if weekend or holiday" has a plain word after a value.
    if not looks_stored(second):
        return looks_stored(first)
    # In "1 if day is 6 or 7", it is written like the gloss's last word.
    last_word = gloss.rpartition(" ")[2]
    return looks_stored(last_word) and is_quoted(last_word) == is_quoted(second)


def listing(text: str, start: int) -> ValueList:
    """The items from `start` on. Each may have a gloss, and the whole may be in brackets."""
    opening = _OPENING.match(text, start)
    place = end = opening.end() if opening else start
    items: list[str] = []
    glosses: list[str] = []
    has_or = is_last = is_glossed = is_subject = False
    unit = ""
    while len(items) < _MOST_VALUES and (item := _ITEM.match(text, place)):
        # After quoted values, plain words start the next clause.
        if len(items) > 1 and is_quoted(items[-1]) and " " in item[0] and not item[0].istitle():
            break
        if items and _NEXT_CLAUSE.match(text, item.end()):
            # In "a, b and c are kept", the whole list is the subject, and we have only a part.
            is_subject = is_last and text.startswith(" are ", item.end())
            break
        items.append(_UNIT.sub("", item[0]))
        unit = found[1].lower() if (found := _UNIT.search(item[0])) else unit
        end = item.end()
        gloss = _GLOSS.match(text, end) or (_RELATIVE.match(text, end) if has_or else None)
        glosses.append(gloss[0] if gloss else "")
        separator = _SEPARATOR.match(text, gloss.end() if gloss else end)
        # In "a or b when it is paid", those words limit the whole list. After a null, they do not.
        if gloss and len(items) > 1 and not is_glossed and _LIMITS.match(gloss[0]):
            end = gloss.end() if len(items) > 2 and item[0].lower() in NO_VALUE else end
            break
        is_glossed |= bool(gloss and separator)
        if gloss and is_glossed:
            end = gloss.end()
        if not separator or (is_last and separator[1] != "or"):
            break
        has_or |= separator[1] == "or" or separator[0].strip() in ("/", "|")
        is_last = bool(separator[1])
        place = separator.end()
    closing = _CLOSING.match(text, end) if opening else None
    # Part of a list is no closed set, so one that goes on with words we cannot read is open.
    is_cut = text.startswith((", ", " or ", " and "), end) and not _ENDS_WELL.match(
        f", {text[end : end + 200].lstrip(', ')}"
    )
    is_open = (
        len(items) == _MOST_VALUES
        or is_subject
        or any(map(_continues_gloss, pairwise(items), pairwise(glosses)))
        or (is_cut and not (is_last and items and end >= place))
        or bool(_DOTS.match(text, end))
        or any(OPEN_LIST.search(each) or each.lower().startswith("other ") for each in items)
    )
    slashed = tuple(each for each in _SLASHED.findall(text, start, end) if each not in items)
    end = closing.end() if closing else end
    return ValueList(tuple(items), end, has_or, is_open, unit, slashed)
