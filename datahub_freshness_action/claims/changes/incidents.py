"""The incidents that tell a dataset's owners of a revert or a drift."""

from collections.abc import Sequence
from functools import partial

from datahub_freshness_action.catalog import incidents
from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.catalog.read.impact import impacts
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.catalog.write.upserts import Upsert
from datahub_freshness_action.claims.changes.messages import place_of
from datahub_freshness_action.claims.decide.claim import Claim, Trouble
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.markdown import escaped
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.text import listed, printable
from datahub_freshness_action.common.urns import entity_type, short_name

_MOST_LISTED = 50
_TITLES = {"fall": "had to be taken back", "drift": "no longer fits the data"}
_NEXT_STEP = (
    "Run `datahub-freshness claims show` with a claim's id for its evidence. "
    f"Up to {_MOST_LISTED} are named here, and `claims list` has them all."
)


def incident_for(pipeline: ClaimsPipeline, claim: Claim, trouble: Trouble) -> str:
    """Its own, or else one that is open on its entity, so that a bulk write raises only one."""
    if claim.incident and claim.incident.endswith(trouble):
        return claim.incident
    others = {each.incident or "" for each in pipeline.ledger.about([claim.slot.urn])}
    alike = sorted(urn for urn in others if urn.endswith(trouble) and pipeline.config.incidents)
    for incident in incidents.read_incidents(pipeline.catalog, alike).values():
        if incidents.is_active(incident):
            return incident.urn
    occasion = claim.fell_at if trouble == "fall" else claim.retried_at
    return f"{incidents.incident_urn(pipeline.name, claim.id, str(occasion))}-{trouble}"


def raise_incident(
    pipeline: ClaimsPipeline, urn: str, claims: Sequence[Claim], trouble: Trouble
) -> Failures:
    """It names the claims' datasets, and then those downstream. Raising it twice is harmless."""
    datasets = [*dict.fromkeys(c.slot.urn for c in claims if entity_type(c.slot.urn) == "dataset")]
    now = pipeline.clock()

    def raising(incident: Entity) -> Upsert | None:
        info = incident.aspect(incidents.INFO)
        description = _with_lines(info.get("description") or "", claims)
        is_told = description == info.get("description") and {*datasets} <= {*info["entities"]}
        if info and (is_told or not incidents.is_active(incident)):
            return None
        impact = impacts(pipeline.catalog, {datasets[0]: datasets})[datasets[0]]
        entities = [*dict.fromkeys([*incidents.named_by(info), *datasets, *impact.datasets])]
        if info:
            more = {"description": description, "entities": entities[: incidents.MOST_ENTITIES]}
            return Upsert(incident, {incidents.INFO: {**info, **more}})
        names = listed((escaped(short_name(e)) for e in entities[len(datasets) :]), _MOST_LISTED)
        return incidents.raising(
            incident,
            kind="Claims",
            title=f"{printable(short_name(datasets[0]))}: what an agent wrote {_TITLES[trouble]}",
            description=f"Downstream: {names or 'nothing'}.\n\n{_NEXT_STEP}\n{description}",
            entities=entities,
            assignees=impact.owners,
            started_at=now,
            now=now,
        )

    if not (datasets and pipeline.config.incidents):
        return {}
    return _change(pipeline, urn, claims[0], raising)


def resolve_incident(pipeline: ClaimsPipeline, claim: Claim) -> Failures:
    """Unless another claim still needs it."""
    urn = str(claim.incident)
    sharing = (c for c in pipeline.ledger.about([claim.slot.urn]) if c.incident == urn)
    if any(each.trouble and urn.endswith(each.trouble) for each in sharing):
        return {}
    message, now = f"Claim {claim.id} is now {claim.status}.", pipeline.clock()
    return _change(pipeline, urn, claim, partial(incidents.resolving, message=message, now=now))


def _change(pipeline: ClaimsPipeline, urn: str, claim: Claim, decide: incidents.Decide) -> Failures:
    """A command and the Action may both be at it, and the later finds nothing left to do."""
    writer = incidents.IncidentWriter(pipeline.catalog, pipeline.writer, pipeline.name)
    attempt = partial(writer.change, {urn: claim.slot.urn}, decide, Progress())
    return retried_briefly(attempt(), lambda _failed: attempt())


def _with_lines(description: str, claims: Sequence[Claim]) -> str:
    """They are added at the end, so that what people have written there stays."""
    room = max(_MOST_LISTED - description.count("\n- `"), 0)
    new = [each for each in claims if f"`{each.id}`" not in description][:room]
    return "\n".join([description, *map(_line, new)])


def _line(claim: Claim) -> str:
    failed = (each.evidence for each in claim.trial.propositions if each.result != "supported")
    outcome = " ".join([f"{claim.status}.", *failed, claim.review or ""]).strip()
    return f"- `{claim.id}`, {escaped(f'{place_of(claim)}, by {claim.agent}: {outcome}')}"
