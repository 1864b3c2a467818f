"""Answers a table's questions, in one scan wherever SQL allows."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.databases.counts import questions as asked
from datahub_freshness_action.databases.counts.cells import NEVER, Cell, Incomparable
from datahub_freshness_action.databases.counts.conditions import Conditions, on_nulls, on_values
from datahub_freshness_action.databases.counts.keys import all_filled, combined, join_keys, keys_of
from datahub_freshness_action.databases.counts.questions import (
    Answers,
    ColumnTypes,
    Counts,
    Question,
)
from datahub_freshness_action.databases.errors import (
    DENIED,
    QUERY_FAILED,
    TOO_SLOW,
    Fault,
    QueryError,
)
from datahub_freshness_action.databases.lookup import Tables
from datahub_freshness_action.databases.newest.hidden_rows import Selection, has_row_policy
from datahub_freshness_action.databases.newest.rule_sql import enclosed, refusal
from datahub_freshness_action.databases.readings import Probe, Replica, Unreadable
from datahub_freshness_action.databases.schema import Found, Trait, declared_column
from datahub_freshness_action.databases.session import Session

SAMPLE_ROWS = 100_000
# Each takes up to three of the 1,664 columns that PostgreSQL allows.
_QUESTIONS_PER_SCAN = 300
_USUAL_LAG = timedelta(minutes=1)
_INCOMPARABLE = Unreadable("incomparable", "The column's type cannot be compared in this way.")
_LAGS = Unreadable("replica_lag", f"Its columns may be old. The server {asked.MAY_LAG}.")
_NO_COLUMN = Fault("missing_column", "The table has no such column, or several that fit its name.")
_ELSEWHERE = Fault("other_database", "The two tables are not in one database.")
_HIDDEN_KEYS = Fault("hidden_rows", "A row policy or a `filter` may hide rows of the other table.")
_BY_THE_FILTER = Unreadable(
    "hidden_rows", "The rule's `filter` selects by this column, so it may have decided the answer."
)

_Aggregates = tuple[str, str, str]
"""For the tested, the failed and the doubtful rows."""
_Piece = list[tuple[Question, _Aggregates]]


class OtherTable(NamedTuple):
    dotted: str
    condition: str | None
    """Its rule's `filter`."""


def read_counts(
    session: Session,
    found: Found,
    questions: Collection[Question],
    others: Mapping[str, OtherTable],
    condition: str | None,
    now: datetime,
) -> Answers:
    """Of the rows that meet the condition. `others` has the tables that are referred to, by URN.

    A fault of the whole database is raised.
    """
    # Before the rows are read, since it may catch up meanwhile.
    _note_lag(session, found, now)
    answers = _Counting(session, found, others, condition, now).answers(questions)
    if session.is_behind:
        answers = {
            q: a._replace(is_behind=True) if isinstance(a, Counts) else a
            for q, a in answers.items()
        }
    if not condition:
        return answers
    return {q: _BY_THE_FILTER if _may_follow(condition, q, a) else a for q, a in answers.items()}


def read_types(session: Session, found: Found, now: datetime) -> ColumnTypes | Unreadable:
    _note_lag(session, found, now)
    return _LAGS if session.is_behind else {each.name: each.type_name for each in found.columns}


