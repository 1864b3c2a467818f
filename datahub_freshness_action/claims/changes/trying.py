"""Tries claims of every kind, and finds the claims that they were built on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from datahub_freshness_action.catalog.read import identity, lineage
from datahub_freshness_action.catalog.read.entities import Entity, combined
from datahub_freshness_action.claims.decide.admission import is_our_term
from datahub_freshness_action.claims.decide.claim import Citation, Claim
from datahub_freshness_action.claims.decide.echoes import repeats
from datahub_freshness_action.claims.decide.limits import OverLimit, require_short
from datahub_freshness_action.claims.decide.slots import Slot, related_assets, text_of
from datahub_freshness_action.claims.decide.verdict import Tested, Trial
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.claims.trial.datasets import LABEL_NAMES
from datahub_freshness_action.claims.trial.judge import Statement
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.urns import entity_id, entity_type

_STEPS_OF_LINEAGE, _MOST_ANCESTORS = 4, 200
_MOST_INFERRED = 10


def try_claims(
    pipeline: ClaimsPipeline, claims: Sequence[Claim], *, free: Collection[str] = ()
) -> list[Trial]:
    """Each uses its agent's ration unless its id is `free`. One too big raises `OverLimit`."""
    for claim in claims:
        require_short(claim.text)
    named = {claim.id: named_by(claim) for claim in claims}
    wanted = (urn for claim in claims for urn in (*named[claim.id], *_consulted(claim)))
    found = pipeline.catalog.reader.read(wanted, LABEL_NAMES)
    trials, statements = {}, {}
    for claim in claims:
        if missing := [urn for urn in named[claim.id] if found[urn].presence == "absent"]:
            evidence = f"The catalog has no {quoted(missing[0], 200)}."
            trials[claim.id] = Trial((Tested("exists", missing[0], "contradicted", evidence),))
        elif statement := _statement(pipeline, claim, found, is_rationed=claim.id not in free):
            statements[claim.id] = statement
    may_save = not pipeline.config.dry_run
    tried = pipeline.judge.try_all(list(statements.values()), may_save=may_save)
    trials |= zip(statements, tried, strict=True)
    return [trials.get(claim.id, Trial()) for claim in claims]


def try_written(pipeline: ClaimsPipeline, claim: Claim, *, is_rationed: bool) -> Trial:
    return try_all_written(pipeline, [claim], free=() if is_rationed else [claim.id])[0]


def try_all_written(
    pipeline: ClaimsPipeline, claims: Sequence[Claim], *, free: Collection[str]
) -> list[Trial]:
    """For claims that are in the catalog already, and so cannot be refused for their size."""
    try:
        return try_claims(pipeline, claims, free=free)
    except OverLimit as error:
        if len(claims) == 1:
            return [Trial((Tested("limit", "", "unsettled", str(error)),))]
    return [try_all_written(pipeline, [each], free=free)[0] for each in claims]


def try_kept(pipeline: ClaimsPipeline, claim: Claim) -> Trial:
    """Tries the person's text that it starts with. The agent did not choose it, so it is free."""
    persons = replace(claim, text=claim.kept, value=claim.kept, kept="")
    is_text = claim.slot.kind == "description"
    return try_written(pipeline, persons, is_rationed=False) if is_text else Trial()


def inferred_citations(
    pipeline: ClaimsPipeline, claim: Claim, has_read: Collection[str]
) -> list[Citation]:
    """The claims whose text it repeats, upstream or on a dataset that its agent has just read."""
    if claim.slot.kind not in ("description", "document") or not claim.text:
        return []
    related = claim.datasets if claim.slot.kind == "document" else []
    others = pipeline.ledger.about({*has_read, *related, *_ancestors(pipeline, claim.datasets)})
    return [
        Citation(each.id, is_declared=False)
        for each in others
        if each.stands
        and each.can_be_cited
        and each.slot != claim.slot
        and each.slot.kind == "description"
        and repeats(claim.text, each.text, loosely=each.slot.urn in has_read)
    ][-_MOST_INFERRED:]


def is_protected(pipeline: ClaimsPipeline, slot: Slot) -> bool:
    """Whether an agent could open the gate for itself by changing it."""
    is_label = slot.kind in ("tag", "term", "property")
    return is_our_term(slot) or (is_label and pipeline.judge.is_freshness_setting(str(slot.item)))


def named_by(claim: Claim) -> list[str]:
    """What must exist for the write to make sense."""
    slot = claim.slot
    is_new = slot.kind == "document" and bool((claim.details or {}).get("is_new"))
    urns = [] if is_new else [slot.subject[0]]
    if claim.value and slot.kind == "domain":
        urns += claim.value
    # DataHub shows a user, a tag or a term that has no entity, and connectors write such labels.
    elif claim.value and slot.item and not claim.is_past_the_proxy:
        urns.append(slot.item)
    # Past the proxy, an asset that is gone may be one that a person had related.
    return urns if claim.is_past_the_proxy else [*urns, *related_assets(slot, claim.value)]


def _consulted(claim: Claim) -> list[str]:
    """What its trial reads, though it need not exist."""
    slot = claim.slot
    return [str(slot.item)] if slot.kind in ("tag", "term") else related_assets(slot, claim.value)


def _statement(
    pipeline: ClaimsPipeline, claim: Claim, found: Mapping[str, Entity], *, is_rationed: bool
) -> Statement | None:
    slot, config = claim.slot, pipeline.config
    subject, column = slot.subject
    about = related_assets(slot, claim.value) if slot.kind == "document" else [subject]
    datasets = [urn for urn in about if entity_type(urn) == "dataset"]
    if len(datasets) != 1 or not claim.value:
        return None
    # A document may well tell of a table that is gone.
    if slot.kind == "document" and found[datasets[0]].presence == "absent":
        return None
    if slot.kind in ("description", "document"):
        text = text_of(slot, claim.value).removeprefix(claim.kept)
    else:
        text = _meaning(found[str(slot.item)], config.words) if slot.kind in ("tag", "term") else ""
    if not is_rationed:
        return Statement(datasets[0], column, text)
    day, limit = pipeline.clock().date(), config.probes_per_day
    ration = partial(pipeline.ledger.spend_probes, claim.agent, datasets[0], day=day, limit=limit)
    refund = partial(pipeline.ledger.refund_probes, claim.agent, datasets[0], day=day)
    return Statement(datasets[0], column, text, ration, refund)


def _meaning(label: Entity, words: Mapping[str, str]) -> str:
    """Its URN and id come first, since terms in different groups can share a name."""
    label_id = entity_id(label.urn)
    name = label.aspect("tagProperties").get("name") or label.aspect("glossaryTermInfo").get("name")
    # A term's id may be its path in the glossary, which ends with its name.
    if not name and entity_type(label.urn) == "glossaryTerm":
        name = label_id.rpartition(".")[2]
    meanings = {word.lower(): meaning for word, meaning in words.items()}
    names = (each.lower() for each in (label.urn, label_id, name) if each)
    return next((meanings[each] for each in names if each in meanings), "")


def _ancestors(pipeline: ClaimsPipeline, datasets: list[str]) -> set[str]:
    selection = combined(lineage.SELECTION, identity.SELECTION)
    graph = lineage.Lineage(pipeline.catalog.cache(selection, lineage.RELATIONSHIPS, lambda: None))
    found, frontier = set[str](), datasets
    for _ in range(_STEPS_OF_LINEAGE):
        parents = {
            each for upstreams in graph.upstreams(frontier).values() for each in upstreams.urns
        }
        frontier = sorted(parents - found)[: _MOST_ANCESTORS - len(found)]
        found.update(frontier)
    return found
