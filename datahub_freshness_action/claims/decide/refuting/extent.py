"""Tests of how much a table holds and how often it grows.

These change by themselves, and are often said loosely. So a near miss settles nothing.
"""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting.counting import (
    confidence_in,
    doubted,
    rows_in,
    ruling_on,
)
from datahub_freshness_action.claims.decide.refuting.evidence import (
    Judgment,
    Rhythm,
    RowTest,
    TableSchema,
    contradicted,
    supported,
    unsettled,
)
from datahub_freshness_action.claims.decide.refuting.names import noun_of, snake_case
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.text import counted, quoted
from datahub_freshness_action.common.times import format_duration
from datahub_freshness_action.databases.counts.questions import AllRows, Counts, Distinct, OnDays

_NEAR_MISS = 0.1
_SHORT_TABLE = 100
_STRAY_SHARE = 0.005
_NIGHT, _LONG_WEEKEND, _LONG_OUTAGE = timedelta(hours=12), timedelta(days=4), timedelta(days=14)
_MOST_DATE_COLUMNS = 6
_NAMED_AS_A_TIME = re.compile(r"(^|_)(date|day|time|timestamp|datetime|ts|dt)($|_)|_(at|on)$")
_NUMBERS_A_TIME = re.compile(r"(^|_)(date|year|timestamp|epoch|ts|dt)($|_)|_(at|on)$")
_NOT_AN_EVENT = re.compile(
    r"birth|expir|valid|(up|down)?loaded|updated|modified|sync|ingest|inserted|deleted|^_"
    r"|(^|_)(dob|due|etl|load)($|_)"
)
_NAMES_AN_END = re.compile(
    r"\b(go(es|ing)? back to|(earliest|oldest|latest|newest|most recent)( \w{1,30}){0,2}"
    r"(:| is| was| dates?| from| on| in))( \w{1,9},?){0,3} \d{4}",
    re.IGNORECASE,
)
_CLAIMS_A_SPAN = re.compile(
    rf"\b(cover|span|since|histor|back to|runs? from)|{_NAMES_AN_END.pattern}", re.IGNORECASE
)
_NAMES_A_DAY = re.compile(r"\b(\d{4}-\d\d-\d\d|\d\d?, \d{4})\b")
_ALLOWS_NO_STRAYS = re.compile(
    rf"\b(only|all|every|no|exclusively)\b|{_NAMES_A_DAY.pattern}", re.IGNORECASE
)


def row_count(proposition: said.RowCount) -> RowTest:
    least, most = proposition.least or 0, proposition.most
    # Nobody rounds up to 12. A table may still have a row more, such as one for "unknown".
    is_exact = least == most and least < _SHORT_TABLE and least % 5
    shortfall = 0 if is_exact else _NEAR_MISS

    def conclude(answers: Sequence[Counts]) -> Judgment:
        [counts] = answers
        rows, evidence = counts.tested, f"there are {rows_in(counts)}"
        is_whole = counts.scope in ("table", "profile")
        if not rows:
            return unsettled("the table is empty")
        if most is not None and rows > most * (1 + _NEAR_MISS):
            return contradicted(evidence)
        if is_whole and rows < least * (1 - shortfall):
            return contradicted(evidence)
        if rows >= least and (most is None or (is_whole and rows <= most)):
            return supported(evidence, confidence_in(counts))
        return unsettled(f"{evidence}, which is close" if is_whole else evidence)

    return RowTest([AllRows()], conclude)


def distinct_count(proposition: said.DistinctCount) -> RowTest:
    """The writer may have counted null as a value, or values that are allowed and do not occur."""

    def conclude(answers: Sequence[Counts]) -> Judgment:
        [counts] = answers
        distinct = counts.tested - counts.failed
        evidence = f"{rows_in(counts)} hold {counted(distinct, 'distinct value')}"
        if distinct > proposition.count * (1 + _NEAR_MISS):
            return contradicted(evidence)
        is_right = counts.tested and distinct == proposition.count
        return supported(evidence, confidence_in(counts)) if is_right else unsettled(evidence)

    return RowTest([Distinct((proposition.column,))], conclude)


