"""Counts on the types and the tables that only some engines have."""

from datetime import date
from decimal import Decimal

import pytest

from datahub_freshness_action.databases.counts.questions import (
    AllRows,
    Among,
    Between,
    Distinct,
    Filled,
    Matched,
    OnDays,
    Shaped,
)
from tests.databases.test_counts import count
from tests.databases.warehouses import NOW, only_on, outcome

UNIQUE, WHOLE = Distinct(("v",)), Shaped("v", "integer")
SINCE_2020 = OnDays("v", date(2020, 1, 1))
A_SHARE = Between("v", Decimal(0), Decimal(1))


def heard(warehouse, execute, cases, suffix=""):
    """Each case is a type, its values in SQL, a question and the counts."""
    for number, (kind, values, _, _) in enumerate(cases):
        execute(f"CREATE TABLE t{number} (v {kind}) {suffix}")
        execute(f"INSERT INTO t{number} {' UNION ALL '.join(f'SELECT {v}' for v in values)}")
    return [(*c[:3], count(warehouse, f"t{n}", c[2])[c[2]]) for n, c in enumerate(cases)]


def test_clickhouse(on_clickhouse, clickhouse):
    cases = [
        ("Decimal(10, 2)", ["'9.99'", "'19.99'"], Among("v", ("9.99", "19.99")), (2, 0, 0)),
        ("FixedString(4)", ["unhex('41004344')", "unhex('4100ffff')"], UNIQUE, (2, 0, 0)),
        ("String", ["unhex('410000')"], Among("v", ("a",)), (1, 0, 0)),
        ("String", ["'STRAßE'"], Shaped("v", "upper_case"), (1, 0, 0)),
        ("Nullable(Date32)", ["toDate(0)"], Filled("v"), (1, 0, 0)),
        ("String", ["unhex('0041')"], Filled("v"), (1, 0, 0)),
        ("FixedString(16)", ["MD5('a')"], Shaped("v", "uuid"), (1, 0, 1)),
        ("DateTime", ["toDateTime(0)"], SINCE_2020, (1, 0, 1)),
        ("Date", ["toDate(0)"], Filled("v", is_negated=True), (1, 0, 1)),
        ("String", ["'Москва'"], Shaped("v", "upper_case"), (1, 1, 0)),
        ("String", ["'Нижний новгород'"], Among("v", ("нижний Новгород",)), (1, 0, 0)),
        ("Enum('json', 'csv')", ["'csv'"], Shaped("v", "json"), (1, 1, 0)),
        ("Enum8('on' = 1, 'off' = 2)", ["'on'"], Among("v", ("1", "2")), (1, 0, 1)),
        ("Enum8('1' = 1, '3' = 2)", ["'3'"], Among("v", ("1", "2")), (1, 1, 0)),
    ]

    assert heard(on_clickhouse, clickhouse.execute, cases, "ENGINE = Memory") == cases


def test_rows_that_clickhouse_is_yet_to_replace_are_not_counted(on_clickhouse, clickhouse):
    clickhouse.execute("CREATE TABLE t (v UInt8) ENGINE = ReplacingMergeTree ORDER BY v")
    clickhouse.execute("SYSTEM STOP MERGES t")
    for _ in range(2):
        clickhouse.execute("INSERT INTO t SELECT 1")

    assert count(on_clickhouse, "t", UNIQUE, AllRows()) == {UNIQUE: (1, 0, 0), AllRows(): (1, 0, 0)}


