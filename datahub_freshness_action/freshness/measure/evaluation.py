"""Learns the truth about some datasets and everything upstream of them, each thing once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.catalog.read.lineage import Lineage, Upstreams
from datahub_freshness_action.catalog.read.viewer import Viewer
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.threads import one_ahead
from datahub_freshness_action.common.times import format_duration
from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.databases.readings import Probe, Reading, TimedReading, Unreadable
from datahub_freshness_action.freshness.decide.attribution import (
    Attribution,
    Node,
    attribute,
    surroundings,
)
from datahub_freshness_action.freshness.decide.cut_off import still_cut_off
from datahub_freshness_action.freshness.decide.declarations import Declaration
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.last_known import (
    NOTHING_KNOWN,
    LastKnown,
    after_measuring,
    after_standing_in,
    checked_against,
    last_known_in,
)
from datahub_freshness_action.freshness.decide.limits import StandIn
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.stored import Stored
from datahub_freshness_action.freshness.decide.timing import recall_fresh
from datahub_freshness_action.freshness.decide.verdict import (
    Fresh,
    Measured,
    Uncovered,
    Unmeasured,
)
from datahub_freshness_action.freshness.decide.views import finding_of_view, sources_of
from datahub_freshness_action.freshness.measure.background import SliceReadings
from datahub_freshness_action.freshness.measure.learning import Learning
from datahub_freshness_action.freshness.measure.limits import Intervals
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.measure.readers import take_measurements
from datahub_freshness_action.freshness.measure.stored_state import StoredState
from datahub_freshness_action.freshness.plan.learned import plan_with_cadence
from datahub_freshness_action.freshness.plan.planner import PlannedDataset
from datahub_freshness_action.freshness.plan.plans import Plan

_DATASETS_PER_STEP = 2_000
_ONLY_TO_SEE_A_LOAD = Declaration("24h", "assumed, only to see its next load")
_AFTER_BAD_NEWS = Unmeasured(
    "no_cadence",
    "It was stale or broken under an earlier cadence, so none is learned until it has loaded "
    "again. Load it, or declare a cadence.",
)
_NOT_COVERED = {
    "absent": "The catalog has no such dataset. Check the URN's spelling and letter case.",
    "removed": "The dataset is soft-deleted.",
    "unknown": "DataHub would not show this dataset.",
}


class Evaluation:
    """With `may_recall`, our own running record of a fresh dataset can stand in for a reading,
    wherever no role depends on that dataset's exact data time. With `background`, a slow reading
    is not waited for. Tables are read inside `turn_at`, for evaluations that run at once.
    Without `may_study`, only lessons that are stored are used."""

    def __init__(
        self,
        pipeline: FreshnessPipeline,
        progress: Progress,
        *,
        may_recall: bool,
        may_write: bool = False,
        may_study: bool = True,
        intervals: Intervals | None = None,
        recollect: Callable[[Stored], LastKnown] | None = None,
        background: SliceReadings | None = None,
        viewer: Viewer | None = None,
        turn_at: Callable[[Iterable[str]], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._pipeline = pipeline
        self._progress = progress
        self._may_recall = may_recall
        self._may_write = may_write
        self._may_study = may_study and pipeline.config.learn
        self._intervals = intervals
        self._recollect = recollect or attrgetter("last_known")
        self._background = background
        self._turn_at = turn_at
        self._is_dirty: Callable[[str], bool] = lambda _: False
        self.waiting: dict[str, Future[Any]] = {}
        """The datasets that cannot be concluded yet, each with a reading that it waits for."""
        self.cache = pipeline.cache(progress, viewer)
        self.lineage = Lineage(self.cache)
        self.learning = Learning(pipeline, self.cache, progress, may_write=may_write)
        self.datasets: dict[str, PlannedDataset] = {}
        self.state = StoredState(pipeline.catalog)
        self.stored: dict[str, Stored] = {}
        self._known: dict[str, LastKnown] = {}
        """As it was read, and then as measured. Its causes stay those that were read."""
        self._cut_off: dict[str, LastKnown] = {}
        self._without_cadence: dict[str, Unmeasured] = {}
        """The findings of those that are read only to see whether their bad news is over."""
        self._recalled: set[str] = set()
        self._unwritable: set[str] = set()
        self._written: set[str] = set()
        self.nodes: dict[str, Node] = {}
        self.readings: dict[str, Reading | Unreadable] = {}
        self._upstreams: dict[str, Upstreams | None] = {}
        self.judged: dict[str, Finding] = {}
        self._borrowed: dict[str, Finding] = {}
        self._attributions: dict[str, Attribution] = {}

    def look_up(self, urns: Iterable[str]) -> None:
        """Read datasets from the catalog, which fills `datasets` with those that are live."""
        unread = self._unread(urns)
        for step, piece in enumerate(slices(unread, _DATASETS_PER_STEP)):
            self._progress.report("Reading the catalog", step * _DATASETS_PER_STEP, len(unread))
            self._look_up_slice(piece)

    def measure_early(self, urns: Iterable[str]) -> None:
        """Measure each slice but the last while the next is looked up. Nothing is recalled."""
        unread = self._unread(urns)
        pieces = list(slices(unread, _DATASETS_PER_STEP))
        for step, live in enumerate(one_ahead(self._look_up_slice, pieces)):
            if step + 1 < len(pieces):
                self._progress.report("Measuring", step * _DATASETS_PER_STEP, len(unread))
                ready = (urn for urn in live if self.datasets[urn].in_scope)
                self._measure_slice([urn for urn in ready if not self._is_to_study(urn)])

    def conclude(
        self,
        urns: Collection[str],
        *,
        measure: Collection[str],
        also: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """Judge each dataset and its ancestors. Those in `measure` or `also` are never recalled."""
        is_busy = self._background.is_busy if self._background else lambda _: False
        self._is_dirty = lambda urn: (urn in measure or also(urn)) and not is_busy(urn)
        self._explore(urns)
        while merged := self._compare_duplicates():
            self.forget(merged)
            self._explore(sorted(merged))
        self._leave_out_waiting()
        self._study(set(filter(self._is_to_study, self._unjudged())))
        unjudged = self._unjudged()
        needed = [u for u in unjudged if self._is_dirty(u) or is_busy(u) or not self._recall(u)]
        needed += self._recalled.intersection(measure)
        while True:
            with self._turn_at(needed):
                self._measure(needed)
            self._leave_out_waiting()
            self._learn_from_readings()
            self.nodes = {
                urn: self._node(urn, upstreams)
                for urn, upstreams in self._upstreams.items()
                if self.cache[urn].presence != "removed"
            }
            self._note_cut_off_causes()
            self._attributions = attribute(self.nodes)
            if not (needed := self._doubtful_recollections()):
                return

    def rests_on_record(self, urn: str) -> bool:
        """Whether the finding was taken from the catalog, and so has nothing to add to it."""
        return urn in self._recalled or urn in self._unwritable

    def finding(self, urn: str) -> Finding:
        """What this monitor itself found, which never rests on another's record."""
        if urn not in self.datasets:
            return Finding(urn, uncovered(self.cache[urn]), self._pipeline.clock())
        if urn in self.learning.views and urn not in self._without_cadence:
            return self._finding_of_view(urn)
        if urn in self._borrowed or urn not in self._attributions:
            return self.judged[urn]
        return replace(self.judged[urn], attribution=self._attributions[urn])

    def last_known(self, urn: str) -> LastKnown:
        """What there is to know of a concluded dataset, should its next reading fail."""
        known = self._cut_off.get(urn) or self._known[urn]
        if not (attribution := self._attributions.get(urn)):
            return known
        through = dict(attribution.cut_off)
        causes = {cause: through.get(cause, cause) for cause in attribution.causes}
        return known if causes == known.causes else replace(known, causes=causes)

    def worth_keeping(self, urn: str) -> LastKnown:
        """Of a fresh dataset with no cause, the record says it all. One out of scope has none."""
        known = self.last_known(urn)
        is_well = isinstance(self.judged[urn].verdict, Fresh) and not known.is_bad
        if is_well and not known.causes and self.datasets[urn].in_scope:
            known = NOTHING_KNOWN
        same_as = self._pipeline.catalog.spellings.duplicates.get(urn, "")
        lesson = self.learning.lessons[urn]
        if (same_as, lesson) == (known.same_as, known.lesson):
            return known
        return replace(known, same_as=same_as, lesson=lesson)

    def has_anothers_good_news(self, urn: str) -> bool:
        """It counts only for the pipeline that kept it, whose column or login may differ."""
        kept, ours = self.stored[urn].kept, (None, *self._pipeline.names)
        return kept is not None and kept.is_good and self.state.keeper(urn) not in ours

    def to_fix(self) -> list[Finding]:
        return [
            replace(self._borrowed.get(urn) or self.judged[urn], attribution=attribution)
            for urn, attribution in sorted(self._attributions.items())
            if attribution.needs_fixing
        ]

    def note_written(self, entity: Entity, record: Record) -> None:
        if (finding := self.judged.get(entity.urn)) and finding.starts_interval:
            self.judged[entity.urn] = replace(finding, starts_interval=False)
        self.datasets[entity.urn] = replace(self.datasets[entity.urn], entity=entity, record=record)
        self._written.add(entity.urn)

    def is_signed_by_us(self, urn: str) -> bool:
        """Whether the record is this monitor's own, from a reading made as the config now asks."""
        probe = probe_of(self.datasets[urn])
        return urn in self._written or self.stored[urn].was_read_by(self._pipeline.name, probe)

    def forget(self, urns: Collection[str]) -> None:
        """Have these read and measured again, in that order, when they are next asked about."""
        self.cache.forget(urns)
        if self._background:
            self._background.forget(urns)
        self._unwritable.difference_update(urns)
        self._written.difference_update(urns)
        for urn in urns:
            for known in (self.datasets, self._upstreams, self.judged, self._borrowed):
                known.pop(urn, None)
            self._without_cadence.pop(urn, None)

    def _unread(self, urns: Iterable[str]) -> list[str]:
        return [urn for urn in urns if urn not in self.datasets and entity_type(urn) == "dataset"]

    def _look_up_slice(self, urns: list[str]) -> list[str]:
        datasets = self._pipeline.planner.datasets(urns, self.cache)
        self.stored |= self.state.read({urn: each.record for urn, each in datasets.items()})
        for urn, planned in datasets.items():
            known, kept = self._recollect(self.stored[urn]), self.stored[urn].kept
            planned = self.learning.plan(planned, kept.lesson if kept else None)
            if known == kept and self.has_anothers_good_news(urn):
                known = last_known_in(planned.record, urn, with_causes=False)
            if urn in self.learning.views and not known.is_bad:
                # Its record only repeats a source's. It has never been read itself.
                known = LastKnown(causes=known.causes, cut_off_at=known.cut_off_at)
            self._known[urn] = known
            self.datasets[urn] = self._with_last_cadence(planned)
        return list(datasets)

    def _unjudged(self) -> list[str]:
        return [urn for urn in self._upstreams if urn in self.datasets and urn not in self.judged]

    def _is_to_study(self, urn: str) -> bool:
        """A study counts as part of a reading, so it waits for `min_interval` too."""
        if not self._may_study or urn in self._without_cadence:
            return False
        is_due = self.learning.is_due(urn, self._known[urn], self._pipeline.clock())
        return is_due and not self._stand_in(urn)

    def _study(self, urns: set[str], nodes: dict[str, Node] | None = None) -> None:
        if urns:
            nodes = nodes or self._bare_nodes()
            self.learning.study(urns, nodes, self.datasets, self._read_as_it_is)
            self._leave_out_waiting()

    def _bare_nodes(self) -> dict[str, Node]:
        """The lineage, before anything in it is judged."""
        return {
            urn: Node(None, upstreams.urns if upstreams else (), self._is_a_source(urn))
            for urn, upstreams in self._upstreams.items()
            if self.cache[urn].presence != "removed"
        }

    def _is_a_source(self, urn: str) -> bool:
        planned = self.datasets.get(urn)
        return bool(planned and (planned.holds_data or planned.expectation))

    def _learn_from_readings(self) -> None:
        """Measures again those whose plan a review, a better clock or a longer grace changes."""
        if not self._may_study:
            return
        read = self.readings.keys() & self.judged.keys() & self._upstreams.keys()
        plans, nodes = {urn: self.datasets[urn].plan for urn in read}, self._bare_nodes()
        self.learning.lengthen_graces(self.datasets)
        is_due = self.learning.is_due_after
        self._study({u for u in read if is_due(self.judged[u], self._known[u], nodes)}, nodes)
        changed = [
            u for u in sorted(read) if u in self.judged and self.datasets[u].plan != plans[u]
        ]
        for piece in slices(changed, _DATASETS_PER_STEP):
            self._measure_slice(piece)
        self._leave_out_waiting()

    def _finding_of_view(self, urn: str) -> Finding:
        sources = sources_of(urn, self.nodes)
        known = (each for each in sources.urns if each in self.judged)
        findings = {each: self._borrowed.get(each) or self.judged[each] for each in known}
        attribution = self._attributions.get(urn, Attribution())
        return finding_of_view(urn, sources, findings, attribution, self.judged[urn].checked_at)

    def _with_last_cadence(self, planned: PlannedDataset) -> PlannedDataset:
        """Deleting a cadence ends no bad news. The table is read as before, until a load does."""
        urn, plan, planner = planned.entity.urn, planned.plan, self._pipeline.planner
        known = self._known[urn]
        if not (isinstance(plan, Unmeasured) and plan.reason in ("no_cadence", "static")):
            return planned
        if not (known.is_bad or known.is_cut_off(urn)):
            return planned
        if known.allowance:
            last = Declaration(format_duration(known.allowance), "time that it last had")
        elif known.state or planned.holds_data:
            last = _ONLY_TO_SEE_A_LOAD
        else:
            return planned
        declarations = planner.declarations(urn, self.cache)
        last_plan = plan_with_cadence(
            declarations, planner.declared.aliases, last.text, last.source
        )
        if not isinstance(last_plan, Plan):
            return planned
        self._without_cadence[urn] = _AFTER_BAD_NEWS if self._pipeline.config.learn else plan
        expectation = replace(last_plan.expectation, grace=None)
        return replace(planned, plan=replace(last_plan, expectation=expectation))

    def _explore(self, urns: Iterable[str]) -> None:
        def load(ahead: list[str]) -> None:
            datasets = self._pipeline.planner.datasets(self._unread(ahead), self.cache)
            self.state.read_ahead({urn: each.record for urn, each in datasets.items()})

        frontier, read_ahead = list(urns), self.lineage.read_ahead_upstream(load)
        while frontier := [urn for urn in dict.fromkeys(frontier) if urn not in self._upstreams]:
            read_ahead.before_step(frontier)
            self.look_up(frontier)
            self._progress.report("Reading lineage", len(self._upstreams), None)
            found = self.lineage.upstreams(frontier)
            self._upstreams |= {urn: found.get(urn) for urn in frontier}
            frontier = [urn for upstreams in found.values() for urn in upstreams.urns]

    def _compare_duplicates(self) -> set[str]:
        pipeline, now = self._pipeline, self._pipeline.clock()
        live = self._upstreams.keys() & self.datasets.keys()
        live.update(self._kept_duplicates(live).values())
        named = {urn for each in self._upstreams.values() if each for urn in each.urns}
        lacking = [
            each
            for urn, each in self.datasets.items()
            if (urn in self._without_cadence or not each.expectation)
            and (urn in named or each.record.text("declared") or urn in self._without_cadence)
        ]
        pairs = pipeline.duplicates.to_compare(live, lacking, self.cache, now)
        self.look_up([*pairs, *pairs.values()])
        read = partial(take_measurements, pipeline, progress=self._progress, read=self._read)
        kept = self._kept_duplicates(pairs)
        with self._turn_at(pairs):
            merged = pipeline.duplicates.compare(
                pairs, kept, self.datasets, lambda plans: read(plans)[1], now
            )
        unfinished = self._background.unfinished if self._background else {}
        for pair in pairs.items():
            if future := unfinished.get(pair[0]) or unfinished.get(pair[1]):
                self.waiting |= dict.fromkeys(pair, future)
        return merged

    def _kept_duplicates(self, urns: Iterable[str]) -> dict[str, str]:
        kept = ((urn, self.stored[urn].kept) for urn in urns)
        return {urn: each.same_as for urn, each in kept if each and each.same_as}

    def _recall(self, urn: str) -> bool:
        planned, pipeline = self.datasets[urn], self._pipeline
        if not (self._may_recall and planned.has_database and planned.expectation):
            return False
        finding = recall_fresh(urn, planned.record, planned.expectation, pipeline.clock())
        if finding is None or not self.is_signed_by_us(urn):
            return False
        self.judged[urn] = finding
        self._recalled.add(urn)
        return True

    def _doubtful_recollections(self) -> list[str]:
        """Those that decide a stale dataset's role, wait for a load, or need rewriting."""
        if not self._recalled:
            return []
        stale = (urn for urn, node in self.nodes.items() if node.stale)
        deciding = {each for urn in stale for each in surroundings(urn, self.nodes).fresh}
        return [
            urn
            for urn in self._recalled
            if urn in deciding
            or self.nodes[urn].cut_off
            or self.finding(urn).attribution.causes != self.datasets[urn].record.causes
        ]

    def _measure(self, urns: list[str]) -> None:
        self._recalled.difference_update(urns)
        urns = [urn for urn in urns if not self._hold_back(urn)]
        for step, piece in enumerate(slices(urns, _DATASETS_PER_STEP)):
            self._progress.report("Measuring", step * _DATASETS_PER_STEP, len(urns))
            self._measure_slice(piece)

    def _measure_slice(self, urns: list[str]) -> None:
        plans = {urn: self.datasets[urn].plan for urn in urns}
        findings, readings = take_measurements(self._pipeline, plans, self._progress, self._read)
        self.readings |= readings
        for urn, finding in findings.items():
            self._borrow(self.datasets[urn])
            plan, reading = plans[urn], readings.get(urn)
            if self._intervals and isinstance(plan, Plan):
                finding = self._intervals.note(finding, plan, readings[urn])
            known, probe = self._known[urn], probe_of(self.datasets[urn])
            configured = plan.configured if isinstance(plan, Plan) else None
            if probe and configured and isinstance(reading, Reading):
                finding = checked_against(finding, reading, known, probe, configured)
            self._settle(finding, after_measuring(known, finding, reading, probe, configured))

    def _read(self, probes: dict[str, Probe]) -> dict[str, TimedReading]:
        readings = self._read_as_it_is(probes)
        return self.learning.note(readings, self.datasets, lambda urn: self._known[urn].is_bad)

    def _read_as_it_is(self, probes: dict[str, Probe]) -> dict[str, TimedReading]:
        if self._background:
            return self._background.read(
                probes, self._is_dirty, lambda urn: self.datasets[urn].record.instant("checked_at")
            )
        now = self._pipeline.clock()
        readings = self._pipeline.budgets.measure(probes, now, self._progress, save=self._may_write)
        return {urn: TimedReading(reading, now) for urn, reading in readings.items()}

    def _leave_out_waiting(self) -> None:
        """A finding rests on those of all its ancestors, so their descendants wait too."""
        if self._background:
            self.waiting |= self._background.unfinished
        if not self.waiting:
            return
        children = defaultdict(list)
        for urn, upstreams in self._upstreams.items():
            for parent in upstreams.urns if upstreams else ():
                children[parent].append(urn)
        reached = list(self.waiting)
        for urn in reached:
            for child in children[urn]:
                if child not in self.waiting:
                    self.waiting[child] = self.waiting[urn]
                    reached.append(child)
            self._recalled.discard(urn)
            for known in (self._upstreams, self.judged, self._borrowed, self.readings):
                known.pop(urn, None)

    def _stand_in(self, urn: str) -> StandIn | None:
        is_ours = partial(self.is_signed_by_us, urn)
        return self._intervals.hold_back(self.datasets[urn], is_ours) if self._intervals else None

    def _hold_back(self, urn: str) -> bool:
        if stand_in := self._stand_in(urn):
            self._settle(stand_in.finding, after_standing_in(self._known[urn], stand_in.finding))
            if not stand_in.is_writable:
                self._unwritable.add(urn)
        return bool(stand_in)

    def _settle(self, finding: Finding, known: LastKnown) -> None:
        urn = finding.urn
        if no_cadence := self._without_cadence.get(urn):
            # Nobody expects data of it any more, so bad news can end and cannot begin.
            known = known if self._known[urn].is_bad else self._known[urn]
            finding = replace(finding, verdict=no_cadence, clock=None)
        self.judged[urn], self._known[urn] = finding, known

    def _borrow(self, planned: PlannedDataset) -> None:
        """Where only another pipeline has the database, its running record is the best there is."""
        now, urn = self._pipeline.clock(), planned.entity.urn
        if planned.has_database or planned.record.holder(now) in (None, self._pipeline.name):
            return
        verdict = planned.record.verdict()
        if verdict and (self.stored[urn].signature or not isinstance(verdict, Fresh)):
            self._borrowed[urn] = Finding(urn, verdict, now)

    def _node(self, urn: str, upstreams: Upstreams | None) -> Node:
        if upstreams is None:
            return Node(uncovered(self.cache[urn]))
        if urn not in self.datasets:
            return Node(None, upstreams.urns, holds_data=False, lineage_complete=upstreams.complete)
        finding, known = self._borrowed.get(urn) or self.judged[urn], self._known[urn]
        is_measured = isinstance(finding.verdict, Measured)
        return Node(
            finding.verdict,
            upstreams.urns,
            self.datasets[urn].holds_data,
            upstreams.complete,
            last_stale=None if is_measured else known.as_stale(finding.checked_at),
            has_failed=not is_measured and known.state == "BROKEN",
            has_clock=known.state is not None,
        )

    def _note_cut_off_causes(self) -> None:
        known = {urn: self._known[urn] for urn in self.judged if self._known[urn].causes}
        readings = ((urn, self.readings.get(urn)) for urn in known)
        just_read = {urn: each for urn, each in readings if isinstance(each, Reading)}
        self._cut_off = still_cut_off(self.nodes, known, just_read, self._pipeline.clock())
        for urn, each in self._cut_off.items():
            self.nodes[urn] = replace(self.nodes[urn], cut_off=tuple(each.causes))


def probe_of(planned: PlannedDataset) -> Probe | None:
    return planned.plan.probe if isinstance(planned.plan, Plan) else None


def uncovered(entity: Entity) -> Uncovered:
    return Uncovered(entity.presence, f"{_NOT_COVERED[entity.presence]} {entity.trouble}".strip())
