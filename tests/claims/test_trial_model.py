"""The optional model reads further sentences, and decides nothing."""

import json

import pytest
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from datahub_freshness_action.claims.trial import model_reader
from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.language_models import make_model
from datahub_freshness_action.common.model_settings import ModelSettings
from tests.claims.trial_support import Court
from tests.support.receiver import PlannedResponse, Receiver, completion

RULE = "One row per order."
PROSE = "Nobody pays twice alike."
CAPPED = "`amount` never strays past the 5,000 mark."
UNIQUE = {"sentence": 1, "kind": "unique", "columns": ["amount"]}
NOT_NULL = {"sentence": 1, "kind": "not_null", "columns": ["order_id"]}


@pytest.fixture
def scripted(court, monkeypatch):
    def hear(*rules, text=PROSE):
        def answer(_, info):
            return ModelResponse([ToolCallPart(info.output_tools[0].name, {"rules": list(rules)})])

        monkeypatch.setattr(model_reader, "make_model", lambda _: FunctionModel(answer))
        return court.hear(text, model={"name": "scripted:model"})

    return hear


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with Receiver() as server:
        server.answer = completion({"rules": [UNIQUE]})
        server.model = {"name": "openai:small", "base_url": server.url}
        yield server


def test_a_models_reading_supports_with_less_confidence(scripted):
    trial = scripted(UNIQUE)

    assert (trial.verdict, trial.confidence) == ("SUPPORTED", 0.8)
    assert trial.propositions[0].quote == PROSE


def test_a_models_reading_with_counterexamples_blocks_nothing(scripted):
    assert scripted(UNIQUE | {"columns": ["customer_id"]}).verdict == "UNSUPPORTED"


@pytest.mark.parametrize(
    ("text", "rule", "verdict"),
    [
        (CAPPED, UNIQUE | {"kind": "range", "high": 5000}, "SUPPORTED"),
        (CAPPED, UNIQUE | {"kind": "range", "high": 9000}, "UNSUPPORTED"),
        (CAPPED, UNIQUE, "UNSUPPORTED"),
        ("Each `amount` must show up just one time.", UNIQUE, "SUPPORTED"),
        ("`order_id` must never climb past one.", NOT_NULL, "UNSUPPORTED"),
        (
            "`amount` must never dip under 0 or climb past 1.",
            UNIQUE | {"kind": "range", "low": 0},
            "UNSUPPORTED",
        ),
        (
            "Everything here happened in 2019.",
            {"sentence": 1, "kind": "dates", "columns": ["order_date"], "first": "2020-01-01"},
            "UNSUPPORTED",
        ),
        ("Each amount is at most 3 times the median.", UNIQUE, "UNSUPPORTED"),
        ("`amount` cannot exceed `order_id`.", UNIQUE, "UNSUPPORTED"),
    ],
)
def test_a_held_rule_is_released_only_by_a_reading_of_all_of_it(
    scripted, court, text, rule, verdict
):
    assert [each.kind for each in court.hear(text).propositions] == ["unread"]

    assert scripted(rule, text=text).verdict == verdict


@pytest.mark.parametrize(("high", "verdict"), [(1, "UNSUPPORTED"), (9000, "UNVERIFIABLE")])
@pytest.mark.parametrize("text", [PROSE, "ASK THE F\u0130VE STEWARDS."])
def test_a_bound_that_is_not_in_the_sentence_can_only_hold_it(scripted, text, high, verdict):
    assert scripted(UNIQUE | {"kind": "range", "high": high}, text=text).verdict == verdict


def test_a_claim_that_the_rules_support_does_not_wait_for_the_model(claiming, world, server):
    Court(world).table()
    claiming.config["model"], server.answer = server.model, completion({"verdict": "true"})
    claiming.send("orders", f"{RULE} {PROSE}")
    running = claiming.start()

    world.report_write("orders")
    running.settle()

    assert claiming.pipeline().ledger.unfinished() == []


def test_a_models_reading_does_not_use_up_the_ration_of_a_sure_one(court, server):
    def has_room(asked):
        return "amount" not in asked

    judge = court.judge(model=server.model)

    assert (
        court.verdict(f"`status` is unique. {PROSE}", judge=judge, ration=has_room)
        == "CONTRADICTED"
    )


def test_what_a_model_makes_up_is_left_out(scripted):
    trial = scripted(
        UNIQUE | {"sentence": 2},
        UNIQUE | {"columns": ["amount", "1; DROP TABLE orders"]},
        UNIQUE | {"kind": "values", "words": ["zebra-secret"]},
        UNIQUE | {"kind": "built_from", "table": "payments"},
        UNIQUE | {"kind": "range", "low": 1e300},
        UNIQUE | {"kind": "row_count", "low": 0},
        UNIQUE | {"kind": "type", "words": ["money"]},
    )

    assert trial.verdict == "UNVERIFIABLE"


def test_an_answer_outside_the_schema_is_no_answer(scripted):
    assert scripted({"verdict": "SUPPORTED"}).verdict == "UNVERIFIABLE"


def test_a_server_is_sent_only_names_and_unread_sentences_and_only_once(court, server, capsys):
    judge = court.judge(model=server.model)

    trials = [court.hear(f"{RULE} {PROSE}", judge=judge) for _ in range(2)]

    assert [each.kind for each in trials[1].propositions] == ["one_row_per", "unique"]
    [request] = server.requests
    assert json.loads(json.loads(request.body)["messages"][-1]["content"]) == {
        "table": "orders",
        "columns": ["order_id", "customer_id", "status", "amount", "order_date"],
        "column": None,
        "sentences": {"1": PROSE},
    }
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("fault", ["refusal", "silence"])
def test_a_failing_model_fails_no_trial_and_is_left_alone(court, server, caplog, fault):
    server.hang, server.answer = fault == "silence", PlannedResponse(401, "key-secret")
    judge = court.judge(model=server.model | {"timeout": "1s"})

    verdicts = {court.verdict(f"{RULE} {PROSE}", judge=judge) for _ in range(3)}

    assert verdicts == {"SUPPORTED"}
    assert caplog.text.count("The model gave no answer") == 1
    assert "key-secret" not in caplog.text


def test_an_unknown_provider_is_explained():
    with pytest.raises(ConfigError, match="nobody:model cannot be used"):
        make_model(ModelSettings(name="nobody:model"))


@pytest.mark.parametrize("answer", [PlannedResponse(401, ""), completion({"verdict": "true"})])
def test_a_claim_that_only_the_model_reads_does_not_drift_while_it_fails(
    claiming, world, server, answer
):
    Court(world).table()
    claiming.config["model"] = server.model
    claiming.send("orders", PROSE)
    server.answer = answer
    running = claiming.start()

    world.report_write("orders")
    for _ in range(4):
        running.settle()
        world.advance("2m")

    assert [(c["status"], c["verdict"]) for c in claiming.claims()] == [("committed", "SUPPORTED")]
    assert len(server.requests) > 1
