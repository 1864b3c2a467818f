"""Which changes have a claim tried again, and what the new verdict does to it."""

import pytest

from tests.claims.trial_support import Court
from tests.support.claims import TRUE

ORDERS = {"order_id": "INTEGER", "status": "TEXT"}
ONLY_COMPLETED = "Contains only completed orders."


@pytest.fixture
def shop(world):
    shop = Court(world)
    shop.table("orders", ORDERS, [(1, "completed"), (2, "completed")])
    return shop


@pytest.fixture
def wait(claiming, world, shop):
    """Starts the Action. Each call gives it time for two retrials."""
    running = claiming.start()

    def wait():
        running.settle()
        for _ in range(3):
            world.advance("1m")
            running.settle()

    return wait


def state(claiming):
    [claim] = claiming.claims()
    return claim["status"], claim["verdict"]


@pytest.mark.parametrize("text", [ONLY_COMPLETED, f"{TRUE} {ONLY_COMPLETED}"])
def test_a_sentence_that_can_no_longer_be_checked_drifts(claiming, world, shop, wait, text):
    def rename(old, new):
        world.advance("1h")
        world.sql(f"ALTER TABLE orders RENAME {old} TO {new}")
        shop.put_schema(world.urn("orders"), {"order_id": "INTEGER", new: "TEXT"})
        wait()

    claiming.send("orders", text)

    for old, new in (("status", "flag"), ("flag", "mark")):
        rename(old, new)
        assert state(claiming) == ("drifted", "UNSUPPORTED")
        assert len(world.active_incidents("orders")) == 1

    rename("mark", "status")
    assert state(claiming) == ("committed", "SUPPORTED")
    assert not world.active_incidents("orders")


def test_undoing_a_soft_delete_ends_the_drift(claiming, world, hub, wait):
    claiming.send("orders", TRUE)
    hub.put(world.urn("orders"), "status", {"removed": True})
    wait()
    assert state(claiming) == ("committed", "SUPPORTED")
    world.report_write("orders")
    wait()
    assert state(claiming)[0] == "drifted"

    hub.put(world.urn("orders"), "status", {"removed": False})
    wait()

    assert state(claiming) == ("committed", "SUPPORTED")
    assert not world.active_incidents("orders")
