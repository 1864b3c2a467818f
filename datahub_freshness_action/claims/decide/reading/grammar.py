"""What a rule is: a pattern, and the propositions that a match of it gives."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from datahub_freshness_action.claims.decide.propositions import Proposition
from datahub_freshness_action.claims.decide.reading.marks import pattern
from datahub_freshness_action.claims.decide.reading.names import TableNames


class Tail(Enum):
    """What may follow a match in the same clause."""

    NOTHING = auto()
    """Further words could limit it, as in "positive for charges"."""
    PROSE = auto()
    """Anything but a condition, as in "three-letter code of the currency"."""
    ANYTHING = auto()


@dataclass(frozen=True)
class Setting:
    """What a rule knows apart from its match."""

    names: TableNames
    meanings: Mapping[str, Sequence[Proposition]]
    """What each of the configured words says, by the word in lower case."""
    column: str = ""
    """The column that the clause is about. It is empty for the table."""
    has_verb: bool = False
    """Whether a subject or a verb came before the match, so that it is no mere label."""
    is_loose: bool = False
    """Whether the reading will be unsure, so that more words may follow a figure or a name."""


class Said(NamedTuple):
    """Propositions are made with no quote. It is filled in when the sentence has been read."""

    propositions: Sequence[Proposition]
    end: int | None = None
    """Where the rule stopped, if it read past its match."""
    tail: Tail | None = None
    start: int = 0
    """Where the words that it accounts for begin. The matcher fills it in."""


Reader = Callable[[re.Match[str], Setting], Said | list[Proposition] | None]


_R = TypeVar("_R", bound=Reader)


class Phrasing(NamedTuple):
    pattern: re.Pattern[str]
    reader: Reader
    tail: Tail


class Grammar:
    """The rules for one kind of proposition, in the order in which they were added."""

    def __init__(self) -> None:
        self.of_column: list[Phrasing] = []
        self.of_table: list[Phrasing] = []

    def about_column(self, source: str, tail: Tail = Tail.NOTHING) -> Callable[[_R], _R]:
        return _adding_to(self.of_column, source, tail)

    def about_table(self, source: str, tail: Tail = Tail.NOTHING) -> Callable[[_R], _R]:
        return _adding_to(self.of_table, source, tail)


def _adding_to(rules: list[Phrasing], source: str, tail: Tail) -> Callable[[_R], _R]:
    def add(reader: _R) -> _R:
        whole_words = pattern(rf"(?:{source})(?:(?<![\w])|(?![\w']|-\w))")
        rules.append(Phrasing(whole_words, reader, tail))
        return reader

    return add
