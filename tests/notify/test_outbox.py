import json
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from datahub_freshness_action.catalog.documents import DocumentNotSaved, pipeline_prefix
from datahub_freshness_action.catalog.errors import CatalogUnavailable
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.notify import sender, state
from datahub_freshness_action.notify.messages import Item, Message, RoutedMessage
from datahub_freshness_action.notify.routes import Route
from tests.support.processes import eventually
from tests.support.receiver import PlannedResponse, Receiver

MONTH = 30 * 86_400
OPS = f"{pipeline_prefix('freshness')}outbox-{digest('ops')}"
FIRST_FORMAT = {
    "format": 1,
    "owed": [
        {
            "id": "b",
            "kind": "stale",
            "title": "orders is stale",
            "text": "Since noon.",
            "facts": [{"label": "Declared", "value": "daily"}],
            "items": [{"text": "sales", "link": None}],
            "link": None,
            "data": {"affected": 1},
        }
    ],
    "settled": ["ac8d8342bbb236"],
    "holder": None,
    "held_until": 0,
}


def routed(*ids, route="ops"):
    return [RoutedMessage(route, Message(each, "stale", f"About {each}")) for each in ids]


def ids(receiver):
    return [body["id"] for body in receiver.received]


def store(hub, content):
    value = {"blob": json.dumps(content), "contentType": "JSON"}
    info = {"resourceType": "outbox", "primaryKey": "ops", "value": value}
    hub.put(OPS, "platformResourceInfo", info)


def stored(hub):
    return json.loads(hub.get(OPS, "platformResourceInfo")["value"]["blob"])


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(sender, "_FIRST_BACK_OFF_SECONDS", 0.05)
    monkeypatch.setattr(sender, "_LONGEST_BACK_OFF_SECONDS", 0.05)


@pytest.fixture
def host_clock(monkeypatch):
    """The senders' wall clock is `ahead` by this many seconds. Their monotonic one is real."""
    clock = SimpleNamespace(ahead=0, monotonic=time.monotonic)
    clock.time = lambda: time.time() + clock.ahead
    monkeypatch.setattr(sender, "time", clock)
    return clock


def test_a_post_is_delivered_in_order_without_waiting_for_a_poll(
    open_outbox, receiver, monkeypatch
):
    monkeypatch.setattr(sender, "_IDLE_SECONDS", 3600)
    outbox = open_outbox()
    outbox.start()

    for batch in ("cab", "ed"):
        outbox.post(routed(*batch))
        eventually(lambda: outbox.pending == 0)

    assert ids(receiver) == list("cabed")


def test_a_message_is_sent_once_however_often_and_wherever_it_is_posted(open_outbox, receiver, hub):
    first = open_outbox()
    first.post(routed("a", "a"))
    first.post(routed("a"))
    first.deliver_now()
    changes = len(hub.changes)

    second = open_outbox()
    second.post(routed("a"))
    second.deliver_now()

    assert ids(receiver) == ["a"]
    assert len(hub.changes) == changes


@pytest.mark.parametrize("config", [{"notify": []}, {"dry_run": True}])
def test_without_routes_or_in_a_dry_run_no_request_is_made(open_outbox, receiver, hub, config):
    open_outbox().post([])
    outbox = open_outbox(**config)

    outbox.post(routed("a"))
    outbox.deliver_now()

    assert not hub.requests
    assert not receiver.requests


def test_a_receiver_that_was_down_gets_its_messages_after_a_restart(
    open_outbox, receiver, caplog, quick_retries
):
    receiver.down = True
    scan = open_outbox()
    scan.post(routed("a", "b"))
    scan.deliver_now()
    assert (scan.pending, len(receiver.requests)) == (2, 1)
    assert "Not delivered yet: 2 messages" in caplog.text

    open_outbox().start()
    eventually(lambda: len(receiver.requests) > 2)
    receiver.down = False

    eventually(lambda: ids(receiver) == ["a", "b"])


