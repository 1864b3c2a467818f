"""How much a claim and its agent can be trusted, and how much of the catalog rests on nothing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from datahub_freshness_action.claims.decide.claim import Claim, decided
from datahub_freshness_action.claims.decide.slots import ownership_types, text_of
from datahub_freshness_action.claims.decide.verdict import Trial, Verdict

RECENT_CLAIMS = 20
LEAST_RELIABILITY = 0.25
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


def grounding_of(trial: Trial) -> Grounding:
    """By its evidence alone. The weakest proposition decides."""
    if trial.verdict != "SUPPORTED":
        return Grounding(None, is_hearsay=False)
    is_hearsay = any(each.is_hearsay for each in trial.propositions)
    return Grounding(2 if is_hearsay else 1, is_hearsay)


def groundings(claims: Iterable[Claim], at: datetime | None = None) -> dict[str, Grounding]:
    """`claims` must include all that they cite. With `at`, later falls are left out of account."""
    found: dict[str, Grounding] = {}
    citable: set[str] = set()
    for claim in sorted(claims, key=lambda each: each.number):
        cited = [found[each.id].depth for each in claim.cites if each.id in citable]
        has_fallen = claim.fell_at is not None and (at is None or claim.fell_at <= at)
        if has_fallen:
            found[claim.id] = Grounding(None, is_hearsay=False)
        elif decided(claim.trial):
            found[claim.id] = grounding_of(claim.trial)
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
        weight, grounding = 1 + downstreams.get(claim.slot.urn, 0), grounded[claim.id]
        whole += weight
        hearsay += weight * grounding.is_hearsay
        prose += weight * (grounding.depth is None and not grounding.is_hearsay)
    if not whole:
        return CollapseIndex(0, None, None, None)
    shares = (round(each / whole, 4) for each in (hearsay + prose, hearsay, prose))
    return CollapseIndex(len(claims), *shares)


def stood_at(claim: Claim, at: datetime) -> bool:
    """A removal leaves nothing standing."""
    has_ended = claim.ended_at is not None and claim.ended_at <= at
    return bool(claim.value and claim.written_at and claim.written_at <= at and not has_ended)


def has_no_support(claim: Claim, cited: Mapping[str, Claim]) -> bool:
    """Whether it must fall, now that claims before it have. An inferred citation fells nothing."""
    earlier = cited.get(claim.replaces or "")
    if earlier and earlier.fell_with and _still_says(claim, earlier):
        return True
    declared = [cited[each.id] for each in claim.cites if each.is_declared]
    is_alone = bool(declared) and not any(each.can_be_cited for each in declared)
    return is_alone and claim.trial.verdict != "SUPPORTED"


def _still_says(claim: Claim, earlier: Claim) -> bool:
    """Whether it keeps that text whole. "Between 1 and 20" does not say "between 1 and 2"."""
    if claim.slot.kind == "owner":
        added = ownership_types(earlier.value) - ownership_types(earlier.previous)
        return not added.isdisjoint(ownership_types(claim.value))
    said, text = earlier.text.strip(), text_of(claim.slot, claim.value)
    if not (said and earlier.value and claim.slot.kind in ("description", "document")):
        return False
    if said.endswith((".", "!", "?")) or (claim.details or {}).get("appends"):
        return said in text
    return bool(re.search(re.escape(said) + r"(?:[.!?;]?\s*(?:\n|$)|[.!?;]\s)", text))
