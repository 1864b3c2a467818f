"""Reads the databases that one config entry serves, over a bounded number of connections."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from threading import Lock, Semaphore

from datahub_freshness_action.databases.arrivals import Histories
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.database import Database, Requests
from datahub_freshness_action.databases.readings import Probe, Reading, Unreadable
from datahub_freshness_action.databases.silence import Lookout
from datahub_freshness_action.databases.trouble import UNREACHABLE

KEPT_CONNECTED = 4

Answers = dict[str, Reading | Unreadable]


class Entry:
    def __init__(self, config: DatabaseConfig) -> None:
        self._config = config
        self._databases: dict[str | None, Database] = {}
        self._studies = Semaphore(config.concurrency)
        self._witnesses: list[DatabaseConfig] = []
        """The databases that the lookout tries."""
        self._lookout: Lookout | None = None
        self._changing = Lock()

    def database(self, name: str | None) -> Database:
        with self._changing:
            if name not in self._databases:
                self._witnesses.append(config := self._config.for_database(name))
                self._databases[name] = Database(config)
            return self._databases[name]

    def measure(self, requests: Mapping[str | None, Requests], now: datetime) -> Answers:
        """Requests are by the database's name, or under None if the entry has only one."""
        for name in requests:
            self.database(name)
        kept = list(self._databases)[:KEPT_CONNECTED]

        def read(name: str | None) -> Answers:
            if self._server_is_in_doubt:
                return dict.fromkeys(requests[name], UNREACHABLE.answer)
            database = self._databases[name]
            was_silent = database.is_silent
            answers = database.measure(requests[name], now)
            if name is not None and database.is_silent and not was_silent:
                self._doubt_server()
            if name not in kept:
                database.release_connection()
            return answers

        with ThreadPoolExecutor(self._config.concurrency, thread_name_prefix="database") as pool:
            return {urn: each for part in pool.map(read, requests) for urn, each in part.items()}

    def histories(
        self, name: str | None, table: str, probe: Probe, now: datetime
    ) -> Histories | Unreadable:
        with self._studies:
            return self.database(name).histories(table, probe, now)

    def close(self) -> None:
        if self._lookout:
            self._lookout.dismiss()
        for database in self._databases.values():
            database.close()

    @property
    def _server_is_in_doubt(self) -> bool:
        return self._lookout is not None and not self._lookout.saw_life

    def _doubt_server(self) -> None:
        """Its other databases might each take as long, so they are skipped until any answers."""
        with self._changing:
            if not self._server_is_in_doubt:
                # Behind a pooler one can be silent alone, so the others are tried first.
                silent = {name for name, each in self._databases.items() if each.is_silent}
                self._witnesses.sort(key=lambda config: config.database in silent)
                self._lookout = Lookout(self._witnesses, at_once=True)
