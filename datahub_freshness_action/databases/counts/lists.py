"""SQL for whether a cell holds one of some listed values."""

from ctypes import c_float
from decimal import Decimal

from datahub_freshness_action.databases.counts.cells import HUGE, NEVER, Cell
from datahub_freshness_action.databases.counts.questions import (
    FALSE_WORDS,
    TRUE_WORDS,
    as_number,
    folded,
)

_LONGEST_CODE = 3


def holds(cell: Cell, values: tuple[str, ...]) -> str:
    """True or false for every cell that has a value."""
    words = set(map(folded, values))
    for same in (TRUE_WORDS, FALSE_WORDS):
        if same[1] in words or (cell.family == "boolean" and not words.isdisjoint(same)):
            words.update(same)
    numerals = _numerals(values)
    numbers = {f"{as_number(each):f}" for each in numerals} | (words & {"0", "1"})
    # Folding would drop a minus sign.
    words -= {folded(each) for each in numerals if each.startswith("-")}
    tests = []
    if cell.family == "text" and not numerals:
        # Most cells are spelled as the question is, and need no folding.
        tests.append(cell.is_exactly(cell.untrimmed, map(cell.literal, values)))
    if numbers:
        tests.append(_equals_one_of(cell, numbers))
    if words and not cell.is_number:
        plain = f"replace(replace({cell.lower(cell.text)}, '_', ' '), '-', ' ')"
        spellings = (each for word in sorted(words) for each in cell.spellings(word))
        tests.append(cell.is_exactly(plain, spellings))
    return f"({' OR '.join(tests) or NEVER})"


def may_be_a_code(cell: Cell, values: tuple[str, ...]) -> str:
    """A number or a few first letters for a listed word, or an `Enum`'s word for its number."""
    if "Enum" in cell.type_name and _numerals(values):
        return f"({cell.number} IS NULL)"
    if _numerals(values) or any(len(each) <= _LONGEST_CODE for each in values):
        return NEVER
    starts = {folded(each)[:n] for each in values for n in range(1, _LONGEST_CODE + 1)}
    literals = ", ".join(map(cell.literal, sorted(starts)))
    return f"({cell.number} IS NOT NULL OR lower({cell.text}) IN ({literals}))"


def is_respelled(cell: Cell, values: tuple[str, ...]) -> str:
    """Text that is a number and is not written as a listed one, such as `01` for `1`."""
    if cell.family != "text" or not (numerals := _numerals(values)):
        return NEVER
    as_listed = ", ".join(map(cell.literal, sorted(numerals)))
    is_other = f"NOT ({cell.is_no_text}) AND {cell.text} NOT IN ({as_listed})"
    return f"{is_other} AND {cell.number} IS NOT NULL"


def _numerals(values: tuple[str, ...]) -> set[str]:
    return {each.strip() for each in values if as_number(each.strip()) is not None}


def _equals_one_of(cell: Cell, numbers: set[str]) -> str:
    inexact = [n for n in map(Decimal, sorted(numbers)) if cell.fractions or n != int(n)]
    is_float = cell.fractions in ("double", "single")
    widened = {_widened(n) for n in inexact if is_float and n != int(n)}
    equal = [f"{cell.number} IN ({', '.join(sorted(numbers | widened))})"]
    equal += map(cell.is_around, inexact)
    return f"(({' OR '.join(equal)}) AND {cell.number} IS NOT NULL)"


def _widened(number: Decimal) -> str:
    """What a float of eight bytes holds, if the number was one of four on its way there."""
    return repr(c_float(float(number)).value) if abs(number) < Decimal(HUGE) else HUGE
