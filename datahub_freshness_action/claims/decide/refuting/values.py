"""Tests of what a column holds: nulls, ranges, formats and lists of values."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from datahub_freshness_action.claims.decide import propositions as said
from datahub_freshness_action.claims.decide.refuting.counting import (
    LOOSELY,
    doubted,
    few_fail,
    is_in_use,
    rows_in,
    ruling_on,
)
from datahub_freshness_action.claims.decide.refuting.evidence import (
    Judgment,
    RowTest,
    TableSchema,
    unsettled,
)
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.databases.counts.questions import (
    BOOLEAN_WORDS,
    AllRows,
    Among,
    Between,
    Counts,
    Filled,
    Question,
    Shaped,
    Sized,
    Where,
    as_number,
    folded,
)

_SPELLS_OUT_VALUES = re.compile(r"[`'\"‘“]|\b(one of|values?)\b", re.IGNORECASE)  # noqa: RUF001
_SAYS_HOW_STORED = re.compile(
    r"(?i:\b(stored as|coded( as)?|holds))( an?)? \W?[A-Z]\b|['`\"][A-Z]['`\"]"
)
_LOOKS_STORED = re.compile(r"[A-Z]{2}|[_\d]")
# As people write a value, such as "Google Ads", "L1-L8" or "other", where a table may hold a code.
_LOOKS_LIKE_A_LABEL = re.compile(r"^[A-Z][a-z]| |\d-[A-Z]{0,3}\d|^other$")
_MOST_LABELS = 12
_STARTS_AT = re.compile(r"\b(?:start|begin)(?:s|n?ing)? (?:at|from) ([01])\b", re.IGNORECASE)
_LIMITS = re.compile(
    r"\b(must|always|never|cannot|allowed|valid|clamped|clipped|capped|at most|at least"
    r"|strictly|guaranteed|constrained)\b",
    re.IGNORECASE,
)
_NEVER_EMPTY = re.compile(
    r"\b(never|not|non|no)[ -]?(be )?(null,? (or|nor) )?(an? )?(empty|blank)(,? (or|nor) null)?",
    re.IGNORECASE,
)
_EMPTY = re.compile(r"empty", re.IGNORECASE)
_OF_EVERY_ROW = re.compile(r"\b(only|all|every|exclusively)\b", re.IGNORECASE)
_NULL = re.compile(r"null", re.IGNORECASE)
_COUNTS_DIGITS = re.compile(
    r"(\d|\b(two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen))[ -]digit",
    re.IGNORECASE,
)
_FEW = 0.1
# Values fall in a range by chance far more often than they have a format.
_FEW_IN_A_RANGE = 0.01


def nulls(proposition: said.NotNull | said.IsNull, schema: TableSchema) -> RowTest:
    must_be_null, when = isinstance(proposition, said.IsNull), proposition.when
    questions: list[Question] = [Filled(proposition.column, when and Where(*when), must_be_null)]
    column = schema.column(proposition.column)
    may_be_a_collection = column and column.family == "other" and _EMPTY.search(proposition.quote)
    if when and when.is_negated:
        # "Unless it is finalized" would take in every row, if no cell holds that word.
        questions += [Among(when.column, (each,)) for each in when.values]

    def conclude(answers: Sequence[Counts]) -> Judgment:
        if when and not answers[0].tested:
            return unsettled("no row meets the condition")
        counts = _with_blanks(answers[0], proposition)
        fault = "are null or blank" if counts.failed > answers[0].failed else "are null"
        fault = "hold a value" if must_be_null else fault
        ruling = ruling_on(counts, f"that meet the condition {fault}" if when else fault)
        if may_be_a_collection and ruling.result == (
            "contradicted" if must_be_null else "supported"
        ):
            return unsettled(f"{ruling.evidence}, but its type may be empty without being null")
        if all(map(is_in_use, answers[1:])):
            return ruling
        return doubted(ruling, "a word in the condition is no stored value")

    return RowTest(questions, conclude)


def _with_blanks(counts: Counts, proposition: said.NotNull | said.IsNull) -> Counts:
    """Blank text breaks "never empty", keeps "never null", and leaves "always filled" open."""
    rest, denials = _NEVER_EMPTY.subn("", proposition.quote)
    if isinstance(proposition, said.IsNull) or bool(denials) == bool(_NULL.search(rest)):
        return counts
    if proposition.minds_blanks and not denials:
        return counts
    return counts._replace(failed=counts.failed + (counts.doubtful if denials else 0), doubtful=0)


def in_range(proposition: said.InRange, schema: TableSchema) -> RowTest:
    name, ends = proposition.column, (proposition.excludes_low, proposition.excludes_high)
    has_fractions = (column := schema.column(name)) and column.has_fractions
    stated = Between(name, proposition.low, proposition.high, *ends)
    may_be_rounded = column and column.family == "number" and not _LIMITS.search(proposition.quote)
    unrounded = _before_rounding(stated) if may_be_rounded else stated
    past_start = Between(name, proposition.low, None, excludes_low=True)
    starts = [int(each) for each in _STARTS_AT.findall(proposition.quote)]
    has_start = proposition.starts_at_low or proposition.low in starts
    questions = [stated]
    if unrounded != stated:
        questions.append(unrounded)
    if has_start:
        questions.append(past_start)

    def conclude(answers: Sequence[Counts]) -> Judgment:
        counts = dict(zip(questions, answers, strict=True))
        ruling = ruling_on(counts[stated], "lie outside the range")
        if proposition.is_implied and not few_fail(counts[stated], _FEW_IN_A_RANGE):
            return doubted(ruling, LOOSELY)
        if ruling.result == "supported" and has_start and not counts[past_start].failed:
            return unsettled(f"{ruling.evidence}, but none holds the number that it starts at")
        if not counts[unrounded].failed:
            return doubted(ruling, "its ends may be rounded")
        may_be_cents = proposition.is_money and not has_fractions
        return doubted(ruling, "the column may hold cents") if may_be_cents else ruling

    return RowTest(questions, conclude)


def _before_rounding(stated: Between) -> Between:
    """ "132.1 to 193.0" may be what was seen of 132.08 and 193.04."""
    low, high = stated.low, stated.high
    ends = [end for end in (low, high) if end is not None]
    # Round numbers such as "0 to 100", and a whole number that stands alone, are chosen limits.
    are_round = all(len(end.normalize().as_tuple().digits) == 1 for end in ends)
    is_lone = len(ends) == 1 and ends[0].as_tuple().exponent == 0
    if are_round or is_lone or stated.excludes_low or stated.excludes_high:
        return stated
    # An end of 0 stays, since nobody rounds a negative number to it.
    return replace(stated, low=low and low - _margin(low), high=high and high + _margin(high))


def _margin(end: Decimal) -> Decimal:
    """Half a unit of the last digit that was written."""
    return Decimal("0.5").scaleb(int(end.as_tuple().exponent))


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
        return ruling if is_meant else doubted(ruling, LOOSELY)

    return RowTest([question], conclude)


def one_of(proposition: said.OneOf, schema: TableSchema) -> RowTest:
    values = proposition.values
    column = schema.column(proposition.column)
    # On a column of numbers, "USD or EUR" names its units.
    is_numeric = column and column.family in ("integer", "number")
    may_be_stored = [each for each in values if not (is_numeric and each.isalpha())]
    is_literal = bool(_SPELLS_OUT_VALUES.search(proposition.quote))
    is_literal |= any(map(_LOOKS_STORED.search, may_be_stored))
    is_yes_or_no = all(folded(each) in BOOLEAN_WORDS for each in values)
    # A client may show a boolean as `t` or `Y`, but it shows text and numbers as they are.
    is_as_stored = column and column.family != "boolean"
    if is_as_stored and _SAYS_HOW_STORED.search(proposition.quote):
        is_yes_or_no, is_literal = False, True
    has_numbers = any(as_number(each) is not None for each in values)
    questions = [Among(proposition.column, values, minds_digits=has_numbers)]
    if is_yes_or_no:
        questions.append(Among(proposition.column, BOOLEAN_WORDS))
    labels = {folded(each): each for each in values if _LOOKS_LIKE_A_LABEL.search(each)}
    first_label = len(questions)
    questions += [Among(proposition.column, (each,)) for each in [*labels.values()][:_MOST_LABELS]]

    def conclude(answers: Sequence[Counts]) -> Judgment:
        counts = answers[0]
        if is_in_use(counts) and not (has_numbers or (column and column.family == "number")):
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
    questions: list[Question] = [Among(column, each) for column in columns for each in lists]
    questions += [AllRows()] if _OF_EVERY_ROW.search(proposition.quote) else []

    def conclude(answers: Sequence[Counts]) -> Judgment:
        rulings = []
        for position, column in enumerate(columns):
            counts, *by_word = answers[position * len(lists) : (position + 1) * len(lists)]
            if is_in_use(counts):
                others = counts._replace(failed=counts.failed + counts.doubtful, doubtful=0)
                ruling = ruling_on(others, f"hold another value in {quoted(column)}")
                unknown = answers[-1].tested - counts.tested if AllRows() in questions else 0
                if ruling.result == "supported" and unknown:
                    ruling = unsettled(f"{ruling.evidence}, but {unknown:,} more have none")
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

    return RowTest(questions, conclude)
