"""A real MCP client, through the proxy, to the unmodified mcp-server-datahub."""

from contextlib import closing

import psutil
import pytest

from datahub_freshness_action.claims.proxy.arguments import WRITE_TOOLS
from datahub_freshness_action.sandbox.sandbox import Sandbox
from scripts.upstream_server import find_server
from tests.support.mcp_proxy import BOT, claims_file, needs_upstream, orders, through_proxy
from tests.support.processes import eventually
from tests.support.world import World

pytestmark = needs_upstream

FALSE, TRUE = "The status is unique.", "The status is never null."
PERSON = "urn:li:corpuser:steward"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with (
        Sandbox(token="the-pipelines-token") as hub,
        closing(World(hub, tmp_path_factory.mktemp("proxy"))) as world,
    ):
        yield world


@pytest.fixture(scope="module")
def agent(shop):
    with through_proxy(claims_file(shop)) as agent:
        yield agent


@pytest.fixture
def urn(shop, request):
    yield orders(shop, f"orders_{abs(hash(request.node.name))}")
    shop.hub.faults.clear()


def edited(shop, urn):
    aspect = shop.hub.get(urn, "editableSchemaMetadata") or {}
    return {each.pop("fieldPath"): each for each in aspect.get("editableSchemaFieldInfo", ())}


def describe(urn, text, **others):
    return {"entity_urn": urn, "column_path": "status", "description": text} | others


def test_a_false_description_is_blocked_and_a_true_one_is_committed(shop, agent, urn):
    blocked = agent.call("update_description", **describe(urn, FALSE))

    assert blocked.is_error
    assert "The status is unique" in blocked.content[0].text
    assert [each["status"] for each in blocked.structured_content["claims"]] == ["blocked"]
    assert edited(shop, urn) == {}

    answer = agent.ok("update_description", **describe(urn, TRUE))

    [claim] = answer["claims"]
    assert (claim["verdict"], claim["status"], claim["agent"]) == ("SUPPORTED", "committed", BOT)
    assert claim["id"] in answer["message"]
    assert edited(shop, urn) == {"status": {"description": TRUE}}
    fields = agent.ok("list_schema_fields", urn=urn)["fields"]
    verdicts = {each["fieldPath"]: each.get("descriptionVerdict") for each in fields}
    assert verdicts == {"id": None, "status": "SUPPORTED", "note": None, "loaded_at": None}


def test_only_the_twelve_writes_take_cites_and_upstream_never_sees_it(agent, urn):
    tools = agent.tools().items()
    citing = {name for name, tool in tools if "cites" in tool.input_schema["properties"]}
    assert citing == set(WRITE_TOOLS)
    for name, tool in tools:
        if name in citing:
            assert set(tool.input_schema["properties"]) == set(WRITE_TOOLS[name].model_fields)
    [first] = agent.ok("update_description", **describe(urn, TRUE))["claims"]

    second = agent.ok("update_description", entity_urn=urn, description="Hi.", cites=first["id"])

    assert second["claims"][0]["status"] == "committed"


def test_a_description_is_appended_to_and_removed(shop, agent, urn):
    for text in ("Orders. ", "For finance."):
        agent.ok("update_description", entity_urn=urn, operation="append", description=text)
    assert shop.hub.get(urn, "editableDatasetProperties")["description"] == "Orders. For finance."

    agent.ok("update_description", entity_urn=urn, operation="remove")
    assert shop.hub.get(urn, "editableDatasetProperties")["description"] == ""


def test_an_append_keeps_a_tables_ingested_text(shop, agent, urn):
    shop.hub.put(urn, "datasetProperties", {"description": "As loaded."})

    agent.ok("update_description", entity_urn=urn, operation="append", description=" For finance.")

    stored = shop.hub.get(urn, "editableDatasetProperties")
    assert stored["description"] == "As loaded. For finance."


def test_a_persons_text_is_not_replaced(shop, agent, urn):
    shop.hub.put(urn, "editableDatasetProperties", {"description": "Mine."}, actor=PERSON)

    result = agent.call("update_description", entity_urn=urn, description="Orders.")

    assert result.is_error
    assert result.structured_content["claims"][0]["status"] == "held"
    assert shop.hub.get(urn, "editableDatasetProperties") == {"description": "Mine."}


