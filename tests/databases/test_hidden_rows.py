"""A table that looks overdue is not stale if a row policy or a lagging replica may hide its rows.

ClickHouse and Trino are the real engines. The others answer as their makers' documents say.
"""

from datetime import timedelta

import pytest
import sqlglot

from datahub_freshness_action.databases.counts.questions import AllRows, Counts, Filled, Matched
from datahub_freshness_action.databases.engines.clickhouse import Clickhouse
from datahub_freshness_action.databases.engines.postgres import Postgres
from datahub_freshness_action.databases.readings import Probe, Replica
from datahub_freshness_action.databases.usage import queries_sent
from datahub_freshness_action.freshness.decide.cadence import Expectation, parse_cadence
from datahub_freshness_action.freshness.decide.verdict import Unmeasured, judge
from tests.databases.test_bigquery import warehouse as on_bigquery  # noqa: F401
from tests.databases.test_compiled import translated  # noqa: F401
from tests.databases.test_trino import login
from tests.databases.translating import ClickhouseWarehouse
from tests.databases.warehouses import NOW
from tests.support.bigquery import Refusal
from tests.support.clickhouse import GUARDED, ClickhouseDatabase

OLD, NEW = "2026-02-20 08:00:00", "2026-03-02 08:00:00"
COLUMNS = {"at": "timestamp", "region": "text"}
ROWS = [[OLD, "EU"], [NEW, "US"]]
DAILY = Expectation(parse_cadence("1d"), "a test")


def conditions(warehouse, *tables, query=None, **settings):
    probe = Probe(("at",), query=query, due_at=DAILY.due_at)
    answers = warehouse.read_all(tables, probe, **settings)
    verdicts = [judge(DAILY, probe, answer, NOW) for answer in answers]
    return [v.reason if isinstance(v, Unmeasured) else type(v).__name__ for v in verdicts]


@pytest.fixture
def guarded(clickhouse):
    clickhouse.execute(f"CREATE DATABASE {GUARDED}")
    yield ClickhouseWarehouse(ClickhouseDatabase(GUARDED, clickhouse.port))
    clickhouse.execute(f"DROP DATABASE {GUARDED}")


def test_clickhouse_finds_a_policy_on_a_table_and_under_a_view_or_a_query(guarded):
    for table in ["eu", "nothing"]:
        guarded.create_rows(table, COLUMNS, ROWS)
    for table in ["everything", "plain"]:
        guarded.create_rows(table, COLUMNS, ROWS[:1])
    guarded.execute("CREATE VIEW v AS SELECT at FROM eu")
    guarded.execute("CREATE TABLE eu_log ENGINE = Log AS SELECT * FROM plain")

    assert conditions(guarded, "eu", "eu_log", "nothing", "v") == ["hidden_rows"] * 4
    assert conditions(guarded, "plain", query="SELECT max(at) FROM eu") == ["hidden_rows"]
    assert conditions(guarded, "everything", "plain") == ["Stale"] * 2


def test_a_login_that_is_said_to_see_every_row_is_believed(guarded):
    guarded.create_rows("eu", COLUMNS, ROWS)

    assert conditions(guarded, "eu", sees_every_row=True) == ["Stale"]


def test_counts_behind_a_policy_are_of_the_visible_rows_and_miss_no_key(guarded):
    for table in ["eu", "plain"]:
        guarded.create_rows(table, COLUMNS, ROWS)
    in_eu = Matched("region", guarded.urn("eu"), "region")

    def count(table, question, **settings):
        with guarded.open(**settings) as databases:
            return databases.count(guarded.urn(table), [question], NOW)[question]

    assert count("eu", Filled("region")) == Counts(1, scope="visible")
    assert count("eu", AllRows(), sees_every_row=True) == Counts(1, scope="table")
    assert count("plain", AllRows()) == Counts(2, scope="table")
    assert count("plain", in_eu).reason == "hidden_rows"


@pytest.fixture
def replicated(on_clickhouse):
    """There is no Keeper, so the table `t` is a replica that has lost touch with the others."""
    on_clickhouse.create("t", "timestamp", OLD)
    on_clickhouse.create("plain", "timestamp", OLD)
    on_clickhouse.execute(
        "DETACH TABLE t SYNC; ATTACH TABLE t AS REPLICATED; CREATE VIEW v AS SELECT at FROM t"
    )
    return on_clickhouse


def test_a_clickhouse_replica_that_has_lost_touch_proves_nothing(replicated):
    assert conditions(replicated, "t", "v", "plain") == ["replica_lag", "replica_lag", "Stale"]
    assert conditions(replicated, "plain", query="SELECT max(at) FROM v") == ["replica_lag"]


def is_behind(warehouse, table, question):
    with warehouse.open() as databases:
        return databases.count(warehouse.urn(table), [question], NOW)[question].is_behind


