"""Decides whether an agent's writes may pass, and confirms them once they have."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.claims.changes.messages import as_json, told_to_agent
from datahub_freshness_action.claims.changes.trying import (
    inferred_citations,
    is_protected,
    try_claims,
)
from datahub_freshness_action.claims.changes.upkeep import give_up, note_stored, settle
from datahub_freshness_action.claims.changes.values import (
    EntityHidden,
    forwarded_before,
    read_entities,
    shown_text,
    value_of,
    version_of,
    was_overwritten,
)
from datahub_freshness_action.claims.decide.admission import (
    OUTAGE,
    Operation,
    credit_for,
    effect_of,
    harm_of_saving,
    is_twin_of,
    reasons_to_hold,
    was_undone_before,
    with_added_labels,
)
from datahub_freshness_action.claims.decide.claim import (
    NEW_DOCUMENT,
    Citation,
    Claim,
    author_of,
)
from datahub_freshness_action.claims.decide.documents import labels_in, stamped
from datahub_freshness_action.claims.decide.limits import LONGEST_TEXT, OverLimit, require_short
from datahub_freshness_action.claims.decide.retrials import SOONEST_RETRIAL
from datahub_freshness_action.claims.decide.slots import (
    Slot,
    Value,
    merged,
    related_assets,
    text_of,
)
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import counted, printable, quoted, shortened
from datahub_freshness_action.common.urns import entity_type

logger = logging.getLogger(__name__)

_MINUTE = timedelta(minutes=1)
# After this, a write that the proxy has not confirmed is looked for by whoever comes next.
_LONGEST_FORWARD = timedelta(minutes=3)
_MOST_CITATIONS = 50
_UNKNOWN_TYPE = "It cannot be read back, since its type of entity is not known."

ForwardOutcome = Literal["done", "failed", "unanswered"]
"""By upstream's own word."""


class SlotRequest(NamedTuple):
    """What an agent asks to have in one slot."""

    slot: Slot
    """A new document has the URN `urn:li:document:`, with no id."""
    operation: Operation
    value: Value = None
    """A text, a list of domains, or what `entry_for` or `saved_document` gives. None to remove."""
    details: Mapping[str, Any] | None = None
    """Of a document: its `labels`."""


@dataclass(frozen=True)
class Caller:
    agent: str
    cites: Sequence[str] = ()
    """The ids of the claims that it says it has built on."""
    has_read: Collection[str] = ()
    """The URNs of the datasets that it has just read."""
    has_own_token: bool = False
    """Its rights may be fewer than ours, so only a reviewer can have us write for it."""


@dataclass(frozen=True)
class GuardAnswer:
    is_error: bool
    message: str
    """For the agent: what became of each claim, with its id, and what to do next."""
    claims: list[dict[str, Any]] = field(default_factory=list)
    """As `claims list` prints them in JSON."""
    whole_text: str | None = None
    """To be sent in place of an `append` to an ingested text, which upstream may drop."""


