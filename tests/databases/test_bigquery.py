"""BigQuery, through Google's real client, against a stand-in for its API."""

from contextlib import closing
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from datahub_freshness_action.common.threads import in_background
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.databases.readings import Probe
from tests.databases import test_compiled as suite
from tests.databases.warehouses import NOW, Warehouse, identifier, outcome, utc
from tests.support.bigquery import BigQueryApi, Refusal, point_the_client_at
from tests.support.proxies import Line

LOADED = suite.LOADED
AT = Probe(("at",))
test_each_kind_of_search = suite.test_each_kind_of_search_finds_the_newest_time_that_is_not_future
test_a_filter_and_the_nth_row = suite.test_a_filter_and_the_nth_newest_row_are_understood
test_a_history_is_read = suite.test_a_history_is_read_in_the_warehouses_own_sql
test_a_short_load_is_found = suite.test_a_short_load_is_found


class BigQueryWarehouse(Warehouse):
    platform = "bigquery"
    prefix = "shop.sales"
    url = "bigquery://shop"

    def __init__(self, api):
        self.api, self.execute = api, api.duck.execute
        self.execute("CREATE SCHEMA sales; USE sales")


@pytest.fixture
def warehouse(monkeypatch):
    with closing(BigQueryApi()) as api:
        point_the_client_at(api.url, monkeypatch)
        yield BigQueryWarehouse(api)


def read_again(warehouse, databases, table="t", probe=AT, now=NOW):
    return outcome(*databases.measure({warehouse.urn(table): probe}, now).values())


def test_a_second_reading_of_200_tables_looks_nothing_up_and_the_first_bills_no_lookup(warehouse):
    tables = [f"t{number}" for number in range(200)]
    for table in tables:
        warehouse.create(table, "timestamptz", LOADED)
    probes = dict.fromkeys(map(warehouse.urn, tables), AT)

    with warehouse.open() as databases:
        for _ in range(2):
            assert set(map(outcome, databases.measure(probes, NOW).values())) == {utc(LOADED)}

    assert warehouse.api.calls == {"tables.get": 200, "jobs.query": 400}
    assert all(job["query"].startswith("SELECT (SELECT max(") for job in warehouse.api.jobs)


def test_no_request_spans_two_datasets_or_names_a_location(warehouse):
    warehouse.create("t", "timestamptz", LOADED)
    warehouse.execute("CREATE SCHEMA tokyo; CREATE TABLE tokyo.t AS FROM sales.t")
    urns = [dataset_urn("bigquery", f"shop.{dataset}.t") for dataset in ("sales", "tokyo")]

    with warehouse.open() as databases:
        answers = databases.measure(dict.fromkeys(urns, AT), NOW)

    assert list(map(outcome, answers.values())) == [utc(LOADED)] * 2
    assert [job["query"].count("FROM") for job in warehouse.api.jobs] == [1, 1]
    assert not any(job.get("location") for job in warehouse.api.jobs)


@pytest.mark.parametrize(
    "change",
    [
        'ALTER TABLE t RENAME "at" TO loaded_at',
        f"CREATE OR REPLACE TABLE t AS SELECT '{LOADED}' AS loaded_at",
    ],
)
def test_a_table_that_has_changed_is_looked_up_again_in_the_same_reading(warehouse, change):
    warehouse.create("t", "timestamptz", LOADED)

    with warehouse.open() as databases:
        read_again(warehouse, databases, probe=Probe())
        warehouse.execute(change)

        assert read_again(warehouse, databases, probe=Probe()) == utc(LOADED)


def test_a_table_that_was_missing_is_found_as_soon_as_it_is_there(warehouse):
    warehouse.create("other", "date")

    with warehouse.open() as databases:
        assert read_again(warehouse, databases) == "missing_table"
        warehouse.create("t", "timestamptz", LOADED)

        assert read_again(warehouse, databases) == utc(LOADED)


