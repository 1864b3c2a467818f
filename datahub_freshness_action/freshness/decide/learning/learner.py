"""From a dataset's past, to its clock and its rhythm. Never a guess."""

from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from statistics import median_high

from datahub_freshness_action.common.text import printable, shortened
from datahub_freshness_action.databases.clock_column import names_a_load, names_a_write
from datahub_freshness_action.databases.readings import (
    CATALOG_CLOCKS,
    CLOCK_SKEW,
    ClockName,
    Reading,
    Unreadable,
)
from datahub_freshness_action.freshness.decide.cadence import DAY, parse_cadence
from datahub_freshness_action.freshness.decide.learning.borrowing import borrow
from datahub_freshness_action.freshness.decide.learning.lesson import Lesson
from datahub_freshness_action.freshness.decide.learning.load_column import (
    Choice,
    choose_load_column,
)
from datahub_freshness_action.freshness.decide.learning.past import Past
from datahub_freshness_action.freshness.decide.learning.patterns import (
    WEEK,
    Declined,
    Pattern,
    find_pattern,
    gaps,
    since,
)
from datahub_freshness_action.freshness.decide.learning.review import (
    loads_at,
    loads_seen,
    replacement,
)
from datahub_freshness_action.freshness.decide.learning.sightings import pattern_of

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


def learn(past: Past, last: Lesson | None, now: datetime) -> Lesson:
    if last and last.pattern and not last.is_outdated_by(is_built=past.is_built):
        lesson = _reviewed(last, last.pattern, past)
    else:
        lesson = _Learner(past, last, now).lesson()
    is_settled = lesson.pattern or lesson.reason == "dormant" or not lesson.clock
    return replace(lesson, review_at=now + (WEEK if is_settled else DAY))


def best_clock(past: Past, now: datetime) -> Lesson:
    """For a dataset whose cadence is declared, and whose columns' names give no clock."""
    lesson, choice = Lesson(review_at=now + WEEK), _choice_in(past)
    if choice and (names_a_load(choice.column) or isinstance(choice.pattern, Pattern)):
        return replace(lesson, clock="column", column=choice.column)
    return replace(lesson, clock="run" if past.has_runs else past.cheap_clock)


def _reviewed(last: Lesson, old: Pattern, past: Past) -> Lesson:
    """The clock stays, whatever else has become possible."""
    if last.origin == "rows":
        choice = _choice_in(past)
        new = replacement(old, loads_at(choice.history.times if choice else (), past.zone))
    elif last.origin == "reports":
        new = replacement(old, loads_at(past.reports, past.zone))
    else:
        new = replacement(
            old, loads_seen(past.sightings, past.zone, is_load_time=last.is_load_time)
        )
        if new:
            return last.with_rhythm(new, "sightings", _watching(last))
    return last.with_rhythm(new, last.origin or "rows", last.source) if new else last


def _choice_in(past: Past, after: datetime | None = None) -> Choice | None:
    histories = past.rows.arrivals if isinstance(past.rows, Reading) else None
    if histories and after:
        histories = {n: replace(h, times=since(h.times, after)) for n, h in histories.items()}
    return choose_load_column(histories, past.zone) if histories else None


