"""`latency`'s event, while the Action has something slow or wide to do for other datasets."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from itertools import islice

from benchmarks.always_on import catalogs, hub, latency, rig
from benchmarks.always_on.hub import Call, Dataset
from tests.support.postgres import PostgresDatabase
from tests.support.proxies import Line

_EVENTS = 200
_MOST_MS, _MOST_TIMES_ALONE = 500, 5
_MOST_MS_WHILE_LEARNING = 1_000
_STATEMENT_SECONDS = 5
_TABLES = 1_000
_OPERATIONS_A_SECOND = 200

_LOCKED = [Dataset(rig.urn_of(f"locked_{number}")) for number in range(4)]
_DISTANT_INSTANCE = 99
_DISTANT = [Dataset(rig.urn_of(f"t{number:03}", _DISTANT_INSTANCE)) for number in range(20)]

_UNDECLARED = [
    Dataset(rig.urn_of(f"loaded_{n % _TABLES}", n // _TABLES), state="UNMEASURED")
    for n in range(0, 10_000, 3)
]

Keep = Callable[[], None]
"""Called before each event, to keep the trouble going."""


@dataclass
class _Scene:
    database: PostgresDatabase
    call: Call
    action: rig.Action
    line: Line


def _family(root: str, size: int) -> list[Dataset]:
    urns = (rig.urn_of(f"t{n % _TABLES:03}", n // _TABLES) for n in range(size))
    return [Dataset(rig.urn_of(root)), *(Dataset(urn, rig.urn_of(root)) for urn in urns)]


def run(options: Namespace) -> dict[str, bool]:
    wide, busy = _family("wide", options.datasets // 5), _family("busy", _TABLES)
    tables = catalogs.tables_of([*latency.FAMILY, *_LOCKED, *wide, *busy])
    with rig.warehouse(tables) as database:
        with _scene(database, [*_LOCKED, *_DISTANT, *busy]) as scene:
            events = latency.events(database, scene.call, scene.action)
            times = {"Alone": list(islice(events, _EVENTS))}
            for name, trouble in {
                "Four tables of its database time out": _timing_out(scene),
                "Another database is silent": _silent(scene),
                f"{_OPERATIONS_A_SECOND} operations a second on a root of {_TABLES:,}": _storm(
                    scene, busy
                ),
            }.items():
                times[name] = _during(trouble, events)
                scene.action.catch_up()
        with _scene(database, wide) as scene:
            events = latency.events(database, scene.call, scene.action)
            times[f"A fan-out to {len(wide) - 1:,} children"] = _during(_wide(scene, wide), events)
        times[f"It learns {len(_UNDECLARED):,} tables"] = _while_learning(database)

    alone = rig.percentile(times["Alone"], 99)
    rows = [
        {"Meanwhile": name, "Median (ms)": rig.percentile(each, 50), "p99 (ms)": p99}
        | {"Slowest (ms)": max(each), "p99, times alone": p99 / alone}
        for name, each in times.items()
        for p99 in [rig.percentile(each, 99)]
    ]
    rig.print_rows(f"{_EVENTS} unrelated events, each to eleven verified writes", rows)
    most = min(_MOST_MS, _MOST_TIMES_ALONE * alone)
    target = f"p99 is under {_MOST_MS} ms and {_MOST_TIMES_ALONE} times that alone"
    _, *troubled, learning = rows
    return {f"{target}: {row['Meanwhile']}": row["p99 (ms)"] < most for row in troubled} | {
        "p99 is under a second while it learns": learning["p99 (ms)"] < _MOST_MS_WHILE_LEARNING
    }


@contextmanager
def _scene(database: PostgresDatabase, others: list[Dataset]) -> Iterator[_Scene]:
    datasets = [*latency.FAMILY, *others]
    config = rig.action_config(database, datasets)
    with closing(Line(database.port)) as line, hub.serving(datasets) as call:
        for entry in config["databases"]:
            entry["statement_timeout"] = entry["lock_timeout"] = f"{_STATEMENT_SECONDS}s"
            if entry["platform_instance"].endswith(str(_DISTANT_INSTANCE)):
                entry["url"] = database.url.replace(f":{database.port}/", f":{line.port}/")
        with rig.running(database, call, datasets, config) as action:
            action.discover()
            action.catch_up()
            yield _Scene(database, call, action, line)


def _while_learning(database: PostgresDatabase) -> list[float]:
    """Each table has a month of hourly loads. The Action starts with nothing learned."""
    for table in catalogs.tables_of(_UNDECLARED):
        database.execute(
            f"CREATE TABLE {table} AS SELECT now() - n * interval '1 hour' AS loaded_at "
            f"FROM generate_series(0, 720) AS n; CREATE INDEX ON {table} (loaded_at)"
        )
    datasets, urns = [*latency.FAMILY, *_UNDECLARED], [each.urn for each in _UNDECLARED]
    config = rig.action_config(database, datasets) | {"learn": True}
    with hub.serving(datasets) as call, rig.running(database, call, datasets, config) as action:
        action.verified([each.urn for each in latency.FAMILY], "FRESH")
        times = []
        for milliseconds in islice(latency.events(database, call, action), _EVENTS):
            times.append(milliseconds)
            if call(hub.verified_at, urns, "FRESH"):
                break
        action.verified(urns, "FRESH")
    return times


def _during(trouble: AbstractContextManager[Keep], events: Iterator[float]) -> list[float]:
    times = []
    with trouble as keep_going:
        for _ in range(_EVENTS):
            keep_going()
            times.append(next(events))
    return times


def _announcing(scene: _Scene, datasets: list[Dataset]) -> Keep:
    """Once a second, so that each is due again whenever its reading has ended."""
    last = 0.0

    def announce() -> None:
        nonlocal last
        if time.monotonic() > last + 1:
            last = time.monotonic()
            for dataset in datasets:
                scene.call(hub.announce_load, dataset.urn)

    return announce


@contextmanager
def _timing_out(scene: _Scene) -> Iterator[Keep]:
    with scene.database.connect(autocommit=False) as connection:
        connection.execute(f"LOCK TABLE {', '.join(catalogs.tables_of(_LOCKED))}")
        yield _announcing(scene, _LOCKED)
        scene.action.verified([each.urn for each in _LOCKED], "UNMEASURED")


@contextmanager
def _silent(scene: _Scene) -> Iterator[Keep]:
    with scene.line.frozen():
        yield _announcing(scene, _DISTANT)
        scene.action.verified([each.urn for each in _DISTANT], "UNMEASURED")


@contextmanager
def _storm(scene: _Scene, family: list[Dataset]) -> Iterator[Keep]:
    scene.call(hub.start_announcing, family[0].urn, _OPERATIONS_A_SECOND)
    yield lambda: None
    if (rate := scene.call(hub.stop_announcing)) < 0.95 * _OPERATIONS_A_SECOND:
        sys.exit(f"The stand-in sent only {rate:.0f} operations a second.")
    scene.action.catch_up()
    rig.require_right(scene.call, family)


@contextmanager
def _wide(scene: _Scene, family: list[Dataset]) -> Iterator[Keep]:
    """The root breaks or recovers, which changes every child's record. Then it changes back."""
    root, *children = family
    broken = [
        root._replace(state="STALE", role="root_cause"),
        *(each._replace(cause=root.urn) for each in children),
    ]
    wanted = family

    def change_when_finished() -> None:
        nonlocal wanted
        if not scene.call(hub.wrong_findings, wanted[-1:]):
            wanted = family if wanted is broken else broken
            age = 3 * rig.DAY if wanted is broken else rig.HOUR
            rig.set_data_times(scene.database, {rig.table_of(root.urn): time.time() - age})
            scene.call(hub.announce_load, root.urn)

    yield change_when_finished
    scene.action.catch_up()
    rig.require_right(scene.call, wanted)
