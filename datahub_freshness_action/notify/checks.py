"""Checks of one route. Only `send_test` makes a request."""

import re
import socket
from collections.abc import Iterator
from pathlib import Path
from ssl import create_default_context
from urllib.parse import urlsplit
from uuid import uuid4

import requests
from requests.utils import DEFAULT_CA_BUNDLE_PATH, select_proxy

from datahub_freshness_action.common.checks import CheckResult, ok, problem, warning
from datahub_freshness_action.common.deadlines import Overdue, within
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.notify.messages import Message
from datahub_freshness_action.notify.routes import Route
from datahub_freshness_action.notify.sending import (
    CONNECT_SECONDS,
    NO_TLS,
    TIMEOUT_SECONDS,
    UNREACHABLE,
    Delivered,
    send,
)
from datahub_freshness_action.notify.through_apprise import service_at
from datahub_freshness_action.notify.webhook import library_key

_SLACK_HOST = re.compile(r"(.+\.)?slack(-gov)?\.com")
_INCOMING_WEBHOOK = re.compile(r"https://hooks\.slack(-gov)?\.com/services/T\w+/B\w+/\w+")
_SLACK_EXAMPLE = "https://hooks.slack.com/services/T.../B.../..."
_LENGTH_OF_A_ROUTING_KEY = 32
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def check_form(route: Route) -> Iterator[CheckResult]:
    if route.type == "apprise":
        try:
            service_at(route.url)
        except ExplainedError as error:
            yield problem(f"It {error}")
        return
    yield from _check_receiver(route)
    parts = urlsplit(route.url)
    if parts.scheme == "http" and parts.hostname not in _LOOPBACK:
        yield warning("Its `url` and its messages travel unencrypted. Use https.")


def _check_receiver(route: Route) -> Iterator[CheckResult]:
    at_slack = _SLACK_HOST.fullmatch(urlsplit(route.url).hostname or "")
    is_incoming_webhook = _INCOMING_WEBHOOK.fullmatch(route.url)
    if route.type == "webhook":
        if is_incoming_webhook:
            yield problem("Its `url` is Slack's, which takes another form. Set `type: slack`.")
        elif route.secret is None:
            yield warning("Its requests are not signed. Set `secret`.")
        elif not library_key(route.secret):
            yield warning(
                "Its `secret` is not base64, so a Standard Webhooks library must be given it as "
                "bytes. Prefer one that starts with `whsec_`."
            )
    elif route.routing_key:
        if len(route.routing_key) != _LENGTH_OF_A_ROUTING_KEY:
            yield warning("Its `routing_key` is not an integration key, which has 32 characters.")
    elif not at_slack:
        yield warning(
            f"Its `url` is not Slack's. Unless it is a relay's, expected {_SLACK_EXAMPLE}"
        )
    elif not is_incoming_webhook:
        yield problem(f"Its `url` is not an incoming webhook's. Expected {_SLACK_EXAMPLE}")


def check_connection(route: Route) -> CheckResult:
    if route.type == "apprise":
        return ok("Apprise takes its `url`. Only `--send-test` can show that it works.")
    try:
        return within(TIMEOUT_SECONDS, lambda: _try_connecting(route))
    except Overdue:
        return problem(f"It {UNREACHABLE}")


def _try_connecting(route: Route) -> CheckResult:
    with requests.Session() as session:
        environment = session.merge_environment_settings(route.url, {}, None, None, None)
    if select_proxy(route.url, environment["proxies"]):
        return warning("Not checked: it is reached through a proxy. Run `doctor --send-test`.")
    parts = urlsplit(route.url)
    is_tls = parts.scheme == "https"
    address = (parts.hostname, parts.port or (443 if is_tls else 80))
    try:
        connection = socket.create_connection(address, CONNECT_SECONDS)
    except (OSError, ValueError):
        return problem(f"It {UNREACHABLE}")
    with connection:
        if is_tls and not _speaks_tls(connection, parts.hostname, environment["verify"]):
            return problem(f"It {NO_TLS}")
    return ok("Its host takes connections. Only `--send-test` can show that the URL is valid.")


def send_test(route: Route, pipeline: str) -> CheckResult:
    message = Message(
        id=f"test-{uuid4().hex}",
        kind="test",
        title="A test message",
        text="This route works. There is nothing to do.",
        facts=(("Pipeline", pipeline), ("Route", route.key)),
        data={"pipeline": pipeline, "route": route.key},
    )
    outcome = send(route, message)
    if isinstance(outcome, Delivered):
        return ok("It accepted a test message.")
    return problem(f"It {outcome.reason}")


def _speaks_tls(connection: socket.socket, host: str | None, bundle: bool | str | None) -> bool:
    """Trusts the certificates that `requests` would."""
    trusted = bundle if isinstance(bundle, str) else DEFAULT_CA_BUNDLE_PATH
    try:
        if Path(trusted).is_dir():
            context = create_default_context(capath=trusted)
        else:
            context = create_default_context(cafile=trusted)
        context.wrap_socket(connection, server_hostname=host).close()
    except OSError:
        return False
    return True
