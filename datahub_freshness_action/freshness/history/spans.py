"""Stores each dataset's changes of state."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, func, select, tuple_

from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.databases.readings import CLOCK_SKEW
from datahub_freshness_action.freshness.decide.spans import Span, continued
from datahub_freshness_action.freshness.history.tables import spans as _rows
from datahub_freshness_action.storage.database import Storage

_DATASETS_PER_QUERY = 500


def add_spans(storage: Storage, entries: Sequence[tuple[str, Span]], now: datetime) -> None:
    """The entries are by URN, oldest first."""
    for piece in slices(entries, 10 * _DATASETS_PER_QUERY):
        with storage.writing() as connection:
            stored = _latest(connection, {urn for urn, _ in piece}, now)
            tails = {urn: [span] for urn, span in stored.items()}
            for urn, span in piece:
                tail = tails.setdefault(urn, [])
                tail[-1:] = continued(tail[-1] if tail else None, span)
            _replace(connection, {u: t for u, t in tails.items() if t != [stored.get(u)]})


def read_spans(storage: Storage, urns: Collection[str], since: datetime) -> dict[str, list[Span]]:
    found = defaultdict(list)
    with storage.reading() as connection:
        if connection is None:
            return {}
        for piece in slices(urns, _DATASETS_PER_QUERY):
            wanted = _rows.c.dataset.in_(piece) & (_rows.c.until >= int(since.timestamp()))
            for row in connection.execute(
                _rows.select().where(wanted).order_by(*_rows.primary_key)
            ):
                found[row[0]].append(_span(row))
    return found


def drop_spans(storage: Storage, before: datetime) -> None:
    with storage.writing() as connection:
        connection.execute(_rows.delete().where(_rows.c.until < int(before.timestamp())))


def _latest(connection: Connection, urns: Iterable[str], now: datetime) -> dict[str, Span]:
    """One that begins in the future was written under a wrong clock, and is about to go."""
    latest, horizon = dict[str, Span](), int((now + CLOCK_SKEW).timestamp())
    for piece in slices(urns, _DATASETS_PER_QUERY):
        wanted = _rows.c.dataset.in_(piece) & (_rows.c.since <= horizon)
        last = select(_rows.c.dataset, func.max(_rows.c.since)).where(wanted)
        is_last = tuple_(*_rows.primary_key).in_(last.group_by(_rows.c.dataset))
        latest |= {row[0]: _span(row) for row in connection.execute(_rows.select().where(is_last))}
    return latest


def _replace(connection: Connection, tails: dict[str, list[Span]]) -> None:
    if not tails:
        return
    starts = [{"urn": urn, "start": int(tail[0].since.timestamp())} for urn, tail in tails.items()]
    from_there = (_rows.c.dataset == bindparam("urn")) & (_rows.c.since >= bindparam("start"))
    connection.execute(_rows.delete().where(from_there), starts)
    connection.execute(
        _rows.insert(), [_row(u, each) for u, tail in tails.items() for each in tail]
    )


def _row(urn: str, span: Span) -> dict[str, object]:
    times = {"since": int(span.since.timestamp()), "until": int(span.until.timestamp())}
    return {"dataset": urn, **span._asdict(), **times}


def _span(row: Any) -> Span:
    _, since, until, state, role, reason = row
    start, end = datetime.fromtimestamp(since, UTC), datetime.fromtimestamp(until, UTC)
    return Span(start, end, state, role, reason)
