"""Who has said that they are looking into a case. That ends its reminders, and nothing else."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from datahub_freshness_action.catalog.documents import (
    DocumentNotSaved,
    Documents,
    content_of,
    parsed,
)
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


def acknowledge(pipeline: FreshnessPipeline, key: str, case: Case, by: str) -> Acknowledgement:
    """The first to acknowledge a case stays on record."""
    documents, found = Documents(pipeline.catalog, pipeline.name, _KIND), {key: case}
    read = documents.read([key])
    if earlier := acknowledgements(pipeline, found).get(key):
        return earlier
    new = Acknowledgement(case.generation, by, pipeline.clock())
    if failure := documents.save(pipeline.writer, read, {key: content_of(new)}).get(key):
        if other := acknowledgements(pipeline, found).get(key):
            return other
        raise DocumentNotSaved(_KIND, failure)
    return new


def acknowledgements(
    pipeline: FreshnessPipeline, cases: Mapping[str, Case]
) -> dict[str, Acknowledgement]:
    """An inherited case may have been acknowledged under the pipeline that opened it."""
    generations = defaultdict[str, dict[str, int]](dict)
    for key, case in cases.items():
        for name, generation in filter(None, [(pipeline.name, case.generation), case.opened_as]):
            generations[name].setdefault(key, generation)
    found = {}
    for name, wanted in generations.items():
        for key, document in Documents(pipeline.catalog, name, _KIND).read(wanted).items():
            stored = parsed(Acknowledgement, document.content)
            if stored and stored.generation == wanted[key]:
                found[key] = stored
    return found


def open_cases(pipeline: FreshnessPipeline, urns: Collection[str]) -> dict[str, tuple[str, Case]]:
    """By dataset, the key and the case that is named after it, or that it has joined."""
    cases = CaseStore(pipeline)
    cases.read(urns)
    keys = {u: alert.case if (alert := cases[u].alert) and alert.joined else u for u in urns}
    cases.read(keys.values())
    return {urn: (key, cases[key].case) for urn, key in keys.items() if cases[key].case.is_open}
