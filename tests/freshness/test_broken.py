"""A table that was measured and can no longer be stays on the list to fix."""

from datetime import timedelta

import pytest

from datahub_freshness_action.common.urns import dataset_urn
from tests.support.world import STAMP

FAULTS = {
    "empty_table": ["DELETE FROM orders"],
    "missing_table": ["ALTER TABLE orders RENAME TO orders_old"],
    "all_null": ["UPDATE orders SET loaded_at = NULL"],
    "no_column": ["ALTER TABLE orders ADD n", "ALTER TABLE orders DROP loaded_at"],
}


def apply(world, fault):
    for statement in FAULTS[fault]:
        world.sql(statement)


def wipe(world, name):
    world.hub.put(world.urn(name), "structuredProperties", {"properties": []})


def causes(report, world, name):
    return report["findings"][world.urn(name)]["causes"]


@pytest.mark.parametrize("age", ["1h", "5d"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_measured_table_that_fails_is_broken_and_a_cause(world, fault, age):
    orders = world.table("orders", age)
    world.table("report", upstreams=["orders"])
    world.scan(write=True)

    apply(world, fault)

    for report in (world.scan(), world.scan(write=True), world.scan(), world.status()):
        finding = report["findings"][orders]
        assert (finding["state"], finding["reason"]) == ("UNMEASURED", fault)
        assert (finding["role"], finding["data_time"], finding["due_at"]) == ("broken", None, None)
        assert (report["to_fix"], report["exit_code"]) == ([orders], 1)
        assert causes(report, world, "report") == [orders]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_table_that_was_never_measured_is_not_broken(world, fault):
    world.table("orders")
    world.table("report", upstreams=["orders"])
    apply(world, fault)

    world.scan(write=True)
    report = world.scan(write=True)

    assert (report["to_fix"], report["exit_code"], causes(report, world, "report")) == ([], 3, [])


def test_losing_our_grant_breaks_a_table(world, postgres_server):
    with postgres_server.temporary_database("grants") as database:
        database.execute("""
            CREATE TABLE orders AS SELECT now() AS loaded_at;
            CREATE ROLE broken_reader LOGIN PASSWORD 'reader-pw';
            GRANT SELECT ON orders TO broken_reader
        """)
        url = f"postgresql://broken_reader:reader-pw@{database.url.rpartition('@')[2]}"
        world.database = {"platform": "postgres", "url": url, "timezone": "UTC"}
        orders = world.table(dataset_urn("postgres", "grants.public.orders"), None)
        assert world.scan(write=True)["exit_code"] == 0

        database.execute("REVOKE SELECT ON orders FROM broken_reader")
        report = world.scan(write=True)

        assert (report["findings"][orders]["reason"], report["to_fix"]) == ("denied", [orders])
        world.close()


def test_a_load_mends_it_and_a_second_scan_writes_nothing(world):
    world.table("orders")
    world.table("report", upstreams=["orders"])
    world.scan(write=True)
    apply(world, "empty_table")
    world.scan(write=True)
    changes = len(world.hub.changes)
    world.advance("10m")
    world.scan(write=True)
    assert len(world.hub.changes) == changes

    world.load("orders")

    assert world.scan(write=True)["exit_code"] == world.status()["exit_code"] == 0
    assert "causes" not in world.record("report")


def test_an_outage_breaks_no_fresh_table_and_hides_no_later_fault(world):
    orders = world.table("orders")
    world.scan(write=True)
    away = world.path.rename(world.path.with_suffix(".away"))
    assert world.scan(write=True)["to_fix"] == []

    away.rename(world.path)
    apply(world, "empty_table")

    assert world.scan(write=True)["to_fix"] == [orders]


def test_an_outage_keeps_a_stale_cause_on_the_list_without_its_echoes(world):
    orders = world.table("orders", "5d")
    world.table("staging", "5d", upstreams=["orders"])
    world.scan(write=True)
    world.path.unlink()

    for report in (world.scan(write=True), world.status()):
        assert (report["to_fix"], report["exit_code"]) == ([orders], 1)
        assert causes(report, world, "staging") == [orders]


def test_a_view_that_fails_with_its_table_is_not_listed_too(world):
    orders = world.table("orders")
    world.sql("CREATE VIEW recent AS SELECT * FROM orders")
    world.view("recent", "orders")
    world.set_tags("recent", "daily_refresh")
    world.scan(write=True)

    apply(world, "empty_table")

    assert world.scan(write=True)["to_fix"] == world.status()["to_fix"] == [orders]


def test_a_child_that_goes_stale_echoes_its_broken_parent(world):
    orders = world.table("orders")
    report = world.table("report", upstreams=["orders"])
    world.scan(write=True)
    apply(world, "empty_table")
    world.advance("3d")

    scanned = world.scan(write=True)

    assert (scanned["findings"][report]["role"], scanned["to_fix"]) == ("echo", [orders])


def test_wiping_every_record_forgets_nothing(world):
    orders = world.table("orders", "5d")
    world.table("report", upstreams=["orders"])
    world.scan(write=True)

    apply(world, "empty_table")
    wipe(world, "orders")
    wipe(world, "report")

    for report in (world.status(), world.scan(write=True)):
        assert (report["to_fix"], causes(report, world, "report")) == ([orders], [orders])


def test_a_stale_table_without_its_cadence_is_a_cause_until_it_loads(world):
    orders = world.table("orders", "5d")
    world.table("report", upstreams=["orders"])
    running = world.start().settle()

    world.set_tags("orders")
    running.settle()
    assert (world.record("orders")["reason"], world.record("orders")["role"]) == (
        "no_cadence",
        "broken",
    )
    assert world.record("report")["causes"] == [orders]

    world.load("orders")
    world.advance("1h")
    running.settle()
    assert "role" not in world.record("orders")
    assert "causes" not in world.record("report")


def test_a_fresh_table_may_give_up_its_cadence(world):
    world.table("orders")
    world.scan(write=True)
    world.set_tags("orders")
    world.advance("5d")

    assert world.scan(write=True)["to_fix"] == []


def test_wiping_the_property_that_names_its_clock_does_not_make_a_stale_table_fresh(world):
    orders = world.table("orders")
    world.sql("ALTER TABLE orders ADD placed TEXT DEFAULT '2020-01-01 00:00:00'")
    world.set_property("orders", "freshness.column", "placed")
    world.advance("1h")
    assert world.scan(write=True)["findings"][orders]["state"] == "STALE"

    wipe(world, "orders")
    assert world.scan(write=True)["findings"][orders]["role"] == "broken"

    rules = [{"match": "*", "column": "loaded_at"}]
    assert world.scan(write=True, rules=rules)["findings"][orders]["state"] == "FRESH"


@pytest.mark.parametrize(("name", "value"), [("column", "seen"), ("timezone", "Pacific/Honolulu")])
def test_another_clock_in_the_catalog_clears_bad_news_only_with_a_load(world, name, value):
    orders = world.table("orders")
    world.sql("ALTER TABLE orders ADD seen TEXT")

    def load(ago, seen_ago):
        times = (world.now - timedelta(hours=each) for each in (ago, seen_ago))
        world.sql("UPDATE orders SET loaded_at = ?, seen = ?", *(f"{t:%F %T}" for t in times))

    load(35, 2)
    assert world.scan(write=True)["findings"][orders]["state"] == "STALE"

    world.set_property("orders", f"freshness.{name}", value)
    finding = world.scan(write=True)["findings"][orders]
    assert (finding["reason"], finding["role"]) == ("changed_clock", "broken")

    world.advance("1h")
    load(10, 0)
    assert world.scan(write=True)["findings"][orders]["state"] == "FRESH"


def test_a_renamed_column_can_be_named_in_the_catalog_while_its_data_is_fresh(world):
    orders = world.table("orders", "2h")
    world.scan(write=True)
    world.sql("ALTER TABLE orders RENAME loaded_at TO arrival")
    world.sql("ALTER TABLE orders ADD departure TIMESTAMP")
    assert world.scan(write=True)["findings"][orders]["role"] == "broken"

    world.set_property("orders", "freshness.column", "arrival")

    assert world.scan(write=True)["findings"][orders]["state"] == "FRESH"


def test_losing_its_clock_does_not_make_a_stale_table_fresh_by_another_column(world):
    orders = world.table("orders", "5d")
    world.sql("ALTER TABLE orders ADD updated_at TEXT")
    world.sql("UPDATE orders SET updated_at = ?", world.now.isoformat())
    world.advance("1h")
    assert world.scan(write=True)["findings"][orders]["state"] == "STALE"

    world.sql("ALTER TABLE orders DROP loaded_at")
    assert world.scan(write=True)["findings"][orders]["role"] == "broken"

    world.advance("1h")
    world.sql("UPDATE orders SET updated_at = ?", world.now.isoformat())
    assert world.scan(write=True)["findings"][orders]["state"] == "FRESH"


CUTS = {
    "edge": lambda world: world.set_upstreams("staging"),
    "soft": lambda world: world.hub.put(world.urn("orders"), "status", {"removed": True}),
    "hard": lambda world: world.hub.hard_delete(world.urn("orders")),
}


@pytest.mark.parametrize("cut", CUTS)
def test_a_cause_that_is_cut_off_counts_until_the_child_has_loaded_again(world, cut):
    orders = world.table("orders", "5d")
    world.table("staging", "3h", upstreams=["orders"])
    world.table("report", "3h", upstreams=["staging"])
    running = world.start().settle()
    world.load("staging", "2h")  # Unannounced, and still made from the stale rows.

    CUTS[cut](world)
    running.settle()
    world.advance("2m")
    world.load("report")
    world.scan(write=True)
    assert world.record("staging")["causes"] == world.record("report")["causes"] == [orders]
    assert world.status(world.urn("staging"))["exit_code"] == 1

    world.load("staging")
    world.report_write("staging")
    running.settle()
    assert not {"causes"} & {*world.record("staging"), *world.record("report")}


def test_a_view_that_is_pointed_elsewhere_holds_up_nothing_for_ever(world):
    orders = world.table("orders", "5d")
    world.table("orders_v2", "1h")
    world.view("current", "orders")
    world.table("report", "1h", upstreams=["current"])
    world.scan(write=True)

    world.set_upstreams("current", "orders_v2")
    world.scan(write=True)
    assert world.record("current")["causes"] == world.record("report")["causes"] == [orders]

    world.advance("1h")
    world.load("orders_v2")
    world.load("report")
    world.scan(write=True)
    assert not {"causes"} & {*world.record("current"), *world.record("report")}


@pytest.mark.parametrize("command", ["scan", "status"])
def test_a_fresh_table_on_a_dead_source_exits_1_unless_upstream_is_ignored(world, command):
    world.table("orders", "30d")
    report = world.table("report", upstreams=["orders"])
    world.scan(write=True)

    judged, alone = world.run(command, report), world.run(command, report, "--ignore-upstream")

    assert (judged.exit_code, alone.exit_code) == (1, 0)
    assert "To fix (1)" in judged.stdout
    assert "No problems" not in judged.stdout + alone.stdout
    assert "To fix" not in alone.stdout
    assert world.run(command, world.urn("orders"), "--ignore-upstream").exit_code == 1


def test_the_list_to_fix_goes_by_all_that_is_affected_and_then_by_lateness(world):
    barely, long, feeding, shown = (
        world.table(name, age) for name, age in zip("abcd", ["31h", "9d", "2d", "3d"], strict=True)
    )
    world.view("on_c", "c")
    world.table("also_on_c", upstreams=["c"])
    stamps = {"created": STAMP, "lastModified": STAMP}
    dashboard = {"title": "Sales", "description": "", "datasets": [shown], "lastModified": stamps}
    world.hub.put("urn:li:dashboard:(looker,sales)", "dashboardInfo", dashboard)

    scanned, text = world.scan(write=True), world.run("status").stdout.partition("To fix")[2]

    assert scanned["to_fix"] == world.status()["to_fix"] == [feeding, shown, long, barely]
    assert sorted("abcd", key=lambda name: text.index(f"main.{name}:")) == list("cdba")


@pytest.mark.parametrize("length", [None, len("2026-03-10")], ids=["times", "dates"])
def test_a_load_ends_a_cut_off_cause_of_a_table_that_has_no_cadence(world, length):
    def load():
        world.sql("INSERT INTO copy VALUES (?)", world.now.isoformat()[:length])

    orders = world.table("orders", "5d")
    world.table("copy", None, tags=(), upstreams=["orders"])
    world.sql("CREATE TABLE copy (loaded_at)")
    load()
    world.scan(write=True)

    world.set_upstreams("copy")
    for _ in range(3):
        assert causes(world.scan(write=True), world, "copy") == [orders]
        world.advance("1d")

    load()
    assert causes(world.scan(write=True), world, "copy") == []
    assert world.record("copy")["reason"] == "no_cadence"


def test_a_fresh_table_that_is_emptied_as_its_properties_are_wiped_is_broken(world):
    orders = world.table("orders")
    world.scan(write=True)

    apply(world, "empty_table")
    wipe(world, "orders")
    assert world.scan(write=True)["to_fix"] == [orders]

    world.set_tags("orders")
    assert world.scan(write=True)["to_fix"] == [orders]
    world.load("orders")
    assert world.scan(write=True)["to_fix"] == []


def test_the_action_knows_that_it_was_fresh_when_its_tags_are_wiped_too(world):
    world.table("orders")
    running = world.start().settle()

    apply(world, "empty_table")
    wipe(world, "orders")
    world.set_tags("orders", "daily_refresh")
    running.settle()

    assert world.record("orders")["role"] == "broken"


def test_explain_calls_a_broken_table_broken(world):
    orders, report = world.table("orders"), world.table("report", upstreams=["orders"])
    world.scan(write=True)
    apply(world, "empty_table")

    assert "UNMEASURED (broken, empty_table)" in world.run("explain", orders).stdout
    assert "orders: UNMEASURED (empty_table), broken" in world.run("explain", report).stdout


@pytest.mark.parametrize("command", ["scan", "status"])
@pytest.mark.parametrize("cut", CUTS)
def test_the_report_names_a_cause_that_is_cut_off(world, command, cut):
    world.table("orders", "5d")
    staging = world.table("staging", upstreams=["orders"])
    world.scan(write=True)
    assert "Former causes" not in world.run(command, staging).stdout

    CUTS[cut](world)
    world.scan(write=True)

    assert "main.orders fed sqlite:shop.main.staging" in world.run(command, staging).stdout
    assert "Former causes" not in world.run(command, staging, "--ignore-upstream").stdout
