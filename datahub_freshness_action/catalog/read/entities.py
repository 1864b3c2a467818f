"""Batched reads of entities from DataHub's primary store, which sees a write at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from datahub_freshness_action.catalog.connection import Connection
from datahub_freshness_action.catalog.errors import CatalogRefused, CatalogUnavailable, advice
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.urns import dataset_urn, entity_type

Presence = Literal["live", "removed", "absent", "unknown"]
Aspect = Mapping[str, Any]
Selection = Mapping[str, Mapping[str, Sequence[str] | None]]
"""By entity type, the aspects to read, each with the fields to keep or None for all of them."""

NO_VERSION = "-1"
_URNS_PER_REQUEST = 500
_CANARY = dataset_urn("datahub", "freshness-canary")


def key_aspect(kind: str) -> str:
    """As in DataHub's model, which is too slow to import. A test compares every entity type."""
    return "corpUserKey" if kind == "corpuser" else f"{kind}Key"


def combined(*selections: Selection) -> Selection:
    whole: dict[str, dict[str, Sequence[str] | None]] = defaultdict(dict)
    for selection in selections:
        for kind, aspects in selection.items():
            whole[kind] |= aspects
    return dict(whole)


@dataclass(frozen=True, slots=True)
class Entity:
    urn: str
    presence: Presence
    aspects: Mapping[str, Aspect] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    trouble: str = ""
    """What DataHub answered, when the presence is unknown."""

    @property
    def is_live(self) -> bool:
        return self.presence == "live"

    def aspect(self, name: str) -> Aspect:
        return self.aspects.get(name, {})

    def version(self, name: str) -> str:
        return self.versions.get(name, NO_VERSION)

    def updated_with(self, later: "Entity") -> "Entity":
        """A later read may have asked for fewer aspects."""
        aspects, versions = {**self.aspects, **later.aspects}, {**self.versions, **later.versions}
        return Entity(self.urn, later.presence, aspects, versions)


class EntityReader:
    def __init__(
        self, connection: Connection, ignores: Callable[[str], bool] | None = None
    ) -> None:
        """An aspect reads as absent if `ignores` is true of the actor who last changed it."""
        self._connection, self._ignores = connection, ignores
        self._last_readable: str | None = None

    def read(
        self, urns: Iterable[str], selection: Selection, *, denied_together: bool = False
    ) -> dict[str, Entity]:
        """An entity for every URN. One that DataHub will not show is `unknown`, alone.

        With `denied_together`, a 403 stands for a whole request, as where no policy can tell the
        entities apart. Looking for the one to blame would then take two requests for each.
        """
        by_type = defaultdict(list)
        for urn in dict.fromkeys(urns):
            by_type[entity_type(urn)].append(urn)
        entities: dict[str, Entity] = {}
        for kind, of_kind in by_type.items():
            for piece in slices(of_kind, _URNS_PER_REQUEST):
                entities |= self._isolating(piece, selection.get(kind, {}), denied_together)
        return entities

    def earlier(self, urn: str, name: str, version: int) -> Aspect | None:
        """A version that has been replaced. None if DataHub no longer keeps it."""
        asked = {"urn": urn, name: {"headers": {"If-Version-Match": str(version)}}}
        answer = self._connection.post(f"/openapi/v3/entity/{entity_type(urn)}/batchGet", [asked])
        return next((each[name]["value"] for each in answer if name in each), None)

    def _isolating(
        self, urns: list[str], aspects: Mapping[str, Sequence[str] | None], denied_together: bool
    ) -> dict[str, Entity]:
        try:
            return self._batch_get(urns, aspects)
        except CatalogRefused as refusal:
            self._require_any_read(refusal)
            if len(urns) == 1 or (denied_together and refusal.status == 403):
                return {urn: Entity(urn, "unknown", trouble=str(refusal)) for urn in urns}
        middle = len(urns) // 2
        first = self._isolating(urns[:middle], aspects, denied_together)
        return first | self._isolating(urns[middle:], aspects, denied_together)

    def _require_any_read(self, refusal: CatalogRefused) -> None:
        """Tell one bad URN from a server that fails them all, without trying every URN."""
        for canary in filter(None, (self._last_readable, _CANARY)):
            try:
                self._batch_get([canary], {})
            except CatalogRefused:
                continue
            return
        if refusal.status == 403:
            raise CatalogUnavailable(
                "DataHub refuses every read (403). " + advice("View Entity Page")
            )
        raise self._connection.unavailable(f"answers every read with {refusal.status}")

    def _batch_get(
        self, urns: list[str], aspects: Mapping[str, Sequence[str] | None]
    ) -> dict[str, Entity]:
        kind = entity_type(urns[0])
        # Only the key aspect shows that an entity exists.
        key = key_aspect(kind)
        aspects = {"status": None, **aspects}
        asked: dict[str, Any] = {name: {} for name in (key, *aspects)}
        answer = self._connection.post(
            f"/openapi/v3/entity/{kind}/batchGet",
            [{"urn": urn, **asked} for urn in urns],
            {"systemMetadata": "true"},
        )
        if ignores := self._ignores:
            answer = [_without(ignores, each) for each in answer]
        found = {each["urn"]: _entity(each, aspects) for each in answer if key in each}
        self._last_readable = urns[0]
        return {urn: found.get(urn) or Entity(urn, "absent") for urn in urns}


def _without(ignores: Callable[[str], bool], answer: dict[str, Any]) -> dict[str, Any]:
    return {
        name: each
        for name, each in answer.items()
        if name == "urn" or not ignores((each.get("auditStamp") or {}).get("actor", ""))
    }


def _entity(answer: dict[str, Any], wanted: Mapping[str, Sequence[str] | None]) -> Entity:
    aspects, versions = {}, {}
    for name, kept in wanted.items():
        if stored := answer.get(name):
            value = stored["value"]
            aspects[name] = value if kept is None else {f: value[f] for f in kept if f in value}
            versions[name] = str((stored.get("systemMetadata") or {}).get("version") or "1")
    removed = "status" in aspects and aspects["status"].get("removed")
    return Entity(answer["urn"], "removed" if removed else "live", aspects, versions)
