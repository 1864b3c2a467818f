"""What can be counted in a table, and what comes back. Values only, so decisions may import them.

A question about values skips the cells that are null or blank text.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from datahub_freshness_action.databases.readings import Unreadable

Family = Literal["text", "integer", "number", "boolean", "date", "timestamp", "other"]
Shape = Literal["uuid", "email", "url", "digits", "upper_case", "lower_case", "iso_date", "json"]
MASK_SIGNS = "_.+/:@#-"
"""What a mask may hold beside letters and digits."""
TRUE_WORDS = ("1", "true", "t", "yes", "y")
FALSE_WORDS = ("0", "false", "f", "no", "n")
BOOLEAN_WORDS = (*TRUE_WORDS, *FALSE_WORDS)
MAY_LAG = "is a replica that lags, or our login needs the grant to see its replication status"

# The names of all engines, in lower case and without sizes. PostgreSQL's are output functions.
_FAMILIES: dict[Family, str] = {
    "boolean": r"bool(ean|out)?|bit",
    "integer": r"u?(tiny|small|medium|big|huge)?int(eger|\d+|\dout)?( unsigned)?|long|(big)?serial",
    "number": r"(big)?(numeric|decimal)\d*|numeric_out|number|fixed|real|float\d*(out)?"
    r"|double[\w ]*",
    "date": r"date(32|_out)?",
    "timestamp": r"timestamp[\w ]*|(small)?datetime\w*",
    "text": r"n?(var|bp)?char(acter)?( varying|out)?|(tiny|medium|long|ci|n)?text(out)?"
    r"|(fixed)?string|uuid(_out)?|uniqueidentifier|enum(\d+|_out)?",
}


@lru_cache(maxsize=1_000)
def family_of(type_name: str) -> Family:
    if re.match(r"bit\((?!1\))", type_name.lower()):
        return "other"
    unwrapped = re.sub(r"(nullable|lowcardinality)\(", "", type_name.lower())
    plain = re.sub(r"\(.*\)|\)", "", unwrapped).strip()
    return next((name for name, each in _FAMILIES.items() if re.fullmatch(each, plain)), "other")


class Where(NamedTuple):
    """The rows whose column holds one of the values or, with no values, any."""

    column: str
    values: tuple[str, ...] = ()
    is_negated: bool = False


@dataclass(frozen=True)
class AllRows:
    pass


@dataclass(frozen=True)
class Filled:
    """Blank text is doubtful. With `is_negated`, the cells that hold a value fail, and "[]" is
    doubtful."""

    column: str
    where: Where | None = None
    is_negated: bool = False


@dataclass(frozen=True)
class Distinct:
    """Of the rows that share a value, all but one fail."""

    columns: tuple[str, ...]
    cuts: tuple[tuple[str, int], ...] = ()
    """The columns of which only the first characters count, and how many: 10 for a time's day."""


@dataclass(frozen=True)
class Among:
    """Letter case does not count. A cell that may be a code for a listed word is doubtful."""

    column: str
    values: tuple[str, ...]
    minds_digits: bool = False
    """Text that holds a listed number in other digits, as `01` does `1`, is doubtful."""


@dataclass(frozen=True)
class Between:
    """A cell that is no number, or that misses by a rounding error, is doubtful."""

    column: str
    low: Decimal | None = None
    high: Decimal | None = None
    excludes_low: bool = False
    excludes_high: bool = False


@dataclass(frozen=True)
class Sized:
    column: str
    shortest: int | None = None
    longest: int | None = None
    may_count_digits: bool = False
    """A cell that fits without its sign and its separators is doubtful."""


@dataclass(frozen=True)
class Shaped:
    column: str
    shape: Shape | Literal["integer", "number", "time", "grouped_digits"] | None = None
    prefix: str = ""
    suffix: str = ""
    mask: tuple[str, ...] = ()
    """For each place in a value, the characters that may stand there, in lower case."""


@dataclass(frozen=True)
class OnDays:
    """Both days are included. Text that does not start with an ISO date is doubtful."""

    column: str
    first: date | None = None
    last: date | None = None


@dataclass(frozen=True)
class Matched:
    """The cells that the other table's column does not hold fail.

    One that it holds only in another spelling is doubtful.
    """

    column: str
    urn: str
    target: str


Question = AllRows | Filled | Distinct | Among | Between | Sized | Shaped | OnDays | Matched


class Counts(NamedTuple):
    tested: int
    failed: int = 0
    doubtful: int = 0
    """Neither passed nor failed."""
    scope: Literal["table", "sample", "visible", "profile"] = "table"
    """`visible` where a policy or a rule's filter may hide rows from us."""
    is_behind: bool = False
    """The rows are those of a replica that lags."""


Answers = Mapping[Question, Counts | Unreadable]
ColumnTypes = Mapping[str, str]
"""The names of a table's types, by column."""


def columns_in(question: Question) -> tuple[str, ...]:
    match question:
        case AllRows():
            return ()
        case Distinct():
            return question.columns
        case Filled(where=Where() as where):
            return question.column, where.column
    return (question.column,)


def as_number(text: str) -> Decimal | None:
    is_number = re.fullmatch(r"[+-]?([0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})", text)
    return Decimal(text) if is_number else None


def folded(text: str) -> str:
    """As values are compared: `Return pending` is `return_pending`."""
    return text.strip().lower().replace("_", " ").replace("-", " ")
