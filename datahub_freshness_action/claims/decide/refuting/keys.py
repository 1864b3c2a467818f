"""Tests of keys and grains: that no value, or no combination of values, repeats."""

import re
from collections.abc import Sequence

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting.counting import doubted, ruling_on
from datahub_freshness_action.claims.decide.refuting.evidence import (
    Judgment,
    RowTest,
    TableSchema,
    supported,
    unsettled,
)
from datahub_freshness_action.claims.decide.refuting.names import snake_case
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.databases.counts.questions import AllRows, Counts, Distinct, Question

_OF_A_DAY = ("date", "dt", "year", "month", "week")
_OF_A_COUNTY = ("state", "province", "region", "country")
_PART_OF = {
    **dict.fromkeys(("quarter", "month", "week", "period"), ("year",)),
    "day": _OF_A_DAY,
    "hour": ("day", *_OF_A_DAY),
    "minute": ("hour", "day", *_OF_A_DAY),
    **dict.fromkeys(("state", "province", "region"), ("country",)),
    "episode": ("season", "series"),
    "county": _OF_A_COUNTY,
    **dict.fromkeys(("city", "town"), ("county", *_OF_A_COUNTY)),
}
_ISO_LENGTHS = {
    ("timestamp", "date"): len("2020-01-31"),
    ("timestamp", "day"): len("2020-01-31"),
    ("timestamp", "month"): len("2020-01"),
    ("date", "month"): len("2020-01"),
}
_AFTER_THE_WORD = re.compile(r"_(no|num|number|name|code|of_\w+)$")


def unique(proposition: said.Unique | said.OneRowPer, schema: TableSchema) -> RowTest:
    if isinstance(proposition, said.Unique) and proposition.is_within_first:
        return _within(*proposition.columns)
    is_grain = isinstance(proposition, said.OneRowPer)
    test = _together(proposition.columns, schema, is_grain=is_grain)
    if is_grain:
        test = _with_wider_parts(test, proposition.columns, schema)
        test = _with_whole_periods(test, proposition.columns, schema)
    return test


def _with_whole_periods(test: RowTest, names: tuple[str, ...], schema: TableSchema) -> RowTest:
    """Two times in an `order_date` differ, though they are of one day."""
    columns = filter(None, map(schema.column, names))
    lengths = {
        each.name: _ISO_LENGTHS.get((each.family, _last_word(each.name))) for each in columns
    }
    cuts = tuple((name, length) for name in names if (length := lengths.get(name)))
    if not cuts:
        return test

    def conclude(answers: Sequence[Counts]) -> Judgment:
        *own, by_period = answers
        ruling = test.conclude(own)
        if ruling.result != "supported" or by_period.failed <= own[0].failed:
            return ruling
        return doubted(ruling_on(by_period, "repeat a period"), "they differ in their times")

    return test._replace(questions=[*test.questions, Distinct(names, cuts)], conclude=conclude)


def _with_wider_parts(test: RowTest, names: tuple[str, ...], schema: TableSchema) -> RowTest:
    """Beside a `year`, the `month` of "one row per month" is only a part of what is meant."""
    parts = [c for c in map(schema.column, names) if c and c.family not in ("date", "timestamp")]
    wholes = {word for each in parts for word in _PART_OF.get(_last_word(each.name), ())}
    wider = [c.name for c in schema.columns if _last_word(c.name) in wholes and c.name not in names]
    if not wider:
        return test
    # Text may be the whole of it, as "2020-01" is.
    are_numbers = all(c.family == "integer" for c in parts if _last_word(c.name) in _PART_OF)

    def conclude(answers: Sequence[Counts]) -> Judgment:
        *own, with_wider = answers
        ruling = test.conclude(own)
        if ruling.result != "contradicted" or with_wider.failed:
            return ruling
        if are_numbers and with_wider.tested == own[0].tested:
            return test.conclude([with_wider, *own[1:]])
        return doubted(ruling, f"none does together with {', '.join(map(quoted, wider))}")

    questions = [*test.questions, Distinct((*names, *wider))]
    return test._replace(questions=questions, conclude=conclude)


def _last_word(name: str) -> str:
    """`month` for `order_month`, `month_no` and `month_of_year`."""
    return _AFTER_THE_WORD.sub("", snake_case(name)).rpartition("_")[2]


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
