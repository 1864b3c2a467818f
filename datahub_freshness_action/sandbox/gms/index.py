"""What DataHub serves from its search engine, which lags behind the primary store."""

import re
import time
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from threading import RLock
from typing import NamedTuple

from datahub_freshness_action.common.urns import entity_id, entity_type
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.sandbox.gms import model
from datahub_freshness_action.sandbox.gms.errors import NotModelled
from datahub_freshness_action.sandbox.gms.filters import Filter, as_term
from datahub_freshness_action.sandbox.gms.model import Json, values_at
from datahub_freshness_action.sandbox.gms.rows import LogEntry, Row, encoded

_ASSERTION_KINDS = ("freshness", "volume", "sql", "field", "schema", "custom")
# For each aspect, its relationships and where their destinations are.
_RELATIONSHIPS = {
    "upstreamLineage": {"DownstreamOf": ["upstreams.dataset"]},
    "dataJobInputOutput": {
        "Consumes": ["inputDatasets", "inputDatasetEdges.destinationUrn"],
        "Produces": ["outputDatasets", "outputDatasetEdges.destinationUrn"],
        "DownstreamOf": ["inputDatajobs", "inputDatajobEdges.destinationUrn"],
    },
    "dataProcessInstanceInput": {
        "Consumes": ["inputs"],
        "DataProcessInstanceConsumes": ["inputEdges.destinationUrn"],
    },
    "dataProcessInstanceOutput": {
        "Produces": ["outputs"],
        "DataProcessInstanceProduces": ["outputEdges.destinationUrn"],
    },
    "dataProcessInstanceRelationships": {
        "InstanceOf": ["parentTemplate"],
        "ChildOf": ["parentInstance"],
        "UpstreamOf": ["upstreamInstances"],
    },
    "chartInfo": {"Consumes": ["inputs.string", "inputEdges.destinationUrn"]},
    "dashboardInfo": {
        "Consumes": ["datasets", "datasetEdges.destinationUrn"],
        "Contains": ["charts", "chartEdges.destinationUrn"],
    },
    "globalTags": {"TaggedWith": ["tags.tag"]},
    "schemaMetadata": {"SchemaFieldTaggedWith": ["fields.globalTags.tags.tag"]},
    "editableSchemaMetadata": {
        "EditableSchemaFieldTaggedWith": ["editableSchemaFieldInfo.globalTags.tags.tag"]
    },
    "assertionInfo": {
        "Asserts": [
            "datasetAssertion.dataset",
            *(f"{kind}Assertion.entity" for kind in _ASSERTION_KINDS),
        ]
    },
    "dataContractProperties": {"ContractFor": ["entity"]},
    "siblings": {"SiblingOf": ["siblings"]},
    "incidentInfo": {"IncidentOn": ["entities"]},
}
_KNOWN_RELATIONSHIPS = {name for names in _RELATIONSHIPS.values() for name in names}

PROPERTY_FIELD = "structuredProperties."
_LARGEST_TOTAL = 10_000
# For each aspect, its search fields and where their values are.
_FIELDS = {
    "status": {"removed": "removed"},
    "globalTags": {"tags": "tags.tag"},
    "glossaryTerms": {"glossaryTerms": "terms.urn"},
    "domains": {"domains": "domains"},
    "ownership": {"owners": "owners.owner"},
    "container": {"container": "container"},
    "subTypes": {"typeNames": "typeNames"},
    "siblings": {"siblings": "siblings"},
    "dataPlatformInstance": {"platform": "platform", "platformInstance": "instance"},
    "datasetKey": {"id": "name", "origin": "origin", "platform": "platform"},
    "datasetProperties": {"name": "name", "description": "description"},
    "editableDatasetProperties": {"editedName": "name", "editedDescription": "description"},
    "schemaMetadata": {"fieldPaths": "fields.fieldPath", "fieldDescriptions": "fields.description"},
    "editableSchemaMetadata": {"editedFieldDescriptions": "editableSchemaFieldInfo.description"},
    "domainProperties": {"name": "name", "parentDomain": "parentDomain"},
    "propertyDefinition": {"qualifiedName": "qualifiedName"},
    "incidentInfo": {"entities": "entities", "state": "status.state", "type": "type"},
    "dataProcessInstanceInput": {"inputs": "inputs"},
    "dataProcessInstanceOutput": {"outputs": "outputs"},
    "querySubjects": {"entities": "subjects.entity"},
    "platformResourceInfo": {
        "resourceType": "resourceType",
        "primaryKey": "primaryKey",
        "secondaryKeys": "secondaryKeys",
    },
}
_KNOWN_FIELDS = {"urn", *(field for fields in _FIELDS.values() for field in fields)}
# Those of them that DataHub's model has a text query look in.
_TEXT_FIELDS = (
    "name",
    "description",
    "editedName",
    "editedDescription",
    "fieldPaths",
    "fieldDescriptions",
    "editedFieldDescriptions",
)

_Fields = dict[str, tuple[str, ...]]

