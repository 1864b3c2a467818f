"""All that a study has found out about one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from datahub_freshness_action.databases.readings import ClockName, Probe, Reading, Unreadable
from datahub_freshness_action.freshness.decide.cadence import Expectation
from datahub_freshness_action.freshness.decide.learning.patterns import Times
from datahub_freshness_action.freshness.decide.learning.sightings import Sighting


class Feeder(NamedTuple):
    """A dataset with a cadence, from which the one that is studied gets its rows."""

    name: str
    expectation: Expectation
    newest: datetime | None


@dataclass(frozen=True)
class Past:
    probe: Probe
    """As it is declared."""
    zone: tzinfo
    rows: Reading | Unreadable | None = None
    """The history of its columns. None if that was not read."""
    reports: Times = ()
    """The ends of its successful runs or, failing those, its reported loads."""
    reported_as: ClockName = "run"
    sightings: Sequence[Sighting] = ()
    """Of the clock that the last lesson chose."""
    sources: Sequence[Feeder] = ()
    is_built: bool = False
    """It is built from tables of its own warehouse, whose load times it may only have copied."""
    cheap_clock: ClockName | None = None
    """One that reads no rows, if its engine has any."""
    is_metered: bool = False

    @property
    def prefers_metadata(self) -> bool:
        return bool(self.is_metered and self.cheap_clock and self.probe.is_default)

    @property
    def has_runs(self) -> bool:
        return bool(self.reports) and self.reported_as == "run"
