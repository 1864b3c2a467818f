"""What stays known about a dataset when it cannot be measured, or when its lineage is cut.

Bad news must outlast the faults and the edits that follow it. Only a measurement clears it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.databases.readings import CATALOG_CLOCKS, Probe, Reading, Unreadable
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.learning.lesson import WHILE_WATCHING, Lesson
from datahub_freshness_action.freshness.decide.record import STATE_TAGS, Record
from datahub_freshness_action.freshness.decide.signature import clock_digest
from datahub_freshness_action.freshness.decide.verdict import (
    Fresh,
    Measured,
    Stale,
    Unmeasured,
)

# These say nothing against the table: the cause lies with its server, the monitor or the catalog,
# or with a stray row that has stopped no load.
_NOT_THE_TABLES_FAULT = {
    *WHILE_WATCHING,
    "ambiguous_time",
    "counters_reset",
    "dbt_node",
    "future_values",
    "hidden_cadence",
    "hidden_view",
    "min_interval",
    "missing_driver",
    "no_cadence",
    "no_change_seen",
    "no_database",
    "no_history",
    "over_budget",
    "partition",
    "replica_lag",
    "static",
    "unreachable",
}
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True, slots=True)
class LastKnown:
    """This is stored in the catalog, so later releases must go on reading its fields."""

    state: Literal["FRESH", "STALE", "BROKEN"] | None = None
    """None if it has never been measured. `BROKEN` if it was, and then its table failed."""
    since: datetime | None = None
    """When it was first seen in this state."""
    data_time: datetime | None = None
    due_at: datetime | None = None
    column: str = ""
    clock: str = ""
    """A digest of how the table was read. Times that were read in other ways do not compare."""
    configured: str = ""
    """A digest of the config file's part in that."""
    causes: Mapping[str, str] = field(default_factory=dict)
    """For each cause, the dataset through which it came: the cause itself or, once the lineage to
    it is cut, the dataset that was cut off."""
    cut_off_at: datetime | None = None
    """Data newer than this has been loaded since the lineage was cut."""
    same_as: str = ""
    """The other entry in the catalog that the database has shown to be the same table."""
    lesson: Lesson | None = None

    @property
    def is_bad(self) -> bool:
        return self.state in ("STALE", "BROKEN")

    @property
    def is_good(self) -> bool:
        return self.state == "FRESH" and not self.causes

    @property
    def allowance(self) -> timedelta | None:
        return self.due_at - self.data_time if self.due_at and self.data_time else None

    def outlasts(self, other: "LastKnown") -> bool:
        return bool(self.due_at and other.due_at and self.due_at > other.due_at)

    def is_cut_off(self, urn: str) -> bool:
        return urn in self.causes.values()

    def as_stale(self, now: datetime) -> Stale | None:
        """What its descendants' roles are worked out from. It is never shown as a verdict."""
        if not self.is_bad:
            return None
        return Stale("", self.data_time or _LONG_AGO, self.due_at or now, "")


NOTHING_KNOWN = LastKnown()


def last_known_in(record: Record, urn: str, *, with_causes: bool) -> LastKnown:
    """As much as a record tells. It does not say whether a cause is still upstream."""
    verdict, checked_at = record.verdict(), record.instant("checked_at")
    known = NOTHING_KNOWN
    if verdict:
        known = LastKnown(_state_of(verdict), checked_at, verdict.data_time, verdict.due_at)
    elif record.text("role") == "broken":
        known = LastKnown("BROKEN", checked_at)
    elif STATE_TAGS["FRESH"] in record.terms.tags:
        known = LastKnown("FRESH")  # Its properties were wiped.
    if not (with_causes and record.causes):
        return known
    causes = {cause: urn for cause in record.causes if isinstance(cause, str)}
    # A record's times are cut to the second.
    cut_off_at = verdict.data_time + _SECOND if verdict else None
    return replace(known, causes=causes, cut_off_at=cut_off_at)


def checked_against(
    finding: Finding, reading: Reading, known: LastKnown, probe: Probe, configured: Probe
) -> Finding:
    """Neither a lost column nor an edit in the catalog may make old data look new.

    So another clock must show a load since the bad news, unless the config file chose it.
    """
    if not (known.is_bad and known.since and isinstance(finding.verdict, Fresh)):
        return finding
    has_same_column = known.column in ("", reading.column)
    is_same_clock = has_same_column and known.clock == clock_digest(probe)
    if is_same_clock or known.configured != clock_digest(configured):
        return finding
    looks_newer = known.data_time is None or reading.newest >= known.data_time + _SECOND
    if not looks_newer or reading.newest + _SECOND > known.since:
        return finding
    advice = (
        "the new clock shows no load since the old one stopped. "
        "Load the table, or set its `column` or `timezone` in a rule."
    )
    if has_same_column or probe.named_by_catalog:
        detail = f"Its column or zone was changed in the catalog, and {advice}"
        return replace(finding, verdict=Unmeasured("changed_clock", detail, finding.declared))
    detail = f"Column {quoted(known.column)} is no longer its clock, and {advice}"
    return replace(finding, verdict=Unmeasured("missing_column", detail, finding.declared))


def after_measuring(
    known: LastKnown,
    finding: Finding,
    reading: Reading | Unreadable | None,
    probe: Probe | None,
    configured: Probe | None,
) -> LastKnown:
    verdict, now = finding.verdict, finding.checked_at
    if isinstance(verdict, Measured) and isinstance(reading, Reading):
        state, clock = _state_of(verdict), clock_digest(probe)
        is_same_clock = (known.column, known.clock) in (("", ""), (reading.column, clock))
        return LastKnown(
            state,
            min(known.since or now, now) if state == known.state else now,
            verdict.data_time,
            verdict.due_at,
            reading.column,
            clock,
            clock_digest(configured),
            known.causes,
            known.cut_off_at if is_same_clock else None,
        )
    if known.state in ("FRESH", "STALE") and _is_the_tables_fault(finding, reading, known):
        # A record does not tell how its table was read, so the present way stands in.
        clock, own_part = clock_digest(probe), clock_digest(configured)
        known = known if known.configured else replace(known, clock=clock, configured=own_part)
        return replace(known, state="BROKEN", since=now)
    return known


def after_standing_in(known: LastKnown, finding: Finding) -> LastKnown:
    """An earlier reading was judged again, as under a new cadence. Later news outranks it."""
    verdict, read_at = finding.verdict, finding.checked_at
    if not isinstance(verdict, Measured) or verdict.state == known.state:
        return known
    if known.since and known.since > read_at:
        return known
    return replace(
        known,
        state=_state_of(verdict),
        since=read_at,
        data_time=verdict.data_time,
        due_at=verdict.due_at,
    )


def _state_of(verdict: Measured) -> Literal["FRESH", "STALE"]:
    return "FRESH" if isinstance(verdict, Fresh) else "STALE"


def _is_the_tables_fault(
    finding: Finding, reading: Reading | Unreadable | None, known: LastKnown
) -> bool:
    if isinstance(reading, Unreadable) and reading.whole_database:
        return False
    if finding.reason == "timeout":
        # A load can lock a healthy table, so this counts once the last data seen is due.
        return known.due_at is None or finding.checked_at >= known.due_at
    is_hidden_by_datahub = finding.clock in CATALOG_CLOCKS and finding.reason == "denied"
    return finding.reason not in _NOT_THE_TABLES_FAULT and not is_hidden_by_datahub
