"""Databricks SQL warehouses with Unity Catalog, through databricks-sqlalchemy."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines._far_years import FAR_YEAR, within_pythons_years
from datahub_freshness_action.databases.engines._helpers import LABEL, backslashed, seconds
from datahub_freshness_action.databases.engines.base import Engine, Functions, Limits
from datahub_freshness_action.databases.schema import Kind, Table
from datahub_freshness_action.databases.urls import Address

if TYPE_CHECKING:
    from datahub_freshness_action.databases.newest.hidden_rows import Selection
    from datahub_freshness_action.databases.session import Session

# History also lists OPTIMIZE, VACUUM and changes of properties, which bring no data.
_WRITES = (
    "WRITE",
    "MERGE",
    "UPDATE",
    "COPY INTO",
    "STREAMING UPDATE",
    "CREATE TABLE AS SELECT",
    "REPLACE TABLE AS SELECT",
    "CREATE OR REPLACE TABLE AS SELECT",
)


class Databricks(Engine):
    schemes = ("databricks",)
    dialect = "databricks"
    language = "databricks"
    functions = Functions(
        text="CAST({} AS STRING)", number="CAST({} AS DOUBLE)", matches="{} RLIKE {}"
    )
    extra = "databricks"
    needs_host = True
    loggers = ("databricks.sql", "databricks.sqlalchemy")
    metered = True
    has_costly_lookups = True
    case_sensitive = False
    # A session ends when its warehouse stops.
    keeps_connection = False
    tables_per_statement = 10
    tells_of_hidden_rows = True
    name_quotes = "``"
    type_column = "full_data_type"
    kinds: ClassVar = {
        Kind.INSTANT: "timestamp",
        Kind.ZONELESS: "timestamp_ntz",
        Kind.DATE: "date",
        Kind.NUMBER: "int|bigint|double|decimal",
        Kind.TEXT: "string|(var)?char",
    }
    faults: ClassVar = {
        errors.LOGIN_REFUSED: "Invalid access token|Credential was not sent",
        errors.UNREACHABLE: "^(Request|MaxRetryDuration)Error",
        FAR_YEAR: "^(Overflow|Value)Error: .*(out of range|year must be in)",
        errors.TOO_SLOW: "TIMEOUT_EXCEEDED|timed out",
        errors.DENIED: "INSUFFICIENT_PERMISSIONS|PERMISSION_DENIED",
        errors.MISSING_TABLE: "TABLE_OR_VIEW_NOT_FOUND",
        errors.COLUMN_GONE: "UNRESOLVED_COLUMN",
    }

    def check_address(self, address: Address) -> None:
        super().check_address(address)
        if "http_path" not in address.options:
            raise ValueError("the `url` names no warehouse. Add ?http_path=/sql/1.0/warehouses/ID")

    def database_name(self, address: Address) -> str | None:
        return address.database or address.options.get("catalog")

    def connection_address(self, address: Address, database: str | None) -> Address:
        # The dialect reads the catalog from an option, and ignores the path.
        catalog = self.database_name(address) or database
        options = address.options | ({"catalog": catalog} if catalog else {})
        return replace(address, database=None, options=options)

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        # A stopped warehouse starts while we wait. Left alone, the driver waits for 15 minutes.
        longest_wait = seconds(connect_timeout + limits.statement)
        return {
            "_socket_timeout": longest_wait,
            "_retry_stop_after_attempts_duration": longest_wait,
            "enable_telemetry": False,
            "use_cloud_fetch": False,
            "user_agent_entry": LABEL,
            "query_tags": {"application": LABEL},
            "session_configuration": {
                "STATEMENT_TIMEOUT": str(seconds(limits.statement)),
                **({} if limits.is_local else {"TIMEZONE": "UTC"}),
            },
        }

    def has_row_policy(self, session: "Session", selection: "Selection") -> bool:
        sql = (
            "SELECT table_schema, table_name FROM information_schema.row_filters "
            f"WHERE table_name IN ({selection.name_literals})"
        )
        return bool(selection.own_rows(session.fetch(sql, session.limits)))

    def text_literal(self, text: str) -> str:
        return backslashed(text)

    def result_sql(self, expression: str, kind: Kind) -> str:
        return within_pythons_years(expression, kind, _typed_literal)

    def last_modified_sql(self, table: Table) -> str:
        name = ".".join(self.quote_name(part) for part in table if part)
        return (
            f"SELECT max(`timestamp`) FROM (DESCRIBE HISTORY {name}) "
            f"WHERE operation IN ({self.text_literals(_WRITES)})"
        )


def _typed_literal(value: date) -> str:
    if not isinstance(value, datetime):
        return f"DATE '{value}'"
    return f"CAST('{value}' AS {'TIMESTAMP' if value.tzinfo else 'TIMESTAMP_NTZ'})"


ENGINE = Databricks()
