"""A job that waits for its inputs."""

import json
from datetime import timedelta

import pytest
import yaml

from datahub_freshness_action.catalog.errors import TokenRefused
from datahub_freshness_action.common.errors import Unavailable
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.freshness.commands.waiting import status_within
from datahub_freshness_action.orchestrators import NotFresh, wait_until_fresh


def test_it_waits_through_stale_data_and_an_outage_until_the_load(world, monkeypatch):
    world.table("t", "3d")
    world.scan(write=True)
    monitor, pauses = world.monitor(), []

    def down():
        raise Unavailable("DataHub is down.")

    def pause(seconds):
        pauses.extend(filter(None, [seconds]))
        if seconds and len(pauses) == 1:
            monkeypatch.setattr(monitor.catalog.connection, "check_server", down)
        elif seconds:
            monkeypatch.undo()
            world.load("t")
            world.scan(write=True)

    report = status_within(
        monitor, ["*.t"], Progress(pause), timedelta(hours=1), ignore_upstream=False
    )

    assert (report.conclusion.exit_code, len(pauses)) == (0, 2)


@pytest.mark.parametrize(
    ("age", "is_written", "code"), [("0s", True, 0), ("3d", True, 1), ("0s", False, 3)]
)
def test_when_time_is_up_the_exit_code_is_that_of_status(world, age, is_written, code):
    world.table("t", age)
    world.scan(write=is_written)

    result = world.run("status", "--wait", "200ms", "--format", "json")

    assert result.exit_code == code
    assert len(json.loads(result.stdout)["findings"]) == 1


def test_the_function_needs_no_secret_or_manifest_and_raises_the_report(world):
    world.table("raw", "3d")
    world.table("t", upstreams=["raw"])
    world.scan(write=True)
    pipeline = world.pipeline(dbt_manifest="elsewhere.json", history_url="${NOT_SET_HERE}")
    path = world.directory / "on-the-scheduler.yml"
    path.write_text(yaml.safe_dump(pipeline))

    with pytest.raises(NotFresh, match="To fix") as raised:
        wait_until_fresh(str(path), "*.t", timeout="100ms")

    assert raised.value.report["to_fix"]
    with pytest.raises(NotFresh):
        wait_until_fresh(path, "*.t", timeout=0.1)
    with pytest.raises(TypeError, match="an argument of its own"):
        wait_until_fresh(path, ["*.t"])
    assert wait_until_fresh(path, "*.t", ignore_upstream=True)["findings"][0]["state"] == "FRESH"


def test_a_token_that_is_refused_ends_the_wait_at_once(world, monkeypatch):
    def refuse():
        raise TokenRefused("The token has expired.")

    def pause(seconds):
        assert not seconds

    monitor = world.monitor()
    monkeypatch.setattr(monitor.catalog.connection, "check_server", refuse)

    with pytest.raises(TokenRefused):
        status_within(monitor, [], Progress(pause=pause), timedelta(hours=1), ignore_upstream=False)
