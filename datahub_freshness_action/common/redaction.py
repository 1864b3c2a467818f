"""Keeps secrets out of logs, reports and the catalog.

Drivers and HTTP clients quote credentials in their errors, and the Actions framework masks
nothing. So each secret is registered where it is read, and text from outside is scrubbed.
"""

import logging
import re
import traceback
from base64 import b64encode
from itertools import chain
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "***"

_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)\S+(@)")
_PASSWORD_OPTION = re.compile(r"([?&;](?:password|pwd|(?:access_)?token)=)[^\s&]+", re.IGNORECASE)
# Masking a shorter secret wherever it occurs would shred ordinary words, and so reveal it.
_SHORTEST_SECRET = 4

MOST_CALLERS = 1_000

_secrets: tuple[str, ...] = ()
_callers: dict[str, set[str]] = {}
"""The spellings of each caller's token, with the least recently used first."""


def register_secret(secret: str | None) -> None:
    global _secrets
    if spellings := _spellings(secret):
        # Longest first, so that a secret which contains another is masked whole.
        _secrets = tuple(sorted({*_secrets, *spellings}, key=len, reverse=True))


def register_callers_secret(secret: str) -> None:
    """A server sees no end of tokens, so only those that were used last are kept."""
    global _callers
    others = [each for each in _callers.items() if each[0] != secret]
    # Replaced whole, since other threads are scrubbing.
    _callers = dict([*others, (secret, _spellings(secret))][-MOST_CALLERS:])


def _spellings(secret: str | None) -> set[str]:
    if not secret or len(secret) < _SHORTEST_SECRET:
        return set()
    # HTTP basic authentication sends a login in this form.
    encoded = b64encode(secret.encode(errors="replace")).decode()
    return {secret, quote(secret, safe=""), quote_plus(secret), repr(secret)[1:-1], encoded}


def scrub(text: str) -> str:
    for secret in chain(*_callers.values(), _secrets):
        text = text.replace(secret, MASK)
    return _PASSWORD_OPTION.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}\2", text))


def scrub_all_logs() -> None:
    """Scrub every log record of this process, the framework's and the drivers' included."""
    make_record = logging.getLogRecordFactory()
    if not isinstance(make_record, _ScrubbingFactory):
        logging.setLogRecordFactory(_ScrubbingFactory(make_record))


class _ScrubbingFactory:
    def __init__(self, make_record: Any) -> None:
        self._make_record = make_record

    def __call__(self, *args: Any, **kwargs: Any) -> logging.LogRecord:
        record: logging.LogRecord = self._make_record(*args, **kwargs)
        try:
            record.msg, record.args = scrub(record.getMessage()), ()
        except Exception:
            # A library's malformed log call is no reason to fail the code that made it.
            record.msg, record.args = scrub(f"{record.msg} {record.args}"), ()
        if record.exc_info and record.exc_info[1] is not None:
            record.exc_text = scrub("".join(traceback.format_exception(record.exc_info[1])))
        return record
