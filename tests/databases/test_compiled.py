"""Warehouses that cannot run here. Their dialects are real, but nothing connects.

sqlglot reads each statement in the warehouse's dialect and DuckDB runs its translation. That shows
what the SQL means to an independent parser, and not that the warehouse accepts it.
"""

import dataclasses
import inspect
import json
import os
import re
import socket
import threading
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import psycopg2
import pymssql
import pytest
import sqlglot
from pydantic import ValidationError
from sqlalchemy import make_url
from sqlglot import exp

from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.counts import questions as asked
from datahub_freshness_action.databases.engines import engine_for
from datahub_freshness_action.databases.readings import Probe
from datahub_freshness_action.databases.schema import Kind, Table
from tests.databases.test_counts import count
from tests.databases.warehouses import NOW, Warehouse, identifier, outcome, utc

LOADED = "2026-03-01 08:00:00"
EPOCH = int(utc(LOADED).timestamp())
URLS = {
    "databricks": "databricks://token:secret@host.invalid/shop?http_path=/sql/1.0/warehouses/1",
    "mssql": "mssql://monitor:secret@host.invalid/shop",
    "redshift": "redshift://monitor:secret@host.invalid/shop",
    "snowflake": "snowflake://monitor:secret@account.invalid/SHOP?warehouse=SMALL",
    "trino": "trino://monitor@host.invalid:443/shop",
}
STORED_AS = ["timestamptz", "timestamp", "date", "bigint", "text"]
TYPE_NAMES = {
    "databricks": ["timestamp", "timestamp_ntz", "date", "decimal(20,0)", "string"],
    "mssql": ["datetimeoffset", "datetime2", "date", "bigint", "nvarchar"],
    "redshift": [
        *["timestamp with time zone", "timestamp without time zone"],
        *["date", "bigint", "character varying"],
    ],
    "snowflake": ["TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "DATE", "FIXED", "TEXT"],
    "trino": ["timestamp(3) with time zone", "timestamp(6)", "date", "bigint", "varchar(40)"],
}


class Translated(Warehouse):
    """Also stands in for the driver's connection and its cursor."""

    prefix = "shop.sales"

    def __init__(self, platform):
        self.platform, self.url = platform, URLS[platform]
        self.language = "tsql" if platform == "mssql" else platform
        self.duck = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.duck.execute("CREATE SCHEMA sales; USE sales; SET TimeZone = 'UTC'")
        self.columns, self.sent, self.fetches, self.line = [], [], [], socket.socket()
        self.error = self.fault = None
        """The first is raised for a query of a table, and the second for any."""
        # It may be read on several connections at once, each from a thread of its own.
        self.pending, self.turn = threading.local(), threading.Lock()

    def create(self, table, column_type, *values, column="at"):
        name = f"sales.{identifier(table)}"
        self.duck.execute(f"CREATE TABLE {name} ({identifier(column)} {column_type})")
        for value in values:
            self.duck.execute(f"INSERT INTO {name} VALUES (?)", [value])
        type_name = TYPE_NAMES[self.platform][STORED_AS.index(column_type)]
        self.columns.append(("sales", table, column, type_name))

    def connect(self, *arguments, **keywords):
        self.keywords = keywords
        return self

    def cursor(self, name=None):
        return self

    def fileno(self):
        return self.line.fileno()

    def execute(self, sql):
        self.sent.append(sql)
        if self.fault:
            raise self.fault
        if sql.startswith("SHOW"):
            self.pending.rows = self._show(sqlglot.parse_one(sql, self.language))
            return
        query = sqlglot.parse(sql, self.language)[-1] if "SELECT" in sql else None
        sources = {each.name.lower() for each in query.find_all(exp.Table)} if query else set()
        if any(source.endswith("columns") for source in sources):
            asked = {literal.this for literal in query.find_all(exp.Literal, exp.National)}
            self.pending.rows = [column for column in self.columns if column[1] in asked]
        elif "views" in sources:
            self.pending.rows = [(schema, table, None, 0) for schema, table, *_ in self.columns]
        elif not sources or sources & {"tables", "svv_tables"}:
            self.pending.rows = []
        elif self.error:
            raise self.error
        else:
            with self.turn:
                translation = query.sql("duckdb").replace("TEXT(MAX)", "TEXT")
                translation = translation.replace("Latin1_General_BIN2", '"binary"')
                self.pending.rows = self.duck.execute(translation).fetchall()

    def _show(self, show):
        if show.name == "COLUMNS":
            scope = show.args["scope"].name
            rows = [(t, s, c, json.dumps({"type": kind})) for s, t, c, kind in self.columns]
            return (
                rows if show.args["scope_kind"] == "SCHEMA" else [r for r in rows if r[0] == scope]
            )
        names = {"SCHEMAS": ["sales"], "OBJECTS": [table for _, table, *_ in self.columns]}
        return [(None, name, "TABLE") for name in names[show.name]]

    def fetchmany(self, size):
        self.fetches.append(size)
        rows, self.pending.rows = self.pending.rows, []
        return rows

    def rollback(self):
        self.sent.append("ROLLBACK")

    def close(self):
        pass


@pytest.fixture
def translated(monkeypatch, request):
    def start(platform):
        warehouse = Translated(platform)
        dialect = make_url(f"{engine_for(platform).dialect}://").get_dialect()
        monkeypatch.setattr(dialect, "connect", warehouse.connect)
        request.addfinalizer(warehouse.line.close)
        return warehouse

    monkeypatch.setattr(os, "environ", dict(os.environ))
    return start


@pytest.fixture(params=URLS)
def warehouse(request, translated):
    return translated(request.param)


def test_each_kind_of_search_finds_the_newest_time_that_is_not_future(warehouse):
    times = ["2026-02-01 00:00:00", LOADED, "2099-01-01 00:00:00"]
    for column_type in ["timestamptz", "timestamp", "text"]:
        warehouse.create(column_type, column_type, *times)
    warehouse.create("date", "date", "2026-02-28", "2099-01-01")
    warehouse.create("bigint", "bigint", EPOCH, 4_070_908_800)
    warehouse.create("empty", "date")
    warehouse.create("nulls", "date", None)

    answers = warehouse.read_all([*STORED_AS, "empty", "nulls", "gone"])

    assert list(map(outcome, answers)) == [
        *[utc(LOADED), utc(LOADED), utc("2026-03-01"), utc(LOADED), utc(LOADED)],
        *["empty_table", "all_null", "missing_table"],
    ]


@pytest.mark.parametrize("column_type", ["timestamptz", "timestamp", "bigint", "text"])
def test_a_history_is_read_in_the_warehouses_own_sql(warehouse, column_type):
    times = [utc(LOADED) + timedelta(minutes=minutes) for minutes in (-700, 1, 2)]
    cells = [int(t.timestamp()) if column_type == "bigint" else f"{t:%F %T}" for t in times]
    warehouse.create("t", column_type, *cells)

    reading = warehouse.read("t", Probe(("at",), wants_history=True))

    assert reading.arrivals["at"].times == (times[0], times[2])


def test_rows_are_counted_in_the_warehouses_own_sql(warehouse):
    warehouse.create("t", "text", "A", "b", "b", "12", "2026-03-01", None)
    warehouse.create("times", "timestamp", LOADED, "2020-01-01")
    warehouse.create("keys", "text", "a", "b")
    expected = {
        asked.Filled("at"): (6, 1, 0),
        asked.Distinct(("at", "at")): (5, 1, 0),
        asked.Among("at", ("a", "B", "it's")): (5, 2, 0),
        asked.Sized("at", 1, 2): (5, 1, 0),
        asked.Shaped("at", suffix="01"): (5, 4, 0),
        asked.Matched("at", warehouse.urn("keys"), "at"): (5, 2, 1),
    }
    # DuckDB's LIKE has no classes of characters, and it has no such collation as SQL Server's.
    if warehouse.platform == "mssql":
        del expected[asked.Distinct(("at", "at"))]
    else:
        expected |= {
            asked.Between("at", Decimal(13)): (5, 1, 4),
            asked.Shaped("at", "digits"): (5, 4, 0),
        }
    days = asked.OnDays("at", date(2026, 1, 1), date(2026, 3, 1))

    assert count(warehouse, "t", *expected) == expected
    assert count(warehouse, "times", days) == {days: (2, 1, 0)}


def test_a_filter_and_the_nth_newest_row_are_understood(warehouse):
    warehouse.create("t", "timestamp", "2026-01-01", LOADED, "2026-03-02", "2026-03-02 01:00:00")
    probe = Probe(("at",), nth_newest=2, filter="t.at < '2026-03-02 00:30:00'")

    assert outcome(warehouse.read("t", probe)) == utc(LOADED)


def test_any_name_is_only_a_name(warehouse):
    names = ["select", 'a"b', "a'b", "a`b", "a]b", "a b", "100%", "%%", "%s", "a\\", "Été", "x; --"]
    for name in names:
        warehouse.create(name, "timestamp", LOADED, column=name)

    with warehouse.open() as databases:
        answers = databases.measure({warehouse.urn(each): Probe((each,)) for each in names}, NOW)

    assert dict(zip(names, map(outcome, answers.values()), strict=True)) == dict.fromkeys(
        names, utc(LOADED)
    )


@pytest.mark.parametrize("platform", [*URLS, "bigquery", "mysql", "sqlite"])
def test_a_name_is_quoted_as_the_engines_own_dialect_quotes_it(platform):
    engine, name = engine_for(platform), "a\"b'c`d[e]f\\g.h"
    dialect = make_url(f"{getattr(engine, 'dialect', platform)}://").get_dialect()

    assert engine.quote_name(name) == dialect().identifier_preparer.quote_identifier(name)


@pytest.mark.parametrize("platform", ["bigquery", "databricks", "snowflake"])
def test_the_query_for_a_tables_last_change_names_that_table(platform):
    sql = engine_for(platform).last_modified_sql(Table("sales", "a'`b"))

    query = sqlglot.parse_one(f"SELECT ({sql})", platform)

    assert {"sales", "a'`b"} <= {each.name for each in query.find_all(exp.Literal, exp.Identifier)}


def test_a_sql_server_row_version_is_not_a_time():
    assert engine_for("mssql").kind_of("timestamp") is Kind.OTHER


def keywords_of(platform):
    """What the real driver's `connect` takes."""
    if platform == "snowflake":
        from snowflake.connector.connection_config import ConnectionConfig

        return {field.name for field in dataclasses.fields(ConnectionConfig)}
    if platform == "redshift":
        from psycopg.pq import Conninfo

        return {option.keyword.decode() for option in Conninfo.get_defaults()}
    driver = make_url(f"{engine_for(platform).dialect}://").get_dialect().import_dbapi()
    if platform == "databricks":
        # It takes `**kwargs`, and reads them by name.
        files = ["client.py", "session.py", "backend/thrift_backend.py"]
        source = "".join((Path(driver.__file__).parent / name).read_text() for name in files)
        return set(re.findall(r'"(\w+)"', source)) | set(re.findall(r"^ {8}(\w+):", source, re.M))
    if platform == "mssql":
        stub = (Path(driver.__file__).parent / "_pymssql.pyi").read_text()
        return set(re.findall(r"^ {4}(\w+):", stub.split("def connect(")[1], re.M))
    return set(inspect.signature(driver.Connection).parameters)


def connected(warehouse, **settings):
    warehouse.create("t", "timestamp", LOADED)
    assert outcome(warehouse.read("t", **settings)) == utc(LOADED)
    return warehouse.keywords


def test_the_driver_knows_every_keyword_that_it_is_given(warehouse):
    assert set(connected(warehouse)) - keywords_of(warehouse.platform) == set()


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        (
            "databricks",
            ["'STATEMENT_TIMEOUT': '7'", "'enable_telemetry': False", "'catalog': 'shop'"],
        ),
        ("mssql", ["'timeout': 7", "SET LOCK_TIMEOUT 20;", "'encryption': 'require'"]),
        ("redshift", ["statement_timeout TO 7000", "'verify-full'", "5439", "ROLLBACK"]),
        ("snowflake", ["'STATEMENT_TIMEOUT_IN_SECONDS': 7", "'CLIENT_TELEMETRY_ENABLED': False"]),
        ("trino", ["'query_max_run_time': '7000ms'", "'catalog': 'shop'"]),
    ],
)
def test_queries_are_limited_and_labelled(translated, platform, expected):
    warehouse = translated(platform)

    told = f"{connected(warehouse, statement_timeout='7s')} {warehouse.sent}"

    assert [each for each in [*expected, "datahub-freshness"] if each not in told] == []


