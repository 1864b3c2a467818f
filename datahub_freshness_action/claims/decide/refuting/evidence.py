"""What is known about a dataset before its rows are read, and what a test gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from datahub_freshness_action.databases.counts.questions import Among, Counts, Family, Question
from datahub_freshness_action.databases.readings import Unreadable


class Judgment(NamedTuple):
    """What the evidence says, however sure the reading was."""

    result: Literal["supported", "contradicted", "unsettled"]
    evidence: str
    confidence: float = 1.0
    is_outage: bool = False
    was_scanned: bool = False
    is_out_of_scope: bool = False
    lacks_database: bool = False
    is_from_rows: bool = False


def supported(evidence: str, confidence: float = 1.0) -> Judgment:
    return Judgment("supported", evidence, confidence)


def contradicted(evidence: str) -> Judgment:
    return Judgment("contradicted", evidence)


def unsettled(evidence: str, *, is_outage: bool = False) -> Judgment:
    return Judgment("unsettled", evidence, 0.0, is_outage)


SENSITIVE = unsettled("the column is marked sensitive, so its values are not tested")


class RowTest(NamedTuple):
    questions: Sequence[Question]
    conclude: Callable[[Sequence[Counts]], Judgment]
    """Given an answer to each question."""
    without_rows: Judgment | None = None
    """What the schema says, for a table whose rows are never read."""
    for_exceptions: Among | None = None
    """Asked along with the questions. If a row holds one of them, nothing is contradicted."""

    @property
    def asked(self) -> list[Question]:
        return [*self.questions, *filter(None, [self.for_exceptions])]


class KnownColumn(NamedTuple):
    name: str
    family: Family
    has_fractions: bool = False
    """Its type is declared with digits after the point, as `NUMERIC(12, 2)` is."""


@dataclass(frozen=True)
class TableSchema:
    urn: str
    """Of the dataset that holds the rows."""
    name: str
    """The last part of its name."""
    columns: tuple[KnownColumn, ...] = ()
    enforces_types: bool = True
    may_be_partial: bool = False
    """It is a dbt node's, which may list only the columns that are documented."""
    is_sensitive: bool = False
    sensitive_columns: frozenset[str] = frozenset()
    """In lower case."""
    primary_key: tuple[str, ...] = ()
    foreign_keys: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a column in lower case, and the URN that it refers to."""

    def column(self, name: str) -> KnownColumn | None:
        return self._by_name.get(name) or self._by_name.get(name.lower())

    def hides(self, name: str) -> bool:
        """Whether the column's values must not be tested."""
        return self.is_sensitive or name.lower() in self.sensitive_columns

    @cached_property
    def _by_name(self) -> dict[str, KnownColumn]:
        return {spell(each.name): each for spell in (str.lower, str) for each in self.columns}


class NamedTable(NamedTuple):
    """What a table's name in a sentence may mean."""

    fitting: tuple[TableSchema, ...] = ()
    """The datasets in the catalog."""
    is_in_database: bool | None = None
    """Whether it is beside the dataset's own table. None if that is not known."""
    is_search_complete: bool = True
    is_remote: bool = False
    """They are only namesakes: in another database, or while one may be beside the dataset."""
    unconfirmed: frozenset[str] = frozenset()
    """In lower case, the columns that the first does not list, and that its table may have."""
    is_dropped: bool = False
    """Their databases have none of them."""
    is_outage: bool = False
    """The database could not be asked for it now."""


class Rhythm(NamedTuple):
    """From the freshness record or, without one, from a reading of the same clock."""

    age: timedelta
    """Of the newest data, when it was measured."""
    declared: timedelta | None
    since_load: timedelta | None = None
    """How long ago a load was last reported to DataHub."""


class KnownSources(NamedTuple):
    """The dotted names of the tables that a dataset is built from, by what says so."""

    in_lineage: frozenset[str] = frozenset()
    in_view: frozenset[str] = frozenset()
    in_queries: frozenset[str] = frozenset()


@dataclass(frozen=True)
class CatalogEvidence:
    schema: TableSchema
    today: date
    unlisted: frozenset[str] = frozenset()
    """In lower case, the columns that the table has and the catalog does not list."""
    dropped: frozenset[str] = frozenset()
    """In lower case, the columns that the catalog lists and the table does not have."""
    tables: Mapping[str, NamedTable] = field(default_factory=dict)
    sources: KnownSources = field(default_factory=KnownSources)
    rhythm: Rhythm | Unreadable | None = None
    unconfirmed: Unreadable | None = None
    """Why the table could not confirm the catalog's schema."""
