"""One incident and one message for each cause, and one more when it recovers."""

import re

import pytest

from tests.support.world import STAMP

TEAM = "urn:li:corpGroup:ingest-team"


@pytest.fixture
def chain(world, alerting):
    """Three daily tables that fall due in a minute."""
    world.table("raw", "29h59m")
    world.table("staging", "29h59m", upstreams=["raw"])
    world.table("mart", "29h59m", upstreams=["staging"])
    alerting.own("raw", TEAM)
    return alerting


def test_nothing_is_raised_or_sent_until_it_is_turned_on(world, alerting):
    world.table("orders", "3d")

    alerting.start(incidents=False, notify=[]).wait(15)

    written = {each.urn for each in world.hub.changes}
    assert not [urn for urn in written if re.search("incident|assertion|-case-|-outbox-", urn)]


def test_a_dry_run_raises_and_sends_nothing(world, alerting):
    world.table("orders", "3d")

    alerting.start(dry_run=True).wait(15)

    assert (world.hub.requests["ingest"], alerting.messages) == (0, [])


def test_a_cause_gets_one_incident_and_one_message_and_one_of_each_on_recovery(world, chain):
    chart, dashboard = "urn:li:chart:(looker,sales)", "urn:li:dashboard:(looker,board)"
    visual = {"description": "", "lastModified": {"created": STAMP, "lastModified": STAMP}}
    inputs = [{"string": world.urn("mart")}]
    world.hub.put(chart, "chartInfo", visual | {"title": "Sales", "inputs": inputs})
    world.hub.put(dashboard, "dashboardInfo", visual | {"title": "Board", "charts": [chart]})

    chain.start().wait(10)
    assert (chain.states, chain.messages) == ([], [])
    chain.wait(60)

    [incident], [message] = chain.incidents.values(), chain.messages
    assert chain.states == [("raw", "ACTIVE")]
    assert [each["actor"] for each in incident["assignees"]] == [TEAM]
    for affected in ("staging", "mart", "[Board]", "[Sales]"):
        assert affected in incident["description"]
    assert message["title"] == "sqlite:shop.main.raw is stale"
    data = message["data"]
    assert (data["declared"], data["gap_seconds"]) == (
        "every 1d, grace 6h (tag daily_refresh)",
        108_600,
    )
    assert (data["affected_datasets"], data["affected_dashboards"]) == (2, 1)
    assert data["owners"] == [TEAM]

    chain.reload("raw", "staging", "mart")
    chain.wait(15)
    assert (chain.states, chain.kinds) == ([("raw", "RESOLVED")], ["stale", "recovered"])


def test_a_load_a_few_minutes_late_wakes_nobody(chain):
    chain.start().wait(8)

    chain.reload("raw", "staging", "mart")
    chain.wait(15)

    assert (chain.states, chain.messages) == ([], [])


def test_even_with_no_wait_one_reading_is_not_enough(world, chain):
    chain.start(alert_after=0).wait(1)
    assert world.record("raw")["state"] == "STALE"
    assert chain.states == []

    world.advance("1s")
    chain.wait(0)

    assert chain.states == [("raw", "ACTIVE")]


def test_the_default_wait_is_a_tenth_of_the_cadence(world, alerting):
    world.table("orders", "74m", tags=["hourly_refresh"])

    alerting.start(alert_after=None).wait(6)
    assert alerting.states == []
    alerting.wait(1)

    assert alerting.states == [("orders", "ACTIVE")]


def test_echoes_get_time_to_catch_up_with_a_cause_that_has_recovered(chain):
    chain.start().wait(30)

    chain.reload("raw")
    chain.wait(5)
    chain.start().wait(3)
    assert chain.kinds == ["stale", "recovered"]
    chain.wait(3)

    assert chain.states == [("raw", "RESOLVED"), ("staging", "ACTIVE")]