def test_snowflake_probes_no_cloud_metadata_address(translated):
    warehouse = translated("snowflake")
    os.environ.pop("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", None)

    connected(warehouse)

    assert os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] == "true"


def test_a_query_that_is_refused_for_its_cost_points_to_filter(translated):
    warehouse = translated("trino")
    warehouse.create("t", "timestamp", LOADED)
    warehouse.error = RuntimeError("Filter required on sales.t for at least one partition")

    answer = warehouse.read("t")

    assert (answer.reason, "`filter`" in answer.detail) == ("filter_required", True)


def test_a_timeout_that_kills_the_connection_costs_only_the_slow_table(translated, monkeypatch):
    warehouse = translated("mssql")
    for table in ["slow", "quick"]:
        warehouse.create(table, "timestamp", LOADED)
    execute = warehouse.execute

    def as_freetds_does(sql):
        if warehouse.keywords is None:
            raise pymssql.OperationalError(20047, b"DB-Lib error message 20047")
        if "max(" in sql and "slow" in sql:
            warehouse.keywords = None  # Dead, until it connects again.
            raise pymssql.OperationalError(20003, b"DB-Lib error message 20003")
        execute(sql)

    monkeypatch.setattr(warehouse, "execute", as_freetds_does)

    answers = warehouse.read_all(["slow", "quick"])

    assert list(map(outcome, answers)) == ["timeout", utc(LOADED)]


