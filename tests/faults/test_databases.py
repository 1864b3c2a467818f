"""A database that is restarted, locked or frozen heals by itself, and holds up no other."""

import errno
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from datahub_freshness_action.databases import silence
from datahub_freshness_action.databases.engines import engine_for
from datahub_freshness_action.databases.readings import Probe
from datahub_freshness_action.databases.trouble import UNREACHABLE, Failed
from datahub_freshness_action.databases.usage import queries_sent
from tests.databases.warehouses import NOW, PostgresWarehouse, outcome, utc
from tests.support.postgres import PostgresServer
from tests.support.processes import batched, eventually, kafka_source, start_pipeline
from tests.support.proxies import Line

LOADED = "2026-03-01 08:00:00"
OURS = (
    "SELECT 1 FROM pg_stat_activity "
    "WHERE application_name = 'datahub-freshness' AND datname = current_database()"
)


@pytest.fixture
def hub(kafka_hub):
    return kafka_hub


def through(line, database):
    return database.url.replace(f":{database.port}/", f":{line.port}/")


@pytest.mark.usefixtures("postgres_server")  # For its skip. This test stops a server of its own.
def test_the_process_outlasts_a_restart_a_lock_and_a_freeze(world):
    with PostgresServer() as server, closing(Line(server.port)) as line:
        warehouse = PostgresWarehouse(server.create_database())
        warehouse.create("orders", "timestamptz", world.now.isoformat())
        urn = world.table(warehouse.urn("orders"), None)
        entry = {
            "platform": "postgres",
            "url": through(line, warehouse.database),
            "timezone": "UTC",
        }
        limits = {"connect_timeout": "2s", "lock_timeout": "200ms", "statement_timeout": "10m"}
        pipeline = world.pipeline(databases=[world.database, entry | limits])
        pipeline["source"] = batched(kafka_source(world.hub.kafka))

        def becomes(expected):
            """Events stand in for the timer, which would first look again after a minute."""

            def has_become():
                world.advance("1s")
                world.report_write(urn)
                record = world.record(urn)
                return record.get("reason", record.get("state")) == expected

            process.wait_until(has_become)

        def another_is_served(name):
            world.table(name)
            process.wait_until(lambda: world.record(name).get("state") == "FRESH")
            process.wait_until(lambda: world.hub.kafka.lag("freshness") == 0)

        with start_pipeline(pipeline, world.directory) as process:
            becomes("FRESH")
            with warehouse.locking("orders"):
                becomes("timeout")
            becomes("FRESH")

            with line.frozen():
                becomes("unreachable")
                another_is_served("during_the_freeze")
            becomes("FRESH")

            server.stop()
            becomes("unreachable")
            another_is_served("during_the_restart")
            server.start()
            becomes("FRESH")

    assert "Traceback" not in process.log


def test_a_frozen_server_is_waited_for_once_and_then_watched_from_the_side(postgres):
    warehouse = PostgresWarehouse(postgres)
    warehouse.create("t", "timestamp", LOADED)
    limits = {"connect_timeout": "2s", "statement_timeout": "10m"}

    def read(days_later):
        now = NOW + timedelta(days=days_later)
        answers = pool.submit(databases.measure, {warehouse.urn("t"): Probe()}, now)
        return outcome(*answers.result(timeout=30).values())

    with (
        closing(Line(postgres.port)) as line,
        warehouse.open(url=through(line, postgres), **limits) as databases,
        ThreadPoolExecutor() as pool,
    ):
        assert read(0) == utc(LOADED)
        with line.frozen():
            assert {read(day) for day in range(1, 11)} == {"unreachable"}
            # Waiting at each reading would have taken a connection for each.
            assert line.connections < 6
        eventually(lambda: read(11) == utc(LOADED))


def taking(seconds):
    return Probe(query=f"SELECT timestamp '{LOADED}' FROM pg_sleep({seconds})")


