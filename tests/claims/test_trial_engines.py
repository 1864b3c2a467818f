"""Untidy rows get the same verdict on SQLite, DuckDB and PostgreSQL."""

from contextlib import closing

import pytest

from datahub_freshness_action.claims.trial.judge import Statement
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.databases.session import Session
from tests.claims.trial_support import Court

YES, NO, HELD = "SUPPORTED", "CONTRADICTED", "UNSUPPORTED"
FLOAT = "DOUBLE PRECISION"
PII = {"globalTags": {"tags": [{"tag": "urn:li:tag:pii"}]}}


class Shop:
    """One database, and its tables in the catalog."""

    def __init__(self, world, engine, postgres):
        self.court, self.engine = Court(world), engine
        self._world, self._postgres = world, postgres
        self._file = world.directory / "shop.duckdb"
        url, self._prefix = world.database["url"], "shop.main"
        self._database = world.database
        if engine == "duckdb":
            self._database = self._database | {"platform": engine, "url": f"duckdb:///{self._file}"}
            del self._database["platform_instance"]
        elif postgres:
            url, self._prefix = postgres.url, f"{postgres.name}.public"
            self._database = {"platform": engine, "url": url, "timezone": "UTC"}

    def urn(self, name):
        return dataset_urn(self.engine, f"{self._prefix}.{name}")

    def execute(self, sql):
        if self.engine == "duckdb":
            with closing(pytest.importorskip("duckdb").connect(self._file)) as connection:
                connection.execute(sql)
        else:
            (self._postgres.execute if self._postgres else self._world.sql)(sql)

    def table(self, name, columns, *rows, listed=None, **schema):
        """Each row is SQL. `listed` is what the catalog says, if that differs."""
        declared = ", ".join(f'"{column}" {kind}' for column, kind in columns.items())
        self.execute(f'CREATE TABLE "{name}" ({declared})')
        if rows:
            self.execute(f'INSERT INTO "{name}" VALUES ({"), (".join(rows)})')
        self._world.table(self.urn(name), None, tags=())
        self.court.put_schema(self.urn(name), listed or columns, **schema)

    def judge(self):
        return self.court.judge({"databases": [self._database]})

    def verdict(self, text, column=None, on="t", judge=None):
        return self.court.verdict(text, column, on=self.urn(on), judge=judge or self.judge())


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def shop(world, request):
    postgres = request.getfixturevalue("postgres") if request.param == "postgres" else None
    return Shop(world, request.param, postgres)


