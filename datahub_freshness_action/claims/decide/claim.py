"""One write by one agent, and all that has become of it. The ledger stores these fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from datahub_freshness_action.claims.decide.documents import is_saved
from datahub_freshness_action.claims.decide.slots import (
    Slot,
    Value,
    is_same,
    related_assets,
    text_of,
)
from datahub_freshness_action.claims.decide.verdict import Trial, Verdict
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.urns import entity_type

Status = Literal["committed", "blocked", "held", "reverted", "drifted", "superseded"]
Task = Literal["forward", "write", "retrial", "fall"]
"""Work that is saved before it begins, so that any process can finish it.

- `forward`: the proxy is passing the write on.
- `write`: we make the write ourselves, after an approval, an outage or a `restore`.
- `retrial`: it is to be tried again.
- `fall`: it is to be taken back, with all that rests on it.
"""
Trouble = Literal["fall", "drift"]
NEW_DOCUMENT = "urn:li:document:"
REPLACES_A_PERSONS = "It replaces or removes what a person wrote."
REVERT_IN_DOUBT = (
    "Its revert was interrupted, and a person may have undone it since. "
    "Check that, and reject it again to have it reverted."
)


class Citation(NamedTuple):
    id: str
    is_declared: bool
    """False if it was inferred."""


class Revert(NamedTuple):
    value: Value
    reinstates: str | None
    """The claim that wrote this value. None for a person's value, or an empty slot."""


class OwnWrite(NamedTuple):
    """A write for a claim, or its revert. Its aspect got a version from `first` to `last`."""

    first: int
    last: int
    leaves: str | None
    """The claim whose value it left in the slot."""


class Logged(NamedTuple):
    """A claim's place in the change log, as far as the Action has read."""

    is_in_slot: bool = False
    at: datetime | None = None
    """Of the last event that put its value into the slot or took it out, by DataHub's clock."""
    version: int = 0
    """Of its aspect, after that event."""
    awaited: tuple[OwnWrite, ...] = ()
    """What we have stored for it, and the log has yet to report."""


