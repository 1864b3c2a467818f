"""Rules for closed sets of values, and for booleans."""

import re
from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import (
    ContainsOnly,
    IsBoolean,
    OneOf,
    Proposition,
    Unread,
)
from datahub_freshness_action.claims.decide.reading.conditions import COMMON_STATES
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import (
    ASIDE,
    COUNT,
    NUMBER,
    QUOTED,
    WORD,
    any_word,
    bare,
    is_quoted,
    number,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import holds_states, holds_times, stems
from datahub_freshness_action.claims.decide.reading.subjects import is_called
from datahub_freshness_action.claims.decide.reading.value_lists import (
    NO_OTHER,
    NO_VALUE,
    UNITS,
    ValueList,
    listing,
    looks_stored,
    words_for_no_value,
)

RULES = Grammar()

_FALLBACKS = {"unknown", "other", "n/a", "none", *NO_VALUE}
# "Written as `first.last` or `flast`" lists the forms that values take.
_LEADS_TO_FORMS = pattern(r"\b(?:form(?:at(?:ted)?)?|pattern|written|styled)s?\b")
_A_FORM = pattern(r"yyyy|\b(?:mm?[/.-]dd?|dd?[/.-]mm?|hh:mm)\b")
_NOT_VALUES = any_word(
    r"positive|negative|zero|unique|nullable|required|optional|non-null|integer|string|text"
    r"|used|changed|edited|modified|overridden|overwritten|joined|combined|filtered|reused|set"
    r"|higher|lower|greater|less|larger|smaller|both|lowercase|uppercase|case-sensitive|yyyy"
)


def _one_of(found: ValueList, at: Setting, *, is_sure: bool, lead: str = "") -> Said | None:
    items = [item for item in found.items if is_quoted(item) or item.lower() not in NO_VALUE]
    if found.is_open or not items:
        return None
    if len(items) > 1 and all(item[0] != '"' and at.names.column(item) for item in items):
        return None
    values = [bare(item) for item in items]
    if {value.lower() for value in values} == {"true", "false"}:
        return Said([IsBoolean(quote="", column=at.column)], found.end)
    # The sentence's stop may have slipped inside the last quotes.
    unstopped = [values[-1][:-1]] if len(values) > 1 and values[-1].endswith(".") else []
    # "credit card" may be stored as `credit_card`, or as something else altogether.
    loose = [item for item in items if " " in item]
    values += [item.replace(" ", "_") for item in loose]
    is_sure &= all(item.istitle() for item in loose)
    is_sure &= {value.lower() for value in values} != {"yes", "no"} or is_quoted(items[0])
    # Before values in quotes, a plain word is likely to be the end of something else.
    is_sure &= looks_stored(items[0]) or not all(map(is_quoted, items[1:] or items))
    if found.unit and not set(stems(at.column)).intersection(UNITS) <= {found.unit}:
        return Said([Unread(quote="")], found.end)
    closed = OneOf(quote="", column=at.column, values=tuple(dict.fromkeys(values)), is_sure=is_sure)
    # Of a time, "GMT or BST" names its zones.
    may_be_zones = holds_times(at.column) and all(map(str.isalpha, values))
    names_forms = bool(_LEADS_TO_FORMS.search(lead)) and "format" not in stems(at.column)
    may_be_forms = names_forms or any(map(_A_FORM.search, values))
    closed = replace(closed, may_be_of_another=may_be_zones or may_be_forms)
    exceptions = (*words_for_no_value(found.items), *unstopped, *found.slashed)
    return Said([replace(closed, exceptions=exceptions)], found.end)


_KINDS = (
    r"(?:values?|statuses|states|types|options|codes|categories|methods|levels|tiers|entries"
    r"|outcomes|grades|segments|channels|durations|currencies|departments|stages|groups)"
)


@RULES.about_column(
    rf"(?:exactly )?one of(?: (?:the following|these|the)(?: {COUNT})?(?: {WORD}){{0,3}}?(?=:| are)"
    rf"|(?: the)? (?:{COUNT} (?:\S{{1,20}} )??)?(?:possible )?{_KINDS},?| {COUNT}(?: {WORD}){{1,2}}"
    rf"(?=:| \())?"
    r"(?::| -)? "
    rf"|(?:the )?(?:only |{COUNT} )?(?:possible|allowed|valid|accepted|permitted|permissible"
    r"|supported|enum"
    r"|distinct|observed)"
    rf"[ _](?:{_KINDS}|(?P<plural>{WORD}(?<=s))(?= are))(?: (?:are|is):?|:| =) "
    rf"|the {COUNT}(?: possible)? {WORD} are:? |the (?:full |complete )?"
    rf"(?:set|list) of {WORD} is:? "
    r"|nothing (?:other than|but) |(?:drawn|chosen|selected) from(?: the set|:| (?=[^,;]{1,40}, ))"
    r" ?"
    r"|(?:categorical (?:field|column) with )?"
    rf"(?:the following|(?:exactly |only )?{COUNT}(?: possible| distinct)?) {_KINDS}"
    r"(?: occur| appear(?: in the data)?| are possible)?"
    rf"(?::| -|,|(?= \()) "
    rf"|(?:constant|domain): |constant (?=[`\"])|comes? from the set |no {_KINDS} other than "
    rf"|the only (?:(?P<which>{WORD}) )?{_KINDS}"
    r"(?: that (?:occur|appear)| seen| used| present| allowed"
    r"| recorded| observed| stored)? (?:are|is) "
    r"|(?:allowed|(?:an )?enum(?:eration)?|categorical(?=:))"
    rf"(?::| of(?: {WORD} {_KINDS}:)?| with (?:the )?(?:values|members))? ?"
    rf"|(?:restricted|limited|constrained) to(?: the (?:following )?{WORD})?:? "
)
def _closed_list(match: re.Match[str], at: Setting) -> Said | None:
    found = listing(match.string, match.end())
    if len(found.items) < 2 and not any(map(is_quoted, found.items)):
        return None
    # "Drawn from `orders`, `refunds`" may name where the values come from.
    is_origin = " from " in match[0] and any(i[0] == "`" or " " in i for i in found.items)
    # "The only terminal statuses" and "valid transitions" are some of the values.
    noun = match["which"] or match["plural"]
    is_sure = not noun or is_called(noun, at.column)
    return None if is_origin else _one_of(found, at, is_sure=is_sure)


@RULES.about_column(
    rf"(?:(?<=into )|(?:(?P<rows>{WORD}) |(?:the|this) (?:table|dataset|column|field) )??"
    r"(?:there are|(?:is|are) (?:in one of|split (?:\w{2,12} ){0,2}(?:across|between|into))"
    r"|moves? (?:between|through)|covers|uses) |(?<![^.])"
    r"(?=exactly ))"
    rf"(?:exactly |only )?(?P<count>{COUNT})"
    rf"(?: (?:possible |distinct |different )?(?P<kind>{WORD}))?(?: exist)?"
    r"(?:: | - | (?=\())"
)
@RULES.about_column(
    rf"(?P<rows>{WORD}) (?:runs?|lasts?|comes?) (?:for |in |as )?either (?P<count>)(?P<kind>)"
)
@RULES.about_column(
    r"the (?:catalog(?:ue)?|table|data) is split (?:\w{2,12}ly )?(?:across|between|into) "
    r"(?P<rows>)(?P<count>)(?P<kind>)(?=\w{1,40}, )"
)
def _all_of_them(match: re.Match[str], at: Setting) -> Said | None:
    """As in "customers fall into three segments: a, b and c"."""
    found = listing(match.string, match.end())
    if found.is_open or (match["count"] and number(match["count"]) != len(found.items)):
        return None
    if len(found.items) < 2 or (match["rows"] and not at.names.is_listed(match["rows"])):
        return None
    kind = match["kind"] or "values"
    if not (re.fullmatch(_KINDS, kind.lower()) or stems(kind)[0] in stems(at.column)):
        return None
    # Only the rows can show that this column is meant, by holding those words.
    words = tuple(map(bare, found.items))
    return Said([ContainsOnly(quote="", words=words, columns=(at.column,))], found.end)


@RULES.about_column(NO_OTHER)
def _no_others(match: re.Match[str], at: Setting) -> list[Proposition]:
    """It adds nothing to the list before it, but makes that sure."""
    return []


@RULES.about_column(
    r"either ([\w -]{1,40}) (\([^()]{1,400}\)) or ([\w -]{1,60}) (\([^()]{1,400}\))"
)
def _two_groups(match: re.Match[str], at: Setting) -> Said | None:
    """As in "either user-provided (a, b or c) or generated (d)"."""
    groups = [listing(match.string, match.start(group)) for group in (2, 4)]
    items = groups[0].items + groups[1].items
    if " " not in match[1] + match[3] or not any(map(looks_stored, items)):
        return None
    if [group.end for group in groups] != [match.end(2), match.end(4)]:
        return None
    is_open = any(group.is_open for group in groups)
    return _one_of(ValueList(items, match.end(), True, is_open), at, is_sure=True)


@RULES.about_column(rf"(?:from |one of )?(?-i:([A-Z])(?: {ASIDE})?(?: to | through |-)([A-Y]))")
def _letters(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """Grades from A to E may have steps between them, such as B+ or C3."""
    letters = map(chr, range(ord(match[1]), ord(match[2]) + 1))
    values = tuple(letter + step for letter in letters for step in ("", *"+-12345"))
    # "A-Z" may say which letters a longer code is made of.
    is_sure = "grade" in stems(at.column) and " " in match[0]
    return [OneOf(quote="", column=at.column, values=values, is_sure=is_sure)] if values else None


@RULES.about_column(
    rf"(?:from )?(?-i:([A-Z]{{1,4}})(\d\d?)(?: {ASIDE})?(?: to | through |-)\1(\d\d?))"
)
def _numbered_codes(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """Levels from L1 to L5 may be stored as their numbers, or have steps such as L3a."""
    numbers = range(int(match[2]), int(match[3]) + 1)
    values = tuple(f"{match[1]}{each:0{len(match[2])}}" for each in numbers)
    # In "L1-L5: staff" and "L1-L5 (staff), L6-L7 (managers)", it is one band of several.
    after = match.string[match.end() : match.end() + 200]
    is_sure = not after.startswith(":") and match[1] not in after
    found = OneOf(quote="", column=at.column, values=values, is_sure=is_sure, is_implied=True)
    return [found] if values else None


_CODE = rf"{QUOTED}|[01]|(?-i:[YNTF])"


@RULES.about_column(
    rf"(?:set to |equals |equal to |the value )?(?P<first>{_CODE}) "
    r"(?:if|when|for|=|means|indicates) [^;,]{1,200}?[,;]? (?:and )?"
    rf"(?:(?:otherwise|else) (?P<second>{_CODE})|(?P<last>{_CODE}) "
    r"(?:otherwise|if not|(?P<case>(?:if|when|for|=|means|indicates) [^;,\d\"`]{1,80})))$"
)
def _two_cases(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """Without "otherwise", there may be a third case, as there is for a count."""
    values = bare(match["first"]), bare(match["second"] or match["last"])
    between = match.string[
        match.end("first") : match.start("second" if match["second"] else "last")
    ]
    if any(map(at.names.column, values)) or _CODE_AGAIN.search(between):
        return None
    if set(values) == {"0", "1"}:
        is_called_flag = _FLAG.search(match.string, max(match.start() - 40, 0), match.start())
        is_told = match[0].lower().count(" if ") == 2
        is_sure = not match["case"] or _is_flag(at.column) or bool(is_called_flag) or is_told
        return [IsBoolean(quote="", column=at.column, is_sure=is_sure)]
    is_sure = not match["case"] or set(values) in ({"Y", "N"}, {"T", "F"})
    return [OneOf(quote="", column=at.column, values=values, is_sure=is_sure)]


_FLAG = any_word(r"flag|indicator|binary|boolean")
_CODE_AGAIN = pattern(rf"(?:{_CODE}|\d) (?:if|when|for|=|means) ")


@RULES.about_column(r"(?:an? )?(y/n|yes/no)(?: (?:flag|indicator|field|column|value))", Tail.PROSE)
def _two_answers(match: re.Match[str], at: Setting) -> list[Proposition]:
    if match[1].lower() == "y/n":
        return [OneOf(quote="", column=at.column, values=("Y", "N"), is_sure=match[1].isupper())]
    return [IsBoolean(quote="", column=at.column)]


@RULES.about_column(
    r"(?:as )?(?:an? )?(?:true ?(?:/|or) ?false|`?bool(?:ean)?`?"
    r"|(?:0/1|1/0) (?:value|field|column)|(?:0/1|1/0|binary) (?:flag|indicator))"
    r"|(?:of |data )?type(?::| is)? bool(?:ean)?",
    Tail.ANYTHING,
)
def _boolean(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    after = match.string[match.end() : match.end() + 12].lower()
    if after.startswith((" expression", " logic", " operator", " quer", " search", " or ", "-")):
        return None
    return [IsBoolean(quote="", column=at.column)]


@RULES.about_column(
    rf"(?P<cue>(?:the )?{_KINDS}(?: (?:are|is):?|:| in)? "
    r"|(?:can|may) (?:only )?(?:be|take|hold)(?! either):? |only be "
    r"|(?:(?:can|may) be )?either:? |(?:only|just) (?:takes |holds )?(?:the (?:values|codes) )?"
    r"|as |set to "
    r"|(?:every|each) row has the value "
    r"|in (?=[(\[{])|= |equals? (?:to )?)?(?=[\w`\"(\[{-])"
)
def _plain_list(match: re.Match[str], at: Setting) -> Said | None:
    """A list with a weak cue, or none, is one of values only if its items look like values."""
    cue = (match["cue"] or "").lower()
    before = match.string[max(match.start() - 24, 0) : match.end()].lower()
    is_bracketed = match.string.startswith(("[", "{"), match.end())
    is_set_off = before.endswith((": ", "(", "- ")) or is_bracketed
    # After a comma, these may be the last items of a longer list.
    is_set_off |= before.endswith(("flag, ", "indicator, "))
    is_set_off |= before.endswith("-> ")
    is_led = bool(cue) or at.has_verb or is_set_off
    if "includ" in before or not (is_led or not before or before.endswith("; ")):
        return None
    found = listing(match.string, match.end())
    items = found.items
    if not items or any(_NOT_VALUES.search(item) for item in items):
        return None
    if _ARITHMETIC.match(match.string, match.end()):
        return None
    literal = sum(map(looks_stored, items))
    if len([item for item in items if item.lower() not in NO_VALUE]) == 1:
        is_fixed = any(
            cue in before
            for cue in ("always ", "only ", "all values are ", "y row is ", "row has the value ")
        )
        is_fixed |= match.string.startswith((" on every row", " in every row"), found.end)
        is_fixed &= not _FOR_SOME.search(match.string, match.end(), found.end)
        return _constant(found, at, before) if literal and is_fixed else None
    if not _are_values(found, at.column, cue, is_led=is_led, is_set_off=is_set_off):
        return None
    is_closed = found.has_or or (bool(cue) and not cue.startswith(("can be", "may be")))
    is_closed |= is_bracketed or (literal == len(items) > 2 and before.endswith(": "))
    is_closed |= literal == len(items) > 2 and not before and " = " in match.string[:8]
    is_closed |= sorted(items) == ["0", "1"] and stems(at.column)[:1] in (("is",), ("ha",))
    is_closed |= before.endswith(("values are ", "values: ")) and before.count(" ") <= 2
    is_closed |= any(word in before for word in ("allowed", "valid ", "possible", "values for"))
    is_closed &= "only" in before or not before.endswith(("contains ", "contain "))
    if counted := _HOW_MANY.search(match.string, max(match.start() - 40, 0), match.end()):
        is_closed |= number(counted[1]) == len(items)
    is_closed &= bool(cue) or not _are_anchors(items, match.string[match.end() : found.end])
    is_stored = literal > 0 or holds_states(at.column) or len(items) > 2 or "either" in cue
    return _one_of(found, at, is_sure=is_closed and is_stored, lead=before)


def _constant(found: ValueList, at: Setting, before: str) -> Said | None:
    """In "always equals `list_price`", the name may be that of a field, here or elsewhere."""
    [item] = (each for each in found.items if each.lower() not in NO_VALUE)
    # Such as "later than sown_on", which is a comparison and no value.
    if " " in item and "_" in item:
        return None
    if item[0] != '"' and at.names.column(item):
        return Said([Unread(quote="")], found.end)
    may_be_a_field = not _NO_FIELD.fullmatch(item) and _COMPARES.search(before)
    said = _one_of(found, at, is_sure=not may_be_a_field)
    if not said or holds_states(at.column) or _NO_FIELD.fullmatch(item) or _IS_KEPT.search(before):
        return said
    # "Always UTC" names no value, unless a row holds it.
    return said._replace(
        propositions=[replace(each, may_be_of_another=True) for each in said.propositions]
    )


_IS_KEPT = pattern(r"stored as|set to|value ")
_FOR_SOME = pattern(r" (?:for|if|when) ")
_NO_FIELD = pattern(rf'{NUMBER}|".{{1,121}}')
_COMPARES = pattern(r"(?:equals?|equal to|same as) $")
_HOW_MANY = pattern(rf"({COUNT}) (?:distinct|possible) {WORD}(?::| \() ?$")
# An interval, a quotient such as "week/2", or a function such as "log(pay)".
_ARITHMETIC = pattern(
    rf"(?:\[|\((?=[^()\]]{{1,40}}\])){NUMBER}, ?{NUMBER}[\])]|\(?(?!na/)[a-z]\w{{1,63}}+ ?/ ?\d"
    r"|`?(?:log\d{0,2}|ln|sqrt)`?\((?![^()]{1,40}\), \w{1,40}(?:,| or ))"
)


def _are_anchors(items: tuple[str, ...], listed: str) -> bool:
    """In "1 = low, 4 = middle, 7 = top", the numbers between those are values too."""
    if not all(item.isdecimal() for item in items) or " = " not in listed:
        return False
    return max(map(int, items)) - min(map(int, items)) >= len(items)


def _are_values(found: ValueList, column: str, cue: str, *, is_led: bool, is_set_off: bool) -> bool:
    items, is_states = found.items, holds_states(column)
    # "State, county or province" gives other names for the column.
    is_renamed = not is_led and stems(items[0]) == stems(column)[-1:]
    if is_renamed or {bare(item).lower() for item in items} <= _FALLBACKS:
        return False
    if all(map(looks_stored, items)):
        # On its own, "JSON or XML" may name formats.
        return is_led or is_states or not all(item.isalpha() and item[1:] for item in items)
    # Plain words contradict nothing unless one of them is stored.
    are_plain = not any(" " in item or looks_stored(item) for item in items)
    is_a_choice = found.has_or and len(items) > 2 and are_plain
    if is_a_choice and (is_set_off or cue == "as " or (is_states and not is_led)):
        return True
    if not is_led or not (is_states or cue not in ("", "as ")):
        return False
    if any(map(looks_stored, items)):
        return True
    if not cue and any(" " in item and not item.istitle() for item in items):
        return found.has_or and is_set_off
    # "Can be deleted or archived" tells what may happen.
    are_verbs = all(item.endswith("ed") for item in items)
    return not are_verbs or (is_states and not (cue.endswith("be ") and len(items) < 3))


@RULES.about_column(
    r"(?:(?:indicates|shows|says|defines|specifies|determines) (?:whether|if)|whether) "
    rf"(?:the|this|an?)(?: {WORD}){{1,3}}? (?:is|was|(?:should|will) be) "
    r"(?P<verb>\w{2,20}ed (?=`))?"
    r"|distinguishes between "
)
def _which_state(match: re.Match[str], at: Setting) -> Said | None:
    found = listing(match.string, match.end())
    if not (found.has_or or "between" in match[0]) or not holds_states(at.column):
        return None
    # Words may follow, as in "graduated or volume based".
    is_sure = all(map(looks_stored, found.items)) and found.end == len(match.string)
    is_sure &= not match["verb"]
    said = _one_of(found, at, is_sure=is_sure)
    return said and said._replace(tail=Tail.PROSE)


_SOMETHING_ELSE = pattern(r"(?:else|otherwise|or not,) the ")
_TWO_ANSWERS = pattern(
    r"\([`\"]?(?:y|yes|true|[01])[`\"]?(?: or |/)[`\"]?(?:n|no|false|[01])[`\"]?\)$"
)
_ALTERNATIVE = pattern(r"\bor (?!not\b)")


@RULES.about_column(
    r"(?:(?:the value|set to) )?(?P<true>true|false) (?:if|when|whenever|while|once|for"
    r"(?= [^;]{1,120}false))"
    r"|(?:a )?(?:binary )?(?:flag|indicator)(?: (?:that |which |to )?\w{2,12})? (?:whether|if)"
    r"|(?:a )?flag (?:that is |set to )?true (?:for|when|if)"
    r"|(?:(?:indicates|indicating|shows|denotes|flags) (?:whether|if)|whether)",
    Tail.ANYTHING,
)
def _yes_or_no(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """ "Whether it was sent by post or by mail" has two answers, which need not be booleans."""
    if _TWO_ANSWERS.search(match.string, match.end(), match.end() + 200):
        return [IsBoolean(quote="", column=at.column)]
    has_choice = _ALTERNATIVE.search(match.string, match.end(), match.end() + 200)
    if not match["true"] and (has_choice or holds_states(at.column)):
        return None
    is_aside = match[0].lower() == "whether" and match.string.endswith(", ", 0, match.start())
    if is_aside or _SOMETHING_ELSE.search(match.string, match.end(), match.end() + 200):
        return None
    return [
        IsBoolean(quote="", column=at.column, is_sure=_is_flag(at.column) or bool(match["true"]))
    ]


def _is_flag(column: str) -> bool:
    words = stems(column)
    is_a_state = len(words) == 1 and bool(re.fullmatch(COMMON_STATES, words[0]))
    return words[:1] in (("is",), ("ha",)) or words[-1:] == ("flag",) or is_a_state
