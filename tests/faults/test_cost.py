"""The limits on cost, as the database server sees them, and what `doctor` expects."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from datahub_freshness_action.databases import Databases
from datahub_freshness_action.databases.readings import Probe
from datahub_freshness_action.databases.usage import queries_sent
from tests.databases.warehouses import NOW, PostgresWarehouse, outcome, utc
from tests.support.processes import ROOT, batched, eventually, kafka_source, start_pipeline
from tests.support.world import World

LOADED = "2026-03-01 08:00:00"
SLOW = Probe(query=f"SELECT timestamp '{LOADED}' FROM pg_sleep(0.4)")


def most_at_once(warehouse, databases, probes):
    """How many of our queries the server ever showed as running together."""
    running = (
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE application_name = 'datahub-freshness' AND wait_event = 'PgSleep'"
    )
    counts = []
    with ThreadPoolExecutor() as pool, warehouse.database.connect() as observer:
        answers = pool.submit(databases.measure, probes, NOW)
        eventually(lambda: counts.append(*observer.execute(running).fetchone()) or answers.done())
    assert set(map(outcome, answers.result().values())) == {utc(LOADED)}
    return max(counts)


def slow_tables(warehouse, count):
    for number in range(count):
        warehouse.create(f"t{number}", "timestamp")
    return {warehouse.urn(f"t{number}"): SLOW for number in range(count)}


@pytest.mark.parametrize(("limit", "tables", "expected"), [(1, 3, 1), (None, 20, 2), (3, 12, 3)])
def test_slow_tables_are_read_side_by_side_up_to_the_limit(postgres, limit, tables, expected):
    warehouse = PostgresWarehouse(postgres)
    probes = slow_tables(warehouse, tables)

    with warehouse.open(max_concurrent_queries=limit) as databases:
        assert most_at_once(warehouse, databases, probes) == expected


def test_a_few_tables_share_one_statement_by_default(postgres):
    warehouse, tables = PostgresWarehouse(postgres), [f"t{number}" for number in range(10)]
    for table in tables:
        warehouse.create(table, "timestamp", LOADED)
    before = sum(queries_sent().values())

    answers = warehouse.read_all(tables, connect_timeout="1m")

    assert set(map(outcome, answers)) == {utc(LOADED)}
    assert sum(queries_sent().values()) - before == len(["the lookup", "the readings"])


def test_the_databases_of_a_whole_server_share_one_limit(postgres_server):
    with ExitStack() as stack:
        probes = {}
        for _ in range(3):
            warehouse = PostgresWarehouse(stack.enter_context(postgres_server.temporary_database()))
            probes |= slow_tables(warehouse, 2)
        url = warehouse.url.rpartition("/")[0]
        entry = warehouse.config(url=url, database="*", max_concurrent_queries=2)

        with closing(Databases([entry])) as databases:
            assert most_at_once(warehouse, databases, probes) == 2


def test_a_server_that_allows_fewer_connections_is_still_read_in_full(postgres):
    warehouse, user = PostgresWarehouse(postgres), postgres.name
    probes = slow_tables(warehouse, 3)
    warehouse.execute(f"CREATE USER {user} PASSWORD 'only-one' CONNECTION LIMIT 1")
    url = postgres.url_for(user, "only-one")

    with warehouse.open(url=url, max_concurrent_queries=3) as databases:
        assert most_at_once(warehouse, databases, probes) == 1


def test_an_event_inside_the_interval_costs_one_reading_even_across_a_kill(
    kafka_hub, postgres, tmp_path
):
    warehouse = PostgresWarehouse(postgres)
    warehouse.create("loads", "timestamptz")
    # A read-only transaction cannot count, but it can write to the server's log.
    warehouse.execute(f"""
        INSERT INTO loads VALUES (now() - interval '1h');
        CREATE FUNCTION newest() RETURNS timestamptz LANGUAGE plpgsql AS $$ BEGIN
            RAISE LOG 'read {postgres.name} at %', extract(epoch FROM now());
            RETURN (SELECT max(at) FROM loads);
        END $$
    """)

    def readings():
        [(log,)] = warehouse.execute("SELECT pg_read_file('../log')")
        marker = f"LOG:  read {postgres.name} at "
        return [float(line.split(marker)[1]) for line in log.splitlines() if marker in line]

    with closing(World(kafka_hub, tmp_path)) as world:
        urn = world.table(warehouse.urn("loads"), None)
        entry = {"platform": "postgres", "url": postgres.url, "timezone": "UTC"}
        pipeline = world.pipeline(
            databases=[entry | {"min_interval": "20s"}],
            rules=[{"match": "*", "query": "SELECT newest()"}],
        ) | {"source": batched(kafka_source(kafka_hub.kafka))}

        with start_pipeline(pipeline, tmp_path) as process:
            process.wait_until(lambda: world.record(urn).get("state") == "FRESH")
            warehouse.execute("INSERT INTO loads VALUES (now())")
            for _ in range(20):
                world.advance("1s")
                world.report_write(urn)
            process.wait_until(lambda: kafka_hub.kafka.lag("freshness") == 0)
        with start_pipeline(pipeline, tmp_path) as process:
            process.wait_until(lambda: world.record(urn)["gap_seconds"] < 3600)

    first, second = readings()
    # The interval runs from just before the first connection was made.
    assert second - first > 15


def test_doctor_estimates_the_days_readings_and_warns_of_both_limits(world):
    world.table("daily")
    world.table("hourly", tags=["hourly_refresh"])
    world.table("minutely")
    world.set_property("minutely", "freshness.cadence", "1m")
    world.table("undeclared", tags=[])

    def doctor(**limits):
        return " ".join(world.run("doctor", databases=[world.database | limits]).output.split())

    free, limited = doctor(), doctor(min_interval="15m", daily_budget=120)

    assert "1,465 readings a day of 3 tables, and 1,560 if all were stale" in free
    assert "daily_budget" not in free
    assert "min_interval" not in free
    assert "121 readings a day of 3 tables, and 216 if all were stale" in limited
    assert "more than its `daily_budget` of 120" in limited
    assert "minutely is shorter than its `min_interval` of 15m" in limited


def sent_by(world, command, *arguments, **limits):
    before = sum(queries_sent().values())
    result = world.run(command, *arguments, databases=[world.database | limits])
    return sum(queries_sent().values()) - before, " ".join(result.output.split())


@pytest.mark.parametrize("command", [["doctor"], ["suggest"], ["scan"], ["explain", "*.declared"]])
def test_under_a_budget_of_nothing_no_command_sends_a_query(world, command):
    world.table("declared")
    world.table("undeclared", tags=[])

    sent, output = sent_by(world, *command, daily_budget=0)

    assert sent == 0
    assert "`daily_budget`" in output
    assert sent_by(world, *command)[0] > 0


@pytest.mark.parametrize("command", ["doctor", "suggest"])
def test_what_the_monitor_has_spent_is_not_spent_again(world, command):
    world.table("declared")
    world.table("undeclared", tags=[])
    world.scan(write=True, databases=[world.database | {"daily_budget": 1}])

    sent, output = sent_by(world, command, daily_budget=1)

    assert sent == 0
    assert "is spent" in output


def test_a_history_costs_three_readings_and_leaves_half_the_budget_to_verdicts(world):
    for name in "abc":
        world.table(name, tags=[])

    sent, output = sent_by(world, "suggest", daily_budget=8)

    assert sent <= 8
    named = dict(re.findall(r"No rule \((\w+)\): (.*?) #", output))
    assert {reason: names.count("sqlite:") for reason, names in named.items()} == {
        "thin_history": 1,
        "over_budget": 2,
    }


def test_a_caller_that_goes_round_a_budget_of_nothing_gets_no_connection(postgres):
    assert outcome(PostgresWarehouse(postgres).read("t", daily_budget=0)) == "over_budget"


def test_only_the_budgets_reach_for_a_database():
    package = ROOT / "datahub_freshness_action"
    reaching = re.compile(
        r"databases\.(measure|start|count|column_types)\b"
        r"|databases\.(session|database|server) import"
        r"|databases\.checks import .*check_connection"
    )

    assert {
        str(path.relative_to(package))
        for path in package.rglob("*.py")
        if not path.is_relative_to(package / "databases")
        and reaching.search(path.read_text(encoding="utf-8"))
    } == {"freshness/measure/limits.py", "freshness/measure/counting.py"}