def test_a_missing_driver_names_its_extra(warehouse, monkeypatch):
    dialect = make_url(f"{engine_for(warehouse.platform).dialect}://").get_dialect()
    monkeypatch.setattr(dialect, "import_dbapi", classmethod(lambda _: __import__("absent_driver")))

    answer = warehouse.read("t")

    assert answer.reason == "missing_driver"
    assert f"pip install '.[{warehouse.platform}]'" in answer.detail


@pytest.mark.parametrize(
    ("platform", "settings", "message"),
    [
        ("bigquery", {"url": "bigquery://shop/sales"}, "no dataset"),
        ("bigquery", {"url": "bigquery://shop?maximum_bytes_billed=1"}, "beside `url`"),
        ("bigquery", {"url": "bigquery://shop", "maximum_bytes_billed": 0}, "10485760"),
        ("databricks", {"url": "databricks://token:x@host.invalid/shop"}, "http_path"),
        ("snowflake", {"url": "snowflake://u:x@account.invalid/SHOP/PUBLIC"}, "a schema"),
        ("snowflake", {"maximum_bytes_billed": "5GB"}, "cannot enforce"),
        ("trino", {"url": "trino:///shop"}, "no server"),
    ],
)
def test_a_config_that_cannot_work_says_why(platform, settings, message):
    with pytest.raises(ValidationError, match=message):
        DatabaseConfig(platform=platform, timezone="UTC", **{"url": URLS.get(platform)} | settings)


