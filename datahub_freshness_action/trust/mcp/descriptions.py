"""What the catalog says a dataset holds, as DataHub's UI shows it, with the verdicts of claims."""

from collections.abc import Sequence
from typing import NamedTuple

from datahub_freshness_action.catalog.read.entities import Aspect, Entity
from datahub_freshness_action.claims.api import (
    column_name,
    description_verdicts,
    shown_descriptions,
)
from datahub_freshness_action.common.urns import is_dbt


class Text(NamedTuple):
    words: str
    is_contradicted: bool


class ColumnText(NamedTuple):
    name: str
    type: str
    text: Text | None


class DatasetText(NamedTuple):
    text: Text | None
    columns: list[ColumnText]


def description_of(dataset: Entity, siblings: Sequence[Entity]) -> DatasetText:
    """A table and its dbt node fill each other's gaps.

    dbt copies its texts to the table, so one that is contradicted on any sibling is so on all.
    """
    sources = [dataset, *(each for each in siblings if is_dbt(each.urn) != is_dbt(dataset.urn))]
    false = {
        (_key(path), shown_descriptions(each)[path].strip())
        for each in (dataset, *siblings)
        for path, verdict in description_verdicts(each).items()
        if verdict == "CONTRADICTED"
    }
    texts = {
        _key(path): Text(words, (_key(path), words.strip()) in false)
        for each in reversed(sources)
        for path, words in shown_descriptions(each).items()
    }
    schemas = (each.aspect("schemaMetadata").get("fields") for each in sources)
    columns: dict[str, ColumnText] = {}
    for field in next(filter(None, schemas), ()):
        # Each member of a union has a path of its own, and all have one name.
        if name := column_name(path := field["fieldPath"]):
            columns.setdefault(name, ColumnText(name, _type(field), texts.get(_key(path))))
    return DatasetText(texts.get(None), list(columns.values()))


def _key(path: str | None) -> str | None:
    """Siblings, and edits, spell one column's path in different ways."""
    return path and column_name(path).lower()


def _type(field: Aspect) -> str:
    """The database's name for it or, failing that, DataHub's."""
    union = (field.get("type") or {}).get("type") or {}
    general = next(iter(union), "").rpartition(".")[2].removesuffix("Type").lower()
    return str(field.get("nativeDataType") or general)
