"""An agent cannot ground a claim on metadata that an agent wrote."""

import json

import pytest

from datahub_freshness_action.common.urns import dataset_urn
from tests.support.claims import AGENT, PERSON, TRUE

BUILT = "Built from `orders`."


@pytest.fixture(autouse=True)
def tables(claiming):
    for name in ("orders", "report", "summary"):
        claiming.table(name)


def link(claiming, name, upstream, actor):
    edge = {"dataset": claiming.world.urn(upstream), "type": "TRANSFORMED"}
    claiming.hub.put(
        claiming.world.urn(name), "upstreamLineage", {"upstreams": [edge]}, actor=actor
    )


def define(claiming, name, actor):
    view = {"materialized": False, "viewLanguage": "SQL", "viewLogic": "SELECT * FROM orders"}
    claiming.hub.put(claiming.world.urn(name), "viewProperties", view, actor=actor)


def declare_key(claiming, actor):
    urn = claiming.world.urn("orders")
    schema = claiming.hub.get(urn, "schemaMetadata") | {"primaryKeys": ["order_id"]}
    claiming.hub.put(urn, "schemaMetadata", schema, actor=actor)


@pytest.mark.parametrize(("actor", "depth"), [(PERSON, 1), (AGENT, 2)])
@pytest.mark.parametrize("evidence", ["edge", "edge further up", "view", "table"])
def test_depth_follows_who_wrote_the_evidence(claiming, evidence, actor, depth):
    text = BUILT
    if evidence == "edge":
        link(claiming, "summary", "orders", actor)
    elif evidence == "edge further up":
        link(claiming, "summary", "report", PERSON)
        link(claiming, "report", "orders", actor)
    elif evidence == "view":
        define(claiming, "summary", actor)
    else:
        unread = dataset_urn("s3", "bucket/line_items")
        claiming.hub.put(unread, "status", {"removed": False}, actor=actor)
        text = "See the `line_items` table."

    claim = claiming.send("summary", f"{TRUE} {text}")
    checked = claiming.run("check", claim["urn"], "--text", text, "--format", "json")

    assert (claim["verdict"], claim["depth"]) == ("SUPPORTED", depth)
    assert json.loads(checked.stdout)["claims"][0]["depth"] == depth
    assert claiming.json("index")["hearsay"] == depth - 1


def test_an_agents_edge_takes_nothing_from_other_evidence(claiming):
    link(claiming, "summary", "orders", AGENT)
    define(claiming, "summary", PERSON)

    assert claiming.send("summary", BUILT)["depth"] == 1


@pytest.mark.parametrize("text", [TRUE, "Has a `status` column."])
@pytest.mark.parametrize(
    ("actor", "reads_rows", "depth"), [(AGENT, False, 2), (AGENT, True, 1), (PERSON, False, 1)]
)
def test_an_agents_schema_counts_only_where_the_table_is_not_read(
    claiming, text, actor, reads_rows, depth
):
    declare_key(claiming, actor)
    if not reads_rows:
        del claiming.config["freshness_config"]

    claim = claiming.send("orders", text)

    assert (claim["verdict"], claim["depth"]) == ("SUPPORTED", depth)
