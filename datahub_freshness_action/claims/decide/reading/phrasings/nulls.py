"""Rules for where a column is null, and where it is not."""

import re
from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import (
    HasLength,
    IsNull,
    NotNull,
    Proposition,
    RowCondition,
)
from datahub_freshness_action.claims.decide.reading.conditions import (
    FILLED,
    NULL,
    STATE,
    condition,
    in_state,
    stated_in_brackets,
)
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import (
    HERE,
    NAME,
    QUOTED,
    WORD,
    bare,
    is_quoted,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import is_marked
from datahub_freshness_action.claims.decide.reading.nouns import missing_columns, parts

RULES = Grammar()

_NOT_NULL = (
    rf"(?:never|not|can not|must not|may not|can never|will never)(?: be)?(?: left)? {NULL}"
    rf"(?: or {NULL})?|no[nt][-_ ]?null(?:able)?|non-?empty|required|mandatory|compulsory"
    rf"|not optional"
    rf"|(?:no|never (?:has|contains|have|contain)|(?:does|do) not (?:contain|have|allow|accept"
    rf"|permit)"
    r"|without"
    rf"|zero|0|free of)(?: any)? (?:nulls|{NULL}(?: or {NULL})? (?:values|entries))"
    r"|(?:nullable|nulls): (?:no|false|none)|0% (?:null|missing)"
    r"|(?:completeness|fill rate)(?::| is| of) 100%|null (?:rate|count)(?::| is| of) (?:0%?|zero)"
    rf"|(?:nulls|{NULL} values) (?:(?:are )?(?:not|never) (?:allowed|permitted|possible|present)"
    r"|(?:do not|never) (?:occur|appear))|100% (?:populated|complete)"
    r"|(?:an? )?(?:required|mandatory|non-?nullable) (?:field|column)"
    r"|no (?:rows?|records?) (?:is missing|are missing|lacks?) (?:it|(?:this|a) value)|"
    r"(?:every|each) (?:row|record) must have(?: one| it)?"
    rf"|(?:no (?:row|value|record)s? (?:is|are|leaves? it)|none (?:is|are)) {NULL}"
)
_EITHER = rf"(?:{NULL}|{FILLED}|never|not)"
_ELSEWHERE = (
    rf"(?:otherwise|elsewhere|(?:for|on|in) (?:all |every )?(?:the )?"
    rf"(?:others|rest|other {WORD}(?=$|[,;)])|every\w{{3,5}} else))"
)
_OTHERWISE = pattern(
    rf"[,;]? (?P<aside>\()?(?:and |but )?(?:(?:otherwise|else),? (?:it is )?{_EITHER}"
    rf"|(?:(?:it )?is )?{_EITHER} {_ELSEWHERE}|for no others?)(?(aside)\))"
)
_ONLY = pattern(r" (?:only|alone|exclusively)(?=$|[,;)])")


def _opposite(when: RowCondition) -> RowCondition:
    return when._replace(is_negated=not when.is_negated)


def _both_sides(match: re.Match[str], column: str, when: RowCondition) -> list[NotNull | IsNull]:
    """What the match says of the rows that meet the condition, then the reverse of the others."""
    said, other = (NotNull, IsNull) if match["filled"] else (IsNull, NotNull)
    return [
        said(quote="", column=column, when=when),
        other(quote="", column=column, when=_opposite(when)),
    ]


@RULES.about_column(
    rf"(?P<only>only )?(?:(?P<filled>{_NOT_NULL}|{FILLED}|has a value)|(?:left )?{NULL})"
    r"(?P<after> only| exactly| if and only)?,? "
)
def _null_under_condition(match: re.Match[str], at: Setting) -> Said | None:
    place = match.string, match.end(), at.names
    if not (found := stated_in_brackets(*place) or condition(*place)):
        return None
    when, end = found
    inside, outside = _both_sides(match, at.column, when)
    after = (match["after"] or "").lower()
    before = match.string[max(match.start() - 12, 0) : match.start()].lower()
    if otherwise := _OTHERWISE.match(match.string, end):
        return Said([inside, outside], otherwise.end())
    if after in (" exactly", " if and only"):
        return Said([inside, outside], end)
    is_only = match["only"] or after or "only " in before or _ONLY.match(match.string, end)
    return Said([outside if is_only else inside], end)


@RULES.about_column(
    rf"{NULL} until (?:(?P<column>{NAME}) (?:is|reaches|becomes) (?P<value>{NAME})"
    rf"|the {WORD} reaches the (?P<state>{NAME}) stat(?:us|e))"
)
def _null_until(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """It may stay set in later states, so this is never sure."""
    if len(at.names.statuses) != 1:
        return None
    [status] = at.names.statuses
    if match["column"] and at.names.column(match["column"]) != status:
        return None
    when = RowCondition(status, (bare(match["value"] or match["state"]),))
    return [
        NotNull(quote="", column=at.column, when=when, is_sure=False),
        IsNull(quote="", column=at.column, when=_opposite(when), is_sure=False),
    ]


@RULES.about_column(
    rf"(?P<only>only )?(?:(?P<filled>{_NOT_NULL}|{FILLED})|{NULL})"
    r"(?P<after> only| exclusively| except)? (?:for|on) (?:all |every |each )?"
    rf"(?P<state>{STATE})(?: (?:and|or) (?P<second>{STATE}))? (?P<noun>{WORD})"
)
def _null_in_state(match: re.Match[str], at: Setting) -> Said | list[Proposition] | None:
    """As in "null for `cancelled` orders"."""
    if not (when := in_state(match, at)):
        return None
    inside, outside = _both_sides(match, at.column, when)
    if otherwise := _OTHERWISE.match(match.string, match.end()):
        return Said([inside, outside], otherwise.end())
    if match["after"] == " except":
        return [replace(inside, when=_opposite(when))]
    if not (match["only"] or match["after"] or _ONLY.match(match.string, match.end())):
        return [inside]
    # "Only for delivered orders" may take in those that were delivered and then returned.
    return [
        replace(
            outside, is_sure=is_quoted(match["state"]) or bool(_FINAL.fullmatch(match["state"]))
        )
    ]


@RULES.about_column(
    rf"(?P<only>only )?(?:(?P<filled>{_NOT_NULL}|{FILLED})|{NULL})(?P<after> only)? "
    rf"(?P<word>when|whenever|while|if|unless|for) (?:the |an? )?(?P<noun>{WORD}) "
    rf"(?:(?:that )?(?P<verb>is|are|was|were|has been) (?:still )?(?:in )?|in )"
    rf"(?P<state>{STATE})(?: or (?P<second>{STATE}))?(?: stat(?:us|e))?"
)
def _null_while_in_state(match: re.Match[str], at: Setting) -> Said | None:
    """As in "null unless the order is cancelled"."""
    if not (when := in_state(match, at)):
        return None
    is_reversed = match["word"].lower() == "unless"
    inside, outside = _both_sides(match, at.column, _opposite(when) if is_reversed else when)
    otherwise = _OTHERWISE.match(match.string, match.end())
    is_only = match["only"] or match["after"]
    found = [inside, outside] if otherwise else [outside if is_only else inside]
    # An order that was shipped may have another status by now, and one that is cancelled has not.
    is_final = when.column not in at.names.statuses or _FINAL.fullmatch(match["state"])
    is_exact = is_final or is_quoted(match["state"])
    return Said(
        [replace(each, is_sure=bool(is_exact or each.when == when)) for each in found],
        otherwise.end() if otherwise else None,
    )


_FINAL = pattern(r"cancell?ed|failed|terminated")


@RULES.about_column(
    rf"{_NOT_NULL}|(?:(?<=always )|(?<=always be )|(?<=must be )|(?<=fully ))"
    rf"(?:{FILLED}|has a value)|(?:(?<=always has )|(?<=always have ))a value"
    rf"|(?:{FILLED}|has a value)(?= (?:for|on|in) (?:every|all) )"
)
def _not_null(match: re.Match[str], at: Setting) -> Said:
    if {"null", "or"} < set(match[0].lower().split()) and "missing" not in match[0].lower():
        is_text = HasLength(quote="", column=at.column, shortest=1)
        return Said([NotNull(quote="", column=at.column), is_text])
    is_adjective = " " not in match[0] and _PLAIN_NOUN.match(match.string, match.end())
    is_adjective = is_adjective or _GIVING.match(match.string, match.end())
    is_adjective = is_adjective or _NON_NULL_NOUN.match(match.string, match.start())
    return Said([NotNull(quote="", column=at.column)], tail=Tail.PROSE if is_adjective else None)


_GIVING = pattern(r"(?: field| column)? (?:giving|holding|storing|containing|recording) ")
_NON_NULL_NOUN = pattern(r"non-?nullable [a-z]{3,20} (?:of|that) ")
_PLAIN_NOUN = pattern(
    r" (?:uuid|integer|code|identifier|id|string|key|text|reference|foreign key|timestamp|e-?mail"
    r"|name)\b"
)


@RULES.about_column(
    rf"(?<=always ){NULL}|(?:entirely|all|only) {NULL}s?|never {FILLED}|unpopulated"
    rf"|{NULL}(?= (?:for|on|in) (?:every|all) (?:rows?|records?)$)"
)
def _always_null(match: re.Match[str], at: Setting) -> list[Proposition]:
    return [IsNull(quote="", column=at.column, is_sure="null" in match[0].lower())]


@RULES.about_table(
    rf"(?:each|every|all) (?P<noun>{WORD}(?: {WORD})??){HERE} (?:always |must )?"
    rf"(?:has|have|carries|belongs to|(?:is|are) assigned(?: to)?)"
    r" (?!a unique |a distinct |a different )"
    r"(?:exactly one |a non-null |a known |a value (?:for|in) )?"
    r"|(?:required|mandatory|non-null(?:able)?) (?:columns|fields)(?::| are) "
    rf"|no (?P<other>{WORD}) (?:is (?:missing|without)|lacks|has (?:a )?(?:null|missing))"
    r" (?:its )?"
    r"|(?:no|without) (?:(?:nulls|(?:null|missing) values) in|null|missing) "
)
def _every_row_has(match: re.Match[str], at: Setting) -> Said | None:
    noun = match["noun"] or match["other"] or "row"
    # "Every shipped order has" speaks of some rows only.
    if not (at.names.is_own(noun) or (" " not in noun and at.names.is_listed(noun))):
        return None
    nouns, end = parts(match.string, match.end(), at.names)
    is_denied = match["other"] or match[0].lower().endswith(" in ")
    if is_denied and (other := _OR_COLUMN.match(match.string, end)):
        nouns, end = [*nouns, other[1]], other.end()
    kind = _OF_A_KIND.match(match.string, end) if nouns else None
    if kind and (is_quoted(nouns[-1]) or is_marked(nouns[-1])):
        end = kind.end()
    columns = [at.names.key_of(noun.removesuffix(" column")) for noun in nouns]
    if at.names.subject.column and len(nouns) == 1 and not any(columns):
        columns = [at.names.column_or_own("value" if nouns == ["one"] else nouns[0])]
    # "Has a deleted_at timestamp" may say only that there is one, here or in another table.
    is_sure = not kind or is_quoted(nouns[-1])
    found: list[Proposition] = [NotNull(quote="", column=c, is_sure=is_sure) for c in columns if c]
    found += [replace(each, is_sure=is_sure) for each in missing_columns(nouns, at.names)]
    return Said(found, end) if found else None


_OF_A_KIND = pattern(r" (?:timestamp|date|value)\b")
_OR_COLUMN = pattern(rf",? or ({NAME})")


@RULES.about_table(
    r"(?:none of(?: the (?:columns|fields))?|neither) "
    rf"(?P<names>{NAME}(?:(?:,? (?:n?or|and) |, ){NAME}){{1,11}})"
    rf" (?:(?:is|are|can be)(?: ever)? {NULL}"
    rf"|(?:has|have|contains?)(?: any)? (?:nulls|{NULL} values))"
)
def _none_is_null(match: re.Match[str], at: Setting) -> list[Proposition]:
    nouns = re.split(r",? (?:n?or|and) |, ", match["names"])
    columns = filter(None, map(at.names.column, nouns))
    return [
        *(NotNull(quote="", column=column) for column in columns),
        *missing_columns(nouns, at.names),
    ]


@RULES.about_table(
    rf"(?:(?:each|every|all) )?(?P<state>{STATE}) (?P<noun>{WORD}) (?:always )?"
    rf"(?:has|have|carry) (?:one$|(?:(?P<none>no|an? {NULL})|an?) (?P<column>{NAME}(?: {WORD})??))"
    r"(?: (?:timestamp|date|value))?"
)
@RULES.about_table(
    rf"(?:each|every|all|any) (?P<noun>{WORD}) in the (?P<state>{QUOTED}) stat(?:us|e) "
    rf"(?:has|have) (?:(?P<none>no)|an?) (?P<column>{NAME})"
)
def _rows_in_state_have(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """As in "cancelled orders have no `shipped_at`"."""
    when, column = in_state(match, at), at.names.column_or_own(match["column"] or "value")
    if not when or not column:
        return None
    return [(IsNull if match["none"] else NotNull)(quote="", column=column, when=when)]


@RULES.about_table(rf"(?:(?:each|every|all|any) )?(?P<noun>{WORD}) (?=with |where |whose |in stat)")
def _rows_under_condition_have(match: re.Match[str], at: Setting) -> Said | None:
    """As in "orders with status = 'placed' have no `shipped_at`"."""
    found = condition(match.string, match.end(), at.names)
    has = _HAS.match(match.string, found[1]) if found else None
    column = at.names.column_or_own(has["column"]) if has else None
    if not (found and has and column):
        return None
    kind = IsNull if has["none"] else NotNull
    return Said([kind(quote="", column=column, when=found[0])], has.end())


_HAS = pattern(
    rf" (?:always )?(?:has|have) (?:(?P<none>no|an? {NULL})|an?(?: non-null)?) (?P<column>{NAME})"
    r"(?: (?:timestamp|date|value))?"
)


@RULES.about_table(
    rf"only (?P<state>{QUOTED}|{_FINAL.pattern}) (?P<noun>{WORD}) (?:has|have) "
    rf"(?:one$|an? (?P<column>{NAME}(?: {WORD})??))"
)
def _only_rows_in_state_have(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    when, column = in_state(match, at), at.names.column_or_own(match["column"] or "value")
    return [IsNull(quote="", column=column, when=_opposite(when))] if when and column else None
