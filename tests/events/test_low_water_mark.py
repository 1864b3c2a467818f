"""On every transport, the commit passes a record only when it and all before it are finished."""

import gc
import json
import random
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from datahub_freshness_action.events.batching import BatchLimits, gather
from datahub_freshness_action.events.change import Position
from datahub_freshness_action.events.transports import events_api
from datahub_freshness_action.sandbox.kafka import KafkaChangeLog
from tests.events.pg_queue import Queue
from tests.events.probe import urn
from tests.events.reading import ASPECTS, EventsApiLog, KafkaLog, QueueLog, Reader
from tests.support.processes import Process, eventually


@pytest.fixture(params=["kafka", "pg_queue", "events_api"])
def log(request, monkeypatch):
    fixture = request.getfixturevalue
    if request.param == "kafka":
        return KafkaLog(fixture("change_log"))
    if request.param == "pg_queue":
        return QueueLog(Queue(fixture("postgres"), fixture("change_log").schema_registry_url))
    monkeypatch.setattr(events_api, "_PAGE_SIZE", 100)
    return EventsApiLog(fixture("hub"))


def opened(log):
    return closing(Reader(log.source, log.server))


def lowest(positions):
    """For each partition."""
    return {each.partition: each for each in sorted(positions, reverse=True)}.values()


def live_positions():
    gc.collect()
    return sum(type(each) is Position for each in gc.get_objects())


def test_a_hold_stops_only_its_partition_and_its_release_needs_no_new_record(log):
    with opened(log) as reader:
        log.publish("a")
        reader.take(1)
        log.publish("a", "b", "c", aspect="operation")
        loads = reader.take(3)

        reader.transport.acknowledge(lowest(each.position for each in loads))
        eventually(lambda: log.uncommitted() == 3)
        reader.transport.acknowledge()
        eventually(lambda: log.uncommitted() == 0)


def test_what_was_fetched_but_not_read_is_not_committed(log):
    log.publish("a", "a", "a", aspect="operation")

    with opened(log) as reader:
        reader.take(1)
        reader.transport.acknowledge()

    # The Events API can save an offset only between two pages.
    assert log.uncommitted() == (3 if log.server else 2)


def test_after_kill_9_the_held_record_and_all_after_it_come_again(log, tmp_path):
    arguments = "-m", "tests.events.reading", json.dumps([log.source, log.server])
    with Process("python", *arguments, log_path=tmp_path / "log") as process:
        log.publish("finished", aspect="operation")
        process.wait_until(lambda: log.uncommitted() == 0)
        log.publish("held", "held", "held", aspect="operation")
        process.wait_until(lambda: process.log.count(urn("held")) == 3)
        # Once this later record of another partition is committed, a wrong commit would be too.
        log.publish("other")
        process.wait_until(lambda: log.uncommitted() <= 3)
        process.kill()

    assert log.uncommitted() == 3
    with opened(log) as reader:
        assert [each.urn for each in reader.take(3)] == [urn("held")] * 3


def test_reading_goes_on_behind_a_hold_and_keeps_nothing_for_each_record_or_page(log):
    count, others = 5_000, live_positions()
    log.publish(*["a"] * count, aspect="operation")

    with opened(log) as reader:
        held = [reader.take(1)[0].position]
        for _ in reader.records(count - 1):
            reader.transport.acknowledge(held)

        assert live_positions() - others < 10
        assert log.uncommitted() == count
        reader.transport.acknowledge()
        eventually(lambda: log.uncommitted() == 0)


def test_a_pause_keeps_the_share_fetches_little_and_skips_nothing(log):
    others = live_positions()
    with opened(log) as reader:
        log.publish("first", aspect="operation")
        held = [reader.take(1)[0].position]
        share = reader.transport.assignment
        names = [f"table_{number}" for number in range(1_000)]
        log.publish(*names, aspect="operation")

        # Longer than Kafka's session timeout in these tests.
        until = time.monotonic() + 2
        while time.monotonic() < until:
            reader.transport.keep_alive(0.05)
            reader.transport.acknowledge(held)

        assert reader.transport.assignment == share != 0
        assert live_positions() - others < 250
        assert sorted(each.urn for each in reader.take(len(names))) == sorted(map(urn, names))


