"""Tags, domains and properties say nothing checkable, so what matters is whose they are."""

import pytest
from datahub.metadata.schema_classes import SystemMetadataClass

from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.changes.guard import Caller, SlotRequest
from datahub_freshness_action.claims.decide.slots import Slot, entry_for, with_value
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.urns import field_urn
from tests.contract.client import Client
from tests.support.claims import AGENT, PERSON, PROSE, TRUE

PII, REGIONS = "urn:li:tag:pii", "urn:li:structuredProperty:regions"
SALES, OPS = "urn:li:domain:sales", "urn:li:domain:ops"
OTHER_AGENT = f"{AGENT}-2"


@pytest.fixture(autouse=True)
def orders(claiming, hub):
    hub.put(PII, "tagProperties", {"name": "pii"})
    for domain in (SALES, OPS):
        hub.put(domain, "domainProperties", {"name": domain})
    definition = {
        "qualifiedName": "regions",
        "valueType": "urn:li:dataType:datahub.string",
        "cardinality": "MULTIPLE",
        "allowedValues": [{"value": {"string": each}} for each in ("eu", "us", "xx")],
        "entityTypes": [f"urn:li:entityType:datahub.{each}" for each in ("dataset", "schemaField")],
    }
    hub.put(REGIONS, "propertyDefinition", definition)
    return claiming.table("orders")


def tag(urn, column=None, item=PII):
    slot = Slot(urn, "tag", column, item)
    return slot, entry_for(slot)


def regions(urn, *values):
    slot = Slot(urn, "property", None, REGIONS)
    return slot, entry_for(slot, values=[{"string": each} for each in values])


def in_review(claiming):
    return [each["id"] for each in claiming.json("list", "--review")["claims"]]


def test_one_mistyped_tag_on_many_datasets_counts_once(claiming):
    tags = [tag(claiming.table(f"t{n}"), item="urn:li:tag:PII") for n in range(5)]

    claiming.guard.decide(Caller(AGENT), [SlotRequest(slot, "set", value) for slot, value in tags])

    assert claiming.pipeline().ledger.reliability(AGENT).contradicted == 1


def test_an_agent_that_only_tags_earns_its_way_back_by_approvals(claiming, orders):
    for number in range(5):
        claiming.send(*tag(orders, item=f"urn:li:tag:typo{number}"))
    held = claiming.send(*tag(orders))
    assert held["status"] == "held"

    review.approve(claiming.pipeline(), held["id"])

    assert claiming.send(*tag(orders, "note"))["status"] == "committed"


@pytest.mark.parametrize(
    ("outcome", "removal"), [("failed", "held"), ("done", "held"), ("unanswered", "committed")]
)
def test_a_tag_that_is_lost_can_land_late_only_if_upstream_gave_no_answer(
    claiming, orders, outcome, removal
):
    running, (slot, value) = claiming.start(), tag(orders, "status")
    decision = claiming.guard.decide(Caller(AGENT), [SlotRequest(slot, "set", value)])
    if outcome != "failed":
        claiming.write(*tag(orders, "note"), AGENT)
    assert "was not stored" in claiming.guard.confirm(decision, outcome=outcome).message

    claiming.write(slot, value)
    running.settle()

    assert claiming.send(slot, None, "remove")["status"] == removal


def test_approving_what_a_person_has_done_meanwhile_leaves_it_theirs(claiming, orders):
    slot = Slot(orders, "domain")
    claiming.write(slot, [OPS])
    held = claiming.send(slot, [SALES])
    claiming.write(slot, [SALES])

    assert review.approve(claiming.pipeline(), held["id"]).status is None

    assert in_review(claiming) == []
    assert claiming.send(slot, None, "remove")["status"] == "held"


def test_a_removal_that_was_taken_back_is_held_when_it_comes_again(claiming, orders):
    slot, value = tag(orders, "status")
    claiming.send(slot, value)
    removal = claiming.send(slot, None, "remove", OTHER_AGENT)
    review.falsify(claiming.pipeline(), removal["id"])

    assert claiming.send(slot, None, "remove", OTHER_AGENT)["status"] == "held"
    assert claiming.value(slot) == value


@pytest.mark.parametrize(("run", "status"), [(None, "held"), ("nightly", "committed")])
def test_a_tag_comes_back_after_an_ingestion_but_not_after_a_persons_removal(
    claiming, hub, orders, run, status
):
    running = claiming.start()
    claiming.send(*tag(orders))
    metadata = SystemMetadataClass(runId=run) if run else None
    Client(hub.url, hub.token).put(orders, "globalTags", {"tags": []}, systemMetadata=metadata)
    running.settle()

    assert claiming.send(*tag(orders))["status"] == status


def test_a_tag_that_another_columns_write_has_dropped_may_be_sent_again(claiming, hub, orders):
    running, (slot, value) = claiming.start(), tag(orders, "status")
    claiming.send(slot, value)
    hub.put(orders, slot.aspect, with_value({}, *tag(orders, "note")))
    running.settle()

    assert claiming.send(slot, value)["status"] == "committed"


