"""How much a claim and its agent can be trusted, and how much of the catalog rests on nothing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from datahub_freshness_action.claims.decide.claim import Claim, Standing
from datahub_freshness_action.claims.decide.echoes import repeats
from datahub_freshness_action.claims.decide.slots import members_of, text_of
from datahub_freshness_action.claims.decide.verdict import Trial, Verdict

RECENT_CLAIMS = 20
LEAST_RELIABILITY = 0.25
WEEKS_OF_INDEX = 12
_PRIOR = 2
_TRUST_PER_STEP = 0.6
_CONFIDENCE_IN_HEARSAY = 0.5


class Reliability(NamedTuple):
    supported: int = 0
    contradicted: int = 0

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "Reliability":
        return cls(verdicts.count("SUPPORTED"), verdicts.count("CONTRADICTED"))

    @property
    def mean(self) -> float:
        return (_PRIOR + self.supported) / (2 * _PRIOR + self.supported + self.contradicted)

    @property
    def is_revoked(self) -> bool:
        return self.mean < LEAST_RELIABILITY


class Grounding(NamedTuple):
    depth: int | None
    """None is infinite: no chain of citations leads to evidence."""
    is_hearsay: bool
    """It rests on what agents wrote, and on no other evidence."""


def grounding_of(tried: Trial | Standing) -> Grounding:
    """By its evidence alone. The weakest proposition decides."""
    if tried.verdict != "SUPPORTED":
        return Grounding(None, is_hearsay=False)
    return Grounding(2 if tried.is_hearsay else 1, tried.is_hearsay)


def groundings(claims: Iterable[Claim], at: datetime | None = None) -> dict[str, Grounding]:
    """`claims` must include all that they cite. With `at`, as they were when that week ended."""
    found: dict[str, Grounding] = {}
    citable: set[str] = set()
    for claim in sorted(claims, key=lambda each: each.number):
        cited = [found[each.id].depth for each in claim.cites if each.id in citable]
        then = claim.standing(at)
        has_fallen = then.fell_at is not None and (at is None or then.fell_at <= at)
        if has_fallen:
            found[claim.id] = Grounding(None, is_hearsay=False)
        elif then.verdict in ("SUPPORTED", "CONTRADICTED"):
            found[claim.id] = grounding_of(then)
        else:
            least = min(filter(None, cited), default=None)
            found[claim.id] = Grounding(least and least + 1, is_hearsay=bool(cited))
        if claim.written_at and not has_fallen:
            citable.add(claim.id)
    return found


def trust_in(trial: Trial, grounding: Grounding, reliability: Reliability) -> float:
    if grounding.depth is None:
        return 0.0
    confidence = _CONFIDENCE_IN_HEARSAY if grounding.is_hearsay else trial.confidence
    return round(reliability.mean * _TRUST_PER_STEP**grounding.depth * confidence, 4)


class CollapseIndex(NamedTuple):
    """Shares of the weight of all standing claims. They are None if there is no such claim."""

    claims: int
    collapse_index: float | None
    hearsay: float | None
    prose: float | None


def collapse_index(
    claims: Sequence[Claim], grounded: Mapping[str, Grounding], downstreams: Mapping[str, int]
) -> CollapseIndex:
    whole = hearsay = prose = 0
    for claim in claims:
        weight = 1 + max((downstreams[urn] for urn in claim.datasets), default=0)
        grounding = grounded[claim.id]
        whole += weight
        hearsay += weight * grounding.is_hearsay
        prose += weight * (grounding.depth is None and not grounding.is_hearsay)
    if not whole:
        return CollapseIndex(0, None, None, None)
    shares = (round(each / whole, 4) for each in (hearsay + prose, hearsay, prose))
    return CollapseIndex(len(claims), *shares)


def stood_at(claim: Claim, at: datetime) -> bool:
    """A removal leaves nothing standing."""
    ended_at = claim.standing(at).ended_at
    has_ended = ended_at is not None and ended_at <= at
    return bool(claim.value and claim.written_at and claim.written_at <= at and not has_ended)


def with_past(before: Claim, after: Claim, now: datetime) -> Claim:
    """Keeps how it stood at the end of last week, if this change would otherwise erase that."""
    old, new = before.standing(), after.standing()
    # An end or a fall that is only added has its own time.
    kept = new._replace(ended_at=old.ended_at and new.ended_at, fell_at=old.fell_at and new.fell_at)
    is_saved = any(until.isocalendar()[:2] == now.isocalendar()[:2] for until, _ in before.past)
    if kept == old or is_saved or not before.written_at:
        return after
    return replace(after, past=(*before.past, (now, old))[-WEEKS_OF_INDEX:])


def has_no_support(claim: Claim, cited: Mapping[str, Claim]) -> bool:
    """Whether it must fall, now that claims before it have. An inferred citation fells nothing."""
    earlier = cited.get(claim.replaces or "")
    if claim.slot.kind in ("owner", "property"):
        if members_of(claim.slot, claim.value) & _fallen_members(claim, cited):
            return True
    elif earlier and earlier.fell_with and _still_says(claim, earlier):
        return True
    declared = [cited[each.id] for each in claim.cites if each.is_declared]
    is_alone = bool(declared) and not any(each.can_be_cited for each in declared)
    return is_alone and claim.trial.verdict != "SUPPORTED"


def is_copy(claim: Claim, fallen: Claim) -> bool:
    """Whether it repeats a sentence of that one, and evidence does not tell the two apart."""
    is_prose = {claim.slot.kind, fallen.slot.kind} <= {"description", "document"}
    is_told_apart = fallen.trial.is_refuted and claim.trial.verdict == "SUPPORTED"
    return is_prose and not is_told_apart and repeats(claim.text, fallen.text, loosely=False)


def is_copy_in_place(claim: Claim, fallen: Claim) -> bool:
    """For one on the same entity, which no citation leads to."""
    # A revert may have put back an earlier save that differs only in its title.
    if fallen.trial.was_falsified and is_copy(claim, fallen) and claim.gist == fallen.gist:
        return True
    # An append copies an ingested description into the edited one, as if it were a person's.
    is_its_edit = fallen.slot.item and claim.slot == fallen.slot._replace(item=None)
    text = fallen.text.strip()
    return bool(is_its_edit and text and text in claim.kept)


def _fallen_members(claim: Claim, cited: Mapping[str, Claim]) -> set[str | float]:
    """What the fallen claims before it added, but for those that fell only by keeping a member."""
    chain, slot, fallen = [], claim.slot, set[str | float]()
    earlier = cited.get(claim.replaces or "")
    while earlier and earlier.fell_with:
        chain.append(earlier)
        earlier = cited.get(earlier.replaces or "")
    for each in reversed(chain):
        members = members_of(slot, each.value)
        if each.fell_with == each.id or not members & fallen:
            fallen |= members - members_of(slot, each.previous)
    return fallen


def _still_says(claim: Claim, earlier: Claim) -> bool:
    """Whether it keeps that text whole. "Between 1 and 20" does not say "between 1 and 2"."""
    said, text = earlier.text.strip(), text_of(claim.slot, claim.value)
    if not (said and earlier.value and claim.slot.kind in ("description", "document")):
        return False
    is_supported = claim.trial.verdict == "SUPPORTED"
    # An append may have been tried on its own words alone.
    if earlier.trial.is_refuted and is_supported and not claim.appends:
        # The same words can be true under a condition that stands before them.
        return False
    if said.endswith((".", "!", "?")) or (claim.appends and not is_supported):
        return said in text
    return bool(re.search(re.escape(said) + r"(?:[.!?;]?\s*(?:\n|$)|[.!?;]\s)", text))