TAG, TERM, DOMAIN = "urn:li:tag:finance", "urn:li:glossaryTerm:order", "urn:li:domain:sales"
RANK, TEAM = "urn:li:structuredProperty:rank", "urn:li:structuredProperty:team"


@pytest.fixture(scope="module")
def labels(shop):
    put = shop.hub.put
    put(TAG, "tagProperties", {"name": "finance"})
    put(TERM, "glossaryTermInfo", {"definition": "A sale.", "termSource": "INTERNAL"})
    put(DOMAIN, "domainProperties", {"name": "Sales"})
    put(PERSON, "corpUserInfo", {"active": True})
    stamp = {"time": 0, "actor": PERSON}
    info = {"name": "Producer", "created": stamp, "lastModified": stamp}
    put("urn:li:ownershipType:made", "ownershipTypeInfo", info)
    for urn, kind in ((RANK, "number"), (TEAM, "string")):
        definition = {
            "qualifiedName": urn.rpartition(":")[2],
            "valueType": f"urn:li:dataType:datahub.{kind}",
            "entityTypes": ["urn:li:entityType:datahub.dataset"],
        }
        put(urn, "propertyDefinition", definition)


ON_A_COLUMN = {"column_paths": '["status"]'}
OWNER = {"owner_urns": [PERSON]}


@pytest.mark.usefixtures("labels")
@pytest.mark.parametrize(
    ("add", "adding", "remove", "removing", "aspect", "sign"),
    [
        ("add_tags", {"tag_urns": TAG}, "remove_tags", None, "globalTags", TAG),
        (
            "add_tags",
            {"tag_urns": [TAG], **ON_A_COLUMN},
            "remove_tags",
            None,
            "editableSchemaMetadata",
            TAG,
        ),
        ("add_terms", {"term_urns": f'["{TERM}"]'}, "remove_terms", None, "glossaryTerms", TERM),
        (
            "add_owners",
            {**OWNER, "ownership_type": "DATA_STEWARD"},
            "remove_owners",
            None,
            "ownership",
            "__system__data_steward",
        ),
        (
            "add_owners",
            {**OWNER, "ownership_type": "producer"},
            "remove_owners",
            OWNER,
            "ownership",
            "urn:li:ownershipType:made",
        ),
        ("set_domains", {"domain_urn": DOMAIN}, "remove_domains", {}, "domains", DOMAIN),
        (
            "add_structured_properties",
            {"property_values": {RANK: ["3"], TEAM: [7]}},
            "remove_structured_properties",
            {"property_urns": [RANK, TEAM]},
            "structuredProperties",
            "{'double': 3.0}",
        ),
    ],
)
def test_each_kind_of_label_is_added_and_removed(
    shop, agent, urn, add, adding, remove, removing, aspect, sign
):
    added = agent.ok(add, entity_urns=urn, **adding)
    assert {each["status"] for each in added["claims"]} == {"committed"}
    assert sign in str(shop.hub.get(urn, aspect))
    assert agent.ok("get_entities", urns=urn)["urn"] == urn

    agent.ok(remove, entity_urns=[urn], **(adding if removing is None else removing))
    assert sign not in str(shop.hub.get(urn, aspect))


def test_a_document_is_saved_and_changed(shop, agent, urn):
    note = {"document_type": "Note", "title": "Orders", "related_assets": urn}

    saved = agent.ok("save_document", content="Ask finance.", **note)
    agent.ok("save_document", content="Ask sales.", urn=saved["urn"], **note)

    assert saved["claims"][0]["urn"] == saved["urn"]
    assert shop.hub.get(saved["urn"], "documentInfo")["contents"] == {"text": "Ask sales."}


@pytest.mark.usefixtures("labels")
def test_a_write_that_upstream_reports_and_datahub_lost_is_an_error(shop, agent, urn):
    both = {"entity_urns": [urn, urn], "column_paths": ["id", "status"]}

    claims = agent.call("add_tags", tag_urns=[TAG], **both)

    assert claims.is_error
    assert list(edited(shop, urn)) == ["status"]
    stored = {c["column"]: c["status"] == "committed" for c in claims.structured_content["claims"]}
    assert stored == {"id": False, "status": True}


