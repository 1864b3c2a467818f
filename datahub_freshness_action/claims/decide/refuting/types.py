"""Tests of a column's type, by its schema and, where that leaves room, by its rows."""

import re
from collections.abc import Sequence

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting.counting import (
    LOOSELY,
    doubted,
    is_in_use,
    ruling_on,
    simple_test,
)
from datahub_freshness_action.claims.decide.refuting.evidence import (
    Judgment,
    RowTest,
    TableSchema,
    contradicted,
    supported,
    unsettled,
)
from datahub_freshness_action.databases.counts.questions import (
    BOOLEAN_WORDS,
    Among,
    Counts,
    Distinct,
    Family,
    Question,
    Shaped,
    Sized,
)

# What stands beside a true or a false in other systems and languages.
_FLAG_CODES = (*BOOLEAN_WORDS, "2", "-1", "x", "j", "ja", "o", "oui", "s", "si", "null", "none")
_NAMES_THE_TYPE = re.compile(
    r"\b(data ?type|of type|typed|type is)\b|\btype\W{0,3}:|\b(stored|kept) as an? integer\b"
    r"|\bcolumn is an integer\b|\binteger column\b"
    r"|(?-i:\bINTEGER\b)|\b(is|(?<!was )(held|stored|kept) in) an? "
    r"`?(?-i:BIGINT|SMALLINT|TIMESTAMP|DATETIME|DATE)`? column\b",
    re.IGNORECASE,
)
_MAY_NAME_THE_TYPE = re.compile(r"(^An? |\()`?(BIG|SMALL|TINY)?INT`?( column|[,)])")
_KEPT_AS_TEXT = re.compile(r"\b(stored|kept|held) as (text|a string)\b", re.IGNORECASE)
_HAS_FRACTIONS = re.compile(r"\b(float\w*|double|decimal)\b", re.IGNORECASE)
_IN_DIGITS = re.compile(r"\b(0/1|1/0) (flag|indicator|value|field|column)\b", re.IGNORECASE)
_IN_WORDS = re.compile(r"(['\"])(true|false)\1.{1,5}\1(true|false)\1", re.IGNORECASE)
_NO_BOOLEAN = "hold neither true nor false"
_NO_NUMBER = {"integer": "hold no whole number", "number": "hold no number"}
_FAMILY_NAMES = {"integer": "an integer", "text": "text", "other": "of another type"}


def boolean(name: str, schema: TableSchema, quote: str) -> Judgment | RowTest:
    column = schema.column(name)
    if column and column.family == "text" and _IN_DIGITS.search(quote):
        return simple_test(Among(name, ("0", "1")), "hold neither 0 nor 1")
    if column and column.family == "text" and _IN_WORDS.search(quote):
        return _boolean_in_words(name)
    is_declared = column and column.family == "boolean"
    declared = supported("the schema says that it is a boolean") if is_declared else None
    if declared and schema.enforces_types:
        return declared
    if column and column.family in ("date", "timestamp"):
        return contradicted(f"the schema says that it is a {column.family}")

    def conclude(answers: Sequence[Counts]) -> Judgment:
        counts, repeats, coded = answers
        if declared and not (counts.failed or counts.doubtful):
            return declared
        ruling = ruling_on(counts, _NO_BOOLEAN)
        is_flag = repeats.tested - repeats.failed <= len((True, False))
        may_be_coded = is_flag and not (is_in_use(counts) and coded.failed)
        return doubted(ruling, "there are at most two values") if may_be_coded else ruling

    questions = Among(name, BOOLEAN_WORDS), Distinct((name,)), Among(name, _FLAG_CODES)
    return RowTest(questions, conclude, declared)


def _boolean_in_words(name: str) -> RowTest:
    """`Among` takes `Y` and `1` for true, so only their length tells the words from them."""

    def conclude(answers: Sequence[Counts]) -> Judgment:
        ruling, spelling = ruling_on(answers[0], _NO_BOOLEAN), answers[1]
        if ruling.result != "supported" or not spelling.failed:
            return ruling
        return doubted(ruling_on(spelling, "spell it another way"), LOOSELY)

    return RowTest([Among(name, BOOLEAN_WORDS), Sized(name, len("true"), len("false"))], conclude)


