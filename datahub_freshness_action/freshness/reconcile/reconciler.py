"""The `freshness` Action's part of the loop: it turns a slice of keys into verified records."""

import logging
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from datetime import datetime, timedelta

from prometheus_client import Metric

from datahub_freshness_action.catalog.walk import Walk
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.common.errors import Unavailable
from datahub_freshness_action.common.urns import entity_type, parse_dataset_urn
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.freshness.decide.record import Record, record_of
from datahub_freshness_action.freshness.decide.signature import RENEWAL
from datahub_freshness_action.freshness.decide.timing import next_check
from datahub_freshness_action.freshness.measure.background import BackgroundReadings, SliceReadings
from datahub_freshness_action.freshness.measure.lease import read_leases
from datahub_freshness_action.freshness.measure.limits import Intervals
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outcomes import Outcome, Results, Work
from datahub_freshness_action.freshness.outputs.log import Journal
from datahub_freshness_action.freshness.outputs.metrics import DatasetCounts
from datahub_freshness_action.freshness.outputs.publishing import Outputs
from datahub_freshness_action.freshness.reconcile import triggers
from datahub_freshness_action.freshness.reconcile.fan_out import FAN_OUT, FanOut
from datahub_freshness_action.freshness.reconcile.memory import SeenRecords
from datahub_freshness_action.freshness.reconcile.reconciliation import reconcile
from datahub_freshness_action.runtime.reconciler import (
    Cause,
    Done,
    Keys,
    Priority,
    Reconciled,
    Reconciler,
    Result,
    Retry,
    Slice,
    Triggered,
    Waiting,
)

logger = logging.getLogger(__name__)

MOST_DESCENDANTS = 100
"""A slice draws in no more than this. The others run behind new events."""


