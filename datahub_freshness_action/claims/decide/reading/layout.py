"""Cuts Markdown or plain text into sentences, and keeps what its layout says about each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from datahub_freshness_action.claims.decide.reading import glossaries
from datahub_freshness_action.claims.decide.reading.cues import HEDGE, OPEN_LIST, SETS_ASIDE
from datahub_freshness_action.claims.decide.reading.marks import (
    ASIDE,
    NAME,
    QUOTED,
    any_word,
    bare,
    is_quoted,
    pattern,
    tidy,
)
from datahub_freshness_action.claims.decide.reading.markup import as_markdown
from datahub_freshness_action.claims.decide.reading.names import TableNames, is_marked, stems
from datahub_freshness_action.claims.decide.reading.subjects import is_called

_BULLET = pattern(r"(?:[-*+\u2022]|\d{1,3}[.)]) ")
_HEADING = pattern(r"#{1,6} |\*\*[^*]{1,80}+\*\*:?$")
_BARE_TITLE = pattern(
    r"(?!(?:never|always|not?|unique|required|optional|nullable|primary|foreign|one)\b)"
    r"[a-z-]{2,30}+(?: [a-z-]{1,30}+){0,2}"
)
_PICKS_ROWS = pattern(r"(?:\w{2,20} ){0,2}(?:(?:with|without|that|where|once) (?!the follow)|\()")
_UNDERLINE = pattern(r"[-=]{3,200}")
_STOP = pattern(r"""[.!?]["')*]{0,3} """)
_ABBREVIATION = pattern(
    r"(?:\b(?:e\.g|i\.e|eg|vs|(?<=[ (])ex|approx|incl|excl|cf|max|min|u\.s)|\.\.)$"
)
_LABELLED = pattern(r"\*{0,2}[`\w][\w `]{0,40}+\*{0,2}:")
_ENTRY = pattern(
    rf"({QUOTED}|[\w./+-]{{1,64}}+(?: \w{{1,30}}+){{0,2}}?)(?: {ASIDE})?(?:$|:| -| =|,$)"
)
_WHOLE_NUMBER = pattern(r"-?\d{1,18}")
_FIRST_NAME = pattern(NAME)
_OF_COLUMNS = pattern(
    r"(?:(?:key|main|important|notable|the|table) )?(?:columns?|fields?|schema)"
    r"(?: name| descriptions?| reference)?:?"
)
_OF_VALUES = any_word(r"values?|one of|statuses|states|codes?|options|either|enum|can be|following")
_OF_SOURCES = pattern(
    r"(?:sources?|source tables|upstreams?(?: tables)?|.{0,40} from|depends on):?"
)
_IN_GENERAL_HEADINGS = stems(
    "overview description summary purpose definition meaning about this the and of table dataset "
    "model data column field schema key primary foreign grain granularity structure note detail "
    "usage important main technical business constraint rule test validation quality check "
    "guarantee property characteristic fact profile statistic value allowed accepted valid "
    "possible "
    "range format type nullability null uniqueness completeness relationship join lineage source "
    "upstream dependency refresh update freshness frequency schedule cadence coverage scope "
    "content "
    "size volume row count date time period reference at a glance"
)
_YES = ("yes", "y", "true", "\u2713", "\u2705")
_NO = ("no", "n", "false")


@dataclass(frozen=True)
class Sentence:
    quote: str
    text: str
    """As `tidy` gives it."""
    starts_block: bool = True
    heading: str | None = None
    """The column under whose heading it stands."""
    lists_column: bool = False
    """It is an entry in a list of columns, so the name that it starts with is a column's."""
    may_be_limited: bool = False
    """It stands under a heading such as "Cancelled flights", which may pick out some rows."""
    glossary: glossaries.Glossary | None = None
    """It is a list that seems to be of a column's values, and its text is only those."""


