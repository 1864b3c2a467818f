"""Rules for the dates that the rows cover."""

import calendar
import re
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain

from datahub_freshness_action.claims.decide.propositions import CoversDates, Proposition
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Setting
from datahub_freshness_action.claims.decide.reading.marks import NAME, WORD, YEAR, pattern
from datahub_freshness_action.claims.decide.reading.names import TableNames, holds_times, stems
from datahub_freshness_action.claims.decide.reading.subjects import is_called

RULES = Grammar()

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_IN_YEAR = rf"(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}(?: {_DAY})?|q[1-4])"
_DATE = (
    rf"(?:{YEAR}(?:-\d\d(?:-\d\d)?|/\d\d/\d\d|\.\d\d\.\d\d)(?!\d)"
    rf"|(?:{_IN_YEAR},? )?{YEAR}(?![/.]\d))"
)
# "2011-12" is a month, or a season that spans two years.
_YEAR_AND_MONTH = pattern(r"\b20(\d\d)-(\d\d)(?![\d-])")
_PERIOD = (
    rf"(?:(?:(?:ranges?|ranging|runs?|spans?|spanning|covers?) )?"
    r"(?:(?:for )?the (?:period|years) )?"
    rf"(?:from |between |for |(?:in|during|within) (?={YEAR} and ))?"
    r"(?:the (?:start|beginning) of )?"
    rf"(?P<first>{_DATE}|{_IN_YEAR})"
    rf"(?: (?:to|through|thru|until|and|up to) | ?- ?)(?:the end of )?(?P<last>{_DATE})"
    r"|(?:since|from|on or after|after|(?:starts?|starting|begins?|beginning)(?: in| on| from)?"
    r"|(?:no|never|not|nothing|none) (?:earlier than|before)|nothing(?: here)? predates"
    r"|(?:go(?:es|ing)? |dat(?:es?|ing) )?back to|>=)"
    rf" (?P<since>{_DATE})(?: onwards?| on| forward| or later| and later| to (?:the )?(?:present"
    rf"|today|date|now))?"
    r"|(?:ends (?:on|in)|through|up to|until|on or before|before|(?:no|never|not|nothing|none) "
    r"(?:later than"
    r"|after)|<=)"
    rf" (?P<until>{_DATE})|(?:in|during|within|for|cover(?:s|ing)(?= \w{{2,9}} {YEAR}(?:$| only))"
    r"|(?:spans|covers)(?= cal)"
    rf"|the month of|calendar year|(?:limited|restricted) to) "
    r"(?:the month of |the year |(?:the )?calendar year |the (?=\d{4} cal))?"
    rf"(?P<during>{_DATE})(?: calendar year)?(?!,? (?:and |or )?(?:{_MONTH}|q[1-4]|{YEAR})))"
    r"(?:,? \(?inclusive\)?)?"
)


def _days(text: str, year: int = 0) -> tuple[date, date]:
    """The first and last day of a year, quarter, month or day. May raise `ValueError`."""
    text = text.lower()
    numbers = [int(digits) for digits in re.findall(r"\d{1,4}", text)]
    year = next((each for each in numbers if each > 999), year)
    rest = [each for each in numbers if each < 1000]
    named = [place for place, name in enumerate(_MONTHS, 1) if name in text]
    if text.startswith("q"):
        first, last = rest[0] * 3 - 2, rest[0] * 3
    elif len(parts := named + rest) == 2:
        return date(year, parts[0], parts[1]), date(year, parts[0], parts[1])
    else:
        first, last = (parts[0], parts[0]) if parts else (1, 12)
    return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])


