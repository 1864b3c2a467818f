"""The host's clock jumps 30 days ahead, and later back. No event tells the Action of either."""

from contextlib import closing
from datetime import timedelta

import pytest

from datahub_freshness_action.freshness.measure.lease import read_leases
from datahub_freshness_action.trust.decide.weeks import monday_of
from tests.support.processes import eventually

JUMP = timedelta(days=30)


def run_for(world, minutes, *actions):
    for _ in range(minutes + 1):
        for _ in range(2):  # Each hears of the other's writes.
            for action in actions:
                action.settle()
        world.advance("1m")
    world.now -= timedelta(minutes=1)


def jump_ahead_and_back(world, minutes, *actions):
    world.now += JUMP
    run_for(world, minutes, *actions)
    assert world.record("orders")["state"] == "STALE"
    world.now -= JUMP
    run_for(world, 1, *actions)


@pytest.mark.parametrize("limits", [{}, {"min_interval": "1h", "daily_budget": 500}])
@pytest.mark.parametrize("minutes", [0, 15])
def test_every_finding_is_right_within_a_minute_of_the_clocks_return(world, limits, minutes):
    world.database |= limits
    world.table("orders", "1h")
    world.table("report", "1h", upstreams=["orders"])
    world.table("abandoned", "9d")
    with closing(world.start(assertions=True).settle()) as action:
        jump_ahead_and_back(world, minutes, action)

        status = world.status()["findings"]
        states = [status[world.urn(name)]["state"] for name in ("orders", "report", "abandoned")]
        assert states == ["FRESH", "FRESH", "STALE"]
        found = world.scan(write=True)["findings"].values()
        assert {each["write"] for each in found} == {"unchanged"}

        world.advance("30h")
        action.settle()
        assert world.record("orders")["state"] == "STALE"


@pytest.mark.parametrize("minutes", [0, 15])
def test_false_alarms_end_and_a_real_break_is_announced_on_time(world, receiver, minutes):
    world.table("orders", "1h")
    world.table("breaks_meanwhile", "1800m")
    world.now -= timedelta(minutes=1)
    config = {"notify": [{"type": "webhook", "url": receiver.url}], "alert_after": "10m"}
    with closing(world.start(incidents=True, **config).settle()) as action:
        world.advance("1m")
        jump_ahead_and_back(world, minutes, action)
        assert not world.active_incidents("orders")

        run_for(world, 12, action)
        eventually(lambda: not action.reconciler.messages_pending)

    assert len(world.active_incidents("breaks_meanwhile")) == 1
    parts = (
        m["data"].get("messages", [m["data"] | {"kind": m["kind"]}]) for m in receiver.received
    )
    urn = world.urn("breaks_meanwhile")
    told = [each["kind"] for many in parts for each in many if each["cause"] == urn]
    assert told == ["stale"]


def test_a_monitor_that_stops_afterwards_does_not_pass_for_alive(world):
    world.table("orders", "1h")
    with closing(world.start().settle()) as action:
        jump_ahead_and_back(world, 1, action)

    world.advance("10m")
    [lease] = read_leases(world.monitor().catalog, ["freshness"]).values()
    assert not lease.is_alive(world.now)


def test_a_first_start_under_the_wrong_clock_sends_no_later_break_to_the_digest(world, receiver):
    world.table("orders", "1h")
    # Cases of one schema would share a message anyway.
    world.table(world.urn("orders").replace("PROD", "DEV"), None)
    world.now += JUMP
    config = {"notify": [{"type": "webhook", "url": receiver.url}], "alert_after": "10m"}
    config["databases"] = [world.database, world.database | {"env": "DEV"}]
    with closing(world.start(**config).settle()) as action:
        world.now -= JUMP
        run_for(world, 1, action)
        world.advance("30h")
        run_for(world, 12, action)
        eventually(lambda: not action.reconciler.messages_pending)

    assert [each["kind"] for each in receiver.received] == ["stale", "stale"]


def test_trust_is_right_again_and_keeps_no_snapshot_of_a_week_to_come(world, trusting):
    trusting.perfect("orders", team="sales", age="1h")
    with closing(world.start().settle()) as freshness:
        trust = trusting.start()
        jump_ahead_and_back(world, 1, freshness, trust)

        assert trusting.terms("orders")["score"] == 100
        assert trusting.terms(trusting.team_urn("sales"))["score"] == 100
        with trust.pipeline.open_history(writable=False) as history:
            weeks = history.snapshots(monday_of(world.now - JUMP), monday_of(world.now + JUMP))
        assert max(weeks) <= monday_of(world.now)


def test_a_write_that_began_to_fail_under_the_wrong_clock_is_reported(world):
    world.table("orders", "1h")
    with closing(world.start().settle()) as action:
        world.hub.faults.drop_writes = True
        world.now += JUMP
        action.controller.work(action)
        world.now -= JUMP
        for _ in range(60):
            world.advance("1s")
            world.load("orders")
            action.controller.work(action)

        assert action.controller.failures.held == {world.urn("orders")}
