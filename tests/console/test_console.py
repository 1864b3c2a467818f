"""The pages of all three features, in a browser."""

import json
from urllib.parse import urlencode

import pytest
import requests
import yaml
from playwright.sync_api import expect

from tests.console.shop import console, served_shop, sign_in
from tests.report.test_page import LOWEST_CONTRAST, focused, tables
from tests.support.world import World

PHONE = {"width": 390, "height": 800}
BEYOND_THE_SCREEN = """() => [...document.querySelectorAll("main *:not(#graph *, svg *)")]
  .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth)
  .map((each) => each.outerHTML.slice(0, 80))"""


def page_of(name):
    return "dataset?" + urlencode({"urn": World.urn(name)})


def words(page, selector):
    return " ".join(page.inner_text(selector).split())


def get(url):
    return requests.get(url, timeout=60)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with served_shop(tmp_path_factory.mktemp("shop")) as process:
        yield process


def test_now_gives_the_owner_the_lateness_all_that_is_affected_and_the_monitor(open_page, shop):
    page = open_page(shop.url)

    assert tables(page, ".fix h3") == ["orders", "customer_value", "shipments"]
    card = words(page, ".fix")
    assert "2d1h overdue 4 echoes downstream Owner: sales-data" in card
    assert "It is stale, and nothing upstream explains that." in card
    assert "Affects 6 datasets, 1 dashboard, with Weekly revenue." in card
    assert "alive freshness" in words(page, "#monitors")
    page.get_by_label("List no_cadence").click()
    expect(page.locator("#rows a")).to_have_text(["sqlite:shop.main.open_orders"])


def test_the_api_gives_the_json_of_status(shop):
    def timeless(report):
        return report["to_fix"], [(f["urn"], f["state"], f["role"]) for f in report["findings"]]

    printed = json.loads(shop.world.run("status", "--format", "json").stdout)
    served = get(f"{shop.url}api/status").json()

    assert served.keys() == printed.keys()
    assert timeless(served) == timeless(printed)


def test_a_dataset_has_its_reasons_timeline_trust_and_a_graph_for_the_keyboard(open_page, shop):
    page = open_page(shop.url + page_of("daily_revenue") + "#lineage")

    assert "It is stale only because an upstream is stale." in words(page, "#verdict")
    assert "3h stale" in words(page, "#timeline")
    assert "1 of 1 assertion passing" in words(page, "#trust")
    expect(page.locator(".node[aria-current]")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    assert focused(page) == "sqlite:shop.main.orders: Stale, root cause, to fix"
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("sqlite:shop.main.orders")
    assert "Weekly revenue" in words(page, "#affected")


def test_claims_have_a_queue_agents_an_index_and_the_graph_of_a_revert(open_page, shop):
    page = open_page(f"{shop.url}claims")

    assert "It replaces or removes what a person wrote." in words(page, "#queue")
    assert "It replaces: A remark by a person." in words(page, "#queue")
    assert "1 supported and 1 contradicted" in words(page, "#agents")
    assert "50% of 2 claims" in words(page, "#index")
    page.click("#reverts a")
    expect(page.locator(".node .signed")).to_have_text(
        ["reverted, contradicted", "reverted, unverifiable"]
    )
    page.goto(shop.url + page_of("ledger"))
    assert "order_id is unique." in words(page, "#claims")


def test_unknown_time_meets_no_objective(open_page, shop):
    page = open_page(f"{shop.url}teams")

    assert "to be fresh for 99% of the time" in words(page, "#objectives")
    assert set(page.locator("#objectives .badge").all_inner_texts()) == {"not known"}
    assert page.locator("#league tbody th").all_inner_texts() == ["Sales", "Logistics"]


def test_someone_who_signs_in_acknowledges_mutes_and_unmutes_in_their_name(open_page, shop):
    page = open_page(shop.url + page_of("shipments"))
    assert page.locator("#on-call button").count() == 0
    sign_in(page, shop.token)

    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator("#on-call")).to_contain_text("acknowledged by on-call")
    page.get_by_label("Reason").fill("<b>The carrier is down</b>")
    page.keyboard.press("Enter")
    expect(page.locator("#on-call")).to_contain_text("by on-call: <b>The carrier is down</b>")
    assert "Stale" in words(page, "#verdict")
    page.get_by_role("button", name="Unmute").click()
    expect(page.locator("#on-call")).not_to_contain_text("muted")
    assert shop.token not in shop.log + page.content() + str(page.context.cookies())


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_is_legible_on_a_phone_and_loads_nothing_from_elsewhere(open_page, shop, scheme):
    paths = ["", "datasets", page_of("orders"), page_of("ledger"), page_of("open_orders"), "teams"]
    paths += [
        "team?urn=urn:li:domain:sales",
        "model",
        "claims",
        f"claim?id={shop.false}",
        "sign-in",
    ]
    page = open_page(shop.url, color_scheme=scheme, viewport=PHONE)

    for path in paths:
        page.goto(shop.url + path)
        assert page.evaluate(BEYOND_THE_SCREEN) == [], path
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5, path
        assert "`" not in page.inner_text("body"), path
    assert all(url.startswith(shop.url) for url in page.requested)


