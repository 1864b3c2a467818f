"""The last look at a text of which nothing was read, by its words alone and with no grammar.

There is no end to the ways of phrasing a rule, but rules share a vocabulary that prose seldom has
much of. A wrong guess here costs a review, and never a block.
"""

from datahub_freshness_action.claims.decide.reading.cues import HEDGE, LEADING_CONDITION, OPEN_LIST
from datahub_freshness_action.claims.decide.reading.marks import QUOTED, YEAR, any_word, pattern

_LONGEST = 400
_KINDS_OF_WORD = (
    any_word(r"always|never|only|every|all|no|none|nothing|must|exactly|either|at least|at most"),
    pattern(
        rf"(?<![^ (])(?!{YEAR})[-$£€±]?\d|\b(?:two|three|four|five|six|seven|eight|nine|ten)\b"
    ),
    pattern(rf"{QUOTED}|\w_\w|(?-i:\b[A-Z]{{2,8}} = )"),
    any_word(
        r"nulls?|blank|empty|populated|filled|unique|distinct|duplicates?|reused|negative|positive"
        r"|integer|string|boolean|characters?|digits?|orphans|future"
    ),
)
_PROMISES_NOTHING = pattern(
    r"\b(?:may|can(?! not)|not(?<!can not)|neither|includ\w{1,3}|like|except|but|average|defaults?"
    r"|was|were|had|will|old|legacy|until \d|if|when|for(?! (?:every|all|each|the rest)\b)"
    r"|means|count|grows|^above|^below|(?<=: )no$)\b|\.\.\."
)


def sounds_like_a_rule(sentence: str) -> bool:
    """Whether a part of it has words of two kinds: firm ones, numbers, code, or terms for cells."""
    if len(sentence) > _LONGEST or HEDGE.search(sentence) or OPEN_LIST.search(sentence):
        return False
    return any(
        sum(bool(kind.search(part)) for kind in _KINDS_OF_WORD) > 1
        for part in sentence.split("; ")
        if not (_PROMISES_NOTHING.search(part) or LEADING_CONDITION.match(part))
    )
