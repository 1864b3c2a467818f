"""Labelled descriptions, and the warehouse that ours describe.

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

import yaml

FOLDER = Path(__file__).parent
TUNING, HELD_OUT, LATER = "ours, tuning", "ours, held out", "ours, written later"
_FILES = {TUNING: "sentences.yml", HELD_OUT: "sentences_held_out.yml", LATER: "sentences_later.yml"}
_CADENCES = {
    "orders": "hourly",
    "page_views": "hourly",
    "customers": "daily",
    "daily_revenue": "daily",
    "fct_deliveries": "daily",
    "employees": "weekly",
    "current_staff": "weekly",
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


def ours(folder: Path) -> list[Corpus]:
    """The later texts have a warehouse of their own, since their twins spoil other rows."""
    return [
        _corpus(folder / "company.db", [TUNING, HELD_OUT]),
        _corpus(folder / "later.db", [LATER]),
    ]


def _corpus(path: Path, parts: Sequence[str]) -> Corpus:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.create_function("pick", 2, _pick)
        connection.executescript(f"BEGIN; {(FOLDER / 'warehouse.sql').read_text()} COMMIT;")
        for table, cadence in _CADENCES.items():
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
        upstreams={
            "orders": ["raw_orders"],
            "order_items": ["raw_orders", "products"],
            "fct_deliveries": ["orders"],
            "daily_revenue": ["orders", "order_items"],
            "current_staff": ["employees"],
        },
        cadences=_CADENCES,
    )


def _pick(number: int, words: str) -> str:
    choices = words.split()
    return choices[number % len(choices)]
