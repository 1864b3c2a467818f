"""The Events API: the change log over HTTP, in Avro's JSON encoding."""

import json
import time
from base64 import b64decode, b64encode
from collections import deque
from itertools import islice
from threading import Condition

from datahub_freshness_action.sandbox.gms import model
from datahub_freshness_action.sandbox.gms.errors import NotModelled, Rejection
from datahub_freshness_action.sandbox.gms.model import Json
from datahub_freshness_action.sandbox.gms.rows import LogEntry, encoded
from datahub_freshness_action.sandbox.server import Request

_VERSIONED = "MetadataChangeLog_Versioned_v1"
_TIMESERIES = "MetadataChangeLog_Timeseries_v1"
_KEPT_EVENTS = 50_000
_LARGEST_PAGE = 5_000
_LONGEST_POLL_SECONDS = 10


class _Topic:
    def __init__(self) -> None:
        self.entries: deque[LogEntry] = deque(maxlen=_KEPT_EVENTS)
        self.end = 0

    @property
    def first(self) -> int:
        return self.end - len(self.entries)


class EventLog:
    def __init__(self) -> None:
        self._topics = {_VERSIONED: _Topic(), _TIMESERIES: _Topic()}
        self._grown = Condition()

    def append(self, entry: LogEntry) -> None:
        timeseries = model.is_timeseries(entry.change.aspect_name)
        topic = self._topics[_TIMESERIES if timeseries else _VERSIONED]
        with self._grown:
            topic.entries.append(entry)
            topic.end += 1
            self._grown.notify_all()

    def poll(self, request: Request) -> bytes:
        """As in DataHub, only a full page is answered before the time is up."""
        name = request.parameter("topic")
        if (topic := self._topics.get(name)) is None:
            raise NotModelled(f"The sandbox serves no topic but {_VERSIONED} and {_TIMESERIES}")
        limit = min(int(request.parameter("limit", "100")), _LARGEST_PAGE)
        timeout = min(int(request.parameter("pollTimeoutSeconds", "10")), _LONGEST_POLL_SECONDS)
        if timeout <= 0:
            # DataHub must borrow a Kafka consumer within that time, and so gets none.
            raise Rejection(429, "No consumer was free in time")
        with self._grown:
            start = _start(topic, name, request)
            self._grown.wait_for(lambda: topic.end - start >= limit, timeout)
            start = max(start, topic.first)
            entries = list(islice(topic.entries, start - topic.first, start - topic.first + limit))
        offset_id = b64encode(encoded({f"{name}-0": start + len(entries)})).decode()
        events = [{"contentType": "application/json", "value": _as_json(each)} for each in entries]
        return encoded({"offsetId": offset_id, "count": len(events), "events": events})


def _start(topic: _Topic, name: str, request: Request) -> int:
    if offset_id := request.parameter("offsetId"):
        return min(int(json.loads(b64decode(offset_id))[f"{name}-0"]), topic.end)
    if (days := int(request.parameter("lookbackWindowDays", "0"))) > 0:
        since = (time.time() - days * 86_400) * 1000
        older = sum(entry.created["time"] < since for entry in topic.entries)
        # With no event in the window, DataHub goes back to the oldest that it has.
        return topic.first + (older if older < len(topic.entries) else 0)
    return topic.end


def _as_json(entry: LogEntry) -> str:
    change = entry.change
    return json.dumps(
        {
            "entityType": change.entity_type,
            "entityUrn": {"string": change.urn},
            "changeType": change.change_type,
            "aspectName": {"string": change.aspect_name},
            "aspect": _aspect(change.payload),
            "previousAspectValue": _aspect(change.previous_payload),
            "systemMetadata": _system_metadata(entry.system_metadata),
            "created": {"com.linkedin.pegasus2avro.common.AuditStamp": entry.created},
        }
    )


def _system_metadata(system_metadata: Json | None) -> Json | None:
    """The other fields are left out, since nothing of ours reads them."""
    if system_metadata is None:
        return None
    texts = {name: system_metadata.get(name) for name in ("version", "runId")}
    fields = {name: text and {"string": text} for name, text in texts.items()}
    return {"com.linkedin.pegasus2avro.mxe.SystemMetadata": fields}


def _aspect(payload: bytes | None) -> Json | None:
    if payload is None:
        return None
    aspect = {"value": payload.decode("latin-1"), "contentType": "application/json"}
    return {"com.linkedin.pegasus2avro.mxe.GenericAspect": aspect}
