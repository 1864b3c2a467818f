"""Clocks for tables that have no load time."""

from datetime import timedelta

import pytest

from datahub_freshness_action.common.times import format_instant
from tests.support.processes import eventually

BY_RUN = [{"match": "*", "clock": "run", "cadence": "daily"}]
BY_CHANGES = [{"match": "*", "clock": "changes", "cadence": "daily"}]


@pytest.mark.parametrize("is_dbt", [False, True])
def test_the_run_clock_gives_the_last_run_that_succeeded(shop, is_dbt):
    shop.table("t", column="label")
    output = shop.dbt_node("t") if is_dbt else "t"
    assert shop.condition("t", rules=BY_RUN, learn=False) == "no_run"

    for age, result in [
        (90, "SUCCESS"),
        (50, "SUCCESS"),
        (26, "FAILURE"),
        (2, "SKIPPED"),
        (1, None),
    ]:
        shop.run(output, shop.world.now - timedelta(hours=age), result)
    finding = shop.finding("t", rules=BY_RUN, learn=False, databases=[])

    assert finding["state"] == "STALE"
    assert finding["data_time"] == format_instant(shop.world.now - timedelta(hours=50))


def test_the_end_of_a_run_is_an_event_that_ends_the_staleness(shop):
    shop.table("t", column="label")
    node = shop.dbt_node("t")
    shop.run(node, shop.world.now - timedelta(days=3))
    running = shop.start(rules=BY_RUN, learn=False)
    assert shop.world.record("t")["state"] == "STALE"

    shop.run(node, shop.world.now)
    running.settle()

    assert shop.world.record("t")["state"] == "FRESH"


@pytest.mark.parametrize(
    ("tags", "declared"),
    [
        ((), "every 1d, grace 8h (learned from its runs: 10 loads in 9d)"),
        (("daily_refresh",), "every 1d, grace 6h (tag daily_refresh; clock learned: run)"),
    ],
)
def test_a_table_with_no_time_column_learns_the_run_clock_and_names_it(shop, tags, declared):
    shop.world.sql("CREATE TABLE t (label TEXT)")
    shop.world.table("t", None, tags=tags)
    for end in shop.loads("1d", 10):
        shop.run("t", end)

    finding = shop.finding("t", write=True)

    assert (finding["state"], finding["declared"]) == ("FRESH", declared)
    assert "By the run clock" in finding["detail"]
    shop.world.advance("2d")
    assert shop.condition("t") == "STALE"


def test_a_lost_column_is_not_replaced_by_another_clock(shop):
    shop.world.table("t", "3d")
    shop.run("t", shop.world.now)
    assert shop.condition("t", write=True) == "STALE"

    shop.world.sql("ALTER TABLE t ADD COLUMN label TEXT")
    shop.world.sql("ALTER TABLE t DROP COLUMN loaded_at")

    finding = shop.finding("t", write=True)
    assert (finding["reason"], finding["role"]) == ("no_column", "broken")


class Counted:
    """A PostgreSQL table with no time in it."""

    def __init__(self, shop, on_postgres):
        self._shop, self.execute = shop, on_postgres.execute
        self.execute("CREATE TABLE t (n int)")
        self.urn = shop.world.table(on_postgres.warehouse.urn("t"), None, tags=())

    def write(self, sql="INSERT INTO t VALUES (1)"):
        """A backend reports its counts a moment after it ends."""
        state = "SELECT relid, n_tup_ins, n_tup_upd, n_tup_del FROM pg_stat_user_tables"
        before = self.execute(state)
        self.execute(sql)
        eventually(
            lambda: (now := self.execute(state)) != before and any(now[0][1:]), interval=0.005
        )

    def after(self, duration, **options):
        self._shop.world.advance(duration)
        return self._shop.condition(self.urn, **{"write": True, "rules": BY_CHANGES} | options)


@pytest.fixture
def counted(shop, on_postgres):
    return Counted(shop, on_postgres)


@pytest.mark.parametrize(
    "load",
    [
        "INSERT INTO t VALUES (1)",
        "UPDATE t SET n = 2",
        "TRUNCATE t; INSERT INTO t VALUES (1)",
        "CREATE TABLE u AS SELECT 1 AS n; DROP TABLE t; ALTER TABLE u RENAME TO t",
    ],
)
def test_the_changes_clock_dates_a_load_between_two_looks(counted, load):
    counted.write()
    assert counted.after("0s") == "no_change_seen"

    counted.write(load)

    assert counted.after("2h") == "FRESH"
    assert counted.after("27h") == "FRESH"
    assert counted.after("2h") == "no_change_seen"
    assert counted.after("1h") == "STALE"


def test_a_table_in_which_nothing_changes_is_stale_and_a_delete_is_no_load(counted):
    counted.write()
    counted.after("0s")

    counted.write("DELETE FROM t")

    assert counted.after("31h") == "STALE"


def test_after_a_reset_the_counters_give_no_verdict_and_end_no_bad_news(shop, counted):
    counted.write()
    counted.after("0s")
    assert counted.after("31h") == "STALE"

    counted.execute("SELECT pg_stat_reset()")

    assert counted.after("1h") == "counters_reset"
    assert shop.world.record(counted.urn)["role"] == "broken"
    counted.write()
    assert counted.after("1h") == "FRESH"


def test_a_view_has_no_counters(counted):
    counted.execute("DROP TABLE t; CREATE VIEW t AS SELECT 1 AS n")

    assert counted.after("0s") == "unsupported_clock"


def test_without_its_storage_the_changes_clock_says_so(shop, counted):
    broken = shop.world.directory / "broken.db"
    broken.write_text("not a database, and long enough to be looked at" * 9)

    assert counted.after("0s", history_url=f"sqlite:///{broken}") == "no_history"


def test_the_action_learns_a_table_with_no_time_at_all_from_its_counters(shop, counted):
    running = shop.start()
    assert shop.world.record(counted.urn)["reason"] == "thin_history"

    shop.live(running, "10d", lambda: shop.is_at(3) and counted.write(), step="1h")

    record = shop.world.record(counted.urn)
    assert record["state"] == "FRESH"
    assert record["declared"].startswith("every 1d, grace 12h (learned from watching the changes")
    shop.live(running, "39h", step="1h")
    assert shop.world.record(counted.urn)["state"] == "STALE"
