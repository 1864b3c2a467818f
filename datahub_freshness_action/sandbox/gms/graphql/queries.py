"""GraphQL's view of the stored entities, and its searches."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from datahub_freshness_action.common.urns import entity_id, entity_type
from datahub_freshness_action.sandbox.gms import model
from datahub_freshness_action.sandbox.gms.errors import NotModelled
from datahub_freshness_action.sandbox.gms.filters import Criterion, Filter, parse_filter
from datahub_freshness_action.sandbox.gms.index import EdgeSearch, End, EntitySearch, Index
from datahub_freshness_action.sandbox.gms.model import Json
from datahub_freshness_action.sandbox.gms.store import AspectStore

_MOST = 10_000
_TYPE_NAMES = {"corpuser": "CorpUser", "structuredProperty": "StructuredPropertyEntity"}
# By entity type, the aspect that GraphQL calls `properties`.
_PROPERTIES = {
    "chart": "chartInfo",
    "container": "containerProperties",
    "corpGroup": "corpGroupInfo",
    "corpuser": "corpUserInfo",
    "dashboard": "dashboardInfo",
    "dataJob": "dataJobInfo",
    "dataset": "datasetProperties",
    "document": "documentInfo",
    "domain": "domainProperties",
    "glossaryNode": "glossaryNodeInfo",
    "glossaryTerm": "glossaryTermInfo",
    "ownershipType": "ownershipTypeInfo",
    "tag": "tagProperties",
}


def _type_name(kind: str) -> str:
    return _TYPE_NAMES.get(kind, kind[:1].upper() + kind[1:])


def _type_symbol(kind: str) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "_", _type_name(kind).removesuffix("Entity")).upper()


class Queries:
    def __init__(self, store: AspectStore, index: Index, actor: str) -> None:
        self._store = store
        self._index = index
        self._actor = actor

    def root(self) -> Json:
        return {
            "entity": lambda given: self.entity(given["urn"]),
            "entities": lambda given: [
                self.entity(urn) if self._store.exists(urn) else None for urn in given["urns"]
            ],
            "globalViewsSettings": None,
            "listOwnershipTypes": self._ownership_types,
            # The sandbox's users exist by having a token.
            "me": lambda _: {"corpUser": self.entity(self._actor) | {"exists": True}},
            "searchAcrossEntities": lambda given: self._search(given["input"]),
            "searchAcrossLineage": lambda given: self._lineage(given["input"]),
        }

    def entity(self, urn: str) -> Json:
        """As in DataHub, one that does not exist still has what its URN spells."""
        kind, key, aspect = entity_type(urn), model.key_of(urn), partial(self._store.value, urn)
        editable = aspect(f"editable{_type_name(kind)}Properties")
        properties = _properties(aspect(_PROPERTIES.get(kind, "")))
        if properties and kind == "dataset":
            properties.setdefault("name", key["name"])
        return {
            **key,
            **self._labels({name: aspect(name) for name in ("globalTags", "glossaryTerms")}),
            "__typename": _type_name(kind),
            "urn": urn,
            "type": _type_symbol(kind),
            "exists": self._store.exists(urn),
            "platform": self._link(key.get("platform")),
            "name": key.get("name") or entity_id(urn),
            "properties": properties,
            "info": properties,
            "editableProperties": editable or None,
            "subTypes": aspect("subTypes") or None,
            "viewProperties": lambda _: _view(aspect("viewProperties")),
            "definition": lambda _: _definition(aspect("propertyDefinition")),
            "domain": lambda _: self._domain(aspect("domains")),
            "ownership": lambda _: self._ownership(aspect("ownership")),
            "structuredProperties": lambda _: self.property_values(urn),
            "schemaMetadata": lambda _: self._schema(aspect("schemaMetadata"), "fields"),
            "editableSchemaMetadata": lambda _: self._schema(
                aspect("editableSchemaMetadata"), "editableSchemaFieldInfo"
            ),
        }

    def property_values(self, urn: str) -> Json:
        entries = [
            {
                "structuredProperty": self._link(entry["propertyUrn"]),
                "values": [
                    {"__typename": "StringValue", "stringValue": each["string"]}
                    if "string" in each
                    else {"__typename": "NumberValue", "numberValue": each["double"]}
                    for each in entry["values"]
                ],
            }
            for entry in self._store.value(urn, "structuredProperties").get("properties", ())
        ]
        return {"properties": entries}

    def _link(self, urn: str | None) -> Any:
        return (lambda _: self.entity(urn)) if urn else None

    def _labels(self, holder: Json) -> Json:
        tags = model.values_at(holder, "globalTags.tags.tag")
        terms = model.values_at(holder, "glossaryTerms.terms.urn")
        return {
            "tags": {"tags": [{"tag": self._link(each)} for each in tags]} if tags else None,
            "glossaryTerms": {"terms": [{"term": self._link(t)} for t in terms]} if terms else None,
        }

    def _schema(self, aspect: Json, array: str) -> Json | None:
        fields = [each | self._labels(each) for each in aspect.get(array, ())]
        return {"name": aspect.get("schemaName"), array: fields} if aspect else None

    def _domain(self, aspect: Json) -> Json | None:
        return next(({"domain": self._link(urn)} for urn in aspect.get("domains", ())), None)

    def _ownership(self, aspect: Json) -> Json | None:
        owners = [
            each
            | {"owner": self._link(each["owner"]), "ownershipType": self._link(each.get("typeUrn"))}
            for each in aspect.get("owners", ())
        ]
        return {"owners": owners} if aspect else None

    def _ownership_types(self, _: Json) -> Json:
        urns, _total = self._index.entities(
            EntitySearch(("ownershipType",), Filter(), "", include_removed=False), "", _MOST
        )
        return {"ownershipTypes": list(map(self.entity, urns))}

    def _search(self, given: Json) -> Json:
        if given.get("sortInput"):
            raise NotModelled("The sandbox does not sort a search")
        urns = self._matches(given, _filter(given))
        return _page(given, [{"entity": self._link(urn)} for urn in urns])

    def _lineage(self, given: Json) -> Json:
        if entity_type(given["urn"]) == "schemaField":
            raise NotModelled("The sandbox has no lineage between columns")
        wanted = _filter(given)
        degrees = {v for each in wanted.criteria if each.field == "degree" for v in each.values}
        others = (tuple(c for c in each if c.field != "degree") for each in wanted.clauses)
        matches = set(self._matches(given, Filter(tuple(others))))
        results = [
            {"entity": self._link(urn), "degree": degree}
            for urn, degree in self._walk(given["urn"], given["direction"] == "UPSTREAM")
            if urn in matches and (not degrees or (str(degree) if degree < 3 else "3+") in degrees)
        ]
        return _page(given, results)

    def _walk(self, start: str, is_upstream: bool) -> Iterator[tuple[str, int]]:
        seen, frontier, degree = {start}, {start}, 0
        while frontier:
            reading = self._neighbours(frontier, ("DownstreamOf", "Consumes"), is_upstream)
            writing = self._neighbours(frontier, ("Produces",), not is_upstream)
            frontier, degree = (reading | writing) - seen, degree + 1
            seen |= frontier
            yield from ((urn, degree) for urn in sorted(frontier))

    def _neighbours(self, urns: set[str], kinds: tuple[str, ...], outgoing: bool) -> set[str]:
        named = End((), Filter(((Criterion("urn", "EQUAL", frozenset(urns), negated=False),),)))
        ends = (named, End((), Filter())) if outgoing else (End((), Filter()), named)
        edges = self._index.edges(EdgeSearch(kinds, *ends), (), _MOST)
        # A run's `Consumes` and `Produces` have the names of a job's, but are not lineage.
        lineage = (edge for edge in edges if entity_type(edge.source) != "dataProcessInstance")
        return {edge.destination if outgoing else edge.source for edge in lineage}

    def _matches(self, given: Json, wanted: Filter) -> list[str]:
        text = (given.get("query") or "").removeprefix("/q ")
        urns, _ = self._index.entities(EntitySearch((), wanted, text, False), "", _MOST)
        types = given.get("types")
        return [urn for urn in urns if not types or _type_symbol(entity_type(urn)) in types]


def _filter(given: Json) -> Filter:
    """`types` repeats a filter on the entity's type."""
    clauses = parse_filter({"or": given.get("orFilters") or []}).clauses
    return Filter(tuple(tuple(c for c in each if c.field != "_entityType") for each in clauses))


def _page(given: Json, results: list[Json]) -> Json:
    start, count = given.get("start") or 0, given.get("count", 10)
    page = results[start : start + count]
    return {"start": start, "count": count, "total": len(results), "searchResults": page}


def _properties(aspect: Json) -> Json | None:
    if not aspect:
        return None
    custom = [{"key": k, "value": v} for k, v in aspect.get("customProperties", {}).items()]
    return {"description": aspect.get("definition"), **aspect, "customProperties": custom}


def _view(aspect: Json) -> Json | None:
    named = {"logic": aspect.get("viewLogic"), "language": aspect.get("viewLanguage")}
    return aspect | named if aspect else None


def _definition(aspect: Json) -> Json | None:
    if not aspect:
        return None
    urn = aspect["valueType"]
    return aspect | {
        "valueType": {"urn": urn, "info": {"qualifiedName": entity_id(urn)}},
        "entityTypes": [{"urn": each} for each in aspect["entityTypes"]],
        "allowedValues": None,
        "typeQualifier": None,
    }
