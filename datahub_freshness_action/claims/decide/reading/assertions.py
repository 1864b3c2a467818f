"""Notices that a sentence which no rule could read still asserts something about the rows.

Such a text is held, so a wrong guess here costs a review and never a block. It looks for signs
anywhere in the sentence, where the rules need the whole of a clause.
"""

from datahub_freshness_action.claims.decide.reading.bounds import BOUNDS
from datahub_freshness_action.claims.decide.reading.cues import CONDITION, HEDGE, OPEN_LIST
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
    looks_like_table,
    stems,
)
from datahub_freshness_action.claims.decide.reading.signs import has_sign_of_rule

_LONGEST = 400
_NULL_FOR_SOME = pattern(
    rf"(?:(?:it|this(?: {WORD})?) is )?(?:always )?(?:null|only (?:populated|set)"
    rf"|(?:populated|set) only) for (?:an? |all )?{WORD} (?P<after>{WORD})$"
    rf"|for (?:an? |all )?{WORD} (?P<before>{WORD}), (?:it|this(?: {WORD})?) is (?:always )?null$"
)
_OTHER_CASES = pattern(
    r"for (?:all |any )?other [^,;]{1,80}+, (?:it|this) (?:can be|is one of) [^;]{1,200} or "
)
_NO_STATEMENT = pattern(
    r"(?:(?:always|never|only|please|do not) )?(?:use|filter|join|divide|multiply|convert|share"
    r"|query|check|see|avoid|treat|cast|group|prefer|replace|compare|contact|ask|read|rely|sum"
    r"|apply|exclude|keep|remember|make|run) (?!of\b)"
    r"|(?:for|to|before|after|since|in|unlike|above|below|not|excludes?|was|were|will|feeds|powers"
    r"|average|mean|median|part of|introduced|added|created|backfilled|migrated|deprecated|used"
    r"|some|many|only some|can be|may)\b"
)
_DENIES = any_word(
    r"not (?:\w{2,12} ){0,2}?(?:unique|distinct|every|all|only|one|required|limited)|unique: no"
    r"|(?:may|can) (?!not|never|only|\d)\w{2,12}|was(?! \w{2,20}(?:ed|n) (?:before|after))|had"
    r"|will(?! always| never| be null)|except|until|among|but|otherwise(?= \w)|rather than"
    r"|defaults?|excluded|used (?:to|for)"
)
_SUBJECT = pattern(
    r"((?:(?!(?:that|which|who|when|where|if|whether|how)\b)[\w`.\"'-]{1,80}+ ){1,6}?)"
    r"(?:is|are|has|have|must|only|always|never|contains?|holds?|gets?|needs?|means?|runs?"
    r"|fires|refreshes|publishes|shows|takes|indicates?|reports|applies)\b"
)
_OURS = any_word(
    r"values?|columns?|field|this|it|there|data|table|dataset|nulls?|duplicates?|nothing|nobody"
    r"|none|codes?|ids?|pair|combination|key|we|everyone|earliest|latest|m(?:in|ax)imum|type|flag"
    r"|\w{3,9}est"
)
_EVERY_ROW = pattern(
    rf"\bfor (?:every|all) ({WORD})$|^(?:every|each|all) ({WORD}) (?:(?:has|have) an?"
    rf"|\w{{3,12}} its) "
)
_ALL = pattern(r"(?:all|every|each) ")
_FILLER = pattern(r"the|is|are|always|never|only|must")
_NAME = pattern(NAME)
_FIRM = any_word(
    r"always|never|only|exactly|must|guaranteed|no(?! \w{4,8} than)|none|nothing|nobody|either"
    r"|can not|everyone|the whole \w{2,20}"
    r"|^(?:every|all|each)|(?:every|all|each)(?= (?:values?|rows?|records?)\b)"
)
_LITERAL = pattern(rf"{QUOTED}|(?<![\w-])\d|[@%]|\b(?-i:[A-Z]{{2,8}})\b(?<!\bID)")
_OF_CELLS = any_word(
    r"nulls?|blanks?|empty|missing|populated|filled|present|a value|duplicate[sd]?|repeat(?:s|ed)?"
    r"|an? \w{2,20} (?:status|state)|distinct|different|the same|positive|negative|zero|digits"
    r"|letters|characters"
    r"|numeric|(?:upper|lower) ?case|orphans?|orphaned|(?:one|single) (?:row|record)|must have"
    r"|letter|appears?|exists?|match(?:es|ing)?|valid|whole|unique"
)
_CONSTRAINT = pattern(
    r"\b(?:uniquely(?! identif\w{1,4} (?:the|an?|each) )|uniqueness|(?:is|are) unique"
    r"|required (?:field|column)|(?:at most|exactly|only) one \w{2,20} per|"
    r"(?:primary|unique|composite|natural) key(?! (?:of|for|in)\b)"
    r"|duplicates?(?: \S{1,60})? (?:have been|are|were) (?:removed|dropped)|de-?duplicated (?:on"
    r"|by)"
    r"|(?:appear|occur)\w{0,3} (?:only |exactly )?once|and (?:nothing else|no others)"
    r"|foreign keys?|mandatory|non-?null(?:able)?|grain is|uuid|(?:one|single) (?:row|record) "
    r"(?:per|for)|one of"
    r"(?! (?:the|our|its|many|several)\b)|identif(?:y|ies) (?:a|each|one) (?:single )?"
    r"(?:row|record)"
    r"|regex|regular expression|referential integrity|unique (?:at|on|by|across|within)"
    r"|(?<=, )a unique|identified by|references this|(?:points|refers) to the(?= `))\b"
)
_BOUND = pattern(rf"(?<![\w.-]){BOUNDS}%?(?: ?°?\w{{1,12}})?(?:\)?$|\)?[,;])")
_EXTREME = pattern(
    rf"\b(?:smallest|largest|lowest|highest|minimum|maximum|earliest|latest|oldest|newest|bounded"
    r"|heaviest|lightest|longest|shortest|biggest|cheapest|youngest"
    rf"|tops out|capped|start(?:s|ing) (?:at|from))\b[^,;]{{0,40}} {COUNT}|\bfrom "
    r"(?-i:[A-Z] (?:to|through) [A-Z])\b"
)
_SHAPE = any_word(
    r"(?:starts|begins|ends) with|format|formatted|pattern|prefix(?:ed)?|suffix|padded|digits"
    r"|letters|characters"
)
_ITEM = rf"(?:{QUOTED}|[\w+-]{{1,30}}+)"
_LIST = pattern(
    rf"(?<![\w+-]){_ITEM}(?:(?:, {_ITEM}){{1,40}}+,? (?:or|and)| or) {_ITEM}(?:"
    rf"(?<=\d) \w{{1,12}})?\)?$"
)
_TWO_CASES = pattern(rf"(?:{QUOTED}|\d) (?:if|for|when|=) [^;]{{1,120}}[,; ] ?(?:{QUOTED}|\d) \w")
_OPENS = any_word(r"includ\w{1,3}|like|whether|if")
_SIZE = pattern(
    rf"(?<![\w.-])(?:{COUNT}|\w{{3,5}}ty) (?:\w{{2,20}} )??({WORD})"
    r"(?:$|[,;]| (?:in|from|with their)\b)"
)
_HOW_MANY = pattern(
    r"(?:^(?:it |this \w{1,12} |the \w{1,20} table )?(?:has|holds|contains|tracks|covers|lists) "
    r"|\((?=~|about|rough))"
    rf"(?:~ ?|about |around |roughly |approx\S{{1,7}} |over )?{COUNT} "
    r"(?!(?:year|month|week|day|hour|column|field)s)\w{3,20}s(?:$|\))"
)
_PERIOD = pattern(
    rf"\b(?:for|in|from|since|during|between|cover(?:s|ing)?|back to|before|after) "
    rf"(?:[\w-]{{1,12}} ){{0,4}}{YEAR}"
)
_OFTEN = any_word(
    r"hourly|daily|nightly|weekly|monthly|(?:every|each|once an?) \w{1,12}|\d{1,3}-\w{3,6}"
)
_LOADS = pattern(r"\b(?:refresh|(?:re)?load|ingest|sync|updat|rebuil|recomput|regenerat)")
_READS = pattern(
    r"\b(?:reads?|selects?|pulls?|draws?|sourced|built|derived)(?: \w{1,12})? from (?:the )?`"
)
_STORED_AS = pattern(
    r"\b(?:stored|typed|encoded) as an? (?:string|integer|boolean|float|decimal)\b"
)
_OF_OTHER_DATA = any_word(r"using|against|source|upstream|dashboards?|reports?")


