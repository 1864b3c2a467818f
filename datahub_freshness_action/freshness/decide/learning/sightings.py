"""What is learned by looking at a clock again and again, where rows keep no history of loads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise

from datahub_freshness_action.common.times import format_duration
from datahub_freshness_action.databases.readings import Reading, Unreadable, WriteCount
from datahub_freshness_action.freshness.decide.cadence import DAY, Expectation, Interval
from datahub_freshness_action.freshness.decide.learning.patterns import (
    IRREGULAR,
    Declined,
    Pattern,
    find_pattern,
    rounded_up,
)

LATE_LOADS = 3
"""So many loads in a row, each as late as the others, show a lag. Fewer may be an outage."""
_NONE = timedelta(0)
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)
_RESET = Unreadable(
    "counters_reset",
    "Its clock is `changes`, and the database's counters were reset. "
    "It is measured again from its next change.",
)


@dataclass(frozen=True, slots=True)
class Sighting:
    """One state of a clock, for as long as it was seen."""

    first_seen: datetime
    last_seen: datetime
    missed_at: datetime | None
    """The last look that still found the state before. None if its arrival was not seen."""
    data_time: datetime | None = None
    is_date: bool = False
    count: WriteCount | None = None
    follows_reset: bool = False

    @property
    def known_time(self) -> datetime:
        """The data is at least this new."""
        return self.data_time or self.missed_at or _LONG_AGO


def after_looking(last: Sighting | None, reading: Reading, at: datetime) -> Sighting:
    """The last sighting made longer, or a new one."""
    count = reading.write_count
    data_time = None if count else reading.newest
    if reading.short_load:
        data_time = reading.short_load.last_load
    first = Sighting(at, at, None, data_time, reading.day is not None, count)
    # After the host's clock was set back, the times of earlier looks prove nothing.
    if last is None or at < last.first_seen:
        return first
    if count and last.count:
        if was_reset(last.count, count):
            return replace(first, follows_reset=True)
        has_loaded = count != last.count and count.rows > 0
    else:
        has_loaded = bool(data_time and last.data_time and data_time > last.data_time)
    if has_loaded:
        return replace(first, missed_at=min(last.last_seen, at))
    return replace(last, last_seen=max(last.last_seen, at), count=count)


def was_reset(before: WriteCount, after: WriteCount) -> bool:
    has_fallen = after.table_id == before.table_id and after.rows < before.rows
    return has_fallen or after.reset_id != before.reset_id


def dated(reading: Reading, sighting: Sighting) -> Reading | Unreadable:
    """A count of writes, as the time between two looks in which it last moved."""
    if sighting.follows_reset:
        return _RESET
    return replace(reading, newest=sighting.first_seen, not_before=sighting.known_time)


def pattern_of(
    sightings: Sequence[Sighting], zone: tzinfo, *, is_load_time: bool
) -> Pattern | Declined:
    """Where the clock is not a load's own time, the grace also covers how old new data is."""
    if is_load_time:
        return find_pattern([each.known_time for each in sightings], zone)
    arrivals = [each for each in sightings if each.missed_at]
    pattern = find_pattern([each.first_seen for each in arrivals], zone)
    if isinstance(pattern, Declined):
        return pattern
    # The longest lags come from times when nobody was looking.
    lags = sorted(each.first_seen - each.known_time for each in arrivals)
    pattern = _allowing(pattern, max(lags[len(lags) * 4 // 5], _NONE), zone)
    is_quiet = len(overdue(pattern.expectation(zone), arrivals)) <= 1 + len(arrivals) / 10
    return pattern if is_quiet else IRREGULAR


def overdue(expectation: Expectation, sightings: Sequence[Sighting]) -> list[Sighting]:
    """Those that were still the newest after they had fallen due."""
    return [each for each in sightings if each.last_seen >= _due_at(expectation, each)]


def learned_grace(expectation: Expectation, sightings: Sequence[Sighting]) -> timedelta | None:
    """For data that keeps its rhythm, and always lands later than the grace allows."""
    period, recent = expectation.length, sightings[-LATE_LOADS - 1 :]
    if len(recent) <= LATE_LOADS or len(overdue(expectation, recent[:-1])) < LATE_LOADS:
        return None
    strict = replace(expectation, grace=None)
    delays = []
    for before, load in pairwise(recent):
        if abs(load.known_time - _due_at(strict, before)) > period / 4:
            return None
        if before.last_seen - _due_at(strict, before) > period:
            return None
        delays.append(load.first_seen - _due_at(strict, before))
    if max(delays) - min(delays) > period / 3:
        return None
    return min(rounded_up(max(delays) + period / 8), period)


def _due_at(expectation: Expectation, sighting: Sighting) -> datetime:
    return expectation.due_at(sighting.data_time or sighting.first_seen, is_date=sighting.is_date)


def _allowing(pattern: Pattern, lag: timedelta, zone: tzinfo) -> Pattern:
    """No grace is longer than its period. A cron's deadlines do not move with the data's age."""
    if not isinstance(pattern.expectation(zone).cadence, Interval):
        return pattern._replace(grace=min(rounded_up(pattern.grace + lag / 2), DAY * 3 / 4))
    if (grace := rounded_up(pattern.grace + lag)) <= pattern.length:
        return pattern._replace(grace=grace)
    half = rounded_up((pattern.length + pattern.grace + lag) / 2)
    return pattern._replace(cadence=format_duration(half), grace=half)
