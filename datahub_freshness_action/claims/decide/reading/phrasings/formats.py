"""Rules for the length and the format of a column's text."""

import re
from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import (
    Format,
    HasFormat,
    HasLength,
    Proposition,
    Unread,
)
from datahub_freshness_action.claims.decide.reading import masks
from datahub_freshness_action.claims.decide.reading.bounds import BOUNDS, whole_bounds
from datahub_freshness_action.claims.decide.reading.cues import DESCRIBES
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import (
    COUNT,
    QUOTED,
    bare,
    number,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import stems

RULES = Grammar()

_ADJECTIVE_OF = pattern(
    r" (?:[\w-]{1,20} ){0,4}?(?:code|id|identifier|string|number|abbreviation|key|hash|token"
    r"|uuid|iso|indicator"
    r"|zip|sku|text|name|address|email|value|year|reference|currency|country|state|lowercase"
    r"|designator|barcode|digest|snake_case)\b"
)
_LONGEST_VALUE = 10**9
_WHOLE_VALUE = pattern(r"(?:(?:it|all|every|each|values?|must|always) ){0,4}")
_HAS_PARTS = pattern(
    rf"prefix|suffix|(?:start|begin|end)\w{{0,4}} (?:with|in)|{QUOTED},? and $"
    r"|\b(?:letters?(?: \w{1,8})?|hyphen|dash|underscore|slash)(?:,| and|, and|, then) $"
)
_NEXT_PART = pattern(r",? (?:and |then )?an? (?:hyphen|dash|underscore|slash|dot|check digit)\b")
_HAS_LETTERS = pattern(
    r"(?: (?!no|never|without)\w{1,12}){0,2}?,? \(?"
    r"(?:alpha(?:betic(?:al)?|-?numeric)?|hex(?:adecimal)?)\b|,? letter\b"
)
_IS_NUMERIC = pattern(r" (?:number|numeric|integer)\b")
_AFFIX = pattern(r"\b(?:prefix|suffix|followed|plus|then|part|separated|list)")


def _as_adjective(match: re.Match[str], found: list[Proposition]) -> Said | None:
    """ "Three-letter code" describes the whole value, and "three-letter prefix" does not."""
    if _AFFIX.search(match.string, match.end(), match.end() + 80):
        return None
    is_adjective = _ADJECTIVE_OF.match(match.string, match.end())
    return Said(found, tail=Tail.PROSE if is_adjective else Tail.NOTHING)


@RULES.about_column(
    r"(?:(?:as )?an? |the )?"
    r"(?:iso[ \d-]{0,9} )?(?:fixed[ -](?:length|width)[,:]? (?:of )?)?"
    rf"{BOUNDS}[ -]"
    r"(?:(?P<case>upper|lower|capital)(?:[ -]?case)? |(?:alpha)?numeric |hex(?:adecimal)? )?"
    r"(?P<unit>characters?|chars?|letters?|digits?)(?: long| in length)?"
    r"(?: (?:or (?P<fewer>fewer|less)|(?P<cap>max(?:imum)?|at most)))?"
)
def _length(match: re.Match[str], at: Setting) -> Said | None:
    shortest, longest = whole_bounds(match)
    if max(abs(shortest or 0), abs(longest or 0)) > _LONGEST_VALUE:
        return None
    shortest = None if match["fewer"] or match["cap"] else shortest
    found: list[Proposition] = [
        HasLength(quote="", column=at.column, shortest=shortest, longest=longest)
    ]
    if match["unit"].lower().startswith("digit"):
        # Ten digits may be written with dashes between them.
        is_sure = "phone" not in stems(at.column)
        found = [
            HasLength(
                quote="", column=at.column, shortest=shortest, longest=longest, is_sure=is_sure
            ),
            *_of_digits(match, at, is_sure=is_sure),
        ]
    if match["case"]:
        found.append(_in_case(match["case"], at))
    is_whole = match["unit"].lower().startswith("char") or match[0].endswith((" long", " length"))
    is_part = _HAS_PARTS.search(match.string, max(match.start() - 80, 0), match.start())
    if (is_part and not is_whole) or _NEXT_PART.match(match.string, match.end()):
        found = [replace(each, is_sure=False) for each in found]
    return _as_adjective(match, found)


def _of_digits(match: re.Match[str], at: Setting, *, is_sure: bool) -> list[Proposition]:
    """People call `USD` a "three-digit code"."""
    if _HAS_LETTERS.match(match.string, match.end()):
        return []
    is_loose = match["unit"].lower() == "digit" and not _IS_NUMERIC.match(match.string, match.end())
    found = HasFormat(quote="", column=at.column, format="digits", is_sure=is_sure)
    return [replace(found, may_be_of_another=is_loose)]


@RULES.about_column(
    r"(?:an? )?single[ -](?:(?P<case>upper|lower|capital)(?:[ -]?case)? )?"
    r"(?:character|letter|(?P<digit>digit))"
)
def _one_character(match: re.Match[str], at: Setting) -> Said | None:
    found: list[Proposition] = [HasLength(quote="", column=at.column, shortest=1, longest=1)]
    found += [HasFormat(quote="", column=at.column, format="digits")] if match["digit"] else []
    return _as_adjective(match, [*found, *([_in_case(match["case"], at)] if match["case"] else ())])


@RULES.about_column(
    r"(?:(?:follows|uses|in|of) the (?:form|format|pattern):? |format(?::| is) |formatted as )?"
    rf"(?:the (?:prefix|letters?) )?(?P<prefix>{QUOTED}|(?-i:[A-Z]{{1,8}}[-_]?)),? "
    rf"(?:followed by|plus|and(?: then)?) (?:an? )?(?:zero-padded )?(?P<count>{COUNT})"
    r"(?: zero-padded)?[ -]digits?"
    r"(?: zero-padded)?(?: number)?"
)
def _prefix_and_digits(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    prefix = bare(match["prefix"])
    size = len(prefix) + int(number(match["count"]))
    if prefix in at.names.subject.columns or not 0 < size <= _LONGEST_VALUE:
        return None
    exact = HasLength(quote="", column=at.column, shortest=size, longest=size)
    # One more character may be a dash that goes without saying, or a digit too many.
    lengths = [replace(exact, longest=size + 1), replace(exact, is_sure=False)]
    return [
        HasFormat(quote="", column=at.column, prefix=prefix),
        *(lengths if prefix.isalpha() else [exact]),
    ]


@RULES.about_column(
    r"(?:in )?(?:the )?e\.164(?: format)?|(?:an? )?leading (?:[`\"]?\+[`\"]?|plus)(?: sign)?"
)
def _international_number(match: re.Match[str], at: Setting) -> list[Proposition]:
    """Many systems leave the sign out of what they call E.164."""
    is_implied = "leading" not in match[0].lower()
    return [HasFormat(quote="", column=at.column, prefix="+", is_implied=is_implied)]


@RULES.about_column(r"(?:(?:all|every) (?:urls?|links?|values?) (?:uses?|are|is)|always) https")
def _secure_url(match: re.Match[str], at: Setting) -> list[Proposition]:
    return [HasFormat(quote="", column=at.column, prefix="https")]


@RULES.about_column(
    r"(?:(?:all |every )?(?:address(?:es)?|e-?mails?) (?:is|are) |all )?(?:on|in|at|uses?) the "
    r"[`\"]?@?(\w[\w-]{0,40}+(?:\.\w{2,20}+){1,3})[`\"]? domain"
)
def _in_domain(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    is_email = not {"email", "mail"}.isdisjoint(stems(at.column))
    return [HasFormat(quote="", column=at.column, suffix=match[1])] if is_email else None


@RULES.about_column(
    r"(?:(?:matches|match|matching|follows|conforms to) (?:the )?)?"
    r"(?:(?:regex|regular expression|pattern|format):? )?(?P<regex>`\^[^` ]{1,118}+`)"
)
def _regex(match: re.Match[str], at: Setting) -> list[Proposition]:
    regex = bare(match["regex"])
    if not (mask := masks.of_regex(regex)):
        return [Unread(quote="")]
    # After other words, as in "a prefix and a serial (`^\d$`)", it may be about a part.
    is_implied = not _WHOLE_VALUE.fullmatch(match.string, 0, match.start())
    shaped = HasFormat(quote="", column=at.column, mask=mask, is_implied=is_implied)
    found: list[Proposition] = [shaped]
    # A mask does not tell letter case apart.
    letters = "".join(filter(str.isalpha, regex.replace(r"\d", "")))
    if not letters:
        return found
    if letters.isupper() or letters.islower():
        cased = _in_case("upper" if letters.isupper() else "lower", at)
        return [*found, replace(cased, is_implied=is_implied)]
    return [*found, Unread(quote="")]


@RULES.about_column(
    rf"(?P<letters>{COUNT}) (?:(?P<case>upper|capital)(?:[ -]?case)? )?letters"
    rf"(?: for the \w{{2,20}})?,? followed by (?P<digits>{COUNT}) digits"
)
def _letters_and_digits(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    mask = masks.of_regex(rf"^[a-z]{{{number(match['letters'])}}}\d{{{number(match['digits'])}}}$")
    if not mask:
        return None
    # A dash between the two, or a further part, may go without saying.
    return [
        HasFormat(quote="", column=at.column, mask=mask, is_implied=True),
        *([_in_case("upper", at)] if match["case"] else ()),
    ]


@RULES.about_column(r"(?:as )?(?:an? |the )?iso(?:[ -]?3166(?:-1)?)? alpha-?([23])")
def _country_code(match: re.Match[str], at: Setting) -> Said | None:
    size = int(match[1])
    return _as_adjective(
        match, [HasLength(quote="", column=at.column, shortest=size, longest=size)]
    )


@RULES.about_column(
    r"(?:an? |the |its )?(?:(?P<max>max(?:imum|\.)?)|(?P<min>min(?:imum|\.)?)|fixed)?"
    rf" ?(?:length|character count)(?: of| is|:| =)? (?:always )?{BOUNDS}(?: char(?:acter)?s)?"
)
def _named_length(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    shortest, longest = whole_bounds(match)
    if max(abs(shortest or 0), abs(longest or 0)) > _LONGEST_VALUE:
        return None
    shortest, longest = None if match["max"] else shortest, None if match["min"] else longest
    return [HasLength(quote="", column=at.column, shortest=shortest, longest=longest)]


def _in_case(case: str, at: Setting) -> HasFormat:
    form: Format = "lower_case" if case.lower().startswith("lower") else "upper_case"
    return HasFormat(quote="", column=at.column, format=form)


@RULES.about_column(
    r"(?:in |(?:as )?an? |the |(?:normali[sz]ed|converted) to )?(?:all[ -])?"
    r"(?:(?P<case>upper|lower)[ -]?cased?(?: letters| on ingestion)?"
    r"|capital letters|capitals|caps)"
)
def _letter_case(match: re.Match[str], at: Setting) -> Said | None:
    return _as_adjective(match, [_in_case(match["case"] or "upper", at)])


_FORMATS: dict[Format, str] = {
    "uuid": r"(?:v4 |version 4 )?(?:uuid|guid)s?(?: ?v4)?",
    "email": r"e-?mails?(?: address(?:es)?)?",
    "url": r"urls?",
    "json": r"json(?:-encoded)?",
    "iso_date": r"(?:iso(?:[ -]?8601)? (?:dates? )?(?:format )?)?\(?yyyy-mm-dd\)?"
    r"|iso(?:[ -]?8601)? dates?",
    "digits": r"(?:only|all) digits|digits(?: only)?|numeric characters only",
}


@RULES.about_column(
    r"(?P<cue>(?:formatted(?: as)?|format:|format is|in(?: the form(?:at)?)?"
    r"|(?:(?:seriali[sz]|encod)ed )?as) )?(?:an? |the )?"
    r"(?P<valid>(?:valid|well-formed|absolute|fully[ -]qualified|https?) )?"
    r"(?:(?:random|generated|opaque|pseudonymous|serialized|raw|unparsed|hyphenated|canonical) )?"
    r"(?:"
    + "|".join(f"(?P<{name}>{source})" for name, source in _FORMATS.items())
    + r")(?: (?:string|object|(?P<array>array|list)|text|blob|document|payload|body))?"
    r"(?P<after> form(?:at)?)?"
)
def _format(match: re.Match[str], at: Setting) -> Said | None:
    form = next(name for name in _FORMATS if match[name])
    is_stated = match["cue"] or match["valid"] or match["after"]
    is_stated = is_stated or (at.has_verb and not match[0].lower().startswith("the "))
    # "Email address" only says what the column is for. A masked copy is described the same way.
    if form in ("email", "url") and not is_stated:
        return None
    # "The link in the email" and "sent as an email" say where a value is found.
    words = match[0].lower()
    is_plain = not (match["after"] or match["valid"])
    if is_plain and _IS_A_PLACE.match(words):
        return None
    is_place = is_plain and _MAY_BE_A_PLACE.match(match.string, match.start())
    tail = Tail.PROSE if DESCRIBES.match(match.string, match.end()) else Tail.NOTHING
    goes_on = match.string[match.end() : match.end() + 7]
    is_glossed = goes_on.startswith(
        (" stored", " with ", " on the", " at the", " as rec", " from w")
    )
    if match[form].lower() == "json-encoded" or (is_glossed and form != "digits"):
        tail = Tail.PROSE
    found = [HasFormat(quote="", column=at.column, format=form, may_be_of_another=bool(is_place))]
    if form == "uuid" and "hyphenated" in words:
        found.append(HasFormat(quote="", column=at.column, mask=masks.UUID))
    if form == "json" and match["array"]:
        found.append(HasFormat(quote="", column=at.column, format=form, prefix="[", is_sure=False))
    return Said(found, tail=tail)


_IS_A_PLACE = pattern(r"in the (?!form)")
_MAY_BE_A_PLACE = pattern(
    r"in an? (?!json string)"
    r"|(?:(?<!stored )as |(?<= as )(?<!stored as )(?<!formatted as ))an e-?mail(?! address)"
)


@RULES.about_column(
    r"(?:(?P<start>(?:starts?|starting|begins?|beginning|prefixed) (?:with|by)"
    r"|(?:the |a )?prefix:?)"
    r"|(?:ends?|ending|suffixed) (?:with|in)|(?:the |a )?suffix:?)"
    r"(?: the (?:prefix|suffix|letters?))?"
    rf" (?P<text>{QUOTED}|\w{{1,20}}[_-](?!\w)|[a-z]{{2,8}}://|[.@][\w.]{{1,40}}|\+\d{{1,4}}"
    r"|(?-i:[A-Z]{1,8}))"
    r"(?P<more>,? followed by)?"
)
@RULES.about_column(
    rf"(?:an?|the) (?P<text>{QUOTED}) (?:(?P<start>prefix)|suffix)(?P<more>,? followed by)?"
)
def _affix(match: re.Match[str], at: Setting) -> Said | None:
    if match["text"].startswith("`") and at.names.column(match["text"]):
        return None
    if _ANOTHER_AFFIX.match(match.string, match.end()):
        return None
    text = bare(match["text"])
    prefix, suffix = (text, "") if match["start"] else ("", text)
    found = HasFormat(quote="", column=at.column, prefix=prefix, suffix=suffix)
    return Said([found], tail=Tail.PROSE if match["more"] else None)


_ANOTHER_AFFIX = pattern(rf", (?:{QUOTED}|(?-i:[A-Z]{{1,8}}))(?:,| or | and )")
_MASK = r"[`\"]?(?-i:(?P<mask>[A-Za-z#][A-Za-z#/_-]{3,40}+))[`\"]?"


@RULES.about_column(
    r"(?:(?:(?:follow(?:s|ing)|uses|in|of) )?(?:the )?(?:form|format|pattern)(?::| is)?"
    r"|formatted as|as|shaped like) " + _MASK
)
@RULES.about_column(rf"(?:an? string )?in {_MASK} form(?:at)?")
def _mask(match: re.Match[str], at: Setting) -> Said | list[Proposition] | None:
    """In `ORD-NNNNNN`, the mask may be shorter than the number that it stands for."""
    mask, size = match["mask"], len(match["mask"])
    if _DAY_MASK.fullmatch(mask):
        # It may only say how a date is shown or received, unless it is said to be kept so.
        is_text = bool(_AS_TEXT.search(match.string, max(match.start() - 80, 0), match.end()))
        return [HasFormat(quote="", column=at.column, mask=masks.of_day(mask), is_sure=is_text)]
    prefixed = _PREFIXED_MASK.fullmatch(mask)
    # `AAA-NNNN` and `YYYYMM-NNN` are masks throughout.
    if not prefixed or _PLACEHOLDER.search(prefixed[1]):
        return None
    gloss = _COUNTS_PLACES.match(match.string, match.end())
    is_explained = gloss and number(gloss[1]) == size - len(prefixed[1])
    found: list[Proposition] = [
        # A whole word, as in `REGION-NNNN`, may stand for a value too.
        HasFormat(quote="", column=at.column, prefix=prefixed[1], is_implied=len(prefixed[1]) > 4),
        HasLength(quote="", column=at.column, shortest=size, longest=size, is_implied=True),
    ]
    return Said(found, gloss.end() if gloss and is_explained else None)


_COUNTS_PLACES = pattern(rf" \(({COUNT}) (?:zero-padded )?digits\)")
_DAY_MASK = pattern(r"(?:(?:yyyy|mm|dd)[/-]?){2,3}")
_AS_TEXT = pattern(r"\b(?:stored|held|kept) as (?:a string|text)\b")
_PREFIXED_MASK = re.compile(r"([A-Za-z]{2,8}?[-_]?)(?:(?:[NX#]{3,20}|YYYY|YY|MM|DD)[-_]?){1,5}")
_PLACEHOLDER = pattern(r"([a-z])\1|^(?:abc|xyz|prefix|code|type)")
