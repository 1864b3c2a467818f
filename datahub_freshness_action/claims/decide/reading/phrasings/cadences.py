"""Rules for how often a table is refreshed."""

import re
from datetime import timedelta

from datahub_freshness_action.claims.decide.propositions import Proposition, Refreshed
from datahub_freshness_action.claims.decide.reading.grammar import Grammar, Setting, Tail
from datahub_freshness_action.claims.decide.reading.marks import COUNT, NAME, WORD, number, pattern

RULES = Grammar()

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_HOURS = {"minute": 1 / 60, "min": 1 / 60, "hour": 1, "day": 24, "night": 24, "morning": 24}
_HOURS |= {"evening": 24, "week": 168, "month": 744}
_HOURS |= dict.fromkeys(map(str.lower, _WEEKDAYS), 168)
_UNIT = "|".join(_HOURS)
_EVERY = (
    r"(?:(?:on an? )?(?P<adverb>hourly|daily|nightly|weekly|monthly)(?: basis| schedule| cadence)?"
    r"|in (?P<batch>hourly|daily|nightly|weekly|monthly) batches"
    rf"|(?:once )?(?:every|each) (?:(?P<count>{COUNT}) )?(?P<unit>{_UNIT})s?"
    rf"|(?P<times>once|twice|{COUNT} times) (?:(?:a|an|per) (?P<per>{_UNIT})|daily))"
)
_A_COPY = pattern(r" (?:snapshot|extract|export)\b")
_NOT_EVERY_DAY = pattern(
    r"[^;]{0,60}\b(?:weekdays?|business|working|mon(?:day)?[ -]|during|between|upstream|elsewhere"
    r"|(?:in|at) (?:the )?source|on (?:request|demand))"
)


@RULES.about_table(
    r"(?:(?:new|fresh) \w{1,30} (?:are |is )?)?(?:(?:fully |incrementally )?"
    r"(?:added|appended|arrives?|lands?|runs|refresh(?:ed|es)?|updated|updates|(?:re)?loaded"
    r"|(?:re)?built"
    r"|(?:an? )?(?:full|incremental) (?:(?:re)?load|refresh)|rebuilds|synced|syncs?|(?:re)?loads"
    r"|ingested"
    r"|materiali[sz]ed"
    r"|recomputed|regenerated|recalculated|replaced)"
    rf"(?: in full| incrementally| automatically| here| into this table)?"
    rf"(?: (?:from|by|via) (?:the |an? )?{NAME}"
    rf"(?:(?: {WORD})? (?:job|pipeline|system|engine|platform|service|database|portal))?)?:?"
    r"|(?:the )?(?:(?:refresh|update|load) (?:cadence|frequency|schedule|rate|interval)|cadence"
    rf"|schedule|freshness)(?::| is)) {_EVERY}",
    Tail.PROSE,
)
@RULES.about_table(
    rf"(?:an? |the )?(?:{WORD} ){{1,2}}(?:refreshes|(?:re)?builds|(?:re)?loads|updates) "
    r"(?:(?<=rebuilds )it|(?<=job reloads )it|(?<=pipeline refreshes )it"
    rf"|th(?:is|e) (?:table|model|dataset|data)) {_EVERY}",
    Tail.PROSE,
)
@RULES.about_table(
    r"(?:(?:populated|(?:re)?built|(?:re)?loaded|refreshed|updated|maintained|fed"
    rf"|kept (?:up to date|current)) (?:by|via|through) )?(?:an? |the )?{_EVERY} "
    rf"(?:refresh|load|rebuild|sync"
    r"|(?:\w{2,20} )?(?:job|run|pipeline)(?: (?:rebuilds|refreshes|(?:re)?loads|updates) "
    r"(?:it|th(?:is|e) table(?: for the [^,;]{1,80}+)?))?)"
    rf"(?: from (?:the )?{WORD}(?: system| database| feed)?)?"
)
@RULES.about_table(rf"(?:an? )?{_EVERY}(?={_A_COPY.pattern})", Tail.PROSE)
@RULES.about_table(rf"(?:receives|gets) {_EVERY} (?:updates|loads|refreshes)")
@RULES.about_table(rf"(?:an? )?{_EVERY}-(?:refreshed|updated|loaded|synced)", Tail.PROSE)
def _cadence(match: re.Match[str], at: Setting) -> list[Proposition] | None:
    if _NOT_EVERY_DAY.match(match.string, match.end()):
        return None
    adverb = (
        (match["adverb"] or match["batch"] or "").lower().removesuffix("ly").replace("dai", "day")
    )
    hours = _HOURS[(adverb or match["unit"] or match["per"] or "day").lower()]
    times = (match["times"] or "once").lower()
    often = {"once": 1, "twice": 2}.get(times) or number(times.removesuffix(" times"))
    count = number(match["count"] or "1")
    if not (0 < count < 10_000 and 0 < often < 10_000):
        return None
    every = timedelta(hours=hours * float(count) / float(often))
    # A "daily snapshot" may have a row for each day, and be loaded less often.
    is_sure = not _A_COPY.match(match.string, match.end())
    return [Refreshed(quote="", every=every, is_sure=is_sure)]