def asserts_rule(text: str, names: TableNames, *, is_of_column: bool) -> bool:
    if len(text) > _LONGEST or HEDGE.search(text):
        return False
    is_by_cases = is_of_column and _is_rule_by_cases(text, names)
    if is_by_cases or has_sign_of_rule(text, names, is_of_column=is_of_column):
        return True
    if _NO_STATEMENT.match(text) or _DENIES.search(text) or not _is_ours(text, names):
        return False
    words = _NAME.findall(text)
    has_column = bool(names.marked_in(text))
    if is_of_column and _TWO_CASES.match(text):
        return True
    if _CONSTRAINT.search(text) or (is_of_column and _STORED_AS.search(text)):
        return True
    every = _EVERY_ROW.search(text)
    if is_of_column and every and names.is_own(every[1] or every[2]):
        return True
    if CONDITION.search(text):
        is_named = has_column or any(names.column(word) in names.states for word in words)
        return is_named and bool(_OF_CELLS.search(text))
    is_concrete = has_column or _LITERAL.search(text) or _OF_CELLS.search(text)
    if is_concrete and _FIRM.search(text):
        return True
    if is_of_column or has_column:
        return _describes_values(text, names)
    return _describes_extent(text, names)


def _is_rule_by_cases(text: str, names: TableNames) -> bool:
    """Whether it says what a column holds in a class of rows that no column's value names."""
    null = _NULL_FOR_SOME.match(text)
    is_null = null and names.is_own(null["after"] or null["before"])
    # After a list for some rows, "for other rows, it can be a or b" closes the set of values.
    return bool(is_null or _OTHER_CASES.match(text))


