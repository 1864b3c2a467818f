"""Asks for the stored findings again and again, until they are fresh or time is up."""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from datahub_freshness_action.catalog.errors import TokenRefused
from datahub_freshness_action.common.backoff import Backoff
from datahub_freshness_action.common.errors import Unavailable
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.freshness.commands.scan import Report
from datahub_freshness_action.freshness.commands.status import status
from datahub_freshness_action.freshness.decide.summary import ExitCode
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline

logger = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 15.0


def status_within(
    pipeline: FreshnessPipeline,
    selectors: Sequence[str],
    progress: Progress,
    patience: timedelta,
    *,
    ignore_upstream: bool,
    keep_lineage: bool = False,
) -> Report:
    """The last report. An outage of DataHub is raised only if it outlasts the wait."""
    deadline = time.monotonic() + patience.total_seconds()
    backoff, said = Backoff(_FIRST_PAUSE, _LONGEST_PAUSE), ""
    while True:
        try:
            report = status(pipeline, selectors, progress, keep_lineage=keep_lineage)
        except Unavailable as outage:
            # No wait mends a token that has never been accepted.
            if time.monotonic() >= deadline or (isinstance(outage, TokenRefused) and not said):
                raise
            news = str(outage)
        else:
            report = report.ignoring_upstream() if ignore_upstream else report
            if report.conclusion.exit_code == ExitCode.ALL_FRESH or time.monotonic() >= deadline:
                return report
            news = report.conclusion.headline
        if news != said:
            logger.warning("Waiting. %s", said := news)
        progress.pause(max(min(backoff.next(), deadline - time.monotonic()), 0))
