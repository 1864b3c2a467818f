"""Deadlines on a cron schedule. cronsim follows Debian's cron across clock changes."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache, lru_cache
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from datahub_freshness_action.common.errors import install_advice
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.times import parse_zone


@dataclass(frozen=True, slots=True)
class Calendar:
    """Each entry is a country (`FR`), a region (`US-NY`), a market (`NYSE`) or a date."""

    entries: tuple[str, ...] = ()

    def __contains__(self, day: date) -> bool:
        return any(day in days_of(entry) for entry in self.entries)


@cache
def days_of(entry: str) -> Container[date]:
    """Raises `ValueError` for an entry that names no calendar."""
    try:
        return {date.fromisoformat(entry)} if entry[:1].isdigit() else _published(entry)
    except (ValueError, NotImplementedError):
        raise ValueError(
            f"{quoted(entry)} is not a country (FR), a region (US-NY), a market (NYSE) "
            "or a date (2026-12-24)"
        ) from None
    except ImportError:
        raise ValueError(f"holiday calendars need an extra. {install_advice('holidays')}") from None


def _published(entry: str) -> Container[date]:
    import holidays

    code, _, region = entry.upper().partition("-")
    countries = holidays.registry.EntityLoader.get_country_codes()
    if code in countries:
        return holidays.country_holidays(code, subdiv=region or None)
    if region or code not in holidays.registry.EntityLoader.get_financial_codes():
        raise ValueError(entry)
    return holidays.financial_holidays(code)


_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_SECOND, _DAY = timedelta(seconds=1), timedelta(days=1)
# Any fixed start will do, and keeps a schedule's length from depending on the day it is asked.
_ORIGIN = datetime(2024, 1, 1, tzinfo=UTC)
_DAYS_SAMPLED = 60


@dataclass(frozen=True, slots=True)
class Cron:
    expression: str
    zone: ZoneInfo | None = None
    """Set where the declaration itself names a zone."""

    @property
    def length(self) -> timedelta:
        """The shortest gap between two ticks, by the wall clock."""
        return min(_gaps(self.expression))

    @property
    def longest_gap(self) -> timedelta:
        return max(_gaps(self.expression))

    def ticks_from(self, earliest: datetime, zone: tzinfo, skipped: Calendar) -> Iterator[datetime]:
        """In UTC, starting with a tick at `earliest` if there is one."""
        after = earliest.astimezone(UTC) - timedelta(microseconds=1)
        ticks = CronSim(self.expression, after.astimezone(zone))
        while tick := next(ticks, None):
            if tick.date() in skipped:
                midnight = datetime.combine(tick.date() + _DAY, time(), zone)
                ticks = CronSim(self.expression, midnight - _SECOND)
            elif tick.astimezone(UTC) > after:
                # Around a clock change cronsim can give a tick twice, or one that has passed.
                after = tick.astimezone(UTC)
                yield after

    def is_always_skipped(self, skipped: Calendar) -> bool:
        return bool(skipped.entries) and all(d.date() in skipped for d in _days(self.expression))


def looks_like_cron(text: str) -> bool:
    return text.lstrip().startswith("@") or "*" in text or _is_five_fields(text.split())


def parse_cron(text: str) -> Cron:
    """Five fields or a nickname such as `@hourly`, and optionally a zone after it."""
    first, *rest = text.split()
    words = [*_NICKNAMES.get(first.lower(), first).split(), *rest]
    try:
        zone = _zone_after(words)
        expression = " ".join(words[:5]).upper()
        if len(_days(expression)) < 2:
            raise ValueError("it never comes round")
    except (CronSimError, ValueError) as error:
        problem = str(error).replace("Bad ", "bad ")
        raise ValueError(f"{quoted(text)} is not a cadence ({problem})") from None
    return Cron(expression, zone)


def _zone_after(words: list[str]) -> ZoneInfo | None:
    """A sixth field of seconds is refused: schedulers disagree on which end it belongs at."""
    with suppress(ValueError):
        if len(words) in (5, 6):
            return parse_zone(words[5]) if words[5:] else None
    raise ValueError("a cron has five fields, and may end in an IANA time zone")


def _is_five_fields(words: list[str]) -> bool:
    return len(words) >= 5 and all(word[0].isdigit() for word in words[:2])


def _days(expression: str) -> tuple[datetime, ...]:
    """The first days on which the schedule ticks."""
    CronSim(expression, _ORIGIN)  # Checks the minute and the hour too.
    return _days_matching(expression.split(maxsplit=2)[2])


@lru_cache(maxsize=1_000)
def _days_matching(day_fields: str) -> tuple[datetime, ...]:
    return tuple(islice(CronSim(f"0 0 {day_fields}", _ORIGIN), _DAYS_SAMPLED))


@lru_cache(maxsize=10_000)
def _gaps(expression: str) -> frozenset[timedelta]:
    fields = CronSim(expression, _ORIGIN)
    times = sorted(timedelta(hours=h, minutes=m) for h in fields.hours for m in fields.minutes)
    days = pairwise(_days(expression))
    overnight = (later - earlier - (times[-1] - times[0]) for earlier, later in days)
    return frozenset([*overnight, *(later - earlier for earlier, later in pairwise(times))])
