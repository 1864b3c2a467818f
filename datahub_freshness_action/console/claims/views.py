"""The routes of the claims' pages."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from datahub_freshness_action.claims.api import RECENT_CLAIMS, Claim, for_review, place_of
from datahub_freshness_action.common.text import printable, shortened
from datahub_freshness_action.common.urns import short_name
from datahub_freshness_action.console.pages import (
    PageRefused,
    Templates,
    address,
    graph_around,
    paged,
)
from datahub_freshness_action.console.sources import ConsoleSources

_TONES = {
    **dict.fromkeys(["SUPPORTED", "supported"], "good"),
    **dict.fromkeys(["CONTRADICTED", "contradicted", "reverted", "blocked"], "bad"),
    **dict.fromkeys(["UNSUPPORTED", "UNVERIFIABLE", "unsettled"], "unknown"),
    **dict.fromkeys(["held", "drifted"], "warn"),
}
_MEANINGS = {
    "SUPPORTED": "The evidence agrees with all that it says.",
    "CONTRADICTED": "The evidence shows that a part of it is false.",
    "UNSUPPORTED": "It says something that can be tested, and the evidence does not settle it.",
    "UNVERIFIABLE": "It says nothing that can be tested.",
    "committed": "It is in the catalog.",
    "blocked": "It was refused, and never written.",
    "held": "It is not written unless a reviewer approves it.",
    "reverted": "It was written, and then taken back.",
    "drifted": "It is in the catalog, but the data no longer agrees with it.",
    "superseded": "Something else has been written in its place.",
}
_CLAIMS_A_PAGE = 20


def claims_routes(sources: ConsoleSources, templates: Templates) -> APIRouter:
    routes, ledger, kept, index = APIRouter(), sources.ledger, sources.claims, sources.index
    templates.globals |= {"claim_meanings": _MEANINGS, "recent_claims": RECENT_CLAIMS}
    templates.filters |= {
        "place": place_of,
        "claim_tone": _tone,
        "written": lambda claim: for_review(claim.slot, claim.value) or claim.text,
        "replaced": lambda claim: for_review(claim.slot, claim.previous),
    }
    if ledger is None or kept is None or index is None:
        return routes

    @routes.get("/")
    @routes.get("/claims")
    def claims(request: Request, page: int = 1) -> Response:
        index.renew()
        latest = kept.get()
        queue = paged(latest.required().queue, page, _CLAIMS_A_PAGE)
        return templates.page(request, "claims", latest=latest, queue=queue, index=index.get())

    @routes.get("/claim")
    def claim(
        request: Request, claim_id: Annotated[str, Query(alias="id")], page: int = 1
    ) -> Response:
        if (found := ledger.claim(claim_id)) is None:
            raise PageRefused("The ledger has no claim with that id.")
        claim, facts, related = found
        return templates.page(
            request,
            "claim",
            claim=claim,
            facts=facts,
            fallen=paged([each for each in related if each.fell_with == claim.id != each.id], page),
            graph=_citations(claim, related) if len(related) > 1 else None,
        )

    return routes


def _tone(word: str | None) -> str:
    return _TONES.get(word or "", "plain")


def _citations(centre: Claim, related: Sequence[Claim]) -> dict[str, Any]:
    places = {claim.id: place for place, claim in enumerate(related)}
    cited, citing = defaultdict(list), defaultdict(list)
    for place, claim in enumerate(related):
        for other in places.keys() & {claim.replaces or "", *(each.id for each in claim.cites)}:
            cited[place].append(places[other])
            citing[places[other]].append(place)

    def box(place: int) -> dict[str, Any]:
        claim = related[place]
        where = printable(".".join(filter(None, [short_name(claim.slot.urn), claim.slot.column])))
        text = printable(shortened(claim.text, 80)).replace("`", "")
        return {
            "name": f"{text} ({where})",
            "lines": [where, text],
            "state": claim.status or "not written",
            "note": claim.trial.verdict.lower(),
            "tone": _TONES.get(claim.status or "") or _tone(claim.trial.verdict),
            "to_fix": False,
            "page": address("claim", id=claim.id) + "#citations",
        }

    return graph_around(places[centre.id], cited.__getitem__, citing.__getitem__, box)
