"""Which changes have a claim tried again, and what the new verdict does to it."""

from dataclasses import replace
from datetime import timedelta

import pytest

from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.changes.guard import Caller, SlotRequest
from datahub_freshness_action.claims.commands.index import index_report
from datahub_freshness_action.claims.decide.documents import saved_document
from datahub_freshness_action.claims.decide.slots import Slot
from datahub_freshness_action.claims.reconcile.noting import note_new_evidence
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.databases.counts import reading
from datahub_freshness_action.databases.errors import TOO_SLOW, QueryError
from datahub_freshness_action.databases.routing import Databases
from datahub_freshness_action.databases.session import Session
from tests.claims.trial_support import Court
from tests.support.claims import AGENT, TRUE, trials_during_twenty_loads
from tests.support.processes import eventually

ORDERS = {"order_id": "INTEGER", "status": "TEXT"}
ONLY_COMPLETED = "Contains only completed orders."
KEY, FOREIGN_KEY = ("lines", "order_id"), "Foreign key to `orders.order_id`."


@pytest.fixture
def shop(world):
    shop = Court(world)
    shop.table("orders", ORDERS, [(1, "completed"), (2, "completed")])
    shop.table("lines", {"order_id": "INTEGER"}, [(1,), (2,)])
    return shop


@pytest.fixture
def running(claiming, shop):
    return claiming.start()


@pytest.fixture
def wait(running, world):
    """Each call gives the Action time for two retrials."""

    def wait():
        running.settle()
        for _ in range(3):
            world.advance("1m")
            running.settle()

    return wait


def state(claiming):
    [claim] = claiming.claims()
    return claim["status"], claim["verdict"]


@pytest.mark.parametrize("text", [ONLY_COMPLETED, f"{TRUE} {ONLY_COMPLETED}"])
def test_a_sentence_that_can_no_longer_be_checked_drifts(claiming, world, shop, wait, text):
    def rename(old, new):
        world.advance("1h")
        world.sql(f"ALTER TABLE orders RENAME {old} TO {new}")
        shop.put_schema(world.urn("orders"), {"order_id": "INTEGER", new: "TEXT"})
        wait()

    claiming.send("orders", text)

    for old, new in (("status", "flag"), ("flag", "mark")):
        rename(old, new)
        assert state(claiming) == ("drifted", "UNSUPPORTED")
        assert len(world.active_incidents("orders")) == 1

    rename("mark", "status")
    assert state(claiming) == ("committed", "SUPPORTED")
    assert not world.active_incidents("orders")


def test_a_claim_on_a_soft_deleted_dataset_waits_for_its_return(claiming, world, hub, wait):
    claiming.send("orders", TRUE)
    hub.put(world.urn("orders"), "status", {"removed": True})
    world.sql("UPDATE orders SET order_id = 1")
    world.report_write("orders")
    wait()
    assert state(claiming) == ("committed", "SUPPORTED")

    hub.put(world.urn("orders"), "status", {"removed": False})
    wait()

    assert state(claiming) == ("drifted", "CONTRADICTED")


@pytest.mark.parametrize("kind", ["description", "document"])
def test_a_soft_delete_shields_no_false_claim(claiming, world, hub, wait, kind):
    orders, false = world.urn("orders"), "`status` is unique."
    hub.put(orders, "status", {"removed": True})
    if kind == "document":
        claiming.write(Slot("urn:li:document:a", kind), saved_document("A", false, [orders]), AGENT)
    else:
        claiming.write("orders", false, AGENT)
    wait()
    assert state(claiming) == ("committed", "UNSUPPORTED")

    hub.put(orders, "status", {"removed": False})
    world.advance("1h")
    wait()

    assert state(claiming) == ("reverted", "CONTRADICTED")


def test_guesses_past_the_proxy_in_an_outage_are_rationed(claiming, world, shop):
    claiming.config["probes_per_day"] = 1
    running = claiming.start()
    aside = world.path.rename(world.directory / "aside.db")
    for limit in (1, 2, 3):
        value = saved_document("A", f"`order_id` is at least -{limit}.", [world.urn("orders")])
        claiming.write(Slot(f"urn:li:document:d{limit}", "document"), value, AGENT)
    running.settle()

    aside.rename(world.path)
    world.advance("1h")
    running.settle()

    assert sorted(c["verdict"] for c in claiming.claims()) == ["SUPPORTED", *["UNSUPPORTED"] * 2]


