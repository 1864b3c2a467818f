"""Lineage answers what the rows of a view, or of a table of events, cannot."""

from datetime import timedelta

import pytest


@pytest.fixture
def sources(shop):
    shop.table("hourly", shop.loads("1h", 300, last="10m"))
    shop.table("daily", shop.loads("1d", 30))
    shop.table("stopped", shop.loads("1d", 30, last="4d"))
    shop.table("thin", shop.loads("1d", 2))
    shop.table("archive", shop.loads("1d", 30, last="300d"))


@pytest.mark.usefixtures("sources")
@pytest.mark.parametrize(
    ("upstreams", "condition", "source"),
    [
        (["daily", "hourly"], "FRESH", "hourly"),
        (["daily", "stopped"], "STALE", "stopped"),
        (["thin", "stopped"], "STALE", "stopped"),
        (["daily", "archive"], "FRESH", "daily"),
        (["daily", "thin"], "unmeasured_source", None),
        (["daily", "absent"], "unmeasured_source", None),
        ([], "unmeasured_source", None),
        (["archive"], "static", None),
    ],
)
def test_a_view_takes_the_verdict_of_its_least_fresh_source(shop, upstreams, condition, source):
    shop.world.view("inner", *upstreams)
    shop.world.view("outer", "inner")

    finding = shop.finding("outer", write=True)

    assert (finding["reason"] or finding["state"]) == condition
    if source:
        assert finding["declared"].endswith(f"(learned from its source sqlite:shop.main.{source})")
        assert finding["due_at"] == shop.finding(source)["due_at"]
    stored = shop.world.status(finding["urn"], **shop.config)["findings"][finding["urn"]]
    assert stored["state"] == finding["state"]


def test_a_view_follows_its_source_unread_and_is_never_a_cause_or_an_alert(shop, alerting):
    shop.table("raw", shop.loads("1d", 30))
    shop.world.view("view", "raw")
    shop.world.table("mart", "1h", upstreams=["view"])
    running = alerting.start(**shop.config).running
    assert shop.world.record("view")["state"] == "FRESH"

    shop.live(running, "3d", step="2h")

    for name in ("view", "mart"):
        record = shop.world.record(name)
        assert (record["role"], record["causes"]) == ("echo", [shop.world.urn("raw")])
    assert alerting.states == [("raw", "ACTIVE")]
    alerting.restart(**shop.config).reload("raw", "mart")
    assert shop.world.record("view")["state"] == "FRESH"
    assert alerting.kinds == ["stale", "recovered"]


def test_a_view_with_a_declaration_is_read_itself(shop):
    shop.table("raw", shop.loads("1d", 30))
    shop.world.view("view", "raw")

    assert shop.condition("view", rules=[{"match": "*.view", "cadence": "1d"}]) == "missing_table"
    assert shop.condition("view", rules=[{"match": "*.view", "column": "at"}]) == "missing_table"


def events_until(shop, hours_ago):
    end = shop.world.now - timedelta(hours=hours_ago)
    return [end - timedelta(minutes=10 * n) for n in range(2_000)]


@pytest.mark.parametrize("column", ["event_time", "created_at", "updated_at"])
@pytest.mark.parametrize(
    ("age", "condition"), [(0, "FRESH"), (12, "event_time"), (99, "event_time")]
)
def test_the_spacing_of_events_never_makes_a_table_stale(shop, column, age, condition):
    shop.table("t", events_until(shop, age), column=column)

    assert shop.condition("t") == condition


@pytest.mark.parametrize(
    ("age", "hours_off", "condition"),
    [(0, {3: 9}, "FRESH"), (3, {1_998: -6, 1_999: -12}, "event_time")],
)
def test_a_clock_that_is_sometimes_wrong_is_not_chosen_over_a_sound_one(
    shop, age, hours_off, condition
):
    shop.world.sql("CREATE TABLE t (device_time TIMESTAMP, received_at TIMESTAMP)")
    rows = [
        f"('{time + timedelta(hours=hours_off.get(n, 0)):%F %T}', '{time:%F %T}')"
        for n, time in enumerate(events_until(shop, age))
    ]
    shop.world.sql(f"INSERT INTO t VALUES {', '.join(rows)}")
    shop.world.table("t", None, tags=())

    finding = shop.finding("t")

    assert (finding["reason"] or finding["state"]) == condition
    assert condition != "FRESH" or "column received_at" in finding["declared"]


