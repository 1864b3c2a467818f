"""Messages are stored first and sent afterwards, so a failing receiver delays nothing else."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from operator import methodcaller
from threading import Thread

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import counted, printable
from datahub_freshness_action.notify.messages import ALERT_KEY, Message, RoutedMessage
from datahub_freshness_action.notify.routes import Route, subscriptions
from datahub_freshness_action.notify.sender import RouteSender
from datahub_freshness_action.notify.state import OutboxState
from datahub_freshness_action.notify.store import OutboxStates, Store

logger = logging.getLogger(__name__)

_CLOSING_SECONDS = 3.0


class Outbox:
    """Creating one sends no request, and without routes it never sends any. It closes `store`."""

    def __init__(self, routes: Sequence[Route], store: Store) -> None:
        self._routes = {route.key: route for route in routes}
        self._subscriptions = subscriptions(routes)
        self._states = OutboxStates(store)
        self._senders = {
            key: RouteSender(route, self._states) for key, route in self._routes.items()
        }
        self._threads: list[Thread] = []

    @property
    def pending(self) -> int:
        """How many messages were waiting at the last read. This sends no request."""
        return sum(len(state.pending) for state in self._states.last_seen.values())

    def post(self, routed_messages: Iterable[RoutedMessage]) -> None:
        """Return once the messages are stored. One that its route already knows is ignored."""
        by_route: dict[str, list[Message]] = defaultdict(list)
        for key, message in routed_messages:
            by_route[key].append(message)
        if self._routes:
            self._hand_over({key: new for key, new in by_route.items() if key not in self._routes})
            self._add({key: new for key, new in by_route.items() if key in self._routes})

    def present_routes(self, keys: Iterable[str]) -> list[Route]:
        """The routes that have these keys, or that have succeeded those that had them."""
        wanted = set(keys)
        retired = wanted - self._routes.keys()
        if unseen := retired - self._states.last_seen.keys():
            self._states.change(dict.fromkeys(unseen, lambda state: state))
        wanted.update(*(self._successors(self._states.last_seen[key]) for key in retired))
        return [route for key, route in self._routes.items() if key in wanted]

    def _successors(self, retired: OutboxState) -> list[str]:
        """They have the same type and filters, so they get nothing that they would not anyway."""
        return [key for key, each in self._subscriptions.items() if each == retired.subscription]

    def _add(self, by_route: dict[str, list[Message]]) -> None:
        def added(key: str, state: OutboxState) -> OutboxState:
            route, new = self._routes[key], by_route[key]
            state = state.adding(filter(None, (_as_needed_by(route, each) for each in new)))
            return replace(state, subscription=None if route.name else self._subscriptions[key])

        if not by_route:
            return
        before = self._states.last_seen
        changes = {key: partial(added, key) for key in by_route}
        for key, state in self._states.change(changes).items():
            if state.overflow > before.get(key, OutboxState()).overflow:
                lost = counted(state.overflow, "message")
                logger.error("The outbox of route %s is full: %s given up so far.", key, lost)
            if state.pending:
                self._senders[key].wake()

    def start(self) -> None:
        """Deliver in the background until `close`."""
        if self._routes and not self._threads:
            deliveries = [sender.keep_delivering for sender in self._senders.values()]
            self._threads = _in_threads([*deliveries, self._clear_retired_routes])

    def deliver_now(self, seconds: float = 30) -> None:
        """Instead of `start`: try each route once, and begin no request after `seconds`."""
        self._clear_retired_routes()
        for thread in _in_threads(partial(s.deliver, seconds) for s in self._senders.values()):
            thread.join()
        if self.pending:
            logger.warning(
                "Not delivered yet: %s. The next run tries again.", counted(self.pending, "message")
            )

    def close(self) -> None:
        """Waits briefly for a request in flight. If its result is not stored, it is sent again."""
        for sender in self._senders.values():
            sender.stop()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in self._threads:
            thread.join(deadline - time.monotonic())
        self._states.close()

    def _clear_retired_routes(self) -> None:
        if not self._routes:
            return
        try:
            self._hand_over({key: [] for key in self._states.stored_keys() - self._routes.keys()})
        except ExplainedError as error:
            logger.warning("Could not look for the pending messages of former routes. %s", error)

    def _hand_over(self, retired: dict[str, list[Message]]) -> None:
        """Move the pending and new messages of routes that left the file to their successors."""
        if not retired:
            return
        states = self._states.change(dict.fromkeys(retired, lambda state: state))
        for key, state in states.items():
            if not (messages := [*state.pending, *retired[key]]):
                continue
            successors = self._successors(state)
            self._add(dict.fromkeys(successors, messages))
            self._states.change({key: methodcaller("settling", *(m.id for m in state.pending))})
            if not successors:
                logger.warning(
                    "Dropped %s for route %s, which is no longer under `notify`.",
                    counted(len(messages), "message"),
                    printable(key),
                )


def _as_needed_by(route: Route, message: Message) -> Message | None:
    """Only what the receiver uses takes up room. A pager hears only of alerts."""
    if route.type == "pagerduty":
        kept = {key: message.data.get(key) for key in (ALERT_KEY, "cause", "pipeline")}
        return replace(message, data=kept) if kept[ALERT_KEY] else None
    return message if route.type == "webhook" else replace(message, data={})


def _in_threads(jobs: Iterable[Callable[[], object]]) -> list[Thread]:
    threads = [Thread(target=job, name="outbox", daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    return threads
