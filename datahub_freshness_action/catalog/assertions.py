"""DataHub assertions that report what was evaluated elsewhere."""

from collections.abc import Iterable, Mapping
from typing import Any

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read.entities import Entity, Selection
from datahub_freshness_action.catalog.timeseries import recent_values
from datahub_freshness_action.catalog.write.upserts import Upsert
from datahub_freshness_action.common.digests import digest

RUNS_LOOKED_AT = 200
_ANY_PIPELINE = "urn:li:assertion:freshness-action-"
_INFO, _PLATFORM = "assertionInfo", "dataPlatformInstance"
_SELECTION: Selection = {"assertion": {_INFO: None, _PLATFORM: None}}


def assertion_prefix(pipeline: str) -> str:
    return f"{_ANY_PIPELINE}{digest(pipeline, length=12)}-"


def assertion_urn(pipeline: str, dataset: str) -> str:
    return assertion_prefix(pipeline) + digest(dataset)


def is_a_monitors(urn: str) -> bool:
    """Whether it is an assertion that any pipeline of this plugin reports on."""
    return urn.startswith(_ANY_PIPELINE)


def read_assertions(catalog: Catalog, urns: Iterable[str]) -> dict[str, Entity]:
    return catalog.reader.read(urns, _SELECTION)


def recent_results(catalog: Catalog, urn: str) -> list[str | None] | None:
    """Of any assertion's runs, the newest first. None if DataHub will not show them."""
    runs = recent_values(catalog.connection, urn, "assertionRunEvent", RUNS_LOOKED_AT)
    return None if runs is None else [(run.get("result") or {}).get("type") for run in runs]


def properties_of(assertion: Entity) -> Mapping[str, str]:
    return assertion.aspect(_INFO).get("customProperties") or {}


def describing(
    assertion: Entity, dataset: str, *, kind: str, description: str, properties: Mapping[str, str]
) -> Upsert:
    info = {
        "type": "CUSTOM",
        "description": description,
        "source": {"type": "EXTERNAL"},
        "customAssertion": {"type": kind, "entity": dataset},
        "customProperties": dict(properties),
    }
    aspects: dict[str, Any] = {_INFO: info}
    if _PLATFORM not in assertion.aspects:
        aspects[_PLATFORM] = {"platform": "urn:li:dataPlatform:datahub"}
    return Upsert(assertion, aspects)


def with_run(upsert: Upsert, millis: int, result: str, evidence: Mapping[str, str]) -> Upsert:
    """A run with the same time replaces the earlier one, so sending it twice is harmless."""
    run = {
        "timestampMillis": millis,
        "runId": str(millis),
        "status": "COMPLETE",
        "assertionUrn": upsert.before.urn,
        "asserteeUrn": upsert.aspects[_INFO]["customAssertion"]["entity"],
        "result": {"type": result, "nativeResults": dict(evidence)},
    }
    return Upsert(upsert.before, upsert.aspects, [("assertionRunEvent", run)])
