"""What a reviewer can do with a claim. Each returns the claim as it is afterwards."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from datahub_freshness_action.claims.changes.obstacles import vanished_target
from datahub_freshness_action.claims.changes.upkeep import REFUSED, settle
from datahub_freshness_action.claims.changes.values import read_entities, value_of
from datahub_freshness_action.claims.decide.admission import REVOKED
from datahub_freshness_action.claims.decide.claim import Claim, decided
from datahub_freshness_action.claims.decide.slots import is_same
from datahub_freshness_action.claims.decide.verdict import Tested, Trial, Verdict
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import printable, quoted

_SAVED = "The ruling is saved. The Action or the proxy will retry."
_FALSIFIED = Tested("review", "", "contradicted", "A reviewer has declared it false.")


def claim_named(pipeline: ClaimsPipeline, claim_id: str) -> Claim:
    found = pipeline.ledger_for_reading.by_id([printable(claim_id.strip())])
    if not found:
        raise ExplainedError(f"The ledger has no claim {quoted(claim_id)}. Run `claims list`.")
    return next(iter(found.values()))


def approve(pipeline: ClaimsPipeline, claim_id: str) -> Claim:
    """Makes a held write, unless its slot or its support has changed. Any other review ends."""
    was_revoked = REVOKED in (claim_named(pipeline, claim_id).review or "")
    claim = _reviewed(pipeline, claim_id, _approved)
    if claim.status == "held":
        raise ExplainedError(f"Claim {claim.id} was not written. {claim.review or _SAVED}")
    if was_revoked and claim.stands and claim.trial.verdict == "UNVERIFIABLE":
        # An agent that writes nothing checkable has no other way back.
        return pipeline.ledger.change(claim.id, lambda each: replace(each, counts_as="SUPPORTED"))
    return claim


def reject(pipeline: ClaimsPipeline, claim_id: str) -> Claim:
    """It does not count against the agent."""
    return _reviewed(pipeline, claim_id, _rejected)


def falsify(pipeline: ClaimsPipeline, claim_id: str) -> Claim:
    """As `reject`, but it counts as contradicted."""
    return _reviewed(pipeline, claim_id, _falsified)


def restore(pipeline: ClaimsPipeline, claim_id: str) -> Claim:
    """Undoes this claim's revert, unless its slot has changed since."""
    claim = claim_named(pipeline, claim_id)
    if claim.task == "fall":
        raise ExplainedError(
            f"Claim {claim.id} is still being taken back. Run `claims reject {claim.id}` to finish "
            "that, and then restore it."
        )
    if claim.status == "superseded" and claim.fell_with:
        return _reviewed(pipeline, claim.id, _restored)
    if claim.status != "reverted" or claim.revert is None:
        raise ExplainedError(
            f"Claim {claim.id} has not been reverted, so there is nothing to undo."
        )
    if vanished := vanished_target(pipeline, claim):
        raise ExplainedError(f"Claim {claim.id} was not restored. {vanished}")
    present = value_of(read_entities(pipeline, [claim.slot])[claim.slot.urn], claim.slot)
    is_untouched = is_same(claim.slot, present, claim.revert.value)
    if is_untouched and (claim := _reviewed(pipeline, claim.id, _restored)).stands:
        return claim
    if is_untouched and claim.review and claim.review.startswith(REFUSED):
        raise ExplainedError(f"Claim {claim.id} was not restored. {claim.review}")
    raise ExplainedError(
        f"The slot of claim {claim.id} has changed since its revert, and was left alone. "
        "Make the edit in DataHub."
    )


def _reviewed(
    pipeline: ClaimsPipeline, claim_id: str, ruling: Callable[[Claim, datetime], Claim]
) -> Claim:
    if pipeline.config.dry_run:
        raise ExplainedError(
            "The claims of a dry run cannot be ruled on, so make the edit in DataHub. "
            "For any other claim, turn `dry_run` off and unset CLAIMS_DRY_RUN."
        )
    claim = claim_named(pipeline, claim_id)
    pipeline.ledger.change(claim.id, lambda each: ruling(each, pipeline.clock()))
    try:
        failures = settle(pipeline, claim.slot.urn)
    except ExplainedError as error:
        raise ExplainedError(f"{error}\n{_SAVED}") from None
    if failures:
        details = "\n".join(printable(each.detail) for each in failures.values())
        raise ExplainedError(f"{details}\n{_SAVED}")
    return claim_named(pipeline, claim.id)


def _approved(claim: Claim, now: datetime) -> Claim:
    if claim.review is None:
        state = claim.status or "not written"
        raise ExplainedError(f"Claim {claim.id} is {state}, and does not wait for review.")
    if claim.status == "held" and claim.slot.aspect is None:
        raise ExplainedError(
            f"Claim {claim.id} cannot be written from here. Make the edit in DataHub."
        )
    claim = replace(claim, review=None, was_approved=True, failed_retrials=0)
    if claim.status == "held":
        return claim.with_task("write", now)
    return replace(claim, status="committed", due_at=now) if claim.stands else claim


def _rejected(claim: Claim, now: datetime) -> Claim:
    if claim.status == "held":
        return replace(claim, status="blocked", review=None).with_task(None, None)
    if claim.written_at is None:
        is_repeat = claim.replaces and claim.is_previous(claim.value)
        instead = f" It repeats claim {claim.replaces}, so rule on that." if is_repeat else ""
        raise ExplainedError(
            f"Claim {claim.id} was never written, so there is nothing to take back.{instead}"
        )
    return replace(claim, review=None) if claim.fell_with else claim.falling(now)


def _falsified(claim: Claim, now: datetime) -> Claim:
    trial = Trial((*_own_propositions(claim), _FALSIFIED))
    return replace(_rejected(claim, now), trial=trial, counts_as="CONTRADICTED")


def _restored(claim: Claim, now: datetime) -> Claim:
    """One that a later write had replaced is only cleared, and not written."""
    if claim.stands:
        return claim
    trial = Trial(_own_propositions(claim))
    # Only a claim that was supported can drift, and drift never counts.
    counts_as: Verdict | None = "SUPPORTED" if claim.failed_retrials else decided(trial)
    is_cleared = claim.counts_as == "CONTRADICTED" and trial.verdict != "CONTRADICTED"
    counts_as = claim.counts_as if trial == claim.trial and not is_cleared else counts_as
    claim = replace(claim, trial=trial, counts_as=counts_as, was_approved=True)
    claim = replace(claim, fell_with=None, fell_at=None)
    if claim.status == "superseded" or claim.revert is None:
        return replace(claim, review=None).with_task(None, now)
    previous, replaces = claim.revert
    return replace(claim, previous=previous, replaces=replaces).with_task("write", now)


def _own_propositions(claim: Claim) -> tuple[Tested, ...]:
    return tuple(each for each in claim.trial.propositions if each != _FALSIFIED)
