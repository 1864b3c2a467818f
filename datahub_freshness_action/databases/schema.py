"""Which table a URN means, and which columns a rule names. Pure decisions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, IntFlag, auto
from typing import NamedTuple

from datahub_freshness_action.common.text import listed, quoted
from datahub_freshness_action.databases.errors import MISSING_TABLE
from datahub_freshness_action.databases.readings import Probe, Unreadable


class Kind(Enum):
    """How a column stores its values."""

    INSTANT = auto()
    ZONELESS = auto()
    DATE = auto()
    NUMBER = auto()
    TEXT = auto()
    ANY = auto()
    """Each cell is a number or text, whatever the column's type says."""
    ANY_TIME = auto()
    """The same, under the name of a date or time type."""
    OTHER = auto()


class Trait(IntFlag):
    """What an engine can tell of a column beside its type. Its SQL adds up the values."""

    COMPUTED = 1
    """It is worked out as it is read, perhaps from the database's clock."""
    ROW_POLICY = 2
    """A policy may hide rows from our login."""
    ON_REPLICA = 4
    """The server may be replaying another's changes."""
    NULLS_LAST = 8
    """Its index serves a descending order only with `NULLS LAST`."""
    INDEXED = 16
    """An index gives its values in order. The engine then needs arrays and `slots_by_index_sql`."""
    PARTITION = 32
    MATERIALIZED = 64
    """It is a view that stores its rows."""
    VIEW = 128
    """It is a plain view, on an engine that does not call all of those `COMPUTED`."""


HOW_TO_DECLARE = "with the `freshness.column` property or a rule's `column`"


class Column(NamedTuple):
    name: str
    kind: Kind
    traits: int = 0
    type_name: str = ""

    def has(self, trait: Trait) -> bool:
        # Nearly all columns have none, and arithmetic on flags is slow.
        return bool(self.traits and self.traits & trait)


class Table(NamedTuple):
    schema: str | None
    name: str

    @property
    def dotted(self) -> str:
        """As a URN spells it after the database's name."""
        return self.name if self.schema is None else f"{self.schema}.{self.name}"


class Found(NamedTuple):
    table: Table
    columns: list[Column]
    is_lasting: bool = True
    """False where the URN will soon mean another table, as it does for the newest of its shards."""

    def has(self, trait: Trait) -> bool:
        """For a trait that all of a table's columns share."""
        return self.columns[0].has(trait)


def possible_tables(dotted: str, *, has_schemas: bool) -> list[Table]:
    """A dot may belong to the schema's name or the table's, so every reading is looked up."""
    # No table has NUL in its name, and a driver would end the statement there.
    parts = dotted.replace("\0", "").split(".")
    if not has_schemas:
        return [Table(None, ".".join(parts))]
    return [Table(".".join(parts[:at]), ".".join(parts[at:])) for at in range(1, len(parts))]


class Spelled:
    """Tables by the names that mean them. The exact spelling wins; then a lower-cased URN fits."""

    def __init__(self, tables: Iterable[Table], *, case_sensitive: bool = True) -> None:
        self._fold = str if case_sensitive else str.lower
        self._exact: dict[str, list[Table]] = defaultdict(list)
        self._lower: dict[str, list[Table]] = defaultdict(list)
        for table in dict.fromkeys(tables):
            self._exact[table.dotted].append(table)
            # Folded here, because what a server's `lower` does to an accent depends on its locale.
            self._lower[table.dotted.lower()].append(table)

    def exactly(self, name: str) -> Table | Unreadable:
        return only_table(self._exact.get(name, ()))

    def meant_by(self, name: str) -> Table | Unreadable:
        return only_table(self._exact.get(name) or self._lower.get(self._fold(name), ()))


def only_table(fitting: Sequence[Table]) -> Table | Unreadable:
    if not fitting:
        return MISSING_TABLE.answer
    if len(fitting) == 1:
        return fitting[0]
    names = sorted(".".join(quoted(part) for part in table if part) for table in fitting)
    return Unreadable(
        "ambiguous_table",
        f"The URN fits {listed(names)}. Rename one, or ingest without lower-casing URNs.",
    )


def choose_keys(columns: Sequence[Column], probe: Probe) -> list[Column] | Unreadable:
    """The columns of `partition_by`."""
    keys = []
    for name in probe.partition_by:
        key = declared_column(columns, [name])
        if isinstance(key, Unreadable):
            detail = f"`partition_by` names {quoted(name)}, which is not exactly a column's name."
            return Unreadable(key.reason, f"{detail} Spell it as the table does.")
        keys.append(key)
    return list(dict.fromkeys(keys))


def declared_column(columns: Sequence[Column], names: Sequence[str]) -> Column | Unreadable:
    for name in names:
        fitting = [column for column in columns if column.name == name] or [
            column for column in columns if column.name.lower() == name.lower()
        ]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            return Unreadable(
                "ambiguous_column", f"{quoted(name)} fits {names_of(fitting)}. Spell it exactly."
            )
    return Unreadable(
        "missing_column",
        f"The table has no column {listed(map(quoted, names))}. "
        f"Name one that it has, {HOW_TO_DECLARE}.",
    )


def names_of(columns: Sequence[Column]) -> str:
    return listed(quoted(column.name) for column in columns)
