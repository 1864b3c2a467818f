"""A month of the Action with `learn` and incidents on, over PostgreSQL tables and a moved clock.

Half of the tables stop for good, each at a moment of its own. An incident is false if its table
had missed no load by then.
"""

import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.always_on import rig
from benchmarks.learning.schedules import DAY, KINDS, MINUTE, Kind, Load, loads_of
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.sandbox.sandbox import Sandbox
from tests.support.world import World

SEEDS = (1_001, 1_002, 1_003)
"""Each makes a hundred tables. They played no part in tuning: use `--seed` for that."""
# The clocks of Paris go forward on the 29th.
_START = datetime(2026, 3, 12, 9, tzinfo=UTC)
_MONTH, _PAST, _STEP = 30 * DAY, 56 * DAY, 5 * MINUTE
_END = _START + _MONTH


@dataclass
class _Table:
    name: str
    kind: Kind
    coming: deque[Load]
    stops_at: datetime | None
    """When the first load that never came was due."""
    notice_by: datetime | None
    """Two periods later. Days off do not count."""
    alerts: list[datetime] = field(default_factory=list)

    @property
    def false_alerts(self) -> int:
        return sum(at < (self.stops_at or _END + DAY) for at in self.alerts)

    @property
    def noticed_at(self) -> datetime | None:
        return next((at for at in self.alerts if self.stops_at and at >= self.stops_at), None)


def run(options: Namespace) -> dict[str, bool]:
    tables = [table for seed in options.seed or SEEDS for table in _tables(seed)]
    _live(tables)
    rows = [_row(kind.name, [each for each in tables if each.kind is kind]) for kind in KINDS]
    rig.print_rows(f"A month of {len(tables)} tables", [*rows, total := _row("All", tables)])
    healthy = sum(((each.stops_at or _END) - _START for each in tables), timedelta(0))
    rate = 100 * total["False alerts"] / (healthy / (7 * DAY))
    share = total["Noticed in two periods"] / total["Stopped"]
    return {
        f"under one false alert for 100 tables in a week ({rate:.2f})": rate < 1,
        f"95% of stopped loads are noticed within two periods ({share:.1%})": share >= 0.95,
    }


def _tables(seed: int) -> list[_Table]:
    tables = []
    for number, kind in enumerate(each for each in KINDS for _ in range(each.share)):
        random = Random(f"{seed}-{number}")
        loads = loads_of(kind, random, _START - _PAST, _END)
        stops_at = notice_by = None
        if number % 2 == seed % 2:
            later = [each.due_at for each in loads if each.due_at > _START]
            # A stop must leave room in the month for being noticed.
            is_stream = kind.rows == "stream"
            index = random.randrange(len(later) - (200 if is_stream else 2))
            stops_at = later[index]
            notice_by = stops_at + 2 * kind.period if is_stream else later[index + 2]
        coming = deque(each for each in loads if not stops_at or each.due_at < stops_at)
        tables.append(_Table(f"t{seed}_{number}", kind, coming, stops_at, notice_by))
    return tables


def _live(tables: list[_Table]) -> None:
    with (
        Sandbox() as sandbox,
        TemporaryDirectory(prefix="freshness-bench-") as folder,
        closing(World(sandbox, Path(folder))) as world,
        rig.warehouse(()) as server,
        server.connect() as database,
    ):
        world.now = _START
        world.database = {"platform": "postgres", "url": server.url, "timezone": "UTC"}
        for table in tables:
            column = "event_time" if table.kind.rows == "events" else "loaded_at"
            database.execute(
                f"CREATE TABLE {table.name} ({column} timestamptz);"
                f"CREATE INDEX ON {table.name} ({column})"
            )
        by_urn = {dataset_urn("postgres", f"bench.public.{each.name}"): each for each in tables}
        for urn in by_urn:
            world.table(urn, None, tags=())
        history = f"sqlite:///{folder}/history.db"
        running, seen = world.start(learn=True, incidents=True, history_url=history), 0
        while world.now < _END:
            if landing := [sql for table in tables for sql in _landing(table, world.now)]:
                database.execute(";".join(landing))
            running.settle()
            for change in sandbox.changes[seen:]:
                if change.aspect_name == "incidentInfo" and _opens(change):
                    by_urn[change.value()["entities"][0]].alerts.append(world.now)
            seen = len(sandbox.changes)
            world.now += _STEP
            if (world.now - _START) % (5 * DAY) < _STEP:
                print(f"Day {(world.now - _START).days}", file=sys.stderr)
        running.close()


def _landing(table: _Table, now: datetime) -> Iterator[str]:
    loads = []
    while table.coming and table.coming[0].lands_at <= now:
        loads.append(table.coming.popleft())
    if loads and table.kind.rows == "replaced":
        loads = loads[-1:]
        yield f"DELETE FROM {table.name}"
    if rows := ", ".join(f"('{time}')" for load in loads for time in load.times):
        yield f"INSERT INTO {table.name} VALUES {rows}"


def _opens(change: Change) -> bool:
    before, after = (
        each.get("status", {}).get("state") for each in (change.previous_value(), change.value())
    )
    return after == "ACTIVE" and before != "ACTIVE"


def _row(name: str, tables: list[_Table]) -> dict[str, object]:
    stopped = [each for each in tables if each.stops_at]
    noticed = [each for each in stopped if each.noticed_at and each.noticed_at <= each.notice_by]
    delays = [(each.noticed_at - each.stops_at) / each.kind.period for each in noticed]
    return {
        "Loads": name,
        "Tables": len(tables),
        "False alerts": sum(each.false_alerts for each in tables),
        "Stopped": len(stopped),
        "Noticed in two periods": len(noticed),
        "Median delay (periods)": median(delays) if delays else None,
    }
