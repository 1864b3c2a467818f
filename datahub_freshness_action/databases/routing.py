"""Sends each dataset to the database that holds it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from datahub_freshness_action.common.clock import Clock, stopped_at
from datahub_freshness_action.common.urns import parse_dataset_urn
from datahub_freshness_action.databases.config import EVERY_DATABASE, DatabaseConfig
from datahub_freshness_action.databases.counts.questions import (
    Answers,
    ColumnTypes,
    Matched,
    Question,
)
from datahub_freshness_action.databases.jobs import Job, TableRequest, Urgency
from datahub_freshness_action.databases.readings import Probe, Reading, TimedReading, Unreadable

if TYPE_CHECKING:
    from datahub_freshness_action.databases.server import Server

# A name from a URN goes into a connection string, where `=`, `;`, `/` or `?` could add to it.
_PLAIN_NAME = re.compile(r"\w[\w$-]{0,127}")
_NO_DATABASE = Unreadable(
    "no_database",
    "No entry under `databases` has this dataset's platform, instance, environment and database. "
    "Add one.",
)


class _Place(NamedTuple):
    entry: int
    """The position in the config."""
    database: str | None
    """Its name in the URN, where the entry serves every database of a server."""
    table: str


class Databases:
    """Every configured database. Each is connected to when it is first needed.

    This keeps no count of cost, so a feature reads through its `Budgets`.
    """

    def __init__(self, configs: Sequence[DatabaseConfig]) -> None:
        self._configs = configs
        self._entries = {(c.platform, c.env, c.prefix): n for n, c in enumerate(configs)}
        """By the datasets that each serves."""
        for entry, c in enumerate(configs):
            if c.other_prefix:
                self._entries.setdefault((c.platform, c.env, c.other_prefix), entry)
        # Connectors can lower-case a URN. That spelling counts where only one entry has it.
        lower_cased = defaultdict(list)
        for (platform, env, prefix), entry in self._entries.items():
            lower_cased[platform, env, prefix.lower()].append(entry)
        for scope, entries in lower_cased.items():
            if len(entries) == 1:
                self._entries[scope] = entries[0]
        self._opened: dict[int, Server] = {}
        self.has_budgets = any(config.daily_budget is not None for config in configs)

    def serves(self, urn: str) -> bool:
        return self._locate(urn) is not None

    def config_for(self, urn: str) -> DatabaseConfig | None:
        place = self._locate(urn)
        return None if place is None else self._configs[place.entry]

    def label_for(self, urn: str) -> str | None:
        """Names the one database, also where an entry serves every database of its server."""
        place = self._locate(urn)
        return place and self._configs[place.entry].for_database(place.database).label

    def start(
        self, probes: Mapping[str, Probe], clock: Clock, *, urgent: bool
    ) -> dict[str, Future[TimedReading]]:
        """Reads in the background, and returns at once. Slow tables hold up no others.

        Each future completes when its own table is read. A database's fault is an answer, so an
        exception means a bug, or is the `CancelledError` of a reading that `close` found queued.
        Urgent readings go ahead of queued ones that are not.
        """
        return self._submit(probes, clock, Urgency.URGENT if urgent else Urgency.ROUTINE)

    def measure(
        self, probes: Mapping[str, Probe], now: datetime
    ) -> dict[str, Reading | Unreadable]:
        """As `start`, but it waits for every answer, and slow tables may use every connection."""
        futures = self._submit(probes, stopped_at(now), Urgency.BLOCKING)
        return {urn: future.result().reading for urn, future in futures.items()}

    def is_slow(self, urn: str) -> bool:
        """Whether its reading is not worth waiting for.

        That is so if its last one was slow or timed out, or if its database does not answer.
        """
        place = self._locate(urn)
        if place is None or (server := self._opened.get(place.entry)) is None:
            return False
        return server.database(place.database).is_slow(place.table)

    def column_types(self, urn: str, now: datetime) -> ColumnTypes | Unreadable:
        if (place := self._locate(urn)) is None:
            return _NO_DATABASE
        from datahub_freshness_action.databases.counts.reading import read_types

        read = partial(read_types, now=now)
        return self._open(place.entry).examine(place.database, place.table, read, now)

    def may_have_table(self, urn: str, name: str, now: datetime) -> bool | Unreadable:
        """In any schema beside that table's."""
        if (place := self._locate(urn)) is None:
            return _NO_DATABASE
        return self._open(place.entry).examine(
            place.database,
            place.table,
            lambda session, found: session.engine.lookup(session).may_have_table(
                found.table._replace(name=name)
            ),
            now,
        )

    def count(
        self,
        urn: str,
        questions: Collection[Question],
        now: datetime,
        filters: Mapping[str, str] | None = None,
    ) -> Answers:
        """An answer to each. The tables that they refer to must be in the same database.

        `filters` has the conditions of the config file's rules, by URN.
        """
        # Imported late, for the commands that read no database.
        from datahub_freshness_action.databases.counts.reading import OtherTable, read_counts

        if (place := self._locate(urn)) is None:
            return dict.fromkeys(questions, _NO_DATABASE)
        places = {
            each.urn: self._locate(each.urn) for each in questions if isinstance(each, Matched)
        }
        filters = filters or {}
        others = {
            other: OtherTable(at.table, filters.get(other))
            for other, at in places.items()
            if at and at[:2] == place[:2]
        }
        condition = filters.get(urn)
        read = partial(
            read_counts, questions=questions, others=others, condition=condition, now=now
        )
        answers = self._open(place.entry).examine(place.database, place.table, read, now)
        return dict.fromkeys(questions, answers) if isinstance(answers, Unreadable) else answers

    def forget(self, urns: Iterable[str]) -> None:
        """Their columns may have changed, so they are looked up at their next reading."""
        for place in filter(None, map(self._locate, urns)):
            if place.entry in self._opened:
                self._opened[place.entry].database(place.database).forget(place.table)

    def close(self) -> None:
        """Does not wait for readings that are under way."""
        servers, self._opened = self._opened, {}
        for server in servers.values():
            server.close()

    def _submit(
        self, probes: Mapping[str, Probe], clock: Clock, urgency: Urgency
    ) -> dict[str, Future[TimedReading]]:
        futures: dict[str, Future[TimedReading]] = {}
        requests: dict[tuple[int, str | None], dict[str, TableRequest]] = defaultdict(dict)
        for urn, probe in probes.items():
            futures[urn] = future = Future[TimedReading]()
            if place := self._locate(urn):
                request = TableRequest(place.table, probe, future)
                requests[place.entry, place.database][urn] = request
            else:
                future.set_result(TimedReading(_NO_DATABASE, clock()))
        for (entry, database), asked in requests.items():
            self._open(entry).submit(Job(database, asked, clock, urgency))
        return futures

    def _locate(self, urn: str) -> _Place | None:
        """The longest prefix of the URN's name wins, and at one length a name wins over `*`."""
        dataset = parse_dataset_urn(urn)
        if dataset is None:
            return None
        platform, prefix, env = dataset
        while prefix := prefix.rpartition(".")[0]:
            table, name = dataset.name[len(prefix) + 1 :], prefix.rpartition(".")[2]
            for start in (prefix, prefix.removesuffix(name) + EVERY_DATABASE):
                entry = self._entries.get((platform, env, start))
                if entry is None:
                    continue
                if "." not in table and self._configs[entry].chosen_engine.has_schemas:
                    continue
                if self._configs[entry].database != EVERY_DATABASE:
                    return _Place(entry, None, table)
                if _PLAIN_NAME.fullmatch(name):
                    return _Place(entry, name, table)
        return None

    def _open(self, entry: int) -> "Server":
        # Imported late, for the commands that read no database.
        from datahub_freshness_action.databases.server import Server

        opened = self._opened
        return opened.get(entry) or opened.setdefault(entry, Server(self._configs[entry]))
