"""BigQuery, through sqlalchemy-bigquery. A URN's database is the project."""

import re
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines._helpers import LABEL, backslashed, milliseconds
from datahub_freshness_action.databases.engines.base import (
    Connection,
    Driver,
    Engine,
    Functions,
    Limits,
    Rows,
)
from datahub_freshness_action.databases.schema import Kind, Table
from datahub_freshness_action.databases.urls import Address

if TYPE_CHECKING:
    from datahub_freshness_action.databases.lookup import Lookup
    from datahub_freshness_action.databases.newest.hidden_rows import Selection
    from datahub_freshness_action.databases.session import Session

NO_CREDENTIALS = errors.Fault(
    "denied",
    "BigQuery accepted no credentials. Set GOOGLE_APPLICATION_CREDENTIALS or attach a service "
    "account, and let it run jobs in the project.",
    whole_database=True,
)
OVER_BYTE_LIMIT = errors.Fault(
    "too_costly",
    "The query would bill more than `maximum_bytes_billed`, so it was not run. Give the rule a "
    "`filter` on the partition column, use the `table_metadata` clock, or raise the limit.",
)
NEEDS_PARTITION_FILTER = errors.Fault(
    "filter_required",
    "The table requires a filter on its partition column. Give the rule a `filter` on that "
    "column, or use the `table_metadata` clock.",
)
UNUSABLE_PROJECT = errors.Fault(
    "denied",
    "The project runs no query. Check its name, its billing and its quotas, and that its BigQuery "
    "API is enabled.",
    whole_database=True,
)
OTHER_LOCATION = errors.Fault(
    "query_failed", "Its dataset is not in the location that the `url` names. Remove `location`."
)
_OF_ANY_PROJECT = (
    "Not found: Project|Invalid project ID|has not enabled BigQuery|API has not been used"
    "|VPC Service Controls"
)


class BigQuery(Engine):
    schemes = ("bigquery",)
    language = "bigquery"
    functions = Functions(
        text="CAST({} AS STRING)",
        number="CAST({} AS FLOAT64)",
        decimal="CAST({} AS BIGNUMERIC)",
        matches="regexp_contains({}, {})",
    )
    extra = "bigquery"
    loggers = ("google.cloud.bigquery", "google.api_core", "sqlalchemy_bigquery")
    metered = True
    has_costly_lookups = True
    caps_bytes_billed = True
    # Alone, a table has the byte limit to itself, and its result stays cached until it changes.
    tables_per_statement = 1
    times_out_logins = False
    tells_of_hidden_rows = True
    kinds: ClassVar = {
        Kind.INSTANT: "timestamp",
        Kind.ZONELESS: "datetime",
        Kind.DATE: "date",
        Kind.NUMBER: "integer|int64|float|float64|(big)?numeric",
        Kind.TEXT: "string",
    }
    faults: ClassVar = {
        NO_CREDENTIALS: r"^(DefaultCredentialsError|RefreshError|Unauthorized)|\.jobs\.create",
        errors.UNREACHABLE: (
            "^((Connection|Retry|Transport|InternalServer|SSL)Error|(Connect|Read|Gateway)Timeout"
            "|BadGateway|ServiceUnavailable|TooManyRequests)"
        ),
        UNUSABLE_PROJECT: f"{_OF_ANY_PROJECT}|Billing has not been enabled|Custom quota exceeded",
        OVER_BYTE_LIMIT: "exceeded limit for bytes billed",
        NEEDS_PARTITION_FILTER: "without a filter over column",
        errors.TOO_SLOW: "Job timed out|^TimeoutError",
        errors.DENIED: "Access Denied",
        OTHER_LOCATION: "was not found in location",
        errors.MISSING_TABLE: "Not found: (Table|Dataset)",
        errors.COLUMN_GONE: "Unrecognized name",
    }

    def check_address(self, address: Address) -> None:
        if not address.host or address.database:
            raise ValueError("the `url` must name a project and no dataset: bigquery://my-project")
        if "maximum_bytes_billed" in address.options:
            raise ValueError("`maximum_bytes_billed` is a key beside `url`. Move it there.")

    def database_name(self, address: Address) -> str | None:
        return address.host

    def connectors_prefix(self, instance: str | None, database: str) -> str:
        return database

    def connection_address(self, address: Address, database: str | None) -> Address:
        return address

    def load_driver(self, address: Address) -> Driver:
        from datahub_freshness_action.databases.engines._bigquery_api import ClientDriver

        return ClientDriver(address)

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        return {"request_timeout": min(connect_timeout, limits.statement)}

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        from google.cloud.bigquery import QueryJobConfig

        job = QueryJobConfig(
            maximum_bytes_billed=limits.bytes_billed,
            job_timeout_ms=milliseconds(limits.statement),
            labels={"application": LABEL},
        )
        try:
            yield from map(tuple, connection.query(sql, job, limits.statement))
        except Exception as error:
            if sql == self.check_sql() or not re.search(_OF_ANY_PROJECT, str(error)):
                raise
            # A view or a rule's query may name another project. This fails if it is ours.
            connection.query(self.check_sql(), job, limits.statement)
            raise errors.QueryError(errors.QUERY_FAILED, error) from None

    def lookup(self, session: "Session") -> "Lookup":
        from datahub_freshness_action.databases.engines._bigquery_api import ApiLookup

        return ApiLookup(session)

    def has_row_policy(self, session: "Session", selection: "Selection") -> bool:
        return bool(session.call(lambda client: client.applied_row_policy(selection.source_sql)))

    def check_sql(self) -> str:
        return "SELECT 1"

    def quote_name(self, name: str) -> str:
        return backslashed(name, "`")

    def text_literal(self, text: str) -> str:
        return backslashed(text)

    def last_modified_sql(self, table: Table) -> str:
        # Type 1 is a stored table. A view's time is that of its definition.
        return (
            "SELECT TIMESTAMP_MILLIS(max(last_modified_time)) "
            f"FROM {self.quote_name(str(table.schema))}.__TABLES__ "
            f"WHERE table_id = {self.text_literal(table.name)} AND type = 1"
        )


ENGINE = BigQuery()