def _covers(match: re.Match[str], column: str | None, *, is_sure: bool) -> list[Proposition] | None:
    try:
        end = match["last"] or match["until"] or match["during"]
        last = _days(end)[1] if end else None
        start = match["first"] or match["since"] or match["during"]
        first = _days(start, last.year if last else 0)[0] if start else None
    except ValueError:
        return None
    words = f" {match[0].lower()}"
    # "Before 2020" leaves that year out, and "on or before" does not.
    if match["until"] and " before " in words and " or before " not in words:
        last = _days(match["until"])[0] - timedelta(days=1)
    if match["since"] and " after " in words and " or after " not in words:
        first = _days(match["since"])[1] + timedelta(days=1)
        is_sure &= first.day != 1
    if first and last and first > last:
        return None
    steps = {int(month) - int(year) for year, month in _YEAR_AND_MONTH.findall(words)}
    is_sure &= steps != {1}
    return [CoversDates(quote="", column=column, first=first, last=last, is_sure=is_sure)]


@RULES.about_column(
    rf"(?P<cue>(?:the )?(?:dates(?: of \w{{1,20}})?|history|data|coverage|range):? )?{_PERIOD}"
)
def _column_dates(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    is_timed = holds_times(at.column)
    if not is_timed and not re.search(rf"(?i)-\d\d-|{_MONTH}", match[0]):
        return None
    # On its own, "since 2020" may say when the column was added.
    if not (match["last"] or match["cue"] or at.has_verb) and not match[0].lower().startswith(
        ("n", "on or", "going", "goes", "dating", "spans", "covers", "within")
    ):
        return None
    return _covers(match, at.column, is_sure=is_timed or bool(match["last"]))


@RULES.about_column(
    r"(?:never|not|can not|can never|must not)(?: be)? in the future|no future dates"
    r"|never a future date"
)
def _not_in_the_future(match: re.Match[str], at: Setting) -> list[Proposition]:
    return [CoversDates(quote="", column=at.column, is_past=True)]


_EDGE = (
    rf"(?:the )?(?:(?P<first>earliest|oldest|first(?= \w{{1,30}}+ is from))|latest|newest"
    rf"|most recent)(?: (?!from |on |in |is )(?P<noun>{WORD}))?(?: date)?"
    r"(?: on (?:record|file))?"
    rf"(?::| (?:is|was|dates?)(?: from| on| in| dated)?| from| on| in) (?P<day>{_DATE})"
)


@RULES.about_column(_EDGE)
@RULES.about_table(_EDGE)
def _first_or_last_day(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    noun = match["noun"] or "date"
    is_ours = stems(noun) in (("date",), ("value",), ("one",)) or at.names.is_listed(noun)
    if not (is_ours or (holds_times(at.column) and is_called(noun, at.column))):
        return None
    try:
        first, last = _days(match["day"])
    except ValueError:
        return None
    if match["first"]:
        return [CoversDates(quote="", column=at.column or None, first=first)]
    return [CoversDates(quote="", column=at.column or None, last=last)]


@RULES.about_column(
    rf"(?P<all>all|every) (?P<noun>{WORD}) (?:are|were|is|was) "
    rf"(?P<verb>\w{{2,20}}ed|born|made|taken) {_PERIOD}"
)
@RULES.about_column(
    rf"(?P<all>)no (?P<noun>{WORD}) (?:(?:is|are|was|were) )?(?P<verb>\w{{2,20}}ed|born"
    rf"|made) {_PERIOD}"
)
def _all_or_none(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    """In "no patient was born before 1940", the verb shows which column is meant."""
    verb = match["verb"].lower().replace("born", "birth")
    is_meant = bool(_OF_THE_EVENT.fullmatch(verb)) or verb[:4] in at.column.lower()
    if not at.names.is_listed(match["noun"]) or not holds_times(at.column):
        return None
    if match["all"]:
        return _covers(match, at.column, is_sure=is_meant)
    return [replace(each, column=at.column, is_sure=is_meant) for each in _outside(match)] or None


@RULES.about_table(
    r"(?P<cue>(?:(?:date |time )?(?:coverage|range|period|span)(?: covered)?:|covers|covering|spans"
    rf"|spanning) )?(?:(?:only |all |the )?(?P<noun>{WORD}(?: {WORD})??) "
    r"(?:(?:were|are|is available) )?"
    rf"(?P<verb>(?:\w{{2,20}}ed|made|sent|paid|sold|taken|flown|held) )?)??{_PERIOD}(?: only)?"
    rf"(?:(?:,? (?:(?:going )?by|based on|according to) | \((?:by )?(?={NAME}\)))"
    rf"(?P<by>{NAME})\)?)?"
)
def _table_dates(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    noun, names = match["noun"], at.names
    if noun and names.is_own(own := noun.removesuffix(" records")):
        noun = own
    if noun and not names.is_listed(noun) and _ANY_ROWS.isdisjoint(stems(noun)[-1:]):
        return None
    *before, _ = (noun or "").lower().split(" ")
    if before == ["no"]:
        return None if match["verb"] else [*_outside(match)] or None
    # "Missing data" and "excludes orders" do not name the rows that the table has.
    # After a verb, the rule is tried again.
    if before and (_SOME_ROWS.fullmatch(before[0]) or _HOLDS.fullmatch(before[0])):
        return None
    lead = match.string[max(match.start() - 20, 0) : match.start()].lower()
    is_gloss = lead == "(" and not (noun or match["cue"])
    is_limit = match[0].lower().startswith(("limited", "restricted"))
    if not (noun or match["cue"] or is_limit or ((at.has_verb or is_gloss) and match["last"])):
        return None
    if " were " in match[0] and not match[0].lower().startswith("all "):
        return None
    verb = (match["verb"] or "").strip()
    named = (names.column(f"{verb} {ending}") for ending in ("at", "on", "date")) if verb else ()
    by = (names.column(each) for each in (match["by"], noun) if each)
    column = next(filter(None, chain(named, by)), None)
    if column and not holds_times(column):
        column = None
    is_sure = bool(column or not verb or _OF_THE_EVENT.fullmatch(verb))
    is_sure &= not is_gloss
    if before and not (match["cue"] or at.has_verb or _ALL_ROWS.fullmatch(before[0])):
        is_sure &= not _nouns(names).isdisjoint(stems(before[0]))
    # "Also includes orders from 2019" says what is there, and not that nothing else is.
    is_sure &= "also " not in lead and (
        "includes " not in lead or bool(match["last"] and not before)
    )
    return _covers(match, column, is_sure=is_sure)


_ANY_ROWS = frozenset(
    stems("data history date telemetry traffic activity facts measurements observations")
)
# What brings a row about. A row may be loaded, changed or closed at quite another time.
_OF_THE_EVENT = pattern(
    r"placed|created|made|recorded|dated|taken|operated|flown|collected|captured|logged|measured"
    r"|observed|issued|originated"
)
_SOME_ROWS = pattern(
    r"missing|incomplete|partial|sparse|bad|some|few|test|legacy|old|older|without|little|duplicate"
    r"|(?:exclud|omit|lack|drop|ignor|remov|skip)\w{0,4}|un\w{3,20}|\w{2,20}ed"
)
_HOLDS = pattern(r"contains|holds|stores|includes|has")
_ALL_ROWS = pattern(
    r"lists|tracks|records|captures|the|all|only|its"
    r"|daily|weekly|monthly|hourly|historical|raw|available|complete|full|customer"
    r"|transaction|sales|order"
)


def _nouns(names: TableNames) -> set[str]:
    """The words in the names of the table and of its first column."""
    return {*names.noun, *stems(" ".join(names.subject.columns[:1]))}


def _outside(match: re.Match[str]) -> list[CoversDates]:
    """ "No data before 2020" gives the first day, and "no data after 2020" the last."""
    words = match[0].lower()
    try:
        if match["until"] and " before " in words and " or before " not in words:
            return [CoversDates(quote="", column=None, first=_days(match["until"])[0])]
        if match["since"] and " after " in words and " or after " not in words:
            return [CoversDates(quote="", column=None, last=_days(match["since"])[1])]
    except ValueError:
        return []
    return []
