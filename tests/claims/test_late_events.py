"""Events that come a second time."""

import time

import pytest

from datahub_freshness_action.claims.changes import review
from tests.support.claims import AGENT, PROSE, TRUE


@pytest.fixture(autouse=True)
def orders(claiming):
    return claiming.table("orders")


def write(claiming, *arguments):
    """Returns its event. DataHub stamps in milliseconds, and no two writes here share one."""
    time.sleep(0.002)
    claiming.write("orders", *arguments)
    return claiming.world.hub.changes[-1]


def test_an_old_edit_by_a_person_does_not_end_a_later_claim_of_the_same_text(claiming, orders):
    running, pipeline = claiming.start(), claiming.pipeline()
    write(claiming, TRUE, AGENT)
    running.settle()
    edit = write(claiming, PROSE)
    write(claiming, TRUE, AGENT)
    running.settle()

    running.handle([edit])
    running.settle()
    review.reject(pipeline, pipeline.ledger.about([orders])[-1].id)

    assert claiming.value("orders") == PROSE
