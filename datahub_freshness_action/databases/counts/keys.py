"""SQL for comparing rows with each other: within a table, and between two."""

from functools import reduce
from typing import NamedTuple

from datahub_freshness_action.databases.counts.cells import Cell, Incomparable
from datahub_freshness_action.databases.counts.questions import Distinct, family_of
from datahub_freshness_action.databases.engines.base import Engine


def keys_of(question: Distinct, cells: list[Cell]) -> list[str]:
    cuts = map(dict(question.cuts).get, question.columns)
    return [c.part(1, cut) if cut else c.exact for c, cut in zip(cells, cuts, strict=True)]


def combined(engine: Engine, cells: list[Cell], keys: list[str]) -> str | None:
    """The keys as one value, which is null if any is. None if the engine has no such value."""
    if len(keys) == 1:
        return keys[0]
    if (pair := engine.functions.pair) is None:
        return None
    return f"CASE WHEN {all_filled(cells)} THEN {reduce(pair.format, keys)} END"


def all_filled(cells: list[Cell]) -> str:
    return " AND ".join(f"{cell.value} IS NOT NULL" for cell in cells)


class JoinKeys(NamedTuple):
    own: str
    other: str
    are_loose: bool = False
    """Texts that are spelled differently may be equal."""


def join_keys(own: Cell, other: Cell) -> JoinKeys:
    """The two columns as values of one type."""
    if any(c.is_untyped and family_of(c.type_name) in ("integer", "number") for c in (own, other)):
        # SQLite lets any column hold text, and compares all values.
        return JoinKeys(
            f"coalesce({own.number}, {own.text})", f"coalesce({other.number}, {other.text})"
        )
    if {own.family, other.family} == {"integer", "text"}:
        return JoinKeys(own.decimal, other.decimal)
    if own.is_number or other.is_number:
        return JoinKeys(own.number, other.number)
    is_time = own.family == other.family and own.family in ("date", "timestamp")
    if is_time or (own.key_type and own.key_type == other.key_type):
        return JoinKeys(own.sql, other.sql)
    if own.family != other.family:
        raise Incomparable
    # A day may be written with its midnight, and a UUID without its dashes.
    loose = "replace(replace(lower({}), ' 00:00:00', ''), '-', '')".format
    return JoinKeys(loose(own.text), loose(other.text), are_loose=True)
