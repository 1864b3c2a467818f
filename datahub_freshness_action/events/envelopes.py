"""Changes to and from plain data. Old files must stay readable, so these shapes only ever grow."""

import json
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.events.change import Change, Position

CHANGE_EVENT = "MetadataChangeLogEvent_v1"
BATCH_EVENT = "MetadataChangeLogBatch_v1"
UNDECODABLE_EVENT = "UndecodableRecord_v1"

_KINDS_OF_CHECK = ("dataset", "freshness", "volume", "sql", "field", "schema", "custom")
# These aspects can hold cell values, SQL and credentials. Only the fields named here are saved, at
# whatever depth, and among them are all that the Actions read from an event.
_SAVED_FIELDS = {
    "assertionInfo": {
        *(f"{kind}Assertion" for kind in _KINDS_OF_CHECK),
        *("type", "entity", "dataset", "customProperties", "dbt_unique_id"),
    },
    "assertionRunEvent": {"timestampMillis", "asserteeUrn", "assertionUrn", "status"},
    "dataJobInputOutput": {
        *("inputDatasets", "inputDatajobs", "outputDatasets", "destinationUrn"),
        *("inputDatasetEdges", "inputDatajobEdges", "outputDatasetEdges"),
    },
    "dataProcessInstanceRunEvent": {"timestampMillis", "status"},
    "datasetProfile": {"timestampMillis"},
    "datasetProperties": {"description"},
    "domainProperties": {"name", "description"},
    "glossaryNodeInfo": {"name", "definition"},
    "glossaryTermInfo": {"name", "definition"},
    "operation": {"timestampMillis", "operationType", "lastUpdatedTimestamp"},
    "upstreamLineage": {"upstreams", "dataset", "type"},
    "viewProperties": {"materialized"},
}
_VERSION = re.compile("[0-9]{1,18}")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LAST_MILLISECOND = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND


@dataclass(frozen=True, slots=True)
class Undecodable:
    """A record that holds no event. Its bytes are not kept, since they may be anyone's secret."""

    key: str
    origin: str
    reason: str
    position: Position | None = None


def change_from_key(key: str, position: Position | None = None) -> Change | None:
    """DataHub keys each record by its URN, which is enough to say where to look."""
    kind = entity_type(key)
    return Change(kind, key, "UPSERT", "", position=position) if kind else None


def change_from_event(event: Any, position: Position | None = None) -> Change:
    """Read a MetadataChangeLog as JSON, the Avro reader or the SDK gives it, or `ValueError`."""
    if not hasattr(event, "get"):
        raise ValueError("the event is not an object")
    stated_type, urn = _text(event, "entityType"), _text(event, "entityUrn", default="")
    actor, time = actor_and_time(event.get("created"))
    return Change(
        # DataHub passes on the type as its writer spelt it, such as `DATASET`. A URN has one form.
        entity_type=entity_type(urn) or stated_type,
        urn=urn,
        change_type=_text(event, "changeType").upper(),
        aspect_name=_text(event, "aspectName", default=""),
        payload=_payload(event, "aspect"),
        previous_payload=_payload(event, "previousAspectValue"),
        position=position,
        actor=actor,
        time=time,
        version=version_in(event.get("systemMetadata")),
        run_id=run_id_in(event.get("systemMetadata")),
    )


def actor_and_time(stamp: Any) -> tuple[str | None, datetime | None]:
    """Read an audit stamp. A part that is missing, malformed, empty or zero is None."""
    stamp = _union_member(stamp)
    if not hasattr(stamp, "get"):
        return None, None
    actor, millis = stamp.get("actor"), stamp.get("time")
    has_time = type(millis) is int and 0 < millis <= _LAST_MILLISECOND
    return (
        actor if actor and isinstance(actor, str) else None,
        _EPOCH + millis * _MILLISECOND if has_time else None,
    )


def version_in(system_metadata: Any) -> int | None:
    """DataHub counts an aspect's versions from 1, and gives the number as text."""
    system_metadata = _union_member(system_metadata)
    text = system_metadata.get("version") if hasattr(system_metadata, "get") else None
    return int(text) if isinstance(text, str) and _VERSION.fullmatch(text) else None


