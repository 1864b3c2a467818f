import pytest

from datahub_freshness_action.common.urns import dataset_urn


def test_scope_is_our_databases_and_whatever_declares_a_cadence(world):
    ours = world.table("orders", tags=())
    declares = world.table(dataset_urn("postgres", "shop.main.orders"), None)
    world.table(dataset_urn("sqlite", "shop_copy.main.orders"), None, tags=())

    findings = world.scan(rules=[{"match": "*", "cadence": "daily"}])["findings"]

    assert {urn: f["reason"] for urn, f in findings.items()} == {
        ours: None,
        declares: "no_database",
    }


def test_a_dataset_that_leaves_scope_sheds_our_terms_alone(world):
    kept, *left = map(world.table, ("orders", "orders_tmp", "users"))
    world.scan(write=True)

    report = world.scan(write=True, include=["*.orders*"], exclude=["*_tmp"])

    assert (list(report["findings"]), report["shed"]) == ([kept], left)
    assert (world.tags("users"), world.record("users")) == ({"daily_refresh"}, {})


def test_an_upstream_out_of_scope_is_broken_once_it_is_emptied(world):
    raw, mart = world.table("raw"), world.table("mart", upstreams=["raw"])
    world.scan(write=True, include=["*.mart"])
    written = len(world.hub.changes)
    world.scan(write=True, include=["*.mart"])
    assert len(world.hub.changes) == written

    world.sql("DELETE FROM raw")

    assert world.scan(include=["*.mart"])["findings"][mart]["causes"] == [raw]


@pytest.mark.parametrize(
    ("tags", "scope", "is_a_cause"),
    [
        ((), {"exclude": ["*.raw"]}, False),
        ((), {"include": ["*.mart"]}, True),
        (["daily_refresh"], {"exclude": ["*.raw"]}, True),
    ],
)
def test_bad_news_ends_for_an_excluded_table_with_no_cadence(world, tags, scope, is_a_cause):
    raw, mart = world.table("raw"), world.table("mart", upstreams=["raw"])
    world.scan(write=True)
    world.sql("DELETE FROM raw")
    world.scan(write=True)

    world.set_tags("raw", *tags)
    world.scan(write=True, **scope)

    assert world.status(**scope)["findings"][mart]["causes"] == [raw] * is_a_cause


def test_a_dbt_node_lends_its_cadence_and_lineage_and_is_never_written(world):
    raw, table = world.table("raw", "3d"), world.table("mart", "3d", tags=())
    node = world.table(dataset_urn("dbt", "shop.main.mart"), None, upstreams=[raw])
    world.hub.put(node, "siblings", {"siblings": [table], "primary": True})
    world.hub.put(table, "siblings", {"siblings": [node], "primary": False})

    assert world.scan(write=True)["findings"].keys() == {raw, table}
    assert world.scan(node)["findings"][table]["causes"] == [raw]
    assert world.record(node) == {}


def test_another_pipelines_record_is_left_alone_until_it_expires(world):
    world.table("orders")
    world.scan(write=True, name="other")

    assert world.finding("orders", write=True)["write"] == "skipped"
    assert world.scan(write=True, exclude=["*"])["shed"] == []
    world.advance("2d")
    assert world.finding("orders", write=True)["write"] == "verified"


def test_no_database_yields_to_the_pipeline_that_has_it(world):
    world.table("orders")
    world.scan(write=True, name="other", databases=[])

    assert world.finding("orders", write=True)["write"] == "verified"
