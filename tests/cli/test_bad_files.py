"""A file past a limit gets one line and exit 2, from a process that has little memory."""

import json
import resource
import subprocess
import sys

import pytest
import yaml

from datahub_freshness_action.events.change import Change
from datahub_freshness_action.events.files import recorded_line
from tests.support.processes import Process, batched, start_pipeline


def nested_aliases(first, step, levels=9):
    later = (f"a{n}: &a{n} " + step % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, levels))
    return "\n".join([f"a0: &a0 {first}", *later])


def refusal(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)

    command = [sys.executable, "-m", "datahub_freshness_action", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    assert done.returncode == 2, done.stderr
    [line] = done.stderr.splitlines()
    return line


@pytest.fixture
def huge(tmp_path):
    """Two GiB with no line break, which take no room on disk."""
    with (path := tmp_path / "huge.json").open("wb") as file:
        file.truncate(2 << 30)
    return path


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (nested_aliases("[x]", "[%s]"), "limit of 500,000 keys and values"),
        (nested_aliases("{x: 1}", "{<<: [%s]}"), "limit of 500,000 keys and values"),
        (nested_aliases("x" * 100_000, "[%s]", levels=4), "or 16 MiB"),
        ("name: &a [*a]", "inside its own anchor"),
        ("name: &a {<<: *a}", "inside its own anchor"),
        ("name: " + "[" * 100_000, "limit of 50 levels"),
        ("- " * 100_000, "limit of 50 levels"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(900)),
            "50 levels",
        ),
    ],
    ids=range(8),
)
def test_a_config_past_a_limit(tmp_path, text, problem):
    (path := tmp_path / "pipeline.yml").write_text(text)

    assert problem in refusal("scan", "-c", path)


def test_a_huge_file_of_each_kind(world, huge):
    config = world.config_file()

    assert "limit of 16 MiB" in refusal("status", "-c", huge)
    assert "line 1: longer than the limit of 128 MiB" in refusal("replay", "-c", config, huge)
    assert "limit of 1,024 MiB" in refusal("suggest", "-c", config, "--dbt-manifest", huge)
    assert "limit of 1,024 MiB" in refusal("sandbox", "--no-kafka", "--load", huge)


def test_a_file_that_never_ends():
    assert "limit of 16 MiB" in refusal("scan", "-c", "/dev/zero")


@pytest.mark.parametrize("depth", [700, 100_000])
def test_deeply_nested_json(world, tmp_path, depth):
    (path := tmp_path / "deep.json").write_text("[" * depth + "]" * depth)
    config = world.config_file()

    assert str(path) in refusal("replay", "-c", config, path)
    assert str(path) in refusal("suggest", "-c", config, "--dbt-manifest", path)
    assert str(path) in refusal("sandbox", "--no-kafka", "--load", path)


@pytest.mark.parametrize("is_batched", [True, False])
def test_the_action_refuses_its_own_file_with_a_key_twice_and_nobody_elses(world, is_batched):
    kafka = {"type": "kafka", "config": {"connection": {"bootstrap": "127.0.0.1:1"}}}
    source = batched(kafka) if is_batched else kafka
    text = yaml.safe_dump(world.pipeline(rules=[]) | {"source": source})
    ours, theirs = world.directory / "ours.yml", world.directory / "theirs.yml"
    ours.write_text(text.replace("    rules: []\n", "    rules: []\n" * 2))
    theirs.write_text("name: theirs\nenabled: true\nenabled: false\n")
    arguments = "actions", "-c", theirs, "-c", ours

    with Process("datahub-actions", *arguments, log_path=world.directory / "log") as process:
        assert process.wait() == 2

    first = text.splitlines().index("    rules: []") + 1
    assert f'{ours}: line {first + 1}: the key "rules" is already on line {first}' in process.log
    assert "Traceback" not in process.log


@pytest.fixture
def mixed_recording(world):
    """Two events that matter, with their types as other writers spell them, and three others."""
    job = world.job("copy", inputs=["orders"], outputs=["copy"])
    world.table("copy")
    changes = [
        Change("DATASET", world.table("orders"), "upsert", "status", b"{}"),
        Change("DATA_JOB", job, "UPSERT", "dataJobInputOutput", b"{}"),
        Change("dataset", world.urn("orders"), "UPSERT", "browsePathsV2", b"{}"),
        Change("dataset", "", "UPSERT", "status", b"{}"),
    ]
    other = json.dumps({"event_type": "EntityChangeEvent_v1", "event": {}}).encode()
    (path := world.directory / "events.jsonl").write_bytes(
        b"".join(map(recorded_line, changes)) + other
    )
    return path


PASSED_OVER = (
    "Passed over 3 events of no use to this Action: "
    "1 dataset browsePathsV2, 1 with no entityUrn, 1 EntityChangeEvent_v1."
)


def test_a_replay_takes_any_spelling_of_a_type_and_counts_the_rest(world, mixed_recording):
    output = world.run("replay", mixed_recording).stdout

    assert "Replayed 2 events" in output
    assert PASSED_OVER in output
    assert world.record("orders")["state"] == "FRESH"


def test_the_action_counts_what_it_passes_over_in_a_file(world, mixed_recording):
    source = batched({"type": "file", "config": {"path": str(mixed_recording)}})

    with start_pipeline(world.pipeline() | {"source": source}, world.directory) as process:
        process.wait_for_log(PASSED_OVER)
