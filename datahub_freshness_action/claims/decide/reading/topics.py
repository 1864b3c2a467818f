"""Finds the subject of a clause: the table, some columns, or something else."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from datahub_freshness_action.claims.decide.reading.marks import (
    ASIDE,
    HERE,
    NAME,
    WORD,
    bare,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import (
    TableNames,
    holds_times,
    is_marked,
    looks_like_column,
    looks_like_table,
    stems,
)
from datahub_freshness_action.claims.decide.reading.subjects import is_called, plain_subject


@dataclass(frozen=True)
class Topic:
    columns: tuple[str, ...] = ()
    """None for the table."""
    is_foreign: bool = False
    """It is something else, such as another table, and nothing said of it is read."""
    is_sure: bool = True
    is_combination: bool = False
    is_each: bool = False
    """As in "both `a` and `b`"."""
    is_implied: bool = False
    """The subject is the rows, as in "all orders are in USD", in a column's description."""


class Mention(NamedTuple):
    topic: Topic
    end: int
    is_label: bool = False
    """As in "`status`: never null"."""
    is_stated: bool = False
    """The words show that these are columns, whatever is said of them."""


_VERBS = (
    r"is|are|has|have|holds?|contains?|includes?|stores?|takes?|must|can|may|will|never|always"
    r"|references?|refers?|ranges?|starts?|begins?|ends?|joins?|links?|points?|maps?|matches|match"
    r"|uniquely|does|do|together|covers?|spans?|falls?|lies?|runs?|exists?|appears?|consists?|gives"
    r"|records|indicates|identifies|shows|tracks|only|forms?|varies|serves|equals|refreshes|values:"
    r"|exclusively|originates|occurs?|lists|selects|pulls|corresponds|reads|depends|identify"
    r"|resolves?|classifies|marks|assigns|follows?|uses?|acts|carry|carries|go|goes|vary|stay"
    r"|remain|belongs?|comes?|both"
    r"|rolls|conforms|tells|referencing"
    r"|tops out|also|combines|aggregates|gets|cannot|currently|stays|remains|contain|exceeds|->"
    r"|[<>]=?|= "
    r"|in [({\[]"
)
_BEFORE_VERB = rf" (?=(?:{_VERBS})(?:\b|(?<!\w)))"
_VERB_NEXT = pattern(_BEFORE_VERB)
_PRONOUN = pattern(rf"(?:it|this|they|these){_BEFORE_VERB}")
_IT = pattern(r"(?:it|they) ")
_THIS_TABLE = pattern(
    rf"(?:(?:this|the) (?:(?P<name>{NAME}) )?(?:table|dataset|model|view|mart)|(?:the |this )?data"
    r"|(?:this|the(?= \w{1,12} (?:currently )?(?:lists|has|holds|contains) )) "
    r"(?:catalog(?:ue)?|registry|roster|dimension|extract|snapshot|lookup)"
    rf"|rows|records){_BEFORE_VERB}"
)
_THIS_COLUMN = pattern(
    r"(?:(?:this|the|its|each|every|all(?: of)?(?: these| the)?|a(?= value)) )?(?:non-null )?"
    r"(?:column|field|attribute|values?|entries|one|ids?|codes?|dates|timestamps|amounts|series)"
    rf"(?: in this (?:column|field)| here)?{_BEFORE_VERB}|(?:the|this) (?:column|field)'s "
    r"|(?:the )?(?:column|field) (?=(?:data )?type\b)"
)
_ROWS_ARE = pattern(
    rf"(?:(?:all(?: of)?(?: the)?|each|every|an?) )?({WORD})(?: listed)? "
    rf"(?:(?:is|are) (?:\w{{2,20}}ed|written) (?:(?:in|into|as|through|via) |(?:for )?(?=either ))"
    r"|(?:is|are) (?:labell?ed|marked|rated) |comes? (?:through|from|via) |falls? into |"
    r"(?=(?:is|are|belongs?|can be one of|falls? (?:within|between)|sits?) ))"
)
_LOADED = pattern(
    rf"({WORD}) (?=are (?:refreshed|updated|loaded|synced|ingested|unique|keyed|identified"
    rf"|deduplicated"
    rf"|uniquely) )"
)
_YOU_SEE = pattern(r"you (?:will )?(?:only )?(?:ever |always )?(?:see|get|find) ")
_EVERY_ROW_HAS = pattern(rf"(?:every|each|all) ({WORD}){HERE} (?:has|have) (?:an? )?")
_GLOSSED = pattern(rf"(?:(?:the|each|every|all) )?{WORD}(?: {WORD})? \(({NAME})\){_BEFORE_VERB}")
_OF = pattern(r" (?:of |that is |(?=[=<>]))?")
_OPENING = pattern(
    r"(?:(?:the|each|every|all|both|its|their|an?) )?"
    rf"(?:(?P<owner>{WORD})(?:'s|') (?=`)|(?!values? )(?P<gloss>{WORD}) in (?=`))?"
    r"(?:(?:possible |allowed |valid |accepted )?"
    r"(?:values? (?:in|of|for) (?:the )?|(?=statuses )))?"
    r"(?:(?P<pair>(?:combination|pair)(?: of)? )|(?P<word>(?:column|field)s? ))?(?P<bracket>\()?"
)
_STEP = pattern(rf"{NAME}(?:'s)?")
_CLOSING = pattern(
    rf"(?P<word> (?:column|field)s?|(?<=`) (?:timestamp|flag))?(?: values?)?{HERE}"
    rf"(?: (?:of|for) (?:the|this|each|an?|every) (?P<owner>{WORD}))?"
)
_AND = pattern(r",? and (?:the )?|, | ?[+/] ?")
_LABEL = pattern(rf"(?: {ASIDE})?(?::| --?) |(?: {ASIDE}):?$")
_ASIDE_THEN_VERB = pattern(
    rf"(?: {ASIDE})?(?P<together> together| combination| pair|(?= forms? ))?(?:(?<=`), which)?"
    rf"{_BEFORE_VERB}"
    r"(?:(?:forms?|make up) )?"
)
_DESCRIBES = pattern(
    r"(?:is (?:the|an?)|holds|stores|gives|records|indicates|identifies|shows|tracks|contains the) "
)
_KEYWORDS = ("type", "source", "key", "grain", "range", "format", "length", "value", "note")


