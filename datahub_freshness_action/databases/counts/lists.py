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
    numerals = {each.strip() for each in values if as_number(each.strip()) is not None}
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
    """For a listed word: a number, or its first letters."""
    if any(len(each) <= _LONGEST_CODE or as_number(each) is not None for each in values):
        return NEVER
    starts = {folded(each)[:n] for each in values for n in range(1, _LONGEST_CODE + 1)}
    literals = ", ".join(map(cell.literal, sorted(starts)))
    return f"({cell.number} IS NOT NULL OR lower({cell.text}) IN ({literals}))"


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
