"""One column in SQL, as each kind of value that it may stand for.

Every name and every literal is quoted by the engine.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from datahub_freshness_action.databases.counts.questions import family_of
from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.schema import Column, Kind

NEVER, ALWAYS = "1 = 0", "1 = 1"
HUGE = "1e37"
# What arithmetic on floats may be off by: always, and as a share in eight and in four bytes.
LEAST_ERROR, _DOUBLE_ERROR, SINGLE_ERROR = Decimal("1e-9"), Decimal("1e-14"), Decimal("1e-6")
_LONGEST_NUMBER = 60
# Of no family, but two values are equal only if they are the same.
_KEY_TYPE = re.compile(r"(var)?binary|blob|bytea(out)?|year|time|ipv[46]", re.IGNORECASE)

Fractions = Literal["exact", "double", "single"]
"""How a type holds the digits after the point: as decimals, or in eight or four bytes."""


class Incomparable(Exception):
    """The column's type gives the question no meaning."""


class Cell:
    def __init__(self, engine: Engine, column: Column, alias: str = "") -> None:
        self.engine, self.functions = engine, engine.functions
        self.sql, self.type_name = alias + engine.quote_name(column.name), column.type_name
        self.is_untyped = column.kind in (Kind.ANY, Kind.ANY_TIME)
        self.family = "text" if self.is_untyped else family_of(column.type_name)
        self.is_number = column.kind is Kind.NUMBER or self.family == "integer"
        """It is compared as it is stored. A float of four bytes is not: 0.1 is 0.1 only as text."""
        self.fractions = _fractions_in(column)

    @property
    def text(self) -> str:
        if self.family == "other":
            raise Incomparable
        if self.family == "boolean":
            is_true = f"{self.sql} <> 0" if self.type_name == "bit" else self.sql
            return f"CASE WHEN {is_true} THEN '1' WHEN NOT ({is_true}) THEN '0' END"
        return f"trim({self.functions.text.format(self.sql)})"

    @property
    def untrimmed(self) -> str:
        return self.sql if self.is_untyped else self.functions.text.format(self.sql)

    @property
    def value(self) -> str:
        """Null for blank text, which is what many loaders store for a missing value."""
        if self.family != "text":
            return self.sql
        return f"CASE WHEN trim({self.untrimmed}) <> '' THEN {self.untrimmed} END"

    @property
    def key_type(self) -> str | None:
        """The name of a type that has no family, if its values can be told apart."""
        return self.type_name if _KEY_TYPE.fullmatch(self.type_name) else None

    @property
    def exact(self) -> str:
        if self.family == "other" and not self.key_type:
            raise Incomparable
        return self.functions.exact.format(self.value) if self.family == "text" else self.sql

    @property
    def number(self) -> str:
        """Null where the cell is no number."""
        if self.is_number:
            return self.sql
        if self.family in ("date", "timestamp"):
            raise Incomparable
        if self.family == "number":
            by_text = self.functions.number.format(self.text)
            return self.functions.single.format(stored=self.sql, by_text=by_text)
        parsed = self.functions.number.format(self._numeral)
        if not self.is_untyped:
            return parsed
        is_stored_so = f"typeof({self.sql}) IN ('integer', 'real')"
        return f"CASE WHEN {is_stored_so} THEN {self.sql} ELSE {parsed} END"

    @property
    def decimal(self) -> str:
        """Of an integer or a text. As a float, a long id would lose its last digits."""
        return self.functions.decimal.format(self.text if self.is_number else self._numeral)

    @property
    def _numeral(self) -> str:
        """It is cast outside this CASE, since some engines evaluate a branch that is not taken."""
        misfits = " OR ".join(map(self.fits, ("*[^0-9.+-]*", "?*[+-]*", "*[.]*[.]*")))
        is_short = f"{self.length} <= {_LONGEST_NUMBER}"
        is_numeral = f"{self.fits('*[0-9]*')} AND {is_short} AND NOT ({misfits})"
        return f"CASE WHEN {is_numeral} THEN {self.text} END"

    @property
    def length(self) -> str:
        return self.functions.length.format(self.text)

    def part(self, start: int | str, length: int) -> str:
        return self.functions.substring.format(self.text, start, length)

    def fits(self, glob: str) -> str:
        """On the text in lower case. The glob is ours, and has no literal that needs escaping."""
        if self.functions.patterns == "like":
            glob = glob.replace("*", "%").replace("?", "_")
        elif self.functions.patterns == "regex":
            anchored = f"^{glob}$".removeprefix("^*").removesuffix("*$")
            glob = anchored.replace("?", ".").replace("*", ".*")
        return f"({self.functions.matches.format(f'lower({self.text})', self.literal(glob))})"

    def is_around(self, bound: Decimal, *, may_be_widened: bool = False) -> str:
        """A fraction in a float may have been one of four bytes on its way here."""
        is_widened = may_be_widened and self.fractions == "double" and bound != int(bound)
        if self.fractions == "single" or is_widened:
            share = SINGLE_ERROR
        elif self.fractions == "double" or self.family != "number":
            share = _DOUBLE_ERROR
        else:
            share = Decimal(0)
        error = max(LEAST_ERROR, abs(bound) * share)
        return f"{self.number} BETWEEN {bound - error:f} AND {bound + error:f}"

    @property
    def is_nan(self) -> str:
        """No engine puts it below a number, which spares most rows the turning into text."""
        number = self.sql if self.is_untyped else self.number
        return f"(NOT ({number} <= {HUGE}) AND lower({self.text}) IN ('nan', '-nan'))"

    @property
    def is_no_text(self) -> str:
        if self.is_untyped:
            return f"typeof({self.sql}) <> 'text'"
        return NEVER if self.family == "text" else ALWAYS

    @property
    def is_unset(self) -> str:
        may_be = self.family in ("date", "timestamp") and "Nullable" not in self.type_name
        return self.functions.is_unset.format(self.sql) if may_be else NEVER

    def is_exactly(self, text: str, others: Iterable[str]) -> str:
        """A collation may take `é` for `e`, and any emoji for another."""
        exact = self.functions.exact.format
        return f"{exact(text)} IN ({', '.join(map(exact, others))})"

    def lower(self, text: str) -> str:
        return self.functions.recased.format("lower", text)

    def literal(self, text: str) -> str:
        # A driver would end the statement at a NUL, and cannot send half a surrogate pair.
        return self.engine.text_literal(text.replace("\0", " ").encode(errors="replace").decode())

    def spellings(self, word: str) -> list[str]:
        """Some engines lower only ASCII, so other letters are listed in each case."""
        if word.isascii():
            return [self.literal(word)]
        cases = dict.fromkeys([word, word.upper(), word.title(), word.capitalize()])
        return [self.lower(self.literal(each)) for each in cases]


def _fractions_in(column: Column) -> Fractions | None:
    name = column.type_name.lower().replace(" ", "")
    if family_of(column.type_name) != "number" or name.endswith(",0)"):
        return None
    if any(each in name for each in ("decimal", "numeric", "fixed")):
        return "exact"
    return "double" if column.kind in (Kind.NUMBER, Kind.ANY, Kind.ANY_TIME) else "single"
