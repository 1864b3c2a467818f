"""A catalog, a SQLite warehouse and a clock that a test controls, with the monitor between them."""

import json
import sqlite3
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from click.testing import CliRunner

from datahub_freshness_action.catalog.read.aspects import property_values, tag_names
from datahub_freshness_action.cli.main import main
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.times import parse_duration
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.events.files import DeadLetters
from datahub_freshness_action.freshness.commands.reports.as_json import render_json
from datahub_freshness_action.freshness.commands.scan import scan
from datahub_freshness_action.freshness.commands.status import status
from datahub_freshness_action.freshness.feature import FEATURE
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.runtime.controller import Controller
from datahub_freshness_action.runtime.metrics import ControllerMetrics
from tests.support.processes import eventually

STAMP = {"time": 0, "actor": "urn:li:corpuser:ingestion"}


class World:
    """Datasets are named by their table. Ages and steps of the clock are text, such as `3d`."""

    def __init__(self, hub, directory):
        self.hub = hub
        self.directory = directory
        self.now = datetime.now(UTC).replace(microsecond=0)
        self.path = directory / "shop.db"
        self.database = {
            "platform": "sqlite",
            "platform_instance": "shop",
            "url": f"sqlite:///{self.path}",
            "timezone": "UTC",
        }
        self._resources = ExitStack()
        self.sql("PRAGMA user_version = 1")

    def close(self):
        self._resources.close()

    def advance(self, duration):
        self.now += parse_duration(duration)

    # The warehouse

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute("PRAGMA synchronous = off")
            return connection.execute(statement, parameters).fetchall()

    def load(self, name, age="0s"):
        """Add a row to a table, which tells the catalog nothing."""
        loaded_at = (self.now - parse_duration(age)).strftime("%Y-%m-%d %H:%M:%S")
        self.sql(f'CREATE TABLE IF NOT EXISTS "{name}" (loaded_at TIMESTAMP)')
        self.sql(f'INSERT INTO "{name}" VALUES (?)', loaded_at)

    # The catalog

    @staticmethod
    def urn(name):
        return name if name.startswith("urn:") else dataset_urn("sqlite", f"shop.main.{name}")

    def table(self, name, age="0s", *, tags=("daily_refresh",), upstreams=()):
        """A table and its dataset. With no age, the table is left out."""
        if age is not None:
            self.load(name, age)
        self.hub.put(self.urn(name), "status", {"removed": False})
        if tags:
            self.set_tags(name, *tags)
        if upstreams:
            self.set_upstreams(name, *upstreams)
        return self.urn(name)

    def view(self, name, *upstreams):
        self.hub.put(self.urn(name), "subTypes", {"typeNames": ["View"]})
        return self.table(name, None, tags=(), upstreams=upstreams)

    def job(self, name, *, inputs=(), outputs=()):
        urn = f"urn:li:dataJob:(urn:li:dataFlow:(airflow,shop,prod),{name})"
        edges = {
            "inputDatasetEdges": [{"destinationUrn": self.urn(each)} for each in inputs],
            "outputDatasetEdges": [{"destinationUrn": self.urn(each)} for each in outputs],
        }
        self.hub.put(urn, "dataJobInputOutput", {"inputDatasets": [], "outputDatasets": []} | edges)
        return urn

    def set_tags(self, name, *tags):
        """Replace all tags, as ingestion does."""
        aspect = {"tags": [{"tag": f"urn:li:tag:{tag}"} for tag in tags]}
        self.hub.put(self.urn(name), "globalTags", aspect)

    def set_upstreams(self, name, *upstreams):
        edges = [
            {"dataset": self.urn(each), "type": "TRANSFORMED", "auditStamp": STAMP}
            for each in upstreams
        ]
        self.hub.put(self.urn(name), "upstreamLineage", {"upstreams": edges})

    def set_property(self, name, qualified_name, text):
        """Set one text property and keep the others, as the web app does."""
        urn = f"urn:li:structuredProperty:{qualified_name}"
        if not self.hub.exists(urn):
            definition = {
                "qualifiedName": qualified_name,
                "valueType": "urn:li:dataType:datahub.string",
                "entityTypes": ["urn:li:entityType:datahub.dataset"],
            }
            self.hub.put(urn, "propertyDefinition", definition)
        stored = self.hub.get(self.urn(name), "structuredProperties") or {"properties": []}
        entries = [entry for entry in stored["properties"] if entry["propertyUrn"] != urn]
        entries.append({"propertyUrn": urn, "values": [{"string": text}]})
        self.hub.put(self.urn(name), "structuredProperties", {"properties": entries})

    def report_write(self, name):
        """Announce a load, as a scheduler's plugin does."""
        millis = int(self.now.timestamp() * 1000)
        operation = {"timestampMillis": millis, "lastUpdatedTimestamp": millis}
        self.hub.put(self.urn(name), "operation", operation | {"operationType": "INSERT"})

    def tags(self, name):
        return set(tag_names(self.hub.get(self.urn(name), "globalTags") or {}))

    def record(self, name):
        """The `freshness.` properties, without that prefix. Only `causes` is a list."""
        values = property_values(self.hub.get(self.urn(name), "structuredProperties") or {})
        return {
            key.removeprefix("freshness."): list(each) if key == "freshness.causes" else each[0]
            for key, each in values.items()
            if key.startswith("freshness.")
        }

    def active_incidents(self, name):
        """Those that DataHub's own summary lists on the dataset."""
        summary = self.hub.get(self.urn(name), "incidentsSummary") or {}
        return [each["urn"] for each in summary.get("activeIncidentDetails", ())]

    # The product

    def pipeline(self, name="freshness", **config):
        history_url = f"sqlite:///{self.directory / 'freshness.history.db'}"
        defaults = {"databases": [self.database], "history_url": history_url}
        return {
            "name": name,
            "datahub": {"server": self.hub.url, "token": self.hub.token},
            "action": {"type": "freshness", "config": defaults | config},
        }

    def config_file(self, name="freshness", **config):
        path = self.directory / f"{name}.yml"
        path.write_text(yaml.safe_dump(self.pipeline(name, **config)))
        return path

    def monitor(self, **config):
        monitor = FreshnessPipeline.from_file(self.config_file(**config), lambda: self.now)
        return self._resources.enter_context(monitor)

    def scan(self, *selectors, write=False, **config):
        """The JSON report, at this world's time, with the findings keyed by URN."""
        report = scan(
            self.monitor(**config), selectors, Progress(pause=lambda _: None), write=write
        )
        return _as_json(report)

    def status(self, *selectors, **config):
        """As `scan`, of the stored findings."""
        return _as_json(status(self.monitor(**config), selectors, Progress()))

    def finding(self, name, *, write=False, **config):
        return self.scan(self.urn(name), write=write, **config)["findings"][self.urn(name)]

    def run(self, command, *arguments, **config):
        """A command of the CLI, at the real time."""
        path = self.config_file(**config)
        return CliRunner().invoke(main, [command, "-c", str(path), *map(str, arguments)])

    def start(self, patience=60, **config):
        running = Running(self, FEATURE, self.monitor(**config), patience)
        return self._resources.enter_context(closing(running))


