"""What is stored of each change of state, and what `slo` makes of it."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.freshness.commands.slo import slo
from datahub_freshness_action.freshness.commands.slo_formats import slo_as_json
from datahub_freshness_action.freshness.decide.spans import Span, Vouched, continued, merged, uptime
from tests.support.processes import eventually

HOUR, DAY = 3_600, 86_400
EXACT = {"rules": [{"match": "*", "grace": "0s"}]}


def report(world, days, by=None, **config):
    monitor = world.monitor(**EXACT | config)
    return json.loads(slo_as_json(slo(monitor, (), Progress(), since=timedelta(days), by=by)))


def figures(entry):
    kinds = ("fresh", "stale", "unknown", "maintenance")
    return *(entry[f"{kind}_seconds"] / HOUR for kind in kinds), entry["outages"]


def an_outage(world, **config):
    """A day fresh, six hours stale, and 18 hours fresh again."""
    world.table("t")
    running = world.start(**EXACT | config).settle()
    for hour in range(1, 49):
        world.advance("1h")
        if hour == 30:
            world.load("t")
        running.settle()
    running.close()


def test_the_action_stores_an_outage_and_slo_reports_it(world, history_url):
    an_outage(world, history_url=history_url)

    [entry] = report(world, 3, history_url=history_url)["datasets"]

    assert (entry["urn"], figures(entry)) == (world.urn("t"), (42, 6, 24, 0, 1))
    assert entry["mean_recovery_seconds"] == 6 * HOUR


@pytest.mark.parametrize(
    ("age", "expected"), [("4h", (20, 0, 220, 0, 0)), ("3d", (0, 48, 192, 0, 1))]
)
def test_time_for_which_no_monitor_vouched_is_unknown(world, age, expected):
    world.table("t", age)
    world.scan(write=True, **EXACT)
    world.advance("10d")
    world.load("t")
    world.scan(write=True, **EXACT)

    assert figures(report(world, 10)["total"]) == expected


def test_a_scan_that_only_reads_and_a_dry_run_store_nothing(world):
    world.table("t")

    world.scan()
    world.scan(write=True, dry_run=True)

    assert not (world.directory / "freshness.history.db").exists()
    assert "The history holds no verdict" in world.run("slo").stdout


def test_maintenance_is_shown_apart_and_is_no_outage(world):
    start = world.now + timedelta(hours=23)
    mute = [{"match": "*.t", "from": start.isoformat(), "for": "8h"}]
    an_outage(world)

    assert figures(report(world, 2, mute=mute)["total"]) == (42, 0, 0, 6, 0)


def test_a_mute_that_has_only_an_end_hides_no_past_outage(world):
    an_outage(world)
    mute = [{"match": "*.t", "until": (world.now + timedelta(hours=1)).isoformat()}]

    assert figures(report(world, 3, mute=mute)["total"]) == (42, 6, 24, 0, 1)


def test_muted_time_with_no_monitor_is_unknown(world):
    world.table("t", "0s")
    world.scan(write=True, **EXACT)
    world.run("mute", "*", "--for", "30d")
    world.advance("10d")

    total = report(world, 10, objective="99%")["total"]

    assert (figures(total), total["objective_met"]) == ((24, 0, 216, 0, 0), None)


def test_a_load_that_came_after_the_due_time_does_not_make_the_gap_fresh(world):
    rules = [{"match": "*", "cadence": "1m", "grace": "0s"}]
    world.table("t", tags=())
    for _ in range(12):
        world.load("t")
        world.scan(write=True, rules=rules)
        world.advance("5m")

    assert report(world, 1, rules=rules)["total"]["fresh_seconds"] == 12 * 60


def test_an_outage_is_as_long_in_a_report_that_begins_in_its_middle(world):
    world.table("up", "3d")
    urn = world.table("t", "3d", upstreams=["up"])
    for day in range(10):
        for name in ["up"] * (day >= 6) + ["t"] * (day == 9):
            world.load(name)
        world.scan(write=True, **EXACT)
        world.advance("23h")

    lengths = [
        each["mean_recovery_seconds"] / HOUR
        for days in (30, 2)
        for each in report(world, days)["datasets"]
        if each["urn"] == urn
    ]

    assert lengths == [207, 207]


@pytest.mark.parametrize("days", [-20_000, -3, -1.5, 30, 500])
def test_a_run_under_a_wrong_clock_destroys_no_history(world, days):
    an_outage(world)
    present = world.now

    for world.now in (present + timedelta(days), present):
        world.scan(write=True, **EXACT)

    assert figures(report(world, 2)["total"]) == (42, 6, 0, 0, 1)


@pytest.mark.parametrize(
    ("days", "objective", "is_met"), [(2, "87%", True), (2, "88%", False), (3, "87%", None)]
)
def test_an_objective_is_met_only_by_time_that_is_known(world, days, objective, is_met):
    an_outage(world)

    assert report(world, days, objective=objective)["total"]["objective_met"] is is_met


def test_an_outage_of_the_history_delays_no_verdict_and_loses_no_change(world, caplog):
    folder = world.directory / "later"
    folder.write_text("A file stands where its folder should be.")
    url = f"sqlite:///{folder}/history.db"
    world.table("t", "3d")

    running = world.start(history_url=url).settle()

    assert world.record("t")["state"] == "STALE"
    eventually(lambda: "Changes of state are not being stored" in caplog.text)
    folder.unlink()
    history = world.monitor(history_url=url).history
    [span] = eventually(lambda: history.spans(world.urn("t"), world.now))
    assert (span.since, span.state, span.role) == (world.now, "STALE", "root_cause")
    running.close()


def test_history_past_the_retention_and_from_a_wrong_clock_goes(world):
    start, urn = world.now, world.table("t", "3d")
    history = world.monitor().history
    for days in (0, 403, 433, 404):
        world.now = start + timedelta(days)
        world.scan(write=True)

    assert [(each.since - start).days for each in history.spans(urn, start)] == [403]


def test_two_teams_of_one_name_are_told_apart(world):
    for name in "ab":
        world.hub.put(f"urn:li:domain:{name}", "domainProperties", {"name": "Analytics"})
        world.hub.put(world.table(name), "domains", {"domains": [f"urn:li:domain:{name}"]})

    report = json.loads(world.run("slo", "--by", "team", "--format", "json").stdout)

    assert [each["name"] for each in report["groups"]] == ["Analytics (a)", "Analytics (b)"]


def test_teams_and_owners_get_their_datasets_and_text_stays_text(world, alerting):
    for name in ("a", "b", "=cmd"):
        world.table(name, "3d" if name == "a" else "0s")
    world.hub.put("urn:li:domain:x", "domainProperties", {"name": '=HYPERLINK("x")\n\x1b'})
    for name in "ab":
        world.hub.put(world.urn(name), "domains", {"domains": ["urn:li:domain:x"]})
    alerting.own("a", "urn:li:corpuser:@data")
    world.now -= timedelta(hours=1)
    world.scan(write=True)

    teams, owners = (
        list(csv.DictReader(io.StringIO(world.run("slo", "--by", by, "--format", "csv").stdout)))
        for by in ("team", "owner")
    )

    assert [(each["name"], each["datasets"], each["outages"]) for each in teams] == [
        ('\'=HYPERLINK("x")\\n\\x1b', "2", "1"),
        ("(no team)", "1", "0"),
    ]
    assert [each["name"] for each in owners] == ["'@data", "(no owner)"]
    assert "\x1b" not in world.run("slo", "--by", "team").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--since", "a month"], "not a length of time"),
        (["--since", "0s"], "no time at all"),
        (["--since", "401d"], "goes back 400 days"),
        (["--objective", "0.99"], "not a percentage"),
        (["nothing.*"], "fits no dataset"),
        (["urn:li:dataset:(urn:li:dataPlatform:sqlite,shop.main.typo,PROD)"], "fits no dataset"),
    ],
)
def test_a_bad_question_gets_its_cause(world, arguments, cause):
    world.table("t")

    result = world.run("slo", *arguments)

    assert (result.exit_code, cause in result.stderr) == (2, True)


START = datetime(2026, 3, 1, tzinfo=UTC)
MINUTES = st.integers(0, 300).map(lambda minutes: timedelta(minutes=minutes))


@given(
    st.lists(st.tuples(MINUTES, MINUTES, st.sampled_from(["FRESH", "STALE", "UNMEASURED"]))),
    st.lists(st.tuples(MINUTES, MINUTES), max_size=3),
)
def test_spans_never_overlap_and_their_times_add_up(writes, mutes):
    spans, now = [], START
    for pause, valid, state in writes:
        now += pause
        vouched = Vouched(Span(now, now + valid, now, state), data_time=START)
        spans[-1:] = continued(spans[-1] if spans else None, vouched)
    muted = list(merged((START + start, START + start + length) for start, length in mutes))

    times = uptime(spans, muted, (START, now))

    assert all(one.until <= other.since for one, other in pairwise(spans))
    assert len({each.since for each in spans}) == len(spans)
    assert min(times.fresh, times.stale, times.unknown, times.maintenance) >= 0
    vouched = sum(valid.total_seconds() + 300 for _, valid, state in writes if state == "FRESH")
    assert times.fresh <= vouched