def test_a_second_chance_is_rationed(claiming, world, shop):
    claiming.config["probes_per_day"] = 1
    running = claiming.start()
    world.sql("DELETE FROM orders WHERE order_id = 2")
    claiming.write(KEY, FOREIGN_KEY, AGENT)
    running.settle()

    load_the_rest(world, running.settle)
    for _ in range(3):
        world.advance("1m")
        running.settle()

    assert state(claiming) == ("reverted", "CONTRADICTED")


def on_a_dbt_node(claiming, shop):
    node, table = dataset_urn("dbt", "shop.main.orders"), shop.world.urn("orders")
    shop.put_schema(node, ORDERS)
    shop.hub.put(node, "siblings", {"siblings": [table], "primary": True})
    shop.hub.put(table, "siblings", {"siblings": [node], "primary": False})
    claiming.send(node, TRUE)


def on_a_foreign_key(claiming, shop):
    claiming.send(KEY, FOREIGN_KEY)


def in_a_document(claiming, shop):
    slot = Slot("urn:li:document:notes", "document")
    shop.hub.put(slot.urn, "status", {"removed": False})
    assets = [shop.world.urn("orders")]
    value = saved_document("Notes", TRUE, assets)
    request = SlotRequest(slot, "set", value)
    decision = claiming.guard.decide(Caller(AGENT), [request])
    claiming.write(slot, value, AGENT)
    claiming.guard.confirm(decision)


@pytest.mark.parametrize("make_claim", [on_a_dbt_node, on_a_foreign_key, in_a_document])
def test_a_claim_follows_the_other_table_that_it_rests_on(claiming, world, shop, wait, make_claim):
    make_claim(claiming, shop)
    wait()
    assert state(claiming) == ("committed", "SUPPORTED")

    for order_id, expected in ((1, "drifted"), (2, "committed")):
        world.sql("UPDATE orders SET order_id = ? WHERE rowid = 2", order_id)
        world.report_write("orders")
        wait()
        assert state(claiming)[0] == expected


def test_a_foreign_key_recovers_when_its_deleted_parent_comes_back(claiming, world, hub, wait):
    claiming.send(KEY, FOREIGN_KEY)
    hub.put(world.urn("orders"), "status", {"removed": True})
    world.report_write("lines")
    wait()
    assert state(claiming)[0] == "drifted"

    hub.put(world.urn("orders"), "status", {"removed": False})
    wait()

    assert state(claiming) == ("committed", "SUPPORTED")


def test_a_parents_stream_of_loads_costs_a_child_a_few_trials_an_hour(claiming, world, running):
    claiming.send(KEY, FOREIGN_KEY)

    trials = trials_during_twenty_loads(running, world)

    assert len(trials) == 4


def test_a_tables_claims_share_one_reading_and_one_interval(claiming, world, shop):
    claiming.send(("orders", "status"), "Never null.")
    claiming.send(("orders", "order_id"), "Unique.")
    world.database["min_interval"] = "15m"
    world.config_file()
    running = claiming.start()
    world.sql("UPDATE orders SET status = NULL")

    for _ in range(3):
        world.advance("1h")
        world.report_write("orders")
        running.settle()

    assert [each["status"] for each in claiming.claims()] == ["drifted", "committed"]


def test_scans_that_run_out_of_time_count_among_the_few_trials_an_hour(
    claiming, world, running, monkeypatch
):
    claiming.send("orders", TRUE)
    monkeypatch.setattr(
        Databases, "count", lambda _, urn, asked, **__: dict.fromkeys(asked, TOO_SLOW.answer)
    )

    trials = trials_during_twenty_loads(running, world)

    assert len(trials) == 4


