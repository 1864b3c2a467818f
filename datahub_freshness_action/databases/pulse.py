"""Tells a slow statement from a server that has stopped in the middle of it."""

import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from datahub_freshness_action.databases.background import in_background
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.session import Session
from datahub_freshness_action.databases.silence import Silent, patience, timed_out
from datahub_freshness_action.databases.trouble import Failed


class Pulse:
    """While no statement is answered, asks `SELECT 1` on a side connection.

    It lasts for one measurement, and all of that measurement's connections share it.
    """

    def __init__(self, config: DatabaseConfig) -> None:
        self._config = config
        self._side: Session | None = None
        self._beat: Future[bool] | None = None
        self._starting = threading.Lock()
        self._alive_at = 0.0

    def wait_for(self, statement: Future[Any]) -> None:
        """Raises `Silent` once the server has given no sign of life for one connect timeout."""
        pause, sent_at = patience(self._config), time.monotonic()
        longest = self._config.connect_timeout.total_seconds() - pause
        while not statement.done():
            if (quiet := time.monotonic() - max(sent_at, self._alive_at)) < pause:
                wait([statement], pause - quiet)
                continue
            beat = self._next_beat()
            wait([statement, beat], longest, FIRST_COMPLETED)
            if not (statement.done() or (beat.done() and beat.result())):
                raise Silent("The server stopped answering in the middle of a query.")
        self._alive_at = time.monotonic()

    def close(self) -> None:
        if self._beat:
            self._beat.add_done_callback(lambda _: self._hang_up())

    def _next_beat(self) -> Future[bool]:
        with self._starting:
            if self._beat is None or self._beat.done():
                self._beat = in_background(self._finds_life)
            return self._beat

    def _finds_life(self) -> bool:
        """A refusal is life too: the server may allow no further connection."""
        started = time.monotonic()
        try:
            self._side = self._side or Session(self._config)
            self._side.fetch("SELECT 1", self._side.limits)
        except Failed as failed:
            self._hang_up()
            if timed_out(failed, started, self._config):
                return False
        self._alive_at = time.monotonic()
        return True

    def _hang_up(self) -> None:
        if self._side:
            self._side.close()
            self._side = None
