"""Review, reverts along citations, and what the Action makes of writes past the proxy."""

import json
from datetime import timedelta

import pytest

from datahub_freshness_action.catalog.incidents import incident_urn
from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.changes.incidents import raise_incident
from datahub_freshness_action.claims.decide.slots import Slot, entry_for
from tests.support.claims import AGENT, FALSE, PERSON, PROSE, TRUE, trials_during_twenty_loads
from tests.support.processes import eventually

OTHER_PROSE, MORE_PROSE = "The auditors sample it.", "The board reads it."


@pytest.fixture(autouse=True)
def tables(claiming):
    claiming.table("orders")
    claiming.table("report", "orders")
    claiming.table("summary", "report")


@pytest.fixture
def chain(claiming):
    first = claiming.send("orders", PROSE)
    second = claiming.send("report", OTHER_PROSE, cites=[first["id"]])
    return first, second, claiming.send("summary", MORE_PROSE, cites=[second["id"]])


def statuses(claiming):
    return [each["status"] for each in claiming.claims()]


def incidents(hub):
    urns = dict.fromkeys(each.urn for each in hub.changes if each.entity_type == "incident")
    return [hub.get(urn, "incidentInfo") for urn in urns]


def test_a_chain_is_reverted_newest_first_with_one_incident(claiming, world, hub, chain):
    before = len(hub.changes)

    assert claiming.run("falsify", chain[0]["id"]).exit_code == 0

    written = [c.urn for c in hub.changes[before:] if c.aspect_name == "editableDatasetProperties"]
    assert written == [world.urn(name) for name in ("summary", "report", "orders")]
    assert statuses(claiming) == ["reverted"] * 3
    assert claiming.attested("report") == (set(), {})
    [incident] = incidents(hub)
    assert sorted(incident["entities"]) == sorted(written)


def test_an_incident_that_another_process_raises_first_is_no_failure(claiming, hub, chain):
    ours, theirs = claiming.pipeline(), claiming.pipeline()
    urn, claims = incident_urn(ours.name, "race"), [*ours.ledger.by_id([chain[0]["id"]]).values()]
    hub.before("ingest", lambda: raise_incident(theirs, urn, claims, "fall"))

    assert raise_incident(ours, urn, claims, "fall") == {}

    assert [each["description"].count(claims[0].id) for each in incidents(hub)] == [1]


def test_a_persons_edit_stands_and_goes_to_review(claiming, chain):
    claiming.write("report", "Corrected by hand.")

    claiming.run("reject", chain[0]["id"])

    assert [claiming.value(n) for n in ("orders", "report", "summary")] == [
        *(None, "Corrected by hand.", None)
    ]
    assert [each["id"] for each in claiming.json("list", "--review")["claims"]] == [chain[1]["id"]]
    assert claiming.json("agents")["agents"][0]["contradicted"] == 0


def test_a_claim_with_evidence_or_another_source_survives_the_fall(claiming):
    false, other = claiming.send("orders", PROSE), claiming.send(("orders", "note"), MORE_PROSE)
    claiming.send("report", TRUE, cites=[false["id"]])
    claiming.send("summary", OTHER_PROSE, cites=[false["id"], other["id"]])

    claiming.run("falsify", false["id"])

    assert statuses(claiming) == ["reverted", "committed", "committed", "committed"]


@pytest.mark.parametrize(("name", "has_read"), [("summary", []), ("apart", ["orders"])])
def test_an_inferred_citation_makes_hearsay_and_never_a_revert(claiming, world, name, has_read):
    claiming.table("apart")
    first = claiming.send("orders", PROSE)
    second = claiming.send(name, PROSE, has_read=[*map(world.urn, has_read)])
    assert second["cites"] == [{"id": first["id"], "declared": False}]

    claiming.run("falsify", first["id"])

    assert claiming.value(name) == PROSE


def test_a_revert_goes_back_to_the_last_value_that_still_stands(claiming):
    first, second, third = (claiming.send("orders", t) for t in (TRUE, PROSE, OTHER_PROSE))
    claiming.run("falsify", second["id"])
    assert claiming.value("orders") == OTHER_PROSE

    claiming.run("falsify", third["id"])

    assert (claiming.value("orders"), claiming.now_is(first)["status"]) == (TRUE, "committed")
    assert claiming.json("list", "--review")["claims"] == []


