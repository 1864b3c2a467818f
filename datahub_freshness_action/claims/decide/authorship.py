"""Whose value an event puts into a slot, and whose it overwrites.

The text cannot say, since an agent or a person can write the same one again. Nor can the claims'
statuses, since the change log can be far behind the ledger. So each claim keeps its place in the
log, and our own writes are known by the versions that they gave their aspect.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from datahub_freshness_action.claims.decide.admission import effect_of
from datahub_freshness_action.claims.decide.claim import Claim, Logged, OwnWrite
from datahub_freshness_action.claims.decide.events import HardDelete, SlotWrite
from datahub_freshness_action.claims.decide.retrials import after_reinstating
from datahub_freshness_action.claims.decide.slots import is_same

VERSIONS_KEPT = 20
"""Of an aspect, by DataHub's default."""


class AuthorChange(NamedTuple):
    """What one write did to its slot. None stands for a person's value, or an empty slot."""

    write: SlotWrite
    author: Claim | None
    """Of the value that it overwrote."""
    holder: str | None
    """The id of the claim whose value it left."""
    own: Claim | None = None
    """The claim that we wrote or reverted by it."""

    @property
    def is_revert(self) -> bool:
        return self.own is not None and self.own.id != self.holder

    @property
    def is_unconfirmed(self) -> bool:
        """It is our own, and the process that made it has not told the ledger yet."""
        return self.own is not None and _may_be_the_attempt(self.write, self.own)


def is_outdated(write: SlotWrite, in_slot: Sequence[Claim]) -> bool:
    """Whether it has been noted, or a later one has.

    Versions start again after a hard delete, and clocks differ, so both must say so.
    """
    marks = (each.logged for each in in_slot)
    return any(m.at and write.at <= m.at and (write.version or 0) <= m.version for m in marks)


def author_change_by(write: SlotWrite, in_slot: Sequence[Claim]) -> AuthorChange:
    """Whatever its actor: our own user may fit `agents`, and with no login all users are one."""
    author = _author_before(write, in_slot)
    awaiting = [each for each in in_slot if _awaited(write, each)]
    # Of two attempts, the last, since an agent sends a write again after one has failed.
    attempting = [each for each in reversed(in_slot) if _may_be_the_attempt(write, each)]
    for claim in (*awaiting, *attempting):
        own = _awaited(write, claim)
        is_write = own.leaves == claim.id if own else claim.is_being_written
        if is_write and claim.is_value(write.value):
            return AuthorChange(write, author, claim.id, claim)
        revert = None if is_write or not claim.is_value(write.previous) else claim.revert
        if revert and is_same(claim.slot, revert.value, write.value):
            holder = revert.reinstates or _unheard_author(write, claim, in_slot)
            return AuthorChange(write, author, holder, claim)
    return AuthorChange(write, author, holder=None)


def after_author_change(claim: Claim, change: AuthorChange, now: datetime) -> Claim:
    """For any claim in the write's slot."""
    write, author, holder, own = change
    is_own, is_holder = own is not None and own.id == claim.id, claim.id == holder
    was_holder = claim.logged.is_in_slot or (author is not None and author.id == claim.id)
    if is_own and is_holder:
        claim = _after_its_own_write(claim, write, author)
    elif is_holder and claim.status == "superseded" and change.is_revert:
        claim = after_reinstating(claim, now)
    elif was_holder and not (is_own or is_holder or _may_be_back(claim, own)):
        claim = _after_overwriting(claim, change, now)
    heard = _awaited(write, claim) if is_own else None
    awaited = tuple(o for o in claim.logged.awaited if o not in (heard, *_missed(write, claim)))
    if not (is_own or is_holder or was_holder):
        return replace(claim, logged=claim.logged._replace(awaited=awaited))
    at = max(write.at, claim.logged.at or write.at)
    return replace(claim, logged=Logged(is_holder, at, write.version or 0, awaited))


def after_hard_delete(claim: Claim, deletion: HardDelete, now: datetime) -> Claim:
    """The same text may come back, and the versions start again, but neither is this claim's."""
    if claim.made_at > deletion.at:
        return claim
    claim = claim.superseded(now) if claim.stands else claim
    return replace(claim, logged=claim.logged._replace(is_in_slot=False, awaited=()))


