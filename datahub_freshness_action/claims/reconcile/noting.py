"""Enters in the ledger the writes that the change log has reported."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from datahub_freshness_action.catalog.documents import digest
from datahub_freshness_action.claims.changes.messages import place_of
from datahub_freshness_action.claims.changes.reverts import note_reverted
from datahub_freshness_action.claims.changes.trying import (
    inferred_citations,
    is_protected,
    try_written,
)
from datahub_freshness_action.claims.changes.upkeep import note_stored
from datahub_freshness_action.claims.changes.values import read_entities, value_of
from datahub_freshness_action.claims.decide.admission import reasons_to_hold, repeats_a_fallen
from datahub_freshness_action.claims.decide.claim import Claim, decided
from datahub_freshness_action.claims.decide.events import (
    SlotWrite,
    after_overtaking,
    awaiting,
    claim_for,
    ends_the_fall,
    is_creation_by,
    is_in_ledger,
    known_as,
    may_be_a_claim,
    replaced_by,
    reverted_by,
)
from datahub_freshness_action.claims.decide.retrials import SOONEST_RETRIAL, after_new_data
from datahub_freshness_action.claims.decide.slots import text_of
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
    awaited = {each.slot for each in pipeline.ledger.about(fills) if each.task or each.revert}
    # Anyone else's write to an empty slot matters only if it may be our own.
    for write in (w for w in writes if w.agent or w.previous or w.slot in awaited):
        claims = pipeline.ledger.about([write.slot.urn])
        # Work that was interrupted after its write ends here, or it would undo a later edit.
        if fallen := reverted_by(write, claims):
            if fallen.revert and ends_the_fall(write, fallen):
                note_reverted(pipeline, fallen, fallen.revert)
        elif unconfirmed := awaiting(write, claims):
            note_stored(pipeline, unconfirmed, write.value)
        elif write.agent or write.previous:
            (_note_agents if write.agent else _note_others)(pipeline, write, claims)


def note_new_evidence(pipeline: ClaimsPipeline, urn: str) -> None:
    """A claim on another entity becomes due, and is tried by the replica that owns that entity."""
    pipeline.judge.forget(urn)
    due = partial(after_new_data, now=pipeline.clock())
    ids = [each.id for each in pipeline.ledger.resting_on(urn) if due(each) != each]
    for piece in slices(ids, _EDITS_AT_ONCE):
        pipeline.ledger.change_all(dict.fromkeys(piece, due))


def _note_others(pipeline: ClaimsPipeline, write: SlotWrite, claims: list[Claim]) -> None:
    """A person's write, or one that the proxy or a reviewer made with our own token."""
    ledger, now = pipeline.ledger, pipeline.clock()
    if is_in_ledger(write, claims):
        return
    if known := known_as(write, claims, present=write.value):
        ledger.change(known.id, partial(after_overtaking, write=write))
    elif author := replaced_by(write, claims):
        # Even if the person has since put the same text back, it is theirs now.
        ledger.change(
            author.id, lambda c: replace(c, review=None).superseded(now) if c.stands else c
        )


def _note_agents(pipeline: ClaimsPipeline, write: SlotWrite, claims: list[Claim]) -> None:
    ledger, slot = pipeline.ledger, write.slot
    claim_id = digest(
        *map(str, (*slot, write.agent, write.at)), text_of(slot, write.value), length=12
    )
    if ledger.by_id([claim_id]):
        return
    present = value_of(read_entities(pipeline, [slot])[slot.urn], slot)
    if known := known_as(write, claims, present):
        if (known.stands or known.task) and not is_in_ledger(write, claims):
            ledger.change(known.id, partial(after_overtaking, write=write))
        return
    claim = _tried(pipeline, claim_for(write, claim_id, claims), claims)
    ledger.add([claim])
    if claim.replaces:
        # DataHub's clock may be ahead of ours, which must not delay a fall.
        ended_at = min(write.at, pipeline.clock())
        ledger.change(claim.replaces, lambda c: c.superseded(ended_at) if c.stands else c)
    logger.info(
        "Claim %s: %s wrote %s past the proxy. It is %s.",
        *(claim.id, printable(claim.agent), place_of(claim), claim.trial.verdict),
    )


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
