"""The `trust` Action's part of the loop: it turns a slice of keys into verified scores."""

import logging
from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
from functools import partial

from datahub_freshness_action.catalog.read import lineage
from datahub_freshness_action.catalog.read.spellings import Capitalised
from datahub_freshness_action.catalog.walk import Walk
from datahub_freshness_action.catalog.write.readback import Result as WriteResult
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.terms import Terms
from datahub_freshness_action.common.text import counted, printable
from datahub_freshness_action.common.urns import entity_type, short_name
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.runtime.reconciler import (
    Done,
    Keys,
    Reconciled,
    Reconciler,
    Result,
    Retry,
    Slice,
    Triggered,
    Waiting,
)
from datahub_freshness_action.trust import messages
from datahub_freshness_action.trust.pipeline import TrustPipeline
from datahub_freshness_action.trust.reconcile import scorecards, triggers
from datahub_freshness_action.trust.reconcile.publishing import Publisher
from datahub_freshness_action.trust.reconcile.weekly import close_week
from datahub_freshness_action.trust.scoring.downstreams import BackgroundCounts
from datahub_freshness_action.trust.scoring.scores import (
    DATASETS_PER_SLICE,
    Scored,
    Scores,
    is_enough,
    lost_among,
    score_with_siblings,
)

logger = logging.getLogger(__name__)

_MOST_NEIGHBOURS = 100
"""A slice also scores this many related datasets. With more, all queue behind new events."""
_WEEK_CHECK = timedelta(hours=1)
# A snapshot is never replaced, so none is taken at once of a week that the clock has jumped into.
_CLOCK_JUMP, _AFTER_A_CLOCK_JUMP = timedelta(days=8), timedelta(days=1)


