"""One pipeline's history: who is on which team now, and how each team stood in each week."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime
from itertools import groupby
from typing import Any, NamedTuple, Self

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    case,
    false,
    func,
    inspect,
    literal,
    select,
)

from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.storage.database import Storage
from datahub_freshness_action.trust.decide.model import Model
from datahub_freshness_action.trust.decide.teams import Member, Tally, rate_team
from datahub_freshness_action.trust.decide.weeks import Snapshot, monday_of
from datahub_freshness_action.trust.history import tables

_BATCH = 500
_members, _roster, _scoring = tables.members, tables.roster, tables.scoring


class Scoring(NamedTuple):
    at: datetime
    """When the whole roster was last known to be current."""
    version: str
    model: Model | None
    """None in a history that only an earlier release has written."""


class History:
    """The history in one database. Threads may share it.

    If it is writable, it migrates the database at once, unless `migrate` is false. Otherwise it
    creates nothing, connects on first use, and is empty until someone has written.
    """

    def __init__(
        self, url: str, *, writable: bool, pipeline: str = "trust", migrate: bool = True
    ) -> None:
        self._pipeline = pipeline
        self._database = Storage(url, tables.SCHEMA, writable=writable)
        if migrate:
            try:
                self.migrate()
            except BaseException:
                self.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def migrate(self) -> None:
        self._database.migrate()

    def close(self) -> None:
        self._database.close()

    def check(self) -> None:
        """Raises unless the history can be used now. It changes nothing."""
        if not self._database.is_writable:
            self._read(_members.select().where(false()))
            return
        with self._database.writing() as connection:
            connection.execute(_members.delete().where(false()))

    def check_right_to_write(self) -> None:
        self._database.check_right_to_write()

    def urns(self) -> set[str]:
        return {row.urn for row in self._read(select(_members.c.urn).where(self._ours(_members)))}

    def members(self, urns: Iterable[str]) -> dict[str, Member]:
        found = self._read(*map(self._members_among, slices(sorted(set(urns)), _BATCH)))
        return {row.urn: tables.member_from(row) for row in found}

    def team_members(self, team: str, *, skip: int = 0, limit: int | None = None) -> list[Member]:
        """The datasets that cost the team most points come first."""
        page = self._by_cost().where(_roster.c.team == team)
        urns = [row.urn for row in self._read(page.offset(skip).limit(limit))]
        found = self.members(urns)
        return [found[urn] for urn in urns if urn in found]

    def rosters(self) -> dict[str, list[str]]:
        """Each team's datasets, in the order of `team_members`."""
        by_team = groupby(self._read(self._by_cost()), key=lambda row: row.team)
        return {team: [row.urn for row in rows] for team, rows in by_team}

    def scoring(self) -> Scoring | None:
        """None until the whole catalog has been scored."""
        with self._database.reading() as connection:
            has_table = connection is not None and inspect(connection).has_table(_scoring.name)
        for row in self._read(_scoring.select().where(self._ours(_scoring))) if has_table else ():
            model = Model.model_validate_json(row.model)
            return Scoring(datetime.fromisoformat(row.scored_at), model.version, model)
        weeks = tables.weeks.select().where(self._ours(tables.weeks))
        for row in self._read(weeks.order_by(tables.weeks.c.monday.desc()).limit(1)):
            return Scoring(datetime.fromisoformat(row.taken_at), row.model_version, None)
        return None

    def save(self, members: Iterable[Member], gone: Iterable[str] = ()) -> set[str]:
        """Store all of it or none. Returns the teams, old and new, of the members that changed."""
        wanted: dict[str, Member | None] = dict.fromkeys(gone)
        wanted.update((member.urn, member) for member in members)
        touched: set[str] = set()
        if wanted:
            with self._database.writing() as connection:
                for urns in slices(list(wanted), _BATCH):
                    touched |= self._replace(connection, {urn: wanted[urn] for urn in urns})
        return touched

    def tallies(self, teams: Collection[str] | None = None) -> dict[str, Tally]:
        """The tallies of these teams, even empty ones. By default, of all that have a member."""
        sums = self._sums()
        if teams is None:
            return _tallies(self._read(sums))
        queries = (sums.where(_roster.c.team.in_(some)) for some in slices(list(teams), _BATCH))
        return dict.fromkeys(teams, Tally()) | _tallies(self._read(*queries))

    def team_names(self) -> dict[str, str]:
        found = self._read(tables.teams.select().where(self._ours(tables.teams)))
        return {row.team: row.name for row in found}

    def name_teams(self, names: Mapping[str, str]) -> None:
        known = self.team_names()
        storable = {team: tables.storable(name) for team, name in names.items()}
        new = [{"team": t, "name": name} for t, name in storable.items() if known.get(t) != name]
        for some in slices(new, _BATCH):
            with self._database.writing() as connection:
                self._delete(connection, tables.teams, "team", [row["team"] for row in some])
                self._insert(connection, tables.teams, some)

    def take_snapshot(self, model: Model, now: datetime) -> bool:
        """False if the week has its snapshot already, or there is no team to take one of.

        Either way it notes that the roster is current, and by which model.
        """
        week = {"monday": monday_of(now)}
        taken = tables.weeks.select().filter_by(pipeline=self._pipeline, **week)
        with self._database.writing() as connection:
            connection.execute(_scoring.delete().where(self._ours(_scoring)))
            scored = {"scored_at": now.isoformat(), "model": model.model_dump_json()}
            self._insert(connection, _scoring, [scored])
            if connection.execute(taken).first():
                return False
            if not (tallies := _tallies(connection.execute(self._sums()))):
                return False
            header = {"taken_at": now.isoformat(), "model_version": model.version}
            self._insert(connection, tables.weeks, [week | header])
            rated = [
                week | tables.team_row(t, rate_team(sums, model)) for t, sums in tallies.items()
            ]
            self._insert(connection, tables.week_teams, rated)
            roster = (
                select(_roster.c.pipeline, literal(week["monday"]), _roster.c.team)
                .add_columns(_roster.c.urn, _roster.c.score, _roster.c.tier)
                .where(self._ours(_roster))
            )
            copy = tables.week_roster.insert().from_select(tables.week_roster.c.keys(), roster)
            connection.execute(copy)
        return True

    def snapshots(self, first: date, last: date) -> dict[date, Snapshot]:
        """By their Mondays, oldest first. A week that was missed has no entry."""
        weeks, teams = tables.weeks, tables.week_teams
        found = self._read(
            select(teams, weeks.c.taken_at, weeks.c.model_version)
            .where(self._ours(teams), self._ours(weeks), teams.c.monday == weeks.c.monday)
            .where(teams.c.monday.between(first, last))
            .order_by(teams.c.monday)
        )
        by_week = groupby(found, key=lambda row: (row.monday, row.taken_at, row.model_version))
        return {
            monday: Snapshot(
                monday,
                datetime.fromisoformat(taken_at),
                version,
                {row.team: tables.team_rating_from(row) for row in group},
            )
            for (monday, taken_at, version), group in by_week
        }

    def past_scores(self, team: str, monday: date, urns: Iterable[str]) -> dict[str, float | None]:
        """That week's scores, for those of the datasets that were on the team's roster then."""
        past = tables.week_roster
        roster = past.select().filter_by(pipeline=self._pipeline, team=team, monday=monday)
        queries = (roster.where(past.c.urn.in_(some)) for some in slices(list(urns), _BATCH))
        return {row.urn: row.score for row in self._read(*queries)}

    def _replace(self, connection: Connection, wanted: Mapping[str, Member | None]) -> set[str]:
        found = connection.execute(self._members_among(list(wanted)))
        stored = {row.urn: tables.member_from(row) for row in found}
        old = [member for urn, member in stored.items() if member != wanted[urn]]
        new = [member for member in wanted.values() if member and member != stored.get(member.urn)]
        for table in (_members, _roster):
            self._delete(connection, table, "urn", [member.urn for member in old])
        self._insert(connection, _members, [tables.member_row(member) for member in new])
        self._insert(connection, _roster, [row for each in new for row in tables.roster_rows(each)])
        return {team for member in (*old, *new) for team in member.teams}

    def _members_among(self, urns: Sequence[str]) -> Select[Any]:
        return _members.select().where(self._ours(_members), _members.c.urn.in_(urns))

    def _by_cost(self) -> Select[Any]:
        order = _roster.c.team, _roster.c.points - 100 * _roster.c.weight, _roster.c.urn
        return select(_roster.c.team, _roster.c.urn).where(self._ours(_roster)).order_by(*order)

    def _sums(self) -> Select[Any]:
        gold = case((_roster.c.tier == "gold", 1), else_=0)
        sums = map(func.sum, [*(_roster.c[figure] for figure in tables.SHARES), gold])
        return select(_roster.c.team, *sums).where(self._ours(_roster)).group_by(_roster.c.team)

    def _ours(self, table: Table) -> ColumnElement[bool]:
        return table.c.pipeline == self._pipeline

    def _read(self, *queries: Select[Any]) -> list[Any]:
        with self._database.reading() as connection:
            if connection is None:
                return []
            return [row for query in queries for row in connection.execute(query)]

    def _insert(self, connection: Connection, table: Table, new: Sequence[tables.Values]) -> None:
        if new:
            connection.execute(table.insert(), [{"pipeline": self._pipeline, **row} for row in new])

    def _delete(self, connection: Connection, table: Table, key: str, among: list[str]) -> None:
        if among:
            connection.execute(table.delete().where(self._ours(table), table.c[key].in_(among)))


def _tallies(found: Iterable[Any]) -> dict[str, Tally]:
    return {team: tables.tally_from(sums) for team, *sums in found}
