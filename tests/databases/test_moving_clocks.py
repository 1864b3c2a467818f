"""A time that comes from the database's own clock shows no load."""

import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from datahub_freshness_action.databases.engines.postgres import Postgres
from datahub_freshness_action.databases.lookup import Lookup
from datahub_freshness_action.databases.newest import hidden_views
from datahub_freshness_action.databases.parsing.origins import origins
from datahub_freshness_action.databases.readings import Probe
from datahub_freshness_action.freshness.decide.cadence import Expectation, parse_cadence
from datahub_freshness_action.freshness.decide.verdict import judge
from tests.databases.warehouses import only_on, outcome, utc

OLD = "2020-03-01 08:00:00"
CLOCKS = {"sqlite": "datetime('now')", "clickhouse": "now()"}


def read_views(warehouse, views, **settings):
    """Each view is over `dead`, or over an earlier view."""
    warehouse.create("dead", "timestamp", OLD, column="seen")
    for name, sql in views.items():
        warehouse.execute(f"CREATE VIEW {name} AS {sql}")
    answers = warehouse.read_all(views, Probe(("loaded_at",)), datetime.now(UTC), **settings)
    return dict(zip(views, map(outcome, answers), strict=True))


def test_a_view_whose_time_is_the_clock_is_not_measured(warehouse):
    now = CLOCKS.get(warehouse.platform, "current_timestamp")
    today = "today()" if warehouse.platform == "clickhouse" else "current_date"
    views = {
        "plain": f"SELECT {now} AS loaded_at FROM dead",
        "by_day": f"SELECT {today} AS loaded_at FROM dead",
        "nested": "SELECT * FROM plain",
        "inside": f"WITH c AS (SELECT {now} AS n FROM dead) SELECT n AS loaded_at FROM c",
        "united": "SELECT seen AS loaded_at FROM dead UNION ALL SELECT loaded_at FROM plain",
        "stand_in": f"SELECT coalesce(nullif(seen, seen), {now}) AS loaded_at FROM dead",
    }

    assert read_views(warehouse, views) == dict.fromkeys(views, "moving_clock")


def test_a_view_that_uses_the_clock_for_something_else_is_measured(warehouse):
    now = CLOCKS.get(warehouse.platform, "current_timestamp")
    views = {
        "filtered": f"SELECT seen AS loaded_at FROM dead WHERE seen < {now}",
        "beside": f"SELECT seen AS loaded_at, {now} AS queried_at FROM dead",
        "nested": "SELECT loaded_at FROM beside",
        "unused": f"SELECT coalesce(seen, {now}) AS loaded_at FROM dead",
    }

    assert read_views(warehouse, views) == dict.fromkeys(views, utc(OLD))


@pytest.mark.parametrize(
    ("engine_name", "formula"),
    [
        ("postgres", "coalesce({}, now() - interval '1 hour')"),
        ("postgres", "coalesce({}, date_trunc('day', now()))"),
        ("postgres", "date_trunc('day', coalesce({}, now()))"),
        ("postgres", "coalesce({}::date, current_date - 1)"),
        ("postgres", "coalesce({}, current_date)"),
        ("postgres", "coalesce({}, clock_timestamp())"),
        ("sqlite", "coalesce({}, datetime('now', '-1 hour'))"),
        ("sqlite", "coalesce(date({}), date('now', '-1 day'))"),
        ("mariadb", "coalesce({}, now() - INTERVAL 1 HOUR)"),
        ("mysql", "coalesce({}, now() - INTERVAL 1 HOUR)"),
        ("trino", "coalesce({}, localtimestamp - INTERVAL '1' HOUR)"),
        ("trino", "date_trunc('day', coalesce({}, now()))"),
        ("spark", "coalesce({}, now() - INTERVAL 1 HOUR)"),
        ("spark", "date_trunc('day', coalesce({}, now()))"),
    ],
)
def test_a_shifted_or_rounded_clock_counts_only_while_it_stands_in(warehouse, formula):
    cells = {"used": "nullif(seen, seen)", "unused": "seen"}
    views = {n: f"SELECT {formula.format(c)} AS loaded_at FROM dead" for n, c in cells.items()}

    found = read_views(warehouse, views)

    assert (found["used"], found["unused"].year) == ("moving_clock", 2020)