class TrustReconciler(Reconciler[TrustPipeline]):
    """Its keys are datasets, teams, and the entities that point at datasets."""

    def __init__(self, pipeline: TrustPipeline) -> None:
        super().__init__(pipeline)
        self._history = pipeline.open_history(writable=True, migrate=False)
        self._outbox = pipeline.open_outbox()
        self._publisher = Publisher(pipeline, self._history, self._note_write)
        self._counts = BackgroundCounts()
        self._verified: dict[str, Terms] = {}
        self._depends_on: dict[str, tuple[str, ...]] = {}
        """The entities that each score depends on. A hard delete's event names no dataset."""
        self._capitalised = Capitalised()
        """A check may name them in lower case."""
        self._last_walk: tuple[int, int] | None = None
        """How many datasets it listed, and how many there were."""
        self._lost: set[str] = set()
        """The datasets that could not be scored."""
        self._unlisted: set[str] = set()
        """On a roster but not in the last walk, and not looked at since."""
        self._week_check_at = self._idle_at = self._clock_trusted_at = pipeline.clock()

    def keys_for(self, change: Change) -> Triggered:
        now = self.pipeline.clock()
        return triggers.keys_for(change, self._verified, self._publisher.domains, now)

    def reconcile(self, work: Slice) -> Reconciled:
        self._publisher.pending_teams |= {urn for urn in work.keys if entity_type(urn) == "domain"}
        neighbours = self._neighbours({u for u, cause in work.keys.items() if cause == "changed"})
        neighbours |= {e for urn in work.keys for e in self._capitalised.like(urn) if e != urn}
        later = neighbours if len(neighbours) > _MOST_NEIGHBOURS else set()
        results: dict[str, Result] = {}
        urns = triggers.datasets_among(work.keys) | (neighbours - later)
        for piece in slices(sorted(urns), DATASETS_PER_SLICE):
            results |= self._score(piece, work.progress, resumed=work.keys.keys() - neighbours)
        self._unlisted -= work.keys.keys()
        results |= self._publish_teams(work.progress)
        return Reconciled(
            results, dict.fromkeys(later, "follow_up"), dict.fromkeys(neighbours, "due")
        )

    def start(self) -> None:
        self._history.migrate()
        self._outbox.start()

    def to_discover(self, urns: list[str]) -> Iterable[str]:
        """This replica's datasets and, on the first walk, any others that are not on the roster."""
        theirs = {urn for urn in urns if not self.owns(urn)}
        left = theirs if self._last_walk else self._history.members(theirs).keys()
        return [urn for urn in urns if urn not in left]

    def after_discovery(self, walk: Walk) -> Keys:
        teams = scorecards.all_domains(self.pipeline.catalog) | self._history.tallies().keys()
        self._unlisted = set(filter(self.owns, walk.unseen(self._history.urns() | self._lost)))
        self._last_walk, self._week_check_at = (walk.walked, walk.total), self.pipeline.clock()
        if self._lost:
            logger.warning("Discovery could not score %s.", counted(len(self._lost), "dataset"))
        return dict.fromkeys([*self._unlisted, *teams], "due")

    def when_idle(self) -> None:
        before, now = self._idle_at, self.pipeline.clock()
        self._idle_at = now
        if now < before:
            self._week_check_at = self._clock_trusted_at = now
        elif now - before > _CLOCK_JUMP:
            self._clock_trusted_at = now + _AFTER_A_CLOCK_JUMP
        if max(self._week_check_at, self._clock_trusted_at) <= now and self._are_rosters_complete():
            close_week(self.pipeline, self._history, self._outbox, now)
            self._week_check_at = now + _WEEK_CHECK

    def check_dependencies(self) -> None:
        self._history.check()

    def keep_only(self, owns: Callable[[str], bool]) -> None:
        super().keep_only(owns)
        self._lost = set(filter(owns, self._lost))

    @property
    def messages_pending(self) -> int:
        return self._outbox.pending

    def close(self) -> None:
        self._outbox.close()
        self._history.close()

    def _are_rosters_complete(self) -> bool:
        """False until a walk has read enough of the catalog. Until then a team may lack members."""
        if self._last_walk is None or self._unlisted:
            return False
        walked, total = self._last_walk
        return is_enough(lost=len(self._lost) + total - walked, of=total)

    def _neighbours(self, urns: set[str]) -> set[str]:
        """The datasets whose scores depend on these entities, or did before those were deleted."""
        if not urns:
            return set()
        teams = {urn for urn in urns if entity_type(urn) == "domain"}
        entities = self.pipeline.catalog.reader.read(urns - teams, lineage.SELECTION).values()
        named = (urn for entity in entities for urn in triggers.pointed_at_by(entity))
        return {
            *triggers.datasets_among(named),
            *(urn for urn, others in self._depends_on.items() if not urns.isdisjoint(others)),
            *(member.urn for team in teams for member in self._history.team_members(team)),
        }

    def _score(
        self, urns: Collection[str], progress: Progress, resumed: Collection[str]
    ) -> dict[str, Result]:
        count, unfinished = partial(self._counts.count, resumed=resumed), self._counts.unfinished
        scores = score_with_siblings(self.pipeline, self._history, urns, progress, count)
        waiting = {urn: unfinished[urn] for urn in lost_among(scores).keys() & unfinished.keys()}
        for urn in scores.keys() - waiting.keys():
            unfinished.pop(urn, None)
        scores = {urn: each for urn, each in scores.items() if urn not in waiting}
        is_dry = self.pipeline.config.dry_run
        failures = {} if is_dry else self._publisher.publish_datasets(scores, progress)
        self._note_scores(scores)
        lost = lost_among(scores)
        results: dict[str, Result] = {urn: Waiting(each) for urn, each in waiting.items()}
        for urn, dataset in scores.items():
            verified = self._verified.pop(urn, None)
            if urn in failures or urn in lost:
                results[urn] = Retry(failures.get(urn))
            elif isinstance(dataset, Scored):
                if dataset.packed_entity and not (is_dry and verified == dataset.terms):
                    _log_score(dataset, "Would mark" if is_dry else "Marked")
                self._verified[urn], self._depends_on[urn] = dataset.terms, dataset.depends_on
                self._capitalised.note([urn])
                results[urn] = Done(dataset.expires_at)
            else:
                self._depends_on.pop(urn, None)
                results[urn] = Done()
        return results

    def _publish_teams(self, progress: Progress) -> dict[str, Result]:
        teams = set(self._publisher.pending_teams)
        if not teams or self.pipeline.config.dry_run or not self._are_rosters_complete():
            return {}
        failures = self._publisher.publish_teams(progress)
        return {team: Retry(failures[team]) if team in failures else Done() for team in teams}

    def _note_write(self, urn: str, result: WriteResult) -> None:
        self.writes[result.kind if isinstance(result, WriteFailure) else "verified"] += 1

    def _note_scores(self, scores: Scores) -> None:
        lost = lost_among(scores)
        if new := sorted(lost.keys() - self._lost):
            example = printable(f"{short_name(new[0])}: {lost[new[0]]}")
            logger.warning("Left %s unscored for now. %s", counted(len(new), "dataset"), example)
        self._lost = self._lost.difference(scores) | lost.keys()


def _log_score(dataset: Scored, verb: str) -> None:
    name = printable(short_name(dataset.urn))
    logger.info("%s %s: %s.", verb, name, messages.tier_and_score(dataset.rating))
