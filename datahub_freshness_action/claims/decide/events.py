"""The writes that the change log reports, and what each means for the ledger."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from datahub_freshness_action.claims.decide.admission import effect_of
from datahub_freshness_action.claims.decide.claim import (
    REPLACES_A_PERSONS,
    Claim,
    author_of,
    last_standing,
)
from datahub_freshness_action.claims.decide.slots import (
    Slot,
    Value,
    is_same,
    is_same_beside_text,
    text_of,
)

_CLOCK_SKEW = timedelta(minutes=1)
_NAMED_BY_UPSTREAM = "urn:li:document:shared-"


class SlotWrite(NamedTuple):
    """Only an event says who made a write, so this is taken from its payload."""

    slot: Slot
    previous: Value
    value: Value
    agent: str | None
    """None for a person or an ingestion."""
    at: datetime


def may_be_a_claim(write: SlotWrite) -> bool:
    """On an entity that has none yet. The proxy creates documents with our own token."""
    return bool(write.agent) or (
        write.slot.urn.startswith(_NAMED_BY_UPSTREAM) and not write.previous
    )


def reverted_by(write: SlotWrite, claims: Sequence[Claim]) -> Claim | None:
    """Whatever its actor: our own user may fit `agents`, and with no login all users are one."""
    for each in reversed(claims):
        is_its_slot = each.slot == write.slot and each.is_value(write.previous)
        if is_its_slot and each.revert and is_same(each.slot, each.revert.value, write.value):
            return each
    return None


def ends_the_fall(write: SlotWrite, claim: Claim) -> bool:
    """Whether this revert is one that the ledger has yet to hear of."""
    return claim.stands and claim.fell_at is not None and write.at >= claim.fell_at


def awaiting(write: SlotWrite, claims: Sequence[Claim]) -> Claim | None:
    """The claim that made this change, if the ledger does not know yet that it was stored."""
    made = [each for each in claims if _has_made(each, write)]
    if not made:
        return None
    last = made[-1]
    if last.task == "write":
        # With no allowance for skew, since a claim that is restored has made this change before.
        return last if write.at >= (last.due_at or last.made_at) else None
    # Only the event tells what upstream left in a document from what a person added later.
    is_document = last.task == "forward" and last.slot.kind == "document"
    return last if is_document and _is_since(write, last.made_at) else None


def is_creation_by(write: SlotWrite, claim: Claim) -> bool:
    """The proxy learns the URN of a new document only from upstream's answer, which may be lost."""
    is_pending = claim.task == "forward" and claim.lacks_urn and _is_since(write, claim.made_at)
    return is_pending and not write.previous and claim.is_value(write.value)


def is_in_ledger(write: SlotWrite, claims: Sequence[Claim]) -> bool:
    """Whether a claim made just this change, though later ones may have followed."""
    return any(_has_made(each, write) for each in claims)


def _has_made(claim: Claim, write: SlotWrite) -> bool:
    was_sent = claim.slot == write.slot and (claim.written_at or claim.task in ("forward", "write"))
    return bool(was_sent) and claim.is_value(write.value) and claim.is_previous(write.previous)


def _is_since(write: SlotWrite, moment: datetime) -> bool:
    return write.at >= moment - _CLOCK_SKEW


def replaced_by(write: SlotWrite, claims: Sequence[Claim]) -> Claim | None:
    """The standing claim whose value it overwrote. An event that comes again can be older."""
    if (author := author_of(claims, write.slot, write.previous)) is None:
        return None
    if author.is_past_the_proxy:
        return author if write.at >= author.made_at else None
    # Its time is by our clock, which may be wrong, so an earlier claim must explain the event.
    earlier = (each for each in claims if each.slot == write.slot and each.number < author.number)
    is_explained = any(each.written_at and each.is_value(write.previous) for each in earlier)
    return None if is_explained and not _is_since(write, author.made_at) else author


def known_as(write: SlotWrite, claims: Sequence[Claim], present: Value) -> Claim | None:
    """The claim that the ledger has for an agent's write, as for one that came through the proxy.

    A value that is in the catalog now needs a claim that stands. An earlier one with the same text
    will not do, since an agent may write again what has been reverted.
    """
    is_current = is_same(write.slot, present, write.value)
    for each in reversed(claims):
        is_in_force = each.stands or each.task in ("forward", "write")
        was_written = is_in_force or (each.written_at is not None and not is_current)
        if each.slot == write.slot and was_written and each.is_value(write.value):
            return each
    return None


def claim_for(write: SlotWrite, claim_id: str, claims: Sequence[Claim]) -> Claim:
    """For an agent's write past the proxy, before its trial. `review` has the harm that it did."""
    slot = write.slot
    written = [each for each in claims if each.slot == slot and each.written_at]
    standing = [each for each in written if each.stands] or written
    last = standing[-1] if standing else None
    author = last if last and last.status != "reverted" and last.is_value(write.previous) else None
    _, kept, harm = effect_of(slot, "set", write.value, write.previous, author)
    text, earlier = text_of(slot, write.value), text_of(slot, write.previous)
    is_prose = slot.kind in ("description", "document")
    if is_prose and not author and earlier and text.startswith(earlier):
        kept, harm = earlier, None if _keeps(write, write.previous) else harm
    if author and author.fell_with:
        # It came before the revert, and so stands where a person's value was to be put back.
        due_back = last_standing(author, {each.id: each for each in written})
        persons = None if due_back.reinstates else due_back.value
        harm = REPLACES_A_PERSONS if persons and not _keeps(write, persons) else harm
    return Claim(
        id=claim_id,
        agent=str(write.agent),
        slot=slot,
        made_at=write.at,
        text=text.removeprefix(kept) or str(slot.item or ""),
        value=write.value,
        previous=write.previous,
        replaces=author.id if author else None,
        kept=kept,
        is_past_the_proxy=True,
        review=harm,
    )


def _keeps(write: SlotWrite, earlier: Value) -> bool:
    """Whether all that it does to that value is to add to its text."""
    slot, value = write.slot, write.value
    has_text = text_of(slot, value).startswith(text_of(slot, earlier))
    return has_text and is_same_beside_text(slot, value, earlier)


def after_overtaking(claim: Claim, write: SlotWrite) -> Claim:
    """Upstream writes with no condition, so it can replace an edit that the proxy never saw."""
    is_its_write = _is_since(write, claim.made_at) and not claim.is_past_the_proxy
    if not is_its_write or claim.was_approved or claim.is_previous(write.previous):
        return claim
    review = REPLACES_A_PERSONS if write.previous else claim.review
    return replace(claim, previous=write.previous, replaces=None, review=review)