@pytest.mark.parametrize(
    ("text", "slow_part", "neighbour"),
    [
        (FOREIGN_KEY, "LEFT JOIN (", "Between 1 and 5."),
        ("Unique.", "count(DISTINCT", "Between 1 and 5."),
        ("Unique.", "count(DISTINCT", FOREIGN_KEY),
    ],
)
def test_a_slow_claim_does_not_have_its_neighbours_sampled(
    claiming, world, shop, monkeypatch, text, slow_part, neighbour
):
    world.sql("DELETE FROM lines")
    world.sql("ALTER TABLE lines ADD replaces INTEGER")
    world.sql("INSERT INTO lines VALUES (1, 1)")
    shop.put_schema(world.urn("lines"), {"order_id": "INTEGER", "replaces": "INTEGER"})
    running = claiming.start()
    claiming.send(KEY, text)
    other = claiming.send(("lines", "replaces"), neighbour)
    fetch = Session.fetch

    def slowly(session, sql, *more, **options):
        if slow_part in sql and "LIMIT 1) AS counted" not in sql:
            raise QueryError(TOO_SLOW, "timeout")
        return fetch(session, sql, *more, **options)

    monkeypatch.setattr(reading, "SAMPLE_ROWS", 1)
    monkeypatch.setattr(Session, "fetch", slowly)
    world.sql("INSERT INTO lines VALUES (2, 99)")
    world.report_write("lines")
    for _ in range(3):
        running.settle()
        world.advance("1m")

    assert claiming.now_is(other)["status"] == "drifted"


@pytest.mark.parametrize(
    ("replaced", "statuses"),
    [
        (None, ["returned", "completed", "returned"]),
        ("A steward's words.", ["completed", "returned", "completed"]),
    ],
)
def test_each_drift_is_announced_and_any_other_reason_once(
    claiming, world, shop, receiver, replaced, statuses
):
    if replaced:
        claiming.write("orders", replaced)
    running = claiming.start(notify=[{"type": "webhook", "url": receiver.url}])
    claiming.write("orders", ONLY_COMPLETED, AGENT)

    for status in statuses:
        running.settle()
        world.sql("UPDATE orders SET status = ? WHERE order_id = 2", status)
        world.report_write("orders")
        for _ in range(3):
            world.advance("30m")
            running.settle()
        eventually(lambda: not running.reconciler.messages_pending)

    assert [each["kind"] for each in receiver.received] == ["review", "review"]


def test_a_claim_that_an_audit_contradicts_drifts(claiming, world, wait):
    claiming.send("orders", TRUE)
    world.sql("INSERT INTO orders VALUES (2, 'completed')")

    assert claiming.run("audit", "--write").exit_code == 1
    wait()

    assert state(claiming) == ("drifted", "CONTRADICTED")
    assert "claims_contradicted" in world.tags("orders")


def test_an_audits_verdict_on_a_persons_part_stays(claiming, world, wait):
    claiming.write("orders", ONLY_COMPLETED)
    claiming.send("orders", f" {TRUE}", "append")
    wait()
    world.sql("UPDATE orders SET status = 'returned' WHERE order_id = 2")

    claiming.run("audit", "--write")
    wait()

    assert "claims_contradicted" in world.tags("orders")


def test_an_audits_verdict_on_an_unsupported_claim_stays_and_reverts_nothing(claiming, world, wait):
    world.sql("DELETE FROM orders")
    claiming.write("orders", TRUE, AGENT)
    wait()
    world.sql("INSERT INTO orders VALUES (1, 'completed'), (1, 'completed')")

    claiming.run("audit", "--write")
    wait()

    assert state(claiming) == ("committed", "CONTRADICTED")
    assert "claims_contradicted" in world.tags("orders")
    assert "An audit has found" in claiming.claims()[0]["review"]
    world.sql("UPDATE orders SET order_id = rowid")
    claiming.run("audit", "--write")
    assert (state(claiming), claiming.claims()[0]["review"]) == (("committed", "SUPPORTED"), None)


def test_an_audits_verdict_on_an_unsupported_addition_stays(claiming, world, wait):
    world.sql("DELETE FROM orders")
    claiming.write("orders", "Kept for finance.")
    claiming.write("orders", f"Kept for finance. {TRUE}", AGENT)
    wait()
    world.sql("INSERT INTO orders VALUES (1, 'completed'), (1, 'completed')")

    claiming.run("audit", "--write")
    wait()
    assert "claims_contradicted" in world.tags("orders")

    world.sql("UPDATE orders SET order_id = rowid")
    claiming.run("audit", "--write")
    wait()
    assert "claims_contradicted" not in world.tags("orders")


