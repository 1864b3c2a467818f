"""A whole `trust audit` process on two sizes of catalog, and the gate's answers on each."""

import json
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.always_on import hub, rig
from benchmarks.harness import Figures, measure
from benchmarks.stand_in import StandIn
from benchmarks.trust import catalog
from datahub_freshness_action.sandbox.sandbox import Sandbox
from datahub_freshness_action.trust.decide.gate import Policy
from datahub_freshness_action.trust.mcp.gate import Gate
from datahub_freshness_action.trust.pipeline import TrustPipeline

_READ, _WRITE = "audit", "audit --write"
_QUESTIONS = 40
_SILVER = 60


def run() -> dict[str, bool]:
    (small, small_answer), (large, large_answer) = _figures(1_000), _figures(10_000)
    rows = [{"Command": name} | size[name] for name in (_READ, _WRITE) for size in (small, large)]
    rig.print_rows("The whole catalog", rows)
    print(f"A gate answer takes at most {small_answer} and {large_answer} requests.")
    targets = {
        f"{_READ} of 10,000 makes under 300 read requests": large[_READ]["Reads"] < 300,
        "a gate answer takes under 10 requests at either size": small_answer == large_answer < 10,
    }
    for name, figures in large.items():
        growth = figures["CPU (s)"] / small[name]["CPU (s)"]
        targets[f"{name} of 10,000 stays under 300 MiB"] = figures["Peak (MiB)"] < 300
        targets[f"{name} takes at most 12 times the CPU of 1,000 ({growth:.1f})"] = growth <= 12
    return targets


def _figures(datasets: int) -> tuple[dict[str, Figures], float]:
    """The cost of each audit, and the most requests that an answer of the gate took."""
    tables = catalog.tables(datasets)
    with TemporaryDirectory(prefix="freshness-bench-") as name, hub.serving([]) as call:
        folder = Path(name)
        datahub = StandIn(call(catalog.fill, tables, folder), folder)
        path = folder / "trust.yml"
        pipeline = {"name": "bench", "datahub": {"server": datahub.url}}
        path.write_text(yaml.safe_dump(pipeline | {"action": {"type": "trust", "config": {}}}))

        audits = {each: _audit(each, path, call, tables) for each in (_READ, _WRITE)}
        return audits, _dearest_answer(path, datahub, tables[:_QUESTIONS])


def _audit(words: str, path: Path, call: hub.Call, tables: Sequence[catalog.Table]) -> Figures:
    program = Path(sys.executable).with_name("datahub-freshness")
    command = [program, "trust", *words.split(), "-c", path, "--format", "json"]
    requests, spent = call(_requests), call(hub.cpu_seconds)
    output, cost = measure(command, path.parent)
    requests = call(_requests) - requests

    report = json.loads(output)
    rows = report["datasets"] + report["teams"]
    _require_right({row["urn"]: row["score"] for row in rows}, catalog.right_scores(tables))
    if words == _WRITE and any(row["write"] != "verified" for row in rows):
        sys.exit("A write was not verified, so speed means nothing.")
    return {
        "Datasets": len(report["datasets"]),
        "Reads": requests.total() - requests["ingest"],
        "Writes": requests["ingest"],
        "Peak (MiB)": cost["peak_mib"],
        "CPU (s)": cost["cpu_seconds"],
        "Wall (s)": cost["wall_seconds"],
        "Stand-in's CPU (s)": call(hub.cpu_seconds) - spent,
    }


def _requests(sandbox: Sandbox) -> Counter[str]:
    return sandbox.requests


def _require_right(found: Mapping[str, float | None], right: Mapping[str, float | None]) -> None:
    for urn in found.keys() | right.keys():
        pair = found.get(urn, "missing"), right.get(urn, "missing")
        is_close = all(isinstance(s, int | float) for s in pair) and abs(pair[0] - pair[1]) < 0.01
        if not (is_close or pair == (None, None)):
            sys.exit(f"{urn} is scored {pair[0]}, not {pair[1]}, so speed means nothing.")


def _dearest_answer(path: Path, datahub: StandIn, tables: Sequence[catalog.Table]) -> float:
    costs = []
    with TrustPipeline.from_file(path) as service:
        gate = Gate(service, measurer=None)
        for table in tables:
            deserved = not (table.is_stale or table.failing) and (table.score or 0) >= _SILVER
            for urn in filter(None, (table.urn, table.dbt_node)):
                before = datahub.totals()["requests"]
                ruling = gate.is_trustworthy(urn, Policy())
                costs.append(datahub.totals()["requests"] - before)
                if (ruling.allowed, ruling.score) != (deserved, table.score):
                    sys.exit(f"The gate is wrong, so its cost means nothing: {ruling}")
    return max(costs)
