"""How often data is expected, and so when the data in hand falls due."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.times import format_duration, parse_span
from datahub_freshness_action.freshness.decide.cron import (
    Calendar,
    Cron,
    looks_like_cron,
    parse_cron,
)

LONGEST_TEXT = 200
DAY = timedelta(days=1)

_WORDS = {
    "hourly": "1h",
    "daily": "1d",
    "nightly": "1d",
    "weekly": "1w",
    "monthly": "1mo",
    "quarterly": "3mo",
    "yearly": "1y",
    "annually": "1y",
}
_SHORTEST_MONTH, _LONGEST_MONTH = 28 * DAY, 31 * DAY
_LONGEST_DEFAULT_GRACE = timedelta(hours=12)


@dataclass(frozen=True, slots=True)
class Interval:
    """New data at least this often."""

    months: int
    fixed: timedelta
    is_rhythm: bool = field(default=False, compare=False)
    """Given as a word. `daily` says how often a job runs, where `24h` sets a limit."""

    def __str__(self) -> str:
        months = f"{self.months}mo" if self.months else ""
        return f"every {months}{format_duration(self.fixed) if self.fixed else ''}"

    @property
    def length(self) -> timedelta:
        return self.months * _SHORTEST_MONTH + self.fixed

    def after(self, data_time: datetime, zone: tzinfo, *, is_date: bool) -> datetime:
        """A month is a calendar month. After a date, a day is a calendar day, of 23 to 25 hours."""
        days = self.fixed.days if is_date else 0
        if self.months or days:
            data_time = data_time.astimezone(zone) + relativedelta(months=self.months, days=days)
        return data_time.astimezone(UTC) + self.fixed - days * DAY


Cadence = Interval | Cron


def default_grace(cadence: Cadence) -> timedelta:
    """A job that keeps its rhythm still takes a while to run, and not always the same while."""
    if isinstance(cadence, Interval) and cadence.is_rhythm:
        return min(cadence.length / 4, _LONGEST_DEFAULT_GRACE)
    return timedelta(0)


class Doubt(NamedTuple):
    """Why a cadence that is still being learned cannot show that data is stale."""

    reason: str
    detail: str
    shows_fresh: bool


@dataclass(frozen=True)
class Expectation:
    """A dataset's cadence, with everything else that decides when it is due."""

    cadence: Cadence
    source: str
    zone: tzinfo = UTC
    """The data's."""
    grace: timedelta | None = None
    warn_after: timedelta | None = None
    schedule_zone: tzinfo | None = None
    lookback: timedelta | None = None
    holidays: Calendar = field(default_factory=Calendar)
    watch_every: timedelta | None = None
    """How often to look at a clock whose moves must be seen as they happen."""
    doubt: Doubt | None = None

    def __str__(self) -> str:
        return self._description

    @cached_property
    def _description(self) -> str:
        terms = [str(self.cadence)]
        lengths = {"grace": self.grace, "late after": self.warn_after}
        if isinstance(self.cadence, Cron):
            terms = [f"cron {self.cadence.expression} in {self._zone_of(self.cadence)}"]
            lengths["lookback"] = self.lookback
            if self.holidays.entries:
                terms.append(f"except holidays {'+'.join(self.holidays.entries)}")
        terms += [f"{name} {format_duration(each)}" for name, each in lengths.items() if each]
        return f"{', '.join(terms)} ({self.source})"

    @property
    def length(self) -> timedelta:
        return self.cadence.length

    @property
    def longest_wait(self) -> timedelta:
        """From one load to the next."""
        if isinstance(self.cadence, Cron):
            return self.cadence.longest_gap
        return self.cadence.months * _LONGEST_MONTH + self.cadence.fixed

    @property
    def declared(self) -> str | None:
        """None for one that only serves to have a clock watched."""
        return None if self.doubt and not self.doubt.shows_fresh else self._description

    def due_at(self, data_time: datetime, *, is_date: bool = False) -> datetime:
        """On a schedule, data serves the first deadline that it meets, and is due at the next.

        With a `lookback` it is instead due at the first deadline that finds it that old.
        """
        grace = self.grace or timedelta(0)
        if isinstance(self.cadence, Interval):
            return self.cadence.after(data_time, self.zone, is_date=is_date) + grace
        earliest = data_time + (self.lookback or timedelta(0)) - grace
        ticks = self.cadence.ticks_from(earliest, self._zone_of(self.cadence), self.holidays)
        if not self.lookback:
            next(ticks)
        return next(ticks) + grace

    def late_at(self, data_time: datetime) -> datetime | None:
        return data_time + self.warn_after if self.warn_after else None

    def _zone_of(self, cron: Cron) -> tzinfo:
        return cron.zone or self.schedule_zone or self.zone


@lru_cache(maxsize=1_000)
def parse_cadence(text: str) -> Cadence:
    """Raises `ValueError`, quoting the text."""
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"{quoted(text)} is longer than {LONGEST_TEXT} characters")
    if looks_like_cron(text):
        return parse_cron(text)
    words, is_rhythm = text.split(), not any(map(str.isdigit, text))
    if words and words[0].lower() == "every":
        # `every day` leaves the one unsaid.
        words = ["1", *words[1:]] if is_rhythm else words[1:]
    length = " ".join(words)
    try:
        months, fixed = parse_span(_WORDS.get(length.lower(), length))
    except ValueError:
        hint = "M could mean minutes or months; write m or mo" if _is_bare_m(length) else ""
        raise ValueError(
            f"{quoted(text)} is not a cadence ({hint or 'write daily, 6h, a cron or the like'})"
        ) from None
    if not months and fixed < timedelta(seconds=1):
        raise ValueError(f"{quoted(text)} is not a cadence (the shortest is 1s)")
    return Interval(months, fixed, is_rhythm)


def _is_bare_m(length: str) -> bool:
    return length.endswith("M") and length[:-1].strip().isdigit()
