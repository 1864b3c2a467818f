"""Reads a list of nouns that stand for columns, such as "customer and day"."""

from datahub_freshness_action.claims.decide.propositions import ColumnExists, Proposition
from datahub_freshness_action.claims.decide.reading.marks import ASIDE, WORD, bare, pattern
from datahub_freshness_action.claims.decide.reading.names import (
    TableNames,
    is_marked,
    looks_like_table,
)

_ENDS_NOUN = (
    r"(?:and|or|plus|per|in|on|at|of|for|from|by|with|that|which|who|whose|this|to|is|are|as|within"
    r"|the"
    r"|across|combination|pair|ever|made|sold|sent|paid|grain|level|together|since|between|x|has"
    r"|have|we|an?|\w{2,20}[^e\W]ed(?! (?:orders?|users?|customers?)))\b"
)
NOUN = (
    rf"(?:`[^` ]{{1,120}}+`|(?=[^\W_]{{1,64}}+_){WORD}"
    rf"|(?!the |an? ){WORD}(?:[ -](?!{_ENDS_NOUN}){WORD}){{0,3}}+)"
)
_NEXT_PART = pattern(
    r",? (?:and per|and|plus|per|x|by|for each|for every|each|\+|/) |, ?|/"
    r"| (?:on|of|in|for|at) (?:one|a single) "
)
_PART = pattern(rf"(?:the |an? |each )?(?:(?:unique|distinct|single|individual) )?({NOUN})")
_ASIDE_IN_A_LIST = pattern(rf" {ASIDE}(?=,?(?: and| \+)? `)")
_COMBINATION = pattern(r"(?:the |each |every )?(?:unique )?(?:(?:combination|pair) (?:of )?)?\(?")
_AFTER_PARTS = pattern(r"(?:\)|s\b)?(?: (?:combination|pair|together|columns?|values))?")


def parts(text: str, start: int, names: TableNames) -> tuple[list[str], int]:
    """The nouns of "customer and day" or "(`a`, `b`)", and where they end."""
    opening = _COMBINATION.match(text, start)
    place = end = opening.end() if opening else start
    nouns: list[str] = []
    link, is_primary = "", _PRIMARY.search(text, max(0, start - 40), start)
    while len(nouns) < 12 and (part := _PART.match(text, place)):
        # After a comma or "and", words that name no column start the next clause.
        is_known = is_marked(part[1]) or names.key_of(part[1])
        is_clause = _STARTS_CLAUSE.match(text, part.end()) or _PREDICATE.match(part[1])
        # No part of a primary key can be null, though one of another key can.
        is_clause = is_clause or (is_primary and _MAY_BE_NULL.match(text, part.end()))
        if nouns and (is_clause or (link.strip() == "," and not is_known)) and "per" not in link:
            break
        nouns += _unpacked(part[1], names)
        end = part.end()
        aside = _ASIDE_IN_A_LIST.match(text, end) if is_marked(part[1]) else None
        if not (separator := _NEXT_PART.match(text, aside.end() if aside else end)):
            break
        link, place = separator[0], separator.end()
    if text.startswith("'s ", end):
        return [], end
    closing = _AFTER_PARTS.match(text, end)
    return nouns, closing.end() if closing else end


def _unpacked(noun: str, names: TableNames) -> list[str]:
    """One pair of backticks may hold a whole key, as in `order_id, line_no`."""
    if not noun.startswith("`") or names.column(noun):
        return [noun]
    pieces = _BETWEEN_NAMES.split(bare(noun))
    return [f"`{each}`" for each in pieces] if all(map(str.isidentifier, pieces)) else [noun]


_BETWEEN_NAMES = pattern(r"['\" ]{0,2}[,+&/]['\" ]{0,2}| and ")
_STARTS_CLAUSE = pattern(
    rf"(?: {ASIDE})? (?:is|are|has|have|references|ranges|must|can|may|never|always)\b"
    rf"|(?<=`)(?: {ASIDE})? (?!across|plus|versus|besides)[a-z]{{3,20}}s (?:the|an?|each|it)\b"
    r"| \([^()]{0,80}?\bnot part\b"
)
_PRIMARY = pattern(r"\b(?:primary|pk)\b")
_MAY_BE_NULL = pattern(r" \([^()]{0,80}?\b(?:(?<!not )nullable|optional)\b")
_PREDICATE = pattern(
    r"(?:is|are|has|no|it|its|never|always|about|contains|covers|includes|shows|built|supports"
    r"|feeds|powers|\w{2,20}ed)\b"
)


def spelt_out(text: str, end: int, names: TableNames) -> tuple[list[str], int] | None:
    """The columns in brackets after the nouns, as in "per sensor and time (`id`, `read_at`)"."""
    nouns, after = parts(text, end + 1, names) if text.startswith(" (", end) else ([], end)
    is_whole = text.endswith(")", 0, after) and all(map(is_marked, nouns))
    return (nouns, after) if is_whole and nouns and all(map(names.column, nouns)) else None


def missing_columns(nouns: list[str], names: TableNames) -> list[Proposition]:
    return [
        ColumnExists(quote="", column=bare(noun))
        for noun in nouns
        if is_marked(noun)
        and not names.column(noun)
        and not looks_like_table(noun)
        and not names.is_nearly_own(noun)
    ]
