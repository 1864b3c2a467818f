"""From a proposition to the test that it needs, and from the test's answers to its result."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting import extent, keys, relations, types, values
from datahub_freshness_action.claims.decide.refuting.counting import doubted, few_fail, is_in_use
from datahub_freshness_action.claims.decide.refuting.evidence import (
    SENSITIVE,
    CatalogEvidence,
    Judgment,
    RowTest,
    TableSchema,
    contradicted,
    supported,
    unsettled,
)
from datahub_freshness_action.claims.decide.refuting.profiles import MAY_CONTRADICT, TableProfile
from datahub_freshness_action.claims.decide.verdict import Tested
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.databases.counts import questions as asked
from datahub_freshness_action.databases.counts.questions import MAY_LAG, Answers, Counts, Question
from datahub_freshness_action.databases.errors import TOO_SLOW
from datahub_freshness_action.databases.readings import Unreadable

WHOLE_TABLE = "*"
"""Stands for the column in a ration, where a test reads none."""
OVER_RATION = unsettled("this agent has used up today's tests of the column (`probes_per_day`)")
UNLISTED_COLUMN = unsettled("the table has the column, but the catalog does not list it. Ingest it")
OF_THE_SCHEMA = said.ColumnExists | said.HasType | said.IsBoolean
_EXCEPTED = "the text names a value that may be an exception"
_OF_ANOTHER = "the rule may be about something else that the sentence names"
_OF_AN_EXPRESSION = frozenset(",+|(:&/-")
_PASSING = {"unreachable", "timeout", "over_budget", "min_interval", "replica_lag"}


def plan_for(proposition: said.Proposition, evidence: CatalogEvidence) -> Judgment | RowTest:
    plan = _plan(proposition, evidence)
    if proposition.may_be_of_another:
        listed = proposition.values if isinstance(proposition, said.OneOf) else ()
        is_list = len(listed) > 1 or any(asked.as_number(each) is None for each in listed)
        plan = _if_borne_out(plan, is_list=is_list)
    if isinstance(plan, Judgment):
        is_of_schema = isinstance(proposition, OF_THE_SCHEMA)
        return unless_outdated(plan, evidence.unconfirmed) if is_of_schema else plan
    schema = evidence.schema
    if not any(schema.hides(name) for q in plan.questions for name in _told_about(q, schema)):
        return _minding_exceptions(plan, proposition, schema)
    return plan.without_rows or SENSITIVE


def _if_borne_out(plan: Judgment | RowTest, *, is_list: bool) -> Judgment | RowTest:
    """A column seldom holds a listed value by chance, but a few values may fall in any range."""
    if isinstance(plan, Judgment):
        return doubted(plan, _OF_ANOTHER)

    def conclude(answers: Sequence[Counts]) -> Judgment:
        ruling, counts = plan.conclude(answers), answers[0]
        is_meant = is_in_use(counts) if is_list else few_fail(counts, 0.5)
        return ruling if is_meant else doubted(ruling, _OF_ANOTHER)

    return plan._replace(conclude=conclude)


def _minding_exceptions(
    test: RowTest, proposition: said.Proposition, schema: TableSchema
) -> RowTest:
    name = getattr(proposition, "column", None)
    if not (name and proposition.exceptions):
        return test
    if schema.hides(name):
        # Asking for them would tell whether the column holds them.
        return test._replace(conclude=lambda counts: doubted(test.conclude(counts), _EXCEPTED))
    return test._replace(for_exceptions=asked.Among(name, proposition.exceptions))


def ration_for(tests: Iterable[RowTest]) -> Counter[str]:
    """How many of the tests read each column."""
    columns = ({name for q in each.questions for name in asked.columns_in(q)} for each in tests)
    return Counter(name for names in columns for name in sorted(names) or [WHOLE_TABLE])


def from_rows(test: RowTest, answers: Answers) -> Judgment:
    counts = []
    for answer in map(answers.__getitem__, test.questions):
        if isinstance(answer, Unreadable):
            return unread(answer)
        counts.append(answer)
    ruling = _concluded(test, counts, answers.get)
    if ruling.result != "supported" and any(each.is_behind for each in counts):
        evidence = f"{ruling.evidence}, but the server {MAY_LAG}"
        return unsettled(evidence, is_outage=True)._replace(was_scanned=True)
    return ruling._replace(is_from_rows=True)


def _concluded(
    test: RowTest, counts: Sequence[Counts], answer: Callable[[Question], object]
) -> Judgment:
    ruling = test.conclude(counts)
    if test.for_exceptions is None:
        return ruling
    named = answer(test.for_exceptions)
    if isinstance(named, Unreadable) and ruling.result == "contradicted":
        return unread(named)
    is_ruled_out = isinstance(named, Counts) and not is_in_use(named)
    return ruling if is_ruled_out else doubted(ruling, _EXCEPTED)


def unread(answer: Unreadable) -> Judgment:
    is_outage = answer.whole_database or answer.reason in _PASSING
    evidence = f"the rows were not read ({answer.reason}). {answer.detail}"
    return unsettled(evidence, is_outage=is_outage)._replace(
        was_scanned=answer == TOO_SLOW.answer,
        is_out_of_scope=answer.reason == "out_of_scope",
        lacks_database=answer.reason == "no_database",
    )


def is_missing(answer: object) -> bool:
    return isinstance(answer, Unreadable) and answer.reason == "missing_table"


def unless_outdated(ruling: Judgment, unconfirmed: Unreadable | None) -> Judgment:
    """The catalog's schema may be old. So it contradicts nothing while the table is unreachable,
    and supports nothing once the table is gone."""
    if ruling.result == "supported" and is_missing(unconfirmed):
        return unsettled("the catalog lists the table, but its database does not show it")
    if ruling.result == "contradicted" and unconfirmed and unread(unconfirmed).is_outage:
        return unread(unconfirmed)
    return ruling


def without_rows(test: RowTest, profile: TableProfile, why: Unreadable) -> Judgment:
    counts = [each for each in map(profile.answer, test.questions) if isinstance(each, Counts)]
    if len(counts) < len(test.questions):
        return test.without_rows or unread(why)
    ruling = _concluded(test, counts, profile.answer)
    return ruling if profile.is_within(MAY_CONTRADICT) else doubted(ruling, "the profile is old")


def tested(proposition: said.Proposition, ruling: Judgment) -> Tested:
    if not proposition.is_sure:
        ruling = doubted(ruling, "the sentence may mean something else")
        ruling = ruling._replace(confidence=ruling.confidence * 0.8)
    return Tested(proposition.kind, proposition.quote, *ruling)


def _plan(proposition: said.Proposition, evidence: CatalogEvidence) -> Judgment | RowTest:
    match proposition:
        case said.ColumnExists(column=name):
            return _column_exists(name, evidence)
        case said.TableExists(table=name):
            return relations.table_exists(name, evidence.tables[name])
        case said.References():
            return relations.references(proposition, evidence)
        case said.BuiltFrom(table=name):
            return relations.built_from(name, evidence.sources)
        case said.CoversDates():
            return extent.covers_dates(proposition, evidence.schema, evidence.today)
        case said.RowCount():
            return extent.row_count(proposition)
        case said.Refreshed():
            rhythm = evidence.rhythm
            return (
                unread(rhythm)
                if isinstance(rhythm, Unreadable)
                else extent.refreshed(proposition, rhythm)
            )
        case said.NoneOf():
            return values.none_of(proposition)
        case said.ContainsOnly() if proposition.columns and proposition.words:
            return values.contains_only(proposition)
    return _plan_for_column(proposition, evidence.schema)


def _plan_for_column(proposition: said.Proposition, schema: TableSchema) -> Judgment | RowTest:
    match proposition:
        case said.HasType():
            return types.has_type(proposition, schema)
        case said.NotNull() | said.IsNull():
            return values.nulls(proposition, schema)
        case said.Unique(columns=names) | said.OneRowPer(columns=names) if names:
            return keys.unique(proposition, schema)
        case said.OneOf() if proposition.values:
            return values.one_of(proposition, schema)
        case said.IsBoolean(column=name):
            return types.boolean(name, schema, proposition.quote)
        case said.InRange():
            return values.in_range(proposition, schema)
        case said.HasLength():
            return values.has_length(proposition)
        case said.HasFormat():
            return values.has_format(proposition)
        case said.DistinctCount():
            return extent.distinct_count(proposition)
    return unsettled("it states a rule that cannot be tested")


def _column_exists(name: str, evidence: CatalogEvidence) -> Judgment:
    schema, lower = evidence.schema, name.lower()
    # A sentence may name a nested field by its last part, or the parent of some.
    is_nested = any(f".{lower}." in f".{each.name.lower()}." for each in schema.columns)
    if lower in evidence.dropped:
        return unsettled(f"the catalog lists {quoted(name)}, but the table has no such column")
    if schema.column(name) or is_nested or lower in evidence.unlisted:
        return supported(f"there is a column {quoted(name)}")
    if not schema.columns or schema.may_be_partial:
        return unsettled("not all of the dataset's columns are known")
    if not _OF_AN_EXPRESSION.isdisjoint(name):
        return unsettled(f"{quoted(name)} is no column, but it may be an expression")
    return contradicted(f"none of its {len(schema.columns):,} columns is {quoted(name)}")


def _told_about(question: Question, schema: TableSchema) -> tuple[str, ...]:
    """The columns of which the answer would help to guess a value."""
    match question:
        case asked.Among() | asked.Between() | asked.OnDays() | asked.Matched():
            return (question.column,)
        # The length of a number is its range.
        case asked.Sized(column=name) if (c := schema.column(name)) and c.family != "text":
            return (name,)
        case asked.Shaped() if question.prefix or question.suffix or question.mask:
            return (question.column,)
        case asked.Filled(where=asked.Where(column=name, values=listed)) if listed:
            return (name,)
    return ()