def test_a_stand_in_is_found_under_a_view_that_rounds_it(on_postgres):
    views = {
        "below": "SELECT coalesce(nullif(seen, seen), now()) AS loaded_at FROM dead",
        "by_hour": "SELECT date_trunc('hour', loaded_at) AS loaded_at FROM below",
        "shifted": "SELECT loaded_at - interval '2 hours' AS loaded_at FROM by_hour",
    }

    assert read_views(on_postgres, views) == dict.fromkeys(views, "moving_clock")


def test_a_busy_table_is_not_taken_for_the_clock_that_could_stand_in(warehouse):
    just_now = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=5)
    warehouse.create("busy", "timestamp", f"{just_now:%F %T}", column="seen")
    now = CLOCKS.get(warehouse.platform, "current_timestamp")
    views = {"v": f"SELECT coalesce(seen, {now}) AS loaded_at FROM busy"}

    assert read_views(warehouse, views) == {"v": just_now}


def test_a_rules_query_cannot_give_the_clock_either(warehouse):
    warehouse.create("t", "timestamp", OLD)
    probe = Probe(query=f"SELECT {CLOCKS.get(warehouse.platform, 'current_timestamp')}")

    assert outcome(warehouse.read("t", probe, datetime.now(UTC))) == "moving_clock"


def test_postgres_shows_the_clock_behind_a_shift_a_cast_or_a_function(on_postgres):
    on_postgres.execute(
        "CREATE FUNCTION stamp() RETURNS timestamptz LANGUAGE plpgsql AS 'BEGIN RETURN now(); END'"
    )
    on_postgres.execute("""
        CREATE FUNCTION kept() RETURNS timestamptz LANGUAGE plpgsql
        AS 'DECLARE at timestamptz := now(); BEGIN RETURN at; END'
    """)
    on_postgres.execute("""
        CREATE FUNCTION later() RETURNS timestamptz LANGUAGE plpgsql
        AS 'DECLARE n int; BEGIN SELECT 1 INTO n; RETURN now(); END'
    """)
    clocks = {
        "kept": "kept()",
        "later": "later()",
        "shifted": "now() - interval '1 hour'",
        "truncated": "date_trunc('day', clock_timestamp())",
        "zoned": "now() AT TIME ZONE 'UTC'",
        "as_number": "extract(epoch FROM statement_timestamp())::bigint",
        "as_text": "to_char(localtimestamp, 'YYYY-MM-DD')",
        "called": "stamp()",
    }
    views = {name: f"SELECT {clock} AS loaded_at FROM dead" for name, clock in clocks.items()}

    assert read_views(on_postgres, views) == dict.fromkeys(views, "moving_clock")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "BEGIN IF n < 0 THEN RETURN current_date; END IF; RETURN current_date - n; END",
            "moving_clock",
        ),
        ("BEGIN SELECT 1 INTO n; RETURN transaction_timestamp(); END", "hidden_view"),
        ("BEGIN SELECT 1 INTO n WHERE day < now(); RETURN now(); END", "hidden_view"),
        ("BEGIN SELECT 1 INTO n; RETURN utc_now(); END", "hidden_view"),
        ("BEGIN /* it does not raise */ RETURN now(); END", "moving_clock"),
        ("BEGIN IF n::text <> 'raise' THEN RETURN now(); END IF; RETURN day; END", "moving_clock"),
        ("BEGIN IF n::text <> '--' THEN RETURN now(); END IF; RETURN day; END", "moving_clock"),
        ("DECLARE at timestamptz DEFAULT now(); BEGIN RETURN at; END", "hidden_view"),
        ("DECLARE at date := current_date; BEGIN RETURN at; END", "hidden_view"),
        ("BEGIN RETURN day; -- as of now (so far)\n END", "FRESH"),
        ("BEGIN RETURN day; EXCEPTION WHEN others THEN RAISE 'bad at %', now(); END", "FRESH"),
    ],
)
def test_a_postgres_function_is_a_clock_only_if_it_may_return_one(on_postgres, body, expected):
    on_postgres.execute("CREATE TABLE live AS SELECT current_date AS day, generate_series(0, 20) n")
    on_postgres.execute("CREATE FUNCTION utc_now() RETURNS timestamptz RETURN now()")
    on_postgres.execute(
        f"CREATE FUNCTION f(day date, n int) RETURNS date LANGUAGE plpgsql AS $b${body}$b$"
    )

    found = verdicts(on_postgres, {"v": "SELECT f(day, n) AS loaded_at FROM live"})

    assert found == {"v": expected}


