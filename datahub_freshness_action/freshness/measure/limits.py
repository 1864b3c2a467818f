"""Keeps each database's `daily_budget` and `min_interval`. Every query goes through here."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import NamedTuple
from uuid import uuid4

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.documents import Documents
from datahub_freshness_action.catalog.errors import advice
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.catalog.write.writer import Writer
from datahub_freshness_action.common.checks import CheckResult
from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.errors import DATABASE_LOCKED, LOGIN_REFUSED, OVER_BUDGET
from datahub_freshness_action.databases.readings import (
    CATALOG_CLOCKS,
    CLOCK_SKEW,
    QUERIES_FOR_A_HISTORY,
    Probe,
    Reading,
    TimedReading,
    Unreadable,
)
from datahub_freshness_action.databases.routing import Databases
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.limits import (
    StandIn,
    ran_a_query,
    recorded_reading,
    stand_in,
    waiting,
)
from datahub_freshness_action.freshness.decide.verdict import Stale, judge
from datahub_freshness_action.freshness.plan.planner import PlannedDataset
from datahub_freshness_action.freshness.plan.plans import Plan

_TURNED_AWAY = (LOGIN_REFUSED.answer, DATABASE_LOCKED.answer)
_NOT_TODAY = Unreadable(
    "over_budget",
    "Its cadence is not learned yet, since learning stops once half of its database's "
    "`daily_budget` is spent. It goes on tomorrow, or under a higher budget.",
)
_UNCOUNTED = Unreadable(
    "over_budget",
    "Its database has a `daily_budget`, and the count could not be saved in DataHub. "
    + advice("Edit Entity on platform resources"),
)


class Budgets:
    def __init__(
        self, pipeline: str, catalog: Catalog, writer: Writer, databases: Databases
    ) -> None:
        self._documents = Documents(catalog, pipeline, "budget")
        self._writer = writer
        self._databases = databases
        self._unsaved: Counter[tuple[str, str]] = Counter()
        """By database and day: readings that a run which may not write has taken, less those
        that were paid for and never ran."""
        self._ended: deque[tuple[str, TimedReading, int]] = deque()
        """Background readings that may be owed a refund. Other threads add to it."""

    def measure(
        self, probes: Mapping[str, Probe], now: datetime, progress: Progress, *, save: bool
    ) -> dict[str, Reading | Unreadable]:
        """An answer for each URN. Without `save`, only this process remembers what was spent."""
        refused, price = self._pay_for(probes, now, save=save), _price(probes)
        allowed = {urn: probe for urn, probe in probes.items() if urn not in refused}
        readings = (
            progress.during(partial(self._databases.measure, allowed, now)) if allowed else {}
        )
        self.refund(readings, now, price)
        return {**readings, **refused}

    def start(
        self, probes: Mapping[str, Probe], clock: Clock, *, save: bool, urgent: bool
    ) -> dict[str, Future[TimedReading]]:
        """As `measure`, but the readings go on in the background."""
        now = clock()
        while self._ended:
            urn, (reading, paid_at), price = self._ended.popleft()
            self.refund({urn: reading}, paid_at, price)
        refused, price = self._pay_for(probes, now, save=save), _price(probes)
        allowed = {urn: probe for urn, probe in probes.items() if urn not in refused}
        futures = self._databases.start(allowed, clock, urgent=urgent)
        for urn in chain.from_iterable(self._by_budget(futures).values()):
            futures[urn].add_done_callback(partial(self._note_end, urn, now, price))
        for urn, answer in refused.items():
            futures[urn] = Future()
            futures[urn].set_result(TimedReading(answer, now))
        return futures

    def check_connection(self, config: DatabaseConfig, now: datetime) -> CheckResult | None:
        """None if the budget does not allow its one query."""
        # Imported late, for the commands that read no database.
        from datahub_freshness_action.databases.checks import check_connection

        budget = config.daily_budget
        is_allowed = budget is None or self._take(config.label, now, budget, 1, save=False)
        return check_connection(config) if is_allowed else None

    def pay(
        self, urns: Iterable[str], now: datetime, *, save: bool, for_learning: int = 0
    ) -> dict[str, Unreadable]:
        """Pay for a reading of each dataset in advance, and answer for those that get none.

        `for_learning` is the price of each, if it must leave half of the budget to the verdicts.
        """
        refused: dict[str, Unreadable] = {}
        answer, price = (_NOT_TODAY, for_learning) if for_learning else (OVER_BUDGET.answer, 1)
        for (database, budget), asking in self._by_budget(urns).items():
            limit = min(max(budget // 2, price), budget) if for_learning else budget
            granted = self._take(database, now, limit, len(asking), save=save, price=price)
            if granted is None:
                refused |= dict.fromkeys(asking, _UNCOUNTED)
            else:
                refused |= dict.fromkeys(asking[granted:], answer)
        return refused

    def _pay_for(
        self, probes: Mapping[str, Probe], now: datetime, *, save: bool
    ) -> dict[str, Unreadable]:
        if not self._databases.has_budgets:
            return {}
        needed = [urn for urn, probe in probes.items() if not probe.is_for_learning]
        others = [urn for urn, probe in probes.items() if probe.is_for_learning]
        refused = self.pay(needed, now, save=save)
        return refused | self.pay(others, now, save=save, for_learning=_price(probes))

    def _note_end(
        self, urn: str, paid_at: datetime, price: int, future: Future[TimedReading]
    ) -> None:
        if not future.exception():
            self._ended.append((urn, future.result()._replace(at=paid_at), price))

    def refund(
        self, readings: Mapping[str, Reading | Unreadable], now: datetime, price: int = 1
    ) -> None:
        """An outage must not use up the day's budget."""
        unused = (
            urn
            for urn, reading in readings.items()
            if isinstance(reading, Unreadable)
            and (reading in _TURNED_AWAY or not ran_a_query(reading.reason))
        )
        for (database, _), urns in self._by_budget(unused).items():
            self._unsaved[database, _day(now)] -= price * len(urns)

    def _by_budget(self, urns: Iterable[str]) -> dict[tuple[str, int], list[str]]:
        grouped = defaultdict(list)
        for urn in urns if self._databases.has_budgets else ():
            config = self._databases.config_for(urn)
            if config and config.daily_budget is not None:
                grouped[config.label, config.daily_budget].append(urn)
        return grouped

    def _take(
        self, database: str, now: datetime, budget: int, wanted: int, *, save: bool, price: int = 1
    ) -> int | None:
        if not budget:
            return 0
        granted = 0

        def attempt(keys: list[str]) -> Failures:
            nonlocal granted
            documents = self._documents.read(keys)
            stored = documents[database].content
            # Just before midnight, a replica whose clock is behind must not reset the new count.
            soon = _day(now + CLOCK_SKEW)
            day = soon if stored.get("day") == soon else _day(now)
            saved = stored.get("readings") if stored.get("day") == day else 0
            used = max((saved if isinstance(saved, int) else 0) + self._unsaved[database, day], 0)
            granted = max(min(wanted, (budget - used) // price), 0)
            if not (save and granted):
                self._unsaved[database, day] += price * granted
                return {}
            # The nonce tells our count from an equal one that another replica wrote first.
            count = {"day": day, "readings": used + price * granted, "nonce": uuid4().hex}
            if not (failures := self._documents.save(self._writer, documents, {database: count})):
                del self._unsaved[database, day]
            return failures

        return None if retried_briefly(attempt([database]), attempt) else granted


def _price(probes: Mapping[str, Probe]) -> int:
    """Histories are never asked for along with other readings."""
    return QUERIES_FOR_A_HISTORY if any(each.wants_history for each in probes.values()) else 1


def _day(now: datetime) -> str:
    return now.date().isoformat()


class _Kept(NamedTuple):
    read_at: datetime
    until: datetime
    probe: Probe
    reading: Reading | Unreadable


class Intervals:
    """A record is dated at every reading, so restarts and other replicas keep the interval too.
    The reading itself is kept here, so that wiped tags and a new cadence need no other."""

    def __init__(self, databases: Databases, clock: Clock) -> None:
        self._databases = databases
        self._clock = clock
        self._kept: OrderedDict[str, _Kept] = OrderedDict()

    def hold_back(
        self, planned: PlannedDataset, has_own_record: Callable[[], bool]
    ) -> StandIn | None:
        """None if the dataset may be read now."""
        urn, plan, now = planned.entity.urn, planned.plan, self._clock()
        if not (isinstance(plan, Plan) and (interval := self._interval(urn, plan))):
            return None
        last = recorded_reading(urn, planned.record, now) if has_own_record() else None
        kept = self._kept.get(urn)
        if kept and kept.read_at <= now and (last is None or last.checked_at <= kept.read_at):
            if now >= kept.until:
                return None
            verdict = judge(plan.expectation, plan.probe, kept.reading, kept.read_at)
            is_unchecked = isinstance(kept.reading, Reading) and kept.reading.is_unchecked
            if kept.probe != plan.probe or (is_unchecked and isinstance(verdict, Stale)):
                unread = waiting(urn, plan.expectation, kept.until, kept.read_at)
                return StandIn(unread, is_writable=True)
            again = Finding(urn, verdict, kept.read_at, plan.probe.clock)
            return stand_in(again, plan.expectation, is_whole=True, allowed_at=kept.until, now=now)
        if last is None or now >= (allowed_at := last.checked_at + interval):
            return None
        return stand_in(last, plan.expectation, is_whole=False, allowed_at=allowed_at, now=now)

    def note(self, finding: Finding, plan: Plan, reading: Reading | Unreadable) -> Finding:
        interval, read_at = self._interval(finding.urn, plan), finding.checked_at
        if not (interval and ran_a_query(finding.reason)):
            return finding
        self._kept.pop(finding.urn, None)
        self._kept[finding.urn] = _Kept(read_at, read_at + interval, plan.probe, reading)
        while next(iter(self._kept.values())).until <= read_at:
            self._kept.popitem(last=False)
        return replace(finding, starts_interval=True)

    def _interval(self, urn: str, plan: Plan) -> timedelta | None:
        config = None if plan.probe.clock in CATALOG_CLOCKS else self._databases.config_for(urn)
        return config.interval if config else None
