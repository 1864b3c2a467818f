"""Finds the routes that an announced case concerns, and that its message did not reach.

Only datasets that are new to the case count. Otherwise a new pager would ring for all that people
know of already.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from operator import or_

from datahub_freshness_action.catalog.read.stewards import read_stewards
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts.messages import Story
from datahub_freshness_action.notify.messages import Audience
from datahub_freshness_action.notify.outbox import Outbox
from datahub_freshness_action.notify.routes import routes_for


def newcomers_in(story: Story) -> list[Story]:
    """One for each dataset whose routes may not know yet. A database does not list its tables."""
    case = story.case
    is_any = story.is_database or case.untold_routes
    new = (each for each in story.findings if is_any or each.urn in case.unrouted)
    return [replace(story, findings=(each,)) for each in new] if case.is_announced else []


def untold_routes(
    pipeline: FreshnessPipeline, outbox: Outbox, newcomers: Collection[Story]
) -> dict[str, tuple[str, ...]]:
    """By case, for those that have any."""
    cases = {each.key: each.case for each in newcomers}
    every = {each.key for each in pipeline.config.notify}
    left = {
        key: every - {each.key for each in outbox.present_routes(case.told_routes)}
        for key, case in cases.items()
    }
    fitting = _fitting(pipeline, (each for each in newcomers if left[each.key]))
    untold = {k: left[k] & (found | set(cases[k].untold_routes)) for k, found in fitting.items()}
    return {key: tuple(sorted(routes)) for key, routes in untold.items() if routes}


def routable_at_last(pipeline: FreshnessPipeline, stories: Iterable[Story]) -> list[str]:
    """The cases of datasets that reached nobody, and that a route fits now."""
    announced = (each for each in stories if each.case.is_announced and not each.is_database)
    fitting = _fitting(pipeline, (each for each in announced if not each.case.routes))
    return [key for key, routes in fitting.items() if routes]


def _fitting(pipeline: FreshnessPipeline, stories: Iterable[Story]) -> dict[str, set[str]]:
    """By case. Each dataset is matched together with the upstream that the case is named for."""
    pairs = [(s.key, urn, urn if s.is_database else s.key) for s in stories for urn in s.datasets]
    stewards = read_stewards(pipeline.catalog.reader, (urn for _, *urns in pairs for urn in urns))
    found: dict[str, set[str]] = defaultdict(set)
    for key, urn, upstream in pairs:
        audience = Audience(
            frozenset([urn, upstream]), *map(or_, stewards[urn], stewards[upstream])
        )
        found[key].update(each.key for each in routes_for(pipeline.config.notify, audience))
    return found
