"""Keeps the result of work that grows with the catalog, so that no page has to wait for it."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from threading import Lock
from typing import Generic, TypeVar

from datahub_freshness_action.common.clock import utc_now
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.threads import in_background

logger = logging.getLogger(__name__)

Value = TypeVar("Value")

_CHEAP_SECONDS = 0.2
"""Work that takes less is done for every request."""
_PATIENCE_SECONDS = 2.0
_REST_PER_SECOND_OF_WORK = 4


class NotReady(Exception):
    """Its message is for the visitor."""


@dataclass(frozen=True)
class Kept(Generic[Value]):
    value: Value | None = None
    at: datetime | None = None
    """When the work on `value` began."""
    problem: str = ""
    """For the visitor: why the last try failed. `value` is then from an earlier one."""

    @property
    def age(self) -> timedelta:
        return utc_now() - self.at if self.at else timedelta(0)

    def required(self) -> Value:
        if self.problem or self.value is None:
            raise NotReady(self.problem or "It is being read for the first time. Try again soon.")
        return self.value


def problem_for_visitors(error: Exception, source: str) -> str:
    """The cause names hosts and files, which are no visitor's business, so it is only logged."""
    logger.error("%s", error, exc_info=None if isinstance(error, ExplainedError) else error)
    what = getattr(error, "dependency", source)
    return f"{what[0].upper()}{what[1:]} cannot be read just now. The server's log says why."


class Renewed(Generic[Value]):
    """One renewal runs at a time, in the background, and then it rests in proportion."""

    def __init__(self, read: Callable[[], Value], source: str, least_rest: float = 5) -> None:
        self._read, self._source, self._least_rest = read, source, least_rest
        self._kept: Kept[Value] = Kept()
        self._lock = Lock()
        self._running: Future[None] | None = None
        self._began = self._ended = self._took = 0.0

    def get(self) -> Kept[Value]:
        """It waits for a renewal only if that is likely to end at once."""
        running = self.renew()
        if self._took < _PATIENCE_SECONDS:
            wait([running], max(self._began + _PATIENCE_SECONDS - time.monotonic(), 0))
        return self._kept

    def renew(self) -> Future[None]:
        """Begins a renewal if one is due, and returns the latest."""
        with self._lock:
            rest = max(self._least_rest, _REST_PER_SECOND_OF_WORK * self._took)
            is_due = self._took < _CHEAP_SECONDS or time.monotonic() - self._ended >= rest
            if self._running is None or (self._running.done() and is_due):
                self._began = time.monotonic()
                self._running = in_background(self._renew, "renewing")
            return self._running

    def _renew(self) -> None:
        at = utc_now()
        try:
            self._kept = Kept(self._read(), at)
            self._took = time.monotonic() - self._began
        except Exception as error:
            self._kept = replace(self._kept, problem=problem_for_visitors(error, self._source))
            # Waiting for a timeout was no work, so it earns no long rest.
            self._took = min(time.monotonic() - self._began, _PATIENCE_SECONDS)
        self._ended = time.monotonic()


def attempted(read: Callable[[], Value], source: str) -> Callable[[], Kept[Value]]:
    """Begins to read one part of a page, which is still of use if that part fails or hangs."""
    running, deadline = in_background(read, "reading"), time.monotonic() + 2 * _PATIENCE_SECONDS

    def outcome() -> Kept[Value]:
        try:
            return Kept(running.result(max(deadline - time.monotonic(), 0)), utc_now())
        except TimeoutError:
            return Kept(problem=f"{source} did not answer in time.")
        except ExplainedError as error:
            return Kept(problem=problem_for_visitors(error, source))

    return outcome
