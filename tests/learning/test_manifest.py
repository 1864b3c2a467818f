"""The monitor takes each table's column from dbt's manifest."""

import json

import pytest

from datahub_freshness_action.freshness.plan.manifest import ManifestUnreadable

PLACE = {"database": "main", "schema": "main"}


@pytest.fixture
def manifest(world):
    """The table's `loaded_at` is new, and its `seen` is three days old."""
    world.table("orders")
    world.sql("ALTER TABLE orders ADD COLUMN seen TIMESTAMP")
    world.sql("UPDATE orders SET seen = datetime(loaded_at, '-3 days')")
    return world.directory / "manifest.json"


def as_source(field):
    source = PLACE | {"resource_type": "source", "identifier": "orders", "loaded_at_field": field}
    return json.dumps({"sources": {"source.shop.orders": source}, "nodes": {}})


def as_model(field):
    model = {"resource_type": "model", "alias": "orders", "config": {"loaded_at_field": field}}
    nodes = {"model.shop.orders": PLACE | model, "test.shop.any": {"resource_type": "test"}}
    return json.dumps({"sources": {}, "nodes": nodes})


@pytest.mark.parametrize("written", [as_source, as_model])
def test_loaded_at_field_names_the_column_unless_something_is_declared(world, manifest, written):
    manifest.write_text(written("seen"))
    config = {"dbt_manifest": "manifest.json"}

    assert world.finding("orders", **config)["state"] == "STALE"
    assert "dbt's loaded_at_field names seen" in world.run("explain", "*.orders", **config).stdout
    rules = [{"match": "*", "column": "loaded_at"}]
    assert world.finding("orders", rules=rules, **config)["state"] == "FRESH"
    world.set_property("orders", "freshness.column", "loaded_at")
    assert world.finding("orders", **config)["state"] == "FRESH"


def test_the_action_follows_the_file_and_outlasts_one_that_is_half_written(world, manifest, caplog):
    manifest.write_text(as_source("loaded_at"))
    running = world.start(dbt_manifest=str(manifest)).settle()
    assert world.record("orders")["state"] == "FRESH"

    manifest.write_text(as_source("seen"))
    running.settle()
    assert world.record("orders")["state"] == "STALE"

    manifest.write_text(as_source("loaded_at")[:40])
    world.report_write("orders")
    running.settle()
    assert world.record("orders")["state"] == "STALE"
    assert caplog.text.count("is not valid JSON") == 1


def test_without_its_manifest_nothing_is_judged_by_another_column(world, manifest):
    with pytest.raises(ManifestUnreadable, match="cannot be read"):
        world.scan(dbt_manifest=str(manifest))
    running = world.start(dbt_manifest=str(manifest)).settle()
    assert world.record("orders") == {}

    manifest.write_text(as_source("seen"))
    world.advance("1m")
    running.settle()

    assert world.record("orders")["state"] == "STALE"