def _as_json(report):
    answer = json.loads(render_json(report)) | {"exit_code": report.conclusion.exit_code}
    return answer | {"findings": {each["urn"]: each for each in answer["findings"]}}


class Running:
    """An Action's controller, and its source: the sandbox's change log from now on.

    It waits for every reading, unless it is given less `patience`.
    """

    number = 1
    backlog = None

    def __init__(self, world, feature, pipeline, patience=60):
        self._world = world
        self._position = len(world.hub.changes)
        self.pipeline = pipeline
        self.dead_letters = DeadLetters(world.directory / f"{pipeline.name}.dead-letters.jsonl")
        self.reconciler = feature.reconciler(pipeline)
        self.controller = Controller(self.reconciler, feature.wants, self.dead_letters, patience)

    def close(self):
        self.controller.close()

    def owns(self, urn):
        return True

    def wait(self, seconds):
        self._world.now += timedelta(seconds=seconds)

    def take_events(self):
        """The wanted events that have piled up."""
        changes = self._world.hub.changes[self._position :]
        self._position += len(changes)
        wants = self.controller.wants
        return [each for each in changes if wants(each.entity_type, each.aspect_name)]

    def turn(self):
        """One slice of work, or a short wait for what is about to be ready. False if quiet."""
        if self.controller.work(self):
            return True
        queue = self.controller.queue
        if queue._in_background:
            eventually(lambda: queue._woken, interval=0.001)
            return True
        retry_in = (
            (queue._retries.earliest() or datetime.max.replace(tzinfo=UTC)) - self._world.now
        ).total_seconds()
        if 0 < retry_in < 2:
            self.wait(retry_in)
        return 0 < retry_in < 2

    def handle(self, events):
        """Work until these can be acknowledged, or a write that does not verify holds them."""
        self.controller.accept(events)
        for _ in range(2_000):
            if not self.controller.held():
                return
            if not self.turn():
                if self.controller.failures.held:
                    return
                self.wait(0.5)
        pytest.fail("The events are never finished.")

    def deliver(self):
        """Handle the events that have piled up, and say whether there were any."""
        if events := self.take_events():
            self.handle(events)
        return bool(events)

    def settle(self):
        """Run events and due timers until nothing is left to do."""
        for _ in range(2_000):
            if not (self.deliver() or self.turn()):
                return self
        pytest.fail("The Action does not go quiet.")

    def metric(self, name):
        """The sum of the samples whose names hold this text."""
        families = ControllerMetrics(self.controller).collect()
        return sum(each.value for f in families for each in f.samples if name in each.name)


def watch_readings(running, before=lambda: None):
    """The URNs of each call to the databases, from now on."""
    calls, start = [], running.pipeline.databases.start

    def watched(probes, *arguments, **options):
        if probes:
            before()
            calls.append(list(probes))
        return start(probes, *arguments, **options)

    running.pipeline.databases.start = watched
    return calls


@pytest.fixture
def world(hub, tmp_path):
    with closing(World(hub, tmp_path)) as world:
        yield world
