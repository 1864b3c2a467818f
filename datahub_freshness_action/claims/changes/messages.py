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
