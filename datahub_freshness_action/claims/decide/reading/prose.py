"""What a clause that no rule reads still tells about the clauses around it."""

from itertools import zip_longest

from datahub_freshness_action.claims.decide.reading.conditions import COMMON_STATES
from datahub_freshness_action.claims.decide.reading.cues import (
    DESCRIBES,
    HEDGE,
    LEADING_CONDITION,
    SETS_ASIDE,
)
from datahub_freshness_action.claims.decide.reading.marks import (
    COUNT,
    NAME,
    WORD,
    any_word,
    bare,
    pattern,
)
from datahub_freshness_action.claims.decide.reading.matching import HARMLESS, VERB
from datahub_freshness_action.claims.decide.reading.names import (
    TableNames,
    holds_states,
    is_marked,
    looks_like_table,
    singular,
    stems,
)
from datahub_freshness_action.claims.decide.reading.subjects import is_called, rewords
from datahub_freshness_action.claims.decide.reading.topics import Topic

_NESTS = any_word(
    r"that|which|who|whose|where|when|if|whether|is|are|was|were|has|have|had|not|no|never|without"
    r"|than|count|number of|sum|share|excludes?|aged|for|used|feeds|can|may|will|by|from|unlike"
    r"|roughly|approximately|about|around|target|normal|healthy|ideal|backfilled|reliable|added"
    r"|returns|shows?|this(?= to)|(?<=ed )(?:this|them|these)|upstream|downstream|source"
    r"|powers|supports|drives|enables|produces|yields|it|using|against|started|began"
    r"|out of|behind|under(?:lying|neath)?|beside|alongside|into"
)
_HAS_SUBJECT = pattern(
    r"(?:(?:the|an?|this) )?(?:(?!(?:that|which|who|when|where|if|whether|why|how|the|an?|this)\b)"
    r"(?:of the |[\w`.'-]{1,80}+ )){1,5}?"
    r"(?:is|are|has|have|contains?|holds?|was|were|can|may|will|must|keeps|stores)\b"
)
RELATIVE = any_word(r"that|which|who|whose|where|when|if|whether")
_PREPOSITION = any_word(r"of|in|on|at|to|with|per")
_MEASURE = any_word(
    r"score|rating|percentage|percent|ratio|probability|fraction|value|scale|index|text"
)
_EMBEDDED = pattern(
    rf"\b(?:that|if|when|whenever|unless|where|whether) (?:the |its )?({NAME}) "
    rf"(?:is|are|has|[<>=!])"
)
_LIMITING_LABEL = any_word(
    r"average|mean|median|default|threshold|target|goal|alerts?|upstream|input|terminal|final|top"
    r"|main|notable|special|new|invalid|normal|healthy|preview|daily|weekly|monthly|batch"
    r"|filters?|tolerance|interquartile|gaps?|popular|newly"
)
_NEUTRAL_LABEL = pattern(
    r"(?:data )?(?:constraints?|tests?|rules?|validations?|format|range|keys?|nullability|checks?"
    r"|relationships?|quality|values?|definition|meaning|details|properties|pattern|length|domain"
    r"|completeness|uniqueness|encoding|null(?:s| behaviou?r| handling)|role|coverage|cardinality"
    rf"|bounds|limits|flag|indicator|referential integrity|invariants?|guarantees?|verified|dq)"
    rf"|[^:]{{0,80}}\b(?:with|has) {COUNT}"
    rf"(?: possible| distinct)? {WORD}"
)
_SOMETHING_ELSE = any_word(
    r"with(?= an? )|tolerance|window|outages?|gaps?|unreliable|missing|estimated|backfilled"
    r"|displayed|shown|rendered|printed|exported|compare|threshold|steps|buckets|bands?|recommended"
    r"|old|legacy|former|previous|ran|went|considered|deemed|prefix|suffix|part|portion"
    r"|rather than|instead of|as opposed to|conversion"
    r"|(?:before|after|including|excluding|less|minus|plus)(?= [^()]{1,60} of$| \w{1,20}$)"
    r"|^(?:taken|extracted|derived|parsed|computed) from"
)
_DERIVED = any_word(
    r"(?:derived|parsed|decoded|mapped|translated|converted|inferred)(?: \w{2,12}ly)? from"
)
_MORE_OF_NOUN = pattern(
    r" (?:in|on|at|for|from|to|as|with|where|when|between|based|shown|given|paid|sent"
    r"|(?!need|followed)\w{2,20}(?:ed|ing))\b"
)
_LEADS_TO = any_word(r"(?:link|pointer|path|reference|key) to")
_LEADS_TO_ANOTHER = pattern(r"\bto (?:get|find|obtain|look up) (?:the|its|an?) \w{2,30}$")
_DEFINES = pattern(
    r"(?:classifies|categori[sz]es|describes|indicates|represents|specifies|measures|captures) "
)
_IN_UNITS = pattern(r"\bin \w{2,20}$")
_DID = pattern(r"(?:the|our) \w{2,20} (?!(?:stor|record|express|measur|encod|cod)ed)\w{2,20}ed")
_UNITS = ("unit", "point", "second", "minute", "hour", "day", "week", "month", "year", "cent")
_LIST = pattern(rf": (?:one of |either |(?!integer|string|boolean){NAME}(?:,| or| \|) )")
_PICKS_ROWS = pattern(rf"(?:rows|records) (?:with|without|where|that)\b|(?:{COMMON_STATES}) ")
_ASKS = any_word(r"how|what|where|which|why|who|whether")
_COLUMN_LABEL = any_word(
    r"how|what|where|which|why|who|whether|the|of|values|options|code|flag|identifier|id|key|number"
    r"|count|amount|name|data|constraints?|tests?|rules?|range|format|length|valid|allowed|possible"
)
_ONLY_THERE = pattern(r"s only\b|\bthat is\)|\bin \d\d?%")
_STATES_MORE = pattern(r"\d|(?:in|no|all|not|never|with|incl\w{0,5}|whole|one|both)$")
_AFTER_HEAD = any_word(r"of|for|in|on|at|within|from")
_INTRODUCES = pattern(
    r"an?|is|are|it|its|this|as|to|in|follows?|following|these|one|only|all|can|be|has|takes|uses"
    r"|column|field|observed|stored|current|distinct|accepted|permitted|known|seen|found|coded"
    rf"|encoded|enum|set|type|categories|codes|levels|states|statuses|{COUNT}"
)
_TABLE_LABEL = any_word(
    r"table|dataset|data|model|view|mart|fact|dimension|extract|export|snapshot|log|roster|master"
    r"|list|catalog(?:ue)?|directory|ledger|registry|lookup|grain|granularity|keys?|scope|contents?"
    r"|coverage|volume"
    r"|^(?:current |total |approximate )?size|^total$|overview|pipeline|frequency|^load"
    r"|refresh|freshness|updates?|schedule|cadence|sla$|lineage|structure|constraints?"
    r"|rules?|tests?|quality$|guarantees?|uniqueness|columns?|fields?|relationships?|caveats?"
    r"|integrity|^time span"
)
_PART_OF_RANGE = pattern(
    r"\b(?!(?:valid|value|allowed|possible|full|the|its|date|data|score|observed)\b)\w{2,20} range$"
)
_OBLIGES = pattern(r"(?:never|always|must|can not) ")
_NOUN_THEN_CLAUSE = pattern(
    r"(?:the )?(?:(?!(?:is|are|of|in|for|to|on|at|by|from)\b)[\w-]{2,30}+ ){1,2}"
    r"(?:the|an?|this) \w{2,30}+ (?:is|was) "
)
_MAIN_CLAUSE = pattern(r", (?:it|this|the|then|null|empty|set|populated)\b")
# Every row has been created, but only some have been shipped or closed.
_MAY_NOT_HAPPEN = pattern(
    r"when .{1,80} was (?!created|placed|recorded|loaded|ingested|captured|logged|updated)"
    r"\w{2,20}ed"
)
_SCOPE = any_word(r"within|per|for each|on|to")
_PICKS_SOME = any_word(
    rf"{COMMON_STATES}|cancellation|bad|poor|still|reveals"
    r"|(?:to|lets \w{2,20}) (?:identify|filter)|distinguishes \w{2,30} from"
)
_FOR_SOME_ROWS = pattern(
    r"\w[ -]only$|^(?:together|along|paired|combined) with |^\w{2,20}ed for each "
)
_SOME_ROWS = pattern(
    r"(?!(?:all|each|every|the|this|it|one|no|an?|\w{2,20}s|\w{2,20}ed (?:by|from|in|to|with)) )"
    r"(?:[\w-]{2,20} ){1,2}?(?!\w{0,20}[siu]s\b|has|was)\w{2,20}s\b"
    r"(?! (?:this|it|the|an?|on (?:this|it))\b)"
    r"|\w{2,20}s with(?:out)? (?!an? |the )"
)
_PREMISE = pattern(r"(?:when|if|where) \w{2,20}(?: \w{2,8})?, `|the (?:moment|day) .{1,200}, it ")
_SAYS_WHERE = pattern(
    rf"(?:where|when) (?:the|this) {WORD} (?:(?:is|sits|stands) in (?:its|the) {WORD}"
    rf"|c[ao]mes? (?:from|in)"
    r"|originated|happened|occurred|took place|(?:is|was) (?:\w{2,20}ed|made|sold|kept|held))"
)
_THIS_THAT = pattern(
    r"(?:(?:this|it) is )?(?:an? |the )?(?:[\w-]{1,30}(?<!s) ){0,2}"
    r"(?:table|dataset|model|view|mart) (?:that|which) (?!was|were|had)"
)
_POINTS_AWAY = pattern(
    r"(?:see|feeds|joined|joins|used|upstream|downstream|unlike|compare|similar"
    r"|(?:source|input) (?:for|to)|rolls up (?:in)?to)\b"
)


