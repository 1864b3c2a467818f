"""Tells the routes of the claims that wait for a reviewer."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from datahub_freshness_action.catalog.documents import DocumentNotSaved
from datahub_freshness_action.catalog.links import link_to
from datahub_freshness_action.catalog.read.aspects import owner_urns, tag_names
from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.catalog.vocabulary import tag_urn
from datahub_freshness_action.claims.changes.messages import failed_sentences, place_of
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.slots import for_review
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.text import shortened
from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.notify.messages import Audience, Item, Message, RoutedMessage
from datahub_freshness_action.notify.outbox import Outbox
from datahub_freshness_action.notify.routes import routes_for

logger = logging.getLogger(__name__)

# More than this at one time would flood a channel, so they are sent as one message.
_MOST_AT_ONCE, _MOST_LISTED = 5, 20
_BURST = timedelta(minutes=5)
_SELECTION = {"dataset": dict.fromkeys(["ownership", "domains", "globalTags"])}


class Announcer:
    """After a burst of messages, further claims wait until they can share one."""

    def __init__(self, pipeline: ClaimsPipeline, outbox: Outbox) -> None:
        self._pipeline, self._outbox = pipeline, outbox
        self._sent_at: list[datetime] = []

    def announce(self, owns: Callable[[str], bool]) -> None:
        pipeline, now = self._pipeline, self._pipeline.clock()
        self._sent_at = [at for at in self._sent_at if at <= now < at + _BURST]
        is_off = pipeline.config.dry_run or not pipeline.config.notify
        if is_off or len(self._sent_at) >= _MOST_AT_ONCE:
            return
        if claims := [each for each in pipeline.ledger.unannounced() if owns(each.slot.urn)]:
            self._sent_at += [now] * _post(pipeline, self._outbox, claims)


def _post(pipeline: ClaimsPipeline, outbox: Outbox, claims: list[Claim]) -> int:
    """Returns how many have been announced."""
    urns = {each.slot.urn for each in claims if entity_type(each.slot.urn) == "dataset"}
    datasets = pipeline.catalog.reader.read(urns, _SELECTION)
    by_route: dict[str, list[Claim]] = {}
    for claim in claims:
        for route in routes_for(pipeline.config.notify, _audience(datasets.get(claim.slot.urn))):
            by_route.setdefault(route.key, []).append(claim)
    try:
        outbox.post(
            RoutedMessage(route, message)
            for route, waiting in by_route.items()
            for message in _messages(pipeline, waiting)
        )
    except DocumentNotSaved as error:
        logger.warning("Claims that wait for review will be announced later. %s", error)
        return 0
    pipeline.ledger.change_all(
        {each.id: partial(replace, announced=each.review) for each in claims}
    )
    return len(claims)


def _audience(dataset: Entity | None) -> Audience:
    if dataset is None:
        return Audience()
    return Audience(
        frozenset([dataset.urn]),
        frozenset(owner_urns(dataset.aspect("ownership"))),
        frozenset(dataset.aspect("domains").get("domains", ())),
        frozenset(map(tag_urn, tag_names(dataset.aspect("globalTags")))),
    )


def _occasion(claim: Claim) -> str:
    """The outbox drops a message that it has sent, and a second drift is no repeat of the first."""
    reason = f"{claim.id} {claim.review}"
    return f"{reason} {claim.retried_at[-1:]}" if claim.status == "drifted" else reason


def _what_it_does(claim: Claim) -> tuple[str, str]:
    if claim.value:
        return "Text", shortened(claim.text, 500)
    return "Removes", shortened(for_review(claim.slot, claim.previous), 500)


def _messages(pipeline: ClaimsPipeline, claims: list[Claim]) -> list[Message]:
    def message_id(*concerned: Claim) -> str:
        return f"review-{digest(pipeline.name, *map(_occasion, concerned))}"

    if len(claims) > _MOST_AT_ONCE:
        title = f"{len(claims):,} claims by agents wait for review"
        items = tuple(Item(f"{each.id}: {place_of(each)}") for each in claims[:_MOST_LISTED])
        text, data = "Run `claims list --review`.", {"claims": [each.id for each in claims]}
        return [Message(message_id(*claims), "review", title, text, items=items, data=data)]
    return [
        Message(
            message_id(each),
            "review",
            f"A claim on {place_of(each)} waits for review",
            f"{each.review} Run `claims show {each.id}`.",
            (("Agent", each.agent), _what_it_does(each)),
            tuple(map(Item, failed_sentences(each))),
            link_to(pipeline.web_address, each.slot.urn),
            {"claims": [each.id]},
        )
        for each in claims
    ]
