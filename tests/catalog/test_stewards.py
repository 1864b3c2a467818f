"""What is set on a dbt node counts for its table."""

from datahub_freshness_action.catalog.read.stewards import read_stewards

OWNER = "urn:li:corpGroup:finance"


def test_a_nodes_owner_counts_though_the_tables_lineage_was_ingested_before_it(world, hub):
    table = world.table("orders")
    node = table.replace("dataPlatform:sqlite", "dataPlatform:dbt")
    world.set_upstreams(table, node)
    hub.put(node, "ownership", {"owners": [{"owner": OWNER, "type": "DATAOWNER"}]})

    stewards = read_stewards(world.monitor().catalog.reader, [table])

    assert hub.get(table, "siblings")["siblings"] == []
    assert stewards[table].owners == {OWNER}
