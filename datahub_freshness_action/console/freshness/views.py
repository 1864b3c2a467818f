"""The routes of Now, of the table of datasets, and of the changes that on-call makes."""

import logging
from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from datahub_freshness_action.common.errors import ExplainedError, Unavailable
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.times import parse_positive_duration
from datahub_freshness_action.console.pages import PageRefused, Templates, address, paged
from datahub_freshness_action.console.renewing import Kept, NotReady, attempted
from datahub_freshness_action.console.sign_in import Form, SignIn, go_back, sender_of
from datahub_freshness_action.console.sources import ConsoleSources
from datahub_freshness_action.freshness.api import LEASE_LIFE

logger = logging.getLogger(__name__)

_FIXES_A_PAGE = 20


def freshness_routes(sources: ConsoleSources, templates: Templates) -> APIRouter:
    routes, monitors, kept = APIRouter(), sources.monitors, sources.overview
    if monitors is None or kept is None:
        return routes

    @routes.get("/")
    def now(request: Request, page: int = 1) -> Response:
        latest = kept.get()
        if (overview := latest.value) is None:
            raise NotReady(latest.problem or "The catalog is being read for the first time.")
        # The list shrinks while someone is looking at its last page.
        last = -(-len(overview.to_fix) // _FIXES_A_PAGE) or 1
        fixes = paged(overview.to_fix, min(page, last), _FIXES_A_PAGE)
        ours = {e.urn: name for e in fixes.items if (name := overview.monitor_of.get(e.urn))}
        on_call = (
            Kept() if latest.problem else attempted(lambda: monitors.on_call(ours), "DataHub")()
        )
        alive = {
            name: (
                lease.is_alive(overview.now),
                lease.alive_until and lease.alive_until - LEASE_LIFE,
            )
            for name, lease in overview.leases.items()
        }
        status = HTTPStatus.SERVICE_UNAVAILABLE if latest.problem else HTTPStatus.OK
        shown = {"latest": latest, "fixes": fixes, "on_call": on_call, "alive": alive}
        return templates.page(request, "now", status, **shown)

    @routes.get("/datasets")
    def datasets(request: Request, q: str = "", only: str = "", page: int = 1) -> Response:
        latest = kept.get()
        rows = paged((latest.value or latest.required()).search(q, only), page)
        return templates.page(request, "datasets", latest=latest, rows=rows, q=q, only=only)

    @routes.get("/api/status")
    def status_as_json() -> Response:
        latest = kept.get()
        age = {"Age": str(max(int(latest.age.total_seconds()), 0))}
        return Response(latest.required().json, headers=age, media_type="application/json")

    return routes


def change_routes(sources: ConsoleSources, sign_in: SignIn) -> APIRouter:
    routes, monitors, kept = APIRouter(), sources.monitors, sources.overview
    if monitors is None or kept is None:
        return routes

    def change(
        request: Request, form: dict[str, str], make: Callable[[str, str, str], None]
    ) -> Response:
        """`make` is given the monitor, the dataset and the user."""
        visitor = sender_of(request, form)
        urn, latest = form.get("urn", ""), kept.get()
        if (monitor := (latest.value or latest.required()).monitor_of.get(urn)) is None:
            raise PageRefused("No monitor of this console has that dataset in scope.")
        user = sign_in.editor(visitor, urn)
        try:
            make(monitor, urn, user)
        except Unavailable as error:
            logger.error("%s", error)
            raise NotReady("DataHub is not answering. The change may not have been made.") from None
        except ExplainedError as error:
            raise PageRefused(scrub(str(error)), HTTPStatus.CONFLICT) from None
        logger.info("%s: %s %s", printable(user), request.url.path, printable(urn))
        return go_back(form.get("back") or address("dataset", urn=urn))

    @routes.post("/acknowledge")
    def acknowledge(request: Request, form: Form) -> Response:
        return change(request, form, monitors.acknowledge)

    @routes.post("/mute")
    def mute(request: Request, form: Form) -> Response:
        def make(monitor: str, urn: str, user: str) -> None:
            monitors.mute(monitor, urn, _length(form.get("for", "")), form.get("reason", ""), user)

        return change(request, form, make)

    @routes.post("/unmute")
    def unmute(request: Request, form: Form) -> Response:
        return change(request, form, monitors.unmute)

    return routes


def _length(text: str) -> timedelta:
    try:
        return parse_positive_duration(text)
    except ValueError:
        raise PageRefused(
            "Give `for` as a length of time, such as 2h.", HTTPStatus.BAD_REQUEST
        ) from None
