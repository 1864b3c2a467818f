"""The history of a column, from which a cadence is learned."""

from datetime import timedelta

import pytest

from datahub_freshness_action.databases.newest import arrivals
from datahub_freshness_action.databases.readings import QUERIES_FOR_A_HISTORY, Probe
from tests.databases.warehouses import NOW, outcome, utc

HISTORY = Probe(("at",), wants_history=True)
# Each load has rows in two minutes of one slot, and the later one stands for it.
ENDS = [utc("2026-03-01 06:08") - timedelta(hours=7 * n) for n in reversed(range(9))]
ROWS = [*ENDS, *(each - timedelta(seconds=20) for each in ENDS)]
STORED = {
    "timestamp": ("timestamp", lambda t: f"{t:%F %T}"),
    "instant": ("timestamptz", lambda t: f"{t:%F %T}+00:00"),
    "text": ("text", lambda t: f"{t:%FT%TZ}"),
    "milliseconds": ("bigint", lambda t: int(t.timestamp()) * 1_000),
    "load id": ("text", lambda t: f"{t.timestamp():.1f}"),
}


@pytest.mark.parametrize("stored", STORED)
def test_a_history_has_the_end_of_each_load(warehouse, stored):
    column_type, written = STORED[stored]
    warehouse.create("t", column_type, None, *map(written, [*ROWS, NOW + timedelta(days=9)]))

    reading = warehouse.read("t", HISTORY)

    [history] = reading.arrivals.values()
    assert (list(history.times), history.is_date, history.future_values) == (ENDS, False, 1)
    assert len(reading.sql.split(";\n")) <= QUERIES_FOR_A_HISTORY


@pytest.mark.parametrize(("column_type", "pattern"), [("date", "%F"), ("integer", "%Y%m%d")])
def test_a_date_stands_for_the_end_of_its_day(warehouse, column_type, pattern):
    days = [utc("2026-02-27"), utc("2026-02-28"), utc("2026-02-28")]
    cells = [f"{day:{pattern}}" for day in days]
    warehouse.create("t", column_type, *(map(int, cells) if column_type == "integer" else cells))

    [history] = warehouse.read("t", HISTORY).arrivals.values()

    assert (history.times, history.is_date) == ((utc("2026-02-28"), utc("2026-03-01")), True)


@pytest.mark.parametrize("column_type", ["timestamptz", "timestamp", "date"])
def test_an_index_gives_the_same_history_without_reading_the_rows_between(
    on_postgres, monkeypatch, column_type
):
    monkeypatch.setattr(arrivals, "MOST_SLOTS", 50)
    on_postgres.execute(
        f"CREATE TABLE t AS SELECT (timestamptz '{NOW}' - n * interval '7s')::{column_type} AS at "
        "FROM generate_series(1, 100000) AS n; ANALYZE t"
    )
    grouped = on_postgres.read("t", HISTORY)
    on_postgres.execute("CREATE INDEX ON t (at)")

    stepped = on_postgres.read("t", HISTORY)

    assert stepped.arrivals == grouped.arrivals
    assert len(stepped.arrivals["at"].times) == (9 if column_type == "date" else 50)
    last_query = stepped.sql.split(";\n")[-1]
    assert "Seq Scan" not in on_postgres.plan(last_query)
    assert "GROUP BY" not in last_query


def test_a_number_that_the_catalog_names_is_not_taken_for_a_time(on_sqlite):
    on_sqlite.create("t", "integer", 1_700_000_000, column="pin")

    probe = Probe(("pin",), named_by_catalog=True, wants_history=True)

    assert outcome(on_sqlite.read("t", probe)) == "no_column"