def test_text_that_was_appended_to_a_false_claim_falls_with_it(claiming):
    claiming.write("orders", "Mine.")
    first = claiming.send("orders", f" {PROSE}", "append")
    claiming.send("orders", f" {TRUE}", "append")

    claiming.run("falsify", first["id"])

    assert claiming.value("orders") == "Mine."


@pytest.mark.parametrize("column", ["note", "status"], ids=["same column", "another column"])
def test_an_edit_just_before_the_reverts_write_is_kept(claiming, hub, column):
    claim = claiming.send(("orders", "note"), PROSE)
    hub.before("ingest", lambda: claiming.write(("orders", column), "Mine."))

    assert claiming.run("falsify", claim["id"]).exit_code == 0

    assert claiming.value(("orders", column)) == "Mine."
    assert claiming.value(("orders", "note")) != PROSE


def test_a_revert_is_undone_unless_someone_has_written_since(claiming, hub, chain):
    claiming.run("falsify", chain[0]["id"])
    claiming.write("report", "Mine.")

    assert claiming.run("restore", chain[0]["id"]).exit_code == 0
    refused = claiming.run("restore", chain[1]["id"])

    assert (claiming.value("orders"), claiming.value("report")) == (PROSE, "Mine.")
    assert (refused.exit_code, "has changed since" in refused.stderr) == (2, True)
    assert [each["status"]["state"] for each in incidents(hub)] == ["RESOLVED"]


def test_approving_makes_the_write_unless_the_value_has_moved(claiming):
    claiming.write("orders", "Mine."), claiming.write("report", "Mine.")
    held = [claiming.send(name, TRUE) for name in ("orders", "report")]
    claiming.write("report", "Mine, and newer.")

    assert [claiming.run("approve", each["id"]).exit_code for each in held] == [0, 2]
    assert (claiming.value("orders"), claiming.value("report")) == (TRUE, "Mine, and newer.")

    claiming.run("reject", held[0]["id"]), claiming.run("reject", held[1]["id"])
    assert (statuses(claiming), claiming.value("orders")) == (["reverted", "blocked"], "Mine.")


@pytest.mark.parametrize(
    ("kind", "column", "item", "fields"),
    [
        ("tag", None, "urn:li:tag:a", {}),
        ("tag", "note", "urn:li:tag:a", {}),
        ("term", "note", "urn:li:glossaryTerm:a", {}),
        ("owner", None, PERSON, {"type": "TECHNICAL_OWNER"}),
    ],
)
def test_a_label_that_an_agent_removed_past_the_proxy_comes_back(
    claiming, kind, column, item, fields
):
    slot = Slot(claiming.world.urn("orders"), kind, column, item)
    claiming.write(slot, entry := entry_for(slot, **fields))
    running = claiming.start()
    claiming.write(slot, None, AGENT)
    running.settle()
    [claim] = claiming.json("list", "--review")["claims"]

    claiming.run("reject", claim["id"])

    assert claiming.value(slot) == entry


def test_the_index_weighs_claims_by_their_downstreams_and_drops_with_a_fall(claiming, world, hub):
    hub.put(world.urn("orders"), "domains", {"domains": ["urn:li:domain:sales"]})
    grounded = claiming.send(("orders", "order_id"), "Unique.")
    hearsay = claiming.send("report", OTHER_PROSE, cites=[grounded["id"]])
    prose = claiming.send("summary", PROSE)
    assert (hearsay["depth"], hearsay["trust"]) == (2, 0.108)

    index = claiming.json("index")
    assert [index[key] for key in ("collapse_index", "hearsay", "prose")] == [0.5, 0.3333, 0.1667]
    assert {each["domain"]: each["collapse_index"] for each in index["domains"]} == {
        "urn:li:domain:sales": 0,
        None: 1,
    }
    claiming.run("falsify", prose["id"])
    assert claiming.json("index")["collapse_index"] == 0.4


