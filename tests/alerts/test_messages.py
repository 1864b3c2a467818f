"""Who hears what, and when."""

from datetime import timedelta

from datahub_freshness_action.common.times import format_instant


def test_the_first_run_on_an_old_catalog_sends_one_digest(world, alerting):
    for number in range(300):
        world.table(f"old_{number}", "3d")
    world.table("echo", "3d", upstreams=["old_7"])

    alerting.start().wait(3)
    alerting.start().wait(3)

    [digest] = alerting.messages
    assert (digest["kind"], digest["data"]["count"]) == ("digest", 300)
    assert digest["data"]["messages"][0]["cause"] == world.urn("old_7")
    assert len(alerting.incidents) == 300


def test_a_later_break_gets_a_message_of_its_own(world, alerting):
    for name, age in {"a": "3d", "b": "3d", "c": "29h", "d": "29h10m"}.items():
        world.table(name, age)

    alerting.start().wait(75)
    alerting.reload("a")

    assert alerting.kinds == ["digest", "stale", "stale", "recovered"]


def test_a_restart_before_the_digest_loses_nothing(world, alerting):
    world.table("a", "3d")
    world.table("b", "3d")
    running = alerting.start().running
    world.advance("1m")
    running.turn()
    assert (len(alerting.incidents), alerting.messages) == (2, [])

    alerting.start().wait(2)

    assert alerting.kinds == ["digest"]


def test_a_digest_does_not_wait_for_a_time_that_a_wrong_clock_gave(world, alerting):
    for name in "ab":
        world.table(name, "3d")
    began = world.now
    world.advance("30d")
    running = alerting.start().running
    world.advance("1m")
    running.turn()
    assert (len(alerting.incidents), alerting.messages) == (2, [])

    world.now = began
    alerting.wait(1)

    assert alerting.kinds == ["digest"]


def test_many_breaks_at_once_do_not_bury_a_channel(world, alerting):
    names = [f"t{number}" for number in range(11)]
    for name in names:
        world.table(name, "29h59m")

    alerting.start().wait(15)
    alerting.reload(*names)

    assert [each["title"] for each in alerting.messages] == [
        "Freshness: 11 things to fix in sqlite:shop.main",
        "Freshness: 11 things have recovered",
    ]


def test_a_scan_takes_its_own_second_reading_and_a_second_scan_moves_nothing(world, alerting):
    for name, age in {"a": "3d", "b": "3d", "slightly_late": "30h5m"}.items():
        world.table(name, age)

    world.scan(write=True, **alerting.config)
    writes = world.hub.requests["ingest"]
    world.scan(write=True, **alerting.config)

    assert (alerting.states, alerting.kinds) == ([("a", "ACTIVE"), ("b", "ACTIVE")], ["digest"])
    assert world.hub.requests["ingest"] == writes
    world.advance("5m")
    world.scan(write=True, **alerting.config)
    assert alerting.kinds == ["digest", "stale"]


def test_a_database_that_cannot_be_read_is_one_message_and_no_incident(world, alerting):
    for name in "abc":
        world.table(name, "29h59m")
    alerting.start()

    elsewhere = world.path.rename(world.path.with_suffix(".away"))
    alerting.wait(30)
    assert [each["title"] for each in alerting.messages] == [
        "The database sqlite:shop.main cannot be read"
    ]
    elsewhere.rename(world.path)
    alerting.reload(*"abc")

    assert (alerting.states, alerting.kinds) == ([], ["database_unreadable", "database_recovered"])


def test_a_muted_dataset_is_announced_when_the_mute_ends(world, alerting):
    world.table("orders", "29h59m")
    until = format_instant(world.now + timedelta(minutes=47))

    alerting.start(mute=[{"match": "*.orders", "until": until}]).wait(46)
    assert (alerting.states, alerting.messages) == ([("orders", "ACTIVE")], [])
    alerting.wait(1)

    assert alerting.kinds == ["stale"]


def test_a_recovery_is_not_announced_to_those_who_never_heard_of_the_break(world, alerting):
    world.table("orders", "29h59m")
    alerting.start(mute=[{"match": "*.orders", "until": "2999-01-01T00:00Z"}]).wait(15)

    alerting.reload("orders")

    assert (alerting.states, alerting.messages) == ([("orders", "RESOLVED")], [])


def test_a_route_hears_only_of_its_owners_datasets(world, alerting, receiver):
    world.table("ours", "29h59m")
    world.table("theirs", "29h59m")
    alerting.own("ours", "urn:li:corpGroup:payments")

    alerting.start(notify=[{"type": "webhook", "url": receiver.url, "owners": "payments"}]).wait(15)

    assert [each["data"]["urn"] for each in alerting.messages] == [world.urn("ours")]
