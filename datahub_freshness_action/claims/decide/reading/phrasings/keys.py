"""Rules for uniqueness and primary keys."""

import re
from dataclasses import replace
from functools import partial

from datahub_freshness_action.claims.decide.propositions import NotNull, Proposition, Unique
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import (
    HERE,
    NAME,
    WORD,
    any_word,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import is_marked, singular, stems
from datahub_freshness_action.claims.decide.reading.nouns import NOUN, missing_columns, parts
from datahub_freshness_action.claims.decide.reading.subjects import rewords

RULES = Grammar()


def _key(columns: tuple[str, ...], *, is_sure: bool = True) -> list[Proposition]:
    filled = [NotNull(quote="", column=column, is_sure=is_sure) for column in columns]
    return [Unique(quote="", columns=columns, is_sure=is_sure), *filled]


@RULES.about_column(
    r"(?:the |a |its )?(?:table's )?(?P<kind>(?:unique|surrogate|natural) )?(?:composite )?"
    r"(?:primary[ -]key|pk)"
    rf"(?: (?:of|for) (?:the |this |each |an? )?(?P<noun>{NOUN}))?"
)
def _primary_key(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    noun = re.sub(r" (?:table|model|dimension|fact)$", "", match["noun"] or "row")
    is_own = noun in ("table", "model", "dataset") or at.names.is_table(noun)
    key = Unique(quote="", columns=(at.column,), marked_as=f"{match['kind'] or ''}primary".lower())
    return [key, NotNull(quote="", column=at.column)] if is_own or at.names.is_own(noun) else None


@RULES.about_column(
    r"(?:the |an? |its )?(?P<own>table's )?"
    r"(?:(?:composite |alternate )?unique(?: business| natural)?|natural|business|candidate"
    r"|alternate) key(?: that [^,;]{1,80}+$)?|(?<=as )the unique row identifier"
    r"|(?<=is )the unique identifier|(?:(?<=forms )|(?<=form ))the key"
)
def _other_key(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """In a column's description, a mere "natural key" may be that of another table."""
    is_ours = match["own"] or (at.has_verb and not at.names.subject.column)
    if not is_ours or at.names.keeps_versions:
        return None
    return [Unique(quote="", columns=(at.column,))]


@RULES.about_column(
    r"(?:(?:never|not|can not)(?: be)? (?:shared|repeated|duplicated) (?:by|between|across|among)"
    rf"(?: two)?|the same \w{{2,20}} can not (?:appear|be used) (?:on|for|by) more than one) "
    rf"(?P<noun>{WORD})"
    rf"|(?:(?:each|every|an?) (?P<value>{WORD}) )?(?:belongs to|identifies|maps to|is used by"
    rf"|is assigned to) (?:(?:exactly|only|just|at most) one|a single) (?P<one>{WORD})"
)
def _of_one_row(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """As in "each address belongs to exactly one customer"."""
    names = at.names
    if not names.is_own(match["noun"] or match["one"]) or names.keeps_versions:
        return None
    value = match["value"] or "value"
    if names.column_or_own(value) != at.column and value not in ("address", "value"):
        return None
    # A manager's id also identifies exactly one employee.
    if match["one"] and stems(at.column)[-1:] in (("id",), ("by",), ("key",)):
        return [Unique(quote="", columns=(at.column,))] if at.column == names.own_key() else None
    return [Unique(quote="", columns=(at.column,), is_sure=not match["one"])]


@RULES.about_column(
    rf"no two (?P<rows>{WORD}) (?:currently )?(?:share|have) (?:the same|an?) "
    rf"(?P<value>{WORD}(?: {WORD})??)"
)
@RULES.about_column(rf"(?:each|every) (?P<rows>{WORD}) has its own(?P<value>)")
def _none_is_shared(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    is_ours = not match["value"] or rewords(match["value"], at.column)
    if not (is_ours and at.names.is_own(match["rows"])) or at.names.keeps_versions:
        return None
    return [Unique(quote="", columns=(at.column,))]


@RULES.about_column(
    r"(?:unique(?: only)?|(?:forms )?(?:the )?(?:composite )?primary key),? "
    rf"(?:(?:together|in combination|when combined) with) (?P<other>{NAME})"
)
@RULES.about_column(
    rf"(?:together|combined) with (?P<other>{NAME}),? (?:it |this )?(?:(?:forms|is) the "
    rf"(?:table's )?(?:composite |primary |unique ){{0,2}}key|is unique"
    r"|uniquely identifies (?:a|each) (?:row|record))"
)
def _part_of_key(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    other = at.names.column(match["other"])
    if not other or other == at.column or _MORE_PARTS.match(match.string, match.end("other")):
        return None
    return [Unique(quote="", columns=(other, at.column))]


_MORE_PARTS = pattern(r",? and |, (?!it |this |is |forms |uniquely )")


@RULES.about_column(rf"identifies (?:each|every|an?) (?P<noun>{WORD}) uniquely")
def _identifies_uniquely(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    is_key = at.column == at.names.own_key() and at.names.is_own(match["noun"])
    return [Unique(quote="", columns=(at.column,))] if is_key else None


@RULES.about_column(r"(?:the |an? )?surrogate key(?: (?:of|for) (?:the|this) (?:table|model|row))?")
def _surrogate_key(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """In a table of facts, the keys of its dimensions are called that too."""
    is_own = at.column == at.names.own_key() and not at.names.keeps_versions
    return [Unique(quote="", columns=(at.column,))] if is_own else None


@RULES.about_column(
    rf"(?:(?:the |an? |each |this )?(?:(?P<owner>{WORD})'s )?(?:globally )?unique,? "
    rf"(?P<what>(?:{WORD} ){{0,2}}?"
    r"(?:identifier|id|key|number|code|string|reference))\b"
    r"(?: (?:for|of|(?:assign|giv|allocat|issu)\w{0,2} to|(?:that )?identif(?:ies|ying))"
    r"|(?! of))"
    r"|(?:that |which )?uniquely identif(?:y|ies|ying)|identif(?:y|ies)"
    rf"(?= (?:an?|each|every) (?:row|record){HERE}$))"
    r"(?:(?<=for)|(?<=of)|(?<=to)|(?<=ies)|(?<=ify)|(?<=ying)|(?P<alone>))"
    rf"(?(alone)|(?: (?:the |this |each |every |an? )?(?:single |particular |individual )?"
    rf"(?P<noun>{NOUN})))",
    Tail.PROSE,
)
def _identifier(match: re.Match[str], at: Setting) -> Said | None:
    """The identifier of another thing is unique among those things, and not among these rows."""
    names, noun = at.names, match["noun"]
    # A table may have both `id` and `invoice_id`.
    is_own_key = at.column == names.own_key() or stems(at.column) == ("id",)
    goes_on = match.string[match.end() : match.end() + 2].strip(" (-,;:") != ""
    goes_on &= match.string[match.end() : match.end() + 1] == " "
    noun = noun and noun.removesuffix(" record")
    # In "unique order number", the noun comes first.
    kind = match["owner"] or (match["what"] or "").rpartition(" ")[0]
    if not noun and kind and kind.lower() not in _KINDS_OF_KEY:
        noun = kind
    is_shared = _SHARED.search(match.string, match.end(), match.end() + 120)
    # "A row of `products`" is none of these rows.
    is_elsewhere = goes_on and not is_own_key and not _HERE.match(match.string, match.end())
    if is_shared or (noun and names.is_own(noun) and is_elsewhere):
        return None
    if noun and stems(noun) == names.noun:
        is_sure = is_own_key or stems(at.column)[:1] not in (("parent",), ("original",))
    elif not noun or names.is_own(noun):
        is_sure = is_own_key or (bool(noun) and stems(noun or "") != ("object",))
        if not is_sure and stems(at.column)[-1:] == ("id",) and "unique" not in stems(at.column):
            return None
    elif names.is_nearly_own(noun) and (is_own_key or not names.own_key()):
        if not (is_own_key or names.key_of(noun) == at.column or "uniquely" in match[0].lower()):
            return None
        is_sure = False
    elif names.subject.columns[:1] == (at.column,) == (names.own_key(),) and not names.key_of(noun):
        is_sure = True
    else:
        return None
    is_sure &= is_own_key or "unique" in match[0].lower()
    may_repeat = names.keeps_versions and stems(noun or "") not in (("row",), ("record",))
    if may_repeat and "uniquely" not in match[0].lower():
        return None
    is_sure &= not (may_repeat or names.may_be_parent(noun or ""))
    found = Unique(quote="", columns=(at.column,), is_sure=is_sure)
    return Said([replace(found, may_be_of_another=_may_be_anothers(noun, at, is_own_key))])


def _may_be_anothers(noun: str | None, at: Setting, is_own_key: bool) -> bool:
    """The `id` of `results` may be a player's. The `result_id` is a result's, by any name."""
    if not noun or stems(noun) in (at.names.noun, ("row",), ("record",)):
        return False
    return not (is_own_key and (len(stems(at.column)) > 1 or at.names.is_nearly_own(noun)))


_KINDS_OF_KEY = (
    "identifying",
    "internal",
    "surrogate",
    "numeric",
    "integer",
    "random",
    "sequential",
)
_SHARED = any_word(r"shared|repeat(?:s|ed)?|reused")
_HERE = pattern(r" (?:(?:in|of) (?:this|the) (?:table|model|dataset|catalog|registry)|and )")


@RULES.about_column(
    rf"unique (?:within|per|for each|for every|to each) (?:an? |each |the |its )?(?P<noun>{NOUN})"
)
def _unique_within(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    noun = match["noun"]
    if at.names.is_own(noun) or noun.lower() in ("table", "dataset"):
        return [Unique(quote="", columns=(at.column,))]
    group = at.names.key_of(noun)
    if not group or group == at.column:
        return None
    return [Unique(quote="", columns=(group, at.column), is_within_first=True, is_sure=False)]


@RULES.about_column(
    r"(?:the |a )?(?:natural|business) key(?:(?= (?:of|for) the table)"
    r"| (?:of|for) this (?:\w{2,20} )?table)"
    r"|(?:globally )?unique(?! values:)"
    r"|(?:distinct|different)(?= (?:for|on|in|across) (?:every|each|all|the|this) )"
    r"|(?:each|every) (?:row|record) has a (?:different|distinct|unique) (?:value|one)"
    rf"|two {WORD} never (?:share|have) the same (?:one|value)"
    r"|no value (?:is repeated|repeats|(?:appears|occurs) (?:twice|more than once))"
    r"|duplicates (?:are not (?:allowed|possible|permitted)|(?:do not|never) (?:occur|appear))"
    r"|(?<=for )uniqueness"
    r"|(?<=is )distinct|(?<=are )(?:distinct|different)|(?<=all )(?:distinct|different)"
    r"|100% (?:distinct|unique)|duplicate-free|non-repeating"
    r"|(?:no|without|never (?:has|contains)|(?:does|do) not (?:contain|have)) "
    r"(?:duplicates|dupes|repeats|(?:duplicated?|repeated) values)"
    r"|(?:never|not|does not|do not) (?:duplicated|reused|repeat(?:s|ed)?)"
    r"|(?:appears?|occurs?|shows up) (?:only |exactly |at most |just )?once"
    r"|(?:never|does not|do not) (?:appears?|occurs?) (?:twice|more than once)"
    rf"|no two {WORD} (?:share|have) (?:one|it|(?:the same|a) (?:value|one))"
)
def _unique(match: re.Match[str], at: Setting) -> Said:
    unique = partial(Unique, quote="", columns=(at.column,))
    is_anothers = stems(at.column)[-1:] == ("id",) and at.column != at.names.own_key()
    may_repeat = is_anothers or at.names.keeps_versions
    # "Unique email address" is a rule, and "unique visitors" is a count.
    noun = _NAMED.match(match.string, match.end())
    is_named = noun and singular(noun[1]) == noun[1] and at.names.column(noun[1]) == at.column
    if noun and is_named and not may_repeat:
        return Said([unique(is_sure=not noun[0].endswith(" "))], noun.end(1), Tail.PROSE)
    # What is unique in the world, as a meter's serial is, repeats in a table of its readings.
    is_sure = not (may_repeat and _IN_THE_WORLD.search(match[0]))
    # As in "unique three-letter code for the country", in a table of another thing.
    owner = _CODE_OF.match(match.string, match.end())
    return Said([unique(is_sure=is_sure and (not owner or at.names.is_nearly_own(owner[1])))])


_CODE_OF = pattern(
    r"(?: [\w-]{1,20}){1,3} (?:code|id|identifier|key|number) (?:for|of|(?:that )?identif\w{3,4}) "
    rf"(?:the |each |an? )?({NOUN})"
)


_IN_THE_WORLD = pattern(r"globally|reused|no two (?!rows|records)")
_NAMED = pattern(rf" ({NOUN})(?: (?=\w))?")


@RULES.about_table(
    r"(?:the |its |a )?(?:table's )?(?:(?:composite|compound) )?(?:(?P<primary>primary key|pk)"
    r"|(?:unique|natural|composite) key|key)(?: of (?:this|the) table)?(?::| is| -| =| on| of)? "
    r"(?:the )?"
    r"(?=[`(\w])|(?:(?:uniquely )?keyed|unique|deduplicated|uniquely identified)"
    r" (?:by|on|per|across) "
    rf"|(?:each|every) {WORD} is (?:uniquely identified by|identified by a unique) (?:its )?"
    r"|identified by (?=\S{1,120} and \S{1,120} together)|identified by a unique,? (?:random )?"
    r"|(?<=with )a (?:unique|distinct) (?=\S{1,120} (?:on|for|in) (?:every|each) (?:row|record))"
    rf"|(?:no|without) (?:duplicated?|repeated) |no two {WORD} (?:share|have) (?:the same|an?) "
    rf"|(?:(?:each|every) {WORD} has|each with) "
    r"(?:a unique|a distinct|a different|its own(?: unique| distinct)?) "
)
def _keyed_by(match: re.Match[str], at: Setting) -> Said | None:
    nouns, end = parts(match.string, match.end(), at.names)
    owner = _OWNER.match(match[0])
    if owner and not at.names.is_nearly_own(owner[1]):
        return None
    # In a column's description, "the key of the invoice" is the key of another table.
    if at.names.subject.column and match[0].lower().endswith((" of ", " of the ")):
        return None
    if match[0].lower().strip() == "key" and not all(map(is_marked, nouns)):
        return None
    plain = (noun.removesuffix(" values").removesuffix(" column") for noun in nouns)
    keys = [at.names.key_of(noun) or at.names.column_or_own(noun) for noun in plain]
    if not nouns or not all(keys):
        return Said(missing, end) if (missing := missing_columns(nouns, at.names)) else None
    columns = tuple(dict.fromkeys(filter(None, keys)))
    if match["primary"]:
        return Said(_key(columns), end)
    # A plain "key" may be one to join or to partition by.
    cue = match[0].lower().removeprefix("the ")
    is_sure = not (cue.startswith(("key", "natural")) and at.names.keeps_versions)
    is_sure &= (
        not cue.startswith(("key:", "key is"))
        or len(columns) > 1
        or columns == (at.names.own_key(),)
    )
    unique = Unique(quote="", columns=columns, is_sure=is_sure)
    if " has " in cue and owner and at.names.is_own(owner[1]):
        return Said([*(NotNull(quote="", column=column) for column in columns), unique], end)
    return Said([unique], end)


@RULES.about_table(rf"identified by (?:its |the )?(?P<name>{NAME})")
def _identified_by(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """By any other column, it may be another thing that is identified."""
    key = at.names.own_key()
    is_key = key and at.names.column(match["name"]) == key and not at.names.keeps_versions
    return [Unique(quote="", columns=(key,), is_sure=False)] if key and is_key else None


@RULES.about_table(
    rf"(?:use |with )?(?P<name>{NAME}) (?:(?:serving|acting) )?as (?:the|its) "
    r"(?:(?P<primary>primary)|unique) key"
)
def _named_as_key(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    if not (column := at.names.column(match["name"])):
        return missing_columns([match["name"]], at.names) or None
    return _key((column,)) if match["primary"] else [Unique(quote="", columns=(column,))]


@RULES.about_table(r"no (?=[^,;]{1,120} (?:pair|combination) )")
def _no_pair_twice(match: re.Match[str], at: Setting) -> Said | None:
    nouns, end = parts(match.string, match.end(), at.names)
    columns = tuple(filter(None, map(at.names.key_of, nouns)))
    twice = _TWICE.match(match.string, end)
    if not twice or len(columns) < max(len(nouns), 2):
        return None
    return Said([Unique(quote="", columns=columns)], twice.end())


_TWICE = pattern(r" (?:(?:occurs|appears) (?:twice|more than once)|repeats|is repeated)")
_OWNER = pattern(rf"(?:each|every|no two) (?!with )({WORD})")


@RULES.about_table(rf"lists (?:each|every) (?P<noun>{WORD}) (?:only |exactly )?once")
@RULES.about_table(rf"no (?P<noun>{NAME}) (?:is (?:repeated|duplicated)|repeats|appears twice)")
@RULES.about_table(rf"(?:exactly )?one (?P<noun>{NAME}(?: {WORD})??) per (?:row|record)")
@RULES.about_table(
    rf"(?:each|every|an?) (?P<noun>{NAME}(?: {WORD})??) "
    rf"(?:(?:appears|appearing|occurs|shows up|(?:is )?listed)(?: here| in this {WORD})?"
    r" (?:only |exactly |at most )?once|(?:has|gets|is represented by|appears (?:in|on)) "
    r"(?:exactly one|(?:one and )?only one|one|a single|its own) (?:row|record))"
)
def _appears_once(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    key = at.names.key_of(match["noun"])
    # An order has "one customer per row" too.
    is_shared = match[0].lower().endswith((" per row", " per record")) and key != at.names.own_key()
    return [Unique(quote="", columns=(key,))] if key and not is_shared else None
