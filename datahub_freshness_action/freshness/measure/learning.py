"""One evaluation's learning: which datasets to study, and the plans that their lessons give."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from datahub_freshness_action.catalog.read import subtypes
from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.identity import Identity
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.urns import parse_dataset_urn, short_name
from datahub_freshness_action.databases.readings import (
    PLAIN_VIEW,
    Probe,
    Reading,
    TimedReading,
    Unreadable,
)
from datahub_freshness_action.freshness.decide import graphs
from datahub_freshness_action.freshness.decide.attribution import Node
from datahub_freshness_action.freshness.decide.cadence import Interval
from datahub_freshness_action.freshness.decide.declarations import NO_CADENCE
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.last_known import LastKnown
from datahub_freshness_action.freshness.decide.learning.learner import (
    best_clock,
    learn,
)
from datahub_freshness_action.freshness.decide.learning.lesson import Lesson
from datahub_freshness_action.freshness.decide.learning.past import Feeder, Past
from datahub_freshness_action.freshness.decide.learning.sightings import learned_grace
from datahub_freshness_action.freshness.decide.signature import clock_digest
from datahub_freshness_action.freshness.decide.verdict import Unmeasured
from datahub_freshness_action.freshness.decide.views import sources_of
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.measure.studies import Read, Study, gather
from datahub_freshness_action.freshness.plan.learned import (
    improved_plan,
    learned_plan,
    may_learn_grace,
    plan_with_cadence,
)
from datahub_freshness_action.freshness.plan.planner import PlannedDataset
from datahub_freshness_action.freshness.plan.plans import Declarations, Plan

# A history can be thousands of times, so few are held at once.
_STUDIES_PER_STEP = 400
_NO_CLOCK = ("no_column", "ambiguous_column")
_SEED = Unmeasured(
    "static", "It is a dbt seed, so no new data is expected. If some is, declare a cadence."
)


class _Learnable(NamedTuple):
    planned: PlannedDataset
    """As it is declared."""
    declarations: Declarations
    plan: Plan
    """The declared one or, without a cadence, what that would be under any."""

    @property
    def has_cadence(self) -> bool:
        return self.planned.expectation is not None


class Learning:
    """Without `learn`, it changes no plan and keeps the stored lessons as they are."""

    def __init__(
        self, pipeline: FreshnessPipeline, cache: ReadCache, progress: Progress, *, may_write: bool
    ) -> None:
        self._pipeline, self._cache, self._progress = pipeline, cache, progress
        self._may_write = may_write
        self._learnable: dict[str, _Learnable] = {}
        self._stored: dict[str, Lesson | None] = {}
        self._studied: set[str] = set()
        self._newest_read: dict[str, datetime] = {}
        self._were_late: set[str] = set()
        self.lessons: dict[str, Lesson | None] = {}
        """What to store for each dataset."""
        self.views: set[str] = set()
        """Those that take the verdict of a source."""

    def plan(self, planned: PlannedDataset, stored: Lesson | None) -> PlannedDataset:
        """Takes a dataset as it is declared."""
        urn, declarations = planned.entity.urn, planned.declarations
        self.lessons[urn] = self._stored[urn] = stored
        self._learnable.pop(urn, None)
        self._studied.discard(urn)
        self.views.discard(urn)
        if not (self._pipeline.config.learn and declarations and planned.may_learn):
            return planned
        plan = planned.plan
        if plan == NO_CADENCE:
            plan = plan_with_cadence(declarations, self._pipeline.planner.declared.aliases)
            if isinstance(plan, Plan) and plan.probe.is_default and not planned.holds_data:
                if not (declarations.engine and declarations.engine.hides_materialization):
                    self.views.add(urn)
                    return planned
                planned = replace(planned, may_be_materialized=True)
            if any(map(subtypes.is_seed, Identity(self._cache).siblings(urn))):
                plan = _SEED
        if isinstance(plan, Unmeasured):
            return replace(planned, plan=plan)
        self._learnable[urn] = _Learnable(planned, declarations, plan)
        lesson = self._pipeline.lessons.latest(urn, stored)
        if lesson and lesson.basis == clock_digest(plan.probe):
            return self._under(urn, lesson)
        self.lessons[urn] = None
        return planned

    def is_due(self, urn: str, known: LastKnown, now: datetime) -> bool:
        """Whether it must be studied before it can be read. Bad news must end first."""
        learnable, lesson = self._learnable.get(urn), self.lessons[urn]
        if not learnable or learnable.has_cadence or known.is_bad or urn in self._studied:
            return False
        return not (lesson and lesson.is_about_rhythm) or (
            not lesson.pattern and lesson.is_due(now)
        )

    def is_due_after(self, finding: Finding, known: LastKnown, nodes: Mapping[str, Node]) -> bool:
        """Whether the reading that was just made calls for a study."""
        urn, now = finding.urn, self._pipeline.clock()
        learnable, lesson = self._learnable.get(urn), self.lessons[urn]
        if learnable is None or urn in self._studied:
            return False
        if learnable.has_cadence:
            # A clock that was once read is never replaced, or losing it would end the bad news.
            lacks_clock = finding.reason in _NO_CLOCK and learnable.plan.probe.is_default
            return lacks_clock and known.state is None and (lesson is None or lesson.is_due(now))
        if not (lesson and lesson.pattern and (newest := self._newest_read.get(urn))):
            return False
        if lesson.is_outdated_by(is_built=self._is_built(urn, nodes)):
            return True
        # An outage brings no load, and so nothing to review.
        return lesson.is_due(now) and newest != lesson.newest

    def study(
        self,
        urns: Collection[str],
        nodes: dict[str, Node],
        datasets: dict[str, PlannedDataset],
        read: Read,
    ) -> None:
        """Replans these among `datasets`, each after its sources. `nodes` need no verdicts."""
        upstreams = {urn: node.upstreams for urn, node in nodes.items()}
        ordered = [urn for urn in graphs.in_finishing_order(upstreams) if urn in urns]
        downstream, waiting = graphs.reversed_graph(upstreams), set[str]()
        for step, piece in enumerate(slices(ordered, _STUDIES_PER_STEP)):
            self._progress.report("Learning", step * _STUDIES_PER_STEP, len(ordered))
            studies = {urn: self._study_of(urn, datasets[urn], nodes) for urn in piece}
            pasts = gather(self._pipeline, studies, self._cache, read)
            waiting |= graphs.reachable(downstream, studies.keys() - pasts.keys())
            for urn in (each for each in piece if each not in waiting):
                self._studied.add(urn)
                if isinstance(past := pasts[urn], Past):
                    datasets[urn] = self._learn(urn, self._placed(urn, past, nodes, datasets))
                    nodes[urn] = replace(nodes[urn], holds_data=datasets[urn].holds_data)
                elif datasets[urn].plan == NO_CADENCE:
                    datasets[urn] = replace(
                        datasets[urn], plan=Unmeasured(past.reason, past.detail)
                    )
            self._progress.heartbeat()

    def note(
        self,
        readings: Mapping[str, TimedReading],
        datasets: Mapping[str, PlannedDataset],
        was_bad: Callable[[str], bool],
    ) -> dict[str, TimedReading]:
        """Returns the readings, with each count of writes turned into a time."""
        plans = {urn: plan for urn in readings if isinstance(plan := datasets[urn].plan, Plan)}
        late = [u for u in plans if self._may_be_late(u, plans[u], readings[u], was_bad(u))]
        self._were_late.update(filter(was_bad, late))
        probes = {u: p.probe for u, p in plans.items() if p.expectation.watch_every}
        probes |= {urn: plans[urn].probe for urn in late}
        dated = {**readings, **self._pipeline.watching.note(probes, readings, save=self._may_write)}
        for urn in dated.keys() & self._learnable.keys():
            if isinstance(reading := dated[urn].reading, Reading):
                self._newest_read[urn] = reading.newest
        return dated

    def lengthen_graces(self, datasets: dict[str, PlannedDataset]) -> None:
        """Replans those that have just been seen to load late, and that always do."""
        late, self._were_late = self._were_late & datasets.keys(), set()
        plans = {urn: plan for urn in late if isinstance(plan := datasets[urn].plan, Plan)}
        seen = self._pipeline.watching.sightings({urn: plan.probe for urn, plan in plans.items()})
        for urn, sightings in seen.items():
            expectation = plans[urn].expectation
            grace = learned_grace(expectation, sightings)
            if grace and grace > (expectation.grace or timedelta(0)):
                lesson = replace(self.lessons[urn] or Lesson(), grace=grace)
                datasets[urn] = self._keep(urn, replace(lesson, grace_for=str(expectation.cadence)))

    def _under(self, urn: str, lesson: Lesson) -> PlannedDataset:
        planned, declarations, plan = learnable = self._learnable[urn]
        if learnable.has_cadence:
            self.lessons[urn] = lesson = lesson.without_rhythm()
            return replace(planned, plan=improved_plan(plan, declarations, lesson))
        self.lessons[urn] = lesson
        if not lesson.is_about_rhythm:
            return planned
        if lesson.reason == PLAIN_VIEW.reason:
            self.views.add(urn)
            return replace(planned, may_be_materialized=False)
        self.views.discard(urn)
        aliases = self._pipeline.planner.declared.aliases
        return replace(planned, plan=learned_plan(declarations, aliases, lesson))

    def _study_of(self, urn: str, present: PlannedDataset, nodes: Mapping[str, Node]) -> Study:
        learnable, last = self._learnable[urn], self.lessons[urn]
        probe: Probe | None = present.plan.probe if isinstance(present.plan, Plan) else None
        last = last if last and last.is_about_rhythm else None
        engine, is_view = learnable.declarations.engine, learnable.planned.may_be_materialized
        return Study(learnable.plan, engine, last, probe, is_view, self._is_built(urn, nodes))

    def _is_built(self, urn: str, nodes: Mapping[str, Node]) -> bool:
        """A loader's source lies on another platform, or is none of the configured databases."""
        if not nodes[urn].upstreams:
            return False
        served = filter(self._pipeline.databases.serves, sources_of(urn, nodes).urns)
        return _platform(urn) in map(_platform, served)

    def _placed(
        self,
        urn: str,
        past: Past,
        nodes: Mapping[str, Node],
        datasets: Mapping[str, PlannedDataset],
    ) -> Past:
        feeding = [each for each in sources_of(urn, nodes).urns if each in datasets]
        sources = [
            Feeder(printable(short_name(each)), expectation, self._newest(datasets[each]))
            for each in feeding
            if (expectation := datasets[each].expectation) and not expectation.doubt
        ]
        return replace(past, sources=sources)

    def _newest(self, planned: PlannedDataset) -> datetime | None:
        lesson = self.lessons.get(planned.entity.urn)
        times = (lesson.newest if lesson else None, planned.record.instant("data_time"))
        return max(filter(None, times), default=None)

    def _learn(self, urn: str, past: Past) -> PlannedDataset:
        now, last = self._pipeline.clock(), self.lessons[urn]
        if self._learnable[urn].has_cadence:
            return self._keep(urn, best_clock(past, now))
        lesson = learn(past, last if last and last.is_about_rhythm else None, now)
        return self._keep(urn, replace(lesson, newest=self._newest_read.get(urn, lesson.newest)))

    def _keep(self, urn: str, lesson: Lesson) -> PlannedDataset:
        lesson = replace(lesson, basis=clock_digest(self._learnable[urn].plan.probe))
        self._pipeline.lessons.note(urn, lesson, self._stored[urn])
        return self._under(urn, lesson)

    def _may_learn_grace(self, urn: str, plan: Plan) -> bool:
        if (learnable := self._learnable.get(urn)) is None:
            return False
        if learnable.has_cadence:
            return may_learn_grace(plan.expectation, learnable.declarations)
        is_firm = isinstance(plan.expectation.cadence, Interval) and not plan.expectation.doubt
        has_lesson = bool((lesson := self.lessons[urn]) and lesson.pattern)
        return is_firm and has_lesson and learnable.declarations.defaults.rule.grace is None

    def _may_be_late(self, urn: str, plan: Plan, timed: TimedReading, was_bad: bool) -> bool:
        """Whether this look may show a late load, or the wait for one."""
        reading: Reading | Unreadable = timed.reading
        if not (
            self._may_write and isinstance(reading, Reading) and self._may_learn_grace(urn, plan)
        ):
            return False
        due_at = plan.expectation.due_at(reading.newest, is_date=reading.day is not None)
        return was_bad or timed.at >= due_at


def _platform(urn: str) -> str | None:
    return dataset.platform if (dataset := parse_dataset_urn(urn)) else None
