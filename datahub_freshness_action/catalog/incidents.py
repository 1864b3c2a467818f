"""DataHub incidents: what they say, and how they are written and deleted.

People edit incidents too, so a change starts from what is there. Write it with `IncidentWriter`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.deletes import delete_entities
from datahub_freshness_action.catalog.documents import Document, Documents, read_where_allowed
from datahub_freshness_action.catalog.read.entities import Aspect, Entity
from datahub_freshness_action.catalog.read.search import INDEX_LAG
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.catalog.write.retry import Failures
from datahub_freshness_action.catalog.write.upserts import Upsert
from datahub_freshness_action.catalog.write.writer import Writer
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.urns import entity_type

INFO = "incidentInfo"
_ACTOR = "urn:li:corpuser:__datahub_system"
# DataHub rewrites a summary on each entity that an incident names.
MOST_ENTITIES = 100
_SUMMARY, _ACTIVE = "incidentsSummary", "activeIncidentDetails"
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2.0
_STILL_LISTED = WriteFailure(
    "not_stored",
    "it is resolved, but its dataset's summary still lists it as active, and deleting it now would "
    "leave that for good. Check that DataHub's MAE consumer is running.",
)
_FORMAT = 1

Decide = Callable[[Entity], Upsert | None]
"""Given an incident as it stands, which may be absent, its change if it needs one."""


def incident_prefix(pipeline: str) -> str:
    return f"urn:li:incident:freshness-action-{digest(pipeline, length=12)}-"


def incident_urn(pipeline: str, *identity: str) -> str:
    """The same identity gives the same incident, so raising it twice is harmless."""
    return incident_prefix(pipeline) + digest(*identity)


def read_incidents(catalog: Catalog, urns: Iterable[str]) -> dict[str, Entity]:
    return catalog.reader.read(urns, {"incident": {INFO: None}})


def exists(incident: Entity) -> bool:
    return INFO in incident.aspects


def named_by(info: Aspect) -> list[str]:
    return list(info.get("entities") or ())


def is_active(incident: Entity) -> bool:
    return bool(incident.aspect(INFO).get("status", {}).get("state") == "ACTIVE")


def raising(
    incident: Entity,
    *,
    kind: str,
    title: str,
    description: str,
    entities: Sequence[str],
    assignees: Iterable[str],
    started_at: datetime,
    now: datetime,
) -> Upsert:
    """`kind` is `FRESHNESS`, or a name of the feature's own. `description` is Markdown."""
    info: dict[str, Any] = {
        **({"type": kind} if kind == "FRESHNESS" else {"type": "CUSTOM", "customType": kind}),
        "title": title,
        "description": description,
        "entities": list(entities[:MOST_ENTITIES]),
        "assignees": [{"actor": urn, "assignedAt": _stamp(now)} for urn in sorted(assignees)],
        "status": {"state": "ACTIVE", "lastUpdated": _stamp(now)},
        "startedAt": _stamp(started_at)["time"],
        "created": _stamp(now),
    }
    return Upsert(incident, {INFO: info})


def extending(incident: Entity, entities: Iterable[str]) -> Upsert | None:
    info = incident.aspect(INFO)
    named = named_by(info)
    added = [urn for urn in entities if urn not in named][: max(MOST_ENTITIES - len(named), 0)]
    if not (added and is_active(incident)):
        return None
    return Upsert(incident, {INFO: {**info, "entities": [*named, *added]}})


def resolving(incident: Entity, message: str, now: datetime) -> Upsert | None:
    """None if someone has resolved or deleted it already."""
    if not is_active(incident):
        return None
    status = {"state": "RESOLVED", "message": message, "lastUpdated": _stamp(now)}
    return Upsert(incident, {INFO: {**incident.aspect(INFO), "status": status}})


def _stamp(instant: datetime) -> dict[str, Any]:
    return {"time": int(instant.timestamp() * 1_000), "actor": _ACTOR}


