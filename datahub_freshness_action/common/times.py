"""Instants, time zones and lengths of time, as people write them: `1h30m`, `2 days`, `PT6H`."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from datahub_freshness_action.common.text import quoted

_SPELLINGS = {
    0.001: "ms millisecond milliseconds",
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3_600: "h hr hrs hour hours",
    86_400: "d day days",
    604_800: "w wk week weeks",
}
_SECONDS = {word: size for size, words in _SPELLINGS.items() for word in words.split()}
_MONTHS = {"mo": 1, "month": 1, "months": 1, "quarter": 3, "quarters": 3}
_MONTHS |= {"y": 12, "year": 12, "years": 12}

_PART = re.compile(r"(\d{1,9}(?:\.\d{1,6})?)\s*([a-zA-Z]+)[\s,]*(?:and\s+)?", re.ASCII)
_ISO = re.compile(
    r"P(?:(?P<y>\d+)Y)?(?:(?P<mo>\d+)M)?(?:(?P<w>\d+)W)?(?:(?P<d>\d+)D)?"
    r"(?:T(?:(?P<h>\d+)H)?(?:(?P<m>\d+)M)?(?:(?P<s>\d+(?:\.\d+)?)S)?)?",
    re.ASCII | re.IGNORECASE,
)
_LONGEST_YEARS = 100


class CalendarSpan(NamedTuple):
    """Calendar months, which vary in length, plus a fixed remainder."""

    months: int
    fixed: timedelta


def parse_span(text: str) -> CalendarSpan:
    months, seconds = 0, 0.0
    for amount, unit in _parts(text.strip()):
        if unit == "M":
            raise ValueError(f"{quoted(text)} could mean minutes or months; write m or mo")
        if unit.lower() in _SECONDS:
            seconds += amount * _SECONDS[unit.lower()]
        elif unit.lower() in _MONTHS and amount.is_integer():
            months += int(amount) * _MONTHS[unit.lower()]
        else:
            raise _not_a_length(text)
    if months / 12 + seconds / (365 * 86_400) > _LONGEST_YEARS:
        raise ValueError(f"{quoted(text)} is longer than {_LONGEST_YEARS} years")
    return CalendarSpan(months, timedelta(seconds=seconds))


def parse_duration(text: str) -> timedelta:
    """A fixed length of time, which rules out months."""
    months, fixed = parse_span(text)
    if months:
        raise ValueError(f"{quoted(text)} has no fixed length; write it in days, such as 30d")
    return fixed


def parse_positive_duration(text: str) -> timedelta:
    if not (duration := parse_duration(text)):
        raise ValueError(f"{quoted(text)} is no time at all")
    return duration


def format_duration(duration: timedelta, *, units: int = 4) -> str:
    """Such as `1d6h`, cut to the largest `units` units. `parse_duration` reads it back."""
    if timedelta(0) < duration < timedelta(seconds=1):
        return f"{duration // timedelta(milliseconds=1)}ms"
    remainder = int(duration.total_seconds())
    amounts: list[tuple[int, str]] = []
    for unit in "dhms":
        amount, remainder = divmod(remainder, int(_SECONDS[unit]))
        if amount or amounts:
            amounts.append((amount, unit))
    return "".join(f"{amount}{unit}" for amount, unit in amounts[:units] if amount) or "0s"


def roughly(duration: timedelta) -> str:
    """For people: the largest two units, in whole seconds."""
    return format_duration(timedelta(seconds=int(duration.total_seconds())), units=2)


def _parts(text: str) -> list[tuple[float, str]]:
    if iso := _ISO.fullmatch(text):
        parts = [(float(amount), unit) for unit, amount in iso.groupdict().items() if amount]
    elif _PART.sub("", text):
        parts = []
    else:
        parts = [(float(amount), unit) for amount, unit in _PART.findall(text)]
    if not parts:
        raise _not_a_length(text)
    return parts


def _not_a_length(text: str) -> ValueError:
    return ValueError(f"{quoted(text)} is not a length of time, such as 90s, 6h, 1h30m or 2 days")


def format_instant(instant: datetime) -> str:
    """ISO 8601 in UTC, to the second."""
    utc = instant.astimezone(UTC)
    return f"{utc.date().isoformat()}T{utc.time().isoformat()[:8]}Z"


def parse_instant(text: str) -> datetime:
    """Read ISO 8601 text. A time with no zone is refused, since any choice would be a guess."""
    try:
        parsed = datetime.fromisoformat(text.strip().upper())
        if parsed.tzinfo is not None:
            return parsed.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{quoted(text)} is not an instant with a zone, such as 2026-03-01T08:00:00Z")


def parse_zone(name: str) -> ZoneInfo:
    """Look up an IANA zone, in any letter case."""
    # Listing the zones reads hundreds of files, so the commonest one is answered without it.
    wanted = name.strip().lower()
    known = "UTC" if wanted == "utc" else _zone_names().get(wanted)
    if known is None:
        raise ValueError(f"{quoted(name)} is not an IANA time zone, such as UTC or Europe/Paris")
    return ZoneInfo(known)


@cache
def _zone_names() -> dict[str, str]:
    # `localtime` is the host's zone, which must change nothing.
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