@only_on("postgres", "duckdb", "sqlite", "mariadb")
def test_a_calendar_that_ends_with_the_present_day_shows_no_load(warehouse):
    warehouse.create("dim_date", "date", OLD[:10], f"{datetime.now(UTC) - timedelta(1):%F}")
    days = "SELECT d.at AS loaded_at FROM dim_date d {} dead ON date(seen) = d.at"
    days = days.replace("date(seen)", "seen::date") if warehouse.platform == "duckdb" else days
    joins = {"every_day": "LEFT JOIN", "days_with_data": "JOIN"}
    views = {name: f"{days.format(j)} WHERE d.at <= current_date" for name, j in joins.items()}

    found = read_views(warehouse, views)

    assert (found["every_day"], found["days_with_data"].year) == ("moving_clock", 2020)


@pytest.mark.parametrize(
    "sql",
    [
        "WITH t AS (SELECT * FROM raw.t WHERE day < now()) SELECT * FROM t",
        "WITH t AS (SELECT * FROM old UNION SELECT * FROM raw.t WHERE day < now()) SELECT * FROM t",
        "WITH RECURSIVE t(day, n) AS (SELECT day, due FROM loans "
        "UNION SELECT day, n + 1 FROM t WHERE n < now()) SELECT * FROM t",
        "SELECT day FROM dim_date RIGHT JOIN t USING (id) WHERE day < now()",
        "SELECT day FROM dim_date LEFT JOIN t USING (id) WHERE day < now() HAVING count(id) > 0",
        "SELECT day FROM calendars WHERE day < now()",
    ],
)
def test_rows_that_depend_on_data_make_no_calendar(sql):
    assert all(each.table for each in origins(sql, "postgres", "day"))


def test_postgres_shows_the_clock_in_recursion_and_in_a_functions_rows(on_postgres):
    on_postgres.execute("""
        CREATE FUNCTION rows_now() RETURNS TABLE(id int, loaded_at timestamptz)
        LANGUAGE sql AS 'SELECT 1, now()'
    """)
    views = {
        "called": "SELECT * FROM rows_now()",
        "counted": """WITH RECURSIVE days(loaded_at) AS (SELECT date '2026-01-01' UNION ALL
            SELECT loaded_at + 1 FROM days WHERE loaded_at < current_date) SELECT * FROM days""",
    }

    assert read_views(on_postgres, views) == dict.fromkeys(views, "moving_clock")


def test_duckdb_shows_the_clock_in_its_macros_and_short_forms(on_duckdb):
    on_duckdb.execute("CREATE MACRO stamp() AS now()")
    on_duckdb.execute("CREATE MACRO rows_now() AS TABLE SELECT 1 AS id, now() AS loaded_at")
    series = "generate_series(date '2026-01-01', current_date, interval 1 day)"
    views = {
        "replaced": "SELECT * REPLACE (now() AS loaded_at) FROM (SELECT seen loaded_at FROM dead)",
        "renamed": "SELECT * RENAME (n AS loaded_at) FROM (SELECT now() AS n)",
        "aliased": "SELECT now() AS n, n AS loaded_at FROM dead",
        "by_macro": "SELECT stamp() AS loaded_at FROM dead",
        "by_table_macro": "FROM rows_now()",
        "series": f"SELECT generate_series::date AS loaded_at FROM {series}",
    }

    assert read_views(on_duckdb, views) == dict.fromkeys(views, "moving_clock")


