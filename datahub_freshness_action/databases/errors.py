"""The ways in which a statement fails, and what the catalog is told about each."""

import re
from dataclasses import dataclass, replace

from datahub_freshness_action.common.errors import install_advice
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.common.text import printable, shortened
from datahub_freshness_action.databases.readings import Unreadable

# Where the drivers keep an error's code. MySQL's and SQL Server's is the first argument.
_CODE_ATTRIBUTES = ("sqlstate", "pgcode", "sqlite_errorname", "error_name", "errno", "code")
_CODE = re.compile(r"[A-Z0-9_]{1,50}")


@dataclass(frozen=True)
class Fault:
    """A driver's own message can quote a cell or a password, so only these words are published."""

    reason: str
    detail: str
    whole_database: bool = False

    @property
    def answer(self) -> Unreadable:
        return Unreadable(self.reason, self.detail, self.whole_database)


class QueryError(Exception):
    """Its own text is safe to log: our words, or the class and the code of a driver's error."""

    def __init__(self, fault: Fault, cause: Exception | str, sql: str = "") -> None:
        super().__init__(cause if isinstance(cause, str) else _class_and_code(cause))
        self.fault = fault
        self.cause = cause
        self.sql = sql

    @property
    def driver_message(self) -> str:
        """On one line and without secrets. It can quote a cell, so it is never logged or stored."""
        return printable(shortened(" ".join(scrub(str(self.cause)).split()), 500))

    @property
    def answer(self) -> Unreadable:
        return replace(self.fault.answer, sql=self.sql, driver_message=self.driver_message)


def _class_and_code(error: Exception) -> str:
    numbers = [argument for argument in error.args[:1] if isinstance(argument, int)]
    codes = [*(getattr(error, name, None) for name in _CODE_ATTRIBUTES), *numbers]
    code = next((f" ({code})" for code in codes if _CODE.fullmatch(str(code))), "")
    return f"{type(error).__name__}{code}. `explain` shows the driver's message."


UNREACHABLE = Fault(
    "unreachable",
    "The database cannot be reached. Check that it is there and that its `url` is right; "
    "`explain` shows the driver's message.",
    whole_database=True,
)
LOGIN_REFUSED = Fault(
    "denied",
    "The database refused the login. Check the user and the password of its entry.",
    whole_database=True,
)
UNUSABLE_DATABASE = Fault(
    "denied",
    "The database does not exist, or the role may not use it. Check its name in the `url`, and "
    "grant the role USAGE on it.",
    whole_database=True,
)
DATABASE_LOCKED = Fault(
    "timeout",
    "A writer kept the database locked. If its loads take long, raise `lock_timeout`.",
    whole_database=True,
)
LOOKUP_TOO_SLOW = Fault(
    "timeout",
    "The database did not list its columns in time. Check its load, or raise `statement_timeout`.",
    whole_database=True,
)
TABLE_LOCKED = Fault(
    "timeout",
    "Another transaction kept the table locked. If its loads take long, raise `lock_timeout`.",
)
TOO_SLOW = Fault(
    "timeout", "The query ran out of time. Index the column, or raise `statement_timeout`."
)
TIMEOUTS = (TABLE_LOCKED, TOO_SLOW)
"""The timeouts that concern one table, and not the whole database."""
DENIED = Fault(
    "denied", "The monitor may not read this table. Grant it the schema and SELECT on the column."
)
MISSING_TABLE = Fault(
    "missing_table",
    "The database has no such table or view. If it was dropped, remove it from the catalog.",
)
COLUMN_GONE = Fault(
    "missing_column", "A column that the query needs is gone. Check the table's definition."
)
QUERY_FAILED = Fault(
    "query_failed", "The database could not run the query. `explain` shows its message."
)
SEVERAL_COLUMNS = Fault(
    "invalid_query", "The rule's `query` returns several columns. Have it return one."
)
HIDDEN_ROWS = Fault(
    "hidden_rows",
    "It shows no recent load, and a row policy may hide one from the monitor's login. "
    "Let that login see every row. If it does already, set the database's `sees_every_row`.",
)
OVER_BUDGET = Fault(
    "over_budget",
    "Its database's `daily_budget` of readings is spent until midnight UTC. "
    "Raise it, or raise `min_interval`.",
    whole_database=True,
)


def missing_driver(extra: str) -> Fault:
    detail = f"The database's driver cannot be loaded. {install_advice(extra)}"
    return Fault("missing_driver", detail, whole_database=True)
