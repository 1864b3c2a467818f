from datetime import UTC, datetime, timedelta

import pytest

from datahub_freshness_action.common.times import parse_duration
from tests.alerts.conftest import alerting  # noqa: F401
from tests.freshness.conftest import on_postgres  # noqa: F401
from tests.support.world import STAMP, watch_readings

TUESDAY_NOON = datetime(2026, 3, 10, 12, tzinfo=UTC)


class Undeclared:
    """A world with `learn` on, whose tables declare nothing."""

    def __init__(self, world):
        self.world = world
        self.history_url = f"sqlite:///{world.directory / 'history.db'}"
        self.config = {"learn": True, "history_url": self.history_url}

    def loads(self, every, count, last="2h"):
        """The oldest first, each up to a fiftieth of the period late."""
        period, newest = parse_duration(every), self.world.now - parse_duration(last)
        return [newest - n * period - period * (n * 7 % 10) / 500 for n in reversed(range(count))]

    def table(self, name, times=(), *, column="loaded_at", **entry):
        self.world.sql(f'CREATE TABLE "{name}" ({column} TIMESTAMP)')
        self.add(name, *times)
        return self.world.table(name, None, **{"tags": ()} | entry)

    def add(self, name, *times, replace=False):
        if replace:
            self.world.sql(f'DELETE FROM "{name}"')
        if cells := [f"{t:%F %T}" if isinstance(t, datetime) else str(t) for t in times]:
            self.world.sql(f'INSERT INTO "{name}" VALUES {", ".join(["(?)"] * len(cells))}', *cells)

    def run(self, urn, end, result="SUCCESS"):
        """As the Airflow plugin, the Dagster plugin and dbt's connector report one."""
        run, millis = (
            f"urn:li:dataProcessInstance:{len(self.world.hub.changes)}",
            int(end.timestamp() * 1000),
        )
        put = self.world.hub.put
        put(run, "dataProcessInstanceProperties", {"name": "run", "created": STAMP})
        put(run, "dataProcessInstanceOutput", {"outputs": [self.world.urn(urn)]})
        put(
            run,
            "dataProcessInstanceRunEvent",
            {"timestampMillis": millis - 9_000, "status": "STARTED"},
        )
        if result:
            ended = {"status": "COMPLETE", "result": {"type": result, "nativeResultType": "any"}}
            put(run, "dataProcessInstanceRunEvent", {"timestampMillis": millis} | ended)

    def dbt_node(self, name, kind="Model"):
        table = self.world.urn(name)
        node = table.replace("dataPlatform:sqlite", "dataPlatform:dbt")
        self.world.hub.put(node, "subTypes", {"typeNames": [kind]})
        self.world.hub.put(node, "siblings", {"siblings": [table], "primary": True})
        self.world.hub.put(table, "siblings", {"siblings": [node], "primary": False})
        return node

    def finding(self, name, **options):
        return self.world.finding(name, **self.config | options)

    def condition(self, name, **options):
        finding = self.finding(name, **options)
        return finding["reason"] or finding["state"]

    def start(self, **config):
        """The Action, with the probes that it sends from now on in `calls`."""
        running = self.world.start(**self.config | config)
        running.calls = watch_readings(running)
        return running.settle()

    def live(self, running, duration, each_step=lambda: None, step="15m"):
        end = self.world.now + parse_duration(duration)
        while self.world.now < end:
            self.world.advance(step)
            each_step()
            running.settle()

    def is_at(self, hour):
        return self.world.now - self.world.now.replace(hour=hour, minute=0) == timedelta(0)


@pytest.fixture
def shop(world):
    world.now = TUESDAY_NOON
    return Undeclared(world)