class _Counting:
    def __init__(
        self,
        session: Session,
        found: Found,
        others: Mapping[str, OtherTable],
        condition: str | None,
        now: datetime,
    ) -> None:
        self._session, self._engine, self._now = session, session.engine, now
        self._found, self._others, self._condition = found, others, condition
        self._count = self._engine.functions.tally.format
        self._is_sample = False
        self._limits = session.limits._replace(is_merged=True)
        if self._engine.compares_local_times and not found.has(Trait.COMPUTED):
            self._limits = self._limits._replace(is_local=False)

    def answers(self, questions: Collection[Question]) -> Answers:
        answers: dict[Question, Counts | Unreadable] = {}
        in_the_scan = {}
        for question in questions:
            with _noting_faults(answers, question):
                if aggregates := self._aggregates(question):
                    in_the_scan[question] = aggregates
        # The cheapest go first, since all that follows a slow statement is sampled.
        answers |= self._scan_all(list(in_the_scan.items()))
        for question in [each for each in questions if each not in answers]:
            with _noting_faults(answers, question):
                if isinstance(question, asked.Matched):
                    answers[question] = self._matched(question)
                elif isinstance(question, asked.Distinct):
                    answers[question] = self._grouped(question)
        return {**answers, **self._if_only_some_are_visible(answers)}

    def _scan_all(self, wanted: _Piece) -> Answers:
        """Counting distinct values may be all that is slow. All else is then read in full."""
        pieces = map(self._scan, slices(wanted, _QUESTIONS_PER_SCAN))
        answers = {question: answer for each in pieces for question, answer in each.items()}
        keys = set(_columns_in([each for each in wanted if isinstance(each[0], asked.Distinct)]))
        if not (self._is_sample and keys):
            return answers
        others = [each for each in wanted if keys.isdisjoint(asked.columns_in(each[0]))]
        self._is_sample = False
        return {**answers, **self._scan_all(others)}

    def _if_only_some_are_visible(self, answers: Answers) -> Answers:
        """It is asked after the counts, because BigQuery tells of a policy only in their jobs."""
        whole = {q: a for q, a in answers.items() if isinstance(a, Counts) and a.scope == "table"}
        column = next((name for each in whole for name in asked.columns_in(each)), None)
        try:
            if not (whole and self._has_policy(self._found, column)):
                return {}
        except QueryError as failed:
            return dict.fromkeys(whole, _own_fault(failed))
        return {question: each._replace(scope="visible") for question, each in whole.items()}

    def _aggregates(self, question: Question) -> _Aggregates | None:
        """None if it needs a statement of its own."""
        cells = [self._cell(self._found, name) for name in asked.columns_in(question)]
        match question:
            case asked.AllRows():
                conditions = Conditions("*", NEVER)
            case asked.Matched():
                return None
            case asked.Distinct():
                if (key := combined(self._engine, cells, keys_of(question, cells))) is None:
                    return None
                tested = self._count(key) if len(cells) == 1 else self._where(all_filled(cells))
                return tested, f"{tested} - {self._count(f'DISTINCT {key}')}", "0"
            case asked.Filled():
                conditions = on_nulls(cells[0], question, cells[-1])
            case _:
                conditions = on_values(cells[0], question)
        tested, failed, doubtful = conditions
        return self._count(tested), self._where(failed), self._where(doubtful)

    def _where(self, condition: str) -> str:
        return "0" if condition == NEVER else self._count(f"CASE WHEN {condition} THEN 1 END")

    def _scan(self, piece: _Piece) -> Answers:
        selected = list(dict.fromkeys(each for _, three in piece for each in three if each != "0"))
        try:
            row = self._fetch(
                lambda rows: f"SELECT {', '.join(selected)} FROM {rows}", _columns_in(piece)
            )
        except QueryError as failed:
            answers = dict.fromkeys((question for question, _ in piece), _own_fault(failed))
            parts = map(self._scan, self._worth_another_scan(piece, failed.fault))
            return {**answers, **{q: answer for part in parts for q, answer in part.items()}}
        values = {"0": 0, **dict(zip(selected, row, strict=True))}
        return {
            question: self._counts(*map(values.__getitem__, three)) for question, three in piece
        }

    def _worth_another_scan(self, piece: _Piece, fault: Fault) -> list[_Piece]:
        """One question must not take the others with it, unless asking again costs money."""
        if len(piece) == 1 or self._engine.metered:
            return []
        if fault is QUERY_FAILED:
            return [piece[: len(piece) // 2], piece[len(piece) // 2 :]]
        if fault is not DENIED or self._is_denied([]):
            return []
        denied = self._denied_among(_columns_in(piece))
        rest = [each for each in piece if denied.isdisjoint(asked.columns_in(each[0]))]
        return [rest] if denied and rest else []

    def _denied_among(self, columns: list[str]) -> set[str]:
        if not columns or not self._is_denied(columns):
            return set()
        if (half := len(columns) // 2) == 0:
            return set(columns)
        return self._denied_among(columns[:half]) | self._denied_among(columns[half:])

    def _is_denied(self, columns: list[str]) -> bool:
        """It reads no row. With no columns, it asks whether the whole table is denied."""
        try:
            rows = self._select(self._found, columns, self._condition)
            sql = f"SELECT * FROM ({rows}) AS counted WHERE {NEVER}"
            self._session.fetch(sql, self._limits)
        except QueryError as failed:
            return _own_fault(failed) == DENIED.answer
        return False

    def _grouped(self, question: asked.Distinct) -> Counts:
        names = question.columns
        cells = [self._cell(self._found, name) for name in names]
        keys, count = ", ".join(keys_of(question, cells)), self._count("*")
        start = f"SELECT sum(counted_rows), {count} FROM (SELECT {count} AS counted_rows FROM"
        end = f"WHERE {all_filled(cells)} GROUP BY {keys}) AS g"
        tested, groups = self._fetch(lambda rows: f"{start} {rows} {end}", names)
        return self._counts(tested, tested - groups)

    def _matched(self, question: asked.Matched) -> Counts:
        if question.urn not in self._others:
            raise QueryError(_ELSEWHERE, _ELSEWHERE.detail)
        dotted, condition = self._others[question.urn]
        other = self._other_tables[dotted]
        if isinstance(other, Unreadable):
            raise QueryError(Fault(other.reason, other.detail), other.detail)
        if isinstance(other, QueryError):
            raise other
        own = self._cell(self._found, question.column, "counted.")
        partner = self._cell(other, question.target)
        key, target, are_loose = join_keys(own, partner)
        is_behind = _lags(_replica_of(self._session, other, self._now), self._now)
        count = self._count("*")
        any_key = self._first_rows(self._select(other, [question.target], condition), 1)
        grouped = f"FROM {self._source(other, condition)} GROUP BY {target}"
        known = f"SELECT {target} AS counted_key, {count} AS counted_rows"
        # ClickHouse fills a row that has no partner with zeros, and not with nulls.
        is_hit, is_respelled = f"o.counted_rows > 0 AND {own.value} IS NOT NULL", NEVER
        if are_loose:
            ours, theirs = (self._engine.functions.exact.format(c.text) for c in (own, partner))
            known += f", min({theirs}) AS counted_first, max({theirs}) AS counted_last"
            known += f", {self._count(f'DISTINCT {theirs}')} AS counted_spellings"
            is_respelled = f"{is_hit} AND {ours} <> o.counted_first AND {ours} <> o.counted_last"
            # Of three spellings or more, it may be one in the middle.
            is_respelled += " AND o.counted_spellings < 3"
        hits = f"{self._where(is_hit)}, {self._where(is_respelled)}"
        selected = f"{self._count(own.value)}, {hits}, (SELECT {count} FROM ({any_key}) AS a)"
        joined = f"LEFT JOIN ({known} {grouped}) AS o ON {key} = o.counted_key"
        tested, matched, respelled, keys = self._fetch(
            lambda rows: f"SELECT {selected} FROM {rows} {joined}", [question.column]
        )
        if matched < tested and (condition or self._has_policy(other, question.target)):
            raise QueryError(_HIDDEN_KEYS, _HIDDEN_KEYS.detail)
        if not keys:
            # An empty table may be in the middle of a load.
            return self._counts(tested, 0, tested)
        return self._counts(tested, tested - matched, respelled)._replace(is_behind=is_behind)

    @cached_property
    def _other_tables(self) -> Tables:
        return self._engine.lookup(self._session).tables({t.dotted for t in self._others.values()})

    def _cell(self, table: Found, name: str, alias: str = "") -> Cell:
        column = declared_column(table.columns, [name])
        if isinstance(column, Unreadable):
            raise QueryError(_NO_COLUMN, _NO_COLUMN.detail)
        return Cell(self._engine, column, alias)

    def _source(self, table: Found, condition: str | None) -> str:
        if refused := refusal(Probe(filter=condition)):
            raise QueryError(Fault(refused.reason, refused.detail), refused.detail)
        where = f" WHERE {enclosed(condition)}" if condition else ""
        return self._session.quote(*table.table) + where

    def _select(self, table: Found, columns: Iterable[str], condition: str | None) -> str:
        """Only these columns, since a login may be held to some."""
        names = ", ".join(dict.fromkeys(self._cell(table, name).sql for name in columns))
        return f"SELECT {names or '1 AS counted_row'} FROM {self._source(table, condition)}"

    def _first_rows(self, select: str, rows: int) -> str:
        return self._engine.functions.sample.format(table=f"({select}) AS chosen", rows=rows)

    def _fetch(self, statement: Callable[[str], str], columns: Sequence[str]) -> Sequence[int]:
        """A table that is too slow to scan is sampled from then on, where that costs no money."""
        rows = self._session.quote(*self._found.table)
        if self._is_sample or self._condition:
            select = self._select(self._found, columns, self._condition)
            rows = f"({self._first_rows(select, SAMPLE_ROWS) if self._is_sample else select})"
        try:
            [row] = self._session.fetch(statement(f"{rows} AS counted"), self._limits)
        except QueryError as failed:
            if self._is_sample or failed.fault is not TOO_SLOW or self._engine.metered:
                raise
            self._is_sample = True
            return self._fetch(statement, columns)
        return [int(each or 0) for each in row]

    def _counts(self, tested: int, failed: int, doubtful: int = 0) -> Counts:
        if self._condition:
            return Counts(tested, failed, doubtful, "visible")
        return Counts(tested, failed, doubtful, "sample" if self._is_sample else "table")

    def _has_policy(self, table: Found, column: str | None) -> bool:
        """It names a column that was read, since a login may be held to some columns."""
        if table.has(Trait.ROW_POLICY):
            return not self._session.sees_every_row
        read = declared_column(table.columns, [column] if column else [])
        name = (table.columns[0] if isinstance(read, Unreadable) else read).name
        rows = Selection(self._session, Probe(), table.table, name, table.has(Trait.COMPUTED))
        return has_row_policy(self._session, rows)


@contextmanager
def _noting_faults(
    answers: dict[Question, Counts | Unreadable], question: Question
) -> Iterator[None]:
    try:
        yield
    except Incomparable:
        answers[question] = _INCOMPARABLE
    except QueryError as failed:
        answers[question] = _own_fault(failed)


def _note_lag(session: Session, found: Found, now: datetime) -> None:
    is_suspected = found.has(Trait.ON_REPLICA)
    replicas = session.lagging_replicas(now, is_suspected=True) if is_suspected else ()
    own = _replica_of(session, found, now)
    session.is_behind = any(_lags(each, now) for each in (*replicas, own))


def _replica_of(session: Session, table: Found, now: datetime) -> Replica | None:
    """For the engines that must be asked about each table."""
    rows = Selection(session, Probe(), table.table, is_view=table.has(Trait.COMPUTED))
    return session.engine.replica_of(session, rows, now)


def _lags(replica: Replica | None, now: datetime) -> bool:
    if replica is None:
        return False
    return replica.replayed_until is None or now - replica.replayed_until > _USUAL_LAG


def _may_follow(condition: str, question: Question, answer: Counts | Unreadable) -> bool:
    """Under `status <> 'draft'`, it tells nothing that no row is a draft."""
    if isinstance(answer, Unreadable) or isinstance(question, asked.Distinct | asked.Matched):
        return False
    names = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in asked.columns_in(question))
    is_named = any(re.search(name, condition, re.IGNORECASE) for name in names)
    return is_named and answer.failed in (0, answer.tested)


def _columns_in(piece: _Piece) -> list[str]:
    return list(dict.fromkeys(name for question, _ in piece for name in asked.columns_in(question)))


def _own_fault(failed: QueryError) -> Unreadable:
    """Without the driver's message, which can quote a cell."""
    if failed.fault.whole_database:
        raise failed
    return failed.fault.answer
