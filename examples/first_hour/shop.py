"""A small shop for docs/start/first-hour.md. It stands in for a loader, dbt and ingestion.

python shop.py create   Write shop.db, catalog.json and target/manifest.json. The orders stopped.
python shop.py load     Load the missing orders, rebuild the model, and report that to DataHub.
"""

import argparse
import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from datahub.emitter.mce_builder import make_dataset_urn
from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.emitter.rest_emitter import DataHubRestEmitter
from datahub.metadata import schema_classes as model

NOW = datetime.now(UTC).replace(microsecond=0)
RAW_TABLES = ("raw_orders", "raw_customers")


def urn(table: str) -> str:
    return make_dataset_urn("sqlite", f"main.{table}")


def run_loader(table: str, days_ago: range) -> None:
    """Add one row for each day, with the column that Fivetran adds to its tables."""
    rows = [((NOW - timedelta(days=days, hours=2)).isoformat(),) for days in days_ago]
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} (_fivetran_synced TIMESTAMP)")
        database.executemany(f"INSERT INTO {table} VALUES (?)", rows)


def run_models() -> None:
    """Rebuild the view `stg_orders` and the table `orders`, as dbt does."""
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(
            "DROP VIEW IF EXISTS stg_orders; DROP TABLE IF EXISTS orders;"
            "CREATE VIEW stg_orders AS SELECT _fivetran_synced AS loaded_at FROM raw_orders;"
            "CREATE TABLE orders AS SELECT * FROM stg_orders;"
        )


def manifest() -> dict[str, object]:
    """As much of dbt's manifest as names the sources and their `loaded_at_field`."""
    place = {"database": "main", "schema": "main", "loaded_at_field": "_fivetran_synced"}
    sources = {f"source.shop.{table}": place | {"identifier": table} for table in RAW_TABLES}
    return {"sources": sources}


def built_from(upstream: str) -> model.UpstreamLineageClass:
    return model.UpstreamLineageClass([model.UpstreamClass(upstream, "TRANSFORMED")])


def catalog() -> list[MetadataChangeProposalWrapper]:
    """The tables and their lineage. Nothing says how often they are loaded."""
    aspects = [
        (urn("stg_orders"), model.SubTypesClass(["View"])),
        (urn("stg_orders"), built_from(urn("raw_orders"))),
        (urn("orders"), built_from(urn("stg_orders"))),
    ]
    for table in (*RAW_TABLES, "stg_orders", "orders"):
        aspects.append((urn(table), model.DatasetPropertiesClass(name=table)))
    return [MetadataChangeProposalWrapper(entityUrn=key, aspect=value) for key, value in aspects]


def report_load(table: str) -> None:
    """Tell DataHub about a load, so that the Action measures the table at once."""
    now = int(NOW.timestamp() * 1000)
    load = model.OperationClass(now, operationType="INSERT", lastUpdatedTimestamp=now)
    datahub = DataHubRestEmitter(os.environ["DATAHUB_GMS_URL"], os.getenv("DATAHUB_GMS_TOKEN"))
    datahub.emit(MetadataChangeProposalWrapper(entityUrn=urn(table), aspect=load))


def create() -> None:
    Path("shop.db").unlink(missing_ok=True)
    run_loader("raw_orders", range(3, 30))
    run_loader("raw_customers", range(30))
    run_models()
    proposals = [each.to_obj(simplified_structure=True) for each in catalog()]
    Path("catalog.json").write_text(json.dumps(proposals, indent=2))
    Path("target").mkdir(exist_ok=True)
    Path("target/manifest.json").write_text(json.dumps(manifest(), indent=2))


def load() -> None:
    run_loader("raw_orders", range(3))
    run_models()
    report_load("raw_orders")


if __name__ == "__main__":
    steps = {"create": create, "load": load}
    parser = argparse.ArgumentParser(description="A small shop to try the monitor on.")
    parser.add_argument("step", choices=steps)
    steps[parser.parse_args().step]()
