"""Claims in words and in JSON, for agents, reviewers and routes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.standing import groundings, trust_in
from datahub_freshness_action.common.text import printable, quoted
from datahub_freshness_action.common.times import format_instant
from datahub_freshness_action.common.urns import entity_id, entity_type, short_name

if TYPE_CHECKING:
    from datahub_freshness_action.claims.ledger.store import Ledger

_NO_CHANGE = "changes nothing: the catalog says so already."
_NOTHING_TO_REMOVE = (
    "changes nothing. If the catalog still shows it, it was ingested, and only its source can "
    "remove it."
)


def place_of(claim: Claim) -> str:
    """Such as `the description of column status of postgres:shop.public.orders`."""
    slot = claim.slot
    what = (
        f"the {slot.kind} {entity_id(str(slot.item))}"
        if entity_type(slot.item or "")
        else f"the {slot.kind}"
    )
    column = "" if slot.column is None else f"column {slot.column} of "
    return printable(f"{what} of {column}{short_name(slot.urn)}")


def failed_sentences(claim: Claim) -> list[str]:
    failed = [each for each in claim.trial.propositions if each.result != "supported"]
    return [
        f"{quoted(e.quote, 200) if e.quote else 'It'} is {e.result}: {printable(e.evidence)}"
        for e in failed
    ]


def told_to_agent(claim: Claim, is_error: bool, is_lost: bool) -> list[str]:
    if claim.status == "blocked":
        outcome = "is blocked. Correct or remove what failed, and send it again."
    elif claim.status == "held":
        until = (
            "It is tried again by itself" if claim.may_commit_itself else "It waits for a reviewer"
        )
        outcome = f"is held. {claim.review} {until}, so do not send the same again."
    elif is_lost and claim.lacks_urn:
        outcome = "was not stored, or its URN was lost. Search for it before you send it again."
    elif is_lost:
        outcome = "was not stored by DataHub."
    elif claim.stands:
        outcome = "is committed. Pass this id in `cites` when you build on it."
    elif claim.written_at:
        outcome = "was stored, but another write has replaced it. Read it again before you go on."
    elif claim.task == "forward":
        outcome = "may be written."
    elif is_error and not claim.is_previous(claim.value):
        outcome = "was not written, because of another change in this call. Send it without that."
    else:
        outcome = _NOTHING_TO_REMOVE if _may_be_ingested(claim) else _NO_CHANGE
    headline = f"Claim {claim.id} ({place_of(claim)}, {claim.trial.verdict}) {outcome}"
    return [headline, *(f"- {each}" for each in failed_sentences(claim))]


def _may_be_ingested(claim: Claim) -> bool:
    """The tools remove only what was edited, which DataHub keeps apart from these."""
    return not claim.value and (claim.slot.column is not None or claim.slot.kind == "description")


def as_json(ledger: "Ledger", claims: Sequence[Claim]) -> list[dict[str, Any]]:
    known = ledger.with_cited(claims)
    grounded = groundings(known.values())
    reliabilities = {agent: ledger.reliability(agent) for agent in {each.agent for each in claims}}
    return [
        {
            "id": each.id,
            "urn": each.slot.urn,
            "column": each.slot.column,
            "kind": each.slot.kind,
            "text": each.text,
            "is_removal": not each.value,
            "agent": each.agent,
            "made_at": format_instant(each.made_at),
            "past_the_proxy": each.is_past_the_proxy,
            "verdict": each.trial.verdict,
            "status": each.status,
            "review": each.review,
            "fell_with": each.fell_with,
            "depth": grounded[each.id].depth,
            "trust": trust_in(each.trial, grounded[each.id], reliabilities[each.agent]),
            "cites": [{"id": cited, "declared": is_declared} for cited, is_declared in each.cites],
            "fallen_cites": [cited for cited, _ in each.cites if known[cited].fell_with],
            "propositions": [
                {"kind": p.kind, "quote": p.quote, "result": p.result, "evidence": p.evidence}
                for p in each.trial.propositions
            ],
        }
        for each in claims
    ]
