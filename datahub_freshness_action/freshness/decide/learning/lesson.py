"""What has been learned about one dataset, as it is stored and as it changes a plan."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from datahub_freshness_action.databases.readings import ClockName
from datahub_freshness_action.freshness.decide.cadence import parse_cadence
from datahub_freshness_action.freshness.decide.learning.patterns import WEEK, Declined, Pattern

Origin = Literal["rows", "reports", "sightings", "upstream", "events"]
"""Where a rhythm was seen: in the load times of the rows, in the runs or operations that the
catalog holds, by watching the clock, in a source, or only in the spacing of events."""
_LONGEST_GRACE = timedelta(days=400)
WHILE_WATCHING = ("dormant", "event_time", "irregular_history", "thin_history")
"""The reasons of a dataset that is read, though it has no rhythm to be judged by."""


@dataclass(frozen=True, slots=True)
class Lesson:
    """This is stored in the catalog, so later releases must go on reading its fields."""

    basis: str = ""
    """A digest of what was declared then. Under other declarations the lesson is void."""
    review_at: datetime | None = None
    clock: ClockName | None = None
    """None if there is nothing to read."""
    column: str = ""
    """Empty where the column is declared, or is chosen by its name at each reading."""
    is_load_time: bool = False
    """Whether the clock gives the time of a load itself."""
    cadence: str = ""
    grace: timedelta | None = None
    origin: Origin | None = None
    source: str = ""
    """The origin in words, such as `column loaded_at`."""
    evidence: str = ""
    reason: str = ""
    """Why there is no verdict. With a cadence, why that can show only that the data is fresh."""
    detail: str = ""
    newest: datetime | None = None
    """The last data that was seen when it was learned or reviewed."""
    dormant_since: datetime | None = None
    """Loads up to this time belong to a schedule that has ended."""
    grace_for: str = ""
    """The cadence for which `grace` was learned from loads that landed late, if it was."""

    def __post_init__(self) -> None:
        """A stored one that makes no sense must be refused as it is read, and not as it is used."""
        if self.cadence:
            parse_cadence(self.cadence)
        if any(t and not t.tzinfo for t in (self.review_at, self.newest, self.dormant_since)):
            raise ValueError("a time has no zone")
        if self.grace and not timedelta(0) < self.grace <= _LONGEST_GRACE:
            raise ValueError("no such grace is learned")
        if self.cadence and not self.clock:
            raise ValueError("a cadence has no clock")

    def with_rhythm(self, pattern: Pattern, origin: Origin, source: str) -> "Lesson":
        rhythm = replace(self, cadence=pattern.cadence, grace=pattern.grace, grace_for="")
        return replace(
            rhythm, origin=origin, source=source, evidence=pattern.evidence, reason="", detail=""
        )

    def lacking(self, declined: Declined) -> "Lesson":
        return replace(self, reason=declined.reason, detail=declined.detail)

    @property
    def grounds(self) -> str:
        """Such as `column loaded_at: 56 loads in 55d`."""
        return f"{self.source}: {self.evidence}" if self.evidence else self.source

    def is_outdated_by(self, *, is_built: bool) -> bool:
        """Lineage is often ingested after its table, and may show that the times were copied."""
        return self.origin == "rows" and is_built

    @property
    def is_about_rhythm(self) -> bool:
        """False for the clock or the grace of a dataset whose cadence is declared."""
        return bool(self.cadence or self.reason)

    @property
    def pattern(self) -> Pattern | None:
        """None unless it can also show that the data is stale."""
        if not self.cadence or self.reason:
            return None
        return Pattern(self.cadence, self.grace or timedelta(0), self.evidence)

    @property
    def is_watching(self) -> bool:
        """Whether each reading is noted, since the rhythm is to come from those notes."""
        return bool(self.clock and (self.reason or self.origin in ("sightings", "upstream")))

    def is_due(self, now: datetime) -> bool:
        """A time further off than any review was written by a wrong clock."""
        return self.review_at is None or not now < self.review_at <= now + 2 * WEEK

    def without_rhythm(self) -> "Lesson":
        """What still holds once a cadence is declared: a clock that has proved itself."""
        if not self.is_about_rhythm:
            return self
        if self.column or not self.reason:
            return Lesson(self.basis, clock=self.clock, column=self.column)
        return Lesson(self.basis)