def test_counts_that_touch_a_lagging_clickhouse_table_are_behind(replicated):
    behind = [is_behind(replicated, table, AllRows()) for table in ("t", "v", "plain")]

    assert behind == [True, True, False]
    assert is_behind(replicated, "plain", Matched("at", replicated.urn("t"), "at"))
    assert not is_behind(replicated, "plain", Matched("at", replicated.urn("plain"), "at"))


@pytest.mark.parametrize(
    ("delay", "expected"),
    [("0", "Stale"), ("3600", "Stale"), ("864000", "replica_lag"), ("refused", "replica_lag")],
)
def test_a_clickhouse_replica_counts_once_it_is_past_the_due_time(
    replicated, monkeypatch, delay, expected
):
    state = f"(SELECT database, table, 0 is_readonly, 0 is_session_expired, {delay} absolute_delay"
    source, run = f"{state} FROM system.replicas)", Clickhouse.run

    def with_that_delay(engine, connection, sql, *limits, **options):
        return run(engine, connection, sql.replace("system.replicas", source), *limits, **options)

    monkeypatch.setattr(Clickhouse, "run", with_that_delay)

    assert conditions(replicated, "t") == [expected]


def test_a_replica_that_catches_up_just_after_the_reading_is_read_again(on_clickhouse, monkeypatch):
    on_clickhouse.create("t", "timestamptz", OLD)

    def caught_up(engine, session, selection, now):
        on_clickhouse.execute(f"INSERT INTO t (at) VALUES ({int(now.timestamp()) - 60})")
        return Replica(now)

    monkeypatch.setattr(Clickhouse, "replica_of", caught_up)

    assert conditions(on_clickhouse, "t") == ["Fresh"]


def test_trino_finds_a_filter_on_a_table_and_under_a_view_or_a_query(on_trino):
    on_trino.create_rows("eu", COLUMNS, ROWS)
    on_trino.create_rows("plain", COLUMNS, ROWS[:1])
    on_trino.execute("CREATE VIEW v SECURITY INVOKER AS SELECT at FROM eu")
    query, as_us = f"SELECT max(at) FROM {on_trino.in_a_query('eu')}", login(on_trino)

    assert conditions(on_trino, "eu", "v", "plain", **as_us) == [*["hidden_rows"] * 2, "Stale"]
    assert conditions(on_trino, "plain", query=query, **as_us) == ["hidden_rows"]
    assert conditions(on_trino, "eu") == ["Fresh"]


def test_bigquery_asks_the_readings_own_job_and_bills_nothing_more(on_bigquery):  # noqa: F811
    for table, values in {"eu": [OLD], "none": [], "plain": [OLD], "fresh": [NEW]}.items():
        on_bigquery.create(table, "timestamptz", *values)
    on_bigquery.api.guarded = {"`eu`", "`none`", "`fresh`"}
    on_bigquery.read_all(["eu", "none", "plain", "fresh"])
    billed = len(on_bigquery.api.jobs)

    found = conditions(on_bigquery, "eu", "none", "plain", "fresh")

    assert found == ["hidden_rows", "hidden_rows", "Stale", "Fresh"]
    assert (len(on_bigquery.api.jobs), on_bigquery.api.calls["jobs.get"]) == (2 * billed, 3)
    assert conditions(on_bigquery, "plain", query="SELECT max(`at`) FROM sales.`eu`") == [
        "hidden_rows"
    ]


def test_a_bigquery_job_that_may_not_be_read_leaves_the_reading(on_bigquery):  # noqa: F811
    on_bigquery.create("t", "timestamptz", OLD)
    on_bigquery.api.refusals["jobs.get"] = Refusal(403, "accessDenied", "Access Denied: Job")

    assert conditions(on_bigquery, "t") == ["Stale"]
    assert on_bigquery.api.calls["jobs.get"] == 1


def test_a_reading_that_was_fresh_is_not_stale_by_a_shorter_cadence(on_bigquery, world):  # noqa: F811
    on_bigquery.create("t", "timestamptz", world.now - timedelta(hours=5))
    on_bigquery.api.guarded = {"`t`"}
    world.database = {"platform": "bigquery", "url": on_bigquery.url, "timezone": "UTC"}
    urn = world.table(on_bigquery.urn("t"), None)
    running = world.start().settle()
    assert world.record(urn)["state"] == "FRESH"

    world.set_property(urn, "freshness.cadence", "1h")
    running.settle()
    assert world.record(urn)["reason"] == "min_interval"

    world.advance("16m")
    running.settle()
    assert world.record(urn)["reason"] == "hidden_rows"


POLICIES = {
    "snowflake": ("EXPLAIN", (1, 2, [1], "DynamicSecureView", '"EU (+ RowAccessPolicy)"')),
    "redshift": ("EXPLAIN", ("  ->  XN RLS SecureScan eu  (cost=0.00..0.14 rows=2 width=4)",)),
    "databricks": ("row_filters", ("sales", "eu")),
    "mssql": ("security_predicates", ("sales", "eu")),
}
"""What marks the question, and a row of the answer for the table `eu`."""


