"""Reads a dataset's signals from the catalog and rates it. A stored score is never consulted."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read import aspects
from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.entities import Aspect, Entity
from datahub_freshness_action.catalog.read.identity import may_be_misspelled, named_siblings
from datahub_freshness_action.catalog.read.lineage import Lineage
from datahub_freshness_action.catalog.read.spellings import lower_cased
from datahub_freshness_action.claims.api import description_verdicts, shown_descriptions
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.urns import entity_type, is_dbt
from datahub_freshness_action.freshness.api import Stored, declares_cadence, grade_of, read_stored
from datahub_freshness_action.trust.decide.model import Model
from datahub_freshness_action.trust.decide.score import (
    Checks,
    Evidence,
    FreshnessGrade,
    Rating,
    rate,
)
from datahub_freshness_action.trust.pipeline import SELECTION

# Schemas are wide, so only this many are held at a time.
DATASETS_PER_STEP = 500
_WORST_FIRST: tuple[FreshnessGrade | None, ...] = ("stale", None, "late", "fresh")


@dataclass(frozen=True, slots=True)
class Assessment:
    """Siblings are one dataset, so they share every signal but freshness."""

    entity: Entity
    primary: str
    """The one URN under which a team counts it: the table's rather than the dbt node's."""
    siblings: tuple[str, ...]
    evidence: Evidence
    rating: Rating
    freshness: Stored
    """The record that the freshness grade comes from. It may be empty, expired or typed by hand."""
    domains: tuple[str, ...]
    owners: tuple[str, ...]
    assertions: tuple[str, ...]
    """Every one that the index names, whether or not it counted."""
    not_passing: tuple[Entity, ...]
    """The assertions that count, and whose latest run did not pass."""
    failing_tests: tuple[str, ...]
    declares_cadence: bool
    """As far as the catalog shows. The freshness pipeline's rules are not known here."""


@dataclass(frozen=True, slots=True)
class Unassessed:
    reason: Literal["absent", "removed", "lost"]
    """`lost` means that a signal could not be read, which says nothing about the dataset."""
    detail: str = ""


def assess(
    catalog: Catalog,
    urns: Iterable[str],
    model: Model,
    now: datetime,
    on_step: Callable[[], None] = lambda: None,
    *,
    with_tables: bool = False,
) -> Iterator[tuple[str, Assessment | Unassessed]]:
    """A step takes a few requests: datasets, siblings, edges, assertions, and monitors' documents.

    `with_tables` adds the tables that dbt nodes stand for, which have been read already.
    """
    for step in slices(urns, DATASETS_PER_STEP):
        cache = catalog.cache(SELECTION, ["Asserts"], on_step)
        lineage = Lineage(cache)
        entities = lineage.load(step)
        tables = [table for each in entities for table in lineage.tables_of(each.urn)]
        measured = cache.read([*tables, *(each.urn for each in entities if each.is_live)])
        stored = read_stored(catalog, measured)
        if with_tables:
            entities = lineage.load([*step, *tables])
        live = (each for each in entities if each.is_live)
        with_siblings = [each.urn for e in live for each in (e, *lineage.siblings(e.urn))]
        cache.read_edges(names := _with_misspellings(with_siblings, cache))
        cache.read(_indexed_assertions(names, cache))
        for entity in entities:
            yield entity.urn, _assess(entity, lineage, cache, stored, model, now)


def primary_of(siblings: Iterable[str]) -> str:
    return min(siblings, key=lambda urn: (is_dbt(urn), urn))


def result_of(assertion: Entity) -> str | None:
    """The result of its latest run: `INIT` if that has not finished, and None if it never ran."""
    if "assertionRunEvent" not in assertion.aspects:
        return None
    return str((assertion.aspect("assertionRunEvent").get("result") or {}).get("type", "INIT"))


def is_about_freshness(assertion_info: Aspect) -> bool:
    kind = (assertion_info.get("customAssertion") or {}).get("type", assertion_info.get("type"))
    return "freshness" in str(kind).lower()


