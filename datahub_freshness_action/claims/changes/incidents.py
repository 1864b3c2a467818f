"""The incidents that tell a dataset's owners of a revert or a drift."""

from collections.abc import Sequence
from functools import partial

from datahub_freshness_action.catalog import incidents
from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.catalog.read.impact import impacts
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.catalog.write.upserts import Upsert
from datahub_freshness_action.claims.changes.messages import place_of
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.markdown import escaped
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.text import counted, listed, printable
from datahub_freshness_action.common.urns import entity_type, short_name

_MOST_LISTED = 50


def raise_incident(
    pipeline: ClaimsPipeline, urn: str, claims: Sequence[Claim], what_happened: str
) -> Failures:
    """It names the claims' datasets, and then those downstream. Raising it twice is harmless."""
    datasets = [*dict.fromkeys(c.slot.urn for c in claims if entity_type(c.slot.urn) == "dataset")]
    now = pipeline.clock()

    def raising(incident: Entity) -> Upsert | None:
        if incidents.exists(incident):
            return None
        impact = impacts(pipeline.catalog, {datasets[0]: datasets})[datasets[0]]
        downstream = [each for each in impact.datasets if each not in datasets]
        lines = [_line(each) for each in claims[:_MOST_LISTED]]
        names = listed((escaped(short_name(each)) for each in downstream), _MOST_LISTED)
        lines += [f"\nDownstream: {names or 'nothing'}."]
        lines += ["\nRun `datahub-freshness claims show` with a claim's id for its evidence."]
        return incidents.raising(
            incident,
            kind="Claims",
            title=f"{printable(short_name(datasets[0]))}: {counted(len(claims), 'claim')} by an "
            f"agent {what_happened}",
            description="\n".join(lines),
            entities=[*datasets, *downstream],
            assignees=impact.owners,
            started_at=now,
            now=now,
        )

    if not (datasets and pipeline.config.incidents):
        return {}
    return _change(pipeline, urn, claims[0], raising)


def resolve_incident(pipeline: ClaimsPipeline, claim: Claim) -> Failures:
    message, now = f"Claim {claim.id} is now {claim.status}.", pipeline.clock()
    resolving = partial(incidents.resolving, message=message, now=now)
    return _change(pipeline, str(claim.incident), claim, resolving)


def _change(pipeline: ClaimsPipeline, urn: str, claim: Claim, decide: incidents.Decide) -> Failures:
    """A command and the Action may both be at it, and the later finds nothing left to do."""
    writer = incidents.IncidentWriter(pipeline.catalog, pipeline.writer, pipeline.name)
    attempt = partial(writer.change, {urn: claim.slot.urn}, decide, Progress())
    return retried_briefly(attempt(), lambda _failed: attempt())


def _line(claim: Claim) -> str:
    failed = (each.evidence for each in claim.trial.propositions if each.result != "supported")
    outcome = " ".join([f"{claim.status}.", *failed, claim.review or ""]).strip()
    return f"- `{claim.id}`, {escaped(f'{place_of(claim)}, by {claim.agent}: {outcome}')}"
