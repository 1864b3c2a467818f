"""Reads what the catalog holds about the datasets that are on trial."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read.entities import Aspect, Entity, Selection
from datahub_freshness_action.catalog.read.identity import is_model, named_siblings
from datahub_freshness_action.claims.decide.refuting.evidence import KnownColumn, TableSchema
from datahub_freshness_action.claims.decide.refuting.names import column_name
from datahub_freshness_action.common.globs import Globs
from datahub_freshness_action.common.urns import (
    entity_id,
    entity_type,
    field_urn,
    parse_dataset_urn,
)
from datahub_freshness_action.databases.counts.questions import ColumnTypes, Family, family_of

LABEL_NAMES: Selection = {
    "tag": {"tagProperties": ["name"]},
    "glossaryTerm": {"glossaryTermInfo": ["name"]},
}
_SELECTION: Selection = {
    "dataset": {
        "schemaMetadata": ["fields", "primaryKeys", "foreignKeys"],
        "editableSchemaMetadata": ["editableSchemaFieldInfo"],
        "siblings": ["siblings"],
        "upstreamLineage": ["upstreams"],
        "globalTags": None,
        "glossaryTerms": ["terms"],
        "structuredProperties": None,
        "viewProperties": ["viewLogic"],
    },
    "schemaField": {"globalTags": None, "glossaryTerms": ["terms"]},
    **LABEL_NAMES,
}
_STRUCT = re.compile(r"\b(?:struct|tuple|row)[(<]", re.IGNORECASE)
_FIELD = re.compile(r'[(<,]\s*["`]?(\w+)["`]?[ :]')
_FAMILIES: dict[str, Family] = {
    "BooleanType": "boolean",
    "NumberType": "number",
    "StringType": "text",
    "EnumType": "text",
    "DateType": "date",
}


@dataclass(frozen=True)
class TriedDataset:
    entity: Entity
    table: Entity
    """That which holds the rows: the dataset itself, or a dbt node's sibling."""
    siblings: Sequence[Entity]
    schema: TableSchema


def with_columns(schema: TableSchema, types: ColumnTypes) -> TableSchema:
    """For a dataset of which the catalog lists no columns."""
    columns = tuple(KnownColumn(n, family_of(kind), _has_scale(kind)) for n, kind in types.items())
    return replace(schema, columns=columns)


def with_current_types(schema: TableSchema, types: ColumnTypes) -> TableSchema:
    """A column's type may have been altered since it was ingested."""
    table = with_columns(schema, types)
    columns = (
        each._replace(family=now.family)
        if (now := table.column(each.name)) and now.family != "other"
        else each
        for each in schema.columns
    )
    return replace(schema, columns=tuple(columns))


def fields_in(types: ColumnTypes) -> set[str]:
    """In lower case, the names inside types such as `STRUCT(city VARCHAR)`."""
    structs = (each.lower() for each in types.values() if _STRUCT.search(each))
    return {name for each in structs for name in _FIELD.findall(each)}


