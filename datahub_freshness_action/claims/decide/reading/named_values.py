"""Values that a text names outside its rules, as 255 in "From 0 to 100. Mains power sends 255."

If one of them breaks a rule and the column holds it, the text has made an exception.
"""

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
    number,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import TableNames

_MOST_VALUES, _MOST_WORDS = 40, 100
_JARGON = ("A", "I", "ID", "PK", "FK", "ISO", "NULL", "PII", "URL", "UTC", "UUID")
_DAY = pattern(r"\d{4}-\d\d-\d\d")
_WORD = pattern(r"(?<![\w-])[^\W\d][\w-]{2,40}+")
_NUMBER = pattern(NUMBER)
_VALUE = pattern(
    rf"{QUOTED}|(?<![\w.-])(?:{_DAY.pattern}|{NUMBER}|n/a|(?-i:[A-Z][A-Z\d_]{{0,30}})"
    r"|zero|unknown|unspecified|other|none)(?![\w-])"
)


def with_exceptions(
    found: Iterable[Proposition], rest: Sequence[str], unseen: Counter[str], names: TableNames
) -> Iterator[Proposition]:
    """`rest` is what no rule read, and `unseen` the values in sections that were skipped."""
    named = [v for v in values_in(rest) + unseen if not ("_" in v and names.column(v))]
    words = [*dict.fromkeys(w.lower() for each in rest for w in _WORD.findall(each))]
    for rule in found:
        if isinstance(rule, CoversDates):
            yield replace(rule, is_sure=False) if _names_another_day(named, rule) else rule
        elif isinstance(rule, OneOf):
            # A state may be named by any word at all, and "ID" may be Indonesia.
            yield _excepting(rule, named, words[:_MOST_WORDS])
        else:
            yield _excepting(rule, [each for each in named if each not in _JARGON], [])


def values_in(stretches: Iterable[str]) -> Counter[str]:
    found = (bare(each) for stretch in stretches for each in _VALUE.findall(stretch))
    return Counter("0" if each.lower() == "zero" else each for each in found)


def _excepting(rule: Proposition, named: Sequence[str], words: Sequence[str]) -> Proposition:
    breaking = [each for each in named if may_break(each, rule)]
    if len(breaking) > _MOST_VALUES:
        return replace(rule, is_sure=False)
    plain = [f"{number(each):f}" if _is_formatted(each) else each for each in breaking]
    return replace(rule, exceptions=(*plain, *(w for w in words if may_break(w, rule))))


def _names_another_day(named: Sequence[str], rule: CoversDates) -> bool:
    first, last = str(rule.first or date.min), str(rule.last or date.max)
    return any(_DAY.fullmatch(each) and not first <= each <= last for each in named)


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
