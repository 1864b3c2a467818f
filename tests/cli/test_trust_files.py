"""The shared commands given a trust file, and the others given the wrong file."""

import pytest
import yaml
from click.testing import CliRunner

from datahub_freshness_action.cli.main import main
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.events.files import DeadLetters, read_changes
from datahub_freshness_action.sandbox.kafka import KafkaChangeLog
from datahub_freshness_action.trust.decide.block import with_block, without_block
from tests.events.probe import event
from tests.support.processes import kafka_source


def run(command, path, *arguments):
    return CliRunner().invoke(main, [*command.split(), "-c", str(path), *map(str, arguments)])


@pytest.fixture
def dead_letters(tmp_path):
    def save(urn):
        path = tmp_path / "dead.jsonl"
        DeadLetters(path).add(Change(urn.split(":")[2], urn, "UPSERT", ""), "It was refused.")
        return path

    return save


def test_replay_scores_a_dead_letter_and_updates_its_team(trusting, dead_letters):
    trusting.perfect("orders", team="sales")
    trusting.audit("--write")
    letters = dead_letters(trusting.dataset("refunds", failing=4, team="sales"))
    before = trusting.description("sales")

    assert "dry run" in run("replay", trusting.config_file(dry_run=True), letters).output
    assert trusting.terms("refunds") == {}
    assert run("replay", trusting.config_file(), letters).exit_code == 0
    assert trusting.terms("refunds")["tier"] == "at_risk"
    assert trusting.description("sales") != before


def test_replay_writes_no_scorecard_from_part_of_a_team(trusting, dead_letters):
    letters = dead_letters(trusting.perfect("orders", team="sales"))

    assert "Did not update 1 scorecard" in run("replay", trusting.config_file(), letters).output
    assert trusting.terms("orders")["score"] == 80
    assert trusting.description("sales") is None


def test_uninstall_takes_out_trust_and_leaves_the_rest(trusting):
    hub, sales = trusting.hub, trusting.team("sales", description="We sell.")
    orders = trusting.dataset("orders", failing=4, team="sales")
    trusting.perfect("stock", team="depot")
    trusting.measure()
    freshness = hub.get(orders, "globalTags"), hub.get(orders, "structuredProperties")
    trusting.audit("--write", incidents=True)
    [incident] = {each.urn for each in hub.changes if each.entity_type == "incident"}
    trusting.team("sales", description=trusting.description("sales") + "\n\nAsk us.")
    path = trusting.config_file()

    assert "on domains (2)" in run("uninstall", path).output
    assert trusting.terms(sales)
    result = run("uninstall", path, "--yes")

    assert result.exit_code == 0, result.output
    assert (hub.get(orders, "globalTags"), hub.get(orders, "structuredProperties")) == freshness
    assert trusting.terms(sales) == {}
    assert trusting.description("sales") == "We sell.\n\nAsk us."
    assert trusting.description("depot") is None
    assert not hub.exists(incident)
    assert not hub.exists("urn:li:tag:trust_gold")
    assert "The history database" in result.output
    assert trusting.history_path.exists()
    assert "Found nothing" in run("uninstall", path).output


def test_what_people_typed_inside_a_scorecard_outlives_it():
    text = with_block("Before.", "One\nTwo").replace("One\n", "One\nOur note.\n")

    assert without_block(text) == "Before.\n\nOur note."


def test_record_saves_what_bears_on_trust(trusting, tmp_path):
    path, output = tmp_path / "listening.yml", tmp_path / "events.jsonl"
    with KafkaChangeLog() as log:
        for aspect in ("operation", "editableDatasetProperties"):
            log.publish(event("a", aspect, b"{}"), timeseries=False)
        log.flush()
        path.write_text(yaml.safe_dump(trusting.pipeline() | {"source": kafka_source(log)}))
        run("record", path, output, "--from-beginning", "--limit", "1", "--for", "30s")

    assert [change.aspect_name for change in read_changes(output)] == ["editableDatasetProperties"]


def test_doctor_passes_a_working_pipeline(trusting):
    trusting.perfect("orders", team="sales")
    trusting.audit("--write")
    result = run("doctor", trusting.config_file(freshness_config=trusting.world.config_file().name))

    assert result.exit_code == 0, result.output
    for subject in ("server", "token", "writing", "vocabulary", "history", "freshness_config"):
        assert f"ok       {subject}:" in result.output


def test_doctor_finds_a_broken_history_freshness_file_and_route(trusting):
    trusting.history_path.write_text("not a database" * 20)
    route = {"type": "webhook", "url": trusting.hub.url, "domains": ["nobody"]}
    result = run("doctor", trusting.config_file(freshness_config="missing.yml", notify=[route]))

    assert result.exit_code == 2
    for subject in ("history", "freshness_config", "notify[0]"):
        assert f"problem  {subject}" in result.output


def test_doctor_warns_of_dead_letters_that_cannot_be_written(trusting, tmp_path):
    (tmp_path / "file").touch()

    free, blocked = (
        run("doctor", trusting.config_file(dead_letter_path=str(tmp_path / folder / "dead"))).output
        for folder in ("new", "file")
    )

    assert "dead letters" not in free
    assert "warning  dead letters:" in blocked


@pytest.mark.parametrize("command", ["scan", "status", "explain orders", "suggest"])
def test_a_freshness_command_asks_for_the_freshness_file(trusting, command):
    result = run(command, trusting.config_file())

    assert result.exit_code == 2
    assert "needs the freshness pipeline's file" in result.stderr


def test_status_refuses_a_trust_file_whose_secrets_are_not_set(trusting):
    path = trusting.config_file(notify=[{"type": "webhook", "url": "${NEVER_SET}"}])

    assert "needs the freshness pipeline's file" in run("status", path).stderr


@pytest.mark.parametrize("command", ["audit", "explain orders", "model", "announce"])
def test_a_trust_command_asks_for_the_trust_file(world, command):
    result = run(f"trust {command}", world.config_file())

    assert result.exit_code == 2
    assert "needs the trust pipeline's file" in result.stderr