def test_the_index_of_an_earlier_week_stays_as_it_was(claiming, world):
    world.now -= timedelta(weeks=2)
    prose = claiming.send("summary", PROSE)
    claiming.send(("summary", "order_id"), "Unique.")

    claiming.run("falsify", prose["id"])

    assert [each["collapse_index"] for each in claiming.json("index")["weeks"]] == [0.5, 0.5, 0]


def test_a_claim_that_is_put_back_did_not_stand_in_the_weeks_between(claiming, world):
    world.now -= timedelta(weeks=3)
    claiming.send("summary", PROSE)
    world.advance("7d")
    second = claiming.send("summary", TRUE)
    world.advance("7d")
    review.reject(claiming.pipeline(), second["id"])

    claiming.run("restore", second["id"])

    weeks = claiming.json("index")["weeks"]
    assert [(w["claims"], w["collapse_index"]) for w in weeks] == [(1, 1), (1, 0), (1, 1), (1, 0)]


# The Action


def test_a_false_write_past_the_proxy_is_reverted_each_time_and_a_persons_never(claiming):
    claiming.write("orders", "Mine.")
    running = claiming.start()
    claiming.write("report", FALSE)

    for _ in range(2):
        claiming.write("orders", FALSE, AGENT)
        running.settle()
        assert claiming.value("orders") == "Mine."

    assert (statuses(claiming), claiming.value("report")) == (["reverted"] * 2, FALSE)


def test_a_write_through_the_proxy_and_a_repeated_event_are_each_one_claim(claiming, hub):
    running = claiming.start()
    claiming.send("orders", PROSE), claiming.send("orders", TRUE)
    claiming.write("report", TRUE, AGENT)
    events = running.take_events()

    running.handle(events), running.handle(events), running.settle()

    assert statuses(claiming) == ["superseded", "committed", "committed"]
    assert claiming.attested("report")[0] == {"claims_verified"}


@pytest.mark.parametrize("agents", [[AGENT], []], ids=["the agent's token", "our token"])
def test_late_events_of_the_proxys_writes_change_no_claim(claiming, agents):
    running = claiming.start(agents=agents)
    for text in (PROSE, TRUE, PROSE):
        claiming.send("orders", text)

    running.settle()

    assert statuses(claiming) == ["superseded", "superseded", "committed"]
    claiming.run("reject", claiming.claims()[-1]["id"])
    assert claiming.value("orders") == TRUE


def test_our_own_revert_is_no_claim_though_every_actor_is_an_agent(claiming):
    claiming.write("orders", "`note` is unique, and `status` is unique.")
    running = claiming.start(agents=["*"])

    claiming.write("orders", FALSE, AGENT)
    running.settle()

    assert (statuses(claiming), claiming.value("orders")[:6]) == (["reverted"], "`note`")


def test_a_text_that_a_person_has_changed_and_put_back_is_theirs(claiming):
    running = claiming.start()
    claim = claiming.send("orders", PROSE)
    claiming.write("orders", "Mine."), claiming.write("orders", PROSE)
    running.settle()

    claiming.run("falsify", claim["id"])

    assert claiming.value("orders") == PROSE


@pytest.mark.parametrize("agents", [[AGENT], []], ids=["the agent's token", "our token"])
def test_an_edit_that_upstream_overwrote_goes_to_review_and_can_be_brought_back(claiming, agents):
    running = claiming.start(agents=agents)
    claim = claiming.send("orders", TRUE, meanwhile=lambda: claiming.write("orders", "Mine."))
    running.settle()
    assert "a person wrote" in claiming.now_is(claim)["review"]

    claiming.run("reject", claim["id"])

    assert claiming.value("orders") == "Mine."


def test_an_event_is_held_while_the_ledger_is_down(claiming, world):
    running = claiming.start()
    ledger = world.directory / "ledger.db"
    aside = ledger.rename(world.directory / "aside.db")
    ledger.mkdir()
    claiming.write("orders", FALSE, AGENT)
    running.controller.accept(running.take_events())
    running.turn()
    assert running.controller.held()
    assert running.controller.health.why_not_ready() == "Not connected to the claims ledger."

    ledger.rmdir(), aside.rename(ledger)
    running.handle([])

    assert (statuses(claiming), claiming.value("orders")) == (["reverted"], None)