def test_a_hung_receiver_delays_neither_a_post_nor_another_route(
    open_outbox, receiver, monkeypatch
):
    monkeypatch.setattr(sender, "TIMEOUT_SECONDS", 3600)
    with Receiver() as hung:
        hung.hang = True
        outbox = open_outbox(
            {"type": "webhook", "url": hung.url, "name": "hung"},
            {"type": "webhook", "url": receiver.url, "name": "ops"},
        )
        outbox.start()
        outbox.post(routed("a", route="hung"))
        eventually(lambda: hung.requests)

        outbox.post(routed("b", route="hung") + routed("b"))

        eventually(lambda: ids(receiver) == ["b"])
        assert not hung.received


def test_a_run_that_ends_keeps_a_hung_receivers_message(open_outbox, receiver, monkeypatch):
    monkeypatch.setattr(sender, "TIMEOUT_SECONDS", 0.2)
    receiver.hang = True
    outbox = open_outbox()
    outbox.post(routed("a"))

    outbox.deliver_now()

    assert outbox.pending == 1


def test_a_run_that_is_out_of_time_leaves_the_rest_to_the_next(open_outbox, receiver):
    outbox = open_outbox()
    outbox.post(routed("a"))

    outbox.deliver_now(seconds=0)
    assert not receiver.requests

    open_outbox().deliver_now()
    assert ids(receiver) == ["a"]


def test_replicas_that_post_and_deliver_at_once_send_each_message_once(open_outbox, receiver):
    def replica(own):
        outbox = open_outbox()
        for number in range(4):
            outbox.post(routed(f"shared-{number}", f"{own}-{number}"))
        return outbox

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda outbox: outbox.deliver_now(), list(pool.map(replica, "xyz"))))

    assert len(ids(receiver)) == len(set(ids(receiver))) == 16


def test_a_slow_receiver_does_not_cost_the_sender_its_lease(open_outbox, receiver, hub):
    receiver.hang = True
    sender = open_outbox()
    sender.post(routed("a"))
    sender.start()
    eventually(lambda: receiver.requests)
    first_lease = stored(hub)["held_until"]

    eventually(lambda: stored(hub)["held_until"] > first_lease)
    open_outbox().deliver_now()
    receiver.hang = False

    eventually(lambda: sender.pending == 0)
    assert len(receiver.requests) == 1


def test_a_killed_senders_messages_go_out_when_its_lease_lapses(open_outbox, receiver, hub):
    lapses = time.time() + 1
    store(hub, FIRST_FORMAT | {"holder": "killed", "held_until": lapses})

    open_outbox().start()

    eventually(lambda: ids(receiver) == ["b"])
    assert time.time() >= lapses


def test_what_was_sent_while_datahub_went_down_is_not_sent_again(
    open_outbox, receiver, hub, caplog, quick_retries
):
    receiver.hang = True
    outbox = open_outbox()
    outbox.post(routed("a", "b"))
    outbox.start()
    eventually(lambda: receiver.requests)

    hub.faults.down, receiver.hang = True, False
    eventually(lambda: "cannot use its outbox" in caplog.text)
    hub.faults.down = False

    eventually(lambda: outbox.pending == 0)
    assert ids(receiver) == ["a", "b"]


def test_retry_after_binds_every_replica(open_outbox, receiver):
    receiver.next_answers = [PlannedResponse(429, "rate_limited", {"Retry-After": "300"})]
    first = open_outbox()
    first.post(routed("a"))

    for outbox in (first, first, open_outbox()):
        outbox.deliver_now()

    assert (len(receiver.requests), first.pending) == (1, 1)


def test_one_bad_message_is_reported_and_blocks_no_other(open_outbox, receiver, caplog):
    receiver.next_answers = [PlannedResponse(400, "invalid_payload")]
    outbox = open_outbox()
    outbox.post(routed("a", "b"))

    outbox.deliver_now()

    assert (ids(receiver), outbox.pending) == (["b"], 0)
    assert 'Gave up the message "About a": route ops answered 400 (invalid_payload)' in caplog.text