def test_a_materialized_view_keeps_the_time_of_its_refresh(on_postgres):
    on_postgres.execute("CREATE MATERIALIZED VIEW m AS SELECT now() AS loaded_at")

    [newest] = read_views(on_postgres, {"v": "SELECT * FROM m"}).values()

    assert datetime.now(UTC) - newest < timedelta(hours=1)


@only_on("mariadb", "mysql")
def test_a_moving_clock_shows_to_a_login_that_may_not_read_the_view(warehouse):
    user = warehouse.database.name
    warehouse.execute(f"CREATE USER {user}; GRANT SELECT ON {user}.* TO {user}")
    views = {
        "exact": "SELECT now(6) - INTERVAL 100 SECOND AS loaded_at FROM dead",
        "by_row": "SELECT sysdate(6) AS loaded_at FROM dead",
        "as_number": "SELECT unix_timestamp(now(3)) AS loaded_at FROM dead",
        "as_text": "SELECT CAST(now(6) AS char) AS loaded_at FROM dead",
        "still": "SELECT seen AS loaded_at FROM dead",
    }

    found = read_views(warehouse, views, url=warehouse.database.url_for(user))

    assert found == dict.fromkeys(views, "moving_clock") | {"still": utc(OLD)}


@only_on("mariadb", "mysql")
def test_a_view_that_is_closed_to_us_may_hide_a_clock_under_an_open_one(warehouse):
    user = warehouse.database.name
    warehouse.create("snapshot", "date", str(datetime.now(UTC).date()))
    warehouse.execute(f"""
        CREATE VIEW closed AS SELECT now(6) AS at; CREATE VIEW v AS SELECT at FROM closed;
        CREATE VIEW honest AS SELECT at FROM snapshot;
        CREATE USER {user}; GRANT SELECT ON snapshot TO {user};
        GRANT SELECT, SHOW VIEW ON v TO {user}; GRANT SELECT, SHOW VIEW ON honest TO {user}
    """)
    url = warehouse.database.url_for(user)

    moving, honest = warehouse.read_all(["v", "honest"], now=datetime.now(UTC), url=url)

    assert (outcome(moving), honest.may_be_the_clock) == ("moving_clock", False)


@pytest.fixture
def hidden(monkeypatch):
    """No definition can be read, on any engine."""
    monkeypatch.setattr(Lookup, "views", lambda *_: [])


def verdicts(warehouse, views, probe=None):
    for name, sql in views.items():
        warehouse.execute(f"CREATE VIEW {name} AS {sql}")
    daily, now = Expectation(parse_cadence("daily"), "a tag"), datetime.now(UTC)
    probe = probe or Probe(("loaded_at",), period=daily.length)
    judged = (judge(daily, probe, each, now) for each in warehouse.read_all(views, probe, now))
    return {name: getattr(v, "reason", v.state) for name, v in zip(views, judged, strict=True)}


