"""A small company's warehouse on PostgreSQL, ingested by DataHub's own connectors."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.sandbox.sandbox import Sandbox
from scripts.warehouse_tools import find_python
from tests.support.postgres import PostgresDatabase, PostgresServer
from tests.warehouse import nightly
from tests.warehouse.loading import Loader
from tests.warehouse.raw import RAW_TABLES
from tests.warehouse.truth import FRESH, NEVER_LATE, Truth

_HERE = Path(__file__).parent
_SILENT = {"DATAHUB_TELEMETRY_ENABLED": "false", "DO_NOT_TRACK": "1", "DBT_VERSION_CHECK": "false"}
_VIEW_BY_HAND = """
    CREATE SCHEMA reporting;
    CREATE VIEW reporting.unpaid_orders AS
    SELECT id, customer_id, total_price FROM shopify."order" WHERE financial_status = 'pending'
"""


@dataclass(frozen=True)
class Warehouse:
    hub: Sandbox
    database: PostgresDatabase
    project: Path
    """The dbt project, with `target/manifest.json`."""
    truths: dict[str, Truth]
    """By `schema.table`."""

    def urn(self, name, platform="postgres"):
        return dataset_urn(platform, f"{self.database.name}.{name}")


def build_warehouse(hub, database, folder, seed):
    now = datetime.now(UTC)
    project = shutil.copytree(_HERE / "analytics", folder / "analytics")
    loaders = [Loader(table, now, seed) for table in RAW_TABLES]
    nights = nightly.SCHEDULE(now, Random(f"{seed} dbt"))
    run = partial(_run_tool, project, database)

    with database.connect() as connection:
        for loader in loaders:
            loader.create(connection)
            loader.load_until(nights[-1], connection)
        connection.execute(_VIEW_BY_HAND)
        run_results = nightly.build(project, database, nights, partial(run, "dbt"))
        run("ingest", _recipes(hub, database, project / "target", run_results))
        # The loaders have gone on since dbt's last night. Last, so that the streams are current.
        for loader in loaders:
            loader.load_until(datetime.now(UTC), connection)
        connection.execute("ANALYZE")  # The test server has no autovacuum to do it.

    truths = {table.name: table.truth for table in RAW_TABLES} | nightly.TRUTHS
    truths |= {name: NEVER_LATE for loader in loaders for name in loader.partitions}
    return Warehouse(hub, database, project, truths | {"reporting.unpaid_orders": FRESH})


def _recipes(hub, database, target, run_results):
    postgres = {
        "host_port": f"127.0.0.1:{database.port}",
        "database": database.name,
        "username": "postgres",
        "password": PostgresServer.PASSWORD,
    }
    dbt = {
        "manifest_path": str(target / "manifest.json"),
        "catalog_path": str(target / "catalog.json"),
        "run_results_paths": [str(path) for path in run_results],
        "target_platform": "postgres",
    }
    sink = {"type": "datahub-rest", "config": {"server": hub.url, "token": hub.token}}
    return [
        {"source": {"type": kind, "config": config}, "sink": sink}
        for kind, config in (("postgres", postgres), ("dbt", dbt))
    ]


def _run_tool(project, database, tool, given):
    login = {
        "WAREHOUSE_PORT": str(database.port),
        "WAREHOUSE_DATABASE": database.name,
        "WAREHOUSE_PASSWORD": PostgresServer.PASSWORD,
    }
    done = subprocess.run(
        [find_python(), "-P", _HERE / "tools.py", tool],
        input=json.dumps(given),
        cwd=project,
        env=os.environ | _SILENT | login | {"HOME": str(project.parent)},
        capture_output=True,
        text=True,
    )
    with (project.parent / f"{tool}.log").open("a") as log:
        log.write(done.stdout + done.stderr)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
