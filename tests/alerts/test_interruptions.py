"""A crash between any two writes, or another replica, repeats nothing and strands nothing."""

import random
from itertools import count

import pytest

from datahub_freshness_action.catalog.errors import CatalogUnavailable
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.freshness.outcomes import Work
from datahub_freshness_action.freshness.reconcile.reconciliation import reconcile
from tests.support.processes import eventually

SHAPES = {"own": ["orders"], "shared": ["a", "b"]}


class Crash(BaseException):
    pass


def interrupt(running, point, action):
    """Call `action` just before, or just after, one of the alerts' writes. Both are counted."""
    points = count()

    def around(write):
        def interrupted(items):
            items = list(items)
            if "-last-known-" in str(items[:1]):
                return write(items)
            if items and next(points) == point:
                action()
            result = write(items)
            if items and next(points) == point:
                action()
            return result

        return interrupted

    writer, outbox = running.pipeline.writer, running.reconciler.outputs.outbox
    writer.upsert, outbox.post = around(writer.upsert), around(outbox.post)


def crash():
    raise Crash


def build(world, shape):
    world.table("feed", tags=())
    for name in SHAPES[shape]:
        world.table(name, "29h59m", upstreams=["feed"] if shape == "shared" else ())
    return SHAPES[shape]


@pytest.fixture
def alerting(alerting):
    alerting.config["alert_after"] = "1m"
    return alerting


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("point", range(2, 9, 2))
@pytest.mark.parametrize("recovers_meanwhile", [False, True])
def test_a_crash_while_a_case_opens_repeats_and_strands_nothing(
    world, alerting, shape, point, recovers_meanwhile
):
    names = build(world, shape)
    alerting.start().wait(1)
    interrupt(alerting.running, point - 1, crash)
    with pytest.raises(Crash):
        alerting.wait(2)

    if not recovers_meanwhile:
        alerting.start().wait(2)
        assert (alerting.states, alerting.kinds) == ([(*names, "ACTIVE")], ["stale"])
    for name in names:
        world.load(name)
    alerting.start().wait(2)

    assert alerting.states in ([], [(*names, "RESOLVED")])
    assert alerting.kinds in (["stale", "recovered"], ["recovered"])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("point", range(2, 9, 2))
def test_a_crash_while_a_case_closes_hides_no_relapse(world, alerting, shape, point):
    names = build(world, shape)
    alerting.start().wait(3)
    interrupt(alerting.running, point - 1, crash)
    with pytest.raises(Crash):
        alerting.reload(*names)

    world.advance("31h")
    alerting.start().wait(3)

    assert alerting.states == [(*names, "RESOLVED"), (*names, "ACTIVE")]
    assert alerting.kinds == ["stale", "recovered", "stale"]


@pytest.mark.parametrize("seed", range(4))
def test_crashes_and_outages_at_random_writes_leave_one_incident_for_each_break(
    world, alerting, seed
):
    chance, names = random.Random(seed), [*build(world, "shared"), *build(world, "own")]

    def outage():
        raise CatalogUnavailable("DataHub is down.")

    def run_with_faults():
        for _ in range(3):
            interrupt(alerting.running, chance.randrange(10), chance.choice([crash, outage]))
            try:
                alerting.wait(2)
            except Crash:
                alerting.restart()
        alerting.start().wait(3)

    alerting.start()
    for day in (1, 2):
        run_with_faults()
        assert [each[-1] for each in alerting.states].count("ACTIVE") == 2
        for name in names:
            world.load(name)
            world.report_write(name)
        run_with_faults()
        assert [each[-1] for each in alerting.states] == ["RESOLVED"] * 2 * day
        assert alerting.kinds_told == ["stale", "stale", "recovered", "recovered"] * day
        world.advance("30h")


def test_a_reading_that_another_replica_has_overtaken_opens_nothing(world, alerting):
    build(world, "own")
    alerting.start().wait(3)
    slow, progress = alerting.running, Progress()
    outdated = reconcile(slow.pipeline, Work(due={world.urn("orders")}), progress, write=True)

    world.load("orders")
    world.scan(write=True, **alerting.config)
    slow.reconciler.outputs.publish(outdated, progress)

    assert (alerting.states, alerting.kinds) == ([("orders", "RESOLVED")], ["stale", "recovered"])


def test_an_incident_raised_just_after_another_replica_closed_its_case_is_resolved(world, alerting):
    build(world, "own")
    alerting.start().wait(1)

    def close_elsewhere():
        world.load("orders")
        world.scan(write=True, **alerting.config)

    interrupt(alerting.running, 1, close_elsewhere)
    alerting.wait(2)

    assert alerting.states == [("orders", "RESOLVED")]


def test_a_shared_case_ends_when_its_last_member_leaves_scope(world, alerting):
    build(world, "shared")
    alerting.start().wait(3)
    alerting.reload("a")

    alerting.start(exclude=["*.b"]).wait(1)

    assert (alerting.states, alerting.kinds) == ([("a", "b", "RESOLVED")], ["stale", "recovered"])


def test_messages_that_are_owed_show_in_the_metrics(world, alerting, receiver):
    def pending():
        return alerting.running.settle().metric("messages_owed")

    build(world, "own")
    receiver.down = True
    alerting.start().wait(3)
    assert pending() == 1

    receiver.down = False
    eventually(lambda: pending() == 0)