def test_wiped_tags_restarts_and_scans_say_nothing_again(world, chain):
    chain.start().wait(15)

    world.set_tags("raw", "daily_refresh")
    world.hub.put(world.urn("raw"), "structuredProperties", {"properties": []})
    chain.wait(15)
    chain.start().wait(15)
    writes = world.hub.requests["ingest"]
    world.scan(write=True, **chain.config)

    assert (chain.states, chain.kinds) == ([("raw", "ACTIVE")], ["stale"])
    assert world.hub.requests["ingest"] == writes


def test_a_relapse_opens_a_new_incident(world, chain):
    chain.start().wait(15)
    chain.reload("raw", "staging", "mart")

    world.advance("30h")
    chain.wait(15)

    assert chain.states == [("raw", "RESOLVED"), ("raw", "ACTIVE")]
    assert chain.kinds == ["stale", "recovered", "stale"]
    assert len({message["id"] for message in chain.messages}) == 3


def test_turning_unmeasured_resolves_nothing_and_its_echoes_raise_nothing(world, chain):
    chain.start().wait(15)

    world.set_tags("raw")
    chain.wait(30)

    assert world.record("staging")["role"] == "echo"
    assert (chain.states, chain.kinds) == ([("raw", "ACTIVE")], ["stale"])


def test_datasets_that_wait_on_one_unmeasured_upstream_share_an_incident(world, alerting):
    world.table("feed", tags=())
    for name in "ab":
        world.table(name, "29h59m", upstreams=["feed"])
    alerting.own("feed", TEAM)
    alerting.start().wait(15)
    assert alerting.states == [("a", "b", "ACTIVE")]
    assert "waits on sqlite:shop.main.feed" in alerting.messages[0]["title"]
    assert alerting.messages[0]["data"]["owners"] == [TEAM]

    alerting.reload("a")
    assert alerting.kinds == ["stale"]
    alerting.reload("b")

    assert (alerting.states, alerting.kinds) == ([("a", "b", "RESOLVED")], ["stale", "recovered"])


@pytest.mark.parametrize("wipe", ["set_tags", "set_upstreams"])
def test_a_dataset_leaves_a_shared_case_only_after_the_wait(world, alerting, wipe):
    world.table("feed", tags=())
    world.table("a", "3d", upstreams=["feed"])
    alerting.start().wait(15)

    for _ in range(2):
        getattr(world, wipe)("a")
        alerting.wait(8)
        world.set_tags("a", "daily_refresh")
        world.set_upstreams("a", "feed")
        alerting.wait(15)
    assert (alerting.states, alerting.kinds) == ([("a", "ACTIVE")], ["stale"])

    getattr(world, wipe)("a")
    alerting.wait(12)
    assert alerting.states == [("a", "RESOLVED"), ("a", "ACTIVE")]


def test_a_scan_during_a_wipe_keeps_a_shared_case(world, alerting):
    world.table("feed", tags=())
    world.table("a", "3d", upstreams=["feed"])
    for upstreams in (["feed"], ["feed"], []):
        world.advance("15m")
        world.set_upstreams("a", *upstreams)
        world.scan(write=True, **alerting.config)

    assert alerting.states == [("a", "ACTIVE")]


def test_a_pipeline_keeps_its_cases_when_another_takes_up_its_upstream(world, alerting):
    world.table("raw")
    world.table("mart", upstreams=["raw"])
    alerting.start(name="marts", include=["*.mart"])
    world.path.rename(world.path.with_suffix(".away"))

    for _ in range(2):
        world.report_write("mart")
        alerting.wait(15)
        world.scan(write=True, name="loads", include=["*.raw"])

    assert alerting.kinds == ["database_unreadable"]


@pytest.mark.parametrize("upstreams", [[], ["feed"]])
def test_a_load_that_is_seen_while_the_cadence_is_wiped_is_a_recovery(world, alerting, upstreams):
    world.table("feed", tags=())
    world.table("a", "3d", upstreams=upstreams)
    alerting.start().wait(15)

    world.load("a")
    world.set_tags("a")
    alerting.wait(1)

    assert (alerting.states, alerting.kinds) == ([("a", "RESOLVED")], ["stale", "recovered"])
    assert alerting.messages[1]["data"]["urn"] == world.urn("a")


