"""All that another feature may import from `freshness`.

To read what the catalog holds, call `read_stored`, and give each result to `grade_of` or
`recorded`. To read the tables themselves, give the results to a `Measurer`. To judge a record that
an event carries, make a `Record` of `VOCABULARY.terms_in(aspects)`. To count the rows that
break a rule, call `open_row_counter`. The console calls `open_monitors`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read import aspects
from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.catalog.read.viewer import Viewer
from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.freshness.commands.reports.terms import MEANINGS, TONES
from datahub_freshness_action.freshness.decide.cadence import parse_cadence
from datahub_freshness_action.freshness.decide.declarations import Aliases, declaration_in_assertion
from datahub_freshness_action.freshness.decide.evidence import (
    Basis,
    FreshnessEvidence,
    Grade,
    NoEvidence,
    recorded,
)
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.signature import LIFE as LEASE_LIFE
from datahub_freshness_action.freshness.decide.signature import signature_on
from datahub_freshness_action.freshness.decide.stored import Stored, is_credible
from datahub_freshness_action.freshness.measure.counting import RowCounter
from datahub_freshness_action.freshness.measure.stored_state import StoredState
from datahub_freshness_action.freshness.measure.unwatched import overdue_ancestors
from datahub_freshness_action.freshness.vocabulary import CADENCE, COLUMN, TIMEZONE, VOCABULARY

if TYPE_CHECKING:
    from datahub_freshness_action.freshness.commands.monitors import Monitors
    from datahub_freshness_action.freshness.commands.overview import Overview

__all__ = [
    "LEASE_LIFE",
    "MEANINGS",
    "REPORT_PARTS",
    "TONES",
    "VOCABULARY",
    "Basis",
    "FreshnessEvidence",
    "Measurer",
    "Monitors",
    "NoEvidence",
    "Overview",
    "Record",
    "RowCounter",
    "Stored",
    "claimed_grade",
    "declared_period",
    "declares_cadence",
    "expiry_of",
    "grade_of",
    "is_setting",
    "open_measurer",
    "open_monitors",
    "open_row_counter",
    "overdue_ancestors",
    "read_stored",
    "recorded",
    "signature_on",
]

REPORT_PARTS = "freshness/commands/reports/page"
"""The folder of the templates, styles and scripts that the console shares with the report."""
_ONLY_FOR_THE_MONITOR = ("notify", "monitoring")
_BUILT_IN_LABELS = Aliases({})


class Measurer(Protocol):
    database_count: int

    def measure(
        self, tables: Mapping[str, Stored], viewer: Viewer | None = None
    ) -> dict[str, FreshnessEvidence | NoEvidence]:
        """Read these tables and their ancestors, within each database's limits. Write nothing.

        A dataset that the viewer may not view is not read, and what it feeds has no evidence.
        Threads may call this at once.
        """


@contextmanager
def open_measurer(path: Path) -> Iterator[Measurer]:
    """For the freshness pipeline's file. Nothing is connected to until a table is measured."""
    # Imported here, so that a command which measures nothing starts sooner.
    from datahub_freshness_action.freshness.measure.on_demand import OnDemandMeasurer
    from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline

    with FreshnessPipeline.from_file(path, without=_ONLY_FOR_THE_MONITOR) as pipeline:
        yield OnDemandMeasurer(pipeline)


def open_row_counter(path: Path, clock: Clock) -> RowCounter:
    """For the freshness pipeline's file. Nothing is connected to yet. The caller closes it."""
    from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline

    unused = (*_ONLY_FOR_THE_MONITOR, "history_url")
    return RowCounter(FreshnessPipeline.from_file(path, clock, without=unused))


@contextmanager
def open_monitors(paths: Sequence[Path]) -> Iterator["Monitors"]:
    """For freshness pipelines' files. The secrets of their databases need not be set."""
    from datahub_freshness_action.freshness.commands.monitors import Monitors

    with ExitStack() as resources:
        yield Monitors(paths, resources)


def is_setting(kind: str, name: str, counter: RowCounter | None) -> bool:
    """Whether an entity of this type and name declares a cadence or chooses a clock.

    With a counter, the words and the properties of its pipeline's file count too.
    """
    if kind != "structuredProperty":
        aliases = Aliases(counter.config.cadence_aliases) if counter else _BUILT_IN_LABELS
        return aliases.of_label(name) is not None
    mapped = counter.config.cadence_properties if counter else ()
    return name in (CADENCE, COLUMN, TIMEZONE, *(each.rpartition(":")[2] for each in mapped))


def declared_period(evidence: FreshnessEvidence) -> timedelta | None:
    """How often the table was declared to get data."""
    stated = re.match(r"every [^ ,]+|cron (.+?) in ", evidence.finding.declared or "")
    try:
        return parse_cadence(stated[1] or stated[0]).length if stated else None
    except ValueError:
        return None


def read_stored(catalog: Catalog, datasets: Iterable[Entity]) -> dict[str, Stored]:
    """By URN. The datasets must have been read with `globalTags` and `structuredProperties`."""
    return StoredState(catalog).read_entities(datasets)


def grade_of(stored: Stored, now: datetime) -> Grade | None:
    """Good news counts only if a monitor signed it. Bad news counts whoever wrote it."""
    grade = claimed_grade(stored.record, now)
    return grade if grade in (None, "stale") or stored.signature else None


def claimed_grade(record: Record, now: datetime) -> Grade | None:
    """What the properties say, signed or not. Tags are ignored, since ingestion can erase them."""
    verdict = record.verdict()
    if verdict is None or record.holder(now) is None or not is_credible(record, now):
        return None
    return "stale" if verdict.state == "STALE" else "late" if record.text("late") else "fresh"


def expiry_of(record: Record, now: datetime) -> datetime | None:
    """When the record stops having a grade."""
    return record.instant("valid_until") if claimed_grade(record, now) else None


def declares_cadence(datasets: Iterable[Entity], assertions: Iterable[Entity]) -> bool:
    """Whether the catalog says how often data should arrive. No pipeline's rules are consulted."""

    def is_labelled(dataset: Entity) -> bool:
        tags, terms = dataset.aspect("globalTags"), dataset.aspect("glossaryTerms")
        labels = (*aspects.tag_names(tags), *aspects.term_names(terms))
        properties = aspects.property_values(dataset.aspect("structuredProperties"))
        return CADENCE in properties or any(map(_BUILT_IN_LABELS.of_label, labels))

    infos = (each.aspect("assertionInfo") for each in assertions)
    return any(map(is_labelled, datasets)) or any(map(declaration_in_assertion, infos))
