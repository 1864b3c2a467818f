"""The ledger as text for a terminal, and the JSON that `agents` and `index` print."""

from collections.abc import Mapping, Sequence
from typing import Any

from datahub_freshness_action.claims.changes.messages import place_of
from datahub_freshness_action.claims.commands.index import IndexReport
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.slots import for_review
from datahub_freshness_action.claims.decide.standing import RECENT_CLAIMS, CollapseIndex
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.text import aligned, counted, printable, shortened
from datahub_freshness_action.common.times import format_instant
from datahub_freshness_action.common.urns import entity_id, short_name


def list_text(claims: Sequence[Claim]) -> str:
    if not claims:
        return "No claims."
    rows = [
        [
            each.id,
            each.status or "-",
            each.trial.verdict,
            "review" if each.review else "",
            entity_id(each.agent),
            ".".join(filter(None, [short_name(each.slot.urn), each.slot.column])),
            shortened(
                each.text if each.value else f"(removes the {each.slot.kind}) {each.text}", 60
            ),
        ]
        for each in claims
    ]
    heading = ["ID", "STATUS", "VERDICT", "WAITS FOR", "AGENT", "ON", "TEXT"]
    waiting = sum(each.review is not None for each in claims)
    summary = f"{counted(len(claims), 'claim')}, of which {waiting:,} in review."
    return "\n".join([*aligned([heading, *rows]), "", summary])


def claim_text(claim: Claim, facts: Mapping[str, Any], cited_by: Sequence[Claim]) -> str:
    """`facts` is its JSON."""
    cites = [
        each.id
        + ("" if each.is_declared else " (inferred)")
        + (" (fallen)" if each.id in facts["fallen_cites"] else "")
        for each in claim.cites
    ]
    way = "past the proxy" if claim.is_past_the_proxy else "through the proxy"
    rows = [
        ("Claim", f"{claim.id}, on {place_of(claim)}"),
        ("Agent", f"{claim.agent}, {way}, at {format_instant(claim.made_at)}"),
        ("Text", for_review(claim.slot, claim.value) or "(a removal)"),
        ("Replaces", for_review(claim.slot, claim.previous)),
        ("Verdict", claim.trial.verdict),
        *(("", f"{e.result}: {e.quote} {e.evidence}") for e in claim.trial.propositions),
        ("Status", claim.status or "not written"),
        ("Review", claim.review),
        ("Fell with", claim.fell_with if claim.fell_with != claim.id else None),
        ("Trust", f"{facts['trust']:.2f}, at depth {facts['depth'] or 'infinite'}"),
        ("Cites", ", ".join(cites)),
        ("Cited by", ", ".join(each.id for each in cited_by)),
    ]
    return "\n".join(f"{label:<10} {printable(text)}" for label, text in rows if text)


def agents_json(pipeline: ClaimsPipeline) -> list[dict[str, Any]]:
    ledger = pipeline.ledger_for_reading
    return [
        {"agent": agent, "claims": count, **reliability._asdict()}
        | {"reliability": round(reliability.mean, 4), "revoked": reliability.is_revoked}
        for agent, count in ledger.agents().items()
        for reliability in [ledger.reliability(agent)]
    ]


def agents_text(agents: Sequence[Mapping[str, Any]]) -> str:
    if not agents:
        return "No agent has made a claim."
    rows = [
        [each["agent"], f"{each['reliability']:.2f}"]
        + [f"{each[key]:,}" for key in ("supported", "contradicted", "claims")]
        + ["revoked: its writes are held" if each["revoked"] else ""]
        for each in agents
    ]
    heading = ["AGENT", "RELIABILITY", "SUPPORTED", "CONTRADICTED", "ALL CLAIMS", ""]
    note = f"Reliability follows each agent's last {RECENT_CLAIMS} distinct decided claims."
    return "\n".join([*aligned([heading, *rows]), "", note])


def index_json(report: IndexReport) -> dict[str, Any]:
    return report.overall._asdict() | {
        "domains": [{"domain": urn, **each._asdict()} for urn, each in report.domains.items()],
        "weeks": [{"monday": str(day), **each._asdict()} for day, each in report.weeks.items()],
    }


def index_text(report: IndexReport) -> str:
    def row(label: str, index: CollapseIndex) -> list[str]:
        shares = ("-" if each is None else f"{each:.0%}" for each in index[1:])
        return [label, *shares, f"{index.claims:,}"]

    if not any(each.claims for each in report.weeks.values()):
        return "No claim by an agent stands, so there is no index."
    rows = [
        ["", "COLLAPSE INDEX", "HEARSAY", "UNCHECKABLE PROSE", "CLAIMS"],
        row("All", report.overall),
        *(
            row(f"Domain {entity_id(u)}" if u else "No domain", e)
            for u, e in report.domains.items()
        ),
        *(row(f"Week of {day}", each) for day, each in report.weeks.items()),
    ]
    note = "The share of agents' standing claims that no evidence supports. Lower is better."
    return "\n".join([*aligned(rows), "", note])
