"""Walks through a sentence clause by clause, and keeps track of what each is about.

A rule counts only where its clause starts with it, after a subject and a verb that we know, and
only if nothing follows that could limit it. So a denial, a hedge or the past tense needs no list of
its own to be left alone: it is simply no phrase that we know.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from datahub_freshness_action.claims.decide.propositions import (
    BuiltFrom,
    ColumnExists,
    CoversDates,
    HasLength,
    InRange,
    IsBoolean,
    IsNull,
    NotNull,
    OneOf,
    Proposition,
    Refreshed,
    Unique,
    Unread,
)
from datahub_freshness_action.claims.decide.reading import prose, unread
from datahub_freshness_action.claims.decide.reading.assertions import asserts_rule
from datahub_freshness_action.claims.decide.reading.attachment import Attachment
from datahub_freshness_action.claims.decide.reading.conditions import FILLED, STATE, condition
from datahub_freshness_action.claims.decide.reading.cues import FIRM, TAKES_BACK
from datahub_freshness_action.claims.decide.reading.grammar import Said, Tail
from datahub_freshness_action.claims.decide.reading.implied import if_rows_agree
from datahub_freshness_action.claims.decide.reading.loose import read_loosely
from datahub_freshness_action.claims.decide.reading.marks import (
    NAME,
    NUMBER,
    WORD,
    is_quoted,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.matching import (
    ASIDES,
    BREAK,
    VERB,
    RuleMatcher,
    end_of_clause,
    ends_clause,
)
from datahub_freshness_action.claims.decide.reading.names import TableNames, holds_states
from datahub_freshness_action.claims.decide.reading.subjects import is_called
from datahub_freshness_action.claims.decide.reading.topics import (
    Mention,
    Topic,
    column_before,
    reworded_topic,
    topic_at,
)

_SIGNPOST = pattern(
    r"[^\w`\"(\[<>$+-]{1,4} |(?:notes?|important|nb|warning|summary|description|overview|purpose): "
    r"|(?:please )?note,? that |(?:today|currently|now|also(?! includes)|additionally"
    r"|in addition|while|whereas),? "
    r"|(?:(?:i|we|profiling|the data|tests?) )?"
    r"(?:found|confirm(?:ed|s)|verified|shows|guarantees?) that "
    r"|(?:i|we|(?:data )?profiling|the profile) (?:found|finds|saw|observed|shows|showed) "
    r"(?=no |(?:exactly |only )?\w{1,6} distinct )"
    rf"|unlike {NAME}, (?:which [^,;]{{1,80}}+, )?(?=this (?:column|field|value) )"
    r"|together, (?=\S{1,120} and \S{1,120} form)"
    r"|(?:good news|caution|fyi|heads-up|here is (?:how|what) [^:;]{1,60}+): "
    r"|(?:one thing to (?:know|note) is|(?:just )?a heads-up|keep in mind|be aware) that "
    r"|(?:from what (?:i|we) (?:found|saw)|in (?:this|the(?: current)?) (?:table|data|dataset)"
    r"|because [^,;]{1,100}+), |since (?=it is (?:never|always) )"
    r"|(?<=, )where (?=\S{1,120} (?:is (?:an?|the \w{2,10} key|between|always|never)|acts as)\b)"
    r"|use (?=`\w{1,120}+`, which is unique)"
    r"|constant: (?=every )"
    rf"|(?:when|if|where) (?:{FILLED}|not null),? (?=it |(?:the )?values? |(?:points|refers) to )"
)
_INSIDE_COLUMN = pattern(
    r" (?=\[)|(?:(?<=text)|(?<=string)|(?<=code)|(?<=id)|(?<=identifier)) of "
    r"| of (?=either |at least |at most )|(?<!s) that (?!uniq)"
    r"| (?:with|containing|holding|having) "
    r"| (?=(?:between|from|ranging|on a|in|as|at least|at most|coded|stored|formatted|starting"
    r"|prefixed|numbered|one of|referencing|limited|restricted|beginning|ending|capped|up to"
    r"|that uniquely|of the form|matching|no \w{4,8} than|not exceeding|made up|composed"
    r"|consisting)\b)"
)
_INSIDE_TABLE = pattern(
    r"(?:(?<=table)|(?<=dataset)|(?<=extract)|(?<=sample)|(?<=list)|(?<=catalog)|(?<=catalogue)"
    r"|(?<=directory)|(?<=lookup)|(?<=roster)|(?<=registry)|(?<=inventory)|(?<=portfolio)) of "
    r"|(?<!s) that | at the level of (?=one row )"
    r"| whose (?=\w{1,12} key )| (?=(?:at|stored as) one row )"
    r"| (?:with|containing|holding|having) | (?=at [^,;]{1,120} (?:grain|level)|from `"
    r"|from \w{1,64}_)"
    r"| (?=(?:limited|restricted|filtered|synced|loaded|refreshed|updated|built|derived|sourced"
    r"|aggregated|grouped|covering|spanning|keyed|rebuilt|reloaded|ingested|on top of)\b)"
)
# At the end of a column's first sentence, these are about the column, whatever noun they follow.
_DECLARES = pattern(
    r"\((?:(?:required|mandatory|not null|non-?null(?:able)?|type:? \w{1,20}|integer|boolean"
    r"|100% \w{4,12}|`?varchar`?)(?:, (?:no nulls|never null|not null))?\)"
    r"|(?:fk|foreign key|references|coverage)\b)"
)
_LISTS_STATES = pattern(r"\((?:[^ ,()]{1,40}+, ){1,20}(?:[^ ,()]{1,40}+ )?or ")
_FOR_STATE = pattern(rf"for (?:all )?{STATE} ({WORD})")
_IF_IT_HAS_ONE = pattern(
    rf"(?:when|where|if) (?:an? |the )(?:{WORD} has an? )?((?:{WORD} )?{WORD})"
    rf"(?: (?:is|was) {FILLED})?, (?=it |this )"
)
_WHICH = pattern(r"which ")
_POINTS = pattern(r"(?:this |it )?(?=(?:points|refers) to |references )")
_IN_WHICH = pattern(r"([\w -]{1,80}?),? in which (?=(?:every|each|all|no|`?\w{1,64}_\w{1,64}`?) )")
_UNIQUE = pattern(r"(?:(?:it|is|must|be|always) ){0,4}unique (?:per|across|on|for) ")
_PRONOUN = pattern(r"(?:it|they) ")
_NEW_SUBJECT = pattern(r"(?:there|you|each|every|it|they) ")
_IS = pattern(r"(?:is|are|has|holds|contains) ")
_EACH = pattern(r"(?:each|all|both) ")
_KEPT_AS = pattern(r"(?:stored|coded|formatted) ")
_THOUGH = pattern(r", (?:al)?though ")
_DENIED = pattern(r"(?::| -| =) (?:no|false|n)(?:$|[,;]| \()")
_OTHER_SIGN = pattern(r", (?:zero|negative|positive)(?: or |,)")
_WAS_A_SUBJECT = pattern(
    r"[^;]{0,120}, (?:are|have|were|comes?|live|apply|can be(?= had| built| made)) (?!never|always)"
)
_BEFORE_HIGH_END = pattern(rf"\d \([^()]{{1,60}}\)(?: to | through | ?- ?){NUMBER}$")
_STATEMENT_FOLLOWS = pattern(r", (?!where|and|but|with|which|so|while)")


class ReadSentence(NamedTuple):
    found: list[Proposition]
    rest: list[str]
    """The stretches of it that no rule read."""
    home: Topic
    """What the block is now about."""
    last: Topic
    """What "it" would now mean."""
    defines: bool


@dataclass
class _ClauseWalk:
    """The state within one sentence, or one pair of brackets."""

    text: str
    topic: Topic
    home: Topic
    """What a clause after a semicolon is about, unless it says otherwise."""
    is_sure: bool = True
    is_first: bool = False
    """Whether it is the first sentence of the description."""
    attachment: Attachment = field(default_factory=Attachment)
    mute: Literal["", "doubt", "condition"] = ""
    """Why clauses are not being read. "Never" and "always" break through a doubt."""
    prose: str = ""
    """The last clause, if no rule read it."""
    passed_over: list[str] = field(default_factory=list)
    """Each clause that no rule read, and that nothing put in doubt."""
    link: str = ""
    found: list[Proposition] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)
    """Where the rules that were kept start and end."""
    settled: int = 0
    """How many of those found are out of the reach of a later exception."""

    @property
    def is_opening(self) -> bool:
        """A column's first sentence says what the column is."""
        return self.is_first and bool(self.home.columns)

    def add(self, found: Sequence[Proposition], *, is_sure: bool) -> None:
        attached = map(self.attachment.applied, found)
        self.found += [each if is_sure else replace(each, is_sure=False) for each in attached]

    def rest(self) -> list[str]:
        stretches, place = [], 0
        for start, end in [*sorted(self.spans), (len(self.text), 0)]:
            stretches += self.text[place:start].split(";")
            place = max(place, end)
        return list(filter(None, (each.strip(" ,:()") for each in stretches)))

    def take_back(self) -> None:
        """An exception may reach back over a whole list of statements, and on over the next."""
        self.found[self.settled :] = [
            replace(each, is_sure=False) for each in self.found[self.settled :]
        ]
        self.settled, self.mute = len(self.found), "doubt"


