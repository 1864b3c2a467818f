"""Shares the connections of one config entry among its jobs, so that slow ones hold up no other.

Jobs wait in one queue, and up to `max_concurrent_queries` threads take them from it. A job may run
with the full timeouts only if that leaves a connection for others. Otherwise it runs under a short
limit. If it exceeds that, it is split until the slow table stands alone, and that table then waits
for a connection that is not the last one.

A warehouse's queries are never stopped to make room. There, only a table that was slow at its last
reading is kept off the last connection.
"""

import threading
import time
from bisect import insort
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from datetime import datetime

from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.database import Database, Outage
from datahub_freshness_action.databases.errors import QueryError
from datahub_freshness_action.databases.handover import Handover
from datahub_freshness_action.databases.jobs import (
    SECONDS_BEFORE_ANOTHER_LOGIN,
    Job,
    Slowness,
    Urgency,
)
from datahub_freshness_action.databases.readings import TimedReading, Unreadable
from datahub_freshness_action.databases.schema import Found
from datahub_freshness_action.databases.session import Result, Session

KEPT_CONNECTED = 4
"""How many databases of a server keep a connection while they have no work."""
_CONNECTIONS_FOR_ONE_OF_MANY = 2
_TABLES_IN_A_QUICK_LOOKUP = 500


