"""From the names that DataHub's connectors give, to tables on a real PostgreSQL."""

import re
import socket
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import pytest
from datahub.emitter.mce_builder import make_dataset_urn_with_platform_instance

from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.databases import Databases
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.readings import Probe
from datahub_freshness_action.databases.server import KEPT_CONNECTED
from tests.databases.warehouses import NOW, PostgresWarehouse, outcome, utc
from tests.support.processes import eventually


def whole_server(port, login="me", **settings):
    url = f"postgresql://{login}@127.0.0.1:{port}"
    return DatabaseConfig(platform="postgres", url=url, database="*", timezone="UTC", **settings)


def read(databases, *urns):
    answers = databases.measure(dict.fromkeys(urns, Probe()), NOW)
    return [outcome(answers[urn]) for urn in urns]


@pytest.mark.parametrize(
    ("instance", "name", "settings"),
    [
        ("b2fd91", "{db}.Sales.v1.Orders (EU)", {"platform_instance": "b2fd91."}),
        ("EU.west", "{db}.sales.v1.orders (eu)", {"platform_instance": "EU.west"}),
        (None, "eu.{db}.sales.v1.orders (eu)", {"platform_instance": "EU"}),
        (None, "not.physical.Sales.v1.Orders (EU)", {"database": "not.physical"}),
    ],
)
def test_a_connectors_urn_finds_its_table(on_postgres, instance, name, settings):
    on_postgres.execute(
        'CREATE SCHEMA "Sales.v1"; '
        'CREATE TABLE "Sales.v1"."Orders (EU)" AS SELECT timestamp \'2026-01-01\' AS at'
    )
    name = name.format(db=on_postgres.database.name)
    urn = make_dataset_urn_with_platform_instance("postgres", name, instance)

    with on_postgres.open(**settings) as databases:
        assert read(databases, urn) == [utc("2026-01-01")]


def test_every_kind_of_relation_is_measured(on_postgres):
    on_postgres.execute("""
        CREATE TABLE whole (at timestamp) PARTITION BY RANGE (at);
        CREATE TABLE old PARTITION OF whole FOR VALUES FROM (MINVALUE) TO ('2026-02-01');
        CREATE TABLE recent PARTITION OF whole DEFAULT;
        INSERT INTO whole VALUES ('2026-01-01');
        CREATE MATERIALIZED VIEW frozen AS SELECT * FROM whole;
        INSERT INTO whole VALUES ('2026-03-01');
        CREATE VIEW live AS SELECT * FROM whole;
    """)

    answers = on_postgres.read_all(["whole", "live", "old", "frozen"])

    assert list(map(outcome, answers)) == [utc("2026-03-01")] * 2 + [utc("2026-01-01")] * 2


def test_a_foreign_table_is_measured_unless_it_gives_the_clock(on_postgres, postgres):
    on_postgres.create("near", "timestamp", "2026-01-01")
    on_postgres.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '127.0.0.1', port '{postgres.port}', dbname '{postgres.name}');
        CREATE USER MAPPING FOR postgres SERVER itself
            OPTIONS (user 'postgres', password '{on_postgres.config().address.password}');
        CREATE FOREIGN TABLE far (at timestamp) SERVER itself OPTIONS (table_name 'near');
        CREATE VIEW clock AS SELECT now() AS at;
        CREATE FOREIGN TABLE ticks (at timestamptz) SERVER itself OPTIONS (table_name 'clock');
    """)

    far, ticks = on_postgres.read_all(["far", "ticks"], now=datetime.now(UTC))

    assert (outcome(far), outcome(ticks)) == (utc("2026-01-01"), "moving_clock")


def test_one_entry_reads_each_database_of_a_server_and_keeps_few_connections(postgres_server):
    days = [f"2026-01-0{day}" for day in range(1, KEPT_CONNECTED + 3)]
    login, named = f"postgres:{postgres_server.PASSWORD}", {"application_name": "whole-server"}
    with ExitStack() as stack:
        warehouses = [
            PostgresWarehouse(stack.enter_context(postgres_server.temporary_database()))
            for _ in days
        ]
        for warehouse, day in zip(warehouses, days, strict=True):
            warehouse.create("t", "timestamp", day)
        entry = whole_server(postgres_server.port, login, connect_args=named)
        databases = stack.enter_context(closing(Databases([entry])))
        dropped = dataset_urn("postgres", "dropped.public.t")

        answers = read(databases, *(each.urn("t") for each in warehouses), dropped)

        assert answers == [*map(utc, days), "unreachable"]
        connected = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'whole-server'"
        eventually(lambda: len(warehouses[0].execute(connected)) == KEPT_CONNECTED)


def test_a_silent_server_is_not_waited_for_once_per_database_nor_once_per_batch(caplog):
    urns = [dataset_urn("postgres", f"db{n}.public.t") for n in range(12)]
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        closing(Databases([whole_server(silent.getsockname()[1], connect_timeout="2s")])) as server,
    ):
        for batch in (urns[:8], urns[8:9], urns):
            assert set(read(server, *batch)) == {"unreachable"}

    waited_for = re.findall(r"Cannot read postgres:(db\d+)", caplog.text)
    assert sorted(waited_for) == ["db0", "db1", "db2", "db3"]


def test_one_silent_database_does_not_pass_for_its_whole_server(postgres, postgres_server):
    warehouse = PostgresWarehouse(postgres)
    warehouse.create("t", "timestamp", "2026-01-01")
    login = f"postgres:{postgres_server.PASSWORD}"
    with (
        postgres_server.temporary_database() as silent,
        postgres.connect(autocommit=False) as admin,
        closing(Databases([whole_server(postgres.port, login, connect_timeout="2s")])) as server,
    ):
        # Logins wait for this transaction to end.
        admin.execute(f"ALTER DATABASE {silent.name} RENAME TO {silent.name}_renamed")
        stuck = PostgresWarehouse(silent).urn("t")

        assert read(server, stuck) == ["unreachable"]
        assert read(server, stuck, warehouse.urn("t")) == ["unreachable", utc("2026-01-01")]
        admin.rollback()


def test_the_more_specific_entry_wins(postgres):
    anywhere = whole_server(postgres.port)
    in_europe = whole_server(postgres.port, platform_instance="EU")
    named = PostgresWarehouse(postgres).config(database="shop")
    databases = Databases([anywhere, in_europe, named])

    names = ["crm.public.t", "eu.shop.public.t", "shop.public.t", "crm.t"]
    found = [databases.config_for(dataset_urn("postgres", name)) for name in names]

    assert found == [anywhere, in_europe, named, None]


@pytest.mark.parametrize(
    "name", ["a sslmode=disable", "a?b=c", "a;b", "a/b", "a\n", "*", "a" * 200]
)
def test_a_name_that_could_alter_the_connection_is_not_taken_from_a_urn(postgres_server, name):
    databases = Databases([whole_server(postgres_server.port)])

    assert read(databases, dataset_urn("postgres", f"{name}.public.t")) == ["no_database"]
