"""Finds the columns and tables that a sentence means."""

import re
from itertools import chain

from datahub_freshness_action.claims.decide.propositions import Subject
from datahub_freshness_action.claims.decide.reading.marks import NAME, bare, is_quoted, pattern


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LAYERS = _set("stg staging dim fct fact raw src int base mart tbl vw table v1 v2 v3")
_ROWS = _set("row record entry object line")
_KEYS = ("id", "key", "pk", "sk", "uuid", "number", "no", "code")
_STATES = _set(
    "status state type kind category method tier level stage channel segment priority plan role "
    "mode reason class phase source currency brand region severity outcome result interval gender "
    "department grade group size sex frequency quality platform"
)
_COLUMN_ENDINGS = _STATES | _set(
    "id key at on date time timestamp amount count code name flag number total price value rate "
    "pct percent score email url usd cent quantity qty address delay duration weight cost fee "
    "balance discount tax age"
)
_TIMES = _set("date day at on time timestamp ts dt created")
_VERSIONED = _set("history snapshot log scd version audit hist archive")
_OF_A_VERSION = ("valid from", "effective from", "is current", "fivetran start", "fivetran active")
_PERIODS = _set("hourly daily weekly monthly quarterly yearly annual")
_SYNONYMS = {"identifier": "id", "qty": "quantity", "num": "number", "amt": "amount"}
_NAME = pattern(NAME)
_WORD_BREAK = re.compile(r"[\W_]|(?<=[a-z])(?=[A-Z][a-z]|ID)")
_ENDING = re.compile(r"'s|(?<=[A-Z]{2})s\b")

Stems = tuple[str, ...]


def singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "tuses", "xes", "ches", "shes")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s") or word


def stems(phrase: str) -> Stems:
    """`Order IDs`, `order's identifier` and `order_id` all have the same."""
    parts = _WORD_BREAK.split(_ENDING.sub("", bare(phrase)))
    words = (singular(part.lower()) for part in parts if part)
    return tuple(_SYNONYMS.get(word, word) for word in words)


def is_marked(name: str) -> bool:
    """Whether it is written as a name in code, and not as a plain word."""
    return " " not in name and (name.startswith("`") or "_" in name or "." in name)


def holds_states(column: str) -> bool:
    return not _STATES.isdisjoint(stems(column)[-1:])


def holds_times(column: str) -> bool:
    return not _TIMES.isdisjoint(stems(column))


def looks_like_column(name: str) -> bool:
    words = stems(name)
    if len(words) < 2 or words[0] in _LAYERS or looks_like_table(name):
        return False
    return words[0] in ("is", "ha", "total", "number") or words[-1] in _COLUMN_ENDINGS


def looks_like_table(name: str) -> bool:
    text = bare(name).lower()
    return "." in text or singular(text) != text or not _LAYERS.isdisjoint(stems(name)[:1])