def starts_condition(clause: str, *, is_first: bool) -> bool:
    """In ", in cents, never null", what follows is not limited to the cents."""
    is_unit = clause.lower().startswith(("in ", "at ", "on ", "from ", "with ")) and not is_first
    return bool(LEADING_CONDITION.match(clause)) and not (
        is_unit or HARMLESS.fullmatch(f" {clause}")
    )


def says_where(clause: str, sentence: str) -> bool:
    """As the first words of a description, "where the order came from" is no condition."""
    is_a_condition = _MAIN_CLAUSE.match(sentence, len(clause)) or _MAY_NOT_HAPPEN.fullmatch(clause)
    return bool(_SAYS_WHERE.fullmatch(clause)) and not is_a_condition


def casts_doubt(clause: str, topic: Topic, names: TableNames, *, is_label: bool) -> bool:
    """Whether the clauses after it may be examples, part of a condition, or about another table."""
    if HEDGE.search(clause) or (is_label and _limits(clause, topic, names)):
        return True
    if _LEADS_TO_ANOTHER.search(clause):
        return True
    is_part = is_label and _PICKS_ROWS.match(clause)
    if not topic.columns and (is_part or _POINTS_AWAY.match(clause)):
        return True
    # After "flagged if `a` is null", the next statement may still be part of the condition.
    return any(names.column(each[1]) for each in _EMBEDDED.finditer(clause))