def test_an_argument_that_is_not_known_stops_the_write(shop, agent, urn):
    said = agent.refused("update_description", **describe(urn, TRUE, force=True))

    assert "force" in said
    assert edited(shop, urn) == {}


def test_reads_show_freshness_and_verdicts_wherever_a_dataset_appears(shop, agent):
    source, mart = orders(shop, "raw_sales"), orders(shop, "mart_sales")
    shop.set_upstreams("mart_sales", "raw_sales")
    shop.sql("UPDATE raw_sales SET loaded_at = datetime('now', '-9 days')")
    shop.hub.put(source, "datasetProperties", {"description": "As loaded."})
    shop.scan(source, mart, write=True)
    missing = shop.urn("missing")

    found = [
        each["entity"]
        for each in agent.ok("search", query="/q sales", filter="entity_type = dataset")[
            "searchResults"
        ]
    ]
    [above] = agent.ok("get_lineage", urn=mart)["upstreams"]["searchResults"]
    first, second = agent.ok("get_entities", urns=[source, missing])

    assert {each["urn"]: each["freshness"] for each in found} == {
        source: {"state": "STALE"},
        mart: {"state": "FRESH", "staleCauses": [source]},
    }
    for each in (above["entity"], first):
        assert (each["urn"], each["descriptionVerdict"]) == (source, "NOT_TRIED")
    assert set(second) == {"error", "urn"}
    assert agent.ok("get_me")["data"]["corpUser"]["urn"] == "urn:li:corpuser:sandbox"


def test_a_read_names_the_stale_causes_of_an_unmeasured_dataset(shop, agent):
    source, copy = orders(shop, "raw_carts"), orders(shop, "all_carts")
    shop.set_upstreams("all_carts", "raw_carts")
    shop.set_tags("all_carts")
    shop.sql("UPDATE raw_carts SET loaded_at = datetime('now', '-9 days')")
    shop.scan(source, copy, write=True)

    freshness = agent.ok("get_entities", urns=copy)["freshness"]

    assert freshness == {"state": "UNMEASURED", "staleCauses": [source]}


def test_a_read_passes_when_its_annotations_cannot_be_read(shop, agent, urn):
    shop.hub.faults.unreadable = {urn: 503}

    entity = agent.ok("get_entities", urns=urn)

    assert "annotationError" in entity
    assert "freshness" not in entity
    assert entity["schemaMetadata"]["fields"]
    assert "Nothing was written" in agent.refused("update_description", **describe(urn, TRUE))


def test_a_dead_upstream_is_started_again_before_a_write(shop, agent, urn):
    agent.tools()
    [child] = [p for p in psutil.Process().children(True) if str(find_server()) in p.cmdline()]
    assert child.environ()["DATAHUB_TELEMETRY_ENABLED"] == "false"
    child.kill()
    eventually(lambda: not child.is_running())

    agent.ok("update_description", **describe(urn, TRUE))

    assert edited(shop, urn) == {"status": {"description": TRUE}}


def test_upstream_logs_no_query_even_when_one_fails(shop, agent, urn):
    shop.hub.faults.write_status = 403

    said = agent.refused("update_description", **describe(urn, "A remark of no weight."))

    assert "told to fail" in said
    log = (shop.directory / "claims.log").read_text()
    assert "no weight" not in log
    assert shop.hub.token not in log


def test_an_agent_is_not_told_to_repeat_a_call_that_upstream_refused(agent, urn):
    said = agent.refused("update_description", **describe(urn, TRUE, column_path="STATUS"))

    assert "MCP server said" in said
    assert "Send it again" not in said


def test_a_urn_that_datahub_calls_invalid_is_not_blamed_on_a_privilege(agent):
    said = agent.refused("update_description", entity_urn="urn:li:made:up", description="Hi.")

    assert "Check the URN" in said
    assert "grant" not in said