def test_a_persons_removal_counts_after_a_revert_in_that_slot(claiming, orders):
    running, slot = claiming.start(), Slot(orders, "domain")
    claiming.send(slot, [OPS])
    review.reject(claiming.pipeline(), claiming.send(slot, [SALES], agent=OTHER_AGENT)["id"])
    claiming.write(slot, None)
    running.settle()

    assert claiming.send(slot, [OPS])["status"] == "held"


def test_an_agent_may_add_again_what_an_agent_has_removed(claiming, orders):
    running, (slot, value) = claiming.start(), tag(orders)
    claiming.send(slot, value)
    claiming.send(slot, None, "remove", OTHER_AGENT)
    running.settle()

    assert claiming.send(slot, value)["status"] == "committed"


def test_a_property_stays_a_persons_while_it_has_one_of_their_values(claiming, orders):
    claiming.write(*regions(orders, "eu"))
    slot, both = regions(orders, "eu", "us")
    review.approve(claiming.pipeline(), claiming.send(slot, both)["id"])

    assert claiming.send(slot, None, "remove", OTHER_AGENT)["status"] == "held"


@pytest.mark.parametrize(("last", "stays"), [(["xx", "eu"], False), (["us"], True)])
def test_a_property_falls_while_it_keeps_a_fallen_value(claiming, orders, last, stays):
    slot, wrong = regions(orders, "xx")
    first = claiming.send(slot, wrong)
    claiming.send(*regions(orders, "xx", "us"), agent=OTHER_AGENT)
    claiming.send(*regions(orders, *last))

    review.falsify(claiming.pipeline(), first["id"])

    assert claiming.value(slot) == (regions(orders, *last)[1] if stays else None)


@pytest.mark.parametrize(("column", "status"), [("status", "committed"), ("state", "blocked")])
def test_a_columns_own_entity_need_not_exist_yet(claiming, orders, column, status):
    assert claiming.send(*regions(field_urn(orders, column), "eu"))["status"] == status


def test_nothing_is_approved_on_a_deleted_columns_own_entity(claiming, hub, orders):
    field = field_urn(orders, "status")
    claiming.write(*regions(field, "eu"))
    held = claiming.send(*regions(field, "us"))
    hub.put(field, "status", {"removed": True})

    with pytest.raises(ExplainedError, match="has been deleted"):
        review.approve(claiming.pipeline(), held["id"])


def test_an_approval_that_datahub_refuses_goes_back_to_review(claiming, orders):
    claiming.write(*regions(orders, "eu"))
    held = claiming.send(*regions(orders, "mars"))

    with pytest.raises(ExplainedError, match=r"was refused.*allowed values"):
        review.approve(claiming.pipeline(), held["id"])

    assert in_review(claiming) == [held["id"]]
    assert claiming.run("reject", claiming.send(*tag(orders))["id"]).exit_code == 0


def test_a_held_write_that_is_sent_again_waits_once(claiming, orders):
    slot = Slot(orders, "domain")
    claiming.write(slot, [OPS])

    first, again, other = (
        claiming.send(slot, [SALES], agent=a) for a in [AGENT] * 2 + [OTHER_AGENT]
    )

    assert (again["id"], again["is_error"]) == (first["id"], True)
    assert in_review(claiming) == [first["id"], other["id"]]


def test_held_writes_of_different_kinds_wait_side_by_side(claiming, orders):
    owner, domain = Slot(orders, "owner", None, AGENT), Slot(orders, "domain")
    claiming.write(owner, entry_for(owner, type="DATA_STEWARD"))
    claiming.write(domain, [OPS])

    held = [claiming.send(slot, None, "remove")["id"] for slot in (owner, domain)]

    assert in_review(claiming) == held


def test_a_persons_removal_outlasts_an_ingestion(claiming, hub, orders):
    running, (slot, value) = claiming.start(), tag(orders)
    for each, actor in [(value, AGENT), (None, PERSON), (value, AGENT)]:
        claiming.write(slot, each, actor)
        running.settle()
    run = SystemMetadataClass(runId="nightly")
    Client(hub.url, hub.token).put(orders, "globalTags", {"tags": []}, systemMetadata=run)
    running.settle()

    assert claiming.send(slot, value)["status"] == "held"


def test_a_held_write_that_was_sent_again_can_still_be_falsified(claiming):
    claiming.write("orders", PROSE)
    held, _ = (claiming.send("orders", TRUE) for _ in range(2))

    review.falsify(claiming.pipeline(), held["id"])

    assert claiming.pipeline().ledger.reliability(AGENT) == (0, 1)


def test_a_dry_run_shows_what_would_have_been_held(claiming, orders):
    claiming.config["dry_run"] = True
    slot, value = tag(orders)
    claiming.write(slot, value)

    claim = claiming.send(slot, None, "remove")

    assert (claim["status"], in_review(claiming)) == ("committed", [claim["id"]])
    assert "what a person wrote" in claim["review"]


def test_a_removal_that_finds_no_edit_does_not_say_that_the_tag_is_gone(claiming, orders):
    claim = claiming.send(tag(orders, "status")[0], None, "remove")

    assert "only its source can remove it" in claim["message"]
