"""What an engine must say about itself, with standard SQL as the default."""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from datahub_freshness_action.databases.engines._helpers import rows_of, traits_sql
from datahub_freshness_action.databases.errors import Fault
from datahub_freshness_action.databases.readings import Replica
from datahub_freshness_action.databases.schema import Kind, Table
from datahub_freshness_action.databases.urls import Address

if TYPE_CHECKING:
    from sqlalchemy import URL

    from datahub_freshness_action.databases.lookup import Lookup
    from datahub_freshness_action.databases.newest.hidden_rows import Selection
    from datahub_freshness_action.databases.session import Session

Connection = Any
"""A driver's DB-API connection."""
Rows = Generator[Sequence[Any], None, None]


class Limits(NamedTuple):
    statement: timedelta
    lock: timedelta
    bytes_billed: int = sys.maxsize
    is_local: bool = False
    """Whether a query runs in the server's default time zone, as its users' do, and not in UTC."""
    local_zone: str = "UTC"
    """That zone, on an engine that has no default."""
    is_merged: bool = False
    """Whether rows that a table is yet to replace or sum up are read as it will leave them."""

    @property
    def zone(self) -> str:
        return self.local_zone if self.is_local else "UTC"


class Functions(NamedTuple):
    """How an engine spells what counting needs. Each `{}` takes an argument."""

    text: str = "CAST({} AS VARCHAR)"
    number: str = "CAST({} AS DOUBLE PRECISION)"
    decimal: str = "CAST({} AS DECIMAL(38, 10))"
    """From text, with more digits than `number` keeps."""
    single: str = "{by_text}"
    """A float of four bytes, from its value as `stored` or from the number that its text gives."""
    whole: str = "floor({})"
    recased: str = "{}({})"
    """Takes `lower` or `upper`, and a text in any alphabet."""
    is_unset: str = "1 = 0"
    """Whether a date is the one that stands for none in a column that takes no NULL."""
    exact: str = "{}"
    """Text that is compared letter for letter, whatever its collation."""
    length: str = "length({})"
    substring: str = "substring({}, {}, {})"
    matches: str = "{} ~ {}"
    patterns: Literal["regex", "glob", "like"] = "regex"
    """What `matches` takes. A regular expression may match anywhere in the text."""
    tally: str = "count({})"
    pair: str | None = None
    """Two values as one, if `count(DISTINCT ...)` takes that."""
    sample: str = "SELECT * FROM {table} LIMIT {rows}"


class Driver(ABC):
    """A database's client library, loaded for one address."""

    keywords: Mapping[str, Any] = {}
    """The address, as keywords for `connect`."""

    @abstractmethod
    def connect(self, keywords: Mapping[str, Any]) -> Connection:
        """Only this is under the login's deadline, so nothing before it may use the network."""

    def is_disconnect(self, error: Exception, connection: Connection) -> bool:
        return False


class DialectDriver(Driver):
    """Through SQLAlchemy's dialect alone, since its pool and results would only add cost."""

    def __init__(self, dialect: str, address: Address) -> None:
        from sqlalchemy import create_engine
        from sqlalchemy.exc import NoSuchModuleError

        url = url_of(dialect, address)
        try:
            self._dialect = create_engine(url).dialect
        except NoSuchModuleError as error:
            raise ImportError(str(error)) from error
        self._arguments, self.keywords = self._dialect.create_connect_args(url)

    def connect(self, keywords: Mapping[str, Any]) -> Connection:
        return self._dialect.connect(*self._arguments, **keywords)

    def is_disconnect(self, error: Exception, connection: Connection) -> bool:
        return self._dialect.is_disconnect(error, connection, None)  # type: ignore[arg-type]


def url_of(dialect: str, address: Address) -> "URL":
    from sqlalchemy import URL

    return URL.create(
        dialect,
        username=address.username,
        password=address.password,
        host=address.host,
        port=address.port,
        database=address.database,
        query=address.options,
    )


