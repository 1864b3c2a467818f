"""What keeps us from writing a claim long after its trial. Each reason gives the next step."""

from datahub_freshness_action.claims.changes.trying import named_by
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.standing import has_no_support
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.urns import entity_type

_NO_COLUMN = "The catalog does not list its column. Ingest the table if the column exists"
_NO_SUPPORT = (
    "What it was built on has fallen, and no evidence supports it. "
    "Reject it, or first restore what has fallen."
)


def vanished_target(pipeline: ClaimsPipeline, claim: Claim) -> str | None:
    slot, otherwise = claim.slot, ", or reject the claim." if claim.status == "held" else "."
    # A document that was new exists once it has been written.
    needed = [*named_by(claim), *([slot.urn] if claim.written_at else [])]
    subject, column = slot.subject
    for urn, entity in pipeline.catalog.reader.read([*needed, slot.urn], {}).items():
        is_removed = entity.presence == "removed" and urn in (slot.urn, subject)
        if is_removed or (entity.presence == "absent" and urn in needed):
            return f"{quoted(urn, 200)} has been deleted. Bring it back in DataHub first{otherwise}"
    # A removal may clear what a dropped column has left behind.
    if column and claim.value and entity_type(subject) == "dataset":
        is_gone = pipeline.judge.lacks_column(subject, column)
        return _NO_COLUMN + otherwise if is_gone else None
    return None


def lost_support(pipeline: ClaimsPipeline, claim: Claim) -> str | None:
    """A fall passes over held claims. A `restore` overrules one, so it is not asked about."""
    is_lost = claim.status == "held" and has_no_support(claim, pipeline.ledger.with_cited([claim]))
    return _NO_SUPPORT if is_lost else None
