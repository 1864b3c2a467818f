"""Rules for the range and the sign of a column's numbers."""

import re
from dataclasses import replace
from decimal import Decimal

from datahub_freshness_action.claims.decide.propositions import InRange, NotNull, Proposition
from datahub_freshness_action.claims.decide.reading.bounds import BOUNDS, NEVER, bounds
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import (
    COUNT,
    HERE,
    NAME,
    WORD,
    number,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.names import stems
from datahub_freshness_action.claims.decide.reading.subjects import is_called

RULES = Grammar()


_UNIT = (
    r"(?P<unit>%| (?:percent|dollars|euros|cents|usd|aud|eur|gbp|years|days|hours|minutes"
    r"|°?[cf]|ms|milliseconds|cm|mm|grams|met(?:re|er)s|feet|ft|bytes|months|weeks"
    r"|seconds|kg|km|miles|stars|points|units|items|degrees))?"
)


_LEFT_OUT = r"exclusive|(?<=\()(?:excluded|excl\.?|not inclu(?:ded|sive)|non-inclusive)(?=\))"


@RULES.about_column(
    rf"{BOUNDS}{_UNIT}(?: scale| range)?"
    rf"(?:,? \(?(?:both )?(?:inclusive|(?P<open>{_LEFT_OUT}))\)?)?"
    rf"|(?:in |within )?(?:the )?(?:(?:valid )?range(?::| is)? |interval )?"
    rf"(?:\[|\((?=[^()\]]{{1,40}}\]))(?P<first>{COUNT}), ?(?P<last>{COUNT})[\])]"
)
def _range(match: re.Match[str], at: Setting) -> Said | list[Proposition] | None:
    if match["first"]:
        low, high = number(match["first"]), number(match["last"])
        found = InRange(quote="", column=at.column, low=low, high=high)
        return [replace(found, excludes_low="(" in match[0], excludes_high=")" in match[0])]
    words = match[0].lower()
    if match["exact"] or (match["low"] and " and " in words and not _PAIRS_ENDS.search(words)):
        return None
    # The days in "2 to 5 days" are no values of a column of dates.
    if stems(at.column)[-1:] in (("at",), ("date",), ("timestamp",)):
        return None
    found = bounds(match)
    if found.low is not None and found.high is not None:
        are_years = _YEARS.fullmatch(f"{match['low']} {match['high']}")
        if found.low >= found.high or (are_years and "year" not in stems(at.column)):
            return None
    # "Passengers (under 18)" says who is counted.
    if words.startswith(("under", "over")) and not at.has_verb:
        return None
    is_sure = not (_may_be_converted(match, at.column, found) and (found.low or found.high))
    if not is_sure and _MONEY.search(match[0]) and not _may_be_other_money(match.string, at):
        found, is_sure = replace(found, is_money=True), True
    # In the description of another column, "year > 1987" says which rows have a value.
    is_elsewhere = at.names.subject.column not in (None, at.column)
    is_demanded = match.string.endswith(" be ", 0, match.start())
    is_sure &= not (is_elsewhere and words[0] in "<>" and not is_demanded)
    is_sure &= not _MOVES_AN_END.search(match["gloss"] or "")
    may_be_a_group = _may_be_a_group(match, at, found)
    found = replace(found, column=at.column, is_sure=is_sure, may_be_of_another=may_be_a_group)
    found = _with_open_ends(found, match)
    if (things := _THINGS.match(match.string, match.end())) and not match["unit"]:
        is_counted = is_called(things[1], at.column)
        return Said([replace(found, is_sure=is_sure and is_counted)], things.end())
    goes_on = match["low"] and _OF_RANGE.match(match.string, match.end())
    return Said([found], tail=Tail.PROSE if goes_on else None)


def _with_open_ends(found: InRange, match: re.Match[str]) -> InRange:
    """An end that only may be left out is an exception, so a row that holds it holds the text."""
    gloss, words = f"({match['gloss'] or ''})", match[0].lower()
    is_high_open, is_high_sure = bool(match["open"]), True
    if _IS_LEFT_OUT.fullmatch(gloss):
        # In "0 (exclusive) to 2 (public)", the word is what 0 means.
        is_low_open, is_low_sure = True, not match.string.startswith(" (", match.end())
    elif _IS_KEPT.fullmatch(gloss):
        is_low_open, is_low_sure = False, True
    elif match["gloss"] and "both " not in words:
        # In "0 (full) to 2 (not included)", both glosses may be what the ends mean.
        is_low_open = is_high_open or bool(_MAY_BE_LEFT_OUT.search(gloss))
        is_low_sure, is_high_sure = not is_low_open, not is_high_open
    else:
        # "From 0 to 10, exclusive" is often said of 10 alone.
        is_of_both = "both " in words or (" and " in words and "exclusive" in words)
        is_low_open, is_low_sure = is_high_open, is_of_both or not is_high_open
    ends = ((found.low, is_low_sure), (found.high, is_high_sure))
    return replace(
        found,
        excludes_low=found.excludes_low or is_low_open,
        excludes_high=found.excludes_high or is_high_open,
        exceptions=tuple(str(end) for end, is_sure in ends if not is_sure and end is not None),
    )


def _may_be_a_group(match: re.Match[str], at: Setting, found: InRange) -> bool:
    """In "residents, 18-64" and "change in pay, 89-90", a bare pair says who or when."""
    if found.low is None or found.high is None or at.has_verb:
        return False
    # So does the description of a column such as `deaths_18_44`, which repeats its name.
    if _FIGURE.findall(at.column)[-2:] == [str(found.low), str(found.high)]:
        return True
    is_bare = match.start() == match.start("low")
    is_scale = found.low in (0, 1) and (found.high <= 10 or found.high == 100)
    fits = 0 <= found.low < found.high <= 120 or 1000 <= found.low < found.high <= 2100
    is_own = not _AGES_AND_TIMES.isdisjoint(stems(at.column)[-1:])
    return is_bare and match.start() > 0 and fits and not (is_scale or is_own)


_FIGURE = pattern(r"\d{1,20}")
_IS_LEFT_OUT = pattern(rf"\((?:{_LEFT_OUT})\)")
_IS_KEPT = pattern(r"\((?:inclusive|included|incl\.?)\)")
_MAY_BE_LEFT_OUT = pattern(r"\b(?:excl|not incl|non-(?:zero|incl)|never)")
# As in "from 1 (or 0, if unrated) to 5".
_MOVES_AN_END = pattern(r"\d|\b(?:approx|about|roughly)")
_AGES_AND_TIMES = frozenset(stems("age year month week day hour minute"))


@RULES.about_column(
    rf"(?:bounded|capped|clamped|clipped)(?: at| to| by)? (?:\u00b1|\+/-) ?({COUNT})"
)
def _either_side_of_zero(match: re.Match[str], at: Setting) -> list[Proposition]:
    """Without such a verb, "\u00b115" is more often a tolerance."""
    return [InRange(quote="", column=at.column, low=-number(match[1]), high=number(match[1]))]


def _may_be_converted(match: re.Match[str], column: str, found: InRange) -> bool:
    """The column may be in another unit, such as cents."""
    [unit] = stems(match["unit"] or "")[:1] or [""]
    if "%" in match[0] or unit == "percent":
        return bool(found.low)
    is_named = not {unit, _SHORT_UNITS.get(unit)}.isdisjoint(stems(column))
    return any(sign in match[0] for sign in "$€£") or (unit in _CONVERTED and not is_named)


def _may_be_other_money(text: str, at: Setting) -> bool:
    """The column may be in another currency, or on another scale."""
    words = {*stems(text[:200]), *stems(at.column)}
    has_currencies = any("currency" in stems(each) for each in at.names.subject.columns)
    return has_currencies or not words.isdisjoint(_OTHER_SCALES)


@RULES.about_column(
    r"the (?:(?P<low>minimum|lowest|smallest)|maximum|highest|largest)"
    rf"(?: (?:possible|allowed|accepted|permitted|valid|observed))?(?: (?P<noun>{WORD}))? is "
    rf"(?P<bound>{COUNT})"
)
def _extreme(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    if at.names.column_or_own(match["noun"] or "value") != at.column:
        return None
    bound = number(match["bound"])
    low, high = (bound, None) if match["low"] else (None, bound)
    is_sure = match["bound"][0] not in "$€£"
    return [InRange(quote="", column=at.column, low=low, high=high, is_sure=is_sure)]


@RULES.about_column(
    rf"no (?P<noun>{WORD}) (?:(?:is|was)(?: \w{{2,20}}ed)?|goes|falls|lasts|weighs|costs) "
    rf"(?:below|under|less than) (?P<low>{COUNT}),? n?or (?:above|over|more than) (?P<high>{COUNT})"
)
def _none_is_outside(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    if at.names.column_or_own(match["noun"]) != at.column and not at.names.is_own(match["noun"]):
        return None
    low, high = number(match["low"]), number(match["high"])
    return [InRange(quote="", column=at.column, low=low, high=high, is_implied=True)]


@RULES.about_column(
    rf"(?:each|every) (?P<noun>{WORD}) has {BOUNDS} (?:[a-z]{{2,20}} )?(?P<things>[a-z]{{2,20}}s)"
)
def _each_has(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """In "every depot has at least 4 doors", the column may count other doors."""
    is_counted = stems(match["things"]) == stems(at.column)[-1:] and at.column.lower()[-1] == "s"
    if match["exact"] or not (is_counted and at.names.is_own(match["noun"])):
        return None
    return [replace(bounds(match), column=at.column, is_sure=False)]


@RULES.about_column(rf"no (?P<noun>{WORD}) (?:is|was|goes|lasts|weighs|costs) {BOUNDS}{_UNIT}")
def _none_is_beyond(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """In "no flight is shorter than 200 km", only the unit shows that this column is meant."""
    is_value = at.names.column_or_own(match["noun"]) == at.column
    if not (match["more"] or match["less"]) or not (is_value or at.names.is_own(match["noun"])):
        return None
    beyond, unit = bounds(match), stems(match["unit"] or "")
    is_meant = is_value or (bool(unit) and unit[0] in stems(at.column))
    is_sure = is_meant and not _may_be_converted(match, at.column, beyond)
    return [InRange(quote="", column=at.column, low=beyond.high, high=beyond.low, is_sure=is_sure)]


_MONEY = pattern(r"[$€£]| (?:dollars|euros)\b")
_OTHER_SCALES = stems("cents pence minor smallest micros thousands millions k local")
_SHORT_UNITS = {"feet": "ft", "millisecond": "m", "minute": "min", "gram": "g", "hour": "hr"}
_THINGS = pattern(r" (?!characters|chars|letters|digits|rows|records)([a-z]{2,20}s)(?=$|[,;)])")
_PAIRS_ENDS = pattern(r"between|bounded|tops out| go")
_YEARS = pattern(r"(?:19|20)\d\d (?:19|20)\d\d")
_OF_RANGE = pattern(r" (?:(?:star )?(?:rating|score)|representing|giving|showing|measuring)\b")


@RULES.about_column(
    rf"(?P<low>{COUNT}) (?P<above><=?) (?P<name>{NAME}) (?P<below><=?) (?P<high>{COUNT})"
)
def _inequality(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    if at.names.column(match["name"]) != at.column and match["name"] not in ("x", "value"):
        return None
    return [
        InRange(
            quote="",
            column=at.column,
            low=number(match["low"]),
            high=number(match["high"]),
            excludes_low=match["above"] == "<",
            excludes_high=match["below"] == "<",
        )
    ]


_CONVERTED = stems(
    "dollar euro usd aud eur gbp hour minute ms millisecond month week kg gram km mile cm mm metre "
    "meter feet ft byte c f"
)
_OF_NUMBER = pattern(
    r"(?: [a-z]{2,20})?? (?:integer|whole number|number|decimal|float|amount|count|quantity)\b"
)
_EXPLAINS = pattern(r" (?:means|indicates|denotes|represents|is|for|shows|signals)\b")


@RULES.about_column(
    rf"(?:an? )?(?:(?P<from_zero>non-?negative|(?:zero|0) or positive|positive or (?:zero|0)"
    r"|negative values (?:(?:do not|never) occur|are not (?:allowed|possible))"
    rf"|{NEVER} negative(?: values| numbers)?)|(?P<to_zero>non-?positive|{NEVER} positive"
    r"|(?:zero|0) or negative|negative or (?:zero|0))"
    rf"|(?P<both>{NEVER} (?:zero or negative|negative or zero))"
    r"|(?:strictly )?(?:(?P<positive>positive)|negative))(?! or (?:zero|neg))"
)
def _sign(match: re.Match[str], at: Setting) -> Said | None:
    zero = Decimal(0)
    if match["from_zero"] or match["positive"] or match["both"]:
        found = InRange(quote="", column=at.column, low=zero, excludes_low=not match["from_zero"])
    else:
        found = InRange(quote="", column=at.column, high=zero, excludes_high=not match["to_zero"])
    noun = _OF_NUMBER.match(match.string, match.end())
    if not noun:
        return Said([found])
    if _EXPLAINS.match(match.string, noun.end()):
        return None
    # In "positive review count", it is the reviews that are positive.
    is_sure = noun[0].count(" ") == 1 or noun[0] == " whole number" or bool(match["from_zero"])
    return Said([replace(found, is_sure=is_sure)], tail=Tail.PROSE)


@RULES.about_table(
    rf"(?:(?:each|every|all) (?P<noun>{WORD}) (?:has|have) )(?:an? )?"
    rf"(?P<sign>positive|non-?negative)"
    rf" (?P<name>{NAME}(?: {WORD})??)"
)
def _every_row_has_sign(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    column = at.names.column(match["name"])
    if not column or not at.names.is_own(match["noun"]):
        return None
    is_positive = match["sign"].lower() == "positive"
    return [
        NotNull(quote="", column=column, is_sure=False),
        InRange(quote="", column=column, low=Decimal(0), excludes_low=is_positive),
    ]


@RULES.about_table(rf"no (?P<noun>{WORD}){HERE} has an? (?P<name>{NAME}(?: {WORD})??) {BOUNDS}")
def _no_row_is_beyond(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    column = at.names.column_or_own(match["name"])
    if not column or not at.names.is_own(match["noun"]) or not (match["more"] or match["less"]):
        return None
    # What no row is above is the highest value, and the reverse.
    beyond = bounds(match)
    is_sure = not any(sign in match["bound"] for sign in "$€£")
    return [InRange(quote="", column=column, low=beyond.high, high=beyond.low, is_sure=is_sure)]


@RULES.about_table(rf"no (?P<noun>{WORD}){HERE} has an? negative (?P<name>{NAME}(?: {WORD})??)")
def _no_row_is_negative(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    column = at.names.column_or_own(match["name"])
    if not column or not at.names.is_own(match["noun"]):
        return None
    return [InRange(quote="", column=column, low=Decimal(0))]
