"""Agents, people, reviewers and loads take turns at every kind of slot on one dataset."""

import random
import time
from contextlib import suppress

import pytest

from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.decide.slots import Slot, entry_for
from datahub_freshness_action.common.errors import ExplainedError
from tests.support.claims import AGENT, FALSE, PERSON, PROSE, TRUE

TAG, REGIONS = "urn:li:tag:pii", "urn:li:structuredProperty:regions"
DOMAINS = ["urn:li:domain:sales", "urn:li:domain:ops"]
RULINGS = (review.approve, review.reject, review.falsify, review.restore)


def values_by_slot(hub, urn):
    hub.put(TAG, "tagProperties", {"name": "pii"})
    hub.put(PERSON, "corpUserInfo", {"active": True})
    for domain in DOMAINS:
        hub.put(domain, "domainProperties", {"name": domain})
    definition = {
        "qualifiedName": "regions",
        "valueType": "urn:li:dataType:datahub.string",
        "cardinality": "MULTIPLE",
        "entityTypes": ["urn:li:entityType:datahub.dataset"],
    }
    hub.put(REGIONS, "propertyDefinition", definition)
    tag, owner = Slot(urn, "tag", "status", TAG), Slot(urn, "owner", None, PERSON)
    regions = Slot(urn, "property", None, REGIONS)
    return {
        Slot(urn, "description"): [TRUE, FALSE, PROSE],
        Slot(urn, "description", "order_id"): ["Unique.", "Always null.", PROSE],
        Slot(urn, "domain"): [[each] for each in DOMAINS],
        tag: [entry_for(tag)],
        owner: [entry_for(owner, type=each) for each in ("DATA_STEWARD", "BUSINESS_OWNER")],
        regions: [
            entry_for(regions, values=[{"string": v} for v in of]) for of in ("a", "ab", "b")
        ],
    }


def take_a_turn(claiming, running, chance, values):
    world, turn = claiming.world, chance.random()
    slot = chance.choice([*values])
    value = chance.choice([*values[slot], None])
    # DataHub stamps in milliseconds.
    time.sleep(0.002)
    if turn < 0.3:
        claiming.send(slot, value, "set" if value else "remove")
    elif turn < 0.6:
        claiming.write(slot, value, chance.choice([AGENT, AGENT, PERSON]))
    elif turn < 0.85 and (claims := running.pipeline.ledger.about([slot.urn])):
        with suppress(ExplainedError):
            chance.choice(RULINGS)(running.pipeline, chance.choice(claims).id)
    else:
        world.sql(f"UPDATE orders SET order_id = {chance.choice(['1', 'rowid'])}")
        world.report_write("orders")
    world.advance("5m")
    if chance.random() < 0.6:
        running.settle()


@pytest.mark.parametrize("seed", range(10))
def test_the_ledger_the_catalog_and_the_incidents_end_in_agreement(claiming, world, hub, seed):
    urn, chance = claiming.table("orders"), random.Random(seed)
    values, running = values_by_slot(hub, urn), claiming.start()

    for _ in range(40):
        take_a_turn(claiming, running, chance, values)
    for _ in range(3):
        world.advance("1d")
        running.settle()

    claims = running.pipeline.ledger.about([urn])
    standing = [each for each in claims if each.stands]
    assert [each for each in claims if each.task or each.due_at] == []
    assert len({each.slot for each in standing}) == len(standing)
    assert all(each.is_value(claiming.value(each.slot)) for each in standing)
    assert not any(each.fell_with for each in standing)
    assert not any(each.value == FALSE and not each.was_approved for each in standing)
    raised = {each.urn for each in hub.changes if each.entity_type == "incident"}
    active = {u for u in raised if hub.get(u, "incidentInfo")["status"]["state"] == "ACTIVE"}
    assert active == {each.incident for each in claims if each.trouble}
