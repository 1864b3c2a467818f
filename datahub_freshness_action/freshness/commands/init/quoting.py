"""Text as a value in the pipeline file, so that neither YAML nor `${...}` changes it."""

import re
import sys

import yaml
from expandvars import ExpandvarsException, expand

_PLAIN = re.compile(r"[\w/.][\w/.:@?&=%+-]*(?<!:)", re.ASCII)


def can_be_written(text: str) -> bool:
    """Spaces around a value are dropped, and `$name` at its start has no escape."""
    if text != text.strip():
        return False
    if not _has_braces(text):
        return not text.startswith("$")
    try:
        return bool(expand(_escaped(text), nounset=True, environ={}) == text)
    except ExpandvarsException:
        return False


def literal(text: str) -> str:
    """One line of YAML. The text must be one that `can_be_written`."""
    if _PLAIN.fullmatch(text) and _is_read_as_text(text):
        return text
    return yaml.safe_dump(_escaped(text), default_style='"', width=sys.maxsize).rstrip("\n")


def _is_read_as_text(text: str) -> bool:
    try:
        return bool(yaml.safe_load(text) == text)
    except (yaml.YAMLError, ValueError):  # Such as 2024-13-01, which is taken for a date.
        return False


def _has_braces(text: str) -> bool:
    return "${" in text and "}" in text


def _escaped(text: str) -> str:
    return text.replace("$", r"\$") if _has_braces(text) else text
