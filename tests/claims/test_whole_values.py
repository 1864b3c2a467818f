"""A value is more than its text: a document has a title and a state, and an owner has types."""

import pytest

from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.changes.guard import Caller, SlotRequest
from datahub_freshness_action.claims.decide.claim import NEW_DOCUMENT
from datahub_freshness_action.claims.decide.documents import SHARED_FOLDER, saved_document
from datahub_freshness_action.claims.decide.retrials import watched_datasets
from datahub_freshness_action.claims.decide.slots import Slot, entry_for, ownership_types
from datahub_freshness_action.claims.proxy.arguments import NotUnderstood, parse_call
from datahub_freshness_action.common.errors import ExplainedError
from scripts.upstream_server import find_server
from tests.support.claims import AGENT, FALSE, PERSON, PROSE, TRUE
from tests.support.mcp_proxy import WRITES_ON, needs_upstream, through_proxy

DRAFT, INFO = "urn:li:document:draft", "documentInfo"
STAMP = {"time": 1, "actor": PERSON}
EDITS = [
    {"title": "Another title"},
    {"status": {"state": "UNPUBLISHED"}},
    {"relatedAssets": [{"asset": "urn:li:container:shop"}]},
    {"relatedDocuments": [{"document": "urn:li:document:other"}]},
    {"parentDocument": {"document": "urn:li:document:folder"}},
    {"customProperties": {"checked": "yes"}},
]


@pytest.fixture(autouse=True)
def orders(claiming):
    return claiming.table("orders")


@pytest.fixture
def agent(claiming):
    upstream = {"command": [str(find_server())], "env": WRITES_ON}
    with through_proxy(claiming.config_file(upstream=upstream)) as agent:
        yield agent


def save(agent, content, **others):
    """The one claim, whatever became of it."""
    note = {"document_type": "Note", "title": "Orders", "content": content} | others
    return agent.call("save_document", **note).structured_content["claims"][0]


def document(text, **fields):
    stamps = {"created": STAMP, "lastModified": STAMP}
    own = {"title": "Draft", "status": {"state": "PUBLISHED"}, "contents": {"text": text}}
    return stamps | own | fields


def edit(hub, urn, fields, actor=PERSON):
    hub.put(urn, INFO, hub.get(urn, INFO) | fields, actor=actor)
    return hub.get(urn, INFO)


def in_review(claiming):
    return claiming.json("list", "--review")["claims"]


@needs_upstream
def test_a_document_is_a_persons_once_they_have_changed_any_part_of_it(agent, hub):
    for fields in EDITS:
        urn = save(agent, PROSE)["urn"]
        edited = edit(hub, urn, fields)

        assert save(agent, "Ask sales.", urn=urn)["status"] == "held", fields
        assert hub.get(urn, INFO) == edited


@needs_upstream
def test_a_held_document_is_approved_only_while_no_part_has_changed(claiming, agent, hub, orders):
    urn = save(agent, PROSE)["urn"]
    before = hub.get(urn, INFO)
    text = "Contains only finalized orders."
    held = save(agent, text, urn=urn, title="Final", related_assets=[orders])
    edited = edit(hub, urn, {"title": "The steward's"})

    assert "has changed" in claiming.run("approve", held["id"]).output
    assert hub.get(urn, INFO) == edited

    hub.put(urn, INFO, before, actor=PERSON)
    assert claiming.run("approve", held["id"]).exit_code == 0
    stored = hub.get(urn, INFO)
    assert (stored["title"], stored["relatedAssets"]) == ("Final", [{"asset": orders}])
    assert stored["parentDocument"] == before["parentDocument"]
    assert claiming.now_is(held)["status"] == "committed"


@needs_upstream
def test_an_agents_new_title_for_its_own_document_can_be_taken_back(claiming, agent, hub):
    running = claiming.start()
    urn = save(agent, PROSE)["urn"]
    retitled = save(agent, PROSE, urn=urn, title="Sales")
    running.settle()
    assert retitled["status"] == "committed"
    assert [each["past_the_proxy"] for each in claiming.claims() if each["urn"] == urn] == [0, 0]

    claiming.run("reject", retitled["id"])

    assert hub.get(urn, INFO)["title"] == "Orders"