def test_untidy_values_neither_block_the_truth_nor_pass_a_falsehood(shop):
    cases = [
        ("TEXT", ["' '", "'  '"], "One of `a` or `b`.", HELD),
        ("TEXT", ["'M'", "'F'", "' '"], "One of male or female.", HELD),
        ("TEXT", ["''", "'a'"], "Never null.", YES),
        ("TEXT", ["''", "'a'"], "Never empty.", NO),
        ("TEXT", ["' '", "'a'"], "Never null or blank.", NO),
        ("TEXT", ["''", "'a'"], "Always populated.", HELD),
        ("TEXT", ["'a'", "''", "''"], "Primary key.", HELD),
        ("TEXT", ["'ab  '", "'abcd'"], "Exactly 4 characters long.", HELD),
        ("CHAR(4)", ["'ab'", "'cd'"], "Exactly 2 characters long.", YES),
        (FLOAT, ["0", "1.0000000000000002"], "Between 0 and 1.", HELD),
        (FLOAT, ["0", "1.0001"], "Between 0 and 1.", NO),
        (FLOAT, ["-1e-17", "1"], "Never negative.", HELD),
        (FLOAT, ["0", "1"], "Always greater than 0.", NO),
        (FLOAT, ["'NaN'", "1"], "Between 0 and 1.", HELD),
        (FLOAT, ["12345.5"], "At most 6 digits.", HELD),
        ("REAL", ["0.1", "0.3", "0.00001"], "Between 0 and 0.3.", YES),
        ("REAL", ["5000000", "1e20"], "Between 0 and 100.", NO),
        ("INTEGER", ["-12345", "99999"], "At most 5 digits.", HELD),
        ("TEXT", ["'5551234567'", "'(555) 123-4567'"], "10-digit phone number.", HELD),
        ("TEXT", ["'12345'", "'12345-6789'"], "5-digit ZIP code.", NO),
        ("TEXT", ["'12345'", "'12-45'"], "Contains only digits.", NO),
        ("TEXT", ["'2020-01-05 or so'"], "In YYYY-MM-DD format.", HELD),
        ("TEXT", ["'2020-15-01'"], "In YYYY-MM-DD format.", NO),
        ("TEXT", ["'[1]'", "'[]'"], "A JSON array.", YES),
        ("JSON", ["'{}'"], "A JSON array.", HELD),
        ("TEXT", ["'true'", "'N'"], "Stored as 'true' or 'false'.", HELD),
        ("INTEGER", ["1", "2"], "1-based rank, never negative.", YES),
        ("INTEGER", ["5", "-999"], "Between 0 and 9. A fault gives -999.", HELD),
        (FLOAT, ["5", "9999.9"], "Between 0 and 9. A fault gives 9,999.9.", HELD),
        ("INTEGER", ["5", "77"], "Between 0 and 9. A fault gives -999.", NO),
        ("TEXT", ["'ab'", "'abc'"], 'Exactly 2 characters. See "\');--\x00%s\\".', NO),
        ("DATE", ["'2020-01-05'"], "In YYYY-MM-DD format. Comes from the CRM.", YES),
        ("TEXT", ["'2020-02-29'", "'2021-12-31'"], "A valid date in YYYY-MM-DD format.", YES),
        ("TEXT", ["'2020-02-31'"], "A valid date in YYYY-MM-DD format.", HELD),
        ("TEXT", ["'2021-00-00'"], "A valid date in YYYY-MM-DD format.", HELD),
        ("TEXT", ["'2021-01-39'"], "A valid date in YYYY-MM-DD format.", HELD),
        ("TEXT", ["'ch_1'", "'CH_2'"], "Starts with `ch_`.", HELD),
        ("TEXT", ["'ch_1'", "'py_2'"], "Starts with `ch_`.", NO),
        ("TEXT", ["'\n{}'"], "Valid JSON.", HELD),
        ("TEXT", ["'a'", "''", "''"], "Unique and never null.", HELD),
        ("TEXT", ["'US'", "''"], "Never null. Always exactly 2 characters.", HELD),
        ("TEXT", ["'a'", "'b'", "' '"], "Exactly 2 distinct values.", YES),
        (FLOAT, ["5", "7.000000000000001"], "Always a whole number.", YES),
        (FLOAT, ["5", "6.999999999999999"], "Always a whole number.", YES),
        (FLOAT, ["5", "7.001"], "Always a whole number.", NO),
        (FLOAT, ["5", "7.000000000000001"], "One of 5, 7.", YES),
        (FLOAT, ["0.30000001192092896"], "Between 0 and 0.3.", HELD),
        (FLOAT, ["'NaN'"], "Always greater than 100.", HELD),
        (FLOAT, ["'NaN'", "1"], "Always a whole number.", HELD),
        (FLOAT, ["'NaN'", "0", "1"], "Either 0 or 1.", HELD),
        (FLOAT, ["0.10000000149011612"], "One of 0.1 or 0.2.", YES),
        (FLOAT, ["20000"], "One of 9999.99 or 19999.99.", NO),
        ("NUMERIC", ["(1.0 / 3) * 3", "(0.1 + 0.2) * 10"], "Always a whole number.", YES),
        ("NUMERIC", ["(1.0 / 3) * 3", "(0.1 + 0.2) * 10"], "One of 1 or 3.", YES),
        ("TEXT", ["'3.0000000000000004'", "'-2'"], "Always a whole number.", YES),
        ("INTEGER", ["1"], "Stored as a float.", HELD),
        ("TEXT", ["'1'"], f"One of '1' or '{'9' * 30}'.", YES),
        ("TEXT", ["'01'", "'02'"], "One of 1, 2.", HELD),
        ("TEXT", ["'1'", "'02'"], "One of 1, 2.", HELD),
        ("TEXT", ["'01'", "'03'"], "One of 1, 2.", NO),
        ("TEXT", ["'01'", "' 02'"], "One of `01`, `02`.", YES),
        ("TEXT", ["'1.10'", "'n/a'"], "One of `1.1`, `1.2`, `n/a`.", HELD),
        ("TEXT", ["'9007199254740993'"], "One of 9007199254740993, 5.", YES),
        ("DECIMAL(10,2)", ["20000.00"], "At most 19999.99.", NO),
        ("DECIMAL(10,2)", ["20000.00"], "One of 9999.99 or 19999.99.", NO),
        ("TEXT", ["'1'"], "Account number (BIGINT).", HELD),
        ("TIMESTAMP", ["'2020-01-05 10:00:00'"], "Type: DATE", HELD),
    ]
    for number, (kind, rows, _, _) in enumerate(cases):
        shop.table(f"t{number}", {"v": kind}, *rows)
    judge = shop.judge()

    heard = [(*c[:3], shop.verdict(c[2], "v", f"t{n}", judge)) for n, c in enumerate(cases)]

    assert heard == cases


