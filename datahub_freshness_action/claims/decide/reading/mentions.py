"""Names that a sentence calls a column or a table, wherever in it they stand."""

import re
from collections.abc import Iterator

from datahub_freshness_action.claims.decide.propositions import (
    ColumnExists,
    IsBoolean,
    Proposition,
    TableExists,
)
from datahub_freshness_action.claims.decide.reading.cues import HEDGE
from datahub_freshness_action.claims.decide.reading.marks import NAME, any_word, bare, pattern
from datahub_freshness_action.claims.decide.reading.names import (
    TableNames,
    is_marked,
    looks_like_column,
    looks_like_table,
)

_MENTION = pattern(
    r"\b(?P<advice>(?:see|see also|use|using|refer to|consult|query|filter(?:ing)? (?:on|by)"
    r"|check|group by|are in|(?:over|kept|(?:kept|stored) separately|stored|retained|found|lives?) "
    r"(?:to|in)"
    r"|join(?:s|ed)?(?: it)? (?:to|with)|partitioned (?:by|on)) )?"
    rf"the (?P<name>{NAME}) (?:(?P<table>table|model)|column|field)\b"
    rf"(?! (?:of|in|from|on) (?!this))"
)
_KEPT_IN = pattern(
    r"(?:\b(?:(?:is|are|be) (?:stored|kept|held|recorded|found)(?: separately)?|lives?) in"
    r"|(?:is|are) in)(?: the)? (`\w{1,120}+`|[a-z]{1,60}+(?:_[a-z]{1,60}+){1,6})(?P<word> table)?"
    r"(?:$"
    r"|[,;])"
)
_ADVICE = pattern(
    r"(?:^|, |, so |should )(?:use(?: together with)?"
    r"|(?:de-?duplicate by keeping|keep) the (?:latest|newest)"
    r"|filter (?:on|by)|(?:group|sort|order) by"
    r"|(?P<table>(?:(?:it )?can be )?join(?:ed)?(?: it)? (?:to|with)|see|query"
    r"|related tables?:)) (?=`|[a-z]{1,60}_)"
)
_NEXT_ADVISED = pattern(
    r"(?: for \w{1,30}+(?: (?!and )\w{1,30}+){0,3})?(?:,? and|,) (?=`|[a-z]{1,60}_)"
)
_ADVISED = pattern(rf"({NAME})(?=$|[,;]| (?:for|to|and|when|on|instead)\b| \()")
_IN_DOUBT = any_word(
    r"not|no|never|without|was|were|had|will|if|old|legacy|removed|dropped|renamed|deprecated"
    r"|replace[sd]|instead of|upstream|source|lacks|missing|api|json|payload|their|whose"
    r"|drops?|omits?|hides?|removes?|strips?|excludes?|exports?|view|downstream"
)
_OF_THE_PAST = any_word(
    r"old|legacy|removed|renamed|deprecated|instead of|upstream|source|downstream"
)
_OTHER_TABLE = pattern(r"(?<!this )\b(?:table|model)\b|\w\.\w|\bjoin (?:it )?(?:to|with) `")
_NO_DOUBT = pattern(r"should (?=query |use )|^exclude ")
_CAMEL_CASE = re.compile(r"[a-z]{2,40}[A-Z]")
_REACH = 200
_PURPOSE = pattern(r" (?:to|for|before|instead$)")
_IN_CODE = pattern(r"`\w{1,120}+`|\b[a-z]{1,60}+(?:_[a-z\d]{1,60}+){1,6}\b")
_RUN = pattern(rf"(?:{_IN_CODE.pattern})(?:(?:,? and |, | with )(?:{_IN_CODE.pattern})){{1,40}}+")
_USED_AS_A_COLUMN = pattern(r"\b(?:colou?r|group|sort|filter|split|slice) by (`\w{1,120}+`)")
_CALLED_COLUMNS = any_word(r"columns|cols|fields")
_THIS_BOOLEAN = pattern(r"(?:^|, )this boolean (?:field |flag |column )?\w{2,20}s (?:whether|if)\b")