@pytest.mark.parametrize(
    ("platform", "keyword", "timeout"),
    [
        ("databricks", "session_configuration", "STATEMENT_TIMEOUT"),
        ("snowflake", "session_parameters", "STATEMENT_TIMEOUT_IN_SECONDS"),
        ("trino", "session_properties", "query_max_run_time"),
    ],
)
def test_a_session_setting_of_the_users_keeps_our_timeout(translated, platform, keyword, timeout):
    warehouse = translated(platform)

    connected(warehouse, connect_args={keyword: {"theirs": "1"}})

    assert {"theirs", timeout} <= warehouse.keywords[keyword].keys()


def test_a_short_load_is_found(warehouse):
    days = [f"2026-02-0{day} 03:00:00" for day in range(1, 5)]
    warehouse.create("t", "timestamp", LOADED, *days * 100)

    reading = warehouse.read("t", Probe(("at",), period=timedelta(days=1)))

    assert reading.short_load.last_load == utc(days[-1])


def test_the_query_for_views_is_understood(warehouse):
    sql = engine_for(warehouse.platform).views_sql([Table("sales", "a'b")])

    literals = sqlglot.parse_one(sql, warehouse.language).find_all(exp.Literal, exp.National)

    assert "a'b" in {each.this for each in literals}


def lookups(warehouse):
    return [sql for sql in warehouse.sent if re.search("(?i)^show|information_schema|svv_", sql)]


