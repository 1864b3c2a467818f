"""Turns a catalog entry and the config into what to measure, and against which promise."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from datahub_freshness_action.catalog.read import dbt, identity, lineage, subtypes
from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.entities import Entity, Selection, combined
from datahub_freshness_action.catalog.read.identity import Identity
from datahub_freshness_action.common.globs import Globs
from datahub_freshness_action.common.urns import DatasetName, parse_dataset_urn
from datahub_freshness_action.databases.readings import CATALOG_CLOCKS, ClockName
from datahub_freshness_action.databases.routing import Databases
from datahub_freshness_action.freshness.config import FreshnessConfig, Rules
from datahub_freshness_action.freshness.decide.cadence import Expectation
from datahub_freshness_action.freshness.decide.declarations import is_from_an_assertion
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.verdict import Unmeasured
from datahub_freshness_action.freshness.plan import declarations
from datahub_freshness_action.freshness.plan.declarations import (
    OWN_LEVELS,
    CatalogDeclarations,
    Declarer,
    assertions_are_known,
    typed_values,
)
from datahub_freshness_action.freshness.plan.manifest import ManifestFile
from datahub_freshness_action.freshness.plan.plans import Declarations, Plan, plan_from
from datahub_freshness_action.freshness.vocabulary import COLUMN, TIMEZONE, VOCABULARY

SELECTION: Selection = combined(
    lineage.SELECTION,
    identity.SELECTION,
    subtypes.SELECTION,
    declarations.SELECTION,
)
RELATIONSHIPS = (*lineage.RELATIONSHIPS, *declarations.RELATIONSHIPS)
_HIDDEN_CADENCE = (
    "An assertion declared its cadence, and DataHub would not show its assertions now. "
    "Check DataHub's search index, and the token's right to view assertions."
)


@dataclass(frozen=True, slots=True)
class PlannedDataset:
    """A live dataset, before it is measured."""

    entity: Entity
    record: Record
    plan: Plan | Unmeasured
    in_scope: bool
    has_database: bool
    """Also true where the clock needs none."""
    is_alias: bool = False
    """It is another name for a dataset: a dbt node, an unmeasured twin or a misspelling."""
    declarations: Declarations | None = None
    may_be_materialized: bool = False
    """The catalog calls it a plain view, and the database has not confirmed that."""

    @property
    def may_learn(self) -> bool:
        return self.in_scope and self.has_database and not self.is_alias

    @property
    def expectation(self) -> Expectation | None:
        return self.plan.expectation if isinstance(self.plan, Plan) else None

    @property
    def holds_data(self) -> bool:
        return self.may_be_materialized or (not self.is_alias and subtypes.holds_rows(self.entity))


class Planner:
    def __init__(
        self, config: FreshnessConfig, databases: Databases, manifest: ManifestFile
    ) -> None:
        self.manifest = manifest
        self.declared = CatalogDeclarations(config)
        self._config = config
        self._databases = databases
        self._has_instances = any(each.platform_instance for each in config.databases)
        self._rules = Rules(config.rules)
        self._include, self._exclude = Globs(config.include), Globs(config.exclude)

    def includes(self, urn: str) -> bool:
        name = _name_in(urn).name
        return self._include.match(name) and not self._exclude.match(name)

    def declared_clock(self, urn: str) -> ClockName | None:
        return self._rules.defaults_for(_name_in(urn)).rule.clock

    def declared_filter(self, urn: str) -> str | None:
        return self._rules.defaults_for(_name_in(urn)).rule.filter

    def datasets(self, urns: Iterable[str], cache: ReadCache) -> dict[str, PlannedDataset]:
        """Those of the datasets that are live."""
        graph = Identity(cache)
        live = [entity.urn for entity in graph.load(urns) if entity.is_live]
        unqualified = {urn: self._without_instance(urn) for urn in live}
        linked = graph.load_aliases(live, also=chain.from_iterable(unqualified.values()))
        twins = {each for urn in linked for twin in graph.twins(urn) for each in (urn, twin)}
        cache.measured.update(urn for urn in twins if self._is_measured(cache[urn]))
        declarers = [_declarer(urn, unqualified[urn], graph, cache) for urn in live]
        self.declared.load(declarers, cache)
        return {each.entity.urn: self._planned(each, graph, cache) for each in declarers}

    def declarations(self, urn: str, cache: ReadCache) -> Declarations:
        """For a dataset that `datasets` has read into this cache."""
        declarer = _declarer(urn, self._without_instance(urn), Identity(cache), cache)
        return self._declarations(declarer, cache)

    def _declarations(self, declarer: Declarer, cache: ReadCache) -> Declarations:
        urn, typed = declarer.entity.urn, typed_values([declarer.entity, *declarer.relatives])
        database = self._databases.config_for(urn)
        name = _name_in(urn)
        defaults = self._rules.defaults_for(name)
        rule = defaults.rule
        is_unsaid = database and not (
            rule.column or rule.query or rule.clock not in (None, "column")
        )
        return Declarations(
            self.declared.levels(declarer, cache),
            typed.get(COLUMN) if self._config.columns_from_catalog else None,
            typed.get(TIMEZONE),
            defaults,
            database.timezone if database else None,
            database.chosen_engine if database else None,
            database is not None and database.daily_budget is not None,
            self.manifest.current().loaded_at(name.name) if is_unsaid else None,
        )

    def _planned(self, declarer: Declarer, graph: Identity, cache: ReadCache) -> PlannedDataset:
        entity, urn = declarer.entity, declarer.entity.urn
        record = Record(VOCABULARY.terms_in(entity.aspects))
        if tables := graph.tables_of(urn):
            stand_in = Unmeasured("dbt_node", f"Its table is measured instead: {tables[0]}")
            return PlannedDataset(entity, record, stand_in, in_scope=False, has_database=False)
        declarations = self._declarations(declarer, cache)
        is_served = declarations.database_zone is not None
        has_database = is_served or declarations.defaults.rule.clock in CATALOG_CLOCKS
        was_asserted = is_from_an_assertion(record.text("declared") or "")
        if was_asserted and not assertions_are_known(declarer, cache):
            hidden = Unmeasured("hidden_cadence", _HIDDEN_CADENCE, record.text("declared"))
            return PlannedDataset(entity, record, hidden, self.includes(urn), has_database)
        plan = plan_from(declarations, self.declared.aliases)
        if graph.stands_for(urn):
            # Anyone can edit what makes an alias, so one that can be judged still is.
            in_scope = self.includes(urn) and has_database and any(declarations.cadences)
            return PlannedDataset(entity, record, plan, in_scope, has_database, is_alias=True)
        levels = declarations.in_catalog
        if not has_database and any(map(self._is_measured, declarer.relatives)):
            # A cadence that it only inherits is already checked where it was declared.
            levels = levels[:OWN_LEVELS]
        in_scope = self.includes(urn) and (is_served or any(levels))
        return PlannedDataset(entity, record, plan, in_scope, has_database, False, declarations)

    def _is_measured(self, dataset: Entity) -> bool:
        """By this pipeline or, as its record shows, by another."""
        return dataset.is_live and (
            self._databases.serves(dataset.urn)
            or self.declared_clock(dataset.urn) in CATALOG_CLOCKS
            or Record(VOCABULARY.terms_in(dataset.aspects)).verdict() is not None
        )

    def _without_instance(self, urn: str) -> list[str]:
        database = self._databases.config_for(urn) if self._has_instances else None
        return dbt.without_instance(urn, database.platform_instance if database else None)


def _declarer(urn: str, unqualified: list[str], graph: Identity, cache: ReadCache) -> Declarer:
    aliases = graph.aliases(urn)
    if urn in cache.without_aliases and not graph.duplicated_by(urn):
        return Declarer(cache[urn], (), (), unqualified)
    others = dict.fromkeys([*(sibling.urn for sibling in graph.siblings(urn)), *aliases[1:]])
    if original := graph.duplicated_by(urn):
        others[original] = None
    return Declarer(
        cache[urn],
        [cache[each] for each in others if cache[each].is_live],
        graph.misspellings(urn),
        [*unqualified, *dbt.as_its_nodes(urn, aliases)],
    )


def _name_in(urn: str) -> DatasetName:
    return parse_dataset_urn(urn) or DatasetName("", urn, "")
