import re

import pytest
from playwright.sync_api import expect

from datahub_freshness_action.catalog.links import link_to, web_address
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.freshness.decide.attribution import Node
from tests.report.shop import stock
from tests.report.warehouse import aged, page_of, urn

# The lowest ratio, as WCAG defines it, between any text in view and what lies behind it.
LOWEST_CONTRAST = """() => {
  const luminance = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeValue?.trim());
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter((element) => element.checkVisibility() && hasText(element))
    .map((element) => {
      const pair = [getComputedStyle(element).color, behind(element)].map(luminance);
      return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    }));
}"""


def tables(page, selector="#rows td:nth-child(2)"):
    return [name.removeprefix("sqlite:shop.main.") for name in texts(page, selector)]


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText")


def test_standard_output_is_the_page_alone_and_the_exit_code_is_the_scans(world):
    world.table("orders", "2d")

    result = world.run("scan", "--format", "html")

    assert result.exit_code == 1
    assert re.fullmatch(r"<!doctype html>.*</html>", result.stdout.strip(), re.DOTALL)


@pytest.mark.parametrize("scripts", [True, False])
def test_it_opens_on_the_list_to_fix_and_the_coverage_with_or_without_scripts(shop, view, scripts):
    page = view(shop, java_script_enabled=scripts)

    assert page.inner_text("h1") == "6 datasets are stale."
    assert tables(page, ".fix h3") == ["orders", "customer_value", "shipments"]
    assert "1d22h overdue 4 echoes" in " ".join(page.inner_text(".fix").split())
    assert "16 of 18 datasets measured." in page.inner_text("#coverage")
    assert texts(page, "#coverage .badge") == ["6 stale", "2 unmeasured", "10 fresh"]
    assert len(tables(page)) == 18
    assert (page.locator("button:visible").count() > 0) is scripts


def test_it_requests_nothing_and_the_browser_would_let_it_request_nothing(world, shop, view):
    page = view(shop)
    assert page.requested == [page.url]

    outcome = page.evaluate(
        "url => fetch(url, {mode: 'no-cors'}).then(() => 'fetched', () => 'refused')",
        f"{world.hub.url}/config",
    )

    assert outcome == "refused"
    assert "Content Security Policy" in page.errors[0]
    page.errors.clear()


def test_the_table_is_searched_filtered_and_sorted(shop, view):
    page = view(shop)

    page.fill("#search", "FRESH raw_")
    assert tables(page) == ["raw_customers", "raw_orders"]
    page.fill("#search", "no such words")
    assert page.inner_text("#count") == "No dataset matches"
    page.fill("#search", "")
    page.select_option("#filter", "Unmeasured")
    assert tables(page) == ["carrier_feed", "open_orders"]
    page.select_option("#filter", "To fix")
    page.click("th >> text=Age")
    assert tables(page) == ["shipments", "orders", "customer_value"]
    page.select_option("#filter", "All datasets")
    page.click("th >> text=Age")
    assert tables(page)[0] == "customer_value"
    assert tables(page)[-2:] == ["carrier_feed", "open_orders"]


def test_a_reason_in_the_coverage_lists_its_datasets(shop, view):
    page = view(shop)

    page.get_by_label("List no_cadence").click()
    assert tables(page) == ["open_orders"]

    page.click("#narrowing")
    assert len(tables(page)) == 18


def test_the_keyboard_alone_goes_from_a_search_to_the_graph_and_through_it(shop, view):
    page = view(shop)

    page.keyboard.press("/")
    page.keyboard.type("daily_revenue")
    for _ in range(9):  # The filter, the table, its six headings, and its first row.
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert focused(page) == "sqlite:shop.main.daily_revenue: Stale, echo"

    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    assert focused(page) == "sqlite:shop.main.orders: Stale, root cause, to fix"
    assert tables(page, "#selected h3") == ["orders"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(world, scanned, shop, view, scheme):
    page = view(scanned(rules=[{"match": "*.raw_orders", "warn_after": "1h"}]), color_scheme=scheme)

    assert page.locator(".node.warn").count() == 1
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 128) is (scheme == "dark")


def test_states_differ_without_colour_and_unmeasured_is_grey(shop, view):
    page = view(shop)

    stale, unmeasured, fresh = page.locator("#coverage .badge").evaluate_all(
        """badges => badges.map((badge) => ({
          sign: getComputedStyle(badge, "::before").content,
          border: getComputedStyle(badge).borderStyle,
          colour: getComputedStyle(badge).color.match(/\\d+/g).map(Number),
        }))"""
    )

    assert len({each["sign"] for each in (stale, unmeasured, fresh)}) == 3
    assert unmeasured["border"] not in (stale["border"], fresh["border"])
    assert max(unmeasured["colour"]) - min(unmeasured["colour"]) < 32


def test_a_narrow_window_does_not_scroll_sideways(world, scanned, view):
    world.table("a_very_long_name_" * 8, "3d")

    page = view(scanned(), viewport={"width": 320, "height": 640})

    assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.parametrize("scripts", [True, False])
