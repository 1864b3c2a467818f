"""Reads each dataset's clock, and judges it. No clock ever stands in for another."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from datahub_freshness_action.catalog.errors import CatalogRefused, advice
from datahub_freshness_action.catalog.runs import successful_runs
from datahub_freshness_action.catalog.timeseries import (
    Operation,
    latest_operations,
    recent_operations,
)
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.databases.readings import (
    CATALOG_CLOCKS,
    CLOCK_SKEW,
    Probe,
    Reading,
    TimedReading,
    Unreadable,
)
from datahub_freshness_action.freshness.decide.cadence import Expectation
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.verdict import (
    Stale,
    Unmeasured,
    Verdict,
    judge,
    with_reported_write,
)
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.plan.plans import Plan

Readings = dict[str, Reading | Unreadable]

_NO_OPERATION = Unreadable(
    "no_operation",
    "Its clock is `operation`, and no load has been reported to DataHub. "
    "Have the job report its writes, or use another clock.",
)
_NO_RUN = Unreadable(
    "no_run",
    "Its clock is `run`, and DataHub holds no successful run that wrote it. Ingest dbt's "
    "run results, or have the Airflow or Dagster plugin name it as an outlet.",
)
_RUNS_HIDDEN = Unreadable(
    "denied",
    "Its clock is `run`, and DataHub would not show its runs. Check its search index. "
    + advice("View Entity Page on data process instances"),
)
_CHECK_THE_INDEX = "Check the health of its search index."


def take_measurements(
    pipeline: FreshnessPipeline,
    plans: Mapping[str, Plan | Unmeasured],
    progress: Progress,
    read: Callable[[dict[str, Probe]], Mapping[str, TimedReading]],
) -> tuple[dict[str, Finding], Readings]:
    """A dataset that `read` gives no answer for yet is left out."""
    now = pipeline.clock()
    planned = {urn: plan for urn, plan in plans.items() if isinstance(plan, Plan)}
    by_operation = {urn: plan for urn, plan in planned.items() if plan.probe.clock == "operation"}
    probes = {
        urn: _with_deadline(plan.probe, plan.expectation)
        for urn, plan in planned.items()
        if plan.probe.clock not in CATALOG_CLOCKS
    }
    timed = dict(read(probes)) if probes else {}
    reported = _read_operations(pipeline, by_operation, now, progress)
    if by_run := [urn for urn, plan in planned.items() if plan.probe.clock == "run"]:
        runs = successful_runs(by_run, pipeline.cache(progress), pipeline.catalog.reader)
        reported |= {urn: _last_run(runs.get(urn), now) for urn in by_run}
    for urn, reading in reported.items():
        timed[urn] = TimedReading(reading, now)

    verdicts: dict[str, Verdict] = {
        urn: judge(planned[urn].expectation, planned[urn].probe, *each)
        for urn, each in timed.items()
    }
    stale = {urn: verdict for urn in probes if isinstance(verdict := verdicts.get(urn), Stale)}
    for urn, operations in latest_operations(pipeline.catalog, stale).items():
        reported_at = operations[0].happened_at if operations else None
        verdicts[urn] = with_reported_write(stale[urn], reported_at)

    findings = {
        urn: Finding(urn, verdicts[urn], timed[urn].at, plan.probe.clock)
        if isinstance(plan, Plan)
        else Finding(urn, plan, now)
        for urn, plan in plans.items()
        if urn in timed or urn not in planned
    }
    return findings, {urn: each.reading for urn, each in timed.items()}


# Thousands of datasets are read in the very same way.
@lru_cache(maxsize=1_000)
def _with_deadline(probe: Probe, expectation: Expectation) -> Probe:
    """A plan's own probe has none, since a new cadence alone calls for no new reading."""
    timed = replace(probe, period=expectation.length, due_at=expectation.due_at)
    return replace(timed, is_for_learning=True) if expectation.doubt else timed


def _read_operations(
    pipeline: FreshnessPipeline, plans: Mapping[str, Plan], now: datetime, progress: Progress
) -> Readings:
    readings: Readings = {}
    for urn, latest in latest_operations(pipeline.catalog, plans).items():
        if latest is None:
            readings[urn] = _hidden("Run `datahub-freshness doctor`.")
            continue
        reading = _last_load(latest, now)
        is_fresh = isinstance(reading, Reading) and now < plans[urn].expectation.due_at(
            reading.newest
        )
        if not is_fresh:
            # Connectors report operations in any order, so an earlier report may be a later load.
            # And where none was shown, only this request tells "none" from "not allowed".
            try:
                reading = _last_load(recent_operations(pipeline.catalog, urn), now)
            except CatalogRefused as refusal:
                reading = _refused(refusal, was_one_shown=bool(latest))
            progress.heartbeat()
        readings[urn] = reading
    return readings


def _refused(refusal: CatalogRefused, *, was_one_shown: bool) -> Unreadable:
    if refusal.status != 403:
        return _hidden(_CHECK_THE_INDEX)
    view = "" if was_one_shown else "View Dataset Operations and "
    return _hidden(advice(f"{view}Get Timeseries Aspect API"))


def _hidden(fix: str) -> Unreadable:
    return Unreadable(
        "denied", f"Its clock is `operation`, and DataHub would not show its operations. {fix}"
    )


def _last_load(operations: list[Operation], now: datetime) -> Reading | Unreadable:
    loads = [each.happened_at for each in operations if each.is_load]
    return _newest_of(loads, now) or _NO_OPERATION


def _last_run(ends: list[datetime] | None, now: datetime) -> Reading | Unreadable:
    return _RUNS_HIDDEN if ends is None else _newest_of(ends, now) or _NO_RUN


def _newest_of(loads: list[datetime], now: datetime) -> Reading | None:
    past = [instant for instant in loads if instant <= now + CLOCK_SKEW]
    future = [instant for instant in loads if instant > now + CLOCK_SKEW]
    if not past:
        return None
    return Reading(max(past), column="", nearest_future=min(future, default=None))
