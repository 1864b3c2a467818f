"""Gathers the past of datasets: their rows' history, their runs, and what watching has shown."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from datahub_freshness_action.catalog.errors import CatalogRefused
from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.runs import successful_runs
from datahub_freshness_action.catalog.timeseries import latest_operations, recent_operations
from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.readings import (
    CLOCK_SKEW,
    ClockName,
    Probe,
    TimedReading,
    Unreadable,
)
from datahub_freshness_action.freshness.decide.learning.lesson import Lesson
from datahub_freshness_action.freshness.decide.learning.past import Past
from datahub_freshness_action.freshness.decide.learning.patterns import Pattern, find_pattern
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.plan.plans import Plan

Read = Callable[[dict[str, Probe]], Mapping[str, TimedReading]]
"""A table that it gives no answer for yet is left out."""


class Study(NamedTuple):
    declared: Plan
    """As the declarations alone would have it, under any cadence."""
    engine: Engine | None
    last: Lesson | None
    present: Probe | None
    """How the dataset is read under the last lesson."""
    is_called_a_view: bool
    is_built: bool


def gather(
    pipeline: FreshnessPipeline, studies: Mapping[str, Study], cache: ReadCache, read: Read
) -> dict[str, Past | Unreadable]:
    """`Unreadable` where the fault is not the table's, and so teaches nothing."""
    now = pipeline.clock()
    runs = successful_runs(studies, cache, pipeline.catalog.reader)
    operations = _operations(pipeline, [u for u, s in studies.items() if _needs_operations(s)])
    sightings = pipeline.watching.sightings(
        {u: s.present for u, s in studies.items() if s.present and s.last and s.last.is_watching}
    )
    pasts = {}
    for urn, study in studies.items():
        probe, engine = study.declared.probe, study.engine
        by_runs = probe.clock != "operation" and (runs.get(urn) or probe.clock == "run")
        reports = (runs.get(urn) if by_runs else operations.get(urn)) or ()
        pasts[urn] = Past(
            probe,
            study.declared.expectation.zone,
            reports=[each for each in reports if each <= now + CLOCK_SKEW],
            reported_as="run" if by_runs else "operation",
            sightings=sightings.get(urn, ()),
            cheap_clock=_cheap_clock(engine),
            is_built=study.is_built,
            is_metered=bool(engine and engine.metered),
        )
    probes = {u: p for u, study in studies.items() if (p := _history_probe(study, pasts[u]))}
    rows = read(probes) if probes else {}
    found: dict[str, Past | Unreadable] = {u: p for u, p in pasts.items() if u not in probes}
    for urn, (answer, _) in rows.items():
        if isinstance(answer, Unreadable) and _may_pass(answer):
            found[urn] = answer
        else:
            found[urn] = replace(pasts[urn], rows=answer)
    return found


def _history_probe(study: Study, past: Past) -> Probe | None:
    """None where the rows have nothing to add."""
    probe, last = study.declared.probe, study.last
    if probe.clock != "column" or probe.query or probe.format or probe.partition_by:
        return None
    if last and last.pattern and not last.is_outdated_by(is_built=past.is_built):
        if last.origin != "rows":
            return None
        probe = study.present or probe
    elif past.prefers_metadata and (
        last or isinstance(find_pattern(past.reports, past.zone), Pattern)
    ):
        return None
    return replace(
        probe, wants_history=True, is_for_learning=True, only_if_materialized=study.is_called_a_view
    )


def _may_pass(answer: Unreadable) -> bool:
    return answer.whole_database or answer.reason in ("over_budget", "no_database")


def _cheap_clock(engine: Engine | None) -> ClockName | None:
    if engine and engine.counts_writes:
        return "changes"
    return "table_metadata" if engine and engine.notes_changes else None


def _needs_operations(study: Study) -> bool:
    return study.declared.probe.clock == "operation" or bool(study.engine and study.engine.metered)


def _operations(pipeline: FreshnessPipeline, urns: list[str]) -> dict[str, list[datetime]]:
    loads = {}
    for urn, latest in latest_operations(pipeline.catalog, urns).items():
        try:
            operations = recent_operations(pipeline.catalog, urn) if latest else ()
        except CatalogRefused:
            continue
        loads[urn] = sorted({each.happened_at for each in operations if each.is_load})
    return loads