def test_markup_and_escapes_in_names_and_reasons_stay_text(world, scanned, view, scripts):
    text = "</script><script>alert`1`</script><img src=x>**b** {{7*7}} \x1b[31m \u202eé"
    shown = text.replace("\x1b", r"\x1b").replace("\u202e", r"\u202e")
    world.table(text, "3d")
    world.table("child", "3d", upstreams=[text])
    world.table("undeclared", "1h")
    world.set_property("undeclared", "freshness.cadence", text)

    html = scanned()
    page = view(html, java_script_enabled=scripts)

    assert html.isascii()
    assert tables(page, ".fix h3") == [shown]
    assert tables(page)[0] == shown
    assert shown in page.inner_text(".reason")
    assert page.locator("script").count() == 2
    assert page.locator("img").count() == 0
    assert texts(page, ".node strong") == ([shown, "child"] if scripts else [])


def test_links_lead_to_datahub_and_a_dataset_that_it_lacks_has_none(world, scanned, view):
    orders = world.table("orders", "3d")

    page = view(scanned(orders, dataset_urn("sqlite", "shop.main.typo"), "urn:nonsense"))

    links = page.get_by_role("link", name="Open in DataHub")
    assert [each.get_attribute("href") for each in links.all()] == [
        link_to(web_address(world.hub.url), orders)
    ] * 2
    page.click("#rows >> text=typo")
    assert "Uncovered" in page.inner_text("#selected")
    assert page.locator("#selected a").count() == 0


def test_a_scan_that_finds_nothing_does_not_look_like_good_news(scanned, view):
    page = view(scanned())

    assert "There may be more problems: no dataset is in scope." in page.inner_text("header")
    assert "could be measured" in page.inner_text("#to-fix")
    assert page.locator(".good").count() == 0


def test_writes_are_reported(world, scanned, view):
    world.table("orders")

    assert "1 verified." in view(scanned("--write")).inner_text("#coverage")


def test_links_follow_the_configured_address(world, scanned):
    world.table("orders", "3d")

    html = scanned(datahub_url=f"{world.hub.url}/catalog/")

    assert f'href="{world.hub.url}/catalog/dataset/urn%3Ali%3Adataset' in html


def test_a_broken_table_is_shown_with_its_reason_and_no_age(world, scanned, view):
    world.table("orders")
    world.scan(write=True)
    world.sql("DELETE FROM orders")

    card = " ".join(view(scanned()).inner_text(".fix").split())

    assert "broken" in card
    assert "overdue" not in card
    assert "(tag daily_refresh). The table" in card


@pytest.mark.parametrize("command", ["scan", "status"])
def test_a_card_names_the_owner_and_explains_its_term(world, trusting, view, command):
    stock(world)
    trusting.set_owners("orders", "sales-data")
    world.scan(write=True)

    page = view(world.run(command, "--format", "html").stdout)

    first, second, _ = (" ".join(text.split()) for text in texts(page, ".fix"))
    assert "Owner: sales-data It is stale, and nothing upstream explains that." in first
    assert "No owner Its upstream is stale, but its own load stopped too." in second
    assert "Job" in texts(page, ".node .signed")


def test_the_chosen_table_survives_a_reload_a_section_link_and_going_back(shop, view):
    page = view(shop)
    for name in ("shipments", "payments"):
        page.click(f"#rows >> text={name}")
    page.click("nav >> text=Coverage")

    page.reload()
    expect(page.locator("#selected h3")).to_have_text("sqlite:shop.main.payments")
    page.go_back()
    expect(page.locator("#selected h3")).to_have_text("sqlite:shop.main.shipments")


def test_a_search_finds_a_cause_upstream_of_the_scan_and_a_urn(world, scanned, view):
    stock(world)
    page = view(scanned(world.urn("daily_revenue")))

    page.fill("#search", "sqlite:shop.main.orders")
    assert "orders (upstream of this scan)" in tables(page)
    page.fill("#search", world.urn("daily_revenue"))
    assert tables(page) == ["daily_revenue"]


def test_on_a_phone_the_age_is_in_view_and_next_shows_the_new_first_row(view):
    page = view(
        page_of({urn(f"t{n:03}"): Node(aged(30)) for n in range(120)}),
        viewport={"width": 390, "height": 700},
    )

    page.click("#next")

    expect(page.locator("#rows tr").first).to_contain_text("t050")
    expect(page.locator("#rows td.number").first).to_be_in_viewport(ratio=1)


def test_a_command_in_an_explanation_is_code_and_an_empty_scope_has_a_next_step(world, view):
    assert "Next, ingest some" in view(world.run("status", "--format", "html").stdout).inner_text(
        "main"
    )
    world.table("orders")

    page = view(world.run("status", "--format", "html").stdout)

    assert "`" not in page.inner_text("body")
    assert texts(page, "code") == ["scan --write"] * 3
