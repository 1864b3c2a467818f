"""Enters in the ledger the writes that the change log has reported."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from datahub_freshness_action.claims.changes.messages import place_of
from datahub_freshness_action.claims.changes.reverts import note_reverted
from datahub_freshness_action.claims.changes.trying import (
    inferred_citations,
    is_protected,
    try_written,
)
from datahub_freshness_action.claims.changes.upkeep import note_stored
from datahub_freshness_action.claims.decide.admission import reasons_to_hold, repeats_a_fallen
from datahub_freshness_action.claims.decide.claim import Claim, decided
from datahub_freshness_action.claims.decide.events import (
    SlotWrite,
    after_event,
    after_overtaking,
    after_overwriting,
    claim_for,
    is_creation_by,
    is_ended_by,
    is_touched_by,
    made_by,
    may_be_a_claim,
    may_be_the_attempt,
    replaced_by,
    reverted_by,
)
from datahub_freshness_action.claims.decide.retrials import SOONEST_RETRIAL, after_new_data
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.text import printable

logger = logging.getLogger(__name__)

# A table can have thousands of children, and the proxy waits while the ledger is written.
_EDITS_AT_ONCE = 100


def note_writes(pipeline: ClaimsPipeline, writes: Sequence[SlotWrite]) -> None:
    """In the order in which they were made. Noting one again changes nothing."""
    for write in filter(may_be_a_claim, writes):
        _place_new_document(pipeline, write)
    fills = {write.slot.urn for write in writes if not (write.agent or write.previous)}
    claimed = {each.slot for each in pipeline.ledger.about(fills)}
    claimed |= {write.slot for write in writes if write.agent}
    # Anyone else's write to an empty slot matters only where a claim has been made.
    for write in (w for w in writes if w.previous or w.slot in claimed):
        claims = [c for c in pipeline.ledger.about([write.slot.urn]) if c.slot == write.slot]
        if not any(write.id in each.logged.events for each in claims):
            _note(pipeline, write, claims)


def note_new_evidence(pipeline: ClaimsPipeline, urn: str) -> None:
    """A claim on another entity becomes due, and is tried by the replica that owns that entity."""
    pipeline.judge.forget(urn)
    due = partial(after_new_data, now=pipeline.clock())
    ids = [each.id for each in pipeline.ledger.resting_on(urn) if due(each) != each]
    for piece in slices(ids, _EDITS_AT_ONCE):
        pipeline.ledger.change_all(dict.fromkeys(piece, due))


def _note(pipeline: ClaimsPipeline, write: SlotWrite, claims: list[Claim]) -> None:
    """The event is marked as noted last, so each step before that can be repeated."""
    ledger, author = pipeline.ledger, replaced_by(write, claims)
    overwritten = {each.id for each in claims if each is author or is_ended_by(write, each)}
    holder: str | None = None
    # Work that was interrupted after its write ends here, or it would undo a later edit.
    if (own := reverted_by(write, claims)) and own.revert:
        if own.stands and may_be_the_attempt(write, own):
            note_reverted(pipeline, own, own.revert, write.version or 0)
        holder, ended = own.revert.reinstates, overwritten - {own.id}
    elif own := made_by(write, claims):
        if own.is_being_written and may_be_the_attempt(write, own):
            note_stored(pipeline, own, write.value, write.version or 0)
        # The claim that it was known to replace has ended, and a revert may have put it back.
        holder, ended = own.id, overwritten - {own.replaces}
    else:
        if write.agent:
            holder = _added(pipeline, claim_for(write, author, claims), claims).id
        ended = overwritten

    def noted(claim: Claim) -> Claim:
        is_own, is_in_slot = own is not None and claim.id == own.id, claim.id == holder
        if is_own and is_in_slot:
            claim = after_overtaking(claim, write, author)
        elif claim.id in ended and not is_in_slot:
            claim = after_overwriting(claim, write, pipeline.clock())
        return after_event(claim, write, is_in_slot=is_in_slot, is_own=is_own)

    touched = (each.id for each in claims if is_touched_by(write, each))
    if ids := [each for each in {*touched, *overwritten, holder, own and own.id} if each]:
        ledger.change_all(dict.fromkeys(ids, noted))


def _added(pipeline: ClaimsPipeline, draft: Claim, earlier: list[Claim]) -> Claim:
    if any(each.id == draft.id for each in earlier):
        return draft
    [claim] = pipeline.ledger.add([_tried(pipeline, draft, earlier)])
    logger.info(
        "Claim %s: %s wrote %s past the proxy. It is %s.",
        *(claim.id, printable(claim.agent), place_of(claim), claim.trial.verdict),
    )
    return claim


def _place_new_document(pipeline: ClaimsPipeline, write: SlotWrite) -> None:
    ledger, urn = pipeline.ledger, write.slot.urn
    if write.slot.kind != "document" or ledger.urns_among([urn]):
        return
    if fitting := [each for each in ledger.unfinished() if is_creation_by(write, each)]:
        # The last, since an agent sends a save again after one has failed.
        ledger.change(fitting[-1].id, lambda each: each.placed_at(urn) if each.lacks_urn else each)


def _tried(pipeline: ClaimsPipeline, claim: Claim, earlier: list[Claim]) -> Claim:
    """What the proxy would have held is in the catalog already, so it stays and goes to review."""
    now, trial = pipeline.clock(), try_written(pipeline, claim, is_rationed=True)
    reasons = reasons_to_hold(
        trial,
        claim.review or repeats_a_fallen(replace(claim, trial=trial), earlier),
        is_protected=is_protected(pipeline, claim.slot),
        reliability=pipeline.ledger.reliability(claim.agent).mean,
    )
    claim = replace(
        claim,
        trial=trial,
        counts_as=decided(trial),
        cites=tuple(inferred_citations(pipeline, claim, ())),
        review=" ".join(reasons) or None,
        written_at=min(claim.made_at, now),
    ).committed(now)
    if trial.verdict == "CONTRADICTED":
        return claim.falling(now)
    return claim.with_task("retrial", now + SOONEST_RETRIAL) if trial.is_outage else claim
