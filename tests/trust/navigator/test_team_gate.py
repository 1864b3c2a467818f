"""`trust navigate --gate`: the Navigator as one of the callers of a team's gate."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from click.testing import CliRunner

from datahub_freshness_action.cli.main import main
from datahub_freshness_action.sandbox.sandbox import Sandbox
from tests.support.receiver import PlannedResponse, completion
from tests.support.team_gate import serving, token_of

ANN = "urn:li:corpuser:ann"


@pytest.fixture
def hub():
    with Sandbox(token="the-gates-token") as sandbox:
        yield sandbox


@pytest.fixture
def navigate(trusting, receiver, tmp_path):
    def run(url, token, output_format="json"):
        pipeline = trusting.pipeline(model={"name": "openai:small", "base_url": receiver.url})
        pipeline["datahub"]["token"] = token
        path = tmp_path / "caller.yml"
        path.write_text(yaml.safe_dump(pipeline))
        command = ["trust", "navigate", "-c", str(path), "orders", "--gate", url]
        return CliRunner().invoke(main, [*command, "--format", output_format])

    return run


def test_it_finds_only_what_its_token_may_view(navigate, trusting, hub, receiver):
    orders, secret = trusting.perfect("orders"), trusting.perfect("orders_secret")
    trusting.measure()
    replies = [{"action": "search", "query": "orders"}, {"urn": secret}, {"urn": orders}]
    receiver.next_answers = [*map(completion, replies)]

    with serving(trusting.config_file()) as (_, url):
        result = navigate(url, token_of(hub, ANN, orders))

    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["urn"]) == (0, orders)
    assert [each["urn"] for each in answer["steps"][0]["candidates"]] == [orders]
    assert answer["rejected"][0]["reasons"][0]["code"] == "not_found"


def test_a_table_that_the_gate_cannot_judge_is_named(navigate, trusting, hub, receiver):
    orders = trusting.perfect("orders")
    trusting.set_siblings("orders", trusting.perfect("secret"))
    receiver.next_answers = [*map(completion, [{"query": "orders"}, {"urn": None}])]

    with serving(trusting.config_file()) as (_, url):
        result = navigate(url, token_of(hub, ANN, orders), "text")

    assert (result.exit_code, "secret" in result.stdout) == (1, False)
    assert "could not judge sqlite:shop.main.orders." in result.stdout


def test_the_search_goes_on_past_a_table_that_cannot_be_judged(navigate, trusting, hub, receiver):
    orders, copy = trusting.perfect("orders"), trusting.perfect("orders_copy")
    trusting.set_siblings("orders", trusting.perfect("secret"))
    trusting.measure()
    receiver.next_answers = [
        *map(completion, [{"query": "orders"}, {"urn": orders}, {"urn": copy}])
    ]

    with serving(trusting.config_file()) as (_, url):
        result = navigate(url, token_of(hub, ANN, orders, copy))

    assert (result.exit_code, json.loads(result.stdout)["urn"]) == (0, copy)


def test_a_gate_that_cannot_be_used_is_a_clear_error(navigate, trusting, hub, receiver):
    token = token_of(hub, ANN)
    with serving(trusting.config_file()) as (_, url):
        results = [navigate(url, "expired"), navigate(url.removesuffix("/mcp"), token)]
    results += [navigate(url, token), navigate("gate:8766", token), navigate(url, None)]

    assert ([each.exit_code for each in results], receiver.requests) == ([2] * 5, [])
    causes = ["answered 401", "ends in /mcp", "is running", "--gate is its URL", "needs your"]
    for result, cause in zip(results, causes, strict=True):
        assert cause in result.stderr
        assert token not in result.stderr


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (PlannedResponse(503, "{}"), "may be down"),
        (PlannedResponse(200, "ok", {"Content-Type": "application/json"}), "ends in /mcp"),
    ],
)
def test_an_answer_that_is_not_the_gates_is_one_line(navigate, receiver, caplog, answer, advice):
    receiver.answer = answer

    result = navigate(receiver.url, "a-token")

    assert (result.exit_code, caplog.text) == (2, "")
    assert advice in result.stderr


def test_a_gate_that_stops_during_a_search_is_a_clear_error(navigate, trusting, hub, receiver):
    receiver.hang, receiver.answer = True, completion({"query": "orders"})

    with ThreadPoolExecutor() as pool:
        with serving(trusting.config_file()) as (gate, url):
            search = pool.submit(navigate, url, token_of(hub, ANN))
            gate.wait_until(lambda: receiver.requests)
        receiver.hang = False

    assert search.result().exit_code == 2
    assert "The gate did not reply" in search.result().stderr