def unheard_versions(claim: Claim, others: Sequence[Claim], present: int) -> list[int]:
    """The earlier versions of its aspect in which someone may have changed its slot unnoticed."""
    place = claim.slot.urn, claim.slot.aspect
    claims = [each for each in others if (each.slot.urn, each.slot.aspect) == place]
    ours = [own for each in claims for own in each.logged.awaited]
    entered = [own.last for own in ours if own.leaves == claim.id]
    entered += [claim.logged.version] * claim.logged.is_in_slot
    if not any(entered):
        return []
    # An entity's events come in order, so those of other slots show how far the log has been read.
    known = max(*entered, *(each.logged.version for each in claims), present - VERSIONS_KEPT - 1)
    exact = {own.last for own in ours if own.first == own.last}
    return [each for each in range(known + 1, present) if each not in exact]


def _author_before(write: SlotWrite, in_slot: Sequence[Claim]) -> Claim | None:
    missed = (own for each in in_slot for own in _missed(write, each))
    if latest := max(missed, key=lambda own: own.last, default=None):
        holders = [each for each in in_slot if each.id == latest.leaves]
    else:
        holders = [each for each in in_slot if each.logged.is_in_slot]
    return next((each for each in holders if each.is_value(write.previous)), None)


def _awaited(write: SlotWrite, claim: Claim) -> OwnWrite | None:
    version = write.version
    return next(
        (o for o in claim.logged.awaited if not version or o.first <= version <= o.last), None
    )


def _missed(write: SlotWrite, claim: Claim) -> list[OwnWrite]:
    """The Action may have been started after the proxy. A deletion starts the versions again."""
    earlier = claim.logged.awaited if claim.made_at <= write.at else ()
    return [own for own in earlier if own.last < (write.version or 0)]


def _unheard_author(write: SlotWrite, reverted: Claim, in_slot: Sequence[Claim]) -> str | None:
    """A revert takes a value for a person's if its claim has not reached the ledger yet."""
    by_id, claim = {each.id: each for each in in_slot}, reverted
    while earlier := by_id.pop(claim.replaces or "", None):
        if earlier.number > claim.number and earlier.is_value(write.value):
            return earlier.id
        claim = earlier
    return None


def _may_be_back(claim: Claim, later: Claim | None) -> bool:
    """The claim that replaced it has fallen since, and its revert is yet to be heard of."""
    return later is not None and later.replaces == claim.id and later.fell_with is not None


def _may_be_the_attempt(write: SlotWrite, claim: Claim) -> bool:
    first = claim.attempted_as
    is_under_way = claim.is_being_written or (claim.stands and claim.fell_with is not None)
    return is_under_way and first is not None and (write.version or first) >= first


def _after_its_own_write(claim: Claim, write: SlotWrite, author: Claim | None) -> Claim:
    """The event tells what it really replaced.

    Upstream writes with no condition, so it can replace an edit that the proxy never saw. The proxy
    also takes an agent's value for a person's while the Action has yet to hear of it.
    """
    replaces = author.id if author else None
    if claim.is_previous(write.previous) and claim.replaces == replaces:
        return claim
    _, kept, harm = effect_of(claim.slot, "set", write.value, write.previous, author)
    review = harm if harm and not claim.was_approved else claim.review
    kept = kept if author else claim.kept
    return replace(claim, previous=write.previous, replaces=replaces, kept=kept, review=review)


def _after_overwriting(claim: Claim, change: AuthorChange, now: datetime) -> Claim:
    """Even if a person has since put the same text back, it is theirs now."""
    write = change.write
    if claim.value and not (write.value or change.holder or change.own or write.is_incidental):
        claim = replace(claim, was_removed_by_a_person=True)
    if claim.stands:
        kept = claim if change.holder else replace(claim, review=None)
        # DataHub's clock may be ahead of ours, which must not delay a fall.
        return kept.superseded(min(write.at, now))
    # Its fall took this value for a person's. It is an agent's, and may keep the fallen text.
    falls_again = change.holder and claim.fell_with == claim.id and claim.status == "superseded"
    return claim.with_task("fall", now) if falls_again else claim