@dataclass
class _Block:
    kind: str
    text: str
    indent: int = 0
    stands_alone: bool = False
    """A blank line follows it."""
    is_parent: bool = False
    """It is an item of a few words, with deeper items under it."""

    @property
    def leads_list(self) -> bool:
        return self.is_parent or self.text.rstrip("*").endswith(":")


def sentences(text: str, names: TableNames) -> Iterator[Sentence]:
    blocks = _blocks(text)
    heading: str | None = None
    is_skipped = may_be_limited = False
    place = 0
    while place < len(blocks):
        block = blocks[place]
        # A list or a table is read together with the line that leads into it.
        is_lead = block.kind in ("heading", "text") or block.leads_list
        first = place + 1 if is_lead else place
        place = max(_end_of_list(blocks, first, block if is_lead else None), place + 1)
        if block.kind == "heading":
            title = tidy(block.text).rstrip(":")
            is_skipped = bool(SETS_ASIDE.search(title))
            heading = names.column(title) if is_marked(title) or title.islower() else None
            is_title = block is blocks[0] and not names.subject.column
            may_be_limited = not (heading or is_title or _is_general(title, names))
        # A first paragraph says what the thing is, however short it is.
        is_bare = block.kind == "text" and not (block is blocks[0] and block.stands_alone)
        if is_bare := is_bare and bool(_BARE_TITLE.fullmatch(block.text)):
            is_named = is_called(block.text.rpartition(" ")[2], names.subject.column or "")
            may_be_limited = not (is_named or _is_general(block.text, names))
        if not is_skipped:
            column = heading or names.subject.column
            found = _read_group(block if is_lead else None, blocks[first:place], column, names)
            for sentence in (part for each in found for part in _parts(each, column, names)):
                is_under = may_be_limited and not (is_bare and sentence.quote == block.text)
                is_under |= sentence.may_be_limited
                yield replace(sentence, heading=heading, may_be_limited=is_under)


def _is_general(title: str, names: TableNames) -> bool:
    own = stems(f"{names.subject.table} {names.subject.column or ''}")
    return set(stems(title)) <= {*own, *_IN_GENERAL_HEADINGS}


def _end_of_list(blocks: list[_Block], first: int, lead: _Block | None) -> int:
    place = first
    while place < len(blocks) and blocks[place].kind == blocks[first].kind in ("item", "row"):
        block = blocks[place]
        if lead and lead.kind == block.kind and block.indent <= lead.indent:
            break
        if block.kind == "item" and block.leads_list:
            break
        place += 1
    return place


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    in_code = is_open = False
    for raw in as_markdown(text):
        line = " ".join(raw.split())
        indent = len(raw) - len(raw.lstrip())
        if blocks and not line:
            blocks[-1].stands_alone = True
        is_fence = line.startswith(("```", "~~~"))
        in_code ^= is_fence
        if is_open and not in_code and blocks[-1].kind == "text" and _UNDERLINE.fullmatch(line):
            # A rule under a sentence only parts it from what follows.
            blocks[-1].kind = "text" if blocks[-1].text.endswith(".") else "heading"
            is_open = False
        elif in_code or is_fence or not line.strip("|-:=_* "):
            is_open = False
        elif line.startswith("|"):
            blocks.append(_Block("row", line))
        elif _HEADING.match(line):
            blocks.append(_Block("heading", line.lstrip("# ")))
        elif bullet := _BULLET.match(line):
            blocks.append(_Block("item", line[bullet.end() :], indent))
            is_open = True
        elif is_open and _continues(blocks[-1], line):
            blocks[-1].text += f" {line}"
        else:
            blocks.append(_Block("text", line))
            is_open = True
    for block, following in pairwise(blocks):
        is_nested = block.kind == following.kind == "item" and following.indent > block.indent
        block.is_parent = is_nested and bool(_BARE_TITLE.fullmatch(block.text))
    return blocks


