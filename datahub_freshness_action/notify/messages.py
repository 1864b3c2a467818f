"""A message, and whom it concerns. All text is plain: it is escaped when it is sent."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

ALERT_KEY = "alert_key"
"""In a message's `data`. It is the same where an alert is raised and where it is resolved."""


class Item(NamedTuple):
    text: str
    link: str | None = None


@dataclass(frozen=True)
class Message:
    id: str
    """The same news always has the same id, so that it is delivered only once."""
    kind: str
    """Such as `stale` or `recovered`, for programs."""
    title: str
    text: str = ""
    facts: tuple[tuple[str, str], ...] = ()
    """Labels and their values."""
    items: tuple[Item, ...] = ()
    link: str | None = None
    data: Mapping[str, Any] = field(default_factory=dict)
    """The same content as JSON values, for webhooks."""


@dataclass(frozen=True)
class Audience:
    """What routes are matched against. All are URNs."""

    datasets: frozenset[str] = frozenset()
    owners: frozenset[str] = frozenset()
    domains: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()


class RoutedMessage(NamedTuple):
    route: str
    """A route's `key`."""
    message: Message
