"""The one loop of every Action. It decides what runs when, and a feature's reconciler does it.

Events, timers, fan-outs and discovery all put keys into one queue. Each turn runs one short slice
of it. Slices of events take turns with slices of everything else, so neither can starve the other.
"""

import logging
import time
from collections import deque
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import partial
from math import inf
from typing import Any

from datahub_freshness_action.catalog.errors import CatalogUnavailable
from datahub_freshness_action.catalog.read.search import INDEX_LAG
from datahub_freshness_action.common.errors import Unavailable
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.text import counted, printable
from datahub_freshness_action.common.times import roughly
from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.events.change import Change, Interest, Position
from datahub_freshness_action.events.files import DeadLetters
from datahub_freshness_action.events.worker import Assignment
from datahub_freshness_action.runtime.dependencies import DependencyHealth
from datahub_freshness_action.runtime.discovery import Discovery
from datahub_freshness_action.runtime.failures import FailedWrites
from datahub_freshness_action.runtime.monitoring.health import Health
from datahub_freshness_action.runtime.queue import Holds, QueuedKey, WorkQueue, oldest
from datahub_freshness_action.runtime.reconciler import (
    Done,
    Priority,
    Reconciled,
    Reconciler,
    Retry,
    Slice,
    Waiting,
)

logger = logging.getLogger(__name__)

PATIENCE = 0.1
"""The seconds for which a slice may wait for something slow, before that goes on without it."""
MOST_UNFINISHED = 200_000
"""With more keys than this in the queue, no further events are read."""
SLICE_SIZES = {
    Priority.EVENT: 1_000,
    Priority.TIMER: 100,
    Priority.FOLLOW_UP: 100,
    Priority.DISCOVERY: 100,
}
_LARGEST_SLICE = 5_000
# Or a walk would queue a slow database's every table ahead of its timers.
_MOST_DISCOVERED_IN_BACKGROUND = 2_000
_CLOCK_JUMP = timedelta(seconds=30)


class _SliceSize:
    """Each slice of a deep chain reads all its ancestors, which would be quadratic. So the next
    slice is as large as what this one had to read again."""

    def __init__(self, smallest: int) -> None:
        self.next = self._smallest = smallest
        self._read: set[str] = set()

    def note(self, read: Collection[str]) -> None:
        repeated = len(self._read.intersection(read))
        self.next = min(max(repeated, self._smallest), _LARGEST_SLICE)
        self._read = set(read)


