"""Adds to a read's result each dataset's freshness, and the verdict on each description."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta
from threading import Lock
from typing import Any, NamedTuple

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.claims.decide.attestation import descriptions_in, verdicts_on
from datahub_freshness_action.claims.vocabulary import VOCABULARY, attestations_in
from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.common.urns import parse_dataset_urn
from datahub_freshness_action.freshness import api as freshness

Json = dict[str, Any]

VERDICT = "descriptionVerdict"
# As many as one request to DataHub takes.
MOST_DATASETS = 500
_LEASE_KEPT_FOR = timedelta(seconds=30)
_OF_DATASETS: dict[str, tuple[str, ...] | None] = {
    "globalTags": None,
    "structuredProperties": None,
    "datasetProperties": ("description",),
    "editableDatasetProperties": ("description",),
}
_OF_COLUMNS = {"schemaMetadata": ("fields",), "editableSchemaMetadata": None}


class DatasetNotes(NamedTuple):
    freshness: Json
    verdicts: Mapping[str | None, str]
    """By column, with None for the dataset's own description."""


def datasets_in(value: Any) -> Iterator[Json]:
    """Every object that shows a dataset. One that reports an error shows nothing."""
    if isinstance(value, dict):
        urn = value.get("urn")
        if isinstance(urn, str) and "error" not in value and parse_dataset_urn(urn):
            yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        if isinstance(each, dict | list):
            yield from datasets_in(each)


def columns_in(dataset: Json) -> list[Json]:
    holder = dataset.get("schemaMetadata") or dataset
    fields = holder.get("fields") if isinstance(holder, dict) else None
    return [each for each in fields or () if isinstance(each, dict) and "fieldPath" in each]


def annotate(dataset: Json, notes: DatasetNotes | None) -> None:
    if notes is None:
        dataset["annotationError"] = "Its freshness and verdicts could not be read."
        return
    dataset["freshness"] = notes.freshness
    for column, holder in [(None, dataset), *((c["fieldPath"], c) for c in columns_in(dataset))]:
        if column in notes.verdicts:
            holder[VERDICT] = notes.verdicts[column]


class Annotator:
    """It reads the catalog alone, and so works while the ledger is down. Threads may share one."""

    def __init__(self, catalog: Catalog, clock: Clock) -> None:
        self._catalog = catalog
        self._clock = clock
        self._lock = Lock()
        self._vouched: dict[str, tuple[datetime, freshness.Stored]] = {}

    def notes_on(self, urns: Collection[str], with_columns: bool) -> dict[str, DatasetNotes]:
        selection = {"dataset": _OF_DATASETS | (_OF_COLUMNS if with_columns else {})}
        read = self._catalog.reader.read(urns, selection, denied_together=True)
        datasets = {urn: each for urn, each in read.items() if each.presence != "unknown"}
        now = self._clock()
        records = {
            urn: freshness.Record(freshness.VOCABULARY.terms_in(each.aspects))
            for urn, each in datasets.items()
        }
        grades = {urn: freshness.claimed_grade(record, now) for urn, record in records.items()}
        good = {urn: records[urn] for urn, grade in grades.items() if grade in ("fresh", "late")}
        for urn, stored in self._with_leases(good, datasets, now).items():
            grades[urn] = freshness.recorded(stored, now).grade
        return {
            urn: DatasetNotes(_freshness(grades[urn], records[urn]), _verdicts(each))
            for urn, each in datasets.items()
        }

    def _with_leases(
        self, records: Mapping[str, freshness.Record], datasets: Mapping[str, Entity], now: datetime
    ) -> dict[str, freshness.Stored]:
        """Good news counts only if a monitor's lease vouches for it, which takes a request more."""
        with self._lock:
            self._vouched = {
                urn: (at, stored)
                for urn, (at, stored) in self._vouched.items()
                if at <= now < at + _LEASE_KEPT_FOR
            }
            known = {
                u: each for u, (_, each) in self._vouched.items() if each.record == records.get(u)
            }
        if missing := [datasets[urn] for urn in records if urn not in known]:
            fetched = freshness.read_stored(self._catalog, missing)
            known |= fetched
            with self._lock:
                self._vouched |= {urn: (now, each) for urn, each in fetched.items()}
        return known


def _freshness(grade: str | None, record: freshness.Record) -> Json:
    details = {"late": grade == "late", "staleCauses": list(record.causes)}
    state = {"state": "UNMEASURED" if grade is None else "STALE" if grade == "stale" else "FRESH"}
    return state | {name: value for name, value in details.items() if value}


def _verdicts(dataset: Entity) -> dict[str | None, str]:
    descriptions = descriptions_in(dataset.aspects)
    tried = verdicts_on(descriptions, attestations_in(VOCABULARY.terms_in(dataset.aspects)))
    return {column: tried.get(column, "NOT_TRIED") for column in descriptions}
