"""A learned cadence follows a new schedule, and never an outage."""

from datetime import timedelta
from random import Random

import pytest

from datahub_freshness_action.common.times import parse_duration


def terms(finding):
    return finding["declared"].partition(" (")[0]


def go_on(shop, every, count, keeps=lambda _: True):
    """Loads for so many periods, and then has the table reviewed."""
    for _ in range(count):
        shop.world.advance(every)
    shop.add("t", *filter(keeps, shop.loads(every, count, last="0s")))
    shop.finding("t", write=True)
    return terms(shop.finding("t", write=True))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("every", "count"), [("20m", 700), ("1h", 240), ("1d", 12)])
def test_outages_never_relax_a_cadence(shop, every, count, seed):
    random, period = Random(seed), parse_duration(every)
    shop.table("t", shop.loads(every, count, last="0s"))
    learned = terms(shop.finding("t", write=True))

    for _ in range(5):
        shop.world.now += period * random.randint(2, count // 2)
        assert shop.condition("t", write=True) == "STALE"
        assert go_on(shop, every, random.randint(count // 6, count)) == learned


def test_a_stream_is_not_relaxed_by_several_outages_in_a_week(shop):
    random = Random(1)
    steady = sorted(
        shop.world.now - timedelta(minutes=random.uniform(0, 20_000)) for _ in range(9_000)
    )
    shop.table("t", steady)
    learned = terms(shop.finding("t", write=True))

    for _ in range(4):
        shop.world.advance("7h")
        assert go_on(shop, "5m", 12 * 40) == learned


def test_a_table_that_is_now_loaded_more_often_is_held_to_that(shop):
    shop.table("t", shop.loads("1d", 30, last="0s"))
    shop.finding("t", write=True)

    assert go_on(shop, "1h", 24 * 16) == "every 1h, grace 45m"


def test_a_slower_schedule_is_taken_once_it_has_been_kept_for_six_loads(shop):
    shop.table("t", shop.loads("1d", 30, last="0s"))
    shop.finding("t", write=True)

    assert go_on(shop, "7d", 4) == "every 1d, grace 8h"
    assert go_on(shop, "7d", 2) == "every 7d, grace 3d"


def test_a_job_that_no_longer_runs_at_weekends_stops_alarming_on_them(shop):
    shop.table("t", shop.loads("1d", 60, last="0s"))
    shop.finding("t", write=True)

    def on_weekdays(time):
        return time.weekday() < 5

    assert go_on(shop, "1d", 14, on_weekdays) == "every 1d, grace 8h"
    assert go_on(shop, "1d", 7, on_weekdays).endswith("* * 1-5 in UTC, grace 8h")


def test_a_review_is_not_put_off_by_a_clock_that_was_wrong(shop):
    right = shop.world.now
    shop.table("t", shop.loads("1d", 3))
    shop.world.advance("25d")
    assert shop.condition("t", write=True) == "thin_history"

    shop.world.now = right
    shop.add("t", *shop.loads("1d", 20))

    assert shop.condition("t", write=True) == "FRESH"


def test_a_daily_scan_that_never_finds_the_table_fresh_still_learns_its_new_schedule(shop):
    shop.table("t", shop.loads("1h", 300, last="0s"))
    shop.finding("t", write=True)

    for _ in range(16):
        shop.world.advance("1d")
        shop.add("t", shop.world.now - timedelta(hours=9))
        finding = shop.finding("t", write=True)

    assert finding["state"] == "FRESH"
    assert terms(finding).startswith("every 1d")


def test_failed_builds_do_not_relax_a_rhythm_that_came_from_a_source(shop):
    shop.table("raw", shop.loads("1d", 30))
    shop.table("t", shop.loads("1d", 30), upstreams=["raw"])

    for day in range(28):
        for name in ("raw", "t")[: 1 if day in (2, 7, 11, 17, 22) else 2]:
            shop.add(name, shop.world.now)
        assert terms(shop.finding("t", write=True)).startswith("every 1d")
        shop.world.advance("1d")


def test_a_weekly_pause_that_a_short_history_hid_is_learned_after_three_alarms(shop):
    shop.table("t", shop.loads("1h", 24 * 9, last="0s"))
    shop.finding("t", write=True)

    def outside_the_window(time):
        return time.weekday() < 6 or time.hour > 6

    assert go_on(shop, "1h", 24 * 14, outside_the_window) == "every 1h, grace 45m"
    assert go_on(shop, "1h", 24 * 14, outside_the_window) == "every 1d"
