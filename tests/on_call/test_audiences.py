"""Whoever a break concerns hears of it, also when its case was announced before."""

from functools import partial

import pytest

from datahub_freshness_action.catalog.documents import DocumentNotSaved
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.freshness.outputs.alerts import case_store

TIER1 = ("daily_refresh", "tier1")


def hook(receiver, **options):
    return {"type": "webhook", "url": receiver.url} | options


def pager(receiver, **options):
    return {"type": "pagerduty", "url": receiver.url, "routing_key": "0" * 32} | options


def live(world, alerting, hours):
    for _ in range(3 * hours):
        world.advance("20m")
        alerting.running.settle()


def heard(alerting, receiver):
    assert alerting.messages is not None  # Waits for every route's delivery.
    return [each.get("kind") or each["event_action"] for each in receiver.received]


@pytest.fixture
def waiting(world):
    """Two tables behind one that is not measured. The second falls due five hours later."""
    world.table("source", None, tags=())
    world.table("small", "29h", upstreams=["source"])
    world.table("revenue", "24h", tags=TIER1, upstreams=["source"])


@pytest.mark.parametrize(
    ("route", "expected"),
    [(pager, ["trigger", "resolve"]), (partial(hook, remind_every="4h"), ["stale", "recovered"])],
)
def test_a_dataset_that_joins_a_case_later_reaches_its_own_route(
    world, alerting, receiver, second_receiver, waiting, route, expected
):
    alerting.start(notify=[hook(receiver), route(second_receiver, tags="tier1")])
    live(world, alerting, 3)
    assert heard(alerting, second_receiver) == []

    live(world, alerting, 4)
    alerting.reload("small", "revenue")

    assert heard(alerting, second_receiver) == expected
    assert alerting.kinds == ["stale", "recovered"]


def test_a_muted_dataset_reaches_its_route_only_when_the_mute_ends(
    world, alerting, receiver, second_receiver, waiting
):
    world.run("mute", "*.revenue", "--for", "9h")
    alerting.start(notify=[hook(receiver), pager(second_receiver, tags="tier1")])
    live(world, alerting, 8)
    assert heard(alerting, second_receiver) == []

    live(world, alerting, 2)

    assert heard(alerting, second_receiver) == ["trigger"]


def test_a_later_dataset_that_fits_no_filter_reaches_the_fallback(
    world, alerting, receiver, second_receiver, waiting
):
    alerting.start(
        notify=[hook(second_receiver, datasets="*.small"), hook(receiver, fallback=True)]
    )

    live(world, alerting, 7)

    assert alerting.kinds == ["stale"]


def test_a_further_route_is_told_although_its_first_message_could_not_be_stored(
    world, alerting, receiver, second_receiver, waiting, monkeypatch
):
    routes = [hook(receiver), hook(second_receiver, tags="tier1")]
    alerting.start(notify=routes)
    live(world, alerting, 3)

    def refuse(messages):
        if list(messages):
            raise DocumentNotSaved("outbox", WriteFailure("refused", "it is down"))

    monkeypatch.setattr(alerting.running.reconciler.outputs.outbox, "post", refuse)
    for _ in range(12):
        world.advance("20m")
        alerting.running.turn()
    alerting.start(notify=routes).wait(2)

    assert heard(alerting, second_receiver) == ["stale"]


def test_an_abandoned_table_does_not_silence_a_later_break_beside_it(world, alerting):
    world.table("source", None, tags=())
    world.table("abandoned", "10d", upstreams=["source"])
    world.table("old", "3d", upstreams=["source"])
    world.table("revenue", "29h", upstreams=["source"])
    alerting.start()

    live(world, alerting, 3)
    alerting.reload("revenue")

    assert alerting.kinds == ["stale", "stale", "recovered"]
    assert alerting.states == [("abandoned", "old", "ACTIVE"), ("revenue", "RESOLVED")]


@pytest.mark.parametrize("age", ["29h", "26h"])
def test_an_unreadable_database_reaches_the_routes_of_its_tables_and_the_fallback(
    world, alerting, receiver, second_receiver, age
):
    world.table("small", "29h")
    world.table("revenue", age, tags=TIER1)
    alerting.start(notify=[hook(receiver, fallback=True), pager(second_receiver, tags="tier1")])

    world.path.write_bytes(b"not a database" * 100)
    live(world, alerting, 5)

    assert alerting.kinds == ["database_unreadable"]
    assert heard(alerting, second_receiver) == ["trigger"]


