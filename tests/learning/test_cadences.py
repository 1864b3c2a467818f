"""What is learned from the rows when a table is first seen, and what outranks it."""

from datetime import timedelta

import pytest
from dateutil.relativedelta import relativedelta

from datahub_freshness_action.catalog.documents import Documents
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.databases.usage import queries_sent
from datahub_freshness_action.freshness.decide.learning.patterns import alarms
from datahub_freshness_action.freshness.outcomes import Work
from datahub_freshness_action.freshness.reconcile.reconciliation import reconcile


def queries(action):
    before = sum(queries_sent().values())
    action()
    return sum(queries_sent().values()) - before


@pytest.mark.parametrize(
    ("every", "count", "declared"),
    [
        ("15m", 900, "every 15m, grace 11m (learned from column loaded_at: 900 loads in 9d)"),
        ("1h", 300, "every 1h, grace 45m (learned from column loaded_at: 300 loads in 12d)"),
        ("1d", 30, "every 1d, grace 8h (learned from column loaded_at: 30 loads in 29d)"),
        ("7d", 12, "every 7d, grace 3d (learned from column loaded_at: 12 loads in 77d)"),
    ],
)
def test_a_regular_table_gets_its_cadence_and_is_stale_within_two_periods(
    shop, every, count, declared
):
    shop.table("t", shop.loads(every, count, last="0s"))

    assert (shop.finding("t")["declared"], shop.condition("t")) == (declared, "FRESH")
    shop.world.advance(every)
    assert shop.condition("t") == "FRESH"
    shop.world.advance(every)
    assert shop.condition("t") == "STALE"


@pytest.mark.parametrize(
    ("weekdays", "days", "expected"),
    [(range(6), 9, "thin_history"), (range(6), 23, "FRESH"), ((1, 3), 30, "thin_history")],
)
def test_a_day_off_is_not_taken_for_a_missed_load(shop, weekdays, days, expected):
    shop.table("t", [each for each in shop.loads("1d", days) if each.weekday() in weekdays])

    assert shop.condition("t") == expected


def test_without_the_key_nothing_is_learned_and_no_undeclared_table_is_read(shop):
    shop.table("t", shop.loads("1d", 30))
    shop.finding("t", write=True)

    assert queries(lambda: shop.finding("t", learn=False)) == 0
    assert shop.condition("t", learn=False) == "no_cadence"


def test_an_excluded_source_is_not_studied_for_its_descendant(shop):
    shop.table("raw", shop.loads("1d", 30))
    shop.table("mart", shop.loads("1d", 30), upstreams=["raw"])

    running = shop.start(exclude="*.raw")

    assert {urn for call in running.calls for urn in call} == {shop.world.urn("mart")}


def test_a_restart_learns_nothing_again(shop):
    shop.table("t", shop.loads("1d", 30))
    first = shop.finding("t", write=True)
    shop.add("t", shop.world.now, replace=True)

    again = shop.finding("t")

    assert (again["state"], again["declared"]) == ("FRESH", first["declared"])
    assert shop.start().calls == []


def test_a_lesson_is_stored_in_a_form_that_later_releases_must_read(shop):
    urn = shop.table("t", [shop.world.now])
    catalog = shop.world.monitor().catalog
    lesson = {
        "basis": "41c9e6df",
        "review_at": "2026-03-17T12:00:00Z",
        "clock": "column",
        "column": "loaded_at",
        "is_load_time": True,
        "cadence": "6h",
        "grace": "PT4H30M",
        "origin": "rows",
        "source": "column loaded_at",
        "evidence": "9 loads in 8d",
    }
    documents = Documents(catalog, "", "last-known")

    def store(**changes):
        content = {"format": 1, "lesson": lesson | changes}
        documents.save(shop.world.monitor().writer, documents.read([urn]), {urn: content})
        return shop.finding("t")

    assert (
        store()["declared"]
        == "every 6h, grace 4h30m (learned from column loaded_at: 9 loads in 8d)"
    )
    for key, damaged in [
        *[("cadence", "often"), ("clock", "sundial"), ("clock", None)],
        *[("grace", "P9999999D"), ("grace", "-P9D"), ("review_at", "2026-03-17T12:00")],
    ]:
        assert store(**{key: damaged})["reason"] == "thin_history"