class Controller:
    """Without `dead_letters` it serves a replay, where a failure is reported and not retried."""

    def __init__(
        self,
        reconciler: Reconciler[Any],
        wants: Interest,
        dead_letters: DeadLetters | None,
        patience: float = PATIENCE,
    ) -> None:
        self.reconciler = reconciler
        self._wants = wants
        self.dead_letters = dead_letters
        self._pipeline = pipeline = reconciler.pipeline
        self._patience = patience
        self.dependencies = DependencyHealth(pipeline.clock)
        self.failures = FailedWrites(pipeline.config.on_unverified, dead_letters)
        self.health = Health(
            f"datahub_{pipeline.action_type}", pipeline.config.monitoring, self._why_not_ready
        )
        self.queue = WorkQueue(self.health.note_verified)
        self._discovery = Discovery(pipeline)
        self._sizes = {priority: _SliceSize(size) for priority, size in SLICE_SIZES.items()}
        self._background = deque([Priority.TIMER, Priority.FOLLOW_UP, Priority.DISCOVERY])
        self._is_started = self._events_had_last_turn = False
        self._assignment = 0
        self._last_turn_at: datetime = pipeline.clock()

    @property
    def is_full(self) -> bool:
        return len(self.queue) - self.failures.count_set_aside() > MOST_UNFINISHED

    @property
    def is_finished(self) -> bool:
        return not (self.queue.held() or self.queue.count_running())

    def wants(self, entity_type: str, aspect_name: str) -> bool:
        return self._wants(entity_type, aspect_name)

    def held(self) -> Holds:
        return self.queue.held()

    def unfinished(self) -> list[Change]:
        kinds = {key: entity_type(key) for key in self.queue.holding_keys()}
        return [Change(kind, key, "UPSERT", "") for key, kind in kinds.items() if kind]

    def accept(self, changes: Sequence[Change]) -> None:
        queue, now, received_at = self.queue, self._pipeline.clock(), time.time()
        for change in changes:
            self.health.events += 1
            triggered = self.reconciler.keys_for(change)
            if triggered.now:
                position = change.position or Position("", self.health.events)
                # The sender's clock may be ahead of ours.
                sent_at = min(position.sent_at or received_at, received_at)
                queue.add(triggered.now, Priority.EVENT, (position._replace(sent_at=sent_at),))
            queue.add_at(triggered.again, now + INDEX_LAG)
            for key, when in triggered.timers.items():
                queue.timers.set(key, when)

    def work(self, assignment: Assignment) -> bool:
        self._follow_assignment(assignment)
        self._follow_clock()
        self.health.beat(assignment.backlog)
        try:
            if self.dependencies.is_waiting:
                return False
            with self.health.busy():
                return self._take_turn(
                    Progress(partial(self._pause, assignment), patience=self._patience)
                )
        except Unavailable as error:
            self.dependencies.note_outage(error)
            return False
        finally:
            self.health.next_timer = self.queue.next_timer()

    def finish_events(self) -> None:
        """For a replay: runs the accepted events to their end, with no timers and no discovery."""
        while self.queue.count_running() or any(map(self.queue.has_ready, Priority)):
            if ready := [each for each in Priority if self.queue.has_ready(each)]:
                self._run(ready[0], Progress(patience=inf))
            else:
                time.sleep(PATIENCE)
                self.queue.wake(self._pipeline.clock(), most_timers=0)

    def close(self) -> None:
        self.reconciler.close()
        self._pipeline.close()

    def _take_turn(self, progress: Progress) -> bool:
        self._start()
        self.queue.add(self.reconciler.tick(), Priority.TIMER)
        self.queue.wake(self._pipeline.clock(), self._sizes[Priority.TIMER].next)
        if (priority := self._next_priority()) is None:
            self._idle()
            return False
        if self.queue.has_ready(priority) or self._discover():
            self._run(priority, progress)
            self.dependencies.note_answer()
        return True

    def _next_priority(self) -> Priority | None:
        """Events have every other turn at least. Timers, fan-outs and discovery share the rest."""
        has_events = self.queue.has_ready(Priority.EVENT)
        if not has_events or self._events_had_last_turn:
            for priority in self._background:
                if self.queue.has_ready(priority) or (
                    priority is Priority.DISCOVERY and self._may_discover()
                ):
                    self._background.remove(priority)
                    self._background.append(priority)
                    self._events_had_last_turn = False
                    return priority
        self._events_had_last_turn = has_events
        return Priority.EVENT if has_events else None

    def _run(self, priority: Priority, progress: Progress) -> None:
        taken = self.queue.take(priority, self._sizes[priority].next)
        keys = {key: entry.cause for key, entry in taken.items()}
        try:
            reconciled = self.reconciler.reconcile(
                Slice(keys, priority, self.queue.is_follow_up, progress)
            )
            self._settle(taken, reconciled, priority)
        finally:
            self.queue.put_back()
        self._sizes[priority].note(reconciled.read)
        self._discovery.spare(reconciled.results)

    def _settle(
        self, taken: dict[str, QueuedKey], reconciled: Reconciled, priority: Priority
    ) -> None:
        """Whatever the slice has led to takes over its sources' holds, before they let go."""
        queue, now = self.queue, self._pipeline.clock()
        sources = taken if reconciled.sources is None else reconciled.sources
        holds = oldest(each for key in sources for each in taken[key].holds)
        results = {**dict.fromkeys(taken, Done()), **reconciled.results}
        done = {key: result for key, result in results.items() if isinstance(result, Done)}
        # First, since a result must not settle a follow-up that is queued only now.
        for key in done.keys() - taken.keys():
            self._finish(key, done[key], was_taken=False)
        queue.add(reconciled.follow_ups, Priority.FOLLOW_UP, holds)
        queue.add_at(reconciled.again, now + INDEX_LAG)
        for key, result in results.items():
            if isinstance(result, Waiting):
                queue.wait_for(key, result.future, priority, holds)
            elif isinstance(result, Retry):
                attempt = self.failures.note(key, result.failure, now)
                queue.timers.cancel(key)
                queue.retry_at(key, attempt.at, holds if attempt.holds_offset else None)
        for key in filter(done.__contains__, taken):
            self._finish(key, done[key], was_taken=True)

    def _finish(self, key: str, done: Done, *, was_taken: bool) -> None:
        if was_taken:
            self.failures.discard(key)
        elif key in self.failures:
            # It may have recovered, which only a run of its own can show.
            self.queue.add({key: "due"}, Priority.TIMER)
        self.queue.finish(key)
        if done.wake_at and self.reconciler.owns(key):
            self.queue.timers.set(key, done.wake_at)
        else:
            self.queue.timers.cancel(key)

    def _may_discover(self) -> bool:
        if not (self._assignment and self._discovery.is_due) or self._discovery.health.is_waiting:
            return False
        allowed = _MOST_DISCOVERED_IN_BACKGROUND if self._discovery.has_more else 0
        return self.queue.count_running(Priority.DISCOVERY) <= allowed

    def _discover(self) -> bool:
        """One step of the walk. True if it has queued any keys."""
        health = self._discovery.health
        try:
            self._walk_on()
        except CatalogUnavailable as error:
            # This raises too, unless only the search is at fault.
            self._pipeline.catalog.connection.check_server()
            health.note_outage(error)
        else:
            health.note_answer()
        return self.queue.has_ready(Priority.DISCOVERY)

    def _walk_on(self) -> None:
        walk, queue = self._discovery.walk, self.queue
        if self._discovery.has_more:
            size = self._sizes[Priority.DISCOVERY].next
            urns = self._discovery.advance(size, self.reconciler.to_discover)
            queue.add(dict.fromkeys(urns, "discovered"), Priority.DISCOVERY)
            return
        queue.add(self.reconciler.after_discovery(walk), Priority.TIMER)
        self._discovery.finish()
        logger.log(
            logging.INFO if walk.walked == walk.total else logging.WARNING,
            "Discovery walked %s of %s datasets. This replica watches %s%s.",
            *(f"{count:,}" for count in (walk.walked, walk.total, len(queue.timers))),
            f" so far, and is still working on {len(queue):,}" if len(queue) else "",
        )

    def _idle(self) -> None:
        dependencies = self.dependencies
        is_probed = self._pipeline.config.monitoring.listen
        is_asking = dependencies.down or (is_probed and dependencies.is_time_to_ask)
        if is_asking:
            self._pipeline.catalog.connection.check_server()
            self.reconciler.check_dependencies()
        if self._assignment and not self._discovery.is_due:
            self.reconciler.when_idle()
        if is_asking:
            dependencies.note_answer()

    def _start(self) -> None:
        """Check the server's version and define our terms, unless that has been done."""
        if self._is_started:
            return
        pipeline = self._pipeline
        version = pipeline.catalog.connection.check_server()
        if not pipeline.config.dry_run and (created := pipeline.writer.define_terms()):
            logger.info("Created %s in DataHub.", counted(len(created), "missing term"))
        self.reconciler.start()
        mode = " Dry run: nothing will be written." if pipeline.config.dry_run else ""
        logger.info("Connected to DataHub %s.%s", printable(version), mode)
        self._is_started = True

    def _follow_assignment(self, assignment: Assignment) -> None:
        """Give up the datasets that went to another replica, and go looking for those that came."""
        if self._assignment != assignment.number:
            self._assignment = assignment.number
            self.queue.keep_only(assignment.owns)
            self.failures.keep_only(self.queue.__contains__)
            self.reconciler.keep_only(assignment.owns)
            self._discovery.start_again()

    def _follow_clock(self) -> None:
        """A jump ahead only makes timers due. After a jump back, all that was concluded in the
        meantime is wrong, and its timers would not come up for as long."""
        last, now = self._last_turn_at, self._pipeline.clock()
        self._last_turn_at = now
        if last - now > _CLOCK_JUMP:
            logger.warning(
                "The clock has jumped back %s. Checking everything again.", roughly(last - now)
            )
            self.queue.make_all_due(now)
            self.dependencies.stop_waiting()
            self._discovery.start_again()

    def _pause(self, assignment: Assignment, seconds: float) -> None:
        assignment.wait(seconds)
        self.health.beat(assignment.backlog)

    def _why_not_ready(self) -> str | None:
        if down := self.dependencies.down:
            return f"Not connected to {down}."
        if self._discovery.health.has_failed:
            return "DataHub does not list its datasets."
        if held := len(self.failures.held):
            return f"{counted(held, 'write')} could not be verified. The log names each dataset."
        return None
