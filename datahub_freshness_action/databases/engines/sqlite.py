"""SQLite, through the standard library."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines.base import (
    Connection,
    Engine,
    Functions,
    Limits,
    Rows,
)
from datahub_freshness_action.databases.schema import Kind, Table, Trait
from datahub_freshness_action.databases.urls import Address

_INSTRUCTIONS_BETWEEN_CHECKS = 10_000
_FAULTS = {
    "BUSY": errors.DATABASE_LOCKED,
    "INTERRUPT": errors.TOO_SLOW,
    "CANTOPEN": errors.UNREACHABLE,
    "IOERR": errors.UNREACHABLE,
    "NOTADB": errors.UNREACHABLE,
    "READONLY": errors.UNREACHABLE,
}


class Sqlite(Engine):
    schemes = ("sqlite",)
    dialect = "sqlite+pysqlite"
    hides_views = False
    language = "sqlite"
    functions = Functions(
        # A loader may have stored the whole numbers of a column with nulls as reals.
        text="CAST(CASE WHEN typeof({0}) = 'real' AND {0} = CAST({0} AS INTEGER) "
        "THEN CAST({0} AS INTEGER) ELSE {0} END AS TEXT)",
        # As a real, a long whole number would lose its last digits.
        number="CAST({} AS NUMERIC)",
        substring="substr({}, {}, {})",
        matches="{} GLOB {}",
        patterns="glob",
        whole="round({})",
        pair="quote({}) || ',' || quote({})",
    )
    has_schemas = False
    case_sensitive = False
    # A load may swap the file, and an open connection would go on reading the old one.
    keeps_connection = False
    tables_sql = "SELECT NULL, name FROM sqlite_master WHERE type IN ('table', 'view')"

    def check_address(self, address: Address) -> None:
        if address.host or address.database in (None, ":memory:"):
            raise ValueError(
                "the `url` must name a file: sqlite:///relative.db or sqlite:////absolute/path.db"
            )

    def database_name(self, address: Address) -> str:
        return "main"

    def connection_address(self, address: Address, database: str | None) -> Address:
        path = Path(str(address.database).removeprefix("file:")).expanduser().absolute()
        # Only a URI can ask for read-only mode, without which a missing file is created.
        options = address.options | {"uri": "true", "mode": "ro"}
        return replace(address, database=path.as_uri(), options=options)

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        # A waiting reader holds nothing here, so it can always wait the whole time.
        return {"timeout": limits.lock.total_seconds()}

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        deadline = time.monotonic() + limits.statement.total_seconds()
        connection.set_progress_handler(
            lambda: time.monotonic() > deadline, _INSTRUCTIONS_BETWEEN_CHECKS
        )
        connection.text_factory = lambda stored: stored.decode(errors="replace")
        with closing(connection.execute(sql)) as cursor:
            yield from cursor

    def diagnose(self, error: Exception) -> errors.Fault | None:
        # Such as SQLITE_BUSY or SQLITE_BUSY_RECOVERY.
        name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
        return _FAULTS.get(name.partition("_")[0])

    def columns_sql(self, tables: Sequence[Table]) -> str:
        names = self.text_literals(table.name for table in tables)
        return (
            f"SELECT NULL, t.name, c.name, c.type, {Trait.COMPUTED:d} * (t.type = 'view') "
            "FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c "
            f"WHERE t.name IN ({names}) "
            "AND t.type IN ('table', 'view') AND c.hidden <> 1 ORDER BY c.cid"
        )

    def views_sql(self, tables: Sequence[Table]) -> str:
        return (
            "SELECT 'main', name, sql, 1 FROM sqlite_master "
            f"WHERE type = 'view' AND name COLLATE NOCASE IN ({self.name_literals(tables)})"
        )

    def namesakes_sql(self, name: str) -> str:
        return f"{self.tables_sql} AND lower(name) = {self.text_literal(name)}"

    def kind_of(self, type_name: str) -> Kind:
        return Kind.ANY_TIME if type_name.upper().startswith(("DATE", "TIMESTAMP")) else Kind.ANY


ENGINE = Sqlite()
