"""Compiles questions to SQL. Every name and every literal is quoted by the engine."""

import re
from collections.abc import Iterable
from ctypes import c_float
from datetime import date, timedelta
from decimal import Decimal
from functools import reduce
from string import ascii_lowercase, digits
from typing import NamedTuple

from datahub_freshness_action.databases.counts.questions import (
    FALSE_WORDS,
    MASK_SIGNS,
    TRUE_WORDS,
    Among,
    Between,
    Distinct,
    Filled,
    OnDays,
    Shaped,
    Sized,
    Where,
    as_number,
    family_of,
    folded,
)
from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.schema import Column, Kind

NEVER = "1 = 0"
_HEX, _DIGIT = "[0-9a-f]", "[0-9]"
_DAY = f"{_DIGIT * 4}-[01]{_DIGIT}-[0-3]{_DIGIT}"
_ISO_DAY = f"{_DAY}*"
_UUID = "-".join(_HEX * length for length in (8, 4, 4, 4, 12))
_LONGEST_NUMBER = 60
_LONGEST_CODE = 3
_STARTS_OF_JSON = "{[\t\r\n"
_SEPARATORS = " ()+,./-"
# What arithmetic on floats may be off by: always, and as a share in eight and in four bytes.
_LEAST_ERROR, _DOUBLE_ERROR, _SINGLE_ERROR = Decimal("1e-9"), Decimal("1e-14"), Decimal("1e-6")
_HUGE = "1e37"
_PLACEHOLDER_DAYS = (
    "'0000-00-00', '0001-01-01', '1900-01-01', '1970-01-01', '9999-12-31', '-infinity', 'infinity'"
)
_JSON_TYPE = re.compile(r"(nullable\()?jsonb?(_out|\W.*)?", re.IGNORECASE)
# Of no family, but two values are equal only if they are the same.
_KEY_TYPE = re.compile(r"(var)?binary|blob|bytea(out)?|year|time|ipv[46]", re.IGNORECASE)
_NO_SUCH_DAYS = "'02-30', '02-31', '04-31', '06-31', '09-31', '11-31'"


class Incomparable(Exception):
    """The column's type gives the question no meaning."""


class Conditions(NamedTuple):
    tested: str
    """An expression that is null in the rows that are skipped. The others are conditions."""
    failed: str
    doubtful: str = NEVER


