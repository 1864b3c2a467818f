"""Whether a dataset holds rows of its own, or only passes on those of its upstreams.

What holds rows can be where a load got stuck. So a subtype that is not known, or that can be either
(a Tableau data source is an extract or a live connection), is taken to hold them.
"""

from datahub_freshness_action.catalog.read.entities import Entity, Selection
from datahub_freshness_action.catalog.read.identity import is_model

SELECTION: Selection = {
    "dataset": {
        "subTypes": ["typeNames"],
        "viewProperties": ["materialized"],
        "datasetProperties": ["customProperties"],
    }
}
_PASSING_ON = {
    # In databases
    *("view", "calculation view", "metric view", "semantic view", "snowflake stream"),
    # Queries and semantic layers of BI tools
    *("analytic model", "cube", "custom sql", "explore", "grafana dataset", "live data model"),
    *("metabase model", "semantic model", "semantic model dataset", "sigma data model element"),
    *("sigma dataset", "virtual connection table", "worksheet"),
    # Definitions, pointers and code
    *("connection", "google sheets named range", "index template", "notebook", "schema"),
}
# Connectors may call these a view as well, and write `materialized: false`.
_MATERIALIZED = {
    *("continuous aggregate", "dynamic table", "indexed view", "projections", "streaming table"),
}
# Unity Catalog, Hive, ClickHouse and TimescaleDB say it only in a custom property.
_MATERIALIZED_PROPERTIES = {
    "table_type": "materialized_view",
    "engine": "materializedview",
    "materialized": "true",
}


def holds_rows(dataset: Entity) -> bool:
    if is_model(dataset.urn):
        return False
    kinds = {kind.lower() for kind in dataset.aspect("subTypes").get("typeNames", ())}
    passes_on = not kinds.isdisjoint(_PASSING_ON) if kinds else "viewProperties" in dataset.aspects
    return not passes_on or _is_materialized(dataset, kinds)


def is_seed(node: Entity) -> bool:
    """A file in a dbt project, which changes only when someone edits it."""
    return is_model(node.urn) and "Seed" in node.aspect("subTypes").get("typeNames", ())


def _is_materialized(view: Entity, kinds: set[str]) -> bool:
    custom = view.aspect("datasetProperties").get("customProperties") or {}
    return (
        bool(view.aspect("viewProperties").get("materialized"))
        or any(kind in _MATERIALIZED or kind.startswith("materiali") for kind in kinds)
        or any(custom.get(k, "").lower() == v for k, v in _MATERIALIZED_PROPERTIES.items())
    )
