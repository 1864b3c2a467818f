"""Synthetic tables, and when their loads are due and land. Jobs run on the clock of Paris."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
_PARIS = ZoneInfo("Europe/Paris")


class Kind(NamedTuple):
    name: str
    share: int
    """Of a hundred tables."""
    period: timedelta
    usual_delay: timedelta
    """The median time from a job's start to its landing, for the slowest table of this kind."""
    rows: Literal["appended", "replaced", "events", "stream"] = "appended"
    days_a_week: int = 7


KINDS = [
    Kind("Every 15 minutes", 5, 15 * MINUTE, 1.5 * MINUTE),
    Kind("Hourly", 15, HOUR, 6 * MINUTE),
    Kind("Every 6 hours", 12, 6 * HOUR, 25 * MINUTE),
    Kind("Daily", 32, DAY, 60 * MINUTE),
    Kind("Weekdays", 14, DAY, 60 * MINUTE, days_a_week=5),
    Kind("Weekly", 7, 7 * DAY, 4 * HOUR),
    Kind("A stream with load times", 5, HOUR, MINUTE, "stream"),
    Kind("Daily full refresh", 6, DAY, 60 * MINUTE, "replaced"),
    Kind("Events, loaded each night", 4, DAY, 60 * MINUTE, "events"),
]


class Load(NamedTuple):
    due_at: datetime
    lands_at: datetime
    times: list[datetime]
    """Those that it writes."""


def loads_of(kind: Kind, random: Random, start: datetime, end: datetime) -> list[Load]:
    if kind.rows == "stream":
        return [Load(each, each, [each]) for each in _stream(random, start, end)]
    usual, loads = kind.usual_delay * random.uniform(0.2, 1), []
    for due_at in _ticks(kind, random, start, end):
        # One delay in twenty is over twice the usual, and one in a thousand is 4.7 times it.
        lands_at = due_at + usual * random.lognormvariate(0, 0.5)
        times = [lands_at - MINUTE * random.random() for _ in range(2)]
        if kind.rows == "events":
            midnight = due_at.astimezone(_PARIS).replace(hour=0, minute=0).astimezone(UTC)
            times = [midnight - DAY * random.random() for _ in range(60)]
        loads.append(Load(due_at, lands_at, times))
    return loads


def _ticks(kind: Kind, random: Random, start: datetime, end: datetime) -> Iterator[datetime]:
    """An hourly job keeps its interval when the clocks change. A slower one keeps its hour."""
    midnight = start.astimezone(_PARIS).replace(hour=0, minute=0)
    offset = (10 * HOUR if kind.rows == "events" else kind.period) * random.random()
    tick = midnight + offset // MINUTE * MINUTE
    if kind.period <= HOUR:
        tick = tick.astimezone(UTC)
    while tick < end:
        if tick.weekday() < kind.days_a_week:
            yield tick.astimezone(UTC)
        tick += kind.period


def _stream(random: Random, start: datetime, end: datetime) -> Iterator[datetime]:
    """Half as busy by night, and again at weekends."""
    time = start
    while time < end:
        local = time.astimezone(_PARIS)
        quiet = (1 + (local.hour < 6)) * (1 + (local.weekday() > 4))
        time += MINUTE * random.expovariate(1 / quiet)
        yield time