class DatasetReader:
    """Serves one call of the judge, and reads nothing twice."""

    def __init__(self, catalog: Catalog, sensitive: Globs) -> None:
        self._catalog, self._sensitive = catalog, sensitive
        self._entities: dict[str, Entity] = {}
        self._field_entities: dict[str, list[tuple[str, Entity]]] = {}
        """By dataset, the columns that have entities of their own. Few do."""

    def read(self, urns: Iterable[str]) -> dict[str, TriedDataset]:
        entities = self._load(urns)
        siblings = self._load(urn for each in entities for urn in named_siblings(each))
        datasets = [*entities, *siblings]
        self._load_fields(datasets)
        self._load(urn for each in datasets for _, urns in self._labels(each) for urn in urns)
        return {each.urn: self._dataset(each) for each in entities}

    def names_of(self, label: str) -> list[str]:
        """The id of a tag or a term, and its name. The id may be a UUID, or an earlier name."""
        [entity] = self._load([label])
        return [entity_id(label), *(a["name"] for a in entity.aspects.values() if "name" in a)]

    def _load(self, urns: Iterable[str]) -> list[Entity]:
        wanted = list(dict.fromkeys(urns))
        unread = (urn for urn in wanted if urn not in self._entities)
        self._entities |= self._catalog.reader.read(unread, _SELECTION)
        return [self._entities[urn] for urn in wanted]

    def _load_fields(self, datasets: Iterable[Entity]) -> None:
        wanted = {e.urn: _field_urns(e) for e in datasets if e.urn not in self._field_entities}
        urns = (urn for fields in wanted.values() for urn in fields)
        found = self._catalog.reader.read(urns, _SELECTION, denied_together=True)
        for dataset, fields in wanted.items():
            self._field_entities[dataset] = [
                (name, found[urn])
                for urn, name in fields.items()
                if found[urn].presence != "absent"
            ]

    def _labels(self, dataset: Entity) -> Iterator[tuple[str | None, list[str]]]:
        """The URNs of the tags and terms, by column in lower case. None is the whole dataset."""
        yield None, _labels_in(dataset.aspects)
        for field in _fields(dataset):
            yield column_name(field["fieldPath"]).lower(), _labels_in(field)
        for name, entity in self._field_entities[dataset.urn]:
            yield name, _labels_in(entity.aspects)

    def _marked(self, dataset: Entity) -> set[str | None]:
        """A column whose entity DataHub would not show may carry the mark."""
        hidden = {
            name for name, each in self._field_entities[dataset.urn] if each.presence == "unknown"
        }
        labelled = self._labels(dataset)
        return {name for name, urns in labelled if any(map(self._is_sensitive, urns))} | hidden

    def _dataset(self, entity: Entity) -> TriedDataset:
        named = [self._entities[urn] for urn in named_siblings(entity)]
        siblings = [each for each in named if each.is_live]
        tables = [each for each in siblings if not is_model(each.urn)]
        table = tables[0] if is_model(entity.urn) and tables else entity
        marked = {column for each in (entity, *siblings) for column in self._marked(each)}
        schemas = [each.aspect("schemaMetadata") for each in (entity, table)]
        fields = [(column_name(f["fieldPath"]), f) for s in schemas for f in s.get("fields", ())]
        # The table's own names and types win. A dbt node lists only what was documented.
        documented, own = map(_columns, schemas)
        taken = {each.name.lower() for each in own}
        columns = (*own, *(each for each in documented if each.name.lower() not in taken))
        keys = schemas[1].get("primaryKeys") or [n for n, f in fields if f.get("isPartOfKey")]
        name = parse_dataset_urn(table.urn)
        schema = TableSchema(
            table.urn,
            name.name.rpartition(".")[2] if name else "",
            columns,
            enforces_types=not name or name.platform != "sqlite",
            may_be_partial=is_model(table.urn),
            # A sibling that DataHub would not show may carry the mark.
            is_sensitive=None in marked or any(each.presence == "unknown" for each in named),
            sensitive_columns=frozenset(filter(None, marked)),
            primary_key=tuple(dict.fromkeys(map(column_name, keys))),
            foreign_keys=frozenset(_foreign_keys(schemas[1])),
        )
        return TriedDataset(entity, table, siblings, schema)

    def _is_sensitive(self, label: str) -> bool:
        is_hidden = label in self._entities and self._entities[label].presence == "unknown"
        return is_hidden or any(
            self._sensitive.match(each.lower()) for each in self.names_of(label)
        )


def _fields(dataset: Entity) -> list[Aspect]:
    return [
        *dataset.aspect("schemaMetadata").get("fields", ()),
        *dataset.aspect("editableSchemaMetadata").get("editableSchemaFieldInfo", ()),
    ]


def _field_urns(dataset: Entity) -> dict[str, str]:
    """With each column in lower case. To DataHub, a plain path is an annotated one's alias."""
    names = {each["fieldPath"]: column_name(each["fieldPath"]) for each in _fields(dataset)}
    return {
        urn: name.lower()
        for path, name in names.items()
        for spelling in {path, name}
        if name and (urn := field_urn(dataset.urn, spelling))
    }


def _labels_in(holder: Aspect) -> list[str]:
    tags = [each["tag"] for each in holder.get("globalTags", {}).get("tags", ())]
    return tags + [each["urn"] for each in holder.get("glossaryTerms", {}).get("terms", ())]


def _columns(schema: Aspect) -> list[KnownColumn]:
    columns: dict[str, KnownColumn] = {}
    for field in schema.get("fields", ()):
        name = column_name(field["fieldPath"])
        column = KnownColumn(name, _family(field), _has_scale(field.get("nativeDataType", "")))
        # A union's branches share a name, and so may a topic's key and its value.
        is_mixed = columns.get(name, column).family != column.family
        columns[name] = KnownColumn(name, "other") if is_mixed else column
    return [column for name, column in columns.items() if name]


def _has_scale(type_name: str) -> bool:
    return bool(re.search(r"\(\d+, ?[1-9]\d*\)", type_name))


def _family(field: dict[str, Any]) -> Family:
    """The native type says more, since DataHub has one type for all numbers."""
    if (native := family_of(field.get("nativeDataType", ""))) != "other":
        return native
    kind = next(iter(field.get("type", {}).get("type", {})), "")
    return _FAMILIES.get(kind.rpartition(".")[2], "other")


def _foreign_keys(schema: Aspect) -> Iterator[tuple[str, str]]:
    for key in schema.get("foreignKeys", ()):
        for urn in key.get("sourceFields", ()):
            if entity_type(urn) == "schemaField":
                path = urn.removesuffix(")").rpartition(",")[2]
                yield column_name(path).lower(), key.get("foreignDataset", "")
