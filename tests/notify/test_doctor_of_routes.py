import pytest

from datahub_freshness_action.catalog.documents import pipeline_prefix
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.notify.checks import check_form
from datahub_freshness_action.notify.routes import Route
from tests.support.receiver import PlannedResponse, Receiver


@pytest.fixture
def doctor(world, receiver):
    world.table("orders")

    def visit(*flags, **keys):
        route = {"type": "webhook", "url": receiver.url, "secret": "signing-words"} | keys
        result = world.run("doctor", *flags, notify=[route])
        assert route["url"][-24:] not in result.output
        lines = result.output.splitlines()
        problems = [line for line in lines if line.startswith("problem")]
        assert result.exit_code == (2 if problems else 0)
        return problems

    return visit


def test_a_sound_route_passes_with_nothing_sent_or_written(doctor, receiver, world):
    owner = {"owner": "urn:li:corpGroup:payments", "type": "TECHNICAL_OWNER"}
    world.hub.put(world.urn("orders"), "ownership", {"owners": [owner]})
    world.hub.put("urn:li:domain:sales", "domainProperties", {"name": "Sales"})
    changes = len(world.hub.changes)

    problems = doctor(owners="payments", domains="sales", tags="daily_refresh", datasets="*.orders")

    assert problems == receiver.requests == []
    assert len(world.hub.changes) == changes


@pytest.mark.parametrize("key", ["owners", "domains", "tags", "datasets"])
def test_a_filter_that_names_what_the_catalog_lacks_is_a_problem(doctor, key):
    [problem] = doctor(**{key: "paymnets"})

    assert f"Under `{key}`" in problem
    assert '"paymnets"' in problem


def test_a_receiver_that_is_not_there_is_a_problem(doctor):
    with Receiver() as closed:
        pass

    [problem] = doctor(url=closed.url)

    assert "cannot be reached" in problem


def test_a_receiver_that_speaks_no_tls_is_a_problem(doctor, receiver):
    [problem] = doctor(url=receiver.url.replace("http:", "https:"))

    assert "TLS" in problem


def test_an_outbox_that_may_not_be_written_is_a_problem(doctor, world):
    world.hub.faults.refused = {f"{pipeline_prefix('freshness')}outbox-{digest('')}": 403}

    [problem] = doctor()

    assert "Edit Entity on platform resources" in problem


def test_send_test_sends_one_message_and_reports_a_revoked_url(doctor, receiver):
    assert doctor("--send-test") == []
    assert [body["kind"] for body in receiver.received] == ["test"]

    receiver.answer = PlannedResponse(404, "no_service")
    [problem] = doctor("--send-test")

    assert "404 (no_service)" in problem


def test_send_test_without_a_route_does_not_pass(world):
    result = world.run("doctor", "--send-test")

    assert result.exit_code == 2
    assert "Add a route under `notify`" in result.output


@pytest.mark.parametrize(
    ("kind", "url", "levels"),
    [
        ("slack", "https://hooks.slack.com/services/T1/B1/abc", []),
        ("slack", "https://hooks.slack.com/services/T1/B1", ["problem"]),
        ("slack", "https://app.slack.com/client/T1/C1", ["problem"]),
        ("slack", "https://localhost/hooks/abc", ["warning"]),
        ("webhook", "https://hooks.slack.com/services/T1/B1/abc", ["problem"]),
        ("webhook", "http://relay.invalid/hooks/abc", ["warning", "warning"]),
    ],
)
def test_a_url_of_the_wrong_shape_is_noticed_from_its_text_alone(kind, url, levels):
    assert [note.level for note in check_form(Route(type=kind, url=url))] == levels
