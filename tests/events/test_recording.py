"""Files of events: reading them, adding dead letters, and replaying them."""

import json
from codecs import BOM_UTF8
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from datahub_actions.event.event_envelope import EventEnvelope
from hypothesis import given
from hypothesis import strategies as st

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.redaction import register_secret
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.events.envelopes import change_from_event, changes_in
from datahub_freshness_action.events.files import (
    DeadLetters,
    PassedOver,
    read_changes,
    recorded_line,
)
from datahub_freshness_action.events.transports.file import FileTransport
from tests.events.probe import urn

CHANGE = Change("dataset", urn("größe"), "UPSERT", "status", '{"a": "表\u2028"}'.encode(), b"{}")
LINE = recorded_line(CHANGE)
ACTOR = "urn:li:corpuser:ada"
MILLIS, TIME = 1_772_438_400_123, datetime(2026, 3, 2, 8, 0, 0, 123_000, tzinfo=UTC)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.jsonl"


@pytest.mark.parametrize(
    ("aspect", "kept", "private"),
    [
        ("datasetProfile", {"timestampMillis": 1}, {"fieldProfiles": [{"min": "secret"}]}),
        (
            "upstreamLineage",
            {"upstreams": [{"dataset": urn("t")}]},
            {"fineGrainedLineages": [{"transformOperation": "secret"}]},
        ),
        (
            "assertionInfo",
            {"sqlAssertion": {"entity": urn("t")}, "customProperties": {"dbt_unique_id": "a"}},
            {"sqlAssertion": {"entity": urn("t"), "statement": "secret"}},
        ),
        ("domainProperties", {"name": "Sales"}, {"customProperties": {"url": "secret"}}),
        ("operation", {"operationType": "INSERT"}, {"customProperties": {"key": "secret"}}),
        ("datasetProperties", {"description": "Sales"}, {"customProperties": {"url": "secret"}}),
        ("assertionRunEvent", {"asserteeUrn": urn("t")}, {"result": {"nativeResults": "secret"}}),
    ],
)
def test_a_saved_event_holds_no_cell_value_and_is_still_news(aspect, kept, private):
    payloads = (json.dumps(each).encode() for each in (kept | private, kept))

    line = recorded_line(Change("dataset", urn("t"), "RESTATE", aspect, *payloads))

    [change] = changes_in(json.loads(line))
    assert (change.value(), change.is_restatement) == (kept, False)


@pytest.mark.parametrize(
    ("name", "aspects"),
    [
        ("recorded-envelopes", ["schemaMetadata", "schemaMetadata", "assertionRunEvent"]),
        ("docs-events", ["globalTags", "glossaryTerms", "ownership"]),
        ("kafka-message", ["dataPlatformInstance"]),
        ("handwritten-events", ["globalTags"]),
        ("entity-change-envelopes", []),
    ],
)
def test_every_published_shape_of_event_is_read(public_data, name, aspects):
    changes = list(read_changes(public_data / "mcl" / f"{name}.jsonl"))

    assert [change.aspect_name for change in changes] == aspects
    assert all(change.urn.startswith("urn:li:") and change.value() for change in changes)


def test_files_saved_by_the_first_release_stay_readable():
    assert list(read_changes(Path(__file__).with_name("saved-by-first-release.jsonl"))) == [
        Change("dataset", urn("recorded"), "UPSERT", "status", b'{"removed": true}', b"{}"),
        Change("dataset", urn("refused"), "UPSERT", ""),
        Change("dataset", urn("corrupt"), "UPSERT", ""),
        Change("dataset", urn("failed"), "DELETE", "datasetKey"),
    ]


payloads = st.none() | st.text().map(str.encode)


@given(
    st.builds(
        Change,
        change_type=st.sampled_from(["UPSERT", "DELETE"]),
        payload=payloads,
        previous_payload=payloads,
    )
)
def test_a_recorded_change_is_one_line_that_reads_back_the_same(change):
    [line] = recorded_line(change).splitlines()

    assert changes_in(json.loads(line)) == [change]


@pytest.mark.parametrize("stamp", [(ACTOR, TIME), (ACTOR, None), (None, TIME), (None, None)])
def test_the_actor_and_the_time_survive_a_dead_letter_and_the_framework(path, stamp):
    DeadLetters(path).add(replace(CHANGE, actor=stamp[0], time=stamp[1]), "refused")

    [from_file] = read_changes(path)
    from_framework = change_from_event(EventEnvelope.from_json(path.read_text()).event)

    assert (from_file.actor, from_file.time) == (from_framework.actor, from_framework.time) == stamp
    assert (from_file, hash(from_file)) == (CHANGE, hash(CHANGE))


def test_the_version_and_the_run_survive_a_dead_letter_and_the_framework(path):
    DeadLetters(path).add(replace(CHANGE, version=7, run_id="nightly"), "refused")

    [from_file] = read_changes(path)
    from_framework = change_from_event(EventEnvelope.from_json(path.read_text()).event)

    assert from_file.version == from_framework.version == 7
    assert from_file.run_id == from_framework.run_id == "nightly"


