"""One pipeline's ledger. Every list of claims that it gives has the oldest first."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, false, func, select

from datahub_freshness_action.claims.decide.claim import Claim, Status
from datahub_freshness_action.claims.decide.retrials import watched_datasets
from datahub_freshness_action.claims.decide.standing import RECENT_CLAIMS, Reliability, with_past
from datahub_freshness_action.claims.ledger import tables
from datahub_freshness_action.common.clock import Clock, utc_now
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.storage.database import Storage

_BATCH = 500
_claims, _citations, _probes = tables.claims, tables.citations, tables.probes
_watches = tables.watches
_MAY_MATTER = _claims.c.due_at.is_not(None) | (_claims.c.status != "blocked")

Edit = Callable[[Claim], Claim]


class Ledger:
    """Threads and processes may share one. A writable one migrates when it is first used."""

    def __init__(self, url: str, pipeline: str, *, writable: bool, clock: Clock = utc_now) -> None:
        self._pipeline, self._clock = pipeline, clock
        self._storage = Storage(url, tables.SCHEMA, writable=writable)
        self._ours = _claims.c.pipeline == pipeline
        self._is_migrated = False

    def close(self) -> None:
        self._storage.close()

    def check(self) -> None:
        """Raises unless the ledger can be used now."""
        if not self._storage.is_writable:
            self._select(false())
            return
        with self._database().writing() as connection:
            connection.execute(_claims.delete().where(false()))

    def check_right_to_write(self) -> None:
        self._storage.check_right_to_write()

    def add(self, claims: Iterable[Claim]) -> list[Claim]:
        """Gives each its number. One whose id is there already is left as it is."""
        added = []
        with self._database().writing() as connection:
            last = connection.scalar(select(func.max(_claims.c.number)).where(self._ours)) or 0
            for number, new in enumerate(claims, last + 1):
                if known := self._stored(connection, new.id):
                    added.append(known)
                    continue
                added.append(claim := replace(new, number=number))
                row = tables.claim_row(claim) | {"pipeline": self._pipeline}
                connection.execute(_claims.insert(), row)
                self._link(connection, None, claim)
        return added

    def change(self, claim_id: str, edit: Edit) -> Claim:
        return self.change_all({claim_id: edit})[claim_id]

    def change_all(self, edits: Mapping[str, Edit]) -> dict[str, Claim]:
        """In one transaction. Each edit is given the claim as it is now."""
        changed = {}
        with self._database().writing() as connection:
            for claim_id, edit in edits.items():
                before = self._stored(connection, claim_id)
                assert before is not None, "claims are never deleted"
                changed[claim_id] = after = with_past(before, edit(before), self._clock())
                if after != before:
                    row = _claims.update().where(self._ours, _claims.c.id == claim_id)
                    connection.execute(row, tables.claim_row(after))
                    self._link(connection, before, after)
        return changed

    def by_id(self, ids: Iterable[str]) -> dict[str, Claim]:
        pieces = slices(sorted(set(ids)), _BATCH)
        return {each.id: each for each in self._select(*map(_claims.c.id.in_, pieces))}

    def about(self, urns: Iterable[str]) -> list[Claim]:
        """Those that were written, are held, or are being written."""
        pieces = slices(sorted(set(urns)), _BATCH)
        return self._select(*(_claims.c.urn.in_(piece) & _MAY_MATTER for piece in pieces))

    def documents_like(self, claims: Iterable[Claim]) -> list[Claim]:
        """As `about`, but by what they say, for those of these that are new documents."""
        gists = [c.gist + mark for c in claims if c.lacks_urn for mark in ("", tables.FALSIFIED)]
        return self._select(_claims.c.gist.in_(gists) & _MAY_MATTER) if gists else []

    def resting_on(self, urn: str) -> list[Claim]:
        """Those `about` it, and those on other entities that watch it."""
        watching = select(_watches.c.claim).filter_by(pipeline=self._pipeline, urn=urn)
        elsewhere = _claims.c.id.in_(watching) & (_claims.c.urn != urn)
        return self._select((_claims.c.urn == urn) & _MAY_MATTER, elsewhere)

    def urns_among(self, urns: Iterable[str]) -> set[str]:
        """Those for which `resting_on` would give anything."""
        own = select(_claims.c.urn).where(self._ours, _MAY_MATTER)
        watched = select(_watches.c.urn).where(_watches.c.pipeline == self._pipeline)
        queries = (
            own.where(_claims.c.urn.in_(each)).union(watched.where(_watches.c.urn.in_(each)))
            for each in slices(list(urns), _BATCH)
        )
        return {row.urn for row in self._read(*queries)}

    def matching(
        self, *, status: Status | None = None, agent: str | None = None, in_review: bool = False
    ) -> list[Claim]:
        condition = self._ours & _claims.c.in_review if in_review else self._ours
        for column, wanted in ((_claims.c.status, status), (_claims.c.agent, agent)):
            condition &= self._ours if wanted is None else column == wanted
        return self._select(condition)

    def written(self) -> list[Claim]:
        return self._select(_claims.c.status.not_in(["blocked", "held"]))

    def unfinished(self) -> list[Claim]:
        return self._select(_claims.c.due_at.is_not(None))

    def standing_urns(self) -> set[str]:
        stands = _claims.c.status.in_(["committed", "drifted"])
        return {
            r.urn for r in self._read(select(_claims.c.urn).distinct().where(self._ours, stands))
        }

    def counts(self) -> Counter[tuple[str | None, bool]]:
        """By status, and by whether they wait for review."""
        keys = _claims.c.status, _claims.c.in_review
        rows = self._read(select(*keys, func.count()).where(self._ours).group_by(*keys))
        return Counter({(status, in_review): count for status, in_review, count in rows})

    def unannounced(self) -> list[Claim]:
        return self._select(_claims.c.is_unannounced.expression)

    def due_urns(self, now: datetime) -> list[str]:
        """The longest overdue first."""
        due = select(_claims.c.urn).where(self._ours, _claims.c.due_at <= now.timestamp())
        rows = self._read(due.order_by(_claims.c.due_at, _claims.c.urn))
        return list(dict.fromkeys(row.urn for row in rows))

    def with_cited(self, claims: Iterable[Claim]) -> dict[str, Claim]:
        """These, and all that they cite or replace, however indirectly."""
        found = new = {each.id: each for each in claims}
        while new:
            named = {cited for each in new.values() for cited in _cited_by(each)}
            new = self.by_id(named - found.keys())
            found = found | new
        return found

    def built_on(self, claim_id: str) -> list[Claim]:
        """All that cite or replace it, however indirectly."""
        edges = select(_citations.c.citing).where(_citations.c.pipeline == self._pipeline)
        found, frontier = set[str](), {claim_id}
        while frontier:
            pieces = slices(sorted(frontier), _BATCH)
            rows = self._read(*(edges.where(_citations.c.cited.in_(each)) for each in pieces))
            frontier = {row.citing for row in rows} - found
            found |= frontier
        return list(self.by_id(found).values())

    def agents(self) -> dict[str, int]:
        """With how many claims each has made."""
        counts = select(_claims.c.agent, func.count()).where(self._ours).group_by(_claims.c.agent)
        return dict(sorted(map(tuple, self._read(counts))))

    def reliability(self, agent: str) -> Reliability:
        """A claim that is repeated counts once, so repeating one truth earns nothing."""
        decided = self._ours & (_claims.c.agent == agent) & _claims.c.counts_as.is_not(None)
        latest = select(func.max(_claims.c.number)).where(decided).group_by(_claims.c.gist)
        recent = select(_claims.c.counts_as).where(self._ours, _claims.c.number.in_(latest))
        rows = self._read(recent.order_by(_claims.c.number.desc()).limit(RECENT_CLAIMS))
        return Reliability.of([row.counts_as for row in rows])

    def count_between(self, agent: str, first: datetime, last: datetime) -> int:
        made = _claims.c.made_at.between(first.timestamp(), last.timestamp())
        rows = self._read(select(func.count()).where(self._ours, _claims.c.agent == agent, made))
        return int(rows[0][0]) if rows else 0

    def spend_probes(
        self, agent: str, urn: str, by_column: Mapping[str, int], day: date, limit: int
    ) -> bool:
        """All of them, or none if that would pass the day's limit for any column."""
        wanted = {digest(agent, urn, column): count for column, count in by_column.items()}
        ours = _probes.c.pipeline == self._pipeline
        today = ours & (_probes.c.day == day) & _probes.c.subject.in_(wanted)
        with self._database().writing() as connection:
            spent = {
                row.subject: row.spent for row in connection.execute(select(_probes).where(today))
            }
            totals = {subject: spent.get(subject, 0) + count for subject, count in wanted.items()}
            if max(totals.values(), default=0) > limit:
                return False
            connection.execute(_probes.delete().where(today | ours & (_probes.c.day < day)))
            for subject, total in totals.items():
                row = {"pipeline": self._pipeline, "day": day, "subject": subject, "spent": total}
                connection.execute(_probes.insert(), row)
        return True

    def refund_probes(self, agent: str, urn: str, by_column: Mapping[str, int], day: date) -> None:
        """Gives back some that were spent on that day."""
        today = _probes.update().where(_probes.c.pipeline == self._pipeline, _probes.c.day == day)
        with self._database().writing() as connection:
            for column, count in by_column.items():
                row = today.where(_probes.c.subject == digest(agent, urn, column))
                connection.execute(row.values(spent=_probes.c.spent - count))

    def _database(self) -> Storage:
        if not self._is_migrated:
            self._storage.migrate()
            self._is_migrated = True
        return self._storage

    def _link(self, connection: Connection, before: Claim | None, claim: Claim) -> None:
        """Updates the rows that lead to it from the datasets it watches and the claims it cites."""
        for own, other, linked in (
            (_watches.c.claim, _watches.c.urn, watched_datasets),
            (_citations.c.citing, _citations.c.cited, _cited_by),
        ):
            key = {"pipeline": self._pipeline, own.name: claim.id}
            old, new = linked(before) if before else set(), linked(claim)
            for each in old - new:
                connection.execute(own.table.delete().filter_by(**key).where(other == each))
            for each in new - old:
                connection.execute(own.table.insert(), key | {other.name: each})

    def _stored(self, connection: Connection, claim_id: str) -> Claim | None:
        body = connection.scalar(select(_claims.c.body).where(self._ours, _claims.c.id == claim_id))
        return tables.claim_from(body) if body else None

    def _select(self, *conditions: ColumnElement[bool]) -> list[Claim]:
        rows = self._read(*(select(_claims.c.body).where(self._ours, each) for each in conditions))
        return sorted((tables.claim_from(row.body) for row in rows), key=lambda each: each.number)

    def _read(self, *queries: Executable) -> list[Any]:
        with self._database().reading() as connection:
            if connection is None:
                return []
            return [row for query in queries for row in connection.execute(query)]


def _cited_by(claim: Claim) -> set[str]:
    """With the claim that it replaces."""
    return {each for each in (claim.replaces, *(cited.id for cited in claim.cites)) if each}
