"""Reads the ends of a range, a length or a count."""

import re

from datahub_freshness_action.claims.decide.propositions import InRange
from datahub_freshness_action.claims.decide.reading.marks import COUNT, number

NEVER = r"(?:never|not|no|can not|must not|does not|do not|may not|can never)(?: be| go| goes)?"
_MORE = (
    r"(?:(?:greater|more|higher|larger|longer|bigger) than|above|(?:well |just )?over|exceeds?"
    r"|exceeding)"
)
_LESS = r"(?:(?:less|fewer|lower|smaller|shorter) than|below|under)"
_AT_LEAST = (
    rf"at least|>=|{_MORE} or equal to|{NEVER} {_LESS}"
    r"|the (?:smallest|lowest) (?:(?:possible |allowed )?value )?is"
    r"|start(?:s|ing) (?:at|from)(?= [01](?:$|\)))|a floor of|floored at"
    r"|(?:a |the )?min(?:imum|\.)?(?: value)?(?: of| is|:| =)?"
)
_AT_MOST = (
    rf"at most|<=|up to|capped at|tops out at|limited to|{_LESS} or equal to|{NEVER} {_MORE}"
    r"|the (?:largest|highest) (?:(?:possible |allowed )?value )?is"
    r"|(?:a |the )?max(?:imum|\.)?(?: value)?(?: of| is|:| =)?"
)
BOUNDS = (
    r"(?:(?:(?:start(?:s|ing) at|ranges?|ranging|var(?:y|ies)|runs?|go(?:es)?|spans?"
    r"|(?:the )?(?:valid "
    rf"|allowed |observed )?range(?::| is)|(?:in the "
    rf"|a )?range(?: of| is)?"
    r"|on a scale(?: of)?|on a|(?:with)?in the(?: valid| allowed)?|within|bounded(?: by)?|scored"
    r"|(?:clamped|clipped)(?: to(?: the range)?)?"
    r"|rated|numbered|min(?:imum)?:?(?= \S{1,20}(?: /)? max)) )?(?:between |from )?"
    rf"(?P<low>{COUNT})(?:%| ?°[cf]| (?:ms|km|kg|cm|g|ft)(?= (?:and|to) ))?"
    r"(?: \((?P<gloss>[\w ,./-]{1,60})\))?"
    r"(?: (?:and|to|through|(?:all the way )?up to(?: (?:a|the) (?:maximum|limit) of)?"
    r"|and tops out at|and go(?:es|ing) (?:up to|no higher than)) "
    r"| ?- ?|\.\.|(?:,| /) max(?:imum)?:? )"
    rf"(?P<high>{COUNT})"
    rf"|(?:(?P<least>{_AT_LEAST})|(?P<most>{_AT_MOST})|(?P<more>(?:strictly )?{_MORE}|>)"
    rf"|(?P<less>(?:strictly )?{_LESS}|<)) (?P<bound>{COUNT})"
    rf"|(?P<edge>{COUNT}) or (?:(?P<up>more|greater|higher|above)|less|fewer|lower|below)"
    rf"|(?:exactly )?(?P<exact>{COUNT})\+?)"
)


def bounds(match: re.Match[str]) -> InRange:
    """What `BOUNDS` matched, as a range on no column."""
    if match["low"]:
        return InRange(quote="", column="", low=number(match["low"]), high=number(match["high"]))
    value = number(match["bound"] or match["edge"] or match["exact"])
    is_exact = bool(match["exact"])
    has_plus = is_exact and match.string[match.end("exact") :][:1] == "+"
    is_low = bool(match["least"] or match["more"] or match["up"]) or is_exact
    return InRange(
        quote="",
        column="",
        low=value if is_low else None,
        high=value if not is_low or (is_exact and not has_plus) else None,
        excludes_low=bool(match["more"]),
        excludes_high=bool(match["less"]),
    )


def whole_bounds(match: re.Match[str]) -> tuple[int | None, int | None]:
    found = bounds(match)
    return (
        None if found.low is None else int(found.low) + found.excludes_low,
        None if found.high is None else int(found.high) - found.excludes_high,
    )
