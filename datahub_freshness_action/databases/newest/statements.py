"""Runs many tables' searches in few round trips.

One table's failure never touches another.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from typing import Any

from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.databases.engines.base import Limits
from datahub_freshness_action.databases.errors import (
    DENIED,
    MISSING_TABLE,
    QUERY_FAILED,
    TABLE_LOCKED,
    QueryError,
)
from datahub_freshness_action.databases.isolation import Results, isolating
from datahub_freshness_action.databases.newest.queries import Query, Scalars, Steps, StreamedQuery
from datahub_freshness_action.databases.readings import Reading, Unreadable
from datahub_freshness_action.databases.session import Session

# A shared statement keeps every one of its tables locked until it ends, so it gives up early.
_SHARED = Limits(statement=timedelta(seconds=1), lock=timedelta(milliseconds=20))


def run_searches(
    session: Session, searches: Mapping[str, Steps]
) -> Iterator[tuple[str, Reading | Unreadable | QueryError]]:
    """Yield each search's outcome, with its SQL. A fault of the whole database is raised."""
    results: dict[str, Any] = dict.fromkeys(searches)
    asked: dict[str, list[str]] = {key: [] for key in searches}
    while results:
        queries: dict[str, Query] = {}
        for key, result in results.items():
            if isinstance(result, QueryError):
                yield key, QueryError(result.fault, result.cause, ";\n".join(asked[key]))
                continue
            try:
                queries[key] = searches[key].send(result)
            except StopIteration as end:
                yield key, replace(end.value, sql=";\n".join(asked[key]))
            else:
                asked[key].append(queries[key].sql)
        results = _answer(session, queries)


def _answer(session: Session, queries: Mapping[str, Query]) -> dict[str, Any]:
    full = session.limits
    short = full._replace(
        statement=min(full.statement, _SHARED.statement), lock=min(full.lock, _SHARED.lock)
    )
    lock_wait = short.lock

    def attempt(keys: Sequence[str]) -> Results:
        limits = short if len(keys) > 1 else full._replace(lock=lock_wait)
        first = queries[keys[0]]
        limits = limits._replace(is_local=first.is_local)
        try:
            if isinstance(first, StreamedQuery):
                yield keys[0], session.stream(first.sql, limits, first.consume)
            else:
                yield from _in_one_statement(session, {key: queries[key] for key in keys}, limits)
        except QueryError as failed:
            # Where lookups are kept, nothing may have shown yet that the database works.
            is_in_doubt = session.engine.has_costly_lookups and not session.is_known_to_work
            if is_in_doubt and failed.fault in (QUERY_FAILED, DENIED, MISSING_TABLE):
                session.engine.lookup(session).check_database()
            raise

    results: dict[str, Any] = {}
    for batch in _batches(queries, session.engine.tables_per_statement):
        results.update(isolating(batch, attempt))

    locked = [key for key, result in results.items() if _is_locked(result)]
    for key in locked:
        # They share the wait, or a migration that locks a hundred tables would cost minutes.
        lock_wait = max(short.lock, full.lock / len(locked))
        results.update(isolating([key], attempt))
    return results


def _in_one_statement(session: Session, queries: Mapping[str, Query], limits: Limits) -> Results:
    parts = [
        part
        for query in queries.values()
        for part in (query.parts if isinstance(query, Scalars) else [query.sql])
    ]
    rows = session.fetch("SELECT " + ", ".join(f"({part})" for part in parts), limits)
    if len(rows) != 1 or len(rows[0]) != len(parts):
        raise QueryError(QUERY_FAILED, "The answer has the wrong shape. Check the brackets.")
    values = iter(rows[0])
    for key, query in queries.items():
        if isinstance(query, Scalars):
            yield key, list(islice(values, len(query.parts)))
        else:
            yield key, next(values)


def _batches(queries: Mapping[str, Query], size: int) -> list[list[str]]:
    """The keys of the queries that share each statement."""
    by_zone: dict[bool, list[str]] = {}
    single = []
    for key, query in queries.items():
        if isinstance(query, StreamedQuery) or query.alone:
            single.append([key])
        else:
            by_zone.setdefault(query.is_local, []).append(key)
    return [*(batch for keys in by_zone.values() for batch in slices(keys, size)), *single]


def _is_locked(result: object) -> bool:
    return isinstance(result, QueryError) and result.fault is TABLE_LOCKED
