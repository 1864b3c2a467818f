"""Tests of keys and grains: that no value, or no combination of values, repeats."""

from collections.abc import Sequence

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting.counting import ruling_on
from datahub_freshness_action.claims.decide.refuting.evidence import (
    Judgment,
    RowTest,
    TableSchema,
    supported,
    unsettled,
)
from datahub_freshness_action.databases.counts.questions import AllRows, Counts, Distinct, Question


def unique(proposition: said.Unique | said.OneRowPer, schema: TableSchema) -> RowTest:
    if isinstance(proposition, said.Unique) and proposition.is_within_first:
        return _within(*proposition.columns)
    return _together(proposition.columns, schema, is_grain=isinstance(proposition, said.OneRowPer))


def _together(names: tuple[str, ...], schema: TableSchema, *, is_grain: bool) -> RowTest:
    def conclude(answers: Sequence[Counts]) -> Judgment:
        ruling = ruling_on(answers[0], "repeat a value")
        keyless = answers[-1].tested - answers[0].tested
        if ruling.result == "supported" and keyless > 1:
            return unsettled(f"{ruling.evidence}, but {keyless:,} more rows have no whole key")
        return ruling

    questions: list[Question] = [Distinct(names), *[AllRows()] * is_grain]
    key = set(map(str.lower, schema.primary_key))
    # Warehouses do not enforce their keys.
    is_declared = key and key <= set(map(str.lower, names))
    declared = supported("the schema declares this primary key", 0.6) if is_declared else None
    return RowTest(questions, conclude, declared)


def _within(group: str, name: str) -> RowTest:
    """Where each group is one row, no pair can repeat, so the column alone must be meant."""

    def conclude(answers: Sequence[Counts]) -> Judgment:
        pairs, groups, alone = answers
        return ruling_on(pairs if groups.failed else alone, "repeat a value")

    return RowTest([Distinct(each) for each in ((group, name), (group,), (name,))], conclude)
