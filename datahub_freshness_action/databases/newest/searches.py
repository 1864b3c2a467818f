"""How the newest time in a column is found, for each way of storing it.

A search is a generator that yields the queries it needs and is sent their results. It does no I/O,
so the queries of many tables can share a round trip.
"""

from calendar import monthrange
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any

from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.databases.clock_column import period_named, reads_as_time
from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.newest.groups import Groups, per_group_sql
from datahub_freshness_action.databases.newest.hidden_views import HiddenView
from datahub_freshness_action.databases.newest.queries import (
    ColumnSql,
    Query,
    Steps,
    Target,
)
from datahub_freshness_action.databases.newest.short_loads import (
    Order,
    ShortLoadSearch,
    ends_a_load,
)
from datahub_freshness_action.databases.parsing.time_text import parse_time
from datahub_freshness_action.databases.parsing.values import (
    EARLIEST,
    UNITS,
    CellReader,
    NewestTimes,
    Number,
    Unit,
    unit_of,
)
from datahub_freshness_action.databases.readings import (
    CLOCK_SKEW,
    FEWEST_IN_A_LOAD,
    Group,
    Reading,
    Unreadable,
)
from datahub_freshness_action.databases.schema import Kind

_DAY = timedelta(days=1)
_START_OF_TIME = datetime.combine(EARLIEST, time.min, UTC)
_LONGEST_TIME_TEXT = 64
_TIME_KINDS = (Kind.INSTANT, Kind.ZONELESS, Kind.DATE)


