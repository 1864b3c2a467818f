"""MySQL and MariaDB, through PyMySQL, and the base of other servers that speak their protocol."""

from abc import abstractmethod
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines._helpers import (
    LABEL,
    SILENCE_ALLOWED,
    milliseconds,
    rows_of,
    seconds,
    traits_sql,
)
from datahub_freshness_action.databases.engines.base import (
    Connection,
    Engine,
    Functions,
    Limits,
    Rows,
)
from datahub_freshness_action.databases.readings import Replica
from datahub_freshness_action.databases.schema import Kind, Table, Trait

_IN_THIS_DATABASE = "table_schema = DATABASE()"
# Only one bit is a boolean.
_TYPE = "if(data_type = 'bit' AND numeric_precision > 1, column_type, data_type)"
_MAY_BE_A_REPLICA = "@@read_only NOT IN ('0', 'OFF') /*M! OR @@gtid_slave_pos <> '' */"
# Its place in a replica's status, on both servers. It is NULL while replication is stopped.
_SECONDS_BEHIND = 32
_FAULTS = {
    **dict.fromkeys([1044, 1045, 1130, 1698], errors.LOGIN_REFUSED),
    **dict.fromkeys([1142, 1143], errors.DENIED),
    **dict.fromkeys([1205, 1213], errors.TABLE_LOCKED),
    **dict.fromkeys([1969, 3024], errors.TOO_SLOW),
    1054: errors.COLUMN_GONE,
    1146: errors.MISSING_TABLE,
}


class Mysql(Engine):
    schemes: tuple[str, ...] = ("mysql", "mariadb")
    dialect = "mysql+pymysql"
    language = "mysql"
    functions = Functions(
        text="CAST({} AS CHAR)",
        number="({} + 0e0)",
        # Its text has only six digits.
        single="if(CAST({by_text} AS FLOAT) = {stored}, {by_text}, {stored} + 0e0)",
        is_unset="month({}) = 0",
        exact="hex({})",
        length="char_length({})",
        matches="{} REGEXP {}",
    )
    extra = "mysql"
    loggers = ("pymysql",)
    has_schemas = False
    times_out_logins = False
    logs_in_once = True
    compares_local_times = True
    name_quotes = "``"
    kinds: ClassVar = {
        Kind.INSTANT: "timestamp",
        Kind.ZONELESS: "datetime",
        Kind.DATE: "date",
        Kind.NUMBER: "int|bigint|double|decimal",
        Kind.TEXT: "(var)?char|(tiny|medium|long)?text",
    }
    tables_sql = f"SELECT NULL, table_name FROM information_schema.tables WHERE {_IN_THIS_DATABASE}"
    replica_sql: str | None = "SHOW REPLICA STATUS"

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        return {
            "connect_timeout": seconds(connect_timeout),
            "read_timeout": (limits.statement + SILENCE_ALLOWED).total_seconds(),
            "program_name": LABEL,
            "charset": "utf8mb4",
            # An open transaction would keep both its snapshot and its tables' locks.
            "autocommit": True,
            # The server's own modes could change what a backslash or a zero date means.
            "sql_mode": "",
        }

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        with _cursor(connection, stream=stream) as cursor:
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
            cursor.execute(_settings_sql(connection.get_server_info(), limits))
            cursor.execute(sql)
            yield from cursor

    def diagnose(self, error: Exception) -> errors.Fault | None:
        return _FAULTS.get(error.args[0]) if error.args else None

    def columns_sql(self, tables: Sequence[Table]) -> str:
        names = self.text_literals(table.name for table in tables)
        asked = f"{_IN_THIS_DATABASE} AND table_name IN ({names})"
        views = f"SELECT table_name FROM information_schema.views WHERE {asked}"
        return (
            f"SELECT NULL, table_name, column_name, CAST({_TYPE} AS char), "
            f"{Trait.COMPUTED:d} * (table_name IN ({views}) OR extra LIKE 'VIRTUAL%') "
            f"+ {Trait.ON_REPLICA:d} * ({_MAY_BE_A_REPLICA}) "
            f"FROM information_schema.columns WHERE {asked} ORDER BY ordinal_position"
        )

    def views_sql(self, tables: Sequence[Table]) -> str:
        asked = f"table_name IN ({self.name_literals(tables)})"
        return (
            f"SELECT table_schema, table_name, view_definition, {_IN_THIS_DATABASE} "
            f"FROM information_schema.views WHERE {asked} "
            f"UNION ALL SELECT table_schema, table_name, NULL, {_IN_THIS_DATABASE} "
            f"FROM information_schema.tables WHERE table_type <> 'VIEW' AND {asked}"
        )

    def replica_in(self, row: Sequence[Any], now: datetime) -> Replica | None:
        if (behind := row[_SECONDS_BEHIND]) is None:
            return Replica(replayed_until=None)
        return Replica(now - timedelta(seconds=behind)) if behind else None

    def text_literal(self, text: str) -> str:
        return super().text_literal(text.replace("\\", "\\\\"))

    def time_literal(self, value: date) -> str:
        # MariaDB takes no offset in a literal. The session's zone is UTC.
        if isinstance(value, datetime) and value.tzinfo:
            value = value.astimezone(UTC).replace(tzinfo=None)
        return super().time_literal(value)

    def last_modified_sql(self, table: Table) -> str:
        # Other storage engines report the time of a file.
        return (
            "SELECT UNIX_TIMESTAMP(update_time) FROM information_schema.tables "
            f"WHERE {_IN_THIS_DATABASE} AND table_name = {self.text_literal(table.name)} "
            "AND engine = 'InnoDB'"
        )


