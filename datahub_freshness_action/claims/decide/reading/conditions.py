"""Reads a test of one column, such as "when status is shipped"."""

import re

from datahub_freshness_action.claims.decide.propositions import RowCondition
from datahub_freshness_action.claims.decide.reading.grammar import Setting
from datahub_freshness_action.claims.decide.reading.marks import NAME, QUOTED, WORD, bare, pattern
from datahub_freshness_action.claims.decide.reading.names import TableNames, holds_states
from datahub_freshness_action.claims.decide.reading.value_lists import listing

NULL = r"(?:null|missing|empty|blank|unset|absent)"
FILLED = (
    r"(?:populated|present|set|filled(?: in)?|provided|available|recorded|known|defined|complete"
    r"|specified|supplied|given|entered|assigned)"
)
COMMON_STATES = r"cancell?ed|completed|delivered|returned|pending|active|failed|closed|terminated"
STATE = (
    rf"(?:{QUOTED}|{COMMON_STATES}|\w{{2,20}}(?:ed(?:-\w{{2,4}})?|_\w{{2,20}})|paid|open|inactive)"
)
_TEST = pattern(
    rf"(?:(?:for|on|in) (?:{WORD} ){{1,3}})?(?P<word>"
    rf"(?:when:?|whenever|while|once|if|where|unless|whose|with|(?:that|which) (?:has|have)"
    r"|in(?= (?:the )?stat(?:us|e) )"
    rf"|except (?:when|if|where)) |(?<=to )|(?<=on )|(?<=filter: )|(?<=applied: )|(?<=has )|"
    rf"(?<=have ))"
    r"(?:the |its |their |an? )?"
    rf"(?P<column>{NAME}(?:(?:'s)? {WORD})??) "
    rf"(?P<verb>is not|is|!=|<>|==?|equals|not in|in|of|)(?:(?<! ) |(?=[\"`])|(?<=status )"
    rf"(?={COMMON_STATES}))"
    rf"(?:(?P<null>{NULL}\b)|(?P<set>{FILLED}\b)"
    r"|(?:one of|either|in|equal to) )?"
)
_WORDS_THEN_TEST = pattern(
    r"(?:when|whenever|if|for)(?: (?!and |or |not )\w{1,20}+){1,5} \((\S{1,120} = [^()]{1,80}+)\)"
)
_SECOND_TEST = pattern(
    rf",? or | and (?!(?:is|it|never|always|not|otherwise|else|{NULL}|{FILLED})\b)"
)


def condition(text: str, start: int, names: TableNames) -> tuple[RowCondition, int] | None:
    """A test of one column, such as "when status is shipped", and where it ends."""
    test = _TEST.match(text, start)
    column = names.column(test["column"]) if test else None
    if not test or not column:
        return None
    is_negated = test["word"].lower().startswith(("unless", "except"))
    is_negated ^= test["verb"].lower() in ("is not", "!=", "<>", "not in")
    # Of a status, "complete" or "missing" may be a stored value.
    word = (test["null"] or test["set"] or "").lower()
    is_value = holds_states(column) and word not in ("null", "set", "populated")
    if word and not is_value:
        when = RowCondition(column, (), is_negated ^ bool(test["null"]))
        return None if _SECOND_TEST.match(text, test.end()) else (when, test.end())
    found = listing(text, test.end() - len(word))
    if _SECOND_TEST.match(text, found.end):
        return None
    if not found.items or found.is_open or any(" " in item for item in found.items):
        return None
    if found.items[0].lower() in ("positive", "negative", "zero", "greater", "less", "above"):
        return None
    return RowCondition(column, tuple(map(bare, found.items)), is_negated), found.end


def stated_in_brackets(text: str, start: int, names: TableNames) -> tuple[RowCondition, int] | None:
    """As in "when the flight is off (cancelled = 1)", where the brackets give the test."""
    words = _WORDS_THEN_TEST.match(text, start)
    found = condition(f"when {words[1]}", 0, names) if words else None
    is_whole = words and found and found[1] == len(f"when {words[1]}")
    return (found[0], words.end()) if words and found and is_whole else None


def in_state(match: re.Match[str], at: Setting) -> RowCondition | None:
    """In "cancelled orders", the word is taken to be a value of the table's one status.

    Without a status, it may name a flag such as `is_cancelled`.
    """
    statuses, word = at.names.statuses, bare(match["state"])
    second = match.groupdict().get("second")
    if not at.names.is_own(match["noun"]):
        return None
    if len(statuses) == 1:
        return RowCondition(statuses[0], (word, bare(second)) if second else (word,))
    flag = at.names.column(f"is {word}") or at.names.column(word)
    return RowCondition(flag, ("true",)) if flag and flag != at.column and not second else None