class ClauseReader:
    def __init__(self, names: TableNames, meanings: Mapping[str, Sequence[Proposition]]) -> None:
        self._names = names
        self._rules = RuleMatcher(names, meanings)

    def read(
        self,
        text: str,
        home: Topic,
        last: Topic,
        *,
        lists_column: bool,
        is_first: bool,
        has_heading: bool,
    ) -> ReadSentence:
        text = text[_past_signposts(text, 0) :]
        if (given := _IF_IT_HAS_ONE.match(text)) and is_called(given[1], " ".join(home.columns)):
            text = text[given.end() :]
        if (title := _IN_WHICH.match(text)) and prose.is_this_table(title[1], home, self._names):
            text = text[title.end() :]
        first = topic_at(text, 0, self._names, home, last, lists_column=lists_column)
        walk = _ClauseWalk(text, home, first.topic if first and first.is_label else home)
        walk.is_first = is_first
        defines = is_first or has_heading or bool(first and first.is_label)
        walk.attachment = Attachment(defines)
        if not self._leading_condition(walk):
            self._walk(walk, last, lists_column=lists_column)
        # Clauses break a list apart, so a sentence of which nothing was read is taken whole.
        is_partial = walk.mute == "doubt" or any(map(_is_tested, walk.found))
        left = walk.passed_over if is_partial else [text]
        if not (first and first.topic.is_foreign) and any(
            asserts_rule(each, self._names, is_of_column=bool(home.columns)) for each in left
        ):
            walk.found.append(Unread(quote=""))
        return ReadSentence(walk.found, walk.rest(), walk.home, walk.topic, defines)

    def _leading_condition(self, walk: _ClauseWalk) -> bool:
        """Reads "when status is shipped, it is never null" by moving the condition to the end."""
        found = condition(walk.text, 0, self._names)
        state = _FOR_STATE.match(walk.text)
        end = found[1] if found else state.end() if state and self._names.is_own(state[1]) else 0
        if not end or not walk.text.startswith(", ", end) or ";" in walk.text:
            return False
        inner = _ClauseWalk(f"{walk.text[end + 2 :]} {walk.text[:end]}", walk.topic, walk.home)
        self._walk(inner, walk.topic)
        walk.found += [
            each for each in inner.found if isinstance(each, NotNull | IsNull) and each.when
        ]
        walk.spans += [(0, len(walk.text))] if walk.found else []
        return True

    def _walk(
        self, walk: _ClauseWalk, last: Topic, *, place: int = 0, lists_column: bool = False
    ) -> None:
        text = walk.text
        while place < len(text):
            place = _past_signposts(text, place)
            if walk.mute == "condition" or (walk.mute and not FIRM.match(text, place)):
                end = end_of_clause(text, place)
                self._reference_under_condition(walk, place)
            else:
                is_listed = lists_column and not place
                named = topic_at(text, place, self._names, walk.home, last, lists_column=is_listed)
                end = self._clause(walk, place, named)
            link = BREAK.match(text, end)
            place, last = link.end() if link else max(end, place + 1), walk.topic
            walk.link = link[0].strip() if link else ""
            if not link:
                # The clause was too long to read, and we are now in the middle of it.
                walk.mute = "condition"
            elif ";" in walk.link:
                walk.is_sure &= not walk.attachment.is_limited_by(walk.prose)
                walk.mute, walk.prose, walk.settled = "", "", len(walk.found)
                walk.attachment = Attachment()
                if walk.topic.is_foreign:
                    walk.topic = replace(walk.home, is_sure=False)

    def _reference_under_condition(self, walk: _ClauseWalk, place: int) -> None:
        """In "for subsidiaries, points to `accounts`", the other rows are likely to be null."""
        if walk.mute == "condition" and (points := _POINTS.match(walk.text, place)):
            said = self._rules.match(walk.text, points.end(), walk.home)
            walk.add(said.propositions if said else (), is_sure=False)

    def _clause(self, walk: _ClauseWalk, start: int, named: Mention | None) -> int:
        """Reads one clause, and returns where it ends."""
        text, place = walk.text, start
        is_sure = walk.is_sure and not walk.mute and not _hangs_on_prose(walk, start)
        walk.attachment = walk.attachment.at_clause(
            text, start, walk.link, walk.prose, has_subject=bool(named)
        )
        if said := self._about_table(walk, start, named):
            # As in "without a phone: 50 rows".
            is_sure &= walk.link != ":" or walk.topic == walk.home or not walk.prose
            walk.topic = named.topic if named and _only_names_columns(said) else walk.topic
            return self._accept(walk, start, said, is_sure=is_sure)
        if not named and not self._rules.match(text, start, walk.topic):
            is_opening = walk.is_first and not start
            named = reworded_topic(text, start, self._names, walk.home, is_opening=is_opening)
        if named:
            walk.topic, place = named.topic, named.end
            if named.is_stated:
                walk.add(self._rules.missing(named.topic), is_sure=is_sure and named.topic.is_sure)
            self._asides(walk, start, place, is_sure=is_sure)
        elif which := _WHICH.match(text, start):
            place = which.end()
            is_sure &= prose.is_about(walk.prose, walk.topic, self._names)
            is_sure &= not prose.leads_away(walk.prose, walk.topic)
            walk.topic = walk.topic if walk.topic.columns else Topic(is_foreign=True)
        elif walk.prose:
            is_sure &= _leaves_prose(walk, start)
        has_verb = place > start and not (named and named.is_label)
        if said := self._rules.match(text, place, walk.topic, has_verb=has_verb):
            said = said._replace(start=start)  # Its subject has been read too.
            return self._accept(walk, start, said, is_sure=is_sure and walk.topic.is_sure)
        return self._prose(walk, start, place, is_sure=is_sure)

    def _about_table(self, walk: _ClauseWalk, start: int, named: Mention | None) -> Said | None:
        """It is tried first, since "each order has a status" does not start with a column."""
        is_elsewhere = (named.topic if named else walk.topic).is_foreign
        if is_elsewhere and (not named or _PRONOUN.match(walk.text, start)):
            return None
        if walk.home.columns and _UNIQUE.match(walk.text, start):
            return None
        said = self._rules.match(walk.text, start, Topic())
        if not said or not walk.home.columns:
            return said
        # In a column's description, "updated daily" or "derived from" is not about the table.
        of_rows = [
            isinstance(each, NotNull | IsNull | Unique | InRange) for each in said.propositions
        ]
        return said if of_rows and all(of_rows) else None

    def _prose(self, walk: _ClauseWalk, start: int, place: int, *, is_sure: bool) -> int:
        """A clause that starts with no rule may still hold one, or change how the next is read."""
        end = end_of_clause(walk.text, place)
        clause = ASIDES.sub("", walk.text[place:end])
        is_label = walk.text.startswith(":", end)
        if is_label and walk.is_opening and not start:
            is_label = not prose.names_the_column(clause, walk.text[end : end + 200])
        is_heading = walk.is_opening and not start and prose.says_where(clause, walk.text)
        if not is_heading and prose.starts_condition(clause, is_first=not start):
            walk.mute = "condition"
        elif prose.casts_doubt(clause, walk.topic, self._names, is_label=is_label):
            walk.mute = "doubt"
        elif place == start and unread.is_rule_of_rows(clause, self._names):
            walk.add([Unread(quote="")], is_sure=is_sure and not walk.topic.is_foreign)
        elif place == start and prose.has_own_subject(
            clause, is_first=walk.is_opening and not start
        ):
            loose = self._loosely(walk, place, end)
            walk.topic = Topic(is_foreign=True)
            if loose:
                return self._accept(walk, place, loose, is_sure=False)
        elif inside := self._further_on(walk, place, end, is_sure=is_sure):
            return self._accept(walk, place, inside[0], is_sure=inside[1])
        else:
            found = unread.unread_rules(
                clause,
                walk.topic,
                self._names,
                names_column=place > start and bool(walk.topic.columns),
                follows_rule=bool(walk.found),
            )
            walk.add(found, is_sure=is_sure)
        if not walk.mute:
            walk.passed_over += [] if is_label else [ASIDES.sub("", walk.text[start:end])]
            self._asides(walk, place, end, is_sure=is_sure)
            if is_label:
                self._label(walk, clause, end)
        walk.prose, walk.attachment = clause, walk.attachment.after(clause, walk.topic, self._names)
        return end

    def _label(self, walk: _ClauseWalk, label: str, end: int) -> None:
        """The words before a colon name a column, or else may limit what follows."""
        if not walk.topic.columns and (column := column_before(walk.text, end, self._names)):
            walk.topic = column
        else:
            is_first = walk.is_first
            walk.is_sure &= prose.is_clear_label(label, walk.topic, self._names, is_first=is_first)

    def _further_on(
        self, walk: _ClauseWalk, start: int, end: int, *, is_sure: bool
    ) -> tuple[Said, bool] | None:
        if inside := self._inside(walk, start, end, is_sure=is_sure):
            return inside
        loose = self._loosely(walk, start, end)
        return loose and (loose, False)

    def _inside(
        self, walk: _ClauseWalk, start: int, end: int, *, is_sure: bool
    ) -> tuple[Said, bool] | None:
        """A rule that follows a noun, as in "rating from 1 to 5", and whether it is sure."""
        cues = _INSIDE_COLUMN if walk.topic.columns else _INSIDE_TABLE
        # A cue may look past the end of the clause, as in "at the day and channel grain".
        for cue in cues.finditer(walk.text, start, min(end, start + 200) + 130):
            if cue.end() > min(end, start + 200):
                break
            head = ASIDES.sub("", walk.text[start : cue.start()])
            is_list = walk.text.startswith("[", cue.end())
            if not is_list and not prose.is_plain_noun(head, walk.topic, self._names):
                continue
            if said := self._rules.match(walk.text, cue.end(), walk.topic):
                is_about = self._is_about_topic(walk, head, cue, said, end)
                walk.attachment = walk.attachment.at_cue(head, cue, walk.topic, self._names)
                return said, is_sure and walk.topic.is_sure and is_about
        return None

    def _is_about_topic(
        self, walk: _ClauseWalk, head: str, cue: re.Match[str], said: Said, end: int
    ) -> bool:
        """Whether the noun before the cue leaves the rule after it no other subject."""
        topic, rule = walk.topic, walk.text[cue.end() : end]
        is_about = prose.is_about(head, topic, self._names)
        is_noun = _KEPT_AS.match(rule) or (rule[:1] == "[" and prose.names_the_value(head, topic))
        is_about &= bool(is_noun) or not prose.may_have_verb(head, topic)
        if topic.columns and walk.link.endswith("with"):
            is_about &= not prose.is_attribute(head, topic)
        if topic.columns and cue[0] == " with ":
            is_about &= not (_is_bound(said) and prose.counts_things(head))
        if _is_bound(said) and cue[0] == " " and head and " " not in head and " scale" not in rule:
            is_about &= prose.names_the_value(head, topic)
        if any(isinstance(each, BuiltFrom | Refreshed) for each in said.propositions):
            is_about &= prose.names_the_table(head, self._names)
        return is_about

    def _loosely(self, walk: _ClauseWalk, start: int, end: int) -> Said | None:
        if walk.topic.is_foreign:
            return None
        found = read_loosely(walk.text, start, end, walk.topic, self._rules, self._names)
        if not found:
            return None
        place, said = found
        walk.passed_over.append(walk.text[start:place].strip())
        self._asides(walk, start, place, is_sure=False)
        return said

    def _asides(self, walk: _ClauseWalk, start: int, end: int, *, is_sure: bool) -> None:
        for aside in ASIDES.finditer(walk.text, start, end):
            head = walk.text[max(start, aside.start() - 200) : aside.start()]
            topic = column_before(walk.text, aside.start(), self._names) or walk.topic
            is_call = aside[0][0] != " " and aside.start()
            if is_call or (topic != walk.topic and walk.home.columns):
                continue
            is_about = topic != walk.topic or (
                prose.is_about(head, topic, self._names) and not prose.RELATIVE.search(head[:12])
            )
            if not topic.columns and not prose.is_plain_noun(head, topic, self._names):
                if not walk.is_first or "`" in head:
                    continue
                is_about = False
            if topic == walk.topic:
                is_about &= not prose.goes_on_after_aside(walk.text[aside.end() : end][:40])
            is_last = walk.is_opening and aside.end() == len(walk.text) and topic == walk.home
            is_states = holds_states(" ".join(topic.columns)) and _LISTS_STATES.match(aside[1])
            is_about |= is_last and bool(_DECLARES.match(aside[1]))
            is_about &= not (topic.columns and prose.picks_some(head))
            may_be_meant = is_last and not is_about and prose.only_defines(head, topic, self._names)
            is_read = is_sure and (is_about or may_be_meant)
            inner = _ClauseWalk(aside[1][:-1], topic, topic, is_read)
            inner.attachment = (
                replace(walk.attachment, is_aside=True).after(
                    ASIDES.sub("", head), topic, self._names
                )
                if topic == walk.topic
                else Attachment(defines=True)
            ).in_brackets(topic)
            self._walk(inner, topic, place=1)
            walk.spans += [(aside.start(1) + a, aside.start(1) + b) for a, b in inner.spans]
            # Other lists may name some of the values, as "errors (404 or 500)" does.
            walk.found += [
                if_rows_agree(each, is_closed=bool(is_states)) if may_be_meant else each
                for each in _unless_naming_an_end(inner.found, aside)
            ]

    def _accept(self, walk: _ClauseWalk, start: int, said: Said, *, is_sure: bool) -> int:
        """Keeps what a rule said, unless the next words undo it. Returns where its clause ends."""
        for _ in range(3):
            place = said.end or start
            end = end_of_clause(walk.text, place)
            walk.prose = ""
            # In "a unique id generated and only for old rows", only the prose may be limited.
            if end > place and walk.text.startswith(" and only ", end):
                is_sure = False
            elif _is_undone(walk.text, start, said, end):
                walk.add(said.propositions if _THOUGH.match(walk.text, end) else (), is_sure=False)
                walk.take_back()
                return end
            aside = ASIDES.match(walk.text, place)
            is_sure &= not (aside and prose.picks_rows(aside[1], walk.topic, self._names))
            walk.add(said.propositions, is_sure=is_sure)
            self._mark_read(
                walk, said, end if said.tail is Tail.ANYTHING else place, is_sure=is_sure
            )
            if ends_clause(walk.text, place) and not walk.text.startswith(" with ", place):
                break
            walk.prose = ASIDES.sub("", walk.text[place:end])
            if inside := self._inside(walk, place, end, is_sure=is_sure):
                said, is_sure = inside
            elif said.tail is not Tail.ANYTHING and (loose := self._loosely(walk, place, end)):
                said, is_sure = loose, False
            else:
                walk.passed_over.append(walk.prose.strip())
                walk.attachment = walk.attachment.after(walk.prose, walk.topic, self._names)
                break
        self._asides(walk, place, end, is_sure=is_sure)
        return end

    def _mark_read(self, walk: _ClauseWalk, said: Said, end: int, *, is_sure: bool) -> None:
        """A list of columns is read past the brackets after each, which may hold its rules."""
        walk.spans.append((said.start, end))
        if _only_names_columns(said):
            self._asides(walk, said.start, end, is_sure=is_sure)


