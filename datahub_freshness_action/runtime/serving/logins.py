"""Lets in only requests that bring a token which DataHub accepts."""

from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta

import anyio
from anyio.to_thread import run_sync
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from datahub_freshness_action.catalog.connection import Connection
from datahub_freshness_action.catalog.errors import TokenRefused
from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.redaction import MOST_CALLERS, register_callers_secret, scrub

LOGIN = "datahub.login"
"""The key of a request's `Login` in its ASGI scope."""

_KEPT_FOR = timedelta(minutes=1)
_LOOKUP_THREADS = 8
_SYSTEM_USER = "urn:li:corpuser:__datahub_system"
# Any other key of the file's `datahub` block could log in as us.
_TLS_KEYS = ("ca_certificate_path", "client_certificate_path", "disable_ssl_verification")


@dataclass(frozen=True)
class Login:
    user: str
    datahub: DataHubSettings
    """Our DataHub, with the caller's token."""
    at: datetime


class Logins:
    """Asks DataHub whose a token is, and keeps the answer for a minute."""

    def __init__(self, datahub: DataHubSettings, clock: Clock) -> None:
        self._datahub = datahub
        self._clock = clock
        self._threads = anyio.CapacityLimiter(_LOOKUP_THREADS)
        self._logins: dict[str, Login] = {}

    async def of(self, token: str) -> Login:
        now = self._clock()
        if not (token and token.isascii() and token.isprintable()):
            raise TokenRefused("No token was sent.")
        login = self._logins.get(token)
        if login is None or abs(now - login.at) >= _KEPT_FOR:
            login = await run_sync(self._look_up, token, now, limiter=self._threads)
            recent = [(t, e) for t, e in self._logins.items() if abs(now - e.at) < _KEPT_FOR]
            self._logins = dict([*recent, (token, login)][-MOST_CALLERS:])
        register_callers_secret(token)
        return login

    def is_datahub_open(self) -> bool:
        """Whether its authentication is off, so that it takes a caller with no valid token."""
        try:
            with closing(Connection(self._with("none"))) as connection:
                return connection.own_user() == _SYSTEM_USER
        except TokenRefused:
            return False

    def _look_up(self, token: str, now: datetime) -> Login:
        theirs = self._with(token)
        with closing(Connection(theirs)) as connection:
            urn = connection.own_user()
        # With authentication off, DataHub takes every caller for its system user.
        if not urn or urn == _SYSTEM_USER:
            raise TokenRefused("The token names no user.")
        return Login(urn, theirs, now)

    def _with(self, token: str) -> DataHubSettings:
        kept = self._datahub.model_dump(include={"server", "timeout_sec", *_TLS_KEYS})
        # Not validated, which would keep every stranger's token in memory as a secret.
        return DataHubSettings.model_construct(**kept, token=token)


def bearer_token(headers: Headers) -> str:
    """Empty if there is none."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class RequireToken:
    def __init__(self, app: ASGIApp, datahub: DataHubSettings, clock: Clock) -> None:
        self._app = app
        self._logins = Logins(datahub, clock)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan":
            try:
                scope[LOGIN] = await self._logins.of(bearer_token(Headers(scope=scope)))
            except TokenRefused:
                advice = (
                    "Send the agent's own DataHub token as `Authorization: Bearer TOKEN`. "
                    "DataHub must have authentication switched on, and must accept the token."
                )
                app = JSONResponse({"error": advice}, 401, {"WWW-Authenticate": "Bearer"})
            except ExplainedError as error:
                app = JSONResponse({"error": scrub(str(error))}, 503)
        await app(scope, receive, send)