def test_a_revoked_urls_messages_wait_for_its_replacement(open_outbox, receiver, hub, caplog):
    with Receiver() as revoked:
        revoked.answer = PlannedResponse(404, "no_service")
        outbox = open_outbox({"type": "slack", "url": revoked.url, "name": "ops"})
        outbox.post(routed("a"))
        outbox.deliver_now()

    open_outbox({"type": "slack", "url": receiver.url, "name": "ops"}).deliver_now()

    assert "404 (no_service). Check that its `url`" in caplog.text
    assert [body["text"] for body in receiver.received] == ["About a"]
    assert revoked.url[-24:] not in caplog.text + repr(hub.changes)


@pytest.mark.parametrize("is_recovered", [True, False])
def test_an_unnamed_routes_messages_follow_its_filters_to_a_new_url(
    open_outbox, receiver, is_recovered
):
    with Receiver() as revoked, Receiver() as other:
        old = {"type": "webhook", "url": revoked.url, "owners": ["a", "b"]}
        key = Route(**old).key
        open_outbox(old).post(routed("stale", route=key))

        for _ in range(2):
            outbox = open_outbox(
                old | {"url": receiver.url, "owners": ["b", "a"]},
                old | {"url": other.url, "owners": ["a"]},
            )
            outbox.post(routed("recovered", route=key) if is_recovered else [])
            outbox.deliver_now()

        assert ids(receiver) == (["stale", "recovered"] if is_recovered else ["stale"])
        assert other.requests == revoked.requests == []


def test_slack_gets_one_message_a_second(open_outbox, receiver):
    outbox = open_outbox({"type": "slack", "url": receiver.url, "name": "ops"})
    outbox.post(routed("a", "b"))

    outbox.deliver_now(seconds=1)

    assert outbox.pending >= 1


def test_messages_for_a_route_that_left_the_file_are_dropped_with_a_warning(
    open_outbox, receiver, hub, caplog
):
    open_outbox().post(routed("a", "b"))

    open_outbox({"type": "webhook", "url": receiver.url, "name": "new"}).deliver_now()

    assert "Dropped 2 messages for route ops" in caplog.text
    assert stored(hub)["owed"] == receiver.requests == []


def test_a_full_outbox_keeps_the_newest_and_says_what_it_gave_up(
    open_outbox, receiver, hub, caplog
):
    outbox = open_outbox()
    for number in range(9):
        outbox.post([RoutedMessage("ops", Message(str(number), "stale", "Big", "x" * 90_000))])
    assert len(json.dumps(stored(hub))) < state.MOST_BYTES_PENDING + 1000

    outbox.deliver_now()

    assert receiver.received[0]["title"] == "4 older messages could not be kept"
    assert ids(receiver)[1:] == list("45678")
    assert "is full: 4 messages given up" in caplog.text


def test_a_huge_message_is_trimmed_rather_than_lost(open_outbox, receiver):
    items = tuple(Item(f"table {number}") for number in range(20_000))
    outbox = open_outbox()
    outbox.post([RoutedMessage("ops", Message("a", "digest", "Many", items=items))])

    outbox.deliver_now()

    assert receiver.received[0]["data"] == {"truncated": True}
    assert 1000 < len(receiver.requests[0].body) <= state.MOST_BYTES_A_MESSAGE


def test_the_latest_five_thousand_ids_are_remembered():
    full = state.OutboxState().settling(*map(str, range(5001)))

    again = full.adding(each.message for each in routed("0", "1", "5000"))

    assert [message.id for message in again.pending] == ["0"]


def test_tries_are_at_most_a_minute_apart_and_a_delivery_starts_them_afresh(open_outbox, receiver):
    outbox = open_outbox()
    outbox.post(routed("a", "b"))
    deliver = outbox._senders["ops"].deliver
    receiver.answer = PlannedResponse(503)

    assert [deliver() for _ in range(8)] == [1, 2, 4, 8, 16, 32, 60, 60]

    receiver.next_answers = [PlannedResponse()]
    assert (deliver(), ids(receiver)) == (1, ["a"])


