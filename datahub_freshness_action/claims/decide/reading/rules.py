"""Reads a text into propositions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from datahub_freshness_action.claims.decide.limits import (
    MOST_PROPOSITIONS,
    OverLimit,
    require_short,
)
from datahub_freshness_action.claims.decide.propositions import (
    HasFormat,
    HasLength,
    InRange,
    IsBoolean,
    NotNull,
    OneOf,
    Proposition,
    References,
    Subject,
    Unique,
    Unread,
)
from datahub_freshness_action.claims.decide.reading import glossaries
from datahub_freshness_action.claims.decide.reading.caveats import (
    doubt_rival_lengths,
    doubt_rival_ranges,
    heed_caveats,
    join_marked_keys,
)
from datahub_freshness_action.claims.decide.reading.clauses import ClauseReader, ReadSentence
from datahub_freshness_action.claims.decide.reading.digressions import heed_digressions
from datahub_freshness_action.claims.decide.reading.further_statements import further_statement
from datahub_freshness_action.claims.decide.reading.layout import sentences
from datahub_freshness_action.claims.decide.reading.marks import bare
from datahub_freshness_action.claims.decide.reading.mentions import mentioned
from datahub_freshness_action.claims.decide.reading.named_values import with_exceptions
from datahub_freshness_action.claims.decide.reading.names import TableNames
from datahub_freshness_action.claims.decide.reading.parsed import ParsedSentence
from datahub_freshness_action.claims.decide.reading.scales import implied_range
from datahub_freshness_action.claims.decide.reading.topics import Topic
from datahub_freshness_action.claims.decide.reading.vocabulary import sounds_like_a_rule


def read(text: str, subject: Subject, words: Mapping[str, str]) -> list[Proposition]:
    """`words` gives, for a word such as `finalized`, the sentences that say what it means.

    Raises `OverLimit` if the text is too long or says too much.
    """
    require_short(text)
    names = TableNames(subject)
    lowered = text.lower()
    # A meaning is read without `words`, so one that uses its own word cannot loop.
    meanings = {
        word.lower(): meaning
        for word, definition in words.items()
        if word.lower() in lowered and (meaning := _read(definition, names, {}))
    }
    return _read(text, names, meanings)


def _read(
    text: str, names: TableNames, meanings: Mapping[str, Sequence[Proposition]]
) -> list[Proposition]:
    parsed, suspects = _by_sentence(text, names, meanings)
    found = join_marked_keys(list(heed_caveats(parsed, names)))
    found = _distinct(doubt_rival_lengths(doubt_rival_ranges(found)))
    # The mere words of a rule, with nothing else read, are taken for prose.
    if not any(each.is_sure or not isinstance(each, Unread) for each in found):
        return [Unread(quote=quote) for quote in suspects[:1]]
    stated = list(with_exceptions(_minding_blanks(_within_limit(found)), text, parsed, names))
    column = names.subject.column
    return [*stated, *implied_range(parsed, stated, column)] if column else stated


def _by_sentence(
    text: str, names: TableNames, meanings: Mapping[str, Sequence[Proposition]]
) -> tuple[list[ParsedSentence], list[str]]:
    """What each sentence says, and the quotes of those that sound like a rule."""
    reader = ClauseReader(names, meanings)
    column = names.subject.column
    home = last = Topic((column,) if column else ())
    parsed: list[ParsedSentence] = []
    suspects: list[str] = []
    was_asked = False
    for sentence in sentences(text, names):
        if sentence.starts_block:
            owner = sentence.heading or column
            home = last = Topic((owner,) if owner else ())
        if sentence.glossary:
            is_next = not parsed or parsed[-1].defines
            rules = glossaries.as_rules(sentence.glossary, names, follows_definition=is_next)
            said = ReadSentence(rules, [], home, last, defines=False)
        else:
            said = reader.read(
                sentence.text,
                home,
                last,
                lists_column=sentence.lists_column,
                is_first=not parsed,
                has_heading=bool(sentence.starts_block and sentence.heading),
            )
        found, rest, home, last, defines = said
        found += mentioned(sentence.text, names)
        if meaning := meanings.get(bare(sentence.text).lower()):
            found, rest = [*found, *meaning], []
        found += further_statement(sentence.text, rest, names)
        # An answer holds only in the case that was asked about.
        is_sure = not (sentence.may_be_limited or (was_asked and not _is_yes_or_no(parsed, found)))
        if not (was_asked := sentence.text.endswith("?")):
            quoted = [
                replace(p, quote=sentence.quote, is_sure=p.is_sure and is_sure) for p in found
            ]
            parsed.append(
                ParsedSentence(
                    sentence.text, sentence.quote, quoted, rest, sentence.starts_block, defines
                )
            )
            if not last.is_foreign and sounds_like_a_rule(sentence.text):
                suspects.append(sentence.quote)
    return list(heed_digressions(parsed, names)), suspects


def _is_yes_or_no(earlier: Sequence[ParsedSentence], found: Sequence[Proposition]) -> bool:
    """A flag's description may open with the question that it answers."""
    return not earlier and any(isinstance(each, IsBoolean) for each in found)


def _distinct(found: Iterable[Proposition]) -> list[Proposition]:
    """Of two that say the same, the surer one is kept."""
    kept: dict[Proposition, Proposition] = {}
    for each in found:
        key = replace(each, quote=each.quote if isinstance(each, Unread) else "", is_sure=True)
        kept[key] = max(kept.get(key, each), each, key=_sureness)
    return list(kept.values())


def _sureness(found: Proposition) -> tuple[bool, bool]:
    return found.is_sure, not found.may_be_of_another


def _minding_blanks(found: Sequence[Proposition]) -> list[Proposition]:
    of_values = HasFormat | HasLength | InRange | OneOf | References
    ruled = {each.column for each in found if isinstance(each, of_values)}
    ruled.update(name for each in found if isinstance(each, Unique) for name in each.columns)
    return [
        replace(each, minds_blanks=each.column in ruled) if isinstance(each, NotNull) else each
        for each in found
    ]


def _within_limit(found: Sequence[Proposition]) -> list[Proposition]:
    unread = [each for each in found if isinstance(each, Unread)]
    checkable = len(found) - len(unread)
    if checkable > MOST_PROPOSITIONS:
        raise OverLimit(
            f"The text makes {checkable:,} statements that can be checked, and the limit is "
            f"{MOST_PROPOSITIONS}. Move some to the descriptions of their columns."
        )
    surplus = set(unread[MOST_PROPOSITIONS:])
    return [each for each in found if each not in surplus]