def _continues(block: _Block, line: str) -> bool:
    """Whether the line is the rest of a wrapped paragraph."""
    if block.kind not in ("text", "item") or _LABELLED.match(line):
        return False
    last = block.text[-12:].rpartition(" ")[2]
    is_cut = last.endswith((",", ":")) or last in (
        "of",
        "or",
        "and",
        "the",
        "is",
        "are",
        "be",
        "to",
    )
    return is_cut or last.endswith(".") or not (line[0].isupper() or line[0] == "`")


def _split(text: str) -> list[Sentence]:
    quotes, start = [], 0
    for stop in _STOP.finditer(text):
        if not _ABBREVIATION.search(text, max(stop.start() - 8, 0), stop.start()):
            quotes.append(text[start : stop.end()].strip())
            start = stop.end()
    quotes.append(text[start:])
    return [Sentence(quote, tidy(quote), not place) for place, quote in enumerate(quotes)]


def _parts(sentence: Sentence, column: str | None, names: TableNames) -> list[Sentence]:
    """A glossary within a sentence is read apart from the words that lead into it."""
    found = (
        column and not sentence.glossary and glossaries.in_sentence(sentence.text, column, names)
    )
    if not found or not _may_lead_a_glossary(found.lead):
        return [sentence]
    lead = [replace(sentence, text=found.lead)] if found.lead else []
    return _with_glossary(lead, sentence, found)


def _with_glossary(
    before: list[Sentence], listing: Sentence, found: glossaries.Glossary
) -> list[Sentence]:
    starts_block = listing.starts_block and not before
    text = ", ".join(found.entries)
    return [*before, replace(listing, text=text, starts_block=starts_block, glossary=found)]


def _read_group(
    lead: _Block | None, entries: list[_Block], column: str | None, names: TableNames
) -> list[Sentence]:
    before = _split(lead.text) if lead else []
    if not entries:
        return before
    last = before[-1] if before else Sentence("", "")
    introduces = last.text.endswith(":") or bool(
        lead and (lead.kind == "heading" or lead.is_parent)
    )
    title = last.text if introduces else ""
    header = _cells(entries[0]) if entries[0].kind == "row" else []
    rows = [_cells(entry) for entry in entries[1:]] if header else []
    heads = [row[0] for row in rows] if header else [tidy(entry.text) for entry in entries]
    starts = [found[0] if (found := _FIRST_NAME.match(head)) else "" for head in heads]
    known = sum(bool(names.column(start)) for start in starts if start)
    says_columns = any(_OF_COLUMNS.fullmatch(each) for each in (title, *header[:1]))
    of_columns = says_columns or (known * 2 > len(heads) and names.subject.column is None)
    is_hedged = bool(HEDGE.search(last.text[-80:]))
    if column and not (of_columns or is_hedged) and _may_lead_a_glossary(title):
        is_of_values = any(names.column(h) == column or _OF_VALUES.search(h) for h in header[:1])
        items = [_as_value(each) for each in heads if is_of_values] if header else heads
        if glossary := glossaries.of_items(items, title.rstrip(":"), column, names):
            quote = " ".join(entry.text for entry in entries)
            return _with_glossary(before, Sentence(quote, ""), glossary)
        # A table of numbers that is no glossary lists sentinels.
        if is_of_values and all(map(_WHOLE_NUMBER.fullmatch, heads)):
            return before
    if not says_columns and _is_set_aside(title):
        return before
    if says_columns and not header and all(map(is_marked, heads)) and not is_hedged:
        quote = " ".join([last.quote, *(entry.text for entry in entries)])
        return [*before[:-1], replace(last, quote=quote, text=f"columns: {', '.join(heads)}")]
    joined = (
        None if of_columns or is_hedged else _as_one_sentence(last, title, header, heads, names)
    )
    if joined:
        quote = " ".join([last.quote, *(entry.text for entry in entries)]).strip()
        return [*before[:-1], replace(last, quote=quote, text=joined)]
    if header:
        found_rows = zip(entries[1:], rows, strict=True)
        return before + [
            Sentence(
                entry.text,
                _row_as_text(header, row, is_column=says_columns),
                lists_column=of_columns,
            )
            for entry, row in found_rows
        ]
    owner = title.rstrip(":") if names.column(title.rstrip(":")) and not of_columns else ""
    may_pick_rows = _BARE_TITLE.fullmatch(title.rstrip(":")) or _PICKS_ROWS.match(title)
    is_of_some = bool(may_pick_rows) and not _is_general(title, names)
    for entry in entries:
        first, *rest = (
            replace(each, may_be_limited=is_of_some and not owner) for each in _split(entry.text)
        )
        text = f"{owner}: {first.text}" if owner else first.text
        before += [replace(first, text=text, lists_column=of_columns), *rest]
    return before


