"""Stores the states in which each watched clock was seen.

A clock is named by a digest of the dataset's URN and of how it is read.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, bindparam, func, select, tuple_

from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.databases.readings import Reading
from datahub_freshness_action.freshness.decide.learning.sightings import Sighting, after_looking
from datahub_freshness_action.freshness.history.tables import sightings as _rows
from datahub_freshness_action.storage.database import Storage

MOST_SIGHTINGS = 700
"""For each clock. That is three weeks of a clock that has moved at every look."""
_CLOCKS_PER_QUERY = 500
_JSON = TypeAdapter(Sighting)

Looks = Mapping[str, tuple[Reading, datetime]]
"""By clock: what was read, and when."""


def read_sightings(storage: Storage, clocks: Collection[str]) -> dict[str, list[Sighting]]:
    """The oldest first."""
    found: dict[str, list[Sighting]] = defaultdict(list)
    with storage.reading() as connection:
        if connection is None:
            return {}
        for piece in slices(clocks, _CLOCKS_PER_QUERY):
            query = _rows.select().where(_rows.c.clock.in_(piece)).order_by(_rows.c.number)
            for row in connection.execute(query):
                found[row.clock] += filter(None, [_parsed(row.sighting)])
    return found


def note_looks(storage: Storage, looks: Looks) -> dict[str, Sighting]:
    """The latest sighting of each clock, with this look. It is saved only by a writer."""
    with storage.writing() if storage.is_writable else storage.reading() as connection:
        latest = _latest(connection, looks) if connection else {}
        numbered = {clock: _next(latest.get(clock), *look) for clock, look in looks.items()}
        if connection and storage.is_writable:
            _save(connection, numbered)
    return {clock: sighting for clock, (_, sighting) in numbered.items()}


def drop_sightings(storage: Storage, before: datetime) -> None:
    with storage.writing() as connection:
        connection.execute(_rows.delete().where(_rows.c.last_seen < before.date()))


def _parsed(text: str) -> Sighting | None:
    """None if someone has replaced it with something else."""
    try:
        return _JSON.validate_json(text)
    except ValidationError:
        return None


def _latest(
    connection: Connection, clocks: Collection[str]
) -> dict[str, tuple[int, Sighting | None]]:
    latest = {}
    for piece in slices(clocks, _CLOCKS_PER_QUERY):
        last = select(_rows.c.clock, func.max(_rows.c.number)).where(_rows.c.clock.in_(piece))
        is_last = tuple_(_rows.c.clock, _rows.c.number).in_(last.group_by(_rows.c.clock))
        for row in connection.execute(_rows.select().where(is_last)):
            latest[row.clock] = row.number, _parsed(row.sighting)
    return latest


def _next(
    latest: tuple[int, Sighting | None] | None, reading: Reading, at: datetime
) -> tuple[int, Sighting]:
    number, last = latest or (0, None)
    sighting = after_looking(last, reading, at)
    return number + (last is None or sighting.first_seen != last.first_seen), sighting


def _save(connection: Connection, numbered: Mapping[str, tuple[int, Sighting]]) -> None:
    rows = [
        {
            "clock": clock,
            "number": number,
            "last_seen": sighting.last_seen.date(),
            "sighting": _JSON.dump_json(sighting, exclude_defaults=True).decode(),
        }
        for clock, (number, sighting) in numbered.items()
    ]
    replaced = _rows.c.number.in_([bindparam("number"), bindparam("number") - MOST_SIGHTINGS])
    connection.execute(_rows.delete().where(_rows.c.clock == bindparam("clock"), replaced), rows)
    connection.execute(_rows.insert(), rows)
