"""One pass over the catalog, or over part of it, that reports how much it covered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from datahub_freshness_action.catalog.read.impact import Impact
from datahub_freshness_action.catalog.read.stewards import read_stewards
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.freshness.commands.ranking import count_affected, impacts_of, ranked
from datahub_freshness_action.freshness.commands.targets import choose_targets
from datahub_freshness_action.freshness.decide.attribution import Node
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.summary import Conclusion, Listing, Write, conclude
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outcomes import Outcome, Work
from datahub_freshness_action.freshness.reconcile.reconciliation import publish_at_once, reconcile


@dataclass(frozen=True)
class Report:
    now: datetime
    discovery: Listing
    findings: list[Finding]
    to_fix: list[Finding]
    """The most urgent first."""
    writes: dict[str, Write]
    """Empty unless the scan was asked to write."""
    failures: dict[str, WriteFailure]
    shed: list[str]
    """Datasets that have left scope, and had our terms removed."""
    unwritten: dict[str, Record]
    """What a dry run would have written."""
    lineage: dict[str, Node] = field(default_factory=dict)
    """The datasets and everything upstream of them. Empty unless the scan was asked to keep it."""
    affected: dict[str, int] = field(default_factory=dict)
    """For those to fix, how much lies downstream."""
    ignore_upstream: bool = False
    impacts: dict[str, Impact] = field(default_factory=dict)
    """What `affected` counts."""
    owners: dict[str, list[str]] = field(default_factory=dict)
    """Of those to fix. They are read only if the lineage is kept."""
    upstream: dict[str, Finding] | None = None
    """The stored findings of the lineage. A scan has none, and works them out from the lineage."""

    @property
    def conclusion(self) -> Conclusion:
        return conclude(
            self.discovery,
            self.findings,
            self.to_fix,
            len(self.failures),
            ignore_upstream=self.ignore_upstream,
        )

    def ignoring_upstream(self) -> "Report":
        """The targets alone are judged."""
        targets = {finding.urn for finding in self.findings}
        to_fix = [finding for finding in self.to_fix if finding.urn in targets]
        return replace(self, to_fix=to_fix, ignore_upstream=True)

    def count_echoes(self) -> Counter[str]:
        """By cause."""
        echoes = (each.attribution for each in self.findings if each.attribution.role == "echo")
        return Counter(cause for echo in echoes for cause in echo.causes)


def scan(
    pipeline: FreshnessPipeline,
    selectors: Sequence[str],
    progress: Progress,
    *,
    write: bool,
    keep_lineage: bool = False,
) -> Report:
    """A selector is a URN or a glob. With none, everything in scope is scanned."""
    pipeline.catalog.connection.check_server()
    if write and not pipeline.config.dry_run:
        pipeline.writer.define_terms()
    targets = choose_targets(pipeline, selectors, progress)
    named, malformed = targets.named, targets.malformed
    work = Work(discovered=targets.discovered, named=named)
    results = reconcile(pipeline, work, progress, write=write)
    if write:
        results = publish_at_once(pipeline, results, progress)
    outcomes = results.outcomes
    findings = malformed + [
        outcome.finding
        for urn, outcome in outcomes.items()
        if outcome.finding and (urn in named or _is_in_scope(urn, outcome, pipeline))
    ]
    writes: dict[str, Write] = {f.urn: "skipped" for f in malformed if write}
    impacts = impacts_of(results.to_fix, pipeline, results.cache, progress)
    affected = count_affected(impacts)
    return Report(
        pipeline.clock(),
        targets.discovery(findings),
        sorted(findings, key=lambda finding: finding.urn),
        ranked(results.to_fix, affected),
        writes | {urn: each.write for urn, each in outcomes.items() if each.write},
        results.failures,
        [urn for urn, each in outcomes.items() if each.write == "verified" and not each.in_scope],
        {urn: each.unwritten for urn, each in outcomes.items() if each.unwritten is not None},
        results.nodes if keep_lineage else {},
        affected,
        impacts=impacts,
        owners=owners_of(pipeline, [each.urn for each in results.to_fix]) if keep_lineage else {},
    )


def owners_of(pipeline: FreshnessPipeline, urns: Sequence[str]) -> dict[str, list[str]]:
    stewards = read_stewards(pipeline.catalog.reader, urns)
    return {urn: sorted(each.owners) for urn, each in stewards.items()}


def _is_in_scope(urn: str, outcome: Outcome, pipeline: FreshnessPipeline) -> bool:
    """One that DataHub would not show may be, and must count against coverage."""
    is_hidden = outcome.finding is not None and outcome.finding.reason == "unknown"
    return outcome.in_scope or (is_hidden and pipeline.planner.includes(urn))
