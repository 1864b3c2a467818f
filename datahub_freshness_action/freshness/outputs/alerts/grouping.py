"""Makes one message of the cases in one schema, and one digest of a flood of messages."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.text import printable, shortened
from datahub_freshness_action.common.urns import parse_dataset_urn
from datahub_freshness_action.freshness.decide.cases import Case
from datahub_freshness_action.freshness.outputs.alerts import messages
from datahub_freshness_action.notify.messages import ALERT_KEY, Message, RoutedMessage

# Each case lists the others of its group.
_MOST_IN_A_GROUP = 100


class Addressed(NamedTuple):
    key: str
    """Of its case."""
    message: Message
    routes: tuple[str, ...]


class Announcement(NamedTuple):
    generation: int
    message: Message
    routes: tuple[str, ...]
    pagers: tuple[str, ...]
    datasets: frozenset[str]
    """Those that show the break."""
    routed: frozenset[str]
    """Those of them that a route fits."""
    alert_key: str = ""
    group: tuple[str, ...] = ()

    def applied_to(self, case: Case) -> Case:
        return replace(
            case.routed_for(self.routed),
            routes=tuple(dict.fromkeys((*case.routes, *self.routes))),
            untold_routes=self.routes if case.is_announced else (),
            pagers=tuple(dict.fromkeys((*case.pagers, *self.pagers))),
            began_broken=self.message.kind == "broken",
            alert_key=self.alert_key,
            group=self.group,
        )

    def addressed(self, key: str) -> Addressed:
        data = {**self.message.data, ALERT_KEY: self.alert_key}
        return Addressed(key, replace(self.message, data=data), self.routes)


def schema_of(key: str) -> str:
    """Such as `postgres:shop.public`. A database's case stands alone."""
    if (dataset := parse_dataset_urn(key)) is None or "." not in dataset.name:
        return key
    env = "" if dataset.env == "PROD" else f" ({dataset.env})"
    return f"{dataset.platform}:{dataset.name.rpartition('.')[0]}{env}"


def grouped(announcements: Mapping[str, Announcement]) -> dict[str, Announcement]:
    """Gives those of one schema one alert key. One that has a key already keeps it."""
    by_schema, result = defaultdict(list), dict(announcements)
    for key in sorted(key for key, each in announcements.items() if not each.alert_key):
        by_schema[schema_of(key)].append(key)
    for keys in (each for many in by_schema.values() for each in slices(many, _MOST_IN_A_GROUP)):
        alert_key = digest(*(announcements[key].message.id for key in keys))
        group = tuple(keys) if len(keys) > 1 else ()
        result |= {key: result[key]._replace(alert_key=alert_key, group=group) for key in keys}
    return result


def routed(
    addressed: Iterable[Addressed], heading: str, most: int, pagers: Container[str]
) -> Iterator[RoutedMessage]:
    """A pager gets no digest of several groups, since it could not be resolved."""
    by_route: dict[str, dict[tuple[str, object], list[Message]]] = defaultdict(dict)
    for key, message, routes in addressed:
        for route in routes:
            alert = message.data.get(ALERT_KEY) if route in pagers else None
            # A receiver may close something of its own on each recovery.
            together = message.id if message.kind == "recovered" else alert
            by_route[route].setdefault((schema_of(key), together), []).append(message)
    for route, groups in by_route.items():
        many = [_as_one(each, heading, schema) for (schema, _), each in groups.items()]
        if len(many) > most and route not in pagers:
            many = [messages.digest_of([m for each in groups.values() for m in each], heading)]
        yield from (RoutedMessage(route, message) for message in many)


def _as_one(group: list[Message], heading: str, schema: str) -> Message:
    if len(group) == 1:
        return group[0]
    one = messages.digest_of(group, heading)
    keys = {each.data.get(ALERT_KEY) for each in group}
    shared = {ALERT_KEY: keys.pop()} if len(keys) == 1 else {}
    title = f"{one.title} in {printable(shortened(schema, 200))}"
    return replace(one, title=title, data={**one.data, "cause": schema, **shared})