@pytest.mark.parametrize("text", [PROSE, ""])
def test_a_persons_draft_comes_back_whole_and_unpublished(claiming, hub, text):
    draft = document(text, status={"state": "UNPUBLISHED"})
    hub.put(DRAFT, INFO, draft, actor=PERSON)
    running = claiming.start()
    agents = document("Ask sales.", title="The agent's", **EDITS[4])
    hub.put(DRAFT, INFO, agents, actor=AGENT)
    running.settle()
    [claim] = in_review(claiming)

    claiming.run("reject", claim["id"])
    running.settle()
    assert hub.get(DRAFT, INFO) == draft

    claiming.run("restore", claim["id"])
    assert hub.get(DRAFT, INFO) == agents


@pytest.mark.parametrize("fields", [*EDITS, EDITS[0] | {"contents": {"text": f"{PROSE} {TRUE}"}}])
def test_a_change_beside_a_persons_text_goes_to_review(claiming, hub, fields):
    hub.put(DRAFT, INFO, document(PROSE), actor=PERSON)
    running = claiming.start()
    edit(hub, DRAFT, fields, AGENT)
    running.settle()
    [claim] = in_review(claiming)

    claiming.run("reject", claim["id"])

    assert hub.get(DRAFT, INFO) == document(PROSE)


def test_adding_to_a_persons_document_does_not_make_its_title_the_agents(claiming, hub):
    hub.put(DRAFT, INFO, document(PROSE), actor=PERSON)
    running = claiming.start()
    edit(hub, DRAFT, {"contents": {"text": f"{PROSE} {TRUE}"}}, AGENT)
    running.settle()
    assert in_review(claiming) == []

    edit(hub, DRAFT, EDITS[0], AGENT)
    running.settle()
    assert len(in_review(claiming)) == 1


@pytest.mark.parametrize("is_retitled", [False, True])
def test_a_new_document_is_emptied_unless_a_person_has_changed_it(claiming, hub, is_retitled):
    running = claiming.start()
    hub.put(DRAFT, INFO, document(PROSE), actor=AGENT)
    running.settle()
    [claim] = claiming.claims()
    edited = edit(hub, DRAFT, EDITS[0] if is_retitled else {})

    claiming.run("reject", claim["id"])
    running.settle()

    stored = hub.get(DRAFT, INFO)
    if is_retitled:
        assert stored == edited
    else:
        assert (stored["contents"]["text"], stored["status"]["state"]) == ("", "UNPUBLISHED")
        assert [each["status"] for each in claiming.claims()] == ["reverted"]


@needs_upstream
def test_a_save_is_held_if_it_would_undo_a_persons_tag_type_or_hiding(agent, hub):
    for aspect, value in {
        "globalTags": {"tags": [{"tag": "urn:li:tag:sales"}, {"tag": "urn:li:tag:checked"}]},
        "subTypes": {"typeNames": ["Runbook"]},
        "documentSettings": {"showInGlobalContext": False},
    }.items():
        urn = save(agent, PROSE, topics=["orders"])["urn"]
        save(agent, TRUE, urn=urn, document_type="FAQ")
        assert save(agent, PROSE, urn=urn, topics=["sales"])["status"] == "committed"
        hub.put(urn, aspect, value, actor=PERSON)

        assert save(agent, TRUE, urn=urn, topics=["sales"])["status"] == "held", aspect
        assert hub.get(urn, aspect) == value


@needs_upstream
def test_repeating_a_persons_tag_does_not_make_it_the_agents(agent, hub):
    urn = save(agent, PROSE)["urn"]
    hub.put(urn, "globalTags", {"tags": [{"tag": "urn:li:tag:pii"}]}, actor=PERSON)

    assert save(agent, TRUE, urn=urn, topics=["pii", "sales"])["status"] == "committed"
    assert save(agent, PROSE, urn=urn, topics=["sales"])["status"] == "held"


@needs_upstream
def test_labels_that_came_with_an_unchanged_text_are_the_agents(agent):
    urn = save(agent, PROSE)["urn"]
    save(agent, PROSE, urn=urn, topics=["sales"])

    assert save(agent, TRUE, urn=urn, topics=["orders"])["status"] == "committed"