def work_at_random(reader, chance, finished):
    """Ends with work in hand, as a process that is killed would."""
    unfinished = {each.urn: each.position for each in reader.take(1)}
    for steps_left in range(30, 0, -1):
        for _ in range(chance.choice([0, 1, 5, 40])):
            if not (record := reader.read(0.02)):
                break
            unfinished[record.urn] = record.position
        odds = chance.choice([0, 0.5, 0.95, 1]) if steps_left > 10 else 0.2
        finished.update(each for each in unfinished if chance.random() < odds)
        unfinished = {each: at for each, at in unfinished.items() if each not in finished}
        reader.transport.acknowledge(lowest(unfinished.values()))


@pytest.mark.parametrize("seed", range(2))
def test_no_unfinished_record_is_lost_under_random_reads_holds_and_restarts(log, seed):
    """A close commits all that was acknowledged, which is the most that a kill could leave."""
    chance, published, finished = random.Random(seed), set(), set()
    for _ in range(3):
        for aspect in ASPECTS:
            names = [f"t{len(published) + n}" for n in range(chance.randrange(100, 300))]
            log.publish(*names, aspect=aspect)
            published.update(map(urn, names))
        with opened(log) as reader:
            work_at_random(reader, chance, finished)

    def finish_the_rest():
        while record := reader.read():
            finished.add(record.urn)
        reader.transport.acknowledge()
        return log.uncommitted() == 0

    with opened(log) as reader:
        eventually(finish_the_rest)
    assert finished == published


@pytest.mark.parametrize("log", ["kafka", "pg_queue"], indirect=True)
def test_a_stale_hold_neither_rewinds_the_commit_nor_lets_it_pass_later_records(log):
    log.publish("a", "a")
    with opened(log) as earlier:
        stale = earlier.take(2)[0].position
        earlier.transport.acknowledge()
    log.publish("a")

    with opened(log) as reader:
        reader.transport.acknowledge([stale])
        reader.take(1)
        reader.transport.acknowledge([stale])

    assert log.uncommitted() == 1


def test_what_was_read_before_a_rebalance_is_not_committed_after_it():
    with KafkaChangeLog(partitions=2) as change_log:
        log = KafkaLog(change_log)
        log.publish(*"abcdefgh")
        with opened(log) as first:
            first.take(8)
            share = first.transport.assignment
            with opened(log) as second:

                def is_shared():
                    for each in (first, second):
                        each.transport.keep_alive(0.05)
                    return first.transport.assignment not in (0, share)

                eventually(is_shared)
                first.transport.acknowledge()
                # Time for several of the client's commits.
                for _ in range(10):
                    is_shared()

                assert log.uncommitted() == 8


@pytest.mark.parametrize("log", ["kafka", "pg_queue"], indirect=True)
def test_a_record_knows_when_it_was_sent(log):
    before = time.time()
    log.publish("a")
    after = time.time()

    with opened(log) as reader:
        assert before - 0.001 <= reader.take(1)[0].position.sent_at <= after


def test_a_corrupt_record_can_be_held(change_log):
    change_log.publish_raw(urn("a"), b"corrupt")
    change_log.flush()

    with opened(KafkaLog(change_log)) as reader:
        [change] = eventually(lambda: gather(reader.transport, lambda *_: True, BatchLimits()))

    assert (change.urn, change.position.offset) == (urn("a"), 0)


def test_an_event_carries_its_actor_its_time_and_its_version(log):
    before = datetime.now(UTC).replace(microsecond=0)
    log.publish("a")

    with opened(log) as reader:
        [change] = reader.take(1)

    assert change.actor == "urn:li:corpuser:ingestion"
    assert before <= change.time <= datetime.now(UTC)
    assert change.version == 1


def test_an_event_names_its_ingestion_run(log):
    getattr(log, "ingest", log.publish)("a")

    with opened(log) as reader:
        [change] = reader.take(1)

    assert change.run_id == "nightly"
