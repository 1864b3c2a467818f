"""Microsoft SQL Server, through pymssql, whose wheel needs no ODBC driver."""

from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines._helpers import LABEL, milliseconds, seconds
from datahub_freshness_action.databases.engines.base import (
    Connection,
    Engine,
    Functions,
    Limits,
    Rows,
)
from datahub_freshness_action.databases.readings import Replica
from datahub_freshness_action.databases.schema import Kind

if TYPE_CHECKING:
    from datahub_freshness_action.databases.newest.hidden_rows import Selection
    from datahub_freshness_action.databases.session import Session

# Any login may ask this. Editions 5 and 8 are Azure's, whose replicas have no `replica_id`.
_IS_A_SECONDARY = (
    "SELECT 1 FROM sys.databases WHERE name = DB_NAME() "
    "AND DATABASEPROPERTYEX(name, 'Updateability') = 'READ_ONLY' "
    "AND (replica_id IS NOT NULL OR is_in_standby = 1 "
    "OR is_read_only = 0 AND SERVERPROPERTY('EngineEdition') IN (5, 8))"
)
# While the primary is idle, the last commit grows old and nothing is missing. The states are
# SYNCHRONIZING and SYNCHRONIZED.
_SECONDS_BEHIND = (
    "SELECT CASE WHEN synchronization_state IN (1, 2) AND redo_queue_size = 0 "
    "AND coalesce(log_send_queue_size, 0) = 0 THEN 0 "
    "ELSE DATEDIFF(second, last_commit_time, GETDATE()) END "
    "FROM sys.dm_hadr_database_replica_states WHERE is_local = 1 AND database_id = DB_ID()"
)


class SqlServer(Engine):
    schemes = ("mssql",)
    dialect = "mssql+pymssql"
    language = "tsql"
    functions = Functions(
        text="CAST({} AS nvarchar(max))",
        exact="{} COLLATE Latin1_General_BIN2",
        length="len({})",
        matches="{} LIKE {}",
        patterns="like",
        tally="count_big({})",
        sample="SELECT TOP {rows} * FROM {table}",
    )
    extra = "mssql"
    needs_host = True
    # The timeout is the connection's, so each split of a shared statement may wait all of it.
    tables_per_statement = 10
    limits_each_statement = False
    tells_of_hidden_rows = True
    name_quotes = "[]"
    # `timestamp` is a row's version here, and `max` refuses `text`.
    kinds: ClassVar = {
        Kind.INSTANT: "datetimeoffset",
        Kind.ZONELESS: "datetime2?|smalldatetime",
        Kind.DATE: "date",
        Kind.NUMBER: "int|bigint|float|decimal|numeric",
        Kind.TEXT: "n?(var)?char",
    }
    # The driver's message starts with the error's number.
    faults: ClassVar = {
        errors.LOGIN_REFUSED: r": \(+(18456|4060),",
        errors.TABLE_LOCKED: r": \(+(1205|1222),",
        errors.TOO_SLOW: r": \(+20003,",
        errors.DENIED: r": \(+(229|230),",
        errors.MISSING_TABLE: r": \(+208,",
        errors.COLUMN_GONE: r": \(+207,",
        errors.SEVERAL_COLUMNS: r": \(+8158,",
    }

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        return {
            "login_timeout": seconds(connect_timeout),
            "timeout": seconds(limits.statement),
            "appname": LABEL,
            "encryption": "require",
            "autocommit": True,
        }

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        # In a deadlock with a load, the monitor is the one to give way.
        settings = f"SET DEADLOCK_PRIORITY LOW; SET LOCK_TIMEOUT {milliseconds(limits.lock)}"
        return super().run(connection, f"{settings}; {sql}", limits, stream=stream)

    def has_row_policy(self, session: "Session", selection: "Selection") -> bool:
        # Type 0 filters what is read. The other blocks writes.
        sql = (
            "SELECT OBJECT_SCHEMA_NAME(f.target_object_id), OBJECT_NAME(f.target_object_id) "
            "FROM sys.security_predicates f "
            "JOIN sys.security_policies p ON p.object_id = f.object_id "
            "WHERE p.is_enabled = 1 AND f.predicate_type = 0 "
            f"AND OBJECT_NAME(f.target_object_id) IN ({selection.name_literals})"
        )
        return bool(selection.own_rows(session.fetch(sql, session.limits)))

    def replica_of(
        self, session: "Session", selection: "Selection", now: datetime
    ) -> Replica | None:
        if not session.fetch_if_allowed(_IS_A_SECONDARY):
            return None
        rows = session.fetch_if_allowed(_SECONDS_BEHIND)
        if not rows or (behind := rows[0][0]) is None or behind < 0:
            return Replica(replayed_until=None)
        return Replica(now - timedelta(seconds=behind))

    def one_value_sql(self, subquery: str) -> str:
        # A derived table's column must have a name, which `max(at)` has not.
        return f"SELECT * FROM {subquery} AS answer (answer)"

    def text_literal(self, text: str) -> str:
        return "N" + super().text_literal(text)

    def time_literal(self, value: date) -> str:
        # As a `datetime`, the text would be read by the login's language, and refuse microseconds.
        if not isinstance(value, datetime):
            return f"CAST('{value}' AS date)"
        return f"CAST('{value}' AS {'datetimeoffset' if value.tzinfo else 'datetime2'})"

    def text_start_sql(self, column: str, length: int) -> str:
        return f"substring({column}, 1, {length})"

    def any_row_sql(self, table: str) -> str:
        return f"SELECT TOP 1 1 FROM {table}"

    def iso_text_sql(self, column: str) -> str:
        # A cast would spell a `datetime` in the login's language.
        return f"CONVERT(varchar(40), {column}, 121)"

    def first_rows_sql(self, select: str, order: str, count: int) -> str:
        return f"{select} ORDER BY {order} OFFSET 0 ROWS FETCH NEXT {count} ROWS ONLY"

    def nth_row_sql(self, select: str, order: str, nth: int) -> str:
        return f"{select} ORDER BY {order} OFFSET {nth - 1} ROWS FETCH NEXT 1 ROWS ONLY"


ENGINE = SqlServer()