class Cell:
    """One column, as each kind of value that it may stand for."""

    def __init__(self, engine: Engine, column: Column, alias: str = "") -> None:
        self._engine, self._functions = engine, engine.functions
        self._column = column
        self._is_untyped = column.kind in (Kind.ANY, Kind.ANY_TIME)
        self.family = "text" if self._is_untyped else family_of(column.type_name)
        # A float of four bytes is read through its text, where 0.1 is still 0.1.
        self.is_number = column.kind is Kind.NUMBER or self.family == "integer"
        is_numeric = family_of(column.type_name) in ("integer", "number")
        self.is_declared_a_number = self._is_untyped and is_numeric
        is_whole = column.type_name.replace(" ", "").endswith(",0)")
        self._has_fractions = family_of(column.type_name) == "number" and not is_whole
        is_exact = any(each in column.type_name.lower() for each in ("decimal", "numeric", "fixed"))
        self._is_float = self._has_fractions and not is_exact
        self._is_single = self.family == "number" and not self.is_number
        self.sql = alias + engine.quote_name(column.name)

    @property
    def text(self) -> str:
        if self.family == "other":
            raise Incomparable
        if self.family == "boolean":
            is_true = f"{self.sql} <> 0" if self._column.type_name == "bit" else self.sql
            return f"CASE WHEN {is_true} THEN '1' WHEN NOT ({is_true}) THEN '0' END"
        return f"trim({self._functions.text.format(self.sql)})"

    @property
    def value(self) -> str:
        """Null for blank text, which is what many loaders store for a missing value."""
        if self.family != "text":
            return self.sql
        return f"CASE WHEN trim({self._stored}) <> '' THEN {self._stored} END"

    @property
    def _stored(self) -> str:
        return self.sql if self._is_untyped else self._functions.text.format(self.sql)

    @property
    def key_type(self) -> str | None:
        """The name of a type that has no family, if its values can be told apart."""
        return self._column.type_name if _KEY_TYPE.fullmatch(self._column.type_name) else None

    @property
    def exact(self) -> str:
        if self.family == "other" and not self.key_type:
            raise Incomparable
        return self._functions.exact.format(self.value) if self.family == "text" else self.sql

    @property
    def number(self) -> str:
        """Null where the cell is no number."""
        if self.is_number:
            return self.sql
        if self.family in ("date", "timestamp"):
            raise Incomparable
        if self.family == "number":
            by_text = self._functions.number.format(self.text)
            return self._functions.single.format(stored=self.sql, by_text=by_text)
        parsed = self._functions.number.format(self._numeral)
        if not self._is_untyped:
            return parsed
        is_stored_so = f"typeof({self.sql}) IN ('integer', 'real')"
        return f"CASE WHEN {is_stored_so} THEN {self.sql} ELSE {parsed} END"

    @property
    def decimal(self) -> str:
        """Of an integer or a text. As a float, a long id would lose its last digits."""
        numeral = self.text if self.is_number else self._numeral
        return self._functions.decimal.format(numeral)

    @property
    def _numeral(self) -> str:
        """It is cast outside this CASE, since some engines evaluate a branch that is not taken."""
        misfits = " OR ".join(map(self.fits, ("*[^0-9.+-]*", "?*[+-]*", "*[.]*[.]*")))
        is_short = f"{self._length} <= {_LONGEST_NUMBER}"
        is_numeral = f"{self.fits('*[0-9]*')} AND {is_short} AND NOT ({misfits})"
        return f"CASE WHEN {is_numeral} THEN {self.text} END"

    @property
    def _length(self) -> str:
        return self._functions.length.format(self.text)

    def start(self, length: int) -> str:
        return self._functions.substring.format(self.text, 1, length)

    def fits(self, glob: str) -> str:
        """On the text in lower case. The glob is ours, and has no literal that needs escaping."""
        if self._functions.patterns == "like":
            glob = glob.replace("*", "%").replace("?", "_")
        elif self._functions.patterns == "regex":
            anchored = f"^{glob}$".removeprefix("^*").removesuffix("*$")
            glob = anchored.replace("?", ".").replace("*", ".*")
        return f"({self._functions.matches.format(f'lower({self.text})', self._literal(glob))})"

    def holds(self, values: tuple[str, ...]) -> str:
        """True or false for every cell that has a value."""
        words = set(map(folded, values))
        for same in (TRUE_WORDS, FALSE_WORDS):
            if same[1] in words or (self.family == "boolean" and not words.isdisjoint(same)):
                words.update(same)
        numerals = {each.strip() for each in values if as_number(each.strip()) is not None}
        numbers = {f"{as_number(each):f}" for each in numerals} | (words & {"0", "1"})
        # Folding would drop a minus sign.
        words -= {folded(each) for each in numerals if each.startswith("-")}
        tests = []
        if self.family == "text" and not numerals:
            # Most cells are spelled as the question is, and need no folding.
            tests.append(self._is_exactly(self._stored, map(self._literal, values)))
        if numbers:
            inexact = [
                n for n in map(Decimal, sorted(numbers)) if self._has_fractions or n != int(n)
            ]
            widened = {_widened(n) for n in inexact if self._is_float and n != int(n)}
            equal = [f"{self.number} IN ({', '.join(sorted(numbers | widened))})"]
            equal += map(self._is_around, inexact)
            tests.append(f"(({' OR '.join(equal)}) AND {self.number} IS NOT NULL)")
        if words and not self.is_number:
            plain = f"replace(replace({self._lower(self.text)}, '_', ' '), '-', ' ')"
            spellings = (each for word in sorted(words) for each in self._spellings(word))
            tests.append(self._is_exactly(plain, spellings))
        return f"({' OR '.join(tests) or NEVER})"

    def _is_exactly(self, text: str, others: Iterable[str]) -> str:
        """A collation may take `é` for `e`, and any emoji for another."""
        exact = self._functions.exact.format
        return f"{exact(text)} IN ({', '.join(map(exact, others))})"

    def _lower(self, text: str) -> str:
        return self._functions.recased.format("lower", text)

    def conditions(self, question: Among | Between | Sized | Shaped | OnDays) -> Conditions:
        if self._is_untyped and "blob" in self._column.type_name.lower():
            raise Incomparable
        tested, failed, doubtful = self._conditions(question)
        if not self._has_fractions:
            return Conditions(tested, failed, doubtful)
        # Loaders store NaN for a missing value.
        failed = failed if failed == NEVER else f"{failed} AND NOT {self._is_nan}"
        return Conditions(tested, failed, f"({doubtful}) OR {self._is_nan}")

    @property
    def _is_nan(self) -> str:
        """No engine puts it below a number, which spares most rows the turning into text."""
        number = self.sql if self._is_untyped else self.number
        return f"(NOT ({number} <= {_HUGE}) AND lower({self.text}) IN ('nan', '-nan'))"

    def _conditions(self, question: Among | Between | Sized | Shaped | OnDays) -> Conditions:
        match question:
            case Among():
                return self._among(question)
            case Between():
                return self._between(question)
            case Sized():
                return self._sized(question)
            case Shaped():
                return self._shaped(question)
        return self._on_days(question)

    def _among(self, question: Among) -> Conditions:
        if self.family in ("date", "timestamp"):
            raise Incomparable
        is_other = f"NOT {self.holds(question.values)}"
        if any(
            len(each) <= _LONGEST_CODE or as_number(each) is not None for each in question.values
        ):
            return self._on_values(is_other)
        starts = {folded(v)[:n] for v in question.values for n in range(1, _LONGEST_CODE + 1)}
        literals = ", ".join(map(self._literal, sorted(starts)))
        is_code = f"({self.number} IS NOT NULL OR lower({self.text}) IN ({literals}))"
        return self._on_values(f"{is_other} AND NOT {is_code}", f"{is_other} AND {is_code}")

    def _between(self, question: Between) -> Conditions:
        bounds = [
            ("<=" if question.excludes_low else "<", question.low),
            (">=" if question.excludes_high else ">", question.high),
        ]
        if any(bound is not None and not bound.is_finite() for _, bound in bounds):
            raise Incomparable
        beyond = [f"{self.number} {sign} {bound:f}" for sign, bound in bounds if bound is not None]
        no_number = NEVER if self.is_number else f"{self.number} IS NULL"
        outside = " OR ".join(beyond) or NEVER
        if self._is_untyped and beyond:
            # This spares most rows the work. With `+`, SQLite sorts all text after all numbers.
            is_text = f"+{self.sql} >= ''"
            stored = [
                f"+{self.sql} {sign} {bound:f}" for sign, bound in bounds if bound is not None
            ]
            outside = f"({' OR '.join([*stored, is_text])}) AND ({outside})"
            no_number = f"{is_text} AND {no_number}"
        if self.family == "integer" or not beyond:
            return self._on_values(outside, no_number)
        is_excused = " OR ".join(
            f"({self._is_around(bound, may_be_widened=True)} AND {self.number} <> {bound:f})"
            for _, bound in bounds
            if bound is not None
        )
        return self._on_values(
            f"({outside}) AND NOT ({is_excused})",
            f"({no_number}) OR (({outside}) AND ({is_excused}))",
        )

    def _is_around(self, bound: Decimal, *, may_be_widened: bool = False) -> str:
        """A fraction in a float may have been one of four bytes on its way here."""
        if self.family == "number" and not self._is_float:
            share = Decimal(0)
        elif self._is_single or (may_be_widened and self._is_float and bound != int(bound)):
            share = _SINGLE_ERROR
        else:
            share = _DOUBLE_ERROR
        error = max(_LEAST_ERROR, abs(bound) * share)
        return f"{self.number} BETWEEN {bound - error:f} AND {bound + error:f}"

    def _sized(self, question: Sized) -> Conditions:
        if self.family not in ("text", "integer", "number"):
            raise Incomparable

        def misses(length: str) -> tuple[str, str]:
            short = f"{length} < {question.shortest:d}" if question.shortest else NEVER
            return short, NEVER if question.longest is None else f"{length} > {question.longest:d}"

        short, long = misses(self._length)
        if self.family == "number":
            return self._on_values(NEVER, f"{short} OR {long}")
        # A number has lost its leading zeros, and text may be padded to its length.
        stored = self._functions.length.format(self._functions.text.format(self.sql))
        is_padded = "1 = 1" if self.family == "integer" else f"{stored} > {self._length}"
        if self._is_untyped:
            is_padded += f" OR typeof({self.sql}) <> 'text'"
        excuses = [f"{short} AND ({is_padded})"]
        if self._is_untyped:
            excuses.append(f"typeof({self.sql}) = 'real' AND {self.fits('*[.]*')}")
        if question.may_count_digits:
            joined = reduce("replace({}, '{}', '')".format, _SEPARATORS, self.text)
            excuses.append(f"NOT ({' OR '.join(misses(self._functions.length.format(joined)))})")
        is_other, is_excused = f"({short} OR {long})", f"({' OR '.join(excuses)})"
        return self._on_values(f"{is_other} AND NOT {is_excused}", f"{is_other} AND {is_excused}")

    def _shaped(self, question: Shaped) -> Conditions:
        type_name = self._column.type_name
        if question.shape == "json" and _JSON_TYPE.fullmatch(type_name) and not question.prefix:
            return Conditions(self.sql, NEVER)
        if self.family in ("date", "timestamp"):
            if question.shape in ("iso_date", "time") and not (question.prefix or question.suffix):
                return Conditions(self.sql, NEVER, self._is_unset)
            raise Incomparable
        if question.shape in ("integer", "number"):
            passes, may_pass = self._numeric_shape(is_whole=question.shape == "integer")
        elif question.mask:
            passes, may_pass = self._mask(question.mask)
        else:
            passes, may_pass = self._shape(question.shape)
        for affix, is_prefix in ((question.prefix, True), (question.suffix, False)):
            if affix:
                as_written, in_any_case = self._has_affix(affix, is_prefix=is_prefix)
                may_pass = f"(({passes}) OR ({may_pass})) AND {in_any_case}"
                passes = f"({passes}) AND {as_written}"
        doubtful = NEVER if may_pass == NEVER else f"NOT ({passes}) AND ({may_pass})"
        return self._on_values(f"NOT ({passes}) AND NOT ({may_pass})", doubtful)

    def _has_affix(self, affix: str, *, is_prefix: bool) -> tuple[str, str]:
        """As it is written, and in any letter case."""
        size = len(affix)
        start = f"CASE WHEN {self._length} > {size} THEN {self._length} - {size - 1} ELSE 1 END"
        part = self._functions.substring.format(self.text, 1 if is_prefix else start, size)
        in_any_case = f"{self._lower(part)} IN ({', '.join(self._spellings(affix.lower()))})"
        if affix.lower() == affix.upper():
            return in_any_case, in_any_case
        return self._is_exactly(part, [self._literal(affix)]), in_any_case

    def _mask(self, mask: tuple[str, ...]) -> tuple[str, str]:
        """A number has lost its leading zeros, so one that does not fit settles nothing."""
        return self.fits("".join(map(_any_of, mask))), self._is_no_text

    @property
    def _is_no_text(self) -> str:
        if self._is_untyped:
            return f"typeof({self.sql}) <> 'text'"
        return NEVER if self.family == "text" else "1 = 1"

    def _shape(self, shape: str | None) -> tuple[str, str]:
        """The cells that have it, and those that may have it in a form that is not known here."""
        fits = self.fits
        match shape:
            case "uuid":
                may_be_bytes = "FixedString(16)" in self._column.type_name
                may_pass = "1 = 1" if may_be_bytes else fits(f"?*{_UUID}*")
                return f"{fits(_UUID)} OR {fits(_HEX * 32)}", may_pass
            case "email":
                return f"{fits('?*@?*[.]?*')} AND NOT {fits('* *')}", fits("?*@?*")
            case "url":
                return fits(
                    "[a-z]*://?*"
                ), f"({fits('?*[.][a-z][a-z]*')} AND NOT {fits('*[@ ]*')}) OR {fits('/*')}"
            case "digits":
                return f"NOT {fits('*[^0-9]*')}", fits("*[.]*") if self._has_fractions else NEVER
            case "grouped_digits":
                is_grouped = f"{fits('*[0-9]*')} AND NOT {fits('*[^0-9 ()+,./-]*')}"
                return f"NOT {fits('*[^0-9]*')}", is_grouped
            case "upper_case" | "lower_case":
                exact = self._functions.exact.format
                # `ß` has no capital in common use.
                text = f"replace({self.text}, {self._literal('ß')}, '')"
                recased = self._functions.recased.format(shape[:5], text)
                return f"{exact(text)} = {exact(recased)}", NEVER
            case "iso_date":
                has_month = f"NOT {fits('?????1[3-9]*')}"
                is_whole = f"({fits(_DAY)} OR {fits(f'{_DAY}[t ][0-9]*')}) AND {has_month}"
                is_whole += f" AND {self._is_in_the_calendar}"
                return is_whole, f"{fits(_DIGIT * 8)} OR ({fits(_ISO_DAY)} AND {has_month})"
            case "time":
                return fits(_ISO_DAY), fits("*[0-9]*[0-9]*") + f" AND NOT {fits('*@*')}"
            case "json":
                first = self.start(1)
                is_scalar = f"{first} = '\"' OR {self.holds(('true', 'false', 'null'))}"
                last = self._functions.substring.format(self.text, self._length, 1)
                is_closed = (
                    f"({first} = '{{' AND {last} = '}}') OR ({first} = '[' AND {last} = ']')"
                )
                # A line break may stand before the first bracket, or after the last.
                is_open = f"{first} IN ({', '.join(map(self._literal, _STARTS_OF_JSON))})"
                return is_closed, f"{is_open} OR {is_scalar} OR {self.number} IS NOT NULL"
        return "1 = 1", NEVER

    @property
    def _is_in_the_calendar(self) -> str:
        month, day, both = (
            self._functions.substring.format(self.text, *part) for part in ((6, 2), (9, 2), (6, 5))
        )
        return (
            f"{month} <> '00' AND {day} BETWEEN '01' AND '31' AND {both} NOT IN ({_NO_SUCH_DAYS})"
        )

    def _numeric_shape(self, *, is_whole: bool) -> tuple[str, str]:
        passes = f"{self.number} IS NOT NULL"
        if is_whole and self.family != "integer":
            fraction = f"abs({self.number} - {self._functions.whole.format(self.number)})"
            error = _SINGLE_ERROR if self._is_single else _LEAST_ERROR
            passes += f" AND ({fraction} <= {error:f} OR {fraction} BETWEEN {1 - error:f} AND 1)"
        # Such as `1,200`, `1e5` and `$5`.
        is_formatted = f"{self.fits('*[0-9]*')} AND NOT {self.fits('*[a-df-z]*')}"
        return passes, f"{self.number} IS NULL AND {is_formatted}"

    def _on_days(self, question: OnDays) -> Conditions:
        first, last = question.first, question.last
        after = last + timedelta(days=1) if last and last < date.max else None
        bounds = [(sign, day) for sign, day in (("<", first), (">=", after)) if day]
        if self.family in ("date", "timestamp"):
            beyond = [f"{self.sql} {sign} {self._engine.time_literal(day)}" for sign, day in bounds]
            outside = f"({' OR '.join(beyond) or NEVER})"
            is_placeholder = f"{self.start(10)} IN ({_PLACEHOLDER_DAYS})"
            failed, doubtful = (f"{outside} AND {each}{is_placeholder}" for each in ("NOT ", ""))
            return Conditions(self.sql, failed, doubtful)
        beyond = [f"{self.start(10)} {sign} '{day}'" for sign, day in bounds]
        is_iso = self.fits(_ISO_DAY)
        return self._on_values(f"({' OR '.join(beyond) or NEVER}) AND {is_iso}", f"NOT {is_iso}")

    def filled(self, question: Filled, other: "Cell") -> Conditions:
        failed, doubtful = self._not_empty() if question.is_negated else self._empty()
        if (where := question.where) is None:
            return Conditions("*", failed, doubtful)
        applies = other.meets(where)
        doubts = [f"{applies} AND {doubtful}"] if doubtful != NEVER else []
        if question.is_negated and where.is_negated and where.values:
            # "Only set if it is paid" may or may not speak of the rows that have no status.
            doubts.append(f"{other.value} IS NULL AND {failed}")
        tested = f"CASE WHEN {applies} THEN 1 END"
        return Conditions(tested, f"{applies} AND {failed}", " OR ".join(doubts) or NEVER)

    def _empty(self) -> tuple[str, str]:
        blank = f"trim({self._stored}) = ''" if self.family == "text" else self._is_unset
        return f"{self.sql} IS NULL", blank

    def _not_empty(self) -> tuple[str, str]:
        if self.family != "text":
            return f"{self.sql} IS NOT NULL AND NOT ({self._is_unset})", self._is_unset
        return f"{self.text} NOT IN ('', '[]', '{{}}')", f"{self.text} IN ('[]', '{{}}')"

    @property
    def _is_unset(self) -> str:
        is_time = self.family in ("date", "timestamp")
        may_be = is_time and "Nullable" not in self._column.type_name
        return self._functions.is_unset.format(self.sql) if may_be else NEVER

    def meets(self, where: Where) -> str:
        if not where.values:
            return f"{self.value} IS {'' if where.is_negated else 'NOT '}NULL"
        negation = "NOT " if where.is_negated else ""
        return f"{self.value} IS NOT NULL AND {negation}{self.holds(where.values)}"

    def _on_values(self, failed: str, doubtful: str = NEVER) -> Conditions:
        has_value = f"{self.text} <> ''" if self.family == "text" else f"{self.sql} IS NOT NULL"
        conditions = (c if c == NEVER else f"({c}) AND {has_value}" for c in (failed, doubtful))
        return Conditions(self.value, *conditions)

    def _literal(self, text: str) -> str:
        # A driver would end the statement at a NUL, and cannot send half a surrogate pair.
        return self._engine.text_literal(text.replace("\0", " ").encode(errors="replace").decode())

    def _spellings(self, word: str) -> list[str]:
        """Some engines lower only ASCII, so other letters are listed in each case."""
        if word.isascii():
            return [self._literal(word)]
        cases = dict.fromkeys([word, word.upper(), word.title(), word.capitalize()])
        return [self._lower(self._literal(each)) for each in cases]


