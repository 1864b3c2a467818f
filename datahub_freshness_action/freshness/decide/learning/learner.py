"""From all that is known of a dataset's past, to its clock and its rhythm. Never a guess."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from statistics import median_high
from typing import NamedTuple

from datahub_freshness_action.common.text import printable, shortened
from datahub_freshness_action.common.times import format_duration
from datahub_freshness_action.databases.clock_column import names_a_load, names_a_write
from datahub_freshness_action.databases.readings import (
    CATALOG_CLOCKS,
    CLOCK_SKEW,
    ClockName,
    Probe,
    Reading,
    Unreadable,
)
from datahub_freshness_action.freshness.decide.cadence import DAY, Expectation
from datahub_freshness_action.freshness.decide.learning.lesson import Lesson, Origin
from datahub_freshness_action.freshness.decide.learning.load_column import (
    Choice,
    choose_load_column,
)
from datahub_freshness_action.freshness.decide.learning.patterns import (
    WEEK,
    Declined,
    Pattern,
    Times,
    find_pattern,
    gaps,
    rounded_up,
    since,
)
from datahub_freshness_action.freshness.decide.learning.review import (
    loads_at,
    loads_seen,
    replacement,
)
from datahub_freshness_action.freshness.decide.learning.sightings import (
    Sighting,
    pattern_of,
)

DORMANT_AFTER = 30 * DAY
_NONE, _TICK = timedelta(0), timedelta(seconds=1)
_LONGEST_RUN = timedelta(hours=1)
_NO_HISTORY_IN_ROWS = ("no_column", "ambiguous_column", "timeout")
_LONGEST_NAME = 100
_EVENT_TIME = Declined(
    "event_time",
    "Its clock is the time of its events, which does not show how often it is loaded. The Action "
    "learns that by watching it for a week or more. Or declare a cadence.",
)
_DORMANT = Declined(
    "dormant",
    f"It had been silent for over {DORMANT_AFTER.days} days and three periods when it was first "
    "seen, so no data is expected. If some is, declare a cadence.",
)
_NO_HISTORY = Declined(
    "thin_history",
    "Its rows keep no history of loads. The Action learns the cadence by watching it for a week "
    "and 6 loads. Or declare one.",
)


class Feeder(NamedTuple):
    """A dataset with a cadence, from which the one that is studied gets its rows."""

    name: str
    expectation: Expectation
    newest: datetime | None


@dataclass(frozen=True)
class Past:
    probe: Probe
    """As it is declared."""
    zone: tzinfo
    rows: Reading | Unreadable | None = None
    """The history of its columns. None if that was not read."""
    reports: Times = ()
    """The ends of its successful runs or, failing those, its reported loads."""
    reported_as: ClockName = "run"
    sightings: Sequence[Sighting] = ()
    """Of the clock that the last lesson chose."""
    sources: Sequence[Feeder] = ()
    is_built_here: bool = False
    """It is built from tables of its own database, whose load times it may only have copied."""
    cheap_clock: ClockName | None = None
    """One that reads no rows, if its engine has any."""
    is_metered: bool = False

    @property
    def prefers_metadata(self) -> bool:
        return bool(self.is_metered and self.cheap_clock and self.probe.is_default)


def learn(past: Past, last: Lesson | None, now: datetime) -> Lesson:
    if last and last.pattern and last.origin != "upstream":
        lesson = _reviewed(last, last.pattern, past)
    else:
        lesson = _Learner(past, last or Lesson(), now).lesson()
        if last and last.pattern and not (lesson.pattern and _same_clock(lesson, last)):
            lesson = last
    is_settled = lesson.pattern or lesson.reason == "dormant" or not lesson.clock
    return replace(lesson, review_at=now + (WEEK if is_settled else DAY))


def best_clock(past: Past, now: datetime) -> Lesson:
    """For a dataset whose cadence is declared, and whose columns' names give no clock."""
    lesson, choice = Lesson(review_at=now + WEEK), _choice_in(past)
    if choice and (names_a_load(choice.column) or isinstance(choice.pattern, Pattern)):
        return replace(lesson, clock="column", column=choice.column)
    if past.reports and past.reported_as == "run":
        return replace(lesson, clock="run")
    return replace(lesson, clock=past.cheap_clock)


def _choice_in(past: Past, after: datetime | None = None) -> Choice | None:
    histories = past.rows.arrivals if isinstance(past.rows, Reading) else None
    if histories and after:
        histories = {n: replace(h, times=since(h.times, after)) for n, h in histories.items()}
    return choose_load_column(histories, past.zone) if histories else None


def _same_clock(one: Lesson, other: Lesson) -> bool:
    return (one.clock, one.column) == (other.clock, other.column)