def test_rows_without_a_key_leave_the_grain_open(shop):
    shop.table("t", {"sku": "TEXT", "day": "INTEGER"}, "'a', 1", "NULL, 2", "NULL, 2")

    assert shop.verdict("One row per sku and day.") == HELD
    assert shop.verdict("Always unique.", "sku") == YES


def test_a_grain_takes_in_the_year_of_its_month(shop):
    columns = {"year": "INTEGER", "month": "INTEGER", "total": "INTEGER"}
    shop.table("t", columns, "2020, 1, 5", "2021, 1, 5")
    shop.table("twice", columns, "2020, 1, 5", "2020, 1, 6")
    shop.table("cars", {"month": "TEXT", "model_year": "INTEGER"}, "'2020-01', 1", "'2020-01', 2")
    shop.table(
        "hours", {"order_date": "DATE", "hour": "INTEGER"}, "'2020-01-01', 9", "'2020-01-02', 9"
    )
    shop.table("towns", {"state": "TEXT", "city": "TEXT"}, "'OR', 'Salem'", "'MA', 'Salem'")

    heard = [shop.verdict("One row per month.", on=each) for each in ("t", "twice", "cars")]

    assert heard == [YES, NO, HELD]
    assert shop.verdict("One row per hour.", on="hours") == YES
    assert shop.verdict("One row per city.", on="towns") == HELD


@pytest.mark.parametrize("column", ["order_date", "order_year", "dateKey"])
def test_the_time_of_a_load_does_not_contradict_a_date_that_is_a_number(shop, column):
    loaded, text = "'2026-01-01 00:00:00'", "Covers orders from 2020-01-01 to 2020-12-31."
    shop.table("orders", {column: "INTEGER", "created_at": "TIMESTAMP"}, f"2020, {loaded}")
    shop.table("stg_orders", {"qty": "INTEGER", "created_at": "TIMESTAMP"}, f"2020, {loaded}")

    assert [shop.verdict(text, on=each) for each in ("orders", "stg_orders")] == [HELD, NO]


@pytest.mark.parametrize(("cell", "verdict"), [("' '", YES), ("'[]'", HELD), ("'late'", NO)])
def test_blank_text_and_an_empty_list_contradict_no_emptiness(shop, cell, verdict):
    shop.table("t", {"status": "TEXT", "issues": "TEXT"}, f"'paid', {cell}")

    assert shop.verdict("Empty when `status` is `paid`.", "issues") == verdict


def test_an_array_may_be_empty_without_being_null(world, postgres):
    shop = Shop(world, "postgres", postgres)
    shop.table("t", {"status": "TEXT", "issues": "TEXT[]"}, "'paid', '{}'")
    texts = ["Empty when `status` is `paid`.", "Never empty.", "Null when `status` is `paid`."]

    assert [shop.verdict(text, "issues") for text in texts] == [HELD, HELD, NO]


def test_rows_with_no_status_are_not_known_to_keep_a_rule_on_it(shop):
    shop.table("orders", {"status": "TEXT", "reason": "TEXT"}, "'closed', 'a'", "NULL, 'b'")
    shop.table(
        "t", {"status": "TEXT", "reason": "TEXT"}, "'closed', 'a'", "'open', NULL", "NULL, 'b'"
    )

    assert shop.verdict("Contains only closed orders.", on="orders") == HELD
    assert shop.verdict("Only set if `status` = 'closed'.", "reason") == HELD


@pytest.mark.parametrize(
    ("kind", "cells", "text", "verdict"),
    [
        ("DATETIME", ["1600000000"], "Stored as an integer.", HELD),
        ("DATETIME", ["'2020-01-05 10:00:00'"], "Stored as an integer.", NO),
        ("BOOLEAN", ["'t'"], "Stored as text.", HELD),
        ("INTEGER", ["'A1'"], "Stored as text.", HELD),
        ("INTEGER", ["1"], "Stored as text.", NO),
        ("BOOLEAN", ["-1", "0"], "Boolean.", HELD),
        ("BOOLEAN", ["0", "1", "7"], "Boolean.", NO),
        ("BLOB", ["randomblob(16)"], "A UUID.", HELD),
    ],
)
def test_what_sqlite_stores_outranks_what_it_declares(world, kind, cells, text, verdict):
    shop = Shop(world, "sqlite", None)
    shop.table("t", {"v": kind}, *cells)

    assert shop.verdict(text, "v") == verdict


def test_two_times_of_one_day_leave_a_daily_grain_open(shop):
    columns = {"sku": "TEXT", "order_date": "TIMESTAMP"}
    shop.table("t", columns, "'a', '2020-01-01 09:00:00'", "'a', '2020-01-01 17:00:00'")
    shop.table("u", columns, "'a', '2020-01-01 09:00:00'", "'a', '2020-01-02 09:00:00'")

    assert [shop.verdict("One row per sku per day.", on=each) for each in "tu"] == [HELD, YES]


