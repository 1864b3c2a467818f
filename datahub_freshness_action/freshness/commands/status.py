"""The findings that the catalog holds, as a report. No database is asked anything."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.lineage import Lineage
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.freshness.commands.ranking import count_affected, impacts_of, ranked
from datahub_freshness_action.freshness.commands.scan import Report, owners_of
from datahub_freshness_action.freshness.commands.targets import choose_targets
from datahub_freshness_action.freshness.decide.attribution import Node
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.stored import Stored, stored_finding
from datahub_freshness_action.freshness.measure.evaluation import uncovered
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.measure.stored_state import StoredState

_DATASETS_PER_STEP = 2_000


def status(
    pipeline: FreshnessPipeline,
    selectors: Sequence[str],
    progress: Progress,
    *,
    keep_lineage: bool = False,
) -> Report:
    pipeline.catalog.connection.check_server()
    targets, cache = choose_targets(pipeline, selectors, progress), pipeline.cache(progress)
    reported, unnamed = set(targets.named), sorted(targets.discovered - targets.named)
    for step, piece in enumerate(slices(unnamed, _DATASETS_PER_STEP)):
        progress.report("Reading the catalog", step * _DATASETS_PER_STEP, len(unnamed))
        reported.update(_in_scope(piece, pipeline, cache))
    state, stored = StoredState(pipeline.catalog), dict[str, Stored]()
    seen, unread = set[str](), reported
    while unread := _with_ancestors(unread, cache) - seen:
        seen |= unread
        found = state.read_entities(each for each in cache.read(sorted(unread)) if each.is_live)
        stored |= found
        # Lineage does not show that two entries are one table.
        unread = {each.kept.same_as for each in found.values() if each.kept} - {""}

    entities, now = cache.read(sorted(seen)), pipeline.clock()
    known = [
        stored_finding(stored[each.urn], now)
        if each.is_live
        else Finding(each.urn, uncovered(each), now)
        for each in entities
    ]
    to_fix = [finding for finding in known if finding.attribution.needs_fixing]
    impacts = impacts_of(to_fix, pipeline, cache, progress)
    affected = count_affected(impacts)
    findings = targets.malformed + [finding for finding in known if finding.urn in reported]
    report = Report(
        now,
        targets.discovery(findings),
        sorted(findings, key=lambda finding: finding.urn),
        ranked(to_fix, affected),
        writes={},
        failures={},
        shed=[],
        unwritten={},
        affected=affected,
        impacts=impacts,
    )
    if not keep_lineage:
        return report
    shown = [each for each in known if cache[each.urn].presence != "removed"]
    datasets = {each.urn: each for each in shown if entity_type(each.urn) == "dataset"}
    upstreams = Lineage(cache).upstreams(each.urn for each in shown)
    lineage = {
        each.urn: Node(
            each.verdict if each.urn in datasets else None,
            upstreams[each.urn].urns if each.urn in upstreams else (),
        )
        for each in shown
    }
    owners = owners_of(pipeline, [each.urn for each in to_fix])
    return replace(report, lineage=lineage, upstream=datasets, owners=owners)


def _in_scope(urns: list[str], pipeline: FreshnessPipeline, cache: ReadCache) -> list[str]:
    """A dataset that DataHub would not show may be in scope, so it counts against coverage."""
    datasets = pipeline.planner.datasets(urns, cache)
    hidden = [urn for urn in urns if cache[urn].presence == "unknown"]
    shown = [urn for urn, planned in datasets.items() if planned.in_scope]
    return [*shown, *filter(pipeline.planner.includes, hidden)]


def _with_ancestors(urns: Iterable[str], cache: ReadCache) -> set[str]:
    lineage, found = Lineage(cache), set(urns)
    frontier = set(found)
    while frontier:
        upstreams = lineage.upstreams(sorted(frontier)).values()
        frontier = {urn for each in upstreams for urn in each.urns} - found
        found |= frontier
    return found