class _Learner:
    """For a dataset that has no rhythm of its own yet. The most direct evidence comes first."""

    def __init__(self, past: Past, last: Lesson, now: datetime) -> None:
        self._past, self._last, self._now = past, last, now
        after = last.dormant_since and last.dormant_since + _TICK
        self._choice = _choice_in(past, after)
        self._reports = since(past.reports, after) if after else past.reports
        self._builds = find_pattern(self._reports, past.zone)

    def lesson(self) -> Lesson:
        found = self._by_rows() or self._by_sightings() or self._by_lineage() or self._by_reports()
        lesson = found or self._to_watch()
        lesson = replace(lesson, dormant_since=self._last.dormant_since)
        return lesson if self._last.pattern else self._unless_dormant(lesson)

    def _by_rows(self) -> Lesson | None:
        choice = self._choice
        if not (choice and isinstance(pattern := choice.pattern, Pattern)):
            return None
        if self._past.is_built_here or choice.history.is_date:
            return None
        # Rows that are written in one burst a day were written by a job, and not by users.
        is_batch = pattern.is_steady and pattern.length >= DAY and _comes_in_bursts(choice)
        is_stamp = names_a_write(choice.column) or bool(self._past.probe.columns)
        if names_a_load(choice.column) or (is_batch and is_stamp):
            lesson = replace(self._column(choice), is_load_time=True)
            return _with(lesson, pattern, "rows", f"column {_shown(choice.column)}")
        return None

    def _by_sightings(self) -> Lesson | None:
        last, sightings = self._last, self._past.sightings
        pattern = pattern_of(sightings, self._past.zone, is_load_time=last.is_load_time)
        if isinstance(pattern, Declined):
            return None
        lesson = replace(last, newest=sightings[-1].known_time)
        return _with(lesson, pattern, "sightings", f"watching {_clock_of(last)}")

    def _by_lineage(self) -> Lesson | None:
        """The column shows the data's age, and what feeds the table says how old that may be."""
        if (choice := self._choice) is None:
            return None
        lesson, builds = self._column(choice), self._builds
        newest = choice.history.times[-1]
        if isinstance(builds, Pattern) and self._is_written_by_runs(choice, builds):
            lesson = replace(lesson, is_load_time=True)
            return _with(lesson, builds, "reports", f"its {self._past.reported_as}s")
        source = _nearest(self._past.sources, newest)
        if source is None or not (lesson.is_load_time or isinstance(choice.pattern, Pattern)):
            return None
        zone = self._past.zone
        # Unless its runs say otherwise, a table is taken to be built once a day.
        steps = [source.expectation.longest_wait, DAY]
        if isinstance(builds, Pattern):
            steps[1] = builds.expectation(zone).longest_wait
        if isinstance(choice.pattern, Pattern):
            steps.append(choice.pattern.expectation(zone).longest_wait)
        cadence = rounded_up(max(steps))
        grace = min(rounded_up(sum(steps, _NONE) - cadence + cadence / 4), cadence)
        pattern = Pattern(format_duration(cadence), grace, "")
        return _with(lesson, pattern, "upstream", f"its source {source.name}")

    def _is_written_by_runs(self, choice: Choice, builds: Pattern) -> bool:
        """Otherwise they only copy the times from a source."""
        is_of_last_run = -CLOCK_SKEW <= self._reports[-1] - choice.history.times[-1] < _LONGEST_RUN
        has_own_rhythm = (
            isinstance(choice.pattern, Pattern) and choice.pattern.length != builds.length
        )
        return names_a_load(choice.column) and is_of_last_run and not has_own_rhythm

    def _by_reports(self) -> Lesson | None:
        past, clock = self._past, self._reported_clock()
        if not (clock and isinstance(self._builds, Pattern)):
            return None
        lesson = Lesson(clock=clock, is_load_time=True, newest=self._reports[-1])
        return _with(lesson, self._builds, "reports", f"its {past.reported_as}s")

    def _to_watch(self) -> Lesson:
        """No rhythm is known yet. The clock that will show one soonest is read until it has."""
        past, choice, rows = self._past, self._choice, self._past.rows
        if isinstance(rows, Unreadable) and rows.reason not in _NO_HISTORY_IN_ROWS:
            return Lesson(reason=rows.reason, detail=rows.detail)
        lesson = self._column(choice) if choice else Lesson(newest=self._last.dormant_since)
        lacking = _NO_HISTORY
        if choice and isinstance(choice.pattern, Pattern):
            lacking = _EVENT_TIME
            if not past.prefers_metadata:
                spacing = choice.pattern._replace(evidence="")
                where = f"the events in column {_shown(choice.column)}"
                return _lacking(_with(lesson, spacing, "events", where), lacking)
        elif choice and isinstance(choice.pattern, Declined) and _has_loads(choice):
            lacking = choice.pattern
        if clock := self._clock_to_watch():
            reported = self._reports[-1:] if clock in CATALOG_CLOCKS else ()
            newest = max(filter(None, [lesson.newest, *reported]), default=None)
            lesson = Lesson(clock=clock, is_load_time=clock == "table_metadata", newest=newest)
        elif isinstance(rows, Unreadable):
            lacking = Declined(rows.reason, rows.detail)
        elif choice is None:
            lesson = replace(lesson, clock=self._last.clock, column=self._last.column)
        return _lacking(lesson, lacking)

    def _clock_to_watch(self) -> ClockName | None:
        """None for the column that was chosen, if any was."""
        past, choice = self._past, self._choice
        if not past.probe.is_default:
            return None if choice else past.probe.clock
        if choice and names_a_load(choice.column) and not past.prefers_metadata:
            return None
        if past.cheap_clock:
            return past.cheap_clock
        if past.reports and past.reported_as == "run":
            return "run"
        is_slow = isinstance(past.rows, Unreadable) and past.rows.reason == "timeout"
        return "column" if is_slow else None

    def _unless_dormant(self, lesson: Lesson) -> Lesson:
        seen = [each.first_seen for each in self._past.sightings[-1:] if each.missed_at]
        if (newest := max(filter(None, [lesson.newest, *seen]), default=None)) is None:
            return lesson
        period = _NONE
        if lesson.cadence:
            period = Pattern(lesson.cadence, _NONE, "").length
        elif self._choice and len(times := self._choice.history.times) > 1:
            period = median_high(gaps(times))
        if self._now - newest <= max(DORMANT_AFTER, 3 * period):
            return lesson
        return replace(
            _lacking(lesson, _DORMANT),
            cadence="",
            grace=None,
            origin=None,
            dormant_since=newest,
        )

    def _column(self, choice: Choice) -> Lesson:
        past, history = self._past, choice.history
        is_default = isinstance(past.rows, Reading) and past.rows.chosen_as
        # A reading does not trust a column of its own choosing that holds a future time.
        is_named = past.probe.columns or (is_default and not history.future_values)
        is_copied = past.is_built_here and _has_loads(choice)
        return Lesson(
            clock="column",
            column="" if is_named else choice.column,
            is_load_time=names_a_load(choice.column) and not (is_copied or history.is_date),
            newest=history.times[-1],
        )

    def _reported_clock(self) -> ClockName | None:
        """An operation may be ingested hours late, so the engine's own note is read instead."""
        past = self._past
        if past.probe.clock != "column":
            return past.probe.clock
        if not (past.probe.is_default and past.reports):
            return None
        return "run" if past.reported_as == "run" and past.rows else past.cheap_clock


