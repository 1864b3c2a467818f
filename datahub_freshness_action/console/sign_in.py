"""Who a visitor is, and whether they may change something.

There are three ways in: a DataHub token, the header of a trusted proxy, and the console's own
secret. A browser gets a cookie with a random key, and its token stays in this process.
"""

import hmac
import logging
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http import HTTPStatus
from ipaddress import IPv4Network, IPv6Network, ip_address
from secrets import token_bytes, token_urlsafe
from typing import Annotated, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from datahub_freshness_action.catalog.connection import Connection
from datahub_freshness_action.catalog.errors import TokenRefused
from datahub_freshness_action.catalog.read.privileges import may_edit
from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.clock import Clock, utc_now
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.console.pages import PageRefused, Templates
from datahub_freshness_action.runtime.serving.logins import Logins, bearer_token

logger = logging.getLogger(__name__)

SESSION_LIFE = timedelta(hours=12)
_COOKIE = "freshness_console"
_MOST_SESSIONS = 1_000
_LONGEST_FORM, _LONGEST_NAME = 16_384, 100
_USER = "urn:li:corpuser:"


@dataclass(frozen=True)
class SignInRules:
    is_required: bool = False
    """For reading too. A change always needs it."""
    secret: str | None = field(default=None, repr=False)
    proxy_header: str | None = None
    proxies: tuple[IPv4Network | IPv6Network, ...] = ()


class Visitor(NamedTuple):
    name: str
    """A user's URN, unless they came in with the secret. Changes are recorded with it."""
    datahub: DataHubSettings | None
    """With the token that may ask for their privileges. None if they came in with the secret."""
    proof: str | None = None
    """What their forms must carry. A bearer token needs none, since no browser adds it unasked."""
    has_session: bool = False


class _Session(NamedTuple):
    credential: str
    name: str
    ends_at: datetime


class SignIn:
    def __init__(
        self, datahub: DataHubSettings, rules: SignInRules, clock: Clock = utc_now
    ) -> None:
        self.rules = rules
        self.logins = Logins(datahub, clock)
        self._datahub, self._clock = datahub, clock
        self._sessions: dict[str, _Session] = {}
        self._key = token_bytes(32)

    async def visitor(self, request: Request) -> Visitor | None:
        if name := self._named_by_proxy(request):
            urn = name if name.startswith(_USER) else _USER + name
            return Visitor(urn, self._datahub, self._proof(urn))
        if token := bearer_token(request.headers):
            return await self._holder(token, "a program")
        key = request.cookies.get(_COOKIE, "")
        session = self._sessions.get(key)
        if session is None or session.ends_at <= self._clock():
            return None
        holder = await self._holder(session.credential, session.name)
        return holder and holder._replace(proof=self._proof(key), has_session=True)

    def editor(self, visitor: Visitor, dataset: str) -> str:
        """The visitor's name. It raises unless they may edit the dataset."""
        may: bool | None = False
        if visitor.datahub:
            with closing(Connection(visitor.datahub)) as connection:
                may = may_edit(connection, visitor.name, dataset)
        # Without authentication, DataHub lets anyone edit anything.
        if may or self.logins.is_datahub_open():
            return visitor.name
        if visitor.datahub is None:
            text = "The console's secret gives no right to edit. Sign in with a DataHub token."
        elif may is None:
            text = (
                "DataHub will not say whether you may edit this dataset. Behind a proxy, the "
                "console's own token needs the privilege Manage Policies to ask."
            )
        else:
            text = "This takes the privilege Edit Entity on the dataset. Ask one of its owners."
        raise PageRefused(text, HTTPStatus.FORBIDDEN)

    def routes(self, templates: Templates) -> APIRouter:
        routes = APIRouter()
        templates.globals["has_secret"] = bool(self.rules.secret)

        @routes.get("/sign-in")
        def ask(request: Request, back: str = "") -> Response:
            return templates.page(request, "sign_in", back=back, problem="")

        @routes.post("/sign-in")
        async def sign_in(request: Request, form: Form) -> Response:
            credential, back = form.get("token", "").strip(), form.get("back", "")
            name = printable(form.get("name", "").strip())[:_LONGEST_NAME]
            holder = await self._holder(credential, name)
            if holder is None or not (name or holder.datahub):
                problem = "Give your name too." if holder else "That was not accepted."
                return templates.page(request, "sign_in", 401, back=back, problem=problem)
            key, now = token_urlsafe(32), self._clock()
            live = [each for each in self._sessions.items() if each[1].ends_at > now]
            session = _Session(credential, name, now + SESSION_LIFE)
            self._sessions = dict([*live, (key, session)][-_MOST_SESSIONS:])
            logger.info("%s signed in.", printable(holder.name))
            response = go_back(back)
            is_tls = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
            response.set_cookie(_COOKIE, key, httponly=True, samesite="lax", secure=is_tls)
            return response

        @routes.post("/sign-out")
        async def sign_out(request: Request, form: Form) -> Response:
            sender_of(request, form)
            self._sessions.pop(request.cookies.get(_COOKIE, ""), None)
            response = go_back("")
            response.delete_cookie(_COOKIE)
            return response

        return routes

    async def _holder(self, credential: str, name: str) -> Visitor | None:
        if self.rules.secret and _are_equal(credential, self.rules.secret):
            return Visitor(f"{name} (with the console's secret)", None)
        try:
            login = await self.logins.of(credential)
        except TokenRefused:
            return None
        return Visitor(login.user, login.datahub)

    def _named_by_proxy(self, request: Request) -> str | None:
        if not (self.rules.proxy_header and request.client):
            return None
        peer = ip_address(request.client.host)
        # With two, the proxy has added its own to one that the visitor sent.
        names = request.headers.getlist(self.rules.proxy_header)
        is_trusted = any(peer in network for network in self.rules.proxies)
        return printable(names[0].strip()) if is_trusted and len(names) == 1 else None

    def _proof(self, subject: str) -> str:
        return hmac.new(self._key, subject.encode(), "sha256").hexdigest()


async def _form(request: Request) -> dict[str, str]:
    """The fields of a form that did not come from another site."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    is_ours = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not (site == "same-origin" if site else is_ours):
        raise PageRefused("That request came from another site.", HTTPStatus.FORBIDDEN)
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LONGEST_FORM:
            raise PageRefused("That form is too long.", HTTPStatus.BAD_REQUEST)
    return dict(parse_qsl(body.decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_form)]


def go_back(back: str) -> RedirectResponse:
    """To one of our own pages, whatever `back` says."""
    page, _, query = back.partition("?")
    target = f"./{page}?{urlsplit('?' + query).query}" if page.isalpha() else "./"
    return RedirectResponse(target.removesuffix("?"), HTTPStatus.SEE_OTHER)


def sender_of(request: Request, form: dict[str, str]) -> Visitor:
    """It raises unless someone is signed in, and sent this form from one of our pages."""
    visitor: Visitor | None = request.state.user
    if visitor is None:
        raise PageRefused("Sign in to make a change.", HTTPStatus.UNAUTHORIZED)
    if visitor.proof and not _are_equal(form.get("proof", ""), visitor.proof):
        text = "That form is out of date, or is not ours. Reload the page and send it again."
        raise PageRefused(text, HTTPStatus.FORBIDDEN)
    return visitor


def _are_equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
