"""Values that a text names outside its rules, as 255 in "From 0 to 100. Mains power sends 255."

If one of them breaks a rule and the column holds it, the text has made an exception.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from datahub_freshness_action.claims.decide.propositions import (
    CoversDates,
    HasFormat,
    HasLength,
    HasType,
    InRange,
    IsBoolean,
    OneOf,
    Proposition,
    References,
)
from datahub_freshness_action.claims.decide.reading.marks import (
    NUMBER,
    QUOTED,
    bare,
    changed_by_tidying,
    number,
    pattern,
    tidy,
)
from datahub_freshness_action.claims.decide.reading.names import TableNames
from datahub_freshness_action.claims.decide.reading.parsed import ParsedSentence

_MOST_VALUES, _MOST_WORDS = 40, 100
_JARGON = ("A", "I", "ID", "PK", "FK", "ISO", "NULL", "PII", "URL", "UTC", "UUID")
_DAY = pattern(r"\d{4}-\d\d-\d\d")
_YEAR = pattern(r"\d{4}")
_LENGTH = pattern(r"[1-9][\d,]{0,23}")
_WORD = pattern(r"(?<![\w-])(?:[^\W\d][\w-]{1,40}+|\d{1,8}+[^\W\d]\w{0,40}+)")
_NUMBER = pattern(NUMBER)
_VALUE = pattern(
    rf"{QUOTED}|(?<![\w.-])(?:{_DAY.pattern}|{NUMBER}|n/a|(?-i:[A-Z][A-Z\d_]{{0,30}})"
    r"|zero|unknown|unspecified|other|none)(?:(?![\w-])|(?=T\d))"
)


def with_exceptions(
    found: Sequence[Proposition], text: str, parsed: Sequence[ParsedSentence], names: TableNames
) -> Iterator[Proposition]:
    as_typed, text = changed_by_tidying(text), tidy(text)
    given = [*_outside_rules(_VALUE, text, parsed), *_of_unsure_rules(found)]
    given = [each for each in given if not ("_" in each and names.column(each))]
    values = [_plain(each) for each in given if each not in _JARGON]
    words = [*dict.fromkeys(map(str.lower, _outside_rules(_WORD, text, parsed)))]
    for rule in found:
        is_rivalled = _is_rivalled(rule, values, _unsure_bounds(found, rule))
        if is_rivalled or (isinstance(rule, OneOf) and len(words) > _MOST_WORDS):
            yield replace(rule, is_sure=False)
        elif isinstance(rule, OneOf):
            # A state may be named by any word at all, and "ID" may be Indonesia.
            yield _excepting(rule, [*map(_plain, given), *as_typed], words)
        else:
            yield _excepting(rule, values, [])


def _outside_rules(
    token: re.Pattern[str], text: str, parsed: Sequence[ParsedSentence]
) -> list[str]:
    """In the words that no rule read, and in the sections that were skipped."""
    skipped = Counter(token.findall(text))
    skipped -= Counter(each for sentence in parsed for each in token.findall(sentence.text))
    rest = (stretch for sentence in parsed for stretch in sentence.rest)
    return [*dict.fromkeys([*(each for s in rest for each in token.findall(s)), *skipped])]


def _of_unsure_rules(found: Iterable[Proposition]) -> Iterator[str]:
    """What was taken for a list, as in "mains power sends 254 or 255", may be exceptions."""
    for rule in found:
        if isinstance(rule, OneOf) and not rule.is_sure:
            yield from rule.values


def _unsure_bounds(found: Iterable[Proposition], rule: Proposition) -> list[str]:
    """Those given for the rule's column, as 300 is in "spares go up to 300"."""
    column = getattr(rule, "column", None)
    ranges = (r for r in found if isinstance(r, InRange) and not r.is_sure and r.column == column)
    return [f"{bound:f}" for each in ranges for bound in (each.low, each.high) if bound is not None]


def _plain(value: str) -> str:
    return "0" if bare(value).lower() == "zero" else bare(value)


def _excepting(rule: Proposition, named: Sequence[str], words: Sequence[str]) -> Proposition:
    breaking = [each for each in named if may_break(each, rule)]
    if len(breaking) > _MOST_VALUES:
        return replace(rule, is_sure=False)
    breaking += [f"{number(each):f}" for each in breaking if _is_formatted(each)]
    breaking += [each for each in words if may_break(each, rule)]
    return replace(rule, exceptions=tuple(dict.fromkeys([*rule.exceptions, *breaking])))


def _is_rivalled(rule: Proposition, named: Sequence[str], bounds: Sequence[str]) -> bool:
    """Whether the text names a bound, a day, a year or a length that the rule does not allow."""
    match rule:
        case InRange():
            return any(may_break(each, rule) for each in bounds)
        case CoversDates():
            first, last = str(rule.first or date.min), str(rule.last or date.max)
            times = (each for each in named if _DAY.fullmatch(each) or _YEAR.fullmatch(each))
            return any(not first[: len(each)] <= each <= last[: len(each)] for each in times)
        case HasLength(shortest=shortest, longest=longest):
            lengths = map(number, filter(_LENGTH.fullmatch, [*named, *bounds]))
            return any(not (shortest or 0) <= each <= (longest or each) for each in lengths)
    return False


def _is_formatted(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value)) and not value.isdecimal()


def may_break(value: str, rule: Proposition) -> bool:
    match rule:
        case OneOf(values=values):
            return value.lower() not in map(str.lower, values)
        case InRange(low=low, high=high) if _NUMBER.fullmatch(value):
            given = number(value)
            is_low = low is not None and (given < low or (given == low and rule.excludes_low))
            return is_low or (
                high is not None and (given > high or (given == high and rule.excludes_high))
            )
        case HasLength(shortest=shortest, longest=longest):
            return not (shortest or 0) <= len(value) <= (longest or len(value))
        case HasFormat(format="upper_case"):
            return value != value.upper()
        case HasFormat(format="lower_case"):
            return value != value.lower()
        case IsBoolean():
            return value.lower() not in ("0", "1", "true", "false", "y", "n", "t", "f")
        case HasType(family="integer" | "number"):
            return not value.isdecimal()
    return isinstance(rule, HasFormat | References)
