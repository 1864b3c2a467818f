"""A `scan` that learns, and one that has learned, beside a scan of the same tables as declared."""

import json
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import scan, stand_in
from benchmarks.harness import Figures, Run, compare, print_table
from datahub_freshness_action.common.urns import dataset_urn
from tests.support.postgres import PostgresDatabase, PostgresServer

_PLAIN, _FIRST = "`scan`, all declared", "First `scan` with `learn`"
_PLAIN_LATER, _LATER = "`scan` after a write, all declared", "`scan` after a write, all learned"
# Of ten tables: the cadence, the minutes between loads, and how many loads there have been.
_KINDS = [("daily", 1_440, 90)] * 7 + [("hourly", 60, 24 * 30)] * 2 + [("15m", 15, 96 * 14)]
_MOST_MIB = 512


def run(options: Namespace) -> dict[str, bool]:
    counts = [options.tables] if options.tables else [1_000, 10_000]
    figures = {count: _compare_on(count, min(options.rounds, 3)) for count in counts}
    targets = {}
    for count, medians in figures.items():
        seconds = {name: each["wall_seconds"] for name, each in medians.items()}
        first, later = seconds[_FIRST] / seconds[_PLAIN], seconds[_LATER] / seconds[_PLAIN_LATER]
        peak = medians[_FIRST]["peak_mib"]
        targets[f"learning {count:,} takes under {_MOST_MIB} MiB ({peak:.0f})"] = peak < _MOST_MIB
        targets[f"a later scan of {count:,} is within a fifth of a plain one ({later:.2f})"] = (
            later <= 1.2
        )
        if count == 1_000:
            targets[f"learning 1,000 takes at most 10 plain scans ({first:.1f})"] = first <= 10
    if len(figures) > 1:
        small, large = (figures[count][_FIRST]["wall_seconds"] for count in counts)
        targets[f"ten times the tables take at most 12 times as long ({large / small:.1f})"] = (
            large <= 12 * small
        )
    return targets


def create_tables(database: PostgresDatabase, count: int) -> dict[str, str]:
    """Indexed, with three rows in each load. Returns the verdict that each deserves."""
    verdicts = {}
    with database.connect() as connection:
        for number in range(count):
            cadence, minutes, loads = _KINDS[number % len(_KINDS)]
            table, is_stale = f"loaded_{cadence}_{number:05}", number % 3 == 0 or minutes < 1_440
            verdicts[table] = "STALE" if is_stale else "FRESH"
            connection.execute(
                f"CREATE TABLE {table} AS SELECT now() - interval '{72 if is_stale else 1} hours' "
                f"- (load + random() / 20) * interval '{minutes} minutes' AS loaded_at "
                f"FROM generate_series(0, {loads - 1}) AS load, generate_series(1, 3);"
                f"CREATE INDEX ON {table} (loaded_at)"
            )
        connection.execute("VACUUM ANALYZE")
    return verdicts


def _compare_on(count: int, rounds: int) -> dict[str, Figures]:
    with PostgresServer() as server, TemporaryDirectory(prefix="freshness-bench-") as name:
        folder, database = Path(name), server.create_database("bench")
        verdicts = create_tables(database, count)
        tables = {dataset_urn("postgres", f"bench.public.{table}"): table for table in verdicts}
        catalog = folder / "catalog.json"
        stand_in.write_catalog(catalog, tables)
        untagged = (
            each for each in json.loads(catalog.read_text()) if "Tags" not in each["aspectName"]
        )
        catalog.write_text(json.dumps(list(untagged)))
        rules = [
            {"match": f"*.loaded_{cadence}_*", "cadence": cadence} for cadence, *_ in set(_KINDS)
        ]
        declared, learning = {"rules": rules}, {"rules": [], "learn": True}

        def run_scan(datahub: stand_in.StandIn, config: dict[str, object], *options: str) -> Run:
            scan.write_pipeline(datahub, database, **config)
            findings, cost = datahub.measure_scan(*options)
            return Run({tables[each["urn"]]: each["state"] for each in findings}, cost)

        with (
            stand_in.serving(catalog) as empty,
            stand_in.serving(_copy(catalog, "plain")) as plain,
            stand_in.serving(_copy(catalog, "learned")) as learned,
        ):
            for datahub, config in ((plain, declared), (learned, learning)):
                if run_scan(datahub, config, "--write").answer != verdicts:
                    sys.exit("A first write gave a wrong answer, so speed means nothing.")
            contenders = {
                _PLAIN: partial(run_scan, empty, declared),
                _FIRST: partial(run_scan, empty, learning),
                _PLAIN_LATER: partial(run_scan, plain, declared),
                _LATER: partial(run_scan, learned, learning),
            }
            medians = compare(contenders, verdicts, rounds, warm_up=False)
    print_table(f"{count:,} indexed tables", medians, baseline=_PLAIN)
    return medians


def _copy(catalog: Path, name: str) -> Path:
    copy = catalog.with_stem(name)
    copy.write_bytes(catalog.read_bytes())
    return copy
