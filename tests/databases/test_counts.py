"""What every engine must get right when it counts the rows that break a rule."""

from datetime import date
from decimal import Decimal
from uuid import uuid4

import pytest

from datahub_freshness_action.databases.counts.questions import (
    AllRows,
    Among,
    Between,
    Counts,
    Distinct,
    Filled,
    Matched,
    OnDays,
    Shaped,
    Sized,
    Where,
    family_of,
)
from datahub_freshness_action.databases.usage import queries_sent
from tests.databases.warehouses import NOW, Has, needs, only_on

UUID = "123e4567-E89B-12d3-a456-426614174000"
TYPES = {
    "id": "integer",
    "status": "text",
    "amount": "numeric",
    "digits": "text",
    "paid": "boolean",
    "at": "timestamp",
    "day": "text",
    "code": "text",
    "contact": "text",
}
ROWS = [
    (1, "Completed", 10.5, "10", "1", "2020-01-01 00:00:00", "2020-01-01", UUID, "a@b.example"),
    (2, "return_pending", 0, "9.50", "0", "2020-12-31 23:59:59", "2021-01-01T08:00", "ab", "a b"),
    (2, "it's", -1, "N/A", "1", "2021-01-01 00:00:00", "1/2/2020", "AB", "https://b.example/x"),
    (3, "", None, "-3", None, None, "", "Été", '{"a": 1}'),
    (None, None, 100, None, "0", "2019-12-31 23:59:59", None, None, None),
]
IN_2020 = date(2020, 1, 1), date(2020, 12, 31)
CASES = {
    AllRows(): (5, 0, 0),
    Filled("id"): (5, 1, 0),
    Filled("amount", Where("status", ("completed",))): (1, 0, 0),
    Filled("amount", Where("status", ("completed",), is_negated=True)): (2, 0, 0),
    Filled("amount", Where("id")): (4, 1, 0),
    Filled("status", Where("id", ("3", "1")), is_negated=True): (2, 1, 0),
    Distinct(("id",)): (4, 1, 0),
    Distinct(("code",)): (4, 0, 0),
    Distinct(("at",), (("at", 4),)): (4, 1, 0),
    Distinct(("paid", "at"), (("at", 1),)): (4, 2, 0),
    Distinct(("id", "status")): (3, 0, 0),
    Among("status", ("completed", "Return pending")): (3, 1, 0),
    Among("status", ("it's", "x'); DROP TABLE t; --", "\\", "%s {}")): (3, 2, 0),
    Among("id", ("1", "2.0")): (4, 1, 0),
    Among("id", ("male", "female")): (4, 0, 4),
    Among("digits", ("9.5", "10", "3")): (4, 2, 0),
    Among("paid", ("true", "false")): (4, 0, 0),
    Among("paid", ("1",)): (4, 2, 0),
    Among("code", ("été", "ab")): (4, 1, 0),
    Between("amount", Decimal(0), Decimal(100)): (4, 1, 0),
    Between("amount", Decimal(0), Decimal(100), excludes_low=True, excludes_high=True): (4, 3, 0),
    Between("digits", Decimal(0), Decimal("9.5")): (4, 2, 1),
    Sized("code", 2, 3): (4, 1, 0),
    Sized("id", 2, 2): (4, 0, 4),
    Shaped("code", "uuid"): (4, 3, 0),
    Shaped("code", "upper_case"): (4, 3, 0),
    Shaped("contact", "email"): (4, 3, 0),
    Shaped("contact", "url"): (4, 3, 0),
    Shaped("contact", "json"): (4, 3, 0),
    Shaped("digits", "digits"): (4, 3, 0),
    Shaped("digits", "integer"): (4, 2, 0),
    Shaped("digits", "number"): (4, 1, 0),
    Shaped("day", "iso_date"): (3, 1, 0),
    Shaped("day", "time"): (3, 0, 1),
    Shaped("status", prefix="return_"): (3, 2, 0),
    Shaped("status", suffix="TED"): (3, 2, 1),
    Shaped("status", prefix="%"): (3, 3, 0),
    Shaped("code", mask=("ab", "b")): (4, 2, 0),
    Shaped("status", mask=(*"return_pendin", "g-_.")): (3, 2, 0),
    Shaped("digits", mask=("19", ".", "5", "0")): (4, 3, 0),
    Shaped("day", mask=(*"2021-01-01t08:00",)): (3, 2, 0),
    Shaped("contact", mask=(*"a@b.example",)): (4, 3, 0),
    Shaped("id", mask=("12",)): (4, 0, 1),
    OnDays("at", *IN_2020): (4, 2, 0),
    OnDays("day", *IN_2020): (3, 1, 1),
}


def count(warehouse, table, *questions, **settings):
    with warehouse.open(**settings) as databases:
        answers = databases.count(warehouse.urn(table), questions, NOW)
    return {q: a[:3] if isinstance(a, Counts) else a.reason for q, a in answers.items()}