def test_what_was_looked_up_is_not_kept_for_ever(warehouse):
    warehouse.create("t", "timestamptz", "2026-01-01")

    with warehouse.open() as databases:
        read_again(warehouse, databases, probe=Probe())
        warehouse.execute(f"ALTER TABLE t ADD loaded_at timestamptz DEFAULT '{LOADED}'")

        later = NOW + timedelta(days=7)
        assert read_again(warehouse, databases, probe=Probe(), now=later) == utc(LOADED)


def test_an_event_on_its_schema_has_the_action_look_a_table_up_again(warehouse, world):
    warehouse.create("t", "timestamptz", world.now - timedelta(days=9))
    world.database = {"platform": "bigquery", "url": warehouse.url, "timezone": "UTC"}
    world.database["min_interval"] = "0s"
    urn = world.table(warehouse.urn("t"), None)
    running = world.start().settle()
    warehouse.execute(f"ALTER TABLE t ADD loaded_at timestamptz DEFAULT '{world.now}'")
    world.report_write(urn)
    running.settle()
    assert world.record(urn)["state"] == "STALE"

    world.hub.put(urn, "subTypes", {"typeNames": ["Table", "Sharded Table"]})
    running.settle()

    assert world.record(urn)["state"] == "FRESH"


@pytest.mark.parametrize(
    ("stored", "name"),
    [("events_", "events"), ("events_", "events_yyyymmdd"), ("Events", "events"), ("", "sales")],
)
def test_shards_are_read_as_the_one_dataset_that_the_connector_makes(warehouse, stored, name):
    warehouse.create(f"{stored}20260228", "timestamptz", "2026-02-28")
    warehouse.create("events_intraday_20260302", "timestamptz", "2026-03-02")

    with warehouse.open() as databases:
        assert read_again(warehouse, databases, name) == utc("2026-02-28")
        warehouse.create(f"{stored}20260301", "timestamptz", LOADED)
        warehouse.create(f"{stored}20260302", "timestamptz")

        assert read_again(warehouse, databases, name) == utc(LOADED)


def test_a_lower_cased_urn_finds_its_dataset_and_table(warehouse):
    warehouse.execute("""CREATE SCHEMA "Crm"; USE "Crm" """)
    warehouse.create("Orders", "timestamptz", LOADED)
    warehouse.prefix = "shop.crm"

    assert outcome(warehouse.read("orders")) == utc(LOADED)


@pytest.mark.parametrize("prefix", ["shop.sales", "eu.shop.sales"])
def test_a_platform_instance_need_not_be_in_the_urn(warehouse, prefix):
    warehouse.create("t", "timestamptz", LOADED)
    warehouse.prefix = prefix

    assert outcome(warehouse.read("t", platform_instance="eu")) == utc(LOADED)


def test_a_view_of_the_clock_is_found_without_a_billed_lookup(warehouse):
    warehouse.execute(f"""CREATE VIEW v AS SELECT timestamptz '{NOW}' AS "at" """)
    warehouse.api.views["v"] = "SELECT CURRENT_TIMESTAMP() AS `at`"

    assert outcome(warehouse.read("v")) == "moving_clock"
    assert warehouse.api.calls["jobs.query"] == 1


def test_any_name_is_only_a_name(warehouse):
    names = ["select", "a b", "a-b", "Été"]
    for name in names:
        warehouse.create(name, "timestamp", LOADED, column=f"{name} 100%")

    answers = warehouse.read_all([*names, "../t", "t?x=1", "a\0"], Probe())

    assert list(map(outcome, answers)) == [utc(LOADED)] * 4 + ["missing_table"] * 3
    assert warehouse.api.calls["tables.get"] == 4


def test_a_backtick_cannot_end_a_name(warehouse):
    warehouse.execute("CREATE TABLE t (" + identifier("a\\`b") + " timestamp)")

    warehouse.read("t", Probe())

    assert warehouse.api.jobs[0]["query"] == r"SELECT (SELECT max(`a\\\`b`) FROM `sales`.`t`)"