_IDENTITY_FIELDS = ("messageId", "eventGranularity", "partitionSpec")

_Series = dict[tuple[int, bytes], Row]
"""Values by time and identity, so that sending one again overwrites it."""


class IndexedEdge(NamedTuple):
    source: str
    relationship: str
    destination: str


class End(NamedTuple):
    """What one end of an edge has to be."""

    entity_types: tuple[str, ...]
    filter: Filter

    def accepts(self, urn: str) -> bool:
        right_type = not self.entity_types or entity_type(urn) in self.entity_types
        return right_type and self.filter.accepts(lambda _: (urn,))

    def named_urns(self) -> set[str]:
        return {urn for criterion in self.filter.criteria for urn in criterion.values}


class EdgeSearch(NamedTuple):
    relationships: tuple[str, ...]
    source: End
    destination: End


class GraphIndex:
    """Edges as the aspects declare them, whether or not the other end exists."""

    def __init__(self) -> None:
        self._outgoing: defaultdict[str, set[IndexedEdge]] = defaultdict(set)
        self._incoming: defaultdict[str, set[IndexedEdge]] = defaultdict(set)
        # Kept from page to page, or a scroll over a wide fan-out would be quadratic.
        self._latest: tuple[EdgeSearch, list[IndexedEdge]] | None = None

    def apply(self, change: Change) -> None:
        if not (relationships := _RELATIONSHIPS.get(change.aspect_name)):
            return
        self._unlink(e for e in self._outgoing[change.urn] if e.relationship in relationships)
        value = change.value()
        for relationship, paths in relationships.items():
            for destination in (urn for path in paths for urn in values_at(value, path)):
                edge = IndexedEdge(change.urn, relationship, destination)
                self._outgoing[edge.source].add(edge)
                self._incoming[edge.destination].add(edge)

    def remove(self, urn: str) -> None:
        self._unlink(self._outgoing.pop(urn, set()) | self._incoming.pop(urn, set()))

    def page(self, search: EdgeSearch, after: tuple[str, ...], count: int) -> list[IndexedEdge]:
        if self._latest is None or self._latest[0] != search:
            _check_edge_search(search)
            self._latest = search, sorted(self._matches(search))
        edges = self._latest[1]
        start = bisect_right(edges, after)
        return edges[start : start + count]

    def _matches(self, search: EdgeSearch) -> Iterable[IndexedEdge]:
        if urns := search.destination.named_urns():
            side = self._incoming
        else:
            side, urns = self._outgoing, search.source.named_urns() or set(self._outgoing)
        return (
            edge
            for urn in urns
            for edge in side.get(urn, ())
            if (not search.relationships or edge.relationship in search.relationships)
            and search.source.accepts(edge.source)
            and search.destination.accepts(edge.destination)
        )

    def _unlink(self, edges: Iterable[IndexedEdge]) -> None:
        self._latest = None
        for edge in list(edges):
            self._outgoing[edge.source].discard(edge)
            self._incoming[edge.destination].discard(edge)


def _check_edge_search(search: EdgeSearch) -> None:
    if unknown := set(search.relationships) - _KNOWN_RELATIONSHIPS:
        raise NotModelled(f"The sandbox does not index the relationship {min(unknown)}")
    for criterion in search.source.filter.criteria + search.destination.filter.criteria:
        if (criterion.field, criterion.condition, criterion.negated) != ("urn", "EQUAL", False):
            raise NotModelled("The ends of a relationship can be filtered by urn and EQUAL only")


class EntitySearch(NamedTuple):
    entity_types: tuple[str, ...]
    filter: Filter
    text: str
    include_removed: bool