def run_id_in(system_metadata: Any) -> str | None:
    system_metadata = _union_member(system_metadata)
    text = system_metadata.get("runId") if hasattr(system_metadata, "get") else None
    return text if isinstance(text, str) and text not in ("", "no-run-id-provided") else None


def event_from_change(change: Change) -> dict[str, Any]:
    change = _without_secrets(change)
    event: dict[str, Any] = {
        "entityType": change.entity_type,
        "entityUrn": change.urn,
        "changeType": change.change_type,
        "aspectName": change.aspect_name,
    }
    payloads = {"aspect": change.payload, "previousAspectValue": change.previous_payload}
    for field, payload in payloads.items():
        if payload is not None:
            text = payload.decode(errors="replace")
            event[field] = {"value": text, "contentType": "application/json"}
    if change.actor or change.time:
        # The framework refuses a stamp that lacks either part.
        millis = ((change.time or _EPOCH) - _EPOCH) // _MILLISECOND
        event["created"] = {"time": millis, "actor": change.actor or ""}
    if change.version is not None:
        event["systemMetadata"] = {"version": str(change.version)}
    if change.run_id is not None:
        event.setdefault("systemMetadata", {})["runId"] = change.run_id
    return event


def _without_secrets(change: Change) -> Change:
    if (saved := _SAVED_FIELDS.get(change.aspect_name)) is None:
        return change

    def reduced(payload: bytes | None, value: dict[str, Any]) -> bytes | None:
        return payload and json.dumps(_only(saved, value)).encode()

    # What is left of a change must not read as a mere restatement.
    is_news = change.change_type == "RESTATE" and not change.is_restatement
    is_news = is_news and change.previous_payload is not None
    return replace(
        change,
        change_type="UPSERT" if is_news else change.change_type,
        payload=reduced(change.payload, change.value()),
        previous_payload=reduced(change.previous_payload, change.previous_value()),
    )


def _only(fields: Container[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _only(fields, each) for name, each in value.items() if name in fields}
    return [_only(fields, each) for each in value] if isinstance(value, list) else value


def envelope_line(event_type: str, event: Mapping[str, Any], meta: Mapping[str, Any]) -> bytes:
    return json.dumps({"event_type": event_type, "event": event, "meta": meta}).encode() + b"\n"


def changes_in(document: Any) -> list[Change]:
    """The changes in an envelope or a bare event, or `ValueError`."""
    match document:
        case {"event_type": str(kind), "event": dict(event)}:
            return _enveloped_changes(kind, event)
        case {"entityType": _, "category": _, "operation": _}:
            return []
        case _:
            return [change_from_event(document)]


def event_type_of(document: Mapping[str, Any]) -> str:
    """For a document without changes. If it has no envelope, it is an entity change event."""
    return str(document.get("event_type", "EntityChangeEvent_v1"))


def _enveloped_changes(kind: str, event: dict[str, Any]) -> list[Change]:
    if kind == CHANGE_EVENT:
        return [change_from_event(event)]
    if kind == BATCH_EVENT:
        return batched_changes(event)
    if kind == UNDECODABLE_EVENT and (change := change_from_key(_text(event, "key"))):
        return [change]
    return []


def batched_changes(event: Mapping[str, Any]) -> list[Change]:
    if not isinstance(changes := event.get("changes"), list):
        raise ValueError("`changes` is not a list")
    return [change_from_event(each) for each in changes]


def _text(event: Any, field: str, *, default: str | None = None) -> str:
    value = event.get(field)
    if value is None:
        value = default
    if not isinstance(value, str):
        raise ValueError(f"`{field}` is missing or is not text")
    return value


def _union_member(value: Any) -> Any:
    """The Avro reader can give a union's member as a pair: its type, then its value."""
    return value[1] if isinstance(value, (list, tuple)) and len(value) == 2 else value


def _payload(event: Any, field: str) -> bytes | None:
    if (aspect := event.get(field)) is None:
        return None
    aspect = _union_member(aspect)
    value = aspect.get("value") if hasattr(aspect, "get") else None
    if not isinstance(value, str | bytes):
        raise ValueError(f"`{field}` has no `value`")
    return value.encode(errors="replace") if isinstance(value, str) else value
