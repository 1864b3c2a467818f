"""Snowflake, emulated in this process by fakesnow."""

import re
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import snowflake.connector

from datahub_freshness_action.databases.engines._snowflake_show import ShowLookup
from datahub_freshness_action.databases.engines.snowflake import Snowflake
from datahub_freshness_action.databases.readings import Probe
from tests.databases import test_every_engine as suite
from tests.databases.warehouses import NOW, Warehouse, outcome, utc

pytestmark = pytest.mark.filterwarnings("ignore:Arrow output")

NOT_EMULATED = {
    "test_any_name_is_only_a_name": "fakesnow cannot create such tables; see test_compiled.py",
    "test_a_query_that_never_ends_times_out_alone": "fakesnow enforces no timeout",
    "test_a_locked_table_times_out_and_is_read_as_soon_as_it_is_free": "readers never wait",
    "test_an_indexed_column_is_never_scanned": "there are no indexes",
}
_IN_PLACE_OF_INFINITY = {"infinity": "9999-12-31", "-infinity": "0001-01-01"}
globals().update(
    (name, test)
    for name, test in vars(suite).items()
    if name.startswith("test_") and name not in NOT_EMULATED
)


class SnowflakeWarehouse(Warehouse):
    platform = "snowflake"
    prefix = "shop.public"
    url = "snowflake://monitor:secret@account.invalid/SHOP?warehouse=SMALL"
    failing_view = "SELECT ('cell-secret' || random())::timestamp AS at"

    def __init__(self, connection):
        self.connection = connection

    def create(self, table, column_type, *values, column="at"):
        """Plain names are stored in capitals, as they are when nobody quotes them."""
        table = table.upper() if re.fullmatch(r"[a-z_]+", table) else table
        values = [_IN_PLACE_OF_INFINITY.get(value, value) for value in values]
        column_type = {"numeric": "numeric(20, 3)"}.get(column_type, column_type)
        super().create(table, column_type, *values, column="AT" if column == "at" else column)

    def urn(self, table):
        return super().urn(table.lower())

    def execute(self, sql):
        # DuckDB, under fakesnow, reserves this word.
        sql = re.sub(r"\b(SELECT|AS) at\b", r'\1 "AT"', sql)
        # The suite expects its columns back as it spelled them.
        sql = re.sub(r"(\(|, )([a-z_]+)(?= (timestamp|date)\b)", r'\1"\2"', sql)
        self.connection.execute_string(sql)


@pytest.fixture
def warehouse(monkeypatch):
    # The engine sets this, and it should not outlive the test.
    monkeypatch.setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
    # Version 5 of the driver dropped these. fakesnow needs them for PUT and for parameters alone.
    file_util = SimpleNamespace(SnowflakeFileUtil=None)
    monkeypatch.setitem(sys.modules, "snowflake.connector.file_util", file_util)
    monkeypatch.setattr("snowflake.connector.converter.SnowflakeConverter", object, raising=False)
    import fakesnow

    with fakesnow.patch():
        yield SnowflakeWarehouse(snowflake.connector.connect(database="SHOP", schema="PUBLIC"))


def test_a_lower_cased_urn_reads_a_table_that_is_stored_in_capitals(warehouse):
    warehouse.execute("CREATE TABLE orders (loaded_at timestamp_ntz)")
    warehouse.execute(f"INSERT INTO orders VALUES ('{suite.LOADED}')")

    reading = warehouse.read("orders", Probe(("loaded_at",)))

    assert outcome(reading) == utc(suite.LOADED)
    assert reading.sql.endswith('max("LOADED_AT") END FROM "PUBLIC"."ORDERS"')


def test_the_metadata_clock_reads_a_tables_last_change_and_not_a_views(warehouse):
    warehouse.execute("CREATE TABLE t (id integer); CREATE VIEW v AS SELECT id FROM t")

    answers = warehouse.read_all("tv", Probe(clock="table_metadata"), now=utc("2099-01-01"))

    # fakesnow's tables were all last altered in 1970, which is no reading.
    table, view = (warehouse.connection.cursor().execute(each.sql).fetchone() for each in answers)
    assert table[0].year == 1970
    assert not (view and view[0])


def test_200_tables_are_looked_up_once_and_without_a_warehouse(warehouse, monkeypatch):
    tables = [f"t{number}" for number in range(200)]
    for table in tables:
        warehouse.execute(
            f"CREATE TABLE {table} AS SELECT '{suite.LOADED}'::timestamp AS loaded_at"
        )
    sent, run = [], Snowflake.run
    monkeypatch.setattr(Snowflake, "run", lambda *a, **k: sent.append(a[2]) or run(*a, **k))
    probes = dict.fromkeys(map(warehouse.urn, tables), Probe())

    with warehouse.open() as databases:
        for _ in range(2):
            answers = databases.measure(probes, utc("2026-03-02"))

    assert set(map(outcome, answers.values())) == {utc(suite.LOADED)}
    assert [
        sql.split(" IN ")[0] for sql in sent if not sql.startswith("SELECT (SELECT CASE WHEN max(")
    ] == [*["SHOW TERSE SCHEMAS", "SHOW TERSE OBJECTS", "SHOW COLUMNS"]]


def test_a_view_of_the_clock_is_found(warehouse):
    warehouse.execute("CREATE VIEW v AS SELECT current_timestamp() AS loaded_at")

    assert outcome(warehouse.read("v", Probe())) == "moving_clock"


def test_a_secure_view_of_the_clock_is_found_by_its_rows(warehouse, monkeypatch):
    warehouse.execute("CREATE VIEW v AS SELECT current_timestamp() AS loaded_at")
    monkeypatch.setattr(ShowLookup, "views", lambda *_: [("PUBLIC", "V", "", False)])

    assert outcome(warehouse.read("v", Probe(), datetime.now(UTC))) == "moving_clock"


def test_a_view_of_a_table_that_the_role_sees_is_read_once(warehouse):
    warehouse.create("t", "date", "2026-03-01")
    warehouse.execute("CREATE VIEW v AS SELECT at FROM t")

    assert warehouse.read("v").sql.count("FROM") == 1


def test_a_table_is_not_called_absent_from_schemas_that_were_not_listed(warehouse):
    warehouse.create("t", "date", "2026-03-01")

    with warehouse.open() as databases:
        assert databases.may_have_table(warehouse.urn("t"), "elsewhere", NOW) is True
