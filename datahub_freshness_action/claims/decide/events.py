"""The writes that the change log reports, and what each means for the ledger.

The `claims` that a function here takes are those of the write's slot.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from hashlib import sha256
from math import inf
from typing import NamedTuple

from datahub_freshness_action.claims.decide.admission import effect_of
from datahub_freshness_action.claims.decide.claim import (
    REPLACES_A_PERSONS,
    Claim,
    Logged,
    OwnWrite,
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
    version: int | None
    """That its aspect got. A deletion has none."""

    def is_between(self, first_version: int, last_version: float) -> bool:
        return self.version is None or first_version <= self.version <= last_version

    @property
    def id(self) -> str:
        """The same when its event comes again."""
        stamp = (*self.slot, self.agent, self.at, self.version)
        parts = [*map(str, stamp), text_of(self.slot, self.value)]
        return sha256(json.dumps(parts).encode()).hexdigest()[:12]


def may_be_a_claim(write: SlotWrite) -> bool:
    """On an entity that has none yet. The proxy creates documents with our own token."""
    return bool(write.agent) or (
        write.slot.urn.startswith(_NAMED_BY_UPSTREAM) and not write.previous
    )


def is_creation_by(write: SlotWrite, claim: Claim) -> bool:
    """The proxy learns the URN of a new document only from upstream's answer, which may be lost."""
    is_pending = claim.task == "forward" and claim.lacks_urn
    is_pending = is_pending and write.at >= claim.made_at - _CLOCK_SKEW
    return is_pending and not write.previous and claim.is_value(write.value)


def replaced_by(write: SlotWrite, claims: Sequence[Claim]) -> Claim | None:
    """The claim whose value it overwrote. None for a person's value, or an empty slot."""
    missed = (own for each in claims for own in each.logged.awaited if _was_missed(own, write))
    if latest := max(missed, key=lambda own: own.last, default=None):
        holders = [each for each in claims if each.id == latest.leaves]
    else:
        holders = [each for each in claims if is_ended_by(write, each)]
    return next((each for each in holders if each.is_value(write.previous)), None)


def is_ended_by(write: SlotWrite, claim: Claim) -> bool:
    """An event can be older than the last that was noted, as a dead letter is."""
    return claim.logged.since is not None and claim.logged.since <= write.at


def made_by(write: SlotWrite, claims: Sequence[Claim]) -> Claim | None:
    """The claim for which the proxy or a reviewer made this write, with whichever token."""
    # Of two, the last, since an agent sends a write again after one has failed.
    for each in reversed(claims):
        is_pending = each.is_being_written and may_be_the_attempt(write, each)
        is_awaited = any(own.leaves == each.id for own in _reported(write, each))
        if (is_pending or is_awaited) and each.is_value(write.value):
            return each
    return None


def reverted_by(write: SlotWrite, claims: Sequence[Claim]) -> Claim | None:
    """Whatever its actor: our own user may fit `agents`, and with no login all users are one."""
    for each in reversed(claims):
        is_pending = each.stands and each.fell_with and may_be_the_attempt(write, each)
        is_awaited = any(own.leaves != each.id for own in _reported(write, each))
        puts_back = each.revert and is_same(each.slot, each.revert.value, write.value)
        if (is_pending or is_awaited) and puts_back and each.is_value(write.previous):
            return each
    return None


def may_be_the_attempt(write: SlotWrite, claim: Claim) -> bool:
    """Whether it is late enough to be the claim's write or revert that is not confirmed yet."""
    return claim.attempted_as is not None and write.is_between(claim.attempted_as, inf)


def _reported(write: SlotWrite, claim: Claim) -> list[OwnWrite]:
    return [own for own in claim.logged.awaited if write.is_between(own.first, own.last)][:1]


def _was_missed(own: OwnWrite, write: SlotWrite) -> bool:
    """The Action may have been started after the proxy."""
    return write.version is not None and own.last < write.version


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


def after_overtaking(claim: Claim, write: SlotWrite, author: Claim | None) -> Claim:
    """Its event tells what a claim really replaced, and `author` wrote that.

    Upstream writes with no condition, so it can replace an edit that the proxy never saw. The proxy
    also takes an agent's value for a person's while the Action has yet to hear of it.
    """
    replaces = author.id if author else None
    if claim.revert or (claim.is_previous(write.previous) and claim.replaces == replaces):
        return claim
    harm = effect_of(claim.slot, "set", write.value, write.previous, author).harm
    review = harm if harm and not claim.was_approved else claim.review
    return replace(claim, previous=write.previous, replaces=replaces, review=review)


def after_overwriting(claim: Claim, write: SlotWrite, now: datetime) -> Claim:
    """Even if a person has since put the same text back, it is theirs now."""
    if not claim.stands:
        return claim
    # DataHub's clock may be ahead of ours, which must not delay a fall.
    return (claim if write.agent else replace(claim, review=None)).superseded(min(write.at, now))


def after_event(claim: Claim, write: SlotWrite, *, is_in_slot: bool, is_own: bool) -> Claim:
    """`is_own` if the event reports the claim's write or its revert."""
    reported = _reported(write, claim) if is_own else []
    awaited = (o for o in claim.logged.awaited if o not in reported and not _was_missed(o, write))
    since, events = write.at if is_in_slot else None, (*claim.logged.events, write.id)
    return replace(claim, logged=Logged(since, events, tuple(awaited)))


def is_touched_by(write: SlotWrite, claim: Claim) -> bool:
    return is_ended_by(write, claim) or any(_was_missed(o, write) for o in claim.logged.awaited)
