"""A transport with no loop around it, and the three change logs that it can read."""

import json
import sys
import time
from base64 import b64decode

from datahub.metadata.schema_classes import SystemMetadataClass
from datahub_actions.plugin.source.acryl.datahub_cloud_event_source import DataHubEventSource

from datahub_freshness_action.events.change import Change
from datahub_freshness_action.events.source_config import parse_source_config
from datahub_freshness_action.events.transports.events_api import TOPICS, OffsetStore
from tests.contract.client import Client
from tests.events.pg_queue import stamped
from tests.events.probe import urn
from tests.support.processes import eventually, kafka_source
from tests.support.sandbox import sdk_client

ASPECTS = ("status", "operation")
"""One for each topic."""


class Reader:
    def __init__(self, source, server=None):
        _, plan = parse_source_config({"source": source}, server and {"server": server})
        self.transport = plan.open("probe", "")
        if server:
            # Its first start is at the newest event, so nothing may be published before that.
            eventually(lambda: self.transport.is_connected)

    def read(self, timeout=0.05):
        """Passes over what DataHub adds by itself, such as saved offsets."""
        while isinstance(record := self.transport.read(timeout), Change):
            if record.aspect_name in ASPECTS:
                break
        return record

    def records(self, count):
        deadline = time.monotonic() + 60
        while count:
            assert time.monotonic() < deadline, f"{count} records never came"
            if record := self.read():
                count -= 1
                yield record

    def take(self, count):
        return list(self.records(count))

    def close(self):
        self.transport.close()


class KafkaLog:
    server = None

    def __init__(self, change_log):
        self._change_log = change_log
        self.source = kafka_source(
            change_log, **{"session.timeout.ms": 1500, "heartbeat.interval.ms": 100}
        )

    def publish(self, *names, aspect="status"):
        for name in names:
            self._change_log.publish(stamped(name, aspect), timeseries=aspect == "operation")
        self._change_log.flush()

    def uncommitted(self):
        return self._change_log.lag("probe")


class QueueLog:
    server = None

    def __init__(self, queue):
        self._queue = queue
        self.source = queue.source(batch_size=100, empty_poll_sleep_min_millis=10)
        self.publish = queue.publish

    def uncommitted(self):
        [(total,)] = self._queue.database.execute(
            "SELECT count(*) FROM queue.metadata_queue_message"
        )
        return total - self._queue.committed()


class EventsApiLog:
    def __init__(self, hub):
        self._hub = hub
        self.server, self.source = hub.url, {"type": "datahub-cloud", "config": {}}
        Reader(self.source, self.server).close()

    def publish(self, *names, aspect="status"):
        load = {"timestampMillis": 1, "lastUpdatedTimestamp": 1, "operationType": "INSERT"}
        for name in names:
            self._hub.put(urn(name), aspect, load if aspect == "operation" else {"removed": False})

    def ingest(self, name):
        run = SystemMetadataClass(runId="nightly")
        Client(self._hub.url, self._hub.token).put(
            urn(name), "status", {"removed": False}, systemMetadata=run
        )

    def uncommitted(self):
        count, consumer = 0, DataHubEventSource._get_pipeline_urn("probe")
        for topic, aspect in zip(TOPICS, ASPECTS, strict=True):
            with sdk_client(self.server) as client:
                saved = OffsetStore(client, f"{consumer}-{topic}").load_offset_id()
            [start] = json.loads(b64decode(saved)).values()
            aspects = [
                each.aspect_name
                for each in self._hub.changes
                if (each.aspect_name == "operation") == (aspect == "operation")
            ]
            count += aspects[start:].count(aspect)
        return count


if __name__ == "__main__":
    # Holds the record of the dataset `held`, and reads on until it is killed.
    reader, held = Reader(*json.loads(sys.argv[1])), []
    while True:
        if record := reader.read():
            print("Read", record.urn)
            if record.urn == urn("held") and not held:
                held = [record.position]
        reader.transport.acknowledge(held)
