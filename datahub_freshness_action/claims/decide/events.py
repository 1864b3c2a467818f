"""The writes that the change log reports, and what each means for the ledger."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from datahub_freshness_action.claims.decide.admission import effect_of
from datahub_freshness_action.claims.decide.claim import REPLACES_A_PERSONS, Claim, last_standing
from datahub_freshness_action.claims.decide.slots import (
    Slot,
    Value,
    is_same,
    is_same_beside_text,
    text_of,
)

_CLOCK_SKEW = timedelta(minutes=1)


class SlotWrite(NamedTuple):
    """Only an event says who made a write, so this is taken from its payload."""

    slot: Slot
    previous: Value
    value: Value
    agent: str | None
    """None for a person or an ingestion."""
    at: datetime


def is_our_revert(write: SlotWrite, claims: Sequence[Claim]) -> bool:
    """Whatever its actor: our own user may fit `agents`, and with no login all users are one."""
    return any(
        each.revert
        and each.is_value(write.previous)
        and is_same(each.slot, each.revert.value, write.value)
        for each in claims
        if each.slot == write.slot
    )


def is_in_ledger(write: SlotWrite, claims: Sequence[Claim]) -> bool:
    """Whether a claim made just this change, though later ones may have followed."""
    return any(
        each.is_value(write.value) and each.is_previous(write.previous)
        for each in claims
        if each.slot == write.slot and (each.written_at or each.task in ("forward", "write"))
    )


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
    is_its_write = write.at >= claim.made_at - _CLOCK_SKEW and not claim.is_past_the_proxy
    if not is_its_write or claim.was_approved or claim.is_previous(write.previous):
        return claim
    review = REPLACES_A_PERSONS if write.previous else claim.review
    return replace(claim, previous=write.previous, replaces=None, review=review)
