"""A sentence that states no rule may turn to another noun or to some of the rows.

What follows it in the same paragraph may then go on about those, as in "Bots fill empty slots.
Their `ping_ms` is always 0." The sentence that defines the topic turns nowhere.
"""

from collections.abc import Iterator, Sequence

from datahub_freshness_action.claims.decide.propositions import (
    ColumnExists,
    Refreshed,
    TableExists,
    Unread,
)
from datahub_freshness_action.claims.decide.reading import prose
from datahub_freshness_action.claims.decide.reading.attachment import doubted, if_borne_out
from datahub_freshness_action.claims.decide.reading.marks import any_word, pattern
from datahub_freshness_action.claims.decide.reading.names import TableNames
from datahub_freshness_action.claims.decide.reading.parsed import ParsedSentence

_REACH = 200
_NO_RULE = ColumnExists | Refreshed | TableExists | Unread
_OF_THE_LAST_NOUN = pattern(r"(?:they|these|those|their|that) ")
_IT = pattern(r"(?:it|its|this(?! view )) ")
_THIS_TABLE = pattern(r"th(?:is|e) (?:table|dataset|model) ")
# A field may be required only in the form or the step that was just named.
_OBLIGES = any_word(r"required|mandatory")
_SETS_A_SCOPE = pattern(
    r"^(?:filter|check|pick|take|choose|combine|for|(?:it )?applies|use(?= `))\b"
    r"|(?<!append-)(?<!read-)\bonly\b|^\w{2,20}ed (?:if|when|whenever) "
)


def heed_digressions(read: Sequence[ParsedSentence], names: TableNames) -> Iterator[ParsedSentence]:
    is_of_column = bool(names.subject.column)
    follows_prose = has_turned = False
    for sentence in read:
        text, found = sentence.text[:_REACH], sentence.found
        is_named = text.startswith(f"`{names.subject.column}` ") or _THIS_TABLE.match(text)
        if sentence.starts_block or is_named:
            follows_prose = has_turned = False
        points_back = _OF_THE_LAST_NOUN.match(text) or (not is_of_column and _IT.match(text))
        has_turned |= follows_prose and bool(points_back or _OBLIGES.search(text))
        if has_turned:
            found = list(map(doubted, found))
        elif is_of_column and (follows_prose or points_back):
            found = list(map(if_borne_out, found))
        yield sentence._replace(found=found)
        has_rule = any(each.is_sure and not isinstance(each, _NO_RULE) for each in sentence.found)
        follows_prose = bool(sentence.rest) and not (has_rule or sentence.defines)
        if follows_prose and (_SETS_A_SCOPE.search(text) or prose.is_about_some_rows(text)):
            has_turned = True
