"""Muting and acknowledging while the Action runs, reminders, and warnings of late data."""

from datetime import UTC, datetime, timedelta

import pytest

from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.freshness.config import Mute
from datahub_freshness_action.freshness.decide.mutes import muted_until
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore


def goes_stale(world, alerting, name="t", **config):
    """In 20 minutes its case is open."""
    world.table(name, "29h55m")
    return alerting.start(**config)


def test_a_mute_holds_the_message_until_it_ends_and_changes_nothing_else(world, alerting):
    goes_stale(world, alerting)

    result = world.run("mute", "*.t", "--for", "2h", "--reason", "a migration")
    alerting.wait(110)

    assert "Muted 1 dataset" in result.stdout
    assert (alerting.kinds, alerting.states) == ([], [("t", "ACTIVE")])
    assert world.status()["exit_code"] == 1
    alerting.wait(12)
    assert alerting.kinds == ["stale"]


@pytest.mark.parametrize(
    ("muted", "unmuted"),
    [("*.t", "*.t"), ("urn", "shop.main.t"), ("shop.main.t", "sqlite:shop.main.t")],
)
def test_after_unmute_what_is_stale_is_announced_at_once(world, alerting, muted, unmuted):
    goes_stale(world, alerting)
    world.run("mute", world.urn("t") if muted == "urn" else muted, "--for", "9h")
    alerting.wait(80)

    assert "Ended 1 mute" in world.run("unmute", unmuted).stdout
    alerting.wait(1)

    assert alerting.kinds == ["stale"]


def test_a_mute_that_starts_later_does_not_apply_before(world, alerting):
    goes_stale(world, alerting)
    later = (world.now + timedelta(hours=3)).isoformat()

    assert world.run("mute", "*.t", "--for", "2h", "--from", later).exit_code == 0
    alerting.wait(20)

    assert alerting.kinds == ["stale"]


def test_a_mute_is_recorded_with_who_set_it_and_cannot_rewrite_the_past(world):
    world.table("t")
    earlier = (world.now - timedelta(hours=1)).isoformat()

    world.run("mute", "*.t", "--for", "2h", "--from", earlier, "--reason", "upgrade")

    [window] = MuteStore(world.monitor()).windows()
    assert (window.reason, bool(window.by), window.start >= world.now) == ("upgrade", True, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mute", "*.typo", "--for", "2h"], "fits no dataset"),
        (["mute", "*.t", "--for", "2"], "not a length of time"),
        (["mute", "*.t", "--for", "400d"], "within 366 days"),
        (["mute", "*.t", "--for", "2h", "--from", "2020-01-01T00:00Z"], "ended already"),
        (["mute", "*.t", "--for", "2d", "--from", "9999-12-31T00:00Z"], "within 366 days"),
        (["mute", "*.t", "--for", "2h", "--from", "tonight"], "not an instant"),
        (["mute", "*.t", "--for", "2h", "--reason", "x" * 501], "500 characters"),
        (["unmute", "*.t"], "No mute was set"),
        (["ack", "*.t"], "No alert is open"),
    ],
)
def test_a_command_that_can_do_nothing_says_why(world, arguments, cause):
    world.table("t")

    result = world.run(*arguments)

    assert (result.exit_code, cause in " ".join(result.stderr.split())) == (2, True)
    assert MuteStore(world.monitor()).windows() == []


@pytest.mark.parametrize("arguments", [["mute", "*", "--for", "1h"], ["unmute", "*"], ["ack", "*"]])
def test_a_dry_run_changes_nothing(world, arguments):
    world.table("t")

    assert "A dry run changes nothing" in world.run(*arguments, dry_run=True).stderr


def test_mutes_and_acknowledgements_outlast_a_rename(world, alerting, receiver):
    config = {"notify": [{"type": "webhook", "url": receiver.url, "remind_every": "10m"}]}
    world.table("muted", "29h55m")
    world.run("mute", "*.muted", "--for", "9h")
    goes_stale(world, alerting, **config).wait(20)
    world.run("ack", "*.t")
    renamed = config | {"name": "new", "previous_names": ["freshness"]}

    alerting.restart(**renamed).wait(30)

    assert alerting.kinds == ["stale"]
    assert "Ended 1 mute" in world.run("unmute", "*.muted", **renamed).stdout