@needs_upstream
def test_an_approval_does_not_give_the_agent_a_persons_folder(claiming, agent, hub):
    urn = save(agent, PROSE)["urn"]
    edit(hub, urn, EDITS[4])
    claiming.run("approve", save(agent, TRUE, urn=urn)["id"])

    assert save(agent, PROSE, urn=urn)["status"] == "held"
    assert hub.get(urn, INFO)["parentDocument"] == EDITS[4]["parentDocument"]


@needs_upstream
def test_restore_does_not_bring_back_a_deleted_document(claiming, agent, hub):
    claim = save(agent, PROSE)
    claiming.run("reject", claim["id"])
    hub.put(claim["urn"], "status", {"removed": True}, actor=PERSON)

    with pytest.raises(ExplainedError, match="has been deleted"):
        review.restore(claiming.pipeline(), claim["id"])


@pytest.mark.parametrize(
    "more", [{"topics": ["x" * 201]}, {"topics": ["x"] * 101}, {"related_documents": ["Q3 notes"]}]
)
def test_a_documents_topics_and_relations_are_checked_at_once(more):
    note = {"document_type": "Note", "title": "Orders", "content": PROSE}

    with pytest.raises(NotUnderstood, match=next(iter(more))):
        parse_call("save_document", note | more)


def test_an_owner_that_keeps_a_fallen_type_falls_too(claiming, orders):
    running = claiming.start()
    for types in (["TECHNICAL_OWNER"], ["TECHNICAL_OWNER", "BUSINESS_OWNER"]):
        claiming.write(*owner(orders, *types), AGENT)
        running.settle()
    [first] = [each for each in claiming.claims() if each["status"] == "superseded"]

    claiming.run("falsify", first["id"])

    assert claiming.value(owner(orders)[0]) is None


@needs_upstream
def test_a_save_with_no_topics_leaves_a_persons_tag_alone(agent, hub):
    urn = save(agent, PROSE)["urn"]
    hub.put(urn, "globalTags", tags := {"tags": [{"tag": "urn:li:tag:checked"}]}, actor=PERSON)

    assert save(agent, TRUE, urn=urn)["status"] == "committed"
    assert hub.get(urn, "globalTags") == tags


@needs_upstream
def test_a_save_is_held_if_the_document_still_has_a_persons_text(claiming, agent, hub):
    running = claiming.start()
    urn = save(agent, PROSE)["urn"]
    running.settle()
    edit(hub, urn, {"customProperties": {"checked": "yes"}})
    added = edit(hub, urn, {"contents": {"text": f"{PROSE} {TRUE}"}}, AGENT)
    running.settle()

    assert save(agent, f"{PROSE} Ask sales.", urn=urn)["status"] == "held"
    assert hub.get(urn, INFO) == added


def owner(urn, *types):
    slot = Slot(urn, "owner", None, PERSON)
    return slot, [entry for each in types for entry in entry_for(slot, type=each)]


@pytest.mark.parametrize(
    "types",
    [["TECHNICAL_OWNER"], ["BUSINESS_OWNER"], ["BUSINESS_OWNER", "DATA_STEWARD", "PRODUCER"]],
)
def test_an_agents_change_to_the_types_of_a_persons_owner_goes_to_review(claiming, orders, types):
    slot, persons = owner(orders, "BUSINESS_OWNER", "DATA_STEWARD")
    claiming.write(slot, persons)
    running = claiming.start()
    claiming.write(*owner(orders, *types), AGENT)
    running.settle()
    [claim] = in_review(claiming)

    claiming.run("reject", claim["id"])
    running.settle()

    assert claiming.value(slot) == persons
    assert [each["status"] for each in claiming.claims()] == ["reverted"]


def test_a_built_in_type_is_the_same_by_its_symbol_and_by_its_urn(claiming, orders):
    slot, persons = owner(orders, "DATA_STEWARD")
    claiming.write(slot, persons)
    running = claiming.start()
    type_urn = "urn:li:ownershipType:__system__data_steward"

    claiming.write(slot, entry_for(slot, type="CUSTOM", typeUrn=type_urn), AGENT)
    running.settle()

    assert claiming.claims() == []