@only_on("mariadb", "mysql")
def test_mysql(warehouse):
    below_one = Between("v", high=Decimal(1), excludes_high=True)
    cases = [
        ("FLOAT", ["0.9999999"], below_one, (1, 0, 0)),
        ("FLOAT", ["123456.7"], WHOLE, (1, 1, 0)),
        ("FLOAT", ["0.3"], Between("v", high=Decimal("0.3")), (1, 0, 0)),
        ("FLOAT", ["2.9999998"], WHOLE, (1, 0, 0)),
        ("DECIMAL(20)", ["100000000000002"], Among("v", ("100000000000001",)), (1, 1, 0)),
        ("BIT(8)", ["200"], A_SHARE, "incomparable"),
        ("BIT(1)", ["1"], A_SHARE, (1, 0, 0)),
        ("BINARY(2)", ["unhex('4100')", "unhex('6100')"], UNIQUE, (2, 0, 0)),
        ("CHAR(9) CHARSET utf8mb4", ["'résumé'", "'🍌'"], Among("v", ("resume", "🍎")), (2, 2, 0)),
        ("DATE", ["'0000-00-00'", "'2019-01-01'"], SINCE_2020, (2, 1, 1)),
        ("DATETIME", ["'0000-00-00'"], Filled("v"), (1, 0, 1)),
    ]

    def execute(sql):
        warehouse.database.execute(f"SET sql_mode = ''; {sql}")

    assert heard(warehouse, execute, cases) == cases


def test_duckdb(on_duckdb):
    cases = [
        ("DOUBLE", ["0 / 0", "1"], A_SHARE, (2, 0, 1)),
        ("DECIMAL(38, 0)", ["9" * 32], Among("v", ("1", "2")), (1, 1, 0)),
        ("DOUBLE", ["'inf'"], WHOLE, (1, 1, 0)),
        ("DATE", ["'-infinity'"], SINCE_2020, (1, 0, 1)),
        ("TEXT COLLATE NOCASE", ["'a'", "'A'"], UNIQUE, (2, 0, 0)),
        ("BIT", ["'0101'"], Among("v", ("0101",)), "incomparable"),
    ]

    assert heard(on_duckdb, on_duckdb.execute, cases) == cases


def test_a_duckdb_view_has_the_columns_that_its_table_has_now(on_duckdb):
    on_duckdb.execute("CREATE TABLE t (zip INTEGER); CREATE VIEW v AS SELECT * FROM t")
    on_duckdb.execute("ALTER TABLE t ALTER zip TYPE VARCHAR; ALTER TABLE t ADD loaded DATE")

    with on_duckdb.open() as databases:
        types = databases.column_types(on_duckdb.urn("v"), NOW)

    assert types == {"zip": "VARCHAR", "loaded": "DATE"}


@pytest.mark.parametrize("types", [("text", "bigint"), ("bigint", "text")])
def test_a_long_id_matches_in_all_its_digits(warehouse, types):
    def stored(kind, *ids):
        return (f"{each:032}" for each in ids) if kind == "text" else ids

    own, other = types
    warehouse.create("t", own, *stored(own, 1234567890123456789, 1234567890123456788), column="v")
    warehouse.create("posts", other, *stored(other, 1234567890123456789), column="id")
    question = Matched("v", warehouse.urn("posts"), "id")

    assert count(warehouse, "t", question) == {question: (2, 1, 0)}


@only_on("mariadb", "mysql")
def test_a_view_whose_definer_is_gone_takes_no_other_table_with_it(warehouse):
    warehouse.create("t", "date", "2026-03-01")
    database, user = warehouse.database, warehouse.database.name
    database.execute("CREATE DEFINER = 'gone'@'%' VIEW v AS SELECT t.at FROM t")
    database.execute(f"CREATE USER {user}; GRANT SELECT, SHOW VIEW ON {user}.* TO {user}")

    view, table = warehouse.read_all(["v", "t"], url=database.url_for(user))

    assert (outcome(view), view.whole_database) == ("denied", False)
    assert table.day == date(2026, 3, 1)


@only_on("mariadb", "mysql")
def test_a_table_that_a_narrow_grant_may_hide_is_not_called_absent(warehouse):
    warehouse.create("t", "date", "2026-03-01")
    database, user = warehouse.database, warehouse.database.name
    database.execute(f"CREATE USER {user}; GRANT SELECT ON t TO {user}")

    with warehouse.open(url=database.url_for(user)) as databases:
        assert databases.may_have_table(warehouse.urn("t"), "refunds", NOW) is True
