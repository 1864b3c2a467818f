"""Which table a dbt source's freshness assertion is about.

Older dbt connectors name the table with dbt's platform instance in place of the warehouse's. The
source's own node has that same name, and carries the assertion's `dbt_unique_id`. Its table is the
one that is meant.
"""

from collections.abc import Iterable, Sequence

from datahub_freshness_action.catalog.read import aspects
from datahub_freshness_action.catalog.read.entities import Aspect, Entity
from datahub_freshness_action.catalog.read.identity import named_siblings
from datahub_freshness_action.catalog.read.spellings import lower_cased
from datahub_freshness_action.common.urns import dataset_urn, is_dbt, parse_dataset_urn


def source_id(aspect: Aspect) -> str | None:
    """From a node's properties or an assertion's info. None unless it is about a source."""
    unique_id = (aspect.get("customProperties") or {}).get("dbt_unique_id", "")
    return unique_id if unique_id.startswith("source.") else None


def source_nodes(assertion_info: Aspect) -> list[str]:
    """The URN that the assertion's source has, if the assertion is from such a connector."""
    if not source_id(assertion_info):
        return []
    return [_on("dbt", urn) for urn in aspects.asserted_datasets(assertion_info)]


def source_tables(node: Entity) -> list[str]:
    """A source is downstream of its table, whether or not DataHub has made them siblings."""
    if not (is_dbt(node.urn) and node.is_live and source_id(node.aspect("datasetProperties"))):
        return []
    named = [*named_siblings(node), *aspects.upstream_datasets(node.aspect("upstreamLineage"))]
    return [urn for urn in dict.fromkeys(named) if not is_dbt(urn)]


def without_instance(table: str, instance: str | None) -> list[str]:
    """How such an assertion names the table, where dbt has no platform instance."""
    if not (instance or table.count(".") > 2) or not (dataset := parse_dataset_urn(table)):
        return []
    name = dataset.name[len(instance) + 1 :] if instance else dataset.name.partition(".")[2]
    urn = dataset_urn(dataset.platform, name, dataset.env)
    return [urn, *lower_cased(urn)]


def as_its_nodes(table: str, aliases: Sequence[str]) -> list[str]:
    """How such an assertion names the table, where its dbt node is known."""
    nodes = [urn for urn in aliases if is_dbt(urn) and urn != table]
    if not nodes or not (dataset := parse_dataset_urn(table)):
        return []
    urns = [_on(dataset.platform, node) for node in nodes]
    return [each for urn in urns for each in (urn, *lower_cased(urn))]


def tables_meant(assertion_info: Aspect, nodes: Iterable[Entity]) -> list[str]:
    """Those of the assertion's source, if it is among the nodes, or else those that it names."""
    names = [urn.lower() for urn in source_nodes(assertion_info)]
    return [
        table
        for node in nodes
        if node.urn.lower() in names
        and source_id(node.aspect("datasetProperties")) == source_id(assertion_info)
        for table in source_tables(node)
    ] or aspects.asserted_datasets(assertion_info)


def _on(platform: str, urn: str) -> str:
    """Leaves the name as it was encoded."""
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{urn.partition(',')[2]}"
