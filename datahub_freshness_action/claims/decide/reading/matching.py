"""Tries the rules at one place in a sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import (
    ColumnExists,
    OneOf,
    Proposition,
    Unique,
    Unread,
)
from datahub_freshness_action.claims.decide.reading.cues import (
    CONDITION,
    DESCRIBES,
    HAS_A_VALUE,
    HEDGE,
    LEADING_CONDITION,
)
from datahub_freshness_action.claims.decide.reading.grammar import Phrasing, Said, Setting, Tail
from datahub_freshness_action.claims.decide.reading.implied import if_rows_agree
from datahub_freshness_action.claims.decide.reading.marks import ASIDE, COUNT, WORD, pattern
from datahub_freshness_action.claims.decide.reading.names import TableNames
from datahub_freshness_action.claims.decide.reading.phrasings.order import ABOUT_COLUMN, ABOUT_TABLE
from datahub_freshness_action.claims.decide.reading.topics import Topic
from datahub_freshness_action.claims.decide.reading.value_lists import ARE_IN_USE

VERB = pattern(
    r"(?:is|are|has|have|holds?|contains?|includes?|stores?|takes?(?: on)?|must"
    r"|will(?= always| never"
    r"| be null| be one of| be either)|can be(?= found in)|be|always|also|all|each|both|currently"
    r"|guaranteed(?: to be)?|stored|kept"
    r"|(?:an? )?(?:auto-?increment(?:ing|ed)?|(?:system|auto)-generated|sequential|synthetic)"
    r"|carr(?:y|ies)|written|stays?|remains?|each one|an?(?= non-null)"
    r"|(?:aggregated|deduplicated|rolled up) to(?= one )|coded"
    r"|given|seriali[sz]ed|graded|numbered|captured|saved|(?<=ed )as|(?<=given )as|(?<=kept )as"
    r"|(?<=written )(?:out )?as|held(?= as | in an? \S{1,20} column)"
    r"|(?:containing|holding|having)(?= (?:exactly )?(?:one|a single) )"
    r"|sits?(?= below| above| between)|held(?= as an? )"
    r"|(?:classifies|categori[sz]es|marks|assigns) (?:each|every|the)(?: [\w']{1,20}+){1,3}?"
    r"(?:(?= as )| to| into)"
    r"|(?:bucketed|classified) (?:into|as)(?= \S{1,40}, )|shows up(?= )|reads(?= [`\"])"
    r"|(?<=always )in(?= one of)"
    r"|expressed|represented|recorded|encoded|it|fully|consists? of|falls?|lies?"
    r"|there (?:is|are)|(?:made up|composed|consisting) of|(?:zero-|left-)?padded to|comes in"
    r"|belongs? to(?= one of)|(?:lists|records|tracks|covers)(?= (?:the )?\d)|strictly"
    r"|(?:constrained|limited|restricted|normali[sz]ed|scaled) to(?= between| the range)"
    r"|can (?:be used|serve) as|tested (?:for|as|to be)"
    r"|(?:can|may)(?= only| be (?:one of|either|up to|at most)| take)|only(?= ever| be)|ever"
    r"|that is"
    r"|i\.e\.,?|constraints?:|tests?:|gets|(?:serves|acts|works) as):? "
)
"""What may stand between a subject and a rule. It has no hedge, denial or past tense."""
BREAK = pattern(r"[,;:] ?(?:(?:and|but|so|with) )?| (?:--?|and|but|so|with|\|) ")
ASIDES = pattern(rf" ?({ASIDE})")
HARMLESS = pattern(
    r" (?:(?:in|across|throughout|within|for|of|on) (?:this|the)(?: whole| entire)? "
    r"(?:table|dataset"
    r"|column|model|catalog(?:ue)?|registry)|(?:for|on|in|across|among) (?:every|all|each|any)"
    r"(?: single)? "
    rf"(?P<noun>{WORD})|across (?P<plural>{WORD})"
    rf"|(?:when|if|where) (?:{HAS_A_VALUE})"
    r"|or (?:null|empty|blank|missing)|in (?:cents|utc|(?-i:[A-Z]{3}))"
    r"|including (?:hyphens|dashes|spaces)|at all times|here|only|always|values?|fields?|columns?"
    r"|on file|on (?:ingest|load)|by construction|by design|too|as well"
    rf"|{ARE_IN_USE}"
    r"|(?:was|were) (?:found|observed)|in (?:the(?: current)? data|the profile|practice)"
    r"|without exception|rather than an? \w{2,20}(?=$|[,;)])|assigned(?=$|[,;)])"
    r"|exists?|appears?"
    rf"|in (?:steps|increments) of {COUNT}"
    r"|occurs?|throughout|today|now|(?:because|depending on) [^,;]{1,200}+"
    r"|followed by [^,;]{1,200}+)(?![\w'])"
)
_CLAUSE = pattern(rf"(?:{ASIDE}|\d[,:]\d|(?![,;:]| (?:--?|and|but|so|\|) ).){{0,600}}+")
_WITH_RULE = pattern(r" with (?:no|one|values|a max|\d|about|exactly)")
_ALTERNATIVE = pattern(r"(?: \w{1,20}+){0,3} or ")
_IS_DENIED = pattern(r"(?: (?!that |which )[\w-]{1,20}+){0,3} (?:is|are) not\b")
_ONLY_ADDS = pattern(
    r" (?:that (?:is )?(?:never|always)|along with (?:their|its)|spanning|so that|making) "
)
_MAY_DESCRIBE = pattern(
    r" (?:(?:at|through|from|by|in|on|to|with) which|(?:for|on|in|across) (?:every|all) \w{2,30}\b"
    r"(?: listed| here)?$|across \w{2,30}(?: \w{2,30})?s$|\w{3,20}ed (?:by|at|on) )"
)
_CONCRETE = pattern(r"[\d`\"]|, |uuid|json| per ")
_MOST_VERBS, _LONGEST_CHAIN = 6, 3


def end_of_clause(text: str, place: int) -> int:
    clause = _CLAUSE.match(text, place)
    return clause.end() if clause else place


def ends_clause(text: str, place: int) -> bool:
    if aside := ASIDES.match(text, place):
        place = aside.end()
    if text.startswith(" with ", place):
        return bool(_WITH_RULE.match(text, place))
    return place >= len(text) or bool(BREAK.match(text, place))


def _may_limit_nothing(rest: str, at: Setting) -> bool:
    """As in "an integer that records when it was sent", or "set for every visit" in `sessions`."""
    if at.is_loose or not at.column or HEDGE.search(rest) or _IS_DENIED.match(rest):
        return False
    return bool(DESCRIBES.match(rest) or _MAY_DESCRIBE.match(rest))


class RuleMatcher:
    def __init__(self, names: TableNames, meanings: Mapping[str, Sequence[Proposition]]) -> None:
        self._names = names
        self._meanings = meanings

    def match(
        self, text: str, place: int, topic: Topic, *, has_verb: bool = False, is_loose: bool = False
    ) -> Said | None:
        """The first rule that fits here, or after one of the next few verbs."""
        if topic.is_foreign:
            return None
        rules, start = ABOUT_COLUMN if topic.columns else ABOUT_TABLE, place
        for _ in range(_MOST_VERBS):
            at = Setting(self._names, self._meanings, has_verb=has_verb, is_loose=is_loose)
            found = [
                self._apply(rules, text, place, replace(at, column=column))
                for column in topic.columns or ("",)
            ]
            if found[0]:
                made = [each for said in found if said for each in said.propositions]
                return found[0]._replace(propositions=self._for_topic(made, topic), start=start)
            if is_loose or not (verb := VERB.match(text, place)):
                break
            place, has_verb = verb.end(), True
        return None

    def missing(self, topic: Topic) -> list[Proposition]:
        """That the columns exist, for those that the schema does not list."""
        return [
            ColumnExists(quote="", column=column)
            for column in topic.columns
            if column != self._names.subject.column and not self._names.column(f"`{column}`")
        ]

    def _apply(
        self, rules: Sequence[Phrasing], text: str, place: int, at: Setting, depth: int = 1
    ) -> Said | None:
        for rule in rules:
            match = rule.pattern.match(text, place)
            read = rule.reader(match, at) if match else None
            if match is None or read is None:
                continue
            said = read if isinstance(read, Said) else Said(read)
            tail, end = said.tail or rule.tail, self._past_harmless(text, said.end or match.end())
            if ends_clause(text, end) or tail is Tail.ANYTHING:
                return Said(said.propositions, end, tail)
            # Rules may follow each other directly, as in "positive integer between 1 and 5".
            if depth < _LONGEST_CHAIN and text[end] == " ":
                following = self._apply(
                    rules, text, end + 1, replace(at, has_verb=False), depth + 1
                )
                if following:
                    return following._replace(
                        propositions=[*said.propositions, *following.propositions]
                    )
            rest = ASIDES.sub("", text[end : end_of_clause(text, end)])
            is_limited = CONDITION.search(rest) or HEDGE.search(rest) or _ALTERNATIVE.match(rest)
            is_limited = is_limited or _IS_DENIED.match(rest)
            is_concrete = at.is_loose and _CONCRETE.search(text, place, end)
            is_a_choice = any(isinstance(p, OneOf) and p.values[2:] for p in said.propositions)
            may_go_on = is_concrete and (is_a_choice or not LEADING_CONDITION.match(rest.lstrip()))
            if (tail is Tail.PROSE or may_go_on or _ONLY_ADDS.match(rest)) and not is_limited:
                return Said(said.propositions, end, tail)
            if _may_limit_nothing(rest, at):
                return Said([replace(p, is_sure=False) for p in said.propositions], end, tail)
        return None

    def _past_harmless(self, text: str, end: int) -> int:
        for _ in range(3):
            found = HARMLESS.match(text, end)
            noun = found and (found["noun"] or found["plural"])
            if not found or (noun and not self._names.is_listed(noun)):
                break
            end = found.end()
        return end

    def _for_topic(self, found: list[Proposition], topic: Topic) -> list[Proposition]:
        """Of a column that the schema lacks, all that can be tried is whether it exists."""
        if missing := self.missing(topic):
            # It may turn out to be a nested field, or not yet ingested.
            return [*missing, Unread(quote="")] if found else []
        if topic.is_implied:
            return list(map(if_rows_agree, found))
        is_apart = topic.is_each or len(topic.columns) < 2
        if is_apart or not any(isinstance(each, Unique) for each in found):
            return found
        together = Unique(quote="", columns=topic.columns)
        others = [each for each in found if not isinstance(each, Unique)]
        if topic.is_combination or others:
            return [together, *others]
        # "`a` and `b` are unique" may mean each of them, or the pair.
        return [together, *(replace(each, is_sure=False) for each in found)]
