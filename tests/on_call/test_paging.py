"""PagerDuty, Apprise, and one message for the causes that fall due together."""

import json
import logging

import pytest

from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.notify.checks import check_form, send_test
from datahub_freshness_action.notify.messages import ALERT_KEY, Message
from datahub_freshness_action.notify.routes import Route
from datahub_freshness_action.notify.sending import Deferred, Delivered, Rejected, send
from tests.support.receiver import PlannedResponse

KEY = "0123456789abcdef0123456789abcdef"


@pytest.fixture
def pager(receiver):
    receiver.answer = PlannedResponse(202, '{"status": "success"}')
    return {"type": "pagerduty", "url": receiver.url, "routing_key": KEY}


def actions(alerting):
    return [each["event_action"] for each in alerting.messages]


def connector(world, names="abcde"):
    """Its tables fall due twenty seconds apart."""
    for number, name in enumerate(names):
        world.table(name, f"{30 * 3_600 - 300 - 20 * number}s")


def live(world, alerting, minutes):
    for _ in range(6 * minutes):
        world.advance("10s")
        alerting.running.settle()


@pytest.mark.parametrize("ending", ["recovers", "is deleted", "is excluded"])
def test_a_page_is_resolved_on_its_own_key_however_its_case_ends(world, alerting, pager, ending):
    world.table("t", "29h55m")
    alerting.start(notify=[pager]).wait(20)

    alerting.restart(notify=[pager], exclude=["*.t"] * (ending == "is excluded"))
    if ending == "is deleted":
        world.hub.put(world.urn("t"), "status", {"removed": True})
    alerting.reload(*["t"] * (ending == "recovers"))

    trigger, resolve = alerting.messages
    assert resolve == {
        "routing_key": KEY,
        "dedup_key": trigger["dedup_key"],
        "event_action": "resolve",
    }
    assert (trigger["routing_key"], trigger["event_action"]) == (KEY, "trigger")
    assert trigger["payload"]["summary"] == "sqlite:shop.main.t is stale"
    assert (trigger["payload"]["source"], trigger["payload"]["severity"]) == (
        world.urn("t"),
        "error",
    )
    assert not any(KEY in (each.payload or b"").decode() for each in world.hub.changes)


def test_a_dead_connector_makes_one_message(world, alerting):
    connector(world)
    world.table("elsewhere", "0s")

    live(world, alerting.start(), 20)

    [message] = alerting.messages
    assert message["title"] == "Freshness: 5 things to fix in sqlite:shop.main"
    assert (len(message["items"]), len(alerting.incidents)) == (5, 5)


def test_a_case_does_not_wait_for_one_that_falls_due_much_later(world, alerting):
    world.table("a", "29h55m")
    world.table("b", "29h50m")

    alerting.start().wait(16)

    assert [each["title"] for each in alerting.messages] == ["sqlite:shop.main.a is stale"]


def test_a_restart_loses_no_message_that_was_waiting_for_its_group(world, alerting):
    connector(world)
    live(world, alerting.start(), 16)
    assert (alerting.kinds, len(alerting.incidents) > 1) == ([], True)

    live(world, alerting.restart(), 5)

    told = [each.get("messages", [each]) for each in (m["data"] for m in alerting.messages)]
    assert sorted(each["urn"] for many in told for each in many) == list(map(world.urn, "abcde"))


def test_a_groups_one_page_is_resolved_with_its_last_dataset(world, alerting, pager):
    connector(world, "abc")
    live(world, alerting.start(notify=[pager]), 20)

    alerting.restart(notify=[pager]).reload("a", "c")
    assert actions(alerting) == ["trigger"]
    alerting.reload("b")

    assert actions(alerting) == ["trigger", "resolve"]
    assert len({each["dedup_key"] for each in alerting.messages}) == 1


@pytest.mark.parametrize("name", [None, "old"])
def test_a_page_ends_at_the_right_time_after_its_route_is_renamed(world, alerting, pager, name):
    connector(world, "ab")
    live(world, alerting.start(notify=[pager | {"name": name}]), 20)

    alerting.restart(notify=[pager | {"name": "new"}]).reload("a")
    assert actions(alerting) == ["trigger"]
    world.hub.put(world.urn("b"), "status", {"removed": True})
    alerting.reload()

    assert actions(alerting) == ["trigger", "resolve"]


@pytest.mark.parametrize(
    ("why", "expected"),
    [
        ("muted", ["trigger"]),
        ("not routed", ["trigger"]),
        ("paged", ["trigger", "trigger", "resolve"]),
    ],
)
def test_a_page_gives_way_only_to_one_about_its_cause(world, alerting, pager, why, expected):
    world.table("up", "29h")
    world.table("down", "29h55m", upstreams=["up"])
    if why == "muted":
        world.run("mute", "*.up", "--for", "9h")
    route = pager | {"datasets": ["*.down"] * (why == "not routed")}

    alerting.start(notify=[route]).wait(150)

    assert (world.record("down")["role"], actions(alerting)) == ("echo", expected)
    alerting.reload("up", "down")
    assert actions(alerting).count("resolve") == expected.count("trigger")