class Server:
    def __init__(self, config: DatabaseConfig) -> None:
        self._config, self._most = config, config.concurrency
        self._has_short_limits = self._most > 1 and config.chosen_engine.takes_short_limits
        self._databases: dict[str | None, Database] = {}
        self._kept: set[str | None] = set()
        self._outage: Outage | None = None
        """An outage of the whole server. It is a guess, so it applies only to blocking jobs."""
        self._queue: list[Job] = []
        self._running: dict[Job, bool] = {}
        """For each running job, whether it is under the short limit."""
        self._threads = 0
        self._is_closed = False
        self._changed = threading.Condition()
        self._query_slots = threading.Semaphore(self._most)
        """Shared with `examine`, which runs on its caller's thread."""
        self._handover = Handover()

    def database(self, name: str | None) -> Database:
        with self._changed:
            if name not in self._databases:
                self._databases[name] = Database(self._config.for_database(name))
                if len(self._kept) < KEPT_CONNECTED and self._config.chosen_engine.keeps_connection:
                    self._kept.add(name)
            return self._databases[name]

    def submit(self, job: Job) -> None:
        """Returns at once. Each request's future is completed later, on another thread."""
        database = self.database(job.database)
        if self._answer_from_outage(job, job.clock()):
            job.deliver()
        elif job.urgency is Urgency.BLOCKING:
            self._enqueue([job])
        elif all(each.probe.wants_history for each in job.requests.values()):
            # Each takes far longer than a reading, so they keep off the last connection.
            self._enqueue([job.part([urn], Slowness.SLOW) for urn in job.requests])
        else:
            slow, quick = list[str](), list[str]()
            for urn, request in job.requests.items():
                (slow if database.must_leave_a_connection(request.name) else quick).append(urn)
            size = _TABLES_IN_A_QUICK_LOOKUP if self._has_short_limits else len(job.requests)
            parts = [job.part(urns) for urns in slices(quick, size)]
            self._enqueue([*parts, *(job.part([urn], Slowness.SLOW) for urn in slow)])

    def examine(
        self, name: str | None, table: str, read: Callable[[Session, Found], Result], now: datetime
    ) -> Result | Unreadable:
        with self._handover.joined(), self._query_slots:
            return self.database(name).examine(table, read, now, self._handover)

    def close(self) -> None:
        """Does not wait for running jobs. They close their connections when they end."""
        with self._changed:
            self._is_closed = True
            self._kept.clear()
            queued, self._queue = self._queue, []
            idle = [s for each in self._databases.values() for s in each.connections.remove_idle()]
        _cancel(queued)
        for session in idle:
            session.close()

    def _enqueue(self, jobs: Iterable[Job]) -> None:
        with self._changed:
            if not self._is_closed:
                for job in jobs:
                    insort(self._queue, job, key=lambda each: each.rank)
                while self._threads < min(self._most, len(self._running) + len(self._queue)):
                    threading.Thread(target=self._work, name="database", daemon=True).start()
                    self._threads += 1
                self._changed.notify_all()
                return
        _cancel(jobs)

    def _work(self) -> None:
        while job := self._take():
            ended = [job]
            try:
                with self._query_slots:
                    ended += self._run(job)
            except Exception as bug:
                job.answer_the_rest(bug)
            self._release(job)
            for each in ended:
                each.deliver()

    def _take(self) -> Job | None:
        """The first job that may start. None when the queue is empty, which ends the thread."""
        with self._changed:
            while self._queue:
                if job := next(filter(self._may_start, self._queue), None):
                    self._queue.remove(job)
                    self._running[job] = self._needs_short_limit(job)
                    return job
                self._changed.wait(SECONDS_BEFORE_ANOTHER_LOGIN)
            self._threads -= 1
            return None

    def _may_start(self, job: Job) -> bool:
        database = self._databases[job.database]
        if running := sum(each.database == job.database for each in self._running):
            if running >= self._most_for(job) or database.connections.is_exhausted:
                return False
            if not database.connections.has_idle and time.monotonic() < job.may_log_in_at:
                return False
        is_slow = job.slowness is Slowness.SLOW or (database.outage and database.outage.is_silent)
        return job.urgency is Urgency.BLOCKING or not is_slow or self._leaves_a_connection(job)

    def _needs_short_limit(self, job: Job) -> bool:
        if job.urgency is Urgency.BLOCKING or not self._has_short_limits:
            return False
        # A job of several tables always needs it, or a slow table would hold up the others.
        return len(job.requests) > 1 or not self._leaves_a_connection(job)

    def _leaves_a_connection(self, job: Job) -> bool:
        """Whether the server and the database would each have one that is free, or soon will be."""
        held = [each.database for each, is_limited in self._running.items() if not is_limited]
        return not held or (
            len(held) + 1 < self._most and held.count(job.database) + 1 < self._most_for(job)
        )

    def _most_for(self, job: Job) -> int:
        return self._most if job.database is None else _CONNECTIONS_FOR_ONE_OF_MANY

    def _run(self, job: Job) -> list[Job]:
        """Returns the queued jobs that were answered along with it."""
        now, started = job.clock(), time.monotonic()
        if self._answer_from_outage(job, now):
            return []
        try:
            database = self._databases[job.database]
            self._enqueue(database.run(job, now, is_limited=self._running[job]))
        except QueryError as failed:
            job.answer_the_rest(TimedReading(failed.answer, now))
            return self._fail_queued(job, failed, started)
        return []

    def _answer_from_outage(self, job: Job, now: datetime) -> bool:
        is_blocking = job.urgency is Urgency.BLOCKING
        for outage in (self._databases[job.database].outage, is_blocking and self._outage):
            if outage and outage.skips(now, is_blocking=is_blocking):
                job.answer_the_rest(TimedReading(outage.fault.answer, now))
                return True
        return False

    def _fail_queued(self, job: Job, failed: QueryError, started: float) -> list[Job]:
        with self._changed:
            databases = self._databases.values()
            # Otherwise a scan would wait just as long for each of the other databases.
            is_server_silent = (
                job.urgency is Urgency.BLOCKING
                and self._databases[job.database].is_silent
                and sum(each.is_silent for each in databases) >= max(2, self._most)
                and all(each.answered_at < started for each in databases)
            )
            if is_server_silent:
                self._outage = self._databases[job.database].outage
            alike = {
                each: TimedReading(failed.answer, each.clock())
                for each in self._queue
                if each.database == job.database
                or (is_server_silent and each.urgency is Urgency.BLOCKING)
            }
            self._queue = [each for each in self._queue if each not in alike]
        for each, answer in alike.items():
            each.answer_the_rest(answer)
        return list(alike)

    def _release(self, job: Job) -> None:
        """A database that has no more work keeps one connection at most."""
        with self._changed:
            del self._running[job]
            self._changed.notify_all()
            busy = (each.database for jobs in (self._running, self._queue) for each in jobs)
            if job.database in busy and not self._is_closed:
                return
            connections = self._databases[job.database].connections
            spare = connections.remove_idle(keep=int(job.database in self._kept))
        for session in spare:
            session.close()


def _cancel(jobs: Iterable[Job]) -> None:
    for job in jobs:
        job.answer_the_rest(CancelledError("The databases were closed before this was read."))
        job.deliver()
