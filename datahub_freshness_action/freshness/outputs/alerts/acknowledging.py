"""Who has said that they are looking into a case. That ends its reminders, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from datahub_freshness_action.catalog.documents import (
    DocumentNotSaved,
    Documents,
    content_of,
    parsed,
)
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.urns import short_name
from datahub_freshness_action.freshness.decide.cases import Case
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts.case_store import CaseStore

_KIND = "acknowledgement"


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    """This is stored in the catalog, so later releases must go on reading its fields."""

    generation: int
    """Of the case. A relapse is not acknowledged."""
    by: str
    at: datetime


def acknowledge(pipeline: FreshnessPipeline, urn: str, by: str) -> Acknowledgement:
    """The first to acknowledge a case stays on record."""
    if not (found := _open_case(pipeline, urn)):
        raise ExplainedError(
            f"No alert is open for {printable(short_name(urn))}. One opens when `alert_after` has "
            "passed, and an echo has none of its own. `status` shows what to fix."
        )
    [(key, case)] = found.items()
    documents = Documents(pipeline.catalog, pipeline.name, _KIND)
    read = documents.read([key])
    earlier = parsed(Acknowledgement, read[key].content)
    if earlier and earlier.generation == case.generation:
        return earlier
    new = Acknowledgement(case.generation, by, pipeline.clock())
    if failure := documents.save(pipeline.writer, read, {key: content_of(new)}).get(key):
        if other := acknowledgements(pipeline, found).get(key):
            return other
        raise DocumentNotSaved(_KIND, failure)
    return new


def acknowledgement(pipeline: FreshnessPipeline, urn: str) -> Acknowledgement | None:
    return next(iter(acknowledgements(pipeline, _open_case(pipeline, urn)).values()), None)


def acknowledgements(
    pipeline: FreshnessPipeline, cases: Mapping[str, Case]
) -> dict[str, Acknowledgement]:
    documents = Documents(pipeline.catalog, pipeline.name, _KIND).read(cases)
    stored = ((key, parsed(Acknowledgement, each.content)) for key, each in documents.items())
    return {key: each for key, each in stored if each and each.generation == cases[key].generation}


def _open_case(pipeline: FreshnessPipeline, urn: str) -> dict[str, Case]:
    """By its key: the one that is named after the dataset, or that the dataset has joined."""
    cases = CaseStore(pipeline)
    cases.read([urn])
    alert = cases[urn].alert
    key = alert.case if alert and alert.joined else urn
    cases.read([key])
    return {key: cases[key].case} if cases[key].case.is_open else {}
