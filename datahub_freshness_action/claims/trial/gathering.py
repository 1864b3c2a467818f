"""Gathers the evidence for one call of the judge. It reads only what the propositions need."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read.entities import Selection
from datahub_freshness_action.catalog.timeseries import latest_operations
from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting.evidence import (
    CatalogEvidence,
    Judgment,
    KnownSources,
    NamedTable,
    Rhythm,
    TableSchema,
)
from datahub_freshness_action.claims.decide.refuting.names import plain_name
from datahub_freshness_action.claims.decide.refuting.profiles import TableProfile
from datahub_freshness_action.claims.decide.refuting.rulings import (
    OF_THE_SCHEMA,
    is_missing,
    plan_for,
    unread,
)
from datahub_freshness_action.claims.trial.datasets import (
    DatasetReader,
    TriedDataset,
    fields_in,
    with_columns,
    with_current_types,
)
from datahub_freshness_action.claims.trial.sources import sources_of
from datahub_freshness_action.claims.trial.tables import beside, table_at_hand, table_found
from datahub_freshness_action.common.globs import Globs
from datahub_freshness_action.databases.counts.questions import Answers, ColumnTypes, Question
from datahub_freshness_action.databases.readings import Unreadable
from datahub_freshness_action.freshness import api as freshness

_PROFILES: Selection = {"dataset": {"datasetProfile": None}}
_NO_FILE = Unreadable("no_database", "Name the freshness pipeline's file as `freshness_config`.")


class Gatherer:
    def __init__(
        self,
        catalog: Catalog,
        sensitive: Globs,
        counter: freshness.RowCounter | None,
        now: datetime,
        *,
        may_save: bool,
    ) -> None:
        self.reader = DatasetReader(catalog, sensitive)
        self._catalog, self._counter, self._now, self._may_save = catalog, counter, now, may_save
        self._sensitive = sensitive
        self._types: dict[str, ColumnTypes | Unreadable] = {}

    def on(self, catalog: Catalog) -> "Gatherer":
        """For another view of the catalog. It asks no database, but knows what one has said."""
        other = Gatherer(catalog, self._sensitive, None, self._now, may_save=False)
        other._types = dict(self._types)
        return other

    def known_types(self, urn: str) -> ColumnTypes:
        """Those that the table has given already, if it has."""
        types = self._types.get(urn, {})
        return {} if isinstance(types, Unreadable) else types

    def refusal(self, urn: str) -> Unreadable | None:
        """Why the table's rows are never read, if they are not."""
        return self._counter.refusal(urn) if self._counter else _NO_FILE

    def column_types(self, urn: str) -> ColumnTypes | Unreadable:
        self._read_types([urn])
        return self._types.get(urn, _NO_FILE)

    def prepare(self, wanted: Iterable[tuple[TableSchema, Sequence[said.Proposition]]]) -> None:
        """Reads together the types that `evidence` would ask of these tables one by one."""
        self._read_types(schema.urn for schema, each in wanted if self._needs_types(schema, each))

    def count(self, asked: Mapping[str, Collection[Question]]) -> dict[str, Answers]:
        return self._counter.count(asked, save=self._may_save) if self._counter and asked else {}

    def profiles(self, urns: Iterable[str]) -> dict[str, TableProfile]:
        entities = self._catalog.reader.read(urns, _PROFILES)
        return {u: TableProfile(e.aspect("datasetProfile"), self._now) for u, e in entities.items()}

    def evidence(
        self, dataset: TriedDataset, propositions: Sequence[said.Proposition]
    ) -> CatalogEvidence:
        schema = dataset.schema
        answer = self.column_types(schema.urn) if self._needs_types(schema, propositions) else {}
        types, unconfirmed = ({}, answer) if isinstance(answer, Unreadable) else (answer, None)
        current = frozenset(map(str.lower, types))
        listed = {each.name.lower() for each in schema.columns if "." not in each.name}
        names = {p.table for p in propositions if isinstance(p, said.References | said.TableExists)}
        targets = {p.target for p in propositions if isinstance(p, said.References) and p.target}
        tables = {n: self._with_columns(self._table(schema, n), targets) for n in sorted(names)}
        for name in {each.table for each in propositions if isinstance(each, said.TableExists)}:
            tables[name] = tables[name]._replace(is_dropped=self._are_dropped(tables[name].fitting))
        origins = {each.table for each in propositions if isinstance(each, said.BuiltFrom)}
        has_cadence = any(isinstance(each, said.Refreshed) for each in propositions)
        return CatalogEvidence(
            with_current_types(schema, types),
            self._now.date(),
            (current | fields_in(types)) - listed,
            frozenset(listed - current if current else ()),
            tables,
            sources_of(self._catalog, dataset, origins) if origins else KnownSources(),
            self._rhythm(dataset) if has_cadence else None,
            unconfirmed,
        )

    def _read_types(self, urns: Iterable[str]) -> None:
        if self._counter and (new := dict.fromkeys(u for u in urns if u not in self._types)):
            self._types |= self._counter.column_types(new, save=self._may_save)

    def _needs_types(self, schema: TableSchema, propositions: Sequence[said.Proposition]) -> bool:
        """The table may have changed since it was ingested."""
        of_schema = (each for each in propositions if isinstance(each, OF_THE_SCHEMA))
        plans = [plan_for(each, CatalogEvidence(schema, self._now.date())) for each in of_schema]
        # A budget is spent on this only to avoid a false block.
        if self._counter and self._counter.has_budget(schema.urn):
            plans = [p for p in plans if isinstance(p, Judgment) and p.result != "supported"]
        return bool(plans)

    def _table(self, schema: TableSchema, name: str) -> NamedTable:
        """A table beside the dataset comes before a namesake, even if it was never ingested."""
        if not (guesses := beside(schema.urn, name)):
            return NamedTable(is_search_complete=False)
        if table := table_at_hand(self.reader, schema, name, guesses):
            return table
        types = self.column_types(guesses[0])
        if not isinstance(types, Unreadable):
            return NamedTable(is_in_database=True)
        table = table_found(self._catalog, self.reader, schema.urn, name)
        if not is_missing(types):
            return table._replace(is_remote=True, is_outage=unread(types).is_outage)
        if not table.fitting and self._may_be_in_another_schema(schema.urn, name):
            return table
        return table._replace(is_in_database=False)

    def _are_dropped(self, listed: Sequence[TableSchema]) -> bool:
        """The catalog keeps a dropped table until an ingestion removes it."""
        if not listed or (self._counter and self._counter.has_budget(listed[0].urn)):
            return False
        return all(is_missing(self.column_types(each.urn)) for each in listed)

    def _may_be_in_another_schema(self, urn: str, name: str) -> bool:
        if "." in name or not self._counter:
            return False
        answer = self._counter.may_have_table(urn, plain_name(name), save=self._may_save)
        return isinstance(answer, Unreadable) or answer

    def _with_columns(self, table: NamedTable, targets: Collection[str]) -> NamedTable:
        """The table is asked if the catalog lists no columns, or lacks one that is referred to."""
        if len(table.fitting) != 1:
            return table
        [schema] = table.fitting
        lacking = {each.lower() for each in targets if not schema.column(each)}
        if schema.columns and not lacking:
            return table
        if isinstance(types := self.column_types(schema.urn), Unreadable):
            return table._replace(unconfirmed=frozenset(lacking if unread(types).is_outage else ()))
        if not schema.columns:
            return table._replace(fitting=(with_columns(schema, types),))
        return table._replace(unconfirmed=frozenset(lacking.intersection(map(str.lower, types))))

    def _rhythm(self, dataset: TriedDataset) -> Rhythm | Unreadable | None:
        if not isinstance(rhythm := self._measured_rhythm(dataset), Rhythm):
            return rhythm
        [operations] = latest_operations(self._catalog, [dataset.table.urn]).values()
        loads = (self._now - each.happened_at for each in operations or () if each.is_load)
        return rhythm._replace(since_load=next(loads, None))

    def _measured_rhythm(self, dataset: TriedDataset) -> Rhythm | Unreadable | None:
        [stored] = freshness.read_stored(self._catalog, [dataset.table]).values()
        evidence = freshness.recorded(stored, self._now)
        data_time, measured_at = evidence.finding.data_time, evidence.measured_at
        # An agent can edit the record's properties, and cannot sign them.
        if not (data_time and measured_at and stored.signature and evidence.grade):
            urn = dataset.table.urn
            measured = self._counter.age(urn, save=self._may_save) if self._counter else None
            return Rhythm(*measured) if isinstance(measured, tuple) else measured
        age = max(measured_at - data_time, timedelta(0))
        return Rhythm(age, freshness.declared_period(evidence))
