"""When a break becomes a case that people hear about, and when that case is over.

A dataset that needs fixing gets a *pending alert* for a case: its own, or that of an upstream which
it shares with others. Once the alert has waited and a second reading has confirmed it, the dataset
joins that case. A case is open while it has members. It has one incident, and one message for each
route, however many join.
"""

from collections.abc import Container
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from datahub_freshness_action.databases.readings import CLOCK_SKEW

Ending = Literal["recovered", "folded", "dropped"]

_LONGEST_WAIT = timedelta(hours=1)
_SOONEST_SECOND_READING, _LATEST_SECOND_READING = timedelta(seconds=1), timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class Broken:
    case: str
    since: datetime
    wait: timedelta
    checked_at: datetime
    healthy_at: datetime | None = None
    """It went on loading so long after this that no earlier break upstream explains its own."""


@dataclass(frozen=True, slots=True)
class Echoing:
    """Stale for a cause that has, or will have, a case of this monitor's."""

    causes: tuple[str, ...]


Condition = Broken | Echoing | Ending
"""A dataset that is unmeasured through no fault of its own has none, so that changes nothing."""


@dataclass(frozen=True, slots=True)
class PendingAlert:
    case: str
    since: datetime
    joined: bool = False
    apart_since: datetime | None = None
    """It has joined a shared case, and every reading since then has pointed to another."""


@dataclass(frozen=True, slots=True)
class Case:
    generation: int = 0
    """Rises at each opening, so that a relapse gets a new incident and new messages."""
    members: tuple[str, ...] = ()
    unrouted: tuple[str, ...] = ()
    """The members that no route is known to have been told of."""
    has_incident: bool = False
    routes: tuple[str, ...] = ()
    """Saved before its message is posted, so all who may have got that are told of its end."""
    untold_routes: tuple[str, ...] = ()
    """Those of `routes` that were added later, until their message is posted."""
    is_announced: bool = False
    ending: Ending | None = None
    """Of the members that have left. One recovery makes it a recovery."""
    began_broken: bool = False
    """People were told that it cannot be measured, so they also hear when it is an echo again."""
    opened_as: tuple[str, int] | None = None
    """Of an inherited case: the pipeline and the generation that its ids were made from."""
    since: int | None = None
    """When the data stopped being fresh. This and the next two are in seconds since the epoch."""
    announced_at: int | None = None
    reminded_at: int | None = None
    pagers: tuple[str, ...] = ()
    """Those of `routes` at which an alert stays open until it is resolved."""
    alert_key: str = ""
    """By which a pager knows it."""
    group: tuple[str, ...] = ()
    """The cases that were announced in one message with it, and so share its `alert_key`."""

    @property
    def is_open(self) -> bool:
        return bool(self.members)

    @property
    def told_routes(self) -> set[str]:
        return set(self.routes) - set(self.untold_routes)

    @property
    def has_good_news(self) -> bool:
        return self.ending == "recovered" or (self.began_broken and self.ending == "folded")

    def joined_by(self, member: str, since: datetime) -> "Case":
        if not self.is_open:
            alone = (member,)
            return Case(self.generation + 1, alone, unrouted=alone, since=int(since.timestamp()))
        if member in self.members:
            return self
        members = tuple(sorted((*self.members, member)))
        return replace(self, members=members, unrouted=(*self.unrouted, member))

    def routed_for(self, members: Container[str]) -> "Case":
        return replace(self, unrouted=tuple(each for each in self.unrouted if each not in members))

    def announced(self, now: datetime) -> "Case":
        first = self.announced_at or int(now.timestamp())
        return replace(self, is_announced=True, announced_at=first, untold_routes=())

    def unannounced(self) -> "Case":
        """For one that reached nobody."""
        return replace(self, is_announced=False, announced_at=None, alert_key="", group=())

    def left_by(self, member: str, ending: Ending) -> "Case":
        rest = tuple(each for each in self.members if each != member)
        kept = "recovered" if self.ending == "recovered" else ending
        return replace(self.routed_for([member]), members=rest, ending=kept)


class Step(NamedTuple):
    alert: PendingAlert | None
    left: Ending | None = None
    """Why it has left the case that it had joined."""
    read_again_at: datetime | None = None


def default_wait(cadence_length: timedelta) -> timedelta:
    return min(cadence_length / 10, _LONGEST_WAIT)


def apart_from_an_older_break(member: str, condition: Broken, shared: Case) -> Broken:
    """One abandoned table can keep a shared case open, and must not silence later breaks."""
    began_at, told_at, healthy_at = shared.since, shared.announced_at, condition.healthy_at
    if member in shared.members or not (shared.is_open and began_at and told_at and healthy_at):
        return condition
    is_later = healthy_at.timestamp() > began_at and condition.since.timestamp() > told_at
    return replace(condition, case=member) if is_later else condition


def step(
    member: str,
    alert: PendingAlert | None,
    condition: Condition,
    *,
    first_read_at: datetime | None,
    cause_has_case: bool,
    one_shot: bool,
) -> Step:
    """`first_read_at` is when this process first read it as broken. A scan is `one_shot`: it cannot
    come back later, so it takes its second reading at once."""
    joined = alert is not None and alert.joined
    if isinstance(condition, Echoing):
        # Folding into a case that has not opened yet would leave the break with none.
        if joined and not cause_has_case:
            return Step(alert)
        return Step(None, "folded" if joined else None)
    if not isinstance(condition, Broken):
        return Step(None, condition if joined else None)
    since = alert.since if alert else condition.since
    if alert and joined:
        if alert.case in (member, condition.case):
            return Step(replace(alert, apart_since=None))
        # Ingestion can wipe its tags or lineage for a moment, so it waits again before it leaves.
        since = min(alert.apart_since or condition.checked_at, condition.checked_at)
        if condition.checked_at < since + condition.wait:
            return Step(replace(alert, apart_since=since), read_again_at=since + condition.wait)
    if max(since, first_read_at or since) > condition.checked_at + CLOCK_SKEW:
        # The host's clock has been set back since.
        since, first_read_at = condition.since, None
    left: Ending | None = "folded" if joined else None
    pause = min(max(condition.wait, _SOONEST_SECOND_READING), _LATEST_SECOND_READING)
    confirmable_at = (first_read_at or condition.checked_at) + (timedelta(0) if one_shot else pause)
    fires_at = max(since + condition.wait, confirmable_at)
    # Only a stored alert leads back to a shared case. And if another replica has removed it, that
    # replica has seen a recovery, which may be newer than this reading.
    is_stored = alert.case == condition.case if alert else one_shot and condition.case == member
    if first_read_at and is_stored and condition.checked_at >= fires_at:
        return Step(PendingAlert(condition.case, since, joined=True))
    return Step(PendingAlert(condition.case, since), left, read_again_at=fires_at)
