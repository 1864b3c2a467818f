"""Finds the rhythm in the times at which data arrived, or says why there is none."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from operator import add
from statistics import median_high, median_low
from typing import NamedTuple

from datahub_freshness_action.common.text import counted
from datahub_freshness_action.common.times import format_duration, parse_duration, roughly
from datahub_freshness_action.databases.readings import SLOT
from datahub_freshness_action.freshness.decide.cadence import (
    DAY,
    Expectation,
    Interval,
    parse_cadence,
)

Times = Sequence[datetime]

WEEK = 7 * DAY
_NONE, _MINUTE, _HOUR = timedelta(0), timedelta(minutes=1), timedelta(hours=1)
_SHORT_PERIODS = ("15m", "20m", "30m", "1h", "2h", "3h", "4h", "6h", "8h", "12h")
_PERIODS = (*_SHORT_PERIODS, "1d", "2d", "3d", "1w", "2w", "1mo", "3mo")
_ROUND_LENGTHS = sorted(
    map(parse_duration, (*_SHORT_PERIODS, "45m", "90m", "18h", "1d", "36h", "2d", "3d", "4d", "6d"))
)
_A_DAY_OFF, _NEAR = 24 * _HOUR + 30 * _MINUTE, 3 * _HOUR
_MOST_COMPARED = 20
_RECENT = 8 * WEEK
_SINCE_A_CHANGE = 15 * DAY
_FEWEST_LOADS = 6
_FEWEST_DAYS = 10
_FEWEST_IN_A_STREAM = 100
_SHARE_ON_TIME = 0.85
_MOST_TIME_STALE = 0.12
# A date does not show the hour of its load, which is often on the next day.
_GRACE_FOR_DATES = 20 * _HOUR


class Pattern(NamedTuple):
    cadence: str
    grace: timedelta
    evidence: str
    """Such as `56 loads in 55d`."""
    is_steady: bool = True
    """False if it allows for pauses, as in a stream or in loads that often bring no row."""

    def expectation(self, zone: tzinfo) -> Expectation:
        return Expectation(parse_cadence(self.cadence), "learned", zone, self.grace)

    @property
    def length(self) -> timedelta:
        return parse_cadence(self.cadence).length


class Declined(NamedTuple):
    reason: str
    detail: str
    """It is published, so it stays the same for as long as the cause does."""


THIN = Declined(
    "thin_history",
    f"A cadence is learned from {_FEWEST_LOADS} loads over a week or more, and there are not yet "
    "so many to go by. Wait for them, or declare a cadence.",
)
FEW_WEEKS = Declined(
    "thin_history",
    "Some days have no load. To tell whether those are days off takes two weeks and "
    f"{_FEWEST_DAYS} days with a load. Wait for them, or declare a cadence.",
)
IRREGULAR = Declined(
    "irregular_history",
    "Its loads keep no rhythm from which a cadence could be learned. Ask its owner what is "
    "promised, and declare that.",
)


def find_pattern(times: Times, zone: tzinfo, *, is_date: bool = False) -> Pattern | Declined:
    """The first pattern that fits, and that would seldom have alarmed."""
    # Less than a week says nothing of weekends.
    if len(times) < _FEWEST_LOADS or times[-1] - times[0] < WEEK:
        return THIN
    found = _first_fit(times, zone, is_date=is_date)
    lately = since(times, times[-1] - (_SINCE_A_CHANGE if found is None else WEEK + DAY))
    if _FEWEST_DAYS <= len(lately) < len(times) and not (found and found.is_steady):
        # The schedule may have changed, or later loads may have overwritten all of an earlier one.
        recent = _first_fit(lately, zone, is_date=is_date)
        if recent and (found is None or _is_unbroken(recent, lately, zone)):
            found = recent
    if found:
        return found
    loads = 1 + sum(gap > 2 * SLOT for gap in gaps(times))
    if loads < _FEWEST_LOADS:
        return THIN
    return FEW_WEEKS if _may_show_days_off_later(times) else IRREGULAR


def alarms(expectation: Expectation, times: Times, *, is_date: bool) -> dict[datetime, timedelta]:
    """For each arrival that the next did not follow in time, how long the alarm would have been."""
    spells, due = {}, times[0]
    is_interval = isinstance(expectation.cadence, Interval) and not is_date
    least = expectation.length + (expectation.grace or _NONE) if is_interval else _NONE
    for arrival, following in pairwise(times):
        # Newer data is never due sooner. That, and a short gap, spare most of the arithmetic.
        if following > due and following - arrival >= least:
            due = expectation.due_at(arrival, is_date=is_date)
            if following > due:
                spells[arrival] = following - due
    return spells


def since(times: Times, start: datetime) -> Times:
    return times[bisect_left(times, start) :]


def gaps(times: Times) -> list[timedelta]:
    return [later - earlier for earlier, later in pairwise(times)]


def rounded_up(length: timedelta) -> timedelta:
    return next((each for each in _ROUND_LENGTHS if each >= length), -(-length // DAY) * DAY)


def recur_weekly(starts: Times, weeks: int) -> bool:
    """Whether most weeks have one of these at about the same time, as a maintenance window does."""
    alike = (
        {
            round((other - one) / WEEK)
            for other in starts
            if (other - one + _NEAR) % WEEK < 2 * _NEAR
        }
        for one in starts[-_MOST_COMPARED:]
    )
    return any(len(each) >= max(2, 0.7 * weeks) for each in alike)


def _may_show_days_off_later(times: Times) -> bool:
    span, longest = times[-1] - times[0], max(gaps(times))
    has_few_days = len(times) < _FEWEST_DAYS and span < _FEWEST_DAYS / 2 * WEEK
    return _A_DAY_OFF < longest < WEEK and (span - longest < 2 * WEEK or has_few_days)


def _is_unbroken(pattern: Pattern, times: Times, zone: tzinfo) -> bool:
    is_short = pattern.is_steady and pattern.length < DAY
    return is_short and not alarms(pattern.expectation(zone), times, is_date=False)


def _first_fit(times: Times, zone: tzinfo, *, is_date: bool) -> Pattern | None:
    recent = since(times, times[-1] - _RECENT)
    for ends in _ends_of_working_days(recent, zone):
        cron = _on_certain_days(ends, zone, is_date=is_date)
        if cron and _are_outages(alarms(cron.expectation(zone), recent, is_date=is_date), recent):
            return cron
    # No period is much shorter than most gaps, and a date shows none under a day.
    shortest = max(median_low(gaps(recent) or [_NONE]) * 0.7, DAY * is_date)
    for period in _PERIODS:
        if (length := parse_cadence(period).length) >= shortest:
            studied = since(times, times[-1] - max(_RECENT, 14 * length))
            pattern = _every(period, studied, zone, is_date=is_date)
            if pattern := pattern and _if_quiet(pattern, studied, zone, is_date=is_date):
                return pattern
    stream = None if is_date else _stream(recent)
    if stream and _are_outages(alarms(stream.expectation(zone), recent, is_date=False), recent):
        return stream
    return None


def _if_quiet(pattern: Pattern, times: Times, zone: tzinfo, *, is_date: bool) -> Pattern | None:
    """A load that finds nothing new leaves no row. Where that is common, one miss is forgiven."""
    spells = alarms(pattern.expectation(zone), times, is_date=is_date)
    longer = [each for each in spells.values() if each > pattern.length]
    rare = 1 + (times[-1] - times[0]) // (4 * WEEK)
    if len(spells) <= rare or 2 * len(longer) > len(spells):
        return pattern if _are_outages(spells, times) else None
    if len(longer) > rare or pattern.length > WEEK:
        return None
    twice = format_duration(2 * pattern.length)
    evidence = f"{pattern.evidence}, with one often missed"
    return Pattern(twice, pattern.grace, evidence, is_steady=False)


def _every(period: str, times: Times, zone: tzinfo, *, is_date: bool) -> Pattern | None:
    expectation = Expectation(parse_cadence(period), "", zone)
    length = expectation.length
    ends = _load_ends(times, length)
    apart = gaps(ends)
    if len(ends) < _FEWEST_LOADS:
        return None
    # By pairs, since two loads a day are seldom twelve hours apart.
    if abs(median_high(map(add, apart, apart[1:])) / 2 - length) > length / 8:
        return None
    delays, most = [gap - length for gap in apart], min(length * 0.4, 6 * DAY)
    if expectation.longest_wait != length:
        # Months differ in length.
        delays = [end - expectation.due_at(before) for before, end in pairwise(ends)]
    jitter = [delay for delay in delays if abs(delay) <= most]
    if len(jitter) < _SHARE_ON_TIME * len(delays):
        return None
    grace = _grace(max(map(abs, jitter)), length, is_date=is_date)
    return Pattern(period, grace, _loads_in(ends))


def _ends_of_working_days(times: Times, zone: tzinfo) -> Iterator[Times]:
    """Nothing unless there are days off. A day may have one load, or many."""
    if times[-1] - times[0] >= 2 * WEEK and sum(gap > _A_DAY_OFF for gap in gaps(times)) > 1:
        yield _load_ends(times, DAY)
        yield [*{each.astimezone(zone).date(): each for each in times}.values()]


def _on_certain_days(ends: Times, zone: tzinfo, *, is_date: bool) -> Pattern | None:
    """Loads that end at about the same hour, on some days of the week and not on the others."""
    if len(ends) < _FEWEST_DAYS:
        return None
    clocks = [end.astimezone(zone).replace(tzinfo=None) for end in ends]
    usual = _usual_hour(clocks)
    # A load that slips past midnight still belongs to the day before.
    days = {(clock - _delay(clock, usual)).date() for clock in clocks}
    calendar = (min(days) + n * DAY for n in range((max(days) - min(days)).days + 1))
    possible = Counter(day.isoweekday() % 7 for day in calendar)
    loaded = Counter(day.isoweekday() % 7 for day in days)
    working = sorted(day for day in possible if loaded[day] > possible[day] / 2)
    jitter = [d for clock in clocks if abs(d := _delay(clock, usual)) <= 6 * _HOUR]
    kept = sum(loaded[day] for day in working)
    expected = sum(possible[day] for day in working)
    if not 2 <= len(working) <= 6 or len(jitter) < _SHARE_ON_TIME * len(clocks):
        return None
    is_off_day_used = any(loaded[day] > possible[day] / 4 for day in possible.keys() - working)
    if kept < _SHARE_ON_TIME * expected or is_off_day_used:
        return None
    hour, minute = divmod(usual // _MINUTE, 60)
    is_run = working == list(range(working[0], working[-1] + 1))
    field = f"{working[0]}-{working[-1]}" if is_run else ",".join(map(str, working))
    grace = _grace(max(_NONE, *jitter), DAY, is_date=is_date)
    return Pattern(f"{minute} {hour} * * {field} {zone}", grace, _loads_in(ends))


def _stream(times: Times) -> Pattern | None:
    if len(times) < _FEWEST_IN_A_STREAM or times[-1] - times[0] < WEEK:
        return None
    *_, second, longest = sorted(gaps(times))
    # One silence far beyond all others was an outage, and should have alarmed.
    usual = second if longest > 3 * second else longest
    if usual > DAY * 0.75:
        return None
    cadence = min(rounded_up(max(2 * usual, 3 * SLOT)), DAY)
    evidence = f"steady arrivals for {_span(times)}"
    return Pattern(format_duration(cadence), _NONE, evidence, is_steady=False)


def _grace(jitter: timedelta, period: timedelta, *, is_date: bool) -> timedelta:
    """The worst seen is not the worst to come. But a stop must show within two periods."""
    most = period * 3 / 4
    if period < DAY:
        # There are so many loads that even a rare delay comes every week.
        return most // _MINUTE * _MINUTE
    grace = min(rounded_up(max(3 * jitter, min(period / 3, 4 * DAY))), most)
    return max(grace, _GRACE_FOR_DATES) if is_date else grace


def _are_outages(alarming: Mapping[datetime, timedelta], times: Times) -> bool:
    """A missed load or one long outage may alarm. A pause every night or weekend may not."""
    if recur_weekly(list(alarming), (times[-1] - times[0]) // WEEK):
        return False
    if any(_may_be_a_day_off(arrival, times) for arrival in alarming):
        return False
    spells = sorted(alarming.values())
    span = times[-1] - times[0] - sum(spells[-1:], _NONE)
    is_seldom = len(spells) <= max(1, span / (3 * DAY))
    # In a short history, the one long pause may be its only weekend.
    counted_spells = spells[:-1] if span >= 2 * WEEK else spells
    return is_seldom and sum(counted_spells, _NONE) <= _MOST_TIME_STALE * span


def _may_be_a_day_off(arrival: datetime, times: Times) -> bool:
    """A pause of a day follows it, and the history has no other week to compare that with."""
    following = times[bisect_right(times, arrival)]
    has_other_week = times[0] <= arrival - WEEK or following + WEEK <= times[-1]
    return following - arrival > _A_DAY_OFF and not has_other_week


def _load_ends(times: Times, period: timedelta) -> Times:
    """Rows that follow each other closely are one load. None if loads fill most of the period."""
    ends, start, longest, pause = [], times[0], period * 0.6, period / 3
    for arrival, following in pairwise([*times, times[-1] + period]):
        if arrival - start > longest:
            return []
        if following - arrival > pause:
            ends.append(arrival)
            start = following
    return ends


def _usual_hour(clocks: Sequence[datetime]) -> timedelta:
    """The median time of day, to a quarter of an hour, also where that is near midnight."""
    hour = _delay(clocks[-1], _NONE)
    for _ in range(2):
        hour += median_high(_delay(clock, hour) for clock in clocks)
    return round(hour / (15 * _MINUTE)) * 15 * _MINUTE % DAY


def _delay(clock: datetime, hour: timedelta) -> timedelta:
    """From the nearest time that the wall clock showed this hour."""
    since_midnight = clock - clock.replace(hour=0, minute=0, second=0, microsecond=0)
    return (since_midnight - hour + DAY / 2) % DAY - DAY / 2


def _loads_in(ends: Times) -> str:
    return f"{counted(len(ends), 'load')} in {_span(ends)}"


def _span(times: Times) -> str:
    return roughly(round((times[-1] - times[0]) / DAY) * DAY)
