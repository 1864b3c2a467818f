"""Turns of phrase that state something about the rows, whatever the subject of their sentence."""

from itertools import pairwise

from datahub_freshness_action.claims.decide.reading.conditions import COMMON_STATES
from datahub_freshness_action.claims.decide.reading.cues import OPEN_LIST
from datahub_freshness_action.claims.decide.reading.marks import (
    COUNT,
    NAME,
    QUOTED,
    WORD,
    YEAR,
    any_word,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import (
    TableNames,
    holds_states,
    holds_times,
    is_marked,
    looks_like_column,
)

_IN_DOUBT = any_word(
    r"may|can be(?! relied)|had|will|formerly|until|includ\w{1,3}(?! only)|like|but|excluded from"
    r"|upstream|downstream|source|dashboards?|reports?|legacy|old(?= \w)|removed|renamed|do not"
    r"|not (?:an? |the |one |limited|only|every|all)\w{0,20}"
)
_OF_KEYS = pattern(
    r"\b(?:is the key of th|relied on as an? (?:\w{1,12} )?key|(?:one|many)-to-one (?:with|to) "
    r"|(?:child|subset) of (?:`|\w{1,64}\.\w)|all \w{1,12} resolve|level of detail is|cardinality"
    r"|in which (?:every|each|no) \S{1,60} (?:is (?:unique|distinct|null)|repeats))"
)
_OF_VALUES = pattern(
    r"\b(?:without one$|^(?:every|each) \w{1,30} is \w{2,20}ed with one$"
    r"|for everyone$|rfc ?\d|numerals|unsigned$|tops? out at|^yes or no$"
    r"|(?:string|text|integer|number|date), not an? |iso-? ?8601|well-formed"
    r"|^(?:an? )?(?:positive )?multiple of \d|^must be (?:\w{1,30}, ){2}"
    rf"|between {COUNT} and {COUNT}, excluding {COUNT}$|range of {COUNT} to {COUNT}$"
    rf"|{COUNT} \(\w{{1,30}}\) (?:to|through) {COUNT} \("
    rf"|{COUNT}(?: \w{{1,12}})? or (?:more|less|above|below)(?:$| in every )"
    r"|at the (?:low|high) end"
    r"|(?:mm|dd|yyyy)[/-]?(?:mm|dd)|(?:this|the) value is unique|whole numbers"
    r"|are the only (?:options|values)$|matching `\^"
    rf"|(?:belongs to|falls under) (?:\S{{1,30}}, ){{2}})"
)
_ALL_IN_PERIOD = pattern(
    rf"(?:every|each|all|the whole) [^,;]{{1,60}} (?:in|between|during) [\w ]{{0,30}}{YEAR}$"
)
_IS_FILLED = any_word(r"null|empty|blank|missing|populated|filled|required|set|has|have|come with")
_IN_STATE = pattern(rf"\b(?:{COMMON_STATES})\b|\bstatus\b.{{0,8}}{QUOTED}|{QUOTED} status\b")
_COMMON_STATE = any_word(COMMON_STATES)
_OF_SOME = any_word(r"for|when|whenever|while|once|with|only|always|unless")
_THREE_WORDS = pattern(r"(?:^|: |-> |\bset )[\w+-]{1,30}+(?:(?:, | / |\|)[\w+-]{1,30}+){2,40}+$")
_OF_EXTENT = pattern(
    rf"^(?:\w{{3,9}} )?{YEAR} \w{{2,20}}(?: \w{{2,20}})?$|\bper [\w ]{{1,40}} (?:in|for) {YEAR}$"
    rf"|\b(?:{COMMON_STATES}) ones are (?:filtered|left) out"
    rf"|\b(?:begins|starts|ends|originated|first \w{{2,20}} was|month of)\b[^;]{{0,30}} {YEAR}"
    r"|\b(?:dozens|hundreds|thousands|millions|billions) of (?:rows|records)\b"
    r"|\b(?:more|less) than \w{1,8} (?:minute|hour|day|week)s? old\b"
    r"|\b(?:pipeline runs|new (?:data|rows)) (?:once|twice|every|each|\w{3,6}ly)\b"
    r"|\b(?:feeds this (?:table|model)|(?:slice|extract) of `|rolls `)"
    r"|\b(?:status (?:=|is always)|every other status|one \w{1,30} per row$)"
)
_OF_ALL_ROWS = pattern(
    rf"(?:{COUNT} |just the (?:{COMMON_STATES}) |there is no (?=\w{{1,30}} without ))({WORD})"
    r"(?:$| are | without )"
)
_NAME = pattern(NAME)


def has_sign_of_rule(text: str, names: TableNames, *, is_of_column: bool) -> bool:
    if _IN_DOUBT.search(text) or OPEN_LIST.search(text.replace("more than", "")):
        return False
    if _OF_KEYS.search(text):
        return True
    if is_of_column:
        is_list = holds_states(names.subject.column or "") and _THREE_WORDS.search(text)
        is_dated = holds_times(names.subject.column or "") and _ALL_IN_PERIOD.match(text)
        is_stated = is_list or is_dated or _OF_VALUES.search(text)
        return bool(is_stated) or _is_null_by_state(text, names)
    rows = _OF_ALL_ROWS.match(text)
    is_of_rows = bool(rows and names.is_listed(rows[1]))
    return is_of_rows or bool(_OF_EXTENT.search(text)) or _lists_unknown_column(text, names)


def _is_null_by_state(text: str, names: TableNames) -> bool:
    """As in "empty while the order is `placed`"."""
    has_flag = any(names.column(f"is {state}") for state in _COMMON_STATE.findall(text))
    if not (names.statuses or has_flag) or names.subject.column in names.statuses:
        return False
    return all(cue.search(text) for cue in (_IS_FILLED, _IN_STATE, _OF_SOME))


def _lists_unknown_column(text: str, names: TableNames) -> bool:
    """A name that is spelt as a column's, and stands in one list with a real column."""
    words = [each for each in _NAME.finditer(text) if is_marked(each[0]) or names.column(each[0])]
    return any(
        text[one.end() : other.start()] in (", ", " and ", ", and ", " and the ")
        and names.column(one[0])
        and not names.column(other[0])
        and looks_like_column(other[0])
        for one, other in pairwise(words)
    )