@pytest.fixture
def scripted(translated, monkeypatch):  # noqa: F811
    def start(platform, answers):
        """Each answer, by a mark in its question, is rows, an error or a function of the SQL."""
        warehouse = translated(platform)
        for table, value in {"eu": OLD, "plain": OLD, "fresh": NEW}.items():
            warehouse.create(table, "timestamp", value)
        execute, warehouse.asked = warehouse.execute, []

        def answering(sql):
            mark = next((mark for mark in [*answers, "sys.databases"] if mark in sql), None)
            if mark is None:
                execute(sql)
                return
            warehouse.asked.append(sql)
            sqlglot.parse(sql[sql.index("SELECT") :], warehouse.language)
            if isinstance(answer := answers.get(mark, []), Exception):
                raise answer
            warehouse.pending.rows = answer(sql) if callable(answer) else answer

        monkeypatch.setattr(warehouse, "execute", answering)
        return warehouse

    return start


@pytest.mark.parametrize("platform", POLICIES)
def test_a_warehouse_is_asked_about_overdue_tables_alone(scripted, platform):
    mark, row = POLICIES[platform]
    warehouse = scripted(platform, {mark: lambda sql: [row] if "eu" in sql else []})

    assert conditions(warehouse, "fresh") == ["Fresh"]
    assert warehouse.asked == []
    assert conditions(warehouse, "eu", "plain") == ["hidden_rows", "Stale"]


@pytest.mark.parametrize("platform", POLICIES)
def test_a_login_that_may_not_ask_keeps_its_reading(scripted, platform, caplog):
    caplog.set_level("DEBUG")
    warehouse = scripted(platform, {POLICIES[platform][0]: RuntimeError("No: cell-secret")})

    assert conditions(warehouse, "eu") == ["Stale"]
    assert warehouse.asked
    assert "cell-secret" not in caplog.text


def test_a_question_that_times_out_gives_no_verdict_and_is_counted(scripted):
    warehouse = scripted("snowflake", {"EXPLAIN": RuntimeError("statement or warehouse timeout")})
    before = queries_sent().get(label := warehouse.config().label, 0)

    assert conditions(warehouse, "eu", "fresh") == ["timeout", "Fresh"]
    assert queries_sent()[label] - before == len(warehouse.sent) + 1


@pytest.mark.parametrize("platform", ["databricks", "mssql"])
@pytest.mark.parametrize(("schema", "expected"), [("sales", "hidden_rows"), ("other", "Stale")])
def test_a_policy_is_found_by_name_under_the_views_of_a_query(scripted, platform, schema, expected):
    view = ("sales", "plain", "CREATE VIEW plain AS SELECT * FROM eu", 0)
    warehouse = scripted(platform, {POLICIES[platform][0]: [(schema, "eu")], "VIEW_DEF": [view]})
    query = f"SELECT max({warehouse.config().chosen_engine.quote_name('at')}) FROM sales.plain"

    assert conditions(warehouse, "plain", query=query) == [expected]


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ([(0,)], "Stale"),
        ([(3_600,)], "Stale"),
        ([(864_000,)], "replica_lag"),
        ([(None,)], "replica_lag"),
        ([], "replica_lag"),
        (RuntimeError("VIEW SERVER STATE permission was denied"), "replica_lag"),
    ],
)
def test_a_sql_server_secondary_counts_once_it_is_past_the_due_time(scripted, state, expected):
    answers = {"sys.databases": [(1,)], "dm_hadr": state, "security_predicates": []}

    assert conditions(scripted("mssql", answers), "plain", "fresh") == [expected, "Fresh"]


@pytest.mark.parametrize(("state", "expected"), [([(5,)], False), ([(3_600,)], True), ([], True)])
def test_counts_on_a_sql_server_secondary_are_behind_after_a_minute(scripted, state, expected):
    answers = {"sys.databases": [(1,)], "dm_hadr": state, "security_predicates": []}

    assert is_behind(scripted("mssql", answers), "plain", AllRows()) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("      policies: by_region", "hidden_rows"),
        ("│ policies: row-level security enabled, no policies applied.", "hidden_rows"),
        ("      policies: exempt for role", "Stale"),
        ("      table: policies@policies_pkey", "Stale"),
    ],
)
def test_cockroachdb_names_its_policies_in_a_plan(on_postgres, monkeypatch, line, expected):
    on_postgres.platform, run = "cockroachdb", Postgres.run
    on_postgres.create("t", "timestamp", OLD)

    def with_that_line(engine, connection, sql, *limits, **options):
        yield from run(engine, connection, sql, *limits, **options)
        yield from [(line,)] if sql.startswith("EXPLAIN (VERBOSE)") else []

    monkeypatch.setattr(Postgres, "run", with_that_line)

    assert conditions(on_postgres, "t") == [expected]
