"""Brings the claims on one entity, its incidents and its attestation in line with the catalog.

The Action, the proxy and the commands all call this, and may do so at the same time.
"""

import logging
from dataclasses import replace
from datetime import datetime
from functools import partial

from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.claims.changes.attesting import write_attestations
from datahub_freshness_action.claims.changes.incidents import (
    incident_for,
    raise_incident,
    resolve_incident,
)
from datahub_freshness_action.claims.changes.obstacles import lost_support, vanished_target
from datahub_freshness_action.claims.changes.reverts import take_back
from datahub_freshness_action.claims.changes.trying import try_all_written, try_kept
from datahub_freshness_action.claims.changes.values import (
    read_entities,
    value_of,
    version_of,
    was_written_before,
    write_value,
)
from datahub_freshness_action.claims.decide.claim import Claim, author_of
from datahub_freshness_action.claims.decide.retrials import (
    after_new_data,
    after_retrial,
    after_writing,
    is_untried,
    watched_datasets,
)
from datahub_freshness_action.claims.decide.slots import Value
from datahub_freshness_action.claims.decide.verdict import Trial
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.urns import entity_type

logger = logging.getLogger(__name__)

REFUSED = "The write was refused"
_MOVED = "Its slot has changed since the claim was made. Reject it, and have it sent again."
_MAY_BE_UNDONE = (
    "Its write was interrupted, and a person may have undone it since. "
    "Check that, and run `approve` or `restore` again."
)
_WOULD_FALL = "It would have been taken back, but this is a dry run."
# A task can lead to another, as a retrial does to a write.
_MOST_ROUNDS = 3


def settle(pipeline: ClaimsPipeline, urn: str) -> Failures:
    """Whatever fails stays due."""
    ledger, failures = pipeline.ledger, Failures()
    touched = {urn}
    for _ in range(_MOST_ROUNDS):
        now = pipeline.clock()
        due = [each for each in ledger.about([urn]) if each.task and _is_due(each, now)]
        if failures or not due:
            break
        if retried := [each for each in due if each.task == "retrial"]:
            _retry(pipeline, urn, retried)
        # Newest first, so that a fallen value is not put back by the revert of a later one.
        for claim in reversed(due):
            failures |= _run_task(pipeline, claim.id, touched)
    for each in sorted(touched):
        failures |= _publish(pipeline, each)
    return failures


def note_stored(pipeline: ClaimsPipeline, claim: Claim, value: Value, version: int) -> Claim:
    """Its value was stored by this version of its aspect, so the claim that it replaces ends."""
    now = pipeline.clock()

    def stored(each: Claim) -> Claim:
        if not each.is_being_written:
            return each
        text = value if isinstance(value, str) and not each.previous else ""
        # Where there was no edited text, it is upstream that decides what an `append` keeps.
        kept = text.removesuffix(each.text) if text else each.kept
        each = replace(each, value=value, kept=kept).read_back(version, leaves=each.id)
        return after_writing(each, now)

    edits = {claim.id: stored}
    if claim.replaces:
        edits[claim.replaces] = lambda each: each.superseded(now) if each.stands else each
    return pipeline.ledger.change_all(edits)[claim.id]


def give_up(pipeline: ClaimsPipeline, claim: Claim, review: str | None) -> None:
    """Ends the task of writing it."""

    def given_up(each: Claim) -> Claim:
        return replace(each.without_attempt(), task=None, review=review, may_commit_itself=False)

    pipeline.ledger.change(claim.id, lambda c: given_up(c) if c.task == claim.task else c)


def _is_due(claim: Claim, now: datetime) -> bool:
    return claim.due_at is not None and claim.due_at <= now


def _run_task(pipeline: ClaimsPipeline, claim_id: str, touched: set[str]) -> Failures:
    ledger = pipeline.ledger
    claim = ledger.by_id([claim_id])[claim_id]
    if claim.task == "fall" and pipeline.config.dry_run:
        spared = partial(replace, fell_with=None, fell_at=None, task=None, review=_WOULD_FALL)
        ledger.change(claim_id, spared)
    elif claim.task == "fall":
        return _fall(pipeline, claim, touched)
    elif claim.is_being_written:
        return retried_briefly(_write(pipeline, claim), lambda _: _write(pipeline, claim))
    return {}


