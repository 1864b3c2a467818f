"""When a learned rhythm gives way to another: to a new schedule, and never to an outage."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from datahub_freshness_action.freshness.decide.learning.patterns import (
    WEEK,
    Declined,
    Pattern,
    Times,
    alarms,
    find_pattern,
    recur_weekly,
    since,
)
from datahub_freshness_action.freshness.decide.learning.sightings import (
    Sighting,
    overdue,
    pattern_of,
)

_ALARMS_OF_A_NEW_SCHEDULE = 3
_MOST_STARTS_TRIED = 8


class Loads(NamedTuple):
    times: Times
    pattern_since: Callable[[datetime], Pattern | Declined]
    late_under: Callable[[Pattern], Times]
    """The loads that the next did not follow in time."""


def loads_at(times: Times, zone: tzinfo) -> Loads:
    return Loads(
        times,
        lambda start: find_pattern(since(times, start), zone),
        lambda pattern: list(alarms(pattern.expectation(zone), times, is_date=False)),
    )


def loads_seen(sightings: Sequence[Sighting], zone: tzinfo, *, is_load_time: bool) -> Loads:
    def pattern_since(start: datetime) -> Pattern | Declined:
        later = [each for each in sightings if each.first_seen >= start]
        return pattern_of(later, zone, is_load_time=is_load_time)

    return Loads(
        [each.first_seen for each in sightings],
        pattern_since,
        lambda pattern: [each.first_seen for each in overdue(pattern.expectation(zone), sightings)],
    )


def replacement(old: Pattern, loads: Loads) -> Pattern | None:
    """A stricter rhythm is taken at once. A looser one must explain every alarm since it began."""
    if not loads.times:
        return None
    whole = loads.pattern_since(loads.times[0])
    if isinstance(whole, Pattern) and _is_stricter(whole, old):
        return whole
    late = loads.late_under(old)
    # Pauses keep no schedule that would tell them from outages, unless they come most days,
    # or at one time of the week.
    days_of_alarm = len({each.date() for each in since(late, loads.times[-1] - 2 * WEEK)})
    starts = late[: max(len(late) - _ALARMS_OF_A_NEW_SCHEDULE + 1, 0)]
    for start in dict.fromkeys([*starts[:1], *starts[-_MOST_STARTS_TRIED:]]):
        new = loads.pattern_since(start)
        if isinstance(new, Declined) or since(loads.late_under(new), start):
            continue
        weeks = (loads.times[-1] - start) // WEEK
        is_habit = days_of_alarm > WEEK.days or recur_weekly(since(late, start), max(weeks, 3))
        if is_habit or (new.is_steady and new.cadence != old.cadence):
            return new
    return None


def _is_stricter(new: Pattern, old: Pattern) -> bool:
    """A borrowed rhythm has no evidence of its own, so it also gives way to a shorter grace."""
    if not old.evidence:
        return new.length + new.grace < old.length + old.grace
    return new.is_steady and new.length < old.length
