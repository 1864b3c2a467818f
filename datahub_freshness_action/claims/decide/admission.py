"""What a write would leave in its slot, and whether it may go ahead without a reviewer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from datahub_freshness_action.claims.decide.claim import REPLACES_A_PERSONS, Claim, decided
from datahub_freshness_action.claims.decide.documents import reset_by_saving
from datahub_freshness_action.claims.decide.slots import (
    Slot,
    Value,
    is_same_beside_text,
    members_of,
    text_of,
)
from datahub_freshness_action.claims.decide.standing import LEAST_RELIABILITY
from datahub_freshness_action.claims.decide.verdict import Trial, Verdict
from datahub_freshness_action.common.urns import entity_id, entity_type

Operation = Literal["set", "append", "remove"]

UNSETTLED = "The evidence does not settle it."
OUTAGE = "Its evidence cannot be read at present."
_ERASES = "On a column, `append` erases the edited description. Use `replace` with the whole text."
_FELL_BEFORE = "The same was taken back from here before."
_REMOVED_BEFORE = "A person has removed the same from here."
_PROTECTED = "It changes a cadence, or a term that the freshness, trust or claims Action keeps."
REVOKED = f"Its agent's reliability is under {LEAST_RELIABILITY}."
_OWN_PREFIXES = {
    "tag": ("freshness_", "trust_", "claims_"),
    "structuredProperty": ("freshness.", "trust.", "claims."),
}


class Effect(NamedTuple):
    value: Value
    kept: str
    """The person's text that the value starts with."""
    harm: str | None


def effect_of(
    slot: Slot, operation: Operation, asked: Value, present: Value, author: Claim | None
) -> Effect:
    """`author` wrote the present value. Without one, a person did."""
    persons = author.kept if author else text_of(slot, present)
    # Or a second write would put the person's value out of a reviewer's reach.
    inherited = REPLACES_A_PERSONS if author and author.hides_a_persons else None
    if operation == "append":
        erases = slot.column is not None and present
        return Effect((present or "") + asked, persons, _ERASES if erases else inherited)
    text = text_of(slot, asked)
    # A person's document may have a title and no text.
    if not persons and (author or not present):
        return Effect(asked, "", inherited)
    if text == text_of(slot, present):
        return Effect(
            asked, persons, REPLACES_A_PERSONS if _does_more(slot, asked, present) else None
        )
    if slot.kind == "property" and members_of(slot, asked) & members_of(slot, present):
        # It may still hold some of the person's values.
        return Effect(asked, persons, REPLACES_A_PERSONS)
    if author and text.startswith(persons):
        only_adds = is_same_beside_text(slot, asked, present)
        return Effect(asked, persons, inherited if only_adds else REPLACES_A_PERSONS)
    return Effect(asked, "", REPLACES_A_PERSONS)


def _does_more(slot: Slot, asked: Value, present: Value) -> bool:
    """The same text can come with a document's new title, or with other types of an owner."""
    return slot.kind == "document" or not is_same_beside_text(slot, asked, present)


def with_added_labels(claim: Claim, present: Mapping[str, Sequence[str]]) -> Claim:
    """A label does not become an agent's because its save repeats it."""
    if not claim.labels:
        return claim
    added = [
        each for name, asked in claim.labels.items() for each in asked if each not in present[name]
    ]
    return replace(claim, details={**(claim.details or {}), "added_labels": added})


def harm_of_saving(
    claim: Claim, present: Mapping[str, Sequence[str]], earlier: Iterable[Claim]
) -> str | None:
    """Upstream resets more of a document than is asked for. `present` has its labels by aspect."""
    if claim.slot.kind != "document":
        return None
    sent = [e for e in earlier if e.slot == claim.slot and e.written_at]
    own = {label for each in sent for label in each.added_labels}
    lost = {label for name, asked in claim.labels.items() for label in {*present[name]} - {*asked}}
    # Such as its folder and its custom properties.
    reset = reset_by_saving(claim.previous or {})
    for each in sent:
        reset -= reset_by_saving(each.value or {}) - reset_by_saving(each.previous or {})
    return REPLACES_A_PERSONS if claim.kept or reset or lost - own else None


def was_undone_before(claim: Claim, earlier: Iterable[Claim]) -> str | None:
    """Why it is held, if the same change has been taken back or a person has removed it."""
    written = [each for each in earlier if _shares_a_place(claim, each) and each.written_at]
    if any(_repeats_a_fallen(claim, each) for each in written):
        return _FELL_BEFORE
    same = (each for each in reversed(written) if each.text == claim.text and each.value)
    ruled = next((e for e in same if e.was_removed_by_a_person or e.was_approved), None)
    is_repeat = ruled and ruled.was_removed_by_a_person and not claim.previous
    return _REMOVED_BEFORE if is_repeat and claim.value else None


def credit_for(claim: Claim, earlier: Iterable[Claim]) -> Verdict | None:
    """What it counts as for its agent. What is in the catalog already may only have drifted."""
    before = text_of(claim.slot, claim.previous)
    failed = [each for each in claim.trial.propositions if each.result == "contradicted"]
    only_repeats = claim.appends and failed and all(each.quote in before for each in failed)
    # Or repeating a text would undo a reviewer's ruling on it.
    is_ruled_on = any(each.trial.was_falsified and each.gist == claim.gist for each in earlier)
    is_same = claim.value and claim.is_previous(claim.value)
    return None if is_same or only_repeats or is_ruled_on else decided(claim.trial)


def _shares_a_place(claim: Claim, earlier: Claim) -> bool:
    return earlier.gist == claim.gist if claim.lacks_urn else earlier.slot == claim.slot


def _repeats_a_fallen(claim: Claim, earlier: Claim) -> bool:
    """Only evidence can bring such a text back, and none outweighs a reviewer who falsified it."""
    if not earlier.fell_with or earlier.text != claim.text:
        return False
    # One that fell with another comes back unseen only by leaving out what it was built on.
    if earlier.fell_with != earlier.id and (claim.has_declared or not earlier.has_declared):
        return False
    if not (earlier.value and claim.value):
        return not (earlier.value or claim.value) and earlier.is_previous(claim.previous)
    return earlier.trial.was_falsified or claim.trial.verdict != "SUPPORTED"


def is_twin_of(claim: Claim, earlier: Claim) -> bool:
    """Whether that one asks for the same, and still waits for the same reason."""
    is_same_place = claim.slot == earlier.slot or (claim.lacks_urn and earlier.lacks_urn)
    own, other = ((c.agent, c.status, c.review, c.cites, c.labels) for c in (claim, earlier))
    if not (is_same_place and own == other):
        return False
    return earlier.is_value(claim.value) and earlier.is_previous(claim.previous)


def is_our_term(slot: Slot) -> bool:
    """Whether it puts such a term on an entity, or describes the term itself."""
    urn = slot.item or slot.urn
    return entity_id(urn).startswith(_OWN_PREFIXES.get(entity_type(urn), ()))


def reasons_to_hold(
    trial: Trial, harm: str | None, *, is_protected: bool, reliability: float
) -> list[str]:
    unsettled = (
        (OUTAGE if trial.is_outage else UNSETTLED) if trial.verdict == "UNSUPPORTED" else None
    )
    revoked = REVOKED if reliability < LEAST_RELIABILITY else None
    return [each for each in (unsettled, harm, is_protected and _PROTECTED, revoked) if each]