def _retry(pipeline: ClaimsPipeline, urn: str, claims: list[Claim]) -> None:
    """Together, so that they take one reading of the table, and one `min_interval`."""
    now = pipeline.clock()
    for changed in {urn, *(each for claim in claims for each in watched_datasets(claim))}:
        pipeline.judge.forget(changed)
    # Only a watch for drift is free, since it asks nothing that the agent has not been told.
    free = {each.id for each in claims if each.stands and not is_untried(each.trial)}

    def retried(before: Claim, trial: Trial, each: Claim) -> Claim:
        if each.retried_at != before.retried_at:
            # Another process has tried it meanwhile, and one failure must not count as two.
            return each
        after = after_retrial(each, trial, now)
        # Another table that it watches may have changed after the trial had read it.
        is_overtaken = each.due_at != before.due_at
        return after_new_data(after, now) if is_overtaken and not after.task else after

    tried = zip(claims, try_all_written(pipeline, claims, free=free), strict=True)
    pipeline.ledger.change_all({each.id: partial(retried, each, trial) for each, trial in tried})


def _write(pipeline: ClaimsPipeline, claim: Claim) -> Failures:
    """A forward that was never confirmed is only looked for. Its agent may have been told no."""
    slot = claim.slot
    entity = read_entities(pipeline, [slot])[slot.urn]
    # The catalog first. Whatever the ledger says later is then covered by the write's condition.
    claims, present = pipeline.ledger.about([slot.urn]), value_of(entity, slot)
    unfinished = [each for each in claims if (each.id, each.task) == (claim.id, claim.task)]
    if not unfinished:
        return {}
    # An agent that was told that its write was lost has sent it again, as another claim.
    [claim], author = unfinished, author_of(claims, slot, present)
    version = version_of(entity, slot)
    if claim.status == "held" and claim.is_value(present) and not claim.attempted_as:
        pipeline.ledger.change(claim.id, partial(_needless, present=present, author=author))
    elif claim.is_value(present) and (author is None or author.id in (claim.id, claim.replaces)):
        # What a document has beyond the claim may have been added by a person since.
        is_resaved = slot.kind == "document" and claim.previous
        note_stored(pipeline, claim, claim.value if is_resaved else present, version)
    elif claim.task != "write":
        give_up(pipeline, claim, None)
    elif (was_written := was_written_before(pipeline, entity, claim, claim.value)) is None:
        give_up(pipeline, claim, _MAY_BE_UNDONE)
    elif was_written and not claim.is_value(present):
        note_stored(pipeline, claim, claim.value, version)
    elif obstacle := _obstacle(pipeline, claim, present):
        give_up(pipeline, claim, obstacle)
    else:
        return _store(pipeline, entity, claim)
    return {}


def _store(pipeline: ClaimsPipeline, entity: Entity, claim: Claim) -> Failures:
    after = write_value(pipeline, entity, claim, claim.value)
    if not isinstance(after, WriteFailure):
        note_stored(pipeline, claim, claim.value, version_of(after, claim.slot))
    elif after.kind == "refused" and not _may_be_stored(pipeline, entity, claim):
        # Sending it again cannot help until somebody has acted.
        give_up(pipeline, claim, f"{REFUSED}: {printable(after.detail)}")
    else:
        return {claim.slot.urn: after.about(f"the write of claim {claim.id}")}
    return {}


def _may_be_stored(pipeline: ClaimsPipeline, before: Entity, claim: Claim) -> bool:
    """A write also counts as refused if only its readback was."""
    after = read_entities(pipeline, [claim.slot])[claim.slot.urn]
    return version_of(after, claim.slot) != version_of(before, claim.slot)


def _needless(claim: Claim, present: Value, author: Claim | None) -> Claim:
    """Someone else has made the same change meanwhile, and the value stays theirs."""
    if claim.task != "write" or claim.attempted_as:
        return claim
    replaces = author.id if author else None
    return replace(claim, status=None, task=None, previous=present, replaces=replaces)