def test_an_event_is_held_until_its_revert_reads_back(claiming, hub):
    running = claiming.start()
    claiming.write("orders", FALSE, AGENT)
    hub.faults.drop_writes = True
    running.deliver()
    assert running.controller.held()

    hub.faults.clear()
    claiming.world.advance("1m")
    running.settle()

    assert (running.controller.held(), claiming.value("orders")) == ((), None)


def test_a_claim_drifts_at_its_second_failure_and_recovers_with_the_data(claiming, world, hub):
    running = claiming.start()
    claim = claiming.send("orders", TRUE)
    claiming.insert("orders", 1, "completed")
    world.report_write("orders")
    running.settle()
    assert claiming.now_is(claim)["status"] == "committed"

    world.advance("2m")
    running.settle()
    assert (claiming.now_is(claim)["status"], claiming.value("orders")) == ("drifted", TRUE)
    assert claiming.attested("orders")[0] == {"claims_contradicted"}
    assert claiming.json("agents")["agents"][0]["contradicted"] == 0
    assert [each["status"]["state"] for each in incidents(hub)] == ["ACTIVE"]

    world.sql("DELETE FROM orders WHERE rowid = 4")
    world.report_write("orders")
    running.settle()
    assert (claiming.now_is(claim)["status"], claiming.now_is(claim)["review"]) == (
        "committed",
        None,
    )
    assert [each["status"]["state"] for each in incidents(hub)] == ["RESOLVED"]


def test_a_stream_of_loads_costs_a_few_trials_an_hour(claiming, world):
    running = claiming.start()
    claiming.send("orders", TRUE)

    trials = trials_during_twenty_loads(running, world)

    assert len(trials) == 4


def test_an_audits_verdict_goes_when_a_person_corrects_the_text(claiming):
    claiming.write("orders", FALSE)
    claiming.run("audit", "--write")
    running = claiming.start()
    assert claiming.attested("orders")[0] == {"claims_contradicted"}

    claiming.write("orders", "Corrected.")
    running.settle()

    assert claiming.attested("orders") == (set(), {})


def test_the_routes_hear_once_of_a_claim_that_waits(claiming, world, receiver):
    running = claiming.start(notify=[{"type": "webhook", "url": receiver.url}])
    claiming.write("orders", "Mine.")
    held = claiming.send("orders", TRUE)

    for _ in range(3):
        world.advance("1m")
        running.settle()

    eventually(lambda: not running.reconciler.messages_pending)
    assert [(each["kind"], each["data"]["claims"]) for each in receiver.received] == [
        ("review", [held["id"]])
    ]
    assert running.metric("in_review") == 1


def test_a_dry_run_of_the_action_reverts_nothing(claiming, hub):
    running = claiming.start(dry_run=True)
    claiming.write("orders", FALSE, AGENT)

    running.settle()

    [claim] = claiming.claims(dry_run=True)
    assert (claim["verdict"], claim["status"]) == ("CONTRADICTED", "committed")
    assert hub.requests["ingest"] == 0


def test_a_persons_text_stays_in_review_when_an_agent_writes_over_it_twice(claiming):
    claiming.write("orders", "Mine.")
    running = claiming.start()
    for text in (PROSE, OTHER_PROSE):
        claiming.write("orders", text, AGENT)
        running.settle()
    assert claiming.send("orders", TRUE)["status"] == "held"

    for claim in reversed(claiming.json("list", "--review")["claims"]):
        claiming.run("reject", claim["id"])

    assert claiming.value("orders") == "Mine."


def test_an_owner_whom_a_person_has_given_another_type_is_theirs(claiming, hub):
    hub.put(PERSON, "corpUserInfo", {"active": True})
    slot = Slot(claiming.world.urn("orders"), "owner", None, PERSON)
    claim = claiming.send(slot, entry := entry_for(slot, type="TECHNICAL_OWNER"))
    claiming.write(slot, both := entry + entry_for(slot, type="BUSINESS_OWNER"))

    assert claiming.send(slot, None, "remove")["status"] == "held"
    claiming.run("reject", claim["id"])

    assert claiming.value(slot) == both


