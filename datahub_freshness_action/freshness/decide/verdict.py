"""Sets what was declared beside what was measured. A verdict exists only with both."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import ClassVar

from datahub_freshness_action.common.text import counted, printable, shortened
from datahub_freshness_action.common.times import format_duration, format_instant, parse_duration
from datahub_freshness_action.databases.errors import HIDDEN_ROWS
from datahub_freshness_action.databases.readings import (
    FEWEST_IN_A_LOAD,
    ORDINARY_LOAD,
    Probe,
    Reading,
    ShortLoad,
    Unreadable,
)
from datahub_freshness_action.freshness.decide.cadence import DAY, Expectation

_LONGEST_NAME = 300
_LAG_STEPS = tuple(map(parse_duration, ("5m", "1h", "6h", "1d", "2d", "7d", "30d")))


@dataclass(frozen=True, slots=True)
class Measured:
    declared: str
    data_time: datetime
    """Not capped at now: today's date stands for tonight's midnight."""
    due_at: datetime
    detail: str

    @property
    def allowance(self) -> timedelta:
        return self.due_at - self.data_time


@dataclass(frozen=True, slots=True)
class Fresh(Measured):
    state: ClassVar[str] = "FRESH"
    late_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Stale(Measured):
    state: ClassVar[str] = "STALE"
    lagging_groups: tuple[str, ...] = ()
    """Their names are cells' values: for local output only."""


@dataclass(frozen=True, slots=True)
class Unmeasured:
    state: ClassVar[str] = "UNMEASURED"
    reason: str
    detail: str
    declared: str | None = None


@dataclass(frozen=True, slots=True)
class Uncovered:
    """Asked about, but not in the catalog. Never written, since a write would create it."""

    state: ClassVar[str] = "UNCOVERED"
    reason: str
    detail: str


Verdict = Fresh | Stale | Unmeasured | Uncovered


def judge(
    expectation: Expectation, probe: Probe, reading: Reading | Unreadable, now: datetime
) -> Verdict:
    """Data is fresh until it falls due, and stale from that instant."""
    if isinstance(reading, Unreadable):
        return Unmeasured(reading.reason, reading.detail, expectation.declared)
    verdict = _judged(expectation, probe, reading, now)
    if reading.not_before and isinstance(verdict, Fresh):
        verdict = _between_two_looks(expectation, reading.not_before, reading.newest, now)
    if (doubt := expectation.doubt) and not (doubt.shows_fresh and isinstance(verdict, Fresh)):
        return Unmeasured(doubt.reason, doubt.detail)
    return verdict


def _between_two_looks(
    expectation: Expectation, earliest: datetime, latest: datetime, now: datetime
) -> Verdict:
    """A change that may have come at any time in between is fresh only if it is so at all."""
    if now >= (due_at := expectation.due_at(earliest)):
        return Unmeasured(
            "no_change_seen",
            "Its clock is `changes`, which gives no time, and no change has been seen lately. "
            "The Action sees the next one, or calls it stale if none comes in time.",
            str(expectation),
        )
    times = f"{format_instant(earliest)} and {format_instant(latest)}"
    evidence = f"By the changes clock, rows were last written between {times}."
    return Fresh(str(expectation), earliest, due_at, evidence, expectation.late_at(latest))


def _judged(expectation: Expectation, probe: Probe, reading: Reading, now: datetime) -> Verdict:
    declared = str(expectation)
    source, is_date = _source(probe, reading), reading.day is not None
    if is_date and expectation.length < DAY:
        return Unmeasured(
            "coarse_column",
            f"The {source} gives dates, which cannot show a cadence shorter than a day. "
            "Declare a column that holds times, or a longer cadence.",
            declared,
        )
    due_at = expectation.due_at(reading.newest, is_date=is_date)
    evidence = _evidence(probe, reading)
    if short := reading.short_load:
        due_at = expectation.due_at(short.last_load, is_date=is_date)
        evidence += " Its newest rows are too few to be a load."
        # Until the tenth newest is overdue too, the time allowed holds rows enough.
        if now >= due_at and now < (
            later := expectation.due_at(short.tenth_newest, is_date=is_date)
        ):
            due_at = later
    if now >= due_at:
        if doubt := _doubt(expectation, reading, due_at, now):
            return replace(doubt, declared=declared)
        if short:
            return Stale(declared, short.last_load, due_at, _short_load(probe, reading, short))
        lagging = [
            g.name for g in reading.groups if now >= expectation.due_at(g.newest, is_date=is_date)
        ]
        if lagging:
            evidence += f" {len(lagging):,} of {counted(len(reading.groups), 'group')} lag."
        return Stale(declared, reading.newest, due_at, evidence, tuple(sorted(lagging)))
    if doubt := _doubt_of_a_load(expectation, source, reading, now):
        return replace(doubt, declared=declared)
    return Fresh(declared, reading.newest, due_at, evidence, expectation.late_at(reading.newest))


