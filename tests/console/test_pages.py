import pytest


def cells(row):
    return [" ".join(text.split()) for text in row.locator("th, td").all_inner_texts()]


@pytest.fixture
def page(open_page, site):
    return open_page(site)


def test_the_league_shows_ranks_movement_and_next_steps(page):
    sales, big, unrated = map(cells, page.locator("#league tbody tr").all())

    assert sales[:5] == ["1", "Sales", "75.00", "silver", "+40 points, up 1 place"]
    assert sales[-1].startswith("Describe datasets")
    assert (big[0], big[6]) == ("2", "120 of 120")
    assert (unrated[0], unrated[2], unrated[3]) == ("\N{EN DASH}", "\N{EN DASH}", "unrated")


def test_the_trend_breaks_at_a_missed_week_and_at_a_change_of_model(page):
    page.get_by_role("link", name="Sales").click()
    page.wait_for_selector("#trend svg")

    points = page.locator("#trend circle")
    assert [text.split()[-1] for text in points.all_text_contents()] == [
        "35",
        "35",
        "55",
        "35",
        "75",
    ]
    xs = [point.get_attribute("cx") for point in points.all()]
    lines = page.locator("#trend .joins").all()
    ends = [(line.get_attribute("x1"), line.get_attribute("x2")) for line in lines]
    assert ends == [(xs[1], xs[2]), (xs[3], xs[4])]
    assert page.locator("#trend .gap").text_content().endswith("not measured")
    assert points.last.bounding_box()["y"] < points.first.bounding_box()["y"]


def test_a_dataset_is_shown_with_each_signal_and_its_source(open_page, site):
    page = open_page(f"{site}team?urn=urn:li:domain:sales")

    assert cells(page.locator("#datasets tbody tr")) == [
        "postgres:sales.orders 0 direct downstreams",
        *("75.00", "silver", "35.00"),
        "100 4 of 4 assertions passing",
        "0 no description, no documented field, no glossary term",
        "100 has an owner",
        "100 measured: fresh",
        "25.00",
        "Describe it and its fields, and link a glossary term (up to +25)",
    ]


def test_paging_shows_every_dataset_once(open_page, site):
    page, seen = open_page(f"{site}team?urn=urn:li:domain:big"), []
    for number in (1, 2, 3):
        page.get_by_text(f"Page {number} of 3").wait_for()
        seen += page.locator("#datasets a").all_inner_texts()
        if number < 3:
            page.get_by_role("link", name="Next").click()

    assert seen == [f"postgres:t{n:03}" for n in range(120)]
    assert page.get_by_role("link", name="Next").count() == 0


def test_catalog_text_stays_text(page, hostile):
    page.get_by_role("link", name=hostile).click()
    page.wait_for_selector("#datasets")

    assert page.title() == page.inner_text("h1") == hostile
    assert page.inner_text("#datasets a") == f"postgres:{hostile}"
    assert page.locator("script, img").count() == 0


@pytest.mark.parametrize("path", ["", "team?urn=urn:li:domain:sales", "model"])
def test_a_page_fits_a_phone_in_the_shared_look_and_loads_nothing_else(open_page, site, path):
    page = open_page(site + path, color_scheme="dark", viewport={"width": 375, "height": 700})

    assert page.requested == [site + path, f"{site}style.css"]
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 19, 25)"
    assert page.evaluate("document.documentElement.scrollWidth") == 375
