from datetime import UTC, datetime, timedelta

from datahub_freshness_action.databases.arrivals import reading

from datahub_freshness_action.databases.readings import Probe

NOW = datetime(2026, 3, 10, tzinfo=UTC)


def read(world, *, rows, every, **database):
    world.sql(
        "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
        f"WHERE i < {rows}) SELECT {NOW.timestamp():.0f} - i * {every} AS loaded_at FROM n"
    )
    world.sql("CREATE INDEX by_time ON t (loaded_at)")
    world.database |= database
    return world.monitor().databases.histories(world.urn("t"), Probe(), NOW).by_column["loaded_at"]


def test_a_dense_table_costs_one_page_for_each_half_hour(world, monkeypatch):
    monkeypatch.setattr(reading, "MOST_PAGES", 20)

    found = read(world, rows=50_000, every=1)

    assert found.sampled
    assert timedelta(hours=9) < NOW - found.times[0] < timedelta(hours=10)


def test_a_sparse_table_is_read_whole_across_pages(world):
    found = read(world, rows=1_000, every=3_600)

    assert (len(found.times), found.sampled) == (1_000, False)


def test_reading_stops_when_the_statement_timeout_is_spent(world):
    found = read(world, rows=200_000, every=1, statement_timeout="1ms")

    assert found.out_of_time
