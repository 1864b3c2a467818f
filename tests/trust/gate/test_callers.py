"""One gate for many callers, each of whom sees only what its DataHub token may view."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pytest
import requests
from starlette.responses import Response
from starlette.testclient import TestClient

from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common import redaction
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.freshness.measure import turns
from datahub_freshness_action.freshness.measure.on_demand import OnDemandMeasurer
from datahub_freshness_action.runtime.serving import logins
from datahub_freshness_action.sandbox.sandbox import Sandbox
from datahub_freshness_action.trust.decide.gate import Policy
from datahub_freshness_action.trust.mcp.gate import Gate
from tests.support.mcp_proxy import over_http
from tests.support.team_gate import serving, token_of

ANN, BOB = "urn:li:corpuser:ann", "urn:li:corpuser:bob"
COLUMNS = ("order_no", "region", "amount")
LENIENT = Policy("at_risk", "allow", "allow", allow_stale=False, allow_failing=True)


@pytest.fixture
def hub():
    with Sandbox(token="the-gates-token") as sandbox:
        yield sandbox


@pytest.fixture
def gate_for(trusting, hub):
    service = trusting.service()
    with ExitStack() as gates:

        def open_gate(measurer, *visible):
            token = token_of(hub, ANN if visible else BOB, *visible)
            theirs = DataHubSettings(server=hub.url, token=token)
            return gates.enter_context(Gate(service, measurer).for_caller(theirs))

        yield open_gate


@pytest.fixture(params=["stored", "measuring"])
def measurer(request, world):
    return OnDemandMeasurer(world.monitor()) if request.param == "measuring" else None


def watched(monitor, monkeypatch, meanwhile=lambda urns: None):
    """The URNs that are sent to a database."""
    read, measure = [], monitor.databases.measure

    def noting(probes, now):
        read.extend(probes)
        meanwhile(list(probes))
        return measure(probes, now)

    monkeypatch.setattr(monitor.databases, "measure", noting)
    return read


def test_each_caller_sees_and_writes_as_its_own_token(trusting, world, hub):
    orders, secret = trusting.perfect("orders"), trusting.perfect("orders_secret")
    trusting.perfect("third")
    freshness = world.config_file(databases=[world.database | {"daily_budget": 2}])
    path = trusting.config_file(freshness_config=freshness.name, record_refusals=True)
    tokens = token_of(hub, ANN, orders), token_of(hub, BOB)
    refusal = {"urn": orders, "task": "report", "reason": "stale"}
    with (
        serving(path) as (process, url),
        over_http(url, tokens[0]) as ann,
        over_http(url, tokens[1], mode="legacy") as bob,
    ):
        assert bob.ok("is_trustworthy", urn=secret)["allowed"]
        assert ann.ok("is_trustworthy", urn=secret)["status"] == "not_found"
        found = ann.ok("find_datasets", query="orders")
        assert [(each["urn"], each["allowed"]) for each in found["matches"]] == [(orders, True)]
        assert bob.ok("get_freshness", urn=world.urn("third"))["reason"] == "over_budget"

        assert "not recorded" in ann.refused("record_refusal", **refusal)
        token_of(hub, ANN, "urn:li:incident:", privilege="EDIT_ENTITY")
        assert ann.ok("record_refusal", **refusal)["outcome"] == "recorded"

    assert [each.actor for each in hub.changes if each.aspect_name == "incidentInfo"] == [ANN]
    assert not any(token in process.log for token in tokens)


def test_a_request_needs_a_token_and_a_local_name(trusting, hub):
    token = {"Authorization": f"Bearer {token_of(hub, BOB)}"}
    with serving(trusting.config_file()) as (_, url):

        def status(headers):
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            accept = {"Accept": "application/json, text/event-stream"}
            return requests.post(url, json=ping, headers=accept | headers).status_code

        assert [status({}), status({"Authorization": "Bearer expired"})] == [401, 401]
        assert status(token) == 200
        assert status(token | {"Host": "elsewhere.invalid"}) == 421
        assert status(token | {"Origin": "http://elsewhere.invalid"}) == 403


def test_an_empty_host_is_not_taken_for_every_address(trusting):
    result = trusting.run("mcp", "--port", 0, "--host", "")

    assert (result.exit_code, "--host is empty" in result.stderr) == (2, True)


def test_a_hidden_dataset_looks_like_one_that_does_not_exist(gate_for, measurer, trusting, hub):
    orders = trusting.perfect("orders", age="3d")
    secret = trusting.perfect("secret_orders")
    for urn in orders, secret:
        trusting.set_columns(urn, *COLUMNS)
    trusting.measure()
    assert gate_for(measurer).find_alternatives(orders).alternatives

    def answers():
        gate = gate_for(measurer, orders)
        return [
            gate.is_trustworthy(secret, Policy()),
            gate.get_trust_score(secret),
            gate.describe_dataset(secret),
            gate.find_alternatives(secret),
            gate.find_alternatives(orders),
            gate.find_datasets("orders", 1),
            gate.find_datasets("secret orders", 8),
        ]

    while_hidden = answers()
    hub.hard_delete(secret)

    assert while_hidden == answers()


def test_a_hidden_stale_ancestor_is_not_named_and_still_refuses(gate_for, trusting):
    trusting.perfect("secret", age="3d")
    mart = trusting.perfect("mart", age="3d", upstreams=["secret"])
    feed = trusting.perfect("feed", age="3d")
    report = trusting.perfect("report", upstreams=["mart", "feed"], failing=1)
    trusting.dataset("secret_unmeasured", tags=())
    puzzle = trusting.perfect("puzzle", age="3d", upstreams=["secret_unmeasured"])
    only = trusting.perfect("only", upstreams=["secret"])
    trusting.measure()
    gate = gate_for(None, mart, feed, report, puzzle, only)

    ruling, echo = gate.is_trustworthy(report, LENIENT), gate.get_freshness(mart)

    assert [each.code for each in ruling.reasons] == ["stale_upstream"]
    assert (ruling.freshness.causes, ruling.freshness.has_hidden_causes) == ([feed], True)
    assert not re.search(
        "secret|urn:li:assertion", repr([ruling, echo, gate.get_freshness(puzzle)])
    )
    assert not gate.is_trustworthy(only, LENIENT).allowed


def test_a_hidden_ancestor_is_not_measured_and_nothing_passes(
    gate_for, trusting, world, monkeypatch
):
    secret = trusting.perfect("secret", age="3d")
    mart = trusting.perfect("mart", upstreams=["secret"])
    monitor = world.monitor()
    measurer, read = OnDemandMeasurer(monitor), watched(monitor, monkeypatch)

    with pytest.raises(ExplainedError, match="may not view") as error:
        gate_for(measurer, mart).is_trustworthy(mart, LENIENT)

    assert "secret" not in str(error.value)
    assert secret not in read


def test_a_narrow_view_leaves_nothing_behind_for_other_callers(gate_for, trusting, world):
    trusting.perfect("secret", age="3d")
    mart = trusting.perfect("mart", age="1h", upstreams=["secret"])
    measurer = OnDemandMeasurer(world.monitor())
    assert not gate_for(measurer).is_trustworthy(mart, LENIENT).allowed
    assert gate_for(measurer, mart).find_datasets("mart", 8).unreadable == [mart]

    # The cause counts until the first load after the edge was cut, and this one comes before.
    world.load("mart")
    world.set_upstreams("mart")

    assert not gate_for(measurer).is_trustworthy(mart, LENIENT).allowed


def test_the_leaderboard_ranks_only_the_teams_that_the_caller_may_view(gate_for, trusting):
    trusting.perfect("salaries", team="secret")
    trusting.dataset("orders", passing=1, team="sales")
    trusting.audit("--write")

    teams = gate_for(None, trusting.team_urn("sales")).get_team_leaderboard().teams

    assert [(team.name, team.rank) for team in teams] == [("Sales", 1)]


def test_a_slow_database_holds_up_only_its_own_and_keeps_its_interval(
    gate_for, trusting, world, monkeypatch
):
    slow, slow_database = trusting.perfect("orders"), world.database | {"min_interval": "1h"}
    world.path = world.directory / "other.db"
    world.load("orders")
    quick = trusting.perfect(dataset_urn("sqlite", "other.main.orders"), age=None)
    other = slow_database | {"platform_instance": "other", "url": f"sqlite:///{world.path}"}
    monitor, began, may_end = world.monitor(databases=[slow_database, other]), Event(), Event()

    def stall(urns):
        if slow in urns and not began.is_set():
            began.set()
            may_end.wait(30)

    measurer, read = OnDemandMeasurer(monitor), watched(monitor, monkeypatch, stall)
    monkeypatch.setattr(turns, "_LONGEST_WAIT_SECONDS", 0.1)
    with ThreadPoolExecutor() as threads:
        first = threads.submit(gate_for(measurer).get_freshness, slow)
        try:
            assert began.wait(30)
            assert gate_for(measurer).get_freshness(quick).state == "FRESH"
            with pytest.raises(ExplainedError, match="busy"):
                gate_for(measurer).get_freshness(slow)
        finally:
            may_end.set()

    assert first.result().state == gate_for(measurer).get_freshness(slow).state == "FRESH"
    assert read == [slow, quick]


def test_a_login_is_kept_for_a_minute_and_only_for_so_many_callers(hub, world, monkeypatch):
    monkeypatch.setattr(logins, "MOST_CALLERS", 2)
    app = logins.RequireToken(Response(), DataHubSettings(server=hub.url), lambda: world.now)
    first, second, third = (token_of(hub, BOB) for _ in range(3))

    def lookups(*tokens):
        before = hub.requests.total()
        for token in tokens:
            TestClient(app).get("/", headers={"Authorization": f"Bearer {token}"})
        return hub.requests.total() - before

    assert [lookups(first, second, first), lookups(third, first), lookups(first)] == [2, 2, 0]
    world.advance("1m")
    assert lookups(first) == 1


def test_a_token_names_nobody_while_datahub_has_authentication_off(world):
    with Sandbox() as open_hub:
        datahub = DataHubSettings(server=open_hub.url)
        client = TestClient(logins.RequireToken(Response(), datahub, lambda: world.now))

        assert client.get("/", headers={"Authorization": "Bearer anything"}).status_code == 401


def test_only_the_tokens_that_were_used_last_are_kept(monkeypatch):
    monkeypatch.setattr(redaction, "MOST_CALLERS", 2)
    monkeypatch.setattr(redaction, "_callers", {})
    for token in "token-a", "token-b", "token-a", "token-c":
        redaction.register_callers_secret(token)

    assert redaction.scrub("token-a token-b token-c") == "*** token-b ***"


def test_an_ancestor_that_falls_due_while_no_monitor_runs_refuses(gate_for, trusting, world):
    weekly = {"tags": ["weekly_refresh"]}
    trusting.perfect("secret")
    between = trusting.perfect("between", upstreams=["secret"], **weekly)
    mart = trusting.perfect("mart", upstreams=["between"], **weekly)
    trusting.measure()
    whole, narrow = Gate(trusting.service(), None), gate_for(None, between, mart)
    world.advance("2h")
    assert whole.is_trustworthy(mart, Policy()).allowed

    world.advance("32h")

    for gate, name in ((whole, "secret"), (narrow, "data that you may not view")):
        [reason] = gate.is_trustworthy(mart, LENIENT).reasons
        assert (reason.code, reason.text.endswith(f"{name}.")) == ("unmeasured_upstream", True)
    world.load("secret")
    trusting.measure()
    assert whole.is_trustworthy(mart, Policy()).allowed