@pytest.mark.parametrize("platform", ["databricks", "redshift", "snowflake", "trino"])
def test_a_second_reading_of_200_tables_looks_nothing_up(translated, platform):
    warehouse, tables = translated(platform), [f"t{number}" for number in range(200)]
    for table in tables:
        warehouse.create(table, "timestamp", LOADED)
    probes = dict.fromkeys(map(warehouse.urn, tables), Probe())

    with warehouse.open() as databases:
        databases.measure(probes, NOW)
        first = lookups(warehouse)
        answers = databases.measure(probes, NOW)

    assert set(map(outcome, answers.values())) == {utc(LOADED)}
    assert lookups(warehouse) == first
    assert len(first) == {"snowflake": 3, "trino": 2}.get(platform, 1)


def test_each_lookup_names_the_schema(warehouse):
    warehouse.create("t", "timestamp", LOADED)

    warehouse.read_all(["t", "Gone"])

    assert [sql for sql in lookups(warehouse) if not re.search("sales|SCHEMAS", sql)] == []


def test_a_fault_of_unknown_kind_that_fails_every_lookup_takes_two_queries_at_most(warehouse):
    warehouse.fault = RuntimeError("Something that nobody has seen before")

    answers = warehouse.read_all([f"t{number}" for number in range(1_000)])

    assert {(each.reason, each.whole_database) for each in answers} == {("query_failed", True)}
    assert len(warehouse.sent) - warehouse.sent.count("ROLLBACK") <= 2


@pytest.mark.parametrize(
    "message",
    [
        "090105 (22000): Cannot perform SELECT. This session does not have a current database.",
        "002043 (02000): SQL compilation error: Object does not exist, or operation cannot be",
    ],
)
def test_a_snowflake_database_that_cannot_be_used_is_found_with_one_query(translated, message):
    warehouse = translated("snowflake")
    warehouse.fault = RuntimeError(message)

    answers = warehouse.read_all([f"t{number}" for number in range(1_000)])

    assert {(each.reason, "USAGE" in each.detail) for each in answers} == {("denied", True)}
    assert len(warehouse.sent) == 1


def test_a_snowflake_schema_with_too_many_columns_is_shown_table_by_table(translated, monkeypatch):
    warehouse, tables = translated("snowflake"), list("abcdef")
    for table in tables:
        warehouse.create(table, "timestamp", LOADED)
    execute = warehouse.execute

    def with_snowflakes_limit(sql):
        if sql.startswith("SHOW COLUMNS IN SCHEMA"):
            raise RuntimeError("090153 (22000): The result set size exceeded the max number")
        execute(sql)

    monkeypatch.setattr(warehouse, "execute", with_snowflakes_limit)

    assert list(map(outcome, warehouse.read_all(tables))) == [utc(LOADED)] * 6


def test_redshift_is_asked_for_no_more_rows_than_a_single_node_gives(translated):
    warehouse = translated("redshift")
    warehouse.create("t", "text", LOADED)

    assert outcome(warehouse.read("t")) == utc(LOADED)
    assert max(warehouse.fetches) <= 1_000


def test_sql_server_is_given_a_name_for_the_column_of_a_rules_query(translated):
    warehouse = translated("mssql")
    warehouse.create("t", "timestamp", LOADED)

    reading = warehouse.read("t", Probe(query="SELECT max([at]) FROM sales.t"))

    assert outcome(reading) == utc(LOADED)
    assert sqlglot.parse_one(reading.sql, "tsql").find(exp.Subquery).alias_column_names


def test_version_4_of_snowflakes_driver_is_given_its_own_timeout(translated, monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda _: "4.7.3")

    keywords = connected(translated("snowflake"), statement_timeout="7s")

    assert (keywords["network_timeout"], "query_timeout" in keywords) == (12, False)


