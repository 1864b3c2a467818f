"""A message as an event of PagerDuty's Events API, version 2."""

from typing import Any

from datahub_freshness_action.common.text import printable, shortened
from datahub_freshness_action.notify.messages import ALERT_KEY, Message

URL = "https://events.pagerduty.com/v2/enqueue"
_LONGEST_SUMMARY = 1_024
_ENDINGS = ("recovered", "database_recovered", "resolved")
_SEVERITIES = {"test": "info", "overflow": "warning"}


def events(message: Message, routing_key: str) -> list[dict[str, Any]]:
    """None for news that opens or ends no alert. A test is resolved at once."""
    key = message.data.get(ALERT_KEY) or (message.id if message.kind in _SEVERITIES else None)
    if key is None:
        return []
    resolve = {"routing_key": routing_key, "dedup_key": key, "event_action": "resolve"}
    if message.kind in _ENDINGS:
        return [resolve]
    details = {"What to do": message.text} | dict(message.facts)
    if message.items:
        details["Datasets"] = "\n".join(item.text for item in message.items)
    links = [(message.link, "Open in DataHub"), *((each.link, each.text) for each in message.items)]
    trigger = resolve | {
        "event_action": "trigger",
        "client": "datahub-freshness",
        "payload": {
            "summary": shortened(printable(message.title), _LONGEST_SUMMARY),
            "source": str(message.data.get("cause") or message.data.get("pipeline") or "DataHub"),
            "severity": _SEVERITIES.get(message.kind, "error"),
            "class": message.kind,
            "custom_details": {label: text for label, text in details.items() if text},
        },
        "links": [{"href": link, "text": shortened(text, 200)} for link, text in links if link],
    }
    return [trigger, resolve] if message.kind == "test" else [trigger]