class _Learner:
    """For a dataset that has no rhythm yet. The most direct evidence comes first."""

    def __init__(self, past: Past, last: Lesson | None, now: datetime) -> None:
        self._past, self._last, self._now = past, last or Lesson(), now
        self._may_be_dormant = last is None or last.reason == "dormant"
        after = self._last.dormant_since and self._last.dormant_since + _TICK
        self._choice = _choice_in(past, after)
        self._reports = since(past.reports, after) if after else past.reports
        builds = find_pattern(self._reports, past.zone)
        self._builds = builds if isinstance(builds, Pattern) else None
        self._borrowed = self._by_lineage()

    def lesson(self) -> Lesson:
        rows = self._past.rows
        if isinstance(rows, Unreadable) and rows.reason not in _NO_HISTORY_IN_ROWS:
            return Lesson(reason=rows.reason, detail=rows.detail)
        found = (self._by_rows(), self._by_sightings(), self._borrowed, self._by_reports())
        lesson = next((each for each in found if each and each.pattern), None) or self._to_watch()
        lesson = replace(lesson, dormant_since=self._last.dormant_since)
        return self._unless_dormant(lesson) if self._may_be_dormant else lesson

    def _by_rows(self) -> Lesson | None:
        if (choice := self._choice) is None:
            return None
        lesson, pattern, builds = self._column(choice), choice.pattern, self._builds
        if builds and self._is_written_by_runs(choice, builds):
            return replace(lesson, is_load_time=True).with_rhythm(builds, "reports", self._reported)
        if not isinstance(pattern, Pattern) or self._past.is_built:
            return None
        # Runs that are slower than the times can only have copied them.
        if builds and self._past.has_runs and builds.length > pattern.length:
            return None
        if not (names_a_load(choice.column) or self._is_stamped_by_a_job(choice, pattern)):
            return None
        if not choice.history.is_date and _is_midnight(choice, self._past.zone):
            pattern = pattern._replace(grace=max(pattern.grace, DAY))
        lesson = replace(lesson, is_load_time=True)
        return lesson.with_rhythm(pattern, "rows", f"column {_shown(choice.column)}")

    def _is_written_by_runs(self, choice: Choice, builds: Pattern) -> bool:
        """Otherwise they only copy the times from a source."""
        is_of_last_run = -CLOCK_SKEW <= self._reports[-1] - choice.history.times[-1] < _LONGEST_RUN
        if isinstance(pattern := choice.pattern, Pattern):
            is_of_last_run &= self._past.is_built and pattern.length == builds.length
        return names_a_load(choice.column) and is_of_last_run

    def _is_stamped_by_a_job(self, choice: Choice, pattern: Pattern) -> bool:
        """Users do not write all of a day's rows in one short burst."""
        times = choice.history.times
        if not (names_a_write(choice.column) or self._past.probe.columns):
            return False
        if pattern.length < DAY or choice.history.is_date or _names_only_days(choice):
            return False
        busy = sum((gap for gap in gaps(times) if gap < DAY / 3), _NONE)
        return pattern.is_steady and busy < (times[-1] - times[0]) / 12

    def _by_sightings(self) -> Lesson | None:
        last, sightings = self._last, self._past.sightings
        pattern = pattern_of(sightings, self._past.zone, is_load_time=last.is_load_time)
        if isinstance(pattern, Declined):
            return None
        lesson = replace(last, newest=sightings[-1].known_time)
        return lesson.with_rhythm(pattern, "sightings", _watching(last))

    def _by_lineage(self) -> Lesson | None:
        """The column shows the data's age, and what feeds the table says how old that may be."""
        if (choice := self._choice) is None:
            return None
        zone, sources, is_load = self._past.zone, self._past.sources, names_a_load(choice.column)
        pause = _NONE
        if isinstance(choice.pattern, Pattern):
            pause = choice.pattern.expectation(zone).longest_wait
            # Load times cannot come from a source that is loaded less often than they show.
            sources = [
                s for s in sources if not is_load or s.expectation.longest_wait <= pause
            ] or (sources)
        elif not is_load or _has_loads(choice):
            return None
        # Unless its runs say otherwise, a table is taken to be built once a day.
        build = self._builds.expectation(zone).longest_wait if self._builds else DAY
        if not (borrowed := borrow(sources, choice.history.times[-1], pause=pause, build=build)):
            return None
        lesson = self._column(choice).with_rhythm(
            borrowed.pattern, "upstream", f"its source {borrowed.source}"
        )
        if not pause:
            return lesson.lacking(_NO_HISTORY)
        return lesson if borrowed.is_sure else lesson.lacking(_EVENT_TIME)

    def _by_reports(self) -> Lesson | None:
        past, clock = self._past, self._past.probe.clock
        if self._builds is None or (clock == "column" and not past.probe.is_default):
            return None
        # An operation may be ingested hours late, so the engine's own note is read instead.
        chosen = "run" if past.has_runs and past.rows else past.cheap_clock
        if not (best := chosen if clock == "column" else clock):
            return None
        lesson = Lesson(clock=best, is_load_time=True, newest=self._reports[-1])
        return lesson.with_rhythm(self._builds, "reports", self._reported)

    @property
    def _reported(self) -> str:
        return f"its {self._past.reported_as}s"

    def _to_watch(self) -> Lesson:
        """No rhythm is known yet. The clock that will show one soonest is read until it has."""
        past, choice = self._past, self._choice
        if choice is None:
            return self._without_a_column()
        pattern, column = choice.pattern, self._column(choice)
        lack = _EVENT_TIME if isinstance(pattern, Pattern) else pattern
        lack = lack if _has_loads(choice) else _NO_HISTORY
        if past.prefers_metadata:
            return self._watching_by(past.cheap_clock, column.newest).lacking(lack)
        if self._borrowed:
            return self._borrowed
        if isinstance(pattern, Pattern):
            source = f"the events in column {_shown(choice.column)}"
            return column.with_rhythm(pattern._replace(evidence=""), "events", source).lacking(lack)
        if past.probe.is_default and not names_a_load(choice.column) and self._other_clock:
            return self._watching_by(self._other_clock, column.newest).lacking(lack)
        return column.lacking(lack)

    def _without_a_column(self) -> Lesson:
        past, rows, last = self._past, self._past.rows, self._last
        if not past.probe.is_default:
            return self._watching_by(past.probe.clock).lacking(_NO_HISTORY)
        if isinstance(rows, Reading) and last.dormant_since and last.clock == "column":
            return last.lacking(_NO_HISTORY)
        is_slow = isinstance(rows, Unreadable) and rows.reason == "timeout"
        if clock := self._other_clock or ("column" if is_slow else None):
            return self._watching_by(clock).lacking(_NO_HISTORY)
        if isinstance(rows, Unreadable):
            return Lesson(reason=rows.reason, detail=rows.detail)
        return Lesson().lacking(_NO_HISTORY)

    @property
    def _other_clock(self) -> ClockName | None:
        return self._past.cheap_clock or ("run" if self._past.has_runs else None)

    def _watching_by(self, clock: ClockName | None, newest: datetime | None = None) -> Lesson:
        reported = self._reports[-1:] if clock in CATALOG_CLOCKS else ()
        known = filter(None, [newest, self._last.dormant_since, *reported])
        is_load_time = clock == "table_metadata"
        return Lesson(clock=clock, is_load_time=is_load_time, newest=max(known, default=None))

    def _unless_dormant(self, lesson: Lesson) -> Lesson:
        seen = [each.first_seen for each in self._past.sightings[-1:] if each.missed_at]
        if (newest := max(filter(None, [lesson.newest, *seen]), default=None)) is None:
            return lesson
        period = _NONE
        if lesson.cadence:
            period = parse_cadence(lesson.cadence).length
        elif self._choice and len(times := self._choice.history.times) > 1:
            period = median_high(gaps(times))
        if self._now - newest <= max(DORMANT_AFTER, 3 * period):
            return lesson
        silent = replace(lesson, cadence="", grace=None, origin=None, dormant_since=newest)
        return silent.lacking(_DORMANT)

    def _column(self, choice: Choice) -> Lesson:
        past, history = self._past, choice.history
        is_default = isinstance(past.rows, Reading) and past.rows.chosen_as
        # A reading does not trust a column of its own choosing that holds a future time.
        is_named = past.probe.columns or (is_default and not history.future_values)
        return Lesson(
            clock="column",
            column="" if is_named else choice.column,
            is_load_time=names_a_load(choice.column)
            and not (past.is_built or history.is_date or isinstance(choice.pattern, Pattern)),
            newest=history.times[-1],
        )


def _has_loads(choice: Choice) -> bool:
    """A table that is replaced whole holds the times of its last load alone."""
    return choice.history.times[-1] - choice.history.times[0] > DAY / 8


def _names_only_days(choice: Choice) -> bool:
    """Times that all stand on one full hour are dates, which do not show when a load landed."""
    times = {each.time() for each in choice.history.times[-7:]}
    is_full_hour = all(not (each.minute or each.second or each.microsecond) for each in times)
    return is_full_hour and len(times) <= 2 and median_high(gaps(choice.history.times)) >= DAY


def _is_midnight(choice: Choice, zone: tzinfo) -> bool:
    newest = choice.history.times[-1]
    return _names_only_days(choice) and 0 in (newest.hour, newest.astimezone(zone).hour)


def _watching(lesson: Lesson) -> str:
    if lesson.column:
        return f"watching column {_shown(lesson.column)}"
    return f"watching {'its column' if lesson.clock == 'column' else f'the {lesson.clock} clock'}"


def _shown(column: str) -> str:
    return printable(shortened(column, _LONGEST_NAME))
