"""One entry of DataHub's MetadataChangeLog, reduced to what says where to look."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

Interest = Callable[[str, str], bool]
"""Whether changes to an aspect, given as entity type and aspect name, matter to an Action."""


class Position(NamedTuple):
    """Where a record stands in the change log, so that reading can start again with it."""

    partition: str
    offset: int
    """Several records may share one. It falls only when a partition is read again."""
    cursor: str = ""
    """Whatever else the transport needs in order to commit here."""
    sent_at: float | None = None
    """In epoch seconds, where the transport knows."""


@dataclass(frozen=True, slots=True)
class Change:
    entity_type: str
    urn: str
    change_type: str
    aspect_name: str
    payload: bytes | None = None
    previous_payload: bytes | None = None
    position: Position | None = field(default=None, compare=False)
    actor: str | None = field(default=None, compare=False)
    """The URN of who made the change, from the event's `created` audit stamp."""
    time: datetime | None = field(default=None, compare=False)
    """When DataHub took the change, from the same stamp."""
    version: int | None = field(default=None, compare=False)
    """That the aspect got by the change."""
    run_id: str | None = field(default=None, compare=False)
    """Of the ingestion run that made the change, if its writer named one."""

    @property
    def is_restatement(self) -> bool:
        """Whether DataHub only announced again what it already held."""
        return (
            self.change_type == "RESTATE"
            and self.previous_payload is not None
            and (self.payload == self.previous_payload or self.value() == self.previous_value())
        )

    def value(self) -> dict[str, Any]:
        """The aspect after the change; empty if it was deleted or cannot be read."""
        return _parsed(self.payload)

    def previous_value(self) -> dict[str, Any]:
        return _parsed(self.previous_payload)


def _parsed(payload: bytes | None) -> dict[str, Any]:
    try:
        value = json.loads(payload or b"{}")
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def is_wanted(change: Change, interest: Interest) -> bool:
    """A change that names no aspect only says "look at this URN", so it is always wanted."""
    if not change.urn:
        return False
    return not change.aspect_name or interest(change.entity_type, change.aspect_name)
