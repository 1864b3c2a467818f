"""The Action keeps scores current from events and timers, and then goes quiet."""

from datetime import date

import pytest

from datahub_freshness_action.catalog.errors import NotVerified
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.events.change import Change

SALES = "urn:li:domain:sales"


def scores(trusting):
    return trusting.terms("orders").get("score"), trusting.terms(SALES).get("score")


@pytest.fixture
def orders(trusting):
    return trusting.perfect("orders", team="sales")


@pytest.mark.parametrize(
    ("change", "score"),
    [
        (lambda t: t.set_owners("orders"), 60),
        (lambda t: t.document("orders", term=False), 73.75),
        (lambda t: t.measure(), 100),
        (lambda t: t.run_check("urn:li:assertion:check-1", "orders", "FAILURE"), 71.25),
        (lambda t: t.hub.put("urn:li:assertion:check-1", "status", {"removed": True}), 71.25),
        (lambda t: t.hub.hard_delete("urn:li:assertion:check-1"), 71.25),
    ],
)
def test_a_change_of_any_signal_moves_the_dataset_and_its_team(trusting, orders, change, score):
    running = trusting.start()
    assert scores(trusting) == (80, 80)

    change(trusting)
    running.deliver()

    assert scores(trusting) == (score, score)


def test_a_run_that_the_index_shows_late_is_scored_late(trusting, world, orders):
    running = trusting.start()
    trusting.run_check("urn:li:assertion:check-1", "orders", "SUCCESS")
    running.settle()
    trusting.run_check("urn:li:assertion:check-1", "orders", "FAILURE")
    running.take_events()

    world.advance("1m")
    running.settle()

    assert scores(trusting) == (71.25, 71.25)


def test_downstreams_that_come_and_go_move_the_parents_weight(trusting, world, hub, orders):
    trusting.dataset("leads", failing=1, team="sales")
    world.table("export")
    running = trusting.start()

    def team_after(_):
        running.settle()
        return trusting.terms(SALES)["score"]

    assert team_after(world.table("mart", upstreams=["orders"])) == 50.29
    assert team_after(job := world.job("copy", inputs=["orders"], outputs=["export"])) == 54.18
    assert team_after(hub.put(world.urn("export"), "status", {"removed": True})) == 50.29
    assert team_after(hub.put(world.urn("export"), "status", {"removed": False})) == 54.18
    assert team_after(hub.hard_delete(job)) == 50.29
    assert team_after(hub.hard_delete(world.urn("mart"))) == 40


def test_a_siblings_signal_and_its_deletion_reach_the_table(trusting, hub):
    model = trusting.dataset(dataset_urn("dbt", "orders"), age=None, tags=())
    trusting.perfect("orders", team="sales", owned=False)
    trusting.set_siblings(model, "orders")
    running = trusting.start()

    trusting.set_owners(model, "analytics")
    running.settle()
    assert scores(trusting) == (80, 80)

    hub.hard_delete(model)
    running.settle()
    assert scores(trusting) == (60, 60)


def test_an_expiry_rescores_without_any_event(trusting, world, orders):
    trusting.measure()
    running = trusting.start(discovery_period="30d")
    assert scores(trusting) == (100, 100)

    world.advance("30h5m")
    running.settle()

    assert scores(trusting) == (80, 80)


def test_a_renewal_only_moves_the_timer(trusting, world, hub, orders):
    freshness = world.start()
    freshness.settle()
    running = trusting.start(discovery_period="30d")
    world.advance("2h")
    world.load("orders")
    world.report_write("orders")
    freshness.settle()
    hub.requests.clear()

    running.settle()
    world.advance("30h")
    running.settle()
    assert (scores(trusting), hub.requests) == ((100, 100), {})

    world.advance("5m")
    running.settle()
    assert scores(trusting) == (80, 80)


def test_our_own_writes_cost_no_request(trusting, hub, orders):
    running = trusting.start(incidents=True)
    trusting.set_owners("orders")
    running.deliver()
    hub.requests.clear()

    assert running.deliver()
    assert hub.requests == {}


def test_wiped_and_hand_edited_marks_are_put_right(trusting, world, hub, orders):
    running = trusting.start()

    world.set_tags("orders", "trust_gold")
    running.settle()
    assert world.tags("orders") == {"trust_silver"}

    world.set_property("orders", "trust.tier", "gold")
    hub.put(SALES, "structuredProperties", {"properties": []})
    running.settle()
    assert (trusting.terms("orders")["tier"], scores(trusting)) == ("silver", (80, 80))

    trusting.team("sales", description="Ingested anew.")
    running.settle()
    assert trusting.description("sales").startswith("Ingested anew.\n\n<!-- trust scorecard")


def test_one_event_reads_no_other_dataset_of_the_team(trusting, hub, orders):
    leads = trusting.dataset("leads", failing=1, team="sales")
    running = trusting.start()
    trusting.set_owners("leads", "unannounced")
    running.take_events()

    trusting.set_owners("orders")
    running.settle()

    assert (scores(trusting), trusting.terms(leads)["score"]) == ((60, 30), 0)


