"""What an event makes dirty. Its payload only says where to look, never what is true."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime

from datahub_freshness_action.catalog.assertions import is_a_monitors
from datahub_freshness_action.catalog.read import aspects
from datahub_freshness_action.catalog.read.entities import Aspect, Entity
from datahub_freshness_action.claims.api import contradictions_in
from datahub_freshness_action.common.terms import Terms
from datahub_freshness_action.common.urns import entity_type, is_dbt, parse_dataset_urn
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.freshness.api import VOCABULARY as FRESHNESS_TERMS
from datahub_freshness_action.freshness.api import Record, claimed_grade, expiry_of, signature_on
from datahub_freshness_action.runtime.reconciler import Cause, Triggered
from datahub_freshness_action.trust.pipeline import SELECTION
from datahub_freshness_action.trust.reconcile.scorecards import PROPERTIES
from datahub_freshness_action.trust.vocabulary import VOCABULARY

WATCHES = {
    "dataset": {*SELECTION["dataset"], "datasetKey", "status"} - {"subTypes"},
    "assertion": {*SELECTION["assertion"], "assertionKey", "status"},
    "dataJob": {"dataJobKey", "status", "dataJobInputOutput"},
    "domain": {"domainKey", PROPERTIES, "structuredProperties"},
}
# Aspects that name the datasets whose score or weight they affect. Those are found through the
# index when they are scored.
_POINTERS: dict[str, Callable[[Aspect], list[str]]] = {
    "upstreamLineage": aspects.upstream_datasets,
    "siblings": aspects.sibling_datasets,
    "dataJobInputOutput": aspects.job_inputs,
    "assertionInfo": aspects.asserted_datasets,
    "assertionRunEvent": lambda run: [run["asserteeUrn"]] if run else [],
}


def keys_for(
    change: Change, verified: Mapping[str, Terms], domains: Mapping[str, Entity], now: datetime
) -> Triggered:
    """`verified` and `domains` are what we last read back, by which we know our own writes.

    An entity that came, went or merged is `changed`: its event does not name the datasets whose
    scores depend on it.
    """
    urn, kind = change.urn, entity_type(change.urn)
    is_malformed = kind not in WATCHES or (kind == "dataset" and not parse_dataset_urn(urn))
    if is_malformed or change.is_restatement or is_a_monitors(urn):
        return Triggered()
    try:
        if kind == "domain":
            return _of_team(change, domains.get(urn))
        if change.aspect_name in ("globalTags", "structuredProperties"):
            return _of_labels(change, verified.get(urn), now)
        return _of_signal(change)
    except (AttributeError, KeyError, TypeError):
        # A payload of the wrong shape still says where to look.
        return Triggered({urn: "due" if kind == "domain" else "changed"})


def pointed_at_by(entity: Entity) -> set[str]:
    return {urn for name, named in _POINTERS.items() for urn in named(entity.aspect(name))}


def datasets_among(urns: Iterable[object]) -> set[str]:
    return {urn for urn in urns if isinstance(urn, str) and parse_dataset_urn(urn)}


def _of_signal(change: Change) -> Triggered:
    urn, name = change.urn, change.aspect_name
    again: dict[str, Cause] = {}
    if named := _POINTERS.get(name):
        pointed_at = [*named(change.value()), *named(change.previous_value())]
        again = dict.fromkeys(datasets_among(pointed_at), "due")
    if name in ("", "status", "siblings") or name.endswith("Key") or change.change_type == "DELETE":
        return Triggered(again | {urn: "changed"}, again)
    # Of a table's upstreams, only its dbt node adds to its score.
    is_signal = name != "upstreamLineage" or any(map(is_dbt, again))
    is_scored = entity_type(urn) == "dataset" and is_signal
    return Triggered(again | {urn: "due"} if is_scored else again, again)


def _of_labels(change: Change, verified: Terms | None, now: datetime) -> Triggered:
    """For a change of tags or properties.

    The writes of all three Actions come back as such events. They must start no work unless
    something that counts has changed, or the pipelines would never become idle.
    """
    name = change.aspect_name
    before, after = {name: change.previous_value()}, {name: change.value()}
    was, record = (Record(FRESHNESS_TERMS.terms_in(each)) for each in (before, after))
    is_intact = verified is not None and _agrees(verified, name, after)
    if (
        not is_intact
        or contradictions_in(before) != contradictions_in(after)
        or _grade_and_signer(change.urn, was, now) != _grade_and_signer(change.urn, record, now)
    ):
        return Triggered({change.urn: "due"})
    # A record that was only renewed keeps its grade, and has a new expiry.
    expiry = expiry_of(record, now) if was != record else None
    return Triggered(timers={change.urn: expiry} if expiry else {})


def _grade_and_signer(urn: str, record: Record, now: datetime) -> tuple[str | None, str | None]:
    """While both stay the same, a renewed record counts exactly as the old one did."""
    grade = claimed_grade(record, now)
    signature = signature_on(urn, record) if grade in ("fresh", "late") else None
    return grade, signature.key if signature else None


def _agrees(verified: Terms, name: str, held: Mapping[str, Aspect]) -> bool:
    found = VOCABULARY.terms_in(held)
    if name == "globalTags":
        return found.tags == verified.tags
    return found.properties == verified.properties


def _of_team(change: Change, verified: Entity | None) -> Triggered:
    name, value = change.aspect_name, change.value()
    if name == "domainKey":
        return Triggered({change.urn: "changed"})
    if verified is None or name not in verified.aspects:
        is_known = False
    elif name == PROPERTIES:
        is_known = all(
            value.get(k) == verified.aspect(name).get(k) for k in ("name", "description")
        )
    else:
        is_known = _agrees(VOCABULARY.terms_in(verified.aspects), name, {name: value})
    return Triggered({} if is_known else {change.urn: "due"})
