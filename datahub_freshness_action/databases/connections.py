"""The open connections to one database."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from datahub_freshness_action.common.backoff import Backoff
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.errors import QueryError
from datahub_freshness_action.databases.session import OverShortLimit, Session

_SECONDS_ON_A_LAGGING_REPLICA = 60


class NoFurtherConnection(Exception):
    """A login failed while another connection works. The server may allow no more."""


class Connections:
    def __init__(self, config: DatabaseConfig) -> None:
        self._config = config
        self._idle: list[Session] = []
        self._in_use: set[Session] = set()
        self._lock = threading.Lock()
        # Trying a changed password over and over could lock the account.
        self._login_pauses = Backoff(5, 45)
        self._next_login_at = 0.0

    @property
    def has_idle(self) -> bool:
        return bool(self._idle)

    @property
    def is_exhausted(self) -> bool:
        """Whether all are in use, and the server has just failed to give another."""
        return bool(self._in_use) and not self._idle and time.monotonic() < self._next_login_at

    @contextmanager
    def borrow(self, asked_at: float) -> Iterator[tuple[Session, bool]]:
        """A session, and whether it was open already. It is closed if its work fails."""
        kept = self._take_idle(asked_at)
        session = kept or self._log_in()
        self._in_use.add(session)
        try:
            yield session, kept is not None
        except OverShortLimit:
            self._idle.append(session)
            raise
        except BaseException:
            session.close()
            raise
        else:
            self._idle.append(session)
        finally:
            self._in_use.remove(session)

    def remove_idle(self, keep: int = 0) -> list[Session]:
        """The caller closes them, outside its locks, since that can take a second."""
        with self._lock:
            return [self._idle.pop() for _ in self._idle[keep:]]

    def _take_idle(self, asked_at: float) -> Session | None:
        with self._lock:
            session = self._idle.pop() if self._idle else None
        if session and _is_outdated(session, asked_at):
            session.close()
            return None
        return session

    def _log_in(self) -> Session:
        try:
            session = Session(self._config)
        except QueryError:
            if not (self._in_use or self._idle):
                raise
            self._next_login_at = time.monotonic() + self._login_pauses.next()
            raise NoFurtherConnection from None
        self._login_pauses.reset()
        return session


def _is_outdated(session: Session, asked_at: float) -> bool:
    if not session.engine.keeps_connection:
        # A load may have replaced a database file since it was opened.
        return session.opened_at < asked_at
    # After a failover, the address may lead to the primary again.
    return session.is_behind and asked_at - session.opened_at > _SECONDS_ON_A_LAGGING_REPLICA
