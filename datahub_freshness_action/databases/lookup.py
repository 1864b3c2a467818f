"""Finds the table that a URN means, its columns, and the definitions of views."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.databases.errors import (
    DENIED,
    LOOKUP_TOO_SLOW,
    MISSING_TABLE,
    TIMEOUTS,
    Fault,
    QueryError,
)
from datahub_freshness_action.databases.isolation import Result, Results, isolating, or_error
from datahub_freshness_action.databases.readings import Unreadable
from datahub_freshness_action.databases.schema import Column, Found, Spelled, Table, possible_tables

if TYPE_CHECKING:
    from datahub_freshness_action.databases.session import Session

Tables = dict[str, Found | Unreadable | QueryError]


class Lookup:
    """By SQL on the system catalog. An engine with a cheaper way has a subclass."""

    def __init__(self, session: "Session") -> None:
        self._session, self._engine = session, session.engine
        self._is_checked = False

    def tables(self, names: Collection[str], optional: Container[str] = ()) -> Tables:
        """An answer for each dotted name.

        An `optional` table need not exist, so it is not worth a list of all the tables.
        """
        answers = self._described(names)
        missing = [name for name in names if answers[name] == MISSING_TABLE.answer]
        if all(name in optional for name in missing):
            return answers
        spellings = {}
        for name, table in self._respelled(missing):
            if isinstance(table, Unreadable):
                answers[name] = table
            elif table != name:
                spellings[name] = table
        respelled = self._described(set(spellings.values()))
        return answers | {name: respelled[spelling] for name, spelling in spellings.items()}

    def views(self, tables: Sequence[Table]) -> Sequence[Sequence[Any]]:
        """The rows of `Engine.views_sql`."""
        return self._session.fetch_if_allowed(self._engine.views_sql(tables))

    def may_have_table(self, table: Table) -> bool:
        """In any schema. A warehouse is not asked, since it lists them slowly or for money."""
        if self._engine.is_warehouse or self._ask(self._engine.namesakes_sql(table.name.lower())):
            return True
        # Most engines list no table on which our login has no grant.
        sql = f"SELECT 1 FROM {self._session.quote(*table)} WHERE 1 = 0"
        answer = or_error(self._session.fetch, sql, self._session.limits)
        return isinstance(answer, QueryError) and answer.fault is DENIED

    def check_database(self) -> None:
        """Raises a fault of the whole database, if it fails a query that reads no table."""
        for_whole_database(
            lambda: self._session.fetch(self._engine.check_sql(), self._session.limits)
        )

    def _respelled(self, names: Sequence[str]) -> Iterator[tuple[str, str | Unreadable]]:
        schemas = {(table.schema or "").lower() for table in self._possible(names)}
        sql = self._engine.spellings_sql(sorted(schemas))
        if sql is None:
            yield from ((name, name.lower()) for name in names)
            return
        tables = map(Table._make, self._ask(sql))
        spelled = Spelled(tables, case_sensitive=self._engine.case_sensitive)
        for name in names:
            table = spelled.meant_by(name)
            yield name, table.dotted if isinstance(table, Table) else table

    def _described(self, names: Collection[str]) -> Tables:
        # Describing a broken view can fail, and must not take the other tables with it.
        return dict(isolating(list(names), self._describe)) if names else {}

    def _describe(self, names: Sequence[str]) -> Results:
        columns = defaultdict(list)
        for tables in self._in_statements(self._possible(names)):
            for schema, name, column, kind, *traits in self._ask(self._engine.columns_sql(tables)):
                described = Column(
                    column, self._engine.kind_of(kind), traits[0] if traits else 0, kind
                )
                columns[schema, name].append(described)
        spelled = Spelled(map(Table._make, columns))
        for name in names:
            only = spelled.exactly(name)
            yield name, Found(only, columns[only]) if isinstance(only, Table) else only

    def _possible(self, names: Sequence[str]) -> list[Table]:
        has_schemas = self._engine.has_schemas
        return sorted({t for name in names for t in possible_tables(name, has_schemas=has_schemas)})

    def _in_statements(self, tables: list[Table]) -> list[list[Table]]:
        if (most := self._engine.tables_per_lookup) is None:
            return [tables]
        by_schema = defaultdict(list)
        for table in tables:
            by_schema[table.schema].append(table)
        return [piece for each in by_schema.values() for piece in slices(each, most)]

    def _ask(self, sql: str) -> list[Sequence[Any]]:
        try:
            return self._session.fetch(sql, self._session.limits)
        except QueryError as failed:
            raise self._blamed(failed) from None

    def _blamed(self, failed: QueryError) -> QueryError:
        """A fault that is no one table's must not be met again for each."""
        if failed.fault in TIMEOUTS:
            return QueryError(LOOKUP_TOO_SLOW, failed.cause)
        if not (failed.fault.whole_database or self._is_checked):
            self.check_database()
            self._is_checked = True
        return failed


def for_whole_database(call: Callable[[], Result]) -> Result:
    """Makes a call that concerns no one table, so that any failure is the whole database's."""
    result = or_error(call)
    if not isinstance(result, QueryError):
        return result
    detail = "The database would describe none of its tables. `explain` shows its message."
    reason = "denied" if result.fault.reason == "denied" else "query_failed"
    raise QueryError(Fault(reason, detail, whole_database=True), result.cause)
