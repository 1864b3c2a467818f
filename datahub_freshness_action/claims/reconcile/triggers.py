"""What an event tells the `claims` Action."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from datahub_freshness_action.catalog.read.aspects import property_values
from datahub_freshness_action.catalog.read.entities import key_aspect
from datahub_freshness_action.claims.decide.admission import is_our_term
from datahub_freshness_action.claims.decide.attestation import DESCRIPTION_ASPECTS, Attestation
from datahub_freshness_action.claims.decide.documents import SHARED_FOLDER
from datahub_freshness_action.claims.decide.events import HardDelete, SlotWrite
from datahub_freshness_action.claims.decide.slots import (
    INGESTED,
    SLOT_ASPECTS,
    Slot,
    changes_in,
)
from datahub_freshness_action.claims.vocabulary import VOCABULARY, attestations_in
from datahub_freshness_action.common.globs import Globs
from datahub_freshness_action.common.urns import entity_id
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.freshness.api import VOCABULARY as FRESHNESS_TERMS

_EVIDENCE = {"operation", "datasetProfile", "schemaMetadata", "upstreamLineage", "viewProperties"}
WATCHES = {
    **SLOT_ASPECTS,
    "dataset": {*SLOT_ASPECTS["dataset"], *DESCRIPTION_ASPECTS, *_EVIDENCE, "datasetKey", "status"},
}
_DATA_TIME = "freshness.data_time"


class News(NamedTuple):
    writes: Sequence[SlotWrite | HardDelete]
    has_new_evidence: bool = False
    may_outdate_attestation: bool = True
    doubted: frozenset[Attestation] = frozenset()
    """Those that an agent has added or removed, and contradictions that anyone has removed."""


def news_in(change: Change, agents: Globs, now: datetime) -> News | None:
    """None if it does not matter, as most writes of the other Actions do not."""
    if change.is_restatement or change.entity_type not in WATCHES:
        return None
    if change.change_type == "DELETE" and change.aspect_name == key_aspect(change.entity_type):
        return News([HardDelete(change.urn, change.time or now)])
    try:
        return _news_in(change, agents, now)
    except (AttributeError, KeyError, TypeError, ValueError):
        # A payload of the wrong shape still says where to look.
        return News([])


def _news_in(change: Change, agents: Globs, now: datetime) -> News | None:
    name, before, after = change.aspect_name, change.previous_value(), change.value()
    agent = change.actor if change.actor and agents.match(change.actor) else None
    changes = list(changes_in(change.urn, name, before, after))
    is_incidental = change.run_id is not None or any(value for *_, value in changes)
    writes = [
        SlotWrite(slot, previous, value, agent, change.time or now, change.version, is_incidental)
        for slot, previous, value in changes
        # An index restore gives no previous value, so each slot would seem newly written.
        if change.change_type != "RESTATE" and not _is_an_actions_output(slot)
    ]
    # Ingestion fills thousands of empty slots, and the proxy writes to none of those.
    writes = [w for w in writes if agent or w.previous or w.slot.item not in INGESTED]
    # Upstream makes its folder with the token of whichever agent saves first.
    writes = [w for w in writes if w.previous or w.slot.urn != SHARED_FOLDER]
    old, new = (VOCABULARY.terms_in({name: each}) for each in (before, after))
    may_outdate = old != new or name in (*DESCRIPTION_ASPECTS, "datasetKey", "")
    had, has = set(attestations_in(old)), set(attestations_in(new))
    doubted = had ^ has if agent else {each for each in had - has if each.verdict == "CONTRADICTED"}
    news = News(writes, _is_evidence(name, before, after), may_outdate, frozenset(doubted))
    return news if any(news) else None


def _is_evidence(aspect: str, before: dict[str, object], after: dict[str, object]) -> bool:
    if aspect == "status":
        # Only a return counts. Retiring a dataset should raise no incident on it.
        return not after.get("removed") and before.get("removed") is not False
    if aspect == "structuredProperties":
        return _data_time(before) != _data_time(after)
    return aspect in _EVIDENCE


def _is_an_actions_output(slot: Slot) -> bool:
    """The Action that owns such a term puts it right by itself."""
    declared = FRESHNESS_TERMS.properties.get(entity_id(slot.item or ""))
    return is_our_term(slot) and not (declared and declared.set_by_people)


def _data_time(structured_properties: dict[str, object]) -> object:
    return property_values(structured_properties, [_DATA_TIME]).get(_DATA_TIME)