def covers_dates(
    proposition: said.CoversDates, schema: TableSchema, today: date
) -> Judgment | RowTest:
    # It is already tomorrow in some time zones.
    first, last = proposition.first, _moved(today, 1) if proposition.is_past else proposition.last
    columns = [proposition.column] if proposition.column else _event_columns(schema)
    if not columns:
        return unsettled("no column is known to hold these dates")
    # The second allows for another time zone. The last two look for rows near each end.
    spans = [(first, last), (_moved(first, -1), _moved(last, 1))]
    if not proposition.column or _CLAIMS_A_SPAN.search(proposition.quote):
        year = 31 if _NAMES_A_DAY.search(proposition.quote) else 366
        if first:
            spans.append((None, _moved(first, year if (first.month, first.day) == (1, 1) else 31)))
        if last and not proposition.is_past:
            spans.append((_moved(last, -year if (last.month, last.day) == (12, 31) else -31), None))

    is_loose = not (proposition.column or _ALLOWS_NO_STRAYS.search(proposition.quote))
    # "Since 2020" is true of rows that are rare, and "the oldest is from 2020" needs such a row.
    must_reach = not last and bool(_NAMES_AN_END.search(proposition.quote))

    def conclude(answers: Sequence[Counts]) -> Judgment:
        rulings = [
            _on_dates(name, schema, counts, is_loose=is_loose, must_reach=must_reach)
            for name, counts in zip(columns, slices(answers, len(spans)), strict=True)
        ]
        main, *others = rulings
        if main.result == "supported":
            return main._replace(confidence=main.confidence * 0.8) if others else main
        if all(each.result == "contradicted" for each in others):
            return main
        return doubted(main, "another column of dates may be meant")

    return RowTest([OnDays(name, *span) for name in columns for span in spans], conclude)


def _on_dates(
    name: str, schema: TableSchema, answers: Sequence[Counts], *, is_loose: bool, must_reach: bool
) -> Judgment:
    exact, widened, *ends = answers
    ruling = ruling_on(exact, f"lie outside these dates in {quoted(name)}")
    is_a_day = (column := schema.column(name)) and column.family == "date"
    if not (is_a_day or widened.failed):
        ruling = doubted(ruling, "by less than a day, as in another time zone")
    if is_loose and exact.failed < exact.tested * _STRAY_SHARE:
        ruling = doubted(ruling, "so few may be strays")
    if ruling.result == "supported" and any(each.failed >= each.tested for each in ends):
        if must_reach and exact.scope == "table":
            return contradicted(f"none of {rows_in(exact)} is that old in {quoted(name)}")
        return unsettled(f"{ruling.evidence}, but the rows do not reach an end of the span")
    return ruling


def _event_columns(schema: TableSchema) -> list[str]:
    """Those that may say when a row happened, the likeliest first.

    A number, such as 20200131, settles nothing. But it keeps another column from contradicting.
    """
    columns = [each for each in schema.columns if not _NOT_AN_EVENT.search(each.name.lower())]
    names = [
        each.name
        for each in columns
        if each.family in ("date", "timestamp")
        or (each.family in ("text", "other") and _NAMED_AS_A_TIME.search(snake_case(each.name)))
    ]
    numbers = [
        each.name
        for each in columns
        if each.family in ("integer", "number") and _NUMBERS_A_TIME.search(snake_case(each.name))
    ]
    noun = noun_of(schema.name)
    names.sort(key=lambda name: not name.lower().startswith(noun))
    return [*names[:_MOST_DATE_COLUMNS], *numbers[:1]]


def _moved(day: date | None, days: int) -> date | None:
    return day and date.fromordinal(min(max(day.toordinal() + days, 1), date.max.toordinal()))


def refreshed(proposition: said.Refreshed, rhythm: Rhythm | None) -> Judgment:
    """One reading shows no rhythm, and a late load does not make the sentence false."""
    if rhythm is None:
        return unsettled("`freshness` has no current measurement of the table")
    every, (age, declared, since_load) = proposition.every, rhythm
    evidence = f"the newest data was {format_duration(age)} old when it was last measured"
    is_on_time = age <= every * 1.25
    if declared is None:
        if is_on_time:
            return supported(evidence, 0.6)
        limit = max(every * 3, every + _LONG_WEEKEND)
    elif every / 2 < declared <= every * 1.25:
        if is_on_time:
            return supported(evidence, 0.8)
        limit = max(every * 10, _LONG_OUTAGE)
    else:
        evidence += f", and its declared cadence is {format_duration(declared)}"
        if is_on_time:
            return unsettled(evidence)
        # A declared cadence may only be a lenient deadline, so the measurement must agree with it.
        limit = max(every * 3, every + (_NIGHT if declared >= every * 2 else _LONG_WEEKEND))
    late = contradicted(evidence)
    if since_load is not None and since_load <= every * 1.25:
        return doubted(late, "a load was reported since, which may have changed no row")
    return late if age > limit else doubted(late, "a load may be late")