def _assess(
    entity: Entity,
    lineage: Lineage,
    cache: ReadCache,
    stored: Mapping[str, Stored],
    model: Model,
    now: datetime,
) -> Assessment | Unassessed:
    if entity.presence in ("absent", "removed"):
        return Unassessed("absent" if entity.presence == "absent" else "removed")
    if entity.presence == "unknown":
        return Unassessed("lost", entity.trouble)
    siblings = lineage.siblings(entity.urn)
    group = sorted([entity, *siblings], key=lambda each: (is_dbt(each.urn), each.urn))
    names = _with_misspellings([each.urn for each in group], cache)
    if trouble := _why_unreadable(entity, names, cache):
        return Unassessed("lost", trouble)
    freshness = _least_fresh(
        map(stored.__getitem__, lineage.tables_of(entity.urn) or [entity.urn]), now
    )
    applying = _assertions(names, cache)
    checks = [each for each in applying if not is_about_freshness(each.aspect("assertionInfo"))]
    results = [result_of(each) for each in checks]
    passing, failing = results.count("SUCCESS"), results.count("FAILURE")
    passed_tests, failed_tests = _test_results(group, "passing"), _test_results(group, "failing")
    owners = {urn for each in group for urn in aspects.owner_urns(each.aspect("ownership"))}
    described, contradicted = _described(group)
    evidence = Evidence(
        Checks(passing, failing, len(results) - passing - failing),
        # A test that ran on two siblings is one test, and has passed if it passed on either.
        Checks(len(passed_tests), len(failed_tests - passed_tests)),
        has_description=None in described,
        has_documented_field=bool(described - {None}),
        is_description_contradicted=None in contradicted,
        contradicted_fields=len(contradicted - {None}),
        has_glossary_term=any(aspects.term_names(each.aspect("glossaryTerms")) for each in group),
        has_owner=bool(owners),
        freshness=grade_of(freshness, now),
    )
    domains = next(filter(None, (each.aspect("domains").get("domains") for each in group)), ())
    return Assessment(
        entity,
        primary=_primary(entity, siblings),
        siblings=tuple(each.urn for each in siblings),
        evidence=evidence,
        rating=rate(evidence, model),
        freshness=freshness,
        domains=tuple(domains),
        owners=tuple(sorted(owners)),
        assertions=tuple(_indexed_assertions(names, cache)),
        not_passing=tuple(each for each in checks if result_of(each) not in (None, "SUCCESS")),
        failing_tests=tuple(sorted(failed_tests)),
        declares_cadence=declares_cadence(group, applying),
    )


def _primary(entity: Entity, siblings: list[Entity]) -> str:
    """A table's sibling can be its primary only if it lists the table too.

    Otherwise each could defer to another, and no team would count the table.
    """
    candidates = (
        sibling.urn
        for sibling in siblings
        if is_dbt(entity.urn) or entity.urn in aspects.sibling_datasets(sibling.aspect("siblings"))
    )
    return primary_of((entity.urn, *candidates))


def _with_misspellings(urns: list[str], cache: ReadCache) -> list[str]:
    """A connector that folds letter case has its checks name a URN that is no dataset."""
    others = cache.read(each for urn in urns for each in lower_cased(urn))
    return [*urns, *(each.urn for each in others if may_be_misspelled(each))]


def _why_unreadable(entity: Entity, names: list[str], cache: ReadCache) -> str | None:
    if not all(map(cache.has_edges, names)):
        return "DataHub would not list its assertions."
    needed = named_siblings(entity) + _indexed_assertions(names, cache)
    hidden = (cache[urn] for urn in needed if cache[urn].presence == "unknown")
    return next((f"{each.urn} could not be read. {each.trouble}" for each in hidden), None)


def _indexed_assertions(datasets: list[str], cache: ReadCache) -> list[str]:
    """The index lags, so some of them may no longer apply."""
    sources = (urn for dataset in datasets for urn in cache.sources(dataset, "Asserts"))
    return [urn for urn in sources if entity_type(urn) == "assertion"]


def _assertions(names: list[str], cache: ReadCache) -> list[Entity]:
    applying = {
        assertion.urn: assertion
        for urn in names
        for assertion in map(cache.__getitem__, _indexed_assertions([urn], cache))
        if assertion.is_live and urn in aspects.asserted_datasets(assertion.aspect("assertionInfo"))
    }
    return list(applying.values())


def _test_results(group: list[Entity], kind: str) -> set[str]:
    return {run["test"] for each in group for run in each.aspect("testResults").get(kind) or ()}


def _described(group: list[Entity]) -> tuple[set[str | None], set[str | None]]:
    """The columns with a description that counts, and those with a contradicted one.

    None stands for the dataset. dbt copies its texts to the table, perhaps under a column's name in
    capitals, so a text that is contradicted on one sibling counts on none.
    """
    texts: set[tuple[str | None, str]] = set()
    false: set[tuple[str | None, str]] = set()
    for dataset in group:
        verdicts = description_verdicts(dataset)
        for column, text in shown_descriptions(dataset).items():
            entry = column and column.lower(), text.strip()
            (false if verdicts.get(column) == "CONTRADICTED" else texts).add(entry)
    return {column for column, _ in texts - false}, {column for column, _ in false}


def _least_fresh(tables: Iterable[Stored], now: datetime) -> Stored:
    """A table is as fresh as its own data, and a dbt node as the least fresh of its tables.

    One with no grade ranks just above a stale one, so that deleting a cadence gains nothing.
    """
    return min(tables, key=lambda each: (_WORST_FIRST.index(grade_of(each, now)), each.urn))
