"""ClickHouse, through clickhouse-connect over HTTP."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from datahub_freshness_action.databases import errors
from datahub_freshness_action.databases.engines._helpers import (
    LABEL,
    SILENCE_ALLOWED,
    milliseconds,
    seconds,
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

if TYPE_CHECKING:
    from datahub_freshness_action.databases.newest.hidden_rows import Selection
    from datahub_freshness_action.databases.session import Session

_WRAPPERS = re.compile(r"^(?:LowCardinality\(|Nullable\(|SimpleAggregateFunction\(\w+, )*")
_TIME_TEXTS = {Kind.INSTANT: "concat(toString({}, 'UTC'), 'Z')", Kind.DATE: "toString({})"}
_ERROR_CODE = re.compile(r"code: (\d+)", re.IGNORECASE)
_FAULTS = {
    **dict.fromkeys(["192", "193", "194", "516"], errors.LOGIN_REFUSED),
    **dict.fromkeys(["159", "160"], errors.TOO_SLOW),
    "47": errors.COLUMN_GONE,
    "60": errors.MISSING_TABLE,
    "473": errors.TABLE_LOCKED,
    "497": errors.DENIED,
}
_LIMITS_REFUSED = errors.Fault(
    "denied",
    "The user may not set a query's limits. Give it `readonly = 2` in place of `readonly = 1`.",
    whole_database=True,
)


class Clickhouse(Engine):
    schemes = ("clickhouse", "clickhousedb")
    dialect = "clickhousedb+connect"
    language = "clickhouse"
    functions = Functions(
        # Only the NULs at the end are padding. A binary key may have others.
        text=r"replaceRegexpOne(toString({}), '\\x00+$', '')",
        number="toFloat64OrNull({})",
        decimal="toDecimal256OrNull({}, 10)",
        recased="{}UTF8(toValidUTF8({}))",
        is_unset="toString({}) LIKE '1970-01-01%'",
        length="lengthUTF8({})",
        substring="substringUTF8({}, {}, {})",
        matches="match({}, {})",
    )
    extra = "clickhouse"
    loggers = ("clickhouse_connect",)
    has_schemas = False
    times_out_logins = False
    tells_of_hidden_rows = True
    # `system.row_policies` needs a grant, and does not say which policies apply to us.
    explain = "EXPLAIN actions = 1"
    policy_in_plan = "(?i)row.level (security )?filter"
    # The zone in a type only says how the instant is shown.
    kinds: ClassVar = {
        Kind.INSTANT: "datetime(64)?",
        Kind.DATE: "date(32)?",
        Kind.NUMBER: "u?int(32|64)|float64|decimal",
        Kind.TEXT: "(fixed)?string",
    }
    tables_sql = "SELECT NULL, name FROM system.tables WHERE database = currentDatabase()"

    def connect_args(self, connect_timeout: timedelta, limits: Limits) -> dict[str, Any]:
        return {
            "connect_timeout": seconds(connect_timeout),
            "send_receive_timeout": seconds(limits.statement + SILENCE_ALLOWED),
            "client_name": LABEL,
            "query_retries": 0,
            # A session would refuse the next query while an abandoned one still runs.
            "autogenerate_session_id": False,
        }

    def run(self, connection: Connection, sql: str, limits: Limits, *, stream: bool) -> Rows:
        client = connection.client
        settings = {
            "max_execution_time": milliseconds(limits.statement) / 1000,
            "lock_acquire_timeout": milliseconds(limits.lock) / 1000,
            # With `break`, the newest of the rows read so far would pass for the answer.
            "timeout_overflow_mode": "throw",
            "read_overflow_mode": "throw",
        }
        if limits.is_merged and "final" in client.server_settings:
            settings["final"] = 1
        # A user that is read-only already may not say so again.
        if client.server_settings["readonly"].value == "0":
            settings["readonly"] = 1
        with client.query_rows_stream(sql, settings=settings) as rows:
            yield from rows

    def diagnose(self, error: Exception) -> errors.Fault | None:
        if code := _ERROR_CODE.search(str(error)):
            return _FAULTS.get(code[1])
        if re.match(r"Setting \w+ is (unknown or )?readonly", str(error)):
            return _LIMITS_REFUSED
        return errors.UNREACHABLE if type(error).__name__ == "OperationalError" else None

    def columns_sql(self, tables: Sequence[Table]) -> str:
        names = self.text_literals(table.name for table in tables)
        return (
            f"SELECT NULL, table, name, type, {Trait.COMPUTED:d} * (table IN ("
            "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View'"
            ")) FROM system.columns WHERE database = currentDatabase() "
            f"AND table IN ({names}) ORDER BY position"
        )

    def views_sql(self, tables: Sequence[Table]) -> str:
        return (
            "SELECT database, name, if(engine = 'View', as_select, NULL), "
            "database = currentDatabase() FROM system.tables "
            f"WHERE name IN ({self.name_literals(tables)})"
        )

    def replica_of(
        self, session: "Session", selection: "Selection", now: datetime
    ) -> Replica | None:
        names = selection.name_literals
        replicated = session.fetch_if_allowed(
            "SELECT database, name FROM system.tables "
            f"WHERE startsWith(engine, 'Replicated') AND name IN ({names})"
        )
        if not selection.own_rows(replicated):
            return None
        # A replica that has lost its Keeper is read-only, and does not learn what it is missing.
        states = session.fetch_if_allowed(
            "SELECT database, table, if(is_readonly OR is_session_expired, NULL, absolute_delay) "
            f"FROM system.replicas WHERE table IN ({names})"
        )
        delays = [delay for *_, delay in selection.own_rows(states)]
        if not delays or None in delays:
            return Replica(replayed_until=None)
        return Replica(now - timedelta(seconds=max(delays)))

    def kind_of(self, type_name: str) -> Kind:
        stored = _WRAPPERS.sub("", type_name).partition("(")[0].rstrip(")")
        return super().kind_of(stored)

    def quote_name(self, name: str) -> str:
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"

    def text_literal(self, text: str) -> str:
        return super().text_literal(text.replace("\\", "\\\\"))

    def time_literal(self, value: date) -> str:
        if isinstance(value, datetime):
            return f"toDateTime64('{value.astimezone(UTC):%F %T.%f}', 6, 'UTC')"
        return super().time_literal(value)

    def aggregate_sql(self, function: str, column: str) -> str:
        # Over no rows, an aggregate gives its type's default, such as 1970.
        return f"if(count() = 0, NULL, {function}({column}))"

    def result_sql(self, expression: str, kind: Kind) -> str:
        if kind not in _TIME_TEXTS:
            return _unpadded(expression) if kind is Kind.TEXT else expression
        # A time that was never set is stored as 1970, unless its column is Nullable.
        text = _TIME_TEXTS[kind].format(expression)
        return f"if({expression} <= '1970-01-02', '-infinity', {text})"

    def text_start_sql(self, column: str, length: int) -> str:
        return super().text_start_sql(_unpadded(column), length)


def _unpadded(text: str) -> str:
    """A FixedString is filled up with NULs."""
    return f"toStringCutToZero({text})"


ENGINE = Clickhouse()
