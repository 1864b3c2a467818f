"""The tables as they are now, and how members and team ratings become their rows.

A change to a table needs a migration, and a new `revision` in `SCHEMA`.

The database may serve other applications, hence the prefix, and other pipelines, hence a column.
Members and the roster repeat a few values, to need no join: on a table that has no statistics yet,
SQLite plans one in quadratic time.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import BigInteger, Column, Date, Double, Index, Integer, MetaData, Table, Text

from datahub_freshness_action.storage.database import Schema
from datahub_freshness_action.trust.decide.score import Rating, Signal
from datahub_freshness_action.trust.decide.teams import Member, Tally, TeamRating, share_of

metadata = MetaData()
SCHEMA = Schema(
    name="trust history",
    url_key="history_url",
    migrating_command="trust audit --write",
    tables=metadata,
    migrations=Path(__file__).with_name("migrations"),
    revision="0002",
    version_table="datahub_trust_version",
    lock=b"dh-trust",
    also_reads=("0001",),
)

SHARES = tuple(figure for figure in Tally._fields if figure != "gold")


def _table(name: str, *columns: Column[Any]) -> Table:
    pipeline = Column("pipeline", Text, primary_key=True)
    return Table(f"datahub_trust_{name}", metadata, pipeline, *columns)


members = _table(
    "members",
    Column("urn", Text, primary_key=True),
    Column("score", Double),
    Column("tier", Text, nullable=False),
    Column("coverage", Double, nullable=False),
    Column("signals", Text, nullable=False),
    Column("downstreams", Integer, nullable=False),
    Column("teams", Text, nullable=False),
)

roster = _table(
    "roster",
    Column("team", Text, primary_key=True),
    Column("urn", Text, primary_key=True),
    Column("score", Double),
    Column("tier", Text, nullable=False),
    # The member's share of the team's tally, in billionths.
    *(Column(figure, BigInteger, nullable=False) for figure in SHARES),
)
Index("datahub_trust_roster_by_urn", roster.c.pipeline, roster.c.urn)

teams = _table(
    "teams", Column("team", Text, primary_key=True), Column("name", Text, nullable=False)
)

# One row: when the whole roster was last current, and the model that had scored it, as JSON.
scoring = _table(
    "scoring", Column("scored_at", Text, nullable=False), Column("model", Text, nullable=False)
)

weeks = _table(
    "weeks",
    Column("monday", Date, primary_key=True),
    Column("taken_at", Text, nullable=False),
    Column("model_version", Text, nullable=False),
)

week_teams = _table(
    "week_teams",
    Column("monday", Date, primary_key=True),
    Column("team", Text, primary_key=True),
    Column("score", Double),
    Column("tier", Text, nullable=False),
    Column("coverage", Double, nullable=False),
    Column("datasets", Integer, nullable=False),
    Column("rated", Integer, nullable=False),
    Column("step", Text),
    Column("step_gain", Double),
)

week_roster = _table(
    "week_roster",
    Column("monday", Date, primary_key=True),
    Column("team", Text, primary_key=True),
    Column("urn", Text, primary_key=True),
    Column("score", Double),
    Column("tier", Text, nullable=False),
)


Values = dict[str, Any]

# Whole numbers add up to the same in any order, so a team's score never depends on a query plan.
_SCALE = 10**9


def member_row(member: Member) -> Values:
    rating = member.rating
    return {
        "urn": member.urn,
        "score": rating.score,
        "tier": rating.tier,
        "coverage": rating.coverage,
        "signals": json.dumps(rating.signals),
        "downstreams": member.downstreams,
        "teams": json.dumps(member.teams),
    }


def roster_rows(member: Member) -> list[Values]:
    figures = share_of(member)._asdict()
    share = {name: round(figures[name] * _SCALE) for name in SHARES}
    graded = {"urn": member.urn, "score": member.rating.score, "tier": member.rating.tier}
    return [{"team": team, **graded, **share} for team in set(member.teams)]


def member_from(row: Any) -> Member:
    signals = tuple(Signal(*each) for each in json.loads(row.signals))
    rating = Rating(row.score, row.tier, row.coverage, signals)
    return Member(row.urn, tuple(json.loads(row.teams)), rating, row.downstreams)


def tally_from(sums: Iterable[Any]) -> Tally:
    *shares, gold = map(int, sums)
    datasets, rated, *weighted = (each / _SCALE for each in shares)
    return Tally._make((round(datasets), round(rated), *weighted, gold))


def team_row(team: str, rating: TeamRating) -> Values:
    step, gain = rating.most_to_gain or (None, None)
    return {
        "team": team,
        "score": rating.score,
        "tier": rating.tier,
        "coverage": rating.coverage,
        "datasets": rating.datasets,
        "rated": rating.rated,
        "step": step,
        "step_gain": gain,
    }


def team_rating_from(row: Any) -> TeamRating:
    step = (row.step, row.step_gain) if row.step else None
    return TeamRating(row.score, row.tier, row.coverage, row.datasets, row.rated, step)


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and neither database takes half a surrogate pair."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
