"""Finds the dataset that a table's name in a sentence means."""

import re
from collections.abc import Iterable

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.errors import CatalogUnavailable
from datahub_freshness_action.catalog.read.search import datasets_matching
from datahub_freshness_action.claims.decide.refuting.evidence import NamedTable, TableSchema
from datahub_freshness_action.claims.decide.refuting.names import (
    is_like,
    is_named,
    noun_of,
    plain_name,
)
from datahub_freshness_action.claims.trial.datasets import DatasetReader
from datahub_freshness_action.common.urns import dataset_urn, parse_dataset_urn

_MOST_HITS = 200
_NAME = re.compile(r"[\w$.-]{1,200}")


def beside(urn: str, said: str) -> list[str]:
    """The URNs that a table of this name would have, in the same schema as far as it says."""
    dataset, plain = parse_dataset_urn(urn), plain_name(said)
    if dataset is None or not _NAME.fullmatch(plain):
        return []
    start = dataset.name.split(".")[: -len(plain.split("."))]
    spellings = dict.fromkeys([said if _NAME.fullmatch(said) else plain, plain, plain.upper()])
    return [dataset_urn(dataset.platform, ".".join([*start, s]), dataset.env) for s in spellings]


def table_at_hand(
    reader: DatasetReader, schema: TableSchema, said: str, neighbours: list[str]
) -> NamedTable | None:
    """One that a declared foreign key refers to, or else one of those `beside` the dataset."""
    targets = _names(sorted({urn for _, urn in schema.foreign_keys}))
    declared = _live(reader, [urn for urn, name in targets.items() if is_named(name, said)])
    fitting = declared or _live(reader, neighbours)[:1]
    return NamedTable(fitting) if fitting else None


def table_found(catalog: Catalog, reader: DatasetReader, urn: str, said: str) -> NamedTable:
    """The nearest wins: one in the dataset's schema, then one in its database, then any."""
    try:
        hits, has_more = datasets_matching(
            catalog.connection, noun_of(said).removesuffix("y"), _MOST_HITS
        )
        hits += datasets_matching(catalog.connection, plain_name(said), _MOST_HITS)[0]
    except CatalogUnavailable:
        hits, has_more = [], True
    # A copy in DEV shows neither that PROD has the table nor that it lacks it.
    names = _names(hit for hit in hits if hit.endswith(urn[urn.rindex(",") :]))
    has_more |= any(is_named(name, said) for hit, name in _names(hits).items() if hit not in names)
    fitting = _live(reader, [hit for hit in names if is_named(names[hit], said)]) or _live(
        reader, [hit for hit in names if "." not in said and is_like(names[hit], said)]
    )
    for start in (urn.rpartition(".")[0] + ".", urn.partition(".")[0] + "."):
        if nearer := tuple(each for each in fitting if each.urn.startswith(start)):
            return NamedTable(nearer)
    return NamedTable(fitting, is_search_complete=not has_more, is_remote=True)


def _names(urns: Iterable[str]) -> dict[str, str]:
    return {urn: dataset.name for urn in urns if (dataset := parse_dataset_urn(urn))}


def _live(reader: DatasetReader, urns: list[str]) -> tuple[TableSchema, ...]:
    """A dbt node and its table count once."""
    datasets = reader.read(urns).values()
    return tuple({d.schema.urn: d.schema for d in datasets if d.entity.is_live}.values())
