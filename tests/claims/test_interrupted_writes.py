"""DataHub has stored a write, and the ledger has not heard of it."""

import pytest

from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.changes.guard import Caller, SlotRequest, WriteGuard
from datahub_freshness_action.claims.changes.reverts import note_reverted
from datahub_freshness_action.claims.decide.claim import NEW_DOCUMENT
from datahub_freshness_action.claims.decide.documents import saved_document
from datahub_freshness_action.claims.decide.slots import Slot, entry_for, is_same
from datahub_freshness_action.common.errors import ExplainedError
from tests.support.claims import AGENT, FALSE, PERSON, PROSE, TRUE

NOTE = Slot("urn:li:document:shared-note", "document")
OUR_USER = "urn:li:corpuser:claims"
RULINGS = [review.approve, review.reject, review.restore]


@pytest.fixture(autouse=True)
def orders(claiming):
    return claiming.table("orders")


def send(pipeline, slot, value):
    """The proxy's decision, which nobody goes on to confirm."""
    request = SlotRequest(slot, "set" if value else "remove", value)
    return WriteGuard(pipeline).decide(Caller(AGENT), [request]).claims[0]["id"]


@pytest.fixture
def slot(claiming, world, orders):
    slot = Slot(orders, "term", item="urn:li:glossaryTerm:revenue")
    world.hub.put(slot.item, "glossaryTermInfo", {"definition": "", "termSource": "INTERNAL"})
    claiming.write(slot, entry_for(slot))
    return slot


def ready_for(ruling, claiming, slot):
    """The running Action, a reviewer's pipeline, and a claim that removes the slot's value."""
    running, pipeline = claiming.start(), claiming.pipeline()
    if ruling is review.approve:
        send(pipeline, slot, None)
    else:
        claiming.write(slot, None, AGENT)
    running.settle()
    [claim] = pipeline.ledger.about([slot.urn])
    if ruling is review.restore:
        review.reject(pipeline, claim.id)
        running.settle()
    return running, pipeline, claim


def edit_other_terms(claiming, slot, times):
    for number in range(times):
        other = slot._replace(item=f"urn:li:glossaryTerm:other{number}")
        claiming.write(other, entry_for(other), PERSON)


@pytest.mark.parametrize("ruling", RULINGS)
@pytest.mark.parametrize(("has_read_events", "later_edits"), [(True, 0), (False, 0), (False, 20)])
def test_a_person_who_undoes_an_interrupted_write_has_the_last_word(
    claiming, world, slot, ruling, has_read_events, later_edits, monkeypatch
):
    running, pipeline, claim = ready_for(ruling, claiming, slot)
    before, change_all = claiming.value(slot), pipeline.ledger.change_all

    def until_it_is_written(edits):
        if not is_same(slot, claiming.value(slot), before):
            raise ExplainedError("The ledger is down.")
        return change_all(edits)

    monkeypatch.setattr(pipeline.ledger, "change_all", until_it_is_written)
    with pytest.raises(ExplainedError, match="ledger is down"):
        ruling(pipeline, claim.id)
    claiming.write(slot, before, PERSON)
    edit_other_terms(claiming, slot, later_edits)
    world.advance("5m")
    if not has_read_events:
        WriteGuard(claiming.pipeline()).run_due()
    running.settle()

    assert is_same(slot, claiming.value(slot), before)
    assert pipeline.ledger.unfinished() == []


@pytest.mark.parametrize("ruling", RULINGS)
@pytest.mark.parametrize("edits", [3, 25])
def test_edits_to_other_slots_do_not_stop_a_write_that_was_never_stored(
    claiming, world, slot, ruling, edits
):
    _, pipeline, claim = ready_for(ruling, claiming, slot)
    before, world.hub.faults.drop_writes = claiming.value(slot), True
    with pytest.raises(ExplainedError, match="will retry"):
        ruling(pipeline, claim.id)
    world.hub.faults.clear()

    edit_other_terms(claiming, slot, edits)
    WriteGuard(pipeline).run_due()
    if edits > 20:
        # DataHub has dropped the version that would tell, so the reviewer is asked again.
        assert "may have undone it" in review.claim_named(pipeline, claim.id).review
        ruling(pipeline, claim.id)

    assert not is_same(slot, claiming.value(slot), before)
    assert review.claim_named(pipeline, claim.id).attempted_as is None


def test_a_dropped_removal_of_a_columns_description_is_written_again(claiming, world):
    pipeline, status = claiming.pipeline(), ("orders", "status")
    claim_id, world.hub.faults.drop_writes = claiming.send(status, PROSE)["id"], True
    with pytest.raises(ExplainedError, match="will retry"):
        review.reject(pipeline, claim_id)
    world.hub.faults.clear()

    WriteGuard(pipeline).run_due()

    assert claiming.value(status) is None


