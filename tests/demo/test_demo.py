"""The demo, run as the command that a newcomer types."""

import os
import re
import signal
import socket
import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest
import requests
from click.testing import CliRunner

from datahub_freshness_action.cli.main import main
from datahub_freshness_action.sandbox.demo.catalog import DemoCatalog
from scripts.upstream_server import FOLDER, find_server
from tests.support.processes import Process

DID_NOT_COMPLETE = 2
ALLOWED = ["cab_positions FRESH 87.5 gold allowed", "wait_estimates FRESH 87.5 gold allowed"]
REFUSED = [
    "cab_positions STALE 67.5 silver refused: stale",
    "wait_estimates FRESH 87.5 gold refused: stale upstream",
]
CLAIMS = [
    "payments CONTRADICTED blocked (no edit)",
    "payments SUPPORTED committed One row per",
    "payments.amount UNVERIFIABLE committed What the rider",
    "driver_payouts UNVERIFIABLE committed What each driver",
    "fleet_revenue UNVERIFIABLE committed What the fleet",
    "payments.amount CONTRADICTED reverted (no edit)",
    "driver_payouts UNVERIFIABLE reverted (no edit)",
    "fleet_revenue UNVERIFIABLE superseded What the fleet",
]


@pytest.fixture
def start_demo(tmp_path):
    """Starts the demo, and checks afterwards that it left no file but its report."""
    home = tmp_path / "home"
    home.mkdir()
    log_path = tmp_path / "demo.log"

    @contextmanager
    def start(*arguments, **env):
        env |= {"HOME": str(home), "TMPDIR": str(home), "COLUMNS": "80"}
        with Process("datahub-freshness", "demo", *arguments, log_path=log_path, env=env) as demo:
            try:
                yield demo
            finally:
                if demo.running:
                    demo.terminate()
        report = {tmp_path / "freshness-demo.html"} if demo.wait() == 0 else set()
        assert set(tmp_path.rglob("*")) == {home, log_path, *report}

    return start


def options_for(sandbox):
    variables = sandbox.environment()
    return [
        *("--server", sandbox.url),
        *("--kafka", variables["KAFKA_BOOTSTRAP_SERVER"]),
        *("--schema-registry", variables["SCHEMA_REGISTRY_URL"]),
    ]


def pipelines_of(demo):
    demo.wait_for_log("1. Just catalogued")
    children = psutil.Process(demo.pid).children()
    pipelines = {child.cmdline()[-1].removesuffix(".yml"): child for child in children}
    assert pipelines.keys() == {"freshness_demo", "trust_demo"}
    return pipelines


def rulings(output):
    rows = re.findall(r"^ +(\w+ +[A-Z]+ +[\d.]+ \w+ +(?:allowed|refused).*)$", output, re.MULTILINE)
    return [" ".join(row.split()) for row in rows]


def claims(output):
    """Each row, up to the first three words of its description."""
    rows = re.findall(
        r"^ +[\w.]+ +[A-Z]{9,} +(?:blocked|committed|reverted|superseded) .*", output, re.MULTILINE
    )
    return [" ".join(row.split()[:6]) for row in rows]


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def history(table, output):
    """The state and the reason in each row that was shown for the table."""
    rows = re.findall(rf"^ +{table} +\S.* (FRESH|STALE|UNMEASURED)(.*)$", output, re.MULTILINE)
    return [f"{state} {why.strip()}".strip() for state, why in rows]


def test_the_demo_tells_the_whole_story_and_leaves_only_its_report(start_demo, tmp_path):
    path = os.pathsep.join([os.defpath, str(FOLDER / "bin")])
    with start_demo(PATH=path, FRESHNESS_DRY_RUN="true") as demo:
        for pipeline in pipelines_of(demo).values():
            assert any(word.endswith("datahub-actions") for word in pipeline.cmdline())
        demo.wait_for_log("9. A wrong claim spreads", timeout=240)
        pipelines = psutil.Process(demo.pid).children(recursive=True)
        assert demo.wait(timeout=240) == 0

    assert history("weather_hourly", demo.log) == ["FRESH", "FRESH"]
    assert history("cab_positions", demo.log) == ["FRESH", "STALE root cause", "FRESH"]
    assert history("raw_trips", demo.log) == ["STALE root cause"] * 2 + ["FRESH"] * 2
    assert history("mart_daily_summary", demo.log) == [
        *["STALE echo of raw_trips"] * 2,
        "FRESH",
        "FRESH built on staging_trips",
    ]
    assert history("v_staging_from_raw", demo.log) == ["UNMEASURED no cadence"] * 2
    echo, layered, healed, emptied = history("staging_trips", demo.log)
    assert (echo, healed) == ("STALE echo of raw_trips", "FRESH")
    assert emptied == "UNMEASURED broken: empty table"
    # Four days, or an hour off when New York changed its clocks this week.
    assert re.fullmatch(r"STALE layered break of (4d|4d1h|3d23h)", layered)
    assert re.findall(r"to fix: (.*\S)", demo.log) == ["raw_trips", "raw_trips, staging_trips"]
    assert "3 stale tables, 1 incident, 1 message." in demo.log
    raw = "sqlite:freshness_demo.main.raw_trips"
    assert re.findall(rf"(?:(\w+): )?{raw} is (stale|fresh)", demo.log) == [
        ("ACTIVE", "stale"),
        ("", "stale"),
        ("RESOLVED", "stale"),
        ("", "fresh"),
    ]
    assert rulings(demo.log) == ALLOWED + REFUSED + ALLOWED
    assert claims(demo.log) == CLAIMS
    assert ("It is an MCP client" in demo.log) == bool(find_server())
    assert "tolls." in demo.log
    assert re.findall(r"Collapse index: (\d+)%", demo.log) == ["62", "0"]
    report = tmp_path / "freshness-demo.html"
    assert demo.log.split()[-1] == str(report)
    assert "staging_trips" in report.read_text()
    assert not any(pipeline.is_running() for pipeline in pipelines)


