"""Agents that write past the proxy in bulk, again and again, or before the catalog is ready."""

import pytest

from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.changes.guard import Caller, SlotRequest
from datahub_freshness_action.claims.decide.slots import Slot, entry_for
from tests.claims.test_taking_back import incidents
from tests.support.claims import AGENT, COLUMNS, FALSE, PERSON, PROSE, TRUE
from tests.support.processes import eventually


@pytest.fixture(autouse=True)
def orders(claiming):
    return claiming.table("orders")


def pass_time(running, world, step="1m", times=3):
    running.settle()
    for _ in range(times):
        world.advance(step)
        running.settle()


def states(hub):
    return [each["status"]["state"] for each in incidents(hub)]


def list_columns(hub, urn, *names):
    schema = hub.get(urn, "schemaMetadata")
    fields = [schema["fields"][0] | {"fieldPath": name} for name in names]
    hub.put(urn, "schemaMetadata", schema | {"fields": fields})


def last_claim(claiming):
    return claiming.claims()[-1]


def test_a_false_text_does_not_stay_by_outlasting_the_ration(claiming, hub):
    running = claiming.start(probes_per_day=2)
    claiming.write("orders", PROSE)

    for _ in range(4):
        claiming.write("orders", FALSE, AGENT)
        running.settle()

    assert (claiming.value("orders"), states(hub)) == (PROSE, ["ACTIVE"])


def test_a_text_past_the_ration_is_tried_the_next_day(claiming, world):
    running = claiming.start(probes_per_day=1)
    for text in ("`status` is never null.", FALSE):
        claiming.write("orders", text, AGENT)
        running.settle()
    assert last_claim(claiming)["verdict"] == "UNSUPPORTED"

    pass_time(running, world, "1d", 1)

    assert last_claim(claiming)["status"] == "reverted"


def test_the_claims_that_fall_on_one_dataset_share_an_open_incident(claiming, hub):
    running = claiming.start()
    for column in ("status", "loaded_at"):
        claiming.write(("orders", column), "Unique.", AGENT)
    running.settle()
    ids = [each["id"] for each in claiming.claims()]

    [incident] = incidents(hub)
    assert all(each in incident["description"] for each in ids)
    review.restore(claiming.pipeline(), ids[0])
    assert states(hub) == ["ACTIVE"]
    review.restore(claiming.pipeline(), ids[1])
    assert states(hub) == ["RESOLVED"]


def test_a_fall_after_a_person_has_resolved_the_incident_gets_a_new_one(claiming, hub):
    running = claiming.start()
    claiming.write("orders", FALSE, AGENT)
    running.settle()
    urn = next(each.urn for each in hub.changes if each.entity_type == "incident")
    [info] = incidents(hub)
    hub.put(urn, "incidentInfo", info | {"status": info["status"] | {"state": "RESOLVED"}})

    claiming.write(("orders", "status"), "Unique.", AGENT)
    running.settle()

    assert states(hub) == ["RESOLVED", "ACTIVE"]


def test_claims_that_drift_together_share_an_incident_until_all_recover(claiming, world, hub):
    running = claiming.start()
    for column in ("order_id", "status"):
        claiming.write(("orders", column), "Never null.", AGENT)
    running.settle()

    seen = []
    for change in ("order_id = NULL, status = NULL", "order_id = 1", "status = 'x'"):
        world.sql(f"UPDATE orders SET {change}")
        world.report_write("orders")
        pass_time(running, world, "20m")
        seen += states(hub)

    assert seen == ["ACTIVE", "ACTIVE", "RESOLVED"]


def test_a_true_correction_that_keeps_the_false_words_stays(claiming):
    running, corrected = claiming.start(), "The combination of `order_id` and `status` is unique."
    for text in (FALSE, corrected):
        claiming.write("orders", text, AGENT)

    running.settle()

    assert claiming.value("orders") == corrected


def test_a_false_text_that_a_script_writes_back_is_marked(claiming):
    running = claiming.start()
    claiming.write("orders", FALSE, AGENT)
    running.settle()

    claiming.write("orders", FALSE, PERSON)
    running.settle()

    assert claiming.value("orders") == FALSE
    assert claiming.attested("orders")[0] == {"claims_contradicted"}


