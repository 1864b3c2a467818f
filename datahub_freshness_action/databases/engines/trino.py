"""Trino, through its own client. A URN's database is the catalog."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines._far_years import FAR_YEAR, within_pythons_years
from datahub_freshness_action.databases.engines._helpers import LABEL, milliseconds
from datahub_freshness_action.databases.engines.base import Driver, Engine, Functions, Limits
from datahub_freshness_action.databases.schema import Kind
from datahub_freshness_action.databases.urls import Address

if TYPE_CHECKING:
    from datahub_freshness_action.databases.newest.hidden_rows import Selection
    from datahub_freshness_action.databases.session import Session

OVER_SCAN_LIMIT = errors.Fault(
    "too_costly",
    "The query scanned more than the cluster allows. "
    "Give the rule a `filter` on a partition column.",
)
NEEDS_PARTITION_FILTER = errors.Fault(
    "filter_required",
    "The table requires a filter on a partition column. Give the rule a `filter`.",
)
LOGIN_NEEDS_TLS = errors.Fault(
    "denied",
    "A password or a token is only sent over TLS. Remove `http_scheme` from `connect_args`.",
    whole_database=True,
)
TLS_FAILED = errors.Fault(
    "unreachable",
    "TLS, which a password or a token needs, could not be set up. Check that the `url` names "
    "its TLS port, and give a private authority's file as `verify` in `connect_args`.",
    whole_database=True,
)


class Trino(Engine):
    schemes = ("trino",)
    dialect = "trino"
    language = "trino"
    functions = Functions(matches="regexp_like({}, {})")
    extra = "trino"
    needs_host = True
    loggers = ("trino",)
    case_sensitive = False
    has_costly_lookups = True
    tells_of_hidden_rows = True
    # Every table adds stages, and a cluster limits those of one query.
    tables_per_statement = 10
    # Past 100 pairs of a schema and a name, it lists every column of the catalog.
    tables_per_lookup = 100
    kinds: ClassVar = {
        Kind.INSTANT: "timestamp with time zone",
        Kind.ZONELESS: "timestamp",
        Kind.DATE: "date",
        Kind.NUMBER: "integer|bigint|double|decimal",
        Kind.TEXT: "(var)?char",
    }
    # Connecting sends nothing, so an outage first shows in a query.
    faults: ClassVar = {
        LOGIN_NEEDS_TLS: "TLS/SSL is required for auth|cannot use authentication with HTTP",
        TLS_FAILED: "^TrinoConnectionError.*SSLError",
        FAR_YEAR: "^(Overflow|TrinoData)Error",
        errors.LOGIN_REFUSED: "^TrinoAuthError|^HttpError: error 40[13]",
        errors.UNREACHABLE: (
            r"^(TrinoConnection|Connection|Http\d*)Error|CATALOG_NOT_FOUND"
            "|SERVER_STARTING_UP|SERVER_SHUTTING_DOWN|NO_NODES_AVAILABLE"
        ),
        OVER_SCAN_LIMIT: "EXCEEDED_SCAN_LIMIT",
        NEEDS_PARTITION_FILTER: "Filter required",
        errors.TOO_SLOW: "EXCEEDED_TIME_LIMIT",
        errors.DENIED: "PERMISSION_DENIED",
        errors.MISSING_TABLE: "(TABLE|SCHEMA)_NOT_FOUND",
        errors.COLUMN_GONE: "COLUMN_NOT_FOUND",
    }

    def connection_address(self, address: Address, database: str | None) -> Address:
        # The dialect always names a source, which would win over one in `connect_args`.
        options = {"source": LABEL} | address.options
        return replace(super().connection_address(address, database), options=options)

    def load_driver(self, address: Address) -> Driver:
        from datahub_freshness_action.databases.engines._trino_driver import TrinoDriver

        return TrinoDriver(self.dialect, address)

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        return {
            "request_timeout": (connect_timeout.total_seconds(), limits.statement.total_seconds()),
            "timezone": limits.zone,
            "session_properties": {"query_max_run_time": f"{milliseconds(limits.statement)}ms"},
        }

    def has_row_policy(self, session: "Session", selection: "Selection") -> bool:
        from datahub_freshness_action.databases.engines._trino_driver import is_filtered

        return session.query_by(lambda connection: is_filtered(connection, selection.sql))

    def time_literal(self, value: date) -> str:
        # Text is never compared with a time unless it is cast.
        return f"{'TIMESTAMP' if isinstance(value, datetime) else 'DATE'} '{value}'"

    def result_sql(self, expression: str, kind: Kind) -> str:
        loadable = within_pythons_years(expression, kind, self.time_literal)
        # An instant is sent as its zone's local time, which is ambiguous when the clocks go back.
        return f"({loadable}) AT TIME ZONE 'UTC'" if kind is Kind.INSTANT else loadable

    def nth_row_sql(self, select: str, order: str, nth: int) -> str:
        return f"{select} ORDER BY {order} OFFSET {nth - 1} LIMIT 1"


ENGINE = Trino()