def _obstacle(pipeline: ClaimsPipeline, claim: Claim, present: Value) -> str | None:
    moved = None if claim.is_previous(present) else _MOVED
    return vanished_target(pipeline, claim) or moved or lost_support(pipeline, claim)


def _fall(pipeline: ClaimsPipeline, root: Claim, touched: set[str]) -> Failures:
    fallen, failures = take_back(pipeline, root)
    touched.update(each.slot.urn for each in fallen)
    if failures:
        return failures
    urn = incident_for(pipeline, root, "fall")
    if root.incident not in (None, urn):
        failures |= resolve_incident(pipeline, root)
    pipeline.ledger.change(root.id, lambda each: each if failures else replace(each, incident=urn))
    failures = failures or raise_incident(pipeline, urn, fallen, "fall")
    if not failures:
        pipeline.ledger.change(root.id, lambda c: replace(c, task=None) if c.task == "fall" else c)
    return failures


def _publish(pipeline: ClaimsPipeline, urn: str) -> Failures:
    claims, failures = _note_superseded(pipeline, urn), Failures()
    if not pipeline.config.dry_run:
        claims = [_with_kept_verdict(pipeline, each) for each in claims]
        for claim in claims:
            failures |= _keep_incident(pipeline, claim)
        if entity_type(urn) == "dataset":
            failures |= write_attestations(pipeline, {urn: ()}, claims)
    now = pipeline.clock()

    def seen_to(before: Claim, claim: Claim) -> Claim:
        """One that has changed meanwhile, or still has its task, stays due."""
        is_same = replace(claim, incident=None) == replace(before, incident=None)
        return replace(claim, due_at=None) if is_same and not (claim.task or failures) else claim

    if edits := {each.id: partial(seen_to, each) for each in claims if _is_due(each, now)}:
        pipeline.ledger.change_all(edits)
    return failures


def _note_superseded(pipeline: ClaimsPipeline, urn: str) -> list[Claim]:
    """The ledger is read first, so that a claim which is committed meanwhile is not judged."""
    claims, now = pipeline.ledger.about([urn]), pipeline.clock()
    standing = [each for each in claims if each.stands and not each.fell_with]
    entities = read_entities(pipeline, [each.slot for each in standing])
    gone = [each for each in standing if not each.is_value(value_of(entities[urn], each.slot))]
    if not gone:
        return claims

    def superseded(before: Claim, claim: Claim) -> Claim:
        is_undone = claim.is_previous(value_of(entities[urn], claim.slot)) and not claim.replaces
        ended = (replace(claim, review=None) if is_undone else claim).superseded(now)
        return ended if claim == before else claim

    changed = pipeline.ledger.change_all({each.id: partial(superseded, each) for each in gone})
    return [changed.get(each.id, each) for each in claims]


def _with_kept_verdict(pipeline: ClaimsPipeline, claim: Claim) -> Claim:
    """An attestation is of the whole description, so the person's part is tried too, once."""
    if not (claim.stands and claim.kept) or claim.kept_verdict:
        return claim
    if (trial := try_kept(pipeline, claim)).is_outage:
        return claim
    pipeline.ledger.change(claim.id, lambda each: each.with_kept_verdict(trial.verdict))
    return claim.with_kept_verdict(trial.verdict)


def _keep_incident(pipeline: ClaimsPipeline, claim: Claim) -> Failures:
    """A drift's incident ends with the drift, and a fall's when the claim is restored."""
    ledger = pipeline.ledger
    if claim.trouble == "fall":
        return {}
    if claim.status == "drifted" and claim.due_at:
        urn = claim.incident or incident_for(pipeline, claim, "drift")
        ledger.change(claim.id, partial(replace, incident=urn))
        return raise_incident(pipeline, urn, [claim], "drift")
    if claim.status == "drifted" or not claim.incident:
        return {}
    if not (failures := resolve_incident(pipeline, claim)):
        ledger.change(claim.id, partial(replace, incident=None))
    return failures
