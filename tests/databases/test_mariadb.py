"""What is particular to MariaDB and MySQL. The server's zone is +09:00."""

from datetime import UTC, datetime, timedelta

import pytest

from datahub_freshness_action.databases.counts.questions import AllRows
from datahub_freshness_action.databases.errors import QueryError
from datahub_freshness_action.databases.readings import Probe, Replica
from datahub_freshness_action.databases.schema import Table
from datahub_freshness_action.databases.session import Session
from tests.databases.warehouses import NOW, only_on, outcome, utc

pytestmark = only_on("mariadb", "mysql")

LOADED = "2026-03-01 08:00:00"


@pytest.mark.parametrize("platform", ["mysql", "mariadb"])
def test_a_timestamp_is_an_instant_and_a_datetime_is_in_the_declared_zone(warehouse, platform):
    warehouse.platform = platform
    warehouse.create("instant", "timestamptz", LOADED, "2026-03-02 12:10:00")
    warehouse.create("zoneless", "datetime", LOADED)

    instant, zoneless = warehouse.read_all(["instant", "zoneless"], timezone="America/New_York")

    assert (instant.newest, instant.nearest_future) == (utc(LOADED), utc("2026-03-02 12:10"))
    assert zoneless.newest == utc("2026-03-01 13:00")


@pytest.mark.parametrize("column_type", ["date", "datetime", "TIMESTAMP"])
def test_the_zero_date_is_no_time_and_hides_no_other(warehouse, column_type):
    warehouse.create("never", column_type, "0000-00-00")
    warehouse.create("once", column_type, "0000-00-00", "2026-03-01")

    never, once = warehouse.read_all(["never", "once"])

    assert (never.reason, f"{once.newest:%Y-%m}") == ("unparseable", "2026-03")


@pytest.mark.parametrize(
    ("column_type", "last"), [("datetime(6)", "9999-12-31 23:59:59.999999"), ("date", "9999-12-31")]
)
@pytest.mark.parametrize("timezone", ["America/New_York", "Asia/Tokyo"])
def test_the_last_possible_time_hides_no_other(warehouse, column_type, last, timezone):
    warehouse.create("t", column_type, "2026-02-15", last)

    reading = warehouse.read("t", timezone=timezone)

    assert (f"{reading.newest:%Y-%m}", reading.nearest_future.year) == ("2026-02", 9999)


def test_the_documented_grant_is_enough_and_a_wrong_password_is_denied(warehouse):
    database = warehouse.database
    warehouse.create("t", "datetime", LOADED)
    warehouse.create("hidden", "datetime", LOADED)
    user = f"{database.name}@'127.0.0.1'"
    database.execute(f"CREATE USER {user} IDENTIFIED BY 'reads'; GRANT SELECT (at) ON t TO {user}")

    answers = warehouse.read_all(["t", "hidden"], url=database.url_for(f"{database.name}:reads"))
    refused = warehouse.read("t", url=database.url_for(f"{database.name}:mistaken"))

    assert list(map(outcome, [*answers, refused])) == [utc(LOADED), "missing_table", "denied"]


def test_a_kept_connection_holds_no_lock_and_sees_new_rows(warehouse):
    warehouse.create("t", "datetime", "2026-01-01")
    probes = {warehouse.urn("t"): Probe()}

    with warehouse.open() as databases:
        databases.measure(probes, NOW)
        warehouse.execute("SET lock_wait_timeout = 1; TRUNCATE t")
        warehouse.execute(f"INSERT INTO t VALUES ('{LOADED}')")
        [second] = databases.measure(probes, NOW).values()

    assert outcome(second) == utc(LOADED)


def test_the_session_cannot_write(warehouse):
    warehouse.create("t", "datetime", LOADED)
    session = Session(warehouse.config())

    with pytest.raises(QueryError) as refused:
        session.fetch("DELETE FROM t", session.limits)
    assert "READ ONLY" in refused.value.driver_message
    session.close()


def test_the_last_change_is_known_only_once_rows_have_been_written(warehouse):
    before = datetime.now(UTC) - timedelta(seconds=1)
    warehouse.create("untouched", "int")
    warehouse.create("written", "int", 1)
    session = Session(warehouse.config())

    [(untouched,)], [(written,)] = (
        session.fetch(session.engine.last_modified_sql(Table(None, name)), session.limits)
        for name in ("untouched", "written")
    )
    session.close()

    assert untouched is None
    assert before <= datetime.fromtimestamp(int(written), UTC) <= datetime.now(UTC)


def test_indexed_iso_text_reads_only_its_newest_days(warehouse):
    """`max` beside a `LIKE` walks the whole index here, which its plan does not show."""
    times = (NOW - timedelta(hours=hours) for hours in range(5_000))
    warehouse.create("t", "text", *(f"{time:%F %T}" for time in times))
    warehouse.execute("CREATE INDEX i ON t (at); ANALYZE")

    reading = warehouse.read("t")

    with warehouse.database.connect() as connection, connection.cursor() as cursor:
        cursor.execute("FLUSH STATUS")
        for sql in reading.sql.split(";\n"):
            cursor.execute(sql)
        cursor.execute("SHOW SESSION STATUS LIKE 'Handler_read%'")
        assert sum(int(count) for _, count in cursor.fetchall()) < 500


def test_a_querys_timestamp_is_an_instant_too(warehouse):
    warehouse.create("t", "timestamptz", "2026-03-01 08:00:00")

    reading = warehouse.read("t", Probe(query="SELECT max(at) FROM t"), timezone="Asia/Tokyo")

    assert reading.newest == utc("2026-03-01 08:00:00")


def test_a_replica_whose_replication_has_stopped_says_so(warehouse):
    warehouse.create("t", "timestamp", "2026-03-01 08:00:00")
    assert warehouse.read("t").replica is None
    # Replication is set up and never started, so nothing connects.
    warehouse.execute(f"{warehouse.follow_a_primary}; SET GLOBAL read_only = 1")
    try:
        assert warehouse.read("t").replica == Replica(replayed_until=None)
    finally:
        warehouse.execute("RESET REPLICA ALL; SET GLOBAL read_only = 0")


def are_counts_behind(warehouse, url):
    with warehouse.open(url=url) as databases:
        return databases.count(warehouse.urn("t"), [AllRows()], now=NOW)[AllRows()].is_behind


def test_a_read_only_server_that_hides_its_status_is_not_taken_for_a_primary(warehouse):
    user = warehouse.database.name
    warehouse.create("t", "timestamp", "2026-03-01 08:00:00")
    warehouse.execute(f"CREATE USER {user}; GRANT SELECT ON {user}.* TO {user}")
    url = warehouse.database.url_for(user)
    assert warehouse.read("t", url=url).replica is None
    warehouse.execute("SET GLOBAL read_only = 1")
    try:
        assert warehouse.read("t", url=url).replica == Replica(replayed_until=None)
        assert are_counts_behind(warehouse, url)
        warehouse.execute(f"GRANT {warehouse.replica_privilege} ON *.* TO {user}")
        assert warehouse.read("t", url=url).replica is None
        assert not are_counts_behind(warehouse, url)
    finally:
        warehouse.execute("SET GLOBAL read_only = 0")
