"""The change log over HTTP, from DataHub's Events API: the framework's `datahub-cloud` source."""

import json
import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import requests
from datahub.configuration.common import OperationalError
from datahub.ingestion.graph.client import DataHubGraph
from datahub.ingestion.graph.config import DatahubClientConfig
from datahub_actions.plugin.source.acryl import constants
from datahub_actions.plugin.source.acryl.datahub_cloud_event_source import (
    DataHubEventSource,
    DataHubEventsSourceConfig,
)
from datahub_actions.plugin.source.acryl.datahub_cloud_events_consumer import (
    ExternalEventsResponse,
)
from datahub_actions.plugin.source.acryl.datahub_cloud_events_consumer_offsets_store import (
    DataHubEventsConsumerPlatformResourceOffsetsStore as OffsetStore,
)

from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.http_deadlines import limit_requests
from datahub_freshness_action.common.redaction import register_secret, scrub
from datahub_freshness_action.common.settings import parse_settings
from datahub_freshness_action.events.change import Change, Position
from datahub_freshness_action.events.envelopes import Undecodable, change_from_event
from datahub_freshness_action.events.transports.base import DRY_RUN_SUFFIX
from datahub_freshness_action.events.transports.paged import (
    FeedUnavailable,
    PagedTransport,
    RecordPage,
)

TOPICS = (
    constants.METADATA_CHANGE_LOG_VERSIONED_TOPIC_NAME,
    constants.METADATA_CHANGE_LOG_TIMESERIES_TOPIC_NAME,
)
ONE_REPLICA = "The Events API gives every replica every event and every timer. Run only one."

_PAGE_SIZE = 1_000
# The server answers a poll when its page is full, or else when its wait is over. It cuts a wait to
# 10 seconds. With a wait of 0 it gives no event, but 429 over Kafka and an empty page over pgQueue.
_WAIT_FOR_A_PAGE, _WAIT_FOR_ONE_EVENT, _LONGEST_WAIT = 1, 3, 10
_TIMEOUT_SECONDS = 30
_ALL_DAYS = 3_650
_ADVICE = {
    401: "Set `datahub.token` to a token that has not expired.",
    403: "The token's user needs Get Metadata Change Log Events, and Edit Entity on its saved "
    "offsets: have an administrator run `datahub-freshness grant`.",
    404: "Check that the server has its Events API switched on.",
    429: "It has no Kafka consumer to spare. Check its broker, and who else reads its events.",
}

logger = logging.getLogger(__name__)
# It would announce every saved offset.
logging.getLogger(OffsetStore.__module__).setLevel(logging.WARNING)


@dataclass(frozen=True)
class EventsApiPlan:
    config: DataHubEventsSourceConfig
    datahub: DatahubClientConfig

    def open(self, pipeline_name: str, group_suffix: str) -> PagedTransport:
        logger.info(ONE_REPLICA)
        # The stock source's names, so that either carries on where the other stopped.
        consumer = DataHubEventSource._get_pipeline_urn(pipeline_name + group_suffix)
        return PagedTransport(
            [
                TopicFeed(
                    self.datahub,
                    topic,
                    consumer_id=f"{consumer}-{topic}",
                    lookback_days=self.config.lookback_days,
                    resume=not self.config.reset_offsets,
                )
                for topic in TOPICS
            ],
            long_polls=True,
        )

    def tail(self, *, from_beginning: bool) -> PagedTransport:
        """Read without saving an offset. No later record can be missed."""
        days = _ALL_DAYS if from_beginning else None
        feeds = [TopicFeed(self.datahub, topic, lookback_days=days) for topic in TOPICS]
        for feed in feeds:
            feed.find_start()
        return PagedTransport(feeds, long_polls=True)


def plan_events_api(block: object, datahub: Mapping[str, Any] | None, *, at: str) -> EventsApiPlan:
    config = parse_settings(DataHubEventsSourceConfig, block, at=at)
    if datahub is None:
        raise ConfigError("datahub: `datahub-cloud` reads its events from this server. Add it.")
    if config.reset_offsets:
        logger.warning("With `reset_offsets`, every restart forgets its place. Remove it.")
    if config.kill_after_idle_timeout:
        logger.warning("`kill_after_idle_timeout` is ignored, since timers must run. Remove it.")
    client = parse_settings(DatahubClientConfig, {**datahub, "retry_max_times": 0}, at="datahub")
    register_secret(client.token)
    return EventsApiPlan(config, client)