def topic_at(
    text: str, start: int, names: TableNames, home: Topic, last: Topic, *, lists_column: bool
) -> Mention | None:
    if found := _PRONOUN.match(text, start) or (last.is_foreign and _IT.match(text, start)):
        if found[0].lower() == "this ":
            return Mention(home, found.end())
        if last.is_foreign:
            return Mention(replace(home, is_sure=False) if home.columns else last, found.end())
        # After a sentence on another column, "it" may be either.
        is_clear = not home.columns or last.columns == home.columns
        return Mention(last if is_clear else replace(home, is_sure=False), found.end())
    if found := _THIS_TABLE.match(text, start):
        is_data = "data " in found[0].lower() or text.startswith("go back", found.end())
        if is_data and holds_times(" ".join(home.columns)):
            return Mention(home, found.end())
        name = found["name"]
        is_this = not name or names.is_table(name) or names.is_own(name) or text[start + 2] == "i"
        return Mention(Topic(is_foreign=not is_this), found.end())
    if (found := _EVERY_ROW_HAS.match(text, start)) and names.is_own(found[1]):
        name = _name_at(text, found.end(), names, home)
        link = name and names.column(f"`{name[0]}`") and _OF.match(text, name[1])
        if name and link:
            return Mention(Topic((name[0],)), link.end())
    if named := _columns_at(text, start, names, home, lists_column=lists_column):
        return named
    if (found := _GLOSSED.match(text, start)) and (column := names.column(found[1])):
        # In "large orders (`amount`) are", the brackets do not rename the subject.
        is_renamed = not set(stems(found[0].partition("(")[0])).isdisjoint(stems(column))
        return Mention(Topic((column,), is_sure=is_renamed), found.end())
    return _plain_subject(text, start, names, home, last)


def _plain_subject(
    text: str, start: int, names: TableNames, home: Topic, last: Topic
) -> Mention | None:
    """One that names no column, such as "values" or "all orders"."""
    if (found := _LOADED.match(text, start)) and names.is_listed(found[1]) and not home.columns:
        return Mention(Topic(), found.end())
    if (found := _THIS_COLUMN.match(text, start)) and (home.columns or last.columns):
        return Mention(home if home.columns else last, found.end())
    if home.columns and (found := _ROWS_ARE.match(text, start)) and names.is_listed(found[1]):
        return Mention(replace(home, is_implied=True), found.end())
    if found := _YOU_SEE.match(text, start):
        return Mention(replace(home, is_sure=" only " in found[0]), found.end())
    return None


def reworded_topic(
    text: str, start: int, names: TableNames, home: Topic, *, is_opening: bool
) -> Mention | None:
    """For a subject that `topic_at` does not know."""
    if home.columns != ((names.subject.column,) if names.subject.column else ()):
        return None
    found = plain_subject(text, start, names, is_opening=is_opening)
    return found and Mention(replace(home, is_sure=found.is_sure), found.end)


def _name_at(text: str, start: int, names: TableNames, home: Topic) -> tuple[str, int] | None:
    """The longest run of words that names a column, or else a name in code."""
    ends: list[int] = []
    place = start
    while len(ends) < 5 and (step := _STEP.match(text, place)):
        if ends and (is_marked(step[0]) or _VERB_NEXT.match(text, place - 1)):
            break
        ends.append(step.end())
        place = step.end() + 1
        if is_marked(step[0]) or not text.startswith(" ", step.end()):
            break
    for end in reversed(ends):
        phrase = text[start:end]
        if column := names.column(phrase):
            return column, end
        # In the description of `payment_method`, "the method" is that column.
        if home.columns and not is_marked(phrase) and stems(phrase) == stems(home.columns[0])[-1:]:
            return home.columns[0], end
    if ends and is_marked(name := text[start : ends[0]]):
        return bare(name), ends[0]
    return None


