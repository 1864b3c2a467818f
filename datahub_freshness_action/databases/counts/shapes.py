"""SQL for whether a cell has a format."""

from string import ascii_lowercase, digits
from typing import NamedTuple

from datahub_freshness_action.databases.counts.cells import (
    ALWAYS,
    LEAST_ERROR,
    NEVER,
    SINGLE_ERROR,
    Cell,
    Incomparable,
)
from datahub_freshness_action.databases.counts.lists import holds
from datahub_freshness_action.databases.counts.questions import MASK_SIGNS, Shaped

_HEX, _DIGIT = "[0-9a-f]", "[0-9]"
_DAY = f"{_DIGIT * 4}-[01]{_DIGIT}-[0-3]{_DIGIT}"
ISO_DAY = f"{_DAY}*"
_UUID = "-".join(_HEX * length for length in (8, 4, 4, 4, 12))
_STARTS_OF_JSON = "{[\t\r\n"
_NO_SUCH_DAYS = "'02-30', '02-31', '04-31', '06-31', '09-31', '11-31'"


class Fit(NamedTuple):
    passes: str
    may_pass: str = NEVER
    """The cells that may have the format in a form that is not known here."""


def fit_of(cell: Cell, question: Shaped) -> Fit:
    if question.shape in ("integer", "number"):
        passes, may_pass = _number(cell, is_whole=question.shape == "integer")
    elif question.mask:
        # A number has lost its leading zeros, so one that does not fit settles nothing.
        passes, may_pass = cell.fits("".join(map(_any_of, question.mask))), cell.is_no_text
    else:
        passes, may_pass = _shape(cell, question.shape)
    for affix, is_prefix in ((question.prefix, True), (question.suffix, False)):
        if affix:
            as_written, in_any_case = _affix(cell, affix, is_prefix=is_prefix)
            may_pass = f"(({passes}) OR ({may_pass})) AND {in_any_case}"
            passes = f"({passes}) AND {as_written}"
    return Fit(passes, may_pass)


def _shape(cell: Cell, shape: str | None) -> Fit:
    fits = cell.fits
    match shape:
        case "uuid":
            may_be_bytes = "FixedString(16)" in cell.type_name
            may_pass = ALWAYS if may_be_bytes else fits(f"?*{_UUID}*")
            return Fit(f"{fits(_UUID)} OR {fits(_HEX * 32)}", may_pass)
        case "email":
            return Fit(f"{fits('?*@?*[.]?*')} AND NOT {fits('* *')}", fits("?*@?*"))
        case "url":
            is_host = f"{fits('?*[.][a-z][a-z]*')} AND NOT {fits('*[@ ]*')}"
            return Fit(fits("[a-z]*://?*"), f"({is_host}) OR {fits('/*')}")
        case "digits":
            return Fit(f"NOT {fits('*[^0-9]*')}", fits("*[.]*") if cell.fractions else NEVER)
        case "grouped_digits":
            is_grouped = f"{fits('*[0-9]*')} AND NOT {fits('*[^0-9 ()+,./-]*')}"
            return Fit(f"NOT {fits('*[^0-9]*')}", is_grouped)
        case "upper_case" | "lower_case":
            exact = cell.functions.exact.format
            # `ß` has no capital in common use.
            text = f"replace({cell.text}, {cell.literal('ß')}, '')"
            return Fit(f"{exact(text)} = {exact(cell.functions.recased.format(shape[:5], text))}")
        case "iso_date":
            return _iso_date(cell)
        case "time":
            return Fit(fits(ISO_DAY), f"{fits('*[0-9]*[0-9]*')} AND NOT {fits('*@*')}")
        case "json":
            return _json(cell)
    return Fit(ALWAYS)


def _iso_date(cell: Cell) -> Fit:
    fits, month, day, both = cell.fits, cell.part(6, 2), cell.part(9, 2), cell.part(6, 5)
    has_month = f"NOT {fits('?????1[3-9]*')}"
    is_whole = f"({fits(_DAY)} OR {fits(f'{_DAY}[t ][0-9]*')}) AND {has_month}"
    exists = f"{month} <> '00' AND {day} BETWEEN '01' AND '31' AND {both} NOT IN ({_NO_SUCH_DAYS})"
    may_pass = f"{fits(_DIGIT * 8)} OR ({fits(ISO_DAY)} AND {has_month})"
    return Fit(f"{is_whole} AND {exists}", may_pass)


def _json(cell: Cell) -> Fit:
    first, last = cell.part(1, 1), cell.part(cell.length, 1)
    is_closed = f"({first} = '{{' AND {last} = '}}') OR ({first} = '[' AND {last} = ']')"
    # A line break may stand before the first bracket, or after the last.
    is_open = f"{first} IN ({', '.join(map(cell.literal, _STARTS_OF_JSON))})"
    is_scalar = f"{first} = '\"' OR {holds(cell, ('true', 'false', 'null'))}"
    return Fit(is_closed, f"{is_open} OR {is_scalar} OR {cell.number} IS NOT NULL")


def _number(cell: Cell, *, is_whole: bool) -> Fit:
    passes = f"{cell.number} IS NOT NULL"
    if is_whole and cell.family != "integer":
        fraction = f"abs({cell.number} - {cell.functions.whole.format(cell.number)})"
        error = SINGLE_ERROR if cell.fractions == "single" else LEAST_ERROR
        passes += f" AND ({fraction} <= {error:f} OR {fraction} BETWEEN {1 - error:f} AND 1)"
    # Such as `1,200`, `1e5` and `$5`.
    is_formatted = f"{cell.fits('*[0-9]*')} AND NOT {cell.fits('*[a-df-z]*')}"
    return Fit(passes, f"{cell.number} IS NULL AND {is_formatted}")


def _affix(cell: Cell, affix: str, *, is_prefix: bool) -> Fit:
    """It passes as it is written, and may pass in any letter case."""
    size = len(affix)
    start = f"CASE WHEN {cell.length} > {size} THEN {cell.length} - {size - 1} ELSE 1 END"
    part = cell.part(1 if is_prefix else start, size)
    in_any_case = f"{cell.lower(part)} IN ({', '.join(cell.spellings(affix.lower()))})"
    if affix.lower() == affix.upper():
        return Fit(in_any_case, in_any_case)
    return Fit(cell.is_exactly(part, [cell.literal(affix)]), in_any_case)


def _any_of(characters: str) -> str:
    """One place in a glob. Only characters that we know are written, and the dash comes last."""
    known = [each for each in digits + ascii_lowercase + MASK_SIGNS if each in characters]
    if not known or set(known) != set(characters):
        raise Incomparable
    # In some engines' regular expressions, `[:` opens a named class.
    is_plain = len(known) == 1 and known[0] not in "_.+"
    return known[0] if is_plain else f"[{''.join(known)}]"