def _limits(label: str, topic: Topic, names: TableNames) -> bool:
    """Whether the words before a colon pick out some values, as "Open orders:" does."""
    if _LIMITING_LABEL.search(label) or (len(label) < 30 and SETS_ASIDE.search(label)):
        return True
    if not topic.columns or not label.strip() or _NEUTRAL_LABEL.fullmatch(label):
        return False
    if any(is_marked(word) and looks_like_table(word) for word in label.split()[-1:]):
        return not names.column(label.split()[-1])
    words = label.lower().split()
    if stems(words[-1]) == stems(topic.columns[0])[-1:] and singular(words[-1]) == words[-1]:
        return False
    if len(words) > 1 and any(singular(word) != word for word in (words[0], words[-1])):
        return not names.column(label) and (len(words) < 4 or holds_states(words[0]))
    is_named = not set(stems(topic.columns[0])).isdisjoint(stems(label))
    return len(words) == 1 and not (is_named or holds_states(label) or _MEASURE.search(label))


def tells_of_another(clause: str) -> bool:
    """As "replaces an export that ran weekly" does. A verb after it may go on about the export."""
    return bool(RELATIVE.search(clause) and not _THIS_THAT.match(clause))


def names_a_scope(clause: str) -> bool:
    """After "restarts for each order and", a rule may hold only within an order."""
    return bool(_SCOPE.search(clause))


