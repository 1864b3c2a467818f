"""Stores each dataset's changes of state."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, tuple_

from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.freshness.decide.spans import (
    LONGEST_WRONG_CLOCK,
    Span,
    Vouched,
    continued,
    last_believed,
)
from datahub_freshness_action.freshness.history.tables import spans as _rows
from datahub_freshness_action.storage.database import Storage

_DATASETS_PER_QUERY = 500

# Built once. A statement refers to itself, and the Action seldom collects such garbage.
_LAST_STARTS = (
    select(_rows.c.dataset, func.max(_rows.c.since))
    .where(_rows.c.dataset.in_(bindparam("urns")))
    .group_by(_rows.c.dataset)
)
_LAST_SPANS = _rows.select().where(tuple_(*_rows.primary_key).in_(_LAST_STARTS))
_DELETE_FROM_START = _rows.delete().where(
    _rows.c.dataset == bindparam("urn"), _rows.c.since >= bindparam("start")
)


def add_spans(storage: Storage, entries: Sequence[tuple[str, Vouched]], now: datetime) -> None:
    """The entries are by URN, oldest first."""
    for piece in slices(entries, 10 * _DATASETS_PER_QUERY):
        with storage.writing() as connection:
            stored = _latest(connection, {urn for urn, _ in piece}, now)
            tails = {urn: [span] for urn, span in stored.items()}
            for urn, vouched in piece:
                tail = tails.setdefault(urn, [])
                tail[-1:] = continued(tail[-1] if tail else None, vouched)
            _replace(connection, {u: t for u, t in tails.items() if t != [stored.get(u)]})


def read_spans(storage: Storage, urns: Collection[str], since: datetime) -> dict[str, list[Span]]:
    """An outage that was under way at `since` is given from its beginning."""
    start, earlier = _seconds(since), _rows.alias()
    last_fresh = select(func.coalesce(func.max(earlier.c.since), 0)).where(
        earlier.c.dataset == _rows.c.dataset, earlier.c.state == "FRESH", earlier.c.until < start
    )
    since_fresh = _rows.c.until < start, _rows.c.since > last_fresh.scalar_subquery()
    with storage.reading() as connection:
        if connection is None:
            return {}
        found = _select(connection, urns, _rows.c.until >= start)
        troubled = [urn for urn, spans in found.items() if spans[0].state != "FRESH"]
        for urn, spans in _select(connection, troubled, *since_fresh).items():
            found[urn][:0] = spans
    return found


def reached(storage: Storage, now: datetime) -> datetime | None:
    """A time that has surely come, even if the clock has just jumped ahead."""
    settled = _rows.c.noted_at < _seconds(now - LONGEST_WRONG_CLOCK)
    with storage.writing() as connection:
        seconds = connection.scalar(select(func.max(_rows.c.noted_at)).where(settled))
    return None if seconds is None else _instant(seconds)


def drop_spans(storage: Storage, before: datetime) -> None:
    with storage.writing() as connection:
        connection.execute(_rows.delete().where(_rows.c.until < _seconds(before)))


def _latest(connection: Connection, urns: Iterable[str], now: datetime) -> dict[str, Span]:
    latest = dict[str, Span]()
    for piece in slices(urns, _DATASETS_PER_QUERY):
        latest |= {row[0]: _span(row) for row in connection.execute(_LAST_SPANS, {"urns": piece})}
    ahead = _select(connection, [urn for urn, span in latest.items() if span.since > now])
    believed = latest | {urn: last_believed(spans, now) for urn, spans in ahead.items()}
    return {urn: span for urn, span in believed.items() if span}


def _select(
    connection: Connection, urns: Iterable[str], *conditions: ColumnElement[bool]
) -> dict[str, list[Span]]:
    found = defaultdict(list)
    for piece in slices(urns, _DATASETS_PER_QUERY):
        query = _rows.select().where(_rows.c.dataset.in_(piece), *conditions)
        for row in connection.execute(query.order_by(*_rows.primary_key)):
            found[row[0]].append(_span(row))
    return found


def _replace(connection: Connection, tails: dict[str, list[Span]]) -> None:
    if not tails:
        return
    starts = [{"urn": urn, "start": _seconds(tail[0].since)} for urn, tail in tails.items()]
    connection.execute(_DELETE_FROM_START, starts)
    connection.execute(
        _rows.insert(), [_row(u, each) for u, tail in tails.items() for each in tail]
    )


def _row(urn: str, span: Span) -> dict[str, object]:
    times = {name: _seconds(getattr(span, name)) for name in ("since", "until", "noted_at")}
    return {"dataset": urn, **span._asdict(), **times}


def _span(row: Any) -> Span:
    _, since, until, noted_at, state, role, reason = row
    return Span(_instant(since), _instant(until), _instant(noted_at), state, role, reason)


def _seconds(instant: datetime) -> int:
    return int(instant.timestamp())


def _instant(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
