"""Makes a reconciliation's records count: whose they are to write, and what must come first."""

from collections.abc import Callable, Mapping

from datahub_freshness_action.catalog.write.readback import Edit
from datahub_freshness_action.catalog.write.retry import Failures
from datahub_freshness_action.catalog.write.sender import PROPOSALS_PER_REQUEST
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.terms import Terms
from datahub_freshness_action.freshness.decide.last_known import NOTHING_KNOWN
from datahub_freshness_action.freshness.decide.record import Record, valid_until
from datahub_freshness_action.freshness.measure.evaluation import Evaluation, probe_of
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline


class Ownership:
    def __init__(
        self, pipeline: FreshnessPipeline, evaluation: Evaluation, progress: Progress
    ) -> None:
        self._pipeline = pipeline
        self._evaluation = evaluation
        self._progress = progress

    def other_holder(self, urn: str) -> str | None:
        """The other monitor whose record must be left alone."""
        planned, pipeline = self._evaluation.datasets[urn], self._pipeline
        if planned.record.text("monitor") in (None, pipeline.name):
            return None
        return self._evaluation.stored[urn].other_holder(
            pipeline.names,
            pipeline.clock(),
            can_measure=planned.in_scope and planned.has_database,
            can_sign=self._can_sign,
        )

    def needs_signing(self, urn: str) -> bool:
        return not self._evaluation.is_signed_by_us(urn) and self._can_sign()

    def prepare(self, wanted: Mapping[str, Terms], may_attempt: Callable[[str], bool]) -> Failures:
        """Write what the new records rest on: our key, inherited cases, and what is last known.

        In this order, a crash leaves the old record, which shows what is still to be done.
        """
        recorded = [urn for urn, terms in wanted.items() if terms]
        if expiries := [valid_until(self._evaluation.judged[urn]) for urn in recorded]:
            self._pipeline.lease.hold(max(expiries))
        failures = self._take_over(recorded)
        return failures | self._save_last_known(
            wanted, lambda urn: urn not in failures and may_attempt(urn)
        )

    def edit(self, urn: str, wanted: Terms) -> Edit:
        planned = self._evaluation.datasets[urn]
        if wanted:
            wanted = self._pipeline.lease.sign(urn, Record(wanted), probe_of(planned)).terms
        return Edit(planned.entity, wanted)

    def _can_sign(self) -> bool:
        return self._pipeline.config.dry_run or self._pipeline.lease.hold()

    def _take_over(self, urns: list[str]) -> Failures:
        evaluation, datasets = self._evaluation, self._evaluation.datasets

        def keeper(urn: str) -> str | None:
            """One that only saw it fresh, as an upstream, has no case to hand over."""
            return None if evaluation.has_anothers_good_news(urn) else evaluation.state.keeper(urn)

        predecessors = {
            urn: name
            for urn in urns
            if (name := datasets[urn].record.text("monitor") or keeper(urn))
            and name != self._pipeline.name
            and datasets[urn].has_database
        }
        if not predecessors:
            return {}
        # Imported here, so that other scans do not wait for alerts and assertions.
        from datahub_freshness_action.freshness.outputs.alerts.takeover import take_over

        return take_over(self._pipeline, predecessors, self._progress)

    def _save_last_known(
        self, wanted: Mapping[str, Terms], may_save: Callable[[str], bool]
    ) -> Failures:
        """Of ancestors out of scope too, since their descendants' findings rest on them."""
        evaluation, pipeline = self._evaluation, self._pipeline
        excluded = (u for u, terms in wanted.items() if not (terms or pipeline.planner.includes(u)))
        known = dict.fromkeys(excluded, NOTHING_KNOWN)
        known |= {urn: evaluation.worth_keeping(urn) for urn in evaluation.judged}

        def has_changed(urn: str) -> bool:
            if evaluation.has_anothers_good_news(urn) and not evaluation.datasets[urn].in_scope:
                # Its keeper may be gone. Only later news replaces it, so two never take turns.
                kept = evaluation.stored[urn].last_known
                return known[urn].is_bad or known[urn].outlasts(kept)
            is_anothers = evaluation.state.keeper(urn) not in (None, pipeline.name)
            return (is_anothers and urn in wanted) or evaluation.state.differs(urn, known[urn])

        changed = [u for u in known if has_changed(u) and may_save(u) and not self.other_holder(u)]
        failures: Failures = {}
        if changed and pipeline.lease.hold():
            for piece in slices(changed, PROPOSALS_PER_REQUEST):
                saving = {urn: known[urn] for urn in piece}
                failures |= evaluation.state.save(pipeline.writer, pipeline.name, saving)
                self._progress.heartbeat()
        return failures
