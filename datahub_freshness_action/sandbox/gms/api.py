"""The endpoints of GMS that the sandbox serves, in their wire formats."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice

from datahub_freshness_action.common.urns import entity_id, entity_type
from datahub_freshness_action.sandbox.gms import model
from datahub_freshness_action.sandbox.gms.access import Access
from datahub_freshness_action.sandbox.gms.errors import IllegalArgument, Rejection
from datahub_freshness_action.sandbox.gms.events import EventLog
from datahub_freshness_action.sandbox.gms.faults import Faults
from datahub_freshness_action.sandbox.gms.filters import as_term, parse_filter
from datahub_freshness_action.sandbox.gms.graphql.language import Execution
from datahub_freshness_action.sandbox.gms.graphql.mutations import Mutations
from datahub_freshness_action.sandbox.gms.graphql.queries import Queries
from datahub_freshness_action.sandbox.gms.index import (
    PROPERTY_FIELD,
    EdgeSearch,
    End,
    EntitySearch,
    Index,
)
from datahub_freshness_action.sandbox.gms.model import Json
from datahub_freshness_action.sandbox.gms.proposals import ReceivedProposal, parse_proposal, upsert
from datahub_freshness_action.sandbox.gms.rows import Row, encoded
from datahub_freshness_action.sandbox.gms.store import AspectStore
from datahub_freshness_action.sandbox.server import HangUp, Request

_LARGEST_PAGE = 10_000
_PAGE_WHEN_TOO_LARGE = 5_000


class Api:
    """A method that takes a request answers it with JSON text, or raises a `Rejection`."""

    def __init__(self, store: AspectStore, index: Index, faults: Faults, access: Access) -> None:
        self.event_log = EventLog()
        self._store = store
        self._index = index
        self._faults = faults
        self._access = access

    def config(self, request: Request) -> bytes:
        return encoded(
            {
                "noCode": "true",
                "patchCapable": True,
                "statefulIngestionCapable": True,
                "telemetry": {"enabledCli": False},
                "versions": {"acryldata/datahub": {"version": self._faults.server_version}},
                "datahub": {"serverType": "prod", "serverEnv": "core"},
            }
        )

    def ingest(self, request: Request) -> bytes:
        body = request.json()
        records = body["proposals"] if "proposals" in body else [body["proposal"]]
        _refuse_listed((record.get("entityUrn") for record in records), self._faults.refused)
        proposals = []
        for record in records:
            with suppress(IllegalArgument):
                proposals.append(parse_proposal(record))
        if self._faults.drop_writes:
            proposals = []
        if as_term(body.get("async")) == "true":
            # Queued proposals are applied one by one, after the caller has had its answer.
            for proposal in proposals:
                with suppress(Rejection):
                    self._store.ingest([proposal], self._access.actor_of(request))
        else:
            self._store.ingest(proposals, self._access.actor_of(request))
        if self._faults.spend("lose_responses"):
            raise HangUp
        return encoded({"value": "success"})

    def upsert_documents(self, request: Request) -> bytes:
        proposals = [
            upsert(entity["urn"], name, aspect["value"])
            for entity in request.json()
            for name, aspect in entity.items()
            if name != "urn"
        ]
        self._write(request, proposals)
        return self._entities({each.urn: {} for each in proposals}, request)

    def graphql(self, request: Request) -> bytes:
        """A failure is answered with 200, as in DataHub."""
        actor = self._access.actor_of(request)
        queries = Queries(self._store, self._index, actor)
        mutations = Mutations(self._store, queries, actor, partial(self._write, request))
        try:
            execution = Execution(request.json())
            granted = {"getGrantedPrivileges": partial(self._access.granted_privileges, request)}
            root = mutations.root() if execution.is_mutation else queries.root() | granted
            data = execution.run(root)
        except Rejection as refusal:
            error = {"message": str(refusal), "extensions": {"code": refusal.status}}
            return encoded({"data": None, "errors": [error]})
        # Not `encoded`: fields come in the order in which they were asked for.
        return json.dumps({"data": data}).encode()

    def _write(self, request: Request, proposals: list[ReceivedProposal]) -> None:
        urns = [each.urn for each in proposals]
        if session := self._access.session(request):
            session.admit_upserts(urns)
        _refuse_listed(urns, self._faults.refused)
        if status := self._faults.write_status:
            raise Rejection(status, "The sandbox was told to fail this request")
        if not self._faults.drop_writes:
            self._store.ingest(proposals, self._access.actor_of(request))
        if self._faults.spend("lose_responses"):
            raise HangUp

    def delete(self, request: Request, urn: str = "", aspect_name: str = "") -> bytes:
        urn = urn or request.json()["urn"]
        _refuse_listed([urn], self._faults.refused)
        rows = 0
        if not self._faults.drop_writes:
            if aspect_name:
                self._store.delete_aspect(urn, aspect_name, self._access.actor_of(request))
            else:
                rows = self._store.delete_entity(urn, self._access.actor_of(request))
        return encoded({"value": {"urn": urn, "rows": rows}})

    def get_aspect(self, request: Request, urn: str) -> bytes:
        name = request.parameter("aspect")
        if (row := self._store.read(urn, name)) is None:
            raise Rejection(404, f"{urn} has no aspect {name}")
        return encoded({"version": 0, "aspect": {model.record_name(name): row.value}})

    def get_entity(self, request: Request, urn: str) -> bytes:
        names = sorted(model.aspects_of(entity_type(urn)))
        rows = {name: row for name in names if (row := self._store.read(urn, name))}
        aspects = {name: {"name": name, "value": row.value} for name, row in rows.items()}
        return encoded({"urn": urn, "entityName": entity_type(urn), "aspects": aspects})

    def batch_get(self, request: Request) -> bytes:
        wanted = {entity["urn"]: entity for entity in request.json()}
        _refuse_listed(wanted, self._faults.unreadable)
        for urn in wanted:
            if not model.aspects_of(entity_type(urn)):
                raise IllegalArgument(f"Invalid urn: {urn}")
        return self._entities(wanted, request)

    def scroll(self, request: Request) -> bytes:
        body = request.json()
        search = EntitySearch(
            tuple(body.get("entities") or ()),
            parse_filter(body.get("filter")),
            request.parameter("query"),
            request.flag("includeSoftDelete"),
        )
        removed = {PROPERTY_FIELD + entity_id(urn) for urn in self._store.removed_properties}
        if fields := removed & {criterion.field for criterion in search.filter.criteria}:
            raise IllegalArgument(f"Cannot filter on the deleted property {min(fields)}")
        of_urns = (PROPERTY_FIELD + entity_id(urn) for urn in self._store.properties_of_urns())
        search = search._replace(filter=search.filter.with_no_terms_in(set(of_urns)))
        after, count = self._position(request), self._page_size(request)
        urns, total = self._index.entities(search, "".join(after), count)
        if body.get("aspects") is None:
            entities = encoded([{"urn": urn} for urn in urns])
        else:
            latest: Json = {name: {} for name in body["aspects"]}
            entities = self._entities(dict.fromkeys(urns, latest), request)
        cursor = _cursor(urns[-1:] or after) if len(urns) == count else None
        return b'{"scrollId":%b,"totalCount":%d,"entities":%b}' % (
            encoded(cursor),
            total + self._faults.phantom_total,
            entities,
        )

    def relationships(self, request: Request) -> bytes:
        body = request.json()
        source, destination = (
            End(tuple(request.query.get(f"{end}Types", ())), parse_filter(body.get(f"{end}Filter")))
            for end in ("source", "destination")
        )
        if request.parameter("direction", "OUTGOING") != "OUTGOING":
            source, destination = destination, source
        search = EdgeSearch(tuple(request.query.get("relationshipTypes", ())), source, destination)
        after, count = self._position(request), self._page_size(request)
        edges = self._index.edges(search, after, count)
        results = [
            {
                "relationshipType": edge.relationship,
                "source": _edge_end(edge.source),
                "destination": _edge_end(edge.destination),
            }
            for edge in edges
        ]
        cursor = _cursor(edges[-1] if edges else after) if len(edges) == count else None
        return encoded({"scrollId": cursor, "results": results})

    def timeseries(self, request: Request) -> bytes:
        body = request.json()
        wanted = parse_filter(body.get("filter"))
        start, end = body.get("startTimeMillis"), body.get("endTimeMillis")
        values = (
            value
            for value in (row.value for row in self._index.timeseries(body["urn"], body["aspect"]))
            if (start is None or start <= value["timestampMillis"])
            and (end is None or value["timestampMillis"] <= end)
            and wanted.accepts(partial(_terms_at, value))
        )
        limit = 1 if body.get("latestValue") else body.get("limit")
        aspects = [
            {"aspect": {"value": json.dumps(value), "contentType": "application/json"}}
            for value in islice(values, limit)
        ]
        return encoded({"value": {"aspectName": body["aspect"], "values": aspects}})

    def events(self, request: Request) -> bytes:
        return self.event_log.poll(request)

    def _entities(self, wanted: Mapping[str, Json], request: Request) -> bytes:
        """Stored JSON is spliced in unparsed. An entity with nothing to show is left out."""
        with_metadata = request.flag("systemMetadata")
        entities = []
        with self._store.lock:
            for urn, names in wanted.items():
                known = model.aspects_of(entity_type(urn))
                aspects = [
                    b'"%b":%b' % (name.encode(), _aspect(row, with_metadata))
                    for name in [name for name in names if name in known] or sorted(known)
                    if (row := self._as_asked(urn, name, names.get(name, {})))
                ]
                if aspects:
                    entities.append(b'{"urn":%b,%b}' % (encoded(urn), b",".join(aspects)))
        return b"[%b]" % b",".join(entities)

    def _as_asked(self, urn: str, aspect_name: str, asked: Json) -> Row | None:
        if version := int(asked.get("headers", {}).get("If-Version-Match", 0)):
            return self._store.read(urn, aspect_name, version)
        return self.latest(urn, aspect_name)

    def latest(self, urn: str, aspect_name: str) -> Row | None:
        if model.is_timeseries(aspect_name):
            return next(iter(self._index.timeseries(urn, aspect_name)), None)
        return self._store.read(urn, aspect_name)

    def _position(self, request: Request) -> tuple[str, ...]:
        cursor = request.parameter("scrollId")
        return tuple(json.loads(urlsafe_b64decode(cursor))) if cursor else ()

    def _page_size(self, request: Request) -> int:
        """A page of size 0 is full, so it comes with a cursor."""
        if self._faults.spend("empty_pages"):
            return 0
        count = int(request.parameter("count", "10"))
        count = count if 0 < count <= _LARGEST_PAGE else _PAGE_WHEN_TOO_LARGE
        return min(count, self._faults.scroll_page_size or count)


def _refuse_listed(urns: Iterable[str], statuses: Mapping[str, int]) -> None:
    if listed := [urn for urn in urns if urn in statuses]:
        raise Rejection(statuses[listed[0]], f"The request was refused for {', '.join(listed)}")


def _aspect(row: Row, with_metadata: bool) -> bytes:
    if not with_metadata:
        return b'{"value":%b}' % row.payload
    metadata = encoded({"systemMetadata": row.system_metadata, "auditStamp": row.audit_stamp})
    return b'{"value":%b,%b' % (row.payload, metadata.removeprefix(b"{"))


def _cursor(position: Iterable[str]) -> str:
    return urlsafe_b64encode(encoded(list(position))).decode()


def _edge_end(urn: str) -> Json:
    return {"urn": urn, "entityType": entity_type(urn)}


def _terms_at(value: Json, path: str) -> list[str]:
    return [as_term(found) for found in model.values_at(value, path)]
