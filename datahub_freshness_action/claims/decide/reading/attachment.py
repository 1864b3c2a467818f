"""Decides how surely a rule with no subject of its own is about the column or the table.

Such a rule attaches to the words before it. In "Determines the dose (0, 25 or 100)" they end on
another noun, and no list could hold every way of naming one. So the test is the reverse: the rule
is sure only if those words are known to name nothing else.
"""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from datahub_freshness_action.claims.decide.propositions import (
    HasFormat,
    HasLength,
    HasType,
    InRange,
    IsBoolean,
    OneOf,
    Proposition,
    Unread,
)
from datahub_freshness_action.claims.decide.reading import prose
from datahub_freshness_action.claims.decide.reading.cues import FIRM
from datahub_freshness_action.claims.decide.reading.marks import any_word, pattern
from datahub_freshness_action.claims.decide.reading.matching import VERB
from datahub_freshness_action.claims.decide.reading.names import TableNames, holds_states
from datahub_freshness_action.claims.decide.reading.topics import Topic

_BRINGS_A_NOUN = any_word(
    r"of|on|at|to|with|per|for|by|as|from|into|over|across|behind|plus|times|and|not"
    r"|(?<=\w )(?:the|an?)|in(?! \w{2,20}$)"
)
# What a column is held against, goes into or is made of may have a rule that most values fit.
_HAS_OWN_RANGE = any_word(
    r"against|relative to|compared|normal|rated|(?:basis|input|denominator|numerator) (?:for|to)"
    r"|combinations? of|boundaries|(?:cut|break)[ -]?points"
)
# A count or a grain after these is that of a larger table, or of a part of this one.
_OTHER_ROWS = pattern(
    r"(?:an? )?(?:\w{2,12} )?(?:sample|subset|slice) of the|includ"
    r"|source |current .{0,40}(?<!s)$"
)
_OF_A_PART = pattern(r"(?:it )?(?:contain(?:s|ing)|includes|with) an? ")
_HAS_A_THING = pattern(r"has an? (?!value|range|length|format)")
_OF_THE_WHOLE = pattern(
    r"(?:as|coded|stored|expressed|formatted|always|never|on a) |in (?:\S{1,20} ){1,2}format\b"
)


def doubted(found: Proposition) -> Proposition:
    """An unread rule can only hold its text, and an unsure one might not."""
    return found if isinstance(found, Unread) else replace(found, is_sure=False)


def if_borne_out(found: Proposition) -> Proposition:
    is_of_values = isinstance(found, HasFormat | HasLength | HasType | InRange | IsBoolean | OneOf)
    return replace(found, may_be_of_another=True) if is_of_values else found


class _Doubt(IntEnum):
    NONE = 0
    OF_LISTS = 1
    """The words only define the column, but a list after them may still be one of units."""
    OF_VALUES = 2
    """They name another noun too. Its values may be meant, but hardly its nulls or its keys."""
    OF_ALL = 3


@dataclass(frozen=True)
class Attachment:
    """What the words of a sentence so far mean for a rule that follows them."""

    defines: bool = False
    """Whether it is the sentence that says what its topic is."""
    doubt: _Doubt = _Doubt.NONE
    is_aside: bool = False
    """Words in brackets are no part of a definition, and may pick out rows."""

    def applied(self, found: Proposition) -> Proposition:
        if self.doubt is _Doubt.OF_ALL:
            return doubted(found)
        is_list = self.doubt is _Doubt.OF_LISTS and isinstance(found, OneOf)
        return if_borne_out(found) if is_list or self.doubt is _Doubt.OF_VALUES else found

    def after(self, words: str, topic: Topic, names: TableNames) -> "Attachment":
        """Past words that no rule read."""
        words = words.strip()
        is_own = topic.columns and prose.says_only_what_it_is(words, topic)
        if not words or (is_own and not _HAS_A_THING.match(words)):
            return self
        if not topic.columns:
            is_named = words.count(" ") < 3 and prose.names_the_table(words, names)
            is_whole = (self.defines or is_named) and not _OTHER_ROWS.match(words)
            return self if is_whole else self._at_least(_Doubt.OF_ALL)
        if not self.defines or _HAS_OWN_RANGE.search(words):
            return self._at_least(_Doubt.OF_ALL)
        return self._at_least(_Doubt.OF_VALUES if _BRINGS_A_NOUN.search(words) else _Doubt.OF_LISTS)

    def in_brackets(self, topic: Topic) -> "Attachment":
        """In "`salary` (USD or EUR)", the list is of units, though it follows the column's name."""
        are_states = all(map(holds_states, topic.columns))
        return self if are_states else self._at_least(_Doubt.OF_LISTS)

    def at_cue(
        self, head: str, cue: re.Match[str], topic: Topic, names: TableNames
    ) -> "Attachment":
        """For a rule inside a clause, as after "with" in "reference with a 7-digit number"."""
        if self.defines and _OF_THE_WHOLE.match(cue.string, cue.end()):
            return self
        past = self.after(head, topic, names)
        is_part = _OF_A_PART.match(cue.string, cue.start() + 1)
        return past._at_least(_Doubt.OF_VALUES) if is_part else past

    def at_clause(
        self, text: str, start: int, link: str, before: str, *, has_subject: bool
    ) -> "Attachment":
        """A subject or a verb of its own frees a clause from the unread one `before` it."""
        # After "used on reefers, where" and "won bids have a price, so", only those rows are meant.
        is_there = text.endswith(", where ", 0, start) or (link == ", so" and not self.defines)
        is_there |= link == ":" and has_subject and not self.defines
        # "Which" means the last noun, whatever kind of rule follows.
        is_there |= text.startswith("which ", start)
        is_limited = self.is_limited_by(before) or (is_there and self.doubt > _Doubt.OF_LISTS)
        if is_limited or _HAS_OWN_RANGE.match(text, start):
            return self._at_least(_Doubt.OF_ALL)
        if _OF_A_PART.match(text, start) or link.endswith("with"):
            return self._at_least(_Doubt.OF_VALUES)
        has_verb = VERB.match(text, start) or FIRM.match(text, start)
        is_joined = has_verb and link.endswith(("and", "but", "so"))
        if has_subject or is_joined:
            return Attachment(self.defines)
        if self.defines and self.doubt is _Doubt.OF_ALL:
            return self
        if self.defines and _OF_THE_WHOLE.match(text, start):
            return Attachment(defines=True)
        return replace(self, doubt=min(self.doubt, _Doubt.OF_VALUES)) if has_verb else self

    def is_limited_by(self, clause: str) -> bool:
        """Whether an unread clause picks out some rows, for the rest of its sentence."""
        is_about_some = (self.is_aside or not self.defines) and prose.is_about_some_rows(clause)
        return is_about_some or prose.is_for_some_rows(clause)

    def _at_least(self, doubt: _Doubt) -> "Attachment":
        return replace(self, doubt=max(self.doubt, doubt))