@pytest.mark.parametrize(("age", "condition"), [(30, "FRESH"), (60, "STALE")])
def test_a_table_of_events_takes_its_rhythm_from_the_source_that_feeds_it(shop, age, condition):
    shop.table("raw", shop.loads("1d", 30, last=f"{age - 20}h"))
    shop.table("monthly", shop.loads("30d", 9, last="20d"))
    shop.world.view("staging", "raw")
    shop.table("t", events_until(shop, age), column="event_time", upstreams=["staging", "monthly"])

    finding = shop.finding("t")

    assert (
        finding["declared"] == "every 1d, grace 1d (learned from its source sqlite:shop.main.raw)"
    )
    assert finding["state"] == condition


def test_a_nightly_mart_is_not_held_to_the_loads_whose_times_it_copies(shop):
    loads = shop.loads("1h", 300, last="10m")
    shop.table("raw", loads, column="_fivetran_synced")
    shop.table("mart", loads[:-22], column="_fivetran_synced", upstreams=["raw"])

    assert shop.condition("mart") == "FRESH"


def test_a_daily_build_is_not_blamed_for_the_weekly_time_that_it_copies(shop):
    weekly = shop.loads("7d", 9, last="5d")
    shop.table("raw", weekly)
    shop.table("mart", weekly[-1:], upstreams=["raw"])
    for end in shop.loads("1d", 10):
        shop.run("mart", end)

    assert shop.condition("mart") == "FRESH"


def test_a_materialized_view_that_the_catalog_calls_plain_is_read_itself(shop, on_postgres):
    warehouse = on_postgres.warehouse
    loads = shop.loads("1d", 50)
    warehouse.create("raw", "timestamptz", *loads[:30], column="loaded_at")
    warehouse.execute(
        "CREATE MATERIALIZED VIEW stored AS TABLE raw; CREATE VIEW plain AS TABLE raw"
    )
    warehouse.execute("CREATE VIEW above AS TABLE stored")
    warehouse.execute("INSERT INTO raw SELECT unnest(%s::timestamptz[])", [loads[30:]])
    raw = shop.world.table(warehouse.urn("raw"), None, tags=())
    stored, plain = (shop.world.view(warehouse.urn(name), raw) for name in ("stored", "plain"))
    for end in shop.loads("1d", 10):
        shop.run(plain, end)
    above = shop.world.view(warehouse.urn("above"), stored)

    for _ in range(2):
        findings = shop.world.scan(write=True, **shop.config)["findings"]
        assert [findings[urn]["role"] for urn in (plain, stored, above)] == [
            None,
            "root_cause",
            "echo",
        ]
        assert (findings[plain]["state"], findings[plain]["clock"]) == ("FRESH", None)


@pytest.mark.parametrize("evidence", ["lineage", "runs"])
def test_a_nightly_copy_in_another_database_is_not_held_to_its_sources_loads(shop, evidence):
    loads = shop.loads("1h", 300, last="10m")
    shop.table("raw", loads)
    raw = shop.world.table(shop.world.urn("raw").replace("shop.", "other."), None, tags=())
    shop.table("mart", loads[:-10], upstreams=[raw] * (evidence == "lineage"))
    for end in shop.loads("1d", 20, last="10h") * (evidence == "runs"):
        shop.run("mart", end)
    databases = [shop.world.database, shop.world.database | {"platform_instance": "other"}]

    assert shop.condition("mart", databases=databases) == "FRESH"


def test_lineage_that_is_ingested_after_its_table_corrects_what_was_learned(shop):
    loads = shop.loads("1h", 300, last="10m")
    shop.table("raw", loads)
    shop.table("mart", loads[:-10])
    running = shop.start()
    assert shop.world.record("mart")["state"] == "STALE"

    shop.world.set_upstreams("mart", "raw")
    running.settle()

    assert shop.world.record("mart")["state"] == "FRESH"


@pytest.mark.parametrize(
    ("column", "condition"), [("loaded_at", "STALE"), ("sold_at", "event_time")]
)
def test_a_monthly_source_does_not_keep_a_stopped_daily_mart_fresh(shop, column, condition):
    shop.table("orders", shop.loads("1d", 40))
    shop.table("rates", shop.loads("30d", 9, last="10d"))
    shop.table(
        "mart", shop.loads("1d", 40, last="10d"), column=column, upstreams=["orders", "rates"]
    )

    assert shop.condition("mart") == condition


@pytest.mark.parametrize(("age", "condition"), [("5h", "FRESH"), ("4d", "thin_history")])
def test_a_source_does_not_say_how_often_a_full_refresh_is_built(shop, age, condition):
    shop.table("raw", shop.loads("1d", 30))
    shop.table("mart", shop.loads("1d", 1, last=age), upstreams=["raw"])

    assert shop.condition("mart") == condition
