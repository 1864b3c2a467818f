"""Finds the tables that a dataset is built from: in lineage, view source and recorded queries."""

import logging
from collections.abc import Iterator

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read import identity, lineage
from datahub_freshness_action.catalog.read.entities import Selection, combined
from datahub_freshness_action.catalog.read.search import queries_about
from datahub_freshness_action.claims.decide.refuting.evidence import KnownSources
from datahub_freshness_action.claims.decide.refuting.names import is_named
from datahub_freshness_action.claims.trial.datasets import TriedDataset
from datahub_freshness_action.common.urns import parse_dataset_urn

_MOST_ANCESTORS = 1_000
_MOST_QUERIES = 50
_LONGEST_SQL = 50_000
_LINEAGE = combined(lineage.SELECTION, identity.SELECTION)
_QUERIES: Selection = {"query": {"queryProperties": ["statement", "source"]}}


def sources_of(catalog: Catalog, dataset: TriedDataset, wanted: set[str]) -> KnownSources:
    """It stops looking once it has found every name that is wanted."""

    def has_all(*groups: frozenset[str]) -> bool:
        return all(any(is_named(t, name) for g in groups for t in g) for name in wanted)

    ancestors = frozenset[str]()
    for names in _generations(catalog, dataset.table.urn):
        ancestors |= names
        if has_all(ancestors):
            return KnownSources(ancestors)
    views = (each.aspect("viewProperties") for each in (dataset.entity, *dataset.siblings))
    in_view = frozenset(
        t for each in views for t in _tables_in(each.get("viewLogic", ""), dataset)[1]
    )
    if has_all(ancestors, in_view):
        return KnownSources(ancestors, in_view)
    return KnownSources(ancestors, in_view, frozenset(_in_queries(catalog, dataset)))


def _generations(catalog: Catalog, urn: str) -> Iterator[set[str]]:
    cache = catalog.cache(_LINEAGE, lineage.RELATIONSHIPS, lambda: None)
    graph = lineage.Lineage(cache)
    seen, frontier = {urn}, {urn}
    while frontier and len(seen) <= _MOST_ANCESTORS:
        named = {u for each in graph.upstreams(sorted(frontier)).values() for u in each.urns} - seen
        seen |= named
        frontier = {each.urn for each in cache.read(sorted(named)) if each.presence != "removed"}
        yield {dataset.name for dataset in map(parse_dataset_urn, frontier) if dataset}


def _in_queries(catalog: Catalog, dataset: TriedDataset) -> Iterator[str]:
    urns = queries_about(catalog.connection, dataset.table.urn, _MOST_QUERIES)
    for query in catalog.reader.read(urns, _QUERIES).values():
        properties = query.aspect("queryProperties")
        # Anyone can save a query by hand, so only one that a connector saw is evidence.
        if query.is_live and properties.get("source") == "SYSTEM":
            written, read = _tables_in(properties.get("statement", {}).get("value", ""), dataset)
            if is_named(written, dataset.schema.name):
                yield from read


def _tables_in(sql: str, dataset: TriedDataset) -> tuple[str, set[str]]:
    """The table that a statement writes, if any, and those that it reads."""
    if not 0 < len(sql) <= _LONGEST_SQL:
        return "", set()
    # Imported late, since few trials get this far.
    import sqlglot
    from sqlglot import exp

    # It would log the statement, whose literals may be cells' values.
    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    name = parse_dataset_urn(dataset.table.urn)
    dialect = name.platform if name and sqlglot.Dialect.get(name.platform) else None
    try:
        tree = sqlglot.parse_one(sql, dialect=dialect)
    except (sqlglot.errors.SqlglotError, RecursionError):
        return "", set()
    is_write = isinstance(tree, exp.Insert | exp.Create | exp.Merge)
    target = tree.this.find(exp.Table) if is_write and tree.this else None
    aliases = {each.alias for each in tree.find_all(exp.CTE)}
    tables = (each for each in tree.find_all(exp.Table) if each is not target)
    read = {".".join(part.name for part in each.parts) for each in tables} - aliases
    return target.name if target else "", read
