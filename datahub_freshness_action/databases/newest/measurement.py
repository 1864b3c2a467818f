"""One measurement on an open session: from the tables that were found to an answer for each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from zoneinfo import ZoneInfo

from datahub_freshness_action.common.times import parse_zone
from datahub_freshness_action.databases.clock_column import Clock, choose_clock
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.errors import HIDDEN_ROWS, SEVERAL_COLUMNS, QueryError
from datahub_freshness_action.databases.isolation import or_error
from datahub_freshness_action.databases.lookup import Tables
from datahub_freshness_action.databases.newest.arrivals import by_history
from datahub_freshness_action.databases.newest.changes import by_change_or_creation, where_unset
from datahub_freshness_action.databases.newest.hidden_rows import (
    FOR_WANT_OF_ROWS,
    Selection,
    with_doubts,
)
from datahub_freshness_action.databases.newest.hidden_views import HiddenView, shared_pause
from datahub_freshness_action.databases.newest.moving_clocks import (
    MOVING_CLOCK,
    Source,
    Traced,
    moves,
    trace,
)
from datahub_freshness_action.databases.newest.queries import (
    Scalar,
    Steps,
    StreamedQuery,
    Target,
)
from datahub_freshness_action.databases.newest.rule_sql import blamed, enclosed, refusal
from datahub_freshness_action.databases.newest.searches import Search
from datahub_freshness_action.databases.newest.statements import run_searches
from datahub_freshness_action.databases.parsing.values import CellReader, NewestTimes
from datahub_freshness_action.databases.readings import (
    CLOCK_SKEW,
    ClockName,
    Probe,
    Reading,
    Replica,
    Unreadable,
    WriteCount,
)
from datahub_freshness_action.databases.schema import Found, Table, Trait, choose_keys
from datahub_freshness_action.databases.session import Session


def by_query(
    query: str, pattern: str | None, engine: Engine, zone: ZoneInfo, now: datetime
) -> Steps:
    # As a subquery it cannot be a command, such as one that copies the database to a file.
    sql = engine.one_value_sql(enclosed(query))
    rows = yield StreamedQuery(sql, lambda rows: list(islice(rows, 2)))
    if len(rows) > 1:
        return Unreadable(
            "invalid_query", "The rule's `query` returns several rows. Have it return one."
        )
    if rows and len(rows[0]) > 1:
        return SEVERAL_COLUMNS.answer
    if not rows or rows[0][0] is None:
        return Unreadable(
            "no_value",
            f"The rule's `query` returns {'NULL' if rows else 'no row'}. "
            "Check the query, and the job that loads what it reads.",
        )
    times = NewestTimes(zone, now + CLOCK_SKEW)
    times.add(CellReader(pattern).read(rows[0][0]))
    if times.newest:
        return Reading(times.newest, column="", day=times.day, second_pass=times.second_pass)
    if times.nearest_future:
        return Unreadable(
            "future_values",
            "The rule's `query` returns a future time. "
            "Check the `timezone`, or have the query leave such times out.",
        )
    return Unreadable(
        "unparseable",
        "The rule's `query` returns no real time that can be read without guessing. "
        "Have it return a timestamp, or check the rule's `format`.",
    )


def by_table_metadata(table: Table, clock: ClockName, engine: Engine, now: datetime) -> Steps:
    """The `changes` clock takes the engine's counters where it has no time to give."""

    def lacking(reason: str, cause: str) -> Unreadable:
        return Unreadable(reason, f"Its clock is `{clock}`, and {cause}. Use another clock.")

    if clock == "changes" and engine.counts_writes:
        if (count := (yield Scalar(engine.write_count_sql(table)))) is None:
            return lacking("unsupported_clock", "a view or a standby counts no writes")
        rows, table_id, reset_id = count.split()
        return Reading(now, column="", write_count=WriteCount(int(rows), table_id, reset_id))
    if (sql := engine.last_modified_sql(table)) is None:
        return lacking("unsupported_clock", "this kind of database keeps no such time")
    times = NewestTimes(ZoneInfo("UTC"), now + CLOCK_SKEW)
    times.add(CellReader(None).read((yield Scalar(sql))))
    if times.newest:
        return Reading(times.newest, column="")
    if times.nearest_future:
        return lacking("future_values", "the time that the database gives is in the future")
    return lacking("no_value", "the database does not know when this table last changed")