def test_approving_a_further_type_adds_it(claiming, hub, orders):
    hub.put(PERSON, "corpUserInfo", {"active": True})
    claiming.write(*owner(orders, "BUSINESS_OWNER"))
    held = claiming.send(*owner(orders, "TECHNICAL_OWNER"))

    claiming.run("approve", held["id"])

    slot, both = owner(orders, "BUSINESS_OWNER", "TECHNICAL_OWNER")
    assert claiming.value(slot) == both


def test_a_held_removal_is_not_approved_once_a_person_has_changed_the_type(claiming, orders):
    slot, first = owner(orders, "BUSINESS_OWNER")
    claiming.write(slot, first)
    held = claiming.send(slot, None, "remove")
    claiming.write(*owner(orders, "DATA_STEWARD"))

    assert "has changed" in claiming.run("approve", held["id"]).output
    assert claiming.value(slot)


@needs_upstream
def test_a_second_type_for_an_agents_own_owner_is_a_claim(claiming, agent, hub, orders):
    hub.put(PERSON, "corpUserInfo", {"active": True})
    for each in ("BUSINESS_OWNER", "TECHNICAL_OWNER"):
        given = {"owner_urns": PERSON, "entity_urns": orders, "ownership_type": each}
        [claim] = agent.ok("add_owners", **given)["claims"]
        assert claim["status"] == "committed"

    claiming.run("reject", claim["id"])

    slot, first = owner(orders, "BUSINESS_OWNER")
    assert ownership_types(claiming.value(slot)) == ownership_types(first)


@pytest.mark.parametrize(("text", "status"), [(TRUE, "committed"), (FALSE, "reverted")])
def test_a_document_past_the_proxy_is_tried_against_its_one_dataset(
    claiming, hub, orders, text, status
):
    running = claiming.start()
    hub.put(DRAFT, INFO, document(text, relatedAssets=[{"asset": orders}]), actor=AGENT)
    running.settle()

    [claim] = claiming.claims()
    assert (claim["status"], len(claim["propositions"])) == (status, 1)


@pytest.mark.parametrize("name", ["orders", "never_ingested"])
def test_a_document_is_not_taken_back_because_its_dataset_is_gone(claiming, hub, orders, name):
    hub.put(orders, "status", {"removed": True})
    running = claiming.start()
    about = [{"asset": claiming.world.urn(name)}]
    hub.put(DRAFT, INFO, document("We retired this table.", relatedAssets=about), actor=AGENT)
    running.settle()

    [claim] = claiming.claims()
    assert (claim["status"], claim["verdict"]) == ("committed", "UNVERIFIABLE")


@needs_upstream
def test_the_proxy_blocks_a_document_about_a_dataset_that_never_was(claiming, agent):
    about = [claiming.world.urn("never_ingested")]
    assert save(agent, PROSE, related_assets=about)["status"] == "blocked"


@needs_upstream
def test_a_document_is_watched_with_its_dataset_however_it_came(claiming, agent, hub, orders):
    running = claiming.start()
    saved = save(agent, TRUE, related_assets=[orders])
    hub.put(DRAFT, INFO, document(TRUE, relatedAssets=[{"asset": orders}]), actor=AGENT)
    running.settle()

    claims = claiming.pipeline().ledger.about([saved["urn"], DRAFT])
    assert [watched_datasets(each) for each in claims] == [{orders}, {orders}]


def test_a_reviewer_is_shown_a_change_beside_the_text(claiming, hub):
    hub.put(DRAFT, INFO, document(PROSE, title="Mine"), actor=PERSON)
    running = claiming.start()
    edit(hub, DRAFT, {"title": "The agent's"} | EDITS[5], AGENT)
    running.settle()
    [claim] = in_review(claiming)

    shown = claiming.run("show", claim["id"]).output

    assert all(each in shown for each in ('title: "The agent\'s"', 'title: "Mine"', "checked"))