def _with(lesson: Lesson, pattern: Pattern, origin: Origin, where: str) -> Lesson:
    return replace(
        lesson,
        cadence=pattern.cadence,
        grace=pattern.grace,
        origin=origin,
        evidence=f"{where}: {pattern.evidence}" if pattern.evidence else where,
        reason="",
        detail="",
    )


def _lacking(lesson: Lesson, declined: Declined) -> Lesson:
    return replace(lesson, reason=declined.reason, detail=declined.detail)


def _has_loads(choice: Choice) -> bool:
    """A table that is replaced whole holds the times of its last load alone."""
    return choice.history.times[-1] - choice.history.times[0] > DAY / 8


def _comes_in_bursts(choice: Choice) -> bool:
    times = choice.history.times
    busy = sum((gap for gap in gaps(times) if gap < DAY / 3), _NONE)
    return busy < (times[-1] - times[0]) / 12


def _nearest(sources: Sequence[Feeder], newest: datetime) -> Feeder | None:
    """The newest rows came from the source that was loaded soonest after their time."""

    def distance(source: Feeder) -> tuple[bool, timedelta, str]:
        ahead = source.newest - newest if source.newest else DAY
        # A date stands for the end of its day, which may lie after its load.
        return ahead < -DAY, abs(ahead), source.name

    return min(sources, key=distance, default=None)


def _clock_of(lesson: Lesson) -> str:
    if lesson.column:
        return f"column {_shown(lesson.column)}"
    return "its column" if lesson.clock == "column" else f"the {lesson.clock} clock"


def _shown(column: str) -> str:
    return printable(shortened(column, _LONGEST_NAME))


def _reviewed(last: Lesson, old: Pattern, past: Past) -> Lesson:
    """By the same evidence as before. The clock stays, whatever else has become possible."""
    if last.origin == "sightings":
        loads = loads_seen(past.sightings, past.zone, is_load_time=last.is_load_time)
    elif last.origin == "rows":
        choice = _choice_in(past)
        loads = loads_at(choice.history.times if choice else (), past.zone)
    else:
        loads = loads_at(past.reports, past.zone)
    if (new := replacement(old, loads)) is None:
        return last
    return _with(last, new, last.origin or "rows", last.evidence.rpartition(": ")[0])