@pytest.mark.parametrize("platform", ["snowflake", "redshift", "databricks", "trino"])
def test_a_fault_that_fails_every_known_table_takes_two_queries(translated, platform):
    warehouse, tables = translated(platform), [f"t{number}" for number in range(20)]
    for table in tables:
        warehouse.create(table, "timestamp", LOADED)
    probes = dict.fromkeys(map(warehouse.urn, tables), Probe(("at",)))

    with warehouse.open(max_concurrent_queries=1) as databases:
        databases.measure(probes, NOW)
        warehouse.sent.clear()
        warehouse.fault = RuntimeError("Something that nobody has seen before")
        answers = databases.measure(probes, NOW).values()

    assert {(each.reason, each.whole_database) for each in answers} == {("query_failed", True)}
    assert len(warehouse.sent) - warehouse.sent.count("ROLLBACK") == 2


@pytest.mark.parametrize(
    ("schema", "message", "reason"),
    [
        ("sales", "Failure during expansion of view: Database 'B' does not exist", "query_failed"),
        ("closed", "Insufficient privileges to operate on schema 'CLOSED'", "denied"),
    ],
)
def test_a_snowflake_view_or_schema_fails_alone(translated, monkeypatch, schema, message, reason):
    warehouse = translated("snowflake")
    warehouse.create("t", "timestamp", LOADED)
    warehouse.create("v", "timestamp", LOADED)
    urns = [dataset_urn("snowflake", f"shop.{schema}.v"), warehouse.urn("t")]
    execute = warehouse.execute

    def failing(sql):
        if '"sales"."v")' in sql or '"closed"' in sql:
            raise RuntimeError(message)
        execute(sql)
        if sql.startswith("SHOW TERSE SCHEMAS"):
            warehouse.pending.rows.append((None, "closed"))

    monkeypatch.setattr(warehouse, "execute", failing)
    with warehouse.open() as databases:
        answers = databases.measure(dict.fromkeys(urns, Probe(("at",))), NOW)

    assert list(map(outcome, answers.values())) == [reason, utc(LOADED)]


@pytest.mark.parametrize("platform", ["redshift", "snowflake"])
@pytest.mark.parametrize("column_type", ["timestamp", "timestamptz", "date"])
def test_no_stored_time_beyond_pythons_years_reaches_the_driver(translated, platform, column_type):
    warehouse = translated(platform)
    warehouse.create("t", column_type, "2026-02-01", "12345-01-01", "0044-03-15 (BC)")
    warehouse.create("never", column_type, "0044-03-15 (BC)")

    reading, never = warehouse.read_all(["t", "never"])

    assert (reading.newest.month, outcome(never)) == (2, "unparseable")
    for sql in f"{reading.sql};\n{never.sql}".split(";\n"):
        value = sqlglot.parse_one(sql, warehouse.language).sql("duckdb")
        assert 1 <= warehouse.duck.execute(f"SELECT year(({value}))").fetchone()[0] <= 9999


def test_redshifts_driver_loads_any_stored_time_and_a_querys_is_explained(postgres):
    redshift, value = engine_for("redshift"), "timestamptz '0044-03-15 BC'"

    with closing(psycopg2.connect(postgres.url)) as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT {value}")
        with pytest.raises(ValueError, match="year") as raised:
            cursor.fetchone()
        cursor.execute(f"SELECT {redshift.result_sql(value, Kind.INSTANT)}")
        assert cursor.fetchone()[0].year < 1971

    assert redshift.diagnose(raised.value).reason == "unparseable"


@pytest.mark.parametrize(
    "cause", ["12345 is outside the datetime.date year range 1..=9999", "ordinal must be >= 1"]
)
def test_a_year_that_snowflakes_driver_cannot_load_is_explained(translated, cause):
    warehouse = translated("snowflake")
    warehouse.create("t", "date", "2026-02-01")
    warehouse.error = RuntimeError(f"Failed to convert current row, cause: {cause}")

    answer = warehouse.read("t", Probe(query='SELECT max("at") FROM sales.t'))

    assert "years 1 to 9999" in answer.detail