def _past_signposts(text: str, place: int) -> int:
    for _ in range(3):
        place = found.end() if (found := _SIGNPOST.match(text, place)) else place
    return place


def _unless_naming_an_end(found: list[Proposition], aside: re.Match[str]) -> list[Proposition]:
    """In "from 0 (negative) to 1 (positive)", the last brackets say what 1 means."""
    text, start = aside.string, aside.start()
    if FIRM.search(aside[0]) or not _BEFORE_HIGH_END.search(text, max(start - 100, 0), start):
        return found
    # So may "(required)" and "(unique)", which can be rules too.
    meanings = () if any(map(str.isdigit, aside[0])) else (InRange, OneOf, IsBoolean)
    return [replace(each, is_sure=False) for each in found if not isinstance(each, meanings)]


def _is_tested(found: Proposition) -> bool:
    return not isinstance(found, Unread)


def _only_names_columns(said: Said) -> bool:
    return {type(each) for each in said.propositions} == {ColumnExists}


def _is_bound(said: Said) -> bool:
    return any(isinstance(each, InRange | HasLength) for each in said.propositions)


def _hangs_on_prose(walk: _ClauseWalk, start: int) -> bool:
    """Whether the unread words before a clause are its condition or its subject.

    As in "pick one channel and each date appears once" and "its sibling, `day`, is never null".
    """
    if not walk.prose:
        return False
    if walk.link in ("and", "but") and VERB.match(walk.text, start):
        has_scope = any(map(prose.names_a_scope, walk.passed_over[-3:]))
        is_obliged = has_scope and walk.text.startswith("must ", start)
        return is_obliged or prose.tells_of_another(walk.prose)
    if walk.link == "," and prose.is_premise(walk.prose, walk.text[start : start + 10]):
        return True
    if walk.link == "and":
        return not prose.is_statement(walk.prose) and bool(_NEW_SUBJECT.match(walk.text, start))
    is_apposed = walk.link == "," and (" " not in walk.prose or not walk.is_first)
    return is_apposed and bool(_IS.match(walk.text, start))


