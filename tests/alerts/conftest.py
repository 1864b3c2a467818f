import pytest

from tests.support.processes import eventually
from tests.support.world import STAMP


class Alerting:
    """A monitor with incidents and messages on, and what has come of them."""

    def __init__(self, world, receiver):
        self._world = world
        self._receiver = receiver
        self.config = {
            "incidents": True,
            "alert_after": "10m",
            "notify": [{"type": "webhook", "url": receiver.url}],
        }
        self.running = None

    def start(self, **config):
        self.restart(**config).running.settle()
        return self

    def restart(self, **config):
        if self.running:
            self._await_delivery()
            self.running.close()
        self.running = self._world.start(**self.config | config)
        return self

    def wait(self, minutes):
        self.running.settle()
        for _ in range(minutes):
            self._world.advance("1m")
            self.running.settle()

    def reload(self, *names):
        for name in names:
            self._world.load(name)
            self._world.report_write(name)
        self.running.settle()

    def own(self, name, owner):
        owners = {"owners": [{"owner": owner, "type": "TECHNICAL_OWNER"}], "lastModified": STAMP}
        self._world.hub.put(self._world.urn(name), "ownership", owners)

    @property
    def incidents(self):
        """By URN, oldest first."""
        hub = self._world.hub
        urns = dict.fromkeys(each.urn for each in hub.changes if each.entity_type == "incident")
        return {urn: info for urn in urns if (info := hub.get(urn, "incidentInfo"))}

    @property
    def states(self):
        """For each incident, its tables and its state."""
        return [
            (
                *(urn.split(".")[-1].removesuffix(",PROD)") for urn in info["entities"]),
                info["status"]["state"],
            )
            for info in self.incidents.values()
        ]

    @property
    def messages(self):
        if self.running:
            self._await_delivery()
        return self._receiver.received

    def _await_delivery(self):
        eventually(lambda: not self.running.reconciler.outputs.outbox.pending)

    @property
    def kinds(self):
        return [message["kind"] for message in self.messages]

    @property
    def kinds_told(self):
        """With each digest taken apart."""
        parts = (each["data"].get("messages", [each]) for each in self.messages)
        return [part["kind"] for many in parts for part in many]


@pytest.fixture
def alerting(world, receiver):
    alerting = Alerting(world, receiver)
    yield alerting
    if alerting.running:
        alerting.running.close()
