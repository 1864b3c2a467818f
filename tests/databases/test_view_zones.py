"""A view's times can depend on the time zone that it is read in."""

from tests.databases.warehouses import only_on, outcome, utc

LOADED = "2026-03-01 08:00:00"


@only_on("postgres", "mariadb", "duckdb")
def test_a_view_that_drops_an_instants_zone_is_read_in_the_declared_one(warehouse):
    # The MariaDB server knows no zone by name, and is at +09:00 itself.
    zoneless = "datetime" if warehouse.platform == "mariadb" else "timestamp"
    warehouse.create("t", "timestamptz", LOADED)
    warehouse.execute(f"CREATE VIEW local_times AS SELECT CAST(t.at AS {zoneless}) AS at FROM t")
    warehouse.execute("CREATE VIEW instants AS SELECT t.at FROM t")

    readings = warehouse.read_all(["t", "local_times", "instants"], timezone="Asia/Tokyo")

    assert list(map(outcome, readings)) == [utc(LOADED)] * 3