@pytest.mark.parametrize("is_ingested", [True, False])
def test_a_contradiction_is_back_with_its_text(claiming, hub, orders, is_ingested):
    if is_ingested:
        hub.put(orders, "datasetProperties", {"description": FALSE})
    else:
        claiming.write("orders", FALSE)
    claiming.run("audit", "--write")
    running = claiming.start()
    claiming.write("orders", PROSE, AGENT)
    running.settle()
    assert claiming.attested("orders")[0] == {"claims_unverified"}

    review.reject(claiming.pipeline(), last_claim(claiming)["id"])

    assert claiming.attested("orders")[0] == {"claims_contradicted"}


@pytest.mark.parametrize(
    ("text", "status"), [("Always null.", "committed"), ("Never null.", "reverted")]
)
def test_a_new_columns_text_is_tried_once_it_is_ingested(
    claiming, world, hub, orders, text, status
):
    running = claiming.start()
    world.sql("ALTER TABLE orders ADD COLUMN coupon TEXT")
    claiming.write(("orders", "coupon"), text, AGENT)
    running.settle()
    assert last_claim(claiming)["review"]

    list_columns(hub, orders, *COLUMNS, "coupon")
    pass_time(running, world)

    assert (last_claim(claiming)["status"], last_claim(claiming)["review"]) == (status, None)


def test_a_claim_that_a_revert_puts_back_is_tried_again(claiming, world):
    running = claiming.start()
    first, second = (claiming.send("orders", text) for text in (TRUE, PROSE))
    claiming.insert("orders", 1, "completed")

    review.reject(running.pipeline, second["id"])
    pass_time(running, world)

    assert claiming.now_is(first)["status"] == "drifted"


def test_a_drifted_claim_that_was_approved_still_recovers(claiming, world):
    running, claim = claiming.start(), claiming.send("orders", TRUE)
    seen = []
    for order_id in ("1", "2", "rowid"):
        world.sql(f"UPDATE orders SET order_id = {order_id}")
        world.report_write("orders")
        pass_time(running, world, "20m")
        seen.append((last_claim(claiming)["status"], last_claim(claiming)["verdict"]))
        if order_id == "1":
            review.approve(running.pipeline, claim["id"])

    assert seen[1:] == [("committed", "CONTRADICTED"), ("committed", "SUPPORTED")]


def test_a_review_ends_when_an_ingestion_puts_back_what_was_dropped(claiming, hub, orders):
    hub.put(orders, "datasetProperties", {"description": PROSE})
    running = claiming.start()
    hub.put(orders, "datasetProperties", {}, actor=AGENT)
    running.settle()
    assert last_claim(claiming)["review"]

    hub.put(orders, "datasetProperties", {"description": PROSE})
    running.settle()

    assert last_claim(claiming)["review"] is None


def test_what_an_agent_does_to_a_container_can_be_taken_back(claiming, hub):
    urn, own = "urn:li:container:shop", {"name": "shop", "description": "Ask the data team."}
    owner = Slot(urn, "owner", None, PERSON)
    hub.put(urn, "containerProperties", own)
    claiming.write(owner, entry_for(owner, type="DATA_STEWARD"))
    running = claiming.start()
    hub.put(urn, "containerProperties", own | {"description": PROSE}, actor=AGENT)
    claiming.write(owner, None, AGENT)
    running.settle()
    ids = [each["id"] for each in claiming.json("list", "--review")["claims"]]

    assert claiming.run("reject", *ids, "mistyped").exit_code == 2
    assert claiming.value(owner) is None
    assert claiming.run("reject", *ids).exit_code == 0

    assert claiming.value(owner)
    assert hub.get(urn, "containerProperties")["description"] == own["description"]


def test_a_slow_bulk_run_sends_few_messages_and_says_what_it_removes(claiming, world, receiver):
    places = [(name, column) for name in ("orders", "lines", "carts") for column in COLUMNS]
    for name in ("lines", "carts"):
        claiming.table(name)
    for place in places:
        claiming.write(place, PROSE)
    running = claiming.start(notify=[{"type": "webhook", "url": receiver.url}])

    for place in places:
        claiming.write(place, None, AGENT)
        pass_time(running, world, "3s", 1)
    pass_time(running, world, "5m", 1)

    eventually(lambda: not running.reconciler.messages_pending)
    assert [len(each["data"]["claims"]) for each in receiver.received] == [1] * 5 + [7]
    assert "Removes" in str(receiver.received[0])
    assert PROSE in str(receiver.received[0])


