"""Times that are stored as text, read only where that takes no guess. Pure decisions."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from datahub_freshness_action.common.times import parse_zone

LATEST = datetime(9999, 12, 31, tzinfo=UTC)

_DAY_LENGTH = len("2026-03-01")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d|\d{8}T", re.ASCII)
_PAST_YEAR_9999 = re.compile(r"infinity|[1-9]\d{4,}-\d\d-\d\d.*", re.ASCII)
_MONTH = r"(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_YEAR = r"(?:19|20)\d\d"
_OTHER_LAYOUTS = (
    r"\d{1,2}[/.-]\w{1,3}[/.-]\d\d",  # 12/31/2019, 31-Dec-19
    rf"{_YEAR}(?!-\d\d-\d\d)[/._ -]\w{{1,3}}[/._ -]\d",  # 2019/12/31, 2019-1-5
    rf"{_YEAR}[01]\d[0-3]\d[ _-]?\d\d:?\d\d(?::?\d\d\d{{0,9}})?(?:[.Z]|$)",  # 20191231103000
    rf".*{_MONTH}.*\b{_YEAR}\b",  # Tue, 31 Dec 2019
    rf"\d\d?{_MONTH}{_YEAR}",  # 31DEC2019:10:30:00
    rf"b?[\"'\[]{{1,2}}{_YEAR}-\d\d-\d\d",  # In JSON's quotes, or stored as bytes
    r"\\?/Date\(\d|1\.\d+e\+?(?:0?9|1[258])$",  # Epochs, from .NET and from a spreadsheet
)
_OTHER_LAYOUT = re.compile("|".join(_OTHER_LAYOUTS), re.ASCII | re.IGNORECASE)
# No parser knows every way of writing a zone, and dateutil reads `GMT+0100` as west of Greenwich.
_WITH_ZONE = re.compile(
    r"""(?P<local>.*?[\dT ]\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\ ?[AP]M\b)?(?:\ \d{4})?)\ ?
    (?: (?:[a-z]{3,5}\ |GMT|UTC)?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?
        (?:\ ?\[.*|\ [(+\-a-z].*)?  # Beside an offset, the zone's name adds nothing.
      | (?:UTC?|GMT|Z)(?:\[.*\])?
      # Short names such as EST are left out, since several places use each.
      | [\[(]?(?P<name>[a-z]+(?:/[\w+-]+)+|[a-z][\w-]{4,}|Cuba|Eire|Iran)[\])]?
    )(?P<year>\ \d{4})?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_PLAIN_DAY = re.compile(
    rf"{_YEAR}[/.-]\d\d?[/.-]\d|(?=.*{_MONTH})(?=.*(?<![\d:])\d\d?(?![\d:])).*\b{_YEAR}\b",
    re.ASCII | re.IGNORECASE,
)
_LOG_COLON = re.compile(rf"(?<=/{_YEAR}):")  # 31/Dec/2019:10:30:00


def parse_time(text: str) -> date | None:
    """A `date` or a `datetime` from ISO 8601 text or from text that gives its zone, or None."""
    if _PAST_YEAR_9999.fullmatch(text):
        return LATEST
    # A parser would take the era for the hour, or for a zone.
    return None if text.endswith("BC") else _iso(text) or _with_zone(text)


def is_time_in_other_layout(text: str) -> bool:
    """True of `12/31/2019` and `2019-12-31 10:00 PST`, which unlike `N/A` cannot be skipped."""
    return bool(_OTHER_LAYOUT.match(text) or _iso(text[:_DAY_LENGTH]))


def _iso(text: str) -> date | None:
    # After a fraction, `fromisoformat` would take the end of `Etc/GMT-10` for an offset.
    if not _ISO_DAY.match(text) or "/" in text:
        return None
    try:
        if len(text) == _DAY_LENGTH:
            return date.fromisoformat(text)
        return datetime.fromisoformat(text.upper().replace(" UTC", "Z"))
    except ValueError:
        return None


def _with_zone(text: str) -> datetime | None:
    if not (parts := _WITH_ZONE.fullmatch(" ".join(text.split()))):
        return None
    try:
        local = _local_time(parts["local"] + (parts["year"] or ""))
        return local and local.replace(tzinfo=_zone(parts))
    except (ValueError, OverflowError):
        return None


def _local_time(text: str) -> datetime | None:
    """Only if the year comes first or the month has its name, since 03/04 can be either day."""
    # dateutil takes fifty times as long, which a busy stream of Go's times cannot afford.
    if isinstance(local := _iso(text), datetime):
        return local
    if not _PLAIN_DAY.match(text):
        return None
    from dateutil import parser

    return parser.parse(_LOG_COLON.sub(" ", text), default=datetime.min, ignoretz=True)  # noqa: DTZ901


def _zone(parts: re.Match[str]) -> tzinfo:
    if parts["name"]:
        return parse_zone(parts["name"])
    offset = timedelta(hours=int(parts["hours"] or 0), minutes=int(parts["minutes"] or 0))
    return timezone(-offset if parts["sign"] == "-" else offset)