def is_premise(clause: str, following: str) -> bool:
    """As in "if set, `status` is cancelled", where only the rows that have a value are meant."""
    return bool(_PREMISE.match(f"{clause}, {following}"))


def is_for_some_rows(clause: str) -> bool:
    """After "reefers only" or "together with `slot`", no rule is about the column alone."""
    return bool(_FOR_SOME_ROWS.search(clause))


def is_about_some_rows(clause: str) -> bool:
    """Whether it opens with a kind of rows, as "won bids have a price" does."""
    return bool(_SOME_ROWS.match(clause))


def picks_some(head: str) -> bool:
    """As in "reason for a failed payment (required)" and "reveals errors (404 or 500)"."""
    return bool(_PICKS_SOME.search(head))


def has_own_subject(clause: str, *, is_first: bool) -> bool:
    """A description may open with a noun and a clause on it, as in "shift the order is run on"."""
    if (
        VERB.match(clause)
        or _OBLIGES.match(clause)
        or (is_first and _NOUN_THEN_CLAUSE.match(clause))
    ):
        return False
    return bool(_HAS_SUBJECT.match(clause))


def is_plain_noun(head: str, topic: Topic, names: TableNames) -> bool:
    """Whether a rule straight after these words is still about the topic, and always holds."""
    verb = VERB.match(f"{head} ")
    if "(" in head or _NESTS.search(head, verb.end() if verb else 0):
        return False
    others = (word for word in head.split() if is_marked(word) and not names.column(word))
    return bool(topic.columns) or all(map(names.is_table, others))


def is_about(head: str, topic: Topic, names: TableNames) -> bool:
    """Whether what follows these words can only describe the topic."""
    if not topic.columns or not head:
        return True
    others = (names.column(word) for word in head.split()[:40])
    if any(other and other not in topic.columns for other in others):
        return False
    own = set(stems(topic.columns[0]))
    if any(own.isdisjoint(stems(each[0])) for each in _SOMETHING_ELSE.finditer(head)):
        return False
    # After "class derived from the user agent", a rule may be about either.
    if _DERIVED.search(head):
        return False
    is_named = not own.isdisjoint(stems(head[:200])[:4])
    return is_named or bool(_MEASURE.search(head)) or not _PREPOSITION.search(head)


def only_defines(head: str, topic: Topic, names: TableNames) -> bool:
    """Whether these words say what the column is, and name nothing that a rule would suit more."""
    is_another = any(names.column(word) not in (None, *topic.columns) for word in head.split()[:40])
    cues = _SOMETHING_ELSE, _LIMITING_LABEL, _PICKS_SOME
    return not (is_another or any(cue.search(head) for cue in cues))


def is_attribute(head: str, topic: Topic) -> bool:
    """After "with", as "a local part" is, and "a value" is not."""
    article, _, noun = head.lower().partition(" ")
    return article in ("a", "an", "the") and not any(rewords(noun, c) for c in topic.columns)


def names_the_value(word: str, topic: Topic) -> bool:
    """ "Rating from 1 to 5" is about every value, and "comfortable from 40 to 60" is not."""
    is_named = not set(stems(" ".join(topic.columns))).isdisjoint(stems(word))
    return is_named or bool(_MEASURE.search(word) or _COLUMN_LABEL.search(word))


def names_the_table(head: str, names: TableNames) -> bool:
    """In "summary of events loaded hourly", it may be the events that are loaded so."""
    last = head.rpartition(" ")[2]
    return " of " not in head and (names.is_listed(last) or bool(_TABLE_LABEL.search(last)))


def is_this_table(head: str, topic: Topic, names: TableNames) -> bool:
    """As "customer list" is, and "feeds a report" is not."""
    is_noun = not topic.columns and is_plain_noun(head, topic, names)
    return is_noun and names_the_table(head, names) and not _POINTS_AWAY.match(head)


def may_have_verb(head: str, topic: Topic) -> bool:
    """Whether these words may be a subject and its verb, as "the rate covers" and "letters weigh".

    In the present tense, either the subject or the verb ends in an s.
    """
    if not topic.columns or VERB.match(f"{head} ") or _DEFINES.match(head):
        return False
    own = (*stems(topic.columns[0]), *_UNITS)
    if _DID.fullmatch(head) and set(own).isdisjoint(stems(head)):
        return True
    words = _PREPOSITION.split(head, maxsplit=1)[0].lower().split()
    return any(
        _ends_in_s(word) and singular(word) not in own
        for word, following in zip_longest(words, words[1:], fillvalue="")
        if not following.endswith("ed") or following.endswith("eed")
    )


