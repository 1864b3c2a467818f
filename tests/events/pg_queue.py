"""As much of pgQueue's schema as the SDK's repository touches, and a way to fill it."""

import io
import json
import time
from contextlib import closing
from importlib.resources import files

import fastavro
import psycopg2
from datahub.pgqueue.compression import PgQueuePayloadCompression, encode_inner
from datahub.pgqueue.config import PgQueueConsumerConfig
from datahub.pgqueue.consumer import DatahubPgQueueConsumer
from datahub.pgqueue.repository import EnqueueBatchItem, PgQueueRepository

from datahub_freshness_action.sandbox.kafka import TIMESERIES_TOPIC, VERSIONED_TOPIC
from tests.events.probe import event, urn
from tests.support.postgres import PostgresServer

_TABLES = """
CREATE SCHEMA queue;
CREATE TABLE queue.metadata_queue_content_type (id serial, mime text UNIQUE);
CREATE TABLE queue.metadata_queue_topic (
    id serial, topic_name text UNIQUE, partition_count int, default_content_type_id int,
    retention_max_age_seconds int, max_rows_per_topic int, max_total_payload_bytes int,
    aggressive_retention bool);
CREATE TABLE queue.metadata_queue_message (
    id serial, enqueued_at timestamptz DEFAULT now(), topic_id int, partition_id int,
    enqueue_seq int, routing_key text, priority int, payload bytea, payload_compression int,
    content_type_id int, headers jsonb,
    UNIQUE (topic_id, partition_id, enqueue_seq, enqueued_at));
CREATE TABLE queue.metadata_queue_message_group_lease (
    id serial, message_id int, message_enqueued_at timestamptz, consumer_group text,
    lock_owner text, locked_until timestamptz,
    UNIQUE (message_id, message_enqueued_at, consumer_group));
CREATE TABLE queue.metadata_queue_consumer_offset (
    consumer_group text, topic_id int, partition_id int, offset_value int, epoch int,
    UNIQUE (consumer_group, topic_id, partition_id));
CREATE TABLE queue.metadata_queue_consumer_registration (
    consumer_group text, topic_id int, last_heartbeat_at timestamptz,
    UNIQUE (consumer_group, topic_id));
"""
_AVRO = files("datahub.metadata").joinpath("schemas/MetadataChangeLog.avsc")
_SNAPPY = PgQueuePayloadCompression.SNAPPY


def stamped(name, aspect):
    created = {"time": time.time_ns() // 1_000_000, "actor": "urn:li:corpuser:ingestion"}
    metadata = {"version": "1", "runId": "nightly"}
    return event(name, aspect) | {"created": created, "systemMetadata": metadata}


class Queue:
    def __init__(self, database, registry_url):
        self.database = database
        self._registry_url = registry_url
        self._schema = fastavro.parse_schema(json.loads(_AVRO.read_text(encoding="utf-8")))
        database.execute(_TABLES)

    def source(self, password=PostgresServer.PASSWORD, **settings):
        queue = {
            "host_port": f"127.0.0.1:{self.database.port}",
            "database": self.database.name,
            "username": "postgres",
            "password": password,
        }
        config = {"queue": queue, "schema_registry_url": self._registry_url, **settings}
        return {"type": "pg_queue", "config": config}

    def publish(self, *names, aspect="status", priority=5):
        topic = TIMESERIES_TOPIC if aspect == "operation" else VERSIONED_TOPIC
        self._enqueue(topic, priority, [(name, self._encoded(name, aspect)) for name in names])

    def publish_raw(self, name, payload):
        self._enqueue(VERSIONED_TOPIC, 5, [(name, payload)])

    def _encoded(self, name, aspect):
        body = io.BytesIO()
        fastavro.schemaless_writer(body, self._schema, stamped(name, aspect))
        return encode_inner(b"\0\0\0\0\1" + body.getvalue(), _SNAPPY)

    def _enqueue(self, topic, priority, payloads):
        items = [
            EnqueueBatchItem(topic, urn(name), priority, payload, None, (), _SNAPPY.value)
            for name, payload in payloads
        ]
        with closing(psycopg2.connect(self.database.url)) as connection:
            PgQueueRepository("queue", "metadata_queue").enqueue_batch(
                connection,
                items,
                partition_count=2,
                retention_max_age_seconds=0,
                max_rows_per_topic=0,
                max_total_payload_bytes=0,
            )

    def committed(self, group="probe"):
        return self.database.execute(
            "SELECT coalesce(sum(offset_value), 0) FROM queue.metadata_queue_consumer_offset "
            "WHERE consumer_group = %s",
            [group],
        )[0][0]

    def stock_consumer(self):
        config = self.source()["config"]
        routes = {
            "topic_routes": {"mcl": VERSIONED_TOPIC},
            "payload_kind_by_route_key": {"mcl": "mcl"},
        }
        settings = PgQueueConsumerConfig(**config, **routes, consumer_group="probe")
        return closing(DatahubPgQueueConsumer(settings))
