"""Without a broker, a client's commit and its close block for a session timeout or more, and take
no limit. A process that is stopping cannot wait for that."""

import logging
from collections.abc import Callable
from concurrent.futures import wait

from datahub_freshness_action.common.background import in_background

_PATIENCE_SECONDS = 5
_STOP_CHECK_SECONDS = 0.25

logger = logging.getLogger(__name__)


class Patience:
    """For the blocking calls of one client."""

    def __init__(self, is_stopping: Callable[[], bool] = lambda: True) -> None:
        self._is_stopping = is_stopping
        self._has_run_out = False

    def call(self, blocking: Callable[[], None]) -> None:
        # The abandoned call still uses the client, so closing it would not be safe.
        if self._has_run_out:
            return
        outcome = in_background(blocking, "kafka-call")
        while not outcome.done() and not self._is_stopping():
            wait([outcome], _STOP_CHECK_SECONDS)
        if wait([outcome], _PATIENCE_SECONDS).done:
            outcome.result()
        else:
            self._has_run_out = True
            logger.warning(
                "Kafka has not answered in %ds, so it is left without a last commit. "
                "Events since the one before will be delivered again.",
                _PATIENCE_SECONDS,
            )