def leads_away(head: str, topic: Topic) -> bool:
    """Whether a "which" after these words may mean their last noun, and not the topic."""
    last = head.rpartition(" ")[2]
    is_named = is_marked(last) and bare(last) not in topic.columns
    is_named |= bool(topic.columns) and _ends_in_s(last) and not _IN_UNITS.search(head)
    return is_named or bool(_LEADS_TO.search(head)) or may_have_verb(head, topic)


def counts_things(head: str) -> bool:
    """In "calls with 2 or more", what follows says which calls are counted."""
    return _ends_in_s(head.lower().rpartition(" ")[2])


def _ends_in_s(word: str) -> bool:
    """Whether it is a plural, or a verb such as "covers"."""
    return len(word) > 3 and word != "always" and "'" not in word and singular(word) != word


def goes_on_after_aside(rest: str) -> bool:
    """In "heavy parcels (above 30) need a pallet", the brackets pick out some of the values."""
    return bool(rest.strip(" :-")) and not (DESCRIBES.match(rest) or _MORE_OF_NOUN.match(rest))


def picks_rows(aside: str, topic: Topic, names: TableNames) -> bool:
    """Whether the brackets after a rule may say where it holds, as "(video visits)" does."""
    words = aside.strip("()").split()
    if _ONLY_THERE.search(aside):
        return True
    if not 1 < len(words) < 4 or _STATES_MORE.match(words[0]):
        return False
    return _ends_in_s(words[-1]) or names.column(words[0]) not in (None, *topic.columns)


def names_the_column(label: str, rest: str) -> bool:
    """Whether a description's first words, as in "Difficulty: a or b", only reword its name."""
    is_noun = label.count(" ") < 3 and not any(
        _ends_in_s(word) or word.endswith("ed") for word in label.split()
    )
    cues = (_PREPOSITION, _LIMITING_LABEL, SETS_ASIDE, HEDGE)
    return is_noun and bool(_LIST.match(rest)) and not any(cue.search(label) for cue in cues)


def is_clear_label(label: str, topic: Topic, names: TableNames, *, is_first: bool) -> bool:
    """Whether what follows the colon is about every row, as it is not after "Newly added:".

    The first sentence says what the thing is, so there one word of the label is enough to show it.
    """
    if not topic.columns:
        is_named = not set(names.noun).isdisjoint(stems(label))
        is_long = label.count(" ") > 2
        return is_long if is_long and is_first else _is_table_label(label, is_named=is_named)
    if _SOMETHING_ELSE.match(label):
        return False
    if _NEUTRAL_LABEL.fullmatch(label):
        return True
    is_named = not set(stems(topic.columns[0])).isdisjoint(stems(label))
    is_named |= is_first and "".join(word[0] for word in stems(label)) == topic.columns[0].lower()
    if _PART_OF_RANGE.search(label):
        return False
    if not is_first and " " in label:
        return says_only_what_it_is(label, topic)
    head = _AFTER_HEAD.split(label, maxsplit=1)[0].split() or [""]
    is_general = _MEASURE.search(label) or _COLUMN_LABEL.fullmatch(head[-1]) or _ASKS.match(label)
    has_kind = holds_states(head[-1]) and holds_states(topic.columns[0])
    return is_named or has_kind or bool(is_general) or " " not in label


def says_only_what_it_is(label: str, topic: Topic) -> bool:
    if _NEUTRAL_LABEL.fullmatch(label):
        return True
    words = (word for word in label.split() if not _INTRODUCES.fullmatch(word))
    return all(
        is_called(word, topic.columns[0]) or _COLUMN_LABEL.search(word) or _MEASURE.search(word)
        for word in words
    )


def _is_table_label(label: str, *, is_named: bool) -> bool:
    return (is_named and label.count(" ") < 3) or bool(_TABLE_LABEL.search(label))


def starts_with_preposition(clause: str) -> bool:
    return clause[:8].lower().startswith(("above", "below", "over", "under", "from", "between"))


def is_statement(clause: str) -> bool:
    return bool(_HAS_SUBJECT.match(clause))