def test_a_dry_run_learns_once_too(shop):
    shop.table("t", shop.loads("1d", 30))
    running = shop.start(dry_run=True)
    shop.add("t", shop.world.now, replace=True)

    shop.live(running, "2d", step="12h")

    assert shop.world.record("t") == {}
    assert running.pipeline.lessons.latest(shop.world.urn("t"), None).cadence == "1d"


def test_whatever_is_declared_outranks_what_was_learned(shop):
    shop.table("t", shop.loads("1d", 30))
    shop.finding("t", write=True)

    by_grace = shop.finding("t", rules=[{"match": "*", "grace": "1h"}])
    shop.world.set_property("t", "freshness.cadence", "1h")
    by_property = shop.finding("t")

    assert by_grace["declared"].startswith("every 1d, grace 1h (learned")
    assert by_property["declared"] == "every 1h (property freshness.cadence)"
    assert by_property["state"] == "STALE"


def test_deleting_a_cadence_does_not_let_a_learned_one_end_the_bad_news(shop):
    shop.table("t", shop.loads("7d", 12, last="3d"))
    shop.finding("t", write=True)
    shop.world.set_tags("t", "daily_refresh")
    assert shop.condition("t", write=True) == "STALE"

    shop.world.set_tags("t")

    assert shop.finding("t", write=True)["role"] == "broken"
    shop.add("t", shop.world.now)
    assert shop.finding("t", write=True)["role"] is None


@pytest.mark.parametrize(
    ("every", "silent", "condition"),
    [
        ("1d", "29d", "STALE"),
        ("1d", "31d", "dormant"),
        ("14d", "40d", "STALE"),
        ("14d", "43d", "dormant"),
    ],
)
def test_a_table_is_dormant_after_30_days_and_three_periods(shop, every, silent, condition):
    shop.table("t", shop.loads(every, 12, last=silent))

    assert shop.condition("t") == condition


def test_a_table_that_stops_under_watch_never_turns_dormant(shop):
    shop.table("t", shop.loads("1d", 30))
    shop.finding("t", write=True)

    for _ in range(3):
        shop.world.advance("40d")
        assert shop.condition("t", write=True) == "STALE"


def test_one_load_into_a_dormant_table_does_not_bring_its_old_schedule_back(shop):
    shop.table("t", shop.loads("1d", 60, last="35d"))
    assert shop.condition("t", write=True) == "dormant"
    shop.add("t", shop.world.now)
    shop.world.advance("8d")

    assert shop.condition("t", write=True) == "thin_history"

    shop.world.advance("20d")
    shop.add("t", *shop.loads("1d", 14))
    assert shop.condition("t", write=True) == "FRESH"


@pytest.mark.parametrize(
    ("days_ago", "reason"),
    [([1, 2, 3, 4], "thin_history"), ([1, 2, 6, 7, 8, 19, 22, 34, 41], "irregular_history")],
)
def test_thin_or_irregular_history_gives_no_verdict_and_no_cadence(shop, days_ago, reason):
    shop.table("t", [shop.world.now - timedelta(days=n) for n in days_ago])

    finding = shop.finding("t")

    assert (finding["state"], finding["reason"], finding["declared"]) == (
        "UNMEASURED",
        reason,
        None,
    )


def test_loads_that_often_bring_no_row_are_not_held_to_every_period(shop):
    hourly = shop.loads("1h", 24 * 28, last="0s")
    shop.table("t", [each for n, each in enumerate(hourly) if n % 50 != 7])

    shop.world.advance("130m")

    assert shop.finding("t")["declared"].startswith("every 2h, grace 45m")
    assert shop.condition("t") == "FRESH"


def at_hours(shop, days, keeps):
    """A load some minutes after each hour that is kept."""
    hours = (shop.world.now - timedelta(hours=n, minutes=-(n * 7 % 5)) for n in range(1, 24 * days))
    return sorted(filter(keeps, hours))


