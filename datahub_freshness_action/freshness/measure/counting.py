"""Counts rows for another feature, within the pipeline's scope and each database's limits."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.databases.counts.questions import (
    Answers,
    ColumnTypes,
    Counts,
    Matched,
    Question,
)
from datahub_freshness_action.databases.readings import CATALOG_CLOCKS, Unreadable
from datahub_freshness_action.freshness.decide.limits import ran_a_query

if TYPE_CHECKING:
    from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline

KEPT_FOR = timedelta(seconds=5)
"""How long an answer is used again, unless `min_interval` is longer."""
_MOST_KEPT = 20_000
_MOST_THREADS = 8
_OUT_OF_SCOPE = Unreadable(
    "out_of_scope", "The freshness pipeline's `include` and `exclude` leave the table out."
)
_NO_DATABASE = Unreadable("no_database", "The freshness pipeline has no database for the table.")
_TOO_SOON = Unreadable(
    "min_interval", "Its database's `min_interval` does not allow another reading yet."
)


class _KeptCounts(NamedTuple):
    urns: tuple[str, ...]
    read_at: datetime
    until: datetime
    counts: Counts


class RowCounter:
    """Threads may share one. All the questions of one call are one reading of each table."""

    def __init__(self, pipeline: "FreshnessPipeline") -> None:
        self.config = pipeline.config
        self._pipeline, self._databases = pipeline, pipeline.databases
        self._lock = threading.Lock()
        self._kept: OrderedDict[bytes, _KeptCounts] = OrderedDict()
        self._read_at: dict[str, datetime] = {}
        """Of the tables that have a `min_interval`."""
        self._forgotten = 0

    def refusal(self, urn: str) -> Unreadable | None:
        """Why the table is never read, if it is not."""
        if not self._databases.serves(urn):
            return _NO_DATABASE
        return None if self._pipeline.planner.includes(urn) else _OUT_OF_SCOPE

    def has_budget(self, urn: str) -> bool:
        config = self._databases.config_for(urn)
        return config is not None and config.daily_budget is not None

    def column_types(
        self, urns: Collection[str], *, save: bool
    ) -> dict[str, ColumnTypes | Unreadable]:
        """It reads no rows, so it starts no interval. It does count against the budget."""
        now = self._pipeline.clock()
        with self._lock:
            refused = {urn: refusal for urn in urns if (refusal := self.refusal(urn))}
            refused |= self._pay([urn for urn in urns if urn not in refused], now, save=save)
        with ThreadPoolExecutor(_MOST_THREADS) as pool:
            allowed = (urn for urn in urns if urn not in refused)
            asked = {urn: pool.submit(self._databases.column_types, urn, now) for urn in allowed}
        types = {urn: future.result() for urn, future in asked.items()}
        with self._lock:
            unread = {urn: each for urn, each in types.items() if isinstance(each, Unreadable)}
            self._pipeline.budgets.refund(unread, now)
        return {**refused, **types}

    def may_have_table(self, urn: str, name: str, *, save: bool) -> bool | Unreadable:
        """In another schema of that table's database. It counts against the budget."""
        now = self._pipeline.clock()
        with self._lock:
            if refusal := self.refusal(urn) or self._pay([urn], now, save=save).get(urn):
                return refusal
        return self._databases.may_have_table(urn, name, now)

    def count(self, asked: Mapping[str, Collection[Question]], *, save: bool) -> dict[str, Answers]:
        """By URN. Without `save`, only this process remembers what was spent."""
        with self._lock:
            now, forgotten = self._pipeline.clock(), self._forgotten
            answers = {urn: self._known(urn, questions, now) for urn, questions in asked.items()}
            wanted = [(urn, q) for urn in asked for q in asked[urn] if q not in answers[urn]]
            tables = dict.fromkeys(each for pair in wanted for each in _tables(*pair))
            refused = self._pay(tables, now, save=save)
            self._read_at |= {u: now for u in tables if u not in refused and self._interval(u)}
        allowed: dict[str, list[Question]] = {}
        for urn, question in wanted:
            if refusal := next(filter(None, map(refused.get, _tables(urn, question))), None):
                answers[urn][question] = refusal
            else:
                allowed.setdefault(urn, []).append(question)
        filters = {u: sql for u in tables if (sql := self._pipeline.planner.declared_filter(u))}
        with ThreadPoolExecutor(_MOST_THREADS) as pool:
            count = partial(self._databases.count, now=now, filters=filters)
            read = {urn: pool.submit(count, urn, allowed[urn]) for urn in allowed}
        with self._lock:
            unread = {urn: _NO_DATABASE for urn in tables if urn not in refused}
            for urn, future in read.items():
                for question, answer in future.result().items():
                    answers[urn][question] = answer
                    self._note(_tables(urn, question), answer, unread)
                    # What was read while its table changed is not kept.
                    if isinstance(answer, Counts) and forgotten == self._forgotten:
                        self._keep(urn, question, answer, now)
            self._pipeline.budgets.refund(unread, now)
            for urn in unread:
                self._read_at.pop(urn, None)
        return dict(answers)

    def age(self, urn: str, *, save: bool) -> tuple[timedelta, timedelta] | Unreadable | None:
        """How old the newest data is by the table's own clock, and its declared period.

        None where the monitor would not read it, or should have its `min_interval` to itself.
        """
        # Imported late, so that a command which reads no table starts sooner.
        from datahub_freshness_action.freshness.plan.plans import Plan

        pipeline = self._pipeline
        if self.refusal(urn) or self._interval(urn):
            return None
        planned = pipeline.planner.datasets([urn], pipeline.cache(Progress())).get(urn)
        plan, now = planned.plan if planned else None, pipeline.clock()
        if not isinstance(plan, Plan) or plan.probe.clock in (*CATALOG_CLOCKS, "changes"):
            return None
        with self._lock:
            if refusal := self._pay([urn], now, save=save).get(urn):
                return refusal
        # The caller has a limit of its own, so any age may be too much.
        probe = replace(plan.probe, due_at=lambda *_, **__: now)
        reading = self._databases.measure({urn: probe}, now)[urn]
        if isinstance(reading, Unreadable):
            with self._lock:
                pipeline.budgets.refund({urn: reading}, now)
            return reading
        if reading.has_row_policy or (reading.replica and reading.replica.replayed_until != now):
            return None
        return max(now - reading.newest, timedelta(0)), plan.expectation.length

    def forget(self, urn: str) -> None:
        with self._lock:
            self._forgotten += 1
            for key in [key for key, kept in self._kept.items() if urn in kept.urns]:
                del self._kept[key]

    def close(self) -> None:
        self._pipeline.close()

    def _known(
        self, urn: str, questions: Collection[Question], now: datetime
    ) -> dict[Question, Counts | Unreadable]:
        """The answers that take no query."""
        known: dict[Question, Counts | Unreadable] = {}
        for question in questions:
            tables, kept = _tables(urn, question), self._kept.get(_key(urn, question))
            if refusal := next(filter(None, map(self.refusal, tables)), None):
                known[question] = refusal
            elif kept and kept.read_at <= now < kept.until:
                known[question] = kept.counts
            elif any(self._is_too_soon(each, now) for each in tables):
                known[question] = _TOO_SOON
        return known

    def _pay(self, urns: Collection[str], now: datetime, *, save: bool) -> dict[str, Unreadable]:
        return self._pipeline.budgets.pay(urns, now, save=save and not self.config.dry_run)

    @staticmethod
    def _note(
        tables: tuple[str, ...], answer: Counts | Unreadable, unread: dict[str, Unreadable]
    ) -> None:
        """A table stays unread while its database has turned every question away."""
        is_turned_away = isinstance(answer, Unreadable) and (
            answer.whole_database or not ran_a_query(answer.reason)
        )
        for urn in tables:
            if isinstance(answer, Unreadable) and is_turned_away and urn in unread:
                unread[urn] = answer
            else:
                unread.pop(urn, None)

    def _keep(self, urn: str, question: Question, counts: Counts, now: datetime) -> None:
        tables, key = _tables(urn, question), _key(urn, question)
        until = now + max(KEPT_FOR, *map(self._interval, tables))
        self._kept[key] = _KeptCounts(tables, now, until, counts)
        self._kept.move_to_end(key)
        while len(self._kept) > _MOST_KEPT or next(iter(self._kept.values())).until <= now:
            self._kept.popitem(last=False)

    def _is_too_soon(self, urn: str, now: datetime) -> bool:
        read_at = self._read_at.get(urn)
        return read_at is not None and read_at <= now < read_at + self._interval(urn)

    def _interval(self, urn: str) -> timedelta:
        config = self._databases.config_for(urn)
        return config.interval if config else timedelta(0)


def _tables(urn: str, question: Question) -> tuple[str, ...]:
    return (urn, question.urn) if isinstance(question, Matched) else (urn,)


def _key(urn: str, question: Question) -> bytes:
    return sha256(ascii((urn, question)).encode()).digest()