class Standing(NamedTuple):
    """What a claim's depth and its place in the collapse index depend on, and what can change."""

    verdict: Verdict
    is_hearsay: bool
    ended_at: datetime | None
    fell_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Claim:
    id: str
    number: int = 0
    """Its place in the ledger. A claim can cite only those before it."""
    agent: str
    slot: Slot
    made_at: datetime
    text: str
    """What the agent itself wrote."""
    value: Value
    previous: Value = None
    replaces: str | None = None
    """The claim that wrote `previous`. None for a person's value, or an empty slot."""
    kept: str = ""
    """The start of `value`, where that is a person's text which agents have added to."""
    details: Mapping[str, Any] | None = None
    cites: tuple[Citation, ...] = ()
    is_past_the_proxy: bool = False

    trial: Trial = field(default_factory=Trial)
    counts_as: Verdict | None = None
    """For its agent's reliability. A later trial of a claim that stands does not change it."""
    failed_retrials: int = 0
    has_drifted: bool = False
    retried_at: tuple[datetime, ...] = ()
    """The last few times."""

    status: Status | None = None
    """None while nothing has been written."""
    written_at: datetime | None = None
    ended_at: datetime | None = None
    review: str | None = None
    """Why it waits for a reviewer."""
    announced: str | None = None
    """The last such reason that was sent to the routes."""
    may_commit_itself: bool = False
    """Only an outage holds it."""
    was_approved: bool = False
    was_removed_by_a_person: bool = False
    fell_with: str | None = None
    """The claim whose fall began it, which may be itself."""
    fell_at: datetime | None = None
    revert: Revert | None = None
    """Saved before the revert is written."""
    incident: str | None = None
    """The one for its drift or its fall, which other claims on its entity may share."""
    logged: Logged = field(default_factory=Logged)
    past: tuple[tuple[datetime, Standing], ...] = ()
    """How it stood until each of these times. There is one at most for each recent week."""

    task: Task | None = None
    due_at: datetime | None = None
    """When its task, its incident or its dataset's attestation needs attention."""

    @property
    def stands(self) -> bool:
        """Whether the catalog holds its value, as far as is known."""
        return self.status in ("committed", "drifted")

    @property
    def is_being_written(self) -> bool:
        return self.task in ("forward", "write")

    @property
    def can_be_cited(self) -> bool:
        return self.written_at is not None and self.fell_with is None

    @property
    def lacks_urn(self) -> bool:
        """It is a new document, which is named after the claim unless upstream has named it."""
        return self.slot.urn == NEW_DOCUMENT + self.id

    @property
    def datasets(self) -> list[str]:
        """Those that it is about. A document's are the related ones."""
        urns = related_assets(self.slot, self.value) or [self.slot.subject[0]]
        return [urn for urn in urns if entity_type(urn) == "dataset"]

    @property
    def gist(self) -> str:
        """Equal for claims that say the same in the same place, or name the same missing entity."""
        if missing := [each.quote for each in self.trial.propositions if each.kind == "exists"]:
            return digest(*missing)
        # A document that is saved again can get a new URN.
        place = self.datasets if self.slot.kind == "document" else map(str, self.slot)
        return digest(*place, " ".join(self.text.lower().split()))

    @property
    def has_declared(self) -> bool:
        return any(each.is_declared for each in self.cites)

    @property
    def appends(self) -> bool:
        return bool((self.details or {}).get("appends"))

    @property
    def kept_verdict(self) -> Verdict | None:
        """On the person's text that it starts with, once that has been tried."""
        return (self.details or {}).get("kept_verdict")

    @property
    def attempted_as(self) -> int | None:
        """The version that its aspect got if our last, unconfirmed write was stored.

        A forward has no condition, and so may have got a later one.
        """
        return (self.details or {}).get("attempted_as")

    @property
    def labels(self) -> Mapping[str, Sequence[str]]:
        """Of a document that came through the proxy: what `saved_labels` gives."""
        return dict((self.details or {}).get("labels", {}))

    @property
    def added_labels(self) -> Sequence[str]:
        """Those that the document did not have."""
        return list((self.details or {}).get("added_labels", ()))

    @property
    def hides_a_persons(self) -> bool:
        """It was written over a person's value, and no reviewer has ruled on that."""
        return self.written_at is not None and REPLACES_A_PERSONS in (self.review or "")

    @property
    def has_revert_in_doubt(self) -> bool:
        """It had fallen, and only a reviewer can say whether it should still be reverted."""
        return REVERT_IN_DOUBT in (self.review or "")

    @property
    def trouble(self) -> Trouble | None:
        """What it needs an incident for."""
        if self.fell_with == self.id or self.has_revert_in_doubt:
            return "fall"
        return "drift" if self.status == "drifted" else None

    def standing(self, at: datetime | None = None) -> Standing:
        """Now, or at the end of a recent week."""
        present = Standing(self.trial.verdict, self.trial.is_hearsay, self.ended_at, self.fell_at)
        return next((each for until, each in self.past if at and until > at), present)

    def is_value(self, value: Value) -> bool:
        """Upstream decides what an `append` starts with, so until it has, the end is enough."""
        if self.task == "forward" and self.appends:
            return text_of(self.slot, value).endswith(self.text) and not self.is_previous(value)
        if self.task == "forward" and self.slot.kind == "document":
            return is_saved(self.value or {}, value or {})
        return is_same(self.slot, value, self.value)

    def is_previous(self, value: Value) -> bool:
        return is_same(self.slot, value, self.previous)

    def placed_at(self, urn: str) -> "Claim":
        is_new = (self.details or {}).get("is_new")
        return replace(self, slot=self.slot._replace(urn=urn)) if is_new else self

    def attempting(self, version: int) -> "Claim":
        """Of two processes, the one that read the aspect later is the one that can succeed."""
        latest = max(version, self.attempted_as or 0)
        return replace(self, details={**(self.details or {}), "attempted_as": latest})

    def without_attempt(self) -> "Claim":
        details = {k: v for k, v in (self.details or {}).items() if k != "attempted_as"}
        return replace(self, details=details or None)

    def read_back(self, version: int, *, leaves: str | None) -> "Claim":
        """Its write or its revert was found in this version of its aspect."""
        awaited = (*self.logged.awaited, OwnWrite(self.attempted_as or version, version, leaves))
        return replace(self.without_attempt(), logged=self.logged._replace(awaited=awaited))

    def with_kept_verdict(self, verdict: Verdict | None) -> "Claim":
        return replace(self, details={**(self.details or {}), "kept_verdict": verdict})

    def with_task(self, task: Task | None, due_at: datetime | None) -> "Claim":
        return replace(self, task=task, due_at=due_at)

    def committed(self, now: datetime) -> "Claim":
        done = replace(self, status="committed", written_at=self.written_at or now, ended_at=None)
        return done.with_task(None, now)

    def superseded(self, now: datetime) -> "Claim":
        """A fall that has begun still goes on, for the sake of the claims that cite it."""
        review = REPLACES_A_PERSONS if self.hides_a_persons else None
        ended = replace(self, status="superseded", ended_at=now, review=review)
        return ended.with_task("fall" if self.task == "fall" else None, now)

    def falling(self, now: datetime) -> "Claim":
        fallen = replace(self, fell_with=self.id, fell_at=now, review=None, revert=None)
        return fallen.with_task("fall", now)


def decided(trial: Trial) -> Verdict | None:
    return trial.verdict if trial.verdict in ("SUPPORTED", "CONTRADICTED") else None


def author_of(claims: Sequence[Claim], slot: Slot, value: Value) -> Claim | None:
    """The standing claim that wrote this value. Any other value is a person's."""
    own = (each for each in reversed(claims) if each.slot == slot and each.stands)
    return next((each for each in own if each.is_value(value)), None)


def last_standing(claim: Claim, claims: Mapping[str, Claim]) -> Revert:
    """The last value in its slot that has not fallen."""
    while (earlier := claims.get(claim.replaces or "")) and earlier.fell_with:
        claim = earlier
    return Revert(claim.previous, claim.replaces)
