"""Labelled descriptions, and the warehouses that ours describe.

A label has these keys. One that names a `kind` is checkable, and has a false twin.

    of          The table, or `table.column`.
    kind, trap  What the text states, or why it only seems to state something.
    holds       SQL expressions on the table. The text is true if none of them is false on any row.
    false_rows  A statement after which the text is false; or else
    false_text  the text made false, with `fails` as its `holds`.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import yaml

FOLDER = Path(__file__).parent
TUNING, HELD_OUT, LATER = "ours, tuning", "ours, held out", "ours, written later"
ELSEWHERE = "ours, other tables"
SET_ASIDE = HELD_OUT, LATER, ELSEWHERE
_FILES = {
    TUNING: "sentences.yml",
    HELD_OUT: "sentences_held_out.yml",
    LATER: "sentences_later.yml",
    ELSEWHERE: "sentences_other_tables.yml",
}
# Each table is a little past the middle of its period.
_LAST_LOAD = {"hourly": "-35 minutes", "daily": "-14 hours", "weekly": "-4 days"}


@dataclass(frozen=True)
class Description:
    part: str
    of: str
    text: str
    kind: str | None = None
    trap: str | None = None
    holds: Sequence[str] = ()
    false_rows: str | None = None
    false_text: str | None = None
    fails: Sequence[str] = ()

    @property
    def table(self) -> str:
        return self.of.partition(".")[0]

    @property
    def column(self) -> str | None:
        return self.of.partition(".")[2] or None


@dataclass(frozen=True)
class Corpus:
    """A SQLite file, what a catalog knows about its tables, and true descriptions of them."""

    path: Path
    descriptions: Sequence[Description]
    upstreams: Mapping[str, Sequence[str]] = field(default_factory=dict)
    cadences: Mapping[str, str] = field(default_factory=dict)


class _Warehouse(NamedTuple):
    script: str
    upstreams: Mapping[str, Sequence[str]]
    cadences: Mapping[str, str]


_COMPANY = _Warehouse(
    "warehouse.sql",
    {
        "orders": ["raw_orders"],
        "order_items": ["raw_orders", "products"],
        "fct_deliveries": ["orders"],
        "daily_revenue": ["orders", "order_items"],
        "current_staff": ["employees"],
    },
    dict.fromkeys(["orders", "page_views"], "hourly")
    | dict.fromkeys(["customers", "daily_revenue", "fct_deliveries"], "daily")
    | dict.fromkeys(["employees", "current_staff"], "weekly"),
)
_OTHER_TABLES = _Warehouse(
    "other_tables.sql",
    {
        "dim_enrolled_students": ["students"],
        "fct_completed_stays": ["reservations"],
        "hotel_occupancy_daily": ["reservations", "hotels"],
        "energy_bills": ["meter_reads", "tariffs", "supply_points"],
    },
    dict.fromkeys(["reservations", "meter_reads"], "hourly")
    | dict.fromkeys(["students", "hotel_occupancy_daily", "supply_points"], "daily")
    | {"courses": "weekly"},
)


def ours(folder: Path) -> list[Corpus]:
    """The later texts have a copy of their own, since their twins spoil other rows."""
    return [
        _corpus(folder / "company.db", _COMPANY, [TUNING, HELD_OUT]),
        _corpus(folder / "later.db", _COMPANY, [LATER]),
        _corpus(folder / "other.db", _OTHER_TABLES, [ELSEWHERE]),
    ]


def _corpus(path: Path, warehouse: _Warehouse, parts: Sequence[str]) -> Corpus:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.create_function("pick", 2, _pick)
        connection.executescript(f"BEGIN; {(FOLDER / warehouse.script).read_text()} COMMIT;")
        for table, cadence in warehouse.cadences.items():
            connection.execute(f"ALTER TABLE {table} ADD _loaded_at TIMESTAMP")
            update = f"UPDATE {table} SET _loaded_at = datetime('now', ?)"
            connection.execute(update, [_LAST_LOAD[cadence]])
    return Corpus(
        path,
        [
            Description(part, **label)
            for part in parts
            for label in yaml.safe_load((FOLDER / _FILES[part]).read_bytes())
        ],
        warehouse.upstreams,
        warehouse.cadences,
    )


def _pick(number: int, words: str) -> str:
    choices = words.split()
    return choices[number % len(choices)]
