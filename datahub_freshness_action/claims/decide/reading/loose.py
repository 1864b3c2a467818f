"""Finds a rule in the middle of words that no phrasing knows, as in "a course is worth 10 or 20".

Those words may change what the rule is about. So such a reading is never sure: the rows can support
it, and a counterexample only holds the text.
"""

from datahub_freshness_action.claims.decide.propositions import (
    ColumnExists,
    ContainsOnly,
    HasFormat,
    HasType,
    InRange,
    IsBoolean,
    OneOf,
    Proposition,
    Unread,
)
from datahub_freshness_action.claims.decide.reading.cues import CONDITION, HEDGE
from datahub_freshness_action.claims.decide.reading.grammar import Said
from datahub_freshness_action.claims.decide.reading.marks import ASIDE, NAME, any_word, pattern
from datahub_freshness_action.claims.decide.reading.matching import RuleMatcher
from datahub_freshness_action.claims.decide.reading.names import (
    TableNames,
    is_marked,
    looks_like_table,
)
from datahub_freshness_action.claims.decide.reading.topics import Topic

_REACH = 160
_WORD = pattern(rf"{ASIDE}|(?<![\w.'$€£-])(?:{NAME}|[\d$€£~\[-])")
_ENDS_THE_SEARCH = any_word(
    r"not|no|never|neither|nor|without|than|had|will|may|can|ran|includ\w{1,3}|like|unlike|means"
    r"|whether|where|some|many|few|several|defaults?|averages?|mean|median|thresholds?|targets?|old"
    r"|legacy|upstream|downstream|source|exclud\w{1,3}|use[sd]?|see|to get|grows|filter|divide"
    r"|multiply|feeds|powers"
    r"|myth|tempting|intend|proposal|nothing|nobody|none|nowhere|far from|half|wants?|anything"
    r"|anyone"
    r"|(?:was|were)(?! \w{2,20}(?:ed|ade) (?:in|between|during)\b)"
)
_HAS_LITERAL = pattern(r"[`\"\d]|\w{1,30}_|(?-i:[A-Z]{1,8}\b)|one of |values |either ")
_LEADS_A_LIST = pattern(r"\b(?:is|are|be|as|to|of|in|into|via|through|by|for|from) $")
_SPELLS_IT_OUT = pattern(r"\bas an? |\bcolumn\b|\btype\b|valid|bool|true|\b[01]\b")


def read_loosely(
    text: str, start: int, end: int, topic: Topic, rules: RuleMatcher, names: TableNames
) -> tuple[int, Said] | None:
    """The first rule that starts between the two places, and where it starts."""
    for word in _WORD.finditer(text, start, min(end, start + _REACH)):
        place = word.start()
        # What stands in brackets is read by itself.
        if word[0].startswith("("):
            continue
        if said := _at(text, place, topic, rules, is_first=place == start):
            return place, said
        if any(cue.match(text, place) for cue in (_ENDS_THE_SEARCH, HEDGE, CONDITION)):
            return None
        if is_marked(word[0]) and (column := names.column(word[0])):
            if names.subject.column not in (None, column):
                return None
            topic = Topic((column,))
        elif is_marked(word[0]) and looks_like_table(word[0]) and not names.is_table(word[0]):
            return None
    return None


def _at(text: str, place: int, topic: Topic, rules: RuleMatcher, *, is_first: bool) -> Said | None:
    said = rules.match(text, place, topic, has_verb=not is_first, is_loose=True)
    if not said or not said.propositions:
        return None
    words = text[max(place - 6, 0) : said.end]
    is_list = any(isinstance(each, OneOf) for each in said.propositions)
    lead = _LEADS_A_LIST.search(text, max(place - 9, 0), place) or text.startswith("as ", place)
    is_led = " or " in words and lead
    if is_list and not (is_led or _HAS_LITERAL.match(text, place)):
        return None
    return said if all(_is_concrete(each, words) for each in said.propositions) else None


def _is_concrete(found: Proposition, words: str) -> bool:
    """Ordinary prose is full of words such as "positive", "a number" and "this or that"."""
    match found:
        case OneOf(values=values):
            are_words = all(" " not in each or each.istitle() for each in values)
            return are_words and len(values) > (1 if " or " in words or "/" in words else 2)
        case InRange():
            return None not in (found.low, found.high)
        case HasType() | IsBoolean() | HasFormat(format="email" | "url"):
            return bool(_SPELLS_IT_OUT.search(words))
    return not isinstance(found, Unread | ColumnExists | ContainsOnly)
