"""PostgreSQL, through psycopg 3."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines import _postgres_catalog
from datahub_freshness_action.databases.engines._helpers import (
    LABEL,
    cut_if_silent,
    milliseconds,
    seconds,
)
from datahub_freshness_action.databases.engines.base import (
    Connection,
    Driver,
    Engine,
    Functions,
    Limits,
    Rows,
)
from datahub_freshness_action.databases.readings import Replica
from datahub_freshness_action.databases.schema import Kind, Table
from datahub_freshness_action.databases.urls import Address

_FAULTS = {
    "42501": errors.DENIED,
    "42703": errors.COLUMN_GONE,
    "42P01": errors.MISSING_TABLE,
    "40P01": errors.TABLE_LOCKED,
    "55P03": errors.TABLE_LOCKED,
    "57014": errors.TOO_SLOW,
}
# libpq gives no SQLSTATE for a failed connection.
_LOGIN_REFUSED = re.compile(
    "authentication failed|no password supplied|pg_hba.conf|permission denied for database"
    "|not permitted to log in|role .* does not exist"
)
# libpq has no such form of the `host` option, but SQLAlchemy's URLs do.
_HOST_WITH_PORT = re.compile(r"(?P<host>[a-zA-Z0-9.-]*):(?P<port>[0-9]*)")


class PsycopgDriver(Driver):
    """Without SQLAlchemy, whose import would be a sixth of a scan of 1,000 tables."""

    def __init__(self, address: Address) -> None:
        import psycopg

        self._psycopg = psycopg
        parts = {
            "user": address.username,
            "password": address.password,
            "host": address.host,
            "port": address.port,
            "dbname": address.database,
        }
        options = dict(address.options)
        if "port" not in options and (both := _HOST_WITH_PORT.fullmatch(options.get("host", ""))):
            options |= {"host": both["host"], "port": both["port"] or str(address.port or "")}
        self.keywords = {name: part for name, part in parts.items() if part} | options

    def connect(self, keywords: Mapping[str, Any]) -> Connection:
        return self._psycopg.connect(**keywords)

    def is_disconnect(self, error: Exception, connection: Connection) -> bool:
        return isinstance(error, self._psycopg.Error) and connection.closed


class Postgres(Engine):
    schemes: tuple[str, ...] = ("postgresql", "postgres")
    language = "postgres"
    functions = Functions(pair="ROW({}, {})")
    loggers = ("psycopg",)
    # A type is known by its output function, which a domain shares with its base type.
    hides_views = False
    kinds: ClassVar = {
        Kind.INSTANT: "timestamptz_out",
        Kind.ZONELESS: "timestamp_out",
        Kind.DATE: "date_out",
        Kind.NUMBER: "int4out|int8out|float8out|numeric_out",
        Kind.TEXT: "textout|varcharout|bpcharout",
    }
    tables_sql: str | None = _postgres_catalog.TABLES_SQL
    # While the primary is idle, the last transaction grows old and nothing is missing. So a standby
    # that is connected, and has replayed all that it was sent, gives no row.
    replica_sql: str | None = (
        "SELECT pg_last_xact_replay_timestamp() WHERE pg_is_in_recovery() AND NOT EXISTS ("
        "SELECT FROM pg_catalog.pg_stat_wal_receiver "
        "WHERE pg_last_wal_replay_lsn() >= greatest(pg_last_wal_receive_lsn(), latest_end_lsn))"
    )
    counts_writes = hides_materialization = True
    own_settings = "SET LOCAL jit = off; "

    def load_driver(self, address: Address) -> Driver:
        return PsycopgDriver(address)

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        return {
            "connect_timeout": seconds(connect_timeout),
            # Otherwise a host that has vanished is noticed only when the statement times out.
            "tcp_user_timeout": milliseconds(connect_timeout),
            "application_name": LABEL,
            "client_encoding": "utf8",
            "autocommit": True,
            "prepare_threshold": None,
        }

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        zone = "" if limits.is_local else "SET LOCAL TimeZone = UTC; "
        # These last for one transaction. Behind a pooler, a session's would reach other clients.
        settings = (
            f"SET TRANSACTION READ ONLY; SET LOCAL DateStyle = ISO; {zone}"
            f"{self.own_settings}SET LOCAL lock_timeout = {milliseconds(limits.lock)}; "
            f"SET LOCAL statement_timeout = {milliseconds(limits.statement)}"
        )
        with cut_if_silent(connection, limits.statement):
            if stream:
                with connection.transaction(), connection.cursor() as cursor:
                    _load_times_as_text(cursor)
                    cursor.execute(settings)
                    yield from cursor.stream(sql)
            else:
                # Statements sent together are one transaction and one round trip.
                cursor = connection.execute(f"{settings}; {sql}")
                while cursor.nextset():
                    pass
                yield from cursor.fetchall()

    def diagnose(self, error: Exception) -> errors.Fault | None:
        if state := getattr(error, "sqlstate", None):
            return _FAULTS.get(state)
        return errors.LOGIN_REFUSED if _LOGIN_REFUSED.search(str(error)) else None

    def columns_sql(self, tables: Sequence[Table]) -> str:
        names = self.text_literals(table.name for table in tables)
        return _postgres_catalog.columns_sql(self.schema_literals(tables), names)

    def views_sql(self, tables: Sequence[Table]) -> str:
        return _postgres_catalog.views_sql(self.name_literals(tables))

    def namesakes_sql(self, name: str) -> str:
        # `information_schema` leaves out materialized views, and what our login may not read.
        return f"{_postgres_catalog.TABLES_SQL} AND lower(c.relname) = {self.text_literal(name)}"

    def replica_in(self, row: Sequence[Any], now: datetime) -> Replica:
        return Replica(row[0])

    def text_literal(self, text: str) -> str:
        # The E form means the same under either value of `standard_conforming_strings`.
        return "E" + super().text_literal(text.replace("\\", "\\\\"))

    def result_sql(self, expression: str, kind: Kind) -> str:
        # psycopg cannot load `infinity`, or a year outside 1 to 9999.
        return expression if kind is Kind.NUMBER else f"{expression}::text"

    def array_sql(self, select: str, kind: Kind) -> str:
        return f"SELECT ARRAY({select})" + ("" if kind is Kind.NUMBER else "::text[]")

    def slots_by_index_sql(self, newest: str, column: str, count: int) -> str:
        slot = (
            "date_trunc('minute', step.freshness_cell::timestamp) - make_interval("
            "mins => date_part('minute', step.freshness_cell::timestamp)::int % 10)"
        )
        return (
            f"WITH RECURSIVE step(freshness_cell) AS (({newest}) UNION ALL "
            f"SELECT ({newest} AND {column} < {slot}) FROM step "
            "WHERE step.freshness_cell IS NOT NULL) "
            f"SELECT freshness_cell FROM step WHERE freshness_cell IS NOT NULL LIMIT {count}"
        )

    def write_count_sql(self, table: Table) -> str:
        return _postgres_catalog.write_count_sql(
            self.text_literal(str(table.schema)), self.text_literal(table.name)
        )


def _load_times_as_text(cursor: Any) -> None:
    """A rule's query has no known type to cast, and may return `infinity`."""
    as_text = cursor.adapters.get_loader(cursor.adapters.types["text"].oid, cursor.format)
    for name in ("timestamptz", "timestamp", "date"):
        cursor.adapters.register_loader(name, as_text)


ENGINE = Postgres()
