import pytest

from tests.alerts.conftest import alerting  # noqa: F401
from tests.support.receiver import Receiver


@pytest.fixture
def second_receiver():
    with Receiver() as listening:
        yield listening
