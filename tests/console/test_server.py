import signal
import socket
import sqlite3
import sys
from contextlib import closing

import pytest
import requests
import yaml
from fastapi.testclient import TestClient

from datahub_freshness_action.cli.serve import SECRET_VARIABLE
from datahub_freshness_action.trust.decide.model import Model
from datahub_freshness_action.trust.history.store import History
from tests.support.history import MONDAY, set_scores
from tests.support.processes import ROOT


def get(url, method="GET", **options):
    return requests.request(method, url, timeout=60, **options)


def test_a_first_visit_says_what_to_do_and_later_ones_follow_the_history(serving, tmp_path):
    path = tmp_path / "history.db"
    with serving(path, weights={"quality": 40, "documentation": 20}) as server:
        assert "trust audit --write" in get(server.url).text
        assert not path.exists()

        rules = get(f"{server.url}api/model").json()
        assert (rules["weights"]["quality"], rules["thresholds"]["gold"]) == (40, 80)
        assert f"model {rules['version']}" in get(f"{server.url}model").text

        with History(f"sqlite:///{path}", writable=True) as history:
            set_scores(history, ops=75)
        [ops] = get(f"{server.url}api/leaderboard").json()["teams"]
        assert (ops["rank"], ops["score"], ops["score_change"]) == (1, 75, None)
        assert "This week has no snapshot" in get(server.url).text

        path.write_text("This is no longer a database, by some accident.")
        broken = get(server.url)
        assert broken.status_code == 503
        assert str(path) in server.log
        assert str(path) not in broken.text

        assert server.terminate(signal.SIGINT) == 0
        assert "Traceback" not in server.log


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "", 200),
        ("GET", "docs", 404),
        ("GET", "redoc", 404),
        ("GET", "team", 400),
        ("GET", "team?urn=%00", 404),
        ("GET", "team?urn=urn:li:domain:big&page=x", 400),
        ("GET", "team?urn=urn:li:domain:big&page=0", 404),
        ("GET", "team?urn=urn:li:domain:big&page=99999999999999999999", 404),
        ("POST", "", 405),
        ("DELETE", "api/model", 405),
    ],
)
def test_every_request_gets_a_plain_answer_under_the_policy(site, method, path, status):
    answer = get(site + path, method)

    assert answer.status_code == status
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'none';")


def test_by_default_it_is_on_loopback_and_answers_to_no_other_name(site):
    assert site.startswith("http://127.0.0.1:")
    assert get(site, headers={"Host": "localhost:1"}).status_code == 200
    assert get(site, headers={"Host": "elsewhere.invalid"}).status_code == 421


def test_it_answers_to_the_names_that_it_is_given_and_to_no_other(serving, tmp_path):
    hosts = ["trust.example.com", "localhost:8765", "127.0.0.1", "leaderboard:8765", "example.com"]

    with serving(tmp_path / "history.db", "--allow-host", "Trust.example.com:443") as server:
        answers = [get(server.url, headers={"Host": host}).status_code for host in hosts]

    assert answers == [200, 200, 200, 421, 421]


def test_the_command_of_the_compose_file_keeps_the_host_check_on(trusting, monkeypatch):
    compose = yaml.safe_load((ROOT / "docker/compose.yml").read_text())
    command = compose["services"]["console"]["command"]
    answers = {}

    def ask(server, listeners):
        for host in ("localhost:8765", "127.0.0.1:8765", "leaderboard:8765", "elsewhere.invalid"):
            answers[host] = TestClient(server.config.app, f"http://{host}").get("/").status_code

    monkeypatch.setattr("uvicorn.Server.run", ask)
    monkeypatch.setenv(SECRET_VARIABLE, "a-secret-of-the-console")
    result = trusting.run("serve", *command[command.index("--host") :], "--port", 0)

    assert list(answers.values()) == [401, 401, 421, 421], result.output


@pytest.mark.parametrize("name", ["", "https://trust.example.com/", "[::1"])
def test_an_allowed_host_that_is_no_name_is_explained(trusting, name):
    result = trusting.run("serve", "--allow-host", name)

    assert result.exit_code == 2
    assert "is not a name such as" in result.stderr


def test_a_port_in_use_is_explained(trusting):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = trusting.run("serve", "--port", taken.getsockname()[1])

    assert result.exit_code == 2
    assert "Choose another --host or --port" in result.stderr


def test_a_missing_extra_names_the_command_that_installs_it(trusting, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)

    result = trusting.run("serve")

    assert result.exit_code == 2
    assert "pip install '.[web]'" in result.stderr


def test_head_is_answered_and_a_wrong_path_leads_back(open_page, site):
    assert (get(site, "HEAD").status_code, get(site, "HEAD").content) == (200, b"")

    page = open_page(f"{site}team/finance")
    page.errors.clear()  # The browser logs the 404.
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(245, 246, 248)"
    page.get_by_role("link", name="Back to the first page").click()
    page.wait_for_selector("#league")
    assert page.url == site


def test_old_scores_keep_their_own_rules_and_date(serving, tmp_path):
    path, old = tmp_path / "history.db", Model(thresholds={"silver": 76, "gold": 90})
    with History(f"sqlite:///{path}", writable=True) as history:
        set_scores(history, ops=75)
        history.take_snapshot(old, MONDAY)

    with serving(path, weights={"quality": 40, "documentation": 20}) as server:
        rules, [ops] = (
            get(f"{server.url}api/model").json(),
            get(f"{server.url}api/leaderboard").json()["teams"],
        )
        page = get(f"{server.url}team?urn=urn:li:domain:ops").text

    assert (rules["version"], rules["weights"]["quality"], ops["tier"]) == (
        old.version,
        35,
        "bronze",
    )
    for text in ("Scored at 2026-03-02 00:00 UTC", "may be old", "other rules now"):
        assert text in page


def test_a_history_of_format_1_is_served_without_a_migration(serving, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "history.db")) as history:
        history.executescript((ROOT / "tests/formats/1/history.sql").read_text())

    with serving(path, weights={"quality": 40, "documentation": 20}) as server:
        league = get(f"{server.url}api/leaderboard").json()

    assert {team["name"] for team in league["teams"]} == {"Sales", "Support"}
    assert (league["model_version"], league["scored_at"][:7]) == ("1", "2026-03")