class Engine(ABC):
    schemes: tuple[str, ...]
    """What a user's URL may start with."""
    dialect: str
    """SQLAlchemy's name for the dialect and the driver, unless `load_driver` does without."""
    language: str
    """sqlglot's name for the dialect."""
    extra = ""
    """The extra of this package that installs the driver."""
    loggers: tuple[str, ...] = ()
    """The names under which the driver logs."""
    kinds: ClassVar[Mapping[Kind, str]]
    """A pattern for the types of each kind, in lower case and without their sizes."""
    faults: ClassVar[Mapping[Fault, str]]
    """A pattern to look for in `ErrorClass: message`. The first that is found wins."""
    name_quotes = '""'
    """The marks before and after a name. Inside a name, the second is doubled."""
    functions = Functions()
    needs_host = False
    """Whether a URL must name a server, and so cannot mean a file or a local socket."""
    has_schemas = True
    """Whether a URN has a schema between the database and the table."""
    case_sensitive = True
    """Whether two tables' names can differ in letter case alone."""
    keeps_connection = True
    """Whether to stay connected between measurements."""
    limits_each_statement = True
    """Whether `run` can stop a statement after a fraction of a second."""
    times_out_logins = True
    """Whether the driver's connect timeout covers the whole login, and not only the socket."""
    logs_in_once = False
    """Whether a refused login in answer to a query is somebody else's, as a view's definer's."""
    compares_local_times = False
    """Whether two instants can be equal because the session's zone repeats an hour."""
    metered = False
    """Whether each query costs money."""
    caps_bytes_billed = False
    """Whether `run` enforces `Limits.bytes_billed`."""
    tables_per_statement = 100
    """How many tables may share a round trip."""
    has_costly_lookups = False
    """Whether describing a table takes time or money, so that the answer is worth keeping."""
    present_sql = "CURRENT_TIMESTAMP"
    """The time by the database's clock."""
    hides_views = True
    """Whether a view can read another that our login cannot even see. `views_sql` then lists
    stored tables too, since a name that it leaves out may be such a view."""
    tables_per_lookup: int | None = None
    """If set, a statement describes no more tables than this, and all of one schema."""
    # In capitals, which SQL Server needs under a case-sensitive collation.
    tables_view = "INFORMATION_SCHEMA.TABLES"
    columns_view = "INFORMATION_SCHEMA.COLUMNS"
    type_column = "DATA_TYPE"
    tables_sql: str | None = None
    """Lists the schema and the name of all that can be selected from, in place of `tables_view`."""
    replica_sql: str | None = None
    """Asks how far a replica has replayed. `replica_in` reads the answer."""
    tells_of_hidden_rows = False
    """Whether to call `has_row_policy` and `replica_of` for a table that looks overdue."""
    hides_materialization = False
    """Whether DataHub's connector calls its materialized views plain. It then gives that trait."""
    counts_writes = False
    """Whether it has `write_count_sql`."""
    explain = "EXPLAIN"
    policy_in_plan: str | None = None
    """A pattern for what a row policy adds to a query's plan."""

    @property
    def is_warehouse(self) -> bool:
        return self.metered or self.has_costly_lookups

    @property
    def takes_short_limits(self) -> bool:
        """Whether a statement may be stopped early and sent again. A warehouse would bill both."""
        return self.limits_each_statement and not self.is_warehouse

    @property
    def notes_changes(self) -> bool:
        """Whether it keeps the time of a table's last change."""
        return self.last_modified_sql(Table("any", "any")) is not None

    def check_address(self, address: Address) -> None:
        """Raise `ValueError` if the URL cannot be right for this engine."""
        if self.needs_host and not address.host:
            raise ValueError(f"the `url` names no server after {self.schemes[0]}://")
        if self.needs_host and "/" in (address.database or ""):
            raise ValueError("the `url` must not name a schema, since URNs do. Remove it.")

    def database_name(self, address: Address) -> str | None:
        """The database's name in URNs, when the config gives none."""
        return address.database

    def connectors_prefix(self, instance: str | None, database: str) -> str | None:
        """What DataHub's connector puts before the schema, if not the instance and the database."""
        return None

    def connection_address(self, address: Address, database: str | None) -> Address:
        """Where to connect, given the configured URL and database."""
        return replace(address, database=address.database or database)

    @abstractmethod
    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        """Keywords for the driver's `connect`. Options in the URL win over them."""

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        """Run a query read-only and within the limits, holding no lock afterwards.

        With `stream`, the rows may be too many to keep in memory. This default is for an engine
        whose limits are set once, by `connect_args`.
        """
        with closing(connection.cursor()) as cursor:
            cursor.execute(sql)
            yield from rows_of(cursor)

    def diagnose(self, error: Exception) -> Fault | None:
        """What a driver's error means, if it is one that this engine knows."""
        text = f"{type(error).__name__}: {error}"
        found = (fault for fault, pattern in self.faults.items() if re.search(pattern, text))
        return next(found, None)

    def columns_sql(self, tables: Sequence[Table]) -> str:
        """Lists the schema, table, column and type, in order, for at least these tables.

        After the type may come the sum of the column's `Trait`s.
        """
        names = self.text_literals(table.name for table in tables)
        asked = f"TABLE_SCHEMA IN ({self.schema_literals(tables)}) AND TABLE_NAME IN ({names})"
        return (
            f"SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, {self.type_column}, "
            f"{traits_sql(self.tables_view, asked)} "
            f"FROM {self.columns_view} WHERE {asked} ORDER BY ORDINAL_POSITION"
        )

    def views_sql(self, tables: Sequence[Table]) -> str:
        """Lists each view that one of these may be, as queries spell them: its schema, name and
        definition, and whether a query finds it with no schema. A hidden definition is empty,
        and a stored table's is NULL."""
        schemas = self.name_literals(Table(None, table.schema or "") for table in tables)
        asked = f"TABLE_SCHEMA IN ({schemas}) AND TABLE_NAME IN ({self.name_literals(tables)})"
        return (
            "SELECT TABLE_SCHEMA, TABLE_NAME, coalesce(VIEW_DEFINITION, ''), 0 "
            f"FROM INFORMATION_SCHEMA.VIEWS WHERE {asked} "
            f"UNION ALL SELECT TABLE_SCHEMA, TABLE_NAME, NULL, 0 FROM {self.tables_view} "
            f"WHERE TABLE_TYPE <> 'VIEW' AND {asked}"
        )

    def kind_of(self, type_name: str) -> Kind:
        return _kind_of(self, type_name)

    def lookup(self, session: "Session") -> "Lookup":
        from datahub_freshness_action.databases.lookup import Lookup

        return Lookup(session)

    def spellings_sql(self, schemas: Sequence[str]) -> str | None:
        """Lists the tables of at least the schemas whose lower case this is. None where letter
        case does not count, since such an engine stores every name in lower case."""
        if self.tables_sql or not self.case_sensitive:
            return self.tables_sql
        return (
            f"SELECT TABLE_SCHEMA, TABLE_NAME FROM {self.tables_view} "
            f"WHERE lower(TABLE_SCHEMA) IN ({self.text_literals(schemas)})"
        )

    def namesakes_sql(self, name: str) -> str:
        """Gives a row if any schema has a table or a view whose lower case this is."""
        literal = self.text_literal(name)
        return f"SELECT 1 FROM {self.tables_view} WHERE lower(TABLE_NAME) = {literal}"

    def check_sql(self) -> str:
        """Reads no table, and fails only if the whole database cannot be used."""
        return self.columns_sql([Table("freshness_check", "freshness_check")])

    def load_driver(self, address: Address) -> Driver:
        """Raises `ImportError` if it is not installed. The caller holds `IMPORTING`."""
        return DialectDriver(self.dialect, address)

    def quote_name(self, name: str) -> str:
        before, after = tuple(self.name_quotes)
        return before + name.replace(after, after * 2) + after

    def text_literal(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def text_literals(self, texts: Iterable[str]) -> str:
        return ", ".join(map(self.text_literal, dict.fromkeys(texts)))

    def schema_literals(self, tables: Iterable[Table]) -> str:
        return self.text_literals(table.schema or "" for table in tables)

    def name_literals(self, tables: Iterable[Table]) -> str:
        """Each name as it is spelled, and as it would be stored if it was not quoted."""
        names = {fold(table.name) for table in tables for fold in (str, str.lower, str.upper)}
        return self.text_literals(sorted(names))

    def time_literal(self, value: date) -> str:
        return f"'{value}'"

    def aggregate_sql(self, function: str, column: str) -> str:
        """The `max` or the `min`, which is NULL over no rows."""
        return f"{function}({column})"

    def result_sql(self, expression: str, kind: Kind) -> str:
        """The expression, in a form that the driver can always load."""
        return expression

    def text_start_sql(self, column: str, length: int) -> str:
        return f"substr({column}, 1, {length})"

    def iso_text_sql(self, column: str) -> str:
        """A date or a time as text that starts as ISO 8601 does."""
        return self.functions.text.format(column)

    def slots_by_index_sql(self, newest: str, column: str, count: int) -> str:
        """The newest value of each ten minutes, with one step down an index for each.

        `newest` selects the column's `max`, and ends in a `WHERE` clause.
        """
        raise NotImplementedError

    def any_row_sql(self, table: str) -> str:
        return f"SELECT 1 FROM {table} LIMIT 1"

    def first_rows_sql(self, select: str, order: str, count: int) -> str:
        return f"{select} ORDER BY {order} LIMIT {count}"

    def nth_row_sql(self, select: str, order: str, nth: int) -> str:
        """Only the `nth` row, counted from 1, of a query with no `ORDER BY` of its own."""
        return f"{select} ORDER BY {order} LIMIT 1 OFFSET {nth - 1}"

    def array_sql(self, select: str, kind: Kind) -> str | None:
        """A query for one list of a query's values, in order and loadable, if there are arrays."""
        return None

    def replica_in(self, row: Sequence[Any], now: datetime) -> Replica | None:
        """None if this row of `replica_sql` shows that it has caught up."""
        return None

    def has_row_policy(self, session: "Session", selection: "Selection") -> bool:
        """Whether a policy may hide some of these rows. A refusal may be raised."""
        if self.policy_in_plan is None:
            return False
        plan = session.fetch(f"{self.explain} {selection.sql}", session.limits)
        return any(re.search(self.policy_in_plan, str(cell)) for row in plan for cell in row)

    def replica_of(
        self, session: "Session", selection: "Selection", now: datetime
    ) -> Replica | None:
        """None if these rows are read from no replica."""
        return None

    def one_value_sql(self, subquery: str) -> str:
        """Selects all of a bracketed query, whose column need not have a name."""
        return f"SELECT * FROM {subquery} AS answer"

    def last_modified_sql(self, table: Table) -> str | None:
        """A query for when the table's data last changed, if the engine keeps such a time.

        It gives one value: an instant with a zone, epoch seconds, or NULL if none is known.
        """
        return None

    def write_count_sql(self, table: Table) -> str:
        """A query for one text, with the fields of a `WriteCount` between spaces, or NULL."""
        raise NotImplementedError


# It is asked for each column of each table, and few types are in use.
@lru_cache(maxsize=1_000)
def _kind_of(engine: Engine, type_name: str) -> Kind:
    plain = re.sub(r"\(.*?\)", "", type_name).lower()
    found = (kind for kind, pattern in engine.kinds.items() if re.fullmatch(pattern, plain))
    return next(found, Kind.OTHER)