def test_the_first_message_on_a_database_goes_to_the_routes_of_its_tables(
    world, alerting, receiver, second_receiver
):
    world.table("revenue", "29h", tags=TIER1)
    alerting.start(notify=[hook(receiver, fallback=True), pager(second_receiver, tags="tier1")])

    world.path.write_bytes(b"not a database" * 100)
    for _ in range(100):
        if not alerting.kinds:
            world.advance("3m")
            alerting.running.settle()
    assert heard(alerting, second_receiver) == ["trigger"]


def test_each_dataset_of_a_shared_case_reaches_the_first_route_that_fits_it(
    world, alerting, receiver, second_receiver
):
    world.table("source", None, tags=())
    for name in ("one", "two"):
        world.table(name, "10d", upstreams=["source"])
    alerting.start(notify=[hook(receiver, tags="a"), hook(second_receiver, tags="b")]).wait(3)

    for name, tag in (("one", "a"), ("two", "b")):
        world.set_tags(name, "daily_refresh", tag)
        live(world, alerting, 4)

    assert alerting.kinds == heard(alerting, second_receiver) == ["stale"]


def in_format_1(case):
    names = ("generation", "members", "has_incident", "routes", "is_announced", "ending")
    return {name: getattr(case, name) for name in names}


def test_a_case_that_an_earlier_release_announced_gets_reminders(
    world, alerting, receiver, monkeypatch
):
    world.table("orders", "10d")
    with monkeypatch.context() as earlier:
        earlier.setattr(case_store, "asdict", in_format_1)
        alerting.start().wait(3)

    alerting.start(notify=[hook(receiver, remind_every="4h")])
    live(world, alerting, 5)

    assert alerting.kinds == ["stale", "reminder"]


def test_a_case_that_an_earlier_release_left_unannounced_reaches_all_its_routes(
    world, alerting, receiver, second_receiver, monkeypatch
):
    world.table("source", None, tags=())
    world.table("a_small", "29h", upstreams=["source"])
    world.table("revenue", "28h", tags=TIER1, upstreams=["source"])
    routes = [hook(receiver), hook(second_receiver, tags="tier1")]
    world.run("mute", "*.source", "--for", "10h")
    with monkeypatch.context() as earlier:
        earlier.setattr(case_store, "asdict", in_format_1)
        alerting.start(notify=routes)
        live(world, alerting, 5)
    alerting.start(notify=routes)
    live(world, alerting, 9)

    assert heard(alerting, second_receiver) == ["stale"]


@pytest.mark.parametrize("age", ["29h", "10d"])
def test_a_case_that_reached_nobody_is_sent_once_a_route_fits(
    world, alerting, receiver, second_receiver, age
):
    world.table("orders", age)
    payments = hook(second_receiver, owners="payments")
    alerting.start(notify=[payments])
    live(world, alerting, 2)

    alerting.start(notify=[payments, hook(receiver, fallback=True)]).wait(3)
    alerting.reload("orders")

    assert alerting.kinds == ["stale", "recovered"]
    assert second_receiver.received == []


def test_a_new_pager_does_not_ring_for_what_is_known(world, alerting, receiver, second_receiver):
    world.table("orders", "10d")
    world.table("source", None, tags=())
    for name in ("one", "other"):
        world.table(name, "10d", upstreams=["source"])
    alerting.start().wait(3)

    alerting.start(notify=[hook(receiver), pager(second_receiver)]).wait(3)

    assert heard(alerting, second_receiver) == []


def test_nor_does_it_at_the_scan_after_a_shared_message(world, receiver, second_receiver):
    world.table("source", None, tags=())
    for name in ("one", "other"):
        world.table(name, "10d", upstreams=["source"])
    world.scan(write=True, notify=[hook(receiver)])
    world.advance("24h")

    world.scan(write=True, notify=[hook(receiver), pager(second_receiver)])

    assert (len(receiver.received), second_receiver.received) == (1, [])


def test_a_digest_names_every_case_to_a_webhook(world, alerting):
    names = [f"table{number}" for number in range(25)]
    for name in names:
        world.table(name, "10d")

    alerting.start().wait(3)

    [digest] = alerting.messages
    assert {each["cause"] for each in digest["data"]["messages"]} == set(map(world.urn, names))


def test_muting_a_urn_with_brackets_mutes_no_other_dataset(world, alerting):
    world.table("ev[eu]", "10d")
    world.table("eve", "10d")
    world.run("mute", world.urn("ev[eu]"), "--for", "12h")

    alerting.start().wait(3)

    assert [each["data"]["cause"] for each in alerting.messages] == [world.urn("eve")]
