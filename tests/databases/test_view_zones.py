"""A view's times can depend on the time zone that it is read in."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from datahub_freshness_action.databases.readings import Probe
from tests.databases.warehouses import only_on, outcome, utc

LOADED, TOKYO = "2026-03-01 08:00:00", "Asia/Tokyo"


def move_to_tokyo(warehouse):
    """The MariaDB server is at +09:00 already. DuckDB has no server, so it goes by `timezone`."""
    if warehouse.platform == "postgres":
        warehouse.execute(f"ALTER DATABASE {warehouse.database.name} SET TimeZone = '{TOKYO}'")


@only_on("postgres", "mariadb", "duckdb")
@pytest.mark.parametrize("zone", [TOKYO, "UTC", "Etc/UTC"])
def test_a_view_that_drops_an_instants_zone_gives_that_instant(warehouse, zone):
    zoneless = "datetime" if warehouse.platform == "mariadb" else "timestamp"
    warehouse.create("t", "timestamptz", LOADED)
    warehouse.execute(f"CREATE VIEW local_times AS SELECT CAST(t.at AS {zoneless}) AS at FROM t")
    warehouse.execute("CREATE VIEW instants AS SELECT t.at FROM t")
    move_to_tokyo(warehouse)

    readings = warehouse.read_all(["t", "local_times", "instants"], timezone=zone)

    assert list(map(outcome, readings)) == [utc(LOADED)] * 3


@only_on("postgres", "duckdb")
def test_a_view_that_converts_from_the_servers_zone_is_not_shifted_twice(warehouse):
    if warehouse.platform == "postgres":
        warehouse.execute(f"ALTER DATABASE {warehouse.database.name} SET TimeZone = UTC")
    warehouse.create("t", "timestamp", LOADED)
    converted = f"t.at::timestamptz AT TIME ZONE '{TOKYO}'"
    warehouse.execute(f"CREATE VIEW v AS SELECT {converted} AS at FROM t")

    assert outcome(warehouse.read("v", Probe(("at",), timezone=TOKYO))) == utc(LOADED)


@only_on("postgres", "duckdb")
def test_the_local_time_in_place_of_a_null_is_a_moving_clock(warehouse):
    move_to_tokyo(warehouse)
    now = datetime.now(UTC)
    loaded = (now - timedelta(hours=5, minutes=7)).astimezone(ZoneInfo(TOKYO))
    warehouse.create("t", "timestamp", None, f"{loaded:%Y-%m-%d %H:%M:%S}")
    warehouse.execute("CREATE VIEW v AS SELECT coalesce(t.at, localtimestamp) AS at FROM t")

    assert outcome(warehouse.read("v", now=now, timezone=TOKYO)) == "moving_clock"
