"""What the Action learns by seeing loads happen."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from datahub_freshness_action.databases.readings import Reading
from datahub_freshness_action.freshness.history import sightings
from datahub_freshness_action.freshness.history.database import FreshnessHistory


def states_during(shop, running, duration, each_step):
    seen = []

    def step():
        seen.append(shop.world.record("t")["state"])
        each_step()

    shop.live(running, duration, step, step="1h")
    return seen


def test_a_full_refresh_is_learned_from_the_loads_that_are_seen_also_across_a_restart(shop):
    def refresh():
        if shop.is_at(3):
            shop.add("t", shop.world.now, replace=True)

    shop.table("t", [shop.world.now - timedelta(hours=9)])

    assert set(states_during(shop, shop.start(), "4d", refresh)) == {"UNMEASURED"}
    running = shop.start()
    assert "STALE" not in states_during(shop, running, "6d", refresh)

    assert shop.world.record("t")["declared"].startswith(
        "every 1d, grace 8h (learned from watching"
    )
    shop.live(running, "1d", step="1h")
    assert shop.world.record("t")["state"] == "STALE"


def test_events_that_are_loaded_each_night_are_never_stale_until_a_night_is_missed(shop):
    def events_of(midnight, days=1):
        return [midnight - timedelta(minutes=30 * n + 1) for n in range(48 * days)]

    def load():
        if shop.is_at(9):
            shop.add("t", *events_of(shop.world.now.replace(hour=0)))

    shop.table("t", events_of(shop.world.now.replace(hour=0), days=10), column="event_time")
    running = shop.start()

    states = states_during(shop, running, "12d", load)

    assert "STALE" not in states
    assert set(states[-48:]) == {"FRESH"}
    shop.live(running, "36h", step="1h")
    assert shop.world.record("t")["state"] == "STALE"


def lands_at_nine(shop, **config):
    """Yesterday's date arrives at nine, three hours after the default grace has ended."""

    def load():
        if shop.is_at(9):
            shop.add("t", (shop.world.now - timedelta(days=1)).date())

    yesterday = (shop.world.now - timedelta(days=1)).date()
    shop.table("t", [yesterday], column="sale_date", tags=config.pop("tags", ["daily_refresh"]))
    running = shop.start(**config)
    return running, states_during(shop, running, "6d", load)


def test_a_batch_that_always_lands_at_the_same_hour_stops_being_late(shop):
    running, states = lands_at_nine(shop)

    assert "STALE" in states[:72]
    assert set(states[72:]) == {"FRESH"}
    assert shop.world.record("t")["declared"] == (
        "every 1d, grace 12h (tag daily_refresh; grace learned from 3 loads that were alike late)"
    )
    shop.live(running, "25h", step="1h")
    assert shop.world.record("t")["state"] == "STALE"


@pytest.mark.parametrize(
    "config",
    [
        {"learn": False},
        {"rules": [{"match": "*", "grace": "6h"}]},
        {"rules": [{"match": "*", "cadence": "30h"}], "tags": []},
    ],
)
def test_no_grace_is_learned_against_a_declared_limit(shop, config):
    _, states = lands_at_nine(shop, **config)

    assert "STALE" in states[-24:]


def test_late_loads_that_lose_the_rhythm_teach_no_grace(shop):
    shop.world.table("t")
    running = shop.start()

    for _ in range(5):
        shop.live(running, "40h", step="2h")
        shop.world.load("t")
    shop.live(running, "2h", step="1h")

    assert shop.world.record("t")["declared"] == "every 1d, grace 6h (tag daily_refresh)"


def test_an_outage_of_the_storage_delays_no_verdict(shop, caplog):
    shop.table("watched", [shop.world.now])
    shop.table("t", shop.loads("1d", 30, last="3d"))

    shop.start(history_url="sqlite:////dev/null/history.db")

    assert shop.world.record("t")["state"] == "STALE"
    assert shop.world.record("watched")["reason"] == "thin_history"
    assert "Loads are not being noted" in caplog.text


def test_watching_keeps_to_min_interval_also_across_a_restart(shop):
    shop.table("t", [shop.world.now])
    databases = [shop.world.database | {"min_interval": "6h"}]
    shop.start(databases=databases)

    running = shop.start(databases=databases)
    shop.live(running, "13h")

    assert len(running.calls) == 2


def test_a_scan_that_does_not_write_notes_nothing(shop):
    shop.table("t", [shop.world.now])

    shop.finding("t")

    assert not (shop.world.directory / "history.db").exists()


def test_only_the_latest_sightings_are_kept(shop, history_url, monkeypatch):
    monkeypatch.setattr(sightings, "MOST_SIGHTINGS", 3)
    times = shop.loads("1d", 5)

    with closing(FreshnessHistory(history_url)) as history:
        for time in times:
            for at in (time, time + timedelta(hours=1)):
                looks = dict.fromkeys("ab", (Reading(time, "at"), at))
                sightings.note_looks(history.storage(writable=True), looks)
        kept = sightings.read_sightings(history.storage(writable=False), ["a"])

    assert [each.data_time for each in kept["a"]] == times[-3:]
    assert kept["a"][-1].missed_at == times[-2] + timedelta(hours=1)


def test_a_learned_cadence_comes_to_allow_for_rows_that_show_long_after_their_time(shop):
    def commit():
        if shop.world.now.minute == 50:
            shop.add("t", shop.world.now.replace(minute=0))

    shop.table("t", [shop.world.now - timedelta(hours=n) for n in range(1, 300)])
    running = shop.start()
    shop.live(running, "5h", commit, step="5m")

    states = set()
    shop.live(running, "2h", lambda: (states.add(shop.world.record("t")["state"]), commit()), "5m")

    assert states == {"FRESH"}
    assert shop.world.record("t")["declared"].endswith("3 loads that were alike late)")


def test_a_note_that_was_overwritten_is_passed_over(shop):
    shop.table("t", [shop.world.now])
    shop.finding("t", write=True)
    with closing(sqlite3.connect(shop.world.directory / "history.db")) as history, history:
        history.execute("UPDATE datahub_freshness_sightings SET sighting = '{}'")
    shop.world.advance("2d")

    assert shop.condition("t", write=True) == "thin_history"