def has_type(proposition: said.HasType, schema: TableSchema) -> Judgment | RowTest:
    """A value may be stored in a wider type than it needs, as a number is in text."""
    name, claimed = proposition.column, proposition.family
    if claimed == "boolean":
        return boolean(name, schema, proposition.quote)
    actual = column.family if (column := schema.column(name)) else "other"
    declared = f"the schema says that it is {_FAMILY_NAMES.get(actual, f'a {actual}')}"
    if _is_left_open(actual, claimed, proposition.quote):
        return unsettled(declared)
    if not schema.enforces_types and (test := _as_stored(name, actual, claimed, declared)):
        return test
    is_time = claimed in ("date", "timestamp")
    match actual, claimed:
        case ("integer", "integer" | "number") | ("number", "number"):
            question = Shaped(name, "integer" if claimed == "integer" else "number")
            return _as_declared(supported(declared), schema, question, _NO_NUMBER[claimed])
        case _ if actual == claimed or (actual, claimed) == ("timestamp", "date"):
            return supported(declared, 1.0 if actual == claimed else 0.7)
        case "integer" | "number", _ if is_time:
            return unsettled(f"{declared}, which may stand for a time")
        case "text", _ if _names_the_type(proposition.quote):
            return contradicted(declared)
        case "text" | "other", _ if is_time:
            return simple_test(Shaped(name, "time"), "hold no date")
        case "text" | "other" | "number", "integer" | "number":
            question = Shaped(name, "integer" if claimed == "integer" else "number")
            return simple_test(question, _NO_NUMBER[claimed])
    return contradicted(declared)


def _is_left_open(actual: Family, claimed: said.TypeFamily, quote: str) -> bool:
    """Whether the types differ in a way that a writer may have passed over."""
    match actual, claimed:
        case "integer", "number":
            return bool(_HAS_FRACTIONS.search(quote))
        # Some engines have no type for times, and keep them as text.
        case ("timestamp", "date") | ("text", "date" | "timestamp"):
            return _names_the_type(quote)
        case "text", "integer" | "number":
            return bool(_MAY_NAME_THE_TYPE.search(quote)) and not _names_the_type(quote)
        case ("date", "timestamp") | ("boolean", "integer" | "number"):
            return True
    return actual in ("date", "timestamp", "other") and claimed == "text"


def _as_stored(
    name: str, actual: Family, claimed: said.TypeFamily, declared: str
) -> RowTest | None:
    """SQLite may keep a time as a number, and text in a column of numbers."""
    is_number_for_time = actual in ("date", "timestamp") and claimed in _NO_NUMBER
    if not (is_number_for_time or (actual in ("boolean", *_NO_NUMBER) and claimed == "text")):
        return None

    def conclude(answers: Sequence[Counts]) -> Judgment:
        [counts] = answers
        fits = is_in_use(counts) if is_number_for_time else counts.failed or counts.doubtful
        reason = "its cells are stored otherwise"
        return doubted(contradicted(declared), reason) if fits else contradicted(declared)

    return RowTest([Shaped(name, "number")], conclude, unsettled(declared))


def _names_the_type(quote: str) -> bool:
    return bool(_NAMES_THE_TYPE.search(quote)) and not _KEPT_AS_TEXT.search(quote)


def _as_declared(
    declared: Judgment, schema: TableSchema, question: Question, fault: str
) -> Judgment | RowTest:
    """SQLite stores any value in any column, so there the rows have the last word."""

    def conclude(answers: Sequence[Counts]) -> Judgment:
        counts = answers[0]._replace(failed=answers[0].failed + answers[0].doubtful)
        return ruling_on(counts, fault) if counts.failed else declared

    return declared if schema.enforces_types else RowTest([question], conclude, declared)