class FreshnessReconciler(Reconciler[FreshnessPipeline]):
    def __init__(self, pipeline: FreshnessPipeline) -> None:
        super().__init__(pipeline)
        self.outputs = Outputs(pipeline, one_shot=False)
        self._memory = SeenRecords(intervals=Intervals(pipeline.databases, pipeline.clock))
        self._readings = BackgroundReadings(pipeline)
        self._fan_out = FanOut(pipeline)
        self._journal = Journal(pipeline.clock)
        self._counts = DatasetCounts()
        self._held_by: dict[str, str] = {}
        """For each dataset that another monitor answers for, that monitor."""
        self._leases_tended_at: datetime | None = None

    def keys_for(self, change: Change) -> Triggered:
        return triggers.keys_for(change, self.pipeline, self._memory)

    def reconcile(self, work: Slice) -> Reconciled:
        listed = self._fan_out.listed() if FAN_OUT in work.keys else None
        keys = {urn: cause for urn, cause in work.keys.items() if urn != FAN_OUT}
        found = self._measure(work._replace(keys=keys))
        results: dict[str, Result] = {u: self._remember(u, o) for u, o in found.outcomes.items()}
        results |= {u: Waiting(each) for u, each in found.waiting.items()}
        others = found.cache.read(urn for urn in keys if entity_type(urn) != "dataset")
        results |= {each.urn: Retry() for each in others if each.presence == "unknown"}
        follow_ups: dict[str, Cause] = dict.fromkeys(found.deferred, "due")
        look_again, sources = set(found.unreadable_lineage), found.sources & keys.keys()
        if work.priority is Priority.FOLLOW_UP:
            # Or a fan-out would never end under a table that changes at every reading.
            look_again |= found.too_wide
        elif found.too_wide:
            self._fan_out.add(found.too_wide)
            follow_ups[FAN_OUT] = "due"
        if isinstance(listed, Future):
            results[FAN_OUT] = Waiting(listed)
        elif listed:
            self._fan_out.finish()
            follow_ups = {**dict.fromkeys(listed[0], "follow_up"), **follow_ups}
            look_again |= listed[1]
            sources.add(FAN_OUT)
        if look_again - found.too_wide:
            logger.warning("DataHub would not show lineage. Descendants will be looked for again.")
        again: Keys = dict.fromkeys(look_again, "changed")
        return Reconciled(results, follow_ups, again, sources, found.nodes.keys())

    def start(self) -> None:
        self.outputs.start()

    def tick(self) -> Keys:
        self._journal.tick()
        keys = {**self._tend_leases(), **self._changed_in_manifest()}
        return keys | dict.fromkeys(self.outputs.tick(), "due")

    def _changed_in_manifest(self) -> Keys:
        file = self.pipeline.planner.manifest
        if (before := file.refresh()) is None:
            return {}
        names = ((urn, dataset.name) for urn in self._memory if (dataset := parse_dataset_urn(urn)))
        after = file.current()
        return {
            urn: "due" for urn, name in names if before.loaded_at(name) != after.loaded_at(name)
        }

    def _tend_leases(self) -> Keys:
        """Shows that this monitor is alive, and takes over from any that no longer is."""
        pipeline, now, last = self.pipeline, self.pipeline.clock(), self._leases_tended_at
        if pipeline.config.dry_run or (last and timedelta(0) <= now - last < RENEWAL):
            return {}
        holders = set(self._held_by.values()) if pipeline.lease.hold() else set()
        leases = read_leases(pipeline.catalog, holders)
        gone = {name for name, lease in leases.items() if not lease.is_alive(now)}
        self._leases_tended_at = pipeline.clock()
        return {urn: "due" for urn, holder in self._held_by.items() if holder in gone}

    def after_discovery(self, walk: Walk) -> Keys:
        """A dataset with an open case may be gone from the catalog, so no walk finds it."""
        urns = filter(self.owns, self.outputs.unsettled_datasets())
        return {urn: "due" for urn in urns if urn not in self._memory}

    def when_idle(self) -> None:
        self.outputs.send_digest()

    def keep_only(self, owns: Callable[[str], bool]) -> None:
        super().keep_only(owns)
        self._memory.keep_only(owns)
        self._counts.keep_only(owns)
        self._held_by = {urn: name for urn, name in self._held_by.items() if owns(urn)}

    @property
    def messages_pending(self) -> int:
        return self.outputs.outbox.pending

    def metrics(self, prefix: str) -> Iterator[Metric]:
        return self._counts.metrics(prefix)

    def close(self) -> None:
        self._journal.sum_up()
        self.outputs.close()

    def _measure(self, work: Slice) -> Results:
        urgent = work.priority is Priority.EVENT
        readings = SliceReadings(self._readings, work.keys, work.progress, urgent=urgent)
        try:
            found = reconcile(
                self.pipeline,
                work_of(work),
                work.progress,
                write=True,
                memory=self._memory,
                background=readings,
                on_write=self._note_write,
                most_descendants=MOST_DESCENDANTS,
            )
            found = self.outputs.publish(found, work.progress)
        except Unavailable:
            # Or each attempt would start the slow readings once more.
            readings.keep_for(readings.unfinished.keys() & work.keys.keys())
            raise
        readings.keep_for(found.waiting)
        return found

    def _note_write(self, urn: str, before: Record, result: Record | WriteFailure) -> None:
        if isinstance(result, WriteFailure):
            self.writes[result.kind] += 1
        else:
            self.writes["verified"] += 1
            self._journal.note(urn, before, result)

    def _remember(self, urn: str, outcome: Outcome) -> Done | Retry:
        """Notes what was concluded, and says when to look again."""
        now, finding = self.pipeline.clock(), outcome.finding
        if outcome.failure and finding and outcome.in_scope:
            self._memory.note_failed(urn, record_of(finding, self.pipeline.name), now)
        elif outcome.failure or not self.owns(urn):
            self._memory.forget(urn)
        if not self.owns(urn):
            return Retry(outcome.failure) if outcome.failure else Done()
        self._counts.count(urn, finding if outcome.in_scope else None)
        if outcome.unwritten is not None and not self._memory.knows(urn, outcome.unwritten):
            self._journal.note_unwritten(urn, outcome.unwritten)
        self._held_by.pop(urn, None)
        if outcome.failure:
            return Retry(outcome.failure)
        if finding is None or finding.reason == "unknown" or not outcome.in_scope:
            self._memory.forget(urn)
            return Retry() if finding and finding.reason == "unknown" else Done()
        if outcome.held_by and finding.reason != "no_database":
            self._held_by[urn] = sys.intern(outcome.held_by)
        concluded = outcome.record if outcome.unwritten is None else outcome.unwritten
        written_at = min(concluded.instant("checked_at") or now, now)
        since = self._memory.note(urn, outcome.record, concluded, written_at)
        when = next_check(finding, outcome.expectation, since)
        return Done(min(when, outcome.writable_at or when, outcome.read_again_at or when))


def work_of(work: Slice) -> Work:
    def having(*causes: Cause) -> set[str]:
        return {urn for urn, cause in work.keys.items() if cause in causes}

    # A job, a run or an assertion always stands for its datasets.
    changed = having("changed") | {urn for urn in work.keys if entity_type(urn) != "dataset"}
    return Work(
        changed=changed,
        due=having("due", "follow_up") - changed,
        discovered=having("discovered"),
        is_upcoming=work.is_follow_up,
    )