@pytest.mark.parametrize(
    ("settings", "limit"), [({}, 2**30), ({"maximum_bytes_billed": "5GB"}, 5 * 10**9)]
)
def test_a_job_has_its_limits_and_its_label(warehouse, settings, limit):
    warehouse.create("t", "timestamp", LOADED)

    warehouse.read("t", statement_timeout="7s", **settings)

    [job] = warehouse.api.jobs
    assert (job["maximumBytesBilled"], job["jobTimeoutMs"]) == (str(limit), "7000")
    assert job["labels"] == {"application": "datahub-freshness"}


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Query exceeded limit for bytes billed: 1000000.", "too_costly"),
        ("Cannot query over table 't' without a filter over column(s)", "filter_required"),
    ],
)
def test_a_query_that_is_refused_for_its_cost_points_to_filter(warehouse, message, reason):
    warehouse.create("t", "timestamp", LOADED)
    warehouse.api.refusals["jobs.query"] = Refusal(400, "invalidQuery", message)

    answer = warehouse.read("t")

    assert (answer.reason, "`filter`" in answer.detail) == (reason, True)


@pytest.mark.parametrize(
    ("call", "refusal", "expected"),
    [
        ("*", Refusal(404, "notFound", "Not found: Project shop"), {"tables.get": 1}),
        (
            "jobs.query",
            Refusal(403, "accessDenied", "User does not have bigquery.jobs.create permission"),
            {"tables.get": 200, "jobs.query": 1},
        ),
        (
            "jobs.query",
            Refusal(400, "invalid", "Something that nobody has seen before"),
            {"tables.get": 200, "jobs.query": 2},
        ),
        (
            "jobs.query",
            Refusal(403, "policyViolation", "VPC Service Controls: Request is prohibited"),
            {"tables.get": 200, "jobs.query": 2},
        ),
        (
            "*",
            Refusal(400, "invalid", "Something that nobody has seen before"),
            {"tables.get": 1, "jobs.query": 1},
        ),
    ],
)
def test_a_fault_of_the_whole_project_is_not_met_for_each_table(warehouse, call, refusal, expected):
    tables = [f"t{number}" for number in range(200)]
    warehouse.execute("; ".join(f'CREATE TABLE {table} ("at" date)' for table in tables))
    warehouse.api.refusals[call] = refusal

    answers = warehouse.read_all(tables, max_concurrent_queries=1)

    assert all(answer.whole_database for answer in answers)
    assert warehouse.api.calls == expected


def test_a_view_of_a_project_that_is_gone_fails_alone(warehouse):
    for table in "vt":
        warehouse.create(table, "timestamptz", LOADED)
    warehouse.api.refusals["`v`"] = Refusal(404, "notFound", "Not found: Project other")

    assert list(map(outcome, warehouse.read_all("vt"))) == ["query_failed", utc(LOADED)]


def test_a_job_that_outlives_its_timeout_fails_alone(warehouse):
    for table in "st":
        warehouse.create(table, "timestamptz", LOADED)
    warehouse.api.endless = "`s`"

    answers = warehouse.read_all("st", statement_timeout="3s", max_concurrent_queries=1)

    assert list(map(outcome, answers)) == ["timeout", utc(LOADED)]


@pytest.mark.parametrize("probe", [AT, Probe(clock="table_metadata")])
def test_a_known_table_that_is_dropped_is_missing(warehouse, probe):
    warehouse.create("t", "timestamptz", LOADED)
    warehouse.execute(
        "CREATE TABLE __TABLES__ AS SELECT 't' AS table_id, 1 AS type, "
        f"epoch_ms(timestamp '{LOADED}') AS last_modified_time"
    )

    with warehouse.open() as databases:
        assert read_again(warehouse, databases, probe=probe) == utc(LOADED)
        warehouse.execute("DROP TABLE t; DELETE FROM __TABLES__")

        assert read_again(warehouse, databases, probe=probe) == "missing_table"


