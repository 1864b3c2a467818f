"""A dataset's history: the stretches of time for which a monitor vouched for one state."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from datahub_freshness_action.databases.readings import CLOCK_SKEW
from datahub_freshness_action.freshness.decide.record import PAST_DUE, Record

LONGEST_WRONG_CLOCK = timedelta(days=1)
"""Where the history lies ahead of the clock, one of them is wrong. This much history gives way to
the clock. More is believed, and nothing is added until the clock has reached it."""


class Span(NamedTuple):
    """The time between two spans is unknown."""

    since: datetime
    until: datetime
    """It lies ahead for as long as the record is valid."""
    noted_at: datetime
    """When it was last changed."""
    state: str
    role: str | None = None
    reason: str | None = None


class Vouched(NamedTuple):
    """What a verified record says from now on."""

    span: Span
    data_time: datetime | None = None


def vouched_by(record: Record, now: datetime) -> Vouched | None:
    """Data is never fresh past its due time."""
    state, until = record.text("state"), record.instant("valid_until")
    if not (state and until):
        return None
    if state == "FRESH":
        until = min(until, record.instant("due_at") or now)
    now = now.replace(microsecond=0)
    span = Span(now, max(until, now), now, state, record.text("role"), record.text("reason"))
    return Vouched(span, record.instant("data_time"))


def last_believed(spans: Sequence[Span], now: datetime) -> Span | None:
    """Of one dataset's spans, in order, the one to go on from. Those after it are given up."""
    horizon = now + CLOCK_SKEW
    begun = [each for each in spans if each.since <= horizon]
    last, ahead = begun[-1] if begun else None, spans[len(begun) :]
    # A clock that jumps ahead and back leaves a short stretch, with a gap before it.
    has_gap = last is None or last.noted_at <= horizon
    is_short = ahead and ahead[-1].noted_at - ahead[0].since <= LONGEST_WRONG_CLOCK
    return last if has_gap and is_short else spans[-1]


def continued(last: Span | None, vouched: Vouched) -> list[Span]:
    """The spans that take the place of the last one."""
    new, data_time = vouched
    if last is None:
        return [new]
    if new.since < max(last.since, last.noted_at - LONGEST_WRONG_CLOCK):
        return [last]
    if new.since > last.until:
        # The reading at a due time takes a moment, and shows how things stood at that time.
        is_that_reading = last.state == "FRESH" and new.since <= last.until + PAST_DUE
        if not (is_that_reading and data_time and data_time <= last.until):
            return [last, new]
    if (last.state, last.role, last.reason) == (new.state, new.role, new.reason):
        return [last if last.until == new.until else new._replace(since=last.since)]
    turn = min(last.until, new.since)
    new = new._replace(since=turn) if new.state == "STALE" else new
    if turn <= last.since:
        return [new._replace(since=turn)]
    return [last._replace(until=turn, noted_at=new.noted_at), new]


Stretch = tuple[datetime, datetime]


@dataclass(frozen=True, slots=True)
class Uptime:
    """In seconds. The first four add up to the whole time."""

    fresh: int = 0
    stale: int = 0
    unknown: int = 0
    maintenance: int = 0
    """Time in which it was muted, and a monitor found it stale or could not measure it."""
    outages: int = 0
    recoveries: int = 0
    recovering: int = 0
    """The length of the outages that ended, from their start to the next fresh data."""

    def __add__(self, other: "Uptime") -> "Uptime":
        return Uptime(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))

    @property
    def fresh_share(self) -> float | None:
        """Of the time that is known."""
        return self.fresh / known if (known := self.fresh + self.stale) else None

    @property
    def mean_recovery(self) -> int | None:
        return self.recovering // self.recoveries if self.recoveries else None

    def meets(self, objective: float) -> bool | None:
        """None where the answer depends on the unknown time."""
        needed = objective * (self.fresh + self.stale + self.unknown)
        if self.fresh + self.unknown < needed:
            return False
        return True if self.fresh and self.fresh >= needed else None


def uptime(spans: Iterable[Span], muted: Sequence[Stretch], period: Stretch) -> Uptime:
    """Both lists are in order, without overlaps. An outage lasts until fresh data is seen."""
    start, end = period
    fresh = stale = maintenance = outages = recoveries = recovering = 0
    began: datetime | None = None
    is_counted = False
    for span in spans:
        part = max(span.since, start), min(span.until, end)
        length, in_mutes = _seconds(*part), _overlap(part, muted)
        maintenance += in_mutes if span.state != "FRESH" else 0
        if span.state == "STALE":
            began, stale = began or span.since, stale + length - in_mutes
            outages += length > in_mutes and not is_counted
            is_counted |= length > in_mutes
        elif span.state == "FRESH" and span.since <= end:
            fresh += length
            if began and is_counted:
                recoveries, recovering = recoveries + 1, recovering + _seconds(began, span.since)
            began, is_counted = None, False
    unknown = _seconds(start, end) - fresh - stale - maintenance
    return Uptime(fresh, stale, unknown, maintenance, outages, recoveries, recovering)


def merged(stretches: Iterable[Stretch]) -> Iterator[Stretch]:
    """In order, with those that touch made one."""
    current = None
    for start, end in sorted(stretches):
        if current and start <= current[1]:
            current = current[0], max(current[1], end)
            continue
        if current:
            yield current
        current = start, end
    if current:
        yield current


def _overlap(stretch: Stretch, others: Iterable[Stretch]) -> int:
    return sum(_seconds(max(stretch[0], start), min(stretch[1], end)) for start, end in others)


def _seconds(start: datetime, end: datetime) -> int:
    return max(int(end.timestamp()) - int(start.timestamp()), 0)