class Search:
    def __init__(self, target: Target, engine: Engine, now: datetime) -> None:
        self.target = target
        self._engine = engine
        self._sql = ColumnSql(target, engine)
        self._column = target.column_sql
        self._inferred = not target.probe.columns
        self._now = now
        self._times = NewestTimes(target.zone, horizon=now + CLOCK_SKEW)
        self._nth = target.probe.nth_newest
        self._groups: tuple[Group, ...] = ()
        self._unit: Unit | None = None
        """That of the numbers among which the newest time was found."""
        self.tenth: datetime | None = None
        """The time of the tenth newest row, if it was read and lies in the past."""

    def steps(self) -> Steps:
        kind = self.target.column.kind
        if kind is Kind.OTHER:
            return self._unparseable()
        if self.target.probe.format and kind not in _TIME_KINDS:
            return (yield from self._in_format())
        if period := self.target.probe.period:
            largest, tenth = yield from self._sql.largest_and_nth(FEWEST_IN_A_LOAD)
        else:
            largest, tenth = (yield self._sql.aggregate("max")), None
        reading = yield from self._newest(largest)
        if not period or isinstance(reading, Unreadable):
            return reading
        if tenth is not None:
            reading = yield from self._with_short_load(reading, tenth, period)
        return self._until_its_period_ends(reading, period)

    def _until_its_period_ends(self, reading: Reading, cadence: timedelta) -> Reading:
        """A roll-up stores a week or a month as its first day, and often a day as its midnight."""
        if reading.short_load or reading.groups or not (period := period_named(reading.column)):
            return reading
        local = reading.newest.astimezone(self.target.zone)
        first = reading.day or (local.date() if local.time() == time.min else None)
        if first is None or cadence < _DAY:
            return reading
        days = 1
        if period == "week" and cadence >= 7 * _DAY:
            days = 7
        elif period == "month" and cadence >= 28 * _DAY and first.day == 1:
            days = monthrange(first.year, first.month)[1]
        end = datetime.combine(first + days * _DAY, time.min, self.target.zone).astimezone(UTC)
        return replace(reading, newest=end, day=first, second_pass=None)

    def _newest(self, largest: object) -> Steps:
        if largest is None:
            return (yield from self._why_nothing())
        if self.target.column.kind in _TIME_KINDS:
            return (yield from self._among_times(largest))
        # Where one column holds both, text sorts above numbers.
        if isinstance(largest, Number):
            return (yield from self._among_numbers(largest))
        return (yield from self._among_texts())

    def _with_short_load(
        self, reading: Reading, tenth: object, period: timedelta
    ) -> Generator[Query, Any, Reading]:
        self.tenth = None if reading.nearest_future else self._instant(tenth)
        if self.tenth and ends_a_load(reading.newest, self.tenth, period, self._now):
            return reading
        short_load = yield from self.short_loads(period).steps(reading.newest, self._now)
        return replace(reading, short_load=short_load)

    def short_loads(self, period: timedelta) -> ShortLoadSearch:
        """Once `steps` has found how the times are written."""
        order = Order(self._sorted_times(), self._read, self._literal)
        return ShortLoadSearch(self._sql, self._column, order, self._times, period)

    def as_hidden_view(self) -> HiddenView:
        """Once `steps` has found how the times are written."""
        pattern, sql, sorted_times = self.target.probe.format, self._sql, self._sorted_times()
        if pattern and self.target.column.kind not in _TIME_KINDS:
            largest = sql.aggregate("max").sql
            return HiddenView.of_scalar(
                largest, self._engine, pattern, self._times, is_vouched_for=False
            )

        def newest_before(instant: datetime, like: object) -> Query:
            before = f"{self._column} < {self._literal(instant, like)}"
            return sql.aggregate("max", f"{sorted_times} AND {before}")

        newest_cells = partial(sql.newest_values_and_clock, sorted_times)
        return HiddenView(newest_cells, self._instant, newest_before)

    @property
    def is_unset_sql(self) -> str:
        """NULL, or one of the usual ways to write "never" in a column that takes no NULL."""
        column, kind = self._column, self.target.column.kind
        if kind in _TIME_KINDS:
            never = f"{column} < {self._literal(_START_OF_TIME)}"
        elif kind is Kind.NUMBER:
            never = f"{column} <= 0"
        else:
            blanks = "'', '0'" if kind is Kind.TEXT else "'', 0"
            days = f"{column} >= '0000-' AND {column} < '{EARLIEST}' AND {column} LIKE '____-%'"
            never = f"{column} IN ({blanks}) OR ({days})"
        return f"({column} IS NULL OR {never})"

    def any_row(self, condition: str = "") -> Query:
        return self._sql.scalar(self._engine.any_row_sql(self._sql.source(condition)))

    def _instant(self, cell: object) -> datetime | None:
        return self._times.instant_of(self._read(cell))

    def _why_nothing(self) -> Steps:
        if (yield self.any_row()) is None:
            if self.target.probe.filter:
                detail = "No row meets the rule's `filter`. Check it, and the job that loads them."
                return Unreadable("empty_table", detail)
            return Unreadable("empty_table", "The table has no rows. Check the job that loads it.")
        return self._unreadable("all_null", "is NULL in every row. Fill it, or choose another.")

    def _among_times(self, largest: object) -> Steps:
        self._times.add(self._read(largest))
        if self._times.nearest_future and not self._inferred:
            for value in (yield from self._either_side_of_horizon()):
                self._times.add(self._read(value))
        return (yield from self._narrow())

    def _among_numbers(self, largest: Number) -> Steps:
        if not self._may_read_numbers:
            return self._unparseable()
        if unit_of(largest) is None and not self._inferred:
            # It may be a marker such as 99991231, above real times.
            ranges = " OR ".join(self._sql.between(unit.low, unit.high) for unit in UNITS)
            largest = yield self._sql.aggregate("max", ranges)
        if largest is None or (unit := unit_of(largest)) is None:
            return self._unparseable()
        smaller = yield self._sql.aggregate("max", self._sql.between(UNITS[-1].low, unit.low))
        if smaller is not None and unit_of(smaller) is not None:
            return self._unparseable()
        self._unit = unit
        return (yield from self._among_times(largest))

    def _narrow(self) -> Steps:
        """Apply `nth_newest` and `partition_by` to a column that sorts as its times do."""
        whole, keys = self._conclude(), self.target.keys_sql
        if isinstance(whole, Unreadable) or not (keys or self._nth > 1):
            return whole
        self._times, horizon = replace(self._times), self._literal(self._times.horizon)
        if keys:
            sql = per_group_sql(
                self._sql.source(),
                keys,
                self._column,
                horizon=horizon,
                nth=self._nth,
                loadable=self._sql.loadable,
            )
            if problem := (yield from self._read_rows(sql, self._read, nth=1)):
                return problem
        else:
            nth_largest = yield self._sql.nth_largest(f"{self._column} <= {horizon}")
            self._times.add(self._read(nth_largest))
        return self._conclude() if self._times.newest else self._too_few()

    def _in_format(self) -> Steps:
        if not self._may_read_numbers:
            return self._unreadable(
                "unparseable",
                "is named by the catalog and its name does not read as a time, so `format` "
                "is not tried on it. Name it with a rule's `column` instead.",
            )
        if (yield self._sql.aggregate("max")) is None:
            return (yield from self._why_nothing())
        return (yield from self._cell_by_cell(""))

    def _among_texts(self) -> Steps:
        """Offsets and separators upset the order of ISO text, but by less than a day.

        So enough past values rule out every ISO value of an earlier day, and the rest are parsed.
        """
        if self.target.keys_sql:
            return (yield from self._cell_by_cell(""))
        today = self._times.horizon.date()
        # The first bound can let in a value that turns out to be future. The second cannot.
        for bound in (today + _DAY, today - _DAY):
            self._times.add(_as_time((yield self._sql.nth_in_order(self._iso_before(bound)))))
            if self._times.newest:
                break
        if floor := self._times.newest:
            since = min((floor - _DAY / 2).date(), self._times.day or date.max)
            recent = yield from self._cell_by_cell(
                f"{self._column} < '{EARLIEST}'", f"{self._column} >= '{since}'"
            )
            if self._times.newest and self._times.newest <= floor + _DAY:
                self._unit = None
            # Rows that only look like times may have been counted on the way to the floor.
            if self._nth == 1 or (self._times.newest and self._times.newest >= floor):
                return recent
        return (yield from self._cell_by_cell(f"{self._column} IS NOT NULL"))

    def _cell_by_cell(self, *conditions: str) -> Steps:
        cell = self._column
        if self.target.column.kind is not Kind.NUMBER:
            cell = self._engine.text_start_sql(cell, _LONGEST_TIME_TEXT)
        cells = ("DISTINCT " if self._nth == 1 else "") + ", ".join([*self.target.keys_sql, cell])
        sql = " UNION ALL ".join(self._sql.select(cells, each) for each in conditions)
        reader = CellReader(self.target.probe.format, numbers=self._may_read_numbers)
        problem = yield from self._read_rows(sql, reader.read, nth=self._nth)
        self._unit = reader.unit
        return (problem or self._conclude()) if reader.trusted else self._unparseable()

    def _read_rows(
        self, sql: str, read: Callable[[Any], date | None], nth: int
    ) -> Generator[Query, Any, Unreadable | None]:
        def consume(rows: Iterable[Sequence[Any]]) -> Groups:
            groups = Groups(replace(self._times, nth=nth), width=len(self.target.keys_sql))
            groups.add_rows(rows, read)
            return groups

        groups: Groups = yield self._sql.streamed(sql, consume)
        if isinstance(found := groups.furthest_behind(), Unreadable):
            return found
        self._times, self._groups = found
        return None

    def _either_side_of_horizon(self) -> Generator[Query, Any, tuple[Any, Any]]:
        horizon = self._literal(self._times.horizon)
        before = yield self._sql.aggregate("max", f"{self._column} <= {horizon}")
        after = yield self._sql.aggregate("min", f"{self._column} > {horizon}")
        return before, after

    def _sorted_times(self) -> str:
        """A condition for the cells that sort as their times do, and are not far in the future."""
        horizon = self._times.horizon
        if self._unit or self.target.column.kind in _TIME_KINDS:
            return f"{self._column} <= {self._literal(horizon)}"
        return self._iso_before(horizon.date() + 2 * _DAY)

    def _iso_before(self, bound: date) -> str:
        return f"{self._sql.between(EARLIEST, bound)} AND {self._column} LIKE '____-__-__%'"

    def _read(self, cell: object) -> date | None:
        return self._unit.read(cell) if self._unit else _as_time(cell)

    def _literal(self, instant: datetime, like: object = None) -> str:
        """In the column's own form, so that the server's zone plays no part."""
        kind, local = self.target.column.kind, instant.astimezone(self.target.zone)
        if self._unit:
            number = self._unit.encode(local)
            return f"'{number}'" if kind is Kind.TEXT else str(number)
        if kind is Kind.INSTANT:
            return self._engine.time_literal(instant)
        if kind in _TIME_KINDS:
            zoneless = local.replace(tzinfo=None)
            return self._engine.time_literal(local.date() if kind is Kind.DATE else zoneless)
        if not isinstance(sample := _as_time(like), datetime):
            return f"'{local.date()}'"
        separator = "T" if "T" in str(like)[:11] else " "
        return f"'{instant.astimezone(sample.tzinfo or local.tzinfo):%Y-%m-%d{separator}%H:%M:%S}'"

    @property
    def _may_read_numbers(self) -> bool:
        # Any nine-digit secret is a valid epoch, and its "time" would be published.
        return not self.target.probe.named_by_catalog or reads_as_time(self.target.column.name)

    def _conclude(self) -> Reading | Unreadable:
        times = self._times
        if times.nearest_future and self._inferred:
            return self._unreadable(
                "future_values",
                "holds future times, so it may not say when rows arrive. "
                "Declare a column, or check the `timezone`.",
            )
        if times.newest:
            return Reading(
                newest=times.newest,
                column=self.target.column.name,
                chosen_as=self.target.chosen_as,
                day=times.day,
                nearest_future=times.nearest_future,
                groups=self._groups,
                second_pass=times.second_pass,
            )
        if times.is_short:
            return self._too_few()
        if times.nearest_future:
            return self._unreadable(
                "future_values", "holds only future times. Check the `timezone`, or choose another."
            )
        return self._unparseable()

    def _too_few(self) -> Unreadable:
        return self._unreadable(
            "too_few_rows", f"has fewer than {self._nth:,} past times. Lower `nth_newest`."
        )

    def _unparseable(self) -> Unreadable:
        if self.target.probe.format and self.target.column.kind not in _TIME_KINDS:
            problem = "holds values that are not real times in the rule's `format`. Correct it"
        else:
            problem = (
                "does not hold real times that can be read without guessing, such as ISO 8601 "
                "or an epoch in one unit. Zero dates do not count. "
                "Say how they are written with a rule's `format`"
            )
        return self._unreadable("unparseable", f"{problem}, or choose another column.")

    def _unreadable(self, reason: str, predicate: str) -> Unreadable:
        return Unreadable(reason, f"Column {quoted(self.target.column.name)} {predicate}")


def _as_time(value: object) -> date | None:
    return value if isinstance(value, date) else parse_time(str(value).strip())
