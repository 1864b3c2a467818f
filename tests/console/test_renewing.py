from threading import Event

import pytest

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.console import renewing
from datahub_freshness_action.console.renewing import NotReady, Renewed, attempted


@pytest.fixture
def costly(monkeypatch):
    """All work counts as too slow to wait for."""
    monkeypatch.setattr(renewing, "_CHEAP_SECONDS", 0)
    monkeypatch.setattr(renewing, "_PATIENCE_SECONDS", 0)


def test_costly_work_is_not_repeated_for_each_request(costly):
    kept = Renewed(iter([1, 2]).__next__, "It", least_rest=600)
    kept.renew().result()

    assert [kept.renew().result() or kept.get().value for _ in range(3)] == [1, 1, 1]


def test_no_request_waits_for_costly_work(costly):
    go = Event()
    kept = Renewed(go.wait, "It")

    with pytest.raises(NotReady, match="first time"):
        kept.get().required()
    assert attempted(go.wait, "It")().problem == "It did not answer in time."
    go.set()
    kept.renew().result()
    assert kept.get().required() is True


def test_a_failure_keeps_the_last_value_marks_it_and_hides_the_cause(caplog):
    values = [1]

    def read():
        if not values:
            raise ExplainedError("/a/private/path is damaged")
        return values.pop()

    kept = Renewed(read, "The history")
    first, second = kept.get(), kept.get()

    assert (second.value, second.at) == (1, first.at)
    with pytest.raises(NotReady, match=r"^The history cannot be read just now"):
        second.required()
    assert "private" in caplog.text
    assert "private" not in second.problem
    values.append(2)
    assert kept.get().required() == 2
