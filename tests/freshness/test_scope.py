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


def test_a_renamed_pipeline_takes_up_a_fresh_upstream_at_its_next_load(world):
    raw, mart = world.table("raw"), world.table("mart", upstreams=["raw"])
    world.scan(write=True, name="old", include=["*.mart"])
    world.advance("2h")
    world.load("raw")
    world.scan(write=True, name="new", include=["*.mart"])

    world.sql("DELETE FROM raw")

    assert world.scan(name="new", include=["*.mart"])["findings"][mart]["causes"] == [raw]


def test_one_pipelines_fresh_upstream_is_not_broken_for_another_that_cannot_read_it(world):
    world.table("raw", None)
    world.sql("CREATE TABLE raw (shipped TIMESTAMP, paid TIMESTAMP)")
    world.sql("INSERT INTO raw VALUES (?, ?)", *[f"{world.now:%F %T}"] * 2)
    for name in "ab":
        world.table(name, upstreams=["raw"])
    one = {"name": "one", "include": ["*.a"], "rules": [{"match": "*.raw", "column": "paid"}]}

    for _ in range(2):
        written = len(world.hub.changes)
        world.scan(write=True, **one)
        world.scan(write=True, name="two", include=["*.b"])

    assert ("causes" in world.record("b"), len(world.hub.changes)) == (False, written)


def test_a_rule_with_a_query_ends_the_bad_news_of_a_table_that_became_a_view(world):
    world.table("raw")
    totals, mart = world.table("totals"), world.table("mart", upstreams=["totals"])
    world.scan(write=True)
    world.sql("DROP TABLE totals")
    world.sql("CREATE VIEW totals AS SELECT count(*) AS n FROM raw")
    assert world.scan(write=True)["findings"][mart]["causes"] == [totals]

    rule = {"match": "*.totals", "query": "SELECT max(loaded_at) FROM raw"}

    assert world.scan(write=True, rules=[rule])["findings"][mart]["causes"] == []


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
