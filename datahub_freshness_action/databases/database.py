"""Runs the jobs of one database, and remembers which tables are slow and whether it is down."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from math import inf
from typing import NamedTuple

from datahub_freshness_action.common.backoff import back_off
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.connections import Connections, NoFurtherConnection
from datahub_freshness_action.databases.errors import (
    DATABASE_LOCKED,
    LOGIN_REFUSED,
    OVER_BUDGET,
    QUERY_FAILED,
    TIMEOUTS,
    UNREACHABLE,
    Fault,
    QueryError,
)
from datahub_freshness_action.databases.handover import Handover
from datahub_freshness_action.databases.jobs import (
    LONGEST_QUICK_STATEMENT,
    Job,
    Slowness,
    TableRequest,
)
from datahub_freshness_action.databases.known_tables import KnownTables, shows_change
from datahub_freshness_action.databases.newest.measurement import Measurement, Outcome
from datahub_freshness_action.databases.readings import Reading, Unreadable
from datahub_freshness_action.databases.schema import Found
from datahub_freshness_action.databases.session import OverShortLimit, Result, Session

logger = logging.getLogger(__name__)

_SECONDS_BEFORE_RETRY = 0.1
_WORTH_A_RETRY = (UNREACHABLE, LOGIN_REFUSED, DATABASE_LOCKED)
_SECONDS_WORTH_WAITING = 1
# On a warehouse even a small table takes a second or more.
_LONGEST_QUICK_WAREHOUSE_STATEMENT = timedelta(seconds=10)
_FIRST_BACK_OFF = timedelta(seconds=5)
_LONGEST_BACK_OFF = timedelta(seconds=45)


class Outage(NamedTuple):
    fault: Fault
    since: datetime
    tried_at: datetime
    """When the last attempt began."""
    failed_at: datetime
    is_silent: bool
    """That attempt got no answer, as opposed to a quick refusal."""

    def skips(self, now: datetime, *, is_blocking: bool) -> bool:
        """Whether it is too early to try again. It never is after the clock has been set back."""
        pause = back_off(self.failed_at - self.since, _FIRST_BACK_OFF, _LONGEST_BACK_OFF)
        # Otherwise a scan would wait for it again at nearly every slice of the catalog.
        if self.is_silent and is_blocking:
            pause = _LONGEST_BACK_OFF
        return self.tried_at <= now < self.failed_at + pause


class _BrokenWhileIdle(Exception):
    """A reused connection failed its first statement. A new one may work."""


class Database:
    def __init__(self, config: DatabaseConfig) -> None:
        self.connections = Connections(config)
        self.outage: Outage | None = None
        self.answered_at = -inf
        """The monotonic time of its last reading."""
        self._config, self._engine = config, config.chosen_engine
        self._label = f"{config.platform}:{config.prefix}"
        self._known = KnownTables()
        self._waiting_since = inf
        """When the login or the lookup that has no answer yet began."""
        self._slow_tables: dict[str, float] = {}
        """The seconds of the longest statement in their last reading."""
        is_warehouse = self._engine.is_warehouse
        quick = _LONGEST_QUICK_WAREHOUSE_STATEMENT if is_warehouse else LONGEST_QUICK_STATEMENT
        self._quick_seconds = quick.total_seconds()

    @property
    def is_silent(self) -> bool:
        """Whether its last attempt got no answer, or a login or a lookup is overdue now."""
        is_overdue = time.monotonic() - self._waiting_since > _SECONDS_WORTH_WAITING
        return is_overdue or bool(self.outage and self.outage.is_silent)

    def is_slow(self, name: str) -> bool:
        return name in self._slow_tables or self.is_silent or self.connections.is_exhausted

    def must_leave_a_connection(self, name: str) -> bool:
        """Whether the table is too slow to be read on the last free connection."""
        return self._slow_tables.get(name, 0) > self._quick_seconds

    def run(self, job: Job, now: datetime, *, is_limited: bool) -> list[Job]:
        """Answers the job's requests, or returns them in further jobs.

        A fault of the whole database is raised. With `is_limited`, no statement runs for long.
        """
        started = time.monotonic()
        try:
            return self._run_with_retry(job, now, is_limited=is_limited)
        except NoFurtherConnection:
            logger.debug("%s gives no further connection.", self._label)
            return [job.part(job.requests)]
        except OverShortLimit:
            following = job.after_short_limit()
            if following[0].slowness is Slowness.SLOW:
                self._slow_tables |= {each.name: inf for each in job.requests.values()}
            return following
        except QueryError as failed:
            self._note_outage(failed, now, time.monotonic() - started)
            raise

    def examine(
        self, name: str, read: Callable[[Session, Found], Result], now: datetime, handover: Handover
    ) -> Result | Unreadable:
        """Looks the table up and reads it, on a connection that no job uses."""
        if (outage := self.outage) and outage.skips(now, is_blocking=True):
            return outage.fault.answer
        started = time.monotonic()
        try:
            with handover.session(self._config, now) as session:
                found = session.engine.lookup(session).tables([name])[name]
                if isinstance(found, Found):
                    result = read(session, found)
                    self.outage = None
                    return result
                return found.fault.answer if isinstance(found, QueryError) else found
        except QueryError as failed:
            if failed.fault is not OVER_BUDGET:
                self._note_outage(failed, now, time.monotonic() - started)
            return failed.fault.answer

    def forget(self, name: str) -> None:
        self._known.forget(name)

    def _run_with_retry(self, job: Job, now: datetime, *, is_limited: bool) -> list[Job]:
        may_retry = True
        while True:
            started = time.monotonic()
            try:
                return self._run_once(job, now, is_limited=is_limited)
            except _BrokenWhileIdle:
                self._close_idle()
            except QueryError as failed:
                # The next attempt starts with one lookup, not with a query on each connection.
                self._known.clear()
                self._close_idle()
                # What has timed out, or was tried again by its driver, would take as long again.
                is_hopeless = (
                    _is_silence(failed, time.monotonic() - started)
                    and self.answered_at < job.asked_at
                    and not is_limited
                )
                if not may_retry or is_hopeless or failed.fault not in _WORTH_A_RETRY:
                    raise
                may_retry = False
                time.sleep(_SECONDS_BEFORE_RETRY)

    def _run_once(self, job: Job, now: datetime, *, is_limited: bool) -> list[Job]:
        self._waiting_since = min(self._waiting_since, time.monotonic())
        try:
            with self.connections.borrow(job.asked_at) as (session, was_kept):
                if not job.is_looked_up:
                    self._look_up_first(job, session, now, was_kept=was_kept)
                    if len(pieces := job.pieces(self._config)) > 1:
                        return pieces
                self._waiting_since = inf
                with session.limited(job.short_limit if is_limited else None):
                    self._read(job, session, now, is_limited=is_limited)
        finally:
            self._waiting_since = inf
        if self.outage:
            logger.info("%s is answering again.", self._label)
        self.outage = None
        return []

    def _look_up_first(self, job: Job, session: Session, now: datetime, *, was_kept: bool) -> None:
        """The lookup also shows whether a kept connection still works, which saves a ping."""
        known = self._known.among((each.name for each in job.requests.values()), now)
        for request in job.requests.values():
            request.found, request.was_known = known.get(request.name), request.name in known
        session.is_known_to_work = False
        # A warehouse can be slow to answer anything, and might bill for asking twice.
        is_in_doubt = was_kept and not self._engine.is_warehouse
        try:
            with session.limited(self._config.connect_timeout if is_in_doubt else None):
                _look_up([each for each in job.requests.values() if not each.was_known], session)
        except (QueryError, OverShortLimit):
            if is_in_doubt:
                raise _BrokenWhileIdle from None
            raise
        job.is_looked_up = True

    def _read(self, job: Job, session: Session, now: datetime, *, is_limited: bool) -> None:
        # A hundred quick tables together can take as long as a slow one.
        time_counts = self._engine.is_warehouse or not (is_limited or len(job.requests) > 1)
        session.longest_seconds = 0
        for urn, outcome in self._outcomes(session, dict(job.requests), now):
            name = job.requests[urn].name
            seconds: float = session.longest_seconds if time_counts else 0
            if isinstance(outcome, QueryError) and outcome.fault in TIMEOUTS:
                seconds = inf
            if seconds > min(self._quick_seconds, _SECONDS_WORTH_WAITING):
                self._slow_tables[name] = seconds
            else:
                self._slow_tables.pop(name, None)
            self.answered_at = time.monotonic()
            job.answer(urn, self._published(name, outcome), now)

    def _outcomes(
        self, session: Session, requests: Mapping[str, TableRequest], now: datetime
    ) -> Iterator[tuple[str, Outcome]]:
        """A table that seems to have changed since its lookup is looked up and read again."""
        doubted: dict[str, tuple[Outcome, object]] = {}
        tables = {each.name: each.found for each in requests.values() if each.found is not None}
        asked = {urn: (each.name, each.probe) for urn, each in requests.items()}
        for urn, outcome in Measurement(session, self._config, tables, now).outcomes(asked):
            request, has_changed = requests[urn], shows_change(outcome)
            if has_changed:
                self._known.forget(request.name)
            if request.was_known and (
                has_changed or self._known.may_be_the_clock(request.name, outcome)
            ):
                doubted[urn] = outcome, request.found
                continue
            if not (has_changed or request.was_known):
                self._keep(request, outcome, now)
            yield urn, outcome
        changed = {urn: requests[urn] for urn in doubted}
        _look_up(list(changed.values()), session)
        for urn, (outcome, as_known) in doubted.items():
            if isinstance(outcome, Reading) and requests[urn].found == as_known:
                self._keep(changed.pop(urn), outcome, now)
                yield urn, outcome
        if changed:
            yield from self._outcomes(session, changed, now)

    def _keep(self, request: TableRequest, outcome: Outcome, now: datetime) -> None:
        if isinstance(request.found, Found) and self._engine.has_costly_lookups:
            self._known.keep(request.name, request.found, outcome, now)

    def _published(self, name: str, outcome: Outcome) -> Reading | Unreadable:
        if not isinstance(outcome, QueryError):
            return outcome
        level = logging.WARNING if outcome.fault.reason == QUERY_FAILED.reason else logging.DEBUG
        logger.log(level, "Cannot read %s.%s: %s", self._label, printable(name), outcome)
        return outcome.answer

    def _note_outage(self, failed: QueryError, tried_at: datetime, seconds: float) -> None:
        last = self.outage
        if last is None or last.fault != failed.fault:
            logger.warning("Cannot read %s (%s): %s", self._label, failed.fault.reason, failed)
        # A lock is no outage. The tables should be read as soon as the load lets go of it.
        if failed.fault is not DATABASE_LOCKED:
            since = min(last.since, tried_at) if last else tried_at
            failed_at = tried_at + timedelta(seconds=seconds)
            is_silent = _is_silence(failed, seconds)
            self.outage = Outage(failed.fault, since, tried_at, failed_at, is_silent)

    def _close_idle(self) -> None:
        for session in self.connections.remove_idle():
            session.close()


def _look_up(requests: list[TableRequest], session: Session) -> None:
    names = {each.name for each in requests}
    optional = names - {each.name for each in requests if not each.probe.query}
    tables = session.engine.lookup(session).tables(names, optional) if names else {}
    for request in requests:
        request.found, request.was_known = tables[request.name], False


def _is_silence(failed: QueryError, seconds: float) -> bool:
    return failed.fault is UNREACHABLE and seconds > _SECONDS_WORTH_WAITING
