"""Reads when a table's rows arrived: the newest value of each ten minutes, in one grouped query.

A column takes at most `QUERIES_FOR_A_HISTORY` queries, and each gives a bounded number of rows.
"""

from collections.abc import Generator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from datahub_freshness_action.databases.clock_column import (
    Clock,
    candidates,
    choose_clock,
    reads_as_time,
)
from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.newest.queries import (
    ColumnSql,
    Query,
    Steps,
    Target,
)
from datahub_freshness_action.databases.parsing.time_text import parse_time
from datahub_freshness_action.databases.parsing.values import (
    EARLIEST,
    NewestTimes,
    Unit,
    as_number,
    unit_of,
)
from datahub_freshness_action.databases.readings import (
    CLOCK_SKEW,
    MOST_STRAYS,
    PLAIN_VIEW,
    SLOT,
    Arrivals,
    Probe,
    Reading,
    Unreadable,
)
from datahub_freshness_action.databases.schema import Found, Kind, Trait
from datahub_freshness_action.databases.session import Session

MOST_SLOTS = 2_500
"""Over two weeks, however many rows there are."""
_MOST_COLUMNS = 12
_DAY = timedelta(days=1)
_RECENT, _LONGEST = 56 * _DAY, 600 * _DAY
_DAYS_THAT_SUFFICE = 14
_TYPED = (Kind.INSTANT, Kind.ZONELESS, Kind.DATE)
_ISO_SLOT = len("2026-03-10 06:4")
_PARTITION = Unreadable("partition", "It is a partition, so its parent table is measured instead.")
_NO_TIMES = Unreadable("no_column", "No column holds ISO 8601 times, dates or epochs.")


def by_history(
    session: Session, found: Found, probe: Probe, zone: ZoneInfo, now: datetime, *, is_frugal: bool
) -> Steps:
    """Reads the column that a reading would choose or, if it cannot choose, every candidate."""
    if found.has(Trait.PARTITION):
        return _PARTITION
    if probe.only_if_materialized and not found.has(Trait.MATERIALIZED):
        return PLAIN_VIEW
    clock = choose_clock(found.columns, probe)
    if isinstance(clock, Clock):
        columns = [clock.column]
    else:
        columns = candidates(found.columns)
        if probe.columns or is_frugal or not 0 < len(columns) <= _MOST_COLUMNS:
            return clock
    arrivals = {}
    for column in columns:
        target = Target(
            session.quote(*found.table), session.quote(column.name), column, probe, zone
        )
        if history := (yield from _History(target, session.engine, now).steps()):
            arrivals[column.name] = history
    if not arrivals:
        return _NO_TIMES
    chosen_as = clock.chosen_as if isinstance(clock, Clock) else ""
    return Reading(now, column="", chosen_as=chosen_as, arrivals=arrivals)


class _History:
    def __init__(self, target: Target, engine: Engine, now: datetime) -> None:
        self._target, self._engine, self._sql = target, engine, ColumnSql(target, engine)
        self._column, self._kind = target.column_sql, target.column.kind
        self._times = NewestTimes(target.zone, now + CLOCK_SKEW)
        self._unit: Unit | None = None

    def steps(self) -> Generator[Query, Any, Arrivals | None]:
        """None if the column holds no times."""
        if self._kind is Kind.OTHER:
            return None
        cells = yield self._sql.newest_values(self._may_be_a_time(), MOST_STRAYS + 1)
        self._unit = self._unit_of(cells)
        values = list(filter(None, map(self._decode, cells)))
        past = [value for value in values if self._times.instant_of(value)]
        future = sum(value.year >= EARLIEST.year for value in values) - len(past)
        if not past:
            return Arrivals((), future_values=future) if future else None
        newest, is_date = past[0], not any(isinstance(each, datetime) for each in past)
        times = yield from self._slots(newest, _RECENT)
        if len({each.date() for each in times}) < _DAYS_THAT_SUFFICE:
            times = yield from self._slots(newest, _LONGEST)
        return Arrivals(times, is_date, future)

    def _may_be_a_time(self) -> str:
        if self._kind in (*_TYPED, Kind.NUMBER):
            return f"{self._column} IS NOT NULL"
        # Leaves out words such as N/A, which sort above digits. SQLite sorts numbers below text.
        return f"{self._column} < '3000-'"

    def _unit_of(self, cells: Sequence[object]) -> Unit | None:
        # Any nine-digit secret is a valid epoch, and its "time" would be shown.
        is_secret = self._target.probe.named_by_catalog and not reads_as_time(
            self._target.column.name
        )
        if self._kind in _TYPED or is_secret:
            return None
        return next(filter(None, (unit_of(as_number(cell)) for cell in cells)), None)

    def _decode(self, cell: object) -> date | None:
        if self._unit:
            return self._unit.read(cell)
        if isinstance(cell, date):
            return cell
        return None if self._kind is Kind.NUMBER else parse_time(str(cell).strip())

    def _slots(
        self, newest: date, length: timedelta
    ) -> Generator[Query, Any, tuple[datetime, ...]]:
        day = date(newest.year, newest.month, newest.day)
        low, high = self._literal(day - length), self._literal(day + 2 * _DAY)
        within = f"{self._column} >= {low} AND {self._column} < {high}"
        cells = yield self._slots_query(within)
        instants = (self._times.instant_of(self._decode(cell)) for cell in cells)
        return tuple(sorted(set(filter(None, instants))))

    def _slots_query(self, within: str) -> Query:
        engine, sql = self._engine, self._sql
        newest = engine.aggregate_sql("max", self._column)

        def grouped(cell: str) -> str:
            groups = f"{sql.select(f'{cell} AS newest_cell', within)} GROUP BY {self._slot_sql()}"
            return engine.first_rows_sql(groups, f"{newest} DESC", MOST_SLOTS)

        select = grouped(newest)
        if self._kind in _TYPED and self._target.column.has(Trait.INDEXED):
            select = engine.slots_by_index_sql(sql.select(newest, within), self._column, MOST_SLOTS)
        if as_array := sql.array(select):
            # A hundred of these would outlast the time that a shared statement gets.
            return as_array._replace(alone=True)
        return sql.streamed(grouped(sql.loadable(newest)), lambda rows: [row[0] for row in rows])

    def _slot_sql(self) -> str:
        engine, column = self._engine, self._column
        if self._kind in _TYPED:
            return engine.text_start_sql(engine.iso_text_sql(column), _ISO_SLOT)
        if self._unit is None:
            return engine.text_start_sql(column, _ISO_SLOT)
        start = datetime(2026, 1, 1, tzinfo=UTC)
        if not (size := self._unit.encode(start + SLOT) - self._unit.encode(start)):
            return column  # It holds dates.
        if self._kind is Kind.TEXT:
            digits = len(str(self._unit.high)) - len(str(int(size))) + 1
            return engine.text_start_sql(column, digits)
        return engine.functions.whole.format(f"{column} / {size}")

    def _literal(self, day: date) -> str:
        midnight = datetime.combine(day, time(), UTC)
        if self._unit:
            number = self._unit.encode(midnight)
            return f"'{number}'" if self._kind is Kind.TEXT else str(number)
        if self._kind not in _TYPED:
            return f"'{day}'"
        forms = {Kind.INSTANT: midnight, Kind.ZONELESS: midnight.replace(tzinfo=None)}
        return self._engine.time_literal(forms.get(self._kind, day))
