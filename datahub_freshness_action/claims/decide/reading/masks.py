"""Reads a pattern of a fixed length, as the characters that may stand in each place."""

import re
from string import ascii_lowercase, digits

from datahub_freshness_action.databases.counts.questions import MASK_SIGNS

Mask = tuple[str, ...]

UUID: Mask = tuple(
    "-" if place in (8, 13, 18, 23) else f"{digits}abcdef" for place in range(32 + 4)
)
_LONGEST = 64
_KNOWN = frozenset(ascii_lowercase + digits + MASK_SIGNS)
_PLACE = re.compile(
    r"(?:(?P<digit>\\d)|\[(?P<set>[\w.-]{1,40})\]|\\(?P<escaped>[./+-])|(?P<plain>[\w/:@#-]))"
    r"(?:\{(?P<count>\d\d?)\})?"
)
_DAY_PARTS: dict[str, Mask] = {"mm": ("01", digits), "dd": ("0123", digits), "y": (digits,)}
_SPAN = re.compile(r"(\w)-(\w)")


def of_regex(regex: str) -> Mask | None:
    """None unless it is anchored at both ends, and has no choice of length."""
    if not (regex.startswith("^") and regex.endswith("$")):
        return None
    mask: list[str] = []
    place, end = 1, len(regex) - 1
    while place < end and (found := _PLACE.match(regex, place, end)):
        written = _SPAN.sub(_spelt_out, found["set"] or "") or found["escaped"] or found["plain"]
        characters = digits if found["digit"] else "".join(sorted(set((written or "").lower())))
        mask += [characters] * int(found["count"] or 1)
        place = found.end()
    is_known = all(each and _KNOWN.issuperset(each) for each in mask)
    return tuple(mask) if place == end and is_known and 0 < len(mask) <= _LONGEST else None


def of_day(written: str) -> Mask:
    """For `MM/DD/YYYY` and its like."""
    parts = re.findall("mm|dd|.", written.lower())
    return tuple(place for part in parts for place in _DAY_PARTS.get(part, (part,)))


def _spelt_out(span: re.Match[str]) -> str:
    """A span outside ASCII is left as it is, which no mask accepts."""
    if not span[0].isascii():
        return span[0]
    return "".join(map(chr, range(ord(span[1]), ord(span[2]) + 1)))
