"""Finds the times that come from the database's own clock, and so would be fresh for ever.

One reading cannot show this: `current_date` looks just like today's load. So the definitions of
views are followed, a level at a time, with one query for all the tables of a measurement.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from enum import IntEnum, auto
from typing import NamedTuple

from datahub_freshness_action.databases.errors import QueryError
from datahub_freshness_action.databases.isolation import Results, isolating
from datahub_freshness_action.databases.newest.rule_sql import enclosed
from datahub_freshness_action.databases.parsing.values import CellReader
from datahub_freshness_action.databases.readings import CLOCK_SKEW, Reading, Unreadable
from datahub_freshness_action.databases.schema import Table
from datahub_freshness_action.databases.session import Session

MOVING_CLOCK = Unreadable(
    "moving_clock",
    "Its time comes from the database's own clock, as `now()` does, so it shows no load. "
    "Name a column that stores the time, or give a rule a `query` that reads one.",
)
_ZONE_STEP = timedelta(minutes=15)
"""Any two zones differ by a multiple of this."""
_ROUNDING, _LONGEST_DRIFT = timedelta(milliseconds=1), timedelta(minutes=1)
"""How far a clock's value may lie before and after the start of its statement."""


class ClockMotion(IntEnum):
    NONE = auto()
    POSSIBLE = auto()
    """The clock stands in for some values, such as those that are NULL."""
    CERTAIN = auto()


class Traced(NamedTuple):
    movement: ClockMotion = ClockMotion.NONE
    altered_clocks: frozenset[str] = frozenset()
    """The SQL of each stand-in that may differ from the present time, such as `current_date`."""
    is_hidden: bool = False
    """A definition is hidden from our login, or cannot be parsed."""


class Source(NamedTuple):
    """A table's column or, with `query`, the value of a query that stands in for the table."""

    table: Table
    column: str = ""
    query: str | None = None
    is_local: bool = False
    """It was read in the server's default time zone."""


class _Step(NamedTuple):
    key: str
    table: Table
    """As a query spells it."""
    column: str | int
    home: str | None
    """The schema of the view whose query that is."""
    is_certain: bool = True
    formula: object = None
    """What the views above make of the column."""


class _View(NamedTuple):
    schema: str | None
    sql: str | None
    """None for a stored table, and empty where it is hidden."""


def trace(session: Session, sources: Mapping[str, Source]) -> dict[str, Traced | QueryError]:
    return _Trace(session).follow(sources)


def moves(
    session: Session,
    source: Source,
    traced: Traced,
    reading: Reading | Unreadable,
    now: datetime,
) -> bool:
    """Settles what the definitions leave open."""
    movement = traced.movement
    if isinstance(reading, Unreadable):
        return movement is ClockMotion.CERTAIN
    if movement is ClockMotion.POSSIBLE:
        return _is_a_stand_in(session, source, traced.altered_clocks, reading, now)
    return movement is ClockMotion.CERTAIN


