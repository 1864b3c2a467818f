"""Counts under a login's grants, and of views whose rows depend on who reads them and where."""

from datetime import date
from decimal import Decimal

import pytest

from datahub_freshness_action.databases.counts.questions import (
    AllRows,
    Between,
    Counts,
    Distinct,
    Filled,
    Matched,
    OnDays,
)
from datahub_freshness_action.databases.usage import queries_sent
from tests.databases.test_counts import count
from tests.databases.warehouses import NOW, only_on


@pytest.fixture
def reader(postgres):
    """A role that has no grants yet, and the setting that logs in as it."""
    name = f"reader_{postgres.name}"
    postgres.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'pw-of-reader'")
    return name, {"url": postgres.url_for(name, "pw-of-reader")}


def test_a_denied_column_takes_no_other_with_it(on_postgres, reader):
    role, login = reader
    on_postgres.create_rows("t", {"id": "integer", "ssn": "text"}, [(1, "a"), (1, "b")])
    on_postgres.execute(f"GRANT SELECT (id) ON t TO {role}")
    expected = {
        AllRows(): (2, 0, 0),
        Distinct(("id",)): (2, 1, 0),
        Matched("id", on_postgres.urn("t"), "id"): (2, 0, 0),
        Filled("ssn"): "denied",
        Distinct(("id", "ssn")): "denied",
    }

    assert count(on_postgres, "t", *expected, **login) == expected


def test_a_table_that_is_wholly_denied_is_not_asked_about_each_column(on_postgres, reader):
    columns = {f"c{each}": "integer" for each in range(20)}
    on_postgres.create_rows("t", columns, [range(20)])
    before = sum(queries_sent().values())

    answers = count(on_postgres, "t", *map(Filled, columns), **reader[1])

    assert set(answers.values()) == {"denied"}
    assert sum(queries_sent().values()) - before == len(["lookup", "scan", "any column"])


def test_a_sample_reads_only_the_columns_that_it_needs(on_postgres, reader):
    role, login = reader
    endless = "SELECT generate_series(1, 1e12::bigint) AS id, 'a' AS ssn"
    on_postgres.execute(f"CREATE VIEW v AS {endless}; GRANT SELECT (id) ON v TO {role}")
    question = Between("id", Decimal(2))

    with on_postgres.open(statement_timeout="1s", **login) as databases:
        answers = databases.count(on_postgres.urn("v"), [question], NOW)

    assert answers == {question: Counts(100_000, 1, 0, "sample")}


@pytest.mark.parametrize(
    ("definition", "scope"),
    [
        ("* FROM t WHERE owner = current_user", "visible"),
        ("* FROM t WHERE owner = session_user", "visible"),
        ("* FROM t WHERE owner = current_setting('app.tenant', true)", "visible"),
        ("* FROM t WHERE pg_has_role(owner, 'USAGE')", "visible"),
        ("t.* FROM t JOIN (SELECT current_role AS me) AS us ON owner = me", "visible"),
        ("* FROM t WHERE current_date > '2020-01-01'", "table"),
        ("owner, current_user AS me FROM t", "table"),
    ],
)
def test_a_view_that_picks_rows_by_its_reader_is_like_a_row_policy(on_postgres, definition, scope):
    on_postgres.create("t", "text", "postgres", column="owner")
    on_postgres.execute(f"CREATE VIEW v AS SELECT {definition}; CREATE VIEW above AS TABLE v")

    def scope_of(view, **settings):
        with on_postgres.open(**settings) as databases:
            return databases.count(on_postgres.urn(view), [AllRows()], NOW)[AllRows()].scope

    assert scope_of("v") == scope_of("above") == scope
    assert scope_of("v", sees_every_row=True) == "table"


def test_filters_narrow_both_tables(warehouse):
    warehouse.create_rows("t", {"id": "integer", "n": "integer"}, [(1, 1), (1, 2), (None, 3)])
    urn = warehouse.urn("t")
    questions = AllRows(), Filled("id"), Distinct(("id", "n")), Matched("id", urn, "id")

    with warehouse.open() as databases:
        answers = databases.count(urn, questions, NOW, {urn: "n < 3"})

    assert set(answers.values()) == {Counts(2, scope="visible")}


@only_on("postgres", "mariadb", "duckdb")
def test_a_view_is_counted_in_the_zone_of_its_users(warehouse):
    # The MariaDB server is at +09:00 too. DuckDB has no server, so it goes by `timezone`.
    warehouse.create("t", "timestamptz", "2020-03-01 14:00:00", "2020-03-01 16:00:00")
    warehouse.execute("CREATE VIEW daily AS SELECT CAST(t.at AS date) AS on_day FROM t")
    if warehouse.platform == "postgres":
        warehouse.execute(f"ALTER DATABASE {warehouse.database.name} SET TimeZone = 'Asia/Tokyo'")
    zone = "Asia/Tokyo" if warehouse.platform == "duckdb" else "UTC"
    expected = {
        Distinct(("on_day",)): (2, 0, 0),
        OnDays("on_day", date(2020, 3, 2)): (2, 1, 0),
    }

    assert count(warehouse, "daily", *expected, timezone=zone) == expected


def test_a_mysql_table_is_counted_in_utc_where_no_hour_repeats(on_mariadb):
    on_mariadb.create("t", "timestamptz", "2020-03-01 16:00:00")

    [answer] = count(on_mariadb, "t", OnDays("at", last=date(2020, 3, 1))).values()

    assert answer == (1, 0, 0)
