"""A whole `scan` process beside Soda Core and a bare loop, on the same PostgreSQL tables."""

import compileall
import json
import re
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

import datahub_freshness_action
from benchmarks import soda, stand_in, warehouse
from benchmarks.harness import Run, compare, measure, print_table
from datahub_freshness_action.common.urns import dataset_urn
from tests.support.postgres import PostgresDatabase, PostgresServer

_BARE, _READ, _WRITE = "Bare psycopg loop", "`scan`", "First `scan --write`"
# By the number of tables, how many times as fast as Soda each scan must be.
_TARGETS = {1_000: {_READ: 2.5, _WRITE: 1.5}, 10_000: {_READ: 8, _WRITE: 5.5}}


def run(options: Namespace) -> dict[str, bool]:
    # An installed package is compiled, as Soda's is. A checkout may not be.
    compileall.compile_dir(Path(datahub_freshness_action.__file__).parent, quiet=1)
    targets = {"`--help` imports no SDK": not _help_imports_the_sdk()}
    for count in [options.tables] if options.tables else _TARGETS:
        targets |= _compare_on(count, options.rounds)
    return targets


def _help_imports_the_sdk() -> bool:
    command = [sys.executable, "-X", "importtime", "-m", "datahub_freshness_action", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return bool(re.search(r"\| +datahub(_actions)?$", imports, re.MULTILINE))


def _compare_on(count: int, rounds: int) -> dict[str, bool]:
    with PostgresServer() as server, TemporaryDirectory(prefix="freshness-bench-") as name:
        folder, database = Path(name), server.create_database("bench")
        verdicts = warehouse.create_tables(database, count)
        tables = {dataset_urn("postgres", f"bench.public.{table}"): table for table in verdicts}
        stand_in.write_catalog(folder / "catalog.json", tables)
        contenders = {
            _BARE: partial(_bare_loop, database, verdicts, folder),
            soda.NAME: soda.freshness_scan(database, verdicts, folder),
            _READ: partial(_scan, database, tables, folder, write=False),
            _WRITE: partial(_scan, database, tables, folder, write=True),
        }
        medians = compare(contenders, verdicts, rounds)

    print_table(f"{count:,} tables of {warehouse.ROWS} rows", medians, baseline=soda.NAME)
    print(f"In every round, every tool gave the right verdict on all {count:,} tables.\n")
    soda_seconds = medians[soda.NAME]["wall_seconds"]
    targets = {}
    for scan, factor in _TARGETS.get(count, {}).items():
        speed = soda_seconds / medians[scan]["wall_seconds"]
        targets[f"{scan} of {count:,} is {factor} times as fast as Soda ({speed:.2f})"] = (
            speed >= factor
        )
        targets[f"{scan} of {count:,} makes under {count // 10:,} requests"] = (
            medians[scan]["requests"] < count / 10
        )
    return targets


def _bare_loop(database: PostgresDatabase, tables: Iterable[str], folder: Path) -> Run:
    script = Path(__file__).with_name("bare_loop.py")
    output, cost = measure([sys.executable, "-P", script, database.url, *tables], folder)
    return Run(json.loads(output), cost)


def _scan(database: PostgresDatabase, tables: dict[str, str], folder: Path, *, write: bool) -> Run:
    """Each scan meets a new catalog, so every `--write` is a first one."""
    with stand_in.serving(folder / "catalog.json") as datahub:
        write_pipeline(datahub, database)
        findings, cost = datahub.measure_scan(*(["--write"] if write else []))
    verdicts = {
        tables[finding["urn"]]: finding["state"]
        for finding in findings
        if finding["write"] == ("verified" if write else None)
    }
    return Run(verdicts, cost)


def write_pipeline(datahub: stand_in.StandIn, database: PostgresDatabase, **more: object) -> None:
    source = {"platform": "postgres", "database": "bench", "url": database.url, "timezone": "UTC"}
    config = {"databases": [source], "rules": [{"match": "*", "column": "loaded_at"}]}
    action = {"type": "freshness", "config": config | more}
    pipeline = {"name": "bench", "datahub": {"server": datahub.url}, "action": action}
    (datahub.folder / "pipeline.yml").write_text(yaml.safe_dump(pipeline))