class _Trace:
    def __init__(self, session: Session) -> None:
        self._session, self._lookup = session, session.engine.lookup(session)
        self._traced: dict[str, Traced] = {}
        self._views: dict[Table, _View] = {}
        self._failures: dict[str, QueryError] = {}

    def follow(self, sources: Mapping[str, Source]) -> dict[str, Traced | QueryError]:
        self._traced = dict.fromkeys(sources, Traced())
        steps, seen, failed = set[_Step](), set[_Step](), dict[str, QueryError]()
        for key, (table, column, query, _) in sources.items():
            step = _Step(key, table, 0 if query else column.lower(), table.schema)
            steps.update(self._through(_View(table.schema, query), step) if query else [step])
        # Round a cycle of views the formula grows, so it does not make a step new.
        while steps := {step for step in steps if step._replace(formula=None) not in seen}:
            seen |= {step._replace(formula=None) for step in steps}
            self._read_views({Table(s.table.schema or s.home, s.table.name) for s in steps})
            following = set[_Step]()
            for step in steps:
                if failure := self._failures.get(step.table.name):
                    failed[step.key] = failure
                elif (view := self._view_of(step)) and view.sql is not None:
                    following.update(self._through(view, step))
                elif (not view and self._session.engine.hides_views) or (
                    # It is computed and is no view, as a virtual column is.
                    step.table == sources[step.key].table and not sources[step.key].query
                ):
                    self._note_hidden(step.key)
            steps = following
        return {**self._traced, **failed}

    def _through(self, view: _View, step: _Step) -> Iterator[_Step]:
        # Imported late, since most measurements meet no view.
        from datahub_freshness_action.databases.parsing.origins import origins

        language = self._session.engine.language
        found = origins(view.sql, language, step.column) if view.sql else None
        if found is None:
            self._note_hidden(step.key)
        for origin in (each.inside(step.formula) for each in found or ()):
            is_certain = origin.is_certain and step.is_certain
            if origin.table:
                yield _Step(
                    step.key, origin.table, origin.column, view.schema, is_certain, origin.formula
                )
            elif is_certain:
                self._note(step.key, ClockMotion.CERTAIN)
            else:
                self._note(step.key, ClockMotion.POSSIBLE, origin.altered_clock_sql(language))

    def _note(self, key: str, movement: ClockMotion, altered_clock: str | None = None) -> None:
        known, clocks, is_hidden = self._traced[key]
        clocks |= {altered_clock} if altered_clock else set()
        self._traced[key] = Traced(max(known, movement), clocks, is_hidden)

    def _note_hidden(self, key: str) -> None:
        self._traced[key] = self._traced[key]._replace(is_hidden=True)

    def _view_of(self, step: _Step) -> _View | None:
        tables = [step.table, Table(step.table.schema or step.home, step.table.name)]
        spellings = (each for table in tables for each in (table, _folded(table)))
        return next((self._views[each] for each in spellings if each in self._views), None)

    def _read_views(self, tables: Collection[Table]) -> None:
        def attempt(names: Sequence[str]) -> Results:
            asked = set(names)
            rows = self._lookup.views([table for table in tables if table.name in asked])
            for schema, name, definition, is_default in rows:
                for table in [Table(schema, name), *([Table(None, name)] if is_default else [])]:
                    self._views[table] = _View(schema, definition)
                    self._views.setdefault(_folded(table), self._views[table])
            yield from ()

        self._failures.update(isolating(sorted({table.name for table in tables}), attempt))


def _is_a_stand_in(
    session: Session, source: Source, altered: Collection[str], reading: Reading, now: datetime
) -> bool:
    """Reads the newest value again beside the clock, which stands still for one statement."""
    is_present = reading.newest >= now - CLOCK_SKEW
    if not (is_present or altered):
        return False
    asked = [enclosed(_newest_sql(session, source)), session.engine.present_sql, *sorted(altered)]
    limits = session.limits._replace(is_local=source.is_local)
    rows = session.fetch_if_allowed(f"SELECT {', '.join(asked)}", limits)
    if not rows or reading.nearest_future:
        return is_present
    newest, present, *stand_ins = map(CellReader(None).read, rows[0])
    if not (newest and present):
        return is_present
    if is_present and (_lead(newest, present) + _ROUNDING) % _ZONE_STEP < _LONGEST_DRIFT:
        return True
    return any(each and not _lead(newest, each) for each in stand_ins)


def _lead(value: date, clock: date) -> timedelta:
    """With the clock cut down to whole days or whole seconds, if the value is."""
    if not isinstance(value, datetime):
        return timedelta(days=value.toordinal() - clock.toordinal())
    moment = clock if isinstance(clock, datetime) else datetime.combine(clock, time.min)
    if not value.microsecond:
        moment = moment.replace(microsecond=0)
    return value.replace(tzinfo=value.tzinfo or UTC) - moment.replace(tzinfo=moment.tzinfo or UTC)


def _newest_sql(session: Session, source: Source) -> str:
    return source.query or (
        f"SELECT max({session.quote(source.column)}) FROM {session.quote(*source.table)}"
    )


def _folded(table: Table) -> Table:
    return Table(table.schema and table.schema.lower(), table.name.lower())
