from contextlib import closing

import pytest

from datahub_freshness_action.common.clock import utc_now
from datahub_freshness_action.trust.decide.weeks import WEEK
from datahub_freshness_action.trust.history.store import History
from datahub_freshness_action.trust.reconcile.weekly import close_week, scoreboard
from tests.support.history import MODEL, MONDAY, set_scores, team


@pytest.fixture
def history(trusting):
    with History(f"sqlite:///{trusting.history_path}", writable=True) as opened:
        set_scores(opened, sales=75, ops=35, lab=None)
        yield opened


@pytest.fixture
def slack(receiver):
    return [{"type": "slack", "url": receiver.url}]


@pytest.fixture
def this_week(history):
    """Commands go by the real time, and the week may turn during a test."""
    for now in (utc_now(), utc_now() + WEEK):
        history.take_snapshot(MODEL, now)


def close_and_deliver(service, history, now):
    with closing(service.open_outbox()) as outbox:
        close_week(service, history, outbox, now)
        outbox.deliver_now()


def lines(body):
    return [block["elements"][0]["text"] for block in body["blocks"] if "elements" in block]


def test_each_week_has_one_scoreboard_with_ranks_movement_and_next_steps(
    trusting, history, receiver, slack
):
    service = trusting.service(notify=slack)
    close_and_deliver(service, history, MONDAY)
    set_scores(history, ops=100)
    close_and_deliver(service, history, MONDAY + WEEK / 2)
    close_and_deliver(service, history, MONDAY + WEEK)

    first, second = receiver.received
    assert first["text"] == "Trust scoreboard, week 2026-W10"
    assert "Last week was not measured" in str(first)
    assert lines(second) == [
        "• 1. ops: 100, gold (+65 points, up 1 place). Full marks.",
        "• 2. sales: 75, silver (same score, down 1 place). "
        "Next step: Describe datasets and fields, and link glossary terms (up to +25).",
        "• lab: unrated. Next step: Add a check to 1 more of its datasets, to be rated.",
    ]


def test_a_crash_after_the_snapshot_does_not_lose_the_scoreboard(
    trusting, history, receiver, slack
):
    history.take_snapshot(MODEL, MONDAY)
    set_scores(history, sales=35)

    close_and_deliver(trusting.service(notify=slack), history, MONDAY + WEEK / 7)

    [body] = receiver.received
    assert lines(body)[0].startswith("• 1. sales: 75,")


def test_a_teams_name_stays_text_in_slack(trusting, history, receiver, slack):
    history.name_teams({team("sales"): "<!channel> *A&B*\n1. forged"})

    close_and_deliver(trusting.service(notify=slack), history, MONDAY)

    assert lines(receiver.received[0])[0].startswith(
        r"• 1. &lt;!channel&gt; *A&amp;B*\n1. forged: 75"
    )


@pytest.mark.parametrize(("domain", "ranks"), [("ops", [[1, 2, None]]), ("elsewhere", [])])
def test_a_domains_route_gets_the_table_if_it_is_on_it(trusting, history, receiver, domain, ranks):
    service = trusting.service(notify=[{"type": "webhook", "url": receiver.url, "domains": domain}])

    close_and_deliver(service, history, MONDAY)

    assert [[t["rank"] for t in body["data"]["teams"]] for body in receiver.received] == ranks


def test_a_dry_run_takes_no_snapshot(trusting, history, receiver, slack):
    service = trusting.service(notify=slack, dry_run=True)

    close_and_deliver(service, history, MONDAY)

    assert (scoreboard(service, history, MONDAY), receiver.received) == (None, [])


def test_announce_sends_once(trusting, this_week, receiver, slack):
    first, second = (trusting.run("announce", notify=slack) for _ in range(2))

    assert (first.exit_code, second.exit_code, len(receiver.received)) == (0, 0, 1)
    assert "posted to 1 route" in first.stdout
    assert "already posted" in second.stdout


def test_announce_fails_while_slack_is_down_and_keeps_the_message(
    trusting, this_week, receiver, slack
):
    receiver.down = True
    failed = trusting.run("announce", notify=slack)
    receiver.down = False
    retried = trusting.run("announce", notify=slack)

    assert (failed.exit_code, retried.exit_code, len(receiver.received)) == (2, 0, 1)
    assert "not yet delivered" in failed.stderr


def test_a_preview_sends_nothing(trusting, this_week, receiver, slack):
    result = trusting.run("announce", "--print", notify=slack)

    assert "1. sales: 75, silver" in result.stdout
    assert (result.exit_code, receiver.requests) == (0, [])


def test_announce_says_when_no_route_would_get_it(trusting, this_week, slack):
    none = trusting.run("announce")
    unfit = trusting.run("announce", notify=[slack[0] | {"tags": ["pii"]}])

    assert (none.exit_code, unfit.exit_code) == (2, 2)
    assert "Add a route under `notify`" in none.stderr
    assert "takes the scoreboard" in unfit.stderr


def test_announce_does_not_pass_old_scores_off_as_this_weeks(trusting, history, receiver, slack):
    history.take_snapshot(MODEL, utc_now() - WEEK)

    result = trusting.run("announce", notify=slack)

    assert (result.exit_code, receiver.requests) == (2, [])
    assert "trust audit --write" in result.stderr


def test_a_written_audit_posts_the_scoreboard_under_the_domains_names(trusting, receiver, slack):
    trusting.perfect("orders", team="sales")

    trusting.audit("--write", notify=slack)

    assert lines(receiver.received[0]) == [
        "• 1. Sales: 80, silver. Next step: Declare cadences, and load on time (up to +20)."
    ]