def test_the_demo_runs_again_on_your_datahub_and_a_copy_of_the_official_sample(
    start_demo, kafka_hub, public_data
):
    sample = public_data / "nyc-taxi" / "nyc_taxi.db"
    before = sample.read_bytes()

    with start_demo(*options_for(kafka_hub)) as cut_short:
        cut_short.wait_for_log("1 incident, 1 message")
    with start_demo("--database", sample, *options_for(kafka_hub), PATH=os.defpath) as demo:
        assert demo.wait(timeout=240) == 0

    days_old = int(re.search(r"raw_trips +every 1d +(\d+)d", demo.log)[1])
    assert days_old > 2_000, "the sample's trips are from 2019"
    assert sample.read_bytes() == before
    assert rulings(demo.log) == ALLOWED + REFUSED + ALLOWED
    assert claims(demo.log) == CLAIMS
    assert "calls the proxy's code directly" in " ".join(demo.log.split())
    assert not kafka_hub.exists("urn:li:tag:trust_gold"), "your own datasets are not scored"
    with closing(DemoCatalog(kafka_hub.url, token=None)) as catalog:
        assert catalog.read(["raw_trips"])["raw_trips"].tags == {"daily_refresh", "freshness_fresh"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_demo_stops_its_pipelines(start_demo, stop):
    with start_demo() as demo:
        pipelines = pipelines_of(demo).values()
        assert demo.terminate(stop) == DID_NOT_COMPLETE

    assert demo.log.endswith("Interrupted.\n")
    assert not any(pipeline.is_running() for pipeline in pipelines)


@pytest.mark.parametrize("name", ["freshness_demo", "trust_demo"])
def test_a_dead_pipeline_fails_the_demo_with_its_log(start_demo, name):
    with start_demo() as demo:
        pipeline = pipelines_of(demo)[name]
        demo.wait_for_log("3. A feed stops")
        pipeline.kill()
        assert demo.wait() == DID_NOT_COMPLETE

    assert f"The pipeline {name} exited with -9 before" in demo.log
    assert name in demo.log.partition(f"The log of {name}")[2].partition("What the catalog")[0]
    assert "5. The jobs run again" not in demo.log


def test_no_finding_is_shown_unless_the_catalog_holds_it(start_demo, kafka_hub):
    no_broker = ["--kafka", f"127.0.0.1:{closed_port()}", "--timeout", "2"]

    with start_demo("--server", kafka_hub.url, *no_broker) as demo:
        assert demo.wait() == DID_NOT_COMPLETE

    assert "Waited 2s in vain until the first findings arrive" in demo.log
    assert "raw_trips: no record" in demo.log
    assert history("raw_trips", demo.log) == []


def test_an_unreachable_datahub_is_explained_without_the_token(start_demo):
    nowhere = f"127.0.0.1:{closed_port()}"
    options = ["--server", f"http://{nowhere}", "--kafka", nowhere]

    with start_demo(*options, DATAHUB_GMS_TOKEN="open-sesame") as demo:
        assert demo.wait() == DID_NOT_COMPLETE

    assert demo.log.startswith(f"Error: DataHub at http://{nowhere} did not take a request")
    assert "open-sesame" not in demo.log


def test_another_database_is_refused_by_name(start_demo, tmp_path_factory):
    shop = tmp_path_factory.mktemp("data") / "shop #1?.db"
    with closing(sqlite3.connect(shop)) as database:
        database.execute("CREATE TABLE orders (id)")

    with start_demo("--database", shop) as demo:
        assert demo.wait() == DID_NOT_COMPLETE

    assert f"{shop} is not DataHub's nyc_taxi sample (no such table: raw_trips)" in demo.log


def test_a_report_with_no_folder_is_refused_before_anything_starts(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--report", str(tmp_path / "no" / "page.html")])

    assert result.exit_code == DID_NOT_COMPLETE
    assert f"there is no folder {tmp_path / 'no'}" in result.output


@pytest.mark.parametrize("option", ["--server", "--kafka", "--schema-registry"])
def test_half_an_address_never_falls_back_to_the_stand_in(option):
    result = CliRunner().invoke(main, ["demo", option, f"127.0.0.1:{closed_port()}"])

    assert result.exit_code == DID_NOT_COMPLETE
    assert "takes both --server and --kafka" in result.output


def test_with_serve_the_console_stays_up_on_the_demos_data_until_it_is_stopped(start_demo):
    with start_demo("--serve", "--port", "0") as demo:
        url = demo.wait_until(lambda: re.search(r"console is at (\S+)", demo.log), timeout=240)[1]
        bearer = {"Authorization": f"Bearer {re.search(r'[0-9a-f]{64}', demo.log)[0]}"}

        def page(path):
            return requests.get(url + path, headers=bearer, timeout=60).text

        # The feed has stopped with the last scene, so the Action soon finds it stale.
        demo.wait_until(lambda: "cab_positions" in page(""))
        now, teams, ledger = map(page, ("", "teams", "claims"))
        children = psutil.Process(demo.pid).children(recursive=True)
        assert demo.terminate(signal.SIGINT) == 0

    assert ("on-call" in now, "not running" in now) == (True, False)
    assert "team?urn=urn%3Ali%3Adomain%3Adispatch" in teams
    assert "Reverts (1)" in ledger
    assert not any(child.is_running() for child in children)