@pytest.mark.parametrize("metadata", [None, 7, {}, {"version": "v2"}, {"version": "9" * 5_000}])
def test_a_malformed_version_reads_as_none(metadata):
    [change] = changes_in(json.loads(LINE)["event"] | {"systemMetadata": metadata})

    assert change.version is None


@pytest.mark.parametrize(
    ("created", "expected"),
    [
        (("AuditStamp", {"time": MILLIS, "actor": ACTOR}), (ACTOR, TIME)),
        ({"time": MILLIS, "actor": 7}, (None, TIME)),
        *(
            ({"time": time, "actor": ACTOR}, (ACTOR, None))
            for time in (None, "today", True, -1, 10**30, float("nan"))
        ),
        *((created, (None, None)) for created in (None, "ada", 7, [], [1, 2], {})),
    ],
)
def test_what_is_malformed_in_an_audit_stamp_reads_as_none(created, expected):
    [change] = changes_in(json.loads(LINE)["event"] | {"created": created})

    assert (change.actor, change.time) == expected


def test_the_framework_reads_our_lines_and_we_read_its_failed_events(path):
    path.write_text(EventEnvelope.from_json(LINE.decode()).as_json() + "\n")

    assert list(read_changes(path)) == [CHANGE]


@pytest.mark.parametrize(
    "content",
    [(BOM_UTF8 + LINE) * 2, LINE.replace(b"\n", b"\r\n") * 2, b"\n " + LINE + b"\n" + LINE[:-1]],
    ids=["joined files with a BOM", "CRLF", "blank lines and no final newline"],
)
def test_a_file_that_went_through_an_editor_reads_the_same(path, content):
    path.write_bytes(content)

    assert list(read_changes(path)) == [CHANGE, CHANGE]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b'{"token": "hunter2", "entityT', "not JSON.*cut short"),
        ('{"a": "hunter2"}'.encode("utf-16"), "not JSON.*UTF-8"),
        (b"[" * 100_000, "not JSON"),
        (b'["hunter2"]', "not an object"),
        (b'{"token": "hunter2"}', "`entityType` is missing"),
        (b'{"entityType": "a", "changeType": "b", "aspect": "hunter2"}', "`aspect` has no `value`"),
        (b'{"event_type": "MetadataChangeLogBatch_v1", "event": {}}', "`changes` is not a list"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named_but_never_quoted(path, line, problem):
    path.write_bytes(LINE + b"\n" + line)

    with pytest.raises(ExplainedError, match=f"events.jsonl: line 3: .*{problem}") as caught:
        list(read_changes(path))

    assert "hunter2" not in str(caught.value)


def test_the_file_transport_numbers_its_records(path):
    path.write_bytes(LINE * 2)

    with closing(FileTransport(path, PassedOver())) as file:
        assert [file.read(0).position.offset for _ in range(2)] == [0, 1]
        assert file.read(0) is None


def test_a_missing_file_is_explained(path):
    with pytest.raises(ExplainedError, match=r"cannot be read .* Check the path"):
        list(read_changes(path))


def test_a_dead_letter_is_replayable_private_and_free_of_secrets(tmp_path):
    register_secret("a-token-for-letters")
    letters = DeadLetters(tmp_path / "new folder/dead.jsonl")

    letters.add(CHANGE, "403 for a-token-for-letters")

    assert (list(read_changes(letters.path)), letters.count) == ([CHANGE], 1)
    assert json.loads(letters.path.read_text())["meta"]["reason"] == "403 for ***"
    assert letters.path.stat().st_mode & 0o777 == 0o600


def test_a_line_left_unfinished_does_not_swallow_the_next_dead_letter(path):
    path.write_bytes(LINE[:40])

    DeadLetters(path).add(CHANGE, "refused")

    assert changes_in(json.loads(path.read_bytes().splitlines()[1])) == [CHANGE]


def test_a_replay_takes_the_wanted_changes_of_each_file_and_runs_no_discovery(world, path):
    unwanted = Change("dataset", world.table("a"), "UPSERT", "ownership")
    look_again = Change("dataset", world.table("b"), "UPSERT", "")
    path.write_bytes(recorded_line(unwanted) + recorded_line(look_again))

    output = world.run("replay", path, path).stdout

    assert "Replayed 2 events" in output
    assert ": 2 dataset ownership." in output
    assert (world.record("a"), world.record("b")["state"]) == ({}, "FRESH")


@pytest.mark.parametrize(
    ("change_type", "previous", "expected"),
    [
        ("RESTATE", b'{"b": 2, "a": 1}', True),
        ("RESTATE", b'{"a": 0}', False),
        ("RESTATE", None, False),
        ("UPSERT", b'{"a":1,"b":2}', False),
    ],
)
def test_only_a_restate_of_an_equal_value_is_a_restatement(change_type, previous, expected):
    change = Change("dataset", urn("a"), change_type, "status", b'{"a":1,"b":2}', previous)

    assert change.is_restatement is expected