class TopicFeed:
    """One topic. The API has an offset only for each page, so a page's records share a position."""

    active = True
    idle_seconds = 0.25
    lag = None  # Its offsets are opaque, and it does not say where the log ends.

    def __init__(
        self,
        datahub: DatahubClientConfig,
        topic: str,
        *,
        consumer_id: str | None = None,
        lookback_days: int | None = None,
        resume: bool = True,
    ) -> None:
        self._graph = DataHubGraph(datahub)
        limit_requests(self._graph.session, _TIMEOUT_SECONDS)
        self._topic = topic
        self._store = OffsetStore(self._graph, consumer_id) if consumer_id else None
        self._lookback_days = lookback_days
        self._resume = resume
        self._fetch_from = self._saved = ""
        self._position = Position(topic, 0)
        self._is_quiet = False

    def find_start(self) -> None:
        if not self._position.cursor:
            if self._store and self._resume:
                with self._explained("read the saved offset of"):
                    self._saved = self._store.load_offset_id() or ""
            days = self._lookback_days
            start = self._saved or self._poll(0, _LONGEST_WAIT, lookbackWindowDays=days).offsetId
            self._position = Position(self._topic, 0, start)
        # Saved before any event is read, or a crash in the first batch would skip that batch.
        self.commit([self._position])
        self._fetch_from = self._position.cursor

    def fetch(self) -> RecordPage | None:
        if not self._fetch_from:
            self.find_start()
        # On a quiet topic a page of one is asked for, which the next event fills at once.
        size, wait = (1, _WAIT_FOR_ONE_EVENT) if self._is_quiet else (_PAGE_SIZE, _WAIT_FOR_A_PAGE)
        page = self._poll(size, wait, offsetId=self._fetch_from)
        self._is_quiet = not page.events
        if self._is_quiet:
            return None
        records = deque(
            decode(event.value, self._position, origin=f"{self._topic}@{self._fetch_from}+{number}")
            for number, event in enumerate(page.events)
        )
        self._fetch_from = page.offsetId
        # Saving an offset is itself an event. If such events moved the position, each save would
        # lead to another.
        if not all(map(_may_be_a_saved_offset, records)):
            self._position = Position(self._topic, self._position.offset + 1, page.offsetId)
        return RecordPage(records, self._position)

    def keep_alive(self) -> None:
        """The server keeps nothing for a reader."""

    def commit(self, starts: Sequence[Position]) -> None:
        for start in starts:
            if self._store and start.cursor != self._saved:
                with self._explained("save the offset of"):
                    self._store.store_offset_id(start.cursor)
                self._saved = start.cursor

    def close(self) -> None:
        self._graph.close()

    def _poll(self, size: int, wait: int, **start: Any) -> ExternalEventsResponse:
        # The stock client is not used because it retries unseen, for minutes.
        query = {"topic": self._topic, "limit": size, "pollTimeoutSeconds": wait, **start}
        url = f"{self._graph.config.server.rstrip('/')}/openapi/v1/events/poll"
        with self._explained("read"):
            response = self._graph.session.get(url, params=query, timeout=_TIMEOUT_SECONDS)
            response.raise_for_status()
            return ExternalEventsResponse.model_validate_json(response.content)

    @contextmanager
    def _explained(self, attempt: str) -> Iterator[None]:
        try:
            yield
        except (OSError, OperationalError, ValueError) as error:
            status = _status_behind(error)
            advice = _ADVICE.get(status, "Check that it is running, and `datahub.server`.")
            raise FeedUnavailable(
                f"Cannot {attempt} {self._topic}: DataHub at {scrub(self._graph.config.server)} "
                f"{f'answered {status}' if status else 'gave no usable answer'}. {advice}"
            ) from None


def decode(text: str, position: Position | None = None, *, origin: str) -> Change | Undecodable:
    """Read Avro's JSON encoding, which wraps optional values and has a character for each byte."""
    try:
        event = {name: _unwrapped(value) for name, value in json.loads(text).items()}
        for name in ("aspect", "previousAspectValue"):
            if aspect := event.get(name):
                aspect["value"] = aspect["value"].encode("latin-1")
        if metadata := event.get("systemMetadata"):
            metadata |= {name: _unwrapped(metadata.get(name)) for name in ("version", "runId")}
        return change_from_event(event, position)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        reason = f"the event is not a MetadataChangeLog ({type(error).__name__})"
        return Undecodable("", origin, reason, position)


def _unwrapped(value: Any) -> Any:
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value


def _may_be_a_saved_offset(record: Change | Undecodable) -> bool:
    """Any reader's offset counts, or the saves of two readers would set each other off."""
    return isinstance(record, Change) and record.entity_type == "platformResource"


def _status_behind(error: BaseException | None) -> int:
    while error is not None:
        if isinstance(error, requests.HTTPError) and error.response is not None:
            return error.response.status_code
        error = error.__cause__ or error.__context__
    return 0


def offset_urns(pipeline: str) -> list[str]:
    """The entities that hold a pipeline's offsets, for each topic, with and without `dry_run`."""
    consumers = map(DataHubEventSource._get_pipeline_urn, (pipeline, pipeline + DRY_RUN_SUFFIX))
    no_client = cast(Any, None)
    return [
        OffsetStore(no_client, f"{consumer}-{topic}").state_resource_urn
        for consumer in consumers
        for topic in TOPICS
    ]