def test_an_incident_folds_into_its_causes_once_that_is_open(world, alerting):
    world.table("raw", "29h30m")
    world.table("staging", "29h59m")
    alerting.start().wait(15)
    assert alerting.states == [("staging", "ACTIVE")]

    world.set_upstreams("staging", "raw")
    alerting.wait(20)
    assert world.record("staging")["role"] == "echo"
    assert alerting.states == [("staging", "ACTIVE")]
    alerting.wait(6)

    assert alerting.states == [("staging", "RESOLVED"), ("raw", "ACTIVE")]
    assert alerting.kinds == ["stale", "stale"]


def test_a_cause_that_is_out_of_scope_is_named_by_its_echoes(chain):
    chain.start(exclude=["*.raw"]).wait(15)

    assert chain.states == [("mart", "staging", "ACTIVE")]
    assert chain.messages[0]["title"].startswith("Stale data waits on sqlite:shop.main.raw, ")


def test_what_people_change_on_an_incident_is_kept(world, chain):
    chain.start().wait(15)
    [(urn, info)] = chain.incidents.items()
    theirs = {"priority": 0, "assignees": [], "title": "Vendor outage"}
    world.hub.before(
        "ingest",
        lambda: world.hub.before(
            "ingest", lambda: world.hub.put(urn, "incidentInfo", info | theirs)
        ),
    )

    chain.reload("raw", "staging", "mart")

    assert chain.states == [("raw", "RESOLVED")]
    assert chain.incidents[urn] | theirs == chain.incidents[urn]


@pytest.mark.parametrize("by_hand", ["resolved", "deleted"])
def test_an_incident_that_a_person_has_ended_stays_ended(world, chain, by_hand):
    chain.start().wait(15)
    [(urn, info)] = chain.incidents.items()
    status = {"state": "RESOLVED", "message": "Known.", "lastUpdated": STAMP}
    if by_hand == "resolved":
        world.hub.put(urn, "incidentInfo", info | {"status": status})
    else:
        world.hub.hard_delete(urn)

    chain.start().wait(70)
    chain.reload("raw", "staging", "mart")

    expected = [status] if by_hand == "resolved" else []
    assert [each["status"] for each in chain.incidents.values()] == expected


def test_a_case_stays_open_while_its_dataset_passes_between_pipelines(world, alerting):
    world.table("orders", "29h59m")
    alerting.start().wait(15)

    world.advance("30d")
    world.scan(write=True, name="successor")
    alerting.start()

    assert (alerting.states, alerting.kinds) == ([("orders", "ACTIVE")], ["stale"])
    alerting.wait(5)
    alerting.reload("orders")
    assert (alerting.states, alerting.kinds) == ([("orders", "RESOLVED")], ["stale", "recovered"])


def test_a_refused_incident_blocks_no_message_and_is_tried_again(world, chain):
    chain.start().wait(15)
    [urn] = chain.incidents
    world.hub.faults.refused[urn] = 403

    chain.reload("raw", "staging", "mart")
    assert (chain.states, chain.kinds) == ([("raw", "ACTIVE")], ["stale", "recovered"])
    assert chain.running.dead_letters.count == 1
    world.hub.faults.clear()
    chain.wait(2)

    assert (chain.states, chain.kinds) == ([("raw", "RESOLVED")], ["stale", "recovered"])


def test_a_name_stays_text_in_an_incident(world, alerting):
    world.table("raw", "3d")
    world.table("<script>[x](y) *a*\x1b", "3d", upstreams=["raw"])

    world.scan(write=True, **alerting.config)

    [incident] = alerting.incidents.values()
    assert r"&lt;script&gt;\[x\](y) \*a\*\\x1b" in incident["description"]
