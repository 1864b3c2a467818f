"""Finds the routes of the single datasets in a case.

In an announced case, only those count that no route was told of. Otherwise a new pager would ring
for all that people know of already.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from operator import or_
from typing import NamedTuple

from datahub_freshness_action.catalog.read.stewards import read_stewards
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts.messages import Story
from datahub_freshness_action.notify.messages import Audience
from datahub_freshness_action.notify.outbox import Outbox
from datahub_freshness_action.notify.routes import routes_for

OwnRoutes = defaultdict[str, dict[str, set[str]]]
"""By case and dataset."""


class Further(NamedTuple):
    """Both are by case."""

    routes: dict[str, tuple[str, ...]]
    """Those that are still to be told."""
    reached: dict[str, set[str]]
    """The newcomers that have routes, all of which have been told."""


def one_by_one(story: Story) -> list[Story]:
    return [replace(story, findings=(each,)) for each in story.findings]


def newcomers_in(story: Story) -> list[Story]:
    """One for each dataset whose routes may not know yet. A database does not list its tables."""
    case = story.case
    is_any = story.is_database or case.untold_routes
    new = [each for each in one_by_one(story) if is_any or each.lead.urn in case.unrouted]
    return new if case.is_announced else []


def further_routes(
    pipeline: FreshnessPipeline, outbox: Outbox, newcomers: Collection[Story]
) -> Further:
    cases = {each.key: each.case for each in newcomers}
    every = {each.key for each in pipeline.config.notify}
    left = {
        key: every - {each.key for each in outbox.present_routes(case.told_routes)}
        for key, case in cases.items()
    }
    fitting = own_routes(pipeline, (each for each in newcomers if left[each.key]))
    untold, reached = defaultdict[str, set[str]](set), defaultdict(set)
    for key, urn in ((each.key, each.lead.urn) for each in newcomers):
        own = fitting[key].get(urn, every)
        if new := left[key] & (own | set(cases[key].untold_routes)):
            untold[key] |= new
        elif own:
            reached[key].add(urn)
    return Further({key: tuple(sorted(routes)) for key, routes in untold.items()}, reached)


def routable_at_last(pipeline: FreshnessPipeline, stories: Iterable[Story]) -> list[str]:
    """The cases of datasets that reached nobody, and that a route fits now."""
    announced = (each for each in stories if each.case.is_announced and not each.is_database)
    fitting = own_routes(pipeline, (each for each in announced if not each.case.routes))
    return [key for key, routes in fitting.items() if any(routes.values())]


def own_routes(pipeline: FreshnessPipeline, stories: Iterable[Story]) -> OwnRoutes:
    """Each dataset is matched along with the upstream that its case is named for."""
    pairs = [(s.key, urn, urn if s.is_database else s.key) for s in stories for urn in s.datasets]
    stewards = read_stewards(pipeline.catalog.reader, (urn for _, *urns in pairs for urn in urns))
    found: OwnRoutes = defaultdict(dict)
    for key, urn, upstream in pairs:
        audience = Audience(
            frozenset([urn, upstream]), *map(or_, stewards[urn], stewards[upstream])
        )
        found[key][urn] = {each.key for each in routes_for(pipeline.config.notify, audience)}
    return found