class TableNames:
    """The names of one table and its columns."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._table = subject.table.lower()
        self._spelt = {column.lower(): column for column in subject.columns}
        # In the description of `address` or of `address.zip`, "city" is `address.city`.
        described = (subject.column or "").lower()
        self._starts = (f"{described}.", described[: described.rfind(".") + 1], "")
        self._stemmed = {stems(column): column for column in subject.columns}
        own = stems(subject.table.rpartition("__")[2])
        self.noun = tuple(word for word in own if word not in _LAYERS) or own
        self.states = tuple(column for column in subject.columns if holds_states(column))
        self.statuses = tuple(c for c in self.states if stems(c)[-1] in ("status", "state"))
        self.days = tuple(
            column for words, column in self._stemmed.items() if words[-1:] in (("date",), ("day",))
        )
        self._row_nouns = [self.noun, *[self.noun[-1:]] * self._is_last_word_enough()]
        # Such a table has several rows for each thing, whatever its key is called.
        self.keeps_versions = not _VERSIONED.isdisjoint(self.noun) or any(
            " ".join(words[-2:]) in _OF_A_VERSION for words in self._stemmed
        )

    def _is_last_word_enough(self) -> bool:
        """A row of `support_tickets` is a ticket, but a row of `user_roles` is no role.

        Nor is a row of `daily_users` a user.
        """
        *before, last = self.noun or ("",)
        keys = {word: [self._stemmed.get((word, end)) for end in _KEYS] for word in self.noun}
        if not before or (last,) in self._stemmed or not _PERIODS.isdisjoint(before):
            return False
        is_first = self.subject.columns[:1] and self.subject.columns[0] in keys[last]
        is_a_pair = any(any(keys[word]) for word in before)
        return not any(keys[last]) or bool(is_first and not is_a_pair)

    def column(self, phrase: str) -> str | None:
        """A name in code must be spelt right. Plain words may differ in number and spacing."""
        spelt = bare(phrase).lower()
        nearest = (f"{start}{spelt}" for start in self._starts)
        exact = next(filter(None, map(self._spelt.get, nearest)), None)
        exact = exact or self._spelt.get(spelt.removeprefix(f"{self._table}."))
        if exact or is_marked(phrase):
            return exact
        words, own = stems(phrase), self.subject.column
        # In the description of `crm_id`, "the id" is not the table's own.
        if own and words == stems(own)[-1:] and words not in self._stemmed and words[0] in _KEYS:
            return own
        choices = [words, self.noun + words]
        if words[: len(self.noun)] == self.noun:
            choices.append(words[len(self.noun) :])
        if words[-1:] == ("number",):
            choices.append((*words[:-1], "no"))
        if words[-1:] in (("addres",), ("address",), ("value",), ("code",), ("number",)):
            choices.append(words[:-1])
        return next((self._stemmed[each] for each in choices if each in self._stemmed), None)

    def column_or_own(self, phrase: str) -> str | None:
        """In the description of `interest_rate`, "rate" and "value" mean that column."""
        own = self.subject.column
        is_own = own and stems(phrase) in (stems(own)[-1:], ("value",))
        return self.column(phrase) or (own if is_own and not is_marked(phrase) else None)

    def marked_in(self, text: str) -> set[str]:
        """The columns that the text names as in code."""
        return set(filter(None, map(self.column, filter(is_marked, _NAME.findall(text)))))

    def is_table(self, name: str) -> bool:
        return bare(name).lower().rpartition(".")[2] == self._table

    def is_own(self, phrase: str) -> bool:
        """Whether the phrase names what one row of this table is."""
        words = stems(phrase)
        *before, last = words or ("",)
        return words in self._row_nouns or (last in _ROWS and set(before) <= set(self.noun))

    def may_be_parent(self, phrase: str) -> bool:
        """A row of `order_line_taxes` is part of an order line. One of `order_line_data` is one."""
        words = stems(phrase)
        is_start = 0 < len(words) < len(self.noun) and words == self.noun[: len(words)]
        return is_start and self.noun[-1] != "item"

    def is_nearly_own(self, phrase: str) -> bool:
        """`orders` for `customer_orders`, and `customer orders` for `orders`."""
        words = stems(phrase)
        return self.is_own(phrase) or (bool(words) and words[-1:] == self.noun[-1:])

    def is_listed(self, phrase: str) -> bool:
        """Whether the rows may be called this, as `employees` where `employee_id` comes first."""
        first = self.subject.columns[:1]
        return self.is_nearly_own(phrase) or (
            not self.own_key() and (self.key_of(phrase),) == first
        )

    def own_key(self) -> str | None:
        named = [(*noun, ending) for noun in self._row_nouns for ending in _KEYS]
        choices = [named[0], ("id",), *named]
        return next((self._stemmed[each] for each in choices if each in self._stemmed), None)

    def key_of(self, phrase: str) -> str | None:
        """The column that tells one such thing from another: `customer_id` for `customer`."""
        if is_quoted(phrase) or is_marked(phrase):
            return self.column(phrase)
        words = stems(phrase)
        if words == self.noun:
            return self.own_key() or self._stemmed.get(words)
        if words[-1:] in (("day",), ("date",)) and len(self.days) == 1:
            return self.column(phrase) or self.days[0]
        keys = (self._stemmed.get((*words, ending)) for ending in _KEYS)
        others = (self._stemmed.get((*words, ending)) for ending in ("hash", "start"))
        return next(filter(None, chain(keys, [self.column(phrase)], others)), None)
