"""Takes a claim back, with all that rests on it, and never touches a person's value.

Every step can be repeated, and the claim keeps its task until the last. So whichever process comes
next finishes what a crash has interrupted.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.claims.changes.trying import try_written
from datahub_freshness_action.claims.changes.values import (
    read_entities,
    value_of,
    version_of,
    was_overwritten,
    was_written_before,
    write_value,
)
from datahub_freshness_action.claims.decide.claim import (
    REVERT_IN_DOUBT,
    Claim,
    Revert,
    last_standing,
)
from datahub_freshness_action.claims.decide.retrials import after_reinstating
from datahub_freshness_action.claims.decide.slots import is_same
from datahub_freshness_action.claims.decide.standing import (
    has_no_support,
    is_copy,
    is_copy_in_place,
)
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.urns import short_name

logger = logging.getLogger(__name__)

_EDITED = (
    "It has fallen, but a person or an ingestion has changed it since. Check what they kept of it."
)
_COPIED = "It repeats a text that has fallen. Check whether that is false here too."
_APPROVED = "A claim that it cites has fallen. A reviewer had approved it, so it was not reverted."


def take_back(pipeline: ClaimsPipeline, root: Claim) -> tuple[list[Claim], Failures]:
    """Returns all that have fallen with it, as they are now, and the reverts that failed."""
    fallen = [root, *_fell_the_unsupported(pipeline, root)]
    failures: Failures = {}
    for claim in reversed(fallen):
        failures |= _revert(pipeline, claim.id)
    _review_copies(pipeline, root, fallen)
    return list(pipeline.ledger.by_id(each.id for each in fallen).values()), failures


def _review_copies(pipeline: ClaimsPipeline, root: Claim, fallen: Sequence[Claim]) -> None:
    """Those that still stand, and repeat a fallen text."""
    ledger = pipeline.ledger
    copies = [each for each in ledger.built_on(root.id) if any(is_copy(each, f) for f in fallen)]
    copies += [each for each in ledger.about([root.slot.urn]) if is_copy_in_place(each, root)]

    def in_review(claim: Claim) -> Claim:
        if not claim.stands or claim.fell_with or _COPIED in (claim.review or ""):
            return claim
        return replace(claim, review=f"{claim.review or ''} {_COPIED}".strip())

    if copies:
        ledger.change_all({each.id: in_review for each in copies})


def _fell_the_unsupported(pipeline: ClaimsPipeline, root: Claim) -> list[Claim]:
    ledger, now = pipeline.ledger, pipeline.clock()
    later = [each for each in ledger.built_on(root.id) if each.written_at]
    known, doubted = ledger.with_cited([root, *later]), {root.id}
    # Oldest first, so each finds the claims that it cites decided already.
    for claim in later:
        if doubted.isdisjoint(each.id for each in claim.cites) and not has_no_support(claim, known):
            continue
        doubted.add(claim.id)
        if claim.fell_with:
            continue
        trial = try_written(pipeline, claim, is_rationed=False)
        # Rows that settle nothing now, as in an outage or a load, take no support away.
        tried = claim if trial.verdict == "UNSUPPORTED" else replace(claim, trial=trial)
        if has_no_support(tried, known):
            known[claim.id] = ledger.change(claim.id, partial(_fallen, root=root, now=now))
        elif claim.stands and trial.verdict != claim.trial.verdict:
            ledger.change(claim.id, lambda c: c if c.task else c.with_task("retrial", now))
    return [known[each.id] for each in later if known[each.id].fell_with == root.id]


def _fallen(claim: Claim, root: Claim, now: datetime) -> Claim:
    if claim.fell_with or claim.has_revert_in_doubt:
        return claim
    if claim.was_approved and claim.replaces != root.id:
        return replace(claim, review=_APPROVED) if claim.stands else claim
    return replace(claim, fell_with=root.id, fell_at=now, review=None, revert=None, task=None)


def _revert(pipeline: ClaimsPipeline, claim_id: str) -> Failures:
    """An edit to another column of the table fails one attempt, and the next keeps that edit."""
    return retried_briefly(_attempt(pipeline, claim_id), lambda _: _attempt(pipeline, claim_id))


def _attempt(pipeline: ClaimsPipeline, claim_id: str) -> Failures:
    ledger, now = pipeline.ledger, pipeline.clock()
    slot = ledger.by_id([claim_id])[claim_id].slot
    # The catalog first. Whatever the ledger says later is then covered by the write's condition.
    entity = read_entities(pipeline, [slot])[slot.urn]
    claims = {each.id: each for each in ledger.about([slot.urn])}
    claim, present = claims[claim_id], value_of(entity, slot)
    if not claim.fell_with or claim.status == "reverted":
        return {}
    begun = claim.revert
    was_written = was_written_before(pipeline, entity, claim, begun.value) if begun else False
    is_in_place = claim.stands and claim.is_value(present) and entity.presence != "absent"
    is_in_place = is_in_place and not was_overwritten(pipeline, entity, claim, [*claims.values()])
    if is_in_place and was_written is False:
        revert = last_standing(claim, claims)
        ledger.change(claim_id, partial(replace, revert=revert))
        if isinstance(after := write_value(pipeline, entity, claim, revert.value), WriteFailure):
            return {slot.urn: after.about(f"the revert of claim {claim_id}")}
        note_reverted(pipeline, claim, revert, version_of(after, slot))
    elif is_in_place and was_written is None:
        ledger.change(claim_id, _left_to_a_reviewer)
    elif begun and (was_written or is_same(slot, begun.value, present)):
        note_reverted(pipeline, claim, begun, version_of(entity, slot))
    else:
        is_replaced = any(each.replaces == claim_id and each.written_at for each in claims.values())
        review = None if is_replaced or entity.presence == "absent" else _EDITED
        ledger.change(claim_id, lambda c: replace(c.superseded(c.ended_at or now), review=review))
    return {}


def _left_to_a_reviewer(claim: Claim) -> Claim:
    spared = claim.without_attempt()
    return replace(spared, fell_with=None, fell_at=None, revert=None, review=REVERT_IN_DOUBT)


def note_reverted(pipeline: ClaimsPipeline, claim: Claim, revert: Revert, version: int) -> None:
    """The revert was stored by this version of the claim's aspect."""
    now = pipeline.clock()

    def reverted(each: Claim) -> Claim:
        # Another process may have noted it too, and a reviewer restored it since.
        if each.status == "reverted" or not each.fell_with:
            return each
        each = each.read_back(version, leaves=revert.reinstates)
        return replace(each, status="reverted", ended_at=now, due_at=now)

    edits: dict[str, Callable[[Claim], Claim]] = {claim.id: reverted}
    if revert.reinstates:
        edits[revert.reinstates] = lambda c: c if c.stands else after_reinstating(c, now)
    pipeline.ledger.change_all(edits)
    logger.info("Reverted claim %s on %s.", claim.id, printable(short_name(claim.slot.urn)))
