"""The report's shop with all three features at work. As a module, takes the README's screenshot."""

import os
import re
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from datahub_freshness_action.common.clock import utc_now
from datahub_freshness_action.sandbox.sandbox import Sandbox
from tests.report.shop import stock
from tests.support.browser import launch
from tests.support.claims import PROSE, TRUE, Claiming
from tests.support.processes import ROOT, Process
from tests.support.trust import Trusting
from tests.support.world import STAMP, World

ON_CALL = "urn:li:corpuser:on-call"


def monitor_config(world):
    history = f"sqlite:///{world.directory / 'freshness.db'}"
    return {"history_url": history, "incidents": True, "alert_after": "1s", "objective": "99%"}


def fill(world, trusting, claiming):
    """Returns the three files, and the claim whose fall took others with it."""
    config = monitor_config(world)
    world.now = utc_now().replace(microsecond=0) - timedelta(hours=3)
    stock(world)
    for name in ("payouts", "refunds", "ledger"):
        claiming.table(name)
    teams = {"sales": ["orders", "raw_orders", "daily_revenue"], "logistics": ["shipments"]}
    for team, names in teams.items():
        for name in names:
            trusting.set_teams(name, team)
            trusting.set_owners(name, f"{team}-data")
            trusting.add_check(name)
    stamps = {"created": STAMP, "lastModified": STAMP}
    board = {"title": "Weekly revenue", "description": "", "lastModified": stamps}
    board["datasets"] = [world.urn("finance_summary")]
    world.hub.put("urn:li:dashboard:(looker,revenue)", "dashboardInfo", board)
    false = claiming.send("payouts", PROSE)
    claiming.send("refunds", "Support relies on it to answer customers.", cites=[false["id"]])
    claiming.send("ledger", TRUE)
    claiming.write(("ledger", "note"), "A remark by a person.")
    claiming.send(("ledger", "note"), "Free text that nobody reads.")
    claiming.send(("ledger", "status"), "The state that the order is in.")
    assert claiming.run("falsify", false["id"]).exit_code == 0
    for _ in range(3):
        world.scan(write=True, **config)
        world.advance("1h")
    world.now = utc_now().replace(microsecond=0)
    world.scan(write=True, **config)
    assert world.monitor(**config).lease.hold()
    assert trusting.audit("--write")["exit_code"] == 0
    return [world.config_file(**config), trusting.config_file(), claiming.config_file()], false


@contextmanager
def console(paths, *options, env=None):
    """Runs `serve`, and notes its `url` on loopback."""
    files = [each for path in paths for each in ("-c", path)]
    command = ("datahub-freshness", "serve", *files, "--port", "0", *options)
    with Process(*command, log_path=paths[0].with_name("serve.log"), env=env) as process:
        port = process.wait_until(lambda: re.search(r"is at http://\S+:(\d+)/", process.log))[1]
        process.url = f"http://127.0.0.1:{port}/"
        yield process


@contextmanager
def served_shop(folder):
    with Sandbox(token="the-pipelines-token") as hub, ExitStack() as resources:
        world = resources.enter_context(closing(World(hub, folder)))
        paths, false = fill(world, Trusting(world, resources), Claiming(world, resources))
        with console(paths) as process:
            process.world, process.false = world, false["id"]
            process.token = hub.access.token_for(ON_CALL, unrestricted=True)
            yield process


def sign_in(page, token):
    page.get_by_role("link", name="Sign in").first.click()
    page.get_by_label("Your DataHub token").fill(token)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Sign out").wait_for()


def _take_screenshot():
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    with TemporaryDirectory() as folder, served_shop(Path(folder)) as shop, sync_playwright() as p:
        page = launch(p).new_page(viewport={"width": 1360, "height": 600})
        page.goto(shop.url)
        sign_in(page, shop.token)
        with page.expect_navigation():
            page.get_by_role("button", name="Acknowledge").last.click()
        page.screenshot(path=ROOT / "docs/guides/console.png", full_page=True)


if __name__ == "__main__":
    _take_screenshot()