def _widened(number: Decimal) -> str:
    """What a float of eight bytes holds, if the number was one of four on its way there."""
    return repr(c_float(float(number)).value) if abs(number) < Decimal(_HUGE) else _HUGE


def _any_of(characters: str) -> str:
    """One place in a glob. Only characters that we know are written, and the dash comes last."""
    known = [each for each in digits + ascii_lowercase + MASK_SIGNS if each in characters]
    if not known or set(known) != set(characters):
        raise Incomparable
    # In some engines' regular expressions, `[:` opens a named class.
    is_plain = len(known) == 1 and known[0] not in "_.+"
    return known[0] if is_plain else f"[{''.join(known)}]"


def keys_of(question: Distinct, cells: list[Cell]) -> list[str]:
    cuts = map(dict(question.cuts).get, question.columns)
    return [cell.start(cut) if cut else cell.exact for cell, cut in zip(cells, cuts, strict=True)]


def combined(engine: Engine, cells: list[Cell], keys: list[str]) -> str | None:
    """The keys as one value, which is null if any is. None if the engine has no such value."""
    if len(keys) == 1:
        return keys[0]
    if (pair := engine.functions.pair) is None:
        return None
    return f"CASE WHEN {all_filled(cells)} THEN {reduce(pair.format, keys)} END"


