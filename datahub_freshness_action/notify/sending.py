"""One try at giving one message to one receiver.

What goes wrong is told in our own words, because a client's errors quote the URL.
"""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import requests
from requests.adapters import Retry

from datahub_freshness_action.common.deadlines import Overdue, within
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.http_deadlines import note_sockets
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.notify import pagerduty, slack, through_apprise, webhook
from datahub_freshness_action.notify.messages import Message
from datahub_freshness_action.notify.routes import Route

TIMEOUT_SECONDS = 15.0
CONNECT_SECONDS = 4.0
# A mistaken header must not silence a route for a day.
LONGEST_RETRY_AFTER_SECONDS = 600.0
UNREACHABLE = "cannot be reached. Check its `url`, and that it is running."
NO_TLS = (
    "could not be reached over TLS. Check that it speaks https, and set REQUESTS_CA_BUNDLE if "
    "its certificate is private."
)
_BLAMES_THE_MESSAGE = {400, 413, 422}
_TEMPORARY = {408, 425, 429}


@dataclass(frozen=True)
class Delivered:
    pass


@dataclass(frozen=True)
class Rejected:
    """The receiver refuses this message for good. It may accept the next one."""

    reason: str


@dataclass(frozen=True)
class Deferred:
    """The receiver cannot accept any message now. This one is kept for a retry."""

    reason: str
    retry_after: float = 0


Outcome = Delivered | Rejected | Deferred


def send(
    route: Route,
    message: Message,
    timeout: float = TIMEOUT_SECONDS,
    meanwhile: Callable[[], object] = lambda: None,
) -> Outcome:
    """Calls `meanwhile` every second of waiting."""
    try:
        return within(timeout, lambda: _send(route, message, timeout), meanwhile)
    except Overdue:
        return _timed_out(timeout)


def _send(route: Route, message: Message, timeout: float) -> Outcome:
    if route.type == "webhook":
        body = _encoded(webhook.payload(message))
        headers = webhook.headers(message.id, body, route.secret, int(time.time()))
        return _post(route.url, body, headers, timeout)
    if route.type == "apprise":
        return _through_apprise(route.url, message)
    if route.routing_key:
        events = pagerduty.events(message, route.routing_key)
        outcomes = (_post(route.url, _encoded(each), {}, timeout) for each in events)
        return next((each for each in outcomes if each != Delivered()), Delivered())
    outcome = _post(route.url, _encoded(slack.payload(message)), {}, timeout)
    if isinstance(outcome, Rejected):
        return _post(route.url, _encoded(slack.payload_without_blocks(message)), {}, timeout)
    return outcome


def _through_apprise(url: str, message: Message) -> Outcome:
    try:
        is_sent = through_apprise.notify(url, message)
    except ExplainedError as error:
        return Deferred(str(error))
    return Delivered() if is_sent else Deferred("did not take the message. Check its `url`.")


def _encoded(payload: dict[str, Any]) -> bytes:
    return json.dumps(payload).encode()


def _post(url: str, body: bytes, headers: dict[str, str], timeout: float) -> Outcome:
    try:
        with requests.Session() as session:
            note_sockets(session)
            with session.post(
                url,
                body,
                headers={"Content-Type": "application/json"} | headers,
                timeout=(CONNECT_SECONDS, timeout),
                allow_redirects=False,
                stream=True,
            ) as response:
                return _outcome(response)
    except requests.exceptions.SSLError:
        return Deferred(NO_TLS)
    except requests.exceptions.ReadTimeout:
        return _timed_out(timeout)
    except (OSError, ValueError):
        return Deferred(UNREACHABLE)


def _timed_out(timeout: float) -> Deferred:
    return Deferred(f"did not answer within {timeout:.0f}s.")


def _outcome(response: requests.Response) -> Outcome:
    status = response.status_code
    if 200 <= status < 300:
        return Delivered()
    # PagerDuty answers a wrong key as it does a wrong event, and no page may be dropped for that.
    start = next(response.iter_content(200), b"").decode(errors="replace").strip()
    if "routing key" in start.lower().replace("_", " "):
        return Deferred(f"answered {status}. Check its `routing_key`.")
    # A word such as Slack's `no_service` is shown. Any longer answer might quote the URL.
    code = start if re.fullmatch(r"[a-z_]{1,40}", start) else ""
    answered = f"answered {status} ({scrub(code)})" if code else f"answered {status}"
    if status in _BLAMES_THE_MESSAGE and code not in slack.ROUTE_ERRORS:
        return Rejected(f"{answered}.")
    if status in _TEMPORARY or status >= 500:
        return Deferred(f"{answered}.", _retry_after(response))
    if status < 400:
        return Deferred(f"{answered}, and redirects are not followed. Set `url` to the target.")
    return Deferred(f"{answered}. Check that its `url` and any `secret` are still valid.")


def _retry_after(response: requests.Response) -> float:
    try:
        asked = Retry().get_retry_after(response.raw)
    except Exception:  # Which error depends on how the header is malformed.
        return 0
    return min(asked or 0, LONGEST_RETRY_AFTER_SECONDS)
