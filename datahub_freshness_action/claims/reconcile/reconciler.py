"""The `claims` Action's part of the loop.

A trial can read a whole table, so each entity that has claims is seen to in the background.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from datetime import datetime, timedelta
from functools import partial
from threading import Semaphore

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from datahub_freshness_action.catalog.walk import Walk
from datahub_freshness_action.catalog.write.retry import Failures
from datahub_freshness_action.claims.changes.attesting import attest_again, write_attestations
from datahub_freshness_action.claims.changes.upkeep import settle
from datahub_freshness_action.claims.changes.values import EntityHidden
from datahub_freshness_action.claims.decide.attestation import Attestation
from datahub_freshness_action.claims.decide.events import HardDelete, SlotWrite, may_be_a_claim
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.claims.reconcile.announcing import Announcer
from datahub_freshness_action.claims.reconcile.noting import (
    note_new_evidence,
    note_writes,
    refuted_again,
)
from datahub_freshness_action.claims.reconcile.triggers import News, news_in
from datahub_freshness_action.common.globs import Globs
from datahub_freshness_action.common.text import counted
from datahub_freshness_action.common.threads import in_background
from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.runtime.reconciler import (
    Done,
    Keys,
    Reconciled,
    Reconciler,
    ReplayReport,
    Result,
    Retry,
    Slice,
    Triggered,
    Waiting,
)

logger = logging.getLogger(__name__)

# The proxy and the commands leave work in the ledger, which sends no event.
_BETWEEN_LOOKS = timedelta(seconds=2)
_BETWEEN_COUNTS = timedelta(seconds=30)
_MOST_AT_ONCE = 8
# Each job has a thread, and new events wait behind it. Further due work waits in the ledger.
_MOST_JOBS = 64


class ClaimsReconciler(Reconciler[ClaimsPipeline]):
    def __init__(self, pipeline: ClaimsPipeline) -> None:
        super().__init__(pipeline)
        self._agents = Globs(pipeline.config.agents)
        self._ledger = pipeline.ledger
        self._outbox = pipeline.open_outbox()
        self._announcer = Announcer(pipeline, self._outbox)
        self._unnoted: dict[str, list[SlotWrite | HardDelete]] = defaultdict(list)
        self._with_new_evidence: set[str] = set()
        self._unattested: set[str] = set()
        self._doubted: dict[str, frozenset[Attestation]] = {}
        self._jobs: dict[str, Future[Failures]] = {}
        self._in_hand: dict[str, News] = {}
        """What each job has taken."""
        self._failing: set[str] = set()
        self._room = Semaphore(_MOST_AT_ONCE)
        self._looked_at = self._counted_at = pipeline.clock() - _BETWEEN_COUNTS
        self._counts: Counter[tuple[str | None, bool]] = Counter()

    def keys_for(self, change: Change) -> Triggered:
        urn = change.urn
        if not (news := news_in(change, self._agents, self.pipeline.clock())):
            return Triggered()
        if news.writes:
            self._unnoted[urn] += news.writes
        if news.has_new_evidence:
            self._with_new_evidence.add(urn)
        if news.may_outdate_attestation:
            self._unattested.add(urn)
        if news.doubted:
            self._doubted[urn] = self._doubted.get(urn, frozenset()) | news.doubted
        return Triggered({urn: "due"})

    def reconcile(self, work: Slice) -> Reconciled:
        new = [urn for urn in work.keys if urn not in self._jobs]
        with_claims = self._ledger.urns_among(new) | (self._doubted.keys() & new)
        with_claims |= {urn for urn in new if any(map(may_be_a_claim, self._unnoted.get(urn, ())))}
        for urn in sorted(with_claims):
            self._start(urn)
        results = self._attest_others([urn for urn in new if urn not in with_claims], work)
        work.progress.wait_briefly(self._jobs[urn] for urn in with_claims)
        results |= {urn: self._result(urn) for urn in work.keys if urn in self._jobs}
        self._failing -= results.keys()
        self._failing |= {urn for urn, each in results.items() if isinstance(each, Retry)}
        self.writes["verified"] = self.pipeline.writer.verified
        return Reconciled(results)

    def start(self) -> None:
        self._ledger.check()
        self._outbox.start()

    def tick(self) -> Keys:
        now = self.pipeline.clock()
        if _is_recent(self._looked_at, now, _BETWEEN_LOOKS):
            return {}
        due = filter(self.owns, self._ledger.due_urns(now))
        self._announcer.announce(self.owns)
        if not _is_recent(self._counted_at, now, _BETWEEN_COUNTS):
            self._counts, self._counted_at = self._ledger.counts(), now
        self._looked_at = now
        ready = [urn for urn in due if urn not in self._jobs and urn not in self._failing]
        room = _MOST_JOBS - sum(not job.done() for job in self._jobs.values())
        return dict.fromkeys(ready[: max(0, room)], "due")

    def after_discovery(self, walk: Walk) -> Keys:
        """No walk finds a dataset that has been deleted, or any other type of entity."""
        return dict.fromkeys(filter(self.owns, walk.unseen(self._ledger.standing_urns())), "due")

    def check_dependencies(self) -> None:
        self._ledger.check()

    @property
    def messages_pending(self) -> int:
        return self._outbox.pending

    def metrics(self, prefix: str) -> Iterator[Metric]:
        counts, by_status = self._counts, Counter[str]()
        for (status, _), count in counts.items():
            by_status[status or "unwritten"] += count
        claims = GaugeMetricFamily(f"{prefix}_claims", "Claims in the ledger.", labels=["status"])
        for status, count in by_status.items():
            claims.add_metric([status], count)
        yield claims
        waiting = sum(count for (_, in_review), count in counts.items() if in_review)
        yield GaugeMetricFamily(f"{prefix}_in_review", "Claims that wait for a reviewer.", waiting)

    def replay_report(self, events: int, failed: Iterable[str]) -> ReplayReport:
        lines, problems = super().replay_report(events, failed)
        total = counted(self._ledger.counts().total(), "claim")
        return ReplayReport([*lines, f"The ledger holds {total}. Run `claims list`."], problems)

    def close(self) -> None:
        self._outbox.close()

    def _start(self, urn: str) -> None:
        writes, has_new_evidence = list(self._unnoted.get(urn, ())), urn in self._with_new_evidence
        self._with_new_evidence.discard(urn)
        self._unattested.discard(urn)
        news = News(writes, has_new_evidence, doubted=self._doubted.get(urn, frozenset()))
        self._in_hand[urn] = news
        self._jobs[urn] = in_background(partial(self._see_to, urn, news), "claims")

    def _see_to(self, urn: str, news: News) -> Failures:
        with self._room:
            if news.has_new_evidence:
                note_new_evidence(self.pipeline, urn)
            note_writes(self.pipeline, news.writes)
            doubted = news.doubted | refuted_again(self.pipeline, news.writes)
            return attest_again(self.pipeline, urn, doubted) or settle(self.pipeline, urn)

    def _result(self, urn: str) -> Result:
        """Writes are dropped only when their job has got through, so an outage loses none."""
        if not self._jobs[urn].done():
            return Waiting(self._jobs[urn])
        job, taken = self._jobs.pop(urn), self._in_hand.pop(urn)
        if job.exception() and taken.has_new_evidence:
            self._with_new_evidence.add(urn)
        try:
            failures = job.result()
        except EntityHidden as error:
            logger.warning("%s", error)
            return Retry()
        if later := self._unnoted.pop(urn, [])[len(taken.writes) :]:
            self._unnoted[urn] = later
        if not failures and self._doubted.get(urn) is taken.doubted:
            del self._doubted[urn]
        self.writes.update(each.kind for each in failures.values())
        return Retry(next(iter(failures.values()))) if failures else Done()

    def _attest_others(self, urns: list[str], work: Slice) -> dict[str, Result]:
        """A dataset with no claim may still carry the verdicts of an audit."""
        doubtful = (u for u in urns if u in self._unattested or work.keys[u] == "discovered")
        datasets = [urn for urn in doubtful if entity_type(urn) == "dataset"]
        failures = write_attestations(self.pipeline, dict.fromkeys(datasets, ()), claims=())
        for urn in urns:
            self._unnoted.pop(urn, None)
            self._with_new_evidence.discard(urn)
            self._unattested.discard(urn)
        self._unattested |= failures.keys()
        self.writes.update(each.kind for each in failures.values())
        return {urn: Retry(failures[urn]) if urn in failures else Done() for urn in urns}


def _is_recent(then: datetime, now: datetime, period: timedelta) -> bool:
    return timedelta(0) <= now - then < period
