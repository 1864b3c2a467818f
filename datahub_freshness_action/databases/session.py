"""A connection to one database. Whatever goes wrong on it is raised as `QueryError`.

A driver's error is never chained to that, since a traceback would print its message.

Each call runs on a thread of its own and has a deadline of ours. The driver's timeouts come first,
since they tell a slow table from a silent server. Ours is for a driver that retries or hangs.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from datahub_freshness_action.common.deadlines import Overdue, within
from datahub_freshness_action.common.threads import in_background
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.engines._helpers import IMPORTING
from datahub_freshness_action.databases.engines.base import Connection, Limits
from datahub_freshness_action.databases.errors import (
    DENIED,
    LOGIN_REFUSED,
    OVER_BUDGET,
    QUERY_FAILED,
    TIMEOUTS,
    TOO_SLOW,
    UNREACHABLE,
    Fault,
    QueryError,
    missing_driver,
)
from datahub_freshness_action.databases.readings import Replica
from datahub_freshness_action.databases.usage import count_query

Result = TypeVar("Result")

_SECONDS_OF_GRACE = 3
"""After `statement_timeout`, for the server's or the driver's own error to arrive."""
_SECONDS_FOR_LOGOUT = 1

_BAD_SECRET_FILE = Fault(
    "denied",
    "A file that holds the database's URL or a secret cannot be used. The monitor's log says why.",
    whole_database=True,
)


class OverShortLimit(Exception):
    """A statement was stopped early to make room. That is no answer: it must be sent again."""


class Session:
    def __init__(self, config: DatabaseConfig, *, in_users_zone: bool = False) -> None:
        # Callers charge the budget in advance. A budget of 0 also stops a caller that does not.
        if config.daily_budget == 0:
            raise QueryError(OVER_BUDGET, "The `daily_budget` is 0.")
        self.engine = config.chosen_engine
        self.opened_at = time.monotonic()
        self.longest_seconds = 0.0
        """The time of the slowest query that has succeeded since this was last set to zero."""
        self.is_known_to_work = False
        """Whether a query has succeeded since this was last set to False."""
        self.is_behind = False
        """Whether its server was a lagging replica when it was last asked."""
        self._is_limited = False
        self._connection: Connection = None
        self._in_call = threading.Lock()
        """Held while the driver is called, which can outlast our deadline."""
        self.sees_every_row = config.sees_every_row
        self._label = config.label
        self._login_seconds = _seconds_for_login(config)
        self.limits = Limits(
            config.statement_timeout,
            config.lock_timeout,
            config.maximum_bytes_billed,
            is_local=in_users_zone,
            local_zone=config.timezone,
        )
        try:
            address, configured = config.read_address(), config.read_connect_args()
            if self.engine.database_name(address) != self.engine.database_name(config.address):
                raise ValueError("`url_file` now names another database. Restart to use it.")
        except ValueError as error:
            raise QueryError(_BAD_SECRET_FILE, str(error)) from None
        _mute([*self.engine.loggers, "sqlglot"])
        with self._as_login_fault():
            self.address = self.engine.connection_address(address, config.database)
            with IMPORTING:
                self._driver = self.engine.load_driver(self.address)
            defaults = self.engine.connect_args(config.connect_timeout, self.limits)
            self._keywords = _merged({**defaults, **self._driver.keywords}, configured)
        self._log_in()

    @contextmanager
    def limited(self, limit: timedelta | None) -> Iterator[None]:
        """Meanwhile a statement that waits for a lock, or runs longer, raises `OverShortLimit`."""
        full = self.limits
        if limit and self.engine.takes_short_limits:
            self._is_limited = True
            self.limits = full._replace(
                statement=min(full.statement, limit), lock=min(full.lock, limit)
            )
        try:
            yield
        finally:
            self.limits, self._is_limited = full, False

    def quote(self, *names: str | None) -> str:
        return ".".join([self.engine.quote_name(name) for name in names if name is not None])

    def fetch(self, sql: str, limits: Limits) -> list[Sequence[Any]]:
        return self._query(sql, limits, list, stream=False)

    def fetch_if_allowed(
        self, sql: str | None, limits: Limits | None = None
    ) -> list[Sequence[Any]]:
        """No rows if the engine has no such query, or refuses it."""
        return self.fetch_unless_refused(sql, limits) or []

    def fetch_unless_refused(
        self, sql: str | None, limits: Limits | None = None
    ) -> list[Sequence[Any]] | None:
        """None if the engine refuses the query, and no rows if it has no such query.

        A timeout is raised all the same, or a busy server could turn bad news into good.
        """
        try:
            return self.fetch(sql, limits or self.limits) if sql else []
        except QueryError as failed:
            if failed.fault.whole_database or failed.fault in TIMEOUTS:
                raise
            return None

    def lagging_replicas(self, now: datetime, *, is_suspected: bool) -> list[Replica]:
        """A server that may be a replica, and hides how far behind it is, may be far behind."""
        if (rows := self.fetch_unless_refused(self.engine.replica_sql)) is None:
            return [Replica(replayed_until=None)] if is_suspected else []
        return [each for row in rows if (each := self.engine.replica_in(row, now))]

    def stream(
        self, sql: str, limits: Limits, consume: Callable[[Iterable[Sequence[Any]]], Result]
    ) -> Result:
        """Hand `consume` the rows of a query as they arrive."""
        until = time.monotonic() + self.limits.statement.total_seconds()
        return self._query(sql, limits, lambda rows: consume(_in_time(rows, until)), stream=True)

    def call(self, ask: Callable[[Connection], Result]) -> Result:
        """Makes a call to the driver that is no query, under a query's deadline."""
        return self._awaited(partial(ask, self._connection))

    def query_by(self, ask: Callable[[Connection], Result]) -> Result:
        """Sends one query in a way of the caller's own. It counts like any other."""
        count_query(self._label)
        return self.call(ask)

    def close(self) -> None:
        """Some drivers log out with a request, which a silent server would never answer."""
        is_stuck = self._in_call.locked()

        def log_out() -> None:
            # No driver expects to be closed in the middle of a call.
            with self._in_call:
                connection, self._connection = self._connection, None
            if connection is not None:
                connection.close()

        wait([in_background(log_out, "database-logout")], 0 if is_stuck else _SECONDS_FOR_LOGOUT)

    def _log_in(self) -> None:
        def connect() -> None:
            self._connection = self._driver.connect(self._keywords)

        with self._as_login_fault():
            self._within(self._login_seconds, connect)

    @contextmanager
    def _as_login_fault(self) -> Iterator[None]:
        try:
            yield
        except Overdue:
            self.close()
            raise QueryError(UNREACHABLE, "The server did not finish the login in time.") from None
        except ImportError as error:
            raise QueryError(missing_driver(self.engine.extra), error) from None
        except Exception as error:
            raise QueryError(self.engine.diagnose(error) or UNREACHABLE, error) from None

    def _within(self, seconds: float, call: Callable[[], Result]) -> Result:
        def holding_the_lock() -> Result:
            with self._in_call:
                return call()

        return within(seconds, holding_the_lock)

    def _query(
        self,
        sql: str,
        limits: Limits,
        consume: Callable[[Iterable[Sequence[Any]]], Result],
        *,
        stream: bool,
    ) -> Result:
        def run() -> Result:
            with closing(self.engine.run(self._connection, sql, limits, stream=stream)) as rows:
                return consume(rows)

        count_query(self._label)
        started = time.monotonic()
        result = self._awaited(run)
        self.longest_seconds = max(self.longest_seconds, time.monotonic() - started)
        self.is_known_to_work = True
        return result

    def _awaited(self, run: Callable[[], Result]) -> Result:
        try:
            return self._within(self.limits.statement.total_seconds() + _SECONDS_OF_GRACE, run)
        except Exception as error:
            failed = self._failure(error)
        raise OverShortLimit if self._is_limited and failed.fault in TIMEOUTS else failed

    def _failure(self, error: Exception) -> QueryError:
        """Takes an exception of any class, since drivers raise more than their own `Error`."""
        if isinstance(error, QueryError):
            return error
        if isinstance(error, Overdue):
            return QueryError(UNREACHABLE, f"The server gave {error}.")
        fault = self.engine.diagnose(error) or QUERY_FAILED
        if fault is LOGIN_REFUSED and self.engine.logs_in_once:
            fault = DENIED
        if self._driver.is_disconnect(error, self._connection):
            if fault is not TOO_SLOW:
                return QueryError(UNREACHABLE, error)
            # Some drivers end a slow query by dropping the connection. That is no outage.
            self.close()
            self._log_in()
        return QueryError(fault, error)


def _seconds_for_login(config: DatabaseConfig) -> float:
    """A driver that times its own logins may try several hosts, or wait for a warehouse."""
    if not config.chosen_engine.times_out_logins:
        return config.connect_timeout.total_seconds()
    longest = max(config.connect_timeout, config.statement_timeout, config.lock_timeout)
    return longest.total_seconds() + 1


def _in_time(rows: Iterable[Sequence[Any]], until: float) -> Iterator[Sequence[Any]]:
    """If rows are still arriving when time is up, the table is slow. The server is not down."""
    for row in rows:
        if time.monotonic() > until:
            raise QueryError(TOO_SLOW, "Its rows did not all arrive within `statement_timeout`.")
        yield row


def _merged(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """Merges nested maps too, or a user's session setting would remove our timeout."""
    nested = {
        name: ours[name] | value
        for name, value in theirs.items()
        if isinstance(value, dict) and isinstance(ours.get(name), dict)
    }
    return {**ours, **theirs, **nested}


def _mute(loggers: Iterable[str]) -> None:
    """Drivers log the errors that they raise, and some log rows. sqlglot logs a view's SQL."""
    for logger in map(logging.getLogger, loggers):
        logger.handlers, logger.propagate = [logging.NullHandler()], False
