"""Rewrites the many ways of laying out a description as the plain Markdown that `layout` reads."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from datahub_freshness_action.claims.decide.reading.marks import pattern

_TAGS = {
    **dict.fromkeys(("br", "/ul", "/ol", "/table"), "\n"),
    **dict.fromkeys(("p", "/p", "div", "/div"), "\n\n"),
    **dict.fromkeys(("ul", "ol", "/li", "table", "thead", "/thead", "tbody", "/tbody"), ""),
    **dict.fromkeys(("td", "th", "/tr", "span", "/span", "a", "/a"), ""),
    **dict.fromkeys(("/td", "/th"), " | "),
    **dict.fromkeys(("code", "/code"), "`"),
    **dict.fromkeys(("pre", "/pre"), "\n```\n"),
    **{f"h{level}": "\n# " for level in range(1, 7)},
    **{f"/h{level}": "\n" for level in range(1, 7)},
    "li": "\n- ",
    "tr": "\n| ",
}
_MARKUP = pattern(
    r"(?P<withdrawn>~~[^~\n]{1,400}+~~|<(?:s|del)>[^<]{1,400}+</(?:s|del)>|<!--[^>]{0,400}+>"
    r"|<span [^<>]{0,200}?line-through[^<>]{0,200}+>[^<]{1,400}+</span>)"
    r"|`[^`\n]{1,120}+`|(?P<mark>['\"])[<&][^'\"\n]{1,120}+(?P=mark)"
    r"|<(?P<tag>/?[a-z]{1,10}+[1-6]?)(?: [^<>]{0,400}+|/)?>"
    r"|(?P<entity>&(?:[a-z]{2,8}|#\d{1,7}|#x[\da-f]{1,6});)"
)
_CELL_BREAK = pattern(r"<br ?/?>")
# Any other block quote may be of words that the writer disowns.
_CALLOUT = pattern(r"^> (?=\*{0,2}(?:note|important|warning)\*{0,2}:)")
_CHECKED = pattern(r"(?<=^[-*] )\[x\] ")
_TABLE_RULE = pattern(r":?-{3,80}+:?(?: ?\| ?:?-{3,80}+:?){1,40}+")
_GLOSSED = pattern(
    r"(?:\*\*)?(?:`[^`]{1,64}+`|['\"]?[\w+-]{1,64}+['\"]?)(?:\*\*)?(?::| =| [-\u2013\u2014]) \S"
)


def as_markdown(text: str) -> list[str]:
    """Its lines, without what is struck through or commented out."""
    if text.count('"') == len('""') and text.startswith('"') and text.endswith('."'):
        text = text[1:-1]
    # A break in a table's cell does not end the row.
    rows = (_CELL_BREAK.sub("; ", line) if line[:1] == "|" else line for line in text.splitlines())
    lines = _MARKUP.sub(_plain, "\n".join(rows)).splitlines()
    lines = [_CHECKED.sub("", _CALLOUT.sub("", line)) for line in lines]
    return list(_with_bullets(list(_with_borders(lines))))


def _plain(found: re.Match[str]) -> str:
    if found["withdrawn"]:
        return " "
    if found["entity"]:
        return html.unescape(found[0])
    return _TAGS.get((found["tag"] or "").lower(), found[0])


def _with_borders(lines: list[str]) -> Iterator[str]:
    """A table may leave out the bars at the ends of its rows."""
    for _, group in groupby(lines, key=lambda line: "|" in line):
        run = list(group)
        is_table = any(_TABLE_RULE.fullmatch(line.strip()) for line in run[1:2])
        yield from (f"| {line}" if is_table else line for line in run)


def _with_bullets(lines: list[str]) -> Iterator[str]:
    """Lines such as "A = active" are a list, if there are several in a row."""
    for is_glossed, group in groupby(lines, key=lambda line: bool(_GLOSSED.match(line.lstrip()))):
        run = list(group)
        yield from (f"- {line.lstrip()}" if is_glossed and run[1:] else line for line in run)
