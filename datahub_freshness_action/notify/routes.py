"""Where messages go, and which go where."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from hashlib import sha256
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator
from requests import Request
from requests.utils import requote_uri

from datahub_freshness_action.common.globs import Selector
from datahub_freshness_action.common.redaction import register_secret
from datahub_freshness_action.common.settings import Duration, Settings, Texts, as_keyword
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.notify import pagerduty
from datahub_freshness_action.notify.messages import Audience
from datahub_freshness_action.notify.webhook import signing_keys

_ENTITY_TYPES = {"owners": ("corpuser", "corpGroup"), "domains": ("domain",), "tags": ("tag",)}
# A path such as `/datahub` hides nothing, and masking it would shred every other address.
_PLAIN_WORD = re.compile(r"/?[a-z]{0,12}/?")
_WITH_A_SCHEME = re.compile(r"[a-zA-Z0-9]{2,32}://\S.*")
_SHORTEST_REMINDER = timedelta(minutes=1)


class Route(Settings):
    """A receiver of messages. Each filter that it sets needs one entry that fits the message."""

    type: Annotated[
        Literal["slack", "webhook", "pagerduty", "apprise"], BeforeValidator(as_keyword)
    ]
    """The kind of receiver."""
    url: str = Field(default="", validate_default=True, repr=False)
    """Where messages are posted. It is a secret, and reaches no log, report or catalog entity.
    Every route needs one, but for PagerDuty in its US region."""
    routing_key: Annotated[str, Field(min_length=1)] | None = Field(default=None, repr=False)
    """The integration key of a PagerDuty service. It is a secret."""
    name: str | None = None
    """The route's name in logs. A route keeps its pending messages while this stays the same."""
    secret: str | None = Field(default=None, repr=False)
    """Signs a webhook's requests."""
    owners: Texts = ()
    """Users and groups, by URN or by the URN's last part."""
    domains: Texts = ()
    """Domains, by URN or by the URN's last part."""
    tags: Texts = ()
    """Tags, by URN or by the URN's last part."""
    datasets: Texts = ()
    """Globs on a dataset's name, on `platform:name` or on its URN."""
    fallback: bool = False
    """With `true`, the route gets only the messages that no route with a filter gets."""

    remind_every: Annotated[Duration, Field(ge=_SHORTEST_REMINDER)] | None = None
    """Repeat the message about a dataset this often, until someone acknowledges it."""
    warn_when_late: bool = False
    """Also send a message when fresh data passes its `warn_after`."""

    @model_validator(mode="before")
    @classmethod
    def _with_pagerdutys_url(cls, block: Any) -> Any:
        is_pager = isinstance(block, Mapping) and as_keyword(block.get("type")) == "pagerduty"
        return {"url": pagerduty.URL, **block} if is_pager else block

    @field_validator("routing_key")
    @classmethod
    def _is_a_secret(cls, key: str | None) -> str | None:
        register_secret(key)
        return key

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str, info: ValidationInfo) -> str:
        if info.data.get("type") == "apprise":
            register_secret(url)
            if not _WITH_A_SCHEME.fullmatch(url):
                raise ValueError("expected one of Apprise's addresses, such as mailtos://...")
            return url
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            as_sent = Request("POST", url).prepare().url
        except ValueError:
            usable = False
        if not usable or " " in url or not url.isprintable():
            raise ValueError("expected an address that starts with https://. Paste it again.")
        if info.data.get("type") == "pagerduty" and (parts.hostname or "").endswith(
            ".pagerduty.com"
        ):
            return url
        for part in (url, parts.path, parts.query):
            if not _PLAIN_WORD.fullmatch(part):
                register_secret(part)
                register_secret(requote_uri(part))
        register_secret(as_sent)
        register_secret(unquote(parts.password or ""))
        return url

    @field_validator("name")
    @classmethod
    def _can_be_shown(cls, name: str | None) -> str | None:
        if name and ("://" in name or not name.isprintable()):
            raise ValueError("expected a few plain words: the name is logged.")
        return name or None

    @field_validator("secret")
    @classmethod
    def _can_sign(cls, secret: str | None) -> str | None:
        if secret is not None:
            register_secret(secret)
            if not signing_keys(secret):
                raise ValueError("is empty. Set it, or remove the key to send unsigned.")
        return secret

    @field_validator("owners", "domains", "tags", "datasets")
    @classmethod
    def _can_fit(cls, entries: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        kinds = _ENTITY_TYPES.get(str(info.field_name), ("dataset",))
        for entry in entries:
            if not entry:
                raise ValueError("holds an empty entry. Remove it.")
            if entity_type(entry) not in ("", *kinds):
                raise ValueError(f"{quoted(entry)} is not the URN of a {' or '.join(kinds)}.")
        return entries

    @model_validator(mode="after")
    def _keys_go_together(self) -> Self:
        if self.secret and self.type == "slack":
            raise ValueError("Slack checks no signature. Remove `secret`.")
        if self.secret and self.type != "webhook":
            raise ValueError("only a webhook's requests are signed. Remove `secret`.")
        if (self.type == "pagerduty") != bool(self.routing_key):
            raise ValueError("`type: pagerduty` and `routing_key` go together.")
        if self.type == "pagerduty" and (self.remind_every or self.warn_when_late):
            raise ValueError("PagerDuty escalates by itself, and takes no reminder or warning.")
        if self.fallback and self.has_filter:
            raise ValueError("a fallback takes no filter. Remove `fallback` or the filters.")
        return self

    @property
    def key(self) -> str:
        """The same across restarts and replicas, and safe to show."""
        place = self.url + (self.routing_key or "")
        return self.name or f"{self.type}-{sha256(place.encode()).hexdigest()[:8]}"

    @property
    def has_filter(self) -> bool:
        return bool(self.owners or self.domains or self.tags or self.datasets)

    @property
    def entity_filters(self) -> Mapping[str, Sequence[str]]:
        return {key: entries for key in _ENTITY_TYPES if (entries := getattr(self, key))}

    def fits(self, audience: Audience) -> bool:
        return all(
            any(urn in getattr(audience, key) for entry in entries for urn in urns_for(key, entry))
            for key, entries in self.entity_filters.items()
        ) and (not self.datasets or any(map(Selector(self.datasets).fits, audience.datasets)))


def routes_for(routes: Sequence[Route], audience: Audience) -> list[Route]:
    """The routes that get a message. Entries with the same key count once."""
    is_taken = any(route.has_filter and route.fits(audience) for route in routes)
    chosen = (
        route for route in routes if (not is_taken if route.fallback else route.fits(audience))
    )
    return list({route.key: route for route in chosen}.values())


def subscriptions(routes: Iterable[Route]) -> dict[str, str]:
    """By key, a fingerprint that is equal for receivers which get the same messages."""
    entries: dict[str, set[str]] = defaultdict(set)
    for route in routes:
        filters = [sorted(getattr(route, name)) for name in (*_ENTITY_TYPES, "datasets")]
        entries[route.key].add(json.dumps([route.type, route.fallback, filters]))
    return {key: sha256("".join(sorted(e)).encode()).hexdigest()[:14] for key, e in entries.items()}


def urns_for(key: str, entry: str) -> list[str]:
    """The URNs that an entry of the filter `key` can mean."""
    return [entry] if entity_type(entry) else [f"urn:li:{t}:{entry}" for t in _ENTITY_TYPES[key]]


def check_keys(routes: Iterable[Route]) -> None:
    """Entries that share a key share one queue, so they must lead to the same place."""
    receivers: dict[str, Any] = {}
    for route in routes:
        receiver = (route.type, route.url, route.secret, route.routing_key)
        if receivers.setdefault(route.key, receiver) != receiver:
            raise ValueError(f"two routes are known as {quoted(route.key)}. Name them apart.")
