"""How often `suggest` is right, on synthetic arrival patterns in a real SQLite file.

Each table's first three quarters are studied. A proposal is right if it names the load column,
alarms on at most 2% of the loads in the last quarter (or once), and notices in time that loads
have stopped. For a pattern with no rhythm, any proposal is wrong.
"""

import argparse
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple
from zoneinfo import ZoneInfo

from datahub_freshness_action.freshness.decide.arrivals import Declined, alarms
from datahub_freshness_action.freshness.decide.load_column import choose_load_column

from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.databases import Databases
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.readings import Probe, Unreadable

SEEDS = range(1_000, 1_020)
"""The thresholds were set with seeds below 100."""
_START = datetime(2025, 1, 6, tzinfo=UTC)
_ZONE = ZoneInfo("UTC")


def _batches(hours: float, count: int, random: Random, days: int = 7) -> Iterator[float]:
    """Jitter with a long tail, one load in a hundred missed, and a few rows in each."""
    phase, jitter = random.uniform(0, min(hours, 18)), random.uniform(0.005, 0.04) * min(hours, 96)
    for tick in range(count):
        if tick * hours // 24 % 7 < days and random.random() > 0.01:
            start = tick * hours + phase + random.expovariate(1 / jitter)
            yield from (start + random.uniform(0, jitter) for _ in range(3))


def _months(random: Random) -> Iterator[float]:
    for month in range(20):
        first = datetime(2025 + month // 12, month % 12 + 1, 7, tzinfo=UTC)
        yield (first - _START) / timedelta(hours=1) + random.uniform(0, 48)


def _stream(random: Random) -> Iterator[float]:
    """A tenth as busy by night."""
    hours = (random.uniform(0, 28 * 24) for _ in range(random.randint(2_000, 6_000)))
    return (hour for hour in hours if hour % 24 > 6 or random.random() < 0.1)


def _by_hand(random: Random) -> Iterator[float]:
    return (random.uniform(0, 120 * 24) for _ in range(random.randint(12, 80)))


def _bursts(random: Random) -> Iterator[float]:
    return (start + random.uniform(0, 5) for start in _by_hand(random) for _ in range(20))


class Kind(NamedTuple):
    hours: Callable[[Random], Iterator[float]]
    noticed_within: float | None
    """Hours after the last load. None where the right answer is to decline."""


KINDS = {
    "every 15 minutes": Kind(partial(_batches, 0.25, 1_200), 0.75),
    "hourly": Kind(partial(_batches, 1, 600), 2),
    "every 6 hours": Kind(partial(_batches, 6, 200), 12),
    "daily": Kind(partial(_batches, 24, 80), 48),
    "weekdays": Kind(partial(_batches, 24, 81, days=5), 48),
    "weekly": Kind(partial(_batches, 168, 32), 336),
    "monthly": Kind(_months, 40 * 24),
    "stream": Kind(_stream, 24),
    "irregular, by hand": Kind(_by_hand, None),
    "irregular bursts": Kind(_bursts, None),
    "thin": Kind(partial(_batches, 24, 6), None),
}


def outcome(kind: Kind, seed: int, folder: Path) -> str:
    random = Random(seed)
    times = sorted(_START + timedelta(hours=hour) for hour in kind.hours(random))
    split = len(times) * 3 // 4
    path = folder / "arrivals.db"
    _fill(path, times[:split], random)
    entry = {"platform": "sqlite", "url": f"sqlite:///{path}", "timezone": "UTC"}
    with closing(Databases([DatabaseConfig.model_validate(entry)])) as databases:
        read = databases.histories(dataset_urn("sqlite", "main.t"), Probe(), times[split])
    if isinstance(read, Unreadable):
        raise RuntimeError(read.detail)
    choice = choose_load_column(read.by_column, _ZONE, times[split], declared=False)
    if isinstance(choice, Declined) or isinstance(choice.pattern, Declined):
        return "declined"
    if kind.noticed_within is None or choice.column != "row_time":
        return "wrong"
    expectation = choice.pattern.expectation(_ZONE)
    is_quiet = len(alarms(expectation, times[split:], is_date=False)) <= max(
        1, (len(times) - split) / 150
    )
    is_alert = expectation.due_at(times[-1]) - times[-1] <= timedelta(hours=kind.noticed_within)
    return "right" if is_quiet and is_alert else "wrong"


def _fill(path: Path, times: list[datetime], random: Random) -> None:
    """Beside the load column, whose name gives nothing away, stand two decoys."""
    path.unlink(missing_ok=True)
    rows = [
        (
            str((each - timedelta(days=random.uniform(6_500, 25_000))).date()),
            str(each + timedelta(days=random.uniform(30, 365))),
            str(each),
        )
        for each in times
    ]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA synchronous = off")
        connection.execute("CREATE TABLE t (born DATE, expires TIMESTAMP, row_time TIMESTAMP)")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)


def run(_: argparse.Namespace, seeds: range = SEEDS) -> dict[str, bool]:
    print("\n| Pattern | Should be | Right | Declined | Wrong |\n|---|---|---|---|---|")
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, kind in KINDS.items():
            counts = Counter(outcome(kind, seed, Path(folder)) for seed in seeds)
            wanted = "proposed" if kind.noticed_within else "declined"
            cells = " | ".join(str(counts[each]) for each in ("right", "declined", "wrong"))
            print(f"| {name} | {wanted} | {cells} |")
            wrong += counts["wrong"]
    return {"at most 1 table in 10 gets a wrong suggestion": wrong <= len(KINDS) * len(seeds) / 10}