def test_now_refreshes_itself_and_says_when_datahub_or_the_console_is_down(open_page, world):
    world.table("orders")
    world.scan(write=True)

    def refreshed(selector, text):
        def shows():
            page.clock.run_for(15_000)
            page.wait_for_timeout(300)
            return any(text in each for each in page.locator(selector).all_inner_texts())

        return any(shows() for _ in range(60))

    with console([world.config_file()]) as server:
        page = open_page("about:blank")
        page.clock.install()
        page.goto(server.url)
        assert page.inner_text("h1") == "No problems: every dataset is fresh."
        page.focus("#site a")

        world.sql("DELETE FROM orders")
        world.scan(write=True)
        assert refreshed("h1", "1 dataset is broken.")

        world.hub.faults.down = True
        assert refreshed("h1", "The present state is not known.")
        assert "DataHub cannot be read just now" in words(page, "main")
        assert get(f"{server.url}api/status").status_code == 503
    assert refreshed("[role=alert]:visible", "The console is not answering")
    assert focused(page) == "Now"
    page.errors.clear()


def test_an_empty_console_says_what_to_do_and_needs_no_secret_of_a_warehouse(
    world, trusting, claiming
):
    database = world.database | {"url": "${NOT_SET_HERE}"}
    slack = [{"type": "slack", "url": "${NOT_SET_HERE}"}]
    paths = [world.config_file(databases=[database]), trusting.config_file(notify=slack)]

    with console([*paths, claiming.config_file(notify=slack)]) as server:
        now, teams, claims = (get(server.url + path).text for path in ("", "teams", "claims"))
        absent = [get(server.url + path) for path in (page_of("orders"), "claim?id=x")]

    assert "DataHub lists no dataset" in now
    assert "is not running" in now
    assert "No team has been scored yet" in teams
    assert "No claim waits for a reviewer" in claims
    assert [each.status_code for each in absent] == [404, 404]
    assert not [*world.directory.glob("*history.db"), *world.directory.glob("ledger.db")]


def test_catalog_text_stays_text_in_every_part(open_page, world, trusting, hostile):
    world.table(name := hostile.replace('"', "'").replace("(1)", "1"), "3d")
    world.table("child", "3d", upstreams=[name])
    trusting.set_owners(name, "<img src=x>")
    world.scan(write=True)

    with console([world.config_file()]) as server:
        for path in ("", "datasets", page_of("child"), page_of(name)):
            page = open_page(server.url + path)
            assert name in page.inner_text("main")
            assert page.locator("main script, img").count() == 0


def test_a_wide_graph_is_sent_only_as_far_as_it_is_drawn(open_page, world):
    world.table("source", "3d")
    for number in range(60):
        world.table(f"child{number:02}", "3d", upstreams=["source"])
    world.scan(write=True)

    with console([world.config_file()]) as server:
        page = open_page(server.url + page_of("source"))
        expect(page.locator(".node")).to_have_count(7)
        assert page.inner_text(".tab.after") == "+54"
        page.goto(f"{server.url}datasets")
        page.get_by_role("link", name="Next").click()
        expect(page.locator("#rows tr")).to_have_count(11)
        expect(page.locator("#rows tr").first).to_be_in_viewport()


def test_two_monitors_share_one_console_and_one_that_stopped_is_named(world):
    world.table("orders", "3d")
    world.table("stock", "3d")
    world.scan(write=True, name="sales", include=["*orders"])
    paths = [
        world.config_file(n, include=[f"*{t}"]) for n, t in [("sales", "orders"), ("ops", "stock")]
    ]

    with console(paths) as server:
        report, now = get(f"{server.url}api/status").json(), get(server.url).text

    assert [each["state"] for each in report["findings"]] == ["STALE", "UNMEASURED"]
    assert "<strong>ops</strong> is not running" in now
    assert "<strong>sales</strong> is not running" not in now


def test_files_of_two_datahubs_are_refused(world, trusting):
    other = trusting.config_file()
    other.write_text(
        yaml.safe_dump(trusting.pipeline() | {"datahub": {"server": "http://x.invalid"}})
    )

    result = world.run("serve", "-c", other)

    assert (result.exit_code, "one console for each DataHub" in result.stderr) == (2, True)
