"""Another clause or sentence can take back a rule: "From 1 to 5. It is 0 if unrated." """

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from datahub_freshness_action.claims.decide.propositions import (
    DistinctCount,
    HasFormat,
    HasLength,
    InRange,
    NotNull,
    OneOf,
    OneRowPer,
    Proposition,
    References,
    Unique,
)
from datahub_freshness_action.claims.decide.reading.exceptions import is_limited_by
from datahub_freshness_action.claims.decide.reading.marks import (
    NUMBER,
    QUOTED,
    any_word,
    bare,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.named_values import may_break
from datahub_freshness_action.claims.decide.reading.names import TableNames
from datahub_freshness_action.claims.decide.reading.parsed import ParsedSentence
from datahub_freshness_action.claims.decide.reading.value_lists import NO_OTHER

_REACH = 600
_STRETCHES_PER_SENTENCE = 8
_EXCEPTION = pattern(
    r"(?:^|[.;] )(?:except|however|but\b|the (?:only |one )?exception|exceptions?\b|unless"
    r"|apart from"
    r"|[\w -]{1,40} (?:is|are) (?:the|an) exception|(?:this|that) only "
    r"|(?:this|that) (?:does not|is not|no longer|only) (?:hold|appl|true|the case|enforced))"
)
_SOME_ROWS = (
    r"(?:legacy|older|old|historical|some|a few|early) (?:\w{1,20} ){1,2}"
    r"(?:may|can|have|use|hold|are|still)"
)
_OTHERS = (
    rf"other values|no[nt][ -](?:exhaustive|complete|closed)|incomplete list|partial list"
    rf"|(?:may|can|might) also|also (?:be|appear|occur)|{_SOME_ROWS}"
)
_CAVEATS = {
    OneOf: pattern(
        rf"(?<!no ){_OTHERS}|new \w{{1,20}} (?:may|can)|(?:others|more) (?:may|can|are|will)"
        rf"|among others|in between|there are \w{{2,8}} more"
        r"|(?:any|every)thing else|the rest|for the (?:full|complete) list"
    ),
    HasFormat: pattern(rf"{_OTHERS}|case[ -]insensitiv|(?:ignoring|any|regardless of) case"),
    HasLength: pattern(_OTHERS),
    InRange: pattern(rf"{_SOME_ROWS}|outliers"),
    NotNull: pattern(
        r"(?:^|[.;,(] ?)(?:it is |but |may be |can be )?(?:null|missing|empty|blank) "
        r"(?:for|on|if|when|until|only)|\. null: "
    ),
    Unique: pattern(
        r"(?<!no )duplicates (?:may|can|are possible|exist|occur)"
        r"|(?:may|can) (?:repeat|be duplicated)"
    ),
    References: pattern(
        r"(?<!no )orphan|(?:may|might|do) not (?:exist|match)|have no match|unmatched"
    ),
}
_CAVEATS[OneRowPer] = _CAVEATS[Unique]
_CAVEATS[DistinctCount] = _CAVEATS[OneOf]
_MAY_BE_NEGATIVE = pattern(
    r"(?:are|is|(?:can|may) be|as) negative|negative (?:for|if|when|values (?:are|mean|ind))"
)
_APPLIES_TO_SOME = pattern(
    r"^(?:pick|take|choose|consider|look at|filter) |s only$|\bonly (?:for|applies|relevant)\b"
    r"|\bapplies only\b"
)
_SOME_OF_THE_ROWS = pattern(r"(?!all |the |number )(?:\w{1,20} ){1,2}?(\w{2,30}s) ")
_OF_THE_LIST = any_word(
    r"these|those|list(?:ed)?|exhaustive|partial|see|above|more|others?|normal|later"
)
_NO_OTHERS = pattern(
    rf"(?:^|[.;] | and )(?:(?:there are )?{NO_OTHER}"
    r"|nothing else(?: is \w{4,12})?|(?:this|the) (?:list|set) is (?:exhaustive|complete|closed))"
    r"(?:$|\.)"
)
_SPECIAL = pattern(
    rf"(?<![\w.-])(?<!by )({NUMBER}|{QUOTED}) "
    r"(?:means|if|when|for|indicates|denotes|marks|is used|="
    rf"|stands)"
    rf"|(?:defaults? (?:to|is)|set to|coded as|sentinel|are marked) ({NUMBER}|{QUOTED})"
)


def heed_caveats(read: Sequence[ParsedSentence], names: TableNames) -> Iterator[Proposition]:
    """A proposition that a caveat may limit becomes unsure."""
    for place, sentence in enumerate(read):
        text, found = sentence.text, sentence.found
        if not found:
            continue
        later = [each.text[:_REACH] for each in read[place + 1 : place + 3]]
        around = read[max(place - 1, 0) : place + 3]
        rest = [s[:_REACH] for each in around for s in each.rest[:_STRETCHES_PER_SENTENCE]]
        nearby = ". ".join([text[-_REACH:], *later])
        has_exception = bool(later and _EXCEPTION.match(later[0]))
        given = (each[1] or each[2] for each in _SPECIAL.finditer(nearby))
        special = [bare(each) for each in given if not (each[0] == "`" and names.column(each))]
        may_be_negative = bool(_MAY_BE_NEGATIVE.search(nearby))
        limited = tuple(kind for kind, cue in _CAVEATS.items() if cue.search(nearby))
        limited += _limited_by(read[place - 1].text[:_REACH], names) if place else ()
        for each in _doubt_borrowed_keys(found):
            is_limited = isinstance(each, limited) and not getattr(each, "when", None)
            is_limited |= may_be_negative and isinstance(each, InRange) and (each.low or 0) >= 0
            is_limited |= is_limited_by(rest, each, names) or _may_be_partial(each, rest)
            if has_exception or is_limited or any(may_break(value, each) for value in special):
                yield replace(each, is_sure=False)
            elif isinstance(each, OneOf) and len(found) == 1 and _NO_OTHERS.search(nearby):
                yield replace(each, is_sure=True)
            else:
                yield each


def _may_be_partial(found: Proposition, rest: Sequence[str]) -> bool:
    """No words call a glossary complete, so any remark on it may say that it is not."""
    return isinstance(found, OneOf) and found.is_implied and any(map(_OF_THE_LIST.search, rest))


def _limited_by(earlier: str, names: TableNames) -> tuple[type[Proposition], ...]:
    """The kinds of rule that may be about some rows only, after this sentence."""
    if _APPLIES_TO_SOME.search(earlier):
        return NotNull, Unique
    some = _SOME_OF_THE_ROWS.match(earlier) if names.subject.column else None
    is_of_some = some and names.is_own(some[1])
    return (InRange,) if is_of_some or earlier.lower().endswith(" threshold") else ()


def _doubt_borrowed_keys(found: Sequence[Proposition]) -> Iterator[Proposition]:
    """In "references `orders.id` (primary key)", it is the other table's column that is unique."""
    referring: set[str] = set()
    borrowed: set[str] = set()
    for each in found:
        if isinstance(each, References):
            referring.add(each.column)
        is_key = isinstance(each, Unique) and referring.issuperset(each.columns)
        if isinstance(each, Unique) and is_key:
            borrowed.update(each.columns)
        is_borrowed = is_key or (isinstance(each, NotNull) and each.column in borrowed)
        yield replace(each, is_sure=False) if is_borrowed else each


def join_marked_keys(found: Sequence[Proposition]) -> list[Proposition]:
    """A table has one primary key, so several columns that are marked as it are its parts.

    A surrogate key and a natural one are two.
    """
    parts: dict[str, list[str]] = defaultdict(list)
    for each in found:
        if isinstance(each, Unique) and each.marked_as:
            parts[each.marked_as] += each.columns
    return [
        replace(each, columns=tuple(dict.fromkeys(parts[each.marked_as])))
        if isinstance(each, Unique) and each.marked_as
        else each
        for each in found
    ]


def doubt_rival_lengths(found: Sequence[Proposition]) -> list[Proposition]:
    """Two exact lengths, as in "2 letters and 9 digits", are those of a value's parts."""
    exact = Counter(
        column
        for column, _ in {
            (each.column, each.shortest)
            for each in found
            if isinstance(each, HasLength) and each.shortest == each.longest
        }
    )
    return [
        replace(each, is_sure=False)
        if isinstance(each, HasLength | HasFormat) and exact[each.column] > 1
        else each
        for each in found
    ]


def doubt_rival_ranges(found: Sequence[Proposition]) -> list[Proposition]:
    """Ranges that do not overlap, as in "low (0-50), high (51-100)", are bands and no rules."""
    lows: dict[str, Decimal] = {}
    highs: dict[str, Decimal] = {}
    for each in found:
        if isinstance(each, InRange) and each.low is not None:
            lows[each.column] = max(each.low, lows.get(each.column, each.low))
        if isinstance(each, InRange) and each.high is not None:
            highs[each.column] = min(each.high, highs.get(each.column, each.high))
    banded = {column for column in lows.keys() & highs.keys() if lows[column] >= highs[column]}
    return [
        replace(each, is_sure=False)
        if isinstance(each, InRange) and each.column in banded
        else each
        for each in found
    ]