@pytest.mark.parametrize("queries", [1, 2])
def test_a_server_that_freezes_under_a_query_is_not_given_the_querys_time(postgres, queries):
    warehouse = PostgresWarehouse(postgres)
    tables = [f"t{number}" for number in range(queries)]
    for table in tables:
        warehouse.create(table, "timestamp", LOADED)
    urns, limits = map(warehouse.urn, tables), {"connect_timeout": "2s", "statement_timeout": "10m"}

    with (
        ThreadPoolExecutor() as pool,
        closing(Line(postgres.port)) as line,
        warehouse.open(url=through(line, postgres), **limits) as databases,
    ):
        answers = pool.submit(databases.measure, dict.fromkeys(urns, taking(45)), NOW)
        eventually(lambda: len(warehouse.execute(f"{OURS} AND wait_event = 'PgSleep'")) == queries)
        with line.frozen():
            assert set(map(outcome, answers.result(timeout=30).values())) == {"unreachable"}

        quick = {warehouse.urn("t0"): Probe()}
        eventually(lambda: outcome(*databases.measure(quick, NOW).values()) == utc(LOADED))


def test_nor_is_a_metered_one_that_freezes_under_a_kept_connection(postgres, monkeypatch):
    monkeypatch.setattr(engine_for("postgres"), "metered", True)
    warehouse = PostgresWarehouse(postgres)
    warehouse.create("t", "timestamp", LOADED)
    request = {warehouse.urn("t"): Probe()}
    limits = {"connect_timeout": "2s", "statement_timeout": "10m"}

    with (
        ThreadPoolExecutor() as pool,
        closing(Line(postgres.port)) as line,
        warehouse.open(url=through(line, postgres), **limits) as databases,
    ):
        assert outcome(*databases.measure(request, NOW).values()) == utc(LOADED)
        with line.frozen():
            answers = pool.submit(databases.measure, request, NOW).result(timeout=30)

    assert outcome(*answers.values()) == "unreachable"


@pytest.mark.parametrize("connections", [1, 10])
def test_a_slow_query_on_a_living_server_outlasts_the_connect_timeout(postgres, connections):
    warehouse, user = PostgresWarehouse(postgres), postgres.name
    warehouse.create("t", "timestamp")
    warehouse.execute(f"CREATE USER {user} PASSWORD 'patient' CONNECTION LIMIT {connections}")

    with warehouse.open(url=postgres.url_for(user, "patient"), connect_timeout="4s") as databases:
        answers = databases.measure({warehouse.urn("t"): taking(5)}, NOW)

        assert outcome(*answers.values()) == utc(LOADED)
        eventually(lambda: len(warehouse.execute(OURS)) == 1)


@pytest.mark.parametrize(
    ("code", "is_silence"), [(errno.EHOSTUNREACH, True), (errno.ECONNREFUSED, False)]
)
def test_a_host_that_is_switched_off_counts_as_silent(postgres, code, is_silence):
    failed = Failed(UNREACHABLE, f"connection failed: {os.strerror(code)}")
    config = PostgresWarehouse(postgres).config()

    assert silence.timed_out(failed, time.monotonic(), config) is is_silence


def test_a_kept_connection_costs_no_query_beyond_the_lookup_and_the_reading(postgres, monkeypatch):
    warehouse = PostgresWarehouse(postgres)
    warehouse.create("t", "timestamp", LOADED)
    monkeypatch.setattr(silence, "_LONGEST_PATIENCE", timedelta(minutes=1))
    request = {warehouse.urn("t"): Probe()}

    with (
        closing(Line(postgres.port)) as line,
        warehouse.open(url=through(line, postgres), connect_timeout="2m") as databases,
    ):
        before = sum(queries_sent().values())
        for _ in range(3):
            assert outcome(*databases.measure(request, NOW).values()) == utc(LOADED)

        assert (line.connections, sum(queries_sent().values()) - before) == (1, 6)