def _names_at(text: str, start: int, names: TableNames, home: Topic) -> tuple[list[str], int]:
    place = end = start
    columns: list[str] = []
    while len(columns) < 12 and (name := _name_at(text, place, names, home)):
        columns.append(name[0])
        end = name[1]
        if not (link := _AND.match(text, end)):
            break
        place = link.end()
    return columns, end


def _columns_at(
    text: str, start: int, names: TableNames, home: Topic, *, lists_column: bool
) -> Mention | None:
    opening = _OPENING.match(text, start)
    columns, end = _names_at(text, opening.end() if opening else start, names, home)
    if not columns or not opening:
        return None
    closing = _CLOSING.match(text, end + bool(opening["bracket"]))
    if not closing:
        return None
    label, verb = _LABEL.match(text, closing.end()), _ASIDE_THEN_VERB.match(text, closing.end())
    after = verb or label
    if not after:
        return None
    if names.is_table(columns[0]) and not names.column(f"`{columns[0]}`"):
        return Mention(Topic(), after.end())
    written = text[start:end]
    if not verb and written.lower() in _KEYWORDS and not lists_column and written != columns[0]:
        return None
    is_pair = bool(opening["pair"] or opening["bracket"] or (verb and verb["together"] is not None))
    topic = Topic(tuple(columns), is_combination=is_pair, is_each=opening[0].lower() == "both ")
    if opening["gloss"] and not is_called(opening["gloss"], columns[0]):
        return None
    if _may_be_anothers(opening["owner"], text[opening.end() : end], columns[0], names):
        topic = replace(topic, is_sure=False)
    if closing["owner"] and not names.is_own(closing["owner"]) and topic.columns != home.columns:
        return Mention(Topic(is_foreign=True), after.end())
    unknown = [
        name for name in columns if name != names.subject.column and not names.column(f"`{name}`")
    ]
    if not unknown:
        return Mention(topic, after.end(), is_label=not verb)
    is_called_column = bool(opening["word"] or closing["word"]) or lists_column
    mention = Mention(topic, after.end(), is_label=not verb)
    return _unknown(mention, unknown, text, names, is_called_column=is_called_column)


def _may_be_anothers(owner: str | None, written: str, column: str, names: TableNames) -> bool:
    """As "the buyer's `id`" may be. So may "the id", in the description of a foreign key."""
    if owner:
        return not (names.is_listed(owner) or owner.lower() == "everyone")
    return written.lower() in ("id", "identifier") and column not in (written, names.own_key())


_GONE = pattern(
    r"\b(?:removed|dropped|renamed|deprecated|replaced|gone|not|no longer|will|planned|lives|moved"
    r"|roadmap|future|coming|upcoming|soon|proposed|old|former|alias|upstream|source|instead"
    r"|elsewhere|absent)\b"
    r"(?! null| be null| negative)"
    r"|\bin (?:the )?`"
)


def _unknown(
    mention: Mention, unknown: list[str], text: str, names: TableNames, *, is_called_column: bool
) -> Mention | None:
    """A name that is no column of ours may be a table, a value, or a column that was made up."""
    # In a column's description, "`A` = carrier" starts a list of its values.
    if names.subject.column and text.startswith("= ", mention.end):
        return None
    foreign = Mention(Topic(is_foreign=True), mention.end, mention.is_label)
    if not all(name.isidentifier() for name in unknown):
        return foreign
    if _GONE.search(text, mention.end, mention.end + 120):
        return foreign
    if is_called_column:
        # In a column's description, a "field" may be one inside its values.
        is_inner = names.subject.column and " field" in text[max(mention.end - 8, 0) : mention.end]
        topic = replace(mention.topic, is_sure=not is_inner)
        return mention._replace(topic=topic, is_stated=True)
    is_likely = all(map(looks_like_column, unknown))
    if any(map(looks_like_table, unknown)) or (names.subject.column and not is_likely):
        return foreign
    if mention.is_label and names.subject.column:
        return foreign
    is_described = mention.is_label or bool(_DESCRIBES.match(text, mention.end))
    topic = replace(mention.topic, is_sure=not names.subject.column)
    return mention._replace(topic=topic, is_stated=is_likely and is_described)


def column_before(text: str, end: int, names: TableNames) -> Topic | None:
    """The column that the last words before `end` name."""
    words = text[max(end - 120, 0) : end].split()[-3:]
    phrases = (" ".join(words[first:]) for first in range(len(words)))
    column = next(filter(None, map(names.column, phrases)), None)
    return Topic((column,)) if column else None
