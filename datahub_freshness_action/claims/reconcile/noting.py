"""Enters in the ledger the writes that the change log has reported."""

import logging
from collections.abc import Callable, Sequence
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
from datahub_freshness_action.claims.decide.admission import (
    credit_for,
    reasons_to_hold,
    was_undone_before,
)
from datahub_freshness_action.claims.decide.attestation import Attestation, attest
from datahub_freshness_action.claims.decide.authorship import (
    after_author_change,
    after_hard_delete,
    author_change_by,
    is_outdated,
)
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.events import (
    HardDelete,
    SlotWrite,
    claim_for,
    is_creation_by,
    may_be_a_claim,
)
from datahub_freshness_action.claims.decide.retrials import (
    after_new_data,
    after_noting,
    is_over_ration,
)
from datahub_freshness_action.claims.decide.slots import Value
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.urns import entity_type

logger = logging.getLogger(__name__)

# A table can have thousands of children, and the proxy waits while the ledger is written.
_EDITS_AT_ONCE = 100


def note_writes(pipeline: ClaimsPipeline, events: Sequence[SlotWrite | HardDelete]) -> None:
    """In the order in which they were made. Noting one again changes nothing."""
    ledger, writes = pipeline.ledger, [each for each in events if isinstance(each, SlotWrite)]
    for write in filter(may_be_a_claim, writes):
        _place_new_document(pipeline, write)
    fills = {write.slot.urn for write in writes if not (write.agent or write.previous)}
    claimed = {each.slot for each in ledger.about(fills)} | {w.slot for w in writes if w.agent}
    for event in events:
        if isinstance(event, HardDelete):
            deleted = partial(after_hard_delete, deletion=event, now=pipeline.clock())
            _edit(pipeline, ledger.about([event.urn]), deleted)
        # Anyone else's write to an empty slot matters only where a claim has been made.
        elif event.previous or event.slot in claimed:
            claims = [each for each in ledger.about([event.slot.urn]) if each.slot == event.slot]
            if not is_outdated(event, claims):
                _note(pipeline, event, claims)


def refuted_again(
    pipeline: ClaimsPipeline, events: Sequence[SlotWrite | HardDelete]
) -> set[Attestation]:
    """A script that read a false text before its revert can write it back, as a person's."""
    writes = (each for each in events if isinstance(each, SlotWrite) and not each.agent)
    texts = [each for each in writes if each.slot.kind == "description" and each.value]
    if not texts:
        return set()
    claims = pipeline.ledger.about(each.slot.urn for each in texts)
    fallen = [each for each in claims if each.fell_with]
    return {
        attest(write.slot.column, write.value, "CONTRADICTED")
        for write in texts
        if entity_type(write.slot.urn) == "dataset"
        and _refuted(write.value, [each for each in fallen if each.slot == write.slot])
    }


def note_new_evidence(pipeline: ClaimsPipeline, urn: str) -> None:
    """A claim on another entity becomes due, and is tried by the replica that owns that entity."""
    pipeline.judge.forget(urn)
    _edit(pipeline, pipeline.ledger.resting_on(urn), partial(after_new_data, now=pipeline.clock()))


def _edit(pipeline: ClaimsPipeline, claims: list[Claim], edit: Callable[[Claim], Claim]) -> None:
    ids = [each.id for each in claims if edit(each) != each]
    for piece in slices(ids, _EDITS_AT_ONCE):
        pipeline.ledger.change_all(dict.fromkeys(piece, edit))


def _note(pipeline: ClaimsPipeline, write: SlotWrite, claims: list[Claim]) -> None:
    """The event is marked as noted last, so each step before that can be repeated."""
    change = author_change_by(write, claims)
    own, version = change.own, write.version or 0
    # Work that was interrupted after its write ends here, or it would undo a later edit.
    if own and own.revert and change.is_unconfirmed and change.is_revert:
        note_reverted(pipeline, own, own.revert, version)
    elif own and change.is_unconfirmed:
        note_stored(pipeline, own, write.value, version)
    elif write.agent and not own:
        added = _added(pipeline, claim_for(write, change.author, claims), claims)
        change, claims = change._replace(holder=added.id), [*claims, added]
    _edit(pipeline, claims, partial(after_author_change, change=change, now=pipeline.clock()))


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
    """What the proxy would have held is in the catalog already, so it goes to review."""
    now, trial = pipeline.clock(), try_written(pipeline, claim, is_rationed=True)
    if is_over_ration(trial):
        # Or a false text would stay once it had been written often enough.
        trial = next((each.trial for each in _refuted(claim.value, earlier)), trial)
    harms = claim.review, was_undone_before(replace(claim, trial=trial), earlier)
    protected = is_protected(pipeline, claim.slot)
    reasons = reasons_to_hold(
        trial,
        " ".join(filter(None, harms)),
        is_protected=protected,
        reliability=pipeline.ledger.reliability(claim.agent).mean,
    )
    claim = replace(
        claim,
        trial=trial,
        counts_as=credit_for(replace(claim, trial=trial), earlier),
        cites=tuple(inferred_citations(pipeline, claim, ())),
        review=" ".join(reasons) or None,
        written_at=min(claim.made_at, now),
    ).committed(now)
    return after_noting(claim, now, is_protected=protected)


def _refuted(value: Value, in_slot: Sequence[Claim]) -> list[Claim]:
    """The claims of this value that the evidence has felled, the latest first."""
    fallen = (each for each in reversed(in_slot) if each.fell_with and each.trial.is_refuted)
    return [each for each in fallen if each.is_value(value)]
