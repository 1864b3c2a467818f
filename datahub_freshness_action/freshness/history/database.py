"""The monitor's SQL database. It is opened, and SQLAlchemy imported, only when it is first used."""

from collections.abc import Collection
from datetime import datetime, timedelta
from threading import Lock
from typing import TYPE_CHECKING

from datahub_freshness_action.freshness.decide.spans import Span

if TYPE_CHECKING:
    from datahub_freshness_action.storage.database import Storage

RETENTION = timedelta(days=400)


class FreshnessHistory:
    def __init__(self, url: str) -> None:
        self._url = url
        self._opened: dict[bool, Storage] = {}
        self._opening = Lock()

    def storage(self, *, writable: bool) -> "Storage":
        from datahub_freshness_action.freshness.history.tables import SCHEMA
        from datahub_freshness_action.storage.database import Storage

        if writable not in self._opened:
            storage = Storage(self._url, SCHEMA, writable=writable)
            storage.migrate()
            with self._opening:
                self._opened.setdefault(writable, storage)
        return self._opened[writable]

    def spans(self, urn: str, since: datetime) -> list[Span]:
        """The oldest first."""
        return self.spans_of([urn], since).get(urn, [])

    def spans_of(self, urns: Collection[str], since: datetime) -> dict[str, list[Span]]:
        from datahub_freshness_action.freshness.history.spans import read_spans

        return read_spans(self.storage(writable=False), urns, since)

    def close(self) -> None:
        for storage in self._opened.values():
            storage.close()
