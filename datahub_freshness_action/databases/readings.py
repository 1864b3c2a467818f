"""What is asked of a database, and what comes back. Values only, so decisions may import them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

CLOCK_SKEW = timedelta(minutes=5)
"""A value further ahead of `now` than this lies in the future."""

FEWEST_IN_A_LOAD = 10
ORDINARY_LOAD = 100
"""Fewer rows than the first are no load, where a period ordinarily holds the second or more."""

SLOT = timedelta(minutes=10)
"""A column's history holds the newest value of each stretch of this length."""
QUERIES_FOR_A_HISTORY = 3
MOST_STRAYS = 3
"""With more future values than this, a column is meant to hold them. They are no mistakes."""

ClockName = Literal["column", "changes", "operation", "run", "table_metadata"]
CATALOG_CLOCKS = ("operation", "run")
"""The catalog keeps these, so a database is never asked for them."""


@dataclass(frozen=True, slots=True)
class Probe:
    """How to find the newest time in a dataset."""

    columns: tuple[str, ...] = ()
    """The first that exists is read. With none, one is chosen by its name and its type."""
    named_by_catalog: bool = False
    """Anyone who can edit the catalog may have chosen the column, so it may hold secrets."""
    timezone: str | None = None
    """For values that carry none. The database's, if not given."""
    clock: ClockName = "column"
    format: str | None = None
    """How the values are written, for `strptime`."""
    filter: str | None = None
    """A condition on the rows. Like `query`, it is SQL and comes only from the config file."""
    query: str | None = None
    """Returns one time, and takes the place of the column and of everything that narrows it."""
    nth_newest: int = 1
    partition_by: tuple[str, ...] = ()
    """Columns that split the rows into groups, of which the one furthest behind is read."""
    period: timedelta | None = field(default=None, repr=False)
    """How often loads are due. Given this, stray rows are told from a load."""
    due_at: Callable[..., datetime] | None = field(default=None, repr=False, compare=False)
    """Takes a time and `is_date`. Given this, an overdue table is checked for hidden rows."""
    wants_history: bool = field(default=False, repr=False)
    """Read when all rows arrived, in place of the newest time."""
    only_if_materialized: bool = field(default=False, repr=False)
    """The catalog calls it a plain view. If that is so, its history is not read."""
    is_for_learning: bool = field(default=False, repr=False)
    """No verdict needs this reading yet, so it must leave enough of a budget to those that do."""

    @property
    def is_default(self) -> bool:
        """Whether nothing but a zone is declared about how to read the table."""
        return self == Probe(timezone=self.timezone)


@dataclass(frozen=True, slots=True)
class Arrivals:
    times: Sequence[datetime]
    """In UTC, oldest first. A date stands for the end of its day."""
    is_date: bool = False
    future_values: int = 0


class WriteCount(NamedTuple):
    """How many rows the engine has seen written to a table. It does not say when."""

    rows: int
    table_id: str
    """It changes when the table is replaced by another of its name."""
    reset_id: str
    """It changes when the engine's statistics are reset."""


class Group(NamedTuple):
    name: str
    """Made of cells' values, so it may be shown locally and never sent to the catalog."""
    newest: datetime


class ShortLoad(NamedTuple):
    """The newest rows are too few to be a load, in a table whose loads are large."""

    last_load: datetime
    tenth_newest: datetime


class Replica(NamedTuple):
    """The server has not replayed all that its primary has, or cannot tell whether it has."""

    replayed_until: datetime | None


@dataclass(frozen=True, slots=True)
class Reading:
    """The newest time in a table that is not in the future."""

    newest: datetime
    """In UTC. A date stands for the end of its day, so this can be later than `now`."""
    column: str
    """Empty where a query or another clock gave the time."""
    chosen_as: str = ""
    """The rule that chose the column, such as "the time of creation". Empty if it was declared."""
    day: date | None = None
    """The value as it is stored, when the column holds dates."""
    nearest_future: datetime | None = None
    """The earliest of the future values that were set aside, if there were any."""
    sql: str = ""
    groups: tuple[Group, ...] = ()
    """With `partition_by`, every group. `newest` is then that of the one furthest behind."""
    second_pass: datetime | None = None
    """How late `newest` may be instead, if it has no offset and the clocks repeated its hour."""
    short_load: ShortLoad | None = None
    may_be_the_clock: bool = False
    """A view's definition is hidden, and its rows do not show whether the time is stored."""
    has_row_policy: bool = False
    """Newer rows may be hidden from our login."""
    replica: Replica | None = None
    is_unchecked: bool = field(default=False, compare=False, repr=False)
    """It was fresh, so nobody asked about hidden rows. It cannot show that the table is stale."""
    arrivals: Mapping[str, Arrivals] | None = field(default=None, compare=False, repr=False)
    """By column, if the probe wants history. `newest` is then only when they were read."""
    write_count: WriteCount | None = None
    """With this, too, `newest` is only when it was read, until it is compared with earlier ones."""
    not_before: datetime | None = None
    """If set, the last load lies somewhere between this and `newest`."""

    @property
    def inferred(self) -> bool:
        return bool(self.chosen_as)


@dataclass(frozen=True, slots=True)
class Unreadable:
    """Why there is no reading.

    `detail` goes into the catalog. It names the next step, holds no secret and no cell's value,
    and stays the same for as long as the cause does, or every retry would be a write.
    """

    reason: str
    detail: str
    whole_database: bool = field(default=False, compare=False)
    """The fault is the database's, not this table's."""
    sql: str = field(default="", compare=False, repr=False)
    driver_message: str = field(default="", compare=False, repr=False)
    """It can quote a cell, so it may be shown locally and never sent to the catalog."""


PLAIN_VIEW = Unreadable(reason="plain_view", detail="It is a view, and stores no rows.")


class TimedReading(NamedTuple):
    reading: Reading | Unreadable
    at: datetime
    """When the reading began, after any wait in a queue. Future values are those after this."""