def test_a_new_document_that_is_heard_of_before_its_readback_is_one_claim(claiming, hub):
    running = claiming.start()
    request = SlotRequest(Slot(NEW_DOCUMENT, "document"), "set", saved_document("Draft", PROSE))
    decision = claiming.guard.decide(Caller(AGENT), [request])
    hub.put(DRAFT, INFO, document(PROSE), actor=AGENT)
    running.settle()

    claiming.guard.confirm(decision, new_urn=DRAFT)

    assert [each["past_the_proxy"] for each in claiming.claims()] == [False]


def test_a_document_that_keeps_a_fallen_text_falls_too(claiming):
    slot = Slot(DRAFT, "document")
    running = claiming.start()
    for text in (PROSE, f"{PROSE} Ask sales."):
        claiming.write(slot, document(text), AGENT)
        running.settle()
    [first] = [each for each in claiming.claims() if each["text"] == PROSE]

    claiming.run("reject", first["id"])

    assert claiming.value(slot) is None


@needs_upstream
def test_a_tag_that_an_approved_save_only_asked_for_is_not_the_agents(claiming, agent, hub, orders):
    urn, unsettled = save(agent, PROSE)["urn"], "Contains only finalized orders."
    held = save(agent, unsettled, urn=urn, topics=["pii"], related_assets=[orders])
    claiming.run("approve", held["id"])
    hub.put(urn, "globalTags", {"tags": [{"tag": "urn:li:tag:pii"}]}, actor=PERSON)

    assert save(agent, PROSE, urn=urn, topics=["sales"])["status"] == "held"


@needs_upstream
def test_the_tags_of_a_restored_save_are_still_the_agents(claiming, agent):
    first = save(agent, PROSE, topics=["sales"])
    claiming.run("reject", first["id"])
    claiming.run("restore", first["id"])

    assert save(agent, PROSE, urn=first["urn"], topics=["finance"])["status"] == "committed"


@needs_upstream
def test_an_approved_new_document_is_stored_once_and_can_be_saved_again(
    claiming, agent, hub, orders
):
    running = claiming.start()
    save(agent, "The first save makes the shared folder.")
    held, again = (
        save(agent, "Contains only finalized orders.", related_assets=[orders]) for _ in range(2)
    )
    assert (held["status"], again["id"]) == ("held", held["id"])

    urn = review.approve(claiming.pipeline(), held["id"]).slot.urn
    running.settle()

    assert hub.get(urn, INFO)["created"]["actor"] == held["agent"]
    assert save(agent, PROSE, urn=urn)["status"] == "committed"


def test_upstreams_shared_folder_is_no_claim(claiming, hub):
    running = claiming.start()

    hub.put(SHARED_FOLDER, INFO, document("Holds what agents have saved."), actor=AGENT)
    running.settle()

    assert claiming.claims() == []


@needs_upstream
def test_a_falsified_document_comes_back_only_through_review(claiming, agent, orders):
    about = {"related_assets": [orders]}
    urn = save(agent, PROSE, **about)["urn"]
    retitled = save(agent, PROSE, urn=urn, title="Another title", **about)

    review.falsify(claiming.pipeline(), retitled["id"])

    assert [(each["urn"], each["status"]) for each in in_review(claiming)] == [(urn, "committed")]
    assert save(agent, PROSE, **about)["status"] == "held"


@needs_upstream
def test_a_blocked_document_that_is_sent_again_counts_once(claiming, agent, orders):
    for _ in range(2):
        save(agent, FALSE, related_assets=[orders])

    assert claiming.json("agents")["agents"][0]["contradicted"] == 1


def test_a_document_belongs_to_its_dataset_in_citations_and_in_the_index(claiming, hub, orders):
    hub.put(orders, "domains", {"domains": ["urn:li:domain:sales"]})
    running, source = claiming.start(), claiming.send("orders", PROSE)

    hub.put(DRAFT, INFO, document(PROSE, relatedAssets=[{"asset": orders}]), actor=AGENT)
    running.settle()

    assert claiming.claims()[-1]["cites"] == [{"id": source["id"], "declared": False}]
    assert [each["claims"] for each in claiming.json("index")["domains"]] == [2]


@needs_upstream
def test_a_search_for_documents_before_there_are_any_is_no_held_write(claiming, agent):
    assert "at present" in agent.refused("grep_documents", urns=[DRAFT], pattern="orders")
    assert claiming.claims() == []