def _is_ours(text: str, names: TableNames) -> bool:
    """Whether its subject, if it has one, may be this table, its rows or one of its columns."""
    subject = _SUBJECT.match(text)
    if not subject or (_ALL.match(text) and _OF_CELLS.search(text, subject.end())):
        return True
    words = [w for w in _NAME.findall(subject[1]) if not _FILLER.fullmatch(w)]
    if any(is_marked(w) and looks_like_table(w) and not names.column(w) for w in words):
        return any(map(names.is_table, words))
    own = set(stems(names.subject.column or ""))
    return (
        not words
        or bool(_OURS.search(subject[1]) or (_ALL.match(text) and names.subject.column))
        or any(
            names.is_listed(word) or names.column(word) or not own.isdisjoint(stems(word))
            for word in words
        )
    )


def _describes_values(text: str, names: TableNames) -> bool:
    bounds = (each for each in _BOUND.finditer(text) if not _PERIOD.match(each[0]))
    if any(not each["exact"] for each in bounds) or _EXTREME.search(text):
        return True
    if _SHAPE.search(text) and _LITERAL.search(text):
        return True
    if holds_times(names.subject.column or "") and _PERIOD.search(text):
        return not _OF_OTHER_DATA.search(text)
    listed = _LIST.search(text)
    if not listed or _OPENS.search(text) or OPEN_LIST.search(text):
        return False
    is_led = holds_states(names.subject.column or "") or text.endswith(": ", 0, listed.start())
    return (is_led and "," in listed[0]) or len(_LITERAL.findall(listed[0])) > 1


def _describes_extent(text: str, names: TableNames) -> bool:
    if _READS.search(text) or any(names.is_listed(each[1]) for each in _SIZE.finditer(text)):
        return True
    if _HOW_MANY.search(text):
        return True
    is_timed = _PERIOD.search(text) or (_OFTEN.search(text) and _LOADS.search(text))
    return bool(is_timed) and not _OF_OTHER_DATA.search(text)