def test_a_true_addition_does_not_save_a_false_text_that_is_not_heard_of_yet(claiming):
    running = claiming.start()
    claiming.write("orders", FALSE, AGENT)
    claiming.send("orders", f" {TRUE}", "append")

    running.settle()

    assert claiming.value("orders") is None


def test_an_untried_text_that_a_revert_puts_back_is_tried(claiming, world):
    running = claiming.start(probes_per_day=1)
    for text in ("`status` is never null.", FALSE, PROSE):
        claiming.write("orders", text, AGENT)
        running.settle()

    review.reject(running.pipeline, last_claim(claiming)["id"])
    pass_time(running, world, "1d", 1)

    assert claiming.value("orders") == "`status` is never null."


def test_an_approved_drift_is_not_reverted_when_its_column_is_back(claiming, world, hub, orders):
    running, claim = claiming.start(), claiming.send(("orders", "status"), "Never null.")
    list_columns(hub, orders, "order_id")
    pass_time(running, world, "20m")
    review.approve(running.pipeline, claim["id"])

    claiming.insert("orders", 4, None)
    list_columns(hub, orders, *COLUMNS)
    pass_time(running, world, "20m")

    assert claiming.value(("orders", "status")) == "Never null."


def test_a_renamed_column_does_not_clear_an_approved_drift(claiming, world, hub, orders):
    world.sql("UPDATE orders SET status = 'completed'")
    running, claim = claiming.start(), claiming.send("orders", "Contains only completed orders.")
    claiming.insert("orders", 4, "returned")
    world.report_write("orders")
    pass_time(running, world, "20m")
    review.approve(running.pipeline, claim["id"])

    world.sql("ALTER TABLE orders RENAME status TO flag")
    list_columns(hub, orders, "order_id", "flag")
    pass_time(running, world, "20m")

    assert claiming.attested("orders")[0] == {"claims_contradicted"}


def test_an_approval_that_came_too_early_does_not_cancel_the_trial(claiming, world, hub, orders):
    running = claiming.start()
    world.sql("ALTER TABLE orders ADD COLUMN coupon TEXT")
    held = claiming.send(("orders", "coupon"), "Never null.")
    assert claiming.run("approve", held["id"]).exit_code == 2

    list_columns(hub, orders, *COLUMNS, "coupon")
    pass_time(running, world)

    assert claiming.now_is(held)["status"] == "blocked"


def test_an_edit_that_has_copied_a_fallen_ingested_text_goes_to_review(claiming, hub, orders):
    running, slot = claiming.start(), claiming.slot("orders")
    hub.put(orders, "datasetProperties", {"description": PROSE}, actor=AGENT)
    running.settle()
    first = last_claim(claiming)
    decision = claiming.guard.decide(Caller(AGENT), [SlotRequest(slot, "append", f" {TRUE}")])
    claiming.write(slot, decision.whole_text, AGENT)
    claiming.guard.confirm(decision)

    review.falsify(running.pipeline, first["id"])

    assert "a text that has fallen" in last_claim(claiming)["review"]


@pytest.mark.parametrize(("name", "is_added"), [("yearly_refresh", True), ("daily_refresh", False)])
def test_a_change_to_a_cadence_is_taken_back_until_it_is_restored(
    claiming, world, orders, name, is_added
):
    running, slot = claiming.start(), Slot(orders, "tag", None, f"urn:li:tag:{name}")
    claiming.write(slot, entry_for(slot) if is_added else None, AGENT)
    running.settle()

    assert world.tags("orders") - {"claims_unverified"} == {"daily_refresh"}
    assert "`restore` brings it back" in last_claim(claiming)["review"]

    review.restore(running.pipeline, last_claim(claiming)["id"])
    running.settle()

    assert (name in world.tags("orders"), last_claim(claiming)["review"]) == (is_added, None)