Requests = Mapping[str, tuple[str, Probe]]
"""By URN: the table's dotted name, and how to read it."""
Outcome = Reading | Unreadable | QueryError


class Measurement:
    def __init__(
        self, session: Session, config: DatabaseConfig, tables: Tables, now: datetime
    ) -> None:
        self._session, self._config, self._tables, self._now = session, config, tables, now
        self._computed: dict[str, Source] = {}
        """By URN: the clocks that may be the database's own."""
        self._selections: dict[str, Selection] = {}
        """By URN, where the engine is to be asked about hidden rows."""
        self._as_hidden_view: dict[str, Callable[[], HiddenView]] = {}

    def outcomes(self, requests: Requests) -> Iterator[tuple[str, Outcome]]:
        """A fault of the whole database is raised."""
        searches = {}
        for urn, (name, probe) in requests.items():
            if isinstance(plan := self._plan(urn, name, probe), Unreadable | QueryError):
                yield urn, plan
            else:
                searches[urn] = plan
        # Before the tables are read, since it may catch up meanwhile.
        replica = self._replica() if searches else None
        self._session.is_behind = replica is not None
        unchecked: dict[str, Reading | Unreadable] = {}
        for urn, found in run_searches(self._session, searches):
            outcome = self._in_context(found, *requests[urn], replica)
            if urn in self._selections:
                outcome = self._with_doubts(outcome, requests[urn][1], self._selections[urn])
                outcome = self._again_on_replica(outcome, urn, *requests[urn])
            if (
                urn in self._computed
                and not isinstance(outcome, QueryError)
                and _has_a_time(outcome)
            ):
                unchecked[urn] = outcome
            else:
                yield urn, outcome
        traces = trace(self._session, {urn: self._computed[urn] for urn in unchecked})
        hidden, pause = {}, shared_pause()
        for urn, answer in unchecked.items():
            outcome = self._unless_moving(answer, self._computed[urn], traced := traces[urn])
            if isinstance(outcome, Reading) and isinstance(traced, Traced) and traced.is_hidden:
                period = requests[urn][1].period
                hidden[urn] = self._as_hidden_view[urn]().steps(outcome, period, self._now, pause)
            else:
                yield urn, outcome
        for urn, outcome in run_searches(self._session, hidden):
            if not isinstance(outcome, QueryError):
                sql = ";\n".join(filter(None, [unchecked[urn].sql, outcome.sql]))
                outcome = replace(outcome, sql=sql)
            yield urn, outcome

    def _plan(self, urn: str, name: str, probe: Probe) -> Steps | Unreadable | QueryError:
        session, found = self._session, self._tables[name]
        if probe.clock != "column":
            if isinstance(found, Found):
                return by_table_metadata(found.table, probe.clock, session.engine, self._now)
            return found
        if refused := refusal(probe):
            return refused
        try:
            zone = parse_zone(probe.timezone or self._config.timezone)
        except ValueError as error:
            return Unreadable("invalid_timezone", f"{error}.")
        if probe.query:
            schema = name.partition(".")[0] if session.engine.has_schemas else None
            self._computed[urn] = Source(Table(schema, name), query=probe.query)
            if session.engine.tells_of_hidden_rows:
                self._selections[urn] = Selection(session, probe, Table(schema, name))
            self._as_hidden_view[urn] = partial(
                HiddenView.of_scalar,
                f"SELECT {enclosed(probe.query)}",
                session.engine,
                probe.format,
                NewestTimes(zone, self._now + CLOCK_SKEW),
                is_vouched_for=True,
            )
            return by_query(probe.query, probe.format, session.engine, zone, self._now)
        if not isinstance(found, Found):
            return found
        if probe.wants_history:
            # A budget is charged in advance, for one column.
            is_frugal = self._config.daily_budget is not None
            return by_history(session, found, probe, zone, self._now, is_frugal=is_frugal)
        return self._by_column(urn, found, probe, zone)

    def _by_column(
        self, urn: str, found: Found, probe: Probe, zone: ZoneInfo
    ) -> Steps | Unreadable:
        session = self._session
        if not isinstance(clock := choose_clock(found.columns, probe), Clock):
            return clock
        if isinstance(keys := choose_keys(found.columns, probe), Unreadable):
            return keys
        column, keys_sql = clock.column, tuple(session.quote(key.name) for key in keys)
        if session.engine.tells_of_hidden_rows:
            is_view = column.has(Trait.COMPUTED)
            self._selections[urn] = Selection(session, probe, found.table, column.name, is_view)
        table_sql, column_sql = session.quote(*found.table), session.quote(column.name)
        target = Target(table_sql, column_sql, column, probe, zone, keys_sql, clock.chosen_as)
        search = Search(target, session.engine, self._now)
        self._note_clock(urn, found.table, search)
        if (creation := clock.creation) is None or keys or probe.nth_newest > 1:
            return search.steps()
        other = Target(table_sql, session.quote(creation.name), creation, probe, zone)
        other = replace(other, chosen_as="the time of creation, in rows with no later time")
        second = Search(where_unset(other, search), session.engine, self._now)
        return self._by_either(urn, found.table, search, second)

    def _by_either(self, urn: str, table: Table, first: Search, second: Search) -> Steps:
        answer = yield from by_change_or_creation(first, second, self._now)
        if isinstance(answer, Reading) and answer.column == second.target.column.name:
            self._note_clock(urn, table, second)
        return answer

    def _note_clock(self, urn: str, table: Table, search: Search) -> None:
        """If its column is computed, the answer is checked for the database's own clock."""
        column = search.target.column
        if column.has(Trait.COMPUTED):
            self._computed[urn] = Source(table, column.name, is_local=search.target.is_local)
            self._as_hidden_view[urn] = search.as_hidden_view
        else:
            self._computed.pop(urn, None)

    def _replica(self) -> Replica | None:
        """The lookup tells whether to ask, unless it found no table."""
        found = next((each for each in self._tables.values() if isinstance(each, Found)), None)
        if found and not found.has(Trait.ON_REPLICA):
            return None
        return next(iter(self._session.lagging_replicas(self._now, is_suspected=bool(found))), None)

    def _in_context(
        self, outcome: Outcome, name: str, probe: Probe, replica: Replica | None
    ) -> Outcome:
        """Adds what is known of rows that our login or our server cannot see."""
        found = self._tables[name]
        if isinstance(outcome, QueryError):
            return blamed(probe, outcome, has_table=isinstance(found, Found))
        has_policy = (
            isinstance(found, Found)
            and found.has(Trait.ROW_POLICY)
            and _reads(probe, found)
            and not self._config.sees_every_row
        )
        if isinstance(outcome, Unreadable):
            is_hidden = has_policy and outcome.reason in FOR_WANT_OF_ROWS
            return replace(HIDDEN_ROWS.answer, sql=outcome.sql) if is_hidden else outcome
        if has_policy or replica:
            return replace(outcome, has_row_policy=has_policy, replica=replica)
        return outcome

    def _with_doubts(self, outcome: Outcome, probe: Probe, selection: Selection) -> Outcome:
        if isinstance(outcome, QueryError):
            return outcome
        return or_error(with_doubts, outcome, probe, selection, self._session, self._now)

    def _again_on_replica(self, first: Outcome, urn: str, name: str, probe: Probe) -> Outcome:
        """Its lag was asked after the reading, and it may have caught up in between."""
        if not (isinstance(first, Reading) and first.replica and first.replica.replayed_until):
            return first
        if isinstance(plan := self._plan(urn, name, probe), Unreadable | QueryError):
            return plan
        [(_, found)] = run_searches(self._session, {urn: plan})
        second = self._in_context(found, name, probe, first.replica)
        if isinstance(second, Reading):
            return replace(second, has_row_policy=first.has_row_policy)
        return second

    def _unless_moving(
        self, answer: Reading | Unreadable, source: Source, traced: Traced | QueryError
    ) -> Outcome:
        if isinstance(traced, QueryError):
            return traced
        is_moving = or_error(moves, self._session, source, traced, answer, self._now)
        if isinstance(is_moving, QueryError):
            return is_moving
        return replace(MOVING_CLOCK, sql=answer.sql) if is_moving else answer


def _has_a_time(answer: Reading | Unreadable) -> bool:
    return isinstance(answer, Reading) or answer.reason == "future_values"


def _reads(probe: Probe, found: Found) -> bool:
    return probe.query is None or found.table.name.lower() in probe.query.lower()