@pytest.mark.parametrize("days", [16, 30, 90])
@pytest.mark.parametrize(
    "keeps",
    [
        pytest.param(lambda t: t.weekday() < 6, id="hourly but on Sundays"),
        pytest.param(lambda t: t.weekday() < 6 and t.hour % 12 == 5, id="twice but on Sundays"),
        pytest.param(lambda t: t.weekday() < 6 or t.hour > 6, id="a weekly maintenance window"),
        pytest.param(lambda t: t.weekday() < 5 and 8 <= t.hour <= 18, id="business hours"),
        pytest.param(lambda t: t.weekday() < 5 and t.hour in (7, 16), id="twice on weekdays"),
        pytest.param(lambda t: t.hour in (2, 12), id="twice, ten hours apart"),
        pytest.param(lambda t: t.hour in (6, 14), id="twice, eight hours apart"),
    ],
)
def test_a_weekly_timetable_is_learned_and_never_alarms(shop, keeps, days):
    start = shop.world.now
    shop.table("t", at_hours(shop, days, keeps))
    shop.finding("t", write=True)
    monitor = shop.world.monitor(**shop.config)
    [outcome] = reconcile(
        monitor, Work(named={shop.world.urn("t")}), Progress(), write=False
    ).outcomes.values()
    shop.world.advance("14d")

    coming = [each for each in at_hours(shop, 16, keeps) if each > start - timedelta(days=1)]

    assert outcome.finding.state == "FRESH"
    assert alarms(outcome.expectation, coming, is_date=False) == {}


def test_quarterly_loads_and_the_dates_of_loads_give_a_cadence_too(shop):
    last = shop.world.now - timedelta(days=20)
    shop.table("quarterly", [last - relativedelta(months=3 * n) for n in range(12)])
    dates = [each.date() for each in shop.loads("1d", 30, last="10d")]
    shop.table("stopped", dates, column="load_date")

    assert shop.finding("quarterly")["declared"].startswith("every 3mo")
    assert shop.condition("stopped") == "STALE"


@pytest.mark.parametrize(("column", "hour"), [("created_at", 1), ("day", 0), ("loaded_at", 0)])
def test_times_that_only_name_a_day_do_not_say_when_it_was_loaded(shop, column, hour):
    yesterday = shop.world.now.replace(hour=hour) - timedelta(days=1)
    shop.table("t", [yesterday - timedelta(days=n) for n in range(30)], column=column)

    assert shop.condition("t", rules=[{"match": "*", "column": column}]) != "STALE"


def test_only_a_table_that_was_silent_when_first_seen_is_dormant(shop):
    shop.table("t", shop.loads("10m", 2_000, last="0s"), column="event_time")
    assert shop.condition("t", write=True) == "FRESH"

    shop.world.advance("40d")

    assert shop.condition("t", write=True) == "event_time"


def test_an_outage_in_the_past_is_not_learned_as_a_habit(shop):
    daily = shop.loads("1d", 50)
    shop.table("t", daily[:20] + daily[30:])

    assert shop.finding("t")["declared"].startswith("every 1d, grace 8h")


def test_a_database_that_is_down_teaches_nothing_and_is_tried_again(shop):
    shop.table("t", shop.loads("1d", 30))
    away = shop.world.path.rename(shop.world.path.with_suffix(".away"))
    running = shop.start()
    assert shop.world.record("t")["reason"] == "unreachable"

    away.rename(shop.world.path)
    shop.live(running, "5m", step="1m")

    assert shop.world.record("t")["state"] == "FRESH"


def test_a_dbt_seed_is_not_read_and_hides_no_root_cause(shop):
    shop.table("countries", shop.loads("1d", 30, last="5d"))
    shop.dbt_node("countries", "Seed")
    shop.world.table("mart", "3d", upstreams=["countries"])

    assert queries(lambda: shop.finding("countries")) == 0
    assert shop.condition("countries") == "static"
    assert shop.finding("mart")["role"] == "root_cause"


def test_a_seed_is_known_though_its_tables_lineage_was_ingested_before_it(shop):
    shop.table("countries", shop.loads("1d", 30, last="5d"))
    table, hub = shop.world.urn("countries"), shop.world.hub
    node = table.replace("dataPlatform:sqlite", "dataPlatform:dbt")
    shop.world.set_upstreams(table, node)
    hub.put(node, "subTypes", {"typeNames": ["Seed"]})

    assert hub.get(table, "siblings")["siblings"] == []
    assert shop.condition("countries") == "static"


def test_a_partition_is_left_to_its_parent(shop, on_postgres):
    on_postgres.execute(
        "CREATE TABLE t (loaded_at timestamptz) PARTITION BY RANGE (loaded_at);"
        "CREATE TABLE old PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2026-03-01');"
        "CREATE TABLE new PARTITION OF t DEFAULT"
    )
    on_postgres.execute("INSERT INTO t SELECT unnest(%s::timestamptz[])", [shop.loads("1d", 40)])
    urns = [shop.world.table(on_postgres.warehouse.urn(n), None, tags=()) for n in ("t", "old")]

    assert list(map(shop.condition, urns)) == ["FRESH", "partition"]
