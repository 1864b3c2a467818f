"""Rules for foreign keys."""

import re
from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import Proposition, References, Unread
from datahub_freshness_action.claims.decide.reading.cues import DESCRIBES
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import (
    ASIDE,
    NAME,
    WORD,
    any_word,
    bare,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import is_marked, looks_like_table, stems

RULES = Grammar()

_KEY_ENDINGS = ("id", "key", "code", "number", "uuid", "sku", "name", "email")


@RULES.about_column(
    r"(?:(?:an? |the )?(?:(?:self-referencing|self-referential|nullable|optional) )?"
    r"(?P<key>foreign[ -]key|fk)(?: reference)?"
    r"(?::|(?= \(\w{1,64}\.)| to| into| on| ->| referencing"
    r"| (?:relating|linking|connecting|that links) (?:the|this|each) \w{2,20} to"
    r"|,? (?:that |which )?(?:references|links to|linking to|points (?:to|at)|pointing (?:to|at)))"
    r"|(?P<firm>(?:(?:(?:as )?an? )?(?:many-to-one )?reference to|referencing"
    r"|(?:references|reference(?! values| range)):?"
    r"|(?:refers?|points?|corresponds?|resolves?) to"
    r"|a subset of(?= \S{1,120}\.\w)|points? at"
    r"|comes? from(?= `)|links (?:each"
    r"|every) \w{1,30}+ to"
    r"|(?:matches )?an? (?:valid|existing)(?= \S{1,120} (?:in|of|from) | \w{1,64}\.\w)"
    r"|->|(?:exists?|found|appears?|present|listed) in|matches|match|a match in"
    r"|an? (?:matching|corresponding) (?:row|record) in)"
    r"(?: (?:an?|one|some)(?: existing| valid)? (?:row|record|entry) (?:in|of)"
    rf"| (?:an?|the) (?:[a-z]{{1,30}}+ )?(?!id |key )[a-z]{{1,30}}+ in)?)"
    r"|links (?:the|each) \w{1,30}+ to its (?:\w{1,30}+ ){1,2}in"
    r"|(?:link(?:s|ed)?(?: each \w{1,30}+)?|joins?|maps?|join key)(?: back)? to|joins? (?:with|on))"
    rf" (?P<bracket>\()?(?:the (?:{WORD}'s )?|an? )?(?:(?P<first>{NAME})(?: column| field)? "
    r"(?:in|of|(?<!s` )on|from) "
    rf"(?:the )?"
    rf"(?=`|table |{WORD}(?:$|[,;.)]| table| model)))?"
    rf"(?:table )?(?P<table>{NAME})(?P<word> table| model| dimension)?"
    rf"(?: ?\((?P<inner>{NAME})\)| (?:on|via|by|using) (?:its )?(?P<on>{NAME}))?(?(bracket)\))"
)
def _foreign_key(match: re.Match[str], at: Setting) -> Said | None:
    name = match["table"]
    is_named = is_marked(name) or match["word"] or match["key"]
    is_named = is_named or is_marked(match["inner"] or match["on"] or "")
    is_plural = name.islower() and looks_like_table(name)
    is_always = bool(_ALWAYS.search(match.string, max(match.start() - 40, 0), match.start()))
    is_plural &= is_always or match[0].lower().startswith(("ref", "exist"))
    if not (is_named or is_plural) or name.lower() in (
        "another",
        "other",
        "same",
        "this",
        "parent",
    ):
        return None
    if _REGEX.search(name):
        return None if name.startswith("`^") else Said([Unread(quote="")])
    first = match["first"] or "id"
    is_key = is_marked(first) or first.lower().endswith(("id", "key"))
    if not is_key or not bare(name)[-1].isalnum():
        return None
    is_loose = bool(_LOOSE.match(match[0])) and not (is_always or " existing " in match[0])
    if is_loose and not (match["first"] or "." in name):
        return None
    if at.names.column(name) and not (match["word"] or "." in name or match["key"]):
        return None
    table, target = bare(name), match["inner"] or match["on"] or match["first"]
    if target and not is_marked(target) and target.lower() != "id":
        target = None
    start, _, last = table.rpartition(".")
    # Two parts are a table and its column, or a schema and its table.
    is_column = last.lower().endswith(_KEY_ENDINGS) or bool(at.names.column(last))
    is_column = is_column or (
        looks_like_table(start.rpartition(".")[2]) and not looks_like_table(last)
    )
    if start and not target and is_column:
        table, target = start, last
    # A join may leave rows unmatched, and "the customer table" may be called `dim_customers`.
    is_sure = bool(match["key"] or match["firm"]) and not is_loose
    firm = _NO_ORPHANS.match(match.string, match.end())
    is_sure |= bool(firm)
    target = bare(target).rpartition(".")[2] if target else None
    found = References(quote="", column=at.column, table=table, target=target, is_sure=is_sure)
    # Further words may say how a value must be changed before it matches.
    is_join = not is_sure and target and _JOINS.match(match[0])
    if is_join and _END_OR_PURPOSE.match(match.string, match.end()):
        found = replace(found, is_sure=True, is_join=True)
    goes_on = (target or match["word"]) and DESCRIBES.match(match.string, match.end())
    tail = Tail.PROSE if goes_on or found.is_join else None
    return Said([found], firm.end() if firm else None, tail)


@RULES.about_column(
    r"(?:points|refers|links)(?: (?:the|each) \w{2,30})?(?: back)? to (?:the|an?|its) "
    r"(?:[\w']{1,30} ){0,3}?(?:(?:record|row|entry) (?:in|of|via)|\w{2,30} in) (?:the )?"
    rf"(?P<table>{NAME})(?: table)?(?: \((?P<target>{NAME})\))?"
)
@RULES.about_column(rf"one (?:registered|listed|found) in (?P<table>{NAME})")
@RULES.about_column(rf"see (?P<table>{NAME}), which this column references")
def _points_to_row(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """As in "links the ticket to the customer's record in `accounts`"."""
    name, target = match["table"], match.groupdict().get("target")
    is_named = is_marked(name) or (target and looks_like_table(name))
    # On the table's own key, it is the other table that refers to this one.
    if not is_named or at.column == at.names.own_key() or at.names.column(name) == name:
        return None
    table, _, column = bare(name).rpartition(".")
    if not (table and column.lower().endswith(_KEY_ENDINGS)):
        table, column = bare(name), bare(target or "")
    return [
        References(quote="", column=at.column, table=table, target=column or None, is_sure=False)
    ]


@RULES.about_column(
    r"(?:an? )?self[ -](?:reference|referencing|referential|join)(?: (?:foreign )?key| link)? "
    r"(?:to|on) "
    r"(?:the )?"
    rf"(?P<target>{NAME})",
    Tail.PROSE,
)
@RULES.about_column(
    r"(?:referenc(?:es|ing)|(?:points|refers)(?: back)? to) "
    rf"(?:(?:the|that|another)(?: {WORD}'s)? )?"
    rf"(?P<target>{NAME})(?: of (?:the|another) \w{{2,20}}(?: \w{{2,20}})?)? (?:in|of) "
    r"(?:the same|this(?: same)?) table"
)
def _self_reference(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    target, table = at.names.column(match["target"]), at.names.subject.table
    return [References(quote="", column=at.column, table=table, target=target)] if target else None


_NO_ORPHANS = pattern(
    r" \((?:many-to-one, )?no orphans\)"
    rf"|(?: {ASIDE})?[,;]? (?:and )?(?:(?:with |there are )?no orphan(?:s|(?:ed)? \w{{3,20}})"
    r"|every value has a match|(?:is )?never orphaned)"
)
_END_OR_PURPOSE = pattern(r"$|;| to (?:get|bring in|add|look up|retrieve|fetch|see) ")
_JOINS = pattern(r"join|link|match")
_REGEX = pattern(r"[\^\[\\*+{]")
_ALWAYS = any_word(r"always|must|every|all|each")
_LOOSE = pattern(r"come|listed|appear|found|present|correspond|match")


@RULES.about_table(rf"(?:foreign keys?|fks?): (?={NAME} \()")
def _listed_keys(match: re.Match[str], at: Setting) -> Said | None:
    """As in "foreign keys: order_id (orders), product_id (products)"."""
    found: list[Proposition] = []
    end = match.end()
    while len(found) < 12 and (key := _KEY_AND_TABLE.match(match.string, end)):
        if not (column := at.names.column(key[1])):
            break
        found.append(References(quote="", column=column, table=bare(key[2])))
        end = key.end()
    return Said(found, end) if found else None


_KEY_AND_TABLE = pattern(rf"(?:,? and |, )?({NAME}) \((`?\w{{1,120}}s`?)\)")


@RULES.about_table(
    rf"(?:(?:each|every) (?P<noun>{WORD}) )?"
    r"(?P<verb>references|belongs to|(?:joins?|links) (?:to|with)) "
    rf"(?:an? {WORD} (?:in|of) )?(?:the )?(?P<table>{NAME})"
    rf"(?P<word> table)? (?:on|via|by|through|using) (?P<column>{NAME})"
)
def _joined_on(match: re.Match[str], at: Setting) -> Said | None:
    """On the table's own key, it is the other table that refers to this one."""
    is_own = match["noun"] in (None, "one") or at.names.is_own(match["noun"])
    column = at.names.column(match["column"]) if is_own else None
    is_plural = stems(match["table"]) == stems(match["column"])[:-1]
    is_named = is_marked(match["table"]) or match["word"] or is_plural
    if not column or column == at.names.own_key() or not is_named:
        return None
    firm = _NO_ORPHANS.match(match.string, match.end())
    is_sure = match["verb"].lower() == "references" or bool(match["noun"] or firm)
    found = References(quote="", column=column, table=bare(match["table"]), is_sure=is_sure)
    return Said([found], firm.end() if firm else None)


@RULES.about_table(
    rf"(?:each|every) (?P<noun>{WORD}) (?:references|refers to|belongs to|points to) "
    rf"(?:an?|one|exactly one) (?:valid |existing )?(?P<other>{WORD}) (?:listed )?in (?:the )?"
    rf"(?P<table>{NAME})"
    r"(?P<word> table)?"
)
def _each_belongs(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    column = at.names.key_of(match["other"]) if at.names.is_nearly_own(match["noun"]) else None
    is_plural = stems(match["table"]) == stems(match["other"])
    is_named = is_marked(match["table"]) or match["word"] or is_plural
    if not column or column == at.names.own_key() or not is_named:
        return None
    return [References(quote="", column=column, table=bare(match["table"]))]