def test_each_question_gets_the_same_counts(warehouse):
    warehouse.create_rows("t", TYPES, ROWS)

    assert count(warehouse, "t", *CASES) == CASES


@pytest.mark.parametrize("characters", ["*", "]", "'", "%", "\\", "^", "", "A"])
def test_a_mask_holds_only_characters_that_no_engine_reads_as_a_pattern(warehouse, characters):
    warehouse.create_rows("t", {"code": "text"}, [("a",)])

    [answer] = count(warehouse, "t", Shaped("code", mask=(characters,))).values()

    assert isinstance(answer, str)


def test_an_empty_table_tests_no_row(warehouse):
    warehouse.create("t", "text", column="id")
    questions = AllRows(), Filled("id"), Distinct(("id",)), Distinct(("id", "id"))

    assert set(count(warehouse, "t", *questions).values()) == {(0, 0, 0)}


def test_a_reference_is_matched_across_types(warehouse):
    warehouse.create("t", "integer", 1, 1, 2, 7, 0, None, column="id")
    warehouse.create("numbers", "bigint", 1, 2, 2, None, column="id")
    warehouse.create("texts", "text", "1", "02", "x", column="id")
    warehouse.create("nothing", "integer", column="id")
    tables = ("numbers", "texts", "nothing", "gone")

    answers = count(warehouse, "t", *(Matched("id", warehouse.urn(t), "id") for t in tables))

    assert list(answers.values()) == [(5, 2, 0), (5, 2, 0), (5, 0, 5), "missing_table"]


def test_a_reference_in_another_spelling_is_doubtful(warehouse):
    warehouse.create("t", "text", "a1", "b2", "2020-01-01", "c3", " ", column="id")
    warehouse.create("keys", "text", "a1", "b-2", "2020-01-01 00:00:00", column="id")

    [answer] = count(warehouse, "t", Matched("id", warehouse.urn("keys"), "id")).values()

    assert answer == (4, 1, 2)


def test_names_are_quoted_and_a_missing_column_fails_alone(warehouse):
    name = "a'b; --"
    warehouse.create("order", "integer", 1, 1, column=name)

    answers = count(warehouse, "order", Distinct((name,)), Filled("x"))

    assert answers == {Distinct((name,)): (2, 1, 0), Filled("x"): "missing_column"}


def test_the_types_of_a_tables_columns_are_known(warehouse):
    warehouse.create_rows("t", TYPES, ROWS)

    with warehouse.open() as databases:
        types = databases.column_types(warehouse.urn("t"), NOW)

    families = [family_of(types[name]) for name in ("id", "status", "amount", "at")]
    assert families == ["integer", "text", "number", "timestamp"]


@only_on("postgres", "duckdb", "mariadb", "mysql", "clickhouse")
def test_a_table_is_found_by_its_name_in_any_schema(warehouse, engine_name):
    name = f"Far_{uuid4().hex}"
    warehouse.create("t", "integer", 1)
    warehouse.execute(f"CREATE {'DATABASE' if engine_name == 'clickhouse' else 'SCHEMA'} {name}")
    warehouse.execute(f'CREATE VIEW {name}."{name}" AS SELECT 1 AS id')

    with warehouse.open() as databases:
        found = [databases.may_have_table(warehouse.urn("t"), n, NOW) for n in (name, f"{name}'")]

    assert found == [True, False]


@only_on("sqlite", "postgres", "duckdb")
def test_one_scan_answers_them_all(warehouse):
    warehouse.create_rows("t", TYPES, ROWS)
    before = sum(queries_sent().values())

    count(warehouse, "t", *CASES)

    assert sum(queries_sent().values()) - before == len(["the lookup", "the scan"])


@needs(Has.TIMEOUTS)
@only_on("sqlite", "duckdb")
def test_a_table_that_is_too_slow_is_sampled(warehouse):
    warehouse.execute(f"CREATE VIEW endless AS {warehouse.endless_view}")

    with warehouse.open(statement_timeout="1s") as databases:
        answers = databases.count(warehouse.urn("endless"), [Filled("at")], NOW)

    assert answers == {Filled("at"): Counts(100_000, 0, 0, "sample")}


def test_a_listed_fraction_matches_despite_a_rounding_error(warehouse):
    warehouse.create_rows("t", {"rate": "text"}, [("0.30000000000000004",), ("0.31",)])

    assert list(count(warehouse, "t", Among("rate", ("0.3",))).values()) == [(2, 1, 0)]


def test_json_that_is_cut_short_does_not_pass(warehouse):
    warehouse.create_rows("t", {"body": "text"}, [("[1]",), ("{broken",), ("",)])

    assert list(count(warehouse, "t", Shaped("body", "json")).values()) == [(2, 0, 1)]