def test_a_reference_in_another_letter_case_is_left_open(shop):
    shop.table("links", {"id": "TEXT"}, "'Ab3X'")
    shop.table("t", {"link_id": "TEXT"}, "'aB3x'")

    assert shop.verdict("Foreign key to links.id.", "link_id") == HELD
    shop.execute("INSERT INTO links VALUES ('aB3x'), ('ab3x'), ('AB3X')")
    assert shop.verdict("Foreign key to links.id.", "link_id") == YES


def test_a_long_id_in_text_matches_its_number(shop):
    shop.table("posts", {"id": "BIGINT"}, "9007199254740993")
    shop.table("t", {"post_id": "TEXT"}, "'9007199254740993'")

    assert shop.verdict("Foreign key to posts.id.", "post_id") == YES


def test_the_table_outranks_a_catalog_that_is_out_of_date(shop):
    listed = {"zip": "INTEGER", "total": "TEXT", "gone": "TEXT"}
    shop.table(
        "t", {"zip": "TEXT", "total": "INTEGER", "new": "TEXT"}, "'a', 1, 'b'", listed=listed
    )

    assert shop.verdict("Stored as a string.", "zip") == YES
    assert shop.verdict("Stored as a string.", "total") == NO
    assert shop.verdict("Has a `gone` column.") == HELD
    assert shop.verdict("Never null.", "new") == HELD
    assert shop.verdict("Never null.", "nothing") == NO


def test_names_that_differ_only_in_case_are_two_columns(world, postgres):
    shop = Shop(world, "postgres", postgres)
    shop.table("t", {"Code": "INTEGER", "code": "INTEGER"}, "1, 1", "2, 1")

    assert [shop.verdict("Always unique.", each) for each in ("Code", "code")] == [YES, NO]


def test_no_other_sentence_probes_a_sensitive_value(world):
    shop = Shop(world, "sqlite", None)
    shop.table("watched", {"ssn": "TEXT"}, "'1'")
    shop.table("t", {"ssn": "TEXT", "pay": "INTEGER"}, "'1', 0", "'2', 5", "'3', 250000")
    shop.court.edit_columns("t", ssn=PII, pay=PII)

    assert shop.verdict("At most 5 digits.", "pay") == HELD
    assert shop.verdict("A boolean flag.", "pay") == HELD
    assert shop.verdict("Foreign key to watched.ssn.", "ssn") == HELD
    assert shop.verdict("Foreign key to t.ssn.", "ssn", on="watched") == HELD
    assert shop.verdict("An integer.", "pay") == YES


def test_the_key_of_a_sensitive_table_may_be_referred_to(world):
    shop = Shop(world, "sqlite", None)
    shop.table("customers", {"id": "INTEGER", "ssn": "INTEGER"}, "1, 1")
    shop.table("t", {"customer_id": "INTEGER"}, "1")
    world.set_tags("customers", "pii")

    assert shop.verdict("Foreign key to customers.id.", "customer_id") == YES
    assert shop.verdict("Foreign key to customers.ssn.", "customer_id") == HELD


def test_tables_that_are_tried_together_share_logins_and_leave_none_open(shop, monkeypatch):
    opened, start = [], Session.__init__

    def log_in(session, config, **options):
        start(session, config, **options)
        opened.append(session)

    names = [f"t{number}" for number in range(40)]
    for name in names:
        shop.table(name, {"id": "INTEGER"}, "1", "1" if name == "t7" else "2")
    judge = shop.judge()
    monkeypatch.setattr(Session, "__init__", log_in)

    text = "Unique. Stored as an integer."
    trials = judge.try_all([Statement(shop.urn(name), "id", text) for name in names])

    assert [each.verdict for each in trials] == [NO if name == "t7" else YES for name in names]
    assert 0 < len(opened) < len(names) / 2
    assert [each for each in opened if each._connection] == []


def test_a_repeated_key_is_no_third_spelling(shop):
    shop.table("links", {"id": "TEXT"}, "'AB3X'", "'ab3x'", "'ab3x'")
    shop.table("t", {"link_id": "TEXT"}, "'aB3x'")

    assert shop.verdict("Foreign key to links.id.", "link_id") == HELD


def test_a_field_of_a_struct_is_no_missing_column(world):
    shop = Shop(world, "duckdb", None)
    shop.table("t", {"address": "STRUCT(city VARCHAR, zip INTEGER)", "items.sku": "TEXT"})

    heard = [shop.verdict(f"Has a `{name}` field.") for name in ("zip", "items", "country")]

    assert heard == [YES, YES, NO]