def test_a_databases_page_ends_when_it_leaves_the_file(world, alerting, pager):
    world.table("t", "29h55m")
    alerting.start(notify=[pager])
    world.path.unlink()
    alerting.wait(30)
    alerting.restart(notify=[pager]).wait(2)
    assert actions(alerting) == ["trigger"]

    alerting.restart(notify=[pager], databases=[world.database | {"env": "DEV"}]).wait(2)

    assert actions(alerting) == ["trigger", "resolve"]


def test_a_mute_holds_a_message_that_was_waiting_for_its_group(world, alerting):
    connector(world)
    live(world, alerting.start(), 16)

    world.run("mute", "shop.*", "--for", "9h")
    live(world, alerting, 5)
    assert alerting.kinds == []
    world.run("unmute", "shop.*")
    alerting.wait(1)

    assert alerting.kinds_told == ["stale"] * 5


def test_one_command_acknowledges_a_group(world, alerting, receiver):
    connector(world, "abc")
    route = {"type": "webhook", "url": receiver.url, "remind_every": "10m"}
    live(world, alerting.start(notify=[route]), 30)
    assert "datahub-freshness ack" in alerting.messages[-1]["text"]

    assert world.run("ack", "shop.main.*").stdout.count("was acknowledged") == 3
    alerting.wait(30)

    assert alerting.kinds_told == ["stale"] * 3 + ["reminder"] * 3


def test_what_was_stale_at_the_first_start_can_be_resolved_too(world, alerting, pager):
    for name in "ab":
        world.table(name, "3d")
    alerting.start(notify=[pager]).wait(3)

    alerting.reload("a", "b")

    assert actions(alerting) == ["trigger", "resolve"]


def test_a_wrong_routing_key_keeps_the_page_and_a_wrong_event_does_not(receiver, pager):
    message, route = Message("1", "stale", "x" * 2_000, data={ALERT_KEY: "k"}), Route(**pager)
    invalid = {"status": "invalid event", "errors": ["'payload.summary' is missing"]}
    receiver.next_answers = [
        PlannedResponse(400, "Invalid routing key"),
        PlannedResponse(400, json.dumps(invalid)),
        PlannedResponse(429),
    ]

    outcomes = [type(send(route, message)) for _ in range(4)]

    assert outcomes == [Deferred, Rejected, Deferred, Delivered]
    assert len(receiver.received[0]["payload"]["summary"]) == 1_024


def test_a_test_page_is_resolved_at_once_and_other_news_pages_nobody(receiver, pager):
    assert send(Route(**pager), Message("1", "scoreboard", "Scores")) == Delivered()
    assert send_test(Route(**pager), "freshness").level == "ok"

    assert [each["event_action"] for each in receiver.received] == ["trigger", "resolve"]


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ({"type": "pagerduty"}, "go together"),
        ({"type": "pagerduty", "routing_key": KEY, "remind_every": "1h"}, "escalates by itself"),
        ({"type": "apprise", "url": "teams"}, "one of Apprise's addresses"),
    ],
)
def test_a_route_that_cannot_work_is_refused(world, route, cause):
    with pytest.raises(ConfigError, match=cause):
        world.monitor(notify=[route])


def test_pagerdutys_own_address_is_the_default():
    route = Route(type="PagerDuty", routing_key=KEY)

    assert route.url == "https://events.pagerduty.com/v2/enqueue"
    assert route.key != Route(type="pagerduty", routing_key=KEY[::-1]).key


def test_apprise_gets_its_messages_through_the_outbox(world, alerting, receiver, caplog):
    caplog.set_level(logging.DEBUG)
    url = receiver.url.replace("http://", "json://")
    receiver.next_answers = [PlannedResponse(503)]
    world.table("t", "29h55m")

    alerting.start(notify=[{"type": "apprise", "url": url}]).wait(20)
    alerting.reload("t")

    assert [(each["type"], each["title"]) for each in alerting.messages] == [
        ("failure", "sqlite:shop.main.t is stale"),
        ("success", "sqlite:shop.main.t is fresh again"),
    ]
    assert "did not take the message" in caplog.text
    ours = [each.getMessage() for each in caplog.records if "urllib3" not in each.name]
    assert not any(url.rpartition("/")[2] in line for line in ours)


@pytest.mark.parametrize(("form", "markup"), [("markdown", "[here](x)"), ("html", "<b>")])
def test_text_stays_text_in_the_form_that_a_service_reads(receiver, form, markup):
    url = f"{receiver.url.replace('http://', 'json://')}?format={form}"

    send(Route(type="apprise", url=url), Message("1", "stale", "title", f"see {markup}"))

    assert receiver.received[0]["message"].startswith("see")
    assert markup not in receiver.received[0]["message"]


def test_text_from_the_catalog_mentions_nobody(receiver):
    route = Route(type="apprise", url=receiver.url.replace("http://", "json://"))

    send(route, Message("1", "stale", "title", "<@123> a@everyone ann@example.com"))

    assert receiver.received[0]["message"] == "<@\u200b123> a@\u200beveryone ann@example.com"


def test_doctor_finds_an_address_that_apprise_does_not_know():
    [result] = check_form(Route(type="apprise", url="carrierpigeon://loft"))

    assert (result.level, "loft" in result.text) == ("problem", False)
