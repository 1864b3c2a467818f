"""Lets the tables that are examined together share a login.

A login can take longer than the query, and SQLite reads the whole schema at each.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.session import Session


class _Spare(NamedTuple):
    session: Session
    config: DatabaseConfig
    asked_at: datetime


class Handover:
    """A session stays open only while some caller is at work or waits for its turn."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._spares: list[_Spare] = []

    @contextmanager
    def joined(self) -> Iterator[None]:
        with self._lock:
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                unwanted = [self._spares.pop() for _ in self._spares[self._callers :]]
            for each in unwanted:
                each.session.close()

    @contextmanager
    def session(self, config: DatabaseConfig, asked_at: datetime) -> Iterator[Session]:
        """It is closed if its work fails."""
        # A view may turn instants into days, and its description is of what its users see.
        session = self._take(config, asked_at) or Session(config, in_users_zone=True)
        try:
            yield session
        except BaseException:
            session.close()
            raise
        with self._lock:
            self._spares.append(_Spare(session, config, asked_at))

    def _take(self, config: DatabaseConfig, asked_at: datetime) -> Session | None:
        """One that does not fit is closed, so that there are never more sessions than turns."""
        with self._lock:
            spare = self._spares.pop() if self._spares else None
        if spare is None:
            return None
        # A load may have replaced a database file since an earlier batch opened it.
        if spare.config is config and spare.asked_at == asked_at:
            return spare.session
        spare.session.close()
        return None
