"""The `world`, with a shop whose descriptions agents write, and the claims pipeline beside it."""

import json
from contextlib import ExitStack, closing

import pytest
import yaml
from click.testing import CliRunner

from datahub_freshness_action.catalog.read.aspects import property_values
from datahub_freshness_action.claims.changes.guard import Caller, SlotRequest, WriteGuard
from datahub_freshness_action.claims.decide.slots import Slot, value_in, with_value
from datahub_freshness_action.claims.feature import FEATURE
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.cli.main import main
from tests.support.world import Running

AGENT, PERSON = "urn:li:corpuser:docbot", "urn:li:corpuser:steward"
COLUMNS = ("order_id", "status", "note", "loaded_at")
TRUE, FALSE = "`order_id` is unique.", "`status` is unique."
PROSE = "Finance relies on these figures for the monthly close."


def trials_during_twenty_loads(running, world, table="orders"):
    """A minute apart."""
    judge, trials = running.pipeline.judge, []
    try_all = judge.try_all
    judge.try_all = lambda *given, **options: trials.append(1) or try_all(*given, **options)

    for _ in range(20):
        world.advance("1m")
        world.report_write(table)
        running.settle()
    return trials


class Claiming:
    """Each table has three orders. A slot is given as a table's name, or a name and a column."""

    def __init__(self, world, resources, **config):
        self.world, self.hub, self._resources = world, world.hub, resources
        self.config = {
            "agents": [f"{AGENT}*"],
            "freshness_config": str(world.config_file()),
            "history_url": f"sqlite:///{world.directory / 'ledger.db'}",
        } | config
        self._guard = None

    def table(self, name, *upstreams):
        world = self.world
        world.sql(
            f"CREATE TABLE {name} (order_id INTEGER, status TEXT, note TEXT, loaded_at TIMESTAMP)"
        )
        for row in ((1, "completed"), (2, "completed"), (3, "returned")):
            self.insert(name, *row)
        urn = world.table(name, None, upstreams=upstreams)
        text = {"type": {"com.linkedin.schema.StringType": {}}}
        schema = {
            "schemaName": name,
            "platform": "urn:li:dataPlatform:sqlite",
            "version": 0,
            "hash": "",
            "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
            "fields": [{"fieldPath": c, "nativeDataType": "TEXT", "type": text} for c in COLUMNS],
        }
        self.hub.put(urn, "schemaMetadata", schema)
        return urn

    def insert(self, name, order_id, status):
        at = self.world.now.strftime("%Y-%m-%d %H:%M:%S")
        self.world.sql(f"INSERT INTO {name} VALUES (?, ?, NULL, ?)", order_id, status, at)

    def slot(self, place):
        if isinstance(place, Slot):
            return place
        name, column = (place, None) if isinstance(place, str) else place
        return Slot(self.world.urn(name), "description", column)

    def value(self, place):
        slot = self.slot(place)
        return value_in(self.hub.get(slot.urn, slot.aspect) or {}, slot)

    def write(self, place, value, actor=PERSON):
        """Straight to DataHub, as its web app does."""
        slot = self.slot(place)
        aspect = with_value(self.hub.get(slot.urn, slot.aspect) or {}, slot, value)
        self.hub.put(slot.urn, slot.aspect, aspect, actor=actor)

    def attested(self, name):
        """Its `claims_` tags, and its `claims.` properties without that prefix."""
        stored = property_values(self.hub.get(self.world.urn(name), "structuredProperties") or {})
        tags = {tag for tag in self.world.tags(name) if tag.startswith("claims_")}
        return tags, {k.removeprefix("claims."): v for k, v in stored.items() if "claims." in k}

    # The product

    def document(self, **config):
        action = {"type": "claims", "config": self.config | config}
        return self.world.pipeline("claims") | {"action": action}

    def config_file(self, **config):
        path = self.world.directory / "claims.yml"
        path.write_text(yaml.safe_dump(self.document(**config)))
        return path

    def pipeline(self, **config):
        pipeline = ClaimsPipeline.from_file(self.config_file(**config), lambda: self.world.now)
        return self._resources.enter_context(pipeline)

    @property
    def guard(self):
        self._guard = self._guard or WriteGuard(self.pipeline())
        return self._guard

    def send(self, place, value, operation="set", agent=AGENT, meanwhile=lambda: None, **caller):
        """As the proxy does, with the sandbox in place of upstream. Returns the one claim."""
        slot = self.slot(place)
        decision = self.guard.decide(Caller(agent, **caller), [SlotRequest(slot, operation, value)])
        if not decision.is_error:
            meanwhile()
            stored = (self.value(slot) or "") + value if operation == "append" else value
            self.write(slot, stored, agent)
            decision = self.guard.confirm(decision)
        [claim] = decision.claims
        return claim | {"message": decision.message, "is_error": decision.is_error}

    def start(self, **config):
        running = Running(self.world, FEATURE, self.pipeline(**config))
        return self._resources.enter_context(closing(running)).settle()

    def run(self, command, *arguments, **config):
        """A `claims` command of the CLI, at the real time."""
        path = str(self.config_file(**config))
        return CliRunner().invoke(main, ["claims", command, "-c", path, *arguments])

    def json(self, command, *arguments, **config):
        result = self.run(command, *arguments, "--format", "json", **config)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def claims(self, **config):
        return self.json("list", **config)["claims"]

    def now_is(self, claim):
        return self.json("show", claim["id"])["claims"][0]


@pytest.fixture
def claiming(world):
    with ExitStack() as resources:
        yield Claiming(world, resources)
