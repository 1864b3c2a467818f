"""Stored values as times, and the newest among them. What would take a guess is refused."""

import heapq
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple
from zoneinfo import ZoneInfo

from datahub_freshness_action.databases.parsing.time_text import (
    LATEST,
    is_time_in_other_layout,
    parse_time,
)

Number = int | float | Decimal

EARLIEST = date(1971, 1, 1)
"""Anything older is a way of writing "never": `-infinity`, year 1, 1900, or 1970 in any zone."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_JULIAN_DAY_OF_EPOCH = 2_440_587.5
_DAY = timedelta(days=1)


class Unit(NamedTuple):
    """A way to write a time as a number. `low` is 1990, and `high` is just past 2100."""

    low: int
    high: int
    decode: Callable[[Number], date | None]
    encode: Callable[[datetime], int | float]

    def read(self, cell: object) -> date | None:
        """None unless it is a number in this unit, or the digits of one."""
        number = as_number(cell)
        return self.decode(number) if unit_of(number) is self else None


def _epoch_unit(per_second: int) -> Unit:
    def encode(instant: datetime) -> int:
        return (instant - _EPOCH) // timedelta(microseconds=1) * per_second // 1_000_000

    return Unit(
        low=encode(datetime(1990, 1, 1, tzinfo=UTC)),
        high=encode(datetime(2101, 1, 1, tzinfo=UTC)),
        decode=lambda n: _EPOCH + timedelta(microseconds=int(n * 1_000_000 // per_second)),
        encode=encode,
    )


def _decode_day(number: Number) -> date | None:
    digits = str(int(number))
    return parse_time(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}")


def _decode_julian_day(number: Number) -> date:
    # A float of this size is good for a millisecond, and no more.
    milliseconds = round((float(number) - _JULIAN_DAY_OF_EPOCH) * 86_400_000)
    return _EPOCH + timedelta(milliseconds=milliseconds)


def _encode_julian_day(instant: datetime) -> float:
    return (instant - _EPOCH) / _DAY + _JULIAN_DAY_OF_EPOCH


UNITS = (
    # .NET's ticks of this century would pass for nanoseconds in 1990 or 1991.
    _epoch_unit(10**9)._replace(low=7 * 10**17),
    *map(_epoch_unit, (10**6, 10**3, 1)),
    Unit(1990_01_01, 2101_01_01, _decode_day, lambda local: int(f"{local:%Y%m%d}")),
    Unit(2_447_893, 2_488_435, _decode_julian_day, _encode_julian_day),
)
"""Largest first. The ranges do not overlap, so a number fits one unit at most."""


def as_number(cell: object) -> Number:
    """Zero, which is in no unit, for what is not a number."""
    if isinstance(cell, Number):
        return cell
    text = str(cell).strip()
    return Decimal(text) if text.isascii() and text.replace(".", "", 1).isdigit() else 0


def unit_of(number: Number) -> Unit | None:
    # Compared as a float, because a decimal NaN refuses to be ordered.
    return next((unit for unit in UNITS if unit.low <= float(number) < unit.high), None)


@dataclass
class NewestTimes:
    """The `nth` newest of the times added so far, with those past the horizon set aside."""

    zone: ZoneInfo
    horizon: datetime
    nth: int = 1
    nearest_future: datetime | None = None
    _top: list[tuple[datetime, date, str]] = field(default_factory=list, init=False)
    """A heap of the `nth` newest: each instant, its day or else `date.min`, and the name of the
    zone that it was read in, if it had no offset."""

    @property
    def newest(self) -> datetime | None:
        return self._top[0][0] if len(self._top) == self.nth else None

    @property
    def day(self) -> date | None:
        return self._top[0][1] if self.newest and self._top[0][1] != date.min else None

    @property
    def second_pass(self) -> datetime | None:
        """How late the newest may be instead, if it lies in an hour that the clocks repeated."""
        if not (self.newest and (name := self._top[0][2])) or name == "UTC":
            return None
        zone = ZoneInfo(name)
        later = self.newest.astimezone(zone).replace(fold=1).astimezone(UTC)
        has_begun = later <= self.horizon or self.horizon.astimezone(zone).fold
        # While the hour is being repeated, new rows sort below the last ones of its first pass.
        return min(later, self.horizon) if later > self.newest and has_begun else None

    @property
    def is_short(self) -> bool:
        """Whether there are past times, but too few."""
        return 0 < len(self._top) < self.nth

    def add(self, value: date | None) -> None:
        if value is None or value.year < EARLIEST.year:
            return
        start = self._instant(value)
        if start > self.horizon:
            self.nearest_future = min(start, self.nearest_future or start)
            return
        day = None if isinstance(value, datetime) else value
        end = start if day is None else self._instant(day + _DAY)
        keep = heapq.heappush if len(self._top) < self.nth else heapq.heappushpop
        zone = (value.tzinfo or self.zone) if isinstance(value, datetime) else None
        keep(self._top, (end, day or date.min, zone.key if isinstance(zone, ZoneInfo) else ""))

    def instant_of(self, value: date | None) -> datetime | None:
        """None for a placeholder or a future value."""
        if value is None or value.year < EARLIEST.year:
            return None
        if (start := self._instant(value)) > self.horizon:
            return None
        return start if isinstance(value, datetime) else self._instant(value + _DAY)

    def _instant(self, value: date) -> datetime:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time.min)
        try:
            # An hour that the clocks repeat is read as its first pass, which is never too fresh.
            return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
        except OverflowError:
            return LATEST


_NUMERAL = re.compile(r"\d{7,19}(\.\d+)?", re.ASCII)
_WHOLE_NUMBER = re.compile(r"(\d+)(\.0+)?", re.ASCII)
_PLACEHOLDER = re.compile(r"[^1-9]*|[^0-8]*")
_SAMPLE = datetime(2019, 12, 31, 10, 30, 30, tzinfo=UTC)


class Format:
    """A `strptime` pattern. One without a time of day gives dates."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        sample = _SAMPLE.strftime(pattern)
        self._digits = len(sample) if sample.isdigit() else None
        self._gives_dates = self._strptime(sample).time() == time.min

    def parse(self, text: str) -> date | None:
        if self._digits and (whole := _WHOLE_NUMBER.fullmatch(text)):
            # A number loses its leading zero, and `strptime` would take 1032026 for 10 March.
            text = whole[1].zfill(self._digits)
        try:
            moment = self._strptime(text)
        except ValueError:
            return None
        if "%Z" in self._pattern and moment.tzinfo is None:
            # `strptime` drops the name, and which others it knows depends on the host.
            if not re.search("UTC|GMT", text, re.IGNORECASE):
                return None
            moment = moment.replace(tzinfo=UTC)
        return moment.date() if self._gives_dates else moment

    def _strptime(self, text: str) -> datetime:
        return datetime.strptime(text, self._pattern)  # noqa: DTZ007


class CellReader:
    def __init__(self, pattern: str | None, *, numbers: bool = True) -> None:
        self._format = Format(pattern) if pattern else None
        self._numbers = numbers
        self._units: set[Unit] = set()
        self._missed_a_time = False

    @property
    def trusted(self) -> bool:
        """False once the cells have mixed units, or held a time that could not be read."""
        return len(self._units) <= 1 and not self._missed_a_time

    @property
    def unit(self) -> Unit | None:
        """That of the numbers that were read, if there were any."""
        return next(iter(self._units), None)

    def read(self, cell: object) -> date | None:
        if cell is None or isinstance(cell, date):
            return cell
        text = str(cell).strip()
        if self._format:
            value = self._format.parse(text)
            self._missed_a_time |= not (value or _PLACEHOLDER.fullmatch(text))
            return value
        if value := parse_time(text):
            return value
        self._missed_a_time |= is_time_in_other_layout(text)
        if self._numbers and (isinstance(cell, Number) or _NUMERAL.fullmatch(text)):
            return self._read_number(cell if isinstance(cell, Number) else Decimal(text))
        return None

    def _read_number(self, number: Number) -> date | None:
        if (unit := unit_of(number)) is None:
            return None
        self._units.add(unit)
        return unit.decode(number)