_CONDITIONAL = pattern(r"(?:if|when|for|unless|before|until|in the|upstream|downstream)\b")


_LISTS_TESTS = pattern(r"\b(?:if|when|where|unless|filters?|criteria|conditions)\b[^.]{0,40}:$")


def _may_lead_a_glossary(title: str) -> bool:
    """Words such as "one of" say more than a layout. "Where the parcel is:" sets no condition."""
    is_named = _OF_VALUES.search(title) or _OF_SOURCES.fullmatch(title)
    return not (is_named or _is_set_aside(title.lower().replace("where the ", "")))


def _is_set_aside(title: str) -> bool:
    if _OF_SOURCES.fullmatch(title) and not HEDGE.search(title):
        return False
    return any(cue.search(title[-80:]) for cue in (SETS_ASIDE, HEDGE)) or bool(
        _CONDITIONAL.match(title) or _LISTS_TESTS.search(title[-80:])
    )


def _as_one_sentence(
    last: Sentence, title: str, header: list[str], heads: list[str], names: TableNames
) -> str | None:
    """A list of values or of sources, written out after the words that lead into it."""
    entries = [_ENTRY.match(head) for head in heads]
    if not heads or not all(entries):
        return None
    values = [entry[1] for entry in entries if entry]
    lead = title.rstrip(":")
    if _OF_SOURCES.fullmatch(title):
        return f"{lead}: {', '.join(values)}"
    is_open = any(OPEN_LIST.search(value) for value in values)
    listed = ", ".join(_as_value(value) for value in values) + (", etc" if is_open else "")
    alternatives = " or ".join(listed.rsplit(", ", 1))
    column = names.column(header[0]) if header else None
    if _OF_VALUES.search(lead):
        return f"{lead}: {alternatives}"
    if header and (column or _OF_VALUES.search(header[0])):
        return f"{last.text.rstrip(':')}; {f'`{column}` ' if column else ''}values: {listed}"
    if all(is_quoted(value) for value in values) or (lead and all(map(str.islower, values))):
        return f"{last.text.rstrip(':')}: {listed}"
    return None


def _as_value(entry: str) -> str:
    """An entry of one word is the stored value itself."""
    is_word = re.fullmatch(r"[\w-]{1,64}", entry) and entry.lower() != "null"
    return f'"{entry}"' if is_word and not entry.istitle() else entry


def _cells(row: _Block) -> list[str]:
    return [tidy(cell) for cell in row.text.strip("|").split("|")]


def _row_as_text(header: list[str], row: list[str], *, is_column: bool) -> str:
    facts = []
    for title, cell in zip(header[1:], row[1:], strict=False):
        title, answer = title.lower().rstrip("?"), cell.lower()
        if title in ("nullable", "null", "nulls") and answer in _YES + _NO:
            facts.append("not null" if answer in _NO else "")
        elif answer in _YES + _NO:
            facts.append(title if answer in _YES else "")
        elif title in ("type", "data type"):
            facts.append(f"type: {bare(cell)}")
        elif title.endswith("values") and not SETS_ASIDE.search(title):
            facts.append(f"{title}: {cell}")
        elif not SETS_ASIDE.search(title) and title != "default":
            facts.append(cell.replace(". ", "; "))
    name = f"`{row[0]}`" if is_column and row[0].isidentifier() and not row[0].istitle() else row[0]
    return f"{name}: {'; '.join(filter(None, facts))}"
