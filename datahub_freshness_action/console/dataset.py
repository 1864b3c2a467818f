"""One dataset's page, with what each feature knows of it."""

from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from datahub_freshness_action.common.text import printable
from datahub_freshness_action.console.pages import (
    PageRefused,
    Templates,
    address,
    graph_around,
    paged,
)
from datahub_freshness_action.console.renewing import attempted
from datahub_freshness_action.console.sources import ConsoleSources
from datahub_freshness_action.trust.api import LeaderboardReader

if TYPE_CHECKING:
    from datahub_freshness_action.freshness.api import Overview

_MOST_DAYS = 400


def dataset_routes(sources: ConsoleSources, templates: Templates) -> APIRouter:
    routes, monitors, board, ledger = APIRouter(), sources.monitors, sources.board, sources.ledger

    @routes.get("/dataset")
    def dataset(
        request: Request,
        urn: str,
        days: Annotated[int, Query(ge=1, le=_MOST_DAYS)] = 30,
        page: int = 1,
    ) -> Response:
        latest = sources.overview and sources.overview.get()
        overview = latest and latest.value
        entry = overview and overview.by_urn.get(urn)
        monitor = overview and overview.monitor_of.get(urn)
        # Each part is read beside the others, and fails alone.
        reading: dict[str, Any] = {}
        if board:
            reading["trust"] = attempted(lambda: _trust(board, urn), "The history")
        if ledger:
            reading["claims"] = attempted(lambda: ledger.about(urn), "The ledger")
        if monitors and monitor:
            length = timedelta(days=days)
            reading |= {
                "timeline": attempted(
                    lambda: monitors.timeline(monitor, urn, length), "The history"
                ),
                "on_call": attempted(lambda: monitors.on_call({urn: monitor})[urn], "DataHub"),
                "owners": attempted(lambda: monitors.owners(urn), "DataHub"),
            }
        parts = {name: outcome() for name, outcome in reading.items()}
        if not (entry or any(each.value or each.problem for each in parts.values())):
            if latest:
                latest.required()
            raise PageRefused("Nothing is known of a dataset with that URN.")
        impact = overview and overview.impacts.get(urn)
        return templates.page(
            request,
            "dataset",
            urn=urn,
            days=days,
            latest=latest,
            entry=entry,
            parts=parts,
            impact=impact,
            affected=impact and paged(impact.datasets, page),
            graph=overview and entry and _lineage(overview, entry.id),
        )

    return routes


def _trust(board: LeaderboardReader, urn: str) -> dict[str, Any] | None:
    member = board.members([printable(urn)]).get(urn)
    if member is None:
        return None
    return {"member": member, "rules": board.rules(), "names": board.team_names()}


def _lineage(overview: "Overview", centre: int) -> dict[str, Any]:
    def box(number: int) -> dict[str, Any]:
        entry = overview.entries[number]
        shown = {key: getattr(entry, key) for key in ("name", "state", "tone", "note", "to_fix")}
        return shown | {"page": address("dataset", urn=entry.urn) + "#lineage"}

    return graph_around(
        centre,
        lambda number: overview.entries[number].upstreams,
        lambda number: overview.downstreams.get(number, ()),
        box,
    )
