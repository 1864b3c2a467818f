"""The sandbox in a process of its own, so that its work can be told from the tool's."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import requests

from benchmarks.harness import Figures, measure
from tests.support.processes import Process

_SOMETHING_IS_STALE = 1


@dataclass(frozen=True)
class StandIn:
    url: str
    folder: Path
    """Where its scans run. It is new, so a first write to this catalog finds no history."""

    def totals(self) -> Figures:
        """What it has served and spent since it started."""
        stats = requests.get(f"{self.url}/sandbox/stats", timeout=30).json()
        return {
            "requests": sum(stats["requests"].values()),
            "sandbox_cpu_seconds": stats["cpu_seconds"],
        }

    def measure_scan(self, *options: str) -> tuple[list[dict[str, Any]], Figures]:
        """The findings of a scan of the folder's `pipeline.yml`, and the scan's own cost."""
        program = Path(sys.executable).with_name("datahub-freshness")
        command = [program, "scan", "-c", "pipeline.yml", "--format", "json", *options]
        before = self.totals()
        output, cost = measure(command, self.folder, exit_codes=[_SOMETHING_IS_STALE])
        cost |= {key: total - before[key] for key, total in self.totals().items()}
        # A scan goes on working during some requests, and that time must not come off as well.
        without_server = cost["wall_seconds"] - cost["sandbox_cpu_seconds"]
        cost["wall_seconds"] = max(without_server, cost["cpu_seconds"])
        return json.loads(output)["findings"], cost


def write_catalog(
    path: Path, urns: Iterable[str], parents: Mapping[str, str] | None = None
) -> None:
    """Proposals for datasets that declare a daily cadence. `parents` has their upstreams."""
    aspects = {
        "status": {"removed": False},
        "subTypes": {"typeNames": ["Table"]},
        "globalTags": {"tags": [{"tag": "urn:li:tag:daily_refresh"}]},
    }
    lineage = {
        urn: {"upstreamLineage": {"upstreams": [{"dataset": parent, "type": "TRANSFORMED"}]}}
        for urn, parent in (parents or {}).items()
    }
    proposals = [
        {
            "entityType": "dataset",
            "entityUrn": urn,
            "changeType": "UPSERT",
            "aspectName": name,
            "aspect": {"json": value},
        }
        for urn in urns
        for name, value in (aspects | lineage.get(urn, {})).items()
    ]
    path.write_text(json.dumps(proposals))


@contextmanager
def serving(catalog: Path) -> Iterator[StandIn]:
    arguments = ["sandbox", "--no-kafka", "--load", catalog]
    with Process("datahub-freshness", *arguments, log_path=catalog.with_suffix(".log")) as process:
        process.wait_for_log("The sandbox is ready", timeout=600)
        url = re.search(r"DATAHUB_GMS_URL=(\S+)", process.log)[1]
        yield StandIn(url, Path(mkdtemp(dir=catalog.parent)))