@pytest.mark.usefixtures("hidden")
def test_the_rows_of_a_hidden_view_tell_a_load_from_the_clock(warehouse):
    now, day = datetime.now(UTC), timedelta(days=1)
    clock = CLOCKS.get(warehouse.platform, "current_timestamp")
    today = {
        "clickhouse": "toDate(now(), 'UTC')",
        "postgres": "(now() AT TIME ZONE 'UTC')::date",
    }.get(warehouse.platform, "current_date")
    earlier = {"sqlite": "datetime('now', '-1 hour')"}.get(
        warehouse.platform, f"{clock} - INTERVAL '1' HOUR"
    )
    loaded = (now - timedelta(hours=2)).replace(second=30, tzinfo=None)
    warehouse.create("dead", "date", "2020-03-01", "2020-03-02", column="seen")
    warehouse.create("days", "date", *(str((now - n * day).date()) for n in (1, 2)), column="seen")
    warehouse.create("once", "timestamp", f"{loaded:%F %T}", column="seen")
    warehouse.create("late", "date", str((now - 4 * day).date()), column="seen")
    # PostgreSQL traces only the views that mention a clock.
    stored = f"SELECT seen AS loaded_at, {clock} AS asked_at FROM {{}}".format
    views = {
        "present": f"SELECT {clock} AS loaded_at FROM dead",
        "earlier": f"SELECT {earlier} AS loaded_at FROM dead",
        "by_day": f"SELECT {today} AS loaded_at FROM dead",
        "mixed": f"SELECT seen AS loaded_at FROM dead UNION ALL SELECT {today} FROM dead",
        "daily": stored("days"),
        "replaced": stored("once"),
        "overdue": stored("late"),
    }

    assert list(verdicts(warehouse, views).values()) == [
        *["moving_clock", "moving_clock", "hidden_view", "hidden_view"],
        *["FRESH", "FRESH", "STALE"],
    ]


@pytest.mark.usefixtures("hidden")
def test_a_clock_shows_under_a_hidden_view_however_it_is_shifted(on_postgres, monkeypatch):
    clocks = {
        "odd": "now() - interval '1234.5 seconds'",
        "series": "now() - n * interval '1 minute'",
        "by_row": "clock_timestamp()",
    }
    select = "SELECT {} AS loaded_at FROM generate_series(0, 99) n".format

    waits = []
    counted = SimpleNamespace(sleep=lambda seconds: waits.append(seconds) or time.sleep(seconds))
    monkeypatch.setattr(hidden_views, "time", counted)

    found = verdicts(on_postgres, {name: select(clock) for name, clock in clocks.items()})

    assert (found, waits) == (dict.fromkeys(clocks, "moving_clock"), [1])


@pytest.mark.usefixtures("hidden")
@pytest.mark.parametrize("column_type", ["timestamptz", "timestamptz(0)"])
def test_a_live_stream_under_a_hidden_view_is_fresh(on_postgres, monkeypatch, column_type):
    on_postgres.create("t", column_type, OLD)
    run = Postgres.run

    def run_after_a_load(*arguments, **keywords):
        on_postgres.execute("INSERT INTO t SELECT clock_timestamp() FROM generate_series(1, 50)")
        return run(*arguments, **keywords)

    monkeypatch.setattr(Postgres, "run", run_after_a_load)

    assert verdicts(on_postgres, {"v": "SELECT at AS loaded_at, now() FROM t"}) == {"v": "FRESH"}


@pytest.mark.usefixtures("hidden")
@pytest.mark.parametrize(("clock", "found"), [("now(6)", "hidden_view"), ("curdate()", "FRESH")])
def test_a_rules_query_vouches_for_a_hidden_view_unless_it_moves(on_mariadb, clock, found):
    probe = Probe(query="SELECT max(at) FROM v")

    assert verdicts(on_mariadb, {"v": f"SELECT {clock} AS at"}, probe) == {"v": found}


@pytest.mark.parametrize(
    ("language", "clock"),
    [
        ("bigquery", "CURRENT_DATETIME()"),
        ("databricks", "now()"),
        ("redshift", "SYSDATE"),
        ("snowflake", "SYSDATE()"),
        ("trino", "localtimestamp"),
        ("tsql", "SYSUTCDATETIME()"),
        ("tsql", "GETDATE()"),
    ],
)
def test_each_warehouses_clock_is_known(language, clock):
    sql = f"CREATE VIEW v AS SELECT seen, {clock} AS loaded_at FROM dead"

    assert None in {each.table for each in origins(sql, language, "loaded_at")}
    assert None not in {each.table for each in origins(sql, language, "seen")}
