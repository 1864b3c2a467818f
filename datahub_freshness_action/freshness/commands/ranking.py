"""Puts the list to fix in order: by all that is affected downstream, and then by lateness."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.impact import Impact, impacts
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline


def impacts_of(
    to_fix: Sequence[Finding], pipeline: FreshnessPipeline, cache: ReadCache, progress: Progress
) -> dict[str, Impact]:
    """Of those that may have something downstream, whether or not it is monitored."""
    children = cache.read_child_edges([finding.urn for finding in to_fix])
    parents = (urn for urn, edges in children.items() if edges or cache[urn].aspect("siblings"))
    return impacts(pipeline.catalog, {urn: [urn] for urn in parents}, progress.heartbeat)


def count_affected(found: Mapping[str, Impact]) -> dict[str, int]:
    """The datasets, charts and dashboards downstream of each."""
    return {urn: len(i.datasets) + len(i.charts) + len(i.dashboards) for urn, i in found.items()}


def ranked(to_fix: Sequence[Finding], affected: dict[str, int]) -> list[Finding]:
    """A broken table has no data to be late with, and counts as the latest."""

    def urgency(finding: Finding) -> tuple[int, timedelta]:
        lateness = finding.checked_at - finding.due_at if finding.due_at else timedelta.max
        return affected.get(finding.urn, 0), lateness

    return sorted(to_fix, key=urgency, reverse=True)
