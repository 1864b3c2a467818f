"""DuckDB files, through DuckDB's own driver."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines._helpers import rows_of
from datahub_freshness_action.databases.engines.base import (
    Connection,
    Driver,
    Engine,
    Functions,
    Limits,
    Rows,
)
from datahub_freshness_action.databases.parsing.values import EARLIEST
from datahub_freshness_action.databases.schema import Kind, Table, Trait
from datahub_freshness_action.databases.urls import Address

if TYPE_CHECKING:
    from datahub_freshness_action.databases.lookup import Lookup
    from datahub_freshness_action.databases.session import Session

_SECONDS_BETWEEN_TRIES = 0.05
_IN_THIS_FILE = "table_catalog = current_database()"
_SETTINGS: dict[str, Any] = {
    # DuckDB would download an extension, and with it read whichever URL a view names.
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # It would also spill into a folder beside the file, and read Python's variables as tables.
    "temp_directory": "",
    "python_enable_replacements": False,
}
_LOCKED = "Could not set lock on file"


class DuckdbDriver(Driver):
    """Without SQLAlchemy, since duckdb-sqlalchemy rules out DuckDB 2."""

    def __init__(self, address: Address) -> None:
        import duckdb

        self._duckdb = duckdb
        self.keywords = {"database": address.database} | address.options

    def connect(self, keywords: Mapping[str, Any]) -> Connection:
        """DuckDB never waits for a writer, so the waiting is done here."""
        settings = {**_SETTINGS, **keywords}
        file, lock_wait = settings.pop("database"), settings.pop("lock_wait")
        deadline = time.monotonic() + lock_wait.total_seconds()
        while True:
            try:
                return self._duckdb.connect(file, read_only=True, config=settings)
            except self._duckdb.IOException as error:
                if _LOCKED not in str(error) or time.monotonic() >= deadline:
                    raise
            time.sleep(_SECONDS_BETWEEN_TRIES)


class Duckdb(Engine):
    schemes = ("duckdb",)
    language = "duckdb"
    functions = Functions(
        exact='({} COLLATE "binary")', matches="regexp_matches({}, {})", pair="row({}, {})"
    )
    extra = "duckdb"
    case_sensitive = False
    # Even a reader's lock on the file keeps every writer out.
    keeps_connection = False
    hides_views = False
    kinds: ClassVar = {
        Kind.INSTANT: "timestamp with time zone",
        Kind.ZONELESS: "timestamp(_s|_ms|_ns)?",
        Kind.DATE: "date",
        Kind.NUMBER: "u?(integer|bigint)|hugeint|double|decimal",
        Kind.TEXT: "varchar",
    }
    faults: ClassVar = {errors.DATABASE_LOCKED: _LOCKED, errors.TOO_SLOW: "INTERRUPT Error"}
    tables_sql = (
        f"SELECT table_schema, table_name FROM information_schema.tables WHERE {_IN_THIS_FILE}"
    )

    def check_address(self, address: Address) -> None:
        if address.host or (address.database or ":").startswith((":", "md:", "motherduck:")):
            raise ValueError(
                "the `url` must name a file: "
                "duckdb:///relative.duckdb or duckdb:////absolute/path.duckdb"
            )

    def database_name(self, address: Address) -> str:
        return Path(str(address.database)).stem

    def connection_address(self, address: Address, database: str | None) -> Address:
        return replace(address, database=str(Path(str(address.database)).expanduser().absolute()))

    def load_driver(self, address: Address) -> Driver:
        return DuckdbDriver(address)

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        return {"lock_wait": limits.lock}

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        timer = threading.Timer(limits.statement.total_seconds(), connection.interrupt)
        timer.daemon = True
        connection.execute(f"SET TimeZone = {self.text_literal(limits.zone)}")
        timer.start()
        try:
            yield from rows_of(connection.execute(sql))
        finally:
            timer.cancel()
            timer.join()

    def columns_sql(self, tables: Sequence[Table]) -> str:
        names = self.text_literals(table.name for table in tables)
        return (
            "SELECT table_schema, table_name, column_name, "
            # Elsewhere a BIT is a boolean.
            "if(data_type = 'BIT', 'BITSTRING', data_type), "
            f"{Trait.COMPUTED:d} * (table_name IN (SELECT view_name FROM duckdb_views))::int "
            f"FROM information_schema.columns WHERE {_IN_THIS_FILE} "
            f"AND table_name IN ({names}) "
            "ORDER BY ordinal_position"
        )

    def views_sql(self, tables: Sequence[Table]) -> str:
        """A user's macro is listed as a view of what it gives."""
        names = self.name_literals(tables)
        views = (
            "SELECT schema_name, view_name, sql, schema_name = 'main' FROM duckdb_views "
            f"WHERE lower(view_name) IN ({names})"
        )
        # The list of functions takes a while to make.
        if not any(table.name.endswith("()") for table in tables):
            return views
        return (
            f"{views} UNION ALL SELECT NULL, function_name || '()', "
            "if(function_type = 'macro', 'SELECT ', '') || macro_definition, true "
            f"FROM duckdb_functions() WHERE NOT internal AND function_name || '()' IN ({names})"
        )

    def lookup(self, session: "Session") -> "Lookup":
        from datahub_freshness_action.databases.engines._duckdb_views import DescribingLookup

        return DescribingLookup(session)

    def result_sql(self, expression: str, kind: Kind) -> str:
        if kind not in (Kind.INSTANT, Kind.ZONELESS, Kind.DATE):
            return expression
        # The driver loads `infinity` without a zone, and a year BC is spelled like a far future.
        is_never = f"{expression} < '{EARLIEST}'"
        return f"CASE WHEN {is_never} THEN '-infinity' ELSE CAST({expression} AS VARCHAR) END"


ENGINE = Duckdb()
