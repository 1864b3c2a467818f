"""What learning reads, and what goes on meanwhile."""

import pytest

from tests.databases.test_bigquery import warehouse  # noqa: F401
from tests.support.processes import eventually


@pytest.fixture
def billed(shop, warehouse):  # noqa: F811
    """A BigQuery table with a month of daily loads. Gives the queries that have read its rows."""
    loads = shop.loads("1d", 30)
    warehouse.create("t", "timestamptz", *loads, column="loaded_at")
    warehouse.execute(
        "CREATE TABLE __TABLES__ AS SELECT 't' AS table_id, 1 AS type, "
        f"{loads[-1].timestamp() * 1000:.0f} AS last_modified_time"
    )
    shop.world.database = {"platform": "bigquery", "url": warehouse.url, "timezone": "UTC"}
    urn = shop.world.table(warehouse.urn("t"), None, tags=())
    return urn, lambda: [job for job in warehouse.api.jobs if "loaded_at" in job["query"]]


def test_on_a_metered_engine_reported_loads_and_metadata_spare_the_rows(shop, billed):
    urn, row_queries = billed
    now = shop.world.now
    for time in shop.loads("1d", 10):
        shop.world.now = time
        shop.world.report_write(urn)
    shop.world.now = now

    finding = shop.finding(urn)

    assert (finding["state"], finding["clock"]) == ("FRESH", "table_metadata")
    assert "learned from its operations" in finding["declared"]
    assert row_queries() == []


def test_without_reports_the_rows_are_studied_once(shop, billed):
    urn, row_queries = billed

    assert shop.condition(urn, write=True) == "FRESH"
    shop.world.advance("1h")
    assert shop.condition(urn, write=True) == "FRESH"

    assert sum("GROUP BY" in job["query"] for job in row_queries()) == 1


def test_what_the_budget_leaves_unlearned_is_learned_the_next_day(shop):
    for name in "abc":
        shop.table(name, shop.loads("1d", 30))
    running = shop.start(databases=[shop.world.database | {"daily_budget": 12}])

    def reasons():
        return sorted(shop.world.record(name).get("reason", "") for name in "abc")

    assert reasons() == ["", "", "over_budget"]
    shop.live(running, "14h", step="1h")
    assert reasons() == ["", "", ""]


def work_until(running, condition):
    def step():
        running.controller.work(running)
        return condition()

    eventually(step)


def test_events_are_served_while_a_history_cannot_be_read_yet(shop, on_postgres):
    world, warehouse = shop.world, on_postgres.warehouse  # noqa: F811
    world.database |= {"lock_timeout": "60s", "statement_timeout": "60s"}
    warehouse.create("slow", "timestamptz", *shop.loads("1d", 30), column="loaded_at")
    warehouse.create("mart", "timestamptz", *shop.loads("1d", 30), column="event_time")
    on_postgres.create("other", 1)
    slow = world.table(warehouse.urn("slow"), None, tags=())
    mart = world.table(warehouse.urn("mart"), None, tags=(), upstreams=[slow])

    with warehouse.locking("slow"):
        running = world.start(0.1, **shop.config)
        work_until(running, lambda: running.controller.queue._in_background)
        other = world.table(warehouse.urn("other"), None)
        running.controller.accept(running.take_events())
        work_until(running, lambda: world.record(other))
        assert (world.record(slow), world.record(mart)) == ({}, {})
    running.settle()

    assert world.record(slow)["state"] == "FRESH"
    assert "learned from its source" in world.record(mart)["declared"]


def test_watching_leaves_half_of_the_budget_to_the_declared_tables(shop):
    for name in "abcde":
        shop.table(name, [shop.world.now])
    shop.world.table("declared", tags=["hourly_refresh"])
    running = shop.start(databases=[shop.world.database | {"daily_budget": 40}])

    states = set()

    def load():
        states.add(shop.world.record("declared")["state"])
        shop.world.load("declared")

    shop.live(running, "11h", load, step="1h")

    assert states == {"FRESH"}
    assert shop.world.record("a")["reason"] == "over_budget"
