"""What a sentence can say about a table, in a form that evidence can settle.

A column is named as the catalog's schema spells it. A table is named as the sentence does.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from typing import ClassVar, Literal, NamedTuple

TypeFamily = Literal["text", "integer", "number", "boolean", "date", "timestamp"]
Format = Literal["uuid", "email", "url", "digits", "upper_case", "lower_case", "iso_date", "json"]


class Subject(NamedTuple):
    """What a text describes."""

    table: str
    """The last part of the dataset's name."""
    columns: tuple[str, ...]
    column: str | None
    """None if the text describes the whole table."""


class RowCondition(NamedTuple):
    """The rows whose column holds one of the values or, with no values, is not null."""

    column: str
    values: tuple[str, ...] = ()
    is_negated: bool = False


@dataclass(frozen=True, kw_only=True)
class Proposition:
    kind: ClassVar[str]
    quote: str
    """The sentence that says it."""
    is_sure: bool = True
    """Whether the sentence can mean nothing else. Only a sure reading can be contradicted."""
    may_be_of_another: bool = field(default=False, compare=False)
    """It may be about another noun, so it is contradicted only if the rows bear it out."""
    exceptions: tuple[str, ...] = field(default=(), compare=False)
    """Values that would break it, and that the text names. If one is stored, it may be meant."""


@dataclass(frozen=True, kw_only=True)
class ColumnExists(Proposition):
    kind = "column_exists"
    column: str


@dataclass(frozen=True, kw_only=True)
class TableExists(Proposition):
    kind = "table_exists"
    table: str


@dataclass(frozen=True, kw_only=True)
class HasType(Proposition):
    kind = "type"
    column: str
    family: TypeFamily


@dataclass(frozen=True, kw_only=True)
class NotNull(Proposition):
    kind = "not_null"
    column: str
    when: RowCondition | None = None
    minds_blanks: bool = field(default=False, compare=False)
    """Another rule of its text skips blank text as missing, so this one must not pass it too."""


@dataclass(frozen=True, kw_only=True)
class IsNull(Proposition):
    kind = "null"
    column: str
    when: RowCondition | None = None


@dataclass(frozen=True, kw_only=True)
class Unique(Proposition):
    kind = "unique"
    columns: tuple[str, ...]
    is_within_first: bool = False
    """The last column is said to be unique for each value of the first."""
    marked_as: str = field(default="", compare=False)
    """The key that its one column was said to be, such as `primary` or `natural primary`."""


@dataclass(frozen=True, kw_only=True)
class OneRowPer(Proposition):
    kind = "one_row_per"
    columns: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class OneOf(Proposition):
    """Letter case does not count, and a listed value need not occur."""

    kind = "values"
    column: str
    values: tuple[str, ...]
    is_implied: bool = False
    """No words say that the list is complete. It is meant so if most values are in it."""


@dataclass(frozen=True, kw_only=True)
class NoneOf(Proposition):
    kind = "excludes"
    column: str
    values: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class IsBoolean(Proposition):
    kind = "boolean"
    column: str


@dataclass(frozen=True, kw_only=True)
class InRange(Proposition):
    kind = "range"
    column: str
    low: Decimal | None = None
    high: Decimal | None = None
    excludes_low: bool = False
    excludes_high: bool = False
    starts_at_low: bool = False
    """Some row holds the lower end."""
    is_money: bool = False
    """Its ends are in whole dollars or the like, and a column of integers may hold cents."""
    is_implied: bool = False
    """The sentence may be about another quantity. This one is meant if nearly all values fit."""


@dataclass(frozen=True, kw_only=True)
class HasLength(Proposition):
    kind = "length"
    column: str
    shortest: int | None = None
    longest: int | None = None
    is_implied: bool = False
    """It follows from a mask, which may be loose. It is meant if nearly all values fit."""


@dataclass(frozen=True, kw_only=True)
class HasFormat(Proposition):
    kind = "format"
    column: str
    format: Format | None = None
    prefix: str = ""
    suffix: str = ""
    mask: tuple[str, ...] = ()
    """For each place in a value, the characters that may stand there, in lower case."""
    is_implied: bool = False
    """It follows from a standard that some bend. It is meant if nearly all values fit."""


@dataclass(frozen=True, kw_only=True)
class References(Proposition):
    kind = "foreign_key"
    column: str
    table: str
    target: str | None = None
    """The other table's column. Without it, that is its key."""
    is_join: bool = False
    """A join may leave rows unmatched, so it is false only if it matches none."""


@dataclass(frozen=True, kw_only=True)
class CoversDates(Proposition):
    """No row lies outside these days. Both are included."""

    kind = "dates"
    column: str | None
    """None if the sentence does not say which."""
    first: date | None = None
    last: date | None = None
    is_past: bool = False
    """The last day is that of the trial."""


@dataclass(frozen=True, kw_only=True)
class RowCount(Proposition):
    kind = "row_count"
    least: int | None = None
    most: int | None = None


@dataclass(frozen=True, kw_only=True)
class DistinctCount(Proposition):
    """Null is no value."""

    kind = "distinct_count"
    column: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Refreshed(Proposition):
    kind = "cadence"
    every: timedelta


@dataclass(frozen=True, kw_only=True)
class BuiltFrom(Proposition):
    kind = "built_from"
    table: str


@dataclass(frozen=True, kw_only=True)
class ContainsOnly(Proposition):
    """Every row has one of these words in a column of states, if they are stored values at all."""

    kind = "contains_only"
    words: tuple[str, ...]
    columns: tuple[str, ...]
    """Those that may hold them."""


@dataclass(frozen=True, kw_only=True)
class Unread(Proposition):
    """A rule that no other kind can express. It is never settled, so its text is held."""

    kind = "unread"