def test_excluding_a_table_changes_no_verdict(claiming, world, shop):
    claiming.send("orders", TRUE)
    claiming.write(("orders", "status"), "Unique.")
    claiming.run("audit", "--write")
    before = claiming.attested("orders")
    world.config_file(exclude=["*.orders"])
    running = claiming.start()

    world.report_write("orders")
    world.hub.put(world.urn("orders"), "structuredProperties", {"properties": []})
    for _ in range(3):
        running.settle()
        world.advance("1m")
    claiming.run("audit", "--write")

    assert state(claiming) == ("committed", "SUPPORTED")
    assert claiming.attested("orders") == before


def test_a_claim_does_not_drift_when_its_database_leaves_the_file(claiming, world, shop):
    claiming.send("orders", TRUE)
    world.config_file(databases=[])
    running = claiming.start()

    world.report_write("orders")
    for _ in range(4):
        running.settle()
        world.advance("1m")

    assert state(claiming) == ("committed", "SUPPORTED")


def test_an_audits_word_on_an_addition_ends_with_its_first_trial(claiming, world, shop):
    claiming.write("orders", "Kept for finance.")
    running = claiming.start()
    aside = world.path.rename(world.directory / "aside.db")
    claiming.write("orders", f"Kept for finance. {TRUE}", AGENT)
    running.settle()
    aside.rename(world.path)
    world.sql("UPDATE orders SET order_id = 1")
    claiming.run("audit", "--write")

    world.sql("UPDATE orders SET order_id = rowid")
    world.advance("1h")
    running.settle()

    assert claiming.attested("orders")[0] == {"claims_verified"}


@pytest.mark.parametrize("change", [{"exclude": ["*.orders"]}, {"databases": []}])
def test_a_claim_on_an_unread_table_does_not_fall_with_its_citation(claiming, world, shop, change):
    cited = claiming.send("lines", "Kept for the finance team.")
    citing = claiming.send("orders", TRUE, cites=(cited["id"],))
    world.config_file(**change)

    claiming.run("reject", cited["id"])

    assert [claiming.now_is(c)["status"] for c in (cited, citing)] == ["reverted", "committed"]


def test_a_dbt_node_shows_the_verdict_on_a_column_of_its_table(claiming, world, shop, wait):
    node, table = dataset_urn("dbt", "shop.main.orders"), world.urn("orders")
    shop.put_schema(node, {"order_id": "INTEGER"})
    shop.hub.put(node, "siblings", {"siblings": [table], "primary": True})
    shop.hub.put(table, "siblings", {"siblings": [node], "primary": False})

    claiming.send((node, "status"), "Never null.")
    wait()

    assert "claims_verified" in world.tags(node)


def test_a_dropped_column_takes_its_verdict_with_it_and_brings_it_back(claiming, world, shop, wait):
    claiming.write(("orders", "status"), "Unique.")
    claiming.run("audit", "--write")
    assert "claims_contradicted" in world.tags("orders")

    shop.put_schema(world.urn("orders"), {"order_id": "INTEGER"})
    wait()

    assert "claims_contradicted" not in world.tags("orders")
    shop.put_schema(world.urn("orders"), ORDERS)
    wait()
    assert "claims_contradicted" in world.tags("orders")


def test_a_parents_load_during_a_childs_trial_is_not_missed(claiming, world, running, wait):
    claiming.send(KEY, FOREIGN_KEY)
    judge = running.pipeline.judge
    try_all = judge.try_all

    def overtaken(*given, **options):
        judge.try_all, trials = try_all, try_all(*given, **options)
        world.sql("DELETE FROM orders WHERE order_id = 2")
        world.advance("1s")
        note_new_evidence(running.pipeline, world.urn("orders"))
        return trials

    judge.try_all = overtaken
    world.report_write("lines")
    wait()

    assert state(claiming) == ("drifted", "CONTRADICTED")


def test_two_processes_that_try_a_claim_at_once_count_one_failure(claiming, world, running):
    claiming.send(KEY, FOREIGN_KEY)
    judge = running.pipeline.judge
    try_all = judge.try_all
    judge.try_all = lambda *given, **more: claiming.guard.run_due() or try_all(*given, **more)
    world.sql("DELETE FROM orders WHERE order_id = 2")
    world.report_write("lines")

    running.settle()

    assert state(claiming) == ("committed", "SUPPORTED")