def mentioned(text: str, names: TableNames) -> Iterator[Proposition]:
    """That a name exists supports a sentence only if the sentence does no more than point to it."""
    if names.subject.column and _THIS_BOOLEAN.search(text):
        yield IsBoolean(quote="", column=names.subject.column)
    yield from _advised(text, names)
    found = [each for each in _MENTION.finditer(text) if _is_in_code(each["name"])]
    found = [each for each in found if _is_meant(each)]
    kept_in = list(filter(_is_meant, _KEPT_IN.finditer(text)))
    is_elsewhere = bool(_OTHER_TABLE.search(text))
    yield from _beside_a_column(text, names, is_elsewhere=is_elsewhere)
    yield from _guessed(kept_in, names, is_elsewhere=is_elsewhere)
    if not (names.subject.column or is_elsewhere):
        yield from _among_columns(text, names)
    for each in found:
        name, column = bare(each["name"]), names.column(each["name"])
        if each["table"]:
            if each["advice"] and not names.is_table(name):
                yield TableExists(quote="", table=name)
        elif name.isidentifier() and not is_elsewhere and (each["advice"] or not column):
            # A name in camel case is often that of a field inside JSON.
            is_sure = not names.subject.column and is_marked(each["name"])
            yield ColumnExists(quote="", column=column or name, is_sure=is_sure)


def _is_in_code(name: str) -> bool:
    return is_marked(name) or bool(_CAMEL_CASE.match(name))


def _is_meant(mention: re.Match[str]) -> bool:
    """What follows "use it to" cannot take the name back, as "is not in this table" does."""
    text, start = mention.string, max(mention.start() - _REACH, 0)
    end = mention.end() if _PURPOSE.match(text, mention.end()) else mention.end() + _REACH
    around = _NO_DOUBT.sub("", text[start:end])
    return not (HEDGE.search(around) or _IN_DOUBT.search(around))


def _beside_a_column(text: str, names: TableNames, *, is_elsewhere: bool) -> Iterator[Proposition]:
    """Names that stand in one list with a real column are columns too."""
    for run in _RUN.finditer(text):
        listed = _IN_CODE.findall(run[0])
        columns = list(filter(None, map(names.column, listed)))
        is_called = bool(_CALLED_COLUMNS.search(text, max(run.start() - 40, 0), run.end() + 8))
        is_placed = is_called and text.endswith("in the ", 0, run.start())
        if not (columns or is_placed) or is_elsewhere or not _is_meant(run):
            continue
        unknown = (each for each in listed if not names.column(each) and not looks_like_table(each))
        is_sure = is_called and bool(columns) and not names.subject.column
        yield from (ColumnExists(quote="", column=bare(each), is_sure=is_sure) for each in unknown)
        if is_called:
            yield from (ColumnExists(quote="", column=each) for each in columns)


def _among_columns(text: str, names: TableNames) -> Iterator[Proposition]:
    """Where a sentence names a real column, "group by `x_y`" may name another."""
    if not any(map(names.column, _IN_CODE.findall(text))):
        return
    for each in filter(_is_meant, _USED_AS_A_COLUMN.finditer(text)):
        if not (names.column(each[1]) or looks_like_table(each[1]) or names.is_table(each[1])):
            yield ColumnExists(quote="", column=bare(each[1]), is_sure=False)


def _advised(text: str, names: TableNames) -> Iterator[Proposition]:
    """As in "use `order_date` for filters, and `amount` for revenue"."""
    link = advice = _ADVICE.search(text)
    if not advice or HEDGE.search(text, 0, advice.start()) or _OF_THE_PAST.search(text):
        return
    found: list[str] = []
    while link and len(found) < 12 and (each := _ADVISED.match(text, link.end())):
        found.append(each[1])
        link = _NEXT_ADVISED.match(text, each.end())
    for name in found:
        is_a_table = looks_like_table(name) or "query" in advice[0].lower()
        if advice["table"] and is_a_table and not names.column(name):
            # What a reader should see may be a document, and the rest may lie in another database.
            is_sure = "see" not in advice[0].lower() or ("_" in name and not names.subject.column)
            is_sure &= "." not in name and looks_like_table(name)
            yield TableExists(quote="", table=bare(name), is_sure=is_sure)
        elif column := names.column(name):
            yield ColumnExists(quote="", column=column)
        elif looks_like_column(name) and not _OTHER_TABLE.search(text):
            yield ColumnExists(quote="", column=bare(name), is_sure=False)


def _guessed(
    found: list[re.Match[str]], names: TableNames, *, is_elsewhere: bool
) -> Iterator[Proposition]:
    """Unless they are called a table, only their spelling tells what they are."""
    for name, word in (each.groups() for each in found):
        if names.column(name) or names.is_table(name):
            continue
        if word:
            yield TableExists(quote="", table=bare(name), is_sure=not names.subject.column)
        elif looks_like_column(name) and not is_elsewhere:
            yield ColumnExists(quote="", column=bare(name), is_sure=False)
        elif looks_like_table(name) and not names.subject.column:
            yield TableExists(quote="", table=bare(name), is_sure=False)
