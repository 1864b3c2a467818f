"""The writes that the change log reports, and the claims that agents make by them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from datahub_freshness_action.claims.decide.admission import effect_of
from datahub_freshness_action.claims.decide.claim import REPLACES_A_PERSONS, Claim, last_standing
from datahub_freshness_action.claims.decide.slots import (
    Slot,
    Value,
    is_same_beside_text,
    text_of,
)
from datahub_freshness_action.common.digests import digest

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
    version: int | None
    """That its aspect got. A deletion has none."""
    is_incidental: bool = False
    """It came with an ingestion or with additions, which can drop a value and not mean to."""

    @property
    def id(self) -> str:
        """The same when its event comes again."""
        stamp = (*self.slot, self.agent, self.at, self.version)
        return digest(*map(str, stamp), text_of(self.slot, self.value), length=12)


class HardDelete(NamedTuple):
    urn: str
    at: datetime


def may_be_a_claim(write: SlotWrite | HardDelete) -> bool:
    """On an entity that has none yet. The proxy creates documents with our own token."""
    if isinstance(write, HardDelete):
        return False
    is_new_document = write.slot.urn.startswith(_NAMED_BY_UPSTREAM) and not write.previous
    return bool(write.agent) or is_new_document


def is_creation_by(write: SlotWrite, claim: Claim) -> bool:
    """The proxy learns the URN of a new document only from upstream's answer, which may be lost."""
    is_pending = claim.task == "forward" and claim.lacks_urn
    is_pending = is_pending and write.at >= claim.made_at - _CLOCK_SKEW
    return is_pending and not write.previous and claim.is_value(write.value)


def claim_for(write: SlotWrite, author: Claim | None, claims: Sequence[Claim]) -> Claim:
    """For an agent's write past the proxy, before its trial. `review` has the harm that it did."""
    slot = write.slot
    author = author if author and author.status != "reverted" else None
    _, kept, harm = effect_of(slot, "set", write.value, write.previous, author)
    text, earlier = text_of(slot, write.value), text_of(slot, write.previous)
    is_prose = slot.kind in ("description", "document")
    if is_prose and not author and earlier and text.startswith(earlier):
        kept, harm = earlier, None if _keeps(write, write.previous) else harm
    if author and author.fell_with:
        # It came before the revert, and so stands where a person's value was to be put back.
        due_back = last_standing(author, {each.id: each for each in claims})
        persons = None if due_back.reinstates else due_back.value
        harm = REPLACES_A_PERSONS if persons and not _keeps(write, persons) else harm
    return Claim(
        id=write.id,
        agent=str(write.agent),
        slot=slot,
        made_at=write.at,
        text=text.removeprefix(kept) or ("" if is_prose else str(slot.item or "")),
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