@pytest.mark.parametrize(
    ("false", "corrected"),
    [
        ("`order_id` is between 1 and 2", "`order_id` is between 1 and 20"),
        ("`status` is unique", "`status` is unique only together with `order_id`."),
    ],
)
def test_a_correction_does_not_fall_for_starting_as_the_false_text_did(claiming, false, corrected):
    running = claiming.start()
    claiming.write("orders", false, AGENT), claiming.write("orders", corrected, AGENT)

    running.settle()

    assert claiming.value("orders") == corrected


@pytest.fixture
def drifted(claiming, world):
    running = claiming.start()
    claim = claiming.send("orders", TRUE)
    claiming.insert("orders", 1, "completed")
    world.report_write("orders")
    running.settle(), world.advance("2m"), running.settle()
    return claim


@pytest.mark.parametrize("ruling", ["reject", "falsify"])
def test_drift_does_not_count_against_the_agent_after_a_restore(claiming, world, drifted, ruling):
    pipeline = claiming.pipeline()
    getattr(review, ruling)(pipeline, drifted["id"])

    review.restore(pipeline, drifted["id"])

    assert claiming.json("agents")["agents"][0]["contradicted"] == 0


def test_a_drifted_claim_that_a_revert_brings_back_is_in_review_again(claiming, drifted):
    later = claiming.send("orders", PROSE)

    review.reject(claiming.pipeline(), later["id"])

    assert claiming.now_is(drifted)["status"] == "drifted"
    assert claiming.now_is(drifted)["review"]


def test_a_false_write_does_not_clear_the_way_over_a_persons_text(claiming):
    claiming.write("orders", "Mine.")
    running = claiming.start()
    claiming.write("orders", FALSE, AGENT), claiming.write("orders", TRUE, AGENT)
    running.settle()

    [claim] = claiming.json("list", "--review")["claims"]
    claiming.run("reject", claim["id"])

    assert claiming.value("orders") == "Mine."


def test_a_reviewer_is_told_that_a_ruling_is_saved_though_datahub_is_down(claiming, hub):
    claim = claiming.send("orders", PROSE)
    hub.faults.status = 503

    result = claiming.run("reject", claim["id"])

    assert (result.exit_code, "The ruling is saved" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "ruling", "status"),
    [(PROSE, "reject", "held"), (TRUE, "falsify", "held"), (TRUE, "reject", "committed")],
)
def test_sending_a_text_again_does_not_overrule_a_reviewer(claiming, text, ruling, status):
    claiming.run(ruling, claiming.send("orders", text)["id"])

    assert claiming.send("orders", text)["status"] == status


def test_a_falsified_text_that_comes_back_past_the_proxy_goes_to_review(claiming):
    running = claiming.start()
    claiming.write("orders", PROSE, AGENT)
    running.settle()
    review.falsify(claiming.pipeline(), claiming.claims()[0]["id"])
    running.settle()
    claiming.world.advance("1m")

    claiming.write("orders", PROSE, AGENT)
    running.settle()

    assert [each["text"] for each in claiming.json("list", "--review")["claims"]] == [PROSE]


@pytest.mark.parametrize("forged", ["SUPPORTED", "NONSENSE"])
def test_an_agent_cannot_change_the_verdict_on_a_persons_text(claiming, hub, forged):
    urn = claiming.world.urn("orders")
    claiming.write("orders", FALSE)
    claiming.run("audit", "--write")
    running, attested = claiming.start(), claiming.attested("orders")
    stored = json.dumps(hub.get(urn, "structuredProperties"))

    hub.put(
        urn, "structuredProperties", json.loads(stored.replace("CONTRADICTED", forged)), actor=AGENT
    )
    running.settle()

    assert attested[0] == {"claims_contradicted"}
    assert claiming.attested("orders") == attested


