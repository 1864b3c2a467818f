"""The template filters that the HTML report and the console share."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from markupsafe import Markup

from datahub_freshness_action.common.text import counted, listed, printable
from datahub_freshness_action.common.times import format_instant, roughly
from datahub_freshness_action.common.urns import entity_id, short_name

# What stands in double quotes is cited from the catalog, and is shown as it was typed.
_PIECES = re.compile(r'("[^"]*")|`([^`]+)`')


def to_the_minute(instant: datetime | None) -> str:
    return f"{format_instant(instant)[:16].replace('T', ' ')} UTC" if instant else ""


def with_code(text: str) -> Markup:
    """Escaped, with what stands in backticks set as code."""
    pieces = enumerate(_PIECES.split(printable(text)))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if place % 3 == 2 else piece
        for place, piece in pieces
        if piece
    )


def breakable(name: str) -> Markup:
    """Escaped. A line that is too short for it ends after a dot, and not inside a word."""
    return Markup(".<wbr>").join(name.split("."))


FILTERS: dict[str, Callable[..., Any]] = {
    "breakable": breakable,
    "counted": counted,
    "entity_id": lambda urn: printable(entity_id(urn) if urn.startswith("urn:") else urn),
    "figure": "{:g}".format,
    "listed": listed,
    "minute": to_the_minute,
    "number": "{:,}".format,
    "printable": printable,
    "roughly": roughly,
    "short_name": lambda urn: printable(short_name(urn)),
    "with_code": with_code,
}
