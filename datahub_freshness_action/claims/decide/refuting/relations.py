"""Tests of what a sentence says about other tables."""

from collections.abc import Sequence

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting.counting import doubted, ruling_on
from datahub_freshness_action.claims.decide.refuting.evidence import (
    SENSITIVE,
    CatalogEvidence,
    Judgment,
    KnownSources,
    NamedTable,
    RowTest,
    contradicted,
    supported,
    unsettled,
)
from datahub_freshness_action.claims.decide.refuting.names import is_like, is_named, key_of, noun_of
from datahub_freshness_action.common.text import counted, quoted
from datahub_freshness_action.databases.counts.questions import Counts, Matched

_ENOUGH_FOR_A_JOIN = 20


def table_exists(name: str, table: NamedTable) -> Judgment:
    # `dim_airport` is not `airports`, though "the airport table" may be.
    is_spelt = "_" not in name or any(
        is_named(t.name, name.rpartition(".")[2]) for t in table.fitting
    )
    if table.fitting and not (is_spelt or table.is_in_database):
        return unsettled(f"the catalog has {quoted(table.fitting[0].name)}, but not that name")
    if table.is_dropped:
        return unsettled(
            f"the catalog has {quoted(table.fitting[0].name)}, but its database shows none"
        )
    if table.fitting:
        return supported(f"the catalog has {quoted(table.fitting[0].name)}")
    if table.is_in_database:
        return supported(f"the database has {quoted(name)}")
    if table.is_in_database is False and table.is_search_complete:
        return contradicted(f"neither the catalog nor the table's schema has {quoted(name)}")
    unknown = f"no table {quoted(name)} was found, but the catalog may be incomplete"
    return unsettled(unknown, is_outage=table.is_outage)


def references(proposition: said.References, evidence: CatalogEvidence) -> Judgment | RowTest:
    name, column = proposition.table, proposition.column
    table = evidence.tables[name]
    if (found := len(table.fitting)) != 1:
        hint = ". The database has it, so ingest it" if table.is_in_database else ""
        return unsettled(f"{quoted(name)} fits {counted(found, 'dataset')} in the catalog{hint}")
    [other] = table.fitting
    key = (proposition.target, True) if proposition.target else key_of(other, column)
    if key is None:
        return unsettled(f"the key of {quoted(other.name)} is not known. Name its column")
    target, is_the_key = key
    is_sure = is_the_key and is_named(other.name, name.rpartition(".")[2]) and not table.is_remote
    if other.columns and not other.column(target):
        missing = contradicted(f"the schema of {quoted(other.name)} has no {quoted(target)}")
        if other.may_be_partial or target.lower() in table.unconfirmed:
            return doubted(missing, "the catalog may not list all its columns")
        return missing if is_sure else doubted(missing, "another table may be meant")

    def conclude(answers: Sequence[Counts]) -> Judgment:
        ruling = ruling_on(answers[0], f"have no match in {quoted(f'{other.name}.{target}')}")
        if proposition.is_join and answers[0].failed < max(answers[0].tested, _ENOUGH_FOR_A_JOIN):
            return doubted(ruling, "a join may leave rows unmatched")
        return ruling if is_sure else doubted(ruling, "another table or column may be meant")

    is_declared = (column.lower(), other.urn) in evidence.schema.foreign_keys
    declared = supported("the schema declares this foreign key", 0.6) if is_declared else None
    # A match tells that the other column holds a value, which is harmless only for a table's id.
    is_its_id = target.lower() in ("id", f"{noun_of(other.name)}_id")
    if target.lower() in other.sensitive_columns or (other.is_sensitive and not is_its_id):
        return declared or SENSITIVE
    return RowTest([Matched(column, other.urn, target)], conclude, declared)


def built_from(name: str, sources: KnownSources) -> Judgment:
    """Nothing contradicts it, since no source of lineage is known to be complete."""
    places = [
        ("its lineage", sources.in_lineage, 0.9),
        ("its view's source", sources.in_view, 0.9),
        ("a recorded query that writes it", sources.in_queries, 0.7),
    ]
    for place, tables, confidence in places:
        if any(is_named(each, name) for each in tables):
            return supported(f"{place} has {quoted(name)}", confidence)
    for place, tables, _ in places:
        # `raw_orders` is not `stg_orders`, though `orders` may mean either.
        if "_" not in name and "." not in name and any(is_like(each, name) for each in tables):
            return supported(f"{place} has a table named like {quoted(name)}", 0.6)
    known = counted(len(frozenset().union(*sources)), "known source")
    return unsettled(f"{quoted(name)} is not among its {known}, but lineage may be incomplete")
