"""A team's score. A team is a domain."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import log
from typing import NamedTuple

from datahub_freshness_action.trust.decide.model import SIGNALS, Model, SignalName, Tier
from datahub_freshness_action.trust.decide.score import Rating


@dataclass(frozen=True, slots=True)
class Member:
    """One dataset, as its teams count it."""

    urn: str
    teams: tuple[str, ...]
    rating: Rating
    downstreams: int
    """How many datasets are built directly on it."""

    @property
    def weight(self) -> float:
        return 1 + log(1 + self.downstreams)


class Tally(NamedTuple):
    """Plain sums over a team's members, so that a database can work them out."""

    datasets: int = 0
    rated: int = 0
    weight: float = 0
    points: float = 0
    """This field and those below sum each member's figure times its weight."""
    coverage: float = 0
    quality_gain: float = 0
    documentation_gain: float = 0
    ownership_gain: float = 0
    freshness_gain: float = 0
    gold: int = 0
    """How many members are gold. The roster has no column for it, since it has their tiers."""


@dataclass(frozen=True, slots=True)
class TeamRating:
    score: float | None
    """None when under half its datasets are rated."""
    tier: Tier
    coverage: float
    datasets: int
    rated: int
    most_to_gain: tuple[SignalName, float] | None
    """The signal, and the points that full marks in it would add."""


def teams_of(named: Collection[str], on_roster: Collection[str]) -> tuple[str, ...]:
    """Its domains or, if it has none now, its former teams. So removing a domain gains nothing."""
    return tuple(sorted(named or on_roster))


def share_of(member: Member) -> Tally:
    """One member's part of a tally.

    An unrated member has weight and no points. Its first check would also unlock the points of its
    other signals, so those count as a gain in quality.
    """
    rating, weight = member.rating, member.weight
    gains = {signal.name: signal.headroom for signal in rating.signals}
    if rating.score is None:
        gains = dict.fromkeys(gains, 0.0) | {
            "quality": 100 - sum(gains.values()) + gains["quality"]
        }
    weighted = (rating.score or 0, rating.coverage, *(gains[signal] for signal in SIGNALS))
    is_rated, is_gold = int(rating.score is not None), int(rating.tier == "gold")
    return Tally._make((1, is_rated, weight, *(weight * each for each in weighted), is_gold))


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(Tally(), *tallies, strict=True)))


def rate_team(tally: Tally, model: Model) -> TeamRating:
    if not tally.datasets:
        return TeamRating(None, "unrated", 0, 0, 0, None)
    coverage = round(tally.coverage / tally.weight, 4)
    gains = {s: round(getattr(tally, f"{s}_gain") / tally.weight, 2) for s in SIGNALS}
    best = max(gains, key=gains.__getitem__)
    if 2 * tally.rated < tally.datasets:
        next_step: tuple[SignalName, float] = ("quality", gains["quality"])
        return TeamRating(None, "unrated", coverage, tally.datasets, tally.rated, next_step)
    score = round(tally.points / tally.weight, 2)
    tier = model.thresholds.tier_of(score)
    return TeamRating(
        score,
        # Gold takes a measurement of freshness, for a team as for a dataset.
        "silver" if tier == "gold" and not tally.gold else tier,
        coverage,
        tally.datasets,
        tally.rated,
        (best, gains[best]) if gains[best] else None,
    )
