"""Words that no rule read may make an exception to a rule nearby, so that it blocks nothing.

They are told by single words and no grammar, since a wrong guess costs only a review.
"""

from collections.abc import Sequence

from datahub_freshness_action.claims.decide.propositions import (
    HasFormat,
    HasLength,
    HasType,
    NoneOf,
    NotNull,
    OneRowPer,
    Proposition,
    Unique,
    Unread,
)
from datahub_freshness_action.claims.decide.reading.marks import any_word
from datahub_freshness_action.claims.decide.reading.names import TableNames

_EXCEPTS = any_word(
    r"(?<!without )(?<!no )exceptions?|caveats?|special case|fallback|sentinel|placeholder"
    r"|within that|in that case|except(?:ed|ing)?|apart from|aside|other than|barring|exempt"
    r"|(?:applies|apply|holds|true|enforced|guaranteed) (?:only|just)|only (?:applies|holds|true)"
    r"|(?:this|that) (?:\w{2,12} )?(?:applies|holds|is true|is for)|(?:does|do) not (?:apply|hold)"
    r"|where(?=:)|severity: warn|warn only|only warns|(?:is|currently|now) failing"
)
_ABSENCE = any_word(
    r"nulls?|missing|blank|empty|absent|neither|lacks?|optional|not always|(?:has|have) no(?:ne)?"
    r"|(?:does|do) not(?: have|$)|if any|yet|left un\w{2,20}"
)
_REPEATS = any_word(
    r"duplicate[sd]?|repeat(?:s|ed)?|retr(?:y|ies|ied)|redeliver\w{0,4}|replay\w{0,2}|re-?sen[dt]s?"
    r"|\w{2,20}-scoped|scoped (?:to|by)|per-\w{2,20}|restarts?|resets?|(?:any|a) given"
    r"|point in time|(?:split|broken|segmented|sliced|divided|further|separate|then)"
    r"(?: \w{2,12}){0,2} (?:by|per|across|for each)|de-?dup(?:e|licate)|is_current"
    r"|(?:further|extra|additional|more|several|multiple) (?:rows|records)"
)
_OF_A_RESULT = any_word(
    r"metrics?|kpis?|rates?|reports?|dashboards?|views?|pages?|calculat\w{1,4}|statistics|sum"
    r"|average|analysis"
)
_AFFIX = any_word(r"with (?:the|an?) \S{1,20} (?:pre|suf)fix")
_AS_TEXT = any_word(r"text|strings?|n?(?:var)?char|(?:pre|suf)fix(?:ed)?")


def is_limited_by(rest: Sequence[str], rule: Proposition, names: TableNames) -> bool:
    """`rest` is that of the rule's own sentence and of those around it."""
    own = getattr(rule, "columns", None) or (getattr(rule, "column", None),)
    about = [each for each in rest if not _is_about_others(each, own, names)]
    if not isinstance(rule, Unread) and any(map(_EXCEPTS.search, about)):
        return True
    match rule:
        case NotNull(when=None):
            return any(map(_ABSENCE.search, about))
        case Unique() | OneRowPer():
            return any(map(_REPEATS.search, rest))
        case NoneOf():
            # After "pass rate = passed / total", it is from the rate that rows are excluded.
            return any(map(_OF_A_RESULT.search, rest))
        case HasLength() | HasFormat(format="digits"):
            # The length may be that of the part beside it.
            return any(map(_AFFIX.search, about))
        case HasType(family="integer" | "number"):
            return any(map(_AS_TEXT.search, about))
    return False


def _is_about_others(stretch: str, own: Sequence[str | None], names: TableNames) -> bool:
    """In a table's description, each sentence may be about another column."""
    named = names.marked_in(stretch)
    return not names.subject.column and bool(named) and named.isdisjoint(own)
