"""A new user runs `init` and `scan` on a warehouse where nobody has declared a cadence."""

import json
import os
import subprocess
import sys
from pathlib import Path

from datahub_freshness_action.common.text import aligned
from tests.support.postgres import PostgresServer

LEAST_SHARE_RIGHT = 0.9
NO_FINDING = {"state": "no finding", "reason": None, "declared": None, "detail": None}


def run(warehouse, *arguments, **variables):
    return subprocess.run(
        [Path(sys.executable).with_name("datahub-freshness"), *arguments],
        cwd=warehouse.project,
        env=os.environ | warehouse.hub.environment() | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def table_of(names, truths, findings):
    rows = [("relation", "truth", "state", "reason", "declared", "detail")]
    for name in names:
        facts = (str(findings[name][key] or "-") for key in NO_FINDING)
        rows.append((name, truths[name].right or "none", *facts))
    return "\n".join(aligned(rows))


# One test, since each process of a parallel run would build the warehouse again.
def test_after_init_alone_most_verdicts_are_right_and_none_is_false(warehouse):
    truths = warehouse.truths
    catalogued = {each.urn for each in warehouse.hub.changes if each.aspect_name == "datasetKey"}
    assert {urn for urn in catalogued if ":postgres," in urn} == set(map(warehouse.urn, truths))

    init = run(warehouse, "init", "--database", warehouse.database.url)
    assert init.returncode == 0, init.stdout + init.stderr
    password = {"POSTGRES_WAREHOUSE_PASSWORD": PostgresServer.PASSWORD}
    scan = run(warehouse, "scan", "-c", "freshness.yml", "--format", "json", **password)
    assert scan.returncode in (0, 1, 3), scan.stderr

    by_urn = {finding["urn"]: finding for finding in json.loads(scan.stdout)["findings"]}
    findings = {name: by_urn.get(warehouse.urn(name), NO_FINDING) for name in sorted(truths)}
    regular = [name for name in findings if truths[name].is_loaded_regularly]
    missed = [name for name in regular if findings[name]["state"] != truths[name].right]
    false = [name for name in findings if truths[name].is_contradicted_by(findings[name]["state"])]
    right = len(regular) - len(missed)
    print(f"{right} of {len(regular)} right. Missed:\n{table_of(missed, truths, findings)}")
    assert not false, f"False verdicts:\n{table_of(false, truths, findings)}"
    assert right >= LEAST_SHARE_RIGHT * len(regular)
