"""Whether an agent may build on a dataset. By default, anything unknown means no."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from datahub_freshness_action.common.text import listed
from datahub_freshness_action.trust.decide.model import RANKED_TIERS, Tier
from datahub_freshness_action.trust.decide.score import FreshnessGrade, Rating

Choice = Literal["block", "allow"]
Status = Literal["rated", "unrated", "not_found"]

_EMPTY_OR_GONE = ("empty_table", "all_null", "missing_table", "missing_column")


@dataclass(frozen=True, slots=True)
class Policy:
    min_tier: Tier = "silver"
    on_unrated: Choice = "block"
    on_unmeasured: Choice = "block"
    allow_stale: bool = False
    allow_failing: bool = False


@dataclass(frozen=True, slots=True)
class Condition:
    """What is known of a table apart from its score. It holds short names, not URNs."""

    freshness: FreshnessGrade | None
    reason: str | None = None
    """Why its freshness is not known."""
    is_declared: bool = False
    """Someone has said how often data should arrive."""
    is_broken: bool = False
    causes: Sequence[str] = ()
    unread_ancestors: Sequence[str] = ()
    failing_checks: Sequence[str] = ()
    overdue_ancestors: Sequence[str] = ()
    """They have fallen due, and no monitor has looked at them since."""


class Reason(NamedTuple):
    code: str
    text: str


@dataclass(frozen=True, slots=True)
class Decision:
    status: Status
    refusals: tuple[Reason, ...]
    waived: tuple[Reason, ...] = ()
    """The reasons to refuse that the policy allows."""

    @property
    def allowed(self) -> bool:
        return not self.refusals


NOT_FOUND = Decision(
    "not_found", (Reason("not_found", "The catalog has no such dataset. Check the URN."),)
)


def decide(rating: Rating, table: Condition, policy: Policy) -> Decision:
    objections: dict[Reason, bool] = {}  # Each with whether the policy waives it.
    if table.freshness == "stale":
        objections[Reason("stale", "Its data is stale.")] = policy.allow_stale
    if table.causes:
        text = f"It is fed by stale or broken data: {listed(table.causes, limit=3)}."
        objections[Reason("stale_upstream", text)] = policy.allow_stale
    if table.freshness is None:
        reason, is_waived = _without_a_verdict(table, policy)
        objections[reason] = is_waived
    if table.unread_ancestors:
        unread = listed(table.unread_ancestors, limit=3)
        text = f"It is fed by data that cannot be read now: {unread}."
        objections[Reason("unmeasured_upstream", text)] = False
    elif table.overdue_ancestors:
        overdue = listed(table.overdue_ancestors, limit=3)
        text = f"It is fed by data that has fallen due since its monitor last ran: {overdue}."
        objections[Reason("unmeasured_upstream", text)] = False
    if table.failing_checks:
        text = f"Its checks fail: {listed(table.failing_checks, limit=3)}."
        objections[Reason("failing_check", text)] = policy.allow_failing
    if rating.score is None:
        text = "It has no quality check, and so no score. That is not a bad grade."
        objections[Reason("unrated", text)] = policy.on_unrated == "allow"
    elif RANKED_TIERS.index(rating.tier) < RANKED_TIERS.index(policy.min_tier):
        text = f"It is {rating.tier} with {rating.score:g} points, below {policy.min_tier}."
        objections[Reason("below_tier", text)] = False
    return Decision(
        "unrated" if rating.score is None else "rated",
        tuple(reason for reason, is_waived in objections.items() if not is_waived),
        tuple(reason for reason, is_waived in objections.items() if is_waived),
    )


def _without_a_verdict(table: Condition, policy: Policy) -> tuple[Reason, bool]:
    """The reason, and whether it is waived. Only a table with no declared cadence can be."""
    asks_for_waiver = policy.on_unmeasured == "allow"
    if table.is_broken or (asks_for_waiver and table.reason in _EMPTY_OR_GONE):
        text = f"It is broken: it should get data, and cannot be measured ({table.reason})."
        return Reason("broken", text), False
    text = "Its freshness is not known, so it may be stale."
    if asks_for_waiver and table.is_declared:
        text += " It declares a cadence, so `on_unmeasured` does not waive that."
    return Reason("unmeasured", text), asks_for_waiver and not table.is_declared
