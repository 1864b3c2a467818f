"""A first `scan --write` with assertions, incidents and messages on, beside one with them off."""

import compileall
from argparse import Namespace
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

import datahub_freshness_action
from benchmarks import stand_in, warehouse
from benchmarks.harness import Run, compare, print_table
from benchmarks.scan import write_pipeline
from datahub_freshness_action.common.urns import dataset_urn
from tests.support.postgres import PostgresDatabase, PostgresServer
from tests.support.receiver import Receiver

_OFF, _ON = "Outputs off", "Every output on"
_MOST_TIMES_AS_LONG = 2.5


def run(options: Namespace) -> dict[str, bool]:
    compileall.compile_dir(Path(datahub_freshness_action.__file__).parent, quiet=1)
    count = options.tables or 1_000
    with PostgresServer() as server, TemporaryDirectory(prefix="freshness-bench-") as name:
        folder, database = Path(name), server.create_database("bench")
        verdicts = {
            dataset_urn("postgres", f"bench.public.{table}"): verdict
            for table, verdict in warehouse.create_tables(database, count).items()
        }
        stand_in.write_catalog(folder / "catalog.json", verdicts)
        scan = partial(_scan, database, folder)
        contenders = {_OFF: partial(scan, outputs=False), _ON: partial(scan, outputs=True)}
        medians = compare(contenders, verdicts, options.rounds, warm_up=options.rounds > 1)

    print_table(f"First `scan --write` of {count:,} tables, half stale", medians, baseline=_OFF)
    ratio = medians[_ON]["wall_seconds"] / medians[_OFF]["wall_seconds"]
    return {
        f"every output on takes at most {_MOST_TIMES_AS_LONG} times as long ({ratio:.2f})": (
            ratio <= _MOST_TIMES_AS_LONG
        ),
        f"every output on makes under {count // 5:,} requests": (
            medians[_ON]["requests"] < count / 5
        ),
    }


def _scan(database: PostgresDatabase, folder: Path, *, outputs: bool) -> Run:
    with stand_in.serving(folder / "catalog.json") as datahub, Receiver() as slack:
        routes = [{"type": "slack", "url": slack.url}]
        config = {"assertions": True, "incidents": True, "notify": routes} if outputs else {}
        write_pipeline(datahub, database, **config)
        findings, cost = datahub.measure_scan("--write")
        made = (_count(datahub.url, "assertion"), _count(datahub.url, "incident"))
    verdicts = {each["urn"]: each["state"] for each in findings if each["write"] == "verified"}
    owed = (len(verdicts), Counter(verdicts.values())["STALE"], 1) if outputs else (0, 0, 0)
    return Run(verdicts if (*made, len(slack.received)) == owed else None, cost)


def _count(server: str, entity_type: str) -> int:
    body = {"entities": [entity_type], "aspects": [f"{entity_type}Key"]}
    answer = requests.post(f"{server}/openapi/v3/entity/scroll?count=1", json=body, timeout=30)
    return int(answer.json()["totalCount"])