class WriteGuard:
    """Threads may share one. Its methods block, and raise `ExplainedError` if no write can pass."""

    def __init__(self, pipeline: ClaimsPipeline) -> None:
        self._pipeline = pipeline

    def decide(self, caller: Caller, requests: Sequence[SlotRequest]) -> GuardAnswer:
        """For all the requests of one tool call. Unless it is an error, forward the call whole, and
        then call `confirm` whatever came of that."""
        pipeline = self._pipeline
        self._require_within_limits(caller, requests)
        declared = self._declared(caller)
        # A slot that is named twice ends with the last value.
        requests = list({each.slot: each for each in requests}.values())
        drafts = self._against_catalog([self._draft(caller, each) for each in requests], requests)
        trials = try_claims(pipeline, [claim for claim, _ in drafts])
        tried = []
        for (claim, _), trial in zip(drafts, trials, strict=True):
            inferred = inferred_citations(pipeline, claim, caller.has_read)
            cites = tuple({each.id: each for each in (*inferred, *declared)}.values())
            tried.append(replace(claim, trial=trial, cites=cites))
        # Once more, since a trial takes long enough for a person to edit.
        current = self._against_catalog(tried, requests, is_final=True)
        reliability = pipeline.ledger.reliability(caller.agent).mean
        claims = [self._ruled(caller, claim, harm, reliability) for claim, harm in current]
        is_stopped = any(each.status for each in claims)
        if pipeline.config.dry_run or not is_stopped:
            due_at = pipeline.clock() + _LONGEST_FORWARD
            claims = [_forwarded(each, due_at) for each in claims]
        else:
            claims = [each.without_attempt() for each in claims]
        is_error = is_stopped and not pipeline.config.dry_run
        answer = self._answer(self._record(claims), is_error=is_error)
        whole = (each.value for each in claims if each.appends and each.kept and not each.previous)
        return answer if pipeline.config.dry_run else replace(answer, whole_text=next(whole, None))

    def confirm(
        self, decision: GuardAnswer, *, new_urn: str | None = None, outcome: ForwardOutcome = "done"
    ) -> GuardAnswer:
        """Reads back. It is an error if anything was not stored. `new_urn` is a new document's."""
        pipeline, ledger = self._pipeline, self._pipeline.ledger
        claims = list(ledger.by_id(each["id"] for each in decision.claims).values())
        if entity_type(new_urn or "") == "document":
            placed = partial(Claim.placed_at, urn=str(new_urn))
            claims = [ledger.change(each.id, placed) for each in claims]
        entities = read_entities(pipeline, [each.slot for each in claims])
        claims = [self._read_back(each, entities[each.slot.urn]) for each in claims]
        lost = {each.id: each for each in claims if each.task == "forward" and each.slot.aspect}
        for each in lost.values():
            # Unless its write may only be late, the same value could only come from someone else.
            has_moved = version_of(entities[each.slot.urn], each.slot) >= (each.attempted_as or 1)
            if (outcome == "done" and has_moved) or (outcome == "failed" and not each.lacks_urn):
                give_up(pipeline, each, None)
        try:
            for urn in sorted(entities):
                settle(pipeline, urn)
        except ExplainedError as error:
            logger.warning("The attestation will be written later. %s", error)
        settled = list(ledger.by_id(each.id for each in claims).values())
        return self._answer(settled, is_error=bool(lost), lost=lost)

    def hold_unknown(self, caller: Caller, tool: str, arguments: str) -> GuardAnswer:
        """For a tool that may write and is not known. Unless it is an error, forward the call."""
        logger.warning("%s called the unknown tool %s.", quoted(caller.agent), quoted(tool))
        self._require_within_limits(
            caller, [SlotRequest(Slot("urn:li:tool:", "document"), "remove")]
        )
        reason = f"The tool {quoted(tool)} may write, and what it writes cannot be tried."
        claim = Claim(
            id=_new_id(),
            agent=caller.agent,
            slot=Slot(f"urn:li:tool:{printable(shortened(tool, 80))}", "description"),
            made_at=self._pipeline.clock(),
            text=shortened(arguments, LONGEST_TEXT),
            value=shortened(arguments, LONGEST_TEXT),
            status="held",
            review=reason,
        )
        if self._pipeline.config.dry_run:
            self._pipeline.ledger.add([replace(claim, status=None, review=_in_a_dry_run(claim))])
            return GuardAnswer(False, "")
        return self._answer(self._pipeline.ledger.add([claim]), is_error=True)

    def run_due(self) -> None:
        """Finishes interrupted writes, and tries again what an outage has held. Call it often."""
        for urn in self._pipeline.ledger.due_urns(self._pipeline.clock()):
            try:
                failures = settle(self._pipeline, urn)
            except EntityHidden as error:
                logger.warning("%s", error)
                continue
            for failure in failures.values():
                logger.warning("%s: %s", printable(urn), printable(failure.detail))

    def _record(self, claims: Sequence[Claim]) -> list[Claim]:
        """A held write that is sent again stands for the first, so a reviewer rules on it once."""
        ledger, held = self._pipeline.ledger, [each for each in claims if each.status == "held"]
        if not held:
            return ledger.add(claims)
        earlier = [*ledger.about(each.slot.urn for each in held), *ledger.documents_like(held)]
        twins = {new.id: old for new in held for old in earlier if is_twin_of(new, old)}
        unheld = partial(replace, status=None, counts_as=None, review=None, task=None, due_at=None)
        added = ledger.add(unheld(each) if each.id in twins else each for each in claims)
        return [twins.get(each.id, each) for each in added]

    def _read_back(self, claim: Claim, entity: Entity) -> Claim:
        pipeline, present = self._pipeline, value_of(entity, claim.slot)
        if claim.task != "forward":
            return claim
        if claim.is_value(present):
            return note_stored(pipeline, claim, present, version_of(entity, claim.slot))
        stored = forwarded_before(pipeline, entity, claim)
        return note_stored(pipeline, claim, *stored) if stored else claim

    def _require_within_limits(self, caller: Caller, requests: Sequence[SlotRequest]) -> None:
        limit, now = self._pipeline.config.writes_per_minute, self._pipeline.clock()
        if len(requests) > limit or len(caller.cites) > _MOST_CITATIONS:
            raise OverLimit(
                f"One call may make {counted(limit, 'change')} and cite {_MOST_CITATIONS} claims "
                "at most. Split it."
            )
        for slot, _, value, _ in requests:
            require_short(text_of(slot, value))
            named = [*related_assets(slot, value), slot.urn, slot.item or slot.urn]
            for urn in [*named, *((value or ()) if slot.kind == "domain" else ())]:
                if not (entity_type(urn).isalnum() and urn.isprintable()):
                    raise ExplainedError(f"{quoted(urn)} is not a URN. Search for the right one.")
        if (
            self._pipeline.ledger.count_between(caller.agent, now - _MINUTE, now) + len(requests)
            > limit
        ):
            raise OverLimit(
                f"An agent may make {counted(limit, 'change')} in a minute. Wait, and try again."
            )

    def _declared(self, caller: Caller) -> list[Citation]:
        known = self._pipeline.ledger.by_id(filter(str.isprintable, caller.cites))
        # A write that changed nothing stands for the claim that it repeats, or for a person.
        repeats = {i: each.replaces for i, each in known.items() if _changes_nothing(each)}
        known |= self._pipeline.ledger.by_id(filter(None, repeats.values()))
        declared = []
        for cited in caller.cites:
            if (meant := repeats.get(cited, cited)) is None:
                continue
            if meant in known and known[meant].can_be_cited:
                declared.append(Citation(meant, is_declared=True))
            elif not self._pipeline.config.dry_run:
                problem = "was never written or has fallen" if cited in known else "is not known"
                raise ExplainedError(
                    f"The cited claim {quoted(cited)} {problem}. Do not build on it."
                )
        return declared

    def _draft(self, caller: Caller, request: SlotRequest) -> Claim:
        claim_id, slot = _new_id(), request.slot
        details = {**(request.details or {})}
        details |= {"appends": True} if request.operation == "append" else {}
        if slot.urn == NEW_DOCUMENT:
            # Where we write it ourselves. Upstream chooses a URN of its own.
            slot, details = slot._replace(urn=NEW_DOCUMENT + claim_id), details | {"is_new": True}
        return Claim(
            id=claim_id,
            agent=caller.agent,
            slot=slot,
            made_at=self._pipeline.clock(),
            text=text_of(slot, request.value) or str(slot.item or ""),
            value=request.value,
            details=details or None,
        )

    def _against_catalog(
        self, claims: Sequence[Claim], requests: Sequence[SlotRequest], *, is_final: bool = False
    ) -> list[tuple[Claim, str | None]]:
        """Each with what it would replace, and the harm that it would do."""
        pipeline = self._pipeline
        entities = read_entities(pipeline, [each.slot for each in claims])
        earlier = [*pipeline.ledger.about(entities), *pipeline.ledger.documents_like(claims)]
        placed = []
        for claim, request in zip(claims, requests, strict=True):
            slot, entity = claim.slot, entities[claim.slot.urn]
            present = value_of(entity, slot)
            author = author_of(earlier, slot, present)
            # The Action may have yet to hear that a person has written the same again.
            if is_final and author and was_overwritten(pipeline, entity, author, earlier):
                author = None
            asked = merged(slot, request.value, present)
            if asked and slot.kind == "document":
                asked = stamped(asked, claim.agent, claim.made_at)
            value, kept, harm = effect_of(slot, request.operation, asked, present, author)
            if request.operation == "append" and not present:
                kept = shown_text(pipeline, slot)
                value = kept + value
            replaces = author.id if author else None
            claim = replace(claim, value=value, previous=present, replaces=replaces, kept=kept)
            labels = labels_in(entity.aspects)
            claim = with_added_labels(claim, labels)
            claim = claim.attempting(version_of(entity, slot) + 1)
            claim = replace(claim, counts_as=credit_for(claim, earlier))
            harm = harm or harm_of_saving(claim, labels, earlier)
            harm = harm or was_undone_before(claim, earlier)
            placed.append((claim, harm if slot.aspect else _UNKNOWN_TYPE))
        return placed

    def _ruled(self, caller: Caller, claim: Claim, harm: str | None, reliability: float) -> Claim:
        """Blocked or held, or else with no status."""
        if claim.trial.verdict == "CONTRADICTED":
            return replace(claim, status="blocked")
        protected = is_protected(self._pipeline, claim.slot)
        reasons = reasons_to_hold(
            claim.trial, harm, is_protected=protected, reliability=reliability
        )
        if not reasons:
            return claim
        may_commit = reasons == [OUTAGE] and not caller.has_own_token
        held = replace(claim, status="held", review=" ".join(reasons), may_commit_itself=may_commit)
        return (
            held.with_task("retrial", claim.made_at + SOONEST_RETRIAL)
            if OUTAGE in reasons
            else held
        )

    def _answer(
        self, claims: Sequence[Claim], *, is_error: bool, lost: Collection[str] = ()
    ) -> GuardAnswer:
        lines = [line for each in claims for line in told_to_agent(each, is_error, each.id in lost)]
        return GuardAnswer(is_error, "\n".join(lines), as_json(self._pipeline.ledger, claims))


def _new_id() -> str:
    return uuid4().hex[:12]


def _changes_nothing(claim: Claim) -> bool:
    if claim.replaces and claim.added_labels:
        return False
    return claim.status is None and bool(claim.slot.aspect) and claim.is_previous(claim.value)


def _in_a_dry_run(claim: Claim) -> str | None:
    reason = f"It would have been {claim.status}, but this is a dry run. {claim.review or ''}"
    return reason.strip() if claim.status else None


def _forwarded(claim: Claim, due_at: datetime) -> Claim:
    """A write that changes nothing makes no value the agent's, least of all a person's."""
    review = _in_a_dry_run(claim)
    claim = replace(claim, status=None, review=None, may_commit_itself=False)
    if _changes_nothing(claim):
        return claim.with_task(None, None)
    return replace(claim, review=review).with_task("forward", due_at)
