"""Reads a list of the names of tables or columns."""

import re

from datahub_freshness_action.claims.decide.reading.marks import ASIDE, NAME, pattern
from datahub_freshness_action.claims.decide.reading.names import is_marked

_NAMED = pattern(
    rf"(?:the )?(?P<name>{NAME})(?P<word> (?:staging |source )?"
    rf"(?:table|model|view|column|field)s?\b)?"
    rf"(?: {ASIDE})?"
)
_AND = pattern(
    r",? (?:(?:and )?(?:(?:left |inner )?joined|joining|combined|enriched) (?:with|to)|and|with"
    r"|to|(?:together|along) with|plus) "
    r"|, | \+ "
)
GOES_ON = pattern(rf"(?!{_AND.pattern}) (?!into |so )")
"""After a name, words that are no part of the list."""
_IS_SUBJECT = pattern(r" (?:is|are|has|have|holds|references|must|can)\b")


def listed_names(text: str, place: int) -> tuple[list[re.Match[str]], int]:
    found: list[re.Match[str]] = []
    end = place
    while len(found) < 100 and (each := _NAMED.match(text, place)):
        is_plain = not is_marked(each["name"]) and not each["word"]
        is_cut = GOES_ON.match(text, each.end())
        if found and ((is_plain and is_cut) or _IS_SUBJECT.match(text, each.end())):
            break
        found.append(each)
        end = each.end()
        if not (separator := _AND.match(text, end)):
            break
        place = separator.end()
    return found, end