def test_a_known_table_that_became_a_view_of_the_clock_does_not_pass_for_fresh(warehouse):
    warehouse.create("t", "timestamptz", LOADED)
    later = NOW + timedelta(hours=1)

    with warehouse.open() as databases:
        read_again(warehouse, databases)
        warehouse.execute(f"""DROP TABLE t; CREATE VIEW t AS SELECT timestamptz '{later}' "at" """)
        warehouse.api.views["t"] = "SELECT CURRENT_TIMESTAMP() AS `at`"

        assert read_again(warehouse, databases, now=later) == "moving_clock"


def test_a_lookup_that_was_made_while_the_clock_was_ahead_is_not_kept(warehouse):
    warehouse.create("t", "timestamptz", LOADED)

    with warehouse.open() as databases:
        for now in (NOW + timedelta(days=30), NOW, NOW):
            read_again(warehouse, databases, now=now)

    assert warehouse.api.calls["tables.get"] == 2


def test_a_busy_table_is_looked_up_at_each_reading_and_never_read_twice(warehouse):
    warehouse.create("t", "timestamptz")

    with warehouse.open() as databases:
        for now in (NOW + timedelta(minutes=minutes) for minutes in (0, 30, 60, 90)):
            warehouse.execute(f"INSERT INTO t VALUES ('{now}')")
            assert read_again(warehouse, databases, now=now) == now

    assert warehouse.api.calls == {"tables.get": 4, "jobs.query": 4}


def test_an_api_that_goes_silent_after_a_good_reading_is_waited_for_once(warehouse, monkeypatch):
    tables = [f"t{number}" for number in range(20)]
    for table in tables:
        warehouse.create(table, "timestamptz", LOADED)
    probes = dict.fromkeys(map(warehouse.urn, tables), AT)

    with closing(Line(urlsplit(warehouse.api.url).port)) as line:
        point_the_client_at(f"http://127.0.0.1:{line.port}", monkeypatch)
        with warehouse.open(statement_timeout="3s") as databases:
            assert set(map(outcome, databases.measure(probes, NOW).values())) == {utc(LOADED)}
            # Requests that arrive after the thaw must not be in DuckDB when the process exits.
            warehouse.api.refusals["*"] = Refusal(400, "invalid", "Too late")
            with line.frozen():
                answers = in_background(lambda: databases.measure(probes, NOW), "test").result(20)

    assert set(map(outcome, answers.values())) == {"unreachable"}


def test_a_table_that_becomes_a_view_of_the_clock_is_not_fresh_even_for_a_moment(warehouse):
    warehouse.create("t", "timestamptz", LOADED)

    with warehouse.open() as databases:
        read_again(warehouse, databases)
        warehouse.execute(f"""DROP TABLE t; CREATE VIEW t AS SELECT timestamptz '{NOW}' AS "at" """)
        warehouse.api.views["t"] = "SELECT CURRENT_TIMESTAMP() AS `at`"

        assert read_again(warehouse, databases) == "moving_clock"


@pytest.mark.parametrize("behind", [timedelta(hours=1), timedelta(days=1)])
def test_a_table_that_becomes_a_view_of_a_clock_set_back_is_not_fresh_either(warehouse, behind):
    warehouse.create("t", "timestamptz", LOADED)

    with warehouse.open() as databases:
        read_again(warehouse, databases)
        value = f"timestamptz '{NOW - behind}'"
        warehouse.execute(f'DROP TABLE t; CREATE VIEW t AS SELECT {value} AS "at"')
        warehouse.api.views["t"] = "SELECT CURRENT_TIMESTAMP() - INTERVAL 1 HOUR AS `at`"

        assert read_again(warehouse, databases) == "moving_clock"
