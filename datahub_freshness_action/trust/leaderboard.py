"""The league table: teams in order, and how each has moved since last week."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from datahub_freshness_action.common.urns import told_apart
from datahub_freshness_action.trust.decide.model import Model, SignalName, Tier
from datahub_freshness_action.trust.decide.score import Rating
from datahub_freshness_action.trust.decide.teams import TeamRating, rate_team
from datahub_freshness_action.trust.decide.weeks import WEEK, Snapshot, monday_of

if TYPE_CHECKING:
    from datahub_freshness_action.trust.history.store import History

_STEPS: dict[SignalName, str] = {
    "quality": "Add checks, and fix those that fail",
    "documentation": "Describe datasets and fields, and link glossary terms",
    "ownership": "Give every dataset an owner",
    "freshness": "Declare cadences, and load on time",
}
_DATASET_STEPS: dict[SignalName, str] = {
    "quality": "Add checks, and fix those that fail",
    "documentation": "Describe it and its fields, and link a glossary term",
    "ownership": "Give it an owner",
    "freshness": "Load it on time, and have the monitor measure that",
}


@dataclass(frozen=True, slots=True)
class LeaderboardRow:
    urn: str
    name: str
    rank: int | None
    """Equal scores share one. None for an unrated team."""
    score: float | None
    tier: Tier
    coverage: float
    datasets: int
    rated: int
    score_change: float | None
    """None unless the team has a score now and had one last week, by the same model."""
    rank_change: int | None
    """Places gained."""
    next_step: str | None
    """None for a team with full marks."""


def standings(
    history: "History",
    model: Model,
    now: datetime,
    hidden_among: Callable[[Iterable[str]], set[str]] = lambda _: set(),
) -> list[LeaderboardRow]:
    """As the teams stand now, against last week's snapshot. A hidden team takes up no rank."""
    tallies = history.tallies()
    monday = monday_of(now) - WEEK
    last_week = history.snapshots(monday, monday).get(monday)
    hidden = hidden_among([*tallies, *(last_week.teams if last_week else ())])
    ratings = {t: rate_team(tally, model) for t, tally in tallies.items() if t not in hidden}
    if last_week:
        shown = {team: each for team, each in last_week.teams.items() if team not in hidden}
        last_week = replace(last_week, teams=shown)
    return league(ratings, model.version, last_week, history.team_names())


def league(
    ratings: Mapping[str, TeamRating],
    model_version: str,
    last_week: Snapshot | None,
    names: Mapping[str, str],
) -> list[LeaderboardRow]:
    before = last_week.teams if last_week and last_week.model_version == model_version else {}
    ranks, old_ranks = _ranks(ratings), _ranks(before)
    table, labels = [], told_apart({team: names.get(team, "") for team in ratings})
    for team, rating in ratings.items():
        old_score = before[team].score if team in before else None
        score_change = rank_change = None
        if rating.score is not None and old_score is not None:
            score_change = round(rating.score - old_score, 2)
            rank_change = old_ranks[team] - ranks[team]
        table.append(
            LeaderboardRow(
                urn=team,
                name=labels[team],
                rank=ranks.get(team),
                score=rating.score,
                tier=rating.tier,
                coverage=rating.coverage,
                datasets=rating.datasets,
                rated=rating.rated,
                score_change=score_change,
                rank_change=rank_change,
                next_step=_next_step(rating),
            )
        )
    return sorted(table, key=lambda row: (row.rank is None, row.rank, row.name.casefold(), row.urn))


def step_for(rating: Rating) -> str | None:
    """What would raise one dataset's score most. None with full marks."""
    if rating.score is None:
        return "Add a check, to be rated"
    best = rating.most_to_gain
    return f"{_DATASET_STEPS[best.name]} (up to +{best.headroom:g})" if best else None


def movement(row: LeaderboardRow) -> str | None:
    """In words, such as `+2.5 points, up 1 place`."""
    if row.score_change is None:
        return None
    points = f"{row.score_change:+g} points" if row.score_change else "same score"
    if not (places := row.rank_change):
        return points
    noun = "place" if abs(places) == 1 else "places"
    return f"{points}, {'up' if places > 0 else 'down'} {abs(places)} {noun}"


def _ranks(ratings: Mapping[str, TeamRating]) -> dict[str, int]:
    scores = {team: each.score for team, each in ratings.items() if each.score is not None}
    first_with: dict[float, int] = {}
    for place, score in enumerate(sorted(scores.values(), reverse=True), start=1):
        first_with.setdefault(score, place)
    return {team: first_with[score] for team, score in scores.items()}


def _next_step(rating: TeamRating) -> str | None:
    if rating.score is None:
        lacking = (rating.datasets + 1) // 2 - rating.rated
        return f"Add a check to {lacking:,} more of its datasets, to be rated"
    if rating.most_to_gain is None:
        return None
    signal, gain = rating.most_to_gain
    return f"{_STEPS[signal]} (up to +{gain:g})"