def all_filled(cells: list[Cell]) -> str:
    return " AND ".join(f"{cell.value} IS NOT NULL" for cell in cells)


class JoinKeys(NamedTuple):
    own: str
    other: str
    are_loose: bool = False
    """Texts that are spelled differently may be equal."""


def join_keys(own: Cell, other: Cell) -> JoinKeys:
    """The two columns as values of one type."""
    if own.is_declared_a_number or other.is_declared_a_number:
        # SQLite lets any column hold text, and compares all values.
        return JoinKeys(
            f"coalesce({own.number}, {own.text})", f"coalesce({other.number}, {other.text})"
        )
    if {own.family, other.family} == {"integer", "text"}:
        return JoinKeys(own.decimal, other.decimal)
    if own.is_number or other.is_number:
        return JoinKeys(own.number, other.number)
    is_time = own.family == other.family and own.family in ("date", "timestamp")
    if is_time or (own.key_type and own.key_type == other.key_type):
        return JoinKeys(own.sql, other.sql)
    if own.family != other.family:
        raise Incomparable
    # A day may be written with its midnight, and a UUID without its dashes.
    loose = "replace(replace(lower({}), ' 00:00:00', ''), '-', '')".format
    return JoinKeys(loose(own.text), loose(other.text), are_loose=True)
