"""`doctor`, `setup`, `record`, `replay` and `uninstall`, given a claims file."""

import sys

import pytest
import yaml
from click.testing import CliRunner

from datahub_freshness_action.claims.vocabulary import VOCABULARY
from datahub_freshness_action.cli.main import main
from datahub_freshness_action.events.files import read_changes, recorded_line
from datahub_freshness_action.sandbox.kafka import KafkaChangeLog
from tests.events.probe import event
from tests.support.claims import AGENT, FALSE, PROSE, TRUE
from tests.support.processes import kafka_source

UPSTREAM = {"command": [sys.executable], "env": {"TOOLS_IS_MUTATION_ENABLED": "true"}}


def run(command, path, *arguments):
    return CliRunner().invoke(main, [command, "-c", str(path), *map(str, arguments)])


@pytest.fixture
def orders(claiming):
    return claiming.table("orders")


def test_doctor_passes_a_working_pipeline_and_changes_nothing(claiming, world, hub, orders):
    claiming.send("orders", TRUE)
    world.database["daily_budget"] = 100
    world.config_file()
    words = {
        "finalized": "status is one of completed, returned",
        "key": "Never null. Unique.",
        "shipped": "shipped_at is not null when status is completed",
    }
    hub.changes.clear()

    result = run(
        "doctor", claiming.config_file(upstream=UPSTREAM, words=words, model={"name": "openai:any"})
    )

    assert (result.exit_code, hub.changes) == (0, []), result.output
    for subject in (
        "reverts",
        "budget",
        "ledger",
        "freshness_config",
        "agents",
        "upstream",
        "model",
        "words",
    ):
        assert f"ok       {subject}:" in result.output


@pytest.mark.parametrize(
    ("config", "line"),
    [
        ({}, "warning  ledger: It holds no claim"),
        ({"freshness_config": None}, "warning  freshness_config: It is not set"),
        ({"freshness_config": "missing.yml"}, "missing.yml"),
        ({"agents": []}, "warning  agents: It is not set"),
        ({"agents": ["docbot*"]}, 'problem  agents: "docbot*" can match no actor'),
        (
            {"agents": ["urn:li:corpuser:*"]},
            "warning  agents: It matches urn:li:corpuser:__datahub",
        ),
        ({"upstream": {"command": ["no-such-server"]}}, "problem  upstream: There is no program"),
        ({"upstream": {"command": [sys.executable]}}, "warning  upstream: Agents get no tool"),
        ({"words": {"done": "id is unique. Finance likes it."}}, 'cannot read "Finance likes it."'),
        ({"words": {"done": ""}}, 'problem  words: Under "done"'),
    ],
)
def test_doctor_names_each_mistake(claiming, orders, config, line):
    result = run("doctor", claiming.config_file(**config))

    assert line in result.output
    assert result.exit_code == (0 if line.startswith("warning") else 2)
    assert not (claiming.world.directory / "ledger.db").exists()


def test_doctor_finds_a_broken_ledger(claiming, world):
    (world.directory / "ledger.db").write_text("not a database" * 20)

    assert "problem  ledger:" in run("doctor", claiming.config_file()).output


@pytest.mark.parametrize(
    ("module", "config", "extra"),
    [("mcp", {"upstream": UPSTREAM}, "mcp"), ("pydantic_ai", {"model": {"name": "a:b"}}, "model")],
)
def test_doctor_asks_for_an_extra_only_where_it_is_needed(
    claiming, monkeypatch, module, config, extra
):
    monkeypatch.setitem(sys.modules, module, None)

    assert f"pip install '.[{extra}]'" in run("doctor", claiming.config_file(**config)).output
    assert run("doctor", claiming.config_file()).exit_code == 0


def test_setup_defines_the_terms(claiming, hub):
    terms = [*VOCABULARY.tags.values(), *VOCABULARY.properties.values()]

    assert run("setup", claiming.config_file()).exit_code == 0
    assert all(hub.exists(each.urn) for each in terms)


def test_record_saves_what_bears_on_claims(claiming, tmp_path):
    path, output = tmp_path / "listening.yml", tmp_path / "events.jsonl"
    with KafkaChangeLog() as log:
        for aspect in ("testResults", "editableSchemaMetadata"):
            log.publish(event("a", aspect, b"{}"), timeseries=False)
        log.flush()
        path.write_text(yaml.safe_dump(claiming.document() | {"source": kafka_source(log)}))
        run("record", path, output, "--from-beginning", "--limit", "1", "--for", "30s")

    assert [change.aspect_name for change in read_changes(output)] == ["editableSchemaMetadata"]


def test_replay_reverts_a_false_write_once(claiming, hub, orders, tmp_path):
    claiming.write("orders", PROSE)
    claiming.write("orders", FALSE, AGENT)
    events = tmp_path / "events.jsonl"
    events.write_bytes(b"".join(map(recorded_line, hub.changes)))

    for _ in range(2):
        result = run("replay", claiming.config_file(), events)

        assert result.exit_code == 0, result.output
        assert claiming.value("orders") == PROSE
        assert [each["status"] for each in claiming.claims()] == ["reverted"]


@pytest.mark.parametrize("between", [",", ", ", " ", "; "])
def test_one_variable_can_name_several_agents(claiming, orders, between):
    running = claiming.start(agents=[f"urn:li:corpuser:etlbot{between}{AGENT}"])

    claiming.write("orders", FALSE, "urn:li:corpuser:etlbot")
    claiming.write(("orders", "status"), FALSE, AGENT)
    running.settle()

    assert [each["status"] for each in claiming.claims()] == ["reverted", "reverted"]


def test_rows_are_read_without_the_secrets_of_the_monitors_routes(claiming, world, orders):
    world.config_file(notify=[{"type": "slack", "url": "${NEVER_SET}"}], history_url="${NEVER_SET}")

    [claim] = claiming.json("check", orders, "--text", TRUE)["claims"]

    assert claim["verdict"] == "SUPPORTED"


def test_uninstall_leaves_what_agents_wrote_and_the_ledger(claiming, world, hub, orders):
    running = claiming.start()
    claiming.send("orders", TRUE)
    claiming.write(("orders", "status"), FALSE, AGENT)
    running.settle()
    [incident], path, ledger = (
        world.active_incidents("orders"),
        claiming.config_file(),
        claiming.claims(),
    )

    assert "Records on datasets (1)" in run("uninstall", path).output
    assert claiming.attested("orders")[0] == {"claims_verified"}
    result = run("uninstall", path, "--yes")

    assert result.exit_code == 0, result.output
    assert claiming.attested("orders") == (set(), {})
    assert not hub.exists(incident)
    assert not hub.exists("urn:li:tag:claims_verified")
    assert (claiming.value("orders"), world.tags("orders")) == (TRUE, {"daily_refresh"})
    assert claiming.claims() == ledger
    assert "The ledger" in result.output
    assert "Found nothing" in run("uninstall", path).output
