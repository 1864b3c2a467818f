"""Compiles a question about single rows to the conditions that its rows are counted by."""

import re
from datetime import date, timedelta
from functools import reduce
from typing import NamedTuple

from datahub_freshness_action.databases.counts.cells import ALWAYS, NEVER, Cell, Incomparable
from datahub_freshness_action.databases.counts.lists import holds, is_respelled, may_be_a_code
from datahub_freshness_action.databases.counts.questions import (
    Among,
    Between,
    Filled,
    OnDays,
    Shaped,
    Sized,
    Where,
)
from datahub_freshness_action.databases.counts.shapes import ISO_DAY, fit_of

_SEPARATORS = " ()+,./-"
_PLACEHOLDER_DAYS = (
    "'0000-00-00', '0001-01-01', '1900-01-01', '1970-01-01', '9999-12-31', '-infinity', 'infinity'"
)
_JSON_TYPE = re.compile(r"(nullable\()?jsonb?(_out|\W.*)?", re.IGNORECASE)


class Conditions(NamedTuple):
    tested: str
    """An expression that is null in the rows that are skipped. The others are conditions."""
    failed: str
    doubtful: str = NEVER


def on_values(cell: Cell, question: Among | Between | Sized | Shaped | OnDays) -> Conditions:
    if cell.is_untyped and "blob" in cell.type_name.lower():
        raise Incomparable
    match question:
        case Among():
            tested, failed, doubtful = _among(cell, question)
        case Between():
            tested, failed, doubtful = _between(cell, question)
        case Sized():
            tested, failed, doubtful = _sized(cell, question)
        case Shaped():
            tested, failed, doubtful = _shaped(cell, question)
        case OnDays():
            tested, failed, doubtful = _on_days(cell, question)
    if not cell.fractions:
        return Conditions(tested, failed, doubtful)
    # Loaders store NaN for a missing value.
    failed = failed if failed == NEVER else f"{failed} AND NOT {cell.is_nan}"
    return Conditions(tested, failed, f"({doubtful}) OR {cell.is_nan}")


def on_nulls(cell: Cell, question: Filled, other: Cell) -> Conditions:
    """`other` is the column of the question's `where`."""
    failed, doubtful = _not_empty(cell) if question.is_negated else _empty(cell)
    if (where := question.where) is None:
        return Conditions("*", failed, doubtful)
    applies = _meets(other, where)
    doubts = [f"{applies} AND {doubtful}"] if doubtful != NEVER else []
    if question.is_negated and where.is_negated and where.values:
        # "Only set if it is paid" may or may not speak of the rows that have no status.
        doubts.append(f"{other.value} IS NULL AND {failed}")
    tested = f"CASE WHEN {applies} THEN 1 END"
    return Conditions(tested, f"{applies} AND {failed}", " OR ".join(doubts) or NEVER)


def _empty(cell: Cell) -> tuple[str, str]:
    blank = f"trim({cell.untrimmed}) = ''" if cell.family == "text" else cell.is_unset
    return f"{cell.sql} IS NULL", blank


def _not_empty(cell: Cell) -> tuple[str, str]:
    if cell.family != "text":
        return f"{cell.sql} IS NOT NULL AND NOT ({cell.is_unset})", cell.is_unset
    return f"{cell.text} NOT IN ('', '[]', '{{}}')", f"{cell.text} IN ('[]', '{{}}')"


def _meets(cell: Cell, where: Where) -> str:
    if not where.values:
        return f"{cell.value} IS {'' if where.is_negated else 'NOT '}NULL"
    negation = "NOT " if where.is_negated else ""
    return f"{cell.value} IS NOT NULL AND {negation}{holds(cell, where.values)}"


def _among(cell: Cell, question: Among) -> Conditions:
    if cell.family in ("date", "timestamp"):
        raise Incomparable
    is_listed = holds(cell, question.values)
    tested, failed, doubtful = _excusing(
        cell, f"NOT {is_listed}", may_be_a_code(cell, question.values)
    )
    if question.minds_digits and (respelled := is_respelled(cell, question.values)) != NEVER:
        doubtful = f"({doubtful}) OR ({is_listed} AND {respelled})"
    return Conditions(tested, failed, doubtful)


