"""The primary store: always current, and the source of the change log."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from threading import RLock
from typing import NamedTuple

from datahub_freshness_action.common.urns import entity_type, parse_dataset_urn
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.sandbox.gms import model, properties
from datahub_freshness_action.sandbox.gms.errors import Invalid
from datahub_freshness_action.sandbox.gms.model import Json
from datahub_freshness_action.sandbox.gms.patches import Patch, patched
from datahub_freshness_action.sandbox.gms.properties import DefinedProperty
from datahub_freshness_action.sandbox.gms.proposals import ReceivedProposal
from datahub_freshness_action.sandbox.gms.rows import LogEntry, Row, Rows, encoded

SYSTEM_ACTOR = "urn:li:corpuser:__datahub_system"
_NO_RUN = "no-run-id-provided"
_ABSENT_VERSION = -1
# By default DataHub keeps 20 versions of an aspect, the latest included.
_EARLIER_VERSIONS_KEPT = 19
# An equal write to one of these is announced all the same, so that the graph can be repaired.
_LINEAGE_ASPECTS = {"upstreamLineage", "dataJobInputOutput", "chartInfo", "dashboardInfo"}


class AspectStore:
    """`after_write` is called when all of a write is stored and announced."""

    def __init__(
        self, announce: Callable[[LogEntry], None], after_write: Callable[[], None]
    ) -> None:
        self.lock = RLock()
        """Hold it to see several entities as of one moment."""
        self._announce = announce
        self._after_write = after_write
        self._entities: dict[str, dict[str, Row]] = {}
        self._earlier: dict[str, dict[str, list[Row]]] = {}
        self._properties: dict[str, DefinedProperty] = {}
        self.removed_properties: frozenset[str] = frozenset()

    def exists(self, urn: str) -> bool:
        return urn in self._entities

    def read(self, urn: str, aspect_name: str, version: int = 0) -> Row | None:
        """The row as a client sees it: without the values of soft-deleted properties.

        The latest is version 0, and is not found by its own number until it is replaced.
        """
        with self.lock:
            row = self._entities.get(urn, {}).get(aspect_name)
            if version:
                earlier = self._earlier.get(urn, {}).get(aspect_name, ())
                row = next((each for each in earlier if each.version == version), None)
        if row and aspect_name == "structuredProperties" and (hidden := self.removed_properties):
            shown = [each for each in row.value["properties"] if each["propertyUrn"] not in hidden]
            return row._replace(payload=encoded({"properties": shown}))
        return row

    def value(self, urn: str, aspect_name: str) -> Json:
        """Empty if there is no such aspect."""
        row = self.read(urn, aspect_name)
        return row.value if row else {}

    def properties_of_urns(self) -> list[str]:
        """The structured properties whose values are URNs."""
        with self.lock:
            known = self._properties.items()
            return [urn for urn, each in known if each.definition["valueType"].endswith(".urn")]

    def ingest(self, proposals: Sequence[ReceivedProposal], actor: str) -> None:
        """Store all of the proposals or none, except that timeseries values go out regardless."""
        with self.lock:
            stamp = _audit_stamp(actor)
            timeseries = [each for each in proposals if model.is_timeseries(each.aspect_name)]
            for proposal in timeseries:
                self._announce(_timeseries_entry(proposal, stamp))
            # DataHub discards a proposal for a key aspect, with its conditions, and makes its own.
            keys = list(filter(_is_key, proposals))
            transaction = Transaction(self._entities, self._properties, stamp)
            for proposal in proposals:
                if not (model.is_timeseries(proposal.aspect_name) or _is_key(proposal)):
                    transaction.apply(proposal)
            transaction.create_unknown_entities([proposal.urn for proposal in timeseries + keys])
            self._commit(transaction)
            self._after_write()

    def delete_entity(self, urn: str, actor: str) -> int:
        """Only the deletion of the key aspect is announced. Returns how many aspects there were."""
        with self.lock:
            rows = self._entities.pop(urn, {})
            self._earlier.pop(urn, None)
            if rows:
                key = model.key_aspect(entity_type(urn))
                self._deleted(urn, key, rows[key], actor)
            return len(rows)

    def delete_aspect(self, urn: str, aspect_name: str, actor: str) -> None:
        with self.lock:
            if aspect_name == model.key_aspect(entity_type(urn)):
                self.delete_entity(urn, actor)
            elif row := self._entities.get(urn, {}).pop(aspect_name, None):
                self._earlier.get(urn, {}).pop(aspect_name, None)
                self._deleted(urn, aspect_name, row, actor)

    def _commit(self, transaction: "Transaction") -> None:
        entries = []
        for urn, aspect_name, row, entry in list(transaction.outcome()):
            rows = self._entities.setdefault(urn, {})
            if (old := rows.get(aspect_name)) and old.version != row.version:
                earlier = self._earlier.setdefault(urn, {})
                earlier[aspect_name] = [*earlier.get(aspect_name, ()), old][
                    -_EARLIER_VERSIONS_KEPT:
                ]
            rows[aspect_name] = row
            if entry:
                entries.append(entry)
        for entry in entries:
            self._track_property(entry.change)
            self._announce(entry)

    def _deleted(self, urn: str, aspect_name: str, row: Row, actor: str) -> None:
        change = Change(entity_type(urn), urn, "DELETE", aspect_name, None, row.payload)
        self._track_property(change)
        self._announce(LogEntry(change, _audit_stamp(actor), None, row.system_metadata))

    def _track_property(self, change: Change) -> None:
        if change.entity_type != "structuredProperty":
            return
        aspects = {name: row.value for name, row in self._entities.get(change.urn, {}).items()}
        self._properties.pop(change.urn, None)
        if "propertyDefinition" in aspects:
            self._properties[change.urn] = DefinedProperty(
                aspects["propertyDefinition"],
                removed=any(model.values_at(aspects, "status.removed")),
                is_badge=any(
                    model.values_at(aspects, "structuredPropertySettings.showAsAssetBadge")
                ),
            )
        self.removed_properties = frozenset(
            urn for urn, known in self._properties.items() if known.removed
        )


def _is_key(proposal: ReceivedProposal) -> bool:
    return proposal.aspect_name == model.key_aspect(entity_type(proposal.urn))


def _audit_stamp(actor: str) -> Json:
    return {"time": time.time_ns() // 1_000_000, "actor": actor}


def _timeseries_entry(proposal: ReceivedProposal, stamp: Json) -> LogEntry:
    urn, payload = proposal.urn, encoded(proposal.content)
    change = Change(entity_type(urn), urn, "UPSERT", proposal.aspect_name, payload)
    return LogEntry(change, stamp, proposal.system_metadata, None, proposal.headers)


def _platform_of(urn: str) -> str | None:
    dataset = parse_dataset_urn(urn)
    return dataset and f"urn:li:dataPlatform:{dataset.platform}"


def _default_aspects(urn: str) -> Iterator[tuple[str, Json]]:
    """The aspects that DataHub adds when a write creates an entity."""
    yield model.key_aspect(entity_type(urn)), model.key_of(urn)
    if dataset := parse_dataset_urn(urn):
        folders = dataset.name.split(".")[:-1] or ["Default"]
        yield "browsePathsV2", {"path": [{"id": folder} for folder in folders]}
        yield "dataPlatformInstance", {"platform": _platform_of(urn)}


class _Write(NamedTuple):
    row: Row
    proposal: ReceivedProposal


class Transaction:
    """The proposals of one request, applied in order to a private view of the stored rows."""

    def __init__(
        self, entities: Mapping[str, Rows], known: properties.Properties, audit_stamp: Json
    ) -> None:
        self._entities = entities
        self._properties = known
        self._audit_stamp = audit_stamp
        self._writes: dict[tuple[str, str], _Write] = {}

    def apply(self, proposal: ReceivedProposal) -> None:
        current = self._row(proposal.urn, proposal.aspect_name)
        if not self._meets_conditions(proposal, current):
            return
        value = self._validated(proposal, current)
        self._stage(proposal, value)

    def create_unknown_entities(self, urns: list[str]) -> None:
        """Give each entity that is new its default aspects, unless the request brought its own."""
        written = [urn for urn, _ in self._writes]
        for urn in dict.fromkeys(urn for urn in urns + written if urn not in self._entities):
            for name, value in _default_aspects(urn):
                if (urn, name) not in self._writes:
                    self._stage(ReceivedProposal(urn, name, value), value)

    def outcome(self) -> Iterator[tuple[str, str, Row, LogEntry | None]]:
        """Each aspect's final row, and its entry for the change log if it gets one."""
        for (urn, name), (row, proposal) in self._writes.items():
            old = self._entities.get(urn, {}).get(name)
            changed = old is None or old.payload != row.payload
            if old and not changed:
                metadata = row.system_metadata | {"version": str(old.version)}
                row = old._replace(system_metadata=metadata)
            entry = None
            if changed or name in _LINEAGE_ASPECTS:
                change_type = "UPSERT" if changed else "RESTATE"
                previous = old.payload if old else None
                entry = LogEntry(
                    Change(entity_type(urn), urn, change_type, name, row.payload, previous),
                    self._audit_stamp,
                    self._incoming_metadata(proposal) | {"version": str(row.version)},
                    old.system_metadata if old else None,
                    proposal.headers,
                )
            yield urn, name, row, entry

    def _row(self, urn: str, aspect_name: str) -> Row | None:
        if write := self._writes.get((urn, aspect_name)):
            return write.row
        return self._entities.get(urn, {}).get(aspect_name)

    def _meets_conditions(self, proposal: ReceivedProposal, current: Row | None) -> bool:
        """False for an item that is dropped quietly. Raises for one that fails the request."""
        exists = {"CREATE": current is not None, "CREATE_ENTITY": proposal.urn in self._entities}
        if exists.get(proposal.change_type):
            if proposal.header("If-None-Match") == "*":
                return False
            raise Invalid(f"Cannot perform {proposal.change_type}: {proposal.urn} already exists")
        expected = proposal.header("If-Version-Match")
        actual = current.version if current else _ABSENT_VERSION
        if expected not in (None, str(actual)):
            raise Invalid(
                f"Failed to validate MCP for {proposal.urn} {proposal.aspect_name}: "
                f"Expected version {expected}, actual version {actual}"
            )
        return True

    def _validated(self, proposal: ReceivedProposal, current: Row | None) -> Json:
        urn, name, value = proposal.urn, proposal.aspect_name, proposal.content
        patch = None
        if isinstance(value, Patch):
            patch = value
            value = model.conformed(name, patched(name, current.value if current else None, patch))
        if name == "structuredProperties":
            previous = current.value if current else None
            return properties.accepted_values(
                value, previous, patch, self._properties, _platform_of(urn)
            )
        if name == "propertyDefinition":
            properties.check_definition(urn, value, self._properties)
        elif name == "structuredPropertySettings":
            properties.check_settings(urn, value, self._properties)
        return value

    def _stage(self, proposal: ReceivedProposal, value: Json) -> None:
        current = self._row(proposal.urn, proposal.aspect_name)
        payload, incoming = encoded(value), self._incoming_metadata(proposal)
        if current is None:
            metadata = incoming | {"version": "1"}
        else:
            # The rest, `properties` included, stays that of the write that created the aspect.
            metadata = current.system_metadata | {
                "lastObserved": incoming["lastObserved"],
                "runId": incoming["runId"],
                "lastRunId": current.system_metadata["runId"],
                "version": str(current.version + (payload != current.payload)),
            }
        row = Row(payload, metadata, self._audit_stamp)
        self._writes[proposal.urn, proposal.aspect_name] = _Write(row, proposal)

    def _incoming_metadata(self, proposal: ReceivedProposal) -> Json:
        defaults = {"lastObserved": self._audit_stamp["time"], "runId": _NO_RUN}
        return defaults | proposal.system_metadata
