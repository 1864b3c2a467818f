"""What a search may ask of a database, and the SQL with which it asks about one column.

No query wraps the column in a function where it is compared, which would keep an index from being
used.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.newest.rule_sql import enclosed
from datahub_freshness_action.databases.readings import Probe, Reading, Unreadable
from datahub_freshness_action.databases.schema import Column, Kind, Trait

_OF_A_VIEW = Trait.COMPUTED | Trait.VIEW


class Scalar(NamedTuple):
    """A query for one value, which is sent back."""

    sql: str
    alone: bool = False
    """It holds a rule's SQL, whose stray quote or bracket must not reach another table's."""
    is_local: bool = False
    """It runs in the server's default time zone, and not in UTC."""


class Scalars(NamedTuple):
    """Queries for one value each, in one round trip. The values are sent back together."""

    parts: tuple[str, ...]
    alone: bool = False
    is_local: bool = False

    @property
    def sql(self) -> str:
        return ";\n".join(self.parts)


class StreamedQuery(NamedTuple):
    """A query for any number of rows. What `consume` makes of them is sent back."""

    sql: str
    consume: Callable[[Iterable[Sequence[Any]]], object]
    is_local: bool = False


Query = Scalar | Scalars | StreamedQuery
Steps = Generator[Query, Any, Reading | Unreadable]


@dataclass(frozen=True)
class Target:
    """A column to search. `table_sql`, `column_sql` and `keys_sql` are quoted already."""

    table_sql: str
    column_sql: str
    column: Column
    probe: Probe
    zone: ZoneInfo
    keys_sql: tuple[str, ...] = ()
    chosen_as: str = ""

    @property
    def is_local(self) -> bool:
        """A view may drop an instant's zone, as `at::date` does.

        A `timezone` other than UTC is that of the values that its users see, so we must see those.
        """
        may_be_cast = self.column.has(_OF_A_VIEW) and self.column.kind is not Kind.INSTANT
        return may_be_cast and self.zone.utcoffset(None) != timedelta(0)


class ColumnSql:
    """Each query is narrowed by the rule's `filter`."""

    def __init__(self, target: Target, engine: Engine) -> None:
        self._target = target
        self._engine = engine
        self._column = target.column_sql
        self._nth = target.probe.nth_newest
        nulls = " NULLS LAST" if target.column.has(Trait.NULLS_LAST) else ""
        self._newest_first = f"{self._column} DESC{nulls}"

    def between(self, low: int | date, high: int | date) -> str:
        mark = "'" if isinstance(low, date) else ""
        return f"{self._column} >= {mark}{low}{mark} AND {self._column} < {mark}{high}{mark}"

    def aggregate(self, function: str, condition: str = "") -> Scalar:
        aggregate = self._engine.aggregate_sql(function, self._column)
        return self.scalar(self.select(self.loadable(aggregate), condition))

    def nth_largest(self, condition: str) -> Scalar:
        return self.aggregate("max", condition) if self._nth == 1 else self.nth_in_order(condition)

    def nth_in_order(self, condition: str) -> Scalar:
        """For a condition that is not a plain range, under which MySQL's `max` reads it all."""
        return self.scalar(self._nth_row(condition, self._nth))

    def largest_and_nth(self, nth: int) -> Generator[Query, Any, tuple[Any, Any]]:
        """In one round trip and, where the engine has arrays, in one scan."""
        present = f"{self._column} IS NOT NULL"
        newest = self._first_rows(self._column, present, nth)
        if as_array := self.array(newest):
            values = yield as_array
            return values[0] if values else None, values[-1] if len(values) == nth else None
        largest, other = yield self._scalars(self.aggregate("max").sql, self._nth_row(present, nth))
        return largest, other

    def nth_rows(self, condition: str, places: Iterable[int]) -> Scalars:
        return self._scalars(*(self._nth_row(condition, nth) for nth in places))

    def newest_rows(self, condition: str, count: int) -> StreamedQuery:
        sql = self._first_rows(f"{self.loadable(self._column)} AS newest_cell", condition, count)
        return self.streamed(sql, lambda rows: [row[0] for row in rows])

    def newest_values(self, condition: str, count: int) -> Scalar | StreamedQuery:
        """As `newest_rows`, but it can share a statement where the engine has arrays."""
        as_array = self.array(self._first_rows(self._column, condition, count))
        return as_array or self.newest_rows(condition, count)

    def array(self, select: str) -> Scalar | None:
        sql = self._engine.array_sql(select, self._target.column.kind)
        return self.scalar(sql) if sql else None

    def newest_values_and_clock(self, condition: str, count: int) -> StreamedQuery:
        values = self._first_rows(f"DISTINCT {self._column}", condition, count)
        cell = f"{self.loadable(self._column)} AS newest_cell"
        sql = f"SELECT {cell}, {self._engine.present_sql} FROM ({values}) AS newest"
        return self.streamed(sql, list)

    def counts(self, conditions: Iterable[str], at_most: int) -> Scalars:
        """The order keeps a planner on the index, where it might hope to find the rows sooner."""
        firsts = (self._first_rows(self._column, each, at_most) for each in conditions)
        return self._scalars(*(f"SELECT count(*) FROM ({each}) AS counted" for each in firsts))

    def loadable(self, expression: str) -> str:
        return self._engine.result_sql(expression, self._target.column.kind)

    def scalar(self, sql: str) -> Scalar:
        return Scalar(sql, bool(self._target.probe.filter), self._target.is_local)

    def streamed(
        self, sql: str, consume: Callable[[Iterable[Sequence[Any]]], object]
    ) -> StreamedQuery:
        return StreamedQuery(sql, consume, self._target.is_local)

    def select(self, result: str, condition: str) -> str:
        return f"SELECT {result} FROM {self.source(condition)}"

    def source(self, condition: str = "") -> str:
        if rule := self._target.probe.filter:
            condition = f"{enclosed(rule)} AND ({condition})" if condition else enclosed(rule)
        return self._target.table_sql + (f" WHERE {condition}" if condition else "")

    def _first_rows(self, result: str, condition: str, count: int) -> str:
        return self._engine.first_rows_sql(
            self.select(result, condition), self._newest_first, count
        )

    def _nth_row(self, condition: str, nth: int) -> str:
        # The alias keeps ORDER BY on the stored column, and so on its index.
        select = self.select(f"{self.loadable(self._column)} AS nth_newest", condition)
        return self._engine.nth_row_sql(select, self._newest_first, nth)

    def _scalars(self, *parts: str) -> Scalars:
        return Scalars(parts, bool(self._target.probe.filter), self._target.is_local)
