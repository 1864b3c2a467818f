"""Decides whether a subject in plain words, as in "the departure airport is", is what is described.

Writers seldom repeat a column's name. They reword it, as in "each address" for `email`.
"""

from typing import NamedTuple

from datahub_freshness_action.claims.decide.reading.cues import HEDGE, LEADING_CONDITION
from datahub_freshness_action.claims.decide.reading.marks import ASIDE, any_word, pattern
from datahub_freshness_action.claims.decide.reading.names import (
    TableNames,
    is_marked,
    singular,
    stems,
)

_PREDICATE = (
    r"(?:is|are|was|were|has|have|must|can|never|always|currently|contains?|holds?|lists(?= )"
    r"|consists? (?:entirely )?of|covers?|spans?|references|matches|identifies|uniquely|classifies"
    r"|(?:ranges?|runs?|go(?:es)?|var(?:y|ies)|falls?|lies?|stays?|dates?|starts?|begins?|ends?) "
    r"(?:from|between|within|in|back|with)|(?:points?|refers?|links?|resolves?) to|follows? the"
    r"|takes? (?:one|the|only|on)|shows up|appears?"
    r"|(?:records|stores|tracks) (?:the|exactly|one|\d))\b"
)
_STARTS_NO_SUBJECT = (
    r"(?:that|which|who|when|where|if|whether|why|how|what|it|there|here|you|we|i|they|no|none"
    r"|and|or|but|not|as|than|to|use|see|filter|join|do|does)\b"
)
_SUBJECT = pattern(
    r"(?:(?P<article>the|this|these|each|every|all(?: of)?(?: the)?|an?|our) )?"
    rf"(?P<words>(?:(?!{_STARTS_NO_SUBJECT}|{_PREDICATE})[\w'-]{{1,40}}+ ){{1,8}}+)"
    rf"(?:{ASIDE} )?(?={_PREDICATE})"
)
# An adverb, or the start of a relative clause, as in "currency the order was paid in".
_NO_SUBJECT = pattern(
    r"^\w{3,20}ly $|(?<!\b(?:of|in|on|at|by|to))(?<!for)(?<!from) (?:the|an?|this) "
)
_AFTER_HEAD = any_word(r"of|in|on|at|for|from|with|per|by|\w{3,20}ly")
_ANOTHER_THING = any_word(
    r"averages?|mean|median|sum|defaults?|thresholds?|targets?|goals?|limits?|caps?|cutoffs?"
    r"|m(?:in|ax)imum|tolerance|baseline|standard|normal|healthy|ideal|expected|recommended|policy"
    r"|rules?|contract|sla|some|many|few|several|certain|such|rest|others?|half|remainder|majority"
    r"|first|second|third|last|final|middle|leading|trailing|prefix|suffix|parts?|portion|component"
    r"|old(?:er)?|earl(?:y|ier)|later|new(?:er)?|previous|prior|former|original|legacy|next"
    r"|\w{3,9}est"
    r"|source|upstream|downstream|raw|input|output|form|api|apps?|ui|display(?:ed)?|printed|export"
    r"|exported|dashboards?|reports?|files?|tables?|views?|models?|system|vendor|matching|related"
    r"|corresponding|equivalent|underlying|missing|null|blank|invalid|unknown|negative|positive"
    r"|zero"
)
_ANY_VALUE = frozenset(
    stems(
        "value entry id code key date timestamp time amount number figure string text flag address "
        "token url link reference label name history series range coverage "
        "observed recorded stored present possible allowed valid actual current populated unique "
        "non single data column field table dataset"
    )
)
_COLLECTIONS = frozenset(
    stems(
        "roster directory catalog catalogue inventory register registry book portfolio extract "
        "summary snapshot lookup dimension mart ledger list log rollup history feed"
    )
)
_NO_TABLE = frozenset(stems("column field value flag key id number code date amount figure job"))
_TABLES = frozenset(stems("table dataset model view"))
_JOINING = frozenset(stems("of in on at for from with per by the a an each every this one"))
_SHARED_START = 5


class PlainSubject(NamedTuple):
    is_sure: bool
    end: int


def plain_subject(
    text: str, start: int, names: TableNames, *, is_opening: bool
) -> PlainSubject | None:
    """None if there is no subject here, or if it is plainly something else."""
    found = _SUBJECT.match(text, start)
    if not found or LEADING_CONDITION.match(found[0]) or HEDGE.search(found[0]):
        return None
    if any(map(is_marked, found["words"].split())) or _NO_SUBJECT.search(found["words"]):
        return None
    article, words = (found["article"] or "").lower(), found["words"].strip()
    own = stems(f"{names.subject.column or ''} {names.subject.table}")
    others = (each[0] for each in _ANOTHER_THING.finditer(words))
    if not names.subject.column:
        is_sure = _is_the_table(article, words, names, is_opening=is_opening)
    elif any(stems(other)[0] not in own for other in others):
        return None
    else:
        is_sure = _is_the_column(article, words, names)
    return None if is_sure is None else PlainSubject(is_sure, found.end())


def _is_the_table(article: str, words: str, names: TableNames, *, is_opening: bool) -> bool | None:
    *before, last = stems(words) or ("",)
    if _AFTER_HEAD.search(words) or last in _NO_TABLE:
        return None
    if article == "this":
        return is_opening or last in _COLLECTIONS | _TABLES
    if article != "the" or last not in _COLLECTIONS or _ANOTHER_THING.search(words):
        return None
    return set(before) <= set(names.noun) or is_opening


def _is_the_column(article: str, words: str, names: TableNames) -> bool | None:
    column = names.subject.column or ""
    noun = _AFTER_HEAD.split(words, maxsplit=1)[0].strip() or words
    last = noun.rpartition(" ")[2]
    if not is_called(last, column) and (names.column(noun) or names.column(last)):
        return None
    content = [word for word in words.split() if singular(word.lower()) not in _JOINING]
    is_all_ours = all(
        is_called(word, column) or set(stems(word)) <= {*_ANY_VALUE, *names.noun}
        for word in content
    )
    if names.is_listed(last) and not is_called(last, column):
        return False
    if article in ("a", "an"):
        return False
    # Any other word may pick out some values, as in "the initial status".
    return is_all_ours or article == "this"


def rewords(phrase: str, column: str) -> bool:
    """As "address" does for `email`."""
    return is_called(phrase, column) or set(stems(phrase)) <= _ANY_VALUE


def is_called(phrase: str, column: str) -> bool:
    """Whether the phrase has a word of the column's name, or spells out its initials."""
    words, own = stems(phrase.replace("-", "")), stems(column)
    initials = "".join(word[0] for word in words)
    return (len(words) > 1 and initials.endswith(column.lower())) or any(
        word[:_SHARED_START] == part[:_SHARED_START] for word in words for part in own
    )
