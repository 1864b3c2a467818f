"""What a reconciliation's findings mean for the cases of datasets and of databases."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from datahub_freshness_action.databases.readings import CATALOG_CLOCKS, Reading, Unreadable
from datahub_freshness_action.freshness.decide.cadence import DAY
from datahub_freshness_action.freshness.decide.cases import (
    Broken,
    Condition,
    Echoing,
    default_wait,
)
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.verdict import Fresh, Stale
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outcomes import Outcome, Results

DATABASE = "database:"
# Nothing was read, so there is no second reading to confirm a case with.
_POSTPONED = ("min_interval", "over_budget")


@dataclass(frozen=True, slots=True)
class Observation:
    condition: Condition
    findings: tuple[Finding, ...] = ()
    """A dataset's own, or for a database those of the datasets that were read in it."""


def observe(results: Results, pipeline: FreshnessPipeline) -> dict[str, Observation]:
    observations = {}
    for urn, outcome in results.outcomes.items():
        if condition := _of_dataset(outcome, results, pipeline):
            findings = (outcome.finding,) if outcome.finding else ()
            observations[urn] = Observation(condition, findings)
    return observations | (_of_databases(results, pipeline) if pipeline.config.notify else {})


def _of_dataset(
    outcome: Outcome, results: Results, pipeline: FreshnessPipeline
) -> Condition | None:
    finding = outcome.finding
    if outcome.failure or (finding and finding.reason == "unknown"):
        return None
    if not outcome.in_scope or finding is None:
        return "dropped"
    if outcome.write == "skipped":
        return "dropped" if outcome.held_by else None
    if isinstance(finding.verdict, Fresh):
        return "recovered"
    if not isinstance(finding.verdict, Stale) or outcome.expectation is None:
        return _of_unmeasured(finding, outcome, results, pipeline)
    attribution, healthy_at = finding.attribution, None
    if attribution.needs_fixing:
        healthy_at = finding.verdict.data_time - finding.verdict.allowance
        case = next(iter(attribution.unmeasured_upstreams), finding.urn)
    elif watched := tuple(each for each in attribution.upstream if each not in results.unwatched):
        is_ours = any(each not in results.watched_elsewhere for each in watched)
        return Echoing(watched) if is_ours else "folded"
    else:
        # Its causes are out of scope, so their echoes open a case for them.
        case = attribution.upstream[0]
    since = finding.checked_at if _has_just_broken(outcome.previous) else finding.verdict.due_at
    wait = _wait(outcome.expectation.length, pipeline)
    return Broken(case, since, wait, finding.checked_at, healthy_at)


def _of_unmeasured(
    finding: Finding, outcome: Outcome, results: Results, pipeline: FreshnessPipeline
) -> Condition | None:
    node, reading = results.nodes[finding.urn], results.readings.get(finding.urn)
    if node.last_stale is None and finding.reason == "no_cadence":
        # Such a table is read only to see its next load, which has then come.
        return "recovered" if isinstance(reading, Reading) else "dropped"
    if node.last_stale is None:
        return None
    # A database that cannot be read has one message for all its tables.
    is_outage = isinstance(reading, Unreadable) and reading.whole_database
    if not finding.attribution.needs_fixing or is_outage or finding.reason in _POSTPONED:
        return None
    length = outcome.expectation.length if outcome.expectation else DAY
    return Broken(finding.urn, finding.checked_at, _wait(length, pipeline), finding.checked_at)


def _wait(cadence_length: timedelta, pipeline: FreshnessPipeline) -> timedelta:
    chosen = pipeline.config.alert_after
    return default_wait(cadence_length) if chosen is None else chosen


def _has_just_broken(previous: Record) -> bool:
    """An echo whose cause has recovered may be long overdue, yet deserves time to catch up.
    So does a fresh table whose rows are being reloaded."""
    was_plain_echo = previous.text("role") == "echo" and not previous.has("layered_break_seconds")
    return was_plain_echo or previous.text("state") == "FRESH"


def _of_databases(results: Results, pipeline: FreshnessPipeline) -> dict[str, Observation]:
    down, up = defaultdict(list), defaultdict(list)
    for urn, reading in results.readings.items():
        outcome, database = results.outcomes.get(urn), pipeline.databases.label_for(urn)
        if not (database and outcome and outcome.in_scope and outcome.finding):
            continue
        if isinstance(reading, Unreadable) and reading.whole_database:
            down[DATABASE + database].append(outcome)
        elif (
            outcome.finding.clock not in CATALOG_CLOCKS and outcome.finding.reason != "over_budget"
        ):
            up[DATABASE + database].append(outcome.finding)
    observations = {key: Observation("recovered", tuple(found)) for key, found in up.items()}
    for key, outcomes in down.items():
        findings = tuple(each.finding for each in outcomes if each.finding)
        shortest = min(each.expectation.length for each in outcomes if each.expectation)
        read_at = findings[0].checked_at
        broken = Broken(key, read_at, _wait(shortest, pipeline), read_at)
        observations[key] = Observation(broken, findings)
    return observations
