"""Rates datasets afresh from their signals. No stored score or tier is ever read."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from datahub_freshness_action.catalog.assertions import RUNS_LOOKED_AT, recent_results
from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.urns import entity_id, is_dbt, short_name
from datahub_freshness_action.freshness.api import (
    FreshnessEvidence,
    Measurer,
    NoEvidence,
    overdue_ancestors,
    recorded,
)
from datahub_freshness_action.trust.decide.gate import Condition, Decision, Policy, decide
from datahub_freshness_action.trust.decide.score import Rating, rate
from datahub_freshness_action.trust.pipeline import TrustPipeline
from datahub_freshness_action.trust.scoring.assess import Assessment, Unassessed, assess, result_of

_LONGEST_NAME = 120
_RESTS_ON_HIDDEN = Unassessed("lost", "Your token may not view a sibling or an ancestor of it.")


def _failing_checks(catalog: Catalog, dataset: Assessment) -> list[str] | Unassessed:
    """Their names. A check fails until a run passes: errors and unfinished runs do not count."""
    names = [quoted(entity_id(test), _LONGEST_NAME) for test in dataset.failing_tests]
    for assertion in dataset.not_passing:
        results = ["FAILURE"]
        if result_of(assertion) != "FAILURE":
            if (recent := recent_results(catalog, assertion.urn)) is None:
                return Unassessed("lost", f"DataHub would not show the runs of {assertion.urn}.")
            results = [each for each in recent if each in ("SUCCESS", "FAILURE")]
            results += ["FAILURE"] if len(recent) >= RUNS_LOOKED_AT else []
        if results[:1] == ["FAILURE"]:
            is_hidden = catalog.hidden_among([assertion.urn])
            names.append("one that you may not view" if is_hidden else _name(assertion))
    return sorted(names)


def _name(assertion: Entity) -> str:
    """The name that its connector gave it, if any, and its URN."""
    info = assertion.aspect("assertionInfo")
    words = (
        info.get("description")
        or (info.get("customProperties") or {}).get("dbt_unique_id")
        or (info.get("datasetAssertion") or {}).get("nativeType")
    )
    urn = quoted(assertion.urn, _LONGEST_NAME)
    return f"{quoted(words, _LONGEST_NAME)} ({urn[1:-1]})" if words else urn[1:-1]


@dataclass(frozen=True, slots=True)
class Inspection:
    """The gate's view of one table. Freshness is that of its own data, never of a sibling's."""

    table: str
    rating: Rating
    evidence: FreshnessEvidence
    decision: Decision
    hidden_causes: set[str]


class Inspector:
    """Without a measurer, freshness comes from the stored records."""

    def __init__(
        self, pipeline: TrustPipeline, catalog: Catalog, measurer: Measurer | None
    ) -> None:
        self._catalog = catalog
        self._whole_catalog = pipeline.catalog
        self._model = pipeline.config.scoring
        self._clock = pipeline.clock
        self._measurer = measurer

    def inspect(self, urns: Collection[str], policy: Policy) -> dict[str, Inspection | Unassessed]:
        """A dbt node answers for its table or, if it has several, for the worst of them."""
        assessed = self.assess(urns)
        tables = {urn: tables_of(urn, assessed[urn]) for urn in urns}
        wanted = {table: assessed[table] for each in tables.values() for table in each}
        live = {urn: each for urn, each in wanted.items() if isinstance(each, Assessment)}
        evidence = self._freshness_of(live)
        overdue = self._overdue_ancestors(live, evidence)
        # Asked for all at once, so that no table needs a request of its own.
        self._catalog.hidden_among(
            [check.urn for each in live.values() for check in each.not_passing]
            + [u for e in evidence.values() if isinstance(e, FreshnessEvidence) for u in e.causes]
            + [urn for each in overdue.values() for urn in each]
        )
        found: dict[str, Inspection | Unassessed] = {
            **{urn: each for urn, each in wanted.items() if isinstance(each, Unassessed)},
            **{
                urn: self._inspection(each, evidence[urn], overdue.get(urn, ()), policy)
                for urn, each in live.items()
            },
        }
        return {urn: min((found[table] for table in tables[urn]), key=ranking) for urn in urns}

    def assess(self, urns: Iterable[str]) -> dict[str, Assessment | Unassessed]:
        """From the catalog alone. The tables that dbt nodes stand for are included."""
        found = assess(self._catalog, urns, self._model, self._clock(), with_tables=True)
        return {
            urn: self._as_told(urn, each) if isinstance(each, Unassessed) else each
            for urn, each in found
        }

    def _as_told(self, urn: str, trouble: Unassessed) -> Unassessed:
        """To a viewer, a hidden dataset is absent, and is not named as the reason for a gap."""
        hidden = self._catalog.viewer.hidden if self._catalog.viewer else set()
        if urn in hidden:
            return Unassessed("absent")
        return _RESTS_ON_HIDDEN if hidden and trouble.reason == "lost" else trouble

    def _freshness_of(
        self, tables: Mapping[str, Assessment]
    ) -> Mapping[str, FreshnessEvidence | NoEvidence]:
        if self._measurer:
            stored = {urn: each.freshness for urn, each in tables.items()}
            return self._measurer.measure(stored, self._catalog.viewer)
        return {urn: recorded(each.freshness, self._clock()) for urn, each in tables.items()}

    def _overdue_ancestors(
        self,
        tables: Mapping[str, Assessment],
        evidence: Mapping[str, FreshnessEvidence | NoEvidence],
    ) -> Mapping[str, Sequence[str]]:
        """One that is hidden from the caller counts too, as a stale one does."""
        by_record = {
            urn: tables[urn].freshness
            for urn, each in evidence.items()
            if isinstance(each, FreshnessEvidence) and each.basis != "measurement"
        }
        return overdue_ancestors(self._whole_catalog, by_record, self._clock())

    def _names(self, urns: Sequence[str]) -> list[str]:
        hidden = self._catalog.hidden_among(urns)
        names = [short_name(urn) for urn in urns if urn not in hidden]
        return [*names, "data that you may not view"] if hidden else names

    def _inspection(
        self,
        table: Assessment,
        evidence: FreshnessEvidence | NoEvidence,
        overdue: Sequence[str],
        policy: Policy,
    ) -> Inspection | Unassessed:
        if not isinstance(evidence, FreshnessEvidence):
            return self._as_told(table.entity.urn, Unassessed("lost", evidence.detail))
        if isinstance(failing := _failing_checks(self._catalog, table), Unassessed):
            return self._as_told(table.entity.urn, failing)
        hidden = self._catalog.hidden_among(evidence.causes)
        rating = rate(replace(table.evidence, freshness=evidence.grade), self._model)
        condition = Condition(
            evidence.grade,
            evidence.finding.reason,
            is_declared=table.declares_cadence or evidence.is_declared,
            is_broken=evidence.is_broken,
            causes=self._names(evidence.causes),
            unread_ancestors=[short_name(urn) for urn in evidence.unread_ancestors],
            overdue_ancestors=self._names(overdue),
            failing_checks=failing,
        )
        decision = decide(rating, condition, policy)
        return Inspection(table.entity.urn, rating, evidence, decision, hidden)


def tables_of(urn: str, assessment: Assessment | Unassessed) -> list[str]:
    """The tables that a dbt node stands for. Anything else stands for itself."""
    siblings = assessment.siblings if is_dbt(urn) and isinstance(assessment, Assessment) else ()
    return sorted(each for each in siblings if not is_dbt(each)) or [urn]


def ranking(inspection: Inspection | Unassessed) -> tuple[float, ...]:
    """Higher is better. What could not be read comes below everything."""
    if isinstance(inspection, Unassessed):
        return ()
    rating, is_stale = inspection.rating, inspection.evidence.grade == "stale"
    return inspection.decision.allowed, not is_stale, rating.tier == "gold", rating.score or 0