@pytest.mark.parametrize(
    ("holder", "ahead"), [("killed", 60), ("killed", 86_400), ("killed", MONTH), (None, MONTH)]
)
def test_a_hold_from_a_wrong_clock_does_not_silence_a_route(
    open_outbox, receiver, hub, holder, ahead
):
    store(hub, FIRST_FORMAT | {"holder": holder, "held_until": time.time() + ahead})

    open_outbox().deliver_now()

    assert ids(receiver) == ["b"]


def test_the_lease_of_a_replica_whose_clock_is_a_little_ahead_holds(open_outbox, receiver, hub):
    store(hub, FIRST_FORMAT | {"holder": "ahead", "held_until": time.time() + 30})

    open_outbox().deliver_now()

    assert not receiver.requests


def test_a_retry_time_noted_while_the_clock_was_ahead_is_over_once_it_is_back(
    open_outbox, receiver, hub, host_clock
):
    receiver.next_answers = [PlannedResponse(429, "rate_limited", {"Retry-After": "5"})]
    outbox = open_outbox()
    outbox.post(routed("a"))
    host_clock.ahead = MONTH
    outbox.deliver_now()
    assert stored(hub)["held_until"] > time.time() + MONTH - 60

    host_clock.ahead = 0
    outbox.deliver_now()

    assert ids(receiver) == ["a"]


def test_a_sender_keeps_its_lease_while_the_clock_jumps_ahead_and_back(
    open_outbox, receiver, hub, host_clock, monkeypatch
):
    monkeypatch.setattr(sender, "TIMEOUT_SECONDS", 3600)
    receiver.hang = True
    outbox = open_outbox()
    outbox.post(routed("a", "b"))
    outbox.start()
    eventually(lambda: receiver.requests)

    for host_clock.ahead in (MONTH, 0):
        eventually(lambda: 0 < stored(hub)["held_until"] - host_clock.time() < 60, 20)
    open_outbox().deliver_now()
    receiver.hang = False

    eventually(lambda: outbox.pending == 0)
    assert (ids(receiver), len(receiver.requests)) == (["a", "b"], 2)


def test_the_first_releases_outbox_is_read(open_outbox, receiver, hub):
    store(hub, FIRST_FORMAT)
    outbox = open_outbox()

    outbox.post(routed("a"))
    outbox.deliver_now()

    assert receiver.received == FIRST_FORMAT["owed"]


def test_a_later_releases_outbox_is_left_alone(open_outbox, hub):
    store(hub, {"format": 2})

    with pytest.raises(ExplainedError, match="later release"):
        open_outbox().post(routed("a"))

    assert stored(hub) == {"format": 2}


def test_a_damaged_outbox_is_reported_and_stops_nothing(open_outbox, receiver, hub, caplog):
    store(hub, FIRST_FORMAT | {"owed": [7]})
    outbox = open_outbox()

    outbox.post(routed("c"))
    outbox.deliver_now()

    assert ids(receiver) == ["c"]
    assert "damaged" in caplog.text


@pytest.mark.parametrize(
    ("fault", "value", "error", "words"),
    [
        ("refused", {OPS: 403}, ExplainedError, "platform resource.*Edit Entity"),
        ("drop_writes", True, DocumentNotSaved, "does not read back"),
        ("down", True, CatalogUnavailable, "cannot be reached"),
        ("lose_responses", 1, CatalogUnavailable, "did not answer"),
    ],
)
def test_a_post_that_may_not_be_stored_says_why_and_can_be_repeated(
    open_outbox, receiver, hub, fault, value, error, words
):
    outbox = open_outbox()
    setattr(hub.faults, fault, value)
    with pytest.raises(error, match=words):
        outbox.post(routed("a"))

    hub.faults.clear()
    outbox.post(routed("a"))
    outbox.deliver_now()

    assert ids(receiver) == ["a"]