def _cursor(connection: Connection, *, stream: bool) -> Any:
    from pymysql.constants import FIELD_TYPE
    from pymysql.cursors import Cursor, SSCursor

    # The driver would load a TIMESTAMP without its zone, just like a DATETIME.
    connection.decoders[FIELD_TYPE.TIMESTAMP] = "{}Z".format
    return connection.cursor(SSCursor if stream else Cursor)


def _settings_sql(server_version: str, limits: Limits) -> str:
    """Either server may be behind either platform's name, so its version decides."""
    timeout = milliseconds(limits.statement)
    if "MariaDB" in server_version:
        own = f"max_statement_time = {timeout / 1000}"
    else:
        # From 8.0.3 on, a table's `update_time` is otherwise cached for a day.
        own = f"max_execution_time = {timeout} /*!80003 , information_schema_stats_expiry = 0 */"
    # Whole seconds only. Zero is no wait on MariaDB, and MySQL raises it to one.
    lock_wait = int(limits.lock.total_seconds())
    zone = "DEFAULT" if limits.is_local else "'+00:00'"
    return f"SET SESSION time_zone = {zone}, lock_wait_timeout = {lock_wait}, {own}"


class MysqlProtocol(Mysql):
    """A server that refuses some of MySQL's settings and system variables.

    It has no read-only session, so only the grant keeps the monitor from writing.
    """

    replica_sql = None

    @abstractmethod
    def timeout_hint(self, timeout: timedelta) -> str: ...

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        in_utc = {"init_command": "SET time_zone = '+00:00'"}
        return super().connect_args(connect_timeout, limits) | in_utc

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        hinted = f"SELECT /*+ {self.timeout_hint(limits.statement)} */"
        with _cursor(connection, stream=True) as cursor:
            cursor.execute(sql.replace("SELECT", hinted, 1))
            yield from rows_of(cursor)

    def diagnose(self, error: Exception) -> errors.Fault | None:
        # StarRocks and Doris give nearly all their errors one number.
        is_slow = "timeout" in str(error).lower() and error.args[:1] in [(1064,), (1105,), (5024,)]
        return errors.TOO_SLOW if is_slow else super().diagnose(error)

    def columns_sql(self, tables: Sequence[Table]) -> str:
        names = self.text_literals(table.name for table in tables)
        asked = f"table_schema = DATABASE() AND table_name IN ({names})"
        return (
            "SELECT NULL, table_name, column_name, lower(data_type), "
            f"{traits_sql('information_schema.tables', asked)} "
            f"FROM information_schema.columns WHERE {asked} ORDER BY ordinal_position"
        )

    def last_modified_sql(self, table: Table) -> None:  # type: ignore[override]
        return None


ENGINE = Mysql()
