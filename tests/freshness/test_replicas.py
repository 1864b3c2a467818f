"""Reading from a PostgreSQL standby that may lag."""

from contextlib import closing
from dataclasses import replace

import pytest

from datahub_freshness_action.databases import connections
from tests.claims.trial_support import Court
from tests.databases.warehouses import PostgresWarehouse
from tests.freshness.shop import Shop
from tests.support.claims import trials_during_twenty_loads
from tests.support.postgres import PostgresServer
from tests.support.processes import eventually
from tests.support.proxies import Line


@pytest.fixture
def replicated(world):
    """A shop that is read from a standby, the primary's server, and the standby's database."""
    with PostgresServer() as primary:
        database = primary.create_database()
        with primary.standby() as server:
            shop, standby = (
                Shop(world, PostgresWarehouse(database)),
                replace(database, port=server.port),
            )
            world.database["url"] = standby.url
            shop.create("t", 1)
            shop.create("dead", 99)
            catch_up(database, standby)
            yield shop, primary, standby


def catch_up(primary, standby):
    # A checkpoint also flushes the commits, which are asynchronous here.
    primary.execute("CHECKPOINT")
    [(position,)] = primary.execute("SELECT pg_current_wal_lsn()")
    eventually(lambda: standby.execute(f"SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{position}'"))


def pause(standby):
    standby.execute("SELECT pg_wal_replay_pause()")
    eventually(lambda: standby.execute("SELECT 1 WHERE pg_get_wal_replay_pause_state() = 'paused'"))


def leave_behind(standby, shop, change):
    shop.execute(change)
    shop.execute("CHECKPOINT")
    is_behind = "SELECT 1 WHERE pg_last_wal_receive_lsn() > pg_last_wal_replay_lsn()"
    eventually(lambda: standby.execute(is_behind))


def test_a_standby_is_judged_only_up_to_what_it_has_replayed(replicated):
    shop, _, standby = replicated
    pause(standby)
    assert shop.condition(write=True) == "FRESH"
    shop.world.advance("2d1h")
    leave_behind(standby, shop, f"INSERT INTO t VALUES ('{shop.ago(0)}')")

    lagging = shop.finding(write=True)
    shop.world.advance("10m")

    assert (lagging["reason"], lagging["role"]) == ("replica_lag", None)
    assert "lags by at least 2d" in lagging["detail"]
    assert shop.finding()["detail"] == lagging["detail"]
    assert shop.condition("dead") == "STALE"
    standby.execute("SELECT pg_wal_replay_resume()")
    catch_up(shop.warehouse.database, standby)
    assert shop.condition() == "FRESH"


def test_an_idle_primary_is_no_lag_and_a_lost_one_is(replicated):
    shop, primary, _ = replicated
    shop.world.advance("2d")

    eventually(lambda: shop.condition() == "STALE")
    primary.stop()
    eventually(lambda: shop.condition() == "replica_lag")


def test_the_monitor_leaves_a_standby_once_the_address_leads_to_the_primary(
    replicated, world, monkeypatch
):
    shop, primary, standby = replicated
    monkeypatch.setattr(connections, "_SECONDS_ON_A_LAGGING_REPLICA", 0)
    urn = world.table(shop.warehouse.urn("t"), None)
    pause(standby)
    world.advance("2d1h")
    leave_behind(standby, shop, f"INSERT INTO t VALUES ('{shop.ago(0)}')")
    with closing(Line(standby.port)) as address:
        world.database["url"] = replace(standby, port=address.port).url
        running = world.start()
        running.settle()
        assert "freshness_unmeasured" in world.tags(urn)

        address.leads_to = primary.port
        world.advance("1h")
        world.report_write(urn)
        running.settle()

    assert "freshness_unmeasured" not in world.tags(urn)


@pytest.fixture
def listed(replicated, world):
    """The URN of the table `t`, whose columns the catalog lists."""
    urn = world.table(replicated[0].warehouse.urn("t"), None, tags=())
    Court(world).put_schema(urn, {"loaded_at": "TIMESTAMP"})
    world.config_file()
    return urn


@pytest.mark.parametrize(
    ("column", "change"),
    [("loaded_at", "DELETE FROM t WHERE loaded_at IS NULL"), ("n", "ALTER TABLE t ADD n int")],
)
def test_a_lagging_standby_contradicts_no_claim(replicated, world, listed, column, change):
    shop, _, standby = replicated
    shop.execute("INSERT INTO t VALUES (NULL)")
    catch_up(shop.warehouse.database, standby)
    world.advance("1h")
    eventually(lambda: Court(world).verdict("Never null.", column, on=listed) == "CONTRADICTED")
    pause(standby)
    leave_behind(standby, shop, change)

    trial = Court(world).hear("Never null.", column, on=listed)

    assert trial.is_outage
    assert "a replica that lags" in trial.propositions[0].evidence


def test_a_table_that_a_lagging_standby_cannot_confirm_is_looked_for_again(
    replicated, world, listed
):
    shop, _, standby = replicated
    pause(standby)
    leave_behind(standby, shop, "DELETE FROM t")
    world.advance("1h")

    assert Court(world).hear("See the `dead` table.", on=listed).is_outage


def test_scans_of_a_lagging_standby_count_among_the_few_trials_an_hour(
    replicated, claiming, world, listed
):
    shop, _, standby = replicated
    running = claiming.start()
    claiming.send((listed, "loaded_at"), "Never null.")
    shop.execute("INSERT INTO t VALUES (NULL)")
    catch_up(shop.warehouse.database, standby)
    pause(standby)
    leave_behind(standby, shop, "DELETE FROM t WHERE loaded_at IS NULL")
    world.advance("1h")

    assert len(trials_during_twenty_loads(running, world, listed)) == 4