def test_thousands_of_due_claims_are_taken_up_a_few_at_a_time(claiming, world, running):
    [claim] = running.pipeline.ledger.by_id([claiming.send(KEY, FOREIGN_KEY)["id"]]).values()
    slots = (claiming.slot(f"child_{n}") for n in range(2_000))
    running.pipeline.ledger.add(replace(claim, id=each.urn, slot=each) for each in slots)

    note_new_evidence(running.pipeline, world.urn("orders"))
    world.advance("1m")

    assert len(running.pipeline.ledger.due_urns(world.now)) == 2_001
    assert len(running.reconciler.tick()) == 64


@pytest.fixture
def fallen(claiming, world, wait):
    """A true foreign key, written past the proxy while its parent was half loaded."""
    world.sql("DELETE FROM orders WHERE order_id = 2")
    claiming.write(KEY, FOREIGN_KEY, AGENT)
    wait()
    assert state(claiming) == ("reverted", "CONTRADICTED")
    return claiming.claims()[0]


def load_the_rest(world, wait):
    world.sql("INSERT INTO orders VALUES (2, 'completed')")
    world.report_write("orders")
    wait()


def record(claiming):
    [agent] = claiming.json("agents")["agents"]
    return agent["supported"], agent["contradicted"]


def test_a_claim_that_fell_during_a_load_is_offered_for_restoring(claiming, world, wait, fallen):
    world.report_write("orders")
    wait()
    assert (claiming.now_is(fallen)["review"], record(claiming)) == (None, (0, 1))

    load_the_rest(world, wait)
    assert "`restore`" in claiming.now_is(fallen)["review"]
    assert (claiming.value(KEY), record(claiming)) == (None, (0, 1))

    review.restore(claiming.pipeline(), fallen["id"])
    wait()
    assert record(claiming) == (1, 0)
    assert (claiming.value(KEY), claiming.now_is(fallen)["review"]) == (FOREIGN_KEY, None)
    assert not world.active_incidents("lines")


def test_a_description_that_came_before_its_schema_is_offered_too(claiming, shop, wait):
    topic = dataset_urn("kafka", "payments")
    shop.put_schema(topic, ORDERS)
    claiming.write(topic, "The `amount` column is in cents.", AGENT)
    wait()
    assert state(claiming) == ("reverted", "CONTRADICTED")

    shop.put_schema(topic, ORDERS | {"amount": "INTEGER"})
    wait()

    assert "`restore`" in claiming.claims()[0]["review"]


@pytest.mark.parametrize("reason", ["a day has passed", "a reviewer falsified it"])
def test_a_fall_is_final_once(claiming, world, wait, fallen, reason):
    if reason == "a day has passed":
        world.advance("1d")
    else:
        review.falsify(claiming.pipeline(), fallen["id"])

    load_the_rest(world, wait)

    assert (claiming.now_is(fallen)["review"], record(claiming)) == (None, (0, 1))


def test_ingesting_the_column_that_a_text_names_is_no_drift(claiming, world, shop, wait):
    world.sql("ALTER TABLE orders ADD amount INTEGER")
    claiming.send("orders", "The `amount` column is in cents.")
    assert state(claiming) == ("committed", "SUPPORTED")

    shop.put_schema(world.urn("orders"), ORDERS | {"amount": "INTEGER"})
    wait()

    assert state(claiming) == ("committed", "UNVERIFIABLE")


def test_the_index_shows_the_weeks_in_which_a_claim_had_drifted(claiming, world, wait):
    world.now += timedelta(days=9 - world.now.weekday())
    claiming.send("orders", ONLY_COMPLETED)
    for status in ("completed", "returned", "returned", "completed"):
        world.advance("7d")
        world.sql("UPDATE orders SET status = ? WHERE order_id = 2", status)
        world.report_write("orders")
        wait()

    weeks = index_report(claiming.pipeline()).weeks.values()

    assert [each.collapse_index for each in weeks] == [0, 0, 1, 1, 0]


def test_a_claim_that_only_the_catalog_supported_drifts_with_it(claiming, world, shop):
    del claiming.config["freshness_config"]
    urn = world.urn("orders")
    schema = world.hub.get(urn, "schemaMetadata")
    world.hub.put(urn, "schemaMetadata", schema | {"primaryKeys": ["order_id"]})
    claiming.send("orders", TRUE)
    running = claiming.start()

    world.hub.put(urn, "schemaMetadata", schema | {"primaryKeys": ["order_id", "status"]})
    for _ in range(3):
        running.settle()
        world.advance("1m")

    assert state(claiming) == ("drifted", "UNSUPPORTED")
