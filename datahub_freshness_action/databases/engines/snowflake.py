"""Snowflake, through snowflake-sqlalchemy."""

import os
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines._far_years import FAR_YEAR, within_pythons_years
from datahub_freshness_action.databases.engines._helpers import LABEL, backslashed, seconds
from datahub_freshness_action.databases.engines.base import Engine, Functions, Limits
from datahub_freshness_action.databases.schema import Kind, Table
from datahub_freshness_action.databases.urls import Address

if TYPE_CHECKING:
    from datahub_freshness_action.databases.lookup import Lookup
    from datahub_freshness_action.databases.session import Session

NO_WAREHOUSE = errors.Fault(
    "unreachable",
    "No warehouse can run the query. Name one in the `url`, and check its grant and its quota.",
    whole_database=True,
)


class Snowflake(Engine):
    schemes = ("snowflake",)
    dialect = "snowflake"
    language = "snowflake"
    functions = Functions(matches="regexp_count({}, {}) > 0")
    extra = "snowflake"
    needs_host = True
    loggers = ("snowflake",)
    metered = True
    has_costly_lookups = True
    # Readers block nobody, so the only cost of sharing is a slow table's timeout on each split.
    tables_per_statement = 10
    tells_of_hidden_rows = True
    # A plan needs no warehouse. Listing policies needs a right that a plain reader lacks.
    explain = "EXPLAIN USING TABULAR"
    policy_in_plan = r"\(\+ RowAccessPolicy\)"
    kinds: ClassVar = {
        Kind.INSTANT: "timestamp_l?tz",
        Kind.ZONELESS: "timestamp_ntz",
        Kind.DATE: "date",
        Kind.NUMBER: "fixed|real",
        Kind.TEXT: "text",
    }
    faults: ClassVar = {
        errors.LOGIN_REFUSED: "Incorrect username or password|JWT token is invalid",
        errors.UNREACHABLE: "^OperationalError|token has expired|[Ss]ession no longer exists",
        errors.UNUSABLE_DATABASE: "090105|does not have a current database",
        NO_WAREHOUSE: "No active warehouse|cannot be resumed",
        FAR_YEAR: "Failed to convert.*(year|date value out of range|ordinal must be)",
        errors.TOO_SLOW: "statement or warehouse timeout|SQL execution (was )?cancell?ed",
        errors.DENIED: "Insufficient privileges",
        # What is missing then is something that the view reads.
        errors.QUERY_FAILED: "Failure during expansion of view",
        errors.MISSING_TABLE: "does not exist or not authorized",
        errors.COLUMN_GONE: "invalid identifier",
    }

    def database_name(self, address: Address) -> str | None:
        return address.database and address.database.lower()

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        from importlib.metadata import version

        # Otherwise each login probes cloud metadata addresses. The old keyword for it is ignored.
        os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
        # The server's own timeout gives the better message, so the client's comes later.
        longest_wait = seconds(limits.statement + connect_timeout)
        # DataHub's Actions image has version 4, which would ignore the newer keywords.
        of_version: dict[str, Any] = (
            {"network_timeout": longest_wait}
            if version("snowflake-connector-python").startswith("4.")
            else {"query_timeout": longest_wait, "client_out_of_band_telemetry_enabled": False}
        )
        return of_version | {
            "login_timeout": seconds(connect_timeout),
            "session_parameters": {
                "CLIENT_TELEMETRY_ENABLED": False,
                "QUERY_TAG": LABEL,
                "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
                "STATEMENT_TIMEOUT_IN_SECONDS": seconds(limits.statement),
                **({} if limits.is_local else {"TIMEZONE": "UTC"}),
            },
        }

    def lookup(self, session: "Session") -> "Lookup":
        from datahub_freshness_action.databases.engines._snowflake_show import ShowLookup

        return ShowLookup(session)

    def result_sql(self, expression: str, kind: Kind) -> str:
        return within_pythons_years(expression, kind)

    def text_literal(self, text: str) -> str:
        return backslashed(text)

    def last_modified_sql(self, table: Table) -> str:
        # A view's time is that of its definition.
        return (
            "SELECT max(last_altered) FROM information_schema.tables "
            f"WHERE table_schema = {self.text_literal(str(table.schema))} "
            f"AND table_name = {self.text_literal(table.name)} AND table_type = 'BASE TABLE'"
        )


ENGINE = Snowflake()
