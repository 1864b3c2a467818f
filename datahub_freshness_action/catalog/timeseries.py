"""Timeseries aspects, such as the writes that connectors and schedulers report.

They come from the index, one entity a request.
"""

import json
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.connection import Connection
from datahub_freshness_action.catalog.errors import CatalogRefused
from datahub_freshness_action.catalog.read.entities import Aspect, Selection
from datahub_freshness_action.common.urns import entity_type


def recent_values(connection: Connection, urn: str, aspect: str, most: int) -> list[Aspect] | None:
    """As `fetch_values`, but None if DataHub will not show them."""
    try:
        return fetch_values(connection, urn, aspect, most)
    except CatalogRefused:
        return None


def fetch_values(connection: Connection, urn: str, aspect: str, most: int) -> list[Aspect]:
    """The newest first."""
    body = {"urn": urn, "entity": entity_type(urn), "aspect": aspect, "limit": most}
    answer = connection.post("/aspects", body, {"action": "getTimeseriesAspectValues"})
    values = answer.get("value", {}).get("values") or ()
    return [json.loads(each["aspect"]["value"]) for each in values]


HISTORY_LENGTH = 200
_SELECTION: Selection = {"dataset": {"operation": None}}
_ADD_NO_DATA = {"ALTER", "DELETE", "DROP"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_MILLISECOND = 253_402_214_400_000


class Operation(NamedTuple):
    happened_at: datetime
    is_load: bool


def latest_operations(catalog: Catalog, urns: Iterable[str]) -> dict[str, list[Operation] | None]:
    """For each dataset the last one reported, if any. None where DataHub would not say.

    Without View Dataset Operations there seems to be none. Only `recent_operations` can tell.
    """
    return {
        urn: None if entity.presence == "unknown" else _operations([entity.aspect("operation")])
        for urn, entity in catalog.reader.read(urns, _SELECTION).items()
    }


def recent_operations(catalog: Catalog, urn: str) -> list[Operation]:
    """One request for each dataset, so it is for when the last one reported does not settle it.

    Raises `CatalogRefused` if DataHub will not show them.
    """
    return _operations(fetch_values(catalog.connection, urn, "operation", HISTORY_LENGTH))


def from_millis(millis: int) -> datetime:
    """Anyone may have reported it, so it is kept within the years that Python has."""
    return _EPOCH + timedelta(milliseconds=min(max(millis, 0), _LAST_MILLISECOND))


def _operations(aspects: Iterable[Aspect]) -> list[Operation]:
    # `timestampMillis` is only when it was reported.
    return [
        Operation(
            from_millis(aspect["lastUpdatedTimestamp"]),
            aspect.get("operationType") not in _ADD_NO_DATA and aspect.get("numAffectedRows") != 0,
        )
        for aspect in aspects
        if aspect.get("lastUpdatedTimestamp", 0) > 0
    ]
