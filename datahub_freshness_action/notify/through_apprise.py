"""Teams, e-mail and the many other services that the Apprise library can reach."""

import logging
import re
from typing import Any

from datahub_freshness_action.common.errors import ExplainedError, install_advice
from datahub_freshness_action.common.markdown import escaped
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.notify.messages import Message

_GOOD_NEWS = ("recovered", "database_recovered")
_BAD_NEWS = ("stale", "broken", "database_unreadable", "reminder")
# Chat services make a mention of these. An e-mail address stays whole.
_MENTION = re.compile(r"(?<!\w)@|@(?=everyone|here|channel)")


def service_at(url: str) -> Any:
    """Raises an `ExplainedError` whose text completes a sentence about the route."""
    # It logs addresses, and what receivers answer.
    logger = logging.getLogger("apprise")
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        from apprise import Apprise
    except ImportError:
        raise ExplainedError(f"needs an extra. {install_advice('apprise')}") from None
    if (service := Apprise.instantiate(url)) is None:
        raise ExplainedError("has a `url` that Apprise does not take. See its list of services.")
    return service


def notify(url: str, message: Message) -> bool:
    """Apprise does not say why a message was not delivered."""
    service = service_at(url)
    from apprise import Apprise

    # It escapes text for HTML, but passes it on as it is to a service that reads Markdown.
    is_markdown = service.notify_format == "markdown"

    def safe(text: str) -> str:
        text = _MENTION.sub("@\N{ZERO WIDTH SPACE}", printable(text))
        return escaped(text) if is_markdown else text

    lines = [safe(message.text), *(safe(f"{label}: {value}") for label, value in message.facts)]
    lines += [safe(item.text) for item in message.items]
    body = ("\n\n" if is_markdown else "\n").join(filter(None, [*lines, message.link]))
    kind = (
        "success"
        if message.kind in _GOOD_NEWS
        else "failure"
        if message.kind in _BAD_NEWS
        else "info"
    )
    return bool(
        Apprise([service]).notify(
            body or safe(message.title),
            safe(message.title),
            notify_type=kind,
            body_format="markdown" if is_markdown else "text",
        )
    )