class SearchIndex:
    """A few fields of each entity, and a walk over them in URN order."""

    def __init__(self) -> None:
        self._urns: list[str] = []
        self._documents: dict[str, dict[str, _Fields]] = {}
        self._totals: dict[EntitySearch, int] = {}

    def apply(self, change: Change) -> None:
        self._totals.clear()
        if change.urn not in self._documents:
            insort(self._urns, change.urn)
            self._documents[change.urn] = {}
        if change.aspect_name == "structuredProperties":
            self._documents[change.urn][change.aspect_name] = _property_fields(change.value())
        elif paths := _FIELDS.get(change.aspect_name):
            value = change.value()
            self._documents[change.urn][change.aspect_name] = {
                field: tuple(map(as_term, values_at(value, path))) for field, path in paths.items()
            }

    def remove(self, urn: str) -> None:
        self._totals.clear()
        if self._documents.pop(urn, None) is not None:
            del self._urns[bisect_left(self._urns, urn)]

    def page(self, search: EntitySearch, after: str, count: int) -> tuple[list[str], int]:
        """The next hits, and a total that stops counting at 10,000, as the search engine's does."""
        for field in (criterion.field for criterion in search.filter.criteria):
            if field not in _KNOWN_FIELDS and not field.startswith(PROPERTY_FIELD):
                known = ", ".join(sorted(_KNOWN_FIELDS))
                raise NotModelled(f"The sandbox does not index {field}. It has: {known}")
        if search not in self._totals:
            self._totals[search] = len(list(islice(self._hits(search, ""), _LARGEST_TOTAL)))
        return list(islice(self._hits(search, after), count)), self._totals[search]

    def _hits(self, search: EntitySearch, after: str) -> Iterator[str]:
        query = [[*map(_stems, each.split(" AND "))] for each in search.text.split(" OR ")]
        # A filter on `removed` takes the place of the default one.
        include_removed = search.include_removed or any(
            criterion.field == "removed" for criterion in search.filter.criteria
        )
        for urn in self._walk(search.entity_types, after):
            if (
                (include_removed or "true" not in self._values(urn, "removed"))
                and search.filter.accepts(partial(self._values, urn))
                and (not search.text or self._matches(urn, query))
            ):
                yield urn

    def _walk(self, entity_types: Sequence[str], after: str) -> Iterator[str]:
        for prefix in sorted({f"urn:li:{kind}:" for kind in entity_types}) or [""]:
            for position in range(bisect_right(self._urns, max(prefix, after)), len(self._urns)):
                if not self._urns[position].startswith(prefix):
                    break
                yield self._urns[position]

    def _values(self, urn: str, field: str) -> Sequence[str]:
        if field == "urn":
            return (urn,)
        return [
            value for fields in self._documents[urn].values() for value in fields.get(field, ())
        ]

    def _matches(self, urn: str, query: list[list[list[str]]]) -> bool:
        """An OR of ANDs. As in Lucene, words with no operator between them must share a field."""
        texts = [entity_id(urn), *(" ".join(self._values(urn, field)) for field in _TEXT_FIELDS)]
        texts = [text.lower() for text in texts]

        def is_held(words: list[str]) -> bool:
            return any(all(word in text for word in words) for text in texts)

        return any(all(map(is_held, clauses)) for clauses in query)


def _stems(text: str) -> list[str]:
    """The search engine stems words. Here only a plural's `s` is dropped."""
    return [re.sub(r"(?<=...)s$", "", word) for word in re.findall(r"[^\W_]+", text.lower())]


def _property_fields(aspect: Json) -> _Fields:
    return {
        PROPERTY_FIELD + entity_id(entry["propertyUrn"]): tuple(
            as_term(value) for member in entry["values"] for value in member.values()
        )
        for entry in aspect.get("properties", [])
    }


class Index:
    """Takes in each change `lag` seconds after it was announced."""

    def __init__(self, lag: float) -> None:
        self.lag = lag
        self._lock = RLock()
        self._frozen = False
        self._pending: deque[tuple[float, LogEntry]] = deque()
        self._search = SearchIndex()
        self._graph = GraphIndex()
        self._timeseries: dict[str, dict[str, _Series]] = {}

    def freeze(self) -> None:
        """Take in nothing more until `catch_up`."""
        with self._lock:
            self._advance()
            self._frozen = True

    def catch_up(self) -> None:
        """Take in every change so far, and end a freeze."""
        with self._lock:
            self._frozen = False
            while self._pending:
                self._apply(self._pending.popleft()[1])

    def submit(self, entry: LogEntry) -> None:
        with self._lock:
            self._pending.append((time.monotonic() + self.lag, entry))
            self._advance()

    def entities(self, search: EntitySearch, after: str, count: int) -> tuple[list[str], int]:
        with self._lock:
            self._advance()
            return self._search.page(search, after, count)

    def edges(self, search: EdgeSearch, after: tuple[str, ...], count: int) -> list[IndexedEdge]:
        with self._lock:
            self._advance()
            return self._graph.page(search, after, count)

    def timeseries(self, urn: str, aspect_name: str) -> list[Row]:
        """Newest first, by each value's own timestamp."""
        with self._lock:
            self._advance()
            series = self._timeseries.get(urn, {}).get(aspect_name, {})
            return [series[key] for key in sorted(series, reverse=True)]

    def _advance(self) -> None:
        now = time.monotonic()
        while not self._frozen and self._pending and self._pending[0][0] <= now:
            self._apply(self._pending.popleft()[1])

    def _apply(self, entry: LogEntry) -> None:
        change = entry.change
        if _is_hard_delete(change):
            self._search.remove(change.urn)
            self._graph.remove(change.urn)
            self._timeseries.pop(change.urn, None)
        elif model.is_timeseries(change.aspect_name):
            value = change.value()
            identity = encoded([value.get(field) for field in _IDENTITY_FIELDS])
            series = self._timeseries.setdefault(change.urn, {}).setdefault(change.aspect_name, {})
            row = Row(encoded(value), entry.system_metadata or {}, entry.created)
            series[value["timestampMillis"], identity] = row
        else:
            self._search.apply(change)
            self._graph.apply(change)


def _is_hard_delete(change: Change) -> bool:
    is_key = change.aspect_name == model.key_aspect(change.entity_type)
    return is_key and change.change_type == "DELETE"