def _leaves_prose(walk: _ClauseWalk, start: int) -> bool:
    """Whether the clause is no part of the one before, as in "orders that are paid and unique"."""
    if walk.link not in ("and", "but"):
        return not _EACH.match(walk.text, start)
    has_verb = VERB.match(walk.text, start) or FIRM.match(walk.text, start)
    return bool(has_verb) and not prose.RELATIVE.search(walk.prose)


def _is_undone(text: str, start: int, said: Said, end: int) -> bool:
    """Whether an exception follows, or the words turn out to be a label or a condition."""
    if _DENIED.match(text, end) or _WAS_A_SUBJECT.match(text, end):
        return True
    if said.tail is Tail.ANYTHING:
        return False
    is_list = any(isinstance(each, OneOf) for each in said.propositions)
    if is_list and not start and is_quoted(text) and text.startswith(":", end):
        return True
    # "Below 0: a refund" and "Above 100, a manager must approve".
    if any(isinstance(each, InRange | CoversDates) for each in said.propositions):
        follows = _STATEMENT_FOLLOWS.match(text, end) if not start else None
        is_condition = (
            follows
            and prose.starts_with_preposition(text)
            and prose.is_statement(text[follows.end() : end + 200])
        )
        if text.startswith(":", end) or is_condition or _OTHER_SIGN.match(text, end):
            return True
    aside = ASIDES.match(text, said.end or end)
    return any(TAKES_BACK.match(text, place) for place in (end, aside.start(1) if aside else end))
