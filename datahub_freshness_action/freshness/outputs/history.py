"""Stores each verified state in the history, from a thread of its own, so that no verdict waits."""

import logging
from collections import deque
from datetime import datetime
from threading import Event, Thread

from datahub_freshness_action.common.backoff import Backoff
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.freshness.decide.cadence import DAY
from datahub_freshness_action.freshness.decide.spans import Vouched, vouched_by
from datahub_freshness_action.freshness.history.database import RETENTION
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outcomes import Results

logger = logging.getLogger(__name__)

MOST_WAITING = 200_000
"""Past this, the oldest are given up, and their time stays unknown."""
_SECONDS_BETWEEN_WRITES = 1.0
_SECONDS_FOR_CLOSING = 15.0


class HistoryWriter:
    def __init__(self, pipeline: FreshnessPipeline) -> None:
        self._pipeline = pipeline
        self._waiting: deque[tuple[str, Vouched]] = deque(maxlen=MOST_WAITING)
        self._unsaved: list[tuple[str, Vouched]] = []
        self._closed = Event()
        self._thread: Thread | None = None
        self._pruned_at: datetime | None = None

    def start(self) -> None:
        if self._thread is None:
            self._thread = Thread(target=self._keep_saving, name="history", daemon=True)
            self._thread.start()

    def note(self, results: Results) -> None:
        """Also those that are unchanged, which the history may lack after an outage of its own."""
        now = self._pipeline.clock()
        for urn, outcome in results.outcomes.items():
            is_ours = outcome.in_scope and outcome.write in ("verified", "unchanged")
            if is_ours and (vouched := vouched_by(outcome.record, now)):
                self._waiting.append((urn, vouched))

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join(_SECONDS_FOR_CLOSING)
        else:
            self._save()

    def _keep_saving(self) -> None:
        backoff, pause = Backoff(_SECONDS_BETWEEN_WRITES, 60.0), _SECONDS_BETWEEN_WRITES
        while not self._closed.wait(pause):
            if self._save():
                backoff.reset()
            pause = backoff.next()
        self._save()

    def _save(self) -> bool:
        """Saving an entry twice changes nothing, so a failure keeps them all."""
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        self._unsaved = [*self._unsaved, *taken][-MOST_WAITING:]
        if not self._unsaved:
            return True
        # Imported late, for the commands that write nothing.
        from datahub_freshness_action.freshness.history import sightings, spans

        now = self._pipeline.clock()
        try:
            storage = self._pipeline.history.storage(writable=True)
            spans.add_spans(storage, self._unsaved, now)
            self._unsaved = []
            if self._pruned_at is None or abs(now - self._pruned_at) > DAY:
                if reached := spans.reached(storage, now):
                    spans.drop_spans(storage, reached - RETENTION)
                    sightings.drop_sightings(storage, reached - RETENTION)
                self._pruned_at = now
        except ExplainedError as error:
            logger.warning("Changes of state are not being stored. %s", error)
            return False
        return True