@pytest.mark.parametrize("change", ["wiped", "retyped"])
def test_only_a_trial_clears_an_audits_contradiction(claiming, hub, change):
    urn = claiming.world.urn("orders")
    claiming.write("orders", FALSE)
    claiming.run("audit", "--write")
    running, attested = claiming.start(), claiming.attested("orders")
    stored = json.dumps(hub.get(urn, "structuredProperties"))
    retyped = json.loads(stored.replace("CONTRADICTED", "SUPPORTED"))

    changed = retyped if change == "retyped" else {"properties": []}
    hub.put(urn, "structuredProperties", changed, actor=PERSON)
    running.settle()

    assert claiming.attested("orders") == attested


def ingest(claiming, actor, **descriptions):
    """Writes the whole schema, as a connector does. None drops a column."""
    urn = claiming.world.urn("orders")
    schema = claiming.hub.get(urn, "schemaMetadata")
    fields = [
        each | {"description": descriptions.get(each["fieldPath"], each.get("description", ""))}
        for each in schema["fields"]
    ]
    kept = [each for each in fields if each["description"] is not None]
    claiming.hub.put(urn, "schemaMetadata", schema | {"fields": kept}, actor=actor)


def ingested(claiming):
    schema = claiming.hub.get(claiming.world.urn("orders"), "schemaMetadata")
    return {each["fieldPath"]: each.get("description") for each in schema["fields"]}


def test_a_false_description_that_an_agent_puts_in_the_schema_is_taken_back(claiming):
    running = claiming.start()
    ingest(claiming, PERSON, status="Where the order is.")

    ingest(claiming, AGENT, status="Unique.", order_id="Unique.")
    ingest(claiming, PERSON, note="Free text.")
    running.settle()

    assert {each["column"]: each["status"] for each in claiming.claims()} == {
        "order_id": "committed",
        "status": "reverted",
    }
    assert ingested(claiming) == {
        "order_id": "Unique.",
        "status": "Where the order is.",
        "note": "Free text.",
        "loaded_at": "",
    }
    assert claiming.attested("orders")[0] == {"claims_verified"}


def test_no_ruling_brings_back_a_column_that_was_dropped(claiming):
    running = claiming.start()
    ingest(claiming, PERSON, status="Where the order is.", note="Free text.")
    ingest(claiming, AGENT, status="", note=None)
    running.settle()
    [removal] = claiming.claims()
    ingest(claiming, PERSON, status=None)

    assert claiming.run("reject", removal["id"]).exit_code == 0
    assert list(ingested(claiming)) == ["order_id", "loaded_at"]


UNSETTLED = "Contains only finalized orders."


def drop_column(claiming, table, column):
    urn = claiming.world.urn(table)
    schema = claiming.hub.get(urn, "schemaMetadata")
    fields = [each for each in schema["fields"] if each["fieldPath"] != column]
    claiming.hub.put(urn, "schemaMetadata", schema | {"fields": fields})


def test_approving_writes_nothing_to_a_deleted_dataset_until_it_is_back(claiming, world, hub):
    held = claiming.send("orders", UNSETTLED)
    hub.put(world.urn("orders"), "status", {"removed": True})

    refused = claiming.run("approve", held["id"])

    assert (refused.exit_code, claiming.value("orders")) == (2, None)
    assert "has been deleted" in refused.stderr
    hub.put(world.urn("orders"), "status", {"removed": False})
    assert claiming.run("approve", held["id"]).exit_code == 0
    assert claiming.value("orders") == UNSETTLED


@pytest.mark.parametrize("command", ["approve", "restore"])
def test_no_ruling_writes_to_a_column_that_has_left_the_schema(claiming, command):
    is_held = command == "approve"
    claim = claiming.send(("orders", "note"), "Never null when status is x." if is_held else PROSE)
    if not is_held:
        claiming.run("reject", claim["id"])
    drop_column(claiming, "orders", "note")

    refused = claiming.run(command, claim["id"])

    assert (refused.exit_code, claiming.value(("orders", "note"))) == (2, None)
    assert "does not list its column" in refused.stderr
    assert claiming.now_is(claim)["status"] == ("held" if is_held else "reverted")