def test_reminders_follow_a_route_to_its_new_url(world, alerting, receiver, second_receiver):
    route = {"type": "webhook", "remind_every": "10m"}
    goes_stale(world, alerting, notify=[route | {"url": receiver.url}]).wait(20)

    alerting.restart(notify=[route | {"url": second_receiver.url}]).wait(20)

    assert alerting.kinds == ["stale"]
    assert [each["kind"] for each in second_receiver.received] == ["reminder"] * 2


def test_unmute_names_a_wider_mute_that_still_applies(world):
    world.table("t")
    world.run("mute", "shop.*", "--for", "2h")

    assert 'Other mutes still apply: "shop.*"' in world.run("unmute", "*.t").stderr


@pytest.mark.parametrize(
    ("at", "until"),
    [
        ("2026-03-21T22:59", None),
        ("2026-03-21T23:00", "2026-03-22T03:00"),
        ("2026-03-22T03:00", None),
        ("2026-04-04T22:00", "2026-04-05T02:00"),
        ("2026-03-14T23:30", None),
    ],
)
def test_a_window_recurs_by_its_own_zones_clock_from_its_start(world, at, until):
    keys = {"cron": "0 0 * * 0 Europe/Paris", "for": "4h", "from": "2026-03-20T00:00Z"}
    window = Mute.model_validate({"match": "*"} | keys).window

    def utc(text):
        return text and datetime.fromisoformat(text).replace(tzinfo=UTC)

    assert muted_until([window], world.urn("t"), utc(at)) == utc(until)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "never ends"),
        ({"cron": "0 0 * * 0"}, "needs `for`"),
        ({"for": "2h"}, "needs `from`"),
        ({"from": "9999-12-31T00:00Z", "for": "2d"}, "a real date"),
        ({"cron": "sundays", "for": "2h"}, "five fields"),
        ({"from": "2027-01-02T00:00Z", "until": "2027-01-01T00:00Z"}, "later than `from`"),
    ],
)
def test_a_window_that_makes_no_sense_is_refused(world, keys, cause):
    with pytest.raises(ConfigError, match=cause):
        world.monitor(mute=[{"match": "*"} | keys])


def test_reminders_come_until_someone_acknowledges_and_again_after_a_relapse(
    world, alerting, receiver, second_receiver
):
    routes = [
        {"type": "webhook", "url": receiver.url, "remind_every": "30m"},
        {"type": "webhook", "url": second_receiver.url},
    ]
    goes_stale(world, alerting, notify=routes).wait(50)
    alerting.restart(notify=routes).wait(30)
    assert alerting.kinds == ["stale", "reminder", "reminder"]

    assert "was acknowledged by" in world.run("ack", "shop.main.t").stdout
    alerting.wait(65)
    alerting.reload("t")

    assert alerting.kinds[3:] == ["recovered"]
    assert {"label": "Lasted", "value": "2h20m"} in alerting.messages[-1]["facts"]
    assert [each["kind"] for each in second_receiver.received] == ["stale", "recovered"]
    world.advance("31h")
    alerting.wait(45)
    assert alerting.kinds[4:] == ["stale", "reminder"]


def test_a_mute_holds_reminders_too(world, alerting, receiver):
    routes = [{"type": "webhook", "url": receiver.url, "remind_every": "10m"}]
    goes_stale(world, alerting, notify=routes).wait(20)

    world.run("mute", "*.t", "--for", "2h")
    alerting.wait(40)

    assert alerting.kinds == ["stale"]


def test_only_a_route_that_asks_is_warned_once_when_data_turns_late(
    world, alerting, receiver, second_receiver
):
    routes = [
        {"type": "webhook", "url": receiver.url, "warn_when_late": True},
        {"type": "webhook", "url": second_receiver.url},
    ]
    config = {"notify": routes, "rules": [{"match": "*", "warn_after": "20h"}]}
    for name in ("t", "muted"):
        world.table(name, "19h55m")
    world.run("mute", "*.muted", "--for", "2h")

    alerting.start(**config).wait(10)
    world.report_write("t")
    alerting.restart(**config).wait(2)

    assert [each["title"] for each in alerting.messages] == ["sqlite:shop.main.t is late"]
    assert second_receiver.received == []