def test_a_deleted_domain_stays_deleted_and_leaves_the_roster(trusting, hub, orders):
    running = trusting.start()
    trusting.set_teams("orders")
    running.settle()

    hub.hard_delete(SALES)
    running.settle()

    with trusting.service().open_history(writable=False) as history:
        assert (hub.exists(SALES), history.tallies()) == (False, {})


def test_a_domain_that_a_dataset_names_is_a_team_only_while_it_exists(trusting, hub, orders):
    def teams():
        running.settle()
        with trusting.service().open_history(writable=False) as history:
            return set(history.tallies())

    running = trusting.start()
    running.settle()
    hub.hard_delete(SALES)
    while_deleted = teams()
    trusting.team("sales")

    assert (while_deleted, teams()) == (set(), {SALES})


def test_an_outage_is_waited_out(trusting, hub, orders):
    running = trusting.start()
    trusting.set_owners("orders")
    hub.faults.status = 503
    running.controller.accept(running.take_events())
    assert not running.turn()
    assert running.controller.held()

    hub.faults.clear()
    running.handle([])

    assert scores(trusting) == (60, 60)


def test_a_write_that_is_not_stored_ends_the_process_on_request(trusting, hub, orders):
    running = trusting.start(on_unverified="exit")
    trusting.set_owners("orders")
    hub.faults.drop_writes = True

    with pytest.raises(NotVerified, match="orders"):
        running.deliver()


@pytest.mark.parametrize("fault", ["refused", "drop_writes"])
def test_what_is_set_aside_is_retried_by_timer(trusting, world, hub, orders, fault):
    running = trusting.start(on_unverified="dead_letter")
    trusting.set_owners("orders")
    setattr(hub.faults, fault, {orders: 403, SALES: 403} if fault == "refused" else True)
    running.settle()
    assert (scores(trusting), running.dead_letters.count) == ((80, 80), 2)

    hub.faults.clear()
    world.advance("1m")
    running.settle()

    assert scores(trusting) == (60, 60)


def test_no_team_is_published_from_part_of_its_roster(trusting, world, hub, orders):
    hub.faults.unreadable = {trusting.dataset("leads", failing=1, team="sales"): 500}
    running = trusting.start()
    assert scores(trusting) == (80, None)

    hub.faults.clear()
    world.advance("1m")
    running.settle()

    assert scores(trusting) == (80, 40)


def test_discovery_catches_what_no_event_announced_and_each_week_is_kept(
    trusting, world, hub, orders
):
    leads = trusting.dataset("leads", failing=1, team="sales")
    running = trusting.start()
    hub.hard_delete(leads)
    running.take_events()

    world.advance("7d")
    running.settle()

    with trusting.service().open_history(writable=False) as history:
        weeks = history.snapshots(date.min, date.max).values()
    assert [week.teams[SALES].score for week in weeks] == [40, 80]


def test_a_dry_run_logs_once_and_writes_nothing(trusting, world, hub, orders, caplog):
    caplog.set_level("INFO")
    hub.changes.clear()

    running = trusting.start(dry_run=True, incidents=True)
    world.advance("7d")
    running.settle()

    assert (hub.changes, trusting.history_path.exists()) == ([], False)
    assert caplog.text.count("Would mark sqlite:shop.main.orders: silver, 80 of 100.") == 1


def test_malformed_events_stop_nothing(trusting, orders):
    running = trusting.start()
    trusting.set_owners("orders")
    running.take_events()
    changes = [
        Change("dataset", "urn:li:dataset:nonsense", "UPSERT", "status", b"{}"),
        Change("assertion", "urn:li:assertion:x", "UPSERT", "assertionRunEvent", b'{"a": 1}'),
        Change("dataset", orders, "UPSERT", "globalTags", b'{"tags": 7}'),
    ]

    running.handle(changes)

    assert scores(trusting) == (60, 60)


def test_a_check_that_names_the_table_in_lower_case_counts(trusting):
    urn = trusting.perfect("Orders", passing=3)
    trusting.hub.put(urn, "subTypes", {"typeNames": ["Table"]})
    running = trusting.start()

    trusting.add_check("orders")
    running.deliver()

    assert trusting.terms("Orders")["score"] == 80


def test_a_table_whose_siblings_were_left_empty_shares_its_dbt_nodes_owner(trusting):
    table, node = trusting.perfect("orders"), dataset_urn("dbt", "shop.main.orders")
    trusting.set_owners("orders")
    trusting.set_owners(node, "data-team")
    trusting.hub.put(table, "siblings", {"siblings": [], "primary": False})
    running = trusting.start()

    trusting.world.set_upstreams("orders", node)
    running.deliver()

    assert trusting.terms("orders")["score"] == 80


def test_a_table_gains_nothing_from_another_tables_dbt_node(trusting, orders):
    export, node = trusting.dataset("export"), dataset_urn("dbt", "shop.main.orders")
    trusting.set_owners(node, "data-team")
    trusting.document(node)
    trusting.add_check(node)
    trusting.set_siblings(node, "orders")
    trusting.world.set_upstreams("export", node)
    trusting.hub.put(export, "siblings", {"siblings": [], "primary": False})

    trusting.start()

    assert "score" not in trusting.terms("export")