def test_a_held_claim_is_not_approved_while_all_that_it_cites_has_fallen(claiming):
    first = claiming.send("orders", PROSE)
    held = claiming.send("report", UNSETTLED, cites=[first["id"]])
    claiming.run("falsify", first["id"])

    refused = claiming.run("approve", held["id"])

    assert (refused.exit_code, claiming.value("report")) == (2, None)
    assert "has fallen" in refused.stderr
    claiming.run("restore", first["id"])
    assert claiming.run("approve", held["id"]).exit_code == 0


def test_a_reviewer_sees_a_fallen_citation_and_may_approve_on_one_that_stands(claiming):
    fallen, standing = claiming.send("orders", PROSE), claiming.send("report", OTHER_PROSE)
    held = claiming.send("summary", UNSETTLED, cites=[fallen["id"], standing["id"]])
    claiming.run("falsify", fallen["id"])

    shown = claiming.run("show", held["id"]).stdout

    assert f"{fallen['id']} (fallen), {standing['id']}\n" in shown
    assert claiming.now_is(held)["fallen_cites"] == [fallen["id"]]
    assert claiming.run("approve", held["id"]).exit_code == 0


def test_a_claim_that_stays_and_repeats_a_fallen_sentence_goes_to_review(claiming):
    first = claiming.send("orders", PROSE)
    copy, other = (
        claiming.send(name, text, cites=[first["id"]])
        for name, text in [("report", f"{TRUE} {PROSE}"), ("summary", TRUE)]
    )

    claiming.run("falsify", first["id"])

    assert [claiming.now_is(each)["status"] for each in (copy, other)] == ["committed"] * 2
    assert [each["id"] for each in claiming.json("list", "--review")["claims"]] == [copy["id"]]


def test_a_supported_claim_does_not_fall_while_its_table_is_reloaded(claiming, world):
    first = claiming.send("orders", PROSE)
    second = claiming.send("report", TRUE, cites=[first["id"]])
    world.sql("DELETE FROM report")

    claiming.run("falsify", first["id"])

    assert claiming.now_is(second)["status"] == "committed"


def test_a_text_that_fell_with_its_citation_is_held_without_it(claiming, chain):
    claiming.run("falsify", chain[0]["id"])

    assert claiming.send("report", OTHER_PROSE)["status"] == "held"


def test_an_addition_that_fell_with_the_text_before_it_may_be_sent_again(claiming):
    first = claiming.send("orders", PROSE)
    claiming.send("orders", MORE_PROSE, "append")
    claiming.run("falsify", first["id"])

    assert claiming.send("orders", MORE_PROSE, "append")["status"] == "committed"


def test_nothing_is_restored_in_the_middle_of_its_fall(claiming, world):
    pipeline, claim = claiming.pipeline(), claiming.send("orders", PROSE)
    claiming.send("orders", OTHER_PROSE)
    pipeline.ledger.change(claim["id"], lambda each: each.falling(world.now))

    assert "still being taken back" in claiming.run("restore", claim["id"]).stderr


def test_restore_clears_a_falsified_claim_that_was_replaced(claiming, hub):
    first = claiming.send("orders", PROSE)
    claiming.send("orders", OTHER_PROSE)
    claiming.run("falsify", first["id"])

    assert claiming.run("restore", first["id"]).exit_code == 0

    assert (claiming.now_is(first)["fell_with"], claiming.value("orders")) == (None, OTHER_PROSE)
    assert claiming.json("agents")["agents"][0]["contradicted"] == 0
    assert [each["status"]["state"] for each in incidents(hub)] == ["RESOLVED"]


def test_a_ruling_on_a_repeat_names_the_claim_that_stands(claiming):
    first, again = (claiming.send("orders", PROSE) for _ in range(2))

    assert first["id"] in claiming.run("falsify", again["id"]).stderr


def test_the_action_counts_its_verified_writes(claiming):
    running = claiming.start()
    claiming.write("orders", FALSE, AGENT)

    running.settle()

    assert running.metric("verified_writes_total") >= 2
