"""Words that no rule read may state a further fact, for which a supported rule must not vouch.

They are told by single words and no grammar, since a wrong guess costs only a review.
"""

from collections.abc import Sequence

from datahub_freshness_action.claims.decide.propositions import Unread
from datahub_freshness_action.claims.decide.reading.cues import EXAMPLES, HEDGE
from datahub_freshness_action.claims.decide.reading.marks import (
    NAME,
    QUOTED,
    YEAR,
    any_word,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import TableNames

_ADVICE = (
    r"(?:(?:always|never|only|please|do not|so|and) ){0,2}(?:use|filter|join|divide|multiply"
    r"|convert|share|query|check|see|avoid|treat|cast|group|prefer|replace|compare|contact|ask"
    r"|rely|sum|apply|exclude|keep|remember|make|to|used|feeds|powers|drives)\b(?! of\b)"
)
# Advice, what may be, and what a value means promise nothing about the rows.
_NO_PROMISE = pattern(
    rf"(?:^|(?<=: )){_ADVICE}.{{0,400}}+"
    r"|(?:\b(?:may|can(?! not| never| only be (?!\w{2,20}ed))|defaults?|defaulted|because"
    r"|not (?:an?|(?:\w{2,12} )?unique|every|all)|including|frequently|must not be (?:summed|used))"
    r"|(?<![^ (])(?:\S{1,40} ){1,3}(?:means|indicates|stands for|denotes|signals|marks|represents)"
    r")\b[^,()]{0,200}+"
)
# Only an event outside the table would show whether "null until it is paid" is true.
_ON_AN_EVENT = pattern(
    r"^(?:if|when|once) .{0,400}+"
    r"|(?<![^ (])(?:\S{1,40} ){0,3}(?<!\d )(?:if|when|while|until|once) [^,]{0,200}+"
)
_FIRM_WORD = any_word(
    r"always|never|(?<!the )only|\w{2,20}-only|(?:on|for|in) every \w{2,20}$|throughout|nothing"
    r"|none|^every(?:one|thing)|there (?:is|are) no|must be \S{1,40}(?:,| or)"
    r"|(?:^|(?<=and )|(?<=, ))(?:(?:all|every)(?= \w{2,20} \w{2,20} \w)|no|neither|nor)"
    r"|(?:has|have|\w{3,12}s|produce|carry) no|(?:does|do) not (?:occur|appear|exist)"
)
_OF_CELLS = any_word(
    r"nulls?|non-null|empty|blank|missing|populated|(?:set|recorded|present|filled) (?:for|on)"
    r"|zero|(?:is|are) (?:true|false|positive|negative)|(?:\w{1,9}-)?digits?|hexadecimal"
    r"|(?:lower|upper)[ -]?cased?|(?:first|last) (?:letter|character)"
    r"|(?:unique|distinct) (?:among|within|per|across)|(?<=\w )distinct"
    r"|^(?:positive|negative) (?:for|on)"
    r"|(?:constant|fixed|identical|invariant) (?:for (?:a given|each|all)|per|across|within)"
    r"|does not (?:vary|change) (?:within|across|between)"
)
_OF_FORM = any_word(
    r"(?:form(?:at)?|pattern|formatted)(?: is| as|:)? (?:[<{] ?\S{1,60}|(?-i:[A-Z#]{2}\S{1,60}))"
    r"|(?:comma|pipe|semicolon|space|tab)[ -](?:separated|delimited)|base-?64|alphabetic"
    r"|zero-padded|(?:starts|begins|ends) with an? \w{2,12}$"
)
# These are often rough, and still false if the rows are far from them.
_OF_SHARES = pattern(
    r"(?:\b(?:about|around|roughly|approx\S{1,7}|nearly|than|under|over) |~ ?)[\d.]{1,5}%"
    r"|\d% (?:are|of (?:the |all )?\w{2,20}s)\b|\b(?:one|\d) in (?:ten|five|\d{1,4}) \w{2,20}s\b"
    r"|\b(?:half|thirds?|quarters?) of (?:the |all )?(?:rows|records|values)\b"
    r"|\bthe majority\b|\b(?:is|are) (?:by far )?the most (?:common|frequent)\b"
    r"|\b(?:averages|(?:average|mean|median)(?: is| of)?) (?:about |around |roughly |~ ?)?[$£€]?\d"
)
_FIGURE = pattern(
    r"(?:^|\b(?:is|are|be|at|of|as|uses?|holds?|under|over|above|below|than|the|from) "
    rf"|(?:ed|set) to )(?!{YEAR})[-$£€]?\d[\d,.]{{0,20}}+"
    r"(?![\w:/-]| = | ?(?:second|minute|hour|day|week|month|year)s?\b)"
    rf"|\b(?:older|newer) than \d|^(?:for|in|during) {YEAR}$"
    r"|\d (?:(?:or|and) (?:more|less|fewer|later|earlier|newer|older|higher|lower|greater|above"
    r"|below|up|after)|onwards?)\b"
    r"|: (?-i:[A-Z\d]{1,8}(?:, [A-Z\d]{1,8}){1,40})$|\[\S{1,40}, "
)
_STORED_AS = pattern(rf"\b(?:stored|(?:en)?coded|written|kept) as (?:\w{{1,12}} ){{0,3}}{QUOTED}")
_FORMULA = pattern(r"\b(?:calculated|computed) as [^;]{0,200}?(?:[-+*/]|\b(?:plus|minus|times)\b)")
_LEAVES_OUT = any_word(
    r"exclud(?:es|ed|ing)|omit(?:s|ted)|(?:filtered|left|taken) out"
    r"|(?:are|been) (?:removed|dropped)|(?:are|is) not (?:\w{2,20}ed|kept|in|here)"
    r"|(?:does|do) not (?:include|contain)"
)
_OF_A_COLUMN = (
    pattern(rf"({NAME}) (?:= |(?:is|are|equals) (?:{QUOTED}|(?-i:[A-Z]{{2,8}})\b|\w{{1,64}}_))"),
    pattern(rf"\b(?:positive|negative|non-\w{{4,8}}|distinct|valid|via|through) ({NAME})"),
    pattern(rf"\w or {NAME} ({NAME})$"),
    pattern(rf"(?: [+*/]|\w_\w{{1,64}}`? -|\b(?:plus|minus|times|twice|same as|copy of)) ({NAME})"),
    pattern(rf"\b(?:(?:so|as) (?:is|are|does)|likewise|ditto|same (?:\w{{4,7}} )?for) ({NAME})"),
)
# A range or a type is read past these words, so they are looked for in the whole sentence.
_OF_STEPS = any_word(
    r"decimal places|(?:steps|increments|multiples?) of|no gaps|gapless|consecutive|contiguous"
    r"|(?:rounded|truncated) to"
)
_OF_SOME_ROWS = pattern(
    r"(?:^|, |(?:is|are|be|always) )(?:not )?"
    r"(?:null|empty|populated|present|required|zero|set only|0)(?: only)? (?:for|on|at all) "
)
_COMPARED = pattern(
    r"\b(?:after|before|than|exceeds?|precedes?|identical to|sum of) (`?\w{1,64}_\w{1,64}`?)"
)
_SIGNS = _FIRM_WORD, _OF_CELLS, _OF_FORM, _FIGURE, _STORED_AS, _FORMULA


def further_statement(sentence: str, rest: Sequence[str], names: TableNames) -> list[Unread]:
    """A sure one holds its text. An unsure one does so only beside another proposition."""
    stretches = [EXAMPLES.sub("", each) for each in rest]
    said = [_promised(each, names) for each in stretches if not HEDGE.search(each)]
    if names.subject.column and any(_is_plain_rule(each, names) for each in said):
        return [Unread(quote="")]
    has_steps = _OF_STEPS.search(sentence) and not HEDGE.search(sentence)
    has_share = any(map(_OF_SHARES.search, stretches))
    is_stated = has_steps or has_share or any(_has_sign_of_statement(each, names) for each in said)
    return [Unread(quote="", is_sure=False)] if is_stated else []


def _promised(stretch: str, names: TableNames) -> str:
    said = _NO_PROMISE.sub("", stretch)
    return said if names.marked_in(said) else _ON_AN_EVENT.sub("", said)


def _is_plain_rule(said: str, names: TableNames) -> bool:
    """As "null for spares" and "later than `sown_on`" are."""
    return bool(_OF_SOME_ROWS.search(said)) or any(map(names.column, _COMPARED.findall(said)))


def _has_sign_of_statement(said: str, names: TableNames) -> bool:
    if any(sign.search(said) for sign in _SIGNS):
        return True
    if not names.subject.column and _LEAVES_OUT.search(said):
        return True
    return any(map(names.column, (n for s in (*_OF_A_COLUMN, _COMPARED) for n in s.findall(said))))
