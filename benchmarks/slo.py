"""`slo` over a year of history, in which each dataset has had an outage every four weeks."""

import json
import sys
from argparse import Namespace
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks import stand_in
from benchmarks.always_on import rig
from benchmarks.harness import Figures, measure
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.freshness.history import tables
from datahub_freshness_action.freshness.history.database import FreshnessHistory

_OUTAGES, _APART, _LENGTH = 13, timedelta(weeks=4), timedelta(hours=6)
_MOST_MIB = 300


def run(options: Namespace) -> dict[str, bool]:
    counts = (options.datasets // 10, options.datasets)
    small, large = figures = [_slo_of(count) for count in counts]
    rows = [
        {"Datasets": count, "CPU (s)": each["cpu_seconds"], "Peak (MiB)": each["peak_mib"]}
        for count, each in zip(counts, figures, strict=True)
    ]
    rig.print_rows("`slo --since 365d --by team --format json`", rows)
    growth = large["cpu_seconds"] / small["cpu_seconds"]
    return {
        f"`slo` of ten times the datasets takes at most 12 times the CPU ({growth:.1f})": growth
        <= 12,
        f"`slo` takes under {_MOST_MIB} MiB": large["peak_mib"] < _MOST_MIB,
    }


def fill_history(url: str, urns: list[str]) -> None:
    now = datetime.now(UTC)
    starts = [now - timedelta(days=1) - n * _APART for n in range(_OUTAGES)]
    spans = [("STALE", start, start + _LENGTH) for start in starts]
    spans += [("FRESH", start + _LENGTH, start + _APART) for start in starts]
    with closing(FreshnessHistory(url)) as history, history.storage(writable=True).writing() as to:
        for piece in slices(urns, 2_000):
            rows = [
                {"dataset": urn, "state": state, "noted_at": int(since.timestamp())}
                | {"since": int(since.timestamp()), "until": int(until.timestamp())}
                for urn in piece
                for state, since, until in spans
            ]
            to.execute(tables.spans.insert(), rows)


def _slo_of(count: int) -> Figures:
    urns = [dataset_urn("postgres", f"bench.public.table_{n:06}") for n in range(count)]
    with TemporaryDirectory(prefix="freshness-bench-") as name:
        folder = Path(name)
        fill_history(f"sqlite:///{folder}/bench.history.db", urns)
        stand_in.write_catalog(folder / "catalog.json", urns)
        with stand_in.serving(folder / "catalog.json") as datahub:
            action = {"type": "freshness", "config": {}}
            pipeline = {"name": "bench", "datahub": {"server": datahub.url}, "action": action}
            (folder / "pipeline.yml").write_text(yaml.safe_dump(pipeline))
            program = Path(sys.executable).with_name("datahub-freshness")
            options = ["--since", "365d", "--by", "team", "--format", "json"]
            output, cost = measure([program, "slo", "-c", "pipeline.yml", *options], folder)
    if json.loads(output)["total"]["outages"] != count * _OUTAGES:
        sys.exit("`slo` gave a wrong answer, so its speed means nothing.")
    return cost
