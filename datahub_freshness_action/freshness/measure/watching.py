"""Notes what each look at a watched clock found. An outage of that storage delays no verdict."""

import logging
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

from datahub_freshness_action.catalog.documents import digest
from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.databases.readings import Probe, Reading, TimedReading, Unreadable
from datahub_freshness_action.freshness.decide.learning.sightings import Sighting, dated
from datahub_freshness_action.freshness.decide.signature import clock_digest

if TYPE_CHECKING:
    from datahub_freshness_action.freshness.history.sightings import SightingStore

logger = logging.getLogger(__name__)

Answer = TypeVar("Answer")

_PAUSE_AFTER_FAILURE = timedelta(minutes=1)
_NO_HISTORY = Unreadable(
    "no_history",
    "Its clock is `changes`, and the database that holds its earlier counts cannot be used. "
    "Check `history_url`. The monitor's log has the cause.",
)


class Watching:
    def __init__(self, url: str, clock: Clock) -> None:
        self._url, self._clock = url, clock
        self._stores: dict[bool, SightingStore] = {}
        self._opening = Lock()
        self._failed_at: datetime | None = None

    def note(
        self, probes: Mapping[str, Probe], readings: Mapping[str, TimedReading], *, save: bool
    ) -> dict[str, TimedReading]:
        """For each of the probes. Returns the counts of writes among them, turned into times."""
        looks = {
            urn: (reading, readings[urn].at)
            for urn in probes
            if isinstance(reading := readings[urn].reading, Reading)
        }
        if not looks:
            return {}
        clocks = {urn: _clock_name(urn, probes[urn]) for urn in looks}
        by_clock = {clocks[urn]: look for urn, look in looks.items()}
        seen = self._using(lambda store: store.note(by_clock), writable=save)
        return {
            urn: TimedReading(dated(reading, seen[clocks[urn]]) if seen else _NO_HISTORY, at)
            for urn, (reading, at) in looks.items()
            if reading.write_count
        }

    def sightings(self, probes: Mapping[str, Probe]) -> dict[str, list[Sighting]]:
        """By URN. Empty if the storage cannot be read."""
        urns = {_clock_name(urn, probe): urn for urn, probe in probes.items()}
        found = self._using(lambda store: store.all_of(urns), writable=False) if urns else None
        return {urns[clock]: sightings for clock, sightings in (found or {}).items()}

    def check(self) -> None:
        """Raises what keeps the storage from being read."""
        self._store(writable=False).all_of(())

    def close(self) -> None:
        for store in self._stores.values():
            store.close()

    def _store(self, *, writable: bool) -> "SightingStore":
        # Imported late, since most pipelines watch no clock.
        from datahub_freshness_action.freshness.history.sightings import SightingStore

        with self._opening:
            if writable not in self._stores:
                store = SightingStore(self._url, writable=writable, now=self._clock())
                self._stores[writable] = store
            return self._stores[writable]

    def _using(self, use: Callable[["SightingStore"], Answer], *, writable: bool) -> Answer | None:
        now = self._clock()
        if self._failed_at and abs(now - self._failed_at) < _PAUSE_AFTER_FAILURE:
            return None
        try:
            return use(self._store(writable=writable))
        except ExplainedError as error:
            logger.warning("Loads are not being noted. %s", error)
            self._failed_at = self._clock()
            return None


def _clock_name(urn: str, probe: Probe) -> str:
    return digest(urn, clock_digest(probe))
