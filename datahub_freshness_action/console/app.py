"""The console's shell: its pages, the host check, sign-in, security headers and error pages."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from http import HTTPStatus
from importlib.resources import files
from ipaddress import ip_address

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.console.claims.views import claims_routes
from datahub_freshness_action.console.dataset import dataset_routes
from datahub_freshness_action.console.freshness.views import change_routes, freshness_routes
from datahub_freshness_action.console.pages import PACKAGE, PageRefused, Templates
from datahub_freshness_action.console.renewing import NotReady, problem_for_visitors
from datahub_freshness_action.console.sign_in import SignIn
from datahub_freshness_action.console.sources import ConsoleSources
from datahub_freshness_action.console.trust.views import leaderboard_routes, team_routes
from datahub_freshness_action.freshness.api import REPORT_PARTS

_STYLES = (
    "common/look.css",
    f"{REPORT_PARTS}/parts.css",
    "console/pages/console.css",
    "console/trust/pages/leaderboard.css",
)
_SCRIPTS = (
    *(f"{REPORT_PARTS}/{name}.js" for name in ("dom", "neighbourhood", "layout", "lineage")),
    "console/pages/console.js",
)
_OPEN_TO_ALL = ("/sign-in", "/style.css")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    # With `no-referrer`, a browser would not give the origin of our own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",
}
_SECONDS_BETWEEN_UNASKED_RENEWALS = 300


def create_app(
    sources: ConsoleSources, sign_in: SignIn, *, hosts: Collection[str] | None
) -> FastAPI:
    """It answers to loopback's names and to `hosts`. With None, it answers to any name."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async def keep_warm() -> None:
            while True:
                sources.renew()
                await asyncio.sleep(_SECONDS_BETWEEN_UNASKED_RENEWALS)

        task = asyncio.create_task(keep_warm())
        yield
        task.cancel()

    # Without a schema there are no documentation pages, which would load scripts from a CDN.
    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=lifespan)
    templates = Templates(sources.links, sources.web_address)
    app.include_router(sign_in.routes(templates))
    app.include_router(change_routes(sources, sign_in))
    for routes in (
        freshness_routes,
        team_routes,
        leaderboard_routes,
        claims_routes,
        dataset_routes,
    ):
        app.include_router(routes(sources, templates))
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    app.get("/style.css")(lambda: Response(style, media_type="text/css"))
    app.get("/console.js")(lambda: Response(script, media_type="text/javascript"))

    def explain(request: Request, error: Exception) -> Response:
        return _explained(templates, request, error)

    for kind in (PageRefused, NotReady, HTTPException, RequestValidationError, ExplainedError):
        app.add_exception_handler(kind, explain)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        # Otherwise any web site could read the pages, by pointing a name of its own at loopback.
        host = request.url.hostname or ""
        if hosts is not None and host not in hosts and not _is_local(host):
            text = "This server answers only as localhost, and to the names in its --allow-host."
            return PlainTextResponse(text, HTTPStatus.MISDIRECTED_REQUEST, _HEADERS)
        refusal: Exception = PageRefused("Sign in to see this page.", HTTPStatus.UNAUTHORIZED)
        try:
            request.state.user = await sign_in.visitor(request)
        except ExplainedError as error:
            request.state.user, refusal = None, error
        is_open = not sign_in.rules.is_required or request.scope["path"] in _OPEN_TO_ALL
        response = (
            await answer(request) if request.state.user or is_open else explain(request, refusal)
        )
        response.headers.update(_HEADERS)
        return response

    app.add_middleware(_HeadAsGet)
    return app


class _HeadAsGet:
    """The server leaves out the body."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_head = scope.get("method") == "HEAD"
        await self._app({**scope, "method": "GET"} if is_head else scope, receive, send)


def _explained(templates: Templates, request: Request, error: Exception) -> Response:
    status, text, headers = HTTPStatus.SERVICE_UNAVAILABLE, str(error), dict[str, str]()
    match error:
        case PageRefused():
            status = error.status
        case HTTPException():
            status, text = HTTPStatus(error.status_code), "Nothing here answers that request."
            headers |= error.headers or {}
        case RequestValidationError():
            names = ", ".join(f"`{each['loc'][-1]}`" for each in error.errors())
            status, text = HTTPStatus.BAD_REQUEST, f"The address lacks a valid {names}."
        case ExplainedError():
            text = problem_for_visitors(error, "The catalog, history or ledger")
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    response: Response
    if request.url.path.startswith("/api/"):
        response = JSONResponse({"error": text}, status)
    elif status == HTTPStatus.UNAUTHORIZED:
        back = f"{request.url.path[1:]}?{request.url.query}" if request.method == "GET" else ""
        response = templates.page(request, "sign_in", status, back=back, problem="")
    else:
        response = templates.page(request, "problem", status, title=status.phrase, text=text)
    response.headers.update(headers)
    return response


def _joined(paths: tuple[str, ...]) -> str:
    return "\n".join(files(PACKAGE).joinpath(path).read_text("ascii") for path in paths)


def _is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
