"""Measures tables when another feature asks, within each database's limits. It writes nothing."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from threading import Lock
from typing import NamedTuple

from datahub_freshness_action.catalog.read.viewer import Viewer
from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.databases.readings import Reading, Unreadable
from datahub_freshness_action.databases.routing import Databases
from datahub_freshness_action.freshness.decide.attribution import Attribution, attribute
from datahub_freshness_action.freshness.decide.evidence import (
    FreshnessEvidence,
    NoEvidence,
    recorded,
)
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.graphs import reachable, reversed_graph
from datahub_freshness_action.freshness.decide.last_known import LastKnown
from datahub_freshness_action.freshness.decide.limits import StandIn, waiting
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.stored import Stored
from datahub_freshness_action.freshness.decide.verdict import Fresh, Unmeasured
from datahub_freshness_action.freshness.measure.evaluation import Evaluation
from datahub_freshness_action.freshness.measure.limits import Intervals
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.measure.turns import Turns
from datahub_freshness_action.freshness.plan.planner import PlannedDataset
from datahub_freshness_action.freshness.plan.plans import Plan

# The table could be measured, only not now. An outage or a spent budget must not hide that it is
# stale, whereas a table that nobody ever measures must not close the gate for all below it.
_NOT_READ_NOW = {
    "ambiguous_time",
    "counters_reset",
    "denied",
    "hidden_cadence",
    "hidden_rows",
    "hidden_view",
    "min_interval",
    "missing_driver",
    "no_change_seen",
    "no_history",
    "over_budget",
    "query_failed",
    "replica_lag",
    "timeout",
    "unreachable",
}
_EXCLUDED = Unmeasured(
    "out_of_scope", "The freshness pipeline's `include` and `exclude` leave it out. Widen them."
)


class _OwnReadings(Intervals):
    """Inside `min_interval`, only a reading of this process stands in for another."""

    def __init__(self, databases: Databases, clock: Clock) -> None:
        super().__init__(databases, clock)
        self._noting = Lock()

    def note(self, finding: Finding, plan: Plan, reading: Reading | Unreadable) -> Finding:
        # The readings of all databases are kept together.
        with self._noting:
            return super().note(finding, plan, reading)

    def hold_back(
        self, planned: PlannedDataset, has_own_record: Callable[[], bool]
    ) -> StandIn | None:
        stand_in = super().hold_back(planned, lambda: False)
        if not (stand_in and planned.expectation):
            return None
        last = stand_in.finding
        if isinstance(last.verdict, Fresh) and self._clock() >= last.verdict.due_at:
            allowed_at = last.read_again_at or last.checked_at
            unread = waiting(last.urn, planned.expectation, allowed_at, last.checked_at)
            return stand_in._replace(finding=unread)
        return stand_in


class _Remembered(NamedTuple):
    known: LastKnown
    at: datetime
    kept: LastKnown | None
    """What the catalog held then."""


class OnDemandMeasurer:
    def __init__(self, monitor: FreshnessPipeline) -> None:
        self.database_count = len(monitor.config.databases)
        self._monitor = monitor
        self._intervals = _OwnReadings(monitor.databases, monitor.clock)
        self._turns = Turns(monitor.databases)
        self._remembered: dict[str, _Remembered] = {}

    def measure(
        self, tables: Mapping[str, Stored], viewer: Viewer | None = None
    ) -> dict[str, FreshnessEvidence | NoEvidence]:
        urns = dict.fromkeys(filter(self._monitor.planner.includes, tables))
        evaluation = Evaluation(
            self._monitor,
            Progress(),
            may_recall=False,
            may_study=False,
            intervals=self._intervals,
            recollect=self._recollect,
            viewer=viewer,
            turn_at=self._turns.at,
        )
        evaluation.conclude(urns, measure=urns)
        upstreams = {urn: node.upstreams for urn, node in evaluation.nodes.items()}
        # Without a hidden ancestor the causes are incomplete, and other callers would inherit that.
        gaps = [urn for urn in upstreams if viewer and _is_gap(urn, evaluation)]
        for urn in evaluation.judged.keys() - reachable(reversed_graph(upstreams), gaps):
            known, kept = evaluation.last_known(urn), evaluation.stored[urn].kept
            self._remembered[urn] = _Remembered(known, evaluation.judged[urn].checked_at, kept)
        attributions = attribute(evaluation.nodes)
        return {
            urn: self._evidence(urn, evaluation, reachable(upstreams, [urn]), attributions)
            if urn in urns
            else self._excluded(table)
            for urn, table in tables.items()
        }

    def _recollect(self, stored: Stored) -> LastKnown:
        """What this process saw last, unless a monitor has written something newer."""
        own, written_at = self._remembered.get(stored.urn), stored.record.instant("checked_at")
        if own is None or own.kept != stored.kept:
            return stored.last_known
        is_newer = written_at is not None and written_at > own.at and stored.signature
        return stored.last_known if is_newer else own.known

    def _excluded(self, table: Stored) -> FreshnessEvidence:
        """A table that the file excludes is never read, since reading it may be expensive."""
        now = self._monitor.clock()
        theirs = recorded(table, now)
        if self._is_anothers(table.record, now):
            return replace(theirs, basis="other_pipeline")
        causes = Attribution(causes=theirs.finding.attribution.causes)
        finding = Finding(table.urn, _EXCLUDED, now, attribution=causes)
        return FreshnessEvidence(finding, "measurement", None, was_declared=theirs.was_declared)

    def _is_anothers(self, record: Record, now: datetime) -> bool:
        return record.holder(now) not in (None, *self._monitor.names)

    def _evidence(
        self,
        urn: str,
        evaluation: Evaluation,
        lineage: set[str],
        attributions: Mapping[str, Attribution],
    ) -> FreshnessEvidence | NoEvidence:
        nodes = {each: evaluation.nodes[each] for each in sorted(lineage & evaluation.nodes.keys())}
        for each in nodes:
            if _is_gap(each, evaluation):
                return NoEvidence(f"DataHub would not show the lineage at {each}.")
        if urn not in evaluation.datasets:
            return NoEvidence("The DataHub of `freshness_config` does not have it.")

        now, planned = self._monitor.clock(), evaluation.datasets[urn]
        attribution = attributions.get(urn, Attribution())
        unread = tuple(
            each
            for each, node in nodes.items()
            if each != urn
            and isinstance(node.verdict, Unmeasured)
            and node.verdict.reason in _NOT_READ_NOW
            and node.stale is None
        )
        if planned.has_database or not self._is_anothers(planned.record, now):
            own = evaluation.finding(urn)
            finding = replace(own, checked_at=now, attribution=attribution)
            measured_at = own.checked_at if own.data_time else None
            return FreshnessEvidence(finding, "measurement", measured_at, unread)

        theirs = recorded(evaluation.stored[urn], now)
        told = theirs.finding.attribution
        causes = tuple(sorted({*told.causes, *attribution.causes}))
        finding = replace(theirs.finding, attribution=replace(told, causes=causes))
        return replace(theirs, finding=finding, basis="other_pipeline", unread_ancestors=unread)


def _is_gap(urn: str, evaluation: Evaluation) -> bool:
    return evaluation.cache[urn].presence == "unknown" or not evaluation.nodes[urn].lineage_complete
