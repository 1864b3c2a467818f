"""Notes what each look at a watched clock found. An outage of that storage delays no verdict."""

import logging
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, TypeVar

from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.databases.readings import Probe, Reading, TimedReading, Unreadable
from datahub_freshness_action.freshness.decide.learning.sightings import Sighting, dated
from datahub_freshness_action.freshness.decide.signature import clock_digest
from datahub_freshness_action.freshness.history.database import FreshnessHistory

if TYPE_CHECKING:
    from datahub_freshness_action.storage.database import Storage

logger = logging.getLogger(__name__)

Answer = TypeVar("Answer")

_PAUSE_AFTER_FAILURE = timedelta(minutes=1)
_NO_HISTORY = Unreadable(
    "no_history",
    "Its clock is `changes`, and the database that holds its earlier counts cannot be used. "
    "Check `history_url`. The monitor's log has the cause.",
)


class Watching:
    def __init__(self, history: FreshnessHistory, clock: Clock) -> None:
        self._history, self._clock = history, clock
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
        # Imported late, since most pipelines watch no clock.
        from datahub_freshness_action.freshness.history.sightings import note_looks

        clocks = {urn: _clock_name(urn, probes[urn]) for urn in looks}
        by_clock = {clocks[urn]: look for urn, look in looks.items()}
        seen = self._using(lambda storage: note_looks(storage, by_clock), writable=save)
        return {
            urn: TimedReading(dated(reading, seen[clocks[urn]]) if seen else _NO_HISTORY, at)
            for urn, (reading, at) in looks.items()
            if reading.write_count
        }

    def sightings(self, probes: Mapping[str, Probe]) -> dict[str, list[Sighting]]:
        """By URN. Empty if the storage cannot be read."""
        if not (urns := {_clock_name(urn, probe): urn for urn, probe in probes.items()}):
            return {}
        from datahub_freshness_action.freshness.history.sightings import read_sightings

        found = self._using(lambda storage: read_sightings(storage, urns), writable=False)
        return {urns[clock]: sightings for clock, sightings in (found or {}).items()}

    def _using(self, use: Callable[["Storage"], Answer], *, writable: bool) -> Answer | None:
        now = self._clock()
        if self._failed_at and abs(now - self._failed_at) < _PAUSE_AFTER_FAILURE:
            return None
        try:
            return use(self._history.storage(writable=writable))
        except ExplainedError as error:
            logger.warning("Loads are not being noted. %s", error)
            self._failed_at = self._clock()
            return None


def _clock_name(urn: str, probe: Probe) -> str:
    return digest(urn, clock_digest(probe))