class IncidentWriter:
    """Writes incidents without bringing a hard-deleted dataset back.

    After each write of an incident, DataHub writes a summary to every entity that the incident
    names or has just stopped naming, and so creates any that is absent. It does nothing after a
    deletion. So an incident that names an absent entity is deleted, and then written anew for the
    others, if there are any. It keeps its URN, since that is how the others' summaries list it.

    Between those two steps a copy of the incident is kept in a document. If the second is cut
    short, the next attempt carries on from the copy.
    """

    def __init__(self, catalog: Catalog, writer: Writer, pipeline: str) -> None:
        self._catalog = catalog
        self._writer = writer
        self._copies = Documents(catalog, pipeline, "incident-copy")

    def change(self, subjects: Mapping[str, str], decide: Decide, progress: Progress) -> Failures:
        """Read each incident, decide, and write. `subjects` has, by an incident's URN, the key
        under which its failure is returned.

        An active incident loses its absent entities even if `decide` changes nothing.
        """
        return {
            subjects[urn]: failure.about(f"its incident {urn} was not written")
            for urn, failure in self._change(subjects, decide, progress).items()
        }

    def remove(self, urns: Collection[str], now: datetime, progress: Progress) -> Failures:
        """Deletes incidents so that no dataset's summary goes on listing them as active.

        DataHub updates a summary some time after an incident is resolved, and only if the incident
        is still there by then. So each is resolved, its summaries are awaited, and then it is
        deleted.
        """
        catalog = self._catalog
        failures = self._change(
            urns, lambda each: resolving(each, "The monitor was uninstalled.", now), progress
        )
        resolved = read_incidents(catalog, (urn for urn in urns if urn not in failures))
        members = {urn: named_by(incident.aspect(INFO)) for urn, incident in resolved.items()}
        failures |= dict.fromkeys(_await_summaries(catalog, members, progress), _STILL_LISTED)
        return failures | delete_entities(catalog, (u for u in urns if u not in failures), progress)

    def copy_of(self, urn: str) -> str:
        """The URN of the document that would hold an incident's copy."""
        return self._copies.urn(urn)

    def cut_short(self) -> list[str]:
        """The incidents that may exist only as a copy."""
        return [document.key for document in self._copies.all() if _held_in(document)]

    def _change(self, urns: Iterable[str], decide: Decide, progress: Progress) -> Failures:
        stored = read_incidents(self._catalog, urns)
        copies = self._read_copies(stored)
        failures = {
            u: WriteFailure("refused", e.trouble)
            for u, e in stored.items()
            if e.presence == "unknown"
        }
        wanted = {
            urn: info
            for urn, incident in stored.items()
            if urn not in failures and (info := _wanted(incident, copies[urn], decide))
        }
        absent = self._absent_among(urn for info in wanted.values() for urn in named_by(info))
        pruned = {urn: rest for urn, info in wanted.items() if (rest := _without(absent, info))}
        deleting = [u for u in wanted if exists(stored[u]) and _must_be_deleted(stored[u], absent)]

        failures |= self._save_copies(copies, {u: pruned[u] for u in deleting if u in pruned})
        deleting = [urn for urn in deleting if urn not in failures]
        failures |= delete_entities(self._catalog, deleting, progress)
        stored |= {urn: Entity(urn, "absent") for urn in deleting}
        upserts = [
            Upsert(stored[urn], {INFO: info})
            for urn, info in pruned.items()
            if urn not in failures and info != stored[urn].aspect(INFO)
        ]
        failures |= {
            u: r for u, r in self._writer.upsert(upserts).items() if isinstance(r, WriteFailure)
        }
        spent = (urn for urn, copy in copies.items() if _held_in(copy) and urn not in failures)
        return failures | self._save_copies(copies, {urn: {} for urn in spent})

    def _read_copies(self, urns: Iterable[str]) -> dict[str, Document]:
        documents = read_where_allowed(self._catalog, {self.copy_of(urn): urn for urn in urns})
        return {document.key: document for document in documents.values()}

    def _save_copies(self, copies: dict[str, Document], infos: Mapping[str, Aspect]) -> Failures:
        contents = {urn: {"format": _FORMAT, INFO: info} for urn, info in infos.items()}
        return self._copies.save(self._writer, copies, contents, "its copy")

    def _absent_among(self, urns: Iterable[str]) -> set[str]:
        entities = self._catalog.reader.read(urns, {})
        return {urn for urn, entity in entities.items() if entity.presence == "absent"}


def _held_in(copy: Document) -> Aspect:
    info = copy.content.get(INFO)
    return info if isinstance(info, dict) else {}


def _wanted(incident: Entity, copy: Document, decide: Decide) -> Aspect | None:
    """What the incident should say, or None if it is to be left alone."""
    is_cut_short = bool(_held_in(copy)) and not exists(incident)
    if is_cut_short:
        incident = replace(incident, aspects={INFO: _held_in(copy)})
    if upsert := decide(incident):
        return upsert.aspects[INFO]
    return incident.aspect(INFO) if is_cut_short or is_active(incident) else None


def _without(absent: set[str], info: Aspect) -> Aspect | None:
    """None if nothing is left, since an incident has to name something."""
    rest = [urn for urn in named_by(info) if urn not in absent]
    return {**info, "entities": rest} if rest else None


def _must_be_deleted(incident: Entity, absent: set[str]) -> bool:
    named = named_by(incident.aspect(INFO))
    return not named or not absent.isdisjoint(named)


def _await_summaries(
    catalog: Catalog, members: Mapping[str, list[str]], progress: Progress
) -> set[str]:
    """Returns the incidents that are still listed when DataHub has made no progress for a while."""
    listed = _listed_as_active(catalog, members)
    waited, pause = 0.0, _FIRST_PAUSE_SECONDS
    while listed and waited < INDEX_LAG.total_seconds():
        progress.report("Waiting for DataHub's summaries", len(members) - len(listed), len(members))
        progress.pause(pause)
        before, listed = listed, _listed_as_active(catalog, {urn: members[urn] for urn in listed})
        waited = waited + pause if listed == before else 0.0
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
    return listed


def _listed_as_active(catalog: Catalog, members: Mapping[str, list[str]]) -> set[str]:
    urns = {urn for named in members.values() for urn in named}
    selection = {entity_type(urn): {_SUMMARY: [_ACTIVE]} for urn in urns}
    active = {
        urn: {details["urn"] for details in entity.aspect(_SUMMARY).get(_ACTIVE, ())}
        for urn, entity in catalog.reader.read(sorted(urns), selection).items()
    }
    return {urn for urn, named in members.items() if any(urn in active[each] for each in named)}