def with_reported_write(verdict: Stale, reported_at: datetime | None) -> Stale:
    """A job that reports success and loads nothing is worth a sentence, and changes no verdict."""
    if reported_at is None or reported_at <= verdict.due_at:
        return verdict
    remark = "Since it fell due, a write was reported that the data does not show."
    return replace(verdict, detail=f"{verdict.detail} {remark}")


def _doubt(
    expectation: Expectation, reading: Reading, due_at: datetime, now: datetime
) -> Unmeasured | None:
    """Why data that looks overdue may not be."""
    if reading.has_row_policy:
        return Unmeasured(HIDDEN_ROWS.reason, HIDDEN_ROWS.detail)
    if reading.replica and ((until := reading.replica.replayed_until) is None or until < due_at):
        return Unmeasured(
            "replica_lag",
            f"The database is a replica that {_lag(until, now)}, so a load may not have "
            "reached it. Mend its replication, let the monitor's login see its status, "
            "or put the primary in the `url`.",
        )
    later = None if reading.short_load else reading.second_pass
    if later and now < expectation.due_at(later):
        return Unmeasured(
            "ambiguous_time",
            "Its newest time has no zone and lies in an hour that the clocks repeated, so it may "
            "or may not be overdue. This passes within the hour. Store times in UTC to avoid it.",
        )
    return None


def _doubt_of_a_load(
    expectation: Expectation, source: str, reading: Reading, now: datetime
) -> Unmeasured | None:
    """Why data that looks fresh may not be."""
    if reading.nearest_future and reading.nearest_future <= now + expectation.length:
        return Unmeasured(
            "future_values",
            f"The {source} gives times in the near future, so its recent ones prove no load. "
            "Check the time zone or, if rows are filled in ahead, declare another column.",
        )
    if reading.may_be_the_clock:
        return Unmeasured(
            "hidden_view",
            f"The {source} comes from a view whose definition the monitor cannot read, and its "
            "rows do not tell a load from the database's own clock, such as `current_date`. "
            "Let the monitor's login read the definitions (`SHOW VIEW` on MySQL, `VIEW "
            "DEFINITION` on SQL Server) or, if the time is stored, give a rule a `query` for it.",
        )
    return None


def _lag(replayed_until: datetime | None, now: datetime) -> str:
    """In wide steps, or the detail would be written again at every reading."""
    if replayed_until is None:
        return "lags by an unknown time"
    if passed := [step for step in _LAG_STEPS if now - replayed_until >= step]:
        return f"lags by at least {format_duration(passed[-1])}"
    return f"lags by under {format_duration(_LAG_STEPS[0])}"


def _short_load(probe: Probe, reading: Reading, short: ShortLoad) -> str:
    """Leaves out the newest time, or each stray row would be a write."""
    chosen_as = f" ({reading.chosen_as})" if reading.chosen_as else ""
    return (
        f"It is a short load: {_source(probe, reading)}{chosen_as} has under {FEWEST_IN_A_LOAD} "
        f"rows in the time allowed, where earlier periods ordinarily hold {ORDINARY_LOAD} or more. "
        f"The last real load ended at {format_instant(short.last_load)}."
    )


def _source(probe: Probe, reading: Reading) -> str:
    if probe.clock != "column":
        return f"{probe.clock} clock"
    column = printable(shortened(reading.column, _LONGEST_NAME))
    return "rule's query" if probe.query else f"column {column}"


def _evidence(probe: Probe, reading: Reading) -> str:
    """Names the clock. Holds no age, so that it stays the same for as long as the data does."""
    newest = reading.day.isoformat() if reading.day else format_instant(reading.newest)
    source = _source(probe, reading)
    set_aside = " Values in the future were set aside." if reading.nearest_future else ""
    if reading.not_before:
        return f"By the {source}, no row has been written since {newest}."
    if probe.clock != "column" or probe.query:
        return f"By the {source}, it was last loaded at {newest}.{set_aside}"
    qualifiers = [
        reading.chosen_as,
        "filtered" if probe.filter else "",
        f"leaving out {counted(skipped, 'newer row')}" if (skipped := probe.nth_newest - 1) else "",
        "in the group furthest behind" if reading.groups else "",
    ]
    aside = f" ({', '.join(filter(None, qualifiers))})" if any(qualifiers) else ""
    return f"The newest value of {source}{aside} is {newest}.{set_aside}"