def _between(cell: Cell, question: Between) -> Conditions:
    ends = [
        ("<=" if question.excludes_low else "<", question.low),
        (">=" if question.excludes_high else ">", question.high),
    ]
    bounds = [(sign, bound) for sign, bound in ends if bound is not None]
    if not all(bound.is_finite() for _, bound in bounds):
        raise Incomparable
    outside = " OR ".join(f"{cell.number} {sign} {bound:f}" for sign, bound in bounds) or NEVER
    no_number = NEVER if cell.is_number else f"{cell.number} IS NULL"
    if cell.is_untyped and bounds:
        # This spares most rows the work. With `+`, SQLite sorts all text after all numbers.
        is_text = f"+{cell.sql} >= ''"
        stored = [f"+{cell.sql} {sign} {bound:f}" for sign, bound in bounds]
        outside = f"({' OR '.join([*stored, is_text])}) AND ({outside})"
        no_number = f"{is_text} AND {no_number}"
    if cell.family == "integer" or not bounds:
        return _if_filled(cell, outside, no_number)
    is_excused = " OR ".join(
        f"({cell.is_around(bound, may_be_widened=True)} AND {cell.number} <> {bound:f})"
        for _, bound in bounds
    )
    return _if_filled(
        cell,
        f"({outside}) AND NOT ({is_excused})",
        f"({no_number}) OR (({outside}) AND ({is_excused}))",
    )


def _sized(cell: Cell, question: Sized) -> Conditions:
    if cell.family not in ("text", "integer", "number"):
        raise Incomparable

    def misses(text: str) -> tuple[str, str]:
        length = cell.functions.length.format(text)
        short = f"{length} < {question.shortest:d}" if question.shortest else NEVER
        return short, NEVER if question.longest is None else f"{length} > {question.longest:d}"

    short, long = misses(cell.text)
    if cell.family == "number":
        return _if_filled(cell, NEVER, f"{short} OR {long}")
    # A number has lost its leading zeros, and text may be padded to its length.
    stored = cell.functions.length.format(cell.functions.text.format(cell.sql))
    is_padded = ALWAYS if cell.family == "integer" else f"{stored} > {cell.length}"
    if cell.is_untyped:
        is_padded += f" OR {cell.is_no_text}"
    excuses = [f"{short} AND ({is_padded})"]
    if cell.is_untyped:
        excuses.append(f"typeof({cell.sql}) = 'real' AND {cell.fits('*[.]*')}")
    if question.may_count_digits:
        joined = reduce("replace({}, '{}', '')".format, _SEPARATORS, cell.text)
        excuses.append(f"NOT ({' OR '.join(misses(joined))})")
    return _excusing(cell, f"({short} OR {long})", f"({' OR '.join(excuses)})")


def _shaped(cell: Cell, question: Shaped) -> Conditions:
    if question.shape == "json" and _JSON_TYPE.fullmatch(cell.type_name) and not question.prefix:
        return Conditions(cell.sql, NEVER)
    if cell.family in ("date", "timestamp"):
        if question.shape in ("iso_date", "time") and not (question.prefix or question.suffix):
            return Conditions(cell.sql, NEVER, cell.is_unset)
        raise Incomparable
    passes, may_pass = fit_of(cell, question)
    doubtful = NEVER if may_pass == NEVER else f"NOT ({passes}) AND ({may_pass})"
    return _if_filled(cell, f"NOT ({passes}) AND NOT ({may_pass})", doubtful)


def _on_days(cell: Cell, question: OnDays) -> Conditions:
    first, last = question.first, question.last
    after = last + timedelta(days=1) if last and last < date.max else None
    bounds = [(sign, day) for sign, day in (("<", first), (">=", after)) if day]
    if cell.family in ("date", "timestamp"):
        beyond = [f"{cell.sql} {sign} {cell.engine.time_literal(day)}" for sign, day in bounds]
        outside = f"({' OR '.join(beyond) or NEVER})"
        is_placeholder = f"{cell.part(1, 10)} IN ({_PLACEHOLDER_DAYS})"
        failed, doubtful = (f"{outside} AND {each}{is_placeholder}" for each in ("NOT ", ""))
        return Conditions(cell.sql, failed, doubtful)
    beyond = [f"{cell.part(1, 10)} {sign} '{day}'" for sign, day in bounds]
    is_iso = cell.fits(ISO_DAY)
    return _if_filled(cell, f"({' OR '.join(beyond) or NEVER}) AND {is_iso}", f"NOT {is_iso}")


def _excusing(cell: Cell, misses: str, is_excused: str) -> Conditions:
    """A miss with an excuse is only doubtful."""
    if is_excused == NEVER:
        return _if_filled(cell, misses)
    return _if_filled(cell, f"{misses} AND NOT {is_excused}", f"{misses} AND {is_excused}")


def _if_filled(cell: Cell, failed: str, doubtful: str = NEVER) -> Conditions:
    has_value = f"{cell.text} <> ''" if cell.family == "text" else f"{cell.sql} IS NOT NULL"
    conditions = (c if c == NEVER else f"({c}) AND {has_value}" for c in (failed, doubtful))
    return Conditions(cell.value, *conditions)
