"""A stand-in DataHub for tests, benchmarks and the demo."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.events.envelopes import actor_and_time, run_id_in, version_in
from datahub_freshness_action.sandbox.gms import model
from datahub_freshness_action.sandbox.gms.access import Access
from datahub_freshness_action.sandbox.gms.api import Api
from datahub_freshness_action.sandbox.gms.faults import Faults
from datahub_freshness_action.sandbox.gms.gateway import Gateway
from datahub_freshness_action.sandbox.gms.hooks import Hooks
from datahub_freshness_action.sandbox.gms.index import Index
from datahub_freshness_action.sandbox.gms.loader import load_file
from datahub_freshness_action.sandbox.gms.proposals import upsert
from datahub_freshness_action.sandbox.gms.rows import LogEntry
from datahub_freshness_action.sandbox.gms.store import SYSTEM_ACTOR, AspectStore
from datahub_freshness_action.sandbox.kafka import KafkaChangeLog
from datahub_freshness_action.sandbox.server import LoopbackServer

_TOKEN_ACTOR = "urn:li:corpuser:sandbox"
_FOREIGN_ACTOR = "urn:li:corpuser:ingestion"


class Sandbox:
    """Serves on loopback, from memory, for as long as the `with` block lasts.

    The methods that read and write act as another DataHub user would. They have every side effect
    of a request, but they meet no fault and are not counted in `requests`.
    """

    url: str

    def __init__(
        self,
        kafka: bool = False,
        partitions: int = 1,
        index_lag: float = 0.0,
        token: str | None = None,
        port: int = 0,
        record_changes: bool = True,
        broker: str | None = None,
    ) -> None:
        self.kafka = KafkaChangeLog(partitions, broker) if kafka or broker else None
        self.index = Index(index_lag)
        self.faults = Faults()
        self.token = token
        self.changes: list[Change] = []
        self.record_changes = record_changes
        self._port = port
        self._store = AspectStore(self._announce, self._run_hooks)
        self.hooks = Hooks(self._store, index_lag)
        self.access = Access(self._store, self.index, _TOKEN_ACTOR if token else SYSTEM_ACTOR)
        self._api = Api(self._store, self.index, self.faults, self.access)
        self._gateway = Gateway(self._api, self.faults, token, self.access)
        self.requests = self._gateway.requests

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self.kafka:
                stack.enter_context(self.kafka)
            stack.enter_context(closing(self._gateway))
            self.url = stack.enter_context(closing(self._listen())).url
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        # With the lock held, no write is cut off from its broker halfway.
        with self._store.lock:
            self.hooks.freeze()
            self._resources.close()
        if self._gateway.callback_errors:
            raise self._gateway.callback_errors[0]

    def environment(self) -> dict[str, str]:
        """The variables that point a pipeline file, or the `datahub` command, at the sandbox."""
        variables = {"DATAHUB_GMS_URL": self.url}
        if self.token:
            variables["DATAHUB_GMS_TOKEN"] = self.token
        if self.kafka:
            variables["KAFKA_BOOTSTRAP_SERVER"] = self.kafka.bootstrap
            variables["SCHEMA_REGISTRY_URL"] = self.kafka.schema_registry_url
        return variables

    def load(self, *paths: Path | str) -> Counter[str]:
        """Write the proposals in these files. Returns the unknown aspects that were skipped."""
        skipped: Counter[str] = Counter()
        for path in paths:
            with self.hooks.held_back():
                skipped += load_file(Path(path), self._store, _FOREIGN_ACTOR)
        return skipped

    def put(
        self, urn: str, aspect_name: str, value: dict[str, Any], actor: str = _FOREIGN_ACTOR
    ) -> None:
        """Upsert an aspect, given in Rest.li JSON. Raises where DataHub would refuse or drop it."""
        self._store.ingest([upsert(urn, aspect_name, value)], actor)

    def get(self, urn: str, aspect_name: str) -> dict[str, Any] | None:
        """An aspect; of a timeseries, the latest value that the index has."""
        if aspect_name not in model.aspects_of(entity_type(urn)):
            raise ValueError(f"{urn} cannot have an aspect named {aspect_name}.")
        row = self._api.latest(urn, aspect_name)
        return row.value if row else None

    def exists(self, urn: str) -> bool:
        """True for a soft-deleted entity too."""
        return self._store.exists(urn)

    def hard_delete(self, urn: str) -> None:
        self._store.delete_entity(urn, _FOREIGN_ACTOR)

    def delete_aspect(self, urn: str, aspect_name: str) -> None:
        self._store.delete_aspect(urn, aspect_name, _FOREIGN_ACTOR)

    def before(self, route: str, callback: Callable[[], object]) -> None:
        """Run `callback` once, just before the route's next request is handled.

        What it raises is raised again when the sandbox closes.
        """
        self._gateway.before(route, callback)

    def _listen(self) -> LoopbackServer:
        try:
            return LoopbackServer(self._port, self._gateway.respond)
        except OSError as error:
            raise ExplainedError(
                f"Cannot listen on port {self._port}: {error.strerror}. "
                "Choose another port, or 0 for any free one."
            ) from None

    def _run_hooks(self) -> None:
        self.hooks.run_due()

    def _announce(self, entry: LogEntry) -> None:
        self.index.submit(entry)
        self.hooks.submit(entry.change)
        self._api.event_log.append(entry)
        if self.record_changes:
            actor, time = actor_and_time(entry.created)
            version, run_id = version_in(entry.system_metadata), run_id_in(entry.system_metadata)
            change = replace(entry.change, actor=actor, time=time, version=version, run_id=run_id)
            self.changes.append(change)
        if self.kafka:
            timeseries = model.is_timeseries(entry.change.aspect_name)
            self.kafka.publish(entry.as_record(), timeseries=timeseries)