def edit_another_column(claiming, table):
    """So often that DataHub drops the earlier versions."""
    for number in range(25):
        claiming.write((table, "note"), f"Edit {number}.")


def test_an_incident_stays_open_while_a_revert_is_in_doubt(claiming, world, orders):
    running, status = claiming.start(), ("orders", "status")
    claiming.write(status, PROSE)
    claiming.write(status, FALSE, AGENT)
    world.hub.faults.drop_writes = True
    running.controller.accept(running.take_events())
    while not any(each.attempted_as for each in claiming.pipeline().ledger.about([orders])):
        running.turn()
    edit_another_column(claiming, "orders")
    world.hub.faults.clear()

    world.advance("5m")
    running.settle()

    [claim] = claiming.pipeline().ledger.about([orders])
    assert claim.has_revert_in_doubt
    assert world.hub.get(claim.incident, "incidentInfo")["status"]["state"] == "ACTIVE"


def test_a_fall_that_is_repeated_leaves_a_revert_in_doubt_to_the_reviewer(
    claiming, world, monkeypatch
):
    claiming.table("report")
    pipeline, citing = claiming.pipeline(), ("report", "status")
    root = claiming.send("orders", TRUE)["id"]
    claiming.send(citing, PROSE, cites=(root,))
    change_all = pipeline.ledger.change_all

    def until_it_is_reverted(edits):
        if claiming.value(citing) is None:
            raise ExplainedError("The ledger is down.")
        return change_all(edits)

    monkeypatch.setattr(pipeline.ledger, "change_all", until_it_is_reverted)
    with pytest.raises(ExplainedError, match="ledger is down"):
        review.reject(pipeline, root)
    claiming.write(citing, PROSE)
    edit_another_column(claiming, "report")
    for is_dropped in (True, False):
        world.hub.faults.drop_writes = is_dropped
        world.advance("5m")
        WriteGuard(pipeline).run_due()

    assert (claiming.value("orders"), claiming.value(citing)) == (None, PROSE)


def test_a_revert_that_a_second_process_notes_late_does_not_undo_a_restore(claiming):
    pipeline = claiming.pipeline()
    reverted = review.reject(pipeline, claiming.send("orders", PROSE)["id"])
    review.restore(pipeline, reverted.id)

    note_reverted(pipeline, reverted, reverted.revert, version=2)

    assert review.claim_named(pipeline, reverted.id).status == "committed"


def test_a_new_document_whose_urn_was_lost_can_be_taken_back(claiming):
    running, pipeline = claiming.start(), claiming.pipeline()
    value = saved_document("Orders", PROSE)
    claim_id = send(pipeline, Slot(NEW_DOCUMENT, "document"), value)

    claiming.write(NOTE, value, OUR_USER)
    running.settle()

    assert review.reject(pipeline, claim_id).status == "reverted"
    assert claiming.value(NOTE) is None


def test_a_persons_copy_of_a_failed_save_stays_theirs(claiming):
    running, pipeline = claiming.start(), claiming.pipeline()
    value = saved_document("Orders", PROSE)
    claim_id = send(pipeline, Slot(NEW_DOCUMENT, "document"), value)

    claiming.write(Slot("urn:li:document:copy", "document"), value, PERSON)
    running.settle()

    assert review.claim_named(pipeline, claim_id).status is None


def test_a_late_event_of_a_persons_first_text_does_not_cancel_its_removal(claiming, orders):
    running, pipeline = claiming.start(), claiming.pipeline()
    claiming.write("orders", PROSE)
    claim_id = review.approve(pipeline, send(pipeline, claiming.slot("orders"), None)).id

    running.settle()
    review.reject(pipeline, claim_id)

    assert claiming.value("orders") == PROSE


@pytest.mark.parametrize("has_action", [True, False])
def test_a_folder_that_a_person_adds_to_an_unconfirmed_save_stays(claiming, world, has_action):
    running, pipeline = claiming.start(), claiming.pipeline()
    claiming.write(NOTE, saved_document("Orders", "Ask sales."), AGENT)
    running.settle()
    value, folder = saved_document("Orders", PROSE), {"document": "urn:li:document:stewards"}
    claim_id = send(pipeline, NOTE, value)

    claiming.write(NOTE, value, OUR_USER)
    claiming.write(NOTE, {**value, "parentDocument": folder}, PERSON)
    world.advance("5m")
    running.settle() if has_action else WriteGuard(pipeline).run_due()
    review.reject(pipeline, claim_id)

    assert claiming.value(NOTE)["parentDocument"] == folder
