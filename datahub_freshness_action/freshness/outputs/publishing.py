"""What follows from verified findings: the history, assertions, incidents and messages."""

from dataclasses import replace

from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outcomes import Results
from datahub_freshness_action.freshness.outputs.alerts.manager import AlertManager
from datahub_freshness_action.freshness.outputs.assertions import Assertions
from datahub_freshness_action.freshness.outputs.history import HistoryWriter


class Outputs:
    """`one_shot` is for a run that ends, and so cannot come back for a second reading."""

    def __init__(self, pipeline: FreshnessPipeline, *, one_shot: bool) -> None:
        self.outbox = pipeline.open_outbox()
        self._assertions = Assertions(pipeline)
        self._history = HistoryWriter(pipeline)
        self._alerts: AlertManager | None = None
        """None in a dry run, which publishes nothing."""
        if not pipeline.config.dry_run:
            self._alerts = AlertManager(pipeline, self.outbox, one_shot=one_shot)

    def start(self) -> None:
        if self._alerts:
            self.outbox.start()
            self._history.start()

    def publish(self, results: Results, progress: Progress) -> Results:
        """The same results, with what has failed here and the second readings that alerts need."""
        if self._alerts is None:
            return results
        self._history.note(results)
        unreported = self._assertions.publish(results, progress)
        followup = self._alerts.take(results, progress)
        again = {
            urn: replace(results.outcomes[urn], read_again_at=when)
            for urn, when in followup.read_again_at.items()
        }
        failures = followup.failures | unreported
        waiting = {urn: each for urn, each in followup.waiting.items() if urn not in failures}
        outcomes, waiting = results.outcomes | again, results.waiting | waiting
        return replace(results, outcomes=outcomes, waiting=waiting).with_failures(failures)

    def tick(self) -> list[str]:
        """Returns the datasets to read again."""
        return self._alerts.tick() if self._alerts else []

    def send_digest(self) -> None:
        if self._alerts:
            self._alerts.send_digest()

    def unsettled_datasets(self) -> list[str]:
        return self._alerts.unsettled_datasets() if self._alerts else []

    def close(self) -> None:
        self._history.close()
        self.outbox.close()
