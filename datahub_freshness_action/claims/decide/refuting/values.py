"""Tests of what a column holds: nulls, lists of values, booleans and types."""

import re
from collections.abc import Sequence

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting.counting import (
    doubted,
    few_fail,
    rows_in,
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
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.databases.counts.questions import (
    FALSE_WORDS,
    TRUE_WORDS,
    Among,
    Between,
    Counts,
    Distinct,
    Filled,
    Question,
    Shaped,
    Sized,
    Where,
    folded,
)

_BOOLEAN_WORDS = (*TRUE_WORDS, *FALSE_WORDS)
# What stands beside a true or a false in other systems and languages.
_FLAG_CODES = (*_BOOLEAN_WORDS, "2", "-1", "x", "j", "ja", "o", "oui", "s", "si", "null", "none")
_SPELLS_OUT_VALUES = re.compile(r"[`'\"‘“]|\b(one of|values?)\b", re.IGNORECASE)  # noqa: RUF001
_SAYS_HOW_STORED = re.compile(
    r"(?i:\b(stored as|coded( as)?|holds))( an?)? \W?[A-Z]\b|['`\"][A-Z]['`\"]"
)
_LOOKS_STORED = re.compile(r"[A-Z]{2}|[_\d]")
# As people write a value, such as "Google Ads", "L1-L8" or "other", where a table may hold a code.
_LOOKS_LIKE_A_LABEL = re.compile(r"^[A-Z][a-z]| |\d-[A-Z]{0,3}\d|^other$")
_MOST_LABELS = 12
_STARTS_AT = re.compile(r"\b(?:start|begin)(?:s|n?ing)? (?:at|from) ([01])\b", re.IGNORECASE)
_NAMES_THE_TYPE = re.compile(
    r"\b(data ?type|of type|typed|type is)\b|\btype\W{0,3}:|\b(stored|kept) as an? integer\b"
    r"|\bcolumn is an integer\b|\binteger column\b"
    r"|(?-i:\bINTEGER\b)|\b(is|(?<!was )(held|stored|kept) in) an? "
    r"`?(?-i:BIGINT|SMALLINT|TIMESTAMP|DATETIME|DATE)`? column\b",
    re.IGNORECASE,
)
_MAY_NAME_THE_TYPE = re.compile(r"(^An? |\()`?(BIG|SMALL|TINY)?INT`?( column|[,)])")
_KEPT_AS_TEXT = re.compile(r"\b(stored|kept|held) as (text|a string)\b", re.IGNORECASE)
_NEVER_EMPTY = re.compile(
    r"\b(never|not|non|no)[ -]?(be )?(null,? (or|nor) )?(an? )?(empty|blank)(,? (or|nor) null)?",
    re.IGNORECASE,
)
_NULL = re.compile(r"null", re.IGNORECASE)
_COUNTS_DIGITS = re.compile(
    r"(\d|\b(two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen))[ -]digit",
    re.IGNORECASE,
)
_IN_DIGITS = re.compile(r"\b(0/1|1/0) (flag|indicator|value|field|column)\b", re.IGNORECASE)
_IN_WORDS = re.compile(r"(['\"])(true|false)\1.{1,5}\1(true|false)\1", re.IGNORECASE)
_FEW = 0.1
# Values fall in a range by chance far more often than they have a format.
_FEW_IN_A_RANGE = 0.01
_LOOSELY = "the sentence may be meant loosely"
_NO_BOOLEAN = "hold neither true nor false"
_NO_NUMBER = {"integer": "hold no whole number", "number": "hold no number"}
_FAMILY_NAMES = {"integer": "an integer", "text": "text"}


def nulls(proposition: said.NotNull | said.IsNull) -> RowTest:
    must_be_null, when = isinstance(proposition, said.IsNull), proposition.when
    questions: list[Question] = [Filled(proposition.column, when and Where(*when), must_be_null)]
    if when and when.is_negated:
        # "Unless it is finalized" would take in every row, if no cell holds that word.
        questions += [Among(when.column, (each,)) for each in when.values]

    def conclude(answers: Sequence[Counts]) -> Judgment:
        if when and not answers[0].tested:
            return unsettled("no row meets the condition")
        counts = _with_blanks(answers[0], proposition.quote)
        fault = "are null or blank" if counts.failed > answers[0].failed else "are null"
        fault = "hold a value" if must_be_null else fault
        ruling = ruling_on(counts, f"that meet the condition {fault}" if when else fault)
        if all(map(is_in_use, answers[1:])):
            return ruling
        return doubted(ruling, "a word in the condition is no stored value")

    return RowTest(questions, conclude)


def _with_blanks(counts: Counts, quote: str) -> Counts:
    """Blank text breaks "never empty", keeps "never null", and leaves "always filled" open."""
    rest, denials = _NEVER_EMPTY.subn("", quote)
    if bool(denials) == bool(_NULL.search(rest)):
        return counts
    return counts._replace(failed=counts.failed + (counts.doubtful if denials else 0), doubtful=0)


def in_range(proposition: said.InRange, schema: TableSchema) -> RowTest:
    name, ends = proposition.column, (proposition.excludes_low, proposition.excludes_high)
    has_fractions = (column := schema.column(name)) and column.has_fractions

    def conclude(answers: Sequence[Counts]) -> Judgment:
        ruling = ruling_on(answers[0], "lie outside the range")
        if proposition.is_implied and not few_fail(answers[0], _FEW_IN_A_RANGE):
            return doubted(ruling, _LOOSELY)
        if ruling.result == "supported" and not all(each.failed for each in answers[1:]):
            return unsettled(f"{ruling.evidence}, but none holds the number that it starts at")
        may_be_cents = proposition.is_money and not has_fractions
        return doubted(ruling, "the column may hold cents") if may_be_cents else ruling

    questions: list[Question] = [Between(name, proposition.low, proposition.high, *ends)]
    starts = [int(each) for each in _STARTS_AT.findall(proposition.quote)]
    if proposition.starts_at_low or proposition.low in starts:
        questions.append(Between(name, proposition.low, None, excludes_low=True))
    return RowTest(questions, conclude)


def has_length(proposition: said.HasLength) -> RowTest:
    in_digits = bool(_COUNTS_DIGITS.search(proposition.quote))
    question = Sized(proposition.column, proposition.shortest, proposition.longest, in_digits)
    return _shape_test(question, "have another length", is_implied=proposition.is_implied)


def has_format(proposition: said.HasFormat) -> RowTest:
    """A "10-digit number" may be stored with dashes between its digits."""
    is_grouped = proposition.format == "digits" and _COUNTS_DIGITS.search(proposition.quote)
    affixes = proposition.prefix, proposition.suffix
    shape = "grouped_digits" if is_grouped else proposition.format
    question = Shaped(proposition.column, shape, *affixes, proposition.mask)
    return _shape_test(question, "have another format", is_implied=proposition.is_implied)


def _shape_test(question: Question, fault: str, *, is_implied: bool) -> RowTest:
    def conclude(answers: Sequence[Counts]) -> Judgment:
        [counts] = answers
        ruling = ruling_on(counts, fault)
        is_meant = not is_implied or few_fail(counts, _FEW)
        return ruling if is_meant else doubted(ruling, _LOOSELY)

    return RowTest([question], conclude)


def one_of(proposition: said.OneOf, schema: TableSchema) -> RowTest:
    values = proposition.values
    is_literal = bool(_SPELLS_OUT_VALUES.search(proposition.quote))
    is_literal |= any(map(_LOOKS_STORED.search, values))
    is_yes_or_no = all(folded(each) in _BOOLEAN_WORDS for each in values)
    # A client may show a boolean as `t` or `Y`, but it shows text and numbers as they are.
    is_as_stored = (column := schema.column(proposition.column)) and column.family != "boolean"
    if is_as_stored and _SAYS_HOW_STORED.search(proposition.quote):
        is_yes_or_no, is_literal = False, True
    questions = [Among(proposition.column, values)]
    if is_yes_or_no:
        questions.append(Among(proposition.column, _BOOLEAN_WORDS))
    labels = {folded(each): each for each in values if _LOOKS_LIKE_A_LABEL.search(each)}
    first_label = len(questions)
    questions += [Among(proposition.column, (each,)) for each in [*labels.values()][:_MOST_LABELS]]

    def conclude(answers: Sequence[Counts]) -> Judgment:
        counts = answers[0]
        if is_in_use(counts):
            # The listed words are in use, so the other cells are no codes for them.
            counts = counts._replace(failed=counts.failed + counts.doubtful, doubtful=0)
        ruling = ruling_on(counts, "hold a value that is not listed")
        is_respelled = is_yes_or_no and not answers[1].failed
        if proposition.is_implied and not few_fail(counts, 0.5):
            return doubted(ruling, "the list may explain only some of the values")
        if not all(map(is_in_use, answers[first_label:])):
            return doubted(ruling, "a listed name may be stored in another form")
        if is_in_use(counts) or (is_literal and not is_respelled):
            return ruling
        return doubted(ruling, "the words may stand for values that are stored in another form")

    return RowTest(questions, conclude)


def none_of(proposition: said.NoneOf) -> RowTest:
    """The state may be stored under another word, so finding none is weak support."""
    column, states = proposition.column, proposition.values
    alike = (*states, *(form for state in states for form in _other_forms(state.lower())))

    def ruling_from(counts: Counts) -> Judgment:
        found = counts._replace(failed=counts.tested - counts.failed - counts.doubtful, doubtful=0)
        ruling = ruling_on(found, f"hold such a value in {quoted(column)}")
        return ruling._replace(confidence=ruling.confidence * (1 if found.failed else 0.6))

    def conclude(answers: Sequence[Counts]) -> Judgment:
        exact, loose = map(ruling_from, answers)
        is_found = exact.result == "contradicted"
        return exact if is_found else doubted(loose, "it is stored as a like word")

    return RowTest([Among(column, states), Among(column, alike)], conclude)


def _other_forms(state: str) -> list[str]:
    """Such as `void` for "voided", and `canceled` for "cancelled"."""
    stem = state.removesuffix("ed")
    return [stem, f"{stem}e", f"{stem}ed", f"{stem}led", f"{stem.removesuffix('l')}ed"]


def contains_only(proposition: said.ContainsOnly) -> RowTest:
    words, columns = proposition.words, proposition.columns
    lists = [words, *((word,) for word in words)]

    def conclude(answers: Sequence[Counts]) -> Judgment:
        rulings = []
        for position, column in enumerate(columns):
            counts, *by_word = answers[position * len(lists) : (position + 1) * len(lists)]
            if is_in_use(counts):
                others = counts._replace(failed=counts.failed + counts.doubtful, doubtful=0)
                ruling = ruling_on(others, f"hold another value in {quoted(column)}")
                is_literal = 2 * sum(map(is_in_use, by_word)) > len(words)
                rulings.append(
                    ruling if is_literal else doubted(ruling, "a word is no stored value")
                )
        if rulings:
            return min(rulings, key=lambda each: each.result != "supported")
        most = max(answers, key=lambda each: each.tested)
        return unsettled(
            f"none of {rows_in(most)} holds the word as a value. "
            "Name the stored values, or say what the word means under `words`"
        )

    return RowTest([Among(column, each) for column in columns for each in lists], conclude)


def boolean(name: str, schema: TableSchema, quote: str) -> Judgment | RowTest:
    column = schema.column(name)
    if column and column.family == "text" and _IN_DIGITS.search(quote):
        return simple_test(Among(name, ("0", "1")), "hold neither 0 nor 1")
    if column and column.family == "text" and _IN_WORDS.search(quote):
        return _boolean_in_words(name)
    if column and column.family == "boolean":
        declared = supported("the schema says that it is a boolean")
        return _as_declared(declared, schema, Among(name, _BOOLEAN_WORDS), _NO_BOOLEAN)
    if column and column.family in ("date", "timestamp"):
        return contradicted(f"the schema says that it is a {column.family}")

    def conclude(answers: Sequence[Counts]) -> Judgment:
        counts, repeats, coded = answers
        ruling = ruling_on(counts, _NO_BOOLEAN)
        is_flag = repeats.tested - repeats.failed <= len((True, False))
        may_be_coded = is_flag and not (is_in_use(counts) and coded.failed)
        return doubted(ruling, "there are at most two values") if may_be_coded else ruling

    return RowTest(
        [Among(name, _BOOLEAN_WORDS), Distinct((name,)), Among(name, _FLAG_CODES)], conclude
    )


def _boolean_in_words(name: str) -> RowTest:
    """`Among` takes `Y` and `1` for true, so only their length tells the words from them."""

    def conclude(answers: Sequence[Counts]) -> Judgment:
        ruling, spelling = ruling_on(answers[0], _NO_BOOLEAN), answers[1]
        if ruling.result != "supported" or not spelling.failed:
            return ruling
        return doubted(ruling_on(spelling, "spell it another way"), _LOOSELY)

    return RowTest([Among(name, _BOOLEAN_WORDS), Sized(name, len("true"), len("false"))], conclude)


def has_type(proposition: said.HasType, schema: TableSchema) -> Judgment | RowTest:
    """A value may be stored in a wider type than it needs, as a number is in text."""
    name, claimed = proposition.column, proposition.family
    if claimed == "boolean":
        return boolean(name, schema, proposition.quote)
    actual = column.family if (column := schema.column(name)) else "other"
    declared = f"the schema says that it is {_FAMILY_NAMES.get(actual, f'a {actual}')}"
    if (actual, claimed) == ("other", "text"):
        return unsettled("the schema gives no type that can be compared")
    is_time, is_named = claimed in ("date", "timestamp"), _names_the_type(proposition.quote)
    match actual, claimed:
        case ("integer", "integer" | "number") | ("number", "number"):
            question = Shaped(name, "integer" if claimed == "integer" else "number")
            return _as_declared(supported(declared), schema, question, _NO_NUMBER[claimed])
        case _ if actual == claimed or (actual, claimed) == ("timestamp", "date"):
            return supported(declared, 1.0 if actual == claimed else 0.7)
        case (
            ("date", "timestamp")
            | ("boolean", "integer" | "number")
            | ("date" | "timestamp", "text")
        ):
            return unsettled(declared)
        case "integer" | "number", _ if is_time:
            return unsettled(f"{declared}, which may stand for a time")
        case "text", _ if is_named or _MAY_NAME_THE_TYPE.search(proposition.quote):
            # Some engines have no type for times, and keep them as text.
            return contradicted(declared) if is_named and not is_time else unsettled(declared)
        case "text" | "other", _ if is_time:
            return simple_test(Shaped(name, "time"), "hold no date")
        case "text" | "other" | "number", "integer" | "number":
            question = Shaped(name, "integer" if claimed == "integer" else "number")
            return simple_test(question, _NO_NUMBER[claimed])
    return contradicted(declared)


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


def is_in_use(counts: Counts) -> bool:
    return counts.tested > counts.failed + counts.doubtful
