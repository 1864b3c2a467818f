"""Values that a text names outside its rules, as 255 in "From 0 to 100. Mains power sends 255."

If one of them breaks a rule and the column holds it, the text has made an exception.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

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

_MOST = 40
_JARGON = ("A", "I", "ID", "PK", "FK", "ISO", "NULL", "PII", "URL", "UTC", "UUID")
_DAY = pattern(r"\d{4}-\d\d-\d\d")
_NUMBER = pattern(NUMBER)
_VALUE = pattern(
    rf"{QUOTED}|(?<![\w.-])(?:{_DAY.pattern}|{NUMBER}|n/a|(?-i:[A-Z][A-Z\d_]{{0,30}})"
    r"|zero|unknown|unspecified|other|none)(?![\w-])"
)


def values_in(stretches: Iterable[str]) -> Counter[str]:
    found = (bare(each) for stretch in stretches for each in _VALUE.findall(stretch))
    return Counter("0" if each.lower() == "zero" else each for each in found)


def with_exceptions(rule: Proposition, named: Sequence[str]) -> Proposition:
    if isinstance(rule, CoversDates):
        first, last = str(rule.first or ""), str(rule.last or "~")
        is_outside = any(_DAY.fullmatch(each) and not first <= each <= last for each in named)
        return replace(rule, is_sure=False) if is_outside else rule
    # In a list of values, "ID" may be Indonesia.
    is_list = isinstance(rule, OneOf)
    breaking = [v for v in named if may_break(v, rule) and (is_list or v not in _JARGON)]
    if len(breaking) > _MOST:
        return replace(rule, is_sure=False)
    plain = (f"{number(each):f}" if _is_formatted(each) else each for each in breaking)
    return replace(rule, exceptions=tuple(plain))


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
